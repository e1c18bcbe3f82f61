"""`cuwhy prescribe`, and the sets that fixes install. Pins are checked with Python's `packaging`."""

import csv
import itertools
import json
import shlex

import pytest
import tomllib
from conftest import ROOT
from tiny_environment import add_package

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version


def table(name):
    with open(ROOT / f"knowledge/tables/{name}.tsv", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


RELEASES = {(row["package"], row["version"]): row for row in table("package-pins")}


def snapshot_of(folder, python="3.11", torch=None, pins=(), **more):
    """A machine with no GPU of its own. `more` holds packages' versions, and other facts by their names."""
    facts = [("os", "linux", ""), ("host.cpu", "x86_64", ""), ("python.version", python, "")]
    if torch:
        release, cuda = torch
        facts += [("torch.version", release, ""), ("torch.cuda", cuda, ""), ("package.torch", release, "")]
    facts += [
        (name if "." in name or name == "installer" else f"package.{name}", more[name], "") for name in more
    ]
    facts += [("requirement", pin, by) for by, pin in pins]
    listed = [
        {"name": name, "value": value, "origin": "measured"} | ({"subject": subject} if subject else {})
        for name, value, subject in facts
    ]
    path = folder / "machine.json"
    path.write_text(json.dumps({"schema": 1, "kind": "snapshot", "facts": listed}))
    return path


@pytest.fixture
def ask(cuwhy, tmp_path):
    def ask(requirements, gpu, driver, *more, command="prescribe", **machine):
        gpus = [word for one in gpu.split("+") for word in ("--gpu", one)]
        snapshot = snapshot_of(tmp_path, **machine)
        return cuwhy.json(
            command, *requirements.split(), *gpus, "--driver", driver, "--snapshot", snapshot, *more
        )

    return ask


@pytest.fixture
def first_fix(ask):
    return lambda gpu, driver, **machine: ask("", gpu, driver, command="check", **machine)["diagnoses"][0][
        "fixes"
    ][0]


def versions(answer):
    return {one["package"]: one["version"] for one in answer["install"]}


def cuda_of(answer, package="torch"):
    return next(one["cuda"] for one in answer["install"] if one["package"] == package)


def assert_pins_hold(chosen):
    for release in chosen.items():
        row = RELEASES.get(release, {"torch": "none", "needs": "none"})
        if row["torch"] != "none":
            assert chosen["torch"] in SpecifierSet(row["torch"].rstrip("?")), (release, chosen)
        for need in map(Requirement, row["needs"].split()):
            assert need.name not in chosen or chosen[need.name] in need.specifier, (release, chosen)


def test_vllm_and_flash_attn_on_a_new_gpu_with_its_first_driver(ask):
    answer = ask("vllm flash-attn", "RTX 5090", "570")
    # Later vLLMs reach this GPU only through PTX that driver 570 cannot compile.
    assert versions(answer).items() >= {"vllm": "0.11.2", "torch": "2.9.0"}.items()
    assert cuda_of(answer) == "12.8"
    first, second = answer["command"].split(" && ")
    assert "vllm==0.11.2" in first and "flash-attn" not in first
    assert "--no-build-isolation flash-attn==" in second
    assert "nvcc of CUDA 12.8" in answer["note"] and "With driver 595 or later" in answer["note"]
    assert answer["warnings"] == []


@pytest.mark.parametrize(
    ("requirements", "gpu", "driver"),
    itertools.product(
        [
            "vllm",
            "unsloth",
            "unsloth vllm",
            "whisperx",
            "torchvision torchaudio xformers bitsandbytes",
            "sglang",
        ],
        ["T4", "H100", "RTX 5090"],
        ["570", "595"],
    ),
)
def test_every_member_accepts_the_others_and_check_accepts_the_framework(ask, requirements, gpu, driver):
    answer = ask(requirements, gpu, driver)
    assert bool(answer["install"]) != ("obstacle" in answer)
    if answer["install"]:
        chosen = versions(answer)
        assert chosen.keys() >= set(requirements.split())
        assert_pins_hold(chosen)
        checked = ask("", gpu, driver, command="check", torch=(chosen["torch"], cuda_of(answer)))
        assert [fault for fault in checked["diagnoses"] if fault["confidence"] != "possible"] == []
    else:
        assert "sglang" in requirements, answer["obstacle"]


@pytest.mark.parametrize(
    ("requirements", "gpu", "driver", "python", "obstacle"),
    [
        (
            "vllm>=0.30",
            "H100",
            "550",
            "3.12",
            "the driver must change: there is a set for driver 580 or later",
        ),
        (
            "torch",
            "RTX 5090",
            "550",
            "3.12",
            "the driver must change: there is a set for driver 570 or later",
        ),
        ("torch", "RTX 5090", "570", "3.8", "Python 3.8 must change"),
        (
            "vllm",
            "GTX 1080",
            "550",
            "3.11",
            "vllm must change: no such release that cuwhy knows runs on sm_61",
        ),
        ("flash-attn", "T4", "550", "3.11", "flash-attn must change"),
        ("torch==2.5.1", "RTX 5090", "580", "3.11", "torch==2.5.1 must change"),
        ("torch==2.8.0 xformers==0.0.30", "A100", "580", "3.11", "xformers==0.0.30 must change"),
        (
            "torch==2.1.0 numpy>=2",
            "A100",
            "550",
            "3.11",
            "numpy>=2, which the command line requires, must change",
        ),
        ("jax[cuda13]", "A100", "550", "3.12", "the driver must change"),
        ("torch", "GTX 1080+RTX 5090", "570", "3.11", "make an environment for each kind of GPU"),
    ],
)
def test_with_no_set_it_says_what_must_change(ask, requirements, gpu, driver, python, obstacle):
    answer = ask(requirements, gpu, driver, "--python", python)
    assert (answer["install"], answer["command"]) == ([], "")
    assert obstacle in answer["obstacle"]


def test_the_exit_status_tells_a_set_from_none(cuwhy, tmp_path):
    def status(driver):
        arguments = ["--gpu", "RTX 5090", "--driver", driver, "--snapshot", snapshot_of(tmp_path)]
        return cuwhy.run("prescribe", "torch", *arguments).returncode

    assert (status("570"), status("550")) == (0, 1)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ([], "name the packages"),
        (["torch; rm -rf ~"], "is no requirement"),
        (["torch>>2"], "is no requirement"),
        (["requirements.txt"], "`cuwhy check` takes those"),
        (["torch", "--python", "three"], "--python takes a version"),
        (["torch", "2.1"], "join it to its package"),
        (["torch", "cuda==12.1"], "CUDA is chosen"),
        (["torch", "python=3.12"], "--python X.Y"),
        (["pip", "install"], "name the packages"),
        (["transformers"], "add the framework"),
        (["vllm==99"], "the newest in them is"),
        (["torch<2", "torch>2"], "no release that meets torch<2,>2"),
        (["torch", "tensorflow"], "an environment for each"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(cuwhy, tmp_path, arguments, complaint):
    done = cuwhy.run("prescribe", *arguments, "--snapshot", snapshot_of(tmp_path))
    assert (done.returncode, done.out) == (2, "")
    assert complaint in done.err


def test_what_was_not_judged_is_said(cuwhy, ask, tmp_path):
    answer = ask("torch Transformers[sklearn]>=4", "A100", "580")
    assert "transformers[sklearn]>=4" in shlex.split(answer["command"])
    assert answer["warnings"] == [
        "not in cuwhy's tables, and left to the installer: transformers[sklearn]>=4"
    ]
    blind = cuwhy.json("prescribe", "torch", "--snapshot", snapshot_of(tmp_path))
    assert [warning.split(";")[0] for warning in blind["warnings"]] == [
        "no GPU was judged",
        "no driver was judged",
    ]


def test_a_gpu_gets_a_cuda_that_can_compile_for_it(ask, first_fix):
    assert Version(cuda_of(first_fix("B300", "580", torch=("2.5.1", "12.4")))) >= Version("12.9")
    assert Version(cuda_of(ask("torch", "B300", "575"))) >= Version("12.9")


def test_an_old_release_is_kept_from_a_later_major_version_of_what_it_leaves_open(ask):
    assert "transformers<5" in shlex.split(ask("vllm==0.8.5.post1", "A100", "550")["command"])


def test_a_wheel_for_a_newer_glibc_is_passed_over(ask):
    chosen = versions(ask("vllm", "A100", "550", **{"host.glibc": "2.28"}))["vllm"]
    assert RELEASES["vllm", chosen]["glibc"] in ("none", "2.28")
    assert Version(chosen) < Version(versions(ask("vllm", "A100", "550", **{"host.glibc": "2.36"}))["vllm"])


@pytest.mark.parametrize(
    ("requirement", "gpu", "driver", "expected"),
    [
        ("cupy", "A100", "550", "cupy-cuda12x[ctk]=="),
        ("cupy", "A100", "580", "cupy-cuda13x[ctk]=="),
        ("cupy", "V100", "580", "cupy-cuda12x[ctk]=="),
        ("onnxruntime", "A100", "550", "onnxruntime-gpu[cuda,cudnn]=="),
        ("faster-whisper", "A100", "550", "nvidia-cublas-cu12"),
        ("faster-whisper", "H100", "535", "ctranslate2==4.6.0"),
        ("jax[cuda13]", "A100", "580", "jax[cuda13]=="),
        ("tensorflow==2.16.1", "A100", "550", " tensorflow==2.16.1"),
        ("jax", "A100", "550", "jax[cuda12]=="),
        ("tensorflow==2.17.1", "A100", "550", "tensorflow[and-cuda]==2.17"),
    ],
)
def test_runtimes_and_other_frameworks_bring_no_pytorch(ask, requirement, gpu, driver, expected):
    answer = ask(requirement, gpu, driver)
    assert expected in answer["command"] and "torch" not in versions(answer)


def test_the_installed_pytorch_stays_unless_it_is_named(ask):
    installed = {"torch": ("2.5.1", "12.4")}
    kept = ask("xformers", "A100", "580", **installed)
    assert versions(kept)["torch"] == "2.5.1" and "name torch as well" in kept["note"]
    assert_pins_hold(versions(kept))
    assert Version(versions(ask("xformers torch", "A100", "580", **installed))["torch"]) > Version("2.5.1")


def test_a_working_environment_is_not_torn_up_for_a_newcomer(cuwhy, ask, tmp_path):
    installed = {"torch": ("2.14.0", "13.0"), "vllm": "0.36.0"}
    beside = ask("faster-whisper", "A100", "580", **installed)
    assert versions(beside).keys() == {"faster-whisper", "ctranslate2"}
    assert "nvidia-cublas-cu12" in beside["command"] and "cudnn" not in beside["command"]
    assert (
        "the installed PyTorch must change" in ask("whisperx==3.8.6", "A100", "580", **installed)["obstacle"]
    )
    refused = cuwhy.run("prescribe", "tensorflow", "--snapshot", snapshot_of(tmp_path, **installed))
    assert refused.returncode == 2 and "prescribe in a new environment" in refused.err


def test_a_rival_is_removed_first(ask):
    command = ask("onnxruntime-gpu", "A100", "550", onnxruntime="1.22.0")["command"]
    assert command.startswith("python -m pip uninstall -y onnxruntime && ")


def test_members_that_pin_a_third_package_apart_are_no_set(ask):
    answer = ask("sglang==0.5.9 vllm==0.16.0", "H100", "580")
    assert "no such release goes with the other packages" in answer["obstacle"]
    # The transformers that Unsloth allows need an older huggingface-hub than vLLM 0.34 does.
    assert "obstacle" in ask("unsloth==2026.10.9 vllm==0.34.0", "H100", "580")


def test_a_build_from_a_page_of_links_is_installed_apart(ask):
    first, second = ask("torch==1.4.0 einops", "V100", "470", python="3.7")["command"].split(" && ")
    assert "--no-index" in first and "einops" not in first and "numpy" not in first
    assert "einops" in second


def test_in_a_project_its_manager_installs_the_whole_set(cuwhy, tmp_path):
    (tmp_path / "pyproject.toml").write_text("[project]\n[tool.uv]\n")
    machine = ["--gpu", "A100", "--driver", "580", "--python", "3.12"]
    answer = cuwhy.json("prescribe", "torch==2.8.0", "flash-attn", *machine, cwd=tmp_path, env={})
    edit = tomllib.loads(answer["code"])
    assert answer["command"] == "uv sync"
    assert edit["project"]["requires-python"] == ">=3.9,<3.14"
    assert f"flash-attn=={versions(answer)['flash-attn']}" in edit["project"]["dependencies"]
    assert edit["tool"]["uv"]["no-build-isolation-package"] == ["flash-attn"]


def test_a_fix_moves_what_pins_pytorch_along_with_it(first_fix):
    fix = first_fix(
        "RTX 5090",
        "570",
        torch=("2.5.1", "12.4"),
        torchvision="0.20.1",
        xformers="0.0.28.post3",
        installer="uv",
    )
    assert versions(fix) == {"torch": "2.7.0", "torchvision": "0.22.0", "xformers": "0.0.30"}
    assert "--extra-index-url" in fix["command"] and "--index-strategy unsafe-best-match" in fix["command"]


@pytest.mark.parametrize(("gpu", "driver"), [("RTX 5090", "570"), ("A100", "550")])
def test_a_fix_never_moves_pytorch_from_under_vllm(first_fix, gpu, driver):
    chosen = versions(first_fix(gpu, driver, torch=("2.14.0", "13.0"), vllm="0.36.0"))
    assert RELEASES["vllm", chosen["vllm"]]["cuda"] == "12"
    assert_pins_hold(chosen)


def test_what_only_the_old_vllm_required_is_removed_first(cuwhy):
    snapshot = ROOT / "tests/stacks/vllm.json"
    report = cuwhy.json("check", "--snapshot", snapshot, "--gpu", "A100", "--driver", "550")
    removal, install = report["diagnoses"][0]["fixes"][0]["command"].split(" && ")
    assert "uninstall" in removal and "humming-kernels" in removal
    assert "vllm==" in install


def test_the_pin_of_an_unknown_package_holds_or_is_named(first_fix):
    old = {"torch": ("2.5.1", "12.4")}
    assert versions(first_fix("RTX 5090", "580", pins=[("voice", "torch!=2.7.*")], **old))["torch"] == "2.8.0"
    assert (
        "voice requires torch<2.6"
        in first_fix("RTX 5090", "580", pins=[("voice", "torch<2.6")], **old)["note"]
    )


def test_pins_are_read_from_installed_packages(env):
    needs = ["Torch (<2.6,>=2)", "torchvision==0.1; extra == 'old'", "torchmetrics<1"]
    add_package(env.site, "voice", "1.0", "".join(f"Requires-Dist: {need}\r\n" for need in needs))
    add_package(env.site, "vllm", "0.36.0", "Requires-Dist: follower\n")
    add_package(env.site, "follower", "1.0", "Requires-Dist: torch>=2.10\n")
    facts = env.cuwhy.json("inspect", "--env", env.prefix)["facts"]
    found = [(fact["subject"], fact["value"]) for fact in facts if fact["name"] == "requirement"]
    assert [pin for pin in found if pin[0] != "torchvision"] == [("voice", "torch<2.6,>=2")]


def project_edit(cuwhy, folder, files):
    for name, text in files.items():
        (folder / name).write_text(text)
    return cuwhy.json("check", folder, "--gpu", "RTX 5090", "--driver", "570")["diagnoses"][0]["fixes"][0][
        "code"
    ]


def test_a_uv_project_gets_the_edit_to_its_file(cuwhy, tmp_path):
    text = '[project]\nname = "a"\ndependencies = ["torch==2.5.1", "xformers==0.0.28.post3"]\n[tool.uv]\n'
    edit = project_edit(cuwhy, tmp_path, {"pyproject.toml": text})
    parsed = tomllib.loads(edit)
    assert "xformers==0.0.30" in parsed["project"]["dependencies"]
    assert parsed["tool"]["uv"]["sources"] == {"torch": {"index": parsed["tool"]["uv"]["index"][0]["name"]}}
    (tmp_path / "pyproject.toml").write_text(edit)
    assert cuwhy.run("check", "--strict", tmp_path, "--gpu", "RTX 5090", "--driver", "570").returncode == 0


def test_a_poetry_project_gets_the_edit_to_its_file(cuwhy, tmp_path):
    edit = project_edit(cuwhy, tmp_path, {"pyproject.toml": '[tool.poetry.dependencies]\ntorch = "2.5.1"\n'})
    poetry = tomllib.loads(edit)["tool"]["poetry"]
    assert poetry["dependencies"]["torch"]["source"] == poetry["source"][0]["name"]
    (tmp_path / "pyproject.toml").write_text(edit)
    assert cuwhy.run("check", "--strict", tmp_path, "--gpu", "RTX 5090", "--driver", "570").returncode == 0


def test_a_conda_project_gets_the_edit_to_its_file(cuwhy, tmp_path):
    edit = project_edit(
        cuwhy,
        tmp_path,
        {"environment.yml": "dependencies:\n  - python=3.11\n  - pytorch=2.5.1\n  - pytorch-cuda=12.4\n"},
    )
    assert "torch==2.7.0+cu128" in edit
    (tmp_path / "environment.yml").write_text(edit)
    assert cuwhy.run("check", "--strict", tmp_path, "--gpu", "RTX 5090", "--driver", "570").returncode == 0


def test_a_slip_of_one_letter_is_pointed_out(cuwhy):
    machine = ["--gpu", "A100", "--system", "linux"]
    warnings = cuwhy.json("prescribe", "torch", "xformer", "numpy", *machine)["warnings"]
    assert [warning for warning in warnings if "meant" in warning] == ["is xformer meant to be xformers?"]
    assert "is tourch meant to be torch?" in cuwhy.run("prescribe", "tourch", *machine).err


def test_a_pin_after_a_long_licence_is_read(env):
    licence = "License: BSD\n" + "        and so on\n" * 5000
    add_package(env.site, "voice", "1.0", licence + "Requires-Dist: torch<2.6\n")
    facts = env.cuwhy.json("inspect", "--env", env.prefix)["facts"]
    assert ("voice", "torch<2.6") in [(fact.get("subject"), fact["value"]) for fact in facts]
