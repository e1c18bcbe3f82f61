"""`fix --into`, with the real pip, uv and micromamba and a local index of stand-in wheels."""

import base64
import functools
import http.server
import json
import os
import platform
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pip
import pytest
from skips import skip_unless_machine_has
from test_check_driver import NVML
from tiny_binaries import clean_environment, faults, gpu_code, library
from tiny_environment import SITE
from tiny_index import publish, publish_for_conda, python_files
from watching import build_stand_in, facts

NEW_GPU = ("--gpu", "RTX 5090", "--driver", "575")
UV = shutil.which("uv", path=f"{Path(sys.executable).parent}:{os.environ['PATH']}")
PYTHON = Path(sys.executable).resolve()
OLD = ["torch==2.5.1", "mathlib==1.0", "plotting==1.0", "trainer==1.0"]


def torch_files(folder, version, cuda, *targets):
    return {
        "torch/version.py": f"__version__ = '{version}'\ncuda = '{cuda}'\nhip = None\n",
        "torch/lib/libtorch_cuda.so": library(folder / "libtorch_cuda.so", gpu_code(*targets)).read_bytes(),
    }


def contents(folder):
    return {path: (path.lstat().st_mtime_ns, path.lstat().st_size) for path in [folder, *folder.rglob("*")]}


class Site:
    """An index with an old PyTorch and what goes with it, and settings that name the index."""

    def __init__(self, cuwhy, top):
        self.cuwhy, self.top, self.old, self.new = cuwhy, top, top / "old", top / "the new one"
        self.index, self.mirror, self.scratch = top / "index", top / "mirror", top / "scratch"
        for folder in (self.scratch, top / "bin", self.mirror):
            folder.mkdir()
        (top / "bin/uv").symlink_to(UV)
        self.name_index(self.index.as_uri())
        self.variables = clean_environment(
            top / "home",
            PATH=f"{top}/bin:/usr/bin:/bin",
            CUWHY_SITE=top / "site.toml",
            TMPDIR=self.scratch,
            PIP_CONFIG_FILE=os.devnull,
            PIP_DISABLE_PIP_VERSION_CHECK=1,
            UV_NO_CONFIG=1,
            UV_PYTHON_DOWNLOADS="never",
        )
        self.old_torch = torch_files(top, "2.5.1+cu124", "12.4", "sm_80", "sm_90")
        publish(self.index, "torch", "2.5.1", ["nvidia-old-cu12==1.0", "mathlib"], self.old_torch)
        publish(self.index, "nvidia-old-cu12", "1.0")
        publish(self.index, "nvidia-new-cu12", "1.0")
        for version in ("1.0", "2.0"):
            publish(self.index, "mathlib", version)
            publish(self.index, "plotting", version)
            publish(self.index, "trainer", version, ["torch"], {"trainer/__init__.py": "import torch"})

    def name_index(self, address):
        (self.top / "site.toml").write_text(f'index = "{address}"\ntorch-index = "{self.mirror.as_uri()}"\n')

    def call(self, *command):
        return subprocess.run(command, env=self.variables, check=True, capture_output=True, text=True).stdout

    def install(self, *arguments):
        self.call(UV, "pip", "install", "--python", self.old / "bin/python", "-i", self.index, *arguments)

    def make_old(self, installer):
        self.call(
            *([UV, "venv", "-p", PYTHON] if installer == "uv" else [PYTHON, "-m", "venv", "--without-pip"]),
            self.old,
        )
        self.install(*OLD)
        return self

    def publish_prescription(self, *machine, **more_files):
        """Whichever PyTorch the tables choose, as both indexes would hold it."""
        torch = self.report("--dry-run", machine=machine or NEW_GPU)["install"][0]
        tag = "cu" + torch["cuda"].replace(".", "")
        version = torch["version"].partition("+")[0]
        files = torch_files(self.top, f"{version}+{tag}", torch["cuda"], "sm_80", "sm_90", "sm_120")
        files |= {f"torch/{name}.py": text for name, text in more_files.items()}
        for index, suffix in [(self.index, ""), (self.mirror / tag, "+" + tag)]:
            publish(index, "torch", version + suffix, ["nvidia-new-cu12==1.0", "mathlib>=2"], files)
        return version

    def arguments(self, *more, machine=NEW_GPU):
        return ["fix", "--into", str(self.new), "--env", str(self.old), *machine, *more]

    def fix(self, *more, machine=NEW_GPU, **options):
        return self.cuwhy.run(*self.arguments(*more, machine=machine), env=self.variables, **options)

    def report(self, *more, machine=NEW_GPU):
        done = self.fix("--json", *more, machine=machine)
        assert done.returncode in (0, 1), done.err
        return json.loads(done.out) | {"status": done.returncode, "stderr": done.err}

    def installed(self):
        records = [path.stem.split("-") for path in self.new.glob("lib/*/site-packages/*.dist-info")]
        return {
            name: version.partition("+")[0] for name, version in records if name not in ("pip", "setuptools")
        }

    def assert_nothing_left(self):
        assert not self.new.exists() and list(self.scratch.iterdir()) == []


@pytest.fixture
def site(cuwhy, tmp_path):
    if UV is None:
        pytest.skip("needs uv")
    return Site(cuwhy, tmp_path)


@pytest.fixture
def uv_site(site):
    site.make_old("uv").publish_prescription()
    return site


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_it_builds_the_prescription_with_the_other_packages(site, installer):
    torch = site.make_old(installer).publish_prescription()
    before = contents(site.old)
    report = site.report("--yes")
    assert (report["state"], report["status"]) == ("ready", 0), report["stderr"]
    assert site.installed() == dict(
        torch=torch, nvidia_new_cu12="1.0", mathlib="2.0", plotting="1.0", trainer="1.0"
    )
    assert report["left_to_installer"] == ["nvidia-old-cu12"]
    assert report["changed"] == [{"package": "mathlib", "change": "1.0 to 2.0"}]
    assert report["imported"] == ["torch", "trainer"]
    assert (faults(report["before"]), faults(report["after"])) == (["gpu-too-new"], [])
    assert ("uv = " in (site.new / "pyvenv.cfg").read_text()) == (installer == "uv")
    assert contents(site.old) == before and list(site.scratch.iterdir()) == []
    files = [path for path in site.old.rglob("*") if path.is_file() and not path.is_symlink()]
    assert report["old_bytes"] == sum(path.stat().st_size for path in files)
    switched = site.call(
        "bash", "-c", report["switch"] + " && python -c 'import torch; print(torch.__file__)'"
    )
    assert switched.startswith(str(site.new))


def test_a_conda_environment_keeps_its_conda_packages(site):
    micromamba = shutil.which("micromamba")
    skip_unless_machine_has("micromamba", micromamba is not None)
    (site.top / "bin/micromamba").symlink_to(micromamba)
    site.variables["MAMBA_ROOT_PREFIX"] = str(site.top / "mamba")
    channel = site.top / "channel"
    subdir = {"x86_64": "linux-64"}.get(platform.machine(), "linux-" + platform.machine())
    add = functools.partial(publish_for_conda, channel, subdir)

    def in_site(*package, **options):
        return {f"{SITE}/{path}": data for path, data in python_files(*package, **options).items()}

    python = {
        "bin/python": f'#!/bin/bash\nexec -a "$0" {PYTHON} "$@"\n',
        "pyvenv.cfg": f"home = {PYTHON.parent}\n",
    }
    add("python", platform.python_version(), files=python | {f"{SITE}/README.txt": ""})
    pips = Path(pip.__file__).parent
    own = [path for path in pips.rglob("*") if path.is_file() and path.suffix != ".pyc"]
    add("pip", "1.0", ["python"], {f"{SITE}/pip/{path.relative_to(pips)}": path.read_bytes() for path in own})
    add("pytorch-cuda", "12.4")
    add("pytorch", "2.5.1", ["python", "pytorch-cuda"], in_site("torch", "2.5.1", files=site.old_torch))
    add("trainer", "1.0", ["pytorch"], in_site("trainer", "1.0", ["torch"]))
    for version in ("1.0", "2.0"):
        add("ffmpeg", version)
    create = [micromamba, "create", "-y", "-p", site.old, "--override-channels", "-c", channel.as_uri()]
    site.call(*create, "pip", "trainer", "ffmpeg=1.0")
    site.call(site.old / "bin/python", "-m", "pip", "install", "-i", site.index.as_uri(), "plotting==1.0")
    torch = site.publish_prescription()
    before = contents(site.old)
    report = site.report("--yes")
    assert report["state"] == "ready", report["stderr"]
    records = sorted(path.name for path in (site.new / "conda-meta").glob("*.json"))
    assert records == ["ffmpeg-1.0-0.json", "pip-1.0-0.json", f"python-{platform.python_version()}-0.json"]
    assert site.installed() == dict(
        torch=torch, nvidia_new_cu12="1.0", mathlib="2.0", plotting="1.0", trainer="1.0"
    )
    assert report["switch"] == f"micromamba activate '{site.new}'" and contents(site.old) == before


def test_it_shows_the_plan_and_asks(uv_site):
    for options, answer in [(["--dry-run", "--yes"], "y\n"), ([], ""), ([], "n\n"), (["--json"], "y\n")]:
        done = uv_site.fix(*options, input=answer)
        assert done.returncode == 0 and "plotting==1.0" in done.out
        uv_site.assert_nothing_left()
    done = uv_site.fix(input="y\n")
    said = " ".join(done.out.split())
    assert done.returncode == 0 and "Build it?" in done.err
    assert said.index("size: the old environment takes") < said.index("built:") < said.index("/bin/activate")
    assert "nothing was run on a GPU" in said


def test_what_cannot_be_carried_is_named(uv_site):
    site, elsewhere = uv_site, uv_site.top / "elsewhere"
    site.install(publish(elsewhere, "homemade", "1.0"))
    publish(site.index, "fused", "1.0", ["torch"], tag=f"py3-none-linux_{platform.machine()}")
    site.install("fused")
    for path, text in python_files("mine", "0.1").items():
        (site.old / SITE / path).parent.mkdir(exist_ok=True)
        (site.old / SITE / path).write_text(text)
    origin = {"url": "file:///src/mine", "dir_info": {"editable": True}}
    (site.old / SITE / "mine-0.1.dist-info/direct_url.json").write_text(json.dumps(origin))
    report = site.report("--yes", "--without", "Plotting")
    reasons = {one["package"]: one["reason"] for one in report["not_carried"]}
    assert reasons.keys() == {"homemade", "fused", "mine", "plotting"}
    assert "editable install of file:///src/mine" in reasons["mine"] and "build it again" in reasons["fused"]
    assert report["state"] == "ready" and not reasons.keys() & site.installed().keys()


@pytest.mark.parametrize("existing", [False, True])
@pytest.mark.parametrize("gone", ["plotting", "nvidia-new-cu12"])
def test_a_failing_installer_leaves_the_folder_as_it_was(uv_site, gone, existing):
    shutil.rmtree(uv_site.index / gone)
    if existing:
        uv_site.new.mkdir()
    done = uv_site.fix("--yes")
    assert (
        done.returncode == 1 and gone in done.err and "Nothing was left behind" in " ".join(done.out.split())
    )
    if existing:
        uv_site.new.rmdir()
    uv_site.assert_nothing_left()


def test_a_prescribed_package_that_does_not_import_fails_the_build(site):
    site.make_old("uv").publish_prescription(__init__="raise ImportError('no good')")
    report = site.report("--yes")
    assert (report["state"], report["status"]) == ("failed", 1) and "no good" in report["failure"]
    site.assert_nothing_left()


def test_another_package_that_does_not_import_is_reported(uv_site):
    publish(uv_site.index, "addon", "1.0", ["torch"], {"addon/__init__.py": "from torch import removed"})
    uv_site.install("addon")
    report = uv_site.report("--yes")
    assert (report["state"], report["status"]) == ("faulty", 1) and uv_site.new.exists()
    assert [one["package"] for one in report["not_imported"]] == ["addon"]


@pytest.fixture
def serve(site):
    """Puts the index behind HTTP. `gate` sees each request, and says whether to answer it."""
    servers = []

    def serve(gate, login=""):
        class Handler(http.server.SimpleHTTPRequestHandler):
            def send_head(self):
                return super().send_head() if gate(self) else self.send_error(401)

            def log_message(self, *arguments):
                pass

        handler = functools.partial(Handler, directory=site.index)
        servers.append(http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler))
        servers[-1].handle_error = lambda *request: None  # a killed installer hangs up
        threading.Thread(target=servers[-1].serve_forever, daemon=True).start()
        site.name_index(f"http://{login}127.0.0.1:{servers[-1].server_port}")

    yield serve
    for server in servers:
        server.shutdown()


@pytest.mark.parametrize(
    ("installer", "ending"),
    [("pip", signal.SIGINT), ("uv", signal.SIGTERM), ("uv", signal.SIGHUP), ("uv", signal.SIGKILL)],
)
def test_an_interrupted_build_leaves_nothing(site, serve, installer, ending):
    site.make_old(installer).publish_prescription()
    reached, ended = threading.Event(), threading.Event()
    serve(lambda request: "nvidia-new" not in request.path or reached.set() or ended.wait(120))
    command = [site.cuwhy.path, *site.arguments("--yes")]
    with subprocess.Popen(
        command, env=site.variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as build:
        assert reached.wait(120) and "plotting" in site.installed()
        assert "is not empty" in site.fix("--yes").err
        build.send_signal(ending)
        assert build.wait() == -ending
        if ending != signal.SIGKILL:
            site.assert_nothing_left()
        build.communicate(timeout=60)  # the pipe closes only when the installer has ended too
    ended.set()
    site.assert_nothing_left()


def test_a_disk_that_fills_up(site):
    unshared = subprocess.run(["unshare", "-rm", "true"], capture_output=True)
    skip_unless_machine_has("mount namespaces", unshared.returncode == 0)
    site.make_old("uv").publish_prescription(large="#" * 2_000_000)
    site.new = site.top / "disk/new"
    script = """
        mkdir disk && mount -t tmpfs -o size=1m none disk || exit 9
        "$@"; echo "status $? left:" $(ls -A disk)
    """
    command = ["unshare", "-rm", "sh", "-c", script, "sh", site.cuwhy.path, *site.arguments("--yes")]
    done = subprocess.run(command, env=site.variables, cwd=site.top, capture_output=True, text=True)
    assert "No space left" in done.stderr and done.stdout.endswith("status 1 left:\n")


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_the_installer_logs_in_with_a_password_that_is_never_shown(site, serve, installer):
    site.make_old(installer).publish_prescription()
    expected = "Basic " + base64.b64encode(b"ann:s3cret@+/").decode()
    serve(lambda request: request.headers["Authorization"] == expected, login="ann:s3cret%40+%2F@")
    done = site.fix("--yes", "--json")
    assert done.returncode == 0, done.err
    assert "s3cret" not in done.out + done.err and list(site.scratch.iterdir()) == []


def test_a_log_prescribes_too_and_its_gpu_is_judged(uv_site):
    log = uv_site.top / "train.log"
    log.write_text(
        "NVIDIA GeForce RTX 5090 with CUDA capability sm_120 is not compatible "
        "with the current PyTorch installation.\n"
        "RuntimeError: CUDA error: no kernel image is available for execution on the device\n"
    )
    report = uv_site.report("--yes", str(log), machine=("--driver", "575"))
    assert (report["state"], {*facts(report["after"], "gpu.capability")}) == ("ready", {"12.0"})


def test_the_ladder_is_climbed_on_a_machine_with_a_gpu(site):
    driver = site.top / "driver"
    library(driver / "libnvidia-ml.so.1", NVML)
    build_stand_in(driver, "libcuda.so.1")
    publish(site.index, "torch", "2.5.1", [], torch_files(site.top, "2.5.1+cu124", "12.4", "sm_90"))
    site.make_old("uv").variables |= {"LD_LIBRARY_PATH": str(driver), "MOOD": "well", "STAND_IN_GPUS": "1"}
    site.publish_prescription("--gpu", "A100", "--driver", "550.54.15")
    report = site.report("--yes", machine=())
    assert "kernel" in facts(report["after"], "live.passed")
    # The stand-in for PyTorch cannot compute, and that must not pass for a working environment.
    assert (facts(report["after"], "live.broke"), report["state"]) == (["torch"], "faulty")


def test_another_python_gets_the_packages_by_name(site):
    site.make_old("uv")
    settings = site.old / "pyvenv.cfg"
    settings.write_text(settings.read_text().replace(f"= {platform.python_version()}", "= 3.8.18"))
    plan = site.report("--dry-run")
    (python,) = [one["version"] for one in plan["install"] if one["package"] == "python"]
    assert f"--python {python} " in plan["commands"][0] and len(plan["commands"]) == 2
    assert {"package": "plotting"} in plan["carried"] and "plotting" in plan["commands"][1].split()


def test_a_healthy_environment_needs_no_other(uv_site):
    report = uv_site.report("--yes", machine=("--gpu", "H100", "--driver", "575"))
    assert (report["state"], report["status"]) == ("nothing-to-build", 0)
    uv_site.assert_nothing_left()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--into", "index"], "is not empty"),
        (["--into", "site.toml"], "Not a directory"),
        (["--into", "absent/new"], "absent: No such file"),
        (["--into", "old/inner"], "lies in the old environment"),
        (["--into", "link/inner"], "lies in the old environment"),
        (["--into", ""], "name is empty"),
        (["--into", "new", "--without", "plottin"], "no package 'plottin'"),
        (["--into", "new", "--without", "torch"], "part of the prescription"),
        (["--into", "new", "requirements.txt"], "cannot use requirements.txt"),
        (["--without", "plotting"], "only with --into"),
    ],
)
def test_a_wrong_call_is_refused(uv_site, arguments, complaint):
    (uv_site.top / "link").symlink_to("old")
    (uv_site.top / "requirements.txt").write_text("torch==2.5.1\n")
    before = contents(uv_site.top)
    done = uv_site.cuwhy.run(
        "fix", "--yes", "--env", "old", *NEW_GPU, *arguments, env=uv_site.variables, cwd=uv_site.top
    )
    assert done.returncode == 2 and complaint in done.err
    assert contents(uv_site.top) == before


def test_a_missing_installer_is_named(uv_site):
    uv_site.variables["PATH"] = str(uv_site.scratch)
    done = uv_site.fix("--yes")
    assert done.returncode == 2 and "made by uv, which is not on PATH" in done.err
