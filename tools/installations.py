"""Real installations for the large tests and the benchmark, made once under $CUWHY_ENVS."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import conda_environment

HOME = Path(os.environ.get("CUWHY_ENVS", Path(__file__).resolve().parents[1] / "build/envs")).resolve()
FROM_PYPI = {
    "torch-1.13": ["torch==1.13.1", "numpy<2"],
    "torch-2.5.1": ["torch==2.5.1", "torchvision==0.20.1"],
    "torch-2.8.0": ["torch==2.8.0", "torchvision==0.23.0"],
    "torch-newest": ["torch", "torchvision"],
    "others": ["cupy-cuda12x", "onnxruntime-gpu"],
    "old-libraries": ["nvidia-nvjitlink-cu12==12.1.105", "nvidia-nccl-cu12==2.18.1"],
}
# What people install, as each project's own page has it. tests/stacks holds a snapshot of each.
STACKS = {
    "bitsandbytes": "bitsandbytes transformers accelerate peft",
    "comfyui": "torch torchsde torchvision torchaudio numpy einops transformers tokenizers sentencepiece "
    "safetensors aiohttp yarl pyyaml Pillow scipy tqdm psutil alembic SQLAlchemy filelock av comfy-kitchen "
    "comfy-aimdo requests simpleeval blake3 kornia spandrel pydantic pydantic-settings PyOpenGL glfw",
    "cupy": "cupy-cuda12x[ctk]",
    "diffusers": "xformers diffusers transformers",
    "faiss": "faiss-gpu-cu12",
    "faster-whisper": "faster-whisper nvidia-cublas-cu12 nvidia-cudnn-cu12==9.*",
    "jax": "jax[cuda12]",
    "numba-cuda": "numba-cuda[cu12]",
    "onnxruntime": "onnxruntime-gpu[cuda,cudnn]",
    "rapids": "cudf-cu12 cuml-cu12",
    "sglang": "sglang",
    "tensorflow": "tensorflow[and-cuda]",
    "ultralytics": "ultralytics",
    "unsloth": "unsloth",
    "vllm": "vllm",
    "whisperx": "whisperx",
    "xgboost": "xgboost",
}
FROM_CONDA_FORGE = {
    "cuda-compat": ["cuda-compat-impl=595.45.04"],
    "conda-torch": ["pytorch ==2.10.0 cuda129*"],
}

# The oldest that conda-forge and PyTorch both have, and the newest.
WITH_OWN_PYTHON = {
    "oldest-python": ("3.6", ["torch==1.10.2", "numpy"]),
    "newest-python": ("3.15", ["torch", "numpy"]),
}


def installation(name: str) -> Path:
    """The environment's folder."""
    prefix = HOME / name
    if (prefix / ".complete").exists():
        return prefix
    shutil.rmtree(prefix, ignore_errors=True)
    install = [str(prefix / "bin/python"), "-m", "pip", "install", "-q", "--no-compile", "--no-cache-dir"]
    if name in FROM_CONDA_FORGE:
        conda_environment.install(prefix, FROM_CONDA_FORGE[name], cuda="12.9")
    elif name in WITH_OWN_PYTHON:
        version, packages = WITH_OWN_PYTHON[name]
        conda_environment.install(prefix, [f"python={version}", "pip"])
        subprocess.run(install + packages, check=True)
    else:
        subprocess.run([sys.executable, "-m", "venv", prefix], check=True)
        subprocess.run(install + (FROM_PYPI.get(name) or STACKS[name].split()), check=True)
    (prefix / ".complete").touch()
    return prefix


def site_packages(prefix: Path) -> Path:
    return max(prefix.glob("lib/python3.*/site-packages"), key=lambda path: len(str(path)))
