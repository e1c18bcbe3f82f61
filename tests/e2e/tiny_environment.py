"""A PyTorch of a few kilobytes, laid out like the wheels."""

import shutil
import subprocess
import sys

import pytest
from tiny_binaries import STAND_INS, assert_predicts, clean_environment, gpu_code, library, rpath, runpath

SITE = f"lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"
IMPORT = "import ctypes, os\nctypes.CDLL(os.path.dirname(__file__) + '/_C.so')\n"
TORCH_SYMBOL = "_ZN3c106detail5freshEv"


def add_package(site, name, version, metadata="", files=()):
    info = site / f"{name}-{version}.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Name: {name}\n{metadata}")
    (info / "RECORD").write_text("".join(f"{file},,{(site / file).stat().st_size}\n" for file in files))


def cudnn_part(folder, part, minor):
    source = f"const int cudnn_{part}_version = {8 << 16 | minor << 8};"
    return library(folder / f"libcudnn_{part}.so.8", source, runpath("$ORIGIN"))


def add_extension(site, name, source, *flags):
    library(site / name / "_C.so", source, site / "torch/lib/libc10.so", *flags)
    (site / name / "__init__.py").write_text("import torch\n" + IMPORT)


@pytest.fixture(scope="session")
def pristine(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("pristine") / "env"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", prefix], check=True)
    site = prefix / SITE
    nvidia, torch = site / "nvidia", site / "torch"
    link = library(nvidia / "nvjitlink/lib/libnvJitLink.so.12", "int __nvJitLinkCreate_12_4() {}")
    sparse = library(
        nvidia / "cusparse/lib/libcusparse.so.12",
        "int f() { __nvJitLinkCreate_12_4(); }",
        link,
        runpath("$ORIGIN/../../nvjitlink/lib"),
    )
    nccl = library(nvidia / "nccl/lib/libnccl.so.2", "int ncclCommRegister() {}")
    runtime = library(nvidia / "cuda_runtime/lib/libcudart.so.12.4.127", "", "-Wl,-soname,libcudart.so.12")
    runtime.with_name("libcudart.so.12").symlink_to(runtime.name)
    cudnn = library(nvidia / "cudnn/lib/libcudnn.so.8", "", runpath("$ORIGIN"))
    for part in ("ops_infer", "ops_train", "cnn_infer", "cnn_train", "adv_infer", "adv_train"):
        cudnn_part(cudnn.parent, part, 9)
    search = rpath(
        ":".join(["$ORIGIN", *(f"$ORIGIN/../../nvidia/{one.name}/lib" for one in nvidia.iterdir())])
    )
    c10 = library(torch / "lib/libc10.so", f"int {TORCH_SYMBOL}() {{}}")
    kernels = gpu_code("sm_70", "sm_80", "sm_90") + "int g() { ncclCommRegister(); }"
    cuda = library(torch / "lib/libtorch_cuda.so", kernels, c10, sparse, nccl, runtime, cudnn, search)
    library(torch / "_C.so", "int h() { Py_GetVersion(); }", cuda, rpath("$ORIGIN/lib"))
    (torch / "__init__.py").write_text(IMPORT)
    (torch / "version.py").write_text("__version__ = '2.3.1+cu124'\ncuda: 'str' = '12.4'\nhip = None\n")
    (torch / "include/caffe2/core").mkdir(parents=True)
    (torch / "include/caffe2/core/macros.h").write_text('  {"CUDNN_VERSION", "8.9.2"}, \\\n')
    add_extension(
        site, "torchvision", gpu_code("sm_70", "sm_80", "sm_90") + f"int v() {{ {TORCH_SYMBOL}(); }}"
    )
    add_package(site, "torch", "2.3.1")
    add_package(site, "torchvision", "0.18.1", "Requires-Dist: torch (==2.3.1)\n", ["torchvision/_C.so"])
    return prefix


class Environment:
    def __init__(self, cuwhy, prefix):
        self.cuwhy, self.prefix, self.site = cuwhy, prefix, prefix / SITE
        self.variables = clean_environment(prefix.parent, VIRTUAL_ENV=prefix)

    def check(self, *arguments):
        return self.cuwhy.json("check", *(arguments or STAND_INS), env=self.variables)

    def predicted(self, module):
        """The report, once it is seen to hold the error that the import really gives."""
        command = [self.prefix / "bin/python", "-c", f"import {module}"]
        imported = subprocess.run(command, env=self.variables, capture_output=True, text=True)
        report = self.check()
        assert imported.returncode != 0
        assert_predicts(report, imported.stderr)
        return report


@pytest.fixture
def env(cuwhy, pristine, tmp_path):
    return Environment(cuwhy, shutil.copytree(pristine, tmp_path / "env", symlinks=True))
