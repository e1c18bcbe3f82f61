"""Real PyTorch jobs that hang or crash, on the oldest and newest Python, and real dumps of NCCL jobs.

$CUWHY_CLONES/nvidia-resiliency-ext is a clone of github.com/NVIDIA/nvidia-resiliency-ext, for its dumps.
"""

import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from installations import installation

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from conftest import cuwhy  # noqa: E402, F401
from watching import environment, read_until, started, wait_for  # noqa: E402

# ruff: noqa: F811
JOBS = Path(__file__).parent / "jobs"
USERS = {"this user": [], "nobody": ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]}
LABELLED = Path(
    os.environ.get("CUWHY_CLONES", "build/clones"), "nvidia-resiliency-ext/tests/attribution/unit/fr_traces"
)


class Bench:
    """A folder that any user can write to, with the jobs and cuwhy in it."""

    def __init__(self, folder, binary, python, user):
        self.folder, self.python, self.user = folder, python, user
        shutil.copytree(JOBS, folder, dirs_exist_ok=True)
        folder.chmod(0o777)
        self.cuwhy = shutil.copy(binary, folder)
        self.report = folder / "report.json"

    def ranks(self, count, *arguments):
        launch = f"-m torch.distributed.run --nproc_per_node {count} --master_addr 127.0.0.1"
        return [
            self.python,
            *launch.split(),
            "--master_port",
            str(29000 + os.getpid() % 999),
            "hidden_rank.py",
            *arguments,
        ]

    def run(self, command, *options, **variables):
        """The report of its stall, or of its end."""
        watched = [*self.user, self.cuwhy, "run", "--report", self.report, *options, "--", *command]
        variables = environment(HOME=self.folder, PATH="/usr/bin:/bin", GLOO_SOCKET_IFNAME="lo", **variables)
        with started(*watched, cwd=self.folder, env=variables, stderr=subprocess.DEVNULL) as job:
            if options:
                read_until(job.stdout.fileno(), "started")
                self.report.write_text("")  # a slow start is a silence too
            wait_for(lambda: self.report.exists() and self.report.read_text().endswith("\n}\n"))
            report = json.loads(self.report.read_text())
            job.terminate()  # torchrun's ranks have sessions of their own
            job.wait()
        return report


@pytest.fixture
def bench_for(cuwhy):
    with tempfile.TemporaryDirectory() as folder:
        yield lambda name, user=(): Bench(Path(folder), cuwhy.path, installation(name) / "bin/python", user)


@pytest.fixture(
    params=[(python, user) for python in ("oldest-python", "newest-python") for user in USERS], ids=str
)
def bench(request, bench_for):
    python, user = request.param
    if USERS[user] and os.geteuid() != 0:
        pytest.skip("needs root to become another user")
    return bench_for(python, USERS[user])


def own_line(report):
    frame = report["diagnoses"][0]["user_frame"] if report["diagnoses"] else report["user_frame"]
    return frame["function"], frame["code"]


@pytest.mark.parametrize(
    "how, code", [("log_metrics", "dist.barrier()"), ("upload_checkpoint", "time.sleep(")]
)
def test_a_hidden_rank_is_named_with_its_line(bench, how, code):
    rng = random.Random(f"{bench.python.parts[-3]} {bench.user} {how}")
    odd, step = rng.randrange(4), rng.randrange(5)
    report = bench.run(bench.ranks(4, str(odd), str(step), how), "--stall", "15s")
    assert report["failure"]["ranks"] == [odd]
    assert own_line(report)[0] == how and own_line(report)[1].startswith(code)
    assert report["diagnoses"][0]["cause"] == "ranks-out-of-step"
    if "oldest-python" not in bench.python.parts:  # whose PyTorch gives Gloo's threads no name
        assert "nccl-p2p" not in [one["cause"] for one in report["diagnoses"]]


def test_workers_that_were_forked_with_a_lock_held(bench):
    report = bench.run([bench.python, "loader.py", "hang", "fork"], "--stall", "8s")
    assert (report["stacks"][0]["who"], own_line(report)) == (
        "2 loader workers",
        ("__getitem__", "with lock:"),
    )


@pytest.mark.parametrize(
    "arguments, function",
    [(["crash-alone"], "decode"), (["crash", "fork"], "__getitem__"), (["crash", "spawn"], "__getitem__")],
)
def test_a_crash_is_shown_at_its_line(bench, arguments, function):
    report = bench.run([bench.python, "loader.py", *arguments])
    assert (report["diagnoses"], own_line(report)) == ([], (function, "ctypes.string_at(0)"))
    assert "_ctypes" in report["stacks"][0]["library"]


def test_a_time_out_shows_the_odd_ranks_line(bench_for):
    bench = bench_for("newest-python")
    report = bench.run(bench.ranks(3, "1", "3", "log_metrics"), TIME_OUT=10)
    assert (report["failure"]["ranks"], own_line(report)) == ([1], ("log_metrics", "dist.barrier()"))


@pytest.mark.parametrize("name", ["torch-2.8.0", "newest-python"])
@pytest.mark.parametrize("how", ["log_metrics", "upload_checkpoint"])
def test_the_recorder_that_run_switched_on_names_the_rank(cuwhy, bench_for, name, how):
    bench = bench_for(name)
    (bench.folder / "dumps").mkdir()
    bench.run(bench.ranks(3, "2", "3", how, "dumps"), TIME_OUT=10, SLEEP=12)
    assert cuwhy.json("explain", bench.folder / "dumps")["failure"]["ranks"] == [2]


@pytest.mark.skipif(not LABELLED.exists(), reason="needs the clone that this file's head names")
@pytest.mark.parametrize("name", ["gpu_error_1st", "gpu_error_2nd", "lock_gil_1st", "lock_gil_2nd"])
def test_the_guilty_ranks_of_real_nccl_dumps(cuwhy, name):
    label = re.search(r"Fault ranks: (.*)", (LABELLED / name / "fault_injection.log").read_text())[1]
    dumps = sorted((LABELLED / name).glob("_dump_*"))
    assert cuwhy.json("explain", *dumps)["failure"]["ranks"] == json.loads(label)
