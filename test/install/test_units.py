"""The package's units under a real systemd, set up as the docs say."""

import pwd
import re
import subprocess
from pathlib import Path

import pytest

from harness import Stack, wait_until
from harness.public import HOST, ask, connect, make_pair
from harness.sink import Sink
from site_kit import TlsSite, built, do_main_job, sh, status_of

pytestmark = pytest.mark.usefixtures("package")

SERVICES = ["belfry.service", "belfry@list.service", "belfry-nginx.service"]
BELFRY = "runuser -u belfry -- env BELFRY_CONFIG=/etc/belfry/belfry.conf belfry"


def configure(settings):
    with open("/etc/belfry/belfry.conf", "a") as file:
        file.write(settings)


def install_certificate():
    pair = make_pair()
    Path("/etc/belfry/certificate.pem").write_text(pair.certificate)
    Path("/etc/belfry/key.pem").write_text(pair.key)
    sh("chgrp belfry /etc/belfry/key.pem; chmod 640 /etc/belfry/key.pem")
    return pair


def processes():
    """All that the user belfry runs, each as its status."""
    found = subprocess.run(["pgrep", "--euid", "belfry"], capture_output=True, text=True).stdout
    return [status_of(pid) for pid in found.split()]


def main_pid(unit):
    return int(sh(f"systemctl show --value --property MainPID {unit}"))


def test_installing_and_upgrading_start_nothing_and_hide_the_settings(user):
    sh(f"dpkg --install {built('deb')}")

    assert processes() == []
    assert sh("find /etc/systemd/system -name 'belfry*'") == ""
    sh("test -r /etc/belfry/belfry.conf; test ! -w /etc/belfry/belfry.conf", "belfry")
    sh("test ! -x /etc/belfry; test ! -x /var/lib/belfry", user.pw_name)


def test_systemd_finds_the_units_sound_and_confined():
    assert sh(f"systemd-analyze verify belfry-host.target {' '.join(SERVICES)}") == ""
    for unit in SERVICES:
        report = sh(f"systemd-analyze security {unit}")
        exposure = float(re.search(r"exposure level for \S+ ([\d.]+)", report)[1])
        assert exposure <= 2.5, report


def test_one_machine_serves_a_public_site_through_an_upgrade_and_keeps_its_data_after_a_purge():
    pair = install_certificate()
    configure(f"[stack]\nsink = yes\n[public]\nurl = https://{HOST}\n"
              "listen = 127.0.0.1:443, [::1]:443\nlisten_http = 127.0.0.1:80\n"
              "certificate_file = certificate.pem\nkey_file = key.pem\n")
    sh("systemctl enable --now belfry")
    site = TlsSite(pair, Sink("/var/lib/belfry/stack/sink"))

    item = do_main_job(site)
    assert ask(connect(80), "/").status == 301
    assert {(int(each["CapPrm"], 16), each["Seccomp"]) for each in processes()} == {(0, "2")}
    sh("runuser -u belfry -- belfry backup --dir /var/lib/belfry/stack /var/lib/belfry/backup")

    before = main_pid("belfry")
    sh(f"dpkg --install {built('deb')}")
    assert main_pid("belfry") not in (0, before)
    site.anonymous.get(f"/v1/items/{item['id']}/play").expect(200)

    sh("dpkg --purge belfry")
    assert processes() == []
    assert Path("/var/lib/belfry/stack/mysql/belfry").is_dir()


@pytest.fixture
def stores():
    """Debian's Memcached, and the MariaDB and the sink of a stack that has nothing else to do."""
    stack = Stack("/var/lib/belfry/stores", "[stack]\ncopies = 1\n")
    stack.binary, stack.run_as = "/usr/bin/belfry", pwd.getpwnam("belfry").pw_uid
    sh(f"install -d -o belfry {stack.folder}; systemctl start memcached")
    yield stack.start()
    stack.stop()
    sh("systemctl stop memcached")


def test_a_host_runs_each_role_as_a_unit_and_an_upgrade_restarts_none(stores):
    site = TlsSite(install_certificate(), stores.sink)
    configure(f"[belfry]\nsecret = {'s' * 32}\n[hot]\ndir = /var/lib/belfry\n[mysql]\n"
              f"socket = {stores.dir}/run/mysql.sock\ndatabase = {stores.new_database()}\n")
    settings = Path("/etc/belfry/belfry.conf")
    settings.write_text(f"include = {stores.sink.config}\n{settings.read_text()}")

    sh(f"{BELFRY} migrate; systemctl enable --now belfry-host.target")
    wait_until(site.is_ready)
    item = do_main_job(site)
    sh(f"{BELFRY} doctor")

    units = re.findall(r"belfry\S+\.service", sh("systemctl show -p Wants belfry-host.target"))
    pids = [main_pid(unit) for unit in units]
    sh(f"dpkg --install {built('deb')}; systemctl reload belfry-nginx")
    assert len(units) == 12 and [main_pid(unit) for unit in units] == pids

    for unit in sorted(set(units) - {"belfry-nginx.service"}):
        sh(f"systemctl restart {unit}")
        site.anonymous.get(f"/v1/items/{item['id']}/play").expect(200)
    assert "Failed with result" not in sh("journalctl --unit 'belfry*'")

    sh("logrotate --force /etc/logrotate.d/belfry; test -e /var/log/belfry/nginx.log")

    sh("dpkg --purge belfry")
    assert sh("systemctl list-units --state active --no-legend 'belfry*'") == ""
    assert sh("find /etc/systemd/system -name 'belfry*' -type l") == ""
