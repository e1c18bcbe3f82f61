"""Whatever stops `fix` or `undo`, each file is whole, old or new, and the next run recovers."""

import os
import re
import resource
import shutil
import subprocess
from collections import Counter

import pytest
from caffe_models import BROKEN, FIXED
from skips import skip_unless_machine_has

CALLS = "openat,write,fsync,fchmod,flock,close,?mkdir,?mkdirat,?rename,?renameat,renameat2,?unlink,?unlinkat"
FIX = ["fix", "--yes", "a", "b"]


class Bench:
    def __init__(self, top, program):
        self.top, self.program, self.work = top, program, top / "work"
        # LeakSanitizer cannot run under a tracer.
        self.env = {"HOME": str(top), "XDG_STATE_HOME": str(top / "state"), "ASAN_OPTIONS": "detect_leaks=0"}

    def reset(self, fixed=False):
        for folder in self.work, self.top / "state":
            shutil.rmtree(folder, ignore_errors=True)
        self.work.mkdir()
        for name in "ab":
            (self.work / name).write_bytes(BROKEN)
        if fixed:
            assert self.run(FIX).returncode == 0

    def run(self, arguments, before=(), **options):
        command = [*before, self.program, *arguments]
        return subprocess.run(
            command, cwd=self.work, env=self.env, capture_output=True, timeout=120, **options
        )

    def traced(self, arguments, *options):
        return self.run(arguments, [shutil.which("strace"), "-qq", "-o", self.top / "trace", *options])

    def steps(self, arguments):
        """Each system call from the first touch of the journal on, as its name and its count."""
        assert self.traced(arguments, "-e", f"trace={CALLS}").returncode == 0
        seen, steps = Counter(), []
        for line in (self.top / "trace").read_text().splitlines():
            call = re.match(r"\w+", line)[0]
            seen[call] += 1
            if steps or "/state" in line:
                steps.append((call, seen[call]))
        return steps

    def contents(self):
        return [(self.work / name).read_bytes() for name in "ab"]

    def assert_recovers(self, step):
        assert set(self.contents()) <= {BROKEN, FIXED}, step
        assert self.run(["undo"]).returncode == 0, step
        assert self.contents() == [BROKEN, BROKEN], step
        assert sorted(os.listdir(self.work)) == ["a", "b"], step
        assert self.run(FIX).returncode == 0, step
        assert self.contents() == [FIXED, FIXED], step


@pytest.fixture
def bench(tmp_path, cuwhy):
    bench = Bench(tmp_path, cuwhy.path)
    bench.reset()
    return bench


@pytest.fixture
def tracer():
    if not shutil.which("strace"):
        pytest.skip("needs strace")
    skip_unless_machine_has("ptrace", subprocess.run(["strace", "-o", os.devnull, "true"]).returncode == 0)


@pytest.mark.parametrize("arguments", [FIX, ["undo"]], ids=["fix", "undo"])
def test_a_kill_at_every_step(bench, tracer, arguments):
    bench.reset(fixed=arguments != FIX)
    steps = bench.steps(arguments)
    assert len(steps) > 20
    halfway = 0
    for call, count in steps:
        bench.reset(fixed=arguments != FIX)
        assert bench.traced(arguments, "-e", f"inject={call}:signal=KILL:when={count}").returncode == -9
        halfway += len(set(bench.contents())) == 2
        bench.assert_recovers((call, count))
    assert halfway > 0


@pytest.mark.parametrize("arguments", [FIX, ["undo"]], ids=["fix", "undo"])
def test_no_space_at_every_step(bench, tracer, arguments):
    bench.reset(fixed=arguments != FIX)
    wanted = FIXED if arguments == FIX else BROKEN
    failures = 0
    for call, count in bench.steps(arguments):
        if call == "close":
            continue
        bench.reset(fixed=arguments != FIX)
        done = bench.traced(arguments, "-e", f"inject={call}:error=ENOSPC:when={count}")
        assert done.returncode > 0 or bench.contents() == [wanted, wanted], (call, count)
        failures += b"No space left" in done.stdout + done.stderr
        bench.assert_recovers((call, count))
    assert failures > 5


def test_a_disk_that_is_really_full(bench):
    unshared = subprocess.run(["unshare", "-rm", "true"], capture_output=True)
    skip_unless_machine_has("mount namespaces", unshared.returncode == 0)
    script = """
        mkdir disk && mount -t tmpfs -o size=64k none disk && cp a disk/a || exit 9
        cat /dev/zero > disk/filler
        "$0" fix --yes disk/a; echo "status $?"
        cmp a disk/a && ls -A disk
        XDG_STATE_HOME=$PWD/disk/state "$0" fix --yes b; echo "status $?"
    """
    bench.env["PATH"] = os.environ["PATH"]
    said = bench.run([], ["unshare", "-rm", "sh", "-c", script]).stdout.decode()
    assert "disk/a: No space left on device\nstatus 1\na\nfiller\n" in said
    assert "journal for undo cannot be written" in said and said.endswith("status 1\n")
    (bench.work / "disk").rmdir()
    bench.assert_recovers("full disk")


def test_a_limit_on_file_size(bench):
    done = bench.run(FIX, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert (done.returncode, bench.contents()) == (1, [BROKEN, BROKEN])
    bench.assert_recovers("size limit")


@pytest.mark.parametrize("journals", [1, 2])
def test_fixes_at_once(bench, journals):
    homes = [{**bench.env, "XDG_STATE_HOME": str(bench.top / f"state/{i % journals}")} for i in range(4)]
    options = {
        "cwd": bench.work,
        "stdin": subprocess.PIPE,
        "stdout": subprocess.DEVNULL,
        "stderr": subprocess.PIPE,
    }
    for _ in range(5):
        bench.reset()
        runs = [subprocess.Popen([bench.program, "fix", "a", "b"], env=home, **options) for home in homes]
        for run in runs:
            assert run.stderr.read(4) == b"Make"  # all have planned from the old files
        for run in runs:
            run.stdin.write(b"y\n")
            run.stdin.flush()
        for run in runs:
            run.communicate(timeout=60)
        assert ([run.returncode for run in runs], bench.contents()) == ([0] * 4, [FIXED, FIXED])
        for home in homes[:journals]:
            assert subprocess.run([bench.program, "undo"], env=home).returncode == 0
        assert bench.contents() == [BROKEN, BROKEN]
        assert not list(bench.top.rglob("*.entry"))


def test_an_edit_made_while_cuwhy_asks_is_kept(bench):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    run = subprocess.Popen([bench.program, "fix", "a", "b"], cwd=bench.work, env=bench.env, **pipes)
    assert run.stderr.read(4) == b"Make"
    (bench.work / "a").write_bytes(b"# mine\n")
    assert b"it changed while" in run.communicate(b"y\n", timeout=60)[0]
    assert (run.returncode, bench.contents()) == (1, [b"# mine\n", FIXED])
    assert bench.run(["undo"]).returncode == 0
    assert bench.contents() == [b"# mine\n", BROKEN]
