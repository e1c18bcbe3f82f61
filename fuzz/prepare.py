"""prepare.py FOLDER: writes there each fuzz target's dictionary, further seeds and longest input."""

import re
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LONGEST_WORD = 64  # libFuzzer ignores longer ones
LITERAL = re.compile(r'(?<!#include )"((?:[ !#-\[\]-~]|\\["\\]|\\x[0-9a-fA-F]{2})+)"')


@dataclass
class Target:
    sources: str  # folders and files, whose quoted texts are the dictionary
    seeds: str = ""  # besides its folder of corpus/
    length: int = 8192


READER = "src/core/read src/core/formats knowledge/signatures knowledge/extractors knowledge/cues"
CASES = "tests/cases/*/*.txt tests/cases/*/*.log examples/*.log"
TARGETS = {
    "elf": Target("src/core/formats/binary src/sys/inspect/files"),
    "fatbin": Target("src/core/formats/binary"),
    "image": Target("src/sys/inspect/images src/sys/containers", length=32768),
    "kubernetes": Target("src/core/kube src/core/read/kubernetes", "examples/kubernetes/*.yaml"),
    "loader_cache": Target("src/sys/inspect/loader"),
    "log": Target(READER, CASES, length=768),
    "machine": Target("src/sys/inspect src/sys/slurm src/sys/watch/witness"),
    "pattern": Target("knowledge/cues src/core/util/pattern_screen.cpp", length=256),
    "pe": Target("src/core/formats/binary src/sys/inspect/dlls"),
    "pickle": Target("src/core/formats src/core/read/dumps"),
    "project": Target("src/sys/inspect/projects src/core/compat", "pyproject.toml requirements-dev.txt"),
    "prototxt": Target("src/core/formats/prototxt"),
    "records": Target("src/sys/repair src/sys/watch src/sys/online", length=1024),
    "replies": Target(
        "src/sys/watch/stacks src/sys/watch/live src/core/read/dumps src/web/server", length=1024
    ),
    "report": Target(READER + " src/core/render", CASES + " fuzz/corpus/log/*"),
    "snapshot": Target("src/core/reason/judges src/core/setup", "tests/released/*/snapshots/*.json"),
}


def words_of(source: Path) -> Iterator[str]:
    for file in [source] if source.is_file() else source.rglob("*.*"):
        yield from (word for word in LITERAL.findall(file.read_text()) if len(word) <= LONGEST_WORD)


def main() -> None:
    out = Path(sys.argv[1])
    for name, target in TARGETS.items():
        words = {word for source in target.sources.split() for word in words_of(ROOT / source)}
        (out / f"{name}.dict").write_text("".join(f'"{word}"\n' for word in sorted(words)))
        (out / f"{name}.length").write_text(str(target.length))
        seeds = out / "seeds" / name
        seeds.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(sorted(p for glob in target.seeds.split() for p in ROOT.glob(glob))):
            shutil.copyfile(seed, seeds / str(number))


if __name__ == "__main__":
    main()
