"""A tiny PyTorch, broken in the ways that real ones are."""

import json
import shutil
import subprocess

import pytest
from tiny_binaries import STAND_INS, fact, faults, gpu_code, library, rpath, runpath
from tiny_environment import add_extension, add_package, cudnn_part


def test_a_healthy_environment_gets_one_line(cuwhy, env):
    subprocess.run([env.prefix / "bin/python", "-c", "import torchvision"], env=env.variables, check=True)
    done = cuwhy.run("check", *STAND_INS, env=env.variables)
    assert (done.returncode, done.out.count("\n")) == (0, 1)
    assert "PyTorch 2.3.1+cu124" in done.out


def test_nothing_of_the_environment_is_executed(env):
    (env.prefix / "bin/python").unlink()
    (env.prefix / "bin/python").write_text(f"#!/bin/sh\ntouch {env.prefix}/ran\n")
    (env.prefix / "bin/python").chmod(0o755)
    assert env.check()["verdict"] == "none"
    assert not (env.prefix / "ran").exists()


@pytest.mark.parametrize(
    ("gpu", "driver", "expected"),
    [
        ("RTX 4090", "535", []),
        ("RTX 5090", "570", ["gpu-too-new"]),
        ("GTX 1080 Ti", "550", ["gpu-too-old"]),
        ("A100", "470", ["driver-too-old"]),
    ],
)
def test_another_machine_is_judged(env, gpu, driver, expected):
    report = env.check("--gpu", gpu, "--driver", driver)
    assert [one["cause"] for one in report["diagnoses"]] == expected


def test_removed_cudnn(env):
    shutil.rmtree(env.site / "nvidia/cudnn")
    assert faults(env.predicted("torch")) == ["library-missing"]


def test_a_removed_part_of_cudnn(env):
    (env.site / "nvidia/cudnn/lib/libcudnn_cnn_infer.so.8").unlink()
    assert fact(env.check(), "library.missing") == "libcudnn_cnn_infer.so.8"


def test_a_truncated_library(env):
    nccl = env.site / "nvidia/nccl/lib/libnccl.so.2"
    nccl.write_bytes(nccl.read_bytes()[:20])
    assert faults(env.predicted("torch")) == ["library-conflict"]


def test_shadowed_nvjitlink(env, tmp_path):
    old = library(tmp_path / "cuda-12.1/libnvJitLink.so.12", "int __nvJitLinkCreate_12_1() {}")
    library(old.parent / "libnccl.so.2")  # harmless: RPATH comes first
    env.variables["LD_LIBRARY_PATH"] = str(old.parent)
    report = env.predicted("torch")
    assert faults(report) == ["library-conflict"]
    assert f"LD_LIBRARY_PATH puts {old} first" in report["diagnoses"][0]["summary"]


def test_preloaded_nccl(env, tmp_path):
    env.variables["LD_PRELOAD"] = str(library(tmp_path / "old/libnccl.so.2"))
    assert fact(env.predicted("torch"), "library.shadow.setting") == "LD_PRELOAD"


@pytest.mark.parametrize(("minor", "expected"), [(9, []), (5, ["library-conflict"])])
def test_cudnn_opens_its_parts_through_the_library_path(env, tmp_path, minor, expected):
    env.variables["LD_LIBRARY_PATH"] = str(cudnn_part(tmp_path / "system", "cnn_infer", minor).parent)
    report = env.check()
    assert faults(report) == expected
    assert not expected or "LD_LIBRARY_PATH puts" in report["diagnoses"][0]["summary"]


@pytest.mark.parametrize("lacks_a_symbol", [False, True])
def test_a_part_that_a_strangers_rpath_finds_is_the_variables_doing(env, tmp_path, lacks_a_symbol):
    """The front library's RPATH comes before the variable, but it was the variable that chose the front."""
    own, other = env.site / "nvidia/cudnn/lib", tmp_path / "system"
    torch = env.site / "torch/lib/libtorch_cuda.so"
    library(
        torch,
        gpu_code("sm_80"),
        torch.with_name("libc10.so"),
        own / "libcudnn.so.8",
        runpath(f"$ORIGIN:{own}"),
    )
    shutil.copytree(own, other)
    library(other / "libcudnn.so.8", "", rpath(f"$ORIGIN:{own}"))
    old = cudnn_part(other, "ops_infer", 5)
    if lacks_a_symbol:
        new = library(own / old.name, "int cudnnNewer() {}")
        library(other / "libcudnn_cnn_infer.so.8", "int f() { cudnnNewer(); }", new, runpath(own))
    env.variables["LD_LIBRARY_PATH"] = str(other)
    (fault,) = env.check()["diagnoses"]
    assert fault["cause"] == "library-conflict" and "LD_LIBRARY_PATH puts" in fault["summary"]
    assert fault["fixes"][0]["command"] == "unset LD_LIBRARY_PATH"


@pytest.mark.parametrize(("cuda", "expected"), [("12.8", ["gpu-too-new"]), ("13.0", []), ("13.2", [])])
def test_orin_runs_the_code_of_servers_from_cuda_13(env, cuda, expected):
    (env.site / "torch/version.py").write_text(f"__version__ = '2.3.1'\ncuda = '{cuda}'\nhip = None\n")
    report = env.check("--gpu", "sm_87", "--driver", "595")
    assert [one["cause"] for one in report["diagnoses"]][:1] == expected


def test_another_torchs_torchvision(env):
    add_extension(env.site, "torchvision", "int v() { _ZN3c106detail5staleEv(); }")
    assert faults(env.predicted("torchvision")) == ["extension-abi-mismatch"]
    alone = env.check(env.site / "torchvision/_C.so")
    assert faults(alone) == ["extension-abi-mismatch"]


def test_a_package_needs_only_one_of_its_builds(env):
    add_extension(env.site, "quant", gpu_code("sm_90") + "int v() { _ZN3c106detail5staleEv(); }")
    (env.site / "quant/_C.so").rename(env.site / "quant/ops_torch21.so")
    assert faults(env.check()) == ["extension-abi-mismatch", "extension-arch-missing"]
    library(env.site / "quant/ops_torch23.so", gpu_code("sm_80"), env.site / "torch/lib/libc10.so")
    assert env.check()["verdict"] == "none"


def test_wheels_that_overwrite_one_another(env):
    nccl = "nvidia/nccl/lib/libnccl.so.2"
    add_package(env.site, "nvidia_nccl_cu12", "2.20.5", files=[nccl])
    library(env.site / nccl, "int ncclCommRegister() {} char other[9000] = {1};")
    add_package(env.site, "nvidia_nccl_cu11", "2.20.5", files=[nccl])
    (fault,) = env.check()["diagnoses"]
    assert fault["cause"] == "library-conflict" and "nvidia-nccl-cu11" in fault["summary"]


def test_an_image_is_read_from_inside(cuwhy, env, tmp_path):
    image = tmp_path / "image"
    shutil.copytree(env.prefix, image / "opt/venv", symlinks=True)
    assert "gpu-too-new" in faults(cuwhy.json("check", "--root", image, "--gpu", "RTX 5090"))
    snapshot = cuwhy.json("inspect", "--root", image)
    assert fact(snapshot, "library.missing") == "libc.so.6"  # this machine's does not count


def test_a_snapshot_has_no_secrets_and_stands_in_for_the_machine(cuwhy, env, tmp_path):
    secrets = dict.fromkeys(
        ["NVIDIA_API_KEY", "HF_TOKEN", "TF_VAR_password", "NCCL_TOKEN", "CUDA_SECRET"], "hunter2"
    )
    done = cuwhy.run(
        "inspect", "--json", "--gpu", "RTX 5090", "--driver", "570", env={**env.variables, **secrets}
    )
    assert "hunter2" not in done.out
    snapshot = json.loads(done.out)
    assert (snapshot["schema"], snapshot["kind"]) == (1, "snapshot") and snapshot["host"]
    (tmp_path / "s.json").write_text(json.dumps({**snapshot, "newer": {"field": [1]}}))
    assert faults(cuwhy.json("check", "--snapshot", tmp_path / "s.json")) == ["gpu-too-new"]
    assert faults(cuwhy.json("check", "--snapshot", tmp_path / "s.json", "--gpu", "H100")) == []
    log = "RuntimeError: CUDA error: no kernel image is available for execution on the device\n"
    first = cuwhy.explain(log, "--snapshot", tmp_path / "s.json")["diagnoses"][0]
    assert (first["cause"], first["confidence"]) == ("gpu-too-new", "certain")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"schema": 2, "kind": "snapshot"}', "schema 2"),
        ('{"schema": 1, "kind": "report"}', "not a snapshot"),
        ('{"schema": 1, "kind": "snapshot", "facts": [{"name": 3}]}', "damaged"),
        ("[" * 100000 + "]" * 100000, "not a snapshot"),
    ],
    ids=["newer", "report", "damaged", "deep"],
)
def test_a_bad_snapshot_is_refused(cuwhy, text, words):
    done = cuwhy.run("check", "--snapshot", "-", input=text)
    assert done.returncode == 2 and words in done.err


def test_diff_tells_which_difference_matters(cuwhy, env, pristine, tmp_path):
    def save(name, prefix, gpu, **variables):
        done = cuwhy.run(
            "inspect",
            "--json",
            "--gpu",
            gpu,
            "--driver",
            "570",
            "--env",
            prefix,
            env={**env.variables, **variables},
        )
        (tmp_path / name).write_text(done.out)
        return tmp_path / name

    works = save("works.json", pristine, "A100")
    same = cuwhy.run("diff", works, save("moved.json", env.prefix, "A100"))
    assert (same.returncode, same.out.count("\n")) == (0, 1)
    fails = save("fails.json", env.prefix, "RTX 5090", NCCL_DEBUG="INFO")
    comparison = cuwhy.json("diff", works, fails)
    assert [(one["side"], one["cause"]) for one in comparison["faults"]] == [("b", "gpu-too-new")]
    matters = {one["fact"]: one["matters"] for one in comparison["differences"]}
    assert matters["gpu.name"] and not matters["env.NCCL_DEBUG"]
    shown = cuwhy.run("diff", works, fails)
    assert shown.returncode == 1 and shown.out.index("gpu.name") < shown.out.index("NCCL_DEBUG")


def test_a_base_python_whose_path_has_a_space_lends_its_packages(env, tmp_path):
    base, venv = tmp_path / "my python", tmp_path / "venv"
    shutil.copytree(env.prefix, base, symlinks=True)
    (venv / env.site.relative_to(env.prefix)).mkdir(parents=True)
    (venv / "pyvenv.cfg").write_text(f"home = {base}/bin\ninclude-system-site-packages = true\n")
    assert "torch.version" in [fact["name"] for fact in env.cuwhy.json("inspect", "--env", venv)["facts"]]
