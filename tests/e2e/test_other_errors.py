"""A job that died of something else than the GPU still gets its error, its place and an action."""

import pytest
from labelled import CASES

START = "".join(f"2025-03-04 10:00:00 INFO set up part {a}{b}\n" for a in "abcde" for b in "abcdefgh")


def traceback(error, function="<module>", file="/work/fit.py"):
    return f'Traceback (most recent call last):\n  File "{file}", line 7, in {function}\n    fit()\n{error}\n'


HANDLING = "\nDuring handling of the above exception, another exception occurred:\n\n"
DEATHS = {
    "exception": (traceback("KeyError: 'label'"), "KeyError: 'label'", "fix-program"),
    "without Error in its name": (
        traceback("cv2.error: bad argument"),
        "cv2.error: bad argument",
        "fix-program",
    ),
    "one that others pass on": (
        traceback("EOFError: Ran out of input"),
        "EOFError: Ran out of input",
        "fix-program",
    ),
    "of several lines": (
        traceback("RuntimeError: Error(s) in loading state_dict for Net:\n\tMissing key(s): fc.bias")
        + "bye\n",
        "RuntimeError: Error(s) in loading state_dict for Net: Missing key(s): fc.bias",
        "fix-program",
    ),
    "with a list below": (
        traceback("ValueError: Config is invalid:\n\n  lr: must be positive"),
        "Config is invalid: lr: must be positive",
        "fix-program",
    ),
    "with named fields": (
        traceback("ValidationError: 1 error\nlr\n  required"),
        "1 error lr required",
        "fix-program",
    ),
    "of a group": (traceback("ExceptionGroup: failed\n| ValueError: bad shard"), "bad shard", "fix-program"),
    "a pattern": (traceback(r"ValueError: no 'a\.b\[0\]'"), r"no 'a\.b\[0\]'", "fix-program"),
    "no passing fault": (traceback("AttributeError: 'RateLimiter' has no x"), "has no x", "fix-program"),
    "the last of a chain": (
        traceback("KeyError: 'x'") + HANDLING + traceback("ValueError: no column x"),
        "ValueError: no column x",
        "fix-program",
    ),
    "not a destructor's": (
        "Exception ignored in: <function Loader.__del__>\n"
        + traceback("AssertionError: can only join a child", "__del__")
        + traceback("ModuleNotFoundError: No module named 'timm'"),
        "ModuleNotFoundError: No module named 'timm'",
        "fix-environment",
    ),
    "storage": (
        traceback("OSError: [Errno 116] Stale file handle"),
        "OSError: [Errno 116] Stale file handle",
        "retry",
    ),
    "glog": (
        "F0304 10:00:01.1 12 io.cpp:63] File not found: a.bin\n",
        "File not found: a.bin",
        "fix-environment",
    ),
    "C++": (
        "terminate called after throwing an instance of 'std::out_of_range'\n"
        "  what():  map::at\nAborted (core dumped)\n",
        "what():  map::at",
        "fix-program",
    ),
    "the shell": (
        "job.sh: line 9: pyhton: command not found\n",
        "pyhton: command not found",
        "fix-environment",
    ),
    "the first of a compiler's": (
        "net.cpp:12:3: error: 'n' was not declared\n"
        "net.cpp:14:3: error: expected ';'\nmake: *** [all] Error 2\n",
        "'n' was not declared",
        "fix-program",
    ),
    "memory": (
        "slurmstepd: error: Detected 1 oom_kill event in StepId=42.0\n",
        "StepId=42.0",
        "fix-environment",
    ),
    "a signal": ("Segmentation fault (core dumped)\n", "Segmentation fault (core dumped)", "retry"),
}


@pytest.mark.parametrize(("ending", "shown", "action"), DEATHS.values(), ids=DEATHS)
def test_the_error_is_the_failure(cuwhy, ending, shown, action):
    report = cuwhy.explain(START + ending)
    assert (report["verdict"], report["action"]) == ("none", action)
    assert report["failure"]["text"].endswith(shown)


SURVIVED = {
    "early": "job.sh: line 2: module: command not found\n" + START,
    "then finished": START + "ERROR: could not reach the tracker\nTraining finished\n",
    "a figure": START + "Error: 0.031\n",
    "only mentioned": START + "could not log the sample: KeyError: 'x'\n",
    "in a thread": START + "Exception in thread Thread-2:\n" + traceback("OSError: closed", "run"),
    "interrupted": START + traceback("KeyError: 'x'") + HANDLING + traceback("KeyboardInterrupt"),
}


@pytest.mark.parametrize("log", SURVIVED.values(), ids=SURVIVED)
def test_an_error_that_did_not_end_the_job_is_no_failure(cuwhy, log):
    assert {"failure", "action"}.isdisjoint(cuwhy.explain(log))


def test_every_format_shows_it_whole_with_the_users_frame(cuwhy):
    message = "ValueError: " + "the shapes do not fit, " * 20 + "at last"
    log = traceback(
        f'  File "/env/lib/python3.12/site-packages/numpy/core.py", line 3, in add\n    x\n{message}'
    )
    report = cuwhy.explain(log)
    assert report["failure"]["text"] == message
    assert report["user_frame"] == {
        "file": "/work/fit.py",
        "line": 7,
        "function": "<module>",
        "code": "fit()",
    }
    for form in ("text", "markdown", "html"):
        shown = cuwhy.run("explain", "--format", form, input=log).out
        assert "failure is not about the GPU" in shown
        assert "/work/fit.py, line 7" in shown
        assert "last" in shown
        assert "standard error" not in shown


def test_a_crash_is_not_said_to_be_no_gpu_matter(cuwhy):
    assert "nothing ties this failure to the GPU" in cuwhy.run(input="Segmentation fault (core dumped)\n").out


@pytest.mark.parametrize(
    ("case", "shown"),
    [("g311", "Watchdog"), ("g319", "TIME LIMIT"), ("g329", "RuntimeError"), ("g333", "Segmentation fault")],
)
def test_the_failure_of_a_written_case(cuwhy, case, shown):
    assert shown in cuwhy.json(CASES / f"written/{case}.txt")["failure"]["text"]


@pytest.mark.parametrize(
    "line",
    [
        "RuntimeError: bad tile at csrc/scan.cu:44",
        "what():  /src/scan.cu:88 workspace too small",
        "triton.compiler.errors.CompilationError: at 12:11:",
        "n1:71:71 [0] init.cc:1911 NCCL WARN Invalid rank requested : 4/4",
        "HW Exception by GPU node-1 (Agent handle: 0x55d0) reason :GPU Hang",
    ],
)
def test_an_unknown_error_of_gpu_code_is_a_gpu_matter(cuwhy, line):
    report = cuwhy.explain(f"{START}{line}\n")
    assert (report["verdict"], report["failure"]["text"]) == ("unknown", line)


@pytest.mark.parametrize(
    ("hip", "cuda"),
    [
        ("HIP error: out of memory", "CUDA error: out of memory"),
        ("hipErrorNoBinaryForGpu", "cudaErrorNoKernelImageForDevice"),
        ("CUDA error: HIPBLAS_STATUS_ALLOC_FAILED", "CUDA error: CUBLAS_STATUS_ALLOC_FAILED"),
        ("HIP error: invalid device ordinal", "CUDA error: invalid device ordinal"),
        ("miopenStatusBadParm", "CUDNN_STATUS_BAD_PARAM"),
    ],
)
def test_hips_twin_has_the_same_cause(cuwhy, hip, cuda):
    leaders = [cuwhy.explain(f"RuntimeError: {line}\n")["diagnoses"][0]["cause"] for line in (hip, cuda)]
    assert leaders[0] == leaders[1]


@pytest.mark.parametrize("prefix", ["", "[rank0]: ", "2025-03-04T10:00:00.000Z "])
@pytest.mark.parametrize("position", range(1, 4))
def test_a_line_of_another_stream_inside_a_traceback_is_not_its_code(cuwhy, prefix, position):
    lines = traceback("KeyError: 'label'").splitlines()
    lines.insert(position, "saving the checkpoint")
    report = cuwhy.explain("".join(f"{prefix}{line}\n" for line in lines))
    assert (report["failure"]["text"], report["user_frame"]["code"]) == ("KeyError: 'label'", "fit()")


def test_a_traceback_that_lost_its_indentation_keeps_its_code(cuwhy):
    log = "".join(line.lstrip(" ") for line in traceback("KeyError: 'label'").splitlines(keepends=True))
    assert cuwhy.explain(log)["user_frame"]["code"] == "fit()"
