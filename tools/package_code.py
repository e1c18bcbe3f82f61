"""What GPU code a release holds, read from its wheel or from the build script of its sources."""

import fnmatch
import io
import json
import re
import subprocess
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path
from urllib.request import urlopen

from wheel_index import TIMEOUT_SECONDS, open_remote_wheel


@dataclass
class GpuCode:
    """Cells of the table: `-` is not read, and `none` is absent."""

    cuda: str = "-"
    cudnn: str = "-"
    kernels: str = "-"
    ptx_isa: str = "-"


def facts_of(library: Path, cuwhy: Path) -> dict[str, str]:
    reply = subprocess.run([cuwhy, "inspect", "--json", library], capture_output=True, check=True)
    return {fact["name"]: fact["value"] for fact in json.loads(reply.stdout)["facts"]}


def without_nvcc_default(kernels: str) -> str:
    """One file that was compiled with no architecture leaves sm_52 in a build that starts at Volta."""
    return kernels if re.search(r"_6\d", kernels) else re.sub(r"\b\w+_52\b ?", "", kernels).strip()


def code_in(parts: list[list[Path]], cuwhy: Path) -> GpuCode:
    """The files of one part stand in for one another, so their architectures add up."""
    facts = [[facts_of(library, cuwhy) for library in part] for part in parts]
    kernels = [
        " ".join(dict.fromkeys(arch for one in part for arch in one.get("extension.archs", "").split()))
        for part in facts
    ]
    kernels = [without_nvcc_default(part) for part in kernels]
    cudnn = {
        found
        for part in parts
        for library in part
        for found in re.findall(rb"libcudnn[\w-]*\.so\.(\d+)", library.read_bytes())
    }

    def highest(name: str) -> str:
        values = [one[name] for part in facts for one in part if name in one]
        return max(values, key=lambda value: [int(number) for number in value.split(".")], default="none")

    return GpuCode(
        cuda=highest("extension.cuda"),
        cudnn=max(cudnn).decode() if cudnn else "none",
        kernels=" | ".join(filter(None, kernels)) or "none",
        ptx_isa=highest("extension.ptx_isa"),
    )


def gpu_code(package: str, url: str, patterns: str, cuwhy: Path) -> list[GpuCode]:
    if patterns == "none":
        cuda = re.search(r"-cuda(\d+)x$", package)
        return [GpuCode(cuda[1] if cuda else "none", "none", "none", "none")]
    with open_remote_wheel(url, 1 << 22) as wheel, tempfile.TemporaryDirectory() as folder:
        parts = [
            [Path(wheel.extract(name, folder)) for name in fnmatch.filter(wheel.namelist(), pattern)]
            for pattern in patterns.split()
        ]
        if not parts[0] and any(name.endswith(".so") for name in wheel.namelist()):
            raise LookupError(f"none of its libraries is {patterns.split()[0]}; mend packages.tsv")
        by_cuda = {library: re.search(r"_cuda(\d+)(\d)\.so$", library.name) for library in parts[0]}
        if not any(by_cuda.values()):
            return [code_in(parts, cuwhy)]
        codes = {
            f"{cuda[1]}.{cuda[2]}": code_in([[library]], cuwhy) for library, cuda in by_cuda.items() if cuda
        }
        return [GpuCode(cuda, code.cudnn, code.kernels, code.ptx_isa) for cuda, code in codes.items()]


def built_from_source(url: str) -> GpuCode:
    with (
        urlopen(url, timeout=TIMEOUT_SECONDS) as reply,
        tarfile.open(fileobj=io.BytesIO(reply.read())) as sources,
    ):
        script = sources.extractfile(
            min((name for name in sources.getnames() if name.endswith("/setup.py")), key=len)
        )
        lines = script.read().decode() if script else ""
    targets = re.findall(r"^[^#\n]*code=(sm_\d+)", lines, re.MULTILINE)
    return GpuCode("none", "none", " ".join(dict.fromkeys(targets)) or "-", "none")
