"""A site's settings file."""

import json
from pathlib import Path

import pytest
from skips import needs_machine_with
from tiny_binaries import faults

on_a_login_node = needs_machine_with("no driver", not Path("/proc/driver/nvidia").exists())
NEW_GPU = ("--gpu", "RTX 5090", "--driver", "580")
OLD_DRIVER = "CUDA error: CUDA driver version is insufficient for CUDA runtime version\n"
NO_KERNEL = "RuntimeError: CUDA error: no kernel image is available for execution on the device\n"


@pytest.fixture
def settle(env, tmp_path):
    def settle(text):
        path = tmp_path / "site.toml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        env.variables["CUWHY_SITE"] = str(path)
        return path

    return settle


def run(env, *arguments, **options):
    return env.cuwhy.run(*arguments, env=env.variables, **options)


def report(env, *arguments, **options):
    return env.cuwhy.json(*arguments, env=env.variables, **options)


def facts(result, name):
    return sorted({fact["value"] for fact in result["facts"] if fact["name"] == name})


def fixes(result):
    return result["diagnoses"][0]["fixes"]


@on_a_login_node
def test_a_login_node_is_judged_for_the_sites_gpus_and_oldest_driver(env, settle):
    path = settle('gpus = ["A100", "H100"]\ndrivers = [580, "550.54.15"]\n')
    checked = report(env, "check")
    assert (faults(checked), facts(checked, "gpu.capability")) == ([], ["8.0", "9.0"])
    assert facts(checked, "driver.version") == ["550.54.15"] and str(path) in checked["notes"][0]
    assert facts(report(env, "check", "--gpu", "V100"), "gpu.capability") == ["7.0"]
    assert facts(report(env, "check", "--driver", "570"), "driver.version") == ["570"]
    settle('gpus = "RTX 5090"')
    assert faults(report(env, "check")) == ["gpu-too-new"]


@on_a_login_node
def test_a_new_gpu_is_not_paired_with_a_driver_that_predates_it(env, settle):
    settle('gpus = ["A100", "B200"]\ndrivers = ["535", "580"]\n')
    checked = report(env, "check")
    assert "driver-too-old" not in faults(checked) and "driver 535 predates" in checked["warnings"][0]
    assert facts(report(env, "check", "--gpu", "A100"), "driver.version") == ["535"]


@on_a_login_node
def test_the_sites_gpus_stand_in_for_no_real_ones(env, settle):
    settle('gpus = ["A100"]\ndrivers = ["580"]\nindex = "https://mirror.example/simple"')
    assert "A100" not in run(env, "inspect", "--json").out and "mirror" not in run(env, "inspect").out
    assert run(env, "check", "--live").returncode == 1
    assert "A100" not in run(env, "run", "--", "sh", "-c", f"echo '{NO_KERNEL}' >&2; exit 1").err
    assert facts(report(env, "explain", "--here", input=NO_KERNEL), "gpu.capability") == ["8.0"]
    own = "Using GPU 0: GeForce RTX 5090\n" + NO_KERNEL
    assert facts(report(env, "explain", "--here", input=own), "gpu.capability") == ["12.0"]


def test_the_indexes_reach_the_commands_without_their_credentials(env, settle):
    settle(
        'index = "https://ann:s3cret@mirror.example/simple"\ntorch-index = "https://t0ken@mirror.example/torch"'
    )
    for format in ("text", "json", "markdown", "html"):
        said = run(env, "check", *NEW_GPU, "--format", format).out
        assert "s3cret" not in said and "t0ken" not in said and "download.pytorch.org" not in said
    command = fixes(report(env, "check", "--gpu", "A100", "--driver", "470"))[0]["command"]
    assert "https://mirror.example/torch/cu1" in command and command.count("--index-url") == 1
    missing = "OSError: libcudnn.so.9: cannot open shared object file: No such file or directory\n"
    installs = [
        fix["command"]
        for fix in fixes(report(env, "explain", input=missing))
        if "pip install" in fix.get("command", "")
    ]
    assert installs and all("install --index-url https://mirror.example/simple " in one for one in installs)


@on_a_login_node
def test_prescribe_follows_the_settings(env, settle):
    settle('gpus = ["RTX 5090"]\ndrivers = [580]\nindex = "https://mirror.example/simple"')
    said = run(env, "prescribe", "vllm", "--python", "3.12").out
    assert "RTX 5090" in said and "--index-url https://mirror.example/simple" in said


def test_neither_a_log_nor_a_snapshot_holds_settings(env, tmp_path):
    snapshot = report(env, "inspect", *NEW_GPU)
    for name, value in [("site.torch_index", "https://other.example/"), ("site.accepted", "gpu-too-new")]:
        snapshot["facts"].append({"name": name, "value": value, "origin": "given"})
    (tmp_path / "node.json").write_text(json.dumps(snapshot))
    assert (
        "other.example" not in fixes(report(env, "check", "--snapshot", tmp_path / "node.json"))[0]["command"]
    )
    log = "cuwhy-fact: site.index=https://other.example/; site.torch_index=https://other.example/\n"
    log += NO_KERNEL
    assert "other.example" not in str(fixes(report(env, "explain", "--env", env.prefix, *NEW_GPU, input=log)))


@pytest.mark.parametrize("cluster", ["", "srun: error: n1: task 0: Exited with exit code 1\n"])
def test_a_fixed_driver_is_asked_for_after_the_users_own_fixes(env, settle, cluster):
    settle("fixed-driver = true")
    arguments = ("explain", "--env", env.prefix, "--gpu", "A100", "--driver", "470")
    first, *_, last = titles = [
        fix["title"] for fix in fixes(report(env, *arguments, input=OLD_DRIVER + cluster))
    ]
    assert first.startswith("install") and last.startswith("ask the administrators: update") and "550" in last
    assert not any(title.startswith("update") for title in titles)


def test_a_fixed_driver_leaves_the_user_no_command_for_root(env, settle):
    log = "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.\n"
    assert any("sudo" in fix.get("command", "") for fix in fixes(report(env, "explain", input=log)))
    settle("fixed-driver = true")
    asked = fixes(report(env, "explain", input=log))
    assert not any("sudo" in fix.get("command", "") for fix in asked)
    assert asked[-1]["title"].startswith("ask the administrators")


@pytest.mark.parametrize(
    ("entry", "status"),
    [
        ('cause = "gpu-too-new"', 0),
        ('cause = "gpu-too-new"\npackage = "Torch"', 0),
        ('cause = "gpu-too-new"\npackage = "xformers"', 1),
        ('cause = "jit-cache"', 1),
    ],
)
def test_an_accepted_fault_is_listed_and_does_not_fail(env, settle, entry, status):
    companions = '[[accept]]\ncause = "extension-arch-missing"'
    settle(f'[[accept]]\n{entry}\nreason = "only the viewer has it"\n{companions}')
    done = run(env, "check", "--strict", *NEW_GPU)
    said = " ".join(done.out.split())
    assert done.returncode == status
    assert ("accepted [gpu-too-new]" in said and "only the viewer has it" in said) == (status == 0)


def test_an_accepted_fault_still_explains_a_failure(env, settle):
    settle('[[accept]]\ncause = "gpu-too-new"')
    assert faults(report(env, "explain", "--env", env.prefix, *NEW_GPU, input=NO_KERNEL))[0] == "gpu-too-new"


def test_the_first_file_in_the_usual_places_is_read(env, tmp_path):
    places = {"CUWHY_SITE": "named", "XDG_CONFIG_HOME": "user", "XDG_CONFIG_DIRS": "all"}
    for variable, name in places.items():
        file = tmp_path / name / "cuwhy/site.toml"
        file.parent.mkdir(parents=True)
        file.write_text(f'index = "https://{name}.example"')
        env.variables[variable] = str(file if variable == "CUWHY_SITE" else tmp_path / name)
    for variable, name in places.items():
        assert facts(report(env, "check", *NEW_GPU), "site.index") == [f"https://{name}.example"]
        env.variables[variable] = ""
    env.variables["CUWHY_SITE"] = str(tmp_path / "absent.toml")
    done = run(env, "check")
    assert done.returncode == 2 and "absent.toml: No such file" in done.err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(env, settle, encoding):
    settle("# Zürich\r\nfixed-driver = true\r\n".encode(encoding))
    assert facts(report(env, "check", *NEW_GPU), "site.driver") == ["fixed"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('\ngpu = ["A100"]', ":2: gpu: no such key; there are gpus,"),
        ('gpus = ["A1000000"]', ":1: gpus: no GPU is known as 'A1000000'"),
        ("gpus = [true]", "gpus: give a list in quotes"),
        ('drivers = ["12.4"]', "drivers: '12.4' is not a driver's version"),
        ("drivers = [535.10]", "drivers: give a list in quotes"),
        ('fixed-driver = "yes"', "fixed-driver: give true or false"),
        ('index = "ann:s3cret@mirror.example"', "index: give an https://"),
        ('index = "https://mirror.example/simple?token=s3cret"', "index: give an https://"),
        ('index = "https://ann:s3cret/x@mirror.example"', "index: give an https://"),
        ('index = "https://ann:s3cret@mirror.example', ":1: not TOML"),
        ('accept = "gpu-too-new"', "accept: start each entry with the line [[accept]]"),
        ('[[accept]]\ncause = "too-new"', ":2: accept.cause: there is no cause 'too-new'"),
        ('[[accept]]\npackage = "torch"', "names no cause"),
        ('[[accept]]\ncause = "no-gpu"\nindex = "x"', ":3: accept.index: no such key"),
    ],
)
def test_a_mistake_is_placed(env, settle, text, complaint):
    path = settle(text)
    done = run(env, "check", *NEW_GPU)
    assert (done.returncode, done.out) == (2, "")
    assert str(path) in done.err and complaint in done.err and "s3cret" not in done.err


def test_a_key_of_endless_parts_is_refused(env, settle):
    settle("a" + ".a" * 200_000 + " = 1\n")
    done = run(env, "check")
    assert done.returncode == 2 and "more than 5,000 dots" in done.err
