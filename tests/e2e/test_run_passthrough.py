"""A healthy job cannot tell that it is watched."""

import os
import random
import signal
import subprocess
from pathlib import Path

import pytest
from skips import needs_machine_with
from watching import (
    PATIENCE,
    can_run,
    children_of,
    environment,
    has_ended,
    python,
    read_until,
    started,
    status_of,
    wait_for,
)

COUNT_SIGNALS = """
import os, signal, sys
reader, writer = os.pipe()
os.set_blocking(writer, False)
signal.set_wakeup_fd(writer)
for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2:
    signal.signal(number, lambda *_: None)
print("ready")
while (number := os.read(reader, 1)[0]) != signal.SIGUSR2:
    print("got", number)
"""


def test_bytes_pass_unchanged_and_nothing_is_added(cuwhy):
    data = random.Random(1).randbytes(3 << 20)
    copy = python(
        "import sys; d=sys.stdin.buffer.read(); sys.stdout.buffer.write(d); sys.stderr.buffer.write(d[::-1])"
    )
    copy.remove("-u")
    done = subprocess.run([cuwhy.path, "run", "--", *copy], input=data, capture_output=True)
    assert (done.returncode, done.stdout == data, done.stderr == data[::-1]) == (0, True, True)


def test_streams_that_share_a_file_keep_their_order(cuwhy):
    job = python("import os\nfor i in range(2000): os.write(1 + i % 2, b'%d\\n' % i)")
    done = subprocess.run(
        [cuwhy.path, "run", *job], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert done.stdout.split() == [str(i) for i in range(2000)]


@pytest.mark.parametrize("separator", [["--"], []])
def test_arguments_reach_the_job_as_they_are(cuwhy, separator):
    words = ["[a,b]", "", "--", "--verify", "-h", "a b", "++", "--report=x"]
    done = cuwhy.run("run", "--stall", "1h", "--reruns=3", *separator, "printf", "<%s>", *words)
    assert done.out == "".join(f"<{word}>" for word in words)


@pytest.mark.parametrize(
    "script, status", [("exit 3", 3), ("exit 255", 255), ("kill -TERM $$", -15), ("kill -SEGV $$", -11)]
)
def test_the_ending_is_the_jobs(cuwhy, script, status):
    assert cuwhy.run("run", "--", "sh", "-c", script).returncode == status


@pytest.mark.parametrize(
    "arguments, status, words",
    [
        (["--", "no-such-program"], 127, "no-such-program: No such file"),
        (["--", "/etc/passwd"], 126, "Permission denied"),
        ([], 125, "no command"),
        (["--bogus", "--", "echo", "ran"], 125, "--bogus"),
        (["--stall", "soon", "--", "echo", "ran"], 125, "'soon' is not a time"),
        (["--reruns", "1", "--", "echo", "ran"], 125, "the control"),
        (["--side-logs", "blas", "--", "echo", "ran"], 125, "'blas'"),
        (["--gpu", "voodoo", "--", "echo", "ran"], 125, "voodoo"),
        (["--report", "/no/folder/r.json", "--", "echo", "ran"], 125, "/no/folder/r.json"),
    ],
)
def test_a_job_that_cannot_start(cuwhy, arguments, status, words):
    done = cuwhy.run("run", *arguments)
    assert (done.returncode, done.out) == (status, "")
    assert words in done.err


def test_the_job_inherits_what_cuwhy_did(cuwhy):
    look = (
        "grep -E 'Sig(Blk|Ign)' /proc/self/status; ls /proc/self/fd; env | grep -v ^_= | sort; echo third >&3"
    )
    wrapper = 'trap "" HUP; exec "$@" 3>&1 <&-'
    outputs = [
        subprocess.run(
            ["sh", "-c", wrapper, "sh", *prefix, "sh", "-c", look], capture_output=True
        ).stdout.splitlines()
        for prefix in ([], [cuwhy.path, "run", "--side-logs", "none", "--no-stacks"])
    ]
    assert sorted(outputs[0]) == sorted(outputs[1])


def test_the_status_survives_an_ignored_sigchld(cuwhy):
    ignore = lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # noqa: E731
    assert cuwhy.run("run", "sh", "-c", "exit 7", preexec_fn=ignore).returncode == 7


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_each_signal_arrives_once(cuwhy, send):
    with started(cuwhy.path, "run", *python(COUNT_SIGNALS)) as run:
        read_until(run.stdout.fileno(), "ready\n")
        for number in signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGUSR1:
            send(run.pid, number)
            assert read_until(run.stdout.fileno(), "\n") == f"got {number.value}\n"
        os.kill(run.pid, signal.SIGUSR2)
        assert run.communicate(timeout=PATIENCE) == (b"", b"")
        assert run.returncode == 0


def test_a_job_that_left_the_group_still_gets_its_signals(cuwhy):
    with started(
        cuwhy.path, "run", *python("import os, time; os.setpgrp(); print('ready'); time.sleep(99)")
    ) as run:
        read_until(run.stdout.fileno(), "ready\n")
        os.killpg(run.pid, signal.SIGTERM)
        assert run.communicate(timeout=PATIENCE) == (b"", b"")
        assert run.returncode == -signal.SIGTERM


def test_signals_pass_while_the_output_is_blocked(cuwhy):
    with started(cuwhy.path, "run", "yes") as run:
        read_until(run.stdout.fileno(), "y")
        job = children_of(run.pid)["yes"]
        run.terminate()
        wait_for(lambda: has_ended(job))


def test_a_closed_pipe_reaches_the_job(cuwhy):
    with started(cuwhy.path, "run", "yes") as run:
        run.stdout.close()
        assert run.wait(PATIENCE) == -signal.SIGPIPE
        assert run.stderr.read() == b""


def test_a_full_disk_is_told_and_the_job_goes_on(cuwhy):
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [cuwhy.path, "run", "sh", "-c", "echo a; echo b"], stdout=full, stderr=subprocess.PIPE
        )
    assert (done.returncode, done.stderr.count(b"No space left")) == (125, 1)
    assert b"the job ended well, but" in done.stderr


def test_a_failed_job_keeps_its_status_on_a_full_disk(cuwhy):
    with open("/dev/full", "w") as full:
        assert subprocess.run([cuwhy.path, "run", "sh", "-c", "echo a; exit 3"], stdout=full).returncode == 3


def test_a_daemon_neither_holds_cuwhy_up_nor_loses_its_output(cuwhy):
    with started(cuwhy.path, "run", "sh", "-c", "exec 3<&0; (read word <&3; echo $word) &") as run:
        assert run.wait(PATIENCE) == 0
        assert run.communicate(b"late\n", timeout=PATIENCE) == (b"late\n", b"")


def test_killing_cuwhy_leaves_nothing_running(cuwhy, tmp_path):
    with started(
        cuwhy.path, "run", "sh", "-c", "echo ready; exec sleep 99", env=environment(TMPDIR=tmp_path)
    ) as run:
        read_until(run.stdout.fileno(), "ready")
        children = children_of(run.pid)
        run.kill()
        wait_for(lambda: all(map(has_ended, children.values())))


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP])
def test_the_job_outlives_its_analysis(cuwhy, fate):
    with started(cuwhy.path, "run", "sh", "-c", "echo ready; read go; head -c 30000000 /dev/zero") as run:
        read_until(run.stdout.fileno(), "ready\n")
        os.kill(children_of(run.pid)[Path(cuwhy.path).name], fate)
        out, err = run.communicate(b"\n", timeout=PATIENCE)
        assert (run.returncode, len(out), err) == (0, 30_000_000, b"")


def test_memory_does_not_grow_with_the_output(cuwhy):
    burst = "yes 'step 100 loss 0.25 and some more words' | head -c 40000000; echo done >&2; read go"
    variables = environment(ASAN_OPTIONS="quarantine_size_mb=1")
    with started(
        cuwhy.path, "run", "sh", "-c", f"{burst}; {burst}", stdout=subprocess.DEVNULL, env=variables
    ) as run:
        sizes = []
        for _ in range(2):
            read_until(run.stderr.fileno(), "done\n")
            own = [run.pid, children_of(run.pid)[Path(cuwhy.path).name]]
            sizes.append(sum(int(status_of(pid)["VmRSS"].split()[0]) for pid in own))
            run.stdin.write(b"\n")
        assert sizes[1] - sizes[0] < 20_000


def test_no_file_is_left_behind(cuwhy, tmp_path):
    cuwhy.run("run", "sh", "-c", 'echo x > "$CUDA_LOG_FILE"; exit 1', env=environment(TMPDIR=tmp_path))
    assert list(tmp_path.iterdir()) == []


NAMESPACE = ["unshare", "--user", "--map-root-user", "--pid", "--fork", "--mount-proc"]


@needs_machine_with("PID namespaces", can_run(*NAMESPACE, "true"))
class TestAsFirstProcess:
    def test_orphans_are_reaped(self, cuwhy):
        script = (
            "test $PPID = 1 && orphan=$(true & echo $!) && while test -e /proc/$orphan; do sleep 0.02; done"
        )
        assert (
            subprocess.run([*NAMESPACE, cuwhy.path, "run", "sh", "-c", script], timeout=PATIENCE).returncode
            == 0
        )

    def test_a_stop_request_ends_the_job(self, cuwhy):
        with started(*NAMESPACE, cuwhy.path, "run", "sh", "-c", "echo ready; exec sleep 99") as container:
            read_until(container.stdout.fileno(), "ready")
            (first,) = children_of(container.pid).values()
            os.kill(first, signal.SIGTERM)
            assert container.wait(PATIENCE) == 128 + signal.SIGTERM
