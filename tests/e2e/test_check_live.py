"""The ladder of `check --live`, against the stand-ins of tests/stand_in."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from skips import needs_machine_with
from watching import CUDA, STAND_INS, build_stand_in, compile_c, environment, facts

RUNGS = ["driver", "init", "context", "memory", "kernel", "cublas", "cudnn", "peer"]
needs_no_driver = needs_machine_with("no driver", not Path("/proc/driver/nvidia").exists())


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """One that is linked to the stand-in cuBLAS and cuDNN, which lie beside it with the driver."""
    folder = tmp_path_factory.mktemp("stand-ins")
    libraries = [
        build_stand_in(folder, name) for name in ["libcuda.so.1", "libcublas.so.13", "libcudnn.so.9"]
    ]
    return compile_c("int main(void) { return 0; }", folder / "program", "-Wl,--no-as-needed", *libraries)


@pytest.fixture
def climb(cuwhy, program, tmp_path):
    def climb(*options, paths=(program,), **variables):
        variables = {"LD_LIBRARY_PATH": program.parent, "STAND_IN_GPUS": 4, "HOME": tmp_path} | variables
        done = cuwhy.run("check", "--live", "--json", *options, *paths, env=environment(**variables))
        done.report = json.loads(done.out)
        done.passed = facts(done.report, "live.passed")
        return done

    return climb


def test_a_healthy_machine_passes_every_rung(climb):
    done = climb()
    assert (done.returncode, done.report["verdict"], done.passed) == (0, "none", RUNGS)


@pytest.mark.parametrize(
    "variables, skipped", [({"STAND_IN_GPUS": 1}, "peer"), ({"CUDA_DISABLE_PTX_JIT": 1}, "kernel")]
)
def test_a_rung_with_nothing_to_try_is_no_fault(climb, variables, skipped):
    done = climb(**variables)
    assert (done.returncode, facts(done.report, "live.skipped")) == (0, [skipped])


@pytest.mark.parametrize(
    "fault, rung, causes",
    [
        ("cuInit=100", "init", {"no-gpu", "driver-missing", "gpu-not-exposed"}),
        ("cuInit=803", "init", {"driver-library-mismatch"}),
        ("cuInit=802", "init", {"fabric-manager"}),
        ("cuInit=crash", "init", {"driver-library-mismatch"}),
        ("cuInit=hang", "init", {"driver-state-stale"}),
        ("cuInit=12345", "init", {"driver-library-mismatch"}),
        ("cuDevicePrimaryCtxRetain=46", "context", {"gpu-busy"}),
        ("cuDevicePrimaryCtxRetain=2", "context", {"memory-held-by-others"}),
        ("cuMemAlloc=2", "memory", {"memory-held-by-others"}),
        ("cuMemcpyDtoH=214", "memory", {"hardware-fault"}),
        ("cuMemcpyHtoD=wrong", "memory", {"hardware-fault"}),
        ("cuModuleLoadData=221", "kernel", {"library-missing", "driver-library-mismatch"}),
        ("cuLaunchKernel=wrong", "kernel", {"hardware-fault"}),
        ("cuLaunchKernel=700", "kernel", {"hardware-fault"}),
        ("cublasCreate=3", "cublas", {"memory-held-by-others"}),
        ("cublasSgemm=wrong", "cublas", {"hardware-fault"}),
        ("cudnnCreate=1002", "cudnn", {"library-conflict"}),
        ("cudnnCreate=crash", "cudnn", {"library-conflict"}),
        ("cudnnCreate=hang", "cudnn", {"gpu-too-new"}),
        ("cudnnConvolutionForward=wrong", "cudnn", {"hardware-fault"}),
        ("cuMemcpyPeer=wrong", "peer", {"nccl-p2p"}),
        ("cuMemcpyPeer=hang", "peer", {"nccl-p2p"}),
    ],
)
def test_the_first_rung_that_breaks_is_judged(climb, fault, rung, causes):
    done = climb("--live-limit", "3s" if fault.endswith("hang") else "60s", STAND_IN_FAULT=fault)
    assert (done.returncode, facts(done.report, "live.broke")) == (1, [rung])
    assert done.passed[: RUNGS.index(rung)] == RUNGS[: RUNGS.index(rung)]
    assert done.report["diagnoses"][0]["cause"] in causes


def test_the_faulty_gpu_is_named(climb):
    done = climb(STAND_IN_FAULT="cuLaunchKernel=wrong", STAND_IN_FAULTY_GPU=2)
    assert "on GPU 2" in done.report["failure"]["text"]


def test_a_corrupt_jit_cache_is_told_by_an_empty_one(climb, tmp_path):
    (tmp_path / ".nv/ComputeCache").mkdir(parents=True)
    (tmp_path / ".nv/ComputeCache/corrupt").touch()
    leader = climb(paths=()).report["diagnoses"][0]
    assert (leader["cause"], leader["confidence"]) == ("jit-cache", "certain")


def test_a_kernel_that_ran_refutes_what_the_files_suggest(climb):
    report = climb(paths=()).report
    assert not {"no-gpu", "driver-missing"} & {one["cause"] for one in report["diagnoses"]}


@pytest.mark.parametrize(
    "answer, fault, status",
    [
        ("passed all", "", 0),
        ("passed all", "cudnnCreate=crash", 0),
        ("wrong a matmul on the GPU gave a wrong result, with no error", "", 1),
    ],
)
def test_the_framework_has_the_last_word(climb, tmp_path, answer, fault, status):
    site = tmp_path / "env/lib/python3.11/site-packages"
    (site / "torch").mkdir(parents=True)
    (site / "torch/version.py").write_text("__version__ = '2.8.0+cu128'\ncuda = '12.8'\n")
    (tmp_path / "env/pyvenv.cfg").write_text("version = 3.11.7\n")
    interpreter = tmp_path / "env/bin/python"
    interpreter.parent.mkdir()
    interpreter.write_text(f"#!/bin/sh\necho 'cuwhy-rung: {answer}'\n")
    interpreter.chmod(0o755)
    done = climb("--env", tmp_path / "env", STAND_IN_FAULT=fault)
    assert (done.returncode, facts(done.report, "live.broke")) == (status, ["torch"] * status)
    assert any("cudnn rung broke" in warning for warning in done.report["warnings"]) == bool(fault)


@needs_no_driver
def test_no_driver(cuwhy):
    report = cuwhy.json("check", "--live", env=environment())
    assert facts(report, "live.broke") == ["driver"]
    assert report["diagnoses"][0]["cause"] in ("no-gpu", "driver-missing")


@needs_machine_with("the CUDA toolkit", shutil.which("nvcc"))
class TestWithTheToolkit:
    def test_nvidias_stub(self, cuwhy, tmp_path):
        (tmp_path / "libcuda.so.1").symlink_to(next(CUDA.glob("lib*/stubs/libcuda.so")))
        report = cuwhy.json("check", "--live", env=environment(LD_LIBRARY_PATH=tmp_path))
        assert "CUDA_ERROR_STUB_LIBRARY" in report["failure"]["text"]
        assert report["diagnoses"][0]["cause"] == "driver-library-mismatch"

    def test_the_probe_assembles_for_the_oldest_and_newest_gpu(self, tmp_path):
        targets = subprocess.run(
            ["nvcc", "--list-gpu-code"], capture_output=True, text=True, check=True
        ).stdout.split()
        for target in targets[0], targets[-1]:
            probe = STAND_INS.parents[1] / "src/sys/watch/live/probe.ptx"
            subprocess.run(["ptxas", f"-arch={target}", probe, "-o", tmp_path / "probe.cubin"], check=True)
            assert b"cuwhy_probe" in (tmp_path / "probe.cubin").read_bytes()


@pytest.mark.parametrize(
    "options, words", [(["--gpu", "A100"], "own GPUs"), (["--live-limit", "0"], "not a time")]
)
def test_a_wrong_call(cuwhy, options, words):
    done = cuwhy.run("check", "--live", *options)
    assert done.returncode == 2 and words in done.err
