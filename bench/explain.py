"""`cuwhy explain` beside ripgrep and wc on a long log, and beside Python's start-up on a paste.

Given folders, it times each of their logs under 1 MiB instead.
"""

import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

MIB = 1 << 20
EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
CASES = Path(__file__).resolve().parent.parent / "tests/cases/reports"
ERROR_WORDS = (
    "error,exception,traceback,failed,fatal,out of memory,assert,cudnn_status,cublas_status,nccl warn,"
    "timeout,killed,segmentation,abort,undefined symbol,no kernel image,illegal,xid,cannot open,mismatch"
)


@dataclass
class Cost:
    cpu: float
    wall: float
    peak_mib: float


def healthy_block() -> bytes:
    """4 MiB of what training jobs print: metrics, logging, progress bars and NCCL's chatter."""
    rng = random.Random(1)
    lines: list[str] = []
    for step in range(32_000):
        rank, clock = rng.randrange(8), f"{step // 3600:02}:{step // 60 % 60:02}:{step % 60:02}"
        lines += rng.choices(
            [
                f"[rank{rank}]: step {step} | loss {rng.random():.4f} | lr 3.0e-04 | grad_norm "
                f"{rng.random():.3f} | {rng.randrange(9999)} tokens/s | mem {rng.random() * 80:.1f} GiB\n",
                f"2025-03-04 {clock},{step % 1000:03} - INFO - trainer - Epoch {step // 5000}: saved batch "
                f"{step} of /data/shards/train-{rng.randrange(99999):05}.tar on cuda:{rank}\n",
                f"\r{step % 100:3}%|{'#' * (step % 10):10}| {step}/32000 [{clock}<01:10, 1.25it/s]",
                f"node{rank}:{step}:{step + 1} [{rank}] NCCL INFO AllReduce: opCount {step:x} sendbuff "
                f"0x7f{rng.getrandbits(40):x} count 1048576 datatype 7 op 0 root 0\n",
            ],
            weights=[5, 3, 3, 1],
            k=2,
        )
    text = "".join(lines).encode()[: 4 * MIB - 1]
    return text[: text.rindex(b"\n")].ljust(4 * MIB - 1) + b"\n"


def measure(command: list[str], pieces: Iterable[bytes] | None = None) -> Cost:
    start = time.perf_counter()
    source = subprocess.DEVNULL if pieces is None else subprocess.PIPE
    child = subprocess.Popen(command, stdin=source, stdout=subprocess.DEVNULL)
    peak_kib = 0
    if pieces is not None and child.stdin is not None:
        child.stdin.writelines(pieces)
        child.stdin.flush()
        # ru_maxrss would count this Python process, from which the child was forked.
        peak_kib = int(Path(f"/proc/{child.pid}/status").read_text().split("VmHWM:")[1].split()[0])
        child.stdin.close()
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != 0:
        sys.exit(f"{command[0]} ended with status {child.returncode}")
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - start, peak_kib / 1024)


def compare_on_a_long_log(cuwhy: str, folder: Path, block: bytes, ending: bytes) -> None:
    log, words = folder / "job.log", folder / "words.txt"
    log.write_bytes(block * 100 + ending)
    words.write_text(ERROR_WORDS.replace(",", "\n"))
    commands = {
        "cuwhy explain": [cuwhy, "explain", str(log)],
        "rg -c -i -F -f": ["rg", "-c", "-i", "-F", "-f", str(words), str(log)],
        "wc -l": ["wc", "-l", str(log)],
    }
    runs = [{name: measure(command) for name, command in commands.items()} for _ in range(7)]
    print("| 400 MiB log | CPU s | wall s |\n| --- | --- | --- |")
    for name in commands:
        cpu = statistics.median(run[name].cpu for run in runs)
        wall = statistics.median(run[name].wall for run in runs)
        print(f"| `{name}` | {cpu:.3f} | {wall:.3f} |")


def scale_through_a_pipe(cuwhy: str, block: bytes, ending: bytes) -> None:
    print("\n| through a pipe | CPU s | CPU s per GiB | peak MiB |\n| --- | --- | --- | --- |")
    for mebibytes in (400, 1024, 4096):
        cost = measure([cuwhy], [block] * (mebibytes // 4) + [ending])
        print(
            f"| {mebibytes} MiB | {cost.cpu:.2f} | {cost.cpu * 1024 / mebibytes:.2f} | {cost.peak_mib:.0f} |"
        )
    errors = (
        f"[rank{n % 64}]: RuntimeError: CUDA error: unknown error at {n}\n".encode() for n in range(10**6)
    )
    cost = measure([cuwhy], errors)
    print(f"| a million distinct error lines | {cost.cpu:.2f} | | {cost.peak_mib:.0f} |")


def compare_on_pastes(cuwhy: str) -> None:
    python = shutil.which("python3", path="/usr/bin") or os.path.realpath(sys.executable)
    pairs = [
        (measure([cuwhy, str(case)]).wall, measure([python, "-S", "-c", "pass"]).wall)
        for case in sorted(CASES.glob("*.txt")) * 3
    ]
    print("\n| start to end | median ms | 95th percentile ms |\n| --- | --- | --- |")
    for name, times in zip(
        ["a pasted report", "`python3 -S -c pass`"], zip(*pairs, strict=True), strict=True
    ):
        median, slow = statistics.median(times), statistics.quantiles(times, n=20)[-1]
        print(f"| {name} | {median * 1e3:.1f} | {slow * 1e3:.1f} |")


def compare_on_whole_logs(cuwhy: str, folders: list[str]) -> None:
    def wall(command: list[str]) -> float:
        start = time.perf_counter()
        subprocess.run(command, capture_output=True)
        return time.perf_counter() - start

    paths = [path for folder in folders for path in Path(folder).rglob("*")]
    logs = [str(path) for path in paths if path.is_file() and path.stat().st_size < MIB]
    ripgrep = ["rg", "-c", "-i", "-F", *(f"--regexp={word}" for word in ERROR_WORDS.split(","))]
    print(f"| {len(logs):,} logs | median ms | slowest ms | over 100 ms |\n| --- | --- | --- | --- |")
    for name, command in ("cuwhy explain", [cuwhy, "explain"]), ("rg -c -i -F", ripgrep):
        times = [min(wall([*command, log]) for _ in range(2)) * 1e3 for log in logs]
        slow = sum(one > 100 for one in times)
        print(f"| `{name}` | {statistics.median(times):.1f} | {max(times):.0f} | {slow} |")


def main() -> None:
    if sys.argv[1:]:
        return compare_on_whole_logs(os.environ["CUWHY"], sys.argv[1:])
    cuwhy, block, ending = (
        os.environ["CUWHY"],
        healthy_block(),
        (EXAMPLES / "index-out-of-range.log").read_bytes(),
    )
    with tempfile.TemporaryDirectory() as folder:
        compare_on_a_long_log(cuwhy, Path(folder), block, ending)
    scale_through_a_pipe(cuwhy, block, ending)
    compare_on_pastes(cuwhy)


if __name__ == "__main__":
    main()
