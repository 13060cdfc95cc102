"""Hot content is served whatever dies, and nothing that was taken away comes back."""

import os
import time

import pytest
from harness import wait_until
from harness.hot import QUICK_HOT_SET, is_degraded, memcached_items, wait_for_hot_set
from harness.outage import Traffic, dependency_faults
from harness.rows import ids, post

POOLS = "list", "list.2", "entity", "entity.2"


@pytest.fixture(scope="module")
def own(new_module_stack):
    return new_module_stack(QUICK_HOT_SET)


def restart_pools(stack):
    for name in POOLS:
        stack.hold(name)
    for name in POOLS:
        stack.release(name)
    wait_until(lambda: all(stack.anonymous.get(f"/readyz/{pool}").status == 200
                           for pool in ("list", "entity")))


def wait_for_outage(stack, item):
    wait_until(lambda: all(is_degraded(stack.anonymous.get(path))
                           for path in [f"/v1/items/{item}", "/v1/trending"] * 4))


def test_hot_reads_go_on_without_mysql_and_memcached(own):
    host, fan = own.user(), own.signup()
    items = [post(host, n) for n in range(3)][::-1]
    inner = post(host, visibility="followers")
    fan.put(f"/v1/users/{host.id}/follow")
    fan.get(f"/v1/items/{inner}").expect(200)
    wait_for_hot_set(own, *items)
    paths = f"/v1/items/{items[0]}", f"/v1/users/{host.id}"
    normal = [own.anonymous.get(path).json for path in paths]

    with own.down("mysql", "memcached"):
        for _ in range(2):
            wait_for_outage(own, items[0])
            for caller in own.anonymous, fan, own.server:
                assert [caller.get(path).json for path in paths] == normal
                assert ids(caller.scroll("/v1/trending", limit=2))[:3] == items
            feed = fan.get("/v1/feed", limit=2)
            assert is_degraded(feed) and ids(feed["data"]) == items[:2]

            for path in f"/v1/items/{inner}", f"/v1/users/{fan.id}", "/v1/users/me", "/v1/inbox":
                assert fan.get(path).expect(503).headers["Retry-After"]
            fan.put(f"/v1/items/{items[0]}/like").expect(503)
            own.anonymous.get("/v1/feed").expect(401)
            assert "mysql" in own.anonymous.get("/readyz")["down"]
            own.anonymous.get("/readyz/push").expect(503)
            restart_pools(own)

    wait_until(lambda: fan.get(f"/v1/items/{inner}").status == 200)
    assert not is_degraded(fan.get(paths[0]))


def test_what_was_taken_away_is_never_served_again(new_stack):
    stack = new_stack(QUICK_HOT_SET)
    host, banned, gone = stack.user(), stack.user(), stack.user()
    hidden, dropped = (host.post("/v1/groups", {"name": "g"})["id"] for _ in range(2))
    kept, deleted, taken_down, narrowed = (post(host) for _ in range(4))
    taken = [deleted, taken_down, narrowed, post(banned), post(gone), post(host, group=hidden),
             post(host, group=dropped)]
    wait_for_hot_set(stack, kept, *taken)
    # From here on the snapshot stays as it is, with all of them in it.
    stack.restart("[hot]\ninterval = 1h\n[stack]\nworkers = 0")
    server = stack.server

    server.delete(f"/v1/items/{deleted}").expect()
    server.put(f"/v1/items/{taken_down}/takedown").expect()
    server.patch(f"/v1/items/{narrowed}", {"visibility": "followers"}).expect()
    server.put(f"/v1/users/{banned.id}/ban").expect()
    server.delete(f"/v1/users/{gone.id}").expect()
    server.patch(f"/v1/groups/{hidden}", {"visibility": "private"}).expect()
    server.delete(f"/v1/groups/{dropped}").expect()
    server.patch(f"/v1/items/{kept}", {"title": "only edited"}).expect()

    with stack.down("mysql", "memcached"):
        for _ in range(2):
            wait_for_outage(stack, kept)
            assert ids(stack.anonymous.scroll("/v1/trending")) == [kept]
            for path in [*(f"/v1/items/{id}" for id in taken), f"/v1/users/{banned.id}",
                         f"/v1/users/{gone.id}"]:
                stack.anonymous.get(path).expect(503)
            restart_pools(stack)


@pytest.mark.parametrize("damage", ["too old", "tombstones lost", "garbled"])
def test_a_snapshot_that_cannot_be_trusted_is_not_served(own, damage):
    item = post(own.user(), "a title to find in the file")
    wait_for_hot_set(own, item)
    snapshot = own.dir / "run" / "hot.snapshot"

    with own.down("mysql"):
        wait_for_outage(own, item)
        if damage == "too old":
            os.utime(snapshot, (0, time.time() - 25 * 3600))
        elif damage == "tombstones lost":
            (own.dir / "run" / "hot.tombstones").unlink()
        else:
            snapshot.write_bytes(snapshot.read_bytes().replace(b"to find", b"to lose")[:-3])

        own.anonymous.get(f"/v1/items/{item}").expect(503)
        assert damage == "garbled" or own.anonymous.get("/readyz").status == 503


def test_memcached_is_warmed_from_the_hot_set_when_it_comes_back_empty(own):
    items = [post(own.user()) for _ in range(10)]
    wait_for_hot_set(own, *items)

    own.kill("memcached")

    # Nobody reads: each item's two records and its author's three come from the hot set.
    wait_until(lambda: memcached_items(own) >= 50)


def test_a_change_by_hand_to_a_hot_item_shows_once_its_records_expire(new_stack):
    stack = new_stack(QUICK_HOT_SET + "[cache]\nttl = 3s\n")
    item = post(stack.user())
    wait_for_hot_set(stack, item)

    stack.sql("UPDATE items SET title = 'By hand' WHERE id = %s", item)
    wait_until(lambda: b"By hand" in (stack.dir / "run" / "hot.snapshot").read_bytes())


def test_a_folder_for_the_hot_set_that_is_missing_is_told(new_stack):
    stack = new_stack("[hot]\ndir = missing\n")
    [line, *_] = wait_until(lambda: stack.log("error", event="hot_set"))
    assert "missing/: No such file" in line["message"]


def test_no_hot_read_fails_and_no_write_is_lost_in_any_outage(new_stack):
    stack = new_stack(QUICK_HOT_SET)
    traffic = Traffic(stack, writers=8)

    def has_lasted(outcome):
        return sum(start > outcome.began for start, *_ in outcome.reads) > 150

    for title, fault in dependency_faults(stack).items():
        outcome = traffic.meet(fault, has_lasted)

        assert (title, outcome.failed_reads, outcome.lost_writes) == (title, 0, 0)
        assert "Memcached" in title or any(degraded for *_, degraded in outcome.reads)
    stack.cli("check")
