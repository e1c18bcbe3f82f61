"""`%load_ext cuwhy` in a real kernel."""

import contextlib
import os
import subprocess
import sys

import pytest
from conftest import ROOT
from jupyter_client import KernelManager
from python_programs import ASSERTION, RAISE
from watching import PATIENCE, environment

# A server in small. Its kernel dies; it starts another, as Jupyter does, and asks that one why.
SERVER = """
import sys, time
from jupyter_client import KernelManager
from jupyter_client.restarter import KernelRestarter
import logging
logging.basicConfig(level=logging.INFO)
manager = KernelManager(transport="ipc")
manager.start_kernel()
client = manager.client()
client.wait_for_ready(120)
client.execute(f"import os, time; os.write(2, {sys.argv[1]!r}.encode()); time.sleep(2); os._exit(134)")
while manager.is_alive():
    time.sleep(0.1)
KernelRestarter(kernel_manager=manager, log=logging.getLogger()).poll()
client = manager.client()
client.wait_for_ready(120)
client.execute_interactive("import cuwhy; print(cuwhy.explain().cause)", timeout=120)
manager.shutdown_kernel(now=True)
"""


def variables(cuwhy, folder):
    return environment(
        PYTHONPATH=ROOT / "python", CUWHY_EXECUTABLE=cuwhy.path, IPYTHONDIR=folder, JUPYTER_RUNTIME_DIR=folder
    )


@pytest.fixture(scope="module")
def run_cell(cuwhy, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernel")
    manager = KernelManager()
    manager.start_kernel(env=variables(cuwhy, folder), cwd=folder)
    with contextlib.ExitStack() as stack:
        stack.callback(manager.shutdown_kernel, now=True)
        client = manager.client()
        stack.callback(client.stop_channels)
        client.wait_for_ready(2 * PATIENCE)

        def run(code):
            messages = []
            client.execute_interactive(code, output_hook=messages.append, timeout=2 * PATIENCE)
            return [
                (m["msg_type"], m["content"])
                for m in messages
                if m["msg_type"] not in ("status", "execute_input")
            ]

        assert run("%load_ext cuwhy") == []
        yield run


def kinds(outputs):
    return [kind for kind, _ in outputs]


def test_the_diagnosis_follows_the_error_as_html(run_cell):
    outputs = run_cell(f"raise RuntimeError({ASSERTION!r} + ' <script>alert(1)</script>')")
    assert kinds(outputs) == ["error", "display_data"]
    assert outputs[0][1]["ename"] == "RuntimeError"
    shown = outputs[1][1]["data"]
    assert ">index-out-of-range<" in shown["text/html"] and "<script" not in shown["text/html"]
    assert shown["text/plain"].startswith("error[index-out-of-range]")


def test_other_cells_are_left_alone(run_cell):
    run_cell(RAISE)
    assert kinds(run_cell("1 / 0")) == ["error"]
    assert kinds(run_cell("x = 1")) == []
    assert kinds(run_cell("x = (")) == ["error"]


def test_explain_takes_the_last_cells_error(run_cell):
    run_cell(f"raise RuntimeError({ASSERTION!r})")
    [(_, result)] = run_cell("import cuwhy; cuwhy.explain()")
    assert "index-out-of-range" in result["data"]["text/html"]
    assert result["data"]["text/plain"].startswith("error[index-out-of-range]")


def test_it_unloads_and_install_loads_it_once(run_cell):
    run_cell("%unload_ext cuwhy")
    assert kinds(run_cell(RAISE)) == ["error"]
    run_cell("import cuwhy; cuwhy.install()\n%load_ext cuwhy")
    assert kinds(run_cell(RAISE)) == ["error", "display_data"]


def test_a_new_kernel_tells_why_the_last_one_died(cuwhy, tmp_path):
    with open(tmp_path / "server.log", "w") as log:
        done = subprocess.run(
            [sys.executable, "-c", SERVER, ASSERTION + os.linesep],
            **{"env": variables(cuwhy, tmp_path), "cwd": tmp_path, "text": True, "timeout": 300},
            stdout=subprocess.PIPE,
            stderr=log,
        )
    assert "index-out-of-range" in done.stdout, (tmp_path / "server.log").read_text()
