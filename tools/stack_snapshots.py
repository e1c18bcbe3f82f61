"""Installs real stacks, one at a time, and writes a snapshot of each to tests/stacks.

Usage: stack_snapshots.py CUWHY [STACK...]
Run it where no CUDA toolkit is installed, or that one's libraries may stand in for a stack's own.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from installations import HOME, STACKS, installation, site_packages

SNAPSHOTS = Path(__file__).resolve().parents[1] / "tests/stacks"
OF_THE_MACHINE = (
    "host.",
    "platform",
    "pci.",
    "kernel.",
    "driver.",
    "nvml.",
    "jit_cache.",
    "gpu.",
    "compiler.",
)


def variables_for(name: str, prefix: Path) -> dict[str, str]:
    variables = {"PATH": "/usr/bin:/bin", "HOME": str(prefix)}
    if name == "faster-whisper":  # its README asks for this
        nvidia = site_packages(prefix) / "nvidia"
        variables["LD_LIBRARY_PATH"] = f"{nvidia}/cublas/lib:{nvidia}/cudnn/lib"
    return variables


def scrubbed(snapshot: dict[str, Any], prefix: Path) -> str:
    """Only the facts about the software, one to a line, as if it were in /opt/venv."""
    facts = [json.dumps(fact) for fact in snapshot["facts"] if not fact["name"].startswith(OF_THE_MACHINE)]
    head = json.dumps({name: snapshot[name] for name in ("schema", "kind", "warnings")})
    return (head[:-1] + ', "facts": [\n' + ",\n".join(facts) + "\n]}\n").replace(str(prefix), "/opt/venv")


def main() -> None:
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(STACKS):
        sys.exit(f"{__doc__}The stacks: {' '.join(STACKS)}")
    for name in sys.argv[2:] or STACKS:
        was_there = (HOME / name).exists()
        prefix = installation(name)
        command: list[str | Path] = [Path(sys.argv[1]).resolve(), "inspect", "--json", "--env", prefix]
        snapshot = json.loads(subprocess.check_output(command, env=variables_for(name, prefix)))
        (SNAPSHOTS / f"{name}.json").write_text(scrubbed(snapshot, prefix))
        if not was_there:
            shutil.rmtree(prefix)


if __name__ == "__main__":
    main()
