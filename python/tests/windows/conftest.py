import pytest

from shellhelper import Shell


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped:
        pytest.exit(f"{report.nodeid} was skipped, so nothing is known about it.", 1)
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    report = yield
    if report.skipped:
        report.outcome, report.longrepr = "failed", "A file of tests was skipped."
    return report


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test has its own folders, whose names are hard to quote."""
    for name in ("it's a földer", "temp [1] ’$x", "cache"):  # noqa: RUF001
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "it's a földer")
    monkeypatch.setenv("TMP", str(next(tmp_path.glob("temp*"))))
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path / "cache"))
    return tmp_path / "it's a földer"


@pytest.fixture
def sh():
    with Shell() as shell:
        yield shell
