"""`run --stall` and `explain --pid`, on processes that really wait."""

import json
import signal
import socket
from pathlib import Path

import pytest
from skips import needs_machine_with
from watching import PATIENCE, build_library, environment, facts, python, read_until, started

RANK = {"RANK": 1, "WORLD_SIZE": 2}
RECEIVE = "import socket; a, b = socket.socketpair(); a.settimeout(99); print('ready'); a.recv(1)"
# As `time.sleep` does until Python 3.11. The prctl is PR_SET_PTRACER_ANY, for where Yama would hide the call.
OLD_SLEEP = """import ctypes, select
ctypes.CDLL(None).prctl(0x59616D61, ctypes.c_long(-1), 0, 0, 0)
print('ready'); select.select([], [], [], 99)"""
YAMA = Path("/proc/sys/kernel/yama/ptrace_scope")
needs_ptrace = needs_machine_with("ptrace", not YAMA.exists() or int(YAMA.read_text()) < 2)
MACHINE = ["--gpu", "RTX 3090", "--driver", "550.54.14"]


def examine(cuwhy, code, **variables):
    with started(*python(code), env=environment(**variables)) as process:
        read_until(process.stdout.fileno(), "ready")
        report = cuwhy.json("explain", "--pid", process.pid, *MACHINE)
        assert process.poll() is None
    return report, " ".join(report["notes"])


def test_a_stall_is_reported_once_and_the_job_goes_on(cuwhy, tmp_path):
    report = tmp_path / "report.json"
    with started(
        cuwhy.path, "run", "--stall", "1s", "--report", report, "sh", "-c", "read word; sleep 0; echo $word"
    ) as run:
        read_until(run.stderr.fileno(), "waits on a pipe")
        assert facts(json.loads(report.read_text()), "job.silence")
        out, err = run.communicate(b"alive\n", timeout=PATIENCE)
        assert (run.returncode, out, b"printed nothing" in err) == (0, b"alive\n", False)
    assert facts(json.loads(report.read_text()), "job.exit_status") == ["0"]


def test_a_progress_bar_is_no_stall(cuwhy):
    done = cuwhy.run(
        "run", "--stall", "3s", *python("import time\nfor _ in range(40): print(end='.'); time.sleep(0.1)")
    )
    assert (done.returncode, done.err) == (0, "")


def test_a_job_that_is_ended_in_its_stall_keeps_the_diagnosis(cuwhy, tmp_path):
    report = tmp_path / "report.json"
    with started(
        cuwhy.path,
        "run",
        "--stall",
        "1s",
        "--report",
        report,
        *MACHINE,
        *python(RECEIVE),
        env=environment(**RANK),
    ) as run:
        read_until(run.stderr.fileno(), "ranks-out-of-step")
        run.terminate()
        run.communicate(timeout=PATIENCE)
    result = json.loads(report.read_text())
    assert (run.returncode, facts(result, "job.signal")) == (-signal.SIGTERM, ["SIGTERM"])
    assert result["diagnoses"][0]["cause"] == "ranks-out-of-step"


def test_an_error_before_the_stall_explains_it(cuwhy):
    error = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 900.00 GiB"
    with started(
        cuwhy.path,
        "run",
        "--stall",
        "1s",
        *MACHINE,
        *python(f"print({error!r}); {RECEIVE}"),
        env=environment(**RANK),
    ) as run:
        assert read_until(run.stderr.fileno(), "]").endswith("error[out-of-memory]")


def test_a_rank_that_waits_for_its_peer(cuwhy):
    report, notes = examine(cuwhy, RECEIVE, **RANK)
    assert (report["diagnoses"][0]["cause"], report["diagnoses"][0]["confidence"]) == (
        "ranks-out-of-step",
        "possible",
    )
    assert "rank 1" in notes


def test_a_rank_whose_connection_gets_no_answer(cuwhy):
    # A listener with a full backlog drops new requests, as a firewall does.
    with (
        socket.create_server(("127.0.0.1", 0), backlog=0) as server,
        socket.create_connection(server.getsockname()),
    ):
        port = server.getsockname()[1]
        code = f"""import select, socket
peer = socket.socket(); peer.setblocking(False); peer.connect_ex(('127.0.0.1', {port}))
print('ready'); select.select([], [peer], [])"""
        report, notes = examine(cuwhy, code, **RANK)
    assert report["diagnoses"][0]["cause"] == "nccl-network"
    assert f"127.0.0.1 port {port}" in notes


@pytest.mark.parametrize("growing", [True, False])
def test_a_busy_ptx_compiler_counts_only_while_the_cache_grows(cuwhy, tmp_path, growing):
    compiler = build_library("void compile(void) { for (;;); }", tmp_path / "libnvidia-ptxjitcompiler.so.1")
    (tmp_path / "cache").mkdir()
    if growing:
        (tmp_path / "cache/index").touch()
    code = f"import ctypes; lib = ctypes.CDLL('{compiler}'); print('ready'); lib.compile()"
    report, notes = examine(cuwhy, code, CUDA_CACHE_PATH=tmp_path / "cache")
    assert [one["cause"] for one in report["diagnoses"][:1]] == (["gpu-too-new"] if growing else [])
    assert "PTX" in notes


@pytest.mark.parametrize(
    "code, variables, words",
    [
        (RECEIVE, {}, "waits for input or the network"),
        ("print('ready')\nwhile True: pass", RANK, "is using the CPU"),
        (
            "import subprocess as s; c = s.Popen(['sleep', '99']); print('ready'); c.wait()",
            RANK,
            "(sleep), sleeps",
        ),
        pytest.param(OLD_SLEEP, RANK, "sleeps", marks=needs_ptrace),
        ("import os; print('ready'); os.kill(os.getpid(), 19)", RANK, "is stopped"),
    ],
)
def test_ordinary_waits_are_told_but_not_diagnosed(cuwhy, code, variables, words):
    report, notes = examine(cuwhy, code, **variables)
    assert report["verdict"] == "none"
    assert words in notes


@pytest.mark.parametrize(
    "pid, words", [("0", "not a process id"), ("python", "not a process id"), ("4194999", "no process")]
)
def test_a_wrong_pid(cuwhy, pid, words):
    done = cuwhy.run("explain", "--pid", pid)
    assert done.returncode == 2 and words in done.err


def test_the_number_of_a_slurm_task_is_not_each_processs_rank(cuwhy):
    report, _ = examine(cuwhy, RECEIVE, WORLD_SIZE=3, SLURM_PROCID=0)
    assert report["failure"]["text"].startswith("process ")
