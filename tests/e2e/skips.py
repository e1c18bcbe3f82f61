"""With CUWHY_CI=1 a skip is a failure, unless it is for something that ./dev cannot install."""

import os

import pytest

ABOUT_THE_MACHINE = "needs a machine with "


def skip_unless_machine_has(what, present):
    __tracebackhide__ = True  # so that the skip is reported at the caller's line
    if not present:
        pytest.skip(ABOUT_THE_MACHINE + what)


def needs_machine_with(what, present):
    return pytest.mark.skipif(not present, reason=ABOUT_THE_MACHINE + what)


def failed_if_avoidable(report):
    if os.environ.get("CUWHY_CI") == "1" and report.skipped and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if not reason.startswith(ABOUT_THE_MACHINE):
            report.outcome = "failed"
            report.longrepr = f"skipped in CI: {reason}\nHave ./dev install it, or see tests/e2e/skips.py."
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return failed_if_avoidable((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return failed_if_avoidable((yield))
