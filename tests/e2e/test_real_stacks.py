"""Snapshots of freshly installed stacks, from tools/stack_snapshots.py, on machines that they support."""

import pytest
from conftest import ROOT
from installations import STACKS

MACHINES = [("A100", "580"), ("H100", "595"), ("RTX 4090", "580"), ("RTX 5090", "595")]
# faiss-gpu-cu12 says that it ends at Ada, and TensorFlow has only Hopper's PTX for Blackwell.
UNSUPPORTED = {
    ("faiss", "H100"): "extension-arch-missing",
    ("faiss", "RTX 5090"): "extension-arch-missing",
    ("tensorflow", "RTX 5090"): "gpu-too-new",
}


def snapshot(name):
    return ROOT / f"tests/stacks/{name}.json"


@pytest.mark.parametrize(("gpu", "driver"), MACHINES)
@pytest.mark.parametrize("name", STACKS)
def test_a_fresh_stack_raises_no_alarm_where_it_runs(cuwhy, name, gpu, driver):
    report = cuwhy.json("check", "--snapshot", snapshot(name), "--gpu", gpu, "--driver", driver)
    expected = [UNSUPPORTED[name, gpu]] if (name, gpu) in UNSUPPORTED else []
    assert ([one["cause"] for one in report["diagnoses"]], report["warnings"]) == (expected, [])


@pytest.mark.parametrize("name", sorted(set(STACKS) - {"numba-cuda"}))  # that one holds no GPU code
def test_no_stack_passes_on_a_driver_for_cuda_11(cuwhy, name):
    report = cuwhy.json("check", "--snapshot", snapshot(name), "--gpu", "A100", "--driver", "470")
    assert "driver-too-old" in [one["cause"] for one in report["diagnoses"]]
