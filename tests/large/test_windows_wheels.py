"""Real wheels for Windows, read on Linux and compared with pefile, cuobjdump and their own numbers."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from installations import HOME

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from conftest import cuwhy  # noqa: E402, F401
from tiny_binaries import faults, targets_as_listed, targets_by_cuobjdump  # noqa: E402
from tiny_dlls import linkage_as_listed, linkage_by_pefile  # noqa: E402

# ruff: noqa: F811
WHEELS = [
    "nvidia-cuda-runtime-cu11==11.8.89",
    "nvidia-cuda-runtime-cu12==12.9.79",
    "nvidia-cudnn-cu11==8.9.5.29",
    "nvidia-cudnn-cu12==9.29.0.40",
    "nvidia-cublas-cu12==12.9.2.10",
    "nvidia-curand-cu12==10.3.10.19",
    "ctranslate2==4.9.5",
    "cupy-cuda12x==14.3.0",
    "onnxruntime-gpu==1.32.0",
    "torch==2.16.0",
]


def wheel_of(pin):
    folder = HOME / "windows-wheels"
    pattern = pin.replace("-", "_").replace("==", "-") + "-*.whl"
    if not list(folder.glob(pattern)):
        options = "-q --no-deps --platform win_amd64 --python-version 3.11 --only-binary :all:".split()
        subprocess.run([sys.executable, "-m", "pip", "download", *options, "-d", folder, pin], check=True)
    return next(folder.glob(pattern))


@pytest.mark.parametrize("pin", WHEELS)
def test_each_binary_reads_as_other_tools_read_it(cuwhy, tmp_path, pin):
    files = cuwhy.json("inspect", wheel_of(pin))["files"]
    assert files
    for file in files:
        with zipfile.ZipFile(wheel_of(pin)) as wheel:
            path = Path(wheel.extract(file["member"], tmp_path))
        # cuobjdump reads a DLL's GPU code only once that is cut out.
        code = tmp_path / "code.fatbin"
        subprocess.run(["objcopy", "-O", "binary", "--only-section=.nv_fatb", path, code], check=True)
        assert (path.name, file.get("problem"), linkage_as_listed(file)) == (
            path.name,
            None,
            linkage_by_pefile(path),
        )
        assert targets_as_listed(file) == targets_by_cuobjdump(code), path.name
        assert not pin.startswith("nvidia") or pin.split("==")[1].startswith(file.get("version", ""))
        path.unlink()


@pytest.mark.parametrize("pin", WHEELS)
def test_none_is_at_fault_on_a_common_card(cuwhy, pin):
    report = cuwhy.json("check", wheel_of(pin), "--gpu", "RTX 3090", "--driver", "581.29")
    assert faults(report) == (["cpu-only-build"] if pin.startswith("torch") else [])
