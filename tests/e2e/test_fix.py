import json
import os
import pty
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from caffe_models import BROKEN, FIXED
from skips import needs_machine_with

NOBODY = 65534
AS_ROOT = os.geteuid() == 0
FAILURE = (
    "F0412 10:01:03.1  42 cudnn_conv_layer.cpp:53] Check failed: status == CUDNN_STATUS_SUCCESS "
    "(4 vs. 0)  CUDNN_STATUS_INTERNAL_ERROR\n"
)
NAMES_NET = "I0412 10:01:02.1  42 solver.cpp:87] Creating training net from net file: {}\n"


class User:
    """Someone without root, with a home and a working folder."""

    def __init__(self, top, program):
        self.top, self.program = top, program
        self.home, self.work = self.folder("home"), self.folder("work")
        self.env = {"HOME": str(self.home), "PATH": os.environ["PATH"]}
        self.journal = self.home / ".local/state/cuwhy/journal"

    def own(self, path):
        if AS_ROOT:
            os.chown(path, NOBODY, NOBODY)
        return path

    def folder(self, name):
        path = self.top / name
        if not path.exists():
            self.folder(path.parent)
            path.mkdir()
            self.own(path)
        return path

    def file(self, name, content=BROKEN):
        path = self.folder((self.top / name).parent) / Path(name).name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return self.own(path)

    def lock_out(self, path):
        """As a run under sudo leaves it."""
        if AS_ROOT:
            os.chown(path, 0, 0)
        path.chmod(0o555)

    def run(self, *arguments, status=0, **options):
        identity = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if AS_ROOT else {}
        options.setdefault("stdin" if "input" not in options else "input", subprocess.DEVNULL)
        done = subprocess.run(
            [self.program, *map(str, arguments)],
            **{"cwd": self.work, "env": self.env, "capture_output": True, "text": True, "timeout": 120},
            **identity,
            **options,
        )
        assert status is None or done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def tree(self):
        return {path: path.is_file() and path.read_bytes() for path in self.top.rglob("*")}


@pytest.fixture(scope="module")
def public_folder(cuwhy):
    folder = Path(tempfile.mkdtemp()).resolve()
    folder.chmod(0o755)
    shutil.copy(cuwhy.path, folder / "cuwhy")
    yield folder
    subprocess.run(["chmod", "-R", "u+rwx", folder], check=True)
    shutil.rmtree(folder)


@pytest.fixture
def user(public_folder):
    top = Path(tempfile.mkdtemp(dir=public_folder))
    top.chmod(0o755)
    return User(top, public_folder / "cuwhy")


def test_fix_checks_again_settles_and_is_undone(user):
    model = user.file("work/net.any")
    assert "caffe-grouped-convolution" in user.run("check", "net.any", status=1)
    said = user.run("fix", "--yes", "net.any")
    assert model.read_bytes() == FIXED
    for words in "is gone", "slower", "No rebuild", "cuwhy about engine":
        assert words in " ".join(said.split())
    user.run("check", "net.any")
    before = user.tree()
    assert "nothing to do" in user.run("fix", "--yes", "net.any")
    assert user.tree() == before
    user.run("undo")
    assert model.read_bytes() == BROKEN
    assert "nothing to undo" in user.run("undo")


@pytest.mark.parametrize("arguments", [["--dry-run"], ["--dry-run", "--yes"], ["--json"], []])
def test_nothing_is_touched_without_consent(user, arguments):
    user.file("work/net.prototxt")
    before = user.tree()
    assert "+    engine: CAFFE" in user.run("fix", *arguments, "net.prototxt")
    assert user.tree() == before


@pytest.mark.parametrize(
    ("answer", "result"),
    [(b"y\n", FIXED), (b"\n", BROKEN), (b"yesterday\n", BROKEN)],
    ids=["yes", "enter", "other"],
)
def test_it_asks_on_a_terminal(user, answer, result):
    model = user.file("work/net.prototxt")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    assert "[y/N]" in user.run("fix", "net.prototxt", stdin=terminal)
    assert model.read_bytes() == result
    os.close(keyboard)
    os.close(terminal)


@pytest.mark.parametrize(
    "reshape",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: b"\xef\xbb\xbf" + text.rstrip(),
        lambda text: b"# \xff\xfe Latin-1 \xe9\n" + text.replace(b"  ", b"\t"),
        lambda text: text.replace(b"layer {", b"layers {").replace(b'"Convolution"', b"CONVOLUTION"),
    ],
)
def test_every_other_byte_stays(user, reshape):
    model = user.file("work/net.pt", reshape(BROKEN))
    said = user.run("fix", "--yes", "net.pt")
    assert model.read_bytes() == reshape(FIXED)
    assert ("byte order mark" in said) == model.read_bytes().startswith(b"\xef")


@pytest.mark.parametrize(
    "text",
    [BROKEN, BROKEN.rstrip(), b'layer{type:"ReLU"}layer{type:"TanH"}'],
    ids=["lines", "no-end", "one-line"],
)
def test_the_plan_is_the_patch_that_is_applied(user, text):
    model, copy = user.file("work/net", text), user.file("work/copy", text)
    (change,) = json.loads(user.run("fix", "--all-layers", "--yes", "--json", "net"))["changes"]
    assert (change["state"], change["cause_gone"]) == ("made", True)
    patched = subprocess.run(
        ["patch", "--fuzz=0", copy], input=change["diff"].encode(), check=True, capture_output=True
    )
    assert b"offset" not in patched.stdout
    assert copy.read_bytes() == model.read_bytes()
    assert b"relu_param { engine: CAFFE }" in model.read_bytes()


def test_mode_attributes_and_links_are_kept(user):
    model = user.file("elsewhere/net.prototxt")
    os.setxattr(model, "user.origin", b"zoo")
    model.chmod(0o440)
    link = user.work / "link"
    link.symlink_to(model)
    for command, content in (["fix", "--yes", "link"], FIXED), (["undo"], BROKEN):
        user.run(*command)
        assert (link.is_symlink(), model.read_bytes(), model.stat().st_mode & 0o7777) == (
            True,
            content,
            0o440,
        )
        assert os.getxattr(model, "user.origin") == b"zoo"


@needs_machine_with("root, to give a file away", AS_ROOT)
def test_the_owner_is_kept_or_the_file_is_left(user, cuwhy):
    model = user.file("work/net.prototxt")
    os.chown(model, 1234, 5678)
    assert "cannot keep its owner" in user.run("fix", "--yes", model, status=1)
    assert (model.read_bytes(), list(user.work.iterdir())) == (BROKEN, [model])
    cuwhy.run("fix", "--yes", model, env={"XDG_STATE_HOME": str(user.top / "state")})
    assert (model.read_bytes(), model.stat().st_uid, model.stat().st_gid) == (FIXED, 1234, 5678)


@pytest.mark.parametrize("given", ["models/solver", "models", ".", "train.log", "bare.log"])
def test_models_are_found(user, given):
    model = user.file("work/models/train.pt")
    user.file("work/models/solver", 'base_lr: 0.01\nnet: "models/train.pt"\n')
    user.file("work/train.log", NAMES_NET.format("models/train.pt") + FAILURE)
    echo = user.file(
        "work/bare.log",
        b"I0412 10:01:02.1  42 net.cpp:58] Initializing net from parameters:\n" + BROKEN + FAILURE.encode(),
    )
    logged = echo.read_bytes()
    user.run("fix", "--yes", given)
    assert (model.read_bytes(), echo.read_bytes()) == (FIXED, logged)


def test_a_solver_elsewhere_reaches_the_model_beside_it(user):
    model = user.file("project/models/train.pt")
    user.run("fix", "--yes", user.file("project/models/solver.prototxt", 'train_net: "models/train.pt"'))
    assert model.read_bytes() == FIXED


@pytest.mark.parametrize(
    "named",
    ["{outside}", "../work-other/net.prototxt", "link.prototxt", "door/net.prototxt", "solver.prototxt"],
)
def test_a_log_changes_nothing_outside_the_working_folder(user, named):
    outside = user.file("work-other/net.prototxt")
    (user.work / "link.prototxt").symlink_to(outside)
    (user.work / "door").symlink_to(outside.parent)
    user.file("work/solver.prototxt", f'net: "{outside}"')
    log = user.file("work-other/train.log", NAMES_NET.format(named.format(outside=outside)) + FAILURE)
    assert f"cuwhy fix {outside}" in user.run("fix", "--yes", log)
    assert outside.read_bytes() == BROKEN


def test_a_malformed_model_is_named_and_the_rest_is_fixed(user):
    bad, good = (
        user.file("work/bad.prototxt", BROKEN + b"layer {\n  top 3\n"),
        user.file("work/good.prototxt"),
    )
    line = BROKEN.count(b"\n") + 2
    assert f"bad.prototxt:{line}:7: expected" in user.run("fix", "--yes", "bad.prototxt", status=2)
    assert f"bad.prototxt:{line}:7: expected" in user.run("fix", "--yes", ".", status=1)
    assert (bad.read_bytes().startswith(BROKEN), good.read_bytes()) == (True, FIXED)
    assert "absent: No such file" in user.run("fix", "absent", status=2)


def test_a_model_s_control_codes_stay_off_the_terminal(user):
    user.file("work/net.prototxt", BROKEN.replace(b"a comment", b"\x1b]0;title\x07"))
    assert "\x1b" not in user.run("fix", "--dry-run", "net.prototxt")


def test_a_fork_gets_its_routes_in_order(user):
    log = user.file(
        "work/log",
        FAILURE.replace("cudnn_conv_layer.cpp:53", "cudnn.hpp:128")
        .replace("4 vs", "3 vs")
        .replace("INTERNAL_ERROR", "BAD_PARAM"),
    )
    said = " ".join(user.run("fix", log).split())
    places = [
        said.index(route)
        for route in ("--all-layers", "upstream's cuDNN files", "was written for", "without cuDNN")
    ]
    assert places == sorted(places)


def test_undo_refuses_a_changed_file_and_goes_back_one_fix_at_a_time(user):
    first, second, third = (user.file(f"work/{name}") for name in "abc")
    user.run("fix", "--yes", "a")
    user.run("fix", "--yes", "b", "c")
    third.write_bytes(FIXED + b"# mine\n")
    assert f"{third} has changed since" in user.run("undo", status=1)
    assert (second.read_bytes(), third.read_bytes()) == (FIXED, FIXED + b"# mine\n")
    user.run("undo", "--forget")
    user.run("undo")
    assert (first.read_bytes(), second.read_bytes()) == (BROKEN, FIXED)


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda entry: entry.replace(b"journal 2", b"journal 3"), "newer cuwhy"),
        (lambda entry: entry.replace(b"journal 2", b"journal 1"), "damaged"),
        (lambda entry: entry.replace(b"layer", b"layex", 1), "damaged"),
        (lambda entry: entry[: entry.rindex(b"crc32")], "damaged"),
        (lambda entry: entry[:-50], "damaged"),
    ],
)
def test_undo_leaves_an_entry_that_it_cannot_read(user, spoil, complaint):
    user.run("fix", "--yes", user.file("work/net"))
    (entry,) = user.journal.glob("*.entry")
    assert entry.stat().st_mode & 0o077 == 0
    entry.write_bytes(spoil(entry.read_bytes()))
    before = user.tree()
    assert complaint in user.run("undo", status=1)
    assert user.tree() == before


def test_no_change_is_made_without_a_journal(user):
    model = user.file("work/net")
    user.env["XDG_STATE_HOME"] = str(user.folder("state"))
    user.lock_out(user.top / "state")
    assert "XDG_STATE_HOME" in user.run("fix", "--yes", "net", status=1)
    assert model.read_bytes() == BROKEN


@pytest.mark.parametrize("locked", [".nv", ".nv/ComputeCache", "custom"])
def test_a_locked_jit_cache_is_moved_aside_and_back(user, locked):
    cache = "custom" if locked == "custom" else ".nv/ComputeCache"
    if locked == "custom":
        user.env["CUDA_CACHE_PATH"] = str(user.home / "custom")
    user.file(f"home/{cache}/index", "kept")
    for folder in cache, locked:
        user.lock_out(user.home / folder)
    said = user.run("fix", "--yes")
    assert "jit-cache is gone" in said
    assert not (user.home / locked).exists()
    assert [path.read_text() for path in (user.home / f"{locked}.cuwhy-old").rglob("index")] == ["kept"]
    assert "jit-cache" not in user.run("check", status=None)
    assert "nothing to do" in user.run("fix", "--yes")

    user.folder(f"home/{locked}")
    assert "has changed since" in user.run("undo", status=1)
    (user.home / locked).rmdir()
    user.run("undo")
    assert (user.home / cache / "index").read_text() == "kept"


def test_a_read_only_home_gets_the_setting(user):
    user.lock_out(user.folder("home/.nv"))
    user.lock_out(user.home)
    assert "export CUDA_CACHE_PATH=" in user.run("fix", "--yes")
    assert (user.home / ".nv").is_dir()


@pytest.mark.parametrize("folder", ["papers", "nvme", "cuda-project", "cache"])
def test_a_cache_path_with_other_uses_stays(user, folder):
    thesis = user.file(f"home/{folder}/thesis.tex", "")
    user.env["CUDA_CACHE_PATH"] = str(thesis.parent)
    user.lock_out(thesis.parent)
    assert "other uses" in user.run("fix", "--yes")
    assert thesis.exists()


def test_a_sound_cache_stays(user):
    index = user.file("home/.nv/ComputeCache/index", "kept")
    user.run("fix", "--yes")
    user.run(
        "fix", "--yes", user.file("work/log", "RuntimeError: CUDA out of memory. Tried to allocate 2.00 GiB")
    )
    assert index.exists()
