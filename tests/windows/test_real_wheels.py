"""On real wheels, whole and broken, `check` predicts what Python then does."""

from contextlib import contextmanager

import pytest
from tiny_binaries import fact
from tiny_dlls import dll
from wine import conda_prefix, installed, link_tree, replace

GPU = ("--gpu", "RTX 3090", "--driver", "581.29")
CUBLAS_12, CUDNN_9 = "nvidia-cublas-cu12==12.9.2.10", "nvidia-cudnn-cu12==9.29.0.40"
# The calls with which each opens its CUDA side, which need no GPU.
LOAD = """import ctypes, os
kernel = ctypes.WinDLL('kernel32', use_last_error=True)
kernel.LoadLibraryExW.restype = ctypes.c_void_p
"""
OPEN_PROVIDER = (
    LOAD
    + """import onnxruntime
if hasattr(onnxruntime, 'preload_dlls'): onnxruntime.preload_dlls()
capi = os.path.dirname(onnxruntime.capi.__file__)
for name in ('shared', 'cuda'):
    # Its start needs the rest of ONNX Runtime, so only error 126 counts.
    if not kernel.LoadLibraryExW(f'{capi}\\\\onnxruntime_providers_{name}.dll', None, 8):
        assert ctypes.get_last_error() != 126
"""
)
OPEN_CUBLAS = (
    LOAD
    + """import ctranslate2
if 'CUDA_PATH' in os.environ: kernel.SetDllDirectoryW(os.environ['CUDA_PATH'] + '\\\\bin')
assert kernel.LoadLibraryExW('cublas64_12.dll', None, 0)
"""
)
OPEN_CUDNN = OPEN_CUBLAS + "cudnn = ctypes.CDLL('cudnn64_9.dll'); assert cudnn.cudnnGetVersion() > 90000"


def site_of(pin):
    # Later NumPy calls crealf, which Debian 12's Wine lacks.
    return installed(pin.replace("==", "-"), pin, *([] if pin.startswith("nvidia") else ["numpy==1.26.4"]))


def bin_of(pin):
    return site_of(pin) / "nvidia" / "_".join(pin.split("-")[1:-1]) / "bin"


class Environment:
    def __init__(self, wine, prefix):
        self.wine, self.prefix, self.site = wine, prefix, prefix / "Lib/site-packages"
        self.python = next(prefix.glob("Scripts/python.exe"), prefix / "python.exe")

    def agree(self, subject, code, works, **options):
        """Returns the diagnosis of a load that fails."""
        done = self.wine.python(code, self.python, **options)
        assert (done.returncode == 0) == works, done.out + done.err
        report = self.wine.json("check", "--env", self.prefix, *GPU, **options)
        assert (fact(report, "load.state", subject) == "ok") == works, report["diagnoses"]
        found = [one for one in report["diagnoses"] if one["cause"].startswith(("library-", "extension-abi"))]
        self.error = done.err
        return report | (found[0] if found else {})


def venv(wine, folder, *pins):
    return Environment(wine, wine.venv(folder / "my venv", *map(site_of, pins)))


@contextmanager
def in_place_of(path, other):
    kept = path.read_bytes()
    path.unlink()
    if other:
        path.write_bytes(other.read_bytes())
    try:
        yield
    finally:
        path.write_bytes(kept)


@pytest.mark.parametrize("pin", ["torch==2.9.1", "torch==2.16.0"])
def test_torch_whole_and_without_its_openmp(wine, folder, pin):
    env = venv(wine, folder, pin)
    whole = env.agree("import torch", "import torch", True)
    assert [one["cause"] for one in whole["diagnoses"]] == ["cpu-only-build"]
    (env.site / "torch/lib/libiomp5md.dll").unlink()
    broken = env.agree("import torch", "import torch", False)
    assert (broken["confidence"], fact(broken, "library.missing")) == ("certain", "libiomp5md.dll")
    assert f"--force-reinstall --no-deps {pin}" in broken["fixes"][0]["command"]


@pytest.mark.parametrize(("pin", "works"), [("torch==2.9.1", True), ("torch==2.16.0", False)])
def test_only_older_torch_takes_a_dll_from_path(wine, folder, pin, works):
    env = venv(wine, folder, pin)
    (env.site / "torch/lib/libiomp5md.dll").rename(folder / "libiomp5md.dll")
    env.agree("import torch", "import torch", works, path=[folder])


def test_torch_2_4_0_lacks_a_dll_and_its_log_leads_to_it(wine, folder):
    env = venv(wine, folder, "torch==2.4.0")
    found = env.agree("import torch", "import torch", False)
    assert "fbgemm.dll" in env.error and fact(found, "library.missing") == "libomp140.x86_64.dll"
    assert "torch==2.4.1" in found["fixes"][0]["command"]
    explained = wine.json("explain", "--here", *GPU, input=env.error)["diagnoses"][0]
    assert "libomp140.x86_64.dll" in explained["summary"]


@pytest.mark.parametrize("harm", ["empty", "cut", "32 bits"])
def test_a_damaged_dll_of_torch(wine, folder, harm):
    env = venv(wine, folder, "torch==2.9.1")
    path = env.site / "torch/lib/c10.dll"
    narrow = dll(folder / "narrow.dll", is_narrow=True).read_bytes()
    replace(path, {"empty": b"", "cut": path.read_bytes()[:50_000], "32 bits": narrow}[harm])
    found = env.agree("import torch", "import torch", False)
    assert fact(found, "library.damaged") == wine.path(path)
    assert "torch==2.9.1" in found["fixes"][0]["command"]


@pytest.mark.parametrize("pin", ["torch==2.9.1", "onnxruntime-gpu==1.22.0", "ctranslate2==4.9.5"])
def test_without_the_visual_cpp_runtime(wine, folder, pin):
    env = venv(wine, folder, pin)
    statement = "import " + pin.split("==")[0].removesuffix("-gpu")
    env.agree(statement, statement, True)
    with in_place_of(wine.system / "msvcp140.dll", None):
        found = env.agree(statement, statement, False)
    assert fact(found, "library.missing").lower() == "msvcp140.dll"
    assert "Microsoft.VCRedist.2015+.x64" in found["fixes"][0]["command"]


@pytest.mark.parametrize(("release", "works"), [("14.29", False), ("14.38", True), ("14.44", True)])
def test_with_an_old_visual_cpp_runtime(wine, folder, release, works):
    env = venv(wine, folder, "torch==2.9.1")
    old = conda_prefix(f"runtime-{release}", f"vc14_runtime={release}")
    with in_place_of(wine.system / "msvcp140.dll", old / "msvcp140.dll"):
        found = env.agree("import torch", "import torch", works)
    assert works or ("c10.dll" in env.error and "VCRedist" in found["fixes"][0]["command"])


def test_ctranslate2_finds_cublas_only_where_it_looks(wine, folder):
    env, subject = venv(wine, folder, "ctranslate2==4.9.5"), "CTranslate2's use of the GPU"
    assert "nvidia-cublas-cu12" in env.agree(subject, OPEN_CUBLAS, False)["fixes"][0]["command"]
    toolkit = link_tree(bin_of(CUBLAS_12), folder / "CUDA/bin")
    env.agree(subject, OPEN_CUBLAS, True, path=[toolkit])
    env.agree(subject, OPEN_CUBLAS, True, CUDA_PATH=wine.path(toolkit.parent))
    (toolkit / "cublasLt64_12.dll").unlink()
    found = env.agree(subject, OPEN_CUBLAS, False, path=[toolkit])
    assert fact(found, "library.missing") == "cublasLt64_12.dll"


def test_the_fix_for_a_wheels_dll_works_in_cmd(wine, folder):
    env = venv(wine, folder, "ctranslate2==4.9.5", CUBLAS_12)
    env.agree("CTranslate2's use of the GPU", OPEN_CUBLAS, False)
    said = wine.run("cmd", "/c", wine.exe, "check", "--env", env.prefix, *GPU, "--all").out
    [command] = [line.strip() for line in said.splitlines() if line.strip().startswith("set ")]
    (folder / "use.py").write_text(OPEN_CUBLAS)
    (folder / "try.bat").write_text(f'{command}\r\n"{wine.path(env.python)}" use.py\r\n')
    assert wine.run("cmd", "/c", "try.bat", cwd=folder).returncode == 0


def test_cudnn_finds_its_parts_only_on_path(wine, folder):
    env, subject = (
        venv(wine, folder, "ctranslate2==4.5.0", "setuptools==75.1.0"),
        "CTranslate2's use of the GPU",
    )
    found = env.agree(subject, OPEN_CUDNN, False, path=[bin_of(CUBLAS_12)])
    assert fact(found, "library.missing") == "cudnn_graph64_9.dll"
    assert "nvidia-cudnn-cu12==9.*" in found["fixes"][0]["command"]
    env.agree(subject, OPEN_CUDNN, True, path=[bin_of(CUBLAS_12), bin_of(CUDNN_9)])


def test_onnx_runtimes_provider_with_and_without_its_wheels(wine, folder):
    env, subject = venv(wine, folder, "onnxruntime-gpu==1.22.0"), "ONNX Runtime's use of the GPU"
    found = env.agree(subject, OPEN_PROVIDER, False)
    pins = [CUBLAS_12, CUDNN_9, "nvidia-cuda-runtime-cu12==12.9.79", "nvidia-cufft-cu12==11.4.1.4"]
    assert all(pin.split("==")[0] in found["fixes"][0]["command"] for pin in pins)
    env.agree(subject, OPEN_PROVIDER, True, path=[bin_of(pin) for pin in pins])
    for pin in pins:
        link_tree(site_of(pin), env.site)
    assert "preload_dlls()" in env.agree(subject, OPEN_PROVIDER, True)["warnings"][0]


def test_a_cudnn_that_is_only_on_path_does_not_serve_an_extension(wine, folder):
    env = venv(wine, folder)
    dll(env.site / "fast/_conv.pyd", imports={"cudnn64_9.dll": ["cudnnCreate"]})
    (env.site / "fast/__init__.py").write_text("import ctypes\nctypes.cdll[__path__[0] + '/_conv.pyd']")
    found = env.agree("import fast", "import fast", False, path=[bin_of(CUDNN_9)])
    assert wine.python(found["fixes"][0]["code"] + "\nimport fast", env.python).returncode == 0


def test_a_portable_application_is_found_from_its_folder(wine, folder):
    prefix = link_tree(wine.home, folder / "ComfyUI_windows_portable/python_embeded")
    link_tree(site_of("torch==2.9.1"), prefix / "Lib/site-packages")
    (prefix / "python311._pth").write_text(
        "../ComfyUI\r\nLib\r\nDLLs\r\n.\r\n\r\n# a remark\r\nimport site\r\n"
    )
    Environment(wine, prefix).agree("import torch", "import torch", True)
    for report in (wine.json("check", *GPU, cwd=prefix.parent), wine.json("check", prefix.parent, *GPU)):
        assert report["diagnoses"][0]["fixes"][0]["command"].startswith(wine.path(prefix / "python.exe"))
    refused = wine.cuwhy("fix", "--into", folder / "new", "--env", prefix, *GPU, "--yes")
    assert "embedded Python" in refused.err and not (folder / "new").exists()


def test_cupy_which_finds_cuda_by_itself_is_not_blamed(wine, folder):
    report = wine.json("check", "--env", venv(wine, folder, "cupy-cuda12x==13.6.0").prefix, *GPU)
    assert (report["diagnoses"], fact(report, "load.state", "import cupy-cuda12x")) == ([], "unknown")


def test_conda_supplies_what_lies_in_its_library_folder(wine, folder):
    prefix = link_tree(wine.conda, folder / "conda")
    env = Environment(wine, prefix)
    link_tree(site_of("torch==2.16.0"), env.site)
    (env.site / "torch/lib/libiomp5md.dll").rename(prefix / "Library/bin/libiomp5md.dll")
    assert fact(env.agree("import torch", "import torch", True), "installer") == "conda"
