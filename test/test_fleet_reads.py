"""What one host shows of another's writes, and the ids that they make."""

import datetime
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import unique, wait_until
from harness.fleet import NODES, Fleet
from harness.rows import post, statements_of, titles
from harness.stack import ROOT
from monitor_kit import metrics

PROMISE = 0.25  # seconds
ROUNDS = 15  # each races the log follower, which is 40 to 80 ms away


@pytest.fixture(scope="module")
def fleet(new_module_stack):
    with Fleet(new_module_stack, "[cache]\ntimeout = 2s") as fleet:
        fleet.hosts = fleet.add_pair(["list", "entity", "push", "admin"])
        library = fleet.stores.folder / "clock_shift.so"
        subprocess.run(["gcc", "-shared", "-fPIC", "-o", library, ROOT / "test" / "clock_shift.c"],
                       check=True)
        fleet.hosts[1].use_own_clock(library)
        yield fleet


@pytest.fixture
def hosts(fleet):
    for host in fleet.hosts:
        host.start().wait_ready()
    yield fleet.hosts
    fleet.check()


def echo(reply):
    return {"Belfry-Seen": reply.expect().headers["Belfry-Seen"]}


def cache(host, client, *paths):
    for path in paths:
        wait_until(lambda: statements_of(host, host.serving(client).get(path)) == 0)


def outwait_the_promise():
    """The promise is one of time. A slow machine only makes a read later, and so cannot fail it."""
    time.sleep(PROMISE)


def test_no_read_misses_a_write_that_another_host_answered_250_ms_before(hosts):
    writer, reader = hosts
    author = writer.user()
    item = post(author, 0)
    answered, over = [], threading.Event()

    def read(path):
        reads = []
        while not over.wait(0.002):  # within nginx's rate for one address
            began, body = time.monotonic(), reader.anonymous.get(path, check=False).expect().json
            reads.append((began, int(body.get("data", [body])[0]["title"])))
        return reads

    with ThreadPoolExecutor(2) as threads:
        readers = [threads.submit(read, path)
                   for path in (f"/v1/items/{item}", f"/v1/items?ids={item}")]
        try:
            for n in range(1, 7):
                author.patch(f"/v1/items/{item}", {"title": str(n)}).expect()
                answered.append(time.monotonic())
                time.sleep(PROMISE * 1.3)
        finally:
            over.set()

    for began, title in (each for thread in readers for each in thread.result()):
        assert title >= sum(at + PROMISE <= began for at in answered)


def test_what_is_hidden_on_one_host_is_hidden_on_another_within_the_promise(hosts):
    writer, reader = hosts
    author, pest, leaver = writer.signup(), writer.signup(), writer.signup()
    kept, deleted = post(author, "kept"), post(author, "deleted")
    outwait_the_promise()
    cache(reader, pest, f"/v1/items/{kept}")
    cache(reader, leaver, f"/v1/items/{deleted}", f"/v1/users/{author.id}/items")

    # A host that stood still meanwhile has had no chance to read the log.
    with reader.frozen(*reader.copies):
        author.delete(f"/v1/items/{deleted}").expect()
        author.put(f"/v1/users/{pest.id}/block").expect()
        leaver.delete("/v1/sessions/current").expect()
        post(author, "new")
        outwait_the_promise()

    reader.anonymous.get(f"/v1/items/{deleted}").expect(404)
    reader.serving(pest).get(f"/v1/items/{kept}").expect(404)
    reader.serving(leaver).get("/v1/users/me").expect(401)
    assert titles(reader.anonymous.get(f"/v1/users/{author.id}/items")["data"]) == ["new", "kept"]


class Pair:
    """One user on both hosts, with the second one's caches warm before each round."""

    def __init__(self, hosts):
        self.here = hosts[0].signup()
        self.there = hosts[1].serving(self.here)
        self.item = f"/v1/items/{post(self.here, 'first')}"

    def rounds(self):
        for n in range(ROUNDS):
            time.sleep(0.013 * (n % 4))  # at other phases of the follower
            self.there.get(self.item).expect()
            self.there.get("/v1/users/me/items").expect()
            yield n

    def newest(self, seen):
        return self.there.get("/v1/users/me/items", headers=seen)["data"][0]["title"]


def test_a_write_is_seen_at_once_with_its_token(hosts):
    user = Pair(hosts)
    for n in user.rounds():
        assert user.newest(echo(user.here.post("/v1/items", {"title": str(n)}))) == str(n)


def test_the_token_of_a_post_that_was_replayed_on_another_host_covers_the_post(hosts):
    user = Pair(hosts)
    for n in user.rounds():
        request = {"headers": {"Idempotency-Key": unique()}, "check": False}
        first = user.here.post("/v1/items", {"title": str(n)}, **request)
        again = user.there.post("/v1/items", {"title": str(n)}, **request)
        assert again["id"] == first["id"] and user.newest(echo(again)) == str(n)


def test_the_token_of_a_put_that_changed_nothing_covers_what_it_found(hosts):
    user = Pair(hosts)
    for n in user.rounds():
        method = ["PUT", "DELETE"][n % 2]
        user.here.request(method, f"{user.item}/like", check=False).expect()
        seen = echo(user.there.request(method, f"{user.item}/like", check=False))
        shown = user.there.get(user.item, headers=seen)
        assert (shown["liked"], shown["like_count"]) == (method == "PUT", int(method == "PUT"))


def test_so_does_that_of_one_that_shared_its_commit_with_other_users_writes(hosts):
    user, over = Pair(hosts), threading.Event()

    def like_and_unlike(fan, item):
        while not over.is_set():
            for method in "PUT", "DELETE":
                fan.request(method, f"/v1/items/{item}/like", check=False).expect()

    with ThreadPoolExecutor(6) as threads:
        fans = [threads.submit(like_and_unlike, fan, post(fan))
                for fan in [hosts[1].user() for _ in range(6)]]
        try:
            for n in user.rounds():
                method = ["PUT", "DELETE"][n % 2]
                user.here.request(method, f"{user.item}/like", check=False).expect()
                seen = echo(user.there.request(method, f"{user.item}/like", check=False))
                assert user.there.get(user.item, headers=seen)["liked"] == (method == "PUT")
        finally:
            over.set()
    assert [fan.result() for fan in fans] == [None] * 6


def test_the_newest_token_covers_those_that_were_sent_for_it(hosts):
    user = Pair(hosts)
    for n in user.rounds():
        seen = echo(user.here.post("/v1/items", {"title": str(n)}, check=False))
        seen = echo(user.there.patch(user.item, {"body": str(n)}, headers=seen, check=False))
        assert user.newest(seen) == str(n)


def test_hosts_share_the_memcached_nodes_and_outlive_each_of_them(fleet, hosts):
    writer, reader = hosts
    author = writer.user()
    items = [post(author, "old") for _ in range(30)]
    page = f"/v1/items?ids={','.join(items)}"

    def rename_all(title):
        for item in items:
            wait_until(lambda: author.patch(f"/v1/items/{item}", {"title": title}).status == 200)

    def shown_by_a_new_process():
        reader.end("list")
        reader.start("list")
        return set(titles(reader.anonymous.get(page)["data"]))

    def warm_the_nodes():
        wait_until(lambda: all(host.anonymous.get("/readyz").json["down"] == [] for host in hosts))
        outwait_the_promise()
        writer.anonymous.get(page).expect()

    warm_the_nodes()
    assert all(fleet.caches.items(node) > 0 for node in NODES)

    fleet.caches.end(NODES[0], signal_number=signal.SIGKILL)
    assert shown_by_a_new_process() == {"old"}
    rename_all("second")
    fleet.caches.start(NODES[0])
    warm_the_nodes()
    assert shown_by_a_new_process() == {"second"}

    # It thaws with records that no write could delete.
    with fleet.caches.frozen(NODES[1]):
        rename_all("third")
    wait_until(lambda: reader.anonymous.get("/readyz").json["down"] == [])
    outwait_the_promise()
    assert shown_by_a_new_process() == {"third"}


def test_ids_never_collide_between_hosts_or_when_a_clock_steps_back(hosts):
    steady, unsteady = hosts
    author = steady.user()
    made = []

    def post_from_both():
        def post_many(host):
            return [host.serving(author).post("/v1/items", {"title": "t"}, check=False).expect(201)
                    for _ in range(20)]

        with ThreadPoolExecutor(4) as threads:
            made.extend(reply for replies in threads.map(post_many, hosts * 2) for reply in replies)
        return datetime.datetime.fromisoformat(made[-1]["published_at"])

    before = post_from_both()
    try:
        unsteady.shift_clock(-3600)
        assert post_from_both() < before - datetime.timedelta(minutes=50)
        wait_until(lambda: metrics(unsteady)['alerts_firing{alert="clock_skew"}'])
        assert not metrics(steady)['alerts_firing{alert="clock_skew"}']

        # The host now forgets all that it knew, and lives through the same seconds again.
        unsteady.crash()
        unsteady.start().wait_ready()
        post_from_both()
    finally:
        unsteady.shift_clock(0)
    post_from_both()

    ids = sorted(int(reply["id"]) for reply in made)
    assert len(set(ids)) == 320
    assert steady.sql("SELECT id FROM items WHERE author_id = %s ORDER BY id", author.id) == [
        (each,) for each in ids]
