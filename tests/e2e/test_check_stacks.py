"""Packages around a tiny PyTorch: what each really loads, and whose fault a failure is."""

import shutil
import subprocess

import pytest
from tiny_binaries import STAND_INS, fact, faults, gpu_code, library, rpath, runpath
from tiny_environment import add_extension, add_package

STALE = "int v() { _ZN3c106detail5staleEv(); }"
ILLEGAL_ACCESS = "RuntimeError: CUDA error: an illegal memory access was encountered"
NO_KERNEL = "RuntimeError: CUDA error: no kernel image is available for execution on the device"


def traceback(env, module, error):
    return (
        "Traceback (most recent call last):\n"
        '  File "/home/u/train.py", line 3, in <module>\n    step()\n'
        f'  File "{env.site}/{module}/ops.py", line 9, in run\n    return call()\n{error}\n'
    )


def explained(env, log):
    snapshot = env.prefix.parent / "snapshot.json"
    snapshot.write_text(env.cuwhy.run("inspect", "--json", *STAND_INS, env=env.variables).out)
    return env.cuwhy.explain(log, "--snapshot", snapshot)["diagnoses"]


def first_command(fault):
    return fault["fixes"][0]["command"]


@pytest.mark.parametrize(
    ("stale", "sound", "expected"),
    [
        (["addon_torch21-cuda.so", "addon_torch22-cuda.so"], [], []),
        (["torch2.1/ops.so", "torch2.2/ops.so"], [], []),
        (["addon_torch23-cuda.so"], ["addon_torch22-cuda.so"], ["extension-abi-mismatch"]),
        (["_C.cpython-27-x86_64-linux-gnu.so"], [], []),
    ],
)
def test_only_the_build_for_this_torch_and_python_is_judged(env, stale, sound, expected):
    for name in stale + sound:
        library(env.site / "addon" / name, STALE if name in stale else "", env.site / "torch/lib/libc10.so")
    assert faults(env.check()) == expected


@pytest.mark.parametrize("module", ["quant", "torchvision"])
def test_a_broken_package_explains_only_a_job_that_used_it(env, module):
    add_extension(env.site, module, STALE)
    unrelated = explained(env, traceback(env, "torch", ILLEGAL_ACCESS))
    assert not any(module in one["summary"] for one in unrelated)
    assert unrelated[0]["cause"] != "extension-abi-mismatch"
    command = [env.prefix / "bin/python", "-c", f"import {module}"]
    error = subprocess.run(command, env=env.variables, capture_output=True, text=True).stderr
    assert f"`import {module}` will fail" in explained(env, error)[0]["summary"]


def test_an_unseen_extension_is_a_suspect_unless_another_raised_the_error(env):
    add_extension(env.site, "quant", gpu_code("sm_70"))
    first = explained(env, traceback(env, "torch", NO_KERNEL))[0]
    assert "quant has no code" in first["summary"] and "quant" in first["fixes"][0]["title"]
    assert not any("quant" in one["summary"] for one in explained(env, traceback(env, "other", NO_KERNEL)))


def test_the_fix_moves_the_package_at_fault(env):
    add_extension(env.site, "xformers", "")
    add_package(env.site, "xformers", "0.0.24", "Requires-Dist: torch ==2.2.0\n", ["xformers/_C.so"])
    (fault,) = env.check()["diagnoses"]
    assert "xformers" in fault["summary"] and "xformers" in first_command(fault)
    assert not any("torchvision" in str(fix) for fix in fault["fixes"])


def add_ctranslate2(env, version, cudnn=None, kernels=("sm_80",), whisper=True):
    """As its wheels are: cuBLAS is only named, and cuDNN's front library comes without its parts."""
    libraries = env.site / "ctranslate2.libs"
    front = [library(libraries / f"libcudnn-463fd6d5.so.{cudnn}")] if cudnn else []
    source = gpu_code(*kernels) + 'const char* name() { return "libcublas.so.99"; }'
    core = library(libraries / f"libctranslate2-d3638643.so.{version}", source, *front, rpath("$ORIGIN"))
    module = library(env.site / "ctranslate2/_ext.abi3.so", "", core, rpath("$ORIGIN/../ctranslate2.libs"))
    files = [str(path.relative_to(env.site)) for path in (module, core, *front)]
    add_package(env.site, "ctranslate2", version, files=files)
    if whisper:
        add_package(env.site, "faster_whisper", "1.2.1")


def provide_cublas(env):
    env.variables["LD_LIBRARY_PATH"] = str(library(env.prefix / "cuda/libcublas.so.99").parent)


@pytest.mark.parametrize(("whisper", "confidence"), [(True, "likely"), (False, "possible")])
def test_ctranslate2_opens_cublas(env, whisper, confidence):
    add_ctranslate2(env, "4.9.5", whisper=whisper)
    (fault,) = env.check()["diagnoses"]
    assert fault["confidence"] == confidence
    assert "CTranslate2" in fault["summary"] and "libcublas.so.99" in fault["summary"]
    provide_cublas(env)
    assert env.check()["verdict"] == "none"


def test_ctranslate2_opens_the_parts_of_its_own_cudnn(env):
    add_ctranslate2(env, "4.4.0", cudnn="8.9.7")
    provide_cublas(env)
    report = env.check()
    assert fact(report, "library.missing") == "libcudnn_ops_infer.so.8"
    assert "nvidia/cudnn/lib" in first_command(report["diagnoses"][0])
    env.variables["LD_LIBRARY_PATH"] += f":{env.site}/nvidia/cudnn/lib"
    assert env.check()["verdict"] == "none"


def test_ctranslate2_without_any_cudnn_is_upgraded(env):
    for name in ("torch", "torchvision", "nvidia"):
        shutil.rmtree(env.site / name)
    add_ctranslate2(env, "4.4.0", cudnn="8.9.7")
    provide_cublas(env)
    (fault,) = env.check()["diagnoses"]
    assert fault["confidence"] == "likely" and "ctranslate2>=4.6.3" in first_command(fault)


def test_ptx_asks_for_its_own_driver_and_no_other_torch(env):
    add_ctranslate2(env, "4.9.5", kernels=("sm_80", "compute_80"))  # PTX 8.4, of CUDA 12.4
    provide_cublas(env)
    (env.site / "torch/version.py").write_text("__version__ = '2.3.1+cu121'\ncuda = '12.1'\n")
    (fault,) = env.check("--gpu", "H100", "--driver", "535")["diagnoses"]
    fixes = str(fault["fixes"])
    assert fault["cause"] == "driver-too-old" and "torch" not in fixes.lower()
    assert "ctranslate2==4.6.0" in fixes and "550.54.14" in fixes


@pytest.mark.parametrize(
    ("order", "cause", "confidence"),
    [
        (["onnxruntime_gpu", "onnxruntime"], "cpu-only-build", "likely"),
        (["onnxruntime", "onnxruntime_gpu"], "library-conflict", "possible"),
    ],
)
def test_onnxruntime_over_or_under_its_gpu_package(env, order, cause, confidence):
    module = "onnxruntime/capi/onnxruntime_pybind11_state.so"
    for name in order:
        library(env.site / module, f"char filler[{len(name) * 9000}] = {{1}};")
        add_package(env.site, name, "1.22.0", files=[module])
    (fault,) = env.check()["diagnoses"]
    assert (fault["cause"], fault["confidence"]) == (cause, confidence)
    assert " onnxruntime && " in first_command(fault) and "onnxruntime-gpu==1.22.0" in first_command(fault)
    assert [fix.get("command") for fix in fault["fixes"]].count(first_command(fault)) == 1


def test_a_system_copy_does_not_stand_in_for_a_wheels(env, tmp_path):
    nccl = "nvidia/nccl/lib/libnccl.so.2"
    add_package(env.site, "nvidia_nccl_cu12", "2.20.5", files=[nccl])
    library(env.site / nccl, "char other[9000] = {1};")
    add_package(env.site, "nvidia_nccl_cu11", "2.14.3", files=[nccl])
    system = library(tmp_path / "cuda/libnccl.so.2", "int ncclCommRegister() {}")
    env.variables["LD_LIBRARY_PATH"] = str(system.parent)
    report = env.predicted("torch")
    assert fact(report, "library.shadowed") is None
    assert "nvidia-nccl-cu12==2.20.5" in first_command(report["diagnoses"][0])


def test_a_foreign_part_of_cudnn_is_the_wrong_copy_and_not_the_wheels(env, tmp_path):
    name, foreign = "libcudnn_cnn_infer.so.8", tmp_path / "cuda"
    ops = library(foreign / "libcudnn_ops_infer.so.8", "int newer() {}")
    library(foreign / name, "int f() { newer(); }", ops, runpath("$ORIGIN"))
    env.variables["LD_LIBRARY_PATH"] = str(foreign)
    # The wheel's first part is loaded with PyTorch, as in cuDNN 9.
    cuda = env.site / "torch/lib/libtorch_cuda.so"
    own = env.site / "nvidia/cudnn/lib"
    library(env.site / "torch/_C.so", "", cuda, own / ops.name, rpath(f"$ORIGIN/lib:{own}"))
    report = env.check()
    assert fact(report, "library.shadow") == str(foreign / name)
    assert fact(report, "library.shadowed") == str(own / name)


def test_a_site_packages_folder_is_read_as_its_environment(env):
    library(env.site / "nvidia/nvshmem/lib/transport.so", gpu_code("sm_70"))
    assert env.check(*STAND_INS, env.site) == env.check(*STAND_INS, "--env", env.prefix)
    assert env.check(*STAND_INS, env.site)["verdict"] == "none"


@pytest.mark.parametrize(
    ("kernels", "platform", "brought", "expected"),
    [
        ("sm_90", "manylinux_2_28_x86_64", True, []),
        ("sm_90", "manylinux_2_28_x86_64", False, ["extension-arch-missing"]),
        ("sm_90", "linux_x86_64", True, ["extension-arch-missing"]),
        ("sm_70", "manylinux_2_28_x86_64", True, ["extension-arch-missing"]),
    ],
)
def test_hopper_kernels_that_another_package_brought_are_optional(env, kernels, platform, brought, expected):
    add_extension(env.site, "fast_mla", gpu_code(kernels))
    add_package(env.site, "fast_mla", "1.0", files=["fast_mla/_C.so"])
    (env.site / "fast_mla-1.0.dist-info/WHEEL").write_text(f"Tag: cp310-abi3-{platform}\n")
    add_package(env.site, "server", "1.0", "Requires-Dist: fast-mla\n" * brought)
    assert [one["cause"] for one in env.check()["diagnoses"]] == expected
    assert explained(env, traceback(env, "fast_mla", NO_KERNEL))[0]["cause"] == "extension-arch-missing"
    suspected = "fast-mla" in str(
        [one["summary"] for one in explained(env, traceback(env, "torch", NO_KERNEL))]
    )
    assert suspected == bool(expected)


@pytest.mark.parametrize(
    ("source", "requirements", "lent"),
    [
        ("from ctranslate2 import converters", [], True),
        ("_LAZY_SUBMODULES = ()", [], False),
        ("_LAZY_SUBMODULES = ()", ["faster-whisper"], False),
        ("_LAZY_SUBMODULES = ()", ["faster-whisper", "torch"], True),
    ],
)
def test_ctranslate2_has_torchs_cublas_only_if_something_imports_torch(env, source, requirements, lent):
    add_ctranslate2(env, "4.9.5")
    (env.site / "ctranslate2/__init__.py").write_text(source)
    add_package(env.site, "app", "1.0", "".join(f"Requires-Dist: {name}\n" for name in requirements))
    cublas = library(env.site / "nvidia/cublas/lib/libcublas.so.99")
    cuda = env.site / "torch/lib/libtorch_cuda.so"
    library(env.site / "torch/_C.so", "", cuda, cublas, rpath(f"$ORIGIN/lib:{cublas.parent}"))
    assert [one["cause"] for one in env.check()["diagnoses"]] == ([] if lent else ["library-missing"])


@pytest.mark.parametrize(("source", "expected"), [("def preload_dlls(): ...", []), ("", ["library-missing"])])
def test_onnxruntime_loads_nvidias_wheels_if_it_knows_how(env, source, expected):
    cublas = library(env.site / "nvidia/cublas/lib/libcublas.so.99")
    library(env.site / "onnxruntime/capi/libonnxruntime_providers_cuda.so", "", cublas)
    (env.site / "onnxruntime/__init__.py").write_text(source)
    assert [one["cause"] for one in env.check()["diagnoses"]] == expected
    cublas.unlink()
    assert faults(env.check()) == ["library-missing"]


@pytest.mark.parametrize(
    ("builds", "source", "forced", "expected"),
    [
        ({"124": "sm_80", "121": "sm_70"}, "", "", []),
        ({"124": "sm_70", "121": "sm_80"}, "", "", ["extension-arch-missing"]),
        ({"121": "sm_80"}, "", "", ["extension-abi-mismatch"]),
        ({"121": "sm_80"}, "", "121", []),
        ({"124": "sm_80"}, "", "118", ["extension-abi-mismatch"]),
        ({"120": "sm_70", "121": "sm_80", "126": "sm_70"}, "_find_cuda_libs", "", []),
        ({"126": "sm_80", "128": "sm_70"}, "_find_cuda_libs", "", []),
        ({"118": "sm_80", "130": "sm_80"}, "_find_cuda_libs", "", ["extension-abi-mismatch"]),
    ],
)
def test_bitsandbytes_loads_the_library_for_torchs_cuda(env, builds, source, forced, expected):
    for cuda, kernels in builds.items():
        library(env.site / f"bitsandbytes/libbitsandbytes_cuda{cuda}.so", gpu_code(kernels))
    (env.site / "bitsandbytes/__init__.py").touch()
    (env.site / "bitsandbytes/cextension.py").write_text(source)
    add_package(env.site, "bitsandbytes", "0.43.1")
    env.variables |= {"BNB_CUDA_VERSION": forced} if forced else {}
    report = env.check()
    assert faults(report) == expected
    if expected:
        wanted = "unset BNB_CUDA_VERSION" if forced else "bitsandbytes==0.45.5"
        assert wanted in first_command(report["diagnoses"][0])


def test_tensorrt_needs_its_libraries_and_their_driver(env):
    core = library(env.site / "tensorrt_libs/libnvinfer.so.11")
    library(env.site / "tensorrt_bindings/tensorrt.so", "", core)
    (env.site / "tensorrt_bindings/__init__.py").touch()
    add_package(env.site, "tensorrt_cu13_bindings", "11.4.0.106")
    shutil.move(core.parent, env.prefix)
    (fault,) = env.check()["diagnoses"]
    assert "`import tensorrt` will fail: libnvinfer.so.11" in fault["summary"]
    assert first_command(fault).endswith("install tensorrt-cu13-libs==11.4.0.106")

    shutil.move(env.prefix / "tensorrt_libs", env.site)
    (core.parent / "__init__.py").touch()
    add_package(env.site, "tensorrt_cu13_libs", "11.4.0.106", files=["tensorrt_libs/libnvinfer.so.11"])
    assert env.check()["verdict"] == "none"
    (fault,) = env.check("--gpu", "A100", "--driver", "570")["diagnoses"]
    assert fault["cause"] == "driver-too-old" and "tensorrt-cu12==11.4.0.106" in first_command(fault)


@pytest.mark.parametrize(
    ("program", "absent", "expected"),
    [
        ("vllm", "usr/bin/gcc", {"host-compiler-unsupported": "install gcc"}),
        ("vllm", "usr/include/python3.12/Python.h", {"library-missing": "python3-dev"}),
        ("vllm", None, {}),
        ("timm", "usr/bin/gcc", {}),
    ],
)
def test_triton_builds_its_launcher_in_an_image(cuwhy, tmp_path, program, absent, expected):
    files = {
        "usr/bin/gcc",
        "usr/bin/python3.12",
        "usr/lib/python3.12/os.py",
        "usr/include/python3.12/Python.h",
    }
    for name in files - {absent}:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch(0o755)
    (tmp_path / "usr/bin/python3").symlink_to("python3.12")
    site = tmp_path / "usr/lib/python3.12/site-packages"
    site.mkdir()
    for name in ("triton", program):
        add_package(site, name, "3.4.0")
    found = cuwhy.json("check", "--root", tmp_path, *STAND_INS)["diagnoses"]
    assert [one["cause"] for one in found] == list(expected)
    assert all(expected[one["cause"]] in first_command(one) for one in found)


@pytest.mark.parametrize("listed", [True, False])
def test_a_lost_wheel_comes_back_as_torch_pins_it(env, listed):
    (env.site / "nvidia/cudnn/lib/libcudnn_cnn_infer.so.8").unlink()
    add_package(env.site, "nvidia_cudnn_cu12" if listed else "nvidia_nccl_cu12", "8.9.2.26")
    command = first_command(env.check()["diagnoses"][0])
    assert (
        command.endswith("install torch==2.3.1") and ("uninstall -y nvidia-cudnn-cu12" in command) == listed
    )
