"""cuwhy.exe reads a log as the Linux build does."""

import bz2
import gzip
import io
import json
import lzma
import os
import subprocess
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from labelled import load_cases
from wine import ROOT, long_name

LOG = (ROOT / "examples/gpu-too-new.log").read_bytes()


def on_linux(*arguments, **options):
    variables = {"CUWHY_SITE": "off"}
    return subprocess.run(
        [os.environ["CUWHY"], *arguments], capture_output=True, env=variables, **options
    ).stdout


def test_every_labelled_case_gets_the_same_report(wine):
    def differs(case):
        content = case.path.read_bytes()
        return json.loads(on_linux("--json", input=content)) != wine.json(input=content)

    cases = load_cases()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        assert [
            case.path.name for case, other in zip(cases, pool.map(differs, cases), strict=True) if other
        ] == []
    assert len(cases) > 500


@pytest.mark.parametrize("form", ["text", "markdown", "html"])
def test_so_does_each_format(wine, form):
    assert wine.cuwhy("--format", form, input=LOG).stdout == on_linux("--format", form, input=LOG)


def test_and_a_long_log(wine):
    log = b"".join(b"step %d | loss 2.31\n" % step for step in range(1_000_000)) + LOG
    assert wine.json(input=log) == json.loads(on_linux("--json", input=log))


@pytest.mark.parametrize("arguments", [["about", "CUDNN_STATUS_INTERNAL_ERROR"], ["answers", "-"]])
def test_and_the_reference(wine, arguments):
    assert wine.cuwhy(*arguments, input=LOG).stdout == on_linux(*arguments, input=LOG) != b""


def zipped(log):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("журнал.log", log)
    return packed.getvalue()


def in_zstd(log):
    return subprocess.run(["zstd"], input=log, capture_output=True, check=True).stdout


def as_powershell_saves(log):
    return log.decode().replace("\n", "\r\n").encode("utf-16")


@pytest.mark.parametrize(
    "saved", [gzip.compress, bz2.compress, lzma.compress, in_zstd, zipped, as_powershell_saves]
)
def test_a_saved_log_is_read_from_a_long_path_in_any_script(wine, folder, saved):
    path = long_name(folder) / "ログ.log"
    path.write_bytes(saved(LOG))
    for given in (path, path.parent):
        report = wine.json(given)
        assert report["diagnoses"][0]["cause"] == "gpu-too-new"
        assert ("журнал.log" if saved is zipped else "ログ.log") in json.dumps(report, ensure_ascii=False)
