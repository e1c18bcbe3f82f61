"""The commands that cuwhy suggests, run by real shells."""

import os
import re
import shutil
import subprocess
import sys

import pytest
import tomllib
from conftest import ROOT
from skips import skip_unless_machine_has

CAUSES = {path.stem: tomllib.loads(path.read_text()) for path in sorted(ROOT.glob("knowledge/causes/*.toml"))}
NO_DEVICE = "cudaGetDeviceCount returned 100 (cudaErrorNoDevice): no CUDA-capable device is detected\n"
FACT_CHECKS = {
    check["command"]
    for cause in CAUSES.values()
    for check in cause["confirm"]
    if "cuwhy-fact:" in check["command"] and "fact:os=windows" not in check.get("when", {}).get("all", [])
}
# Stand-ins with just the attributes that the one-liners read.
MODULES = {
    "torch.py": """
from types import SimpleNamespace as Of
__version__, version = "2.5.1+cpu", Of(cuda=None)
cuda = Of(get_arch_list=lambda: ["sm_80", "sm_90"], device_count=lambda: 2)
ones = lambda n: Of(cuda=lambda: Of(add=lambda n: Of(item=lambda: 2.0)))
""",
    "tensorflow.py": "from types import SimpleNamespace as Of\ntest = Of(is_built_with_cuda=lambda: False)\n",
}


def commands_in(report):
    for diagnosis in report["diagnoses"]:
        yield from (fix["command"] for fix in diagnosis["fixes"] if fix.get("command"))
        if "confirm" in diagnosis:
            yield diagnosis["confirm"]["command"]
    for part in ["next_check", "question"]:
        if "command" in report.get(part, {}):
            yield report[part]["command"]


@pytest.mark.parametrize(
    "command", sorted(FACT_CHECKS), ids=lambda command: re.findall(r"(\w+)=", command)[0]
)
def test_a_check_prints_what_cuwhy_reads(cuwhy, tmp_path, command):
    for name, source in MODULES.items():
        (tmp_path / name).write_text(source)
    answers = {"systemctl": "inactive", "nvidia-smi": "Enabled", "nvcc": "", "ldd": "libcudnn.so.7 /lib"}
    for program, answer in answers.items():
        (tmp_path / program).write_text(f"#!/bin/sh\necho {answer}\n")
        (tmp_path / program).chmod(0o755)
    printed = subprocess.run(
        ["bash", "-c", command.replace("{python}", sys.executable)],
        cwd=tmp_path,
        env={"PATH": f"{tmp_path}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    ).stdout
    stated = set(re.findall(r"([\w.]+)=", printed))
    facts = cuwhy.explain(f"{NO_DEVICE}$ {command}\n{printed}")["facts"]
    assert stated and stated <= {fact["name"] for fact in facts}


@pytest.mark.parametrize(
    ("line", "cause"), [("check.nvidia_devices=0", "no-gpu"), ("check.visible_devices=-1", "gpu-not-exposed")]
)
def test_a_check_s_result_decides(cuwhy, line, cause):
    leader = cuwhy.explain(f"{NO_DEVICE}cuwhy-fact: {line}\n")["diagnoses"][0]
    assert (leader["cause"], leader["confidence"]) == (cause, "likely")


def test_every_suggested_command_is_valid_shell(cuwhy):
    commands = set()
    for log in sorted(ROOT.glob("tests/cases/reports/*.txt")):
        report = cuwhy.json("explain", log)
        facts = {(fact["name"], fact["value"]) for fact in report["facts"]}
        if not facts & {("os", "windows"), ("platform", "colab")}:
            commands.update(commands_in(report))
    assert len(commands) > 80
    for command in commands:
        assert subprocess.run(["bash", "-n", "-c", command]).returncode == 0, command


@pytest.mark.parametrize("shell", ["bash", "pwsh"])
def test_a_path_from_a_log_stays_one_word(cuwhy, tmp_path, shell):
    if shell == "pwsh":  # Debian has no package of it
        skip_unless_machine_has("PowerShell", shutil.which(shell))
    path = "my 'net' $(touch made); `touch made` & ’x.prototxt"
    log = (
        f"I0412 10:01:02.1  42 solver.cpp:87] Creating training net from net file: {path}\n"
        "layer {\n  convolution_param {\n    group: 512\n  }\n}\n"
        "F0412 10:01:03.1  42 cudnn_conv_layer.cpp:53] Check failed: status == CUDNN_STATUS_SUCCESS "
        "(4 vs. 0)  CUDNN_STATUS_INTERNAL_ERROR\n"
    ) + ("cuwhy-fact: os=windows\n" if shell == "pwsh" else "")
    (command,) = (command for command in commands_in(cuwhy.explain(log)) if command.startswith("cuwhy fix "))
    echo = command.replace("cuwhy fix", "printf '%s|'")
    said = subprocess.run([shell, "-c", echo], cwd=tmp_path, capture_output=True, text=True)
    assert (said.stdout.strip(), os.listdir(tmp_path)) == (path + "|", [])


def test_an_apostrophe_in_a_path_is_kept_where_a_forum_changed_the_quotes(cuwhy):
    report = cuwhy.explain(
        "Traceback (most recent call last):\n"
        "  File “/home/o’brien/train.py”, line 3, in main\n"
        "RuntimeError: You can’t train a model that has been loaded with `device_map=‘auto’` "
        "in any distributed mode.\n"
    )
    assert report["diagnoses"][0]["cause"] == "device-mismatch"
    assert report["diagnoses"][0]["user_frame"]["file"] == "/home/o’brien/train.py"


def test_an_uncertain_answer_asks_for_the_machine_and_one_fact(cuwhy, tmp_path):
    log = tmp_path / "my job.log"
    log.write_text("RuntimeError: cuDNN error: CUDNN_STATUS_NOT_INITIALIZED\n")
    check = cuwhy.json("explain", log)["next_check"]
    assert check["command"] == f"cuwhy explain --here '{log}'"
    assert check["fact"] and "What matters most" in check["why"]
    on_windows = cuwhy.explain(log.read_text() + "cuwhy-fact: os=windows\n")["next_check"]
    assert not on_windows["command"].startswith("cuwhy")


@pytest.mark.parametrize(
    ("script", "lines"),
    [
        (
            ".bashrc",
            "# export LD_LIBRARY_PATH={folder}\nexport LD_LIBRARY_PATH=$LD_LIBRARY_PATH:~/cuda/stubs",
        ),
        (
            ".zshrc",
            'KIT="$HOME/cuda"\nexport LD_LIBRARY_PATH="$KIT"/stubs${{REST:+:${{REST}}}}',
        ),
        ("conda/etc/conda/activate.d/cuda.sh", "export LD_LIBRARY_PATH=/other\nLD_LIBRARY_PATH={folder}/"),
    ],
    ids=["tilde", "variable", "conda"],
)
def test_the_line_that_sets_a_wrong_folder_is_named(cuwhy, tmp_path, script, lines):
    folder = tmp_path / "cuda/stubs"
    folder.mkdir(parents=True)
    stub = b'extern "C" int cuInit(unsigned) { return 34; }'
    build = [
        "g++",
        "-O2",
        "-shared",
        "-fPIC",
        "-xc++",
        "-",
        "-Wl,-soname,libcuda.so.1",
        "-o",
        folder / "libcuda.so.1",
    ]
    subprocess.run(build, input=stub, check=True)
    (tmp_path / script).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / script).write_text(lines.format(folder=folder))
    env = {
        "HOME": str(tmp_path),
        "CONDA_PREFIX": str(tmp_path / "conda"),
        "LD_LIBRARY_PATH": f"/other:{folder}",
    }
    (fault,) = (
        one for one in cuwhy.json("check", env=env)["diagnoses"] if one["cause"] == "driver-library-mismatch"
    )
    assert fault["fixes"][0]["command"] == "export LD_LIBRARY_PATH=/other"
    assert f"set at {tmp_path / script}:2;" in fault["fixes"][0]["note"]


def test_the_output_of_check_is_read_back(cuwhy, tmp_path):
    (tmp_path / "requirements.txt").write_text("torch==2.8.0+cu128\n")
    checked = cuwhy.run("check", tmp_path / "requirements.txt", "--gpu", "sm_61", "--driver", "580").out
    failure = "RuntimeError: cuDNN error: CUDNN_STATUS_EXECUTION_FAILED\n"
    assert cuwhy.explain(failure)["diagnoses"][0]["cause"] != "gpu-too-old"
    assert cuwhy.explain(failure + checked)["diagnoses"][0]["cause"] == "gpu-too-old"


def test_commands_use_the_python_of_the_log_except_in_a_report_to_post(cuwhy):
    log = '  File "/data/ada/client/venv/lib/python3.11/site-packages/torch/a.py", line 1, in f\n'
    log += "AssertionError: Torch not compiled with CUDA enabled\n"
    assert "  /data/ada/client/venv/bin/python -m pip install" in cuwhy.run(input=log).out
    posted = cuwhy.run("explain", "--format=markdown", input=log).out
    assert "\npython -m pip install" in posted
    assert "venv/bin" not in posted


def test_a_missing_header_is_not_checked_with_the_loader_or_the_gpu(cuwhy):
    report = cuwhy.explain("b.cu:1:10: fatal error: helper_cuda.h: No such file or directory\n")
    assert "confirm" not in report["diagnoses"][0]
    assert "nvidia-smi" not in str(report["next_check"])
