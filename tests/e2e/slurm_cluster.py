"""A real Slurm of four nodes, in network and process namespaces of its own."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import REPORT_SCHEMA, ROOT
from skips import skip_unless_machine_has

SLURM = Path(os.environ.get("CUWHY_SLURM", ROOT / "build/slurm"))
NODES = ["n1", "n2", "n3", "n4"]
UNSHARE = ["unshare", "--net", "--uts", "--pid", "--fork", "--mount-proc", "--kill-child"]
CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
PluginDir={plugins}
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/%n.pid
SlurmctldLogFile={folder}/controller.log
SlurmdLogFile={folder}/%n.log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
ReturnToService=2
KillWait=2
PartitionName=main Nodes=ALL Default=YES
PartitionName=urgent Nodes=ALL PriorityTier=10
"""


def skip_unless_available():
    if not (SLURM / "complete").exists():
        pytest.skip(f"Debian's Slurm is not unpacked in {SLURM}; ./dev test does that")
    if missing := [tool for tool in ("unshare", "nsenter", "ip") if not shutil.which(tool)]:
        pytest.skip(f"{missing[0]} is not installed")
    skip_unless_machine_has(
        "root and CAP_SYS_ADMIN, for Slurm's namespaces",
        os.geteuid() == 0 and subprocess.run([*UNSHARE, "true"], capture_output=True).returncode == 0,
    )


def wait_until(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.2)
    return result


class Cluster:
    def __init__(self, folder, cuwhy):
        self.folder, self.cuwhy = folder, cuwhy
        plugins = next(SLURM.glob("usr/lib/*/slurm-wlm"))
        nodes = [
            f"NodeName={n} NodeHostname=localhost NodeAddr=127.0.0.1 Port={7001 + i} CPUs=4"
            for i, n in enumerate(NODES)
        ]
        (folder / "slurm.conf").write_text(
            "\n".join(nodes) + CONFIGURATION.format(folder=folder, plugins=plugins)
        )
        (folder / "state").mkdir()
        self.environment = {
            "PATH": f"{SLURM}/usr/bin:{SLURM}/usr/sbin:{Path(cuwhy).parent}:/usr/bin:/bin:/usr/sbin:/sbin",
            "LD_LIBRARY_PATH": str(plugins),
            "SLURM_CONF": str(folder / "slurm.conf"),
            "HOME": str(folder),
        }

    def __enter__(self):
        # Slurm's look-up of addresses fails unless there is one besides 127.0.0.1.
        script = f"""
            set -e; hostname localhost; ip link set lo up; ip address add 127.0.0.2/8 dev lo
            slurmctld -D &
            for node in {" ".join(NODES)}; do slurmd -D -N $node -d {SLURM}/usr/sbin/slurmstepd & done
            touch up; wait"""
        with (self.folder / "daemons.log").open("w") as log:
            self.root = subprocess.Popen(
                [*UNSHARE, "sh", "-c", script],
                cwd=self.folder,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        try:
            wait_until((self.folder / "up").exists, "the namespace is up", 20)
            self.wait_until_idle()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.root.kill()  # and with its first process the kernel ends all of the namespace
        self.root.wait()

    def run(self, *command, cwd=None, **variables):
        return subprocess.run(
            ["nsenter", f"--net=/proc/{self.root.pid}/ns/net", *map(str, command)],
            cwd=cwd or self.folder,
            env=self.environment | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=600,
        )

    def output(self, *command, **options):
        done = self.run(*command, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def wait_until_idle(self):
        wait_until(
            lambda: self.run("sinfo", "-h", "-p", "main", "-o", "%D %T").stdout == "4 idle\n",
            "all nodes are idle",
        )

    def submit(self, folder, script, *options):
        (folder / "job.sh").write_text("#!/bin/bash\n" + script)
        return self.output("sbatch", "--parsable", *options, "job.sh", cwd=folder)

    def state(self, job):
        return self.output("squeue", "-h", "-t", "all", "-j", job, "-o", "%T")

    def wait_for_end(self, job, seconds=120):
        wait_until(
            lambda: self.state(job) not in ("PENDING", "RUNNING", "COMPLETING"), f"job {job} ends", seconds
        )
        return self.state(job)

    @contextlib.contextmanager
    def frozen(self, node):
        """The node's daemon stops answering, before the controller knows."""
        first = Path(f"/proc/{self.root.pid}/task/{self.root.pid}/children").read_text().split()[0]
        daemons = Path(f"/proc/{first}/task/{first}/children").read_text().split()
        (pid,) = [int(pid) for pid in daemons if f"-N\0{node}\0" in Path(f"/proc/{pid}/cmdline").read_text()]
        os.kill(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(pid, signal.SIGCONT)


@pytest.fixture(scope="module")
def slurm(cuwhy, tmp_path_factory):
    skip_unless_available()
    with Cluster(tmp_path_factory.mktemp("slurm"), cuwhy.path) as cluster:
        yield cluster


@pytest.fixture(autouse=True)
def leave_it_idle(slurm):
    yield
    slurm.run("scancel", "--user=root")
    slurm.wait_until_idle()


def report_of(slurm, *command, **options):
    done = slurm.run(*command, "--json", **options)
    assert done.returncode in (0, 1), done.stderr
    report = json.loads(done.stdout)
    REPORT_SCHEMA.validate(report)
    return report


def explain(slurm, job):
    return report_of(slurm, "cuwhy", "explain", "--job", job)


def start_sleeper(slurm, folder, *options):
    job = slurm.submit(
        folder,
        "srun sh -c 'echo using cuda; touch up$SLURM_PROCID; exec sleep 600'",
        "-N4",
        "--exclusive",
        *options,
    )
    wait_until(lambda: len(list(folder.glob("up*"))) == 4, "the job runs")
    return job
