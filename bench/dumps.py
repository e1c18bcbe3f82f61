"""`./dev bench dumps`: flight recorder dumps of 2,000 entries each, beside Python merely loading them.

The targets: 4,096 dumps in under 1 GiB, and eight times the dumps at no more than ten times the cost.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from containers import measure

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tools"))
from made_dumps import write_job  # noqa: E402

CUWHY = os.environ["CUWHY"]
LOAD = """
import pathlib, pickle, sys
for path in pathlib.Path(sys.argv[1]).iterdir(): pickle.loads(path.read_bytes())
"""


def main() -> int:
    print(f"load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores\n")
    print("| dumps | MiB | cuwhy, CPU s | peak MiB | pickle.loads, CPU s |\n| --- | --- | --- | --- | --- |")
    costs = []
    for ranks in (512, 4096):
        with tempfile.TemporaryDirectory() as folder:
            odd = ranks * 2 // 3
            write_job(Path(folder), ranks, odd, done=1999)
            report = subprocess.run([CUWHY, "explain", "--json", folder], capture_output=True, check=True)
            if json.loads(report.stdout)["failure"]["ranks"] != [odd]:
                sys.exit("the wrong rank was named")
            seconds, peak = measure(CUWHY, "explain", folder)
            peer, _ = measure(sys.executable, "-c", LOAD, folder)
            size = sum(path.stat().st_size for path in Path(folder).iterdir()) >> 20
            print(f"| {ranks} | {size} | {seconds:.1f} | {peak:.0f} | {peer:.1f} |", flush=True)
            costs.append(seconds)
    return 0 if peak < 1024 and costs[1] < 10 * costs[0] else 1


if __name__ == "__main__":
    sys.exit(main())
