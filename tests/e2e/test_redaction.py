"""Reports that people post hold no secret, no name, and no more of the log than a reader needs."""

import html
import re

import pytest
from conftest import ROOT
from made_up_secrets import forms

FAILURE = "RuntimeError: CUDA error: out of memory\n"
# These tell nothing of what the word is, or look the same as a public project's name.
KNOWN_MISSES = ("api/datasets/§/", "jhub/jupyter-§", "O=§, CN=", "restored from key: §")


@pytest.mark.parametrize("kind", ["secret", "name", "keep"])
def test_each_ordinary_form_goes_and_its_look_alikes_stay(cuwhy, kind):
    these = [form for form in forms() if form.kind == kind]
    wrong = [form.template for form in these if form.is_shown(cuwhy.path) != (kind == "keep")]
    assert wrong == [form.template for form in these if any(miss in form.template for miss in KNOWN_MISSES)]


def test_markdown_removes_them_from_the_lines_that_it_quotes(cuwhy):
    log = (
        'Traceback (most recent call last):\n  File "/data/jdoe/miniconda3/train.py", line 4, in main\n'
        '    model = load(path, token="MADEUP0123456789").cuda()\n'
        + FAILURE.rstrip()
        + " (password: hunter22)\n"
    )
    report = cuwhy.run("explain", "--format", "markdown", input=log).out
    assert 'token="<token>"' in report and not re.search("MADEUP|jdoe|hunter22", report)


def test_a_file_shows_only_the_lines_that_lead_to_the_failure(cuwhy):
    log = "Currently logged in as: marguerite\n" + "".join(f"note {n} of the run\n" for n in range(100))
    page = html.unescape(
        cuwhy.run("explain", "--format", "html", input=log + "for marguerite\n" + FAILURE).out
    )
    assert re.findall(r"note (\d+) of the run", page) == [str(n) for n in range(71, 100)]
    assert "for <user>" in page


def test_no_name_of_a_cause_or_program_is_taken_for_a_persons(cuwhy):
    for case in sorted((ROOT / "tests/cases/reports").glob("*.txt")):
        report = cuwhy.run("explain", "--format", "markdown", case).out
        assert not re.search(
            r"`(?:symptom|uses|raised_by|library\.\w+)`: `[^`]*<(?:user|token|host)", report
        ), case
