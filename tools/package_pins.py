"""Rewrites knowledge/tables/package-pins.tsv from real wheels' metadata, fetching only new releases."""

import email
import io
import json
import os
import urllib.parse
import urllib.request
import zipfile
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from labelled import ROOT, read_table

from packaging.requirements import Requirement
from packaging.utils import parse_wheel_filename
from packaging.version import Version

TABLE = ROOT / "knowledge/tables/package-pins.tsv"
INDEX = os.environ.get("PIP_INDEX_URL", "https://pypi.org/simple").rstrip("/")
# Those that hold PyTorch to a release, or a narrow range of them.
PACKAGES = ["lmdeploy", "sglang", "torchaudio", "torchvision", "vllm", "whisperx", "xformers"]
LINUX = {"sys_platform": "linux", "platform_system": "Linux", "platform_machine": "x86_64", "extra": ""}
Row = dict[str, str]


class RemoteFile(io.RawIOBase):
    """Reads by ranges, since a wheel's metadata is a millionth of it."""

    def __init__(self, url: str, size: int) -> None:
        self.url, self.size, self.position = url, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self.position = offset + (0, self.position, self.size)[whence]
        return self.position

    def readinto(self, buffer: Any) -> int:
        end = min(self.size, self.position + len(buffer))
        if end <= self.position:
            return 0
        request = urllib.request.Request(self.url, headers={"Range": f"bytes={self.position}-{end - 1}"})
        with urllib.request.urlopen(request, timeout=300) as reply:
            if reply.status != 206:
                raise OSError(f"{self.url}: the server does not send ranges")
            data = reply.read()
        buffer[: len(data)] = data
        self.position += len(data)
        return len(data)


def linux_wheels(package: str) -> dict[Version, RemoteFile]:
    page = f"{INDEX}/{package}/"
    request = urllib.request.Request(page, headers={"Accept": "application/vnd.pypi.simple.v1+json"})
    with urllib.request.urlopen(request, timeout=300) as reply:
        files = json.load(reply)["files"]
    wheels = {}
    for file in files:
        if not file["filename"].endswith(".whl") or file.get("yanked"):
            continue
        _, version, _, tags = parse_wheel_filename(file["filename"])
        platforms = {tag.platform for tag in tags}
        fits = any(one == "any" or ("linux" in one and one.endswith("x86_64")) for one in platforms)
        if fits and not version.is_prerelease:
            wheels[version] = RemoteFile(urllib.parse.urljoin(page, file["url"]), file["size"])
    return wheels


def read_release(package: str, version: Version, file: RemoteFile) -> Row:
    with zipfile.ZipFile(io.BufferedReader(file, 1 << 18)) as wheel:
        name = min((name for name in wheel.namelist() if name.endswith(".dist-info/METADATA")), key=len)
        metadata = email.message_from_bytes(wheel.read(name))
    needs = [Requirement(line) for line in metadata.get_all("Requires-Dist", []) if line.startswith("torch")]
    pins = [
        str(need.specifier)
        for need in needs
        if need.name == "torch" and (need.marker is None or need.marker.evaluate(LINUX))
    ]
    return {
        "package": package,
        "version": str(version),
        "torch": next(filter(None, pins), "-"),
        "source": f"pypi:{package}@{version}",
    }


def main() -> None:
    rows = {(row["package"], Version(row["version"])): row for row in read_table(TABLE)}
    with ThreadPoolExecutor(4) as pool:
        wanted = {
            (package, version): pool.submit(read_release, package, version, file)
            for package in PACKAGES
            for version, file in linux_wheels(package).items()
            if (package, version) not in rows
        }
    unread = {release: error for release, job in wanted.items() if (error := job.exception())}
    rows |= {release: job.result() for release, job in wanted.items() if release not in unread}
    lines = [["package", "version", "torch", "source"], *(list(rows[key].values()) for key in sorted(rows))]
    TABLE.write_text("".join("\t".join(cells) + "\n" for cells in lines), encoding="utf-8")
    if unread:
        raise SystemExit(
            "\n".join(f"{package} {version}: {error}" for (package, version), error in unread.items())
        )


if __name__ == "__main__":
    main()
