"""Which skips CI allows, tried on small test files under the real conftest.py."""

import os
import re
import subprocess
import sys

import pytest
from conftest import ROOT

IMPORTS = "import pytest\nfrom skips import needs_machine_with, skip_unless_machine_has\n"
FILES = {
    "avoidable_call": "def test(): pytest.skip('needs less')",
    "avoidable_mark": "@pytest.mark.skipif(True, reason='needs less')\ndef test(): pass",
    "avoidable_fixture": "@pytest.fixture\ndef slurm(): pytest.skip()\ndef test(slurm): pass",
    "avoidable_import": "def test(): pytest.importorskip('absent')",
    "avoidable_module": "pytest.importorskip('absent')",
    "machine_call": "def test(): skip_unless_machine_has('root', False)",
    "machine_mark": "@needs_machine_with('root', False)\ndef test(): pass",
    "present": "@needs_machine_with('root', True)\ndef test(): skip_unless_machine_has('root', True)",
    "expected_failure": "@pytest.mark.xfail\ndef test(): assert False",
}


@pytest.fixture
def run_pytest(tmp_path):
    for name, text in FILES.items():
        (tmp_path / f"test_{name}.py").write_text(IMPORTS + text)

    def run(**variables):
        return subprocess.run(
            [sys.executable, "-m", "pytest", "-p", "conftest", "--continue-on-collection-errors"],
            env={"PATH": os.environ["PATH"], "PYTHONPATH": str(ROOT / "tests/e2e"), **variables},
            **{"cwd": tmp_path, "capture_output": True, "text": True},
        )

    return run


def test_in_ci_only_the_machine_excuses_a_skip(run_pytest):
    done = run_pytest(CUWHY_CI="1")
    failed = re.findall(r"^(?:FAILED|ERROR) test_(\w+)", done.stdout, re.M)
    assert sorted(failed) == sorted(name for name in FILES if name.startswith("avoidable"))
    assert done.returncode == 1
    assert "1 passed, 2 skipped, 1 xfailed" in done.stdout
    assert "skipped in CI: needs less" in done.stdout


def test_elsewhere_any_skip_is_allowed(run_pytest):
    done = run_pytest()
    assert done.returncode == 0
    assert "1 passed, 7 skipped, 1 xfailed" in done.stdout
