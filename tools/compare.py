"""Runs two builds of cuwhy over folders of inputs, and shows where their reports differ."""

import argparse
import json
import os
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from labelled import CASES, load_cases

NOT_INPUTS = {"labels.tsv", "README.md", "known-misses.tsv"}


def inputs_in(folder: Path, as_jobs: bool) -> list[Path]:
    if not folder.is_dir():
        return [folder]
    found = folder.iterdir() if as_jobs else (path for path in folder.rglob("*") if path.is_file())
    return sorted(path for path in found if path.name not in NOT_INPUTS)


def separate_causes(report: dict[str, Any]) -> list[str]:
    """The leader for each failure but the first."""
    leaders: dict[str, str] = {}
    for diagnosis in report["diagnoses"]:
        if failure := diagnosis.get("failure"):
            leaders.setdefault(json.dumps(failure), diagnosis["cause"])
    return list(leaders.values())


def outline(report: dict[str, Any]) -> dict[str, str]:
    """What a reader acts on."""
    leader = (report["diagnoses"] or [{}])[0]
    failure = report.get("failure") or {}
    fix = (leader.get("fixes") or [{}])[0]
    return {
        "cause": leader.get("cause", report["verdict"]),
        "confidence": leader.get("confidence", "-"),
        "action": " ".join([report.get("action") or "-", *report.get("exclude_nodes", [])]),
        "failure line": f"{failure.get('line', 0)}: {failure['text']}" if failure else "-",
        "first fix": " | ".join(fix[part] for part in ("title", "command") if fix.get(part)) or "-",
        "separate failures": " ".join(separate_causes(report)) or "-",
    }


def read_with(cuwhy: str, path: Path, with_remarks: bool) -> dict[str, str]:
    done = subprocess.run([cuwhy, "explain", "--json", path], capture_output=True, text=True)
    if not done.stdout:
        return {"cause": f"exit status {done.returncode}: {done.stderr.strip()}"}
    report = json.loads(done.stdout)
    remarks = {part: " | ".join(report.get(part, [])) or "-" for part in ("notes", "warnings")}
    return outline(report) | (remarks if with_remarks else {})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", help="the cuwhy to compare with")
    parser.add_argument("new")
    parser.add_argument("folders", nargs="*", type=Path, default=[CASES], help="by default, tests/cases")
    parser.add_argument("--jobs", action="store_true", help="each entry of a folder is one job's logs")
    parser.add_argument("--remarks", action="store_true", help="compare notes and warnings too")
    arguments = parser.parse_intermixed_args()

    paths = [path for folder in arguments.folders for path in inputs_in(folder, arguments.jobs)]
    labelled = [folder for folder in {path.parent for path in paths} if (folder / "labels.tsv").exists()]
    labels = {case.path: case.cause for case in load_cases(labelled)} if labelled else {}

    def read_with_both(path: Path) -> list[dict[str, str]]:
        return [read_with(cuwhy, path, arguments.remarks) for cuwhy in (arguments.old, arguments.new)]

    changed: Counter[str] = Counter()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for path, (old, new) in zip(paths, pool.map(read_with_both, paths), strict=True):
            parts = [part for part in old | new if old.get(part) != new.get(part)]
            if not parts:
                continue
            changed.update(["inputs", *parts])
            print(f"{path}: {new['cause']}" + (f", labelled {labels[path]}" if path in labels else ""))
            for part in parts:
                # As JSON, since a log's text must not reach the terminal as control codes.
                before, after = (json.dumps(side.get(part, "-")[:160]) for side in (old, new))
                print(f"  {part}: {before} -> {after}")
    counts = "".join(f"; {part} {count}" for part, count in changed.items() if part != "inputs")
    print(f"{changed['inputs']} of {len(paths)} differ{counts}")
    return 1 if changed else 0


if __name__ == "__main__":
    sys.exit(main())
