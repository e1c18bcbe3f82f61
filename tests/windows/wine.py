"""A Wine of the tests' own, with the packaged cuwhy.exe and real Pythons for Windows in it."""

import asyncio
import json
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import rattler
from installations import HOME

ROOT = Path(__file__).resolve().parents[2]
SITES = ("GITHUB", "STACKEXCHANGE", "PYTORCH_FORUM", "NVIDIA_FORUM")
RUNTIME = ("msvcp140*.dll", "vcruntime140*.dll", "vcomp140.dll", "concrt140.dll")


def conda_prefix(name, *specs):
    """conda-forge's packages for Windows, installed once."""

    async def create(folder):
        records = await rattler.solve(["conda-forge"], specs, platforms=["win-64", "noarch"])
        await rattler.install(records, folder, platform=rattler.Subdir("win-64"), show_progress=False)

    prefix = HOME / "windows" / name
    if not prefix.exists():
        asyncio.run(create(f"{prefix}.new"))
        Path(f"{prefix}.new").rename(prefix)
    return prefix


def installed(name, *pins):
    """A site-packages of real wheels, made once."""
    site = HOME / "windows" / name
    if not site.exists():
        options = "-q --no-cache --python-platform windows --python-version 3.11 --only-binary :all:".split()
        subprocess.run(["uv", "pip", "install", "--target", f"{site}.new", *options, *pins], check=True)
        Path(f"{site}.new").rename(site)
    return site


def link_tree(source, target):
    """A copy from which files may be removed, but in which none may be changed."""
    target.mkdir(parents=True, exist_ok=True)
    if subprocess.run(["cp", "-alf", f"{source}/.", target], capture_output=True).returncode != 0:
        subprocess.run(["cp", "-a", "--remove-destination", f"{source}/.", target], check=True)
    return target


def replace(path, content):
    path.unlink(missing_ok=True)
    path.write_bytes(content)


def mingw(target, *arguments):
    target.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["x86_64-w64-mingw32-gcc-posix", "-o", target, *arguments], check=True)
    return target


class Wine:
    def __init__(self, top):
        self.drive = top / "drive_c"
        self.system = self.drive / "windows/system32"
        self.variables = {
            "PATH": "/usr/bin:/bin",
            "HOME": str(top),
            "LANG": "C.UTF-8",
            "WINEPREFIX": str(top),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=;msvcp140=n",
            "KMP_AFFINITY": "disabled",  # Wine lacks the call that Intel's OpenMP would make
            "CUWHY_SITE": "off",
        } | {f"CUWHY_{site}_URL": "off" for site in SITES}
        # Its services would keep the pipes of whatever started them open.
        for command in (["wineserver", "-p"], ["wine", "wineboot", "-i"]):
            subprocess.run(command, env=self.variables, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.conda = conda_prefix("python-3.11", "python=3.11")
        self.home = self.install_python()
        [packed] = (ROOT / "dist").glob("cuwhy-*-windows-x86_64.zip")
        with zipfile.ZipFile(packed) as archive:
            self.exe = Path(archive.extract("cuwhy.exe", self.drive / "tools"))

    def install_python(self):
        """As python.org lays it out, with Microsoft's runtime in System32."""
        home = link_tree(self.conda, self.drive / "Python311")
        shutil.rmtree(home / "conda-meta")
        for file in [one for name in RUNTIME for one in home.glob(name)]:
            replace(self.system / file.name, file.read_bytes())
            if not file.name.startswith("vcruntime"):
                file.unlink()
        for file in [one for name in RUNTIME for one in (home / "Library/bin").glob(name)]:
            file.unlink()
        # Windows's own, which Wine lacks and ONNX Runtime calls.
        source = self.drive / "dxcore.c"
        source.write_text("int DXCoreCreateAdapterFactory(void) { return -1; }")
        mingw(self.system / "dxcore.dll", "-shared", source)
        return home

    def close(self):
        subprocess.run(["wineserver", "-k"], env=self.variables)

    def path(self, path):
        path = Path(path)
        on_drive = path.is_relative_to(self.drive)
        return (f"C:/{path.relative_to(self.drive)}" if on_drive else f"Z:{path}").replace("/", "\\")

    def command(self, *words):
        return ["wine", *(self.path(word) if isinstance(word, Path) else word for word in words)]

    def run(self, *words, input=b"", cwd=None, path=(), **variables):
        """`path` are folders for PATH."""
        if path:
            variables["WINEPATH"] = ";".join(map(self.path, path))
        done = subprocess.run(
            self.command(*words),
            input=input.encode() if isinstance(input, str) else input,
            capture_output=True,
            timeout=120,
            cwd=cwd or self.drive,
            env=self.variables | variables,
        )
        done.out, done.err = (text.decode(errors="replace") for text in (done.stdout, done.stderr))
        return done

    def cuwhy(self, *arguments, **options):
        return self.run(self.exe, *arguments, **options)

    def json(self, *arguments, **options):
        done = self.cuwhy(*arguments, "--json", **options)
        assert done.returncode in (0, 1) and done.out, (done.returncode, done.err)
        return json.loads(done.out)

    def python(self, code, python=None, **options):
        return self.run(python or self.home / "python.exe", "-X", "utf8", "-c", code, **options)

    def venv(self, folder, *sites):
        done = self.run(self.home / "python.exe", "-m", "venv", "--without-pip", folder)
        assert done.returncode == 0, done.err
        for site in sites:
            link_tree(site, folder / "Lib/site-packages")
        return folder

    def set_key(self, key, name, value, kind="REG_SZ"):
        named = ["/v", name] if name else ["/ve"]
        assert self.run("reg", "add", key, *named, "/t", kind, "/d", str(value), "/f").returncode == 0


def long_name(folder):
    """A new folder whose path has other scripts in it, and more than 260 characters."""
    path = folder / "模型 Ёлка" / ("d" * 120) / ("e" * 120)
    os.makedirs(path)
    return path
