"""Opens wheels on a package index without downloading them whole."""

import io
import os
import re
import subprocess
import sys
import zipfile
from html import unescape
from typing import TYPE_CHECKING
from urllib.parse import unquote, urldefrag, urljoin
from urllib.request import Request, urlopen

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

TIMEOUT_SECONDS = 180


class RemoteFile(io.RawIOBase):
    """A seekable view of a URL, in which each read is one HTTP range request."""

    def __init__(self, url: str) -> None:
        self.url = url
        self.position = 0
        self.size = self.request(0, 0)[1]

    def request(self, first: int, last: int) -> tuple[bytes, int]:
        """The bytes from `first` to `last`, and the size of the whole file."""
        request = Request(self.url, headers={"Range": f"bytes={first}-{last}"})
        with urlopen(request, timeout=TIMEOUT_SECONDS) as reply:
            if reply.status != 206:
                raise OSError("the index ignores range requests; download the wheel and name the file")
            return reply.read(), int(reply.headers["Content-Range"].rpartition("/")[2])

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.position = offset + (0, self.position, self.size)[whence]
        return self.position

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        end = min(self.position + len(view), self.size)
        if end <= self.position:
            return 0
        data = self.request(self.position, end - 1)[0]
        view[: len(data)] = data
        self.position += len(data)
        return len(data)


def open_remote_wheel(url: str, bytes_at_once: int = 1 << 16) -> zipfile.ZipFile:
    return zipfile.ZipFile(io.BufferedReader(RemoteFile(url), buffer_size=bytes_at_once))


def pip_index_url() -> str:
    """The index that `pip download` would use."""
    if url := os.environ.get("PIP_INDEX_URL"):
        return url
    settings = subprocess.run(
        [sys.executable, "-m", "pip", "config", "list"], capture_output=True, text=True, check=False
    ).stdout
    for section in ("download", "global"):
        if found := re.search(rf"^{section}\.index-url='(.+)'$", settings, re.MULTILINE):
            return found[1]
    return "https://pypi.org/simple"


def linux_wheels(index_url: str, project: str) -> dict[str, str]:
    """The URL of one x86-64 Linux wheel for each final release of a project."""
    request = Request(f"{index_url.rstrip('/')}/{project}/", headers={"Accept": "text/html"})
    with urlopen(request, timeout=TIMEOUT_SECONDS) as reply:
        page, base = reply.read().decode(), reply.url
    name = re.compile(rf"/{re.escape(project)}-(\d+\.\d+\.\d+)(\+\w+)?-[^/]*linux[^/]*x86_64\.whl$")
    urls = (urldefrag(urljoin(base, unescape(link))).url for link in re.findall(r'href="([^"]+)"', page))
    return {found[1]: url for url in urls if (found := name.search(unquote(url)))}
