"""One job's interleaved log: which rank failed first, of what, and what to do."""

import pytest
from job_logs import (
    ECC,
    NO_DRIVER,
    OUT_OF_MEMORY,
    PEER_GONE,
    REMOTE_ERROR,
    agent,
    cancelled,
    closing,
    dump_signal,
    failed,
    nccl_init,
    of_rank,
    outline,
    progress,
    states,
    steps,
    summary,
    text,
    timeout,
    traceback,
    waiting,
)

KEY_ERROR = traceback("KeyError: 'label'")
OOM = traceback(OUT_OF_MEMORY)
CUDA = ["using cuda"]
STARTS = [nccl_init(rank, 8, 4, f"n{rank // 4 + 1}") for rank in range(8)]
RESTART = "[default] Worker group FAILED. {}/3 attempts left; will restart worker group"
DEEPSPEED = "[2025-03-04 12:10:01,326] [{}] [launch.py:321:sigkill_handler] {}"
RAY_DEATH = (
    "(raylet) A worker died or was killed while executing a task by an "
    "unexpected system error. Worker IP address: "
    "10.0.0.7 Worker port: 10046 Worker PID: 71 Worker exit type: "
    "SYSTEM_ERROR Worker exit detail: End of file."
)
RAY_TABLE = [
    f"(TorchTrainer pid=9) - (ip=10.0.0.7, pid={70 + r}) world_rank={r}, local_rank={r}, node_rank=0"
    for r in (0, 1)
]


def prefixed(prefix, lines):
    return [prefix + line for line in lines]


KILLED = ("host-memory", "fix-environment")
JOBS = {
    "torchrun blames the victim": (
        of_rank(0, traceback(PEER_GONE)) + of_rank(1, OOM) + [failed(0, 1)] + summary("n1", {1: 1, 0: 1}),
        (1, "out-of-memory", "fix-program"),
        "n1",
    ),
    "a plain Python error": (waiting([0, 1, 3]) + of_rank(2, KEY_ERROR), (2, None, "fix-program"), None),
    "a missing package": (
        waiting([0]) + of_rank(1, traceback("ModuleNotFoundError: No module named 'av'")),
        (1, None, "fix-environment"),
        None,
    ),
    "an unlabelled traceback": (OOM + waiting([0, 1, 3]), (2, "out-of-memory", "fix-program"), None),
    "exit code -9": (
        waiting([0]) + [closing(0), failed(1, -9)] + summary("n1", {0: -15, 1: -9}),
        (1, *KILLED),
        "n1",
    ),
    "SIGBUS": ([closing(0), failed(1, -7)] + summary("n1", {0: -15, 1: -7}), (1, *KILLED), "n1"),
    "a hung rank that the launcher had to kill": (
        waiting([0]) + [closing(1), failed(0, -6)] + summary("n1", {1: -9, 0: -6}),
        (1, "ranks-out-of-step", "fix-program"),
        "n1",
    ),
    "srun's labels are nodes under torchrun": (
        prefixed("0: ", waiting(range(8)))
        + prefixed("1: ", [failed(3, -9), *summary("n2", {11: -9})])
        + ["srun: error: n2: task 1: Exited with exit code 1"],
        (11, *KILLED),
        "n2",
    ),
    "torchrun's --tee counts local ranks": (
        prefixed("[default1]:", OOM) + [failed(1, 1)] + summary("n2", {8: -15, 9: 1}),
        (9, "out-of-memory", "fix-program"),
        "n2",
    ),
    "srun's labels are ranks": (
        prefixed(" 0: ", timeout(0))
        + prefixed("10: ", timeout(2))
        + prefixed(" 7: ", KEY_ERROR)
        + ["srun: error: n2: task 7: Exited with exit code 1"],
        (7, None, "fix-program"),
        "n2",
    ),
    "srun kills the rest": (
        [
            *CUDA,
            "srun: error: n2: task 3: Bus error (core dumped)",
            "srun: Terminating StepId=42.0",
            "srun: error: n1: tasks 0-1: Killed",
        ],
        (3, *KILLED),
        "n2",
    ),
    "DeepSpeed over pdsh names the wrong rank": (
        prefixed("n1: ", waiting([0, 1]))
        + prefixed("n2: ", [DEEPSPEED.format("INFO", "dist_world_size=4"), *waiting([3])])
        + [
            "n2: "
            + DEEPSPEED.format(
                "ERROR", "['python', 'train.py', '--local_rank=1'] exits with return code = -9"
            )
        ],
        (2, *KILLED),
        "n2",
    ),
    "accelerate wraps torchrun": (
        of_rank(1, OOM)
        + [closing(0), failed(1, 1)]
        + [
            "Traceback (most recent call last):",
            '  File "/env/site-packages/accelerate/commands/launch.py", line 1074, in multi_gpu_launcher',
            "    distrib_run.run(args)",
        ]
        + summary("n1", {1: 1}),
        (1, "out-of-memory", "fix-program"),
        "n1",
    ),
    "Lightning": (
        [
            *CUDA,
            "Initializing distributed: GLOBAL_RANK: 0, MEMBER: 1/4",
            "[rank: 2] Child process with PID 411 terminated with code -9. Forcefully terminating",
        ],
        (2, *KILLED),
        None,
    ),
    "Ray's worker raises": (
        RAY_TABLE
        + prefixed("\x1b[36m(RayTrainWorker pid=71, ip=10.0.0.7)\x1b[0m ", OOM)
        + prefixed("(RayTrainWorker pid=70) ", timeout(0)),
        (1, "out-of-memory", "fix-program"),
        "10.0.0.7",
    ),
    "Ray's worker dies": (CUDA + RAY_TABLE + [RAY_DEATH], (1, *KILLED), "10.0.0.7"),
    "vLLM": (
        prefixed("(Worker_TP0 pid=70) ", timeout(0))
        + prefixed("(Worker_TP1 pid=71) ERROR 03-04 12:00:01 [multiproc_executor.py:487] ", OOM)
        + ["(EngineCore_DP0 pid=9) RuntimeError: Engine core initialization failed. See root cause above."],
        (1, "out-of-memory", "fix-program"),
        None,
    ),
    "vLLM's worker dies": (
        [
            "ERROR 07-04 17:35:16 [multiproc_executor.py:140] Worker proc "
            "VllmWorker-1 died unexpectedly, shutting down executor."
        ],
        (1, *KILLED),
        None,
    ),
    "mpirun tags the output": (
        prefixed("[1,0]<stderr>:", [REMOTE_ERROR])
        + prefixed("[1,3]<stderr>:", KEY_ERROR)
        + ["  Process name: [[4711,1],3]", "  Exit code:    1"],
        (3, None, "fix-program"),
        None,
    ),
    "mpirun sees a kill": (
        [*CUDA, "mpirun noticed that process rank 5 with PID 0 on node n2 exited on signal 9 (Killed)."],
        (5, *KILLED),
        "n2",
    ),
    "Intel MPI kills the rest": (
        CUDA
        + [
            line
            for rank, signal in ((0, 9), (1, 7), (2, 9))
            for line in (
                f"=   RANK {rank} PID 7{rank} RUNNING AT n1",
                f"=   KILLED BY SIGNAL: {signal} (Killed)",
            )
        ],
        (1, *KILLED),
        "n1",
    ),
    "another collective": (
        waiting([0, 1, 3]) + waiting([2], operation="BROADCAST"),
        (2, "ranks-out-of-step", "fix-program"),
        None,
    ),
    "another size": (
        waiting([0, 1, 3]) + waiting([2], elements=7),
        (2, "ranks-out-of-step", "fix-program"),
        None,
    ),
    "another sequence number": (
        waiting([0, 2, 3]) + waiting([1], sequence=811),
        (1, "ranks-out-of-step", "retry"),
        None,
    ),
    "missing from the time-outs": (STARTS + waiting(range(7)), (7, "ranks-out-of-step", "retry"), "n2"),
    "idle when the others time out": (
        waiting([0, 1]) + of_rank(1, [dump_signal(1, 812, 811)]) + of_rank(2, [dump_signal(2, 811, 811)]),
        (2, "ranks-out-of-step", "fix-program"),
        None,
    ),
    "a monitored barrier": (
        of_rank(0, traceback("RuntimeError: [Rank 0]: Ranks 2 failed to pass monitoredBarrier in 30000 ms")),
        (2, "ranks-out-of-step", "fix-program"),
        None,
    ),
    "a whole node falls silent": (STARTS + waiting(range(4)), (4, "hardware-fault", "retry"), "n2"),
    "a hardware fault": (
        STARTS + waiting([0, 1, 2]) + of_rank(6, traceback(ECC)),
        (6, "hardware-fault", "exclude-node"),
        "n2",
    ),
    "an error that a rank outlived": (
        of_rank(0, KEY_ERROR) + of_rank(0, steps(30)) + of_rank(1, OOM) + waiting([0]),
        (1, "out-of-memory", "fix-program"),
        None,
    ),
    "progress flushed by the dying rank": (
        prefixed("1: ", KEY_ERROR + steps(30)) + prefixed("0: ", timeout(0)),
        (1, None, "fix-program"),
        None,
    ),
    "a crash, then a hang until the time limit": (
        of_rank(1, OOM) + of_rank(0, steps(1)) + [cancelled("TIME LIMIT")],
        (1, "out-of-memory", "fix-program"),
        None,
    ),
}


@pytest.mark.parametrize("name", JOBS)
def test_names_the_first_failure(cuwhy, name):
    lines, expected, host = JOBS[name]
    report = cuwhy.explain(text(lines))
    assert outline(report) == expected
    assert report["failure"].get("host") == host
    assert report.get("exclude_nodes") == ([host] if expected[2] == "exclude-node" else None)


def test_folds_the_ranks_that_waited(cuwhy):
    log = text(STARTS + waiting([0, 1, 2, 3, 4, 6, 7]) + of_rank(5, OOM))
    report = cuwhy.explain(log)
    assert [(g["ranges"], g["first_failure"]) for g in report["ranks"]] == [("5", True), ("0-4, 6-7", False)]
    assert [report["failure"][key] for key in ("rank", "host", "gpu")] == [5, "n2", 1]
    shown = cuwhy.run("explain", input=log).out
    assert "ranks 0-4, 6-7: waited for a peer" in shown
    assert "action: fix the program" in shown


def test_blames_no_rank_when_all_wait_alike(cuwhy):
    report = cuwhy.explain(text(STARTS + waiting(range(8))))
    assert states(report) == {"0-7": "waited for a peer"}
    assert not report["ranks"][0]["first_failure"]
    assert report["action"] == "retry"


def test_does_not_compare_the_collectives_of_different_groups(cuwhy):
    report = cuwhy.explain(text(waiting([0, 1, 2]) + of_rank(3, timeout(0, operation="BROADCAST"))))
    assert not any(group["first_failure"] for group in report["ranks"])


def test_a_cut_log_accuses_no_rank(cuwhy):
    report = cuwhy.explain(text(waiting([1, 6])))
    assert not any(group["first_failure"] for group in report["ranks"])


def test_a_node_whose_gpus_do_not_start_is_excluded(cuwhy):
    lines = of_rank(8, traceback(NO_DRIVER)) + summary("n2", {8: 1}) + waiting([0]) + summary("n1", {0: -6})
    report = cuwhy.explain(text(lines))
    assert (report["action"], report["exclude_nodes"]) == ("exclude-node", ["n2"])


def test_a_node_that_is_only_suspected_is_named_but_not_excluded(cuwhy):
    report = cuwhy.explain(text(STARTS + waiting(range(4))))
    assert (report["diagnoses"][0]["confidence"], report["action"]) == ("possible", "retry")
    assert "on n2 again" in report["action_reason"]


def test_the_node_to_exclude_is_that_of_the_fault_and_not_of_the_first_error(cuwhy):
    errors = of_rank(0, traceback("RuntimeError: bad batch")) + of_rank(6, traceback(ECC))
    report = cuwhy.explain(text(STARTS + errors))
    assert (report["failure"]["rank"], report["exclude_nodes"]) == (6, ["n2"])


@pytest.mark.parametrize(
    ("ending", "action", "nodes"),
    [
        ([cancelled("TIME LIMIT")], "retry", None),
        ([cancelled("PREEMPTION")], "retry", None),
        ([cancelled("JOB REQUEUE")], "retry", None),
        ([cancelled("")], None, None),
        (
            ["srun: error: Node failure on n[3-4]", cancelled("NODE FAILURE, SEE SLURMCTLD LOG FOR DETAILS")],
            "exclude-node",
            ["n3", "n4"],
        ),
    ],
)
def test_the_scheduler_ending_a_job_is_no_gpu_failure(cuwhy, ending, action, nodes):
    aftermath = [
        agent("Received 15 death signal, shutting down workers"),
        closing(1),
        *of_rank(0, traceback(PEER_GONE)),
        *of_rank(2, traceback("RuntimeError: DataLoader worker (pid 77) is killed by signal: Terminated.")),
        failed(1, -9),
        "srun: error: n1: task 0: Killed",
    ]
    report = cuwhy.explain(text(STARTS + steps(20) + ending + aftermath))
    assert (report["verdict"], report.get("action"), report.get("exclude_nodes")) == ("none", action, nodes)


@pytest.mark.parametrize(("stopped_at", "rank"), [("12:47:00", 2), ("12:00:12", None), ("14:00:12", None)])
def test_a_time_limit_after_long_silence_is_a_hang(cuwhy, stopped_at, rank):
    lines = [f"{r}: {progress(step, step)}" for step in range(10) for r in range(4) if (r, step) != (2, 9)]
    assert cuwhy.explain(text([*lines, cancelled("TIME LIMIT", stopped_at)]))["failure"].get("rank") == rank


@pytest.mark.parametrize(
    "seam",
    [
        [failed(1, 1), RESTART.format(2)],
        [failed(1, 1)],  # all that torchrun prints by default
        [failed(1, 1), RESTART.format(2), *waiting([9]), failed(1, -6, pid=901), RESTART.format(2)],
        [cancelled("JOB REQUEUE")],
        ["nohup: ignoring input"],
    ],
)
def test_reports_the_last_attempt_and_mentions_the_first(cuwhy, seam):
    last = steps(5, 5) + of_rank(0, KEY_ERROR) + waiting([1]) + [failed(0, 1)] + summary("n1", {0: 1})
    report = cuwhy.explain(text(steps(5) + of_rank(1, OOM) + waiting([0]) + seam + last))
    assert outline(report) == (0, None, "fix-program")
    assert report["failure"]["attempt"] == 1
    assert [note for note in report["notes"] if "earlier attempt" in note and "out of memory" in note]


def test_a_restart_that_succeeds_is_no_failure(cuwhy):
    report = cuwhy.explain(text(of_rank(1, OOM) + waiting([0]) + [failed(1, 1)] + steps(10)))
    assert (report["verdict"], report.get("action")) == ("none", None)
    assert "earlier attempt" in report["notes"][-1]


def test_a_script_that_carries_on_is_not_a_restart(cuwhy):
    first = of_rank(0, OOM) + [failed(0, 1)] + summary("n1", {0: 1})
    second = (
        of_rank(0, traceback("FileNotFoundError: checkpoints/base"))
        + [failed(0, 1, pid=950)]
        + summary("n1", {0: 1})
    )
    assert outline(cuwhy.explain(text(first + second)))[1] == "out-of-memory"


def test_a_healthy_job_has_no_ranks_to_show_and_no_action(cuwhy):
    report = cuwhy.explain(text(STARTS + [line for rank in range(8) for line in of_rank(rank, steps(5))]))
    assert (report["verdict"], report["ranks"], report.get("action")) == ("none", [], None)


def test_a_kill_after_lines_that_look_like_a_thread(cuwhy):
    rule = "=" * 53
    lines = [failed(1, -9), rule, *summary("n1", {0: -15, 1: -9}), rule]
    before = ["", "*" * 41, "Setting OMP_NUM_THREADS environment variable", "*" * 41]
    assert outline(cuwhy.explain(text(prefixed("0: ", before + lines)))) == (1, *KILLED)


def test_absurd_numbers_cost_nothing(cuwhy):
    lines = [
        "dist_world_size=500000000",
        "srun: error: n[1-999999999]: tasks 0-999999999: Killed",
        *waiting([0, 99999999]),
    ]
    assert len(cuwhy.explain(text(lines))["ranks"]) == 1
