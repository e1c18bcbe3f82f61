"""Records a release in tests/released/NAME: its surface, and snapshots and undo journals that it wrote."""

import argparse
import importlib
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from labelled import ROOT

HOME = "/home/ada"
# In namespaces of its own, so that the fixtures name a made-up machine and not the recording one.
ENTER_NODE = f"""
    hostname node7 && mount --bind "$0" /home && mount -t tmpfs none /usr/local &&
    mount --bind /home/kernel /proc/sys/kernel/osrelease && cd {HOME} && exec env -i "$@"
"""


def helper(name: str) -> Any:
    """A module of tests/e2e, which has no types."""
    return importlib.import_module(name)


def run_on_node(cuwhy: Path, home: Path, *arguments: str, **variables: str) -> bytes:
    shutil.copy(cuwhy, home.parent / "cuwhy")
    (home.parent / "kernel").write_text("6.1.0\n")
    settings = [f"{name}={value}" for name, value in {"HOME": HOME, "PATH": "/none", **variables}.items()]
    enter = ["unshare", "--map-root-user", "--uts", "--mount", "sh", "-c", ENTER_NODE, str(home.parent)]
    return subprocess.check_output([*enter, *settings, "/home/cuwhy", *arguments], stdin=subprocess.DEVNULL)


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def record_snapshots(cuwhy: Path, home: Path, folder: Path) -> None:
    tiny = helper("tiny_binaries")
    tiny.library(home / "driver/libnvidia-ml.so.1", helper("test_check_driver").NVML)
    tiny.library(home / "driver/libcuda.so.1", "int cuInit(void) { return 0; }")
    site = home / "env/lib/python3.11/site-packages"
    kernels = tiny.library(site / "torch/lib/libtorch_cuda.so", tiny.gpu_code("sm_70", "sm_75"))
    tiny.library(site / "torch/_C.so", "", kernels, tiny.rpath("$ORIGIN/lib"))
    write_files(
        home,
        {
            "env/pyvenv.cfg": b"version = 3.11.2\n",
            "env/bin/python": b"",
            "requirements.txt": b"torch==2.3.1\n",
        },
    )
    write_files(site, {"torch/version.py": b"__version__ = '2.3.1+cu121'\ncuda = '12.1'\n"})
    helper("tiny_environment").add_package(site, "torch", "2.3.1")
    helper("surface").write_binaries(home / "build")
    machine = {"LD_LIBRARY_PATH": f"{HOME}/driver", "MOOD": "well", "VIRTUAL_ENV": f"{HOME}/env"}
    files = ["--gpu", "T4", "--driver", "535", "build", "build/libcudart.so.12", "requirements.txt"]
    for name, arguments in {"machine.json": [], "files.json": files}.items():
        write_files(folder, {name: run_on_node(cuwhy, home, "inspect", "--json", *arguments, **machine)})


def record_fix(cuwhy: Path, home: Path, folder: Path, files: dict[str, bytes], *arguments: str) -> None:
    write_files(home, files)
    shutil.copytree(home, folder / "before")
    run_on_node(cuwhy, home, "fix", "--yes", *arguments)
    journal = home / ".local/state/cuwhy/journal"
    shutil.copytree(journal, folder / "journal", ignore=shutil.ignore_patterns("lock"))
    shutil.copytree(home, folder / "after", ignore=shutil.ignore_patterns(".local"))


def record(cuwhy: Path, source: Path, scratch: Path, folder: Path) -> None:
    record_snapshots(cuwhy, scratch / "snapshots/ada", folder / "snapshots")

    model = helper("caffe_models").model("    engine: CUDNN\n")
    models = {"net.prototxt": model, "old net.prototxt": b"# caf\xe9\r\n" + model.replace(b"\n", b"\r\n")}
    record_fix(cuwhy, scratch / "edit/ada", folder / "fixes/edit", models, *models)
    log = b"RuntimeError: cuDNN error: CUDNN_STATUS_INTERNAL_ERROR\nIt works with sudo.\n"
    cache = {".nv/ComputeCache/index": b"kept\n", "job.log": log}
    record_fix(cuwhy, scratch / "move/ada", folder / "fixes/move", cache, "job.log")

    binary = helper("conftest").Cuwhy()
    binary.path = str(cuwhy)
    (scratch / "inputs").mkdir()
    surface = helper("surface").describe(binary, source, importlib.import_module("cuwhy"), scratch / "inputs")
    (folder / "surface.json").write_text(json.dumps(surface, indent=1) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="the release's commit or version")
    parser.add_argument("cuwhy", type=Path, help="its binary")
    parser.add_argument("--source", type=Path, default=ROOT, help="its checkout; this one by default")
    given = parser.parse_args()
    folder = ROOT / "tests/released" / given.name
    if folder.exists():
        parser.error(f"{folder} exists, and a release's record never changes")
    sys.path[:0] = [str(given.source / "python"), str(ROOT / "tests/e2e")]
    with tempfile.TemporaryDirectory() as scratch:
        record(given.cuwhy.resolve(), given.source, Path(scratch), Path(scratch, "record"))
        shutil.copytree(Path(scratch, "record"), folder)


if __name__ == "__main__":
    main()
