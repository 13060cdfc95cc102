"""Each way to install Belfry gives a plain user a `belfry up --demo` that does the main job."""

import re
from pathlib import Path

import pytest

from harness import Stack
from harness.stack import ROOT
from site_kit import TARBALL, VERSION, built, do_main_job, sh, status_of


def try_the_demo(user, binary):
    stack = Stack(user.pw_dir, args=["--demo"])
    stack.binary, stack.base_settings, stack.run_as = binary, "", user.pw_uid
    try:
        stack.start()
        assert "The sink received a push for each of the 12 followers" in stack.output()
        assert {status_of(stack.pid(name))["Uid"].split()[1] for name in stack.children()} == {
            str(user.pw_uid)}
        do_main_job(stack)
        assert b"<html" in stack.anonymous.get("/admin/", check=False).expect(200).body
    finally:
        assert stack.stop() == 0, stack.output()
    stack.check()


def hand_over_the_tarball(user):
    sh(f"install -o {user.pw_name} {TARBALL} {user.pw_dir}")
    sh(f"tar -xf {TARBALL.name}", user.pw_name)


@pytest.mark.usefixtures("package")
def test_from_the_package(user):
    try_the_demo(user, "/usr/bin/belfry")

    assert sh("man -w belfry belfry.conf", user.pw_name).split() == [
        "/usr/share/man/man1/belfry.1.gz", "/usr/share/man/man5/belfry.conf.5.gz"]


@pytest.mark.usefixtures("package")
def test_where_no_host_name_resolves(user):
    sh("mv /etc/nsswitch.conf /root; echo 'hosts: files' >/etc/nsswitch.conf; mv /etc/hosts /root")
    try:
        try_the_demo(user, "/usr/bin/belfry")
    finally:
        sh("mv /root/nsswitch.conf /root/hosts /etc")


def test_from_the_tarball(user):
    hand_over_the_tarball(user)
    sh(f"""cd belfry-{VERSION}
           ./configure --prefix="$HOME/.local"
           make -j"$(nproc)"
           make install
           rm -r "$PWD" """, user.pw_name)

    try_the_demo(user, f"{user.pw_dir}/.local/bin/belfry")


def test_from_a_clone(user):
    source = f"{user.pw_dir}/belfry"
    sh(f"""git config --global safe.directory '*'
           git clone file://{ROOT} {source}
           chown -R {user.pw_name} {source}""")
    sh("belfry/dev build", user.pw_name)
    sh(f"make -C {source}/build install; mv {source} /root/clone")

    try_the_demo(user, "/usr/local/bin/belfry")

    sh(f"""mv /root/clone {source}
           make -C {source}/build install-conf
           echo '; mine' | tee -a /etc/belfry/belfry.conf /etc/belfry/nginx/pools.conf
           make -C {source}/build install-conf
           test "$(grep -rl '^; mine' /etc/belfry | wc -l)" = 2
           systemd-sysusers belfry.conf
           systemd-tmpfiles --create belfry.conf
           systemctl daemon-reload
           systemctl start belfry
           curl --fail http://127.0.0.1:8080/readyz
           systemctl stop belfry
           rm -r /etc/belfry /var/lib/belfry
           make -C {source}/build uninstall""")
    assert sh("find /usr/local -type f -path '*belfry*'") == ""


def test_distcheck(user):
    hand_over_the_tarball(user)

    assert "ready for distribution" in sh(
        f'cd belfry-{VERSION}; ./configure CFLAGS=-O0; make -j"$(nproc)" distcheck CFLAGS=-O0',
        user.pw_name)


@pytest.mark.usefixtures("package")
def test_the_links_of_the_installed_manual_hold():
    links = [page.parent / target for page in Path("/usr/share/doc/belfry").rglob("*.md")
             for target in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text())]

    assert links and {link for link in links if not link.exists()} == set()


def test_lintian_has_no_complaint():
    sh(f"lintian --allow-root --fail-on error,warning {built('deb')}")
