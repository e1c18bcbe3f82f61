"""Causes real, harmless faults on this machine's GPU, and holds cuwhy's diagnoses against them.

It uses whichever of nvcc, PyTorch, JAX, CuPy and Numba it finds, and else the driver alone. It never resets
a GPU or changes a setting. If the GPU is idle, it fills its memory for some seconds. Exits with 0 if all
that could be tried passed, with 1 if not, and with 2 if there is no GPU.
"""

import argparse
import fnmatch
import json
import os
import signal
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import machine
from faults import FAULTS

from bench import HERE, Bench, Hung, Unfinished

DRIVER_RUNGS = ("driver", "init", "context", "memory", "kernel")


@dataclass
class Trial:
    name: str
    phase: str  # before, frameworks, shared, alone or after
    needs: tuple
    attempt: object  # takes the bench, and returns what went wrong
    outcome: str = "unfinished"
    remark: str = "the time was up"
    seconds: float = 0

    def conclude(self, outcome, remark):
        self.outcome, self.remark = outcome, " ".join(remark.split())
        if outcome in ("passed", "failed"):
            print(f"{outcome} {self.name} ({self.seconds:.0f} s) {self.remark}\n", end="", flush=True)

    def run(self, bench):
        start = time.monotonic()
        try:
            problem = self.attempt(bench)
        except Unfinished as error:
            return self.conclude("unfinished", str(error))
        except (Hung, OSError, ValueError, KeyError) as error:
            problem = f"no report: {error}"
        self.seconds = time.monotonic() - start
        return self.conclude("failed" if problem else "passed", problem)


def leader(report):
    return next((entry["cause"] for entry in report["diagnoses"]), report["verdict"])


def try_fault(fault, labels, bench):
    """The log alone may not tell the cause, but a witness must."""
    how = {"variables": fault.variables, "confined": fault.confined}
    cause = "none" if fault.cause == "healthy" else fault.cause
    from_outside = fault.variables or fault.confined or fault.neighbour
    basis = "open" if from_outside and cause != "none" else "derived"
    with bench.beside(fault.neighbour):
        alone = bench.run(f"trials/{fault.name}.log", fault.command, **how)
        as_meant = (alone.status == 0) == (fault.cause == "healthy")
        if as_meant and alone.text:
            bench.keep(f"cases/{cause}--{fault.name}.txt", alone.text)
            labels.append((f"{cause}--{fault.name}", cause, ",".join(fault.also) or "-", basis))
        watched, report = bench.watch(f"{fault.name}.run", fault.command, **how)
        if from_outside:
            bench.run(f"trials/{fault.name}.snapshot.json", "./cuwhy inspect --json", **how)
            bench.run(f"trials/{fault.name}.check.txt", "./cuwhy check", **how)
    if not as_meant:
        return f"the job itself ended with {alone.status}"
    if watched != alone.status:
        return f"it ends with {alone.status} alone and {watched} when watched"
    return "" if leader(report) in (cause, *fault.also) else f"{leader(report)} instead of {fault.cause}"


def try_proof(fault, bench):
    _, report = bench.watch(f"{fault.name}.verify", fault.command, "--verify", variables=fault.variables)
    found = [(entry["cause"], entry["confidence"]) for entry in report["diagnoses"][:1]]
    return "" if found == [(fault.cause, "proved")] else f"{found} instead of a proof of {fault.cause}"


def try_kernel_search(bench):
    _, report = bench.watch("kernel-search", "./kernels out-of-bounds", "--verify")
    found = [frame["function"] for group in report["stacks"] for frame in group["frames"]]
    return "" if found == ["fill"] else f"{found} instead of the kernel"


def try_memory_snapshot(bench):
    bench.run("trials/memory-snapshot.log", "python train.py snapshot_of_growth")
    report = json.loads(bench.run("trials/memory-snapshot.json", "./cuwhy explain --json growth.pickle").text)
    found = [(use["moment"], use["growth"] > 0) for use in report["memory"]]
    return "" if found == [("out-of-memory", True)] else f"{found} instead of growth up to a failure"


def try_check(name, options, rungs, variables, bench):
    done = bench.run(f"trials/{name}.json", f"./cuwhy check {options} --json", variables=variables)
    report = json.loads(done.text)
    if not rungs:  # the ladder is too slow to climb twice
        bench.run(f"trials/{name}.txt", f"./cuwhy check {options}")
    passed = {fact["value"] for fact in report["facts"] if fact["name"] == "live.passed"}
    if not passed >= set(rungs):
        return f"no pass for {', '.join(rung for rung in rungs if rung not in passed)}"
    return f"{leader(report)} on a machine that is taken to be healthy" if report["diagnoses"] else ""


def check(name, options="", phase="before", needs=(), rungs=(), variables=None):
    return Trial(name, phase, needs, partial(try_check, name, options, rungs, variables))


def all_trials(labels):
    yield check("check")
    yield check("check-node", "--node")
    yield check("check-live", "--live", rungs=DRIVER_RUNGS)
    yield check("check-live-torch", "--live", "frameworks", ("torch",), ("cublas", "cudnn", "torch"))
    yield check("check-live-jax", "--live", "frameworks", ("jax",), ("jax",), {"JAX_PLATFORMS": "cuda"})
    # The quick ones first, and proofs before their like, in case the time runs out.
    for fault in sorted(FAULTS, key=lambda fault: (fault.command.startswith("python t"), not fault.provable)):
        phase = "alone" if "whole-gpu" in fault.needs else "shared"
        yield Trial(fault.name, phase, fault.needs, partial(try_fault, fault, labels))
        if fault.provable:
            yield Trial(f"{fault.name}-proof", phase, fault.needs, partial(try_proof, fault))
    yield Trial(
        "kernel-search", "shared", ("gpu", "nvcc", "compute-sanitizer", "isolation"), try_kernel_search
    )
    yield Trial("memory-snapshot", "shared", ("gpu", "torch"), try_memory_snapshot)
    # The jobs' faults have left Xids in the kernel's log, and none of them is a reason to drain.
    yield check("check-node-after", "--node", "after", ("gpu",))


def run_trials(bench, trials):
    """Returns whether there is a GPU."""
    workers = max(2, min(8, len(os.sched_getaffinity(0)) // 2))
    start, end = time.monotonic(), bench.deadline

    def run_phase(phase, share, each=map):
        """Each phase ends at its share of the time, so that the later ones get theirs."""
        bench.deadline = start + (end - start) * share
        chosen = [trial for trial in trials if trial.phase == phase and trial.outcome != "skipped"]
        list(each(lambda trial: trial.run(bench), chosen))

    with ThreadPoolExecutor(workers) as pool:
        machine.survey(bench, pool)
        gpu = machine.describe_gpu(bench)
        run_phase("before", 0.6)
        # Where the GPU takes one process at a time, the jobs would shut each other out.
        each = map if gpu and gpu["compute_mode"] else pool.map
        needs = sorted({need for trial in trials for need in trial.needs})
        lacks = dict(zip(needs, each(lambda need: machine.lack_of(need, bench, gpu), needs)))  # noqa: B905
        for trial in trials:
            if lack := next(filter(None, map(lacks.get, trial.needs)), ""):
                trial.conclude("skipped", lack)
        run_phase("frameworks", 0.6)
        some_alone = any(trial.phase == "alone" and trial.outcome != "skipped" for trial in trials)
        run_phase("shared", 0.7 if some_alone else 0.96, each)
        run_phase("alone", 0.96)
        run_phase("after", 1)
    machine.record(bench, "dmesg.txt", machine.KERNEL_LOG)
    return gpu is not None


def table(*rows):
    return "".join("\t".join(row) + "\n" for row in rows)


def summarise(bench, trials, labels):
    rows = [(trial.name, trial.outcome, f"{trial.seconds:.1f}", trial.remark or "-") for trial in trials]
    bench.keep("trials.tsv", table(("trial", "outcome", "seconds", "remark"), *rows))
    if labels:
        bench.keep("cases/labels.tsv", table(("name", "cause", "also", "basis"), *sorted(labels)))
    left_out = Counter(
        (one.outcome, one.remark) for one in trials if one.outcome in ("skipped", "unfinished")
    )
    totals = Counter(trial.outcome for trial in trials)
    lines = [f"failed {trial.name}: {trial.remark}" for trial in trials if trial.outcome == "failed"]
    lines += [f"{count} {outcome}: {remark}" for (outcome, remark), count in sorted(left_out.items())]
    lines.append(", ".join(f"{totals[one]} {one}" for one in ("passed", "failed", "skipped", "unfinished")))
    bench.keep("summary.txt", "\n".join(lines) + "\n")
    print("", *lines, sep="\n")
    return not totals["failed"] and not totals["unfinished"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="a new folder for every log, report and snapshot")
    parser.add_argument("--seconds", type=float, default=540, help="the time for all of it; 540 by default")
    parser.add_argument("names", nargs="*", default=["*"], help="the trials to run, as shell patterns")
    arguments = parser.parse_args()
    labels = []
    trials = [one for one in all_trials(labels) if any(fnmatch.fnmatch(one.name, n) for n in arguments.names)]
    if not trials:
        parser.error("no trial has such a name")
    if arguments.keep and arguments.keep.exists():
        parser.error(f"{arguments.keep} exists already; name another folder with --keep")

    with tempfile.TemporaryDirectory(prefix="job-") as folder:
        cuwhy = os.environ.get("CUWHY", HERE.parents[1] / "build/release/cuwhy")
        kept = (arguments.keep or Path(folder, "kept")).resolve()
        bench = Bench(Path(folder), kept, cuwhy, arguments.seconds)
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            signal.signal(number, lambda *_: setattr(bench, "halted", "the suite was interrupted"))
        has_gpu = run_trials(bench, trials)
        all_well = summarise(bench, trials, labels)
    if arguments.keep:
        print(f"Everything is in {arguments.keep}.")
    sys.exit(int(not all_well) if has_gpu else 2)


if __name__ == "__main__":
    main()
