"""One failure, saved in many ways by Python's own writers, must give one diagnosis."""

import bz2
import gzip
import html
import io
import json
import lzma
import tarfile
import zipfile
from email.message import EmailMessage

import pytest

LOG = """\
Using NVIDIA GeForce RTX 3090 – café
Traceback (most recent call last):
  File "/app/train.py", line 12, in <module>
    loss = model(batch)
RuntimeError: CUDA error: no kernel image is available for execution on the device
"""
RAW = LOG.encode()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(members, compression=""):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:" + compression) as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


def json_lines(make_record):
    return "".join(json.dumps(make_record(line)) + "\n" for line in LOG.splitlines()).encode()


def notebook(*cells):
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}, indent=1).encode()


def code_cell(output):
    return {"cell_type": "code", "execution_count": 1, "outputs": [output], "source": ["train()"]}


SAME_LINES = {
    **{
        name: LOG.encode(name)
        for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
    },
    "gb18030": LOG.encode("gb18030"),
    "powershell": LOG.replace("\n", "\r\n").encode("utf-16"),
    "rotated": bytes(100_000) + RAW,
    "gzip": gzip.compress(RAW),
    "xz": lzma.compress(RAW),
    "bzip2": bz2.compress(RAW),
    "zip": zipped({"job.log": RAW}),
    "zip-stored": zipped({"job.log": RAW}, zipfile.ZIP_STORED),
    "zip-bzip2": zipped({"job.log": RAW}, zipfile.ZIP_BZIP2),
    "zip-lzma": zipped({"job.log": RAW}, zipfile.ZIP_LZMA),
    "tar": tarred({"job.log": RAW}),
    "nested": zipped({"a.tar.xz": tarred({"job.log.gz": gzip.compress(LOG.encode("utf-16"))}, "xz")}),
    "docker": json_lines(
        lambda line: {"log": line + "\n", "stream": "stderr", "time": "2024-03-04T10:00:01Z"}
    ),
    "records": json_lines(lambda line: {"levelname": "ERROR", "message": line, "rank": 2, "host": "n1"}),
    "page": f"<!DOCTYPE html><script>'out of memory'</script><pre>{html.escape(LOG)}</pre>".encode(),
    "stream-cell": notebook(code_cell({"output_type": "stream", "text": LOG.splitlines(keepends=True)})),
    "error-cell": notebook(
        code_cell({"output_type": "error", "ename": "RuntimeError", "traceback": LOG.splitlines()})
    ),
}
OTHER_LINES = {
    "one-record": json.dumps({"msg": "the job failed", "exc_info": LOG}).encode(),
    "page-with-breaks": ("<html><p>" + "<br>".join(map(html.escape, LOG.splitlines()))).encode(),
}


def causes(report):
    return [(diagnosis["cause"], diagnosis["confidence"]) for diagnosis in report["diagnoses"]]


@pytest.mark.parametrize("form", SAME_LINES | OTHER_LINES)
def test_the_diagnosis_is_the_same_however_it_was_saved(cuwhy, form):
    plain = cuwhy.explain(RAW)
    report = cuwhy.explain((SAME_LINES | OTHER_LINES)[form])
    assert causes(report) == causes(plain) != []
    assert report["failure"]["text"] == plain["failure"]["text"]
    assert report["failure"]["line"] == (5 if form in SAME_LINES else 1)
    assert report["warnings"] == []


def test_a_place_names_its_member_cell_rank_and_host(cuwhy):
    assert cuwhy.explain(zipped({"日志/job.log": RAW}))["failure"]["member"] == "日志/job.log"
    assert cuwhy.explain(SAME_LINES["nested"])["failure"]["member"] == "a.tar.xz/job.log.gz"
    assert cuwhy.explain(SAME_LINES["error-cell"])["failure"]["cell"] == 1
    failure = cuwhy.explain(SAME_LINES["records"])["failure"]
    assert (failure["rank"], failure["host"]) == (2, "n1")


def test_an_error_quoted_in_a_cell_is_no_failure(cuwhy):
    assert cuwhy.explain(notebook({"cell_type": "markdown", "source": LOG}))["verdict"] == "none"


@pytest.mark.parametrize(
    "cut",
    [gzip.compress(RAW)[:-6], tarred({"a": RAW + bytes(600)})[:1024], SAME_LINES["stream-cell"][:-80]],
    ids=["gzip", "tar", "notebook"],
)
def test_a_cut_file_yields_what_it_holds(cuwhy, cut):
    report = cuwhy.explain(cut)
    assert report["verdict"] == "diagnosed"
    assert "cut short" in report["warnings"][0]


def test_a_binary_member_is_skipped_with_a_warning(cuwhy):
    report = cuwhy.explain(zipped({"lib.so": b"\x7fELF CUDA error: out of memory\n", "job.log": RAW}))
    assert causes(report) == causes(cuwhy.explain(RAW))
    assert "lib.so: skipped, as it is an ELF binary" in report["warnings"][0]


LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0a" * 32 + b"\nsize 5120\n"


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_a_log_that_git_has_not_fetched_is_unreadable(cuwhy, tmp_path, line_end):
    (tmp_path / "job.log").write_bytes(LFS_POINTER.replace(b"\n", line_end))
    for given in (tmp_path / "job.log", tmp_path):
        done = cuwhy.run("explain", given)
        assert done.returncode == 2
        assert "git lfs pull" in done.err


def test_a_pointer_hides_no_other_text(cuwhy):
    assert causes(cuwhy.explain(LFS_POINTER + RAW)) == causes(cuwhy.explain(RAW))
    report = cuwhy.explain(zipped({"old.log": LFS_POINTER, "job.log": RAW, "model.safetensors": LFS_POINTER}))
    assert causes(report) == causes(cuwhy.explain(RAW))
    assert [("old.log" in warning, "more" in warning) for warning in report["warnings"]] == [(True, False)]


def test_a_notebook_whose_outputs_were_cleared_is_not_called_healthy(cuwhy):
    cleared = notebook({"cell_type": "code", "outputs": [], "source": ["train()"]})
    assert "holds no output" in cuwhy.explain(cleared)["warnings"][0]
    assert cuwhy.explain(notebook(code_cell({"output_type": "stream", "text": "done"})))["warnings"] == []
    assert cuwhy.explain(zipped({"plots.ipynb": cleared, "job.log": RAW}))["warnings"] == []


def test_a_file_that_yields_nothing_is_unreadable(cuwhy, tmp_path):
    path = tmp_path / "job.log.gz"
    path.write_bytes(gzip.compress(RAW)[:10] + b"\xff" * 20)
    done = cuwhy.run("explain", path)
    assert done.returncode == 2
    assert "job.log.gz: the gzip data is damaged" in done.err


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
def test_a_snapshot_as_windows_saves_it(cuwhy, tmp_path, encoding):
    (tmp_path / "NODE.JSON").write_text(cuwhy.run("inspect", "--json", "--gpu", "RTX 5090").out, encoding)
    facts = cuwhy.explain(RAW, "--snapshot", tmp_path / "NODE.JSON")["facts"]
    assert "12.0" in [fact["value"] for fact in facts if fact["name"] == "gpu.capability"]


def test_lines_that_end_in_a_carriage_return_alone_are_counted(cuwhy):
    assert cuwhy.explain(LOG.replace("\n", "\r"))["failure"]["line"] == 5


@pytest.mark.parametrize("before", [0, 9000])
def test_an_editors_numbers_are_no_ranks(cuwhy, before):
    lines = ["reading the next shard of the data"] * before + LOG.splitlines()
    report = cuwhy.explain("".join(f"{number}: {line}\n" for number, line in enumerate(lines, 1)))
    assert report["failure"]["line"] == before + 5
    assert "rank" not in report["failure"]


def test_commas_separate_gpus(cuwhy):
    facts = cuwhy.explain("CUDA error: out of memory\n", "--gpu", "RTX 3060, 12GB, RTX 5090")["facts"]
    assert {fact["value"] for fact in facts if fact["name"] == "gpu.capability"} == {"8.6", "12.0"}


def test_a_table_keeps_its_order_and_its_other_columns(cuwhy):
    steps = "".join(f"9:5{minute},step {minute} | loss 1.2,\n" for minute in range(5))
    report = cuwhy.explain(f"time,message,exception\n{steps}10:40,it failed,CUDA error: out of memory\n")
    assert (causes(report)[0][0], report["failure"]["line"]) == ("out-of-memory", 7)


def test_a_mails_attachment_is_read_or_named(cuwhy):
    message = EmailMessage()
    message.set_content(LOG, cte="base64")
    done = cuwhy.run(input=message.as_bytes())
    assert done.returncode == 2
    assert "base64" in done.err
    message.set_content("see the page")
    message.add_attachment(f"<pre>{html.escape(LOG)}</pre>", subtype="html", cte="quoted-printable")
    assert causes(cuwhy.explain(message.as_bytes())) == causes(cuwhy.explain(RAW))


@pytest.mark.parametrize(
    "line", ["step {} | loss 2.31\n", "\x1b[32mstep {}\x1b[0m | loss 2.31\n", "step {} "]
)
def test_a_long_file_gives_what_it_gives_on_one_core(cuwhy, tmp_path, line):
    """Alone, a long file is searched ahead on the other cores; among sixteen it is not."""
    steps = "".join(line.format(step) for step in range(900_000))
    middle = "\nGPU 0: GeForce GTX 1660 Ti\nRuntimeError: CUDA error: out of memory\n"
    (tmp_path / "job.log").write_text(
        steps + middle + steps + "\nRuntimeError: CUDA error: misaligned address\n"
    )
    others = [f"other{number}.log" for number in range(15)]
    for name in others:
        (tmp_path / name).write_text("hello\n")
    alone = cuwhy.json("explain", "job.log", cwd=tmp_path)
    assert alone == cuwhy.json("explain", "job.log", *others, cwd=tmp_path)
    assert "GeForce GTX 1660 Ti" in [fact["value"] for fact in alone["facts"]]
