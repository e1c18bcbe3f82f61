"""Each folder of tests/released records a release. What it offered and what it wrote must keep working.

Never edit a record to make these pass. `tools/record_release.py` adds one.
"""

import importlib
import json
import re
import shutil

import pytest
import surface
from conftest import ROOT
from record_release import HOME

RELEASED = ROOT / "tests/released"
UNKNOWN_FLAG = "--no-such-flag"
EXAMPLE_VALUES = {"CAUSE": "jit-cache", "NAME|sm_NN": "sm_80", "VERSION": "570", "TIME": "1s", "LIST": "none"}


def recorded(pattern):
    paths = sorted(RELEASED.glob(pattern))
    assert paths, pattern
    return [pytest.param(path, id=str(path.relative_to(RELEASED))) for path in paths]


def lost(old, new):
    return [one for one in old if one not in new]


@pytest.fixture(params=recorded("*/surface.json"))
def released(request):
    return json.loads(request.param.read_text())


@pytest.fixture
def inputs(tmp_path):
    return surface.write_inputs(tmp_path)


def accepts(cuwhy, folder, command, option):
    """A flag that nothing accepts goes last, so the command never runs and only that flag is blamed."""
    flag, _, value = option.partition(" ")
    if flag in ("-h", "--help"):
        return surface.call(cuwhy, folder, f"{command} {flag}").returncode == 0
    example = EXAMPLE_VALUES.get(value, "1" if value.isupper() else value)
    complaint = surface.call(cuwhy, folder, f"{command} {flag} {example} {UNKNOWN_FLAG}").err
    words = re.findall(r"--?[\w-]+", complaint)
    return UNKNOWN_FLAG in words and flag not in words


def test_commands_accept_their_flags(cuwhy, released, tmp_path):
    calls = [(command, option) for command, options in released["commands"].items() for option in options]
    assert [call for call in calls if not accepts(cuwhy, tmp_path, *call)] == []


@pytest.mark.parametrize(
    "call", [("explain", "--gone"), ("run", "--gone N"), ("fix", "--format gone"), ("gone", "-h")]
)
def test_a_lost_flag_would_be_noticed(cuwhy, tmp_path, call):
    assert not accepts(cuwhy, tmp_path, *call)


def test_exit_statuses(cuwhy, released, inputs):
    expected = released["exit statuses"]
    assert {line: surface.call(cuwhy, inputs, line).returncode for line in expected} == expected


def test_json_has_its_fields_and_values(cuwhy, released, inputs):
    now = surface.json_fields(cuwhy, inputs)
    assert [
        (kind, one) for kind, old in released["json"].items() for one in lost(old, now.get(kind, []))
    ] == []


def test_the_report_schema_has_its_fields_and_values(released):
    assert lost(released["report schema"], surface.schema_fields(ROOT)) == []


def test_causes_have_their_pages(cuwhy, released):
    pages = [json.loads(cuwhy.run("about", "--json", cause).out or "{}") for cause in released["causes"]]
    assert lost(released["causes"], [page["name"] for page in pages if page.get("topic") == "cause"]) == []


def test_fact_names(released):
    assert lost(released["facts"], surface.fact_names(ROOT)) == []


def takes_the_same_calls(old, new):
    if old is None or new is None:
        return old == new
    is_kept = lambda before, after: before in (after, after.partition("=")[0])  # noqa: E731
    in_order = next((index + (one != "*") for index, one in enumerate(old) if one[0] == "*"), len(old))
    return (
        all(map(is_kept, old[:in_order], new))
        and all(any(is_kept(before, after) for after in new) for before in old if before != "*")
        and all("=" in added or added[0] == "*" for added in lost(new, old))
    )


def test_python_functions_take_the_same_calls(released, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "python")
    old, new = released["python"], surface.python_names(importlib.import_module("cuwhy"))
    assert lost(old, new) == []
    assert [(name, new[name]) for name in old if not takes_the_same_calls(old[name], new[name])] == []


def test_routes(cuwhy, released):
    assert surface.replies(cuwhy, released["routes"]) == released["routes"]


def test_mcp_tools_take_the_same_arguments(cuwhy, released):
    now = surface.mcp_tools(cuwhy)
    assert lost(released["mcp"], now) == []
    for name, old in released["mcp"].items():
        assert lost(old["arguments"], now[name]["arguments"]) == [], name
        assert lost(now[name]["required"], old["required"]) == [], name


def holds(new, old):
    """All of `old` is in `new`, which may have more fields and items."""
    if isinstance(old, dict):
        return isinstance(new, dict) and all(key in new and holds(new[key], old[key]) for key in old)
    if isinstance(old, list):
        return isinstance(new, list) and all(any(holds(one, item) for one in new) for item in old)
    return new == old


@pytest.mark.parametrize("path", recorded("*/snapshots/*.json"))
def test_a_snapshot_opens_whole(cuwhy, path):
    old, new = json.loads(path.read_text()), cuwhy.json("inspect", "--snapshot", path)
    assert new["host"] == old["host"]
    for part in ("facts", "files", "warnings"):
        assert [item for item in old[part] if not holds(new[part], [item])] == []


@pytest.mark.parametrize("path", recorded("*/snapshots/*.json"))
def test_a_snapshot_is_judged(cuwhy, path):
    assert cuwhy.json("check", "--snapshot", path)["verdict"] == "diagnosed"
    assert cuwhy.json("diff", path, path)["differences"] == []
    assert cuwhy.json("fleet", path)["nodes"][0]["hosts"] == [json.loads(path.read_text())["host"]]


def relocated(entry, home):
    """Each path in a journal follows a line with its length."""
    old, new = HOME.encode(), bytes(home)
    moved = lambda found: b"%d\n%s" % (int(found[1]) - len(old) + len(new), new)  # noqa: E731
    entry, count = re.subn(rb"(?m)^(\d+)\n" + old, moved, entry)
    assert count > 0
    return entry


def tree(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("fix", recorded("*/fixes/*"))
def test_a_fix_is_undone(cuwhy, tmp_path, fix):
    home = shutil.copytree(fix / "after", tmp_path / "home")
    for entry in shutil.copytree(fix / "journal", tmp_path / "cuwhy/journal").iterdir():
        entry.write_bytes(relocated(entry.read_bytes(), home))
    assert tree(home) != tree(fix / "before")
    done = surface.call(cuwhy, home, "undo", XDG_STATE_HOME=tmp_path)
    assert done.returncode == 0, done.err
    assert tree(home) == tree(fix / "before")
