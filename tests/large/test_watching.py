"""`run` and `check --live` with real frameworks and NVIDIA's real libcuda, on a machine with no GPU."""

import subprocess
import sys
from pathlib import Path

import pytest
from installations import installation, site_packages

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from conftest import ROOT, cuwhy  # noqa: E402, F401
from watching import environment, facts, watch  # noqa: E402

# ruff: noqa: F811
pytestmark = pytest.mark.skipif(Path("/proc/driver/nvidia").exists(), reason="needs a machine with no driver")
USE_GPU = "import torch; torch.ones(1).cuda()"
NO_ACCESS = ("no-gpu", "driver-missing")


def python_of(name, code):
    return [installation(name) / "bin/python", "-B", "-c", code]


@pytest.fixture
def real_driver():
    return installation("cuda-compat") / "cuda-compat"


def test_a_healthy_import_is_left_alone(cuwhy, tmp_path):
    done = watch(cuwhy, tmp_path, python_of("torch-2.5.1", "import torch; print(torch.cuda.is_available())"))
    assert (done.returncode, done.out, done.err) == (0, "False\n", "")


def test_no_driver(cuwhy, tmp_path):
    done = watch(cuwhy, tmp_path, python_of("torch-2.5.1", USE_GPU))
    assert done.leader["cause"] in NO_ACCESS
    seen = {
        (fact["name"], fact["value"]) for fact in done.report["facts"] if fact.get("source") == "observed"
    }
    cudnn = site_packages(installation("torch-2.5.1")) / "nvidia/cudnn/lib/libcudnn.so.9"
    assert ("library.path", str(cudnn.resolve())) in seen
    assert facts(done.report, "torch.version") == ["2.5.1+cu124"]


def test_a_real_libcuda_with_no_kernel_module(cuwhy, tmp_path, real_driver):
    done = watch(cuwhy, tmp_path, python_of("torch-2.5.1", USE_GPU), LD_LIBRARY_PATH=real_driver)
    assert done.leader["cause"] in NO_ACCESS
    assert any("cuda log" in note and "CUDA_ERROR_NO_DEVICE" in note for note in done.report["notes"])
    report = cuwhy.json("check", "--live", env=environment(LD_LIBRARY_PATH=real_driver))
    assert (facts(report, "live.passed"), facts(report, "live.broke")) == (["driver"], ["init"])
    assert report["diagnoses"][0]["cause"] in NO_ACCESS


@pytest.mark.parametrize("code", ["import torch", USE_GPU], ids=["cured", "a later failure"])
def test_a_shadowed_library_is_proved(cuwhy, tmp_path, code):
    old = site_packages(installation("old-libraries")) / "nvidia/nvjitlink/lib"
    done = watch(
        cuwhy, tmp_path, python_of("torch-2.5.1", code), "--verify", LD_LIBRARY_PATH=f"{old}:/opt/mine"
    )
    assert (done.leader["cause"], done.leader["confidence"]) == ("library-conflict", "proved")
    assert [trial["change"] for trial in done.report["trials"]] == ["unchanged", "LD_LIBRARY_PATH=/opt/mine"]


@pytest.mark.parametrize(
    ("name", "framework"),
    [("torch-1.13", "torch"), ("torch-2.5.1", "torch"), ("tensorflow", "tensorflow"), ("jax", "jax")],
)
def test_the_framework_rung_passes_on_the_cpu(tmp_path, name, framework):
    (tmp_path / "typing.py").write_text("raise SystemExit('the current folder was searched')")
    probe = python_of(name, (ROOT / "src/sys/watch/live/framework_probe.py").read_text())
    done = subprocess.run([*probe, framework, "cpu"], cwd=tmp_path, capture_output=True, text=True)
    assert "cuwhy-rung: passed" in done.stdout, done.stderr


# A second CPU back end, under a name of its own, stands for the GPU's.
OTHER_BACK_END = """
from jax._src import xla_bridge
xla_bridge.register_backend_factory("other", xla_bridge.make_cpu_client)
"""


@pytest.mark.parametrize(
    ("platforms", "kind", "answer"), [("other", "other", "passed"), ("cpu", "gpu", "skipped")]
)
def test_the_jax_rung_respects_the_platforms_that_are_listed(platforms, kind, answer):
    probe = python_of("jax", OTHER_BACK_END + (ROOT / "src/sys/watch/live/framework_probe.py").read_text())
    done = subprocess.run(
        [*probe, "jax", kind], env={"JAX_PLATFORMS": platforms}, capture_output=True, text=True
    )
    assert f"cuwhy-rung: {answer}" in done.stdout, done.stderr
