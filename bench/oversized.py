"""What the commands other than `explain` do with far too much, under caps of 1 GiB and 20 s of CPU time.

Each input is tried under the size limit of its kind, where it costs most, or past it. A command must
answer or refuse in words. The peer is `gzip -1`, on the same files.
"""

import os
import resource
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from containers import MIB

MEMORY_CAP, SECONDS_CAP = 1024 * MIB, 20
SNAPSHOT = '{"schema": 1, "kind": "snapshot", "facts": ['
POD = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n  containers:\n"


@dataclass
class Case:
    command: str
    write: Callable[[Path], object]


def filled(name: str, start: str, unit: str, mebibytes: float, end: str = "") -> Callable[[Path], None]:
    """A `#` in the unit is its number."""

    def write(folder: Path) -> None:
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        count = int(mebibytes * MIB / len(unit.replace("#", "1234567")))
        with path.open("w") as file:
            file.write(start)
            for first in range(0, count, 1000):
                numbers = range(first, min(first + 1000, count))
                file.write(
                    "".join(unit.replace("#", str(n)) for n in numbers)
                    if "#" in unit
                    else unit * len(numbers)
                )
            file.write(end)

    return write


def in_environment(fill_site: Callable[[Path], None]) -> Callable[[Path], None]:
    def write(folder: Path) -> None:
        site = folder / "env/lib/python3.12/site-packages"
        (site / "torch-2.8.0.dist-info").mkdir(parents=True)
        (folder / "env/pyvenv.cfg").write_text("home = /usr/bin\nversion = 3.12.1\n")
        fill_site(site)

    return write


def many_packages(site: Path) -> None:
    for number in range(50_000):
        (site / f"package{number}-1.0.dist-info").mkdir()


def many_snapshots(folder: Path) -> None:
    (folder / "nodes").mkdir()
    for number in range(50_000):
        (folder / f"nodes/{number}.json").write_text(SNAPSHOT + '{"name": "gpu.count", "value": "8"}]}')


def wheel_of_empty_entries(folder: Path) -> None:
    entry = b"PK\1\2" + bytes(24) + struct.pack("<H", 4) + bytes(16) + b"a.so"
    with (folder / "a.whl").open("wb") as file:
        file.write(b"PK\3\4" + bytes(26))
        for _ in range(500):
            file.write(entry * 10_000)
        file.write(b"PK\5\6" + bytes(8) + struct.pack("<IIH", file.tell() - 30, 30, 0))


def solver_naming_one_model(folder: Path) -> None:
    filled("net.prototxt", "", 'layer { name: "a" type: "ReLU" }\n', 1)(folder)
    filled("solver.prototxt", "", 'test_net: "net.prototxt"\n', 1)(folder)


CHECK_SNAPSHOT, CHECK_ENV = "check --snapshot a.json", "check --env env"
FACT = '{"name": "package.a#", "value": "1"},'
CASES = {
    "a snapshot of empty objects": Case(CHECK_SNAPSHOT, filled("a.json", SNAPSHOT, "{},", 60, "{}]}")),
    "a snapshot of brackets": Case(CHECK_SNAPSHOT, filled("a.json", SNAPSHOT, "[", 60)),
    "a snapshot of facts": Case(CHECK_SNAPSHOT, filled("a.json", SNAPSHOT, FACT, 60, FACT[:-1] + "]}")),
    "fewer facts, compared": Case(
        "diff a.json a.json", filled("a.json", SNAPSHOT, FACT, 8, FACT[:-1] + "]}")
    ),
    "50,000 snapshots": Case("fleet nodes", many_snapshots),
    "a wheel of 5 million entries": Case("check a.whl", wheel_of_empty_entries),
    "50,000 packages": Case(CHECK_ENV, in_environment(many_packages)),
    "a RECORD of libraries": Case(
        CHECK_ENV, in_environment(filled("torch-2.8.0.dist-info/RECORD", "", "torch/lib#.so,,1\n", 60))
    ),
    "METADATA of requirements": Case(
        CHECK_ENV,
        in_environment(filled("torch-2.8.0.dist-info/METADATA", "Name: torch\n", "Requires-Dist: a#\n", 60)),
    ),
    "requirements.txt": Case("check requirements.txt", filled("requirements.txt", "", "a#==1\n", 15)),
    "pyproject.toml": Case("check pyproject.toml", filled("pyproject.toml", "", "[a#]\n", 15)),
    "environment.yml": Case(
        "check environment.yml", filled("environment.yml", "dependencies:\n", "- a\n", 15)
    ),
    "a Dockerfile": Case("check Dockerfile", filled("Dockerfile", "FROM a\n", "RUN pip install a#\n", 15)),
    "a manifest of containers": Case("check --no-cluster a.yaml", filled("a.yaml", POD, "  - name: a\n", 60)),
    "a manifest of brackets": Case("check --no-cluster a.yaml", filled("a.yaml", POD + "    ", "[", 60)),
    "a site's settings": Case("check", filled("site.toml", "", "[a#]\n", 60)),
    "a Caffe model": Case("check a.prototxt", filled("a.prototxt", "", "layer{}", 60)),
    "a Caffe solver": Case("check solver.prototxt", solver_naming_one_model),
}


def cap() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS_CAP, SECONDS_CAP))


def run(command: list[str], folder: Path) -> tuple[int, float, float, str]:
    site = folder / "site.toml"
    variables = {**os.environ, "CUWHY_SITE": str(site) if site.exists() else "off"}
    with tempfile.TemporaryFile() as output:
        child = subprocess.Popen(
            command, cwd=folder, env=variables, stdout=output, stderr=output, preexec_fn=cap
        )
        _, status, usage = os.wait4(child.pid, 0)
        output.seek(0)
        said = output.readline(200).decode(errors="replace").strip()
    return os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, said


def main() -> None:
    print("| input | cuwhy, s | peak MiB | gzip -1, s | it says |\n| --- | --- | --- | --- | --- |")
    failed = []
    for name in sys.argv[1:] or CASES:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            CASES[name].write(folder)
            status, seconds, peak, said = run([os.environ["CUWHY"], *CASES[name].command.split()], folder)
            peer = run(["gzip", "-1rc", "."], folder)[1]
        if status not in (0, 1, 2) or "internal error" in said or "more memory" in said:
            failed.append(name)
        print(f"| {name} | {seconds:.1f} | {peak:.0f} | {peer:.1f} | {said} |", flush=True)
    if failed:
        sys.exit("past a cap: " + ", ".join(failed))


if __name__ == "__main__":
    main()
