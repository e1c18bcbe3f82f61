"""Real environments whose versions do not fit each other or the machine, mended by the printed command."""

import shutil

import pytest
from test_breakages import cuwhy, shell, uv_cache  # noqa: F401

# ruff: noqa: F811
TORCH = "torch==2.8.0 numpy"
VISION = "import torchvision; torchvision.ops.nms"
VLLM = "import vllm._C, vllm._moe_C; from vllm import LLM"
# vLLM's kernels link to the driver's library, for which the toolkit's stub stands in.
STUB = "mkdir stub; ln -s $(dirname $(realpath $(which nvcc)))/../lib64/stubs/libcuda.so stub/libcuda.so.1"

# What is installed, what is then installed over it, the machine, the cause, and what must import afterwards.
MISFITS = {
    "torch-upgraded-under-torchvision": (
        TORCH,
        "torchvision==0.20.1",
        "A100 570",
        "extension-abi-mismatch",
        VISION,
    ),
    "torchaudio-for-another-torch": (
        TORCH,
        "torchaudio==2.5.1",
        "A100 570",
        "extension-abi-mismatch",
        "import torchaudio",
    ),
    "xformers-for-another-torch": (
        "torch==2.5.1 numpy",
        "xformers==0.0.27.post2",
        "A100 570",
        "extension-abi-mismatch",
        "import xformers._cpp_lib as own; assert own._cpp_library_load_exception is None",
    ),
    "ctranslate2-beyond-the-driver": (
        TORCH + " faster-whisper",
        "",
        "H100 535",
        "driver-too-old",
        "import faster_whisper",
    ),
    "onnxruntime-beyond-the-driver": (
        "onnxruntime-gpu[cuda,cudnn]",
        "",
        "A100 550",
        "driver-too-old",
        "import onnxruntime",
    ),
    "vllm-on-an-older-driver": ("vllm", "", "A100 550", "driver-too-old", VLLM),
    "vllm-on-a-new-gpus-first-driver": ("vllm", "", "RTX5090 570", "driver-too-old", VLLM),
    "torch-replaced-under-vllm": (
        "vllm==0.11.2",
        "torch==2.8.0 torchvision==0.23.0 torchaudio==2.8.0",
        "A100 570",
        "extension-abi-mismatch",
        VLLM,
    ),
}


@pytest.mark.parametrize("name", MISFITS)
def test_the_first_fix_gives_a_set_that_imports_and_passes(cuwhy, shell, name):
    packages, over, machine, cause, use = MISFITS[name]
    if use == VLLM and not shutil.which("nvcc"):
        pytest.skip("needs the CUDA toolkit's stub of the driver")
    gpu, driver = machine.split()
    shell.run("uv pip install -q " + " ".join(f"'{package}'" for package in packages.split()))
    shell.run(over and f"uv pip install -q --no-deps {over}")

    def faults():
        return cuwhy.json("check", "--gpu", gpu, "--driver", driver, env=shell.variables)["diagnoses"]

    fault = faults()[0]
    print(fault["summary"], fault["fixes"][0], sep="\n")
    assert fault["cause"] == cause
    shell.run(fault["fixes"][0]["command"])
    # Such a fix says that a second step may follow. A cuDNN of the system's spares it.
    if "`cuwhy check` then says" in fault["fixes"][0].get("note", "") and (left := faults()):
        assert [one["cause"] for one in left] == ["library-missing"]
        shell.run(left[0]["fixes"][0]["command"])

    assert [one["summary"] for one in faults()] == []
    if use == VLLM:
        shell.run(STUB + "; export LD_LIBRARY_PATH=$PWD/stub")
    used = shell.python(use)
    assert used.returncode == 0, used.stderr
