"""Real environments, broken as people break them. Each first fix is followed to the letter, and must work."""

import os
import shutil
import subprocess
import sys
import tempfile
from ctypes.util import find_library
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from conftest import cuwhy  # noqa: E402, F401
from tiny_binaries import STAND_INS  # noqa: E402

# ruff: noqa: F811
pytestmark = [
    pytest.mark.skipif(not shutil.which("uv"), reason="needs uv"),
    pytest.mark.skipif(bool(find_library("cudnn")), reason="the system's CUDA would stand in for the wheels"),
]

OLD, NEW = "torch==2.5.1 numpy", "torch==2.8.0 numpy"
TORCH = "import torch; torch.backends.cudnn.version()"
CUBLAS = "import faster_whisper, ctypes; ctypes.CDLL('libcublas.so.12')"
CUDNN_8 = CUBLAS + "; ctypes.CDLL('libcudnn_ops_infer.so.8'); ctypes.CDLL('libcudnn_cnn_infer.so.8')"
ONNX = "import onnxruntime; assert 'CUDAExecutionProvider' in onnxruntime.get_available_providers()"
PROVIDER = """
import subprocess, onnxruntime
listed = subprocess.getoutput(f'ldd {onnxruntime.__path__[0]}/capi/*_cuda.so')
assert 'libcublas' in listed and 'not found' not in listed, listed
"""
CUPY = "import warnings; warnings.simplefilter('error', UserWarning); import torch, cupy"
NVRTC = "from cupy_backends.cuda.libs import nvrtc; nvrtc.getVersion()"
# Its own choice of a library, which it makes only where it sees a GPU.
BITSANDBYTES = """
import ctypes, torch, bitsandbytes.cextension as loader, bitsandbytes.cuda_specs as specs
cuda = tuple(map(int, torch.version.cuda.split('.')))
ctypes.CDLL(str(loader.get_cuda_bnb_library_path(specs.CUDASpecs((8, 0), '%d%d' % cuda, cuda))))
"""


def on_the_path(package, folder):
    install = f"uv pip install --no-deps --target old {package}"
    return f"{install}; export LD_LIBRARY_PATH=$PWD/old/nvidia/{folder}/lib"


# What is installed, what is then done to it, what fails afterwards, and why.
BREAKAGES = {
    "cudnn-uninstalled": (NEW, "uv pip uninstall nvidia-cudnn-cu12", TORCH, "library-missing"),
    "cublas-uninstalled": (OLD, "uv pip uninstall nvidia-cublas-cu12", TORCH, "library-missing"),
    "cudnn-8-over-9": (OLD, "uv pip install --no-deps nvidia-cudnn-cu12==8.9.7.29", TORCH, "library-missing"),
    "cudnn-downgraded": (
        NEW,
        "uv pip install --no-deps nvidia-cudnn-cu12==9.1.0.70",
        TORCH,
        "library-conflict",
    ),
    "nvjitlink-downgraded": (
        OLD,
        "uv pip install nvidia-nvjitlink-cu12==12.1.105",
        TORCH,
        "library-conflict",
    ),
    "nccl-cu11-over-cu12": (NEW, "uv pip install nvidia-nccl-cu11==2.14.3", TORCH, "library-conflict"),
    "nccl-cu11-came-and-went": (
        NEW,
        "uv pip install nvidia-nccl-cu11==2.14.3; uv pip uninstall nvidia-nccl-cu11",
        TORCH,
        "library-missing",
    ),
    "library-cut-short": (
        NEW,
        "f=$(echo env/lib/*/site-packages/nvidia/nccl/lib/libnccl.so.2); head -c 1M $f > part; mv part $f",
        TORCH,
        "library-conflict",
    ),
    "old-nvjitlink-on-the-path": (
        OLD,
        on_the_path("nvidia-nvjitlink-cu12==12.1.105", "nvjitlink"),
        TORCH,
        "library-conflict",
    ),
    "old-cudnn-on-the-path": (
        NEW,
        on_the_path("nvidia-cudnn-cu12==9.1.0.70", "cudnn"),
        TORCH,
        "library-conflict",
    ),
    "whisper-without-cublas": ("faster-whisper", "", CUBLAS, "library-missing"),
    "whisper-beside-torch": (OLD + " faster-whisper", "", CUBLAS, "library-missing"),
    "ctranslate2-for-cudnn-8": (
        OLD + " faster-whisper ctranslate2==4.4.0 setuptools<80",
        "",
        "import ctranslate2\nif ctranslate2.__version__ == '4.4.0':\n    " + CUDNN_8 + "\n" + CUBLAS,
        "library-missing",
    ),
    "onnxruntime-over-its-gpu-build": (
        NEW + " onnxruntime-gpu==1.22.0",
        "uv pip install onnxruntime==1.22.0",
        ONNX,
        "cpu-only-build",
    ),
    "onnxruntime-without-cuda": ("onnxruntime-gpu==1.22.0", "", PROVIDER, "library-missing"),
    "two-cupys": (
        OLD + " cupy-cuda12x==13.6.0",
        "uv pip install cupy-cuda11x==13.6.0",
        CUPY,
        "library-conflict",
    ),
    "cupy-without-cuda": ("cupy-cuda12x", "", NVRTC, "library-missing"),
    "bitsandbytes-for-older-cuda": (
        NEW + " bitsandbytes==0.45.0",
        "",
        BITSANDBYTES,
        "extension-abi-mismatch",
    ),
    "bitsandbytes-told-another-cuda": (
        OLD + " bitsandbytes==0.45.5",
        "export BNB_CUDA_VERSION=118",
        BITSANDBYTES,
        "library-missing",
    ),
}


class Shell:
    """Runs commands in an activated environment, and keeps what they export."""

    def __init__(self, folder, cache):
        self.folder = folder
        self.variables = {name: value for name, value in os.environ.items() if not name.startswith("LD_")}
        self.variables |= {"HOME": str(folder), "UV_CACHE_DIR": cache}
        self.run(f"uv venv --python {sys.executable} env; . env/bin/activate")

    def run(self, command):
        script = f"set -e\n{{ :\n{command}\n}} >&2\n[ $? = 0 ]\nenv -0"
        listed = output("bash", "-c", script, cwd=self.folder, env=self.variables)
        self.variables = dict(setting.split("=", 1) for setting in listed.split("\0") if setting)

    def python(self, code):
        return subprocess.run(["python", "-c", code], env=self.variables, capture_output=True, text=True)


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)


@pytest.fixture(scope="module")
def uv_cache():
    """It grows to tens of GB, so it is not the user's, and goes with the module."""
    with tempfile.TemporaryDirectory() as folder:
        yield folder


@pytest.fixture
def shell(tmp_path, uv_cache):
    yield Shell(tmp_path, uv_cache)
    shutil.rmtree(tmp_path)


@pytest.mark.parametrize("name", BREAKAGES)
def test_the_first_fix_mends_it(cuwhy, shell, name):
    packages, damage, use, cause = BREAKAGES[name]
    shell.run("uv pip install -q " + " ".join(f"'{package}'" for package in packages.split()))
    shell.run(damage)
    assert shell.python(use).returncode != 0

    fault = cuwhy.json("check", *STAND_INS, env=shell.variables)["diagnoses"][0]
    print(fault["summary"], fault["fixes"][0], sep="\n")
    assert fault["cause"] == cause
    shell.run(fault["fixes"][0]["command"])

    used = shell.python(use)
    assert used.returncode == 0, used.stderr
    assert cuwhy.json("check", *STAND_INS, env=shell.variables)["diagnoses"] == []
