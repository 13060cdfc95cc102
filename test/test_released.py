"""What each release stored still opens, whole, and the last one can run beside this one."""

import base64
import ctypes
import json

import pytest
from console_driver import sign_in
from harness.hot import memcached_records
from harness.wait import wait_until
from release_kit import FOLDER, SETTINGS


def as_then(now, then):
    """Leaves out the members that later releases added."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: as_then(now[key], then[key]) for key in now if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [as_then(*pair) for pair in zip(now, then)]
    return now


def without_cursors(reply):
    return {key: value for key, value in reply.items() if key not in ("next", "newer")}


def open_release(stack, release):
    released = stack.new_database()
    with stack.connect(released) as connection, connection.cursor() as cursor:
        for statement in release["statements"]:
            cursor.execute(statement)
    for name, contents in release["files"].items():
        path = stack.dir / "media" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(base64.b64decode(contents))
    stack.restart(SETTINGS + f"[mysql]\ndatabase = {released}\n")


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.json")), ids=lambda path: path.stem)
def test_a_releases_data_opens_and_takes_new_writes(new_stack, path):
    release, stack = json.loads(path.read_text()), new_stack()

    open_release(stack, release)

    for token, replies in release["replies"].items():
        for target, reply in replies.items():
            then = without_cursors(reply)
            assert as_then(stack.client(token).get(target).expect(200).json, then) == then, target
    for token, target in release.get("forbidden_puts", {}).items():
        stack.client(token).put(target).expect(403)
    sound = stack.anonymous.get(f"/v1/items/{release['playable']}/play").expect(200).body
    assert base64.b64encode(sound).decode() in release["files"].values()
    sign_in(stack, "admin", release["admin_password"])

    user = stack.client(stack.anonymous.post("/v1/sessions", release["user"]).expect(201)["token"])
    item = user.post("/v1/items", {"title": "After the upgrade"}).expect(201)
    assert stack.anonymous.get("/v1/items")["data"][0]["id"] == item["id"]
    stack.cli("check")


def xxh3(data, seed):
    function = ctypes.CDLL("libxxhash.so.0").XXH3_64bits_withSeed
    function.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64]
    function.restype = ctypes.c_uint64
    return function(data, len(data), seed)


def layouts_in_memcached(stack, kind):
    """A record starts with a checksum that its layout seeds, a hash of its key, and the key."""
    def number(data):
        return int.from_bytes(data, "little")

    return {layout for record in memcached_records(stack) for layout in range(10)
            if number(record[8:16]) == xxh3(record[16:32], xxh3(kind.encode(), 0))
            and number(record[:8]) == xxh3(record[8:], layout)}


@pytest.mark.parametrize("kind", ["circle", "external id", "inbox row", "ranking"])
def test_the_first_release_passes_over_cached_values_that_it_would_misread(stack, kind):
    """In an upgrade both use one Memcached. It reads layout 0 of these kinds."""
    user, fan = stack.user(), stack.user()
    fan.put(f"/v1/users/{user.id}/follow").expect(204)

    def read_all():
        stack.server.get(f"/v1/users/ext:nobody-{user.id}").expect(404)
        user.get("/v1/trending").expect(200)
        user.get("/v1/inbox").expect(200)
        return layouts_in_memcached(stack, kind)

    assert 0 not in wait_until(read_all)
