"""How `explain` grows with ranks and files, beside ripgrep, and how `fleet` grows with nodes.

The targets: 2,048 files of 1 MiB in no more CPU time than ripgrep and under 256 MiB; ten times the ranks or
nodes at no more than eleven times the cost.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from containers import MIB, measure
from explain import ERROR_WORDS

CUWHY = os.environ["CUWHY"]
TIMEOUT = (
    "[rank{0}]:[E304 12:10:00.123456789 ProcessGroupNCCL.cpp:632] [Rank {0}] Watchdog caught collective "
    "operation timeout: WorkNCCL(SeqNum=812, OpType=ALLREDUCE, NumelIn=1024, NumelOut=1024, "
    "Timeout(ms)=600000) ran for 600020 milliseconds before timing out.\n"
    "[rank{0}]:[E304 12:10:00.223456789 ProcessGroupNCCL.cpp:621] [Rank "
    "{0}] Some NCCL operations have failed "
    "or timed out. Due to the asynchronous nature of CUDA kernels, subsequent GPU operations might run on "
    "corrupted/incomplete data.\n"
)
FAILURE = (
    "[rank{0}]: Traceback (most recent call last):\n"
    '[rank{0}]:   File "/lab/train.py", line 88, in main\n'
    "[rank{0}]:     loss = model(batch)\n"
    "[rank{0}]: RuntimeError: CUDA error: uncorrectable ECC error encountered\n"
)


def culprit_of(ranks: int) -> int:
    return ranks * 2 // 3


def ending(rank: int, ranks: int) -> str:
    return (FAILURE if rank == culprit_of(ranks) else TIMEOUT).format(rank)


def progress(size: int) -> str:
    rng = random.Random(1)
    text = "".join(
        f"2025-03-04 "
        f"11:{step // 600 % 60:02}:{step // 10 % 60:02},{step % 1000:03} - INFO - step {step} | loss "
        f"{rng.random():.4f} | lr 3.0e-04 | grad_norm {rng.random():.3f} | {rng.randrange(9999)} tokens/s\n"
        for step in range(size // 90)
    )
    return text[: text.rindex("\n", 0, size) + 1]


def write_rank_files(folder: Path, ranks: int, size: int = 2048) -> None:
    body = progress(size)
    for rank in range(ranks):
        (folder / f"rank{rank}.log").write_text(body + ending(rank, ranks))


def write_shared_log(folder: Path, ranks: int) -> None:
    order = random.Random(1).sample(range(ranks), ranks)
    steps = (f"[rank{rank}]: step {step} | loss 2.31\n" for step in range(20) for rank in order)
    (folder / "job.out").write_text("".join(steps) + "".join(ending(rank, ranks) for rank in order))


def write_snapshots(folder: Path, nodes: int) -> None:
    for number in range(nodes):
        driver = "550.54.15" if number == culprit_of(nodes) else "570.133.20"
        facts: list[dict[str, object]] = [
            {"name": name, "value": value}
            for name, value in [
                ("driver.version", driver),
                ("pci.gpus", "8"),
                ("torch.version", "2.8.0+cu128"),
            ]
        ]
        for gpu in range(8):
            own = [("gpu.name", "NVIDIA H100 80GB HBM3"), ("gpu.uuid", f"GPU-{number}-{gpu}")]
            facts += [{"name": name, "value": value, "gpu": gpu} for name, value in own]
        snapshot = {"schema": 1, "kind": "snapshot", "host": f"n{number}", "facts": facts}
        (folder / f"n{number}.json").write_text(json.dumps(snapshot))


def best_of_nine(*command: str) -> tuple[float, float]:
    return min(measure(*command) for _ in range(9))


def measure_cuwhy(command: str, folder: Path, size: int) -> tuple[float, float]:
    report = json.loads(subprocess.run([CUWHY, command, str(folder), "--json"], capture_output=True).stdout)
    found = int(report["outliers"][0]["host"][1:]) if command == "fleet" else report["failure"]["rank"]
    if found != culprit_of(size):
        sys.exit(f"{command} named {found}, not {culprit_of(size)}")
    return best_of_nine(CUWHY, command, str(folder))


def beside_ripgrep() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_rank_files(Path(folder), 2048, MIB)
        seconds, peak = measure_cuwhy("explain", Path(folder), 2048)
        words = [f"--regexp={word}" for word in ERROR_WORDS.split(",")]
        peer, peer_peak = best_of_nine("rg", "-c", "-i", "-F", *words, folder)
    print("| 2,048 files of 1 MiB | CPU s | peak MiB |\n| --- | --- | --- |")
    print(f"| `cuwhy explain` | {seconds:.2f} | {peak:.0f} |")
    print(f"| `rg -c -i -F`, {len(words)} error words | {peer:.2f} | {peer_peak:.0f} |", flush=True)


def tenfold(name: str, command: str, write: Callable[[Path, int], None], size: int) -> None:
    costs = []
    for count in (size, 10 * size):
        with tempfile.TemporaryDirectory() as folder:
            write(Path(folder), count)
            costs.append(measure_cuwhy(command, Path(folder), count))
    (few, _), (many, peak) = costs
    print(f"| {size:,} {name} | {few:.3f} | {many:.3f} | {many / few:.1f} | {peak:.0f} |", flush=True)


def main() -> None:
    beside_ripgrep()
    print(
        "\n| input | CPU s | ten times as many, CPU s | ratio | their peak "
        "MiB |\n| --- | --- | --- | --- | --- |"
    )
    tenfold("ranks in one log", "explain", write_shared_log, 2048)
    tenfold("ranks, a file each", "explain", write_rank_files, 1024)
    tenfold("nodes", "fleet", write_snapshots, 512)


if __name__ == "__main__":
    main()
