"""uv resolves what `cuwhy prescribe` prints, over a grid of GPUs, drivers and Pythons."""

import itertools
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

CUWHY = os.environ["CUWHY"]
UV = Path(sys.executable).with_name("uv")
GPUS = {
    "x86_64": ["GTX 1080", "V100", "T4", "A100", "RTX 4090", "H100", "B200", "RTX 5090"],
    "aarch64": ["GH200", "GB200", "GB10", "Jetson AGX Thor"],
}
DRIVERS = ["470", "535", "550", "570", "580", "595"]
PYTHONS = ["3.9", "3.11", "3.13"]
REQUESTS = [
    "torch torchvision torchaudio",
    "xformers bitsandbytes torchcodec",
    "vllm",
    "sglang",
    "lmdeploy",
    "unsloth",
    "unsloth vllm",
    "whisperx",
    "faster-whisper",
    "onnxruntime-gpu",
    "cupy",
    "jax",
    "tensorflow",
]
NOT_FOR_ARM = ["lmdeploy", "whisperx", "faster-whisper", "tensorflow"]


def distinct_prescriptions(request, cpu):
    """Each command and Python, with the number of the grid's points that get it."""
    found = {}
    for gpu, driver, python in itertools.product(GPUS[cpu], DRIVERS, PYTHONS):
        arguments = [*request.split(), "--gpu", gpu, "--driver", driver, "--python", python, "--json"]
        answer = json.loads(
            subprocess.run([CUWHY, "prescribe", *arguments], capture_output=True, env={}).stdout
        )
        found[answer["command"], python] = found.get((answer["command"], python), 0) + 1
    return found


def resolve(requirements, python, cpu):
    command = [
        UV,
        "pip",
        "compile",
        "-q",
        "-",
        "--python-version",
        python,
        "--python-platform",
        f"{cpu}-manylinux_2_36",
    ]
    return subprocess.run(command, input="\n".join(requirements), capture_output=True, text=True)


def installed_by(command):
    """The requirements of all its steps, and their options."""
    requirements, options = [], []
    for step in command.split(" && "):
        words = shlex.split(step.partition(" install ")[2])
        first_option = next((index for index, word in enumerate(words) if word.startswith("-")), len(words))
        requirements += words[:first_option]
        options += words[first_option:]
    return requirements, options


@pytest.mark.parametrize("cpu", GPUS)
@pytest.mark.parametrize("wanted", REQUESTS)
def test_uv_resolves_every_prescription(wanted, cpu):
    points = {"no set": 0, "from PyPI": 0, "from another index": 0}
    resolutions = {}
    pool = ThreadPoolExecutor(8)  # uv mostly waits for the index
    for (command, python), count in distinct_prescriptions(wanted, cpu).items():
        if not command:
            points["no set"] += count
            continue
        requirements, options = installed_by(command)
        points["from another index" if options else "from PyPI"] += count
        if "-f" in options:  # JAX's builds for CUDA 11 have no twin on PyPI
            continue
        # PyPI's flavour stands in for the others, which differ from it only in NVIDIA's wheels.
        from_pypi = [re.sub(r"\+cu\d+$", "", word) for word in requirements]
        resolutions[f"Python {python}: {command}"] = pool.submit(resolve, from_pypi, python, cpu)
    pool.shutdown()
    unresolved = [
        f"{asked}\n{job.result().stderr[-600:]}"
        for asked, job in resolutions.items()
        if job.result().returncode
    ]
    print(wanted, cpu, points)
    assert (points["from PyPI"] > 0) != (cpu == "aarch64" and wanted in NOT_FOR_ARM)
    assert unresolved == []
