"""What the tarball and the package are made of. test/install/ installs and runs them."""

import re
import subprocess

import pytest

from harness.stack import BELFRY, ROOT, run_belfry

pytestmark = pytest.mark.not_on("outside", reason="the database has no part in it")

SAMPLE = re.sub(r"(?m)^#(?=\S)", "", (ROOT / "conf" / "belfry.conf").read_text())


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def sections_in(text, heading, entry):
    """{section: {key: value}}, where a repeated section goes by the part before its dot."""
    parts = re.split(heading + r"\[(\w+)[.\w]*\]$", text, flags=re.M)[1:]
    return {name: dict(re.findall(entry, body, re.M))
            for name, body in zip(parts[::2], parts[1::2])}


def defaults():
    return sections_in(run_belfry("reference", "settings").stdout, "^## ",
                       r"^\| `(\w+)` \| (?:`(.*?)`|required|) \|")


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is no clone")
def test_the_tarball_holds_every_tracked_file(tmp_path):
    output("make", "-s", "-C", BELFRY.parent, "distdir", f"distdir={tmp_path}/tree")

    missing = [name for name in output("git", "ls-files", cwd=ROOT).splitlines()
               if (ROOT / name).exists() and not (tmp_path / "tree" / name).exists()]
    assert missing == [], "add them to their part's .am file, or to EXTRA_DIST in install.am"


@pytest.mark.parametrize("field, list_name, implied", [
    ("Build-Depends", "BUILD_PACKAGES", "autoconf automake binutils libc6-dev make"),
    ("Depends", "RUN_PACKAGES", "curl"),
])
def test_the_package_depends_on_what_dev_installs(field, list_name, implied):
    installed = re.search(rf"^{list_name}=\((.*?)\)", (ROOT / "dev").read_text(), re.M | re.S)[1]
    declared = re.search(rf"^{field}:\n((?: .*\n)+)", (ROOT / "debian/control").read_text(), re.M)
    names = re.findall(r"^ (?!debhelper|dh-|systemd)([\w.+-]+)", declared[1], re.M)

    assert {*names, *implied.split()} == set(installed.split()), "change debian/control to match"


def test_the_sample_settings_show_every_section_and_the_true_defaults():
    sample, table = sections_in(SAMPLE, "^", r"^(\w+) = ?(.*)$"), defaults()

    assert sample.keys() == table.keys(), "each section needs a place in conf/belfry.conf"
    for section, shown in sample.items():
        assert shown and shown == {key: table[section][key] or shown[key] for key in shown}


def test_the_sample_settings_are_valid_with_every_line_in_use(tmp_path):
    (tmp_path / "belfry.conf").write_text(
        f"{SAMPLE}[belfry]\nsecret = {'s' * 32}\n[media]\nstore = s3\n[log]\ndir = {tmp_path}\n")
    (tmp_path / "access.log").touch()

    done = run_belfry("logs", "--config", tmp_path / "belfry.conf")

    assert (done.returncode, done.stderr) == (0, "")


def man_page(name):
    """As a terminal shows it. groff must have no warning about it."""
    return output("groff", "-k", "-man", "-ww", "-Tutf8", "-P-cbou",
                  input=run_belfry("reference", name).stdout)


def test_the_man_page_of_the_program_has_every_command():
    commands = re.findall(r"^  (\w+)  ", run_belfry("--help").stdout, re.M)

    assert "up" in commands
    assert re.findall(r"^   (\w+)$", man_page("belfry.1"), re.M) == commands


def test_the_man_page_of_the_settings_has_every_key():
    listed = sections_in(man_page("belfry.conf.5"), "^   ", r"^ {7}(\w+)(?: = (\S+))?")

    for section, keys in defaults().items():
        assert keys.keys() <= listed[section].keys()
