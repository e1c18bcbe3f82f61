"""Real binaries of a line or two each, and the real tools that cuwhy is compared with."""

import os
import re
import struct
import subprocess
import sysconfig
from pathlib import Path

STAND_INS = ("--gpu", "A100", "--driver", "580")


def clean_environment(home, **changes):
    return {
        "PATH": "/usr/bin:/bin",
        "HOME": str(home),
        "CUWHY_SITE": "off",
        **{name: str(value) for name, value in changes.items()},
    }


def compile_c(path, source, *flags):
    path.parent.mkdir(parents=True, exist_ok=True)
    command = ["gcc", "-w", "-xc", "-", "-xnone", "-o", path, "-Wl,--no-as-needed", *flags]
    subprocess.run(command, input=source.encode(), check=True)
    return path


def library(path, source="", *flags):
    return compile_c(path, source, "-shared", "-fPIC", f"-Wl,-soname,{path.name}", *flags)


def rpath(folders):
    return f"-Wl,--disable-new-dtags,-rpath,{folders}"


def runpath(folders):
    return f"-Wl,--enable-new-dtags,-rpath,{folders}"


def fat_binary(*targets):
    """One that has headers for the targets, such as sm_80, and no payloads."""
    entries = b""
    for target in targets:
        kind, number = target.split("_")
        entries += struct.pack(
            "<HHIQ8xHHI32x", 1 if kind == "compute" else 2, 0x101, 64, 0, 4, 8, int(number)
        )
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries


def gpu_code(*targets):
    """The same as C source."""
    values = ",".join(map(str, fat_binary(*targets)))
    return f'__attribute__((section(".nv_fatbin"), used)) static const char fat[] = {{{values}}};'


def cuobjdump():
    return next(Path(sysconfig.get_path("purelib")).glob("nvidia/*/bin/cuobjdump"))


def targets_by_cuobjdump(path):
    listed = subprocess.run([cuobjdump(), "-lelf", "-lptx", path], capture_output=True, text=True).stdout
    sass = {f"sm_{name}" for name in re.findall(r"sm_(\w+)\.cubin", listed)}
    return sass | {f"compute_{name}" for name in re.findall(r"sm_(\w+)\.ptx", listed)}


def targets_as_listed(file):
    """A snapshot's targets, as cuobjdump lists them: it leaves the `f` off machine code."""
    return {name.removesuffix("f") for name in file["sass"]} | set(file["ptx"])


def faults(report):
    return [one["cause"] for one in report["diagnoses"] if one["confidence"] != "possible"]


def fact(snapshot, name, subject=None):
    found = [
        one for one in snapshot["facts"] if one["name"] == name and subject in (None, one.get("subject"))
    ]
    return found[0]["value"] if found else None


def assert_predicts(report, error):
    """The loader's own words are among the evidence, whichever way the paths are spelt."""
    tidy = lambda text: re.sub(r"/[^\s:()]+", lambda path: os.path.realpath(path[0]), text)  # noqa: E731
    quoted = [tidy(quote["text"]) for one in report["diagnoses"] for quote in one["evidence"]]
    assert any(text in tidy(error) for text in quoted if ": " in text), (quoted, error)
