"""`belfry backup` and `belfry restore`."""

import contextlib
import fcntl
import hashlib
import itertools
import os
import re
import shutil
import stat
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import push_kit
from harness import media, unique, wait_until
from harness.stack import run_belfry

pytestmark = pytest.mark.not_on("outside", reason="it is about the private MariaDB")

SMALL = "[stack]\ncopies = 1\n"
POSITION = "SELECT SUM(head) FROM event_writers"
NEXT_ID = "SELECT next_id FROM id_counter"


@pytest.fixture(scope="module")
def source(new_module_stack):
    return new_module_stack(SMALL)


@pytest.fixture(scope="module")
def backup(source):
    """A backup with media in it, for tests that do not change it."""
    media.playable_item(source.user())
    source.cli("backup", source.folder / "backup")
    return source.folder / "backup"


@pytest.fixture
def restore(new_stack):
    def run(backup, *options, settings=""):
        stack = new_stack(SMALL + settings, start=False, from_scratch=True)
        done = run_belfry("restore", "--dir", stack.dir, *options, backup)
        assert done.returncode == 0, done.stderr
        return stack.start()

    return run


def refusal(*args):
    done = run_belfry(*args)
    assert done.returncode == 1, done.stdout + done.stderr
    return done.stderr


def play(stack, item):
    return stack.anonymous.get(f"/v1/items/{item['id']}/play").expect(200).body


def write_round(stack, star):
    """Makes one of each kind of write. Returns a check that a stack has them all."""
    fan = stack.signup()
    fan.put(f"/v1/users/{star.id}/follow").expect()
    item = fan.post("/v1/items", {"title": unique(), "notify": False}).expect(201).json
    path = f"/v1/items/{item['id']}"
    star.put(f"{path}/like").expect()
    star.post(f"{path}/comments", {"body": "Well said"}).expect(201)
    phone = push_kit.bind(fan)

    def check(other):
        found = other.client(fan.token).get(path).expect(200).json
        assert (found["title"], found["like_count"], found["comment_count"]) == (
            item["title"], 1, 1)
        assert other.client(fan.token).get("/v1/users/me")["following_count"] == 1
        assert other.server.get("/v1/devices", token=phone["token"])["data"][0]["user"] == fan.id

    return check


def upload_round(stack, star):
    media_id = media.ready_media(star, media.picture())
    return lambda other: other.server.get(f"/v1/media/{media_id}").expect(200)


@contextlib.contextmanager
def write_load(stack):
    """Gives a list that grows by a check for each round of writes that was acknowledged."""
    star, checks, stop = stack.user(), [], threading.Event()

    def write(one_round):
        while not stop.is_set():
            checks.append(one_round(stack, star))

    with ThreadPoolExecutor(5) as pool:
        writers = [pool.submit(write, each) for each in [write_round] * 4 + [upload_round]]
        try:
            yield checks
        finally:
            stop.set()
    for writer in writers:
        writer.result()


def test_a_backup_under_write_load_has_every_write_acknowledged_before_it(source, restore,
                                                                          tmp_path):
    episode = media.playable_item(source.user())
    with write_load(source) as checks:
        wait_until(lambda: len(checks) >= 40, timeout=60)
        acknowledged = list(checks)
        source.cli("backup", tmp_path / "backup")
        assert len(checks) > len(acknowledged)

    restored = restore(tmp_path / "backup")
    assert restored.sql_value("SELECT COUNT(*) FROM hosts") <= 1
    media.upload(restored.user())
    for check in acknowledged:
        check(restored)
    assert "Wrong values: 0." in restored.cli("check").stdout
    assert play(restored, episode) == play(source, episode)
    assert restored.env["BELFRY_ADMIN_PASSWORD"] == source.env["BELFRY_ADMIN_PASSWORD"]

    # Whatever stage an upload was at, it ends up with its files.
    for [media_id] in restored.sql("SELECT id FROM media"):
        assert media.settled(restored.server, media_id)["state"] == "ready"
        assert any("." in name for name in media.files_of(restored, media_id))


def test_nothing_of_the_lost_history_is_served_or_used_again(source, restore, tmp_path):
    author = source.user()
    path = "/v1/items/" + author.post("/v1/items", {"title": "Kept"})["id"]
    source.cli("backup", tmp_path / "backup")
    seen = author.patch(path, {"title": "Lost"}).expect().headers["Belfry-Seen"]
    assert source.anonymous.get(path)["title"] == "Lost"

    # Each restore shares the Memcached that holds the lost title, and outruns the one before it.
    shared = f"memcached_nodes = 0\n[cache]\nservers = {source.socket('memcached')}\n"
    position, next_id = source.sql_value(POSITION), source.sql_value(NEXT_ID)
    for _ in range(2):
        restored = restore(tmp_path / "backup", settings=shared)
        for headers in [{}, {"Belfry-Seen": seen}]:
            assert restored.anonymous.get(path, headers=headers)["title"] == "Kept"

        new_id = int(restored.user().id)
        assert next_id <= new_id % 2**48 and new_id < 2**53
        assert position < restored.sql_value(POSITION) < 2**52

        restored.server.patch(path, {"title": "Lost again"}).expect()
        assert restored.anonymous.get(path)["title"] == "Lost again"
        position, next_id = restored.sql_value(POSITION), restored.sql_value(NEXT_ID)
        assert restored.stop() == 0


def test_unfinished_work_of_a_killed_stack_is_taken_up_but_pushes_wait(new_stack, restore,
                                                                       tmp_path):
    stack = new_stack(SMALL + "senders = 0\ntranscoders = 0\n")
    author = stack.user()
    phone = push_kit.bind(author)
    job = push_kit.submit(stack, {"users": [author.id]})
    item = author.post("/v1/items", {"title": "Soon", "media": media.upload(author)}).expect().json
    stack.hold("mysql")
    assert "cannot connect" in stack.cli("backup", tmp_path / "backup", status=1).stderr
    assert stack.stop() == 0
    assert run_belfry("backup", "--dir", stack.dir, tmp_path / "backup").returncode == 0

    careful = restore(tmp_path / "backup")
    assert "are paused: 1." in careful.output() and "without a push: 1." in careful.output()
    assert push_kit.reload(careful, job)["state"] == "paused"
    wait_until(lambda: careful.anonymous.get(f"/v1/items/{item['id']}").status == 200, timeout=60)
    assert play(careful, item) and careful.sink.count() == 0

    eager = restore(tmp_path / "backup", "--resume-pushes")
    eager.sink.wait_for(phone["token"])
    assert not list(eager.dir.glob("mysql/*.restored"))


def test_deleted_media_keeps_its_files_while_a_backup_holds_them(source):
    owner = source.user()
    media_id = media.ready_media(owner)
    due = "SELECT MAX(due_at) FROM chores WHERE kind = 'tidy_media' AND subject = %s AND token = 0"
    wait_until(lambda: source.sql_value(due, media_id) is None)

    folder = os.open(source.dir / "media", os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        owner.delete(f"/v1/media/{media_id}").expect()
        first = wait_until(lambda: source.sql_value(due, media_id))
        wait_until(lambda: (source.sql_value(due, media_id) or 0) > first)
        assert media.files_of(source, media_id)
    finally:
        os.close(folder)
    wait_until(lambda: not media.files_of(source, media_id))


def test_a_backup_is_private_and_sha256sum_can_check_it(backup):
    assert stat.S_IMODE(backup.stat().st_mode) == 0o700
    subprocess.run(["sha256sum", "--check", "--quiet", "SHA256SUMS"], cwd=backup, check=True)


def rewrite(path, change):
    """Gives the name a file of its own, since the old one is a link into the shared backup."""
    contents = change(path.read_bytes())
    path.unlink()
    path.write_bytes(contents)


def set_in_manifest(folder, key, value):
    """As another release would have written it, with a sum that fits."""
    def digest():
        return hashlib.sha256((folder / "manifest").read_bytes()).hexdigest().encode()

    old = digest()
    rewrite(folder / "manifest", lambda text: re.sub(key + b"=.*", key + b"=" + value, text))
    rewrite(folder / "SHA256SUMS", lambda text: text.replace(old, digest()))


def flip_a_bit(contents):
    middle = len(contents) // 2
    return contents[:middle] + bytes([contents[middle] ^ 1]) + contents[middle + 1:]


DAMAGE = {
    "items.ibd has changed": lambda at: rewrite(at / "mysql/belfry/items.ibd", flip_a_bit),
    "ibdata1 has changed": lambda at: rewrite(at / "mysql/ibdata1", lambda old: old[:-1]),
    ".m4a is missing": lambda at: next(at.glob("media/files/*/*.m4a")).unlink(),
    "secret.conf is missing": lambda at: shutil.rmtree(at / "conf"),
    "was not finished": lambda at: (at / "manifest").unlink(),
    "manifest has changed": lambda at: rewrite(at / "manifest", lambda old: old + b"\n"),
    "SHA256SUMS is missing": lambda at: (at / "SHA256SUMS").unlink(),
    "SHA256SUMS is cut short": lambda at: rewrite(at / "SHA256SUMS", lambda old: old[:-3]),
    "number of files": lambda at: rewrite(at / "SHA256SUMS", lambda old: old.split(b"\n", 1)[1]),
    "bad line": lambda at: rewrite(at / "SHA256SUMS", lambda old: old.replace(b" env", b" ../e")),
    "restore it with that": lambda at: set_in_manifest(at, b"format", b"2"),
    "Belfry, 0.100.0": lambda at: set_in_manifest(at, b"belfry", b"0.100.0"),
    "newer release": lambda at: set_in_manifest(at, b"schema", b"9999"),
    "newer MariaDB": lambda at: set_in_manifest(at, b"mariadb", b"9901"),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_backup_that_cannot_be_trusted_is_refused_and_leaves_nothing(backup, cause):
    copy, target = backup.parent / unique(), backup.parent / unique()
    shutil.copytree(backup, copy, copy_function=os.link)
    DAMAGE[cause](copy)
    assert cause in refusal("restore", "--dir", target, copy)
    assert list(target.glob("*")) == []


def test_nothing_that_exists_is_overwritten(source, backup, tmp_path):
    (tmp_path / "notes").write_text("mine")
    assert "not empty, for it has notes" in refusal("restore", "--dir", tmp_path, backup)
    assert "is not empty" in refusal("restore", "--dir", source.dir, backup)
    assert "exists" in refusal("backup", "--dir", source.dir, tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_backup_needs_a_stack_and_a_place_outside_its_data(source, tmp_path):
    assert "no folder of `belfry up`" in refusal("backup", "--dir", tmp_path, tmp_path / "b")
    assert "cannot find" in refusal("backup", "--dir", source.dir, tmp_path / "no" / "b")
    for part in ["media", "mysql"]:
        assert "is inside" in refusal("backup", "--dir", source.dir, source.dir / part / "b")
    assert list(itertools.chain(tmp_path.iterdir(), source.dir.glob("*/b.partial*"))) == []


def test_a_restore_that_was_cut_short_does_not_start(tmp_path):
    (tmp_path / "restoring").touch()
    assert "has not finished" in refusal("up", "--dir", tmp_path, "--port", "0")
    assert not (tmp_path / "mysql").exists()


def test_a_database_restored_by_other_means_is_readied_and_outdates_every_cache(source):
    user = source.user()
    assert user.get("/v1/users/me")["name"] != "As it was"
    source.sql("UPDATE users SET name = 'As it was' WHERE id = %s", user.id)
    next_id = source.sql_value(NEXT_ID)

    source.cli("restore", "--external")
    wait_until(lambda: user.get("/v1/users/me")["name"] == "As it was")
    assert source.sql_value(NEXT_ID) > next_id + 2**30
