import pwd
import subprocess

import pytest

pytest.register_assert_rewrite("site_kit")

from harness import unique  # noqa: E402
from harness.stack import ROOT  # noqa: E402
from site_kit import built, sh  # noqa: E402


@pytest.fixture(scope="session", autouse=True)
def in_the_container():
    if str(ROOT) != "/root/checkout" or subprocess.run(["systemd-detect-virt", "-qc"]).returncode:
        pytest.exit("these tests change the machine: run them by ./dev test --install")


@pytest.fixture
def user():
    """A new account with a home and no rights."""
    name = unique("u")
    sh(f"useradd --create-home {name}")
    return pwd.getpwnam(name)


@pytest.fixture
def package():
    sh(f"dpkg --install {built('deb')}")
    yield
    print(sh("journalctl --lines 60 --unit 'belfry*' || true"))
    sh("dpkg --purge belfry; rm -rf /etc/belfry /var/lib/belfry")
