"""`run --verify`, on jobs whose failure depends on their environment."""

import json
import signal

import pytest
from watching import (
    PATIENCE,
    build_library,
    compile_c,
    environment,
    has_ended,
    python,
    read_until,
    started,
    wait_for,
    watch,
)

INTERNAL_ERROR = "RuntimeError: cuDNN error: CUDNN_STATUS_INTERNAL_ERROR"
MACHINE = ["--gpu", "RTX 3090", "--driver", "550.54.14"]
ROOMY = [*MACHINE, "--reruns", "8"]


def job(body):
    """`run` counts from 1."""
    return python(
        "import os, sys, time\n"
        "print('.', file=open('runs', 'a')); run = len(open('runs').readlines())\n"
        f"def fail(text={INTERNAL_ERROR!r}): sys.exit(text)\n"
        "fresh_cache = 'CUDA_CACHE_PATH' in os.environ\n" + body
    )


def runs(folder):
    return len((folder / "runs").read_text().split())


def outcomes(done):
    return {trial.get("cause", ""): trial["outcome"].split(":")[0] for trial in done.report["trials"]}


def test_nothing_is_rerun_unless_asked_for_or_failed(cuwhy, tmp_path):
    watch(cuwhy, tmp_path, job("fail()"))
    assert watch(cuwhy, tmp_path, job("pass"), "--verify").err == ""
    assert runs(tmp_path) == 2


def test_a_cure_proves_the_cause(cuwhy, tmp_path):
    done = watch(cuwhy, tmp_path, job("print('working'); fresh_cache or fail()"), "--verify")
    assert (done.returncode, done.out) == (1, "working\n")
    assert [(one["cause"], one["confidence"]) for one in done.report["diagnoses"]] == [
        ("jit-cache", "proved")
    ]
    assert (outcomes(done)[""], outcomes(done)["jit-cache"]) == ("reproduced", "proved")
    assert done.err.index("will rerun") < done.err.index("to test jit-cache") < done.err.index("rerun 1: ")
    assert runs(tmp_path) == 1 + len(done.report["trials"])


def test_what_did_not_help_is_disproved(cuwhy, tmp_path):
    done = watch(cuwhy, tmp_path, job("fail()"), "--verify", *ROOMY)
    assert outcomes(done)["jit-cache"] == "disproved"
    assert "jit-cache" in [entry["cause"] for entry in done.report["ruled_out"]]
    assert all(
        one["cause"] != "jit-cache" and one["confidence"] != "proved" for one in done.report["diagnoses"]
    )


def test_a_failure_that_comes_and_goes_proves_nothing(cuwhy, tmp_path):
    done = watch(cuwhy, tmp_path, job("run == 1 and fail()"), "--verify", *MACHINE)
    assert (done.returncode, outcomes(done), runs(tmp_path)) == (1, {"": "not reproduced"}, 2)
    assert done.leader["confidence"] != "proved"


def test_blocking_launches_reveal_the_plain_form(cuwhy, tmp_path):
    plain = "Loss.cu:250: block: [0,0,0], thread: [0,0,0] Assertion `t >= 0 && t < n_classes` failed."
    vague = "RuntimeError: CUDA error: CUBLAS_STATUS_EXECUTION_FAILED when calling `cublasSgemm( handle)`"
    done = watch(
        cuwhy,
        tmp_path,
        job(f"fail({plain!r} if os.getenv('CUDA_LAUNCH_BLOCKING') else {vague!r})"),
        "--verify",
        *ROOMY,
    )
    assert (done.leader["cause"], done.leader["confidence"]) == ("index-out-of-range", "proved")


@pytest.mark.parametrize(
    "error, variable, cause",
    [
        (
            "Could not create cudnn handle: CUDNN_STATUS_INTERNAL_ERROR",
            "TF_FORCE_GPU_ALLOW_GROWTH",
            "memory-preallocated",
        ),
        (
            "NCCL WARN Cuda failure 'peer access is not supported between these two devices'",
            "NCCL_P2P_DISABLE",
            "nccl-p2p",
        ),
    ],
)
def test_other_switches(cuwhy, tmp_path, error, variable, cause):
    done = watch(cuwhy, tmp_path, job(f"os.getenv({variable!r}) or fail({error!r})"), "--verify", *ROOMY)
    assert (done.leader["cause"], done.leader["confidence"]) == (cause, "proved")


@pytest.mark.parametrize(
    "instead, outcome",
    [
        ("open('missing.csv')", "unclear"),
        ("time.sleep(99)", "unclear"),
        (
            "print('UserWarning: CUDA initialization: The NVIDIA driver on your system is too old')",
            "unclear",
        ),
        ("[(print('step', i), time.sleep(0.1)) for i in range(999)]", "proved"),
    ],
    ids=["another error", "a hang", "a fall-back to the CPU", "a long healthy run"],
)
def test_only_a_rerun_that_is_well_is_a_cure(cuwhy, tmp_path, instead, outcome):
    done = watch(
        cuwhy, tmp_path, job(f"fresh_cache or fail()\n{instead}"), "--verify", "--rerun-limit", "4s", *ROOMY
    )
    assert outcomes(done)["jit-cache"] == outcome


def test_the_limits_hold(cuwhy, tmp_path):
    watch(cuwhy, tmp_path, job("fail()"), "--verify", "--reruns", "2", *MACHINE)
    assert runs(tmp_path) == 3
    done = watch(
        cuwhy, tmp_path, job("time.sleep(0.2); fail()"), "--verify", "--rerun-limit", "0.1s", *MACHINE
    )
    assert runs(tmp_path) == 4 and "more than --rerun-limit" in done.err


def test_an_interrupt_ends_the_rerun_and_keeps_the_diagnosis(cuwhy, tmp_path):
    command = job(
        "run == 1 and fail()\nprint(os.getpid(), file=open('pid', 'w'), flush=True); time.sleep(99)"
    )
    with started(
        cuwhy.path,
        "run",
        "--verify",
        "--report",
        "r.json",
        *MACHINE,
        *command,
        cwd=tmp_path,
        env=environment(),
    ) as run:
        read_until(run.stderr.fileno(), "as a control")
        wait_for(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text())
        run.send_signal(signal.SIGINT)
        run.communicate(timeout=PATIENCE)
        assert run.returncode == 1
    assert has_ended(int((tmp_path / "pid").read_text()))
    assert json.loads((tmp_path / "r.json").read_text())["verdict"] == "diagnosed"


def test_a_really_shadowed_library(cuwhy, tmp_path):
    right = build_library("int cudnnBackendExecute(void) { return 0; }", tmp_path / "right/libcudnn.so.9")
    wrong = build_library("int cudnnCreate(void) { return 0; }", tmp_path / "wrong/libcudnn.so.9")
    code = "int cudnnBackendExecute(void); int main(void) { return cudnnBackendExecute(); }"
    program = compile_c(code, tmp_path / "program", right, f"-Wl,--enable-new-dtags,-rpath,{right.parent}")
    done = watch(cuwhy, tmp_path, [program], "--verify", LD_LIBRARY_PATH=f"/opt/other:{wrong.parent}")
    assert (done.returncode, done.leader["cause"], done.leader["confidence"]) == (
        127,
        "library-conflict",
        "proved",
    )
    assert done.report["trials"][-1]["change"] == "LD_LIBRARY_PATH=/opt/other"


ILLEGAL_ACCESS = "RuntimeError: CUDA error: an illegal memory access was encountered"
TOOLS = {
    "compute-sanitizer": """test "$PYTORCH_NO_CUDA_MEMORY_CACHING" = 1 || exit 9
echo '========= Invalid __global__ read of size 4 bytes
=========     at scale(float *)+0x90 in scale.cu:34'
shift 4; exec "$@\"""",
    "cuda-gdb": """grep -q dumped "${4#target cudacore }" || exit 9
echo 'CUDA Exception: Warp Illegal Address
#0  0x7f31 in scale<<<(1,1,1),(256,1,1)>>> () at scale.cu:34'""",
}
LEAVES_A_CORE = """core = os.environ.get('CUDA_COREDUMP_FILE')
if core: open(core.replace('%p', '7'), 'w').write('dumped')
"""


@pytest.mark.parametrize("tool", TOOLS)
def test_an_illegal_access_is_traced_to_its_kernel(cuwhy, tmp_path, tool):
    (tmp_path / tool).write_text("#!/bin/sh\n" + TOOLS[tool])
    (tmp_path / tool).chmod(0o755)
    failing = job(f"{LEAVES_A_CORE}fail({ILLEGAL_ACCESS!r})")
    path = f"{tmp_path}:/usr/bin:/bin"
    done = watch(cuwhy, tmp_path, failing, "--verify", *ROOMY, PATH=path, CUDA_HOME=tmp_path)
    assert done.report["trials"][-1]["outcome"].startswith("located: ")
    assert done.report["stacks"][0]["frames"] == [{"file": "scale.cu", "line": 34, "function": "scale"}]
    assert (
        done.err.index("CUDA_LAUNCH_BLOCKING=1")
        < done.err.index("to find the kernel")
        < done.err.index("rerun 1")
    )
