"""Real failures that need no GPU, and what only a witness knows of them."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from skips import needs_machine_with, skip_unless_machine_has
from watching import (
    CUDA,
    build_library,
    build_stand_in,
    can_run,
    compile_c,
    environment,
    facts,
    python,
    watch,
)

ASSERTION = (
    "Loss.cu:250: nll_loss_forward_reduce_cuda_kernel_2d: block: [0,0,0], thread: [0,0,0] "
    "Assertion `t >= 0 && t < n_classes` failed.\nRuntimeError: CUDA error: device-side assert triggered"
)
HOG = python("memory = b'x' * (400 << 20)")
has_driver = Path("/proc/driver/nvidia").exists()


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    return build_stand_in(tmp_path_factory.mktemp("driver"), "libcuda.so.1")


def loading(library):
    """The start of a job that has the library mapped for long enough to be seen."""
    return f"import ctypes, sys, time; library = ctypes.CDLL('{library}'); time.sleep(2); "


def failing_with(text):
    return python(f"import sys; print('step 1'); sys.exit({text!r})")


def test_the_diagnosis_follows_on_standard_error(cuwhy, tmp_path):
    done = watch(cuwhy, tmp_path, failing_with(ASSERTION))
    assert (done.returncode, done.out) == (1, "step 1\n")
    assert done.err.startswith(
        ASSERTION + "\n\ncuwhy: the job exited with status 1\nerror[index-out-of-range]"
    )
    assert done.leader["cause"] == "index-out-of-range"


def test_a_healthy_job_gets_an_empty_report_whatever_it_printed(cuwhy, tmp_path):
    (tmp_path / "report.json").write_text("stale" * 9999)
    done = watch(cuwhy, tmp_path, ["echo", ASSERTION])
    assert (done.returncode, done.err, done.report["verdict"]) == (0, "", "none")


def test_an_ordinary_error_is_not_blamed_on_the_machine(cuwhy, tmp_path):
    done = watch(cuwhy, tmp_path, python("open('missing.csv')"))
    assert done.report["verdict"] == "none"
    assert "no GPU failure" in done.err


def test_a_failure_at_the_end_of_a_flood_keeps_its_line(cuwhy, tmp_path):
    done = watch(cuwhy, tmp_path, ["sh", "-c", 'seq 300000; echo "$0"; exit 1', ASSERTION])
    assert (done.leader["cause"], done.report["failure"]["line"]) == ("index-out-of-range", 300001)


def test_buffered_progress_that_follows_the_error_is_no_recovery(cuwhy, tmp_path):
    code = """#include <stdio.h>
        int main(void) {
            for (int i = 0; i < 50; ++i) printf("epoch 1 step %d loss 0.25\\n", i);
            return fputs("CUDA error: an illegal memory access was encountered\\n", stderr);
        }"""
    program = compile_c(code, tmp_path / "program")
    done = watch(cuwhy, tmp_path, ["sh", "-c", '"$0" 2>&1', program])
    assert done.out.startswith("CUDA error") and done.report["verdict"] == "diagnosed"


def test_an_outlived_error_in_the_same_burst_stays_outlived(cuwhy, tmp_path):
    log = "CUDA error: out of memory\n" + "step 1 | loss 2.31\n" * 50
    job = failing_with(log + "RuntimeError: CUDA error: uncorrectable ECC error encountered")
    report = watch(cuwhy, tmp_path, job).report
    assert (report["diagnoses"][0]["cause"], report["action"]) == ("hardware-fault", "exclude-node")


def test_the_termination_message_is_short_and_plain(cuwhy, tmp_path):
    log = tmp_path / "termination-log"
    log.touch()
    inode = log.stat().st_ino
    watch(cuwhy, tmp_path, failing_with("\x1b[31m" + "é" * 900 + ASSERTION), "--termination-log", log)
    message = log.read_text()
    assert message.startswith("index-out-of-range (") and "\nfix: " in message
    assert len(message.encode()) <= 1024 and "\x1b" not in message and log.stat().st_ino == inode


@pytest.mark.parametrize(
    "wrapper, status", [([], -signal.SIGSEGV), (["sh", "-c", '"$@"; exit $?', "sh"], 139)]
)
def test_a_silent_segfault_names_the_libraries_that_were_loaded(cuwhy, tmp_path, wrapper, status):
    library = build_library("void crash(void) { *(volatile int*)0 = 1; }", tmp_path / "lib/libcudnn.so.9")
    job = python(loading(library) + "library.crash()")
    done = watch(cuwhy, tmp_path, wrapper + job)
    assert done.returncode == status
    assert (done.leader["cause"], done.leader["confidence"]) == ("library-conflict", "possible")
    assert str(library) in facts(done.report, "library.path")
    assert facts(done.report, "job.signal") == ["SIGSEGV"]


def test_a_stub_that_the_job_loads_by_itself_is_seen(cuwhy, tmp_path):
    stub = next(CUDA.glob("lib*/stubs/libcuda.so"), None)
    skip_unless_machine_has("the CUDA toolkit", stub)
    job = loading(stub) + "sys.exit('CUDA error: initialization error')"
    assert facts(watch(cuwhy, tmp_path, python(job)).report, "driver.library_kind") == ["stub"]


def test_a_segfault_without_gpu_code_is_told_but_not_diagnosed(cuwhy, tmp_path):
    program = compile_c("int main(void) { return *(volatile int*)0; }", tmp_path / "plain")
    done = watch(cuwhy, tmp_path, [program])
    assert done.report["verdict"] == "none"
    assert "SIGSEGV" in done.err and "no GPU library" in done.err


def test_a_kill_from_outside_is_not_taken_for_an_oom_kill(cuwhy, tmp_path):
    done = watch(cuwhy, tmp_path, ["sh", "-c", "kill -KILL $$"])
    assert (done.returncode, done.report["verdict"]) == (-signal.SIGKILL, "none")
    assert "SIGKILL" in done.err and "OOM killer" in done.err


@pytest.fixture
def small_cgroup():
    """One below ours, so that it only tightens the limits that we are under."""
    own = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    version_1 = "memory" in own
    parent = Path(
        "/sys/fs/cgroup/memory" + own["memory"] if version_1 else "/sys/fs/cgroup" + own.get("", "")
    )
    folder = parent / f"cuwhy-test-{os.getpid()}"
    limits = (
        ["memory.limit_in_bytes", "memory.swappiness"] if version_1 else ["memory.max", "memory.swap.max"]
    )
    skip_unless_machine_has("cgroups that a test may make", can_run("mkdir", folder))
    try:
        skip_unless_machine_has("the memory controller", all((folder / name).exists() for name in limits))
        (folder / limits[0]).write_text(str(256 << 20))
        (folder / limits[1]).write_text("0")
        yield folder
    finally:
        folder.rmdir()


HIDE_KERNEL_LOG = ["unshare", "--mount", "sh", "-c", 'mount --bind /dev/null /dev/kmsg && exec "$@"', "sh"]


@pytest.mark.parametrize("prefix", [[], HIDE_KERNEL_LOG], ids=["kernel log", "counters only"])
def test_a_real_oom_kill(cuwhy, tmp_path, small_cgroup, prefix):
    skip_unless_machine_has("mount namespaces", can_run(*prefix, "true"))
    enter = lambda: (small_cgroup / "cgroup.procs").write_text("0")  # noqa: E731
    report = tmp_path / "report.json"
    done = subprocess.run(
        [*prefix, cuwhy.path, "run", "--report", report, *HOG], preexec_fn=enter, capture_output=True
    )
    leader = json.loads(report.read_text())["diagnoses"][0]
    assert (done.returncode, leader["cause"], leader["confidence"]) == (
        -signal.SIGKILL,
        "host-memory",
        "certain",
    )
    assert b"256 MiB" in done.stderr


@pytest.mark.parametrize(
    "xid, cause",
    [
        ("79, pid='<unknown>', name=<unknown>, GPU has fallen off the bus.", "hardware-fault"),
        ("43, pid=4194000, name=another, Ch 00000008", None),
    ],
)
def test_only_new_xids_that_can_concern_the_job_count(cuwhy, tmp_path, driver, xid, cause):
    log, report = tmp_path / "kmsg", tmp_path / "report.json"
    log.write_text(
        "4,1,1,-;NVRM: Xid (PCI:0000:3b:00): 48, pid=1, name=old, An uncorrectable double bit error\n"
    )
    prefix = ["unshare", "--mount", "sh", "-c", f'mount --bind {log} /dev/kmsg && exec "$@"', "sh"]
    skip_unless_machine_has("mount namespaces", can_run(*prefix, "true"))
    line = f"4,2,2,-;NVRM: Xid (PCI:0000:3b:00): {xid}"
    job = loading(driver) + f"print({line!r}, file=open('{log}', 'a'))"
    subprocess.run(
        [*prefix, cuwhy.path, "run", "--report", report, *python(job + "; sys.exit(1)")], capture_output=True
    )
    result = json.loads(report.read_text())
    assert [diagnosis["cause"] for diagnosis in result["diagnoses"][:1]] == ([cause] if cause else [])
    assert facts(result, "xid") == (["79"] if cause else [])


class TestSideLogs:
    LOG = "echo '[CUDA][E] Returning 100 (CUDA_ERROR_NO_DEVICE) from cuInit' >> $CUDA_LOG_FILE"

    def test_they_speak_for_a_silent_job(self, cuwhy, tmp_path):
        done = watch(cuwhy, tmp_path, ["sh", "-c", self.LOG + "; exit 1"])
        assert done.report["failure"]["source"] == "cuda log"
        assert done.leader["confidence"] == "possible"

    def test_they_are_only_quoted_for_a_job_that_had_its_say(self, cuwhy, tmp_path):
        done = watch(cuwhy, tmp_path, ["sh", "-c", self.LOG + "; echo 3 tests did not pass; exit 1"])
        assert done.report["verdict"] == "none" and "CUDA_ERROR_NO_DEVICE" in done.err

    def test_they_do_not_outvote_the_jobs_own_error(self, cuwhy, tmp_path):
        done = watch(
            cuwhy, tmp_path, ["sh", "-c", self.LOG + '; exec "$@"', "sh", *python("open('missing.csv')")]
        )
        assert done.report["verdict"] == "none"

    def test_the_users_own_settings_stand(self, cuwhy):
        out = cuwhy.run("run", "env", env=environment(CUDNN_LOGLEVEL_DBG=3)).out
        assert "CUDNN_LOGLEVEL_DBG=3" in out and "CUDA_LOG_FILE=" in out
        assert not any(name in out for name in ["CUDNN_LOGDEST_DBG", "NCCL_DEBUG", "LD_DEBUG", "LD_PRELOAD"])

    def test_nccls_is_on_request(self, cuwhy):
        assert "NCCL_DEBUG_FILE=" in cuwhy.run("run", "--side-logs", "nccl", "env", env=environment()).out

    def test_other_nodes_are_not_sent_to_our_folder(self, cuwhy):
        assert "CUDA_LOG_FILE" not in cuwhy.run("run", "env", env=environment(SLURM_JOB_NUM_NODES=4)).out

    def test_a_large_one_is_emptied(self, cuwhy):
        script = """head -c 3000000 /dev/zero >> $CUDA_LOG_FILE
            while test $(wc -c < $CUDA_LOG_FILE) -gt 1048576; do sleep 0.05; done"""
        assert cuwhy.run("run", "timeout", "60", "sh", "-c", script, env=environment()).returncode == 0


@needs_machine_with("the CUDA toolkit, and no driver", shutil.which("nvcc") and not has_driver)
class TestWithTheRealRuntime:
    @pytest.fixture(scope="class")
    def program(self, tmp_path_factory):
        code = """#include <cuda_runtime_api.h>
            #include <stdio.h>
            int main(void) {
                int count, status = cudaGetDeviceCount(&count);
                fprintf(stderr, "%s\\n", cudaGetErrorString(status));
                return status;
            }"""
        libraries = next(CUDA.glob("lib*/libcudart.so")).parent
        flags = [f"-I{CUDA}/include", f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lcudart"]
        return compile_c(code, tmp_path_factory.mktemp("runtime") / "program", *flags)

    def test_no_driver_is_not_taken_for_an_old_one(self, cuwhy, tmp_path, program):
        done = watch(cuwhy, tmp_path, [program])
        assert "insufficient" in done.err
        assert done.leader["cause"] in ("no-gpu", "driver-missing")

    def test_a_stub_for_a_driver(self, cuwhy, tmp_path, program):
        (tmp_path / "libcuda.so.1").symlink_to(next(CUDA.glob("lib*/stubs/libcuda.so")))
        done = watch(cuwhy, tmp_path, [program], LD_LIBRARY_PATH=tmp_path)
        assert (done.returncode, done.leader["cause"]) == (34, "driver-library-mismatch")

    def test_it_refuses_the_stand_in(self, program, driver):
        assert subprocess.run([program], env=environment(LD_LIBRARY_PATH=driver.parent)).returncode != 0
