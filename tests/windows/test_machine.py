"""The machine, from Wine's registry and stand-ins for the driver's DLLs."""

import shutil
from contextlib import contextmanager

import pytest
from tiny_binaries import fact, faults
from tiny_dlls import dll
from wine import ROOT, mingw

GRAPHICS = r"HKLM\System\CurrentControlSet\Control\GraphicsDrivers"
DISPLAYS = "{4d36e968-e325-11ce-bfc1-08002be10318}"
STAND_INS = ROOT / "tests/stand_in"


@contextmanager
def adapters(wine, *cards):
    for vendor, device, name in cards:
        key = rf"HKLM\System\CurrentControlSet\Enum\PCI\VEN_{vendor}&DEV_{device}\0"
        wine.set_key(key, "ClassGUID", DISPLAYS)
        wine.set_key(key, "DeviceDesc", name)
        wine.set_key(
            key,
            "HardwareID",
            rf"PCI\VEN_{vendor}&DEV_{device}\0PCI\VEN_{vendor}&DEV_{device}&CC_0300",
            "REG_MULTI_SZ",
        )
    try:
        yield
    finally:
        wine.run("reg", "delete", r"HKLM\System\CurrentControlSet\Enum\PCI", "/f")


@pytest.fixture
def driver(wine):
    """The folder from which the stand-in for NVML answers."""
    mingw(wine.system / "nvml.dll", "-shared", STAND_INS / "libnvidia-ml.c")
    mingw(wine.system / "nvcuda.dll", "-shared", STAND_INS / "libcuda.c")
    answers = wine.drive / ".stand-in/nvml"
    (answers / "0").mkdir(parents=True)
    card = {
        "handle": "",
        "name": "NVIDIA GeForce RTX 4090",
        "capability": "8 9",
        "memory": "24564 23500",
    }
    for key, text in {
        "init": "",
        "count": "1",
        "driver_version": "560.94",
        **{f"0/{key}": card[key] for key in card},
    }.items():
        (answers / key).write_text(text + "\n")
    yield answers
    shutil.rmtree(answers)
    for name in ("nvml.dll", "nvcuda.dll"):
        (wine.system / name).unlink()


def test_a_machine_with_no_nvidia_card(wine):
    with adapters(wine, ("8086", "9A49", "Intel(R) Iris(R) Xe Graphics")):
        assert faults(wine.json("check")) == ["no-gpu"]


def test_a_laptops_second_gpu_is_named_even_without_a_driver(wine):
    with adapters(
        wine, ("8086", "9A49", "Intel(R) Iris(R) Xe Graphics"), ("10DE", "2684", "3D Video Controller")
    ):
        report = wine.json("check")
    assert (faults(report), fact(report, "gpu.capability")) == (["driver-missing"], "8.9")
    assert any("Iris" in note for note in report["notes"])


def test_the_drivers_version_is_read_from_its_dll(wine):
    path = dll(wine.system / "nvcuda.dll", version=((32, 0, 15, 6094), "NVIDIA Driver"))
    try:
        assert fact(wine.json("inspect"), "driver.version") == "560.94"
    finally:
        path.unlink()


def test_nvml_is_asked_and_the_live_rungs_pass(wine, driver):
    report = wine.json("check", "--live")
    assert (fact(report, "nvml.status"), faults(report)) == ("ok", [])
    assert "kernel" in [one["value"] for one in report["facts"] if one["name"] == "live.passed"]


def test_a_full_card_may_spill_into_ram(wine, driver):
    assert any("Sysmem Fallback" in note for note in wine.json("check")["notes"])


def test_a_driver_that_hangs_holds_up_only_a_child(wine, driver):
    (driver / "init").write_text("hang\n")
    report = wine.json("check", CUWHY_NVML_SECONDS="3")
    assert (fact(report, "nvml.status"), faults(report)) == ("hung", ["driver-state-stale"])


def test_the_watchdogs_limit(wine):
    assert fact(wine.json("inspect"), "driver.watchdog") == "2"
    wine.set_key(GRAPHICS, "TdrDelay", 60, "REG_DWORD")
    assert fact(wine.json("inspect"), "driver.watchdog") == "60"
    wine.set_key(GRAPHICS, "TdrLevel", 0, "REG_DWORD")
    assert fact(wine.json("inspect"), "driver.watchdog") == "off"
    wine.run("reg", "delete", GRAPHICS, "/f")


def test_a_visual_cpp_that_nvcc_refuses(wine, folder):
    toolkit, compiler = folder / "CUDA/v12.1", folder / "VC/Tools/MSVC/14.44.35207/bin/Hostx64/x64"
    dll(toolkit / "bin/nvcc.exe")
    dll(compiler / "cl.exe")
    (toolkit / "include").mkdir()
    (toolkit / "include/cuda.h").write_text("#define CUDA_VERSION 12010\r\n")
    report = wine.json("check", path=[compiler], CUDA_PATH=wine.path(toolkit))
    assert any("1910 to 1939" in note and "1944" in note for note in report["notes"])
