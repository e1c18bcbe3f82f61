"""`check` and `inspect` on Windows binaries. tests/large/test_windows_wheels.py has NVIDIA's own."""

import random
import struct
import zipfile
from pathlib import Path

import distlib
import pytest
from tiny_binaries import fact, faults, gpu_code, library
from tiny_dlls import dll, linkage_as_listed, linkage_by_pefile

LINKAGE = {
    "imports": {"cudart64_12.dll": ["cudaMalloc", "cudaFree"], "WS2_32.dll": [115]},
    "delayed": {"nvcuda.dll": ["cuInit"]},
    "exports": {"run": b"\xc3", "stop": b"\xc3"},
    "version": ((1, 2, 3, 4), "Kernels"),
}


def inspected(cuwhy, path):
    (file,) = cuwhy.json("inspect", path)["files"]
    return file


def test_all_that_a_dll_holds_is_listed(cuwhy, tmp_path):
    path = dll(tmp_path / "ext.pyd", ["sm_80", "compute_89"], **LINKAGE)
    file = inspected(cuwhy, path)
    assert (file["cpu"], file["kind"], file["version"]) == ("Windows x86_64", "library", "1.2.3.4")
    assert (file["sass"], file["ptx"]) == (["sm_80"], ["compute_89"])
    needed = {("cudart64_12.dll", False), ("ws2_32.dll", False), ("nvcuda.dll", True)}
    assert linkage_as_listed(file) == linkage_by_pefile(path) == (needed, 4, 2)
    assert "nvcuda.dll (on first use)" in cuwhy.run("inspect", path).out


@pytest.mark.parametrize(
    "name, cpu", [("t32.exe", "i686"), ("t64.exe", "x86_64"), ("t64-arm.exe", "aarch64")]
)
def test_pips_launchers_read_as_pefile_reads_them(cuwhy, name, cpu):
    path = Path(distlib.__file__).with_name(name)
    file = inspected(cuwhy, path)
    assert (file["cpu"], file["kind"], "problem" in file) == (f"Windows {cpu}", "executable", False)
    assert linkage_as_listed(file) == linkage_by_pefile(path) != (set(), 0, 0)


@pytest.mark.parametrize(
    "parts, version",
    [
        ({"version": ((6, 14, 11, 12090), "NVIDIA CUDA Runtime, Version 12.9.79 ")}, "12.9.79"),
        ({"version": ((9, 10, 2, 21), "NVIDIA cuDNN Library")}, "9.10.2.21"),
        ({"exports": {"cudnn_graph_version": struct.pack("<BBH", 2, 10, 9)}}, "9.10.2"),
        ({}, None),
    ],
)
def test_a_dlls_version(cuwhy, tmp_path, parts, version):
    assert inspected(cuwhy, dll(tmp_path / "a.dll", **parts)).get("version") == version


@pytest.mark.parametrize(
    "runtime, cuda",
    [("cudart64_92", "9.2"), ("cudart64_102", "10.2"), ("CUDART64_110", "11"), ("cudart64_13", "13")],
)
def test_the_runtimes_name_tells_the_cuda(cuwhy, tmp_path, runtime, cuda):
    path = dll(tmp_path / "a.dll", imports={f"{runtime}.dll": ["cudaFree"]})
    assert fact(cuwhy.json("inspect", path), "extension.cuda") == cuda


@pytest.mark.parametrize(
    "gpu, driver, expected",
    [
        ("RTX 3090", "560.94", []),
        ("T4", "560.94", ["extension-arch-missing"]),
        ("RTX 3090", "472.12", ["driver-too-old"]),
    ],
)
def test_a_dll_is_judged_by_its_code_and_its_static_runtime(cuwhy, tmp_path, gpu, driver, expected):
    code = bytes.fromhex("4885c97506b801000000c3c701") + struct.pack("<I", 12040) + bytes.fromhex("33c0c3")
    report = cuwhy.json(
        "check", dll(tmp_path / "a.dll", ["sm_80"], code=code), "--gpu", gpu, "--driver", driver
    )
    assert (faults(report), "were not searched for" in report["warnings"][0]) == (expected, True)


@pytest.mark.parametrize(
    "name, expected",
    [
        ("cufft64_11.dll", []),
        ("cudnn_adv64_9.dll", []),
        ("cuda_kernels.dll", ["extension-arch-missing"]),
        ("cudnn_ops64_9.dll", ["gpu-too-new"]),
        ("torch_cuda.dll", ["gpu-too-new"]),
    ],
)
def test_a_known_dll_is_judged_as_its_twin_on_linux_is(cuwhy, tmp_path, name, expected):
    assert faults(cuwhy.json("check", dll(tmp_path / name, ["sm_75"]), "--gpu", "H100")) == expected


@pytest.mark.parametrize("is_a_wheel", [False, True], ids=["folder", "wheel"])
def test_dlls_count_only_where_nothing_serves_linux(cuwhy, tmp_path, is_a_wheel):
    def judged():
        with zipfile.ZipFile(tmp_path / "p-1.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
            for path in (tmp_path / "p").iterdir():
                wheel.write(path, f"p/{path.name}")
        return faults(cuwhy.json("check", tmp_path / ("p-1.whl" if is_a_wheel else "p"), "--gpu", "A100"))

    dll(tmp_path / "p/ext.pyd", ["sm_86"])
    assert judged() == ["extension-arch-missing"]
    library(tmp_path / "p/ext.so", gpu_code("sm_80"))
    assert judged() == []


def test_damage_is_never_a_crash_and_a_cut_is_named(cuwhy, tmp_path):
    path = dll(tmp_path / "a.dll", ["sm_80"], **LINKAGE)
    data, chance = path.read_bytes(), random.Random(1)
    for length in [0, 2, 63, 80, 200, 400, 600, len(data) - 1]:
        path.write_bytes(data[:length])
        assert inspected(cuwhy, path)["problem"], length
    for number in range(150):
        changed = bytearray(data)
        for place in chance.choices([i for i, byte in enumerate(data) if byte and i > 70], k=6):
            changed[place] = chance.choice([0, 0x7F, 0xFF, chance.randrange(256)])
        (tmp_path / f"{number}.dll").write_bytes(changed)
    assert "damaged" in " ".join(cuwhy.json("check", tmp_path, "--gpu", "A100")["warnings"])


def test_a_table_past_the_limit_is_refused(cuwhy, tmp_path):
    path = dll(tmp_path / "a.dll", imports={f"{number}.dll": ["f"] for number in range(2000)})
    assert "too large" in inspected(cuwhy, path)["problem"]


def test_a_static_runtime_of_cuda_13_is_known_by_the_dll_that_it_loads(cuwhy, tmp_path):
    path = dll(tmp_path / "a.dll", ["sm_80"], exports={"text": b"nvcudart_hybrid64.dll\0"})
    assert faults(cuwhy.json("check", path, "--gpu", "A100", "--driver", "560.94")) == ["driver-too-old"]


def test_a_dll_needs_the_driver_by_windowss_numbers(cuwhy, tmp_path):
    path = dll(tmp_path / "a.dll", ["sm_80"], **LINKAGE)
    assert faults(cuwhy.json("check", path, "--gpu", "A100", "--driver", "526.98")) == ["driver-too-old"]


def test_a_wheel_for_windows_counts_with_its_programs_whatever_else_it_holds(cuwhy, tmp_path):
    with zipfile.ZipFile(tmp_path / "p-1-py3-none-win_amd64.whl", "w") as wheel:
        wheel.write(dll(tmp_path / "app.exe", ["sm_60"]), "app.exe")
        wheel.write(library(tmp_path / "stray.so"), "stray.so")
    assert faults(cuwhy.json("check", wheel.filename, "--gpu", "A100")) == ["extension-arch-missing"]


def test_dlls_beside_a_projects_pins_are_said_to_be_left_out(cuwhy, tmp_path):
    dll(tmp_path / "ext.pyd", ["sm_60"])
    (tmp_path / "requirements.txt").write_text("torch==2.5.1\n")
    report = cuwhy.json("check", tmp_path, "--gpu", "A100")
    assert (faults(report), "were not judged" in report["warnings"][0]) == ([], True)


@pytest.mark.parametrize("system, cuda", [("linux", "12.4"), ("windows", "none")])
def test_pytorchs_default_cuda_depends_on_the_system(cuwhy, system, cuda):
    facts = f"cuwhy-fact: os={system}; driver.version=472.12; torch.version=2.5.1\n"
    assert fact(cuwhy.explain(facts + ">>> torch.cuda.is_available()\nFalse\n"), "torch.cuda") == cuda
