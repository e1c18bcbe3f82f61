"""`check` on real installations: whole, and broken for real, with `import` as the judge."""

import csv
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from installations import installation, site_packages

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from conftest import ROOT, cuwhy  # noqa: E402, F401
from tiny_binaries import (  # noqa: E402
    STAND_INS,
    assert_predicts,
    clean_environment,
    fact,
    faults,
    targets_as_listed,
    targets_by_cuobjdump,
)

# ruff: noqa: F811
MACHINES = [
    ("torch-1.13", "RTX 3090", "470", []),
    ("torch-1.13", "RTX 4090", "550", []),
    ("torch-1.13", "H100", "550", ["gpu-too-new"]),
    ("torch-2.5.1", "A100", "535", []),
    ("torch-2.5.1", "RTX 4090", "535", []),
    ("torch-2.5.1", "GTX 1080 Ti", "550", []),
    ("torch-2.5.1", "RTX 5090", "570", ["gpu-too-new"]),
    ("torch-2.5.1", "A100", "470", ["driver-too-old"]),
    ("torch-2.8.0", "RTX 5090", "570", []),
    ("torch-2.8.0", "V100", "535", []),
    ("torch-2.8.0", "GTX 1080 Ti", "570", ["gpu-too-old"]),
    ("torch-2.8.0", "T4", "470", ["driver-too-old"]),
    ("torch-newest", "RTX 5090", "580", []),
    ("torch-newest", "T4", "580", []),
    ("torch-newest", "B200", "595", []),
    ("torch-newest", "V100", "580", ["gpu-too-old"]),
    ("torch-newest", "H100", "570", ["driver-too-old"]),
    ("conda-torch", "GTX 1080 Ti", "550", []),
    ("conda-torch", "RTX 5090", "570", []),
    ("conda-torch", "A100", "470", ["driver-too-old"]),
    ("tensorflow", "RTX 4090", "535", []),
    ("tensorflow", "H100", "580", []),
    ("tensorflow", "GTX 1080 Ti", "550", ["gpu-too-old"]),  # the cuDNN that pip picks has dropped it
    ("tensorflow", "A100", "470", ["driver-too-old"]),
    ("jax", "T4", "535", []),
    ("jax", "RTX 5090", "570", []),
    ("jax", "A100", "470", ["driver-too-old"]),
]


@pytest.mark.parametrize(("name", "gpu", "driver", "expected"), MACHINES)
def test_a_whole_installation(cuwhy, tmp_path, name, gpu, driver, expected):
    report = cuwhy.json(
        "check",
        "--env",
        installation(name),
        "--gpu",
        gpu,
        "--driver",
        driver,
        env=clean_environment(tmp_path),
    )
    assert ([one["cause"] for one in report["diagnoses"]], report["warnings"]) == (expected, [])
    assert faults(report) == expected


@pytest.mark.parametrize("name", ["torch-1.13", "torch-2.5.1", "torch-2.8.0", "torch-newest"])
def test_the_table_says_what_the_wheel_holds(cuwhy, name):
    snapshot = cuwhy.json("inspect", "--env", installation(name))
    with open(ROOT / "knowledge/tables/torch-builds.tsv") as table:
        rows = {f"{row['version']}+{row['tag']}": row for row in csv.DictReader(table, delimiter="\t")}
    row = rows[fact(snapshot, "torch.version")]
    listed = [f"sm_{sm}" for sm in row["sass"].split(",")] + [
        f"compute_{sm}" for sm in row["ptx"].split(",") if sm != "none"
    ]
    assert (" ".join(listed), row["cudnn"]) == (
        fact(snapshot, "torch.archs"),
        fact(snapshot, "cudnn.version"),
    )


@pytest.mark.parametrize("name", ["torch-1.13", "torch-2.5.1", "torch-2.8.0", "torch-newest", "conda-torch"])
def test_the_libraries_are_those_that_import_loads(cuwhy, tmp_path, name):
    prefix, environment = installation(name), clean_environment(tmp_path)
    script = "import torch; print(torch.backends.cudnn.version()); print(open('/proc/self/maps').read())"
    shown = subprocess.check_output([prefix / "bin/python", "-c", script], env=environment, text=True).split()
    snapshot = cuwhy.json("inspect", "--env", prefix, env=environment)
    assert {str(Path(one["path"]).resolve()) for one in snapshot["files"][0]["needed"]} <= set(shown)
    major, minor, patch = map(int, fact(snapshot, "cudnn.version").split("."))
    assert int(shown[0]) == major * (1000 if major < 9 else 10000) + minor * 100 + patch


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("torch-2.5.1", "torch/lib/libtorch_cuda.so"),
        ("torch-2.8.0", "torch/lib/libtorch_cuda.so"),
        ("torch-newest", "torch/lib/libtorch_cuda.so"),
        ("torch-newest", "torchvision/_C*.so"),
        ("torch-newest", "nvidia/cudnn/lib/libcudnn_ops.so.*"),
        ("torch-newest", "nvidia/nccl/lib/libnccl.so.*"),
        *[
            ("torch-newest", f"nvidia/cu*/lib/lib{stem}.so.*")
            for stem in ("cublas", "cublasLt", "cufft", "cusolver", "cusparse")
        ],
    ],
)
def test_architectures_equal_cuobjdumps(cuwhy, name, file):
    (path,) = site_packages(installation(name)).glob(file)
    assert targets_as_listed(cuwhy.json("inspect", path)["files"][0]) == targets_by_cuobjdump(path) != set()


def test_pytorchs_wheel_is_read_unextracted(cuwhy):
    folder = installation("torch-2.5.1")
    if not list(folder.glob("torch-*.whl")):
        subprocess.run(
            [
                sys.executable,
                "-m",
                "pip",
                "download",
                "-q",
                "--no-deps",
                "--no-cache-dir",
                "torch==2.5.1",
                "-d",
                folder,
            ],
            check=True,
        )
    (wheel,) = folder.glob("torch-*.whl")
    report = cuwhy.json("check", wheel, "--gpu", "RTX 5090")
    assert (
        faults(report) == ["gpu-too-new"]
        and "torch/lib/libtorch_cuda.so" in zipfile.ZipFile(wheel).namelist()
    )
    assert fact(report, "torch.archs") == fact(cuwhy.json("inspect", "--env", folder), "torch.archs")


@pytest.fixture
def copy():
    """Hard links to an installation's files, which can be removed without harm to it."""
    made = []

    def make(name):
        made.append(installation(name).with_name(name + "-broken"))
        shutil.rmtree(made[-1], ignore_errors=True)
        subprocess.run(["cp", "-al", installation(name), made[-1]], check=True)
        return made[-1]

    yield make
    for prefix in made:
        shutil.rmtree(prefix)


def import_and_check(cuwhy, prefix, code, **variables):
    environment = clean_environment(prefix, **variables)
    ran = subprocess.run([prefix / "bin/python", "-c", code], env=environment, capture_output=True, text=True)
    report = cuwhy.json("check", "--env", prefix, *STAND_INS, env=environment)
    assert (ran.returncode != 0) == bool(faults(report)), ran.stderr
    return report, ran.stderr


def test_removed_cudnn(cuwhy, copy):
    prefix = copy("torch-1.13")
    shutil.rmtree(site_packages(prefix) / "nvidia/cudnn")
    report, error = import_and_check(cuwhy, prefix, "import torch")
    assert faults(report) == ["library-missing"]
    assert_predicts(report, error)


def test_removed_nccl_or_the_systems_in_its_place(cuwhy, copy):
    prefix = copy("torch-2.8.0")
    shutil.rmtree(site_packages(prefix) / "nvidia/nccl")
    report, error = import_and_check(cuwhy, prefix, "import torch")
    assert (
        fact(report, "library.missing") == "libnccl.so.2"
        if error
        else "site-packages" not in fact(report, "library.path", "libnccl.so.2")
    )


@pytest.mark.parametrize(
    ("name", "file", "setting", "fails"),
    [
        ("torch-2.5.1", "nvjitlink/lib/libnvJitLink.so.12", "LD_LIBRARY_PATH", True),
        ("torch-2.8.0", "nvjitlink/lib/libnvJitLink.so.12", "LD_LIBRARY_PATH", False),  # it preloads its own
        ("torch-2.8.0", "nvjitlink/lib/libnvJitLink.so.12", "LD_PRELOAD", True),
        ("conda-torch", "nvjitlink/lib/libnvJitLink.so.12", "LD_LIBRARY_PATH", False),  # RPATH comes first
        ("torch-2.5.1", "nccl/lib/libnccl.so.2", "LD_LIBRARY_PATH", False),
        ("torch-2.5.1", "nccl/lib/libnccl.so.2", "LD_PRELOAD", True),
        ("torch-newest", "nccl/lib/libnccl.so.2", "LD_PRELOAD", True),
    ],
)
def test_an_older_copy_in_the_way(cuwhy, name, file, setting, fails):
    old = site_packages(installation("old-libraries")) / "nvidia" / file
    report, error = import_and_check(
        cuwhy, installation(name), "import torch", **{setting: old if setting == "LD_PRELOAD" else old.parent}
    )
    assert faults(report) == ["library-conflict"] * fails
    if fails:
        assert_predicts(report, error)
        assert f"{setting} puts {old} first" in report["diagnoses"][0]["summary"]


@pytest.mark.parametrize(
    ("name", "other", "fails"), [("torch-2.8.0", "torch-2.5.1", True), ("torch-2.5.1", "torch-2.8.0", False)]
)
def test_another_cudnn_on_the_library_path(cuwhy, name, other, fails):
    folder = site_packages(installation(other)) / "nvidia/cudnn/lib"
    report, error = import_and_check(
        cuwhy, installation(name), "import torch; torch.backends.cudnn.version()", LD_LIBRARY_PATH=folder
    )
    assert faults(report) == ["library-conflict"] * fails
    assert not fails or (
        "cuDNN version incompatibility" in error and str(folder) in report["diagnoses"][0]["summary"]
    )


@pytest.mark.parametrize(("name", "other"), [("torch-2.8.0", "torch-2.5.1"), ("torch-2.5.1", "torch-2.8.0")])
def test_another_torchs_torchvision(cuwhy, copy, name, other):
    site = site_packages(prefix := copy(name))
    for folder in site.glob("torchvision*"):
        shutil.rmtree(folder)
    subprocess.run(["cp", "-al", *site_packages(installation(other)).glob("torchvision*"), site], check=True)
    report, _ = import_and_check(cuwhy, prefix, "import torchvision")
    assert faults(report) == ["extension-abi-mismatch"]
    # torchvision swallows the loader's error, and fails later for want of an operator.
    _, error = import_and_check(
        cuwhy, prefix, f"import ctypes, torch; ctypes.CDLL('{site}/torchvision/_C.so')"
    )
    assert_predicts(report, error)


@pytest.mark.parametrize("name", ["tensorflow", "jax"])
def test_xla_without_cusolver(cuwhy, copy, name):
    prefix = copy(name)
    shutil.rmtree(site_packages(prefix) / "nvidia/cusolver")
    report = cuwhy.json("check", "--env", prefix, *STAND_INS, env=clean_environment(prefix))
    assert (faults(report), fact(report, "library.missing")) == (["library-missing"], "libcusolver.so.11")


def test_cupy_and_onnxruntime_are_judged(cuwhy, tmp_path):
    report = cuwhy.json(
        "check",
        "--env",
        installation("others"),
        "--gpu",
        "GTX 1080 Ti",
        "--driver",
        "470",
        env=clean_environment(tmp_path),
    )
    told = " ".join(one["summary"] + " ".join(one.get("reasoning", [])) for one in report["diagnoses"])
    assert "onnxruntime-gpu has no code" in told and "too old for cupy-cuda12x" in told
