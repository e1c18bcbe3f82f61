import csv

import pytest
from conftest import ROOT

CAUSES = sorted(path.stem for path in (ROOT / "knowledge/causes").glob("*.toml"))


def table(name):
    with open(ROOT / "knowledge/tables" / name, newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def entries(page, heading=""):
    sections = [section for section in page["sections"] if section["heading"].startswith(heading)]
    return [entry for section in sections for entry in section["entries"]]


@pytest.mark.parametrize("cause", CAUSES)
def test_every_cause_has_a_page(cuwhy, cause):
    page = cuwhy.json("about", cause)
    assert (page["topic"], page["name"]) == ("cause", cause)
    assert len(page["sections"][0]["paragraphs"]) > 1
    assert entries(page, "fixes") and entries(page, "confirm")


@pytest.mark.parametrize(
    ("name", "start"), [("text", "Xid 79:"), ("markdown", "### `Xid 79`"), ("html", "<!doctype")]
)
def test_each_format(cuwhy, name, start):
    shown = cuwhy.run("about", "xid79", "--format", name).out
    assert shown.startswith(start) and "power-cycle" in shown


def test_no_word_lists_the_causes(cuwhy):
    assert sorted(entry["see"] for entry in entries(cuwhy.json("about"))) == CAUSES


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("engine", "caffe-grouped-convolution"),
        ("GPU too new", "gpu-too-new"),
        ("OOM", "out-of-memory"),
        ("out of memory", "out-of-memory"),
        ("cudnn_status_internal_error", "CUDNN_STATUS_INTERNAL_ERROR"),
        ("cudaErrorIllegalAddress", "cudaErrorIllegalAddress"),
        ("CUDA_ERROR_ILLEGAL_ADDRESS", "CUDA_ERROR_ILLEGAL_ADDRESS"),
        ("cudnn 4", "CUDNN_STATUS_INTERNAL_ERROR"),
        ("4000", "CUDNN_STATUS_INTERNAL_ERROR"),
        ("cuda error 77", "cudaErrorIllegalAddress"),
        ("cuda runtime error (700)", "cudaErrorIllegalAddress"),
        ("driver 700", "CUDA_ERROR_ILLEGAL_ADDRESS"),
        ("unspecified launch failure", "cudaErrorLaunchFailure"),
        ("RuntimeError: CUDA error: device-side assert triggered", "cudaErrorAssert"),
        ("CUDA error: CUBLAS_STATUS_NOT_INITIALIZED when calling", "CUBLAS_STATUS_NOT_INITIALIZED"),
        ("xid 79", "Xid 79"),
        ("Xid79", "Xid 79"),
        ("NVRM: Xid (PCI:0000:3b:00): 48, pid=1", "Xid 48"),
    ],
)
def test_finds_the_page(cuwhy, words, name):
    assert cuwhy.json("about", *words.split())["name"] == name


def test_a_number_lists_each_library_and_era(cuwhy):
    meanings = {entry["term"]: entry["text"] for entry in entries(cuwhy.json("about", "4"))}
    assert "before 10.1" in meanings["cudaErrorLaunchFailure"]
    assert "since 10.1" in meanings["cudaErrorCudartUnloading"]
    assert "cuDNN before 9" in meanings["CUDNN_STATUS_INTERNAL_ERROR"]


def test_a_status_tells_its_causes_apart(cuwhy):
    page = cuwhy.json("about", "cudaErrorNoKernelImageForDevice")
    causes = entries(page, "causes")
    assert {"gpu-too-new", "gpu-too-old", "extension-arch-missing"} <= {entry["see"] for entry in causes}
    assert all(entry["note"] for entry in causes)
    assert [entry["text"] for entry in entries(page, "number")] == ["48", "209"]


def test_every_xid_is_listed(cuwhy):
    listed = [entry["see"] for entry in entries(cuwhy.json("about", "xid"), "Xids")]
    assert listed == [f"Xid {row['xid']}" for row in table("xid.tsv") if row["status"] != "unused"]


@pytest.mark.parametrize(
    ("word", "advice"),
    [
        ("gpu-to-new", "Did you mean gpu-too-new?"),
        ("CUDNN_STATUS_INTERNAL_EROR", "Did you mean CUDNN_STATUS_INTERNAL_ERROR?"),
        ("xid9999", "no page about Xid 9999"),
        ("zzz\x1b[2J", "no page about 'zzz'"),
    ],
)
def test_an_unknown_word_gets_advice(cuwhy, word, advice):
    done = cuwhy.run("about", word)
    assert (done.returncode, done.out) == (2, "")
    assert advice in done.err


def test_a_number_may_be_an_exit_status(cuwhy):
    assert "SIGKILL" in cuwhy.run("about", "137").out
    assert "SIGKILL" not in cuwhy.run("about", "xid", "137").out
