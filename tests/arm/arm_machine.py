"""A real Arm machine's files, made once under $CUWHY_ENVS: glibc, Python, PyTorch and NVIDIA's wheels."""

import contextlib
import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

import conda_environment
from installations import HOME

MACHINE = HOME / "arm-machine"
PYTHON = "3.11"
# Folders of packages. The others have no dependencies, and are there to be read and to be put in the way.
WHEELS = {
    "torch": "torch torchvision",
    "cuda-12": "nvidia-cuda-runtime-cu12 nvidia-cublas-cu12 nvidia-cudnn-cu12 nvidia-nccl-cu12 "
    "nvidia-nvjitlink-cu12 nvidia-cuda-nvrtc-cu12 nvidia-cusparse-cu12",
    "older": "nvidia-cuda-runtime-cu12==12.4.127 nvidia-cublas-cu12==12.4.5.8 nvidia-cudnn-cu12==9.8.0.87 "
    "nvidia-nccl-cu12==2.26.2 nvidia-nvjitlink-cu12==12.4.127",
    "cuda-11": "nvidia-cuda-runtime-cu11==11.8.89",
}
# Importing PyTorch crashes where the kernel describes an x86-64 processor. This is one Neoverse N1.
PROCESSOR = {
    "proc/cpuinfo": "processor\t: 0\nFeatures\t: fp asimd\nCPU implementer\t: 0x41\nCPU architecture: 8\n"
    "CPU variant\t: 0x4\nCPU part\t: 0xd0c\nCPU revision\t: 1\n",
    "sys/devices/system/cpu/possible": "0\n",
    "sys/devices/system/cpu/present": "0\n",
    "sys/devices/system/cpu/cpu0/regs/identification/midr_el1": "0x00000000414fd0c1\n",
}


def run(*command):
    subprocess.run(list(map(str, command)), check=True)


@contextlib.contextmanager
def made_once(folder):
    """Yields whether the folder is still to be made. Test workers wait for each other."""
    HOME.mkdir(parents=True, exist_ok=True)
    with open(HOME / f".arm-{folder.name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        is_wanted = not (folder / ".complete").exists()
        if is_wanted:
            shutil.rmtree(folder, ignore_errors=True)
        yield is_wanted
        (folder / ".complete").touch()


def machine():
    """The root. Its glibc is the oldest that PyTorch's wheels take."""
    with made_once(MACHINE) as is_wanted:
        if is_wanted:
            conda_environment.install(glibc := MACHINE.with_name("arm-glibc"), ["sysroot_linux-aarch64=2.28"])
            (glibc / "aarch64-conda-linux-gnu/sysroot").rename(MACHINE)
            shutil.rmtree(glibc)
            python = MACHINE / "opt/python"
            conda_environment.install(python, [f"python={PYTHON}", "pip"], platform="linux-aarch64")
            for name in ("libz.so.1", "libstdc++.so.6", "libgcc_s.so.1"):  # every distribution has them
                shutil.copy(python / "lib" / name, MACHINE / "lib64")
            for path, text in PROCESSOR.items():
                (MACHINE / path).parent.mkdir(parents=True, exist_ok=True)
                (MACHINE / path).write_text(text)
    return MACHINE


def site_packages(prefix):
    return prefix / f"lib/python{PYTHON}/site-packages"


def make_venv(prefix):
    """By hand, since `venv` would start the new Python, and one Arm program cannot start another."""
    base = machine() / "opt/python/bin"
    site_packages(prefix).mkdir(parents=True)
    (prefix / "bin").mkdir()
    (prefix / "bin/python").symlink_to(os.path.relpath(base / f"python{PYTHON}", prefix / "bin"))
    (prefix / "pyvenv.cfg").write_text(f"home = {base}\ninclude-system-site-packages = false\n")
    return prefix


def environment(name):
    prefix = machine() / "opt" / name
    with made_once(prefix) as is_wanted:
        if is_wanted:
            install = [Path(sys.executable).with_name("uv"), "pip", "install", "-q", "--only-binary", ":all:"]
            install += [
                "--no-cache",
                "--python-platform",
                "aarch64-manylinux_2_28",
                "--python-version",
                PYTHON,
            ]
            install += ["--target", site_packages(make_venv(prefix)), *["--no-deps"] * (name != "torch")]
            run(*install, *WHEELS[name].split())
    return prefix


def under_qemu(root, *command, cpu="neoverse-n1", **variables):
    """qemu takes a file from the root if it is there. The variables are not for qemu's own loader."""
    settings = [part for name, value in variables.items() for part in ("-E", f"{name}={value}")]
    return ["qemu-aarch64", "-cpu", cpu, "-L", root, *settings, *command]
