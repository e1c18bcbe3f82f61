"""Stacks and reports that people have as text: py-spy's, faulthandler's, NCCL's RAS and the toolkit's."""

import json
import random

import pytest

C10D = "/env/lib/python3.11/site-packages/torch/distributed/distributed_c10d.py"
IN_ALL_REDUCE = [("train.py", 7, "<module>"), (C10D, 90, "all_reduce")]
IN_BARRIER = [("train.py", 6, "<module>"), ("train.py", 3, "log"), (C10D, 50, "barrier")]
UPLOADING = [("train.py", 5, "<module>"), ("train.py", 2, "upload")]
BACKGROUND = [("/usr/lib/python3.11/threading.py", 9, "_bootstrap"), ("monitor.py", 4, "run")]
PROGRESS = "".join(f"step {step} loss 0.5\n" for step in range(30))


def py_spy(pid, calls, state="idle"):
    def thread(name, calls):
        lines = (f"    {function} ({file}:{line})\n" for file, line, function in reversed(calls))
        return f'Thread {pid} ({state}): "{name}"\n    poll (libc.so.6)\n' + "".join(lines)

    head = f"Process {pid}: python train.py\nPython v3.11.2 (/usr/bin/python3.11)\n\n"
    return head + thread("MainThread", calls) + thread("Thread-1", BACKGROUND).replace(str(pid), "7")


def faulthandler(calls, head="Timeout (0:05:00)!", label="Thread"):
    def thread(label, number, calls):
        lines = (f'  File "{file}", line {line} in {function}\n' for file, line, function in reversed(calls))
        return f"{label} 0x00007f{number} (most recent call first):\n" + "".join(lines)

    return f"{head}\n{thread('Thread', 1, BACKGROUND)}\n{thread(label, 2, calls)}"


def labelled(label, text):
    return "".join(label + line for line in text.splitlines(keepends=True))


def groups(report):
    return [(group["who"], group["odd"]) for group in report["stacks"]]


def test_py_spy_dumps_without_ranks_are_told_apart_by_process(cuwhy):
    report = cuwhy.explain(py_spy(41, IN_ALL_REDUCE) + py_spy(42, UPLOADING) + py_spy(43, IN_ALL_REDUCE))
    assert (
        report["failure"]["text"]
        == "process 42 is in `upload`, train.py:2; processes 41, 43 wait for it in `all_reduce`"
    )
    assert "rank" not in report["failure"]
    assert [frame["function"] for frame in report["stacks"][0]["frames"]] == ["<module>", "upload"]


@pytest.mark.parametrize("other, state", [(IN_BARRIER, "idle"), (UPLOADING, "active")])
def test_of_two_processes_that_may_both_wait_neither_is_odd(cuwhy, other, state):
    report = cuwhy.explain(py_spy(41, IN_ALL_REDUCE) + py_spy(42, other, state))
    assert groups(report) == [("process 41", False), ("process 42", False)]
    assert report["diagnoses"][0]["confidence"] == "possible"


def test_one_process_is_shown_and_is_no_failure(cuwhy):
    report = cuwhy.explain(py_spy(41, UPLOADING))
    assert (report["verdict"], groups(report), "failure" in report) == (
        "none",
        [("process 41", False)],
        False,
    )


def test_an_idle_worker_alone_is_shown(cuwhy):
    calls = [("/env/lib/python3.11/site-packages/torch/utils/data/_utils/worker.py", 9, "_worker_loop")]
    report = cuwhy.explain(py_spy(41, [*calls, ("/usr/lib/python3.11/multiprocessing/queues.py", 5, "get")]))
    assert (report["verdict"], [group["odd"] for group in report["stacks"]]) == ("none", [False])


def test_a_stack_that_faulthandler_cut_at_a_constructor_is_not_odd(cuwhy):
    inner = [("model.py", 4, "__init__"), (C10D, 50, "barrier")]
    whole = faulthandler([("train.py", 3, "<module>"), *inner])
    cut = faulthandler([("__init__", "???", "__init__"), *inner]) + "  <invalid frame>\n"
    dumps = [labelled(f"[rank{rank}]: ", dump) for rank, dump in enumerate([cut, whole, whole])]
    report = cuwhy.explain("".join(dumps))
    assert groups(report) == [("ranks 0-2", False)]
    assert report["stacks"][0]["frames"][0]["function"] == "<module>"


def test_a_second_dump_shows_that_the_job_moves(cuwhy):
    first = py_spy(41, IN_BARRIER) + py_spy(42, UPLOADING)
    assert cuwhy.explain(first + py_spy(41, IN_ALL_REDUCE) + py_spy(42, UPLOADING))["verdict"] == "none"
    assert cuwhy.explain(first + first)["stacks"][0]["state"].endswith("(not moving)")


def test_a_launcher_is_no_odd_rank(cuwhy):
    launcher = [("/env/bin/accelerate", 8, "<module>"), ("/usr/lib/python3.11/subprocess.py", 5, "wait")]
    report = cuwhy.explain(py_spy(40, launcher) + py_spy(41, IN_ALL_REDUCE) + py_spy(42, IN_ALL_REDUCE))
    assert not any(odd for _, odd in groups(report))


@pytest.mark.parametrize(
    "label, ranks", [(lambda rank: rank, [2]), (lambda rank: rank // 2, None)], ids=["ranks", "nodes"]
)
def test_sruns_labels_count_only_if_they_are_ranks(cuwhy, label, ranks):
    dumps = (
        labelled(f"{label(rank)}: ", py_spy(50 + rank, UPLOADING if rank == 2 else IN_ALL_REDUCE))
        for rank in range(4)
    )
    report = cuwhy.explain("".join(dumps))
    assert (report["failure"].get("ranks"), report["stacks"][0]["pids"]) == (ranks, [52])


def test_py_spys_json_in_a_file_for_each_rank(cuwhy, tmp_path):
    for rank in range(3):
        calls = reversed(IN_BARRIER if rank == 1 else IN_ALL_REDUCE)
        frames = [{"name": function, "filename": file, "line": line} for file, line, function in calls]
        thread = {"pid": 60 + rank, "thread_name": "MainThread", "owns_gil": False, "frames": frames}
        (tmp_path / f"rank{rank}.json").write_text(json.dumps([thread], indent=2))
    assert cuwhy.json("explain", tmp_path)["failure"]["ranks"] == [1]


@pytest.mark.parametrize("ranks, noise", [(4, 0), (600, 20_000)], ids=["short", "long"])
def test_faulthandlers_dumps_of_ranks_that_write_at_once(cuwhy, ranks, noise):
    rng = random.Random(ranks)
    odd = rng.randrange(ranks)
    dumps = [
        labelled(f"[rank{rank}]: ", faulthandler(UPLOADING if rank == odd else IN_ALL_REDUCE)).splitlines(
            True
        )
        for rank in range(ranks)
    ]
    lines = []
    while dumps := [dump for dump in dumps if dump]:
        lines.append(rng.choice(dumps[:8]).pop(0))
    report = cuwhy.explain("loading shard\n" * noise + "".join(lines) + "closing\n" * noise)
    assert (report["failure"]["ranks"], len(report["stacks"][1]["ranks"])) == ([odd], ranks - 1)


def test_dumps_that_the_job_outlived_are_dropped(cuwhy):
    dumps = "".join(
        labelled(f"[rank{rank}]: ", faulthandler(calls))
        for rank, calls in enumerate([UPLOADING, IN_BARRIER, IN_BARRIER])
    )
    report = cuwhy.explain(dumps + PROGRESS)
    assert (report["verdict"], groups(report)) == ("none", [])


def test_a_crash_in_a_log_shows_the_thread_and_library_that_crashed(cuwhy):
    native = """
Current thread's C stack trace (most recent call first):
  Binary file "/env/bin/python", at _Py_DumpStack+0x4a [0x55]
  Binary file "/env/bin/python", at +0x1a4232 [0x55]
  Binary file "/lib/libc.so.6", at +0x3c050 [0x7f]
  Binary file "/lib/libc.so.6", at +0x156219 [0x7f]
  Binary file "/env/lib/libjpeg.so.8", at +0xefe5 [0x7f]
"""
    report = cuwhy.explain(
        faulthandler(UPLOADING, "Fatal Python error: Segmentation fault\n", "Current thread") + native
    )
    assert (report["user_frame"]["function"], report["stacks"][0]["library"]) == (
        "upload",
        "/env/lib/libjpeg.so.8",
    )


def test_a_worker_that_a_segfault_killed_did_not_lack_memory(cuwhy):
    log = """Traceback (most recent call last):
  File "/env/lib/python3.11/site-packages/torch/utils/data/dataloader.py", line 1, in _try_get_data
RuntimeError: DataLoader worker (pid 5) is killed by signal: Segmentation fault.

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "train.py", line 6, in <module>
RuntimeError: DataLoader worker (pid(s) 5) exited unexpectedly
"""
    report = cuwhy.explain(log)
    assert (report["diagnoses"], "failure" in report) == ([], True)


def gloo_time_out(rank, calls):
    frames = "".join(
        f'  File "{file}", line {line}, in {function}\n    call()\n' for file, line, function in calls
    )
    error = (
        "RuntimeError: [gloo/transport/tcp/unbound_buffer.cc:78] "
        "Timed out waiting 5000ms for recv operation to complete"
    )
    return labelled(f"[rank{rank}]: ", f"Traceback (most recent call last):\n{frames}{error}\n")


@pytest.mark.parametrize("ranks, odd", [(3, 2), (100, 60)])
def test_of_time_outs_the_odd_ranks_line_is_shown(cuwhy, ranks, odd):
    report = cuwhy.explain(
        "".join(gloo_time_out(rank, IN_BARRIER if rank == odd else IN_ALL_REDUCE) for rank in range(ranks))
    )
    assert (report["failure"]["ranks"], report["diagnoses"][0]["user_frame"]["function"]) == ([odd], "log")
    assert "nccl-p2p" not in [one["cause"] for one in report["diagnoses"]]


def test_a_waiting_ranks_line_does_not_stand_for_a_silent_ones(cuwhy):
    report = cuwhy.explain("".join(gloo_time_out(rank, IN_ALL_REDUCE) for rank in (0, 1, 3)))
    assert report["failure"]["ranks"] == [2] and "user_frame" not in report["diagnoses"][0]
    assert groups(report) == [("ranks 0-1, 3", False)]


def ras(size, section):
    return f"""Job summary
===========

  Nodes  Processes         GPUs  Processes     GPUs
(total)   per node  per process    (total)  (total)
      2          4            1          8        8

Communicators... (0.00s)
=============

Group     Comms     Nodes     Ranks     Ranks     Ranks    Status  Errors
    #  in group  per comm  per node  per comm  in group
    0         1         2         4         {size}         {size}   RUNNING  MISMATCH

{section}"""


def listed(*ranks):
    return "".join(
        f"  Rank {rank} -- GPU 1 managed by process {70 + rank} on node 192.0.2.1\n" for rank in ranks
    )


COUNTS = "#0-0 (fa93) MISMATCH\n  Communicator ranks have different AllReduce operation counts\n"
LAGGING = (
    f"{COUNTS}  6 ranks have launched up to operation 9\n"
    f"  2 ranks have launched up to operation 8\n{listed(1, 3)}"
)
LEADING = LAGGING.replace("operation 8", "operation 10")
SILENT = f"#0-0 (fa93) INCOMPLETE\n  Missing communicator data from 1 rank\n{listed(5)}"
ALONE = f"{COUNTS}  7 ranks have launched up to operation 9\n" + listed(4).replace(
    "4 --", "4 has not launched any operations --"
)


@pytest.mark.parametrize(
    "size, section, ranks, words",
    [
        (8, LAGGING, [1, 3], "launched 8 AllReduce operations, and others 9"),
        (8, LEADING, [1, 3], "launched 10 AllReduce"),
        (8, ALONE, [4], "launched 0 AllReduce"),
        (8, SILENT, [5], "no answer from rank 5"),
        (4, SILENT, None, "process 75 on 192.0.2.1"),
    ],
    ids=["behind", "ahead", "alone", "silent", "in a subgroup"],
)
def test_nccls_ras_report(cuwhy, size, section, ranks, words):
    report = cuwhy.explain(ras(size, section))
    assert (report["failure"].get("ranks"), words in report["failure"]["text"]) == (ranks, True)
    assert all(one["confidence"] == "possible" for one in report["diagnoses"])


def test_a_ras_report_of_a_job_that_works(cuwhy):
    for text in (ras(8, "Errors\n======\n"), ras(8, LAGGING) + PROGRESS, ras(8, LAGGING) + ras(8, "")):
        assert cuwhy.explain(text)["verdict"] == "none"


def test_a_sites_epilogue_is_no_new_ras_report(cuwhy):
    report = cuwhy.explain(ras(8, LAGGING) + "\nJob summary\n  Nodes: 2\n")
    assert report["failure"] == cuwhy.explain(ras(8, LAGGING))["failure"]


def test_nccls_ras_report_as_json(cuwhy):
    ranks = [
        {"rank": rank, "host": "n1", "pid": rank + 9, "collective_counts": {"AllReduce": 5 - (rank == 1)}}
        for rank in range(3)
    ]
    report = {
        "nccl_version": "2.28.7",
        "communicators_count": 1,
        "communicators": [{"size": 3, "ranks": ranks}],
    }
    assert cuwhy.explain(json.dumps(report, indent=2))["failure"]["ranks"] == [1]


SANITIZER = "========= Invalid __global__ write of size 4 bytes\n=========     at "


@pytest.mark.parametrize(
    "text, line",
    [
        (SANITIZER + "void ops::scale<float>(float *, int)+0x100 in /src/scale.cu:34", 34),
        (SANITIZER + "ops::scale():0x160 in /src/scale.cu:6", 6),
        (SANITIZER + "0x00000070 in /src/scale.cu:9:ops::scale(float*, int)", 9),
        (SANITIZER + "void ops::(anonymous namespace)::scale<4>(int)+0x50", None),
        (SANITIZER + "0x50 in ops::scale(float*)", None),
        (
            "CUDA Exception: Warp Illegal Address\n"
            "#0  0x7f in ops::scale<<<(1,1,1),(9,1,1)>>> (n=3) at /src/scale.cu:14",
            14,
        ),
    ],
)
def test_the_kernel_that_a_tool_names(cuwhy, text, line):
    (kernel,) = cuwhy.explain(text + "\n")["stacks"][0]["frames"]
    assert kernel == {"function": "ops::scale", "file": "/src/scale.cu" if line else ""} | (
        {"line": line} if line else {}
    )


def test_one_look_settles_nothing_and_two_files_are_two_looks(cuwhy, tmp_path):
    places = [IN_ALL_REDUCE, UPLOADING, IN_ALL_REDUCE]
    text = "".join(f"=== rank {rank} ===\n" + py_spy(40 + rank, calls) for rank, calls in enumerate(places))
    for name, confidence in [("first.txt", "possible"), ("second.txt", "likely")]:
        (tmp_path / name).write_text(labelled("2026-12-31 08:50:01 ", text))
        report = cuwhy.json("explain", tmp_path)
        assert (report["diagnoses"][0]["confidence"], groups(report)) == (
            confidence,
            [("rank 1", True), ("ranks 0, 2", False)],
        )


@pytest.mark.parametrize(
    "calls, state", [(UPLOADING, "active"), (IN_BARRIER, "idle")], ids=["it spins", "another stage"]
)
def test_under_nccl_a_rank_elsewhere_may_wait_too(cuwhy, calls, state):
    look = py_spy(40, calls, state) + "".join(py_spy(pid, IN_ALL_REDUCE) for pid in (41, 42, 43))
    report = cuwhy.explain(look + look)
    assert {one["confidence"] for one in report["diagnoses"]} <= {"possible"} and not report["ruled_out"]
    assert groups(report)[0] == ("process 40", True)


def test_ranks_that_receive_from_each_other_hold_up_the_barrier(cuwhy):
    receiving = [("train.py", 4, "<module>"), (C10D, 20, "recv")]
    report = cuwhy.explain(py_spy(40, receiving) + py_spy(41, receiving) + py_spy(42, IN_BARRIER))
    assert groups(report) == [("processes 40, 41", True), ("process 42", False)]


@pytest.mark.parametrize("library", ["gzip.py", "logging/__init__.py", "filelock/_api.py"])
def test_a_library_that_py_spy_names_in_short_is_not_the_users_code(cuwhy, library):
    inside = [*UPLOADING, (library, 9, "write")]
    report = cuwhy.explain(py_spy(41, IN_ALL_REDUCE) + py_spy(42, inside) + py_spy(43, IN_ALL_REDUCE))
    assert report["diagnoses"][0]["user_frame"]["function"] == "upload"


def test_an_installed_program_is_shown_where_it_took_a_lock(cuwhy):
    packages = "/env/lib/python3.11/site-packages"
    calls = [(f"{packages}/kernels/jit.py", 4, "build"), (f"{packages}/filelock/_api.py", 9, "acquire")]
    state = cuwhy.explain(py_spy(41, calls))["stacks"][0]["state"]
    assert state == "in `acquire`, from `build`, kernels/jit.py:4"


@pytest.mark.parametrize(
    "caller, has_a_cause", [("libtorch_python.so", False), ("libtorch_cuda.so", True), ("_ops.so", True)]
)
def test_a_crash_in_pytorchs_cpu_code_has_a_gpu_cause_only_by_its_callers(cuwhy, caller, has_a_cause):
    native = "\nCurrent thread's C stack trace (most recent call first):\n" + "".join(
        f'  Binary file "/env/lib/{name}", at +0x3c050 [0x7f]\n'
        for name in ("libtorch_cpu.so", caller, "libc.so.6")
    )
    dump = faulthandler(UPLOADING, "Fatal Python error: Segmentation fault", "Current thread") + native
    ending = "E0101 torch/distributed/elastic/multiprocessing/api.py:874] "
    ending += "failed (exitcode: -11) local_rank: 0 (pid: 41) of binary: python\n"
    assert bool(cuwhy.explain("using cuda\n" + dump + ending)["diagnoses"]) == has_a_cause
