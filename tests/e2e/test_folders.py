"""In a folder or an archive only logs hold failures, and the newest job comes first."""

import io
import json
import os
import time
import zipfile

import pytest

NO_MEMORY = "RuntimeError: CUDA out of memory. Tried to allocate 2.00 GiB\n"
NO_KERNEL = "RuntimeError: CUDA error: no kernel image is available for execution on the device\n"
HEALTHY = "step 1 | loss 2.31\nTraining finished\n"
PROJECT = {
    "README.md": NO_KERNEL,
    "FAQ": NO_KERNEL,
    "requirements.txt": "torch==1.4.0\n",
    "src/fit.PY": f"'''\n{NO_KERNEL}'''\n",
    "data/train.jsonl": json.dumps({"text": NO_KERNEL}) + "\n",
    "data/issues.csv": f"id,title\n1,{NO_KERNEL}",
}


def write(folder, files, days_old=0):
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        os.utime(path, (time.time() - days_old * 86400,) * 2)


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


def leaders(report):
    return [one["cause"] for one in report["diagnoses"][:1]] + [
        one["cause"] for one in report["diagnoses"] if "failure" in one
    ]


@pytest.mark.parametrize(
    ("old", "new", "days"),
    [
        ("slurm-100.out", "slurm-200.out", 90),
        ("slurm-99.out", "slurm-100.out", 0),
        ("slurm-900.out", "slurm-7.out", 3),
        ("fit-123456.err", "fit-123470.err", 0),
        ("fit.o1234", "fit.o1299", 0),
        ("a/fit.log", "b/fit.log", 90),
    ],
)
@pytest.mark.parametrize(("ending", "causes"), [(HEALTHY, []), (NO_MEMORY, ["out-of-memory"])])
def test_the_newest_job_comes_first(cuwhy, tmp_path, old, new, days, ending, causes):
    write(tmp_path, {old: NO_KERNEL}, days)
    write(tmp_path, {new: ending})
    report = cuwhy.json(tmp_path)
    assert leaders(report) == causes
    assert f"the newest of 2 jobs, {tmp_path / new}" in report["notes"][0]
    assert "no kernel image" in report["notes"][1]


def test_a_jobs_files_stay_together(cuwhy, tmp_path):
    write(tmp_path, {"fit-123470.err": NO_MEMORY, "fit-123456.err": NO_KERNEL}, 2)
    write(tmp_path, {"fit-123470.out": "step 1 | loss 2.31\n", "env.txt": "PyTorch version: 2.9.0\n"})
    report = cuwhy.json(tmp_path)
    assert leaders(report) == ["out-of-memory"]
    assert "torch.version" in [fact["name"] for fact in report["facts"]]


@pytest.mark.parametrize(
    ("failed", "other", "text"),
    [
        ("worker-0a1b-41872.err", "worker-9f8e-41873.err", HEALTHY),
        ("rank0_pid41872.out", "rank1_pid41873.out", HEALTHY),
        ("slurm-5.out", "slurm-6.out", ""),
    ],
)
def test_not_every_number_is_a_newer_job(cuwhy, tmp_path, failed, other, text):
    write(tmp_path, {failed: NO_MEMORY, other: text})
    assert leaders(cuwhy.json(tmp_path)) == ["out-of-memory"]


def test_a_newer_file_that_tells_of_no_job_is_none(cuwhy, tmp_path):
    write(tmp_path, {"fit.log": NO_MEMORY}, 30)
    write(tmp_path, {"notes.txt": "ask for more cards\n"})
    assert leaders(cuwhy.json(tmp_path)) == ["out-of-memory"]


@pytest.mark.parametrize("packed", [False, True])
def test_only_logs_hold_failures(cuwhy, tmp_path, packed):
    files = {**PROJECT, "events.jsonl": json.dumps({"level": "error", "message": NO_MEMORY}) + "\n"}
    write(tmp_path, files)
    report = cuwhy.explain(zipped(files)) if packed else cuwhy.json(tmp_path)
    assert leaders(report) == ["out-of-memory"]
    assert "torch.version" not in [fact["name"] for fact in report["facts"]]


def test_a_named_file_is_read_whatever_its_name(cuwhy, tmp_path):
    write(tmp_path, PROJECT)
    for name in ("README.md", "data/train.jsonl"):
        assert cuwhy.json(tmp_path / name)["verdict"] == "diagnosed"


def test_links_are_followed_once(cuwhy, tmp_path):
    write(tmp_path, {"scratch/job.o": NO_MEMORY})
    (tmp_path / "work").mkdir()
    (tmp_path / "work/logs").symlink_to(tmp_path / "scratch")
    (tmp_path / "work/again").symlink_to(tmp_path / "work")
    (tmp_path / "work/main.o").write_bytes(b"\x7fELF")
    report = cuwhy.json("work", cwd=tmp_path)
    assert (report["failure"]["source"], report["warnings"]) == ("work/logs/job.o", [])


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"\x89PNG\r\n\x1a\n", "a PNG image; give the job's log"),
        (b"%PDF-1.7\n", "a PDF document; give the job's log"),
        (b"7z\xbc\xaf\x27\x1c\0\4", "a 7z archive (unpack it first)"),
        (zipped(PROJECT), "it holds no logs"),
    ],
    ids=["png", "pdf", "7z", "zip"],  # a zip's bytes hold the time, and parallel workers must agree on names
)
def test_what_cannot_be_read_exits_2(cuwhy, tmp_path, content, said):
    (tmp_path / "given").write_bytes(content)
    done = cuwhy.run(tmp_path / "given")
    assert (done.returncode, done.out) == (2, "")
    assert said in done.err
    write(tmp_path, {"job.log": NO_MEMORY})
    assert said in cuwhy.json(tmp_path / "given", tmp_path / "job.log")["warnings"][0]


def test_a_folder_with_nothing_to_read_is_not_called_healthy(cuwhy, tmp_path):
    write(tmp_path, PROJECT)
    done = cuwhy.run(tmp_path)
    assert (done.returncode, done.out) == (2, "")
    assert "holds no log" in done.err


def test_a_log_that_lies_too_deep_is_not_called_absent(cuwhy, tmp_path):
    deep = tmp_path.joinpath(*"a" * 17)
    deep.mkdir(parents=True)
    (deep / "job.log").write_text(NO_MEMORY)
    done = cuwhy.run("explain", tmp_path)
    assert done.returncode == 2 and "nested this deep" in done.err


@pytest.mark.parametrize("knows_outputs", [True, False])
def test_the_accounts_tell_where_a_forgotten_job_wrote(cuwhy, tmp_path, knows_outputs):
    """Debian's Slurm is older than 24.05, so its sacct stands in."""
    for folder, log in (("bin", ""), ("work", NO_KERNEL), ("else where", NO_MEMORY)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / ("slurm-7.out" if folder == "work" else "train.txt")).write_text(log)
    outputs = f"printf '{tmp_path}/else where/train.txt\\n\\n'" if knows_outputs else "exit 1"
    sacct = tmp_path / "bin/sacct"
    sacct.write_text(
        f'#!/bin/sh\ncase "$*" in *StdOut*) {outputs};; *) echo "FAILED|n1|0|{tmp_path}/work";; esac\n'
    )
    sacct.chmod(0o755)
    report = cuwhy.json("explain", "--job", "7", env={"PATH": str(tmp_path / "bin")})
    assert (report["diagnoses"][0]["cause"] == "out-of-memory") == knows_outputs
    assert report["verdict"] == "diagnosed"


def post_job(cuwhy, folder, nodes, log, form="markdown"):
    (folder / "slurm-7.out").write_text(log)
    sacct = folder / "sacct"
    sacct.write_text(
        f'#!/bin/sh\ncase "$*" in *StdOut*) exit 1;; *) echo "FAILED|{nodes}|0|{folder}";; esac\n'
    )
    sacct.chmod(0o755)
    return cuwhy.run("explain", "--job", "7", "--format", form, env={"PATH": str(folder)}).out


@pytest.mark.parametrize("form", ["markdown", "html"])
@pytest.mark.parametrize(
    "nodes",
    ["zebra", "zebra[5]", "okapi7,zebra[01-02]", "zebra[1-2]-ib", "zebra[0-1]n[0-3]", "gpu[1-2].zebra.com"],
)
def test_posted_reports_hide_the_nodes_that_only_slurm_names(cuwhy, tmp_path, nodes, form):
    posted = post_job(cuwhy, tmp_path, nodes, NO_KERNEL, form)
    assert "job 7 is FAILED on " in posted
    assert "zebra" not in posted and "okapi" not in posted


def test_a_jobs_nodes_are_hidden_inside_words_but_gpus_named_alike_stay(cuwhy, tmp_path):
    log = f"{NO_KERNEL.rstrip()} (H100, GPU0, 4711_zebra[01-02].log, run-zebra[01-02])\n"
    posted = post_job(cuwhy, tmp_path, "h[001-128],gpu[0-3],zebra[01-02]", log)
    assert "(H100, GPU0, 4711_<host>[01-02].log, run-<host>[01-02])" in posted
