"""A package index and a conda channel of stand-ins, in folders."""

import hashlib
import io
import json
import tarfile
import zipfile


def python_files(name, version, requires=(), files=None, tag="py3-none-any"):
    """What a wheel of the package holds."""
    module = name.replace("-", "_")
    info = f"{module}-{version}.dist-info"
    needs = "".join(f"Requires-Dist: {one}\n" for one in requires)
    contents = {f"{module}/__init__.py": ""} | (files or {})
    contents[f"{info}/METADATA"] = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}"
    contents[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n"
    contents[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*contents, f"{info}/RECORD"])
    return contents


def publish(index, name, version, requires=(), files=None, tag="py3-none-any"):
    folder = index / name
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{name.replace('-', '_')}-{version}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for member, data in python_files(name, version, requires, files, tag).items():
            wheel.writestr(member, data)
    links = [f'<a href="{one.name.replace("+", "%2B")}">{one.name}</a>' for one in folder.glob("*.whl")]
    (folder / "index.html").write_text("<!DOCTYPE html>\n" + "\n".join(links))
    return path


def publish_for_conda(channel, subdir, name, version, depends=(), files=None):
    """The files in bin are executable."""
    record = dict(name=name, version=version, build="0", build_number=0, depends=[*depends], subdir=subdir)
    files = files or {f"share/{name}": ""}
    for one in (subdir, "noarch"):
        (channel / one).mkdir(parents=True, exist_ok=True)
        if not (channel / one / "repodata.json").exists():
            (channel / one / "repodata.json").write_text(
                json.dumps({"info": {"subdir": one}, "packages": {}})
            )
    path = channel / subdir / f"{name}-{version}-0.tar.bz2"
    with tarfile.open(path, "w:bz2", compresslevel=1) as package:
        for member, text in {
            "info/index.json": json.dumps(record),
            "info/files": "\n".join(files),
            **files,
        }.items():
            data = text.encode() if isinstance(text, str) else text
            entry = tarfile.TarInfo(member)
            entry.size, entry.mode = len(data), 0o755 if member.startswith("bin/") else 0o644
            package.addfile(entry, io.BytesIO(data))
    listing = json.loads((channel / subdir / "repodata.json").read_text())
    data = path.read_bytes()
    listing["packages"][path.name] = record | {"size": len(data), "sha256": hashlib.sha256(data).hexdigest()}
    (channel / subdir / "repodata.json").write_text(json.dumps(listing))
