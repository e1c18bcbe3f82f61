"""Causes real, harmless faults on this machine's GPU, and holds cuwhy's diagnoses against them.

It needs only cuwhy ($CUWHY), nvcc and a Python with PyTorch. It fills the GPU's memory for some
seconds: run it where no one else is working.
"""

import argparse
import contextlib
import fnmatch
import importlib.util
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from faults import FAULTS

HERE = Path(__file__).resolve().parent
RUNGS = {"driver", "init", "context", "memory", "kernel", "cublas", "cudnn", "torch"}
PACKAGES = {
    "jax": ["*jax*"],
    "cupy": ["cupy-*"],
    "numba": ["numba-*"],
    "triton": ["triton-*", "*compile*"],
    "lightning": ["*lightning*"],
    "transformers": ["torch-generate", "torch-long-prompt", "torch-sample"],
}


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


class Bench:
    """A folder with the jobs and cuwhy in it, which any user may enter."""

    def __init__(self, folder, kept):
        self.folder, self.kept = folder, kept
        shutil.copytree(HERE / "jobs", folder, dirs_exist_ok=True)
        shutil.copy(os.environ.get("CUWHY", HERE.parents[1] / "build/release/cuwhy"), folder / "cuwhy")
        folder.chmod(0o777)
        path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
        self.variables = {**os.environ, "PATH": path, "TORCH_EXTENSIONS_DIR": str(folder / "extensions")}

        gpus = output_of("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader").split()
        own = int(gpus[0].replace(".", ""))
        known = [int(code[3:]) for code in output_of("nvcc", "--list-gpu-code").split() if code[3:].isdigit()]
        fitting = max(code for code in known if code <= own)
        other = min(code for code in known if code // 10 != own // 10)
        builds = [
            ("kernels", "sm", fitting),
            ("kernels-ptx", "compute", fitting),
            ("kernels-other", "sm", other),
        ]
        for name, kind, code in builds:
            target = f"-gencode=arch=compute_{code},code={kind}_{code}"
            subprocess.run(
                ["nvcc", target, "-lineinfo", "kernels.cu", "-lcuda", "-o", name], cwd=folder, check=True
            )

        (folder / "stubs").mkdir()
        toolkit = Path(shutil.which("nvcc")).resolve().parents[1]
        shutil.copy(next(toolkit.glob("**/stubs/libcuda.so")), folder / "stubs/libcuda.so.1")
        self.blanks = {"gpus_and_one": len(gpus) + 1, "other_arch": other / 10, "stubs": folder / "stubs"}

    def words(self, command):
        return shlex.split(command.format(**self.blanks))

    def run(self, kept_as, command, variables=None, confined=""):
        """Returns the exit status, and keeps both streams in one file."""
        filled = {name: value.format(**self.blanks) for name, value in (variables or {}).items()}
        words = (["./confined", confined] if confined else []) + self.words(command)
        with open(self.kept / kept_as, "wb") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            return subprocess.run(
                ["timeout", "150", *words], cwd=self.folder, env=self.variables | filled, **streams
            ).returncode

    def report(self, kept_as, command, **how):
        self.run(kept_as, f"./cuwhy {command} --json", **how)
        return json.loads((self.kept / kept_as).read_text())

    def watch(self, name, command, options="", **how):
        status = self.run(f"{name}.txt", f"./cuwhy run --report {name}.json {options} -- {command}", **how)
        return status, json.loads(Path(shutil.move(self.folder / f"{name}.json", self.kept)).read_text())

    @contextlib.contextmanager
    def beside(self, command):
        if not command:
            yield
            return
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(self.words(command), cwd=self.folder, env=self.variables, **pipes) as process:
            process.stdout.readline()
            yield


def leader(report):
    return next((entry["cause"] for entry in report["diagnoses"]), report["verdict"])


def try_fault(bench, fault):
    """Returns what went wrong. The log alone may not tell the cause, but a witness must."""
    how = {"variables": fault.variables, "confined": fault.confined}
    with bench.beside(fault.neighbour):
        alone = bench.run(f"{fault.name}.log", fault.command, **how)
        watched, report = bench.watch(f"{fault.name}.run", fault.command, **how)
        if fault.variables or fault.confined or fault.neighbour:
            bench.run(f"{fault.name}.snapshot.json", "./cuwhy inspect --json", **how)
            bench.run(f"{fault.name}.check.txt", "./cuwhy check", **how)
    if (alone == 0) != (fault.cause == "healthy"):
        return f"the job itself ended with {alone}"
    if watched != alone:
        return f"it ends with {alone} alone and {watched} when watched"
    accepted = {"none" if fault.cause == "healthy" else fault.cause, *fault.also}
    return "" if leader(report) in accepted else f"{leader(report)} instead of {fault.cause}"


def try_check(bench, name, options):
    report = bench.report(f"{name}.json", f"check {options}")
    passed = {fact["value"] for fact in report["facts"] if fact["name"] == "live.passed"}
    if options == "--live" and not passed >= RUNGS:
        return f"no pass for {sorted(RUNGS - passed)}"
    return f"{leader(report)} on a healthy machine" if report["diagnoses"] else ""


def try_proof(bench, fault):
    _, report = bench.watch(f"{fault.name}.verify", fault.command, "--verify", variables=fault.variables)
    found = [(entry["cause"], entry["confidence"]) for entry in report["diagnoses"][:1]]
    return "" if found == [(fault.cause, "proved")] else f"{found} instead of a proof of {fault.cause}"


def lack_for(fault):
    if fault.confined and os.geteuid() != 0:
        return "root"
    for package, patterns in PACKAGES.items():
        if any(fnmatch.fnmatch(fault.name, one) for one in patterns) and not importlib.util.find_spec(
            package
        ):
            return package
    return ""


def trials(bench):
    """Yields each trial's name, whether it needs the GPU to itself, and the trial."""
    for name, options in ("check", ""), ("check-node", "--node"), ("check-live", "--live"):
        yield name, True, lambda name=name, options=options: try_check(bench, name, options)
    for fault in FAULTS:
        if lack := lack_for(fault):
            print(f"skipped {fault.name}: it needs {lack}")
            continue
        yield fault.name, fault.needs_whole_gpu, lambda fault=fault: try_fault(bench, fault)
        if fault.name in ("torch-none-visible", "torch-stub", "torch-after-jax"):
            yield f"{fault.name}-proof", fault.needs_whole_gpu, lambda fault=fault: try_proof(bench, fault)


def passes(name, trial):
    start = time.monotonic()
    try:
        problem = trial()
    except (OSError, ValueError, KeyError) as error:
        problem = f"no report: {error}"
    print(
        f"{'FAILED' if problem else 'passed'} {name} ({time.monotonic() - start:.0f} s) {problem}", flush=True
    )
    return not problem


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="a folder for every log, report and snapshot")
    parser.add_argument("names", nargs="*", default=["*"], help="the trials to run, as shell patterns")
    arguments = parser.parse_args()
    if not shutil.which("nvidia-smi"):
        sys.exit("this suite needs an NVIDIA GPU")
    if not shutil.which("nvcc") or not importlib.util.find_spec("torch"):
        sys.exit("this suite needs nvcc, and a Python with PyTorch; name it in PYTHON")

    with tempfile.TemporaryDirectory(prefix="job-") as folder:
        kept = (arguments.keep or Path(folder, "kept")).resolve()
        kept.mkdir(parents=True)
        bench = Bench(Path(folder), kept)
        bench.run("snapshot.json", "./cuwhy inspect --json")
        bench.run("nvidia-smi.txt", "nvidia-smi -q")
        chosen = [
            one for one in trials(bench) if any(fnmatch.fnmatch(one[0], name) for name in arguments.names)
        ]
        with ThreadPoolExecutor(max(1, os.cpu_count() // 2)) as pool:
            sharing = [pool.submit(passes, name, trial) for name, whole, trial in chosen if not whole]
        results = [one.result() for one in sharing] + [
            passes(name, trial) for name, whole, trial in chosen if whole
        ]
        bench.run("dmesg.txt", "dmesg")
    print(f"{sum(results)} of {len(results)} passed")
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
