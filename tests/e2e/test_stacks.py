"""The Python stacks of live processes: through the hook that `run` puts in, and through py-spy."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import REPORT_SCHEMA
from skips import needs_machine_with
from stand_in_torch import FIRST_LINE, STRAGGLER, as_ranks, have_started, write_job
from watching import PATIENCE, build_library, environment, started, wait_for, watch

AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
as_root = needs_machine_with("root", os.geteuid() == 0)
PLAIN_PATH = "/usr/bin:/bin"


@pytest.fixture
def bare_python(tmp_path):
    """One that has no py-spy beside it."""
    (tmp_path / "python").symlink_to(os.path.realpath(sys.executable))
    return str(tmp_path / "python")


@contextlib.contextmanager
def running(folder, command, ranks):
    with started(*command, env=environment(PATH=PLAIN_PATH, VIRTUAL_ENV="")) as job:
        wait_for(lambda: have_started(folder, ranks))
        yield job


def look(cuwhy, folder, python, body, ranks=3):
    """What `explain --pid` sees of a job under `run`."""
    script = write_job(folder, body)[1]
    with running(folder, [cuwhy.path, "run", "--", *as_ranks(ranks, [python, script])], ranks) as job:
        report = cuwhy.json("explain", "--pid", job.pid, env=environment(PATH=PLAIN_PATH))
        assert job.poll() is None
    return report


def odd_ones(report):
    return [group for group in report["stacks"] if group["odd"]]


def innermost(group):
    return group["frames"][-1]["function"], group["frames"][-1]["line"]


def test_a_stall_names_the_rank_and_its_line(cuwhy, tmp_path, bare_python):
    script = write_job(tmp_path, "print(flush=True)\n" + STRAGGLER)[1]
    path = tmp_path / "report.json"
    command = [
        cuwhy.path,
        "run",
        "--stall",
        "2s",
        "--report",
        path,
        "--",
        *as_ranks(4, [bare_python, script]),
    ]
    with running(tmp_path, command, 4):
        wait_for(lambda: '"odd": true' in path.read_text() and path.read_text().endswith("}\n"))
        report = json.loads(path.read_text())
    REPORT_SCHEMA.validate(report)
    assert report["failure"]["text"] == (
        f"rank 2 is in `upload`, train.py:{FIRST_LINE + 1}; ranks 0-1, 3 wait for it in `all_reduce`"
    )
    assert (report["failure"]["rank"], report["failure"]["ranks"]) == (2, [2])
    assert [(group["ranks"], len(group["pids"]), group["odd"]) for group in report["stacks"]] == [
        ([2], 1, True),
        ([0, 1, 3], 3, False),
    ]
    leader = report["diagnoses"][0]
    assert (leader["cause"], leader["confidence"]) == ("ranks-out-of-step", "likely")
    assert leader["user_frame"]["code"] == "def upload(): time.sleep(600)"
    assert not [fact for fact in report["facts"] if "python-hook" in fact["value"]]


def test_a_rank_in_another_collective(cuwhy, tmp_path, bare_python):
    report = look(cuwhy, tmp_path, bare_python, "if rank == 1: dist.barrier()\ndist.all_reduce()")
    assert report["failure"]["ranks"] == [1]
    assert report["diagnoses"][0]["user_frame"]["line"] == FIRST_LINE


def test_a_rank_that_holds_the_gil_still_shows_its_line(cuwhy, tmp_path, bare_python):
    body = "if rank == 0: ctypes.PyDLL(None).read(os.pipe()[0], b' ', 1)\ndist.all_reduce()"
    assert innermost(odd_ones(look(cuwhy, tmp_path, bare_python, body))[0]) == ("<module>", FIRST_LINE)


def test_a_stopped_rank_is_the_odd_one(cuwhy, tmp_path, bare_python):
    report = look(cuwhy, tmp_path, bare_python, "if rank == 1: os.kill(os.getpid(), 19)\ndist.all_reduce()")
    assert report["failure"]["text"].startswith("rank 1 is stopped")


def test_ranks_that_all_wait_have_no_odd_one(cuwhy, tmp_path, bare_python):
    report = look(cuwhy, tmp_path, bare_python, "dist.all_reduce()")
    assert (odd_ones(report), report["diagnoses"][0]["confidence"]) == ([], "possible")
    assert "rank" not in report["failure"]


def test_a_rank_that_still_works_is_slow_and_no_failure(cuwhy, tmp_path, bare_python):
    body = "def deeper(): time.sleep(0.3); deeper()\nif rank == 0: deeper()\ndist.all_reduce()"
    report = look(cuwhy, tmp_path, bare_python, body)
    assert (report["verdict"], odd_ones(report)[0]["ranks"]) == ("none", [0])
    assert "perhaps only slow" in report["notes"][0]


def test_a_job_that_is_at_the_same_lines_in_each_step_is_no_hang(cuwhy, tmp_path, bare_python):
    body = """ready = threading.Event()
def peer():
    while True: time.sleep(0.1); ready.set(); ready.clear()
threading.Thread(target=peer).start()
threading.Event = lambda: ready
while True: time.sleep(0.1) if rank == 0 else dist.all_reduce()
"""
    report = look(cuwhy, tmp_path, bare_python, body)
    assert (report["verdict"], odd_ones(report)) == ("none", [])


def test_the_workers_that_a_loader_waits_for(cuwhy, tmp_path, bare_python):
    body = "lock = threading.Lock(); lock.acquire()\ndef fetch(): lock.acquire()\n_try_get_data(fetch)"
    report = look(cuwhy, tmp_path, bare_python, body, ranks=1)
    (workers,) = odd_ones(report)
    assert (len(workers["pids"]), innermost(workers)) == (2, ("fetch", FIRST_LINE + 1))
    assert (report["verdict"], report["user_frame"]["function"]) == ("none", "fetch")


def test_py_spy_reads_a_job_that_was_started_without_cuwhy(cuwhy, tmp_path):
    with running(tmp_path, as_ranks(3, write_job(tmp_path, STRAGGLER)), 3) as job:
        report = cuwhy.json("explain", "--pid", job.pid)
    if "ptrace" in " ".join(report["warnings"]):
        pytest.skip("needs a machine with ptrace")
    assert (report["failure"]["ranks"], innermost(odd_ones(report)[0])) == ([2], ("upload", FIRST_LINE))


def test_without_py_spy_it_says_what_to_install(cuwhy, tmp_path, bare_python):
    with running(tmp_path, [bare_python, write_job(tmp_path, "dist.barrier()")[1]], 1) as job:
        report = cuwhy.json("explain", "--pid", job.pid, env=environment(PATH=PLAIN_PATH))
    assert not report["stacks"] and "pip install py-spy" in report["warnings"][0]


@as_root
def test_without_the_capability_it_says_what_to_allow(cuwhy, tmp_path):
    with running(tmp_path, write_job(tmp_path, "dist.barrier()"), 1) as job:
        command = [
            "setpriv",
            "--bounding-set=-sys_ptrace",
            cuwhy.path,
            "explain",
            "--json",
            "--pid",
            str(job.pid),
        ]
        path = f"{Path(sys.executable).parent}:{PLAIN_PATH}"
        done = subprocess.run(command, capture_output=True, env=environment(PATH=path), timeout=PATIENCE)
    assert "--cap-add SYS_PTRACE" in " ".join(json.loads(done.stdout)["warnings"])


def test_a_look_cuts_no_native_sleep_short(cuwhy, tmp_path, bare_python):
    body = """threading.Thread(target=dist.barrier, daemon=True).start()
ctypes.CDLL(None).sleep(600); os.kill(0, 9)"""
    assert look(cuwhy, tmp_path, bare_python, body, ranks=1)["stacks"]


def test_looks_do_not_crash_threads_that_run(cuwhy):
    # Without the hook's guard, faulthandler does.
    code = """import os, subprocess, sys, threading, time
def same(x): return x
def work():
    for _ in range(60_000): list(map(same, range(100)))
threads = [threading.Thread(target=work) for _ in range(3)]
asking = f"import os, time\\nwhile True: os.kill({os.getpid()}, 23); time.sleep(0.0003)"
asker = subprocess.Popen([sys.executable, "-S", "-c", asking], stderr=subprocess.DEVNULL)
for thread in threads: thread.start()
for thread in threads: thread.join()
asker.kill(); print(os.listdir(os.environ["CUWHY_STACKS"]))"""
    done = cuwhy.run("run", sys.executable, "-c", code)
    assert (done.returncode, done.err, ".look" in done.out) == (0, "", True)


def test_the_job_finds_its_python_as_it_left_it(cuwhy, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('their own')")
    code = """import faulthandler, os, signal, sys
print(sys.path, sys.modules["sitecustomize"], faulthandler.is_enabled(), os.listdir("/proc/self/fd"))
print([signal.getsignal(number) for number in (6, 11, 23)], "ctypes" in sys.modules)"""
    command, variables = [sys.executable, "-c", code], environment(PYTHONPATH=tmp_path)
    alone = subprocess.run(command, capture_output=True, text=True, env=variables, input="")
    watched = cuwhy.run("run", *command, env=variables)
    assert (watched.out, watched.err) == (alone.stdout, "") and alone.stdout.startswith("their own")


@pytest.mark.parametrize(
    "options, variables, printed",
    [
        ([], {}, "hook 2000"),
        ([], {"TORCH_FR_BUFFER_SIZE": 0}, "hook 0"),
        ([], {"TORCH_NCCL_TRACE_BUFFER_SIZE": 9}, "hook"),
        ([], {"HOME": "/proc/none", "XDG_CACHE_HOME": "/proc/none"}, "hook 2000"),
        (["--no-stacks"], {}, ""),
    ],
)
def test_what_run_switches_on(cuwhy, options, variables, printed):
    script = 'test -f "${PYTHONPATH%%:*}/_cuwhy_hook.py" && hook=hook; echo $hook $TORCH_FR_BUFFER_SIZE'
    assert cuwhy.run("run", *options, "sh", "-c", script, env=environment(**variables)).out.strip() == printed


@pytest.mark.parametrize("flags", [[], ["-X", "faulthandler"]], ids=["plain", "with its own handler"])
def test_a_crash_comes_with_its_line_and_library(cuwhy, tmp_path, flags):
    library = build_library("void decode(void) { *(volatile int*)0 = 1; }", tmp_path / "libpicture.so")
    gpu_library = build_library("int unused;", tmp_path / "libcudnn.so.9")
    body = f"ctypes.CDLL('{gpu_library}'); time.sleep(2)\n"
    body += f"def load(): ctypes.CDLL('{library}').decode()\nload()"
    python, script = write_job(tmp_path, body)
    done = watch(cuwhy, tmp_path, [python, *flags, script])
    (crash,) = done.report["stacks"]
    assert (done.returncode, crash["library"], innermost(crash)) == (
        -signal.SIGSEGV,
        str(library),
        ("load", FIRST_LINE + 1),
    )
    assert (done.report["diagnoses"], done.report["action"]) == ([], "fix-program")
    assert done.report["user_frame"]["function"] == "load"
    assert done.err.count("Fatal Python error") == len(flags) // 2


@pytest.mark.parametrize(
    "code, status",
    [("abort();", -signal.SIGABRT), ("volatile char own[999]; go(); own[0] = 1;", -signal.SIGSEGV)],
    ids=["abort", "stack overflow"],
)
def test_a_crash_in_a_library_that_needs_cuda_is_diagnosed(cuwhy, tmp_path, code, status):
    cuda = build_library("int unused;", tmp_path / "libcudart.so.12")
    source = f"#include <stdlib.h>\nvoid go(void) {{ {code} }}"
    library = build_library(source, tmp_path / "_C.so", "-Wl,--no-as-needed", cuda, f"-Wl,-rpath,{tmp_path}")
    done = watch(cuwhy, tmp_path, write_job(tmp_path, f"ctypes.CDLL('{library}').go()"))
    assert (done.returncode, done.report["stacks"][0]["library"]) == (status, str(library))
    assert done.leader["confidence"] == "possible"


def test_a_worker_that_crashes_is_no_lack_of_memory(cuwhy, tmp_path):
    body = "print('using cuda')\ndef fetch(): ctypes.string_at(0)\n_try_get_data(fetch)"
    done = watch(cuwhy, tmp_path, write_job(tmp_path, body))
    assert (done.returncode, done.report["diagnoses"]) == (1, [])
    assert (done.report["user_frame"]["function"], done.report["stacks"][0]["who"]) == (
        "fetch",
        "2 loader workers",
    )


def test_a_childs_crash_does_not_hide_the_jobs_own_error(cuwhy, tmp_path):
    body = "if os.fork() == 0: ctypes.string_at(0)\nos.wait(); raise KeyError('label')"
    report = watch(cuwhy, tmp_path, write_job(tmp_path, body)).report
    assert (report["failure"]["text"], report["user_frame"]["line"]) == ("KeyError: 'label'", FIRST_LINE + 1)


@as_root
def test_an_ordinary_user_needs_nothing_else(cuwhy):
    folder = Path(subprocess.check_output([*AS_NOBODY, "mktemp", "-d", "-p", "/tmp"], text=True).strip())
    try:
        script = write_job(folder, "def load(): ctypes.string_at(0)\nload()")[1]
        command = [*AS_NOBODY, shutil.copy(cuwhy.path, folder), "run", "--json", "/usr/bin/python3", script]
        done = subprocess.run(
            command, capture_output=True, cwd=folder, env=environment(HOME=folder), timeout=PATIENCE
        )
    finally:
        shutil.rmtree(folder)
    assert json.loads(done.stderr)["user_frame"]["function"] == "load"


def test_a_rank_that_is_at_work_through_a_stall_is_named_without_a_cause(cuwhy, tmp_path, bare_python):
    body = "print(flush=True)\nif rank == 1: os.system('exec yes >/dev/null')\ndist.all_reduce()"
    command = as_ranks(3, [bare_python, write_job(tmp_path, body)[1]])
    path = tmp_path / "report.json"
    with running(tmp_path, [cuwhy.path, "run", "--stall", "2s", "--report", path, "--", *command], 3):
        wait_for(lambda: '"odd": true' in path.read_text() and path.read_text().endswith("}\n"))
        report = json.loads(path.read_text())
    assert (report["diagnoses"], report["failure"]["ranks"]) == ([], [1])


def test_a_wait_for_an_asynchronous_collective_counts_as_one(cuwhy, tmp_path, bare_python):
    body = "lock = threading.Lock(); lock.acquire()\n"
    body += "if rank == 0: time.sleep(600)\nlock.acquire()  # work.wait(limit)"
    report = look(cuwhy, tmp_path, bare_python, body)
    assert (report["failure"]["ranks"], report["diagnoses"][0]["confidence"]) == ([0], "likely")


def test_a_look_does_not_end_a_pause(cuwhy, tmp_path, bare_python):
    report = look(cuwhy, tmp_path, bare_python, "import signal; signal.pause()", ranks=1)
    assert (report["verdict"], "hook of `run` gave no answer" in report["warnings"][0]) == ("none", True)


def test_a_script_that_adds_to_an_empty_path_still_gets_the_working_folder(cuwhy, tmp_path):
    (tmp_path / "tools").mkdir()
    (tmp_path / "model.py").touch()
    (tmp_path / "tools/train.py").write_text("import model")
    variables = {name: value for name, value in environment().items() if name != "PYTHONPATH"}
    for path, status in [("$PYTHONPATH:/opt", 0), ("${PYTHONPATH:-.}", 1)]:
        script = f"PYTHONPATH={path} {sys.executable} tools/train.py"
        done = cuwhy.run("run", "sh", "-c", script, env=variables, cwd=tmp_path)
        assert (done.returncode, "--no-stacks" in done.err) == (status, bool(status))


def test_a_crash_stays_one_while_another_thread_holds_the_loaders_lock(cuwhy, tmp_path):
    body = """visit = ctypes.CFUNCTYPE(ctypes.c_int)(lambda: time.sleep(600))
threading.Thread(target=ctypes.CDLL(None).dl_iterate_phdr, args=(visit, None)).start()
time.sleep(0.5); ctypes.string_at(0)"""
    done = watch(cuwhy, tmp_path, write_job(tmp_path, body))
    assert (done.returncode, done.report["user_frame"]["line"]) == (-signal.SIGSEGV, FIRST_LINE + 2)


def test_a_childs_crash_is_not_why_a_job_gave_up_later(cuwhy, tmp_path):
    report = watch(
        cuwhy, tmp_path, write_job(tmp_path, "if os.fork() == 0: os.abort()\nos.wait(); sys.exit(3)")
    ).report
    assert ("failure" in report, odd_ones(report), len(report["stacks"])) == (False, [], 1)


def test_a_look_at_a_watched_job_leaves_out_its_watchers(cuwhy, tmp_path, bare_python):
    notes = " ".join(look(cuwhy, tmp_path, bare_python, "time.sleep(600)", ranks=1)["notes"])
    assert "(python)" in notes and "(cuwhy)" not in notes and "(bystander)" not in notes


COPY = "def copy():\n    while True: open(os.devnull, 'wb', 0).write(bytes(99_999)); time.sleep(0.1)\n"
COPY += """def fetch():
    import socket
    near, far = socket.socketpair()
    def serve():
        while True: far.send(b"."); time.sleep(0.1)
    threading.Thread(target=serve).start()
    while True: near.recv(1)
"""
AT_WORK_AT_ONE_LINE = {
    "a thread's download": "thread = threading.Thread(target=fetch); thread.start(); thread.join()",
    "a child's download": "os.wait() if os.fork() else fetch()",
    "a loop that sleeps": "copy()",
    "another thread": "thread = threading.Thread(target=copy); thread.start(); thread.join()",
    "a Python child": "os.wait() if os.fork() else copy()",
    "a shell's children": "os.system('while true; do head -c 99999 /dev/zero >/dev/null; sleep 0.1; done')",
}


@pytest.mark.parametrize("work", AT_WORK_AT_ONE_LINE)
def test_a_rank_that_is_at_work_at_one_line_is_no_hang(cuwhy, tmp_path, bare_python, work):
    body = f"{COPY}if rank == 0: {AT_WORK_AT_ONE_LINE[work]}\ndist.all_reduce()"
    report = look(cuwhy, tmp_path, bare_python, body)
    assert (report["verdict"], odd_ones(report)[0]["ranks"]) == ("none", [0])
    assert "perhaps only slow" in report["notes"][0]
    assert [group["who"] for group in report["stacks"][2:]] in ([], ["a child of rank 0"])


def test_a_waiting_ranks_other_threads_do_not_hide_a_hang(cuwhy, tmp_path, bare_python):
    report = look(
        cuwhy,
        tmp_path,
        bare_python,
        f"{COPY}if rank == 0: threading.Thread(target=copy).start()\n{STRAGGLER}",
    )
    assert (report["failure"]["ranks"], report["diagnoses"][0]["confidence"]) == ([2], "likely")


def test_ranks_that_poll_are_the_odd_ones_and_may_yet_go_on(cuwhy, tmp_path, bare_python):
    report = look(cuwhy, tmp_path, bare_python, "while rank > 0: time.sleep(0.4)\ndist.barrier()")
    assert (report["verdict"], [group["ranks"] for group in odd_ones(report)]) == ("none", [[1, 2]])


@pytest.mark.parametrize("second", ["copy()", "time.sleep(0.4)"])
def test_a_rank_that_is_first_at_a_barrier_is_not_blamed(cuwhy, tmp_path, bare_python, second):
    body = f"{COPY}def go_on(): copy() if rank == 1 else {second}\nwhile rank > 0: go_on()\ndist.barrier()"
    report = look(cuwhy, tmp_path, bare_python, body)
    odd_ranks = sorted(rank for group in odd_ones(report) for rank in group["ranks"])
    assert (report["verdict"], odd_ranks) == ("none", [1, 2])


def test_nor_is_it_when_one_of_the_rest_pauses(cuwhy, tmp_path, bare_python):
    body = f"{COPY}if rank == 1: time.sleep(600)\nif rank > 1: copy()\ndist.barrier()"
    report = look(cuwhy, tmp_path, bare_python, body, ranks=5)
    odd_ranks = sorted(rank for group in odd_ones(report) for rank in group["ranks"])
    assert (report["verdict"], odd_ranks) == ("none", [1, 2, 3, 4])
    assert "ranks 2-4 are still at work" in report["notes"][0]


def test_ranks_that_compute_while_one_waits_at_a_barrier_are_no_failure(cuwhy, tmp_path, bare_python):
    body = "import hashlib\nif rank > 0: hashlib.pbkdf2_hmac('sha256', b'', b'', 10**9)\ndist.barrier()"
    report = look(cuwhy, tmp_path, bare_python, body)
    assert (report["verdict"], "failure" in report) == ("none", False)
    assert "rank 0 " in report["notes"][0] and "`barrier`" in report["notes"][0]


def test_a_hang_at_exit_shows_a_thread_that_is_left(cuwhy, tmp_path, bare_python):
    body = "def logger(): time.sleep(600)\nthreading.Thread(target=logger).start()"
    (group,) = look(cuwhy, tmp_path, bare_python, body, ranks=1)["stacks"]
    assert group["state"].startswith("exiting") and innermost(group) == ("logger", FIRST_LINE)


@pytest.mark.parametrize("is_shared_memory", [False, True])
def test_a_bus_error_is_told_by_what_it_touched(cuwhy, tmp_path, is_shared_memory):
    path = tmp_path / "tokens.bin"
    opened = "os.memfd_create('batch')" if is_shared_memory else f"os.open('{path}', os.O_RDWR | os.O_CREAT)"
    body = f"""import mmap; print('using cuda', flush=True); file = {opened}
os.truncate(file, 9999); data = mmap.mmap(file, 9999); os.truncate(file, 0)
data[5000]"""
    report = watch(cuwhy, tmp_path, ["bash", "-c", '"$@"; exit', "sh", *write_job(tmp_path, body)]).report
    leaders = report["diagnoses"][:1]
    assert [one["cause"] for one in leaders] == ["host-memory"] * is_shared_memory
    assert (str(path) in " ".join(report["notes"])) != is_shared_memory
    assert [*leaders, report][0]["user_frame"]["line"] == FIRST_LINE + 2


def test_a_monitors_loop_does_not_excuse_a_deadlock(cuwhy, tmp_path, bare_python):
    body = """lock = threading.Lock(); lock.acquire()
if rank == 0: monitor = os.popen("while sleep 0.3; do :; done"); lock.acquire()
dist.barrier()"""
    report = look(cuwhy, tmp_path, bare_python, body)
    assert (report["failure"]["ranks"], report["diagnoses"][0]["confidence"]) == ([0], "likely")


def test_an_uncaught_native_exception_is_shown_at_its_own_line(cuwhy, tmp_path):
    body = """if os.fork() == 0:
    print("terminate called after throwing an instance of 'std::runtime_error'", file=sys.stderr); os.abort()
os.wait(); raise RuntimeError("[gloo/transport/tcp/pair.cc:534] Connection closed by peer [127.0.0.1]:2")"""
    report = watch(cuwhy, tmp_path, write_job(tmp_path, body)).report
    assert [*report["diagnoses"], report][0]["user_frame"]["line"] == FIRST_LINE + 1
