"""The Python package in a plain interpreter: this one, or the one that $CUWHY_TEST_PYTHON names."""

import json
import os
import pickle
import subprocess
import sys

import pytest
from conftest import REPORT_SCHEMA, ROOT
from made_dumps import training
from python_programs import ASSERTION, IMPORTED_TORCH, RAISE
from skips import skip_unless_machine_has
from watching import build_library, environment

LOG = ROOT / "examples/gpu-too-new.log"
INSTALLED = os.environ.get("CUWHY_TEST_PYTHON")


@pytest.fixture
def python(cuwhy, tmp_path):
    def run(code, *arguments, **variables):
        checkout = {} if INSTALLED else {"PYTHONPATH": ROOT / "python", "CUWHY_EXECUTABLE": cuwhy.path}
        (tmp_path / "train.py").write_text("import cuwhy, json, sys\n" + code, encoding="utf-8")
        return subprocess.run(
            [INSTALLED or sys.executable, *(arguments or ["train.py"])],
            env=environment(**checkout | variables),
            **{"cwd": tmp_path, "capture_output": True, "text": True, "timeout": 300},
        )

    def value(code, expression, **variables):
        done = run(f"{code}\nprint(json.dumps({expression}))", **variables)
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout)

    run.value = value
    return run


def caught(raising, call="cuwhy.explain(error)"):
    return f"try:\n    {raising}\nexcept Exception as error:\n    report = {call}\n"


def test_a_report_is_the_commands_json_with_attributes(cuwhy, python):
    code = f"import pathlib\nreport = cuwhy.explain(pathlib.Path({str(LOG)!r}))\nbest = report.diagnoses[0]"
    whole, cause, safety, text = python.value(
        code, "[report, report.cause, best.fixes[0].safety, str(report)]"
    )
    assert whole == cuwhy.json("explain", LOG)
    assert (cause, safety) == ("gpu-too-new", "review")
    assert text + "\n" == cuwhy.run("explain", LOG).out


def test_text_bytes_and_a_files_name_are_all_read(python):
    code = f"name = {str(LOG)!r}\ntext = open(name).read()"
    inputs = r"(name, text + '\udcff\0\u2603', text.encode('utf-16'), '')"
    causes = python.value(code, f"[cuwhy.explain(what).cause for what in {inputs}]", LC_ALL="C")
    assert causes == ["gpu-too-new"] * 3 + [None]


def test_text_gets_none_of_this_machines_facts(python):
    report = python.value(IMPORTED_TORCH, f"cuwhy.explain({ASSERTION!r})")
    assert not [fact for fact in report["facts"] if fact["origin"] == "measured"]


def test_an_exception_gets_what_the_process_has_loaded(python, tmp_path):
    library = build_library("int unused;", tmp_path / "libcudnn.so.7")
    code = f"{IMPORTED_TORCH}import ctypes\nctypes.CDLL({str(library)!r})\n"
    report = python.value(code + caught(RAISE, "cuwhy.explain(error, gpu='RTX 3090')"), "report")
    REPORT_SCHEMA.validate(report)
    measured = {(fact["name"], fact["value"]) for fact in report["facts"] if fact["origin"] == "measured"}
    assert {
        ("torch.version", "1.7.1+cu101"),
        ("torch.cuda", "10.1"),
        ("library.path", str(library)),
    } <= measured
    assert report["diagnoses"][0]["cause"] == "gpu-too-new"


def test_a_framework_that_was_replaced_since_its_import_is_told(python, tmp_path):
    torch = tmp_path / "site/torch"
    torch.mkdir(parents=True)
    (torch / "__init__.py").touch()
    (torch / "version.py").write_text("__version__ = '2.5.1+cu124'\ncuda = '12.4'\n")
    (tmp_path / "site/torch-2.5.1+cu124.dist-info").mkdir()
    report = python.value(IMPORTED_TORCH + caught(RAISE, "cuwhy.explain(error, env='site')"), "report")
    assert any("restart Python" in note for note in report["notes"])
    assert [fact["value"] for fact in report["facts"] if fact["name"] == "torch.cuda"] == ["10.1"]


def test_no_framework_is_imported_or_woken(python, tmp_path):
    for name in ("torch", "tensorflow", "jax"):
        (tmp_path / f"{name}.py").write_text("import os; os._exit(9)")
    lazy = (
        "import importlib.util as util\nspec = util.find_spec('jax')\n"
        "spec.loader = util.LazyLoader(spec.loader)\n"
        "sys.modules['jax'] = module = util.module_from_spec(spec)\nspec.loader.exec_module(module)\n"
    )
    assert python.value(lazy + caught(RAISE), "[report.verdict, cuwhy.check()['kind']]") == [
        "diagnosed",
        "report",
    ]


def test_with_no_argument_it_takes_the_last_exception(python):
    assert python.value(caught(RAISE, "cuwhy.explain()"), "report.verdict") == "diagnosed"
    assert "CuwhyError: there is no exception to explain" in python("cuwhy.explain()").stderr


def test_with_no_exception_it_takes_the_last_death_in_colabs_log(python, tmp_path):
    restart = "KernelRestarter: restarting kernel (1/5), keep random ports"
    messages = ["RuntimeError: CUDA error: out of memory", restart, ASSERTION, restart, "Kernel started"]
    records = [{"pid": 7, "type": "jupyter", "level": 40, "msg": text, "v": 0} for text in messages]
    log = tmp_path / "app.log"
    log.write_text("".join(json.dumps(record) + "\n" for record in records))
    report = python.value(caught("model", "cuwhy.explain()"), "report", CUWHY_RUNTIME_LOG=log)
    assert report["diagnoses"][0]["cause"] == "index-out-of-range"
    assert (report["failure"]["source"], report["failure"]["line"]) == (str(log), 3)


def test_check_judges_files_and_this_environment(python):
    kernels = str(ROOT / "fuzz/corpus/elf/object-with-kernels")
    verdicts = python.value("", f"[cuwhy.check({kernels!r}, gpu=gpu).verdict for gpu in ('sm_70', 'sm_90')]")
    assert verdicts == ["diagnosed", "none"]
    assert python.value("", "cuwhy.check(gpu='A100', driver=570).fact('python.prefix') == sys.prefix")


def test_wrong_arguments_raise(python):
    assert "CuwhyError: --tried: there is no cause" in python("cuwhy.explain('x', tried='nope')").stderr
    assert "TypeError: explain() takes" in python("cuwhy.explain(3)").stderr


def test_the_hook_adds_one_diagnosis_below_the_untouched_traceback(python):
    plain = python(f"pass\n{RAISE}")
    hooked = python(f"cuwhy.install(); cuwhy.install()\n{RAISE}", LC_ALL="C")
    assert hooked.returncode == plain.returncode == 1
    assert hooked.stderr.startswith(plain.stderr)
    assert hooked.stderr.count("\nerror[") == 1 and "\x1b" not in hooked.stderr


@pytest.mark.parametrize(
    "setup, ending, variables",
    [
        ("pass", "{}['cuda']", {}),
        ("pass", "raise ValueError('bad shape')  # not a CUDA error: out of memory", {}),
        ("pass", "raise KeyboardInterrupt", {}),
        ("pass", "sys.exit(3)", {}),
        ("cuwhy.uninstall()", RAISE, {}),
        ("pass", RAISE, {"CUWHY_EXECUTABLE": "/absent/cuwhy"}),
        ("pass", RAISE, {"CUWHY_EXECUTABLE": "/bin/false"}),
    ],
)
def test_otherwise_the_hook_changes_nothing(python, setup, ending, variables):
    plain, hooked = (
        python(f"{first}; {setup}\n{ending}", **variables) for first in ("pass", "cuwhy.install()")
    )
    assert (hooked.returncode, hooked.stderr) == (plain.returncode, plain.stderr)


def test_an_earlier_hook_still_runs_first(python):
    done = python(f"sys.excepthook = lambda *_: sys.stderr.write('mine\\n')\ncuwhy.install()\n{RAISE}")
    assert done.stderr.startswith("mine\n") and "error[" in done.stderr


def test_a_threads_exception_is_diagnosed(python):
    has_hook = python.value("import threading", "hasattr(threading, 'excepthook')")
    skip_unless_machine_has("Python 3.8 or later", has_hook)
    done = python(
        f"import threading\ncuwhy.install()\ndef work(): {RAISE}\nthreading.Thread(target=work).start()"
    )
    assert done.stderr.index("RuntimeError") < done.stderr.index("error[")


def test_ipython_in_a_terminal_gets_text(python):
    cells = f"for cell in ['%load_ext cuwhy', '1 / 0', {RAISE!r}]: shell.run_cell(cell)"
    done = python(
        f"import IPython\nshell = IPython.InteractiveShell.instance()\n{cells}", IPYTHONDIR="ipython"
    )
    assert "RuntimeError" in done.stdout and done.stderr.count("\nerror[") == 1


def test_the_module_is_the_command(cuwhy, python):
    assert python("", "-m", "cuwhy", str(LOG)).stdout == cuwhy.run(LOG).out
    assert python("", "-m", "cuwhy", "absent.log").returncode == 2
    assert cuwhy.run("--version").out == f"cuwhy {python.value('', 'cuwhy.__version__')}\n"


def test_a_report_asks_and_explain_takes_the_answer(python):
    code = """
full = "RuntimeError: CUDA error: out of memory"
first = cuwhy.explain(full)
causes = [cuwhy.explain(full, answers={first.question["id"]: answer}).cause for answer in (True, False)]
"""
    causes, card = python.value(code, "[causes, first._repr_html_()]")
    assert causes == ["memory-held-by-others", "out-of-memory"]
    assert "answers=" in card


def test_a_cell_is_styled_and_leaves_the_notebook_alone(python, browser):
    cell = python.value("", f"cuwhy.explain(open({str(LOG)!r}).read())._repr_html_()")
    page = browser.new_page()
    page.set_content(f'<p class="card" id="theirs">text</p>{cell}')
    edge = "element => getComputedStyle(element).borderTopWidth"
    assert [page.eval_on_selector(one, edge) for one in ("#theirs", ".cuwhy .case")] == ["0px", "3px"]
    assert page.evaluate("getComputedStyle(document.body).marginTop") == "8px"
    assert page.locator("script, a.jump, button:visible").count() == 0
    page.close()


# What the hook calls of PyTorch. It runs what is in `later` when CUDA starts.
RECORDING_TORCH = """
import shutil, types
calls, later = [], []
memory = types.SimpleNamespace(
    _record_memory_history=lambda **options: calls.append(options),
    _dump_snapshot=lambda path: shutil.copy('made.pickle', path))
torch = sys.modules['torch'] = types.ModuleType('torch')
torch.cuda = types.SimpleNamespace(memory=memory, _lazy_call=later.append)
"""
OUT_OF_MEMORY = "raise RuntimeError('CUDA out of memory. Tried to allocate 30.00 MiB')"


@pytest.mark.parametrize(
    "option, raising, written",
    [
        ("", OUT_OF_MEMORY, []),
        ("memory_snapshot='oom.pickle'", RAISE, []),
        ("memory_snapshot='oom.pickle'", OUT_OF_MEMORY, ["oom.rank3.pickle"]),
    ],
)
def test_a_memory_snapshot_is_taken_only_if_asked_for_and_needed(python, tmp_path, option, raising, written):
    (tmp_path / "made.pickle").write_bytes(pickle.dumps(training(20, keeps_outputs=True).snapshot()))
    starting = "assert not calls\nfor call in later: call()\nprint(len(calls))"
    done = python(f"{RECORDING_TORCH}cuwhy.install({option})\n{starting}\n{raising}", RANK=3)
    assert (done.stdout, [path.name for path in tmp_path.glob("oom*")]) == (f"{int(bool(option))}\n", written)
    assert ("train.py:12: 200 MiB" in done.stderr) == bool(written)
