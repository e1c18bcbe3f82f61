"""The other commands under Wine, and the packages."""

import json
import subprocess
import time
import zipfile

import pefile
import pytest
from caffe_models import BROKEN, FIXED
from fake_sites import GitHub
from tiny_binaries import fact
from tiny_dlls import dll
from tiny_index import publish, python_files
from web_server import Server
from wine import ROOT, long_name

LOG = (ROOT / "examples/gpu-too-new.log").read_text()
GPU = ("--gpu", "RTX 3090", "--driver", "581.29")


def test_it_needs_only_windowss_own_dlls(wine):
    with pefile.PE(wine.exe) as program:
        needed = {one.dll.decode().lower().removesuffix(".dll") for one in program.DIRECTORY_ENTRY_IMPORT}
    assert needed <= set(
        "advapi32 iphlpapi kernel32 msvcrt ole32 setupapi shell32 user32 winhttp ws2_32".split()
    )


def with_pip(wine, prefix):
    [pip] = (wine.home / "Lib/ensurepip/_bundled").glob("pip-*.whl")
    with zipfile.ZipFile(pip) as wheel:
        wheel.extractall(prefix / "Lib/site-packages")
    return prefix / "Scripts/python.exe"


def test_the_wheel_installs_and_the_package_works(wine, folder):
    python = with_pip(wine, wine.venv(folder / "Окружение"))
    [wheel] = (ROOT / "dist").glob("cuwhy-*-py3-none-win_amd64.whl")
    done = wine.run(python, "-m", "pip", "install", "--no-index", wheel)
    assert done.returncode == 0, done.err
    assert "gpu-too-new" in wine.run(python.with_name("cuwhy.exe"), input=LOG).out
    assert wine.run(python, "-m", "cuwhy", "run", "--", "cmd", "/c", "exit 3").returncode == 3
    code = f"import cuwhy; print(cuwhy.explain({LOG!r}).diagnoses[0].cause, cuwhy.check().diagnoses[0].cause)"
    assert wine.python(code, python).out.split() == ["gpu-too-new", "driver-missing"]
    hooked = wine.python(
        "import cuwhy; cuwhy.install(); raise RuntimeError('CUDA error: out of memory')", python
    )
    assert hooked.returncode == 1 and "cuwhy:" in hooked.err


def test_prescribe_takes_pytorchs_own_index(wine):
    assert "download.pytorch.org/whl/cu" in wine.cuwhy("prescribe", "torch", *GPU).out


def test_a_plain_pin_of_torch_is_for_the_cpu(wine, folder):
    (folder / "requirements.txt").write_text("torch==2.5.1\n")
    assert wine.json("check", folder / "requirements.txt", *GPU)["diagnoses"][0]["cause"] == "cpu-only-build"


def test_inspect_and_diff(wine, folder):
    for name, devices in [("a.json", "0"), ("b.json", "1")]:
        (folder / name).write_bytes(wine.cuwhy("inspect", "--json", CUDA_VISIBLE_DEVICES=devices).stdout)
    assert fact(json.loads((folder / "a.json").read_text()), "os") == "windows"
    assert "CUDA_VISIBLE_DEVICES" in wine.cuwhy("diff", "a.json", "b.json", cwd=folder).out


def test_wildcards_are_expanded_but_not_those_of_a_job(wine, folder):
    for name in ("a.log", "b.log", "c.txt"):
        (folder / name).write_text(LOG)
    assert wine.cuwhy("*.log", cwd=folder).out == wine.cuwhy("a.log", "b.log", cwd=folder).out != ""
    assert "*.none" in wine.cuwhy("*.none", cwd=folder).err
    assert wine.cuwhy("run", "--", "cmd", "/c", "echo", "*.log", cwd=folder).out.strip() == "*.log"


def test_a_folder_as_powershell_5_completes_it(wine, folder):
    (folder / "My Logs").mkdir()
    (folder / "My Logs/a.log").write_text(LOG)
    assert "gpu-too-new" in wine.cuwhy('.\\My Logs"', cwd=folder).out


def test_the_install_managers_python_is_found_behind_its_launchers(wine, folder):
    launchers = dll(folder / "Python/bin/python.exe").parent
    for release in ("3.9", "3.14"):
        home = dll(folder / f"Python/pythoncore-{release}-64/python.exe").parent
        dll(home / f"python{release.replace('.', '')}.dll")
    words = [wine.path(wine.exe), "inspect", "--json"]
    code = f"import os, subprocess; os.environ['LOCALAPPDATA'] = {wine.path(folder)!r}"
    code += f"; subprocess.call({words!r})"
    assert fact(json.loads(wine.python(code, path=[launchers]).out), "python.version") == "3.14"


def test_fix_and_undo_on_a_long_path(wine, folder):
    model = long_name(folder) / "сеть.prototxt"
    model.write_bytes(BROKEN)
    done = wine.cuwhy("fix", "--yes", model)
    assert (model.read_bytes(), list(model.parent.iterdir())) == (FIXED, [model]), done.out + done.err
    assert wine.cuwhy("undo").returncode == 0 and model.read_bytes() == BROKEN


def test_fix_leaves_a_file_whole_that_another_program_holds(wine, folder):
    model = folder / "net.prototxt"
    model.write_bytes(BROKEN)
    words = [wine.path(wine.exe), "fix", "--yes", "net.prototxt"]
    done = wine.python(
        f"import subprocess\nwith open('net.prototxt'): print(subprocess.call({words!r}))", cwd=folder
    )
    assert done.out.split()[-1] != "0"
    assert (model.read_bytes(), list(folder.iterdir())) == (BROKEN, [model])


def test_fix_moves_a_damaged_jit_cache_aside(wine, folder):
    (folder / "cache/0").mkdir(parents=True)
    (folder / "cache/0/entry").touch()
    log = "RuntimeError: cuDNN error: CUDNN_STATUS_INTERNAL_ERROR\nIt works after deleting ~/.nv\n"
    (folder / "job.log").write_text(log)
    wine.cuwhy(
        "fix", "--yes", "--here", "job.log", *GPU, cwd=folder, CUDA_CACHE_PATH=wine.path(folder / "cache")
    )
    assert (folder / "cache.cuwhy-old/0/entry").exists()
    assert wine.cuwhy("undo").returncode == 0 and (folder / "cache/0/entry").exists()


def test_fix_into_builds_an_environment_or_leaves_nothing(wine, folder):
    old = wine.venv(folder / "old")
    cpu = {"torch/version.py": "__version__ = '2.9.1+cpu'\ncuda = None\n"}
    for name, text in python_files("torch", "2.9.1", files=cpu).items():
        (old / "Lib/site-packages" / name).parent.mkdir(exist_ok=True)
        (old / "Lib/site-packages" / name).write_text(text)
    address = "file:///" + wine.path(folder / "index").replace("\\", "/")
    (folder / "site.toml").write_text(f'index = "{address}"\ntorch-index = "{address}"\n')
    arguments = ["fix", "--into", folder / "the new one", "--env", old, *GPU]
    variables = {"CUWHY_SITE": wine.path(folder / "site.toml"), "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    [torch] = wine.json(*arguments, "--dry-run", **variables)["install"]
    assert "Nothing was left behind" in wine.json(*arguments, "--yes", **variables)["failure"]
    assert not (folder / "the new one").exists()

    tag = "cu" + torch["cuda"].replace(".", "")
    version = f"{torch['version'].partition('+')[0]}+{tag}"
    build = {"torch/version.py": f"__version__ = '{version}'\ncuda = '{torch['cuda']}'\n"}
    publish(folder / "index" / tag, "torch", version, files=build)
    made = wine.json(*arguments, "--yes", **variables)
    assert made["state"] == "ready", made
    python = folder / "the new one/Scripts/python.exe"
    assert wine.python("import torch.version as v; print(v.cuda)", python).out.strip() == torch["cuda"]


def test_serve(wine):
    with subprocess.Popen(
        wine.command(wine.exe, "serve", "--port", "0"), stdout=subprocess.PIPE, text=True, env=wine.variables
    ) as process:
        try:
            server = Server(process)
            assert "<html" in server.request("GET", "/").text
            reply = server.request("POST", "/api/explain", LOG, Content_Type="text/plain")
            assert json.loads(reply.text)["diagnoses"][0]["cause"] == "gpu-too-new"
            for _ in range(5):  # more than it has threads
                assert server.request("POST", "/api/explain", bytes(80 << 20)).status == 413
            process.send_signal(2)  # Wine makes a Ctrl-C of it
            assert process.wait(30) == 0
        finally:
            process.kill()


def test_mcp(wine):
    calls = [
        (
            "initialize",
            {
                "protocolVersion": "2025-06-18",
                "capabilities": {},
                "clientInfo": {"name": "test", "version": "1"},
            },
        ),
        ("tools/call", {"name": "explain", "arguments": {"text": LOG}}),
    ]
    lines = [
        json.dumps({"jsonrpc": "2.0", "id": at, "method": call[0], "params": call[1]})
        for at, call in enumerate(calls)
    ]
    assert "gpu-too-new" in wine.cuwhy("mcp", input="\r\n".join(lines) + "\r\n").out.splitlines()[1]


def test_online_answers_from_a_site_on_loopback(wine, folder):
    site = GitHub()
    try:
        log = "RuntimeError: CUDNN_STATUS_INTERNAL_ERROR\n"
        found = wine.json(
            "answers", "--online", input=log, CUWHY_GITHUB_URL=site.url, XDG_CACHE_HOME=wine.path(folder)
        )
    finally:
        site.close()
    assert "https://github.com/lab/net/issues/7" in [thread["url"] for thread in found["threads"]], found[
        "sites"
    ]


@pytest.mark.parametrize(
    "arguments", ["explain --pid 8", "explain --job 1", "fleet", "check --node", "run --stall 1m -- cmd"]
)
def test_what_is_only_for_linux_says_so(wine, arguments):
    done = wine.cuwhy(*arguments.split())
    assert done.returncode in (2, 125) and "Linux" in done.err


@pytest.mark.parametrize(
    ("dropped", "said"), [(None, "driver-missing"), ("job.log", "gpu-too-new"), ("ext.dll", "ext.dll")]
)
def test_from_the_desktop_the_result_opens_in_the_browser(wine, folder, dropped, said):
    (folder / "job.log").write_text(LOG)
    dll(folder / "ext.dll", imports={"cudart64_12.dll": ["cudaFree"]})
    shown = folder / "shown.html"
    (folder / "browser.py").write_text(f"import os, sys; os.replace(sys.argv[1], {wine.path(shown)!r})")
    browser = f'{wine.path(wine.home / "pythonw.exe")} {wine.path(folder / "browser.py")} "%1"'
    wine.set_key(r"HKCR\.html", "", "testbrowser")
    wine.set_key(r"HKCR\testbrowser\shell\open\command", "", browser)
    words = [wine.path(wine.exe), *([wine.path(folder / dropped)] if dropped else [])]
    # As Explorer starts it: in a console of its own.
    wine.python(
        f"import subprocess; subprocess.run({words!r}, creationflags=subprocess.CREATE_NO_WINDOW, timeout=60)"
    )
    deadline = time.monotonic() + 30
    while not shown.exists() and time.monotonic() < deadline:
        time.sleep(0.1)
    assert said in shown.read_text()
