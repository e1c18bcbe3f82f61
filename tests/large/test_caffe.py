"""Caffe itself, from conda-forge, must run what `cuwhy fix` writes, with the same shapes.

Its build has no cuDNN, so it rejects `engine: CUDNN`: that shows a model failing before the fix. It cannot
show the failure on a GPU. CUWHY_CAFFE_MODELS names a folder of further models to try.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import conda_environment
import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from conftest import ROOT, cuwhy  # noqa: E402, F401

# ruff: noqa: F811
ENVIRONMENTS = Path(os.environ.get("CUWHY_ENVS", ROOT / "build/envs"))
MORE_MODELS = os.environ.get("CUWHY_CAFFE_MODELS")
HEAD = 'input: "data"\ninput_dim: 1\ninput_dim: 32\ninput_dim: 8\ninput_dim: 8\n'
MODELS = {
    "current": HEAD
    + """
layer { name: "a" type: "Convolution" bottom: "data" top: "a"
  convolution_param { num_output: 32 kernel_size: [3] group: 32 engine: CUDNN } }
layer {
  name: "b" type: "Deconvolution" bottom: "a" top: "b"
  convolution_param: <
    num_output: 32, kernel_size: 2; stride: 2  # } {
    group: 32
    #engine: CAFFE
  >
}
layer { name: "c" type: "ReLU" bottom: "b" top: "c" }
layer { name: "d" type: "LRN" bottom: "c" top: "d" }
layer { name: "e" type: "Sigmoid" bottom: "d" top: "e" }
layer { name: "f" type: "TanH" bottom: "e" top: "f" }
layer { name: "g" type: "Pooling" bottom: "f" top: "g" pooling_param { kernel_size: 2 stride: 2 } }
layer { name: "h" type: "SPP" bottom: "g" top: "h" spp_param { pyramid_height: 2 } }
layer { name: "i" type: "Softmax" bottom: "h" top: "i" }
layer { name: "j" type: "DummyData" top: "j" dummy_data_param { shape { dim: 1 } } }
layer { name: "k" type: "SoftmaxWithLoss" bottom: "h" bottom: "j" top: "k" }
""",
    "old": (
        HEAD
        + """
layers { name: "a" type: CONVOLUTION bottom: "data" top: "a"
  convolution_param { num_output: 32 kernel_size: 3 group: 32 engine: 2 } }
layers {
	name: "b" type: RELU bottom: "a" top: "b"
}
layers { name: "c" type: SOFTMAX bottom: "b" top: "c" }
"""
    ).replace("\n", "\r\n"),
}


@pytest.fixture(scope="module")
def caffe():
    # conda-forge's Caffe needs an OpenCV that the solver will not put beside it.
    prefix, opencv = ENVIRONMENTS / "caffe", ENVIRONMENTS / "caffe-opencv"
    if not (prefix / "lib").exists():
        conda_environment.install(prefix, ["caffe"])
    if not (opencv / "lib").exists():
        conda_environment.install(opencv, ["libopencv ==4.2.0 py38_7"], dependencies=False)

    def run(model):
        return subprocess.run(
            [prefix / "bin/caffe", "time", "-model", model, "-iterations", "1"],
            env={"LD_LIBRARY_PATH": f"{opencv}/lib:{prefix}/lib", "OPENBLAS_NUM_THREADS": "1"},
            capture_output=True,
            text=True,
            errors="replace",
        )

    return run


def shapes(run):
    return re.findall(r"Top shape: (.*)", run.stderr)


def fix(cuwhy, model, *options):
    state = {"XDG_STATE_HOME": str(model.parent / "state")}
    assert cuwhy.run("fix", "--yes", *options, model, env=state).returncode == 0


@pytest.mark.parametrize(("name", "grouped", "every"), [("current", 2, 10), ("old", 1, 3)])
def test_a_model_that_failed_runs(cuwhy, caffe, tmp_path, name, grouped, every):
    model = tmp_path / "net"
    model.write_bytes(re.sub("engine: (CUDNN|2)", "", MODELS[name]).encode())
    expected = shapes(caffe(model))
    model.write_bytes(MODELS[name].encode())
    assert "unknown engine" in caffe(model).stderr
    for options, count in ([], grouped), (["--all-layers"], every):
        fix(cuwhy, model, *options)
        after = caffe(model)
        assert (after.returncode, shapes(after)) == (0, expected)
        assert after.stderr.count("engine: CAFFE") == count  # in Caffe's own echo of what it parsed


@pytest.mark.parametrize(
    "original", sorted(Path(MORE_MODELS).glob("*.p*t")) if MORE_MODELS else [], ids=lambda path: path.name
)
def test_a_public_model_keeps_its_shapes(cuwhy, caffe, tmp_path, original):
    before = caffe(original)
    if before.returncode != 0:
        pytest.skip("this Caffe cannot run the model as it is")
    model = Path(shutil.copy(original, tmp_path))
    for options in [], ["--all-layers"]:
        fix(cuwhy, model, *options)
        after = caffe(model)
        assert (after.returncode, shapes(after)) == (0, shapes(before))
    assert after.stderr.count("engine: CAFFE") > before.stderr.count("engine: CAFFE")
