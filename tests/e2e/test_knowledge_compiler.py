"""A name that the knowledge does not declare fails the build, in its own files and in the C++."""

import shutil
import subprocess
from pathlib import Path

import pytest
from labelled import ROOT


@pytest.fixture
def build(cuwhy):
    return Path(cuwhy.path).parent


@pytest.mark.parametrize(
    ("file", "right", "wrong"),
    [
        ("causes/gpu-not-exposed.toml", "fact:platform=docker", "fact:platform=dokcer"),
        ("causes/out-of-memory.toml", "fact:symptom=vllm-no-room-for-cache", "fact:symptom=vllm-no-room"),
        ("causes/out-of-memory.toml", "fact:python.version", "fact:python.verison"),
        ("causes/out-of-memory.toml", "fact:python.version", "cue:progress"),
        ("clues/memory.toml", "made-progress", "made-progres"),
        ("clues/launchers.toml", "hardware-fault =", "hardware-fautl ="),
        ("signatures/vllm.toml", 'printed_by = "vllm"', 'printed_by = "vlm"'),
    ],
)
def test_a_wrong_name_in_the_knowledge_is_told_with_its_place(build, tmp_path, file, right, wrong):
    path = shutil.copytree(ROOT / "knowledge", tmp_path / "knowledge") / file
    path.write_text(path.read_text().replace(right, wrong, 1))
    compiler = build / "tools/knowledge_compiler/knowledge_compiler"
    done = subprocess.run([compiler, tmp_path / "knowledge", tmp_path], capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith(f"{path}:")


def test_a_wrong_name_in_the_code_does_not_compile(build):
    def compiles(statements):
        source = '#include "model/fact.hpp"\n#include "names/findings.hpp"\nusing namespace cuwhy;\n'
        source += f"void use(const Facts& facts) {{ {statements}; }}"
        flags = ["-std=c++20", "-fsyntax-only", f"-I{ROOT}/src/core", f"-I{build}/generated", "-xc++", "-"]
        return subprocess.run(["g++", *flags], input=source, capture_output=True, text=True).returncode == 0

    right = [
        ('facts.has("gpu.name")', "gpu.nmae"),
        ('facts.holds("platform=docker")', "platform=dokcer"),
        ('CauseId("jit-cache")', "jit-cahce"),
        ('FindingId("card-is-full")', "card-is-ful"),
    ]
    assert compiles("; ".join(statement for statement, _ in right))
    for statement, wrong in right:
        assert not compiles(statement.replace(statement.split('"')[1], wrong)), wrong
