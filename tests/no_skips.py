"""With `-p tests.no_skips`, a skip is a failure: continuous integration has everything that tests need."""

import pytest


def fail_if_skipped(report):
    if report.skipped:
        report.outcome, report.longrepr = (
            "failed",
            f"Skips are failures under tests.no_skips: {report.longrepr}",
        )
        vars(report).pop("wasxfail", None)
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return fail_if_skipped((yield))
