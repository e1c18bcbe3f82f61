"""Prescriptions and checks for Arm servers, DGX Spark and Jetson."""

import itertools
import json

import pytest
from test_prescribe import snapshot_of, table

ARM_BUILDS = {(row["version"], row["cuda"]): row for row in table("torch-builds-aarch64")}
ARM_RELEASES = {(row["package"], row["version"]) for row in table("package-pins-aarch64")}
JETPACKS = table("jetpack-releases")
ORIN, THOR = "Jetson AGX Orin", "Jetson AGX Thor"


@pytest.fixture
def ask(cuwhy, tmp_path):
    """It is asked on an x86-64 machine, unless the facts say otherwise."""

    def ask(*arguments, python="3.12", jetpack=None, **facts):
        snapshot = snapshot_of(tmp_path, python, **facts)
        if jetpack:
            saved = json.loads(snapshot.read_text())
            saved["facts"] = [fact for fact in saved["facts"] if fact["name"] != "host.cpu"]
            saved["facts"].append({"name": "jetpack.version", "value": jetpack, "origin": "measured"})
            snapshot.write_text(json.dumps(saved))
        return cuwhy.json(*arguments, "--snapshot", snapshot)

    return ask


@pytest.mark.parametrize(
    ("requirements", "gpu", "driver"),
    itertools.product(
        ["torch torchvision torchaudio", "torch<2.9", "vllm", "unsloth"],
        ["GH200", "GB200", "GB10"],
        ["570", "580"],
    ),
)
def test_every_member_of_a_set_exists_for_arm(ask, requirements, gpu, driver):
    answer = ask("prescribe", *requirements.split(), "--gpu", gpu, "--driver", driver)
    # On Blackwell, vLLM's wheels for Arm need PTX that driver 570 cannot compile.
    if driver == "570" and (gpu == "GB10" or (gpu, requirements) == ("GB200", "vllm")):
        assert "the driver must change" in answer["obstacle"]
        return
    torch, *others = answer["install"]
    assert ARM_BUILDS[torch["version"], torch["cuda"]]["sass"] != "-"
    assert {(one["package"], one["version"]) for one in others} <= ARM_RELEASES


def test_companions_without_a_tag_come_from_pytorchs_index_alone(ask):
    command = ask("prescribe", "vllm==0.11.2", "--gpu", "GH200", "--driver", "570")["command"]
    first, second = command.split(" && ")
    assert "torch==2.9.0+cu128 torchvision==0.24.0 torchaudio==2.9.0 --index-url" in first
    assert "vllm==0.11.2 torch==2.9.0" in second and "index-url" not in second


@pytest.mark.parametrize(
    ("requirements", "gpu", "jetpack", "python", "obstacle"),
    [
        ("tensorflow", "GH200", None, "3.12", "PyPI's TensorFlow for Arm has no CUDA"),
        ("faster-whisper", "GH200", None, "3.12", "no wheel of ctranslate2 for Arm with CUDA"),
        ("lmdeploy", "GB200", None, "3.12", "no wheel of lmdeploy for Arm with CUDA"),
        ("torch==2.1.0", "GH200", None, "3.11", "with an Arm processor"),
        ("torch", ORIN, "6.2", "3.11", "the wheels for JetPack 6.2 are for Python 3.10"),
        ("torch>=2.9", ORIN, "6.2", "3.10", "the wheel that cuwhy knows for JetPack 6.2 is 2.8.0"),
        ("vllm", ORIN, "6.2", "3.10", "cuwhy knows no wheel of it for JetPack 6.2"),
        ("torch", "Jetson Nano", "6.2", "3.10", "JetPack 6.2 does not run on the Jetson Nano"),
        ("torch", ORIN, "7.0", "3.12", "JetPack 7.0 does not run on the Jetson AGX Orin"),
    ],
)
def test_what_is_in_the_way(ask, requirements, gpu, jetpack, python, obstacle):
    answer = ask("prescribe", requirements, "--gpu", gpu, "--driver", "580", jetpack=jetpack, python=python)
    assert obstacle in answer["obstacle"]


@pytest.mark.parametrize("release", JETPACKS, ids=lambda release: release["jetpack"])
def test_every_jetpack_has_a_pytorch_for_its_cuda(ask, release):
    answer = ask("prescribe", "torch", jetpack=release["jetpack"], python=release["python"])
    assert [one["cuda"] for one in answer["install"]] == [release["cuda"]]
    assert "assumes" not in answer.get("note", "")
    assert release["wheels"] == "servers" or "download.pytorch.org" not in answer["command"]


@pytest.mark.parametrize(
    ("gpu", "python", "assumed"),
    [
        (ORIN, "3.10", "6.2"),
        (ORIN, "3.8", "5.1"),
        (ORIN, "3.12", "7.2"),
        (THOR, "3.12", "7.0"),
        ("Jetson Nano", "3.6", "4.6"),
    ],
)
def test_an_unknown_jetpack_is_assumed_aloud(ask, gpu, python, assumed):
    note = ask("prescribe", "torch", "--gpu", gpu, python=python)["note"]
    assert f"This assumes JetPack {assumed}," in note and "/etc/nv_tegra_release" in note


@pytest.mark.parametrize(
    ("lines", "gpu", "cause", "fix_has"),
    [
        ("torch==2.8.0", "GH200", "cpu-only-build", "torch==2.8.0+cu129"),
        ("vllm==0.11.2", "GH200", "cpu-only-build", "torch==2.9.0+cu128"),
        ("torch==2.1.0+cu118", "GH200", "wrong-platform-build", "torch==2.7.0+cu128"),
        ("torch==2.6.0", "GB10", "cpu-only-build", "torch==2.9.0+cu130"),
        ("tensorflow==2.18.0", "GH200", "cpu-only-build", ""),
        ("torch==2.9.1+cu126", ORIN, "wrong-platform-build", "jp6/cu126"),
        ("vllm==0.11.2", ORIN, "cpu-only-build", ""),
        ("torch==2.9.1+cu128", THOR, "gpu-too-new", "torch==2.9.1+cu130"),
        ("torch==2.11.0", "GH200", None, ""),
        ("torch==2.11.0", THOR, None, ""),
        ("torch==2.9.1\n--extra-index-url https://download.pytorch.org/whl/cu128", "GH200", None, ""),
        ("torch==2.8.0\n--index-url https://pypi.jetson-ai-lab.io/jp6/cu126", ORIN, None, ""),
        (
            "torch==2.6.0; platform_machine=='x86_64'\ntorch==2.11.0; platform_machine=='aarch64'",
            "GB200",
            None,
            "",
        ),
    ],
)
def test_a_projects_pins_are_judged_for_arm(cuwhy, tmp_path, lines, gpu, cause, fix_has):
    (tmp_path / "requirements.txt").write_text(lines + "\n")
    faults = cuwhy.json("check", tmp_path / "requirements.txt", "--gpu", gpu, "--driver", "580")["diagnoses"]
    assert [fault["cause"] for fault in faults] == ([cause] if cause else [])
    assert not fix_has or fix_has in faults[0]["fixes"][0]["command"]


@pytest.mark.parametrize(
    ("version", "cuda", "jetpack", "causes"),
    [
        ("2.8.0", "12.6", "6.2", []),
        ("2.9.1+cu126", "12.6", "6.2", ["wrong-platform-build"]),
        ("2.12.0+cu132", "13.2", "7.2", []),
    ],
)
def test_an_installed_pytorch_is_judged_by_the_jetpack(ask, version, cuda, jetpack, causes):
    report = ask("check", "--gpu", ORIN, jetpack=jetpack, python="3.10", torch=(version, cuda))
    assert [fault["cause"] for fault in report["diagnoses"]] == causes


@pytest.mark.parametrize(
    "options, machine, in_command",
    [
        (["--gpu", "H100", "--system", "linux-arm"], "on Arm", "download.pytorch.org"),
        (["--gpu", ORIN, "--jetpack", "6.2"], "JetPack 6.2", "/jp6/"),
    ],
)
def test_flags_stand_for_another_machine(cuwhy, options, machine, in_command):
    answer = cuwhy.json("prescribe", "torch<2.11", *options)
    assert machine in answer["machine"] and in_command in answer["command"]


@pytest.mark.parametrize(
    "options", [["--jetpack", "3.3"], ["--jetpack", "six"], ["--jetpack", "6.2", "--system", "windows"]]
)
def test_a_jetpack_that_cannot_be_is_refused(cuwhy, options):
    done = cuwhy.run("prescribe", "torch", *options)
    assert done.returncode == 2 and done.err.startswith("cuwhy: --jetpack: ")


NO_CUDA = "AssertionError: Torch not compiled with CUDA enabled\n"
PC = "PyTorch version: 2.5.1+cpu\nOS: Ubuntu 22.04.4 LTS (x86_64)\n"
WINDOWS = '  File "C:\\venv\\Lib\\site-packages\\torch\\cuda\\__init__.py", line 310, in _lazy_init\n'


def first_fix(cuwhy, text):
    fix = cuwhy.explain(text)["diagnoses"][0]["fixes"][0]
    return fix["title"] + " " + fix.get("command", "")


@pytest.mark.parametrize(
    "mention, report",
    [
        ("The same code works on my Jetson with JetPack 6.2.", NO_CUDA),
        ("Our GH200 nodes are not affected.", NO_CUDA + PC),
        ("Our DGX Spark is not affected.", NO_CUDA + PC),
        ("The target has L4T 35.4.1.", NO_CUDA + "GPU 0: NVIDIA GeForce RTX 3080\n"),
        ("Linux gh01 6.8.0 #14-Ubuntu SMP aarch64 aarch64 aarch64 GNU/Linux", NO_CUDA + PC),
        ("Inference is on a Jetson Orin.", WINDOWS + NO_CUDA),
    ],
)
def test_an_arm_machine_that_is_only_mentioned_changes_no_fix(cuwhy, mention, report):
    assert first_fix(cuwhy, f"{mention}\n{report}") == first_fix(cuwhy, report)


def test_a_board_that_prints_its_release_outranks_a_pc_beside_it(cuwhy):
    board = "# R36 (release), REVISION: 4.3, GCID: 1, BOARD: generic\n" + NO_CUDA
    assert "JetPack 6.2" in first_fix(cuwhy, "Linux pc 6.5.0 #1 SMP x86_64 GNU/Linux\n" + board)


@pytest.mark.parametrize(
    "words, capability", [("a Jetson Orin Nano", "8.7"), ("jetson tx2", "6.2"), ("my DGX Spark", "12.1")]
)
def test_a_board_is_read_as_one_gpu(cuwhy, words, capability):
    facts = cuwhy.explain(f"I ran it on {words} and got this.\n{NO_CUDA}")["facts"]
    assert [fact["value"] for fact in facts if fact["name"] == "gpu.capability"] == [capability]


@pytest.mark.parametrize(
    "error, absent",
    [
        ("AttributeError: module 'faiss' has no attribute 'StandardGpuResources'", "faiss-gpu-cu12"),
        ('The "tensorflow-gpu" package has been removed!', "and-cuda"),
        ("ERROR: Could not find a version that satisfies the requirement torch==2.8.0+cu128", "+cu128"),
    ],
)
def test_no_fix_installs_what_is_made_only_for_pcs(cuwhy, error, absent):
    error += " (from versions: 2.7.0, 2.8.0)" * ("torch" in error)
    assert absent in first_fix(cuwhy, error)
    assert absent not in first_fix(cuwhy, f"GPU 0: NVIDIA GH200 480GB\n{error}")


@pytest.mark.parametrize(
    "lines",
    [
        "./wheels/torch-2.3.0-cp310-cp310-linux_aarch64.whl",
        "tensorflow==2.16.1\n--extra-index-url https://developer.download.nvidia.com/compute/redist/jp/v61",
    ],
)
def test_a_wheel_that_is_not_pypis_is_left_unjudged(cuwhy, tmp_path, lines):
    (tmp_path / "requirements.txt").write_text(lines + "\n")
    report = cuwhy.json("check", tmp_path / "requirements.txt", "--gpu", ORIN)
    assert report["diagnoses"] == [] and "not judged" in report["warnings"][0]
