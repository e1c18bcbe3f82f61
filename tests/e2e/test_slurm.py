"""`explain --job`, `fleet` and the shipped scripts on a real Slurm of four nodes."""

import os
import shlex
import time

import pytest
from conftest import ROOT
from job_logs import ECC, OUT_OF_MEMORY, outline, states, text, timeout, traceback
from node_snapshots import LOST_GPU, node, save, statuses
from slurm_cluster import (  # noqa: F401
    NODES,
    explain,
    leave_it_idle,
    report_of,
    slurm,
    start_sleeper,
    wait_until,
)
from stand_in_torch import STRAGGLER, have_started, write_job

# ruff: noqa: F811


def write_tasks(folder, ending_of_rank_2):
    for rank in range(4):
        script = f"cat >&2 <<'END'\n{text(timeout(rank))}END\nexit 1" if rank != 2 else ending_of_rank_2
        (folder / f"task{rank}.sh").write_text(script)


def raising(error):
    return f"cat >&2 <<'END'\n{text(traceback(error))}END\nexit 1"


TASKS = """ sh -c 'exec sh task$SLURM_PROCID.sh'"""


@pytest.mark.parametrize(
    ("srun", "options"),
    [
        ("srun --label", []),
        ("srun --label", ["--output=out %x-%6j.txt", "--error=%u.err"]),
        ("srun --output=%j-%t.out", []),
    ],
)
def test_finds_the_output_and_the_rank(slurm, tmp_path, srun, options):
    write_tasks(tmp_path, raising(OUT_OF_MEMORY))
    job = slurm.submit(tmp_path, srun + TASKS, "-N4", *options)
    assert slurm.wait_for_end(job) == "FAILED"
    report = explain(slurm, job)
    assert outline(report) == (2, "out-of-memory", "fix-program")
    assert report["failure"]["host"] == "n3"
    assert states(report)["0-1, 3"] == "waited for a peer"
    assert f"job {job} is FAILED on n[1-4]" in report["notes"][0]


@pytest.mark.parametrize("signal", ["KILL", "BUS"])
def test_a_rank_that_dies_of_a_signal(slurm, tmp_path, signal):
    write_tasks(tmp_path, f"kill -{signal} $$")
    # srun may drop what the other tasks print, and with it every sign that this is a GPU job.
    job = slurm.submit(tmp_path, "echo using CUDA; srun --label" + TASKS, "-N4")
    slurm.wait_for_end(job)
    report = explain(slurm, job)
    assert outline(report) == (2, "host-memory", "fix-environment")
    assert states(report)["2"] == f"died of SIG{signal}"


@pytest.mark.parametrize("srun", ["srun --label", "srun --output=%j-%t.out"])
def test_names_the_rank_that_fell_silent_first(slurm, tmp_path, srun):
    # Long enough for only its end to be read.
    task = (
        """seq -f 'step %.0f loss 0.5' $((6000 - (SLURM_PROCID == 1))); touch done$SLURM_PROCID; sleep 600"""
    )
    job = slurm.submit(tmp_path, f"{srun} bash -c {shlex.quote(task)}", "-N4")
    logs = lambda: list(tmp_path.glob("*.out"))  # noqa: E731
    wait_until(lambda: sum(log.read_text().count("\n") for log in logs()) == 4 * 6000 - 1, "all is printed")
    assert explain(slurm, job)["verdict"] == "none"
    for log in logs():
        os.utime(log, (time.time() - 1200,) * 2)
    report = explain(slurm, job)
    assert [report["failure"][key] for key in ("rank", "host")] == [1, "n2"]
    assert report["failure"]["text"].endswith("step 5999 loss 0.5")
    assert states(report)["1"] == "fell silent first"


def test_hears_a_rank_that_speaks_only_in_the_middle_of_a_long_log(slurm, tmp_path):
    def steps(rank, first, last):
        return [f"{rank}: step {step} loss 0.5" for step in range(first, last + 1)]

    lines = steps(0, 1, 3000) + steps(1, 1, 5999) + steps(2, 1, 6000) + steps(0, 3001, 6000)
    (tmp_path / "printed").write_text(text(lines))
    job = slurm.submit(tmp_path, "cat printed; touch done; sleep 600", "-N3")
    wait_until((tmp_path / "done").exists, "all is printed")
    os.utime(tmp_path / f"slurm-{job}.out", (time.time() - 1200,) * 2)
    assert states(explain(slurm, job))["1"] == "fell silent first"


def test_preemption_is_no_gpu_failure(slurm, tmp_path):
    job = start_sleeper(slurm, tmp_path)
    slurm.output("srun", "--partition=urgent", "-N4", "--exclusive", "true")
    assert slurm.wait_for_end(job) == "PREEMPTED"
    assert outline(explain(slurm, job)) == (None, None, "retry")


def test_a_lost_node_is_excluded(slurm, tmp_path):
    job = start_sleeper(slurm, tmp_path, "--no-requeue")
    slurm.output("scontrol", "update", "NodeName=n3", "State=DOWN", "Reason=test")
    state = slurm.wait_for_end(job)
    slurm.run("scontrol", "update", "NodeName=n3", "State=RESUME")  # it may have come back by itself
    report = explain(slurm, job)
    assert (state, report["verdict"], report["exclude_nodes"]) == ("NODE_FAIL", "none", ["n3"])


def test_one_task_of_an_array(slurm, tmp_path):
    job = slurm.submit(
        tmp_path, f"[ $SLURM_ARRAY_TASK_ID = 0 ] && exit\n{raising(OUT_OF_MEMORY)}", "--array=0-1"
    )
    wait_until(
        lambda: sorted(slurm.output("squeue", "-h", "-t", "all", "-j", job, "-o", "%T").split())
        == ["COMPLETED", "FAILED"],
        "both end",
    )
    assert [outline(explain(slurm, f"{job}_{task}"))[1] for task in (0, 1)] == [None, "out-of-memory"]
    assert f"{job}_0" in slurm.run("cuwhy", "explain", "--job", job).stderr


def test_a_job_that_slurm_has_forgotten(slurm, tmp_path):
    done = slurm.run("cuwhy", "explain", "--job", "77777", cwd=tmp_path)
    assert done.returncode == 2
    assert "Invalid job id" in done.stderr
    (tmp_path / "slurm-77777.out").write_text(OUT_OF_MEMORY)
    assert outline(report_of(slurm, "cuwhy", "explain", "--job", "77777", cwd=tmp_path))[1] == "out-of-memory"


def test_the_requeue_script_avoids_the_faulty_node(slurm, tmp_path):
    write_tasks(tmp_path, raising(ECC))
    job = slurm.submit(tmp_path, "srun --label" + TASKS, "-N3")
    slurm.wait_for_end(job)
    slurm.output(ROOT / "examples/slurm/requeue", job)
    assert slurm.output("squeue", "-h", "-j", job, "-o", "%T %x") == "PENDING n3"


@pytest.mark.parametrize(
    ("command", "nodes"),
    [
        (["cuwhy", "fleet", "--partition", "main"], "n[1-4]"),
        (["cuwhy", "fleet", "--nodelist", "n[2,4]"], "n[2,4]"),
        (["salloc", "-N3", "cuwhy", "fleet"], "n[1-3]"),
        (["salloc", "-N1", "cuwhy", "fleet", "--nodelist", "n[3-4]"], "n[3-4]"),
    ],
)
def test_fleet_inspects_every_node(slurm, command, nodes):
    report = report_of(slurm, *command)
    assert (statuses(report), report["outliers"]) == ({nodes: "ok"}, [])


def stand_in(folder, cases):
    """A program that answers for each node with a made-up snapshot, or as `cases` says."""
    long_path = [("env.LD_LIBRARY_PATH", "/a b" * 2000)]
    save(
        folder,
        [node(name, driver="550.54.15" if name == "n2" else "570.133.20", more=long_path) for name in NODES],
    )
    program = folder / "answer"
    program.write_text(
        f"#!/bin/sh\ncase $SLURMD_NODENAME in {cases} *) cat {folder}/$SLURMD_NODENAME.json ;; esac\n"
    )
    program.chmod(0o755)
    return ["--program", program]


@pytest.mark.parametrize(
    ("n4", "status"),
    [("sleep 600", "silent"), ("head -c 9000 /dev/urandom", "unreadable"), ("no-such-program", "unreadable")],
)
def test_fleet_counts_the_rest(slurm, tmp_path, n4, status):
    report = report_of(
        slurm, "cuwhy", "fleet", "--partition", "main", "--timeout", "12", *stand_in(tmp_path, f"n4) {n4} ;;")
    )
    assert statuses(report) == {"n2": "differs", "n4": status, "n[1,3]": "ok"}
    assert {"host": "n2", "fact": "driver.version", "value": "550.54.15", "usual": "570.133.20"} in report[
        "outliers"
    ]


def test_fleet_reports_nodes_that_are_down_or_taken(slurm, tmp_path):
    job = slurm.submit(tmp_path, "sleep 600", "--nodelist=n1", "--exclusive")
    wait_until(lambda: slurm.state(job) == "RUNNING", "n1 is taken")
    slurm.output("scontrol", "update", "NodeName=n3", "State=DRAIN", "Reason=bad fan")
    report = report_of(slurm, "cuwhy", "fleet", "--partition", "main")
    slurm.output("scontrol", "update", "NodeName=n3", "State=RESUME")
    assert statuses(report) == {"n1": "busy", "n3": "down", "n[2,4]": "ok"}
    assert "bad fan" in report["nodes"][1]["detail"]


def test_fleet_outlasts_a_dead_daemon(slurm):
    with slurm.frozen("n3"):
        report = report_of(slurm, "cuwhy", "fleet", "--partition", "main", "--timeout", "16")
    assert statuses(report) in ({"n3": status, "n[1-2,4]": "ok"} for status in ("silent", "down"))


@pytest.mark.parametrize(("option", "name"), [("--partition", "absent"), ("--nodelist", "n9")])
def test_fleet_names_what_slurm_lacks(slurm, option, name):
    done = slurm.run("cuwhy", "fleet", option, name)
    assert done.returncode == 2
    assert name in done.stderr


def test_the_health_check_drains_and_resumes(slurm, tmp_path):
    def check(*options):
        slurm.output(ROOT / "examples/slurm/health-check", *options, SLURMD_NODENAME="n2")
        return slurm.output("sinfo", "-h", "-N", "-p", "main", "-n", "n2", "-o", "%E")

    broken = ["--snapshot", save(tmp_path, [node("n2", more=LOST_GPU)]) / "n2.json"]
    assert check() == "none"
    assert check("--snapshot", "absent.json") == "none"
    assert check(*broken) == "cuwhy: hardware-fault: GPU 3 has fallen off the bus [reboot]"
    assert check() == "none"
    slurm.output("scontrol", "update", "NodeName=n2", "State=DRAIN", "Reason=new cables")
    assert [check(), check(*broken)] == ["new cables"] * 2
    slurm.output("scontrol", "update", "NodeName=n2", "State=RESUME")


@pytest.mark.parametrize("wrapper", ["cuwhy run --", ""], ids=["under run", "through py-spy"])
def test_the_stacks_of_a_running_job_come_from_every_node(slurm, tmp_path, wrapper):
    job = slurm.submit(
        tmp_path, f"srun {wrapper} {shlex.join(write_job(tmp_path, STRAGGLER))}", "-N4", "--exclusive"
    )
    wait_until(lambda: have_started(tmp_path, 4), "the ranks run")
    report = explain(slurm, job)
    assert [report["failure"][key] for key in ("ranks", "host")] == [[2], "n3"]
    assert [group["ranks"] for group in report["stacks"]] == [[2], [0, 1, 3]]
    assert slurm.state(job) == "RUNNING"
