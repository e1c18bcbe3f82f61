"""Versions, specifiers and markers, held against Python's `packaging` on seeded random input."""

import random
import subprocess
from pathlib import Path

import pytest

from packaging.markers import Marker
from packaging.specifiers import SpecifierSet

RELATIONS = ["==", "!=", "<", "<=", ">", ">=", "~=", "==="]


def version(rng):
    def maybe(chance, *spellings):
        return rng.choice(spellings) if rng.random() < chance else ""

    release = ".".join(rng.choices(["0", "1", "2", "10", "01"], [6, 6, 2, 1, 1], k=rng.randint(1, 3)))
    return (
        maybe(0.03, "v", "1!", "0!")
        + release
        + maybe(0.25, "a1", "a", "b1", "rc1", "RC2", "-alpha.1", "_c1", ".preview2", "beta1")
        + maybe(0.2, ".post1", ".post0", "-1", "post", ".rev2", "_r1")
        + maybe(0.2, ".dev0", ".dev1", "dev", "-dev.2")
        + maybe(0.15, "+cu118", "+CU118", "+cu121", "+cpu.1", "+cpu-01", "+1")
    )


def specifiers(rng):
    def clause():
        bound = version(rng) + rng.choices(["", ".*", "x"], [40, 8, 1])[0]
        return rng.choice(RELATIONS) + rng.choice(["", "", " "]) + bound

    return rng.choice([",", ", "]).join(clause() for _ in range(rng.choice([1, 1, 1, 2])))


def marker(rng, depth=0):
    if depth < 3 and rng.random() < 0.4:
        joined = rng.choice([" and ", " or "]).join(marker(rng, depth + 1) for _ in range(2))
        return rng.choices([joined, f"({joined})", f"({joined}"], [20, 20, 1])[0]
    variable, values = rng.choice(
        [
            ("python_version", ["3", "3.8", "3.10", "3.12", "3.*", "3.9 3.10"]),
            ("python_full_version", ["3.10", "3.10.4", "3.10.*", "3.12.0a1"]),
            ("sys_platform", ["linux", "win32", "linux2", "darwin linux"]),
            ("sys.platform", ["linux", "darwin"]),
            ("platform_machine", ["x86_64", "aarch64", "x86"]),
            ("extra", ["", "gpu"]),
        ]
    )
    quote = rng.choice("'\"")
    sides = [variable, quote + rng.choice(values) + quote]
    left, right = sides if rng.random() < 0.85 else sides[::-1]
    return f"{left} {rng.choice([*RELATIONS[:7], 'in', 'not in'])} {right}"


def or_none(answer, *arguments):
    try:
        return answer(*arguments)
    except ValueError:
        return None


@pytest.fixture
def disagreements(cuwhy):
    def compare(kind, pairs, answer):
        driver = Path(cuwhy.path).parent / "tests/packaging_rules"
        if not driver.exists():
            pytest.skip("this build has no tests")
        lines = "".join(f"{kind}\t{one}\t{other}\n" for one, other in pairs)
        ours = subprocess.run(
            [driver], input=lines, capture_output=True, text=True, check=True
        ).stdout.split()
        theirs = [str(or_none(answer, *pair)) for pair in pairs]
        assert set(theirs) == {"True", "False", "None"}
        return [(*pair, right) for pair, got, right in zip(pairs, ours, theirs, strict=True) if got != right]

    return compare


def test_specifiers(disagreements):
    rng = random.Random(440)
    pairs = [(version(rng), specifiers(rng)) for _ in range(20_000)]
    assert disagreements("satisfies", pairs, lambda one, spec: SpecifierSet(spec).contains(one, True)) == []


def test_markers(disagreements):
    def holds(python, text):
        series = python.rpartition(".")[0]
        values = {"python_version": series, "python_full_version": python, "platform_machine": "x86_64"}
        return Marker(text).evaluate(values)

    rng = random.Random(508)
    pairs = [(rng.choice(["3.8.0", "3.10.4", "3.12.1"]), marker(rng)) for _ in range(5_000)]
    assert disagreements("marker", pairs, holds) == []
