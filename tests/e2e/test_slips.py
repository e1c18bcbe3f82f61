"""What people in a hurry type: nothing is lost, and nothing that was not judged is called healthy."""

import json
import os
import shutil
import subprocess

import pytest

OOM = "RuntimeError: CUDA error: out of memory\n"


@pytest.mark.parametrize("option", ["--report", "--termination-log"])
@pytest.mark.parametrize(
    ("name", "command"), [("train.py", []), ("notes", []), ("train.py", ["true"]), ("job", ["true"])]
)
def test_a_script_is_not_replaced_by_the_report(cuwhy, tmp_path, option, name, command):
    text = "#!/bin/sh\n" if name == "job" else "print(1)\n"
    (tmp_path / name).write_text(text)
    assert cuwhy.run("run", option, name, *command, cwd=tmp_path).returncode == 125
    assert (tmp_path / name).read_text() == text


@pytest.mark.parametrize(
    ("word", "hint"),
    [("train.py", "python train.py"), ("python train.py", "without quotes"), ("A=1", "`env`")],
)
def test_a_command_for_a_shell_gets_a_hint(cuwhy, tmp_path, word, hint):
    (tmp_path / "train.py").touch()
    done = cuwhy.run("run", "--", word, cwd=tmp_path)
    assert done.returncode == 127 and hint in done.err


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["help"], "COMMAND --help"),
        (["help", "check"], "--strict"),
        (["help", "run", "--", "false"], "--stall"),
        (["version"], "cuwhy 0."),
        (["CUDA error: out of memory"], "paste it"),
        (["fix", "-n"], "-n"),
    ],
)
def test_a_guess_at_the_command_line_leads_on(cuwhy, tmp_path, words, said):
    done = cuwhy.run(*words, cwd=tmp_path)
    assert said in done.out + done.err and "--namespace\n" not in done.err


@pytest.mark.parametrize("option", ["--root", "--env"])
def test_the_wrong_folder_is_not_called_ok(cuwhy, tmp_path, option):
    (tmp_path / "pyvenv.cfg").write_text("version = 3.12.1\n")
    (tmp_path / "lib/python3.12/site-packages/numpy-2.0.0.dist-info").mkdir(parents=True)
    done = cuwhy.run("check", option, tmp_path, "--gpu", "A100", "--strict")
    assert done.returncode == 2 and "little to judge" in " ".join(done.out.split())


def test_a_pytorch_without_its_files_is_not_called_ok(env):
    shutil.rmtree(env.site / "torch")
    assert any("its files were not found" in warning for warning in env.check()["warnings"])
    for editable in True, False:
        origin = json.dumps({"dir_info": {"editable": editable}})
        (env.site / "torch-2.3.1.dist-info/direct_url.json").write_text(origin)
        assert any("its files were not found" in warning for warning in env.check()["warnings"]) != editable


def test_a_snapshot_in_the_wrong_place_or_without_facts(cuwhy, tmp_path):
    path = tmp_path / "node.json"
    path.write_text('{"schema": 1, "kind": "snapshot", "facts": []}')
    assert "--snapshot" in cuwhy.run("check", path).err
    assert "no facts" in cuwhy.json("check", "--snapshot", path)["warnings"][0]
    compared = cuwhy.run("fleet", path)
    assert compared.returncode == 2 and "no facts" in compared.err


@pytest.mark.parametrize(
    ("name", "capabilities"),
    [
        ("GTX 1080 and RTX 5090", ["6.1", "12.0"]),
        ("RTX 4090 or newer", ["8.9"]),
        ("Quadro RTX 6000 Ada", ["8.9"]),
        ("Quadro RTX 6000", ["7.5"]),
        ("RTX 4090 Ada", ["8.9"]),
    ],
)
def test_no_word_of_a_gpu_is_passed_over(cuwhy, name, capabilities):
    facts = cuwhy.json("inspect", "--gpu", name)["facts"]
    assert [fact["value"] for fact in facts if fact["name"] == "gpu.capability"] == capabilities


def test_a_file_that_is_dropped_on_the_terminal_is_read(cuwhy, tmp_path):
    (tmp_path / "my job.log").write_text(OOM)
    keyboard, terminal = os.openpty()
    os.write(keyboard, f"'{tmp_path}/my job.log' \n\x04\x04".encode())
    said = subprocess.run([cuwhy.path], stdin=terminal, capture_output=True, text=True, timeout=60).stdout
    os.close(keyboard)
    os.close(terminal)
    assert "out-of-memory" in said


def test_a_fragment_is_said_to_be_one(cuwhy):
    assert "give the whole error" in cuwhy.explain("CUDA out of mem")["notes"][-1]


def test_a_folder_tells_that_it_has_more_than_logs(cuwhy, tmp_path):
    (tmp_path / "job.log").write_text("step 1\n")
    assert cuwhy.json("explain", tmp_path)["notes"] == []
    (tmp_path / "error.md").write_text(OOM)
    assert "only logs are read" in cuwhy.json("explain", tmp_path)["notes"][-1]


def test_a_page_that_only_its_scripts_fill_is_not_called_read(cuwhy):
    page = f"<!DOCTYPE html><html><body><script>show({OOM!r})</script></body></html>"
    assert "no text" in cuwhy.explain(page)["warnings"][0]


@pytest.mark.parametrize("name", ["run", "check", "fix"])
def test_a_log_that_is_named_like_a_command_is_read(cuwhy, tmp_path, name):
    (tmp_path / name).write_text(OOM)
    assert cuwhy.json("explain", name, cwd=tmp_path)["failure"]["source"] == name
