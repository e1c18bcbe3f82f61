"""`./dev bench run [ROUNDS]`: wall time added to a chatty job, and throughput beside `cat`."""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CUWHY = [os.environ.get("CUWHY", "build/release/cuwhy"), "run", "--"]
THROUGH_CAT = ["sh", "-c", '"$@" | cat', "sh"]
ROUNDS = int(sys.argv[1]) if sys.argv[1:] else 5
LINE = "epoch 3 step %d/90000 loss 0.2417 lr 0.0003 grad_norm 1.27 tokens/s 48211\n"
# A millisecond of the job's own CPU time between lines, so that whatever delays it shows in the total.
CHATTY = f"""
import os, time
start = time.process_time()  # after the hook for stacks has loaded, so that its cost counts
for step in range(10_000):
    while time.process_time() < start + step / 1000: pass
    os.write(1, {LINE.encode()!r} % step)
"""


def measure(command: list[str]) -> tuple[float, float]:
    """Wall and CPU seconds, the latter of every process."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare(job: list[str], rounds: int = ROUNDS) -> dict[str, tuple[float, float]]:
    """Medians of interleaved runs."""
    prefixes = {"alone": [], "| cat": THROUGH_CAT, "cuwhy run": CUWHY}
    runs = [{name: measure(prefix + job) for name, prefix in prefixes.items()} for _ in range(rounds)]
    return {
        name: (
            statistics.median(run[name][0] for run in runs),
            statistics.median(run[name][1] for run in runs),
        )
        for name in prefixes
    }


def main() -> int:
    print(f"load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores\n\n1,000 lines a second for 10 s")
    chatty = compare([sys.executable, "-c", CHATTY])
    for name, (wall, cpu) in chatty.items():
        print(f"  {name:10} {wall:7.3f} s wall ({wall / chatty['alone'][0] - 1:+.2%}) {cpu:7.3f} s CPU")

    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        log.write_text("".join(LINE % step for step in range(500_000)))
        copies = 16
        megabytes = copies * log.stat().st_size / 1e6
        print(f"\n{megabytes:.0f} MB of such lines at once")
        for name, (wall, cpu) in compare(["cat", *[str(log)] * copies]).items():
            print(f"  {name:10} {megabytes / wall:7.0f} MB/s {cpu:7.3f} s CPU")

    print("\na job that does nothing")
    for name, (wall, _) in compare(["true"], rounds=10 * ROUNDS).items():
        print(f"  {name:10} {wall * 1000:7.1f} ms")
    return 0 if chatty["cuwhy run"][0] < 1.01 * chatty["alone"][0] else 1


if __name__ == "__main__":
    sys.exit(main())
