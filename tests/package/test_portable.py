"""What `./dev package` left in dist/, on an old C library, old processors and an old Python."""

import os
import platform
import re
import sys
from pathlib import Path

import conda_environment
import pytest
from every_command import COMMANDS, LOG, assert_runs, assert_serves
from installed import ROOT, assert_diagnoses, assert_needs_only_glibc, output

PORTABLE = Path(os.environ["CUWHY_PORTABLE"])
SYSROOT = PORTABLE / f"toolchain/{platform.machine()}-conda-linux-gnu/sysroot"
WITHOUT_AVX = ["qemu-x86_64", "-cpu", "Nehalem"]


@pytest.fixture(scope="module")
def wheel():
    [path] = (ROOT / "dist").glob(f"cuwhy-*-py3-none-manylinux*_{platform.machine()}.whl")
    return path


@pytest.fixture(scope="module")
def executable(tmp_path_factory):
    [tarball] = (ROOT / "dist").glob(f"cuwhy-*-linux-{platform.machine()}.tar.gz")
    folder = tmp_path_factory.mktemp("tarball")
    output("tar", "-xf", tarball, "-C", folder, "--strip-components=1")
    assert (folder / "share/licenses/cuwhy/libvectorscan.txt").exists()
    return folder / "bin/cuwhy"


@pytest.fixture(scope="module")
def old_loader():
    return [SYSROOT / "lib64/ld-2.17.so", "--inhibit-cache", "--library-path", SYSROOT / "lib64"]


def test_it_is_small_and_needs_only_an_old_glibc(wheel, executable):
    assert wheel.stat().st_size <= 15_000_000
    assert_needs_only_glibc(executable)
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", output("readelf", "-V", executable)))) <= 17


def test_the_old_loader_takes_nothing_from_this_system(executable, old_loader):
    libraries = re.findall(r"=> (/\S+)", output(*old_loader, "--list", executable))
    assert libraries and all(path.startswith(str(SYSROOT)) for path in libraries)


@pytest.mark.parametrize("arguments, status, expected", COMMANDS)
def test_commands_on_glibc_2_17(executable, old_loader, tmp_path, arguments, status, expected):
    assert_runs([*old_loader, executable], arguments, status, expected, tmp_path)


def test_serve_on_glibc_2_17(executable, old_loader):
    assert_serves([*old_loader, executable])


on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="about x86-64 processors")


@on_x86
@pytest.mark.parametrize("arguments, status, expected", COMMANDS)
def test_commands_without_avx(executable, old_loader, tmp_path, arguments, status, expected):
    assert_runs([*WITHOUT_AVX, *old_loader, executable], arguments, status, expected, tmp_path)


@on_x86
def test_the_diagnosis_is_the_same_without_avx(executable):
    arguments = [executable, "explain", "--json", ROOT / "tests/cases/lab"]
    assert output(*WITHOUT_AVX, *arguments) == output(*arguments)


@on_x86
@pytest.mark.parametrize("cpu", ["core2duo", "qemu64"])
def test_a_processor_without_sse4_2_is_told(executable, tmp_path, cpu):
    assert_runs(["qemu-x86_64", "-cpu", cpu, executable], [LOG], 2, "processor lacks", tmp_path)


def test_the_wheel_in_a_clean_environment(wheel, tmp_path):
    prefix = tmp_path / "environment"
    output(sys.executable, "-m", "venv", prefix)
    output(prefix / "bin/pip", "install", "--no-index", wheel)
    assert_diagnoses(prefix, tmp_path)


def test_the_python_package_on_python_3_6(wheel, tmp_path):
    old = PORTABLE / "python3.6"
    if not (old / "bin/ipython").exists():
        conda_environment.install(old, ["python=3.6", "pip", "ipython=5"])
    prefix = tmp_path / "environment"
    output(old / "bin/python", "-m", "venv", "--system-site-packages", "--without-pip", prefix)
    output(prefix / "bin/python", "-m", "pip", "install", "--no-index", wheel)
    assert_diagnoses(prefix, tmp_path)
    variables = {"CUWHY": str(prefix / "bin/cuwhy"), "CUWHY_TEST_PYTHON": str(prefix / "bin/python")}
    output(
        sys.executable, "-m", "pytest", "-q", "tests/e2e/test_python.py", cwd=ROOT, env=os.environ | variables
    )
