"""The fixtures that give tests their stacks."""

import contextlib
import shutil
import subprocess
import tempfile

import pytest

pytest.register_assert_rewrite("harness")

from harness import Stack  # noqa: E402
from harness.leaks import find_leaks  # noqa: E402
from harness.outside import Engine, OutsideStack  # noqa: E402

ENGINE = Engine.from_environment()
RUNNING = []


def pytest_report_header():
    return ENGINE and f"database: {ENGINE.version} ({', '.join(sorted(ENGINE.traits))})"


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    for mark in item.iter_markers("not_on"):
        if ENGINE and ENGINE.traits.intersection(mark.args):
            pytest.skip(f"{item.name}: {mark.kwargs['reason']}")


def finish(stack):
    """Leaks show only when a process leaves cleanly, so the last check comes after the stop."""
    RUNNING.remove(stack)
    try:
        if stack.process and stack.process.poll() is None:
            assert stack.stop() == 0, stack.output()
        stack.check()
        assert find_leaks(stack) == []
    finally:
        stack.discard()


@pytest.fixture(scope="session")
def empty_mariadb():
    """A new server's files. Copying them is a second quicker than letting each stack make them."""
    with tempfile.TemporaryDirectory(prefix="belfry-") as folder:
        subprocess.run(["mariadb-install-db", "--no-defaults", f"--datadir={folder}",
                        f"--tmpdir={folder}", "--skip-test-db", "--skip-name-resolve",
                        "--innodb-log-file-size=16M"], check=True, stdout=subprocess.DEVNULL)
        yield folder


@pytest.fixture(scope="session")
def engine():
    """The outside server that the stacks use, or None if each has its private MariaDB."""
    with ENGINE.account() if ENGINE else contextlib.nullcontext():
        yield ENGINE


def stack_factory(engine, empty_mariadb):
    with contextlib.ExitStack() as cleanup:
        def new_stack(settings="", start=True, from_scratch=False, **options):
            folder = tempfile.mkdtemp(prefix="belfry-")
            stack = (OutsideStack(engine, folder, settings, **options) if engine
                     else Stack(folder, settings, **options))
            RUNNING.append(stack)
            cleanup.callback(finish, stack)
            if not from_scratch and not engine:
                shutil.copytree(empty_mariadb, stack.dir / "mysql")
            return stack.start() if start else stack

        yield new_stack


# Each gives a function that starts a private stack with extra INI text.
new_stack = pytest.fixture(stack_factory, name="new_stack")
new_module_stack = pytest.fixture(stack_factory, name="new_module_stack", scope="module")


@pytest.fixture(scope="module")
def stack(new_module_stack):
    """Shared by a file's tests: make your own users in it, and leave it running."""
    return new_module_stack()


@pytest.fixture(autouse=True)
def nothing_crashed():
    yield
    for running in RUNNING:
        running.check()


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(call):
    """Shows the end of each stack's error log beside a failure."""
    report = (yield).get_result()
    if report.failed and call.when == "call":
        for running in RUNNING:
            path = running.dir / "log" / "error.log"
            if path.is_file():
                report.sections.append(("error.log", path.read_text(errors="replace")[-1500:]))
