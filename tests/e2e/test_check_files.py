"""`check` and `inspect` on binaries and wheels."""

import random
import shutil
import subprocess
import zipfile

import pytest
from skips import needs_machine_with
from tiny_binaries import (
    clean_environment,
    faults,
    gpu_code,
    library,
    targets_as_listed,
    targets_by_cuobjdump,
)

needs_nvcc = needs_machine_with("the CUDA toolkit", shutil.which("nvcc"))
VARIANTS = ["sm_80", "sm_90a", "sm_100f", "compute_90"]
GENCODE = [f"-gencode=arch=compute_{name.split('_')[1]},code={name}" for name in VARIANTS]


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nvcc")
    (folder / "k.cu").write_text("__global__ void k(int* x) { *x = 1; }\nint main() { k<<<1, 1>>>(0); }\n")
    for arguments in (
        [*GENCODE, "-c", "-Xcompiler=-fPIC", "k.cu", "-o", "k.o"],
        [
            "-arch=sm_86",
            "-rdc=true",
            "-Xfatbin=-compress-all",
            "-c",
            "k.cu",
            "-o",
            "relocatable_device_code.o",
        ],
        ["-arch=sm_89", "-fatbin", "k.cu", "-o", "k.fatbin"],
        ["-arch=sm_80", "k.o", "-o", "program"],
        ["-arch=sm_80", "-shared", "k.o", "-o", "k.so"],
    ):
        subprocess.run(["nvcc", *arguments], cwd=folder, check=True)
    subprocess.run(["ar", "rc", "k.a", "k.o", "relocatable_device_code.o"], cwd=folder, check=True)
    return folder


@needs_nvcc
@pytest.mark.parametrize("name", ["k.o", "relocatable_device_code.o", "k.fatbin", "program", "k.so", "k.a"])
def test_architectures_equal_cuobjdumps(cuwhy, compiled, name):
    (file,) = cuwhy.json("inspect", compiled / name)["files"]
    assert targets_as_listed(file) == targets_by_cuobjdump(compiled / name) != set()


@needs_nvcc
def test_variants_and_the_static_runtime_are_read(cuwhy, compiled):
    (file,) = cuwhy.json("inspect", compiled / "program")["files"]
    assert file["sass"] + file["ptx"] == VARIANTS
    assert f"release {file['runtime']}," in subprocess.check_output(["nvcc", "--version"], text=True)
    assert faults(cuwhy.json("check", compiled / "program", "--gpu", "A100", "--driver", "470")) == [
        "driver-too-old"
    ]


@pytest.fixture(scope="module")
def extension(tmp_path_factory):
    return library(tmp_path_factory.mktemp("extension") / "ext.so", gpu_code("sm_80", "compute_89"))


@pytest.mark.parametrize(
    ("gpu", "driver", "expected"),
    [
        ("RTX 3090", "535", []),
        ("T4", "535", ["extension-arch-missing"]),
        ("H100", "550", []),
        ("H100", "535", ["driver-too-old"]),  # the PTX is 8.4, and 535 compiles up to 8.2
    ],
)
def test_code_is_judged_by_rule(cuwhy, extension, gpu, driver, expected):
    assert faults(cuwhy.json("check", extension, "--gpu", gpu, "--driver", driver)) == expected
    assert cuwhy.run("check", extension, "--gpu", gpu, "--driver", driver).returncode == len(expected)


def test_every_given_gpu_is_judged(cuwhy, extension):
    assert faults(cuwhy.json("check", extension, "--gpu", "A100", "--gpu", "sm_75")) == [
        "extension-arch-missing"
    ]


def test_files_are_judged_without_the_machine(cuwhy, extension, tmp_path):
    (tmp_path / ".nv").touch()
    done = cuwhy.run("check", extension, env=clean_environment(tmp_path, CUDA_VISIBLE_DEVICES=""))
    assert (done.returncode, done.out.count("\n")) == (0, 1)


def test_nvidias_libraries_keep_kernels_elsewhere(cuwhy, tmp_path):
    fft = library(tmp_path / "libcufft.so.12", gpu_code("sm_75"))
    assert cuwhy.json("check", fft, "--gpu", "H100")["verdict"] == "none"


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_wheel_is_read_unextracted(cuwhy, tmp_path, method):
    large = library(tmp_path / "ext.so", "const char filler[3000000] = {1};" + gpu_code("sm_86"))
    with zipfile.ZipFile(tmp_path / "p-1.whl", "w", method) as wheel:
        wheel.writestr("p/__init__.py", "")
        with wheel.open("p/ext.so", "w", force_zip64=True) as member:
            member.write(large.read_bytes())
    (file,) = cuwhy.json("inspect", tmp_path / "p-1.whl")["files"]
    assert (file["member"], file["sass"]) == ("p/ext.so", ["sm_86"])
    assert faults(cuwhy.json("check", tmp_path / "p-1.whl", "--gpu", "A100")) == ["extension-arch-missing"]


@pytest.mark.parametrize("kind", ["so", "a", "whl"])
def test_damage_is_never_a_crash_and_a_cut_never_healthy(cuwhy, extension, tmp_path, kind):
    whole = tmp_path / f"whole.{kind}"
    if kind == "whl":
        with zipfile.ZipFile(whole, "w", zipfile.ZIP_DEFLATED) as wheel:
            wheel.write(extension, "ext.so")
    else:
        subprocess.run(
            ["cp", extension, whole] if kind == "so" else ["ar", "rc", whole, extension], check=True
        )
    data, chance = whole.read_bytes(), random.Random(1)
    for length in [0, 3, 63, len(data) - 30, *chance.sample(range(64, len(data) - 30), 4)]:
        whole.write_bytes(data[:length])
        assert cuwhy.json("check", whole, "--gpu", "A100")["warnings"], length
    (tmp_path / "many").mkdir()
    for number in range(150):
        changed = bytearray(data)
        for place in chance.choices([i for i, byte in enumerate(data) if byte and i > 8], k=12):
            changed[place] = chance.choice([0, 0x7F, 0xFF, chance.randrange(256)])
        (tmp_path / f"many/{number}.{kind}").write_bytes(changed)
    assert cuwhy.json("check", tmp_path / "many", "--gpu", "A100")["warnings"]


def test_a_foreign_binary_is_a_finding(cuwhy, extension, tmp_path):
    data = extension.read_bytes()
    (tmp_path / "power.so").write_bytes(data[:18] + b"\x15\x00" + data[20:])
    assert faults(cuwhy.json("check", tmp_path / "power.so")) == ["wrong-platform-build"]


def test_a_folder_with_loops_is_searched(cuwhy, extension, tmp_path):
    shutil.copy(extension, tmp_path)
    (tmp_path / "self").symlink_to(".")
    (tmp_path / "loop.so").symlink_to("loop.so")
    report = cuwhy.json("check", tmp_path, "--gpu", "T4")
    assert faults(report) == ["extension-arch-missing"]
    assert "loop.so: Too many levels" in report["warnings"][0]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["absent.so"], "absent.so: No such file"),
        (["job.log"], "cuwhy explain"),
        (["/dev/zero"], "not a regular file"),
        (["pyproject.toml"], "pyproject.toml: line 1"),
        (["--gpu", "Voodoo"], "no GPU is known as 'Voodoo'"),
        (["--driver", "12.4"], "not a driver's version"),
        (["--env", "."], "not a Python environment"),
        (["--root", "job.log"], "not a folder"),
        (["--snapshot", "job.log"], "job.log: not JSON"),
    ],
)
def test_a_wrong_call_names_its_cause(cuwhy, tmp_path, arguments, words):
    (tmp_path / "job.log").write_text("epoch 1\n")
    (tmp_path / "pyproject.toml").write_text("[project\n")
    done = cuwhy.run("check", *arguments, cwd=tmp_path)
    assert done.returncode == 2 and words in done.err
