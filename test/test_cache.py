"""The cache's promises: one load a miss, no stale read, and no write that it did not hear of."""

import collections
import contextlib
import http.client
import json
import os
import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import wait_until
from harness.hot import memcached_items
from harness.relay import Relay
from harness.rows import external_id, import_items, import_rows, post, statements_of, titles

SECRET = "[belfry]\nsecret = the same secret on both of these two hosts\n"
READS = 100_000 if os.environ.get("TEST_FULL_SIZE") else 12_000


@pytest.fixture(scope="module")
def host(new_module_stack):
    return new_module_stack(SECRET + "[stack]\nmemcached_nodes = 2\n[cache]\ntimeout = 2s")


@pytest.fixture(scope="module")
def relay(host):
    relay = Relay(host.folder / "relay.sock", host.socket("mysql"))
    yield relay
    relay.close()


@pytest.fixture(scope="module")
def second_host(new_module_stack, host, relay):
    """Its own pools and version table on the first host's servers. Its SQL passes the relay."""
    servers = re.search("servers = .*", (host.dir / "conf" / "generated.conf").read_text())[0]
    return new_module_stack(f"{SECRET}[stack]\ncopies = 1\nmysql = no\n[cache]\n{servers}\n"
                            f"[mysql]\nsocket = {host.folder}/relay.sock\ntimeout = 30s\n"
                            f"database = {host.database}")


@contextlib.contextmanager
def statements_seen(stack, pattern):
    """Yields a list that gets, after the block, what the database itself logged."""
    if "TiDB" in stack.sql_value("SELECT VERSION()"):
        pytest.skip("it reads mysql.general_log, which TiDB does not have")
    seen, began = [], stack.sql_value("SELECT NOW(6)")
    stack.sql("SET GLOBAL log_output = 'TABLE', GLOBAL general_log = ON")
    try:
        yield seen
    finally:
        stack.sql("SET GLOBAL general_log = OFF")

    # Other stacks may be using the same server.
    logged = stack.sql("SELECT CONVERT(argument USING latin1) FROM mysql.general_log "
                       "WHERE event_time >= %s AND thread_id IN (SELECT id "
                       "FROM information_schema.processlist WHERE db = DATABASE())", began)
    assert logged
    seen += [text for text, in logged if re.search(pattern, text)]


def cold_item(stack):
    author = stack.user()
    import_items(stack, [(external_id(author), "cold", "2020-01-01T00:00:00Z")])
    return stack.sql_value("SELECT id FROM items WHERE author_id = %s", author.id)


def get_all_at_once(stack, path, count):
    connections = [http.client.HTTPConnection("127.0.0.1", stack.port) for _ in range(count)]
    for connection in connections:
        connection.request("GET", path)
    return connections


def statuses(connections):
    counts = collections.Counter(connection.getresponse().status for connection in connections)
    for connection in connections:
        connection.close()
    return counts


def test_five_hundred_readers_of_a_cold_key_cause_one_load(host):
    item = cold_item(host)

    with statements_seen(host, rf"title.*FROM items.*\({item}\)") as loads:
        # The load waits on a table lock, so that the readers of both processes pile up behind it.
        with host.connect() as holder, holder.cursor() as sql:
            sql.execute("LOCK TABLES items WRITE")
            readers = get_all_at_once(host, f"/v1/items/{item}", 500)
        assert statuses(readers) == {200: 500}

    assert len(loads) == 1


def test_an_absent_id_is_loaded_once(host):
    with statements_seen(host, r"title.*FROM items.*\(424242\)") as loads:
        assert statuses(get_all_at_once(host, "/v1/items/424242", 50)) == {404: 50}

    assert len(loads) == 1


def test_a_warm_page_costs_no_sql_and_a_cold_one_the_same_at_any_length(host):
    costs = {}
    for limit in 5, 50, 100:
        fan, authors = host.user(), [f"{limit}-{n}" for n in range(limit)]
        import_items(host, [(author, "t", f"2020-01-01T00:00:{n:02}Z")
                            for author in authors for n in range(2)])
        import_rows(host, "follows", "follower,followee", [(external_id(fan), a) for a in authors])
        for _ in range(4):  # the caller's own records, in both processes
            fan.get("/v1/users/me/mutes")

        costs[limit] = statements_of(host, fan.get("/v1/feed", limit=limit))
        wait_until(lambda: statements_of(host, fan.get("/v1/feed", limit=limit)) == 0)

    assert costs[5] == costs[50] == costs[100] <= 7, costs


def test_records_are_spread_over_the_nodes_and_serve_a_new_process(host):
    author = host.user()
    for n in range(20):
        post(author, n)
    author.get("/v1/users/me/items")

    assert all(memcached_items(host, node) > 10 for node in ("memcached", "memcached.2"))
    for name in "list", "list.2":
        host.kill(name)
    host.wait_ready()
    with statements_seen(host, "title.*FROM items") as loads:
        assert len(author.get("/v1/users/me/items")["data"]) == 20
    assert loads == []


def test_a_write_rolls_back_when_a_node_in_service_refuses(new_stack):
    stack = new_stack("[cache]\npatience = 1h\ntimeout = 200ms")
    author = stack.user()
    path = f"/v1/items/{post(author, 'old')}"

    for fault in stack.frozen, stack.down:
        with fault("memcached"):
            refused = author.patch(path, {"title": "refused"}).expect(503, "unavailable")
            assert refused.headers["Retry-After"]
            assert stack.sql("SELECT title FROM items") == [("old",)]
            assert author.get(path)["title"] == "old"


def test_writes_go_on_without_a_dead_node_and_what_it_held_is_not_believed(new_stack):
    stack = new_stack()
    author = stack.user()
    path = f"/v1/items/{post(author, 'old')}"

    with stack.frozen("memcached"):
        wait_until(lambda: author.patch(path, {"title": "new"}).status == 200)
        wait_until(lambda: stack.anonymous.get("/readyz")["down"] == ["memcached"])
        assert author.get(path)["title"] == "new"

    # The node thaws with the old record, and new processes have nothing else.
    for name in "entity", "entity.2":
        stack.kill(name)
    stack.wait_ready()
    wait_until(lambda: stack.anonymous.get("/readyz").json["down"] == [])
    assert {author.get(path)["title"] for _ in range(8)} == {"new"}


class Race:
    """One writer counts up in a title. Sixteen readers must never see less than was answered."""

    def __init__(self, stack):
        self.stack, self.author = stack, stack.user()
        self.item = post(self.author, 0)
        self.answered, self.reads, self.stale = 0, 0, []
        self.over = threading.Event()

    def write(self):
        while not self.over.is_set():
            reads, next_title = self.reads, self.answered + 1
            reply = self.author.patch(f"/v1/items/{self.item}", {"title": str(next_title)},
                                      check=False)
            assert reply.status in (200, 503), reply
            self.answered += reply.status == 200
            wait_until(lambda: self.reads > reads + 20 or self.over.is_set())

    def read(self, number):
        path = [f"/v1/items/{self.item}", f"/v1/items?ids={self.item}"][number % 2]
        request = f"GET {path} HTTP/1.1\r\nHost: test\r\n\r\n".encode()
        with socket.create_connection(("127.0.0.1", self.stack.port)) as connection:
            while not self.over.is_set():
                least, reply = self.answered, b""
                connection.sendall(request)
                while not reply.endswith(b"}"):
                    reply += connection.recv(65536)
                body = json.loads(reply.partition(b"\r\n\r\n")[2])
                if int(body.get("data", [body])[0]["title"]) < least:
                    self.stale.append(body)
                self.reads += 1

    def go_on(self, threads):
        reads, answered = self.reads, self.answered
        wait_until(lambda: any(thread.done() for thread in threads)
                   or (self.reads > reads + READS / 5 and self.answered > answered + 10),
                   timeout=120)


def test_no_read_is_stale_while_memcached_stops_freezes_and_restarts(new_stack):
    race = Race(stack := new_stack())

    with ThreadPoolExecutor(17) as pool:
        threads = [pool.submit(race.write), *(pool.submit(race.read, n) for n in range(16))]
        try:
            race.go_on(threads)
            for fault in stack.frozen, stack.down:
                with fault("memcached"):
                    race.go_on(threads)
                race.go_on(threads)
        finally:
            race.over.set()

    assert [thread.result() for thread in threads] == [None] * 17
    assert race.stale == [] and race.reads >= READS


def test_a_reader_that_pauses_after_its_select_cannot_fill_the_cache(host, second_host, relay):
    item = cold_item(host)
    path = f"/v1/items/{item}"

    with ThreadPoolExecutor(1) as pool:
        with relay.holding_answer_to(rf"title.*FROM items .*\({item}\)") as holding:
            paused = pool.submit(second_host.anonymous.get, path)
            assert holding.wait(30)
            second_host.server.patch(path, {"title": "edited"}).expect(200)
        assert paused.result()["title"] == "cold"

    assert {second_host.anonymous.get(path)["title"] for _ in range(4)} == {"edited"}
    assert titles(second_host.anonymous.get("/v1/items", ids=item)["data"]) == ["edited"]
    assert {host.anonymous.get(path)["title"] for _ in range(4)} == {"edited"}


def test_a_writer_killed_just_after_its_commit_leaves_nothing_stale(second_host, relay):
    author = second_host.user()
    item = post(author, "old")

    def read():
        return second_host.anonymous.get("/v1/items", ids=item)

    assert titles(read()["data"]) == ["old"]
    with ThreadPoolExecutor(1) as pool, relay.holding_answer_to("COMMIT;SELECT SUM") as holding:
        pool.submit(author.patch, f"/v1/items/{item}", {"title": "new"})
        assert holding.wait(30)
        second_host.kill("entity")
        assert titles(read()["data"]) == ["new"]

    # The follower settles what the writer left, so the item is cached again.
    wait_until(lambda: statements_of(second_host, read()) == 0)
    assert titles(read()["data"]) == ["new"]
    second_host.wait_ready()


def test_another_host_sees_a_write_soon_and_at_once_with_its_position(host, second_host):
    author = host.user()
    path = f"/v1/items/{post(author, 0)}"

    for n in range(1, 30):
        second_host.anonymous.get(path)
        seen = author.patch(path, {"title": str(n)}).headers["Belfry-Seen"]
        assert second_host.anonymous.get(path, headers={"Belfry-Seen": seen})["title"] == str(n)

    author.patch(path, {"title": "last"})
    wait_until(lambda: second_host.anonymous.get(path)["title"] == "last", timeout=5)


def test_seen_costs_nothing_on_the_writers_own_host_and_cannot_be_made_up(host):
    fan, path = host.user(), f"/v1/items/{post(host.user())}"

    def cost_after_an_unrelated_write():
        seen = fan.patch("/v1/users/me", {"bio": "b"}).headers["Belfry-Seen"]
        return statements_of(host, host.anonymous.get(path, headers={"Belfry-Seen": seen}))

    wait_until(lambda: not any(cost_after_an_unrelated_write() for _ in range(10)))
    fan.get(path, headers={"Belfry-Seen": "99999999999"}).expect(400, field="Belfry-Seen")


def test_a_host_that_cannot_follow_the_log_distrusts_its_cache(host, second_host):
    author = host.user()
    path = f"/v1/items/{post(author, 'old')}"
    wait_until(lambda: statements_of(second_host, second_host.anonymous.get(path)) == 0)

    with host.connect() as holder, holder.cursor() as sql:
        sql.execute("LOCK TABLES event_writers WRITE")
        host.sql("UPDATE items SET title = 'unannounced' WHERE author_id = %s", author.id)
        wait_until(lambda: second_host.anonymous.get(path)["title"] == "unannounced", timeout=5)


def test_positions_that_a_restore_lost_are_never_used_again(new_stack):
    stack = new_stack("[stack]\nworkers = 0\nsenders = 0")
    author = stack.user()
    item = post(author, "restored")
    heads = stack.sql("SELECT head, id FROM event_writers")
    next_id = stack.sql_value("SELECT next_id FROM id_counter")
    for _ in range(20):
        author.patch(f"/v1/items/{item}", {"title": "lost"})
    for _ in range(4):
        author.get(f"/v1/items/{item}")

    with stack.connect() as connection, connection.cursor() as sql:
        sql.execute("BEGIN")
        sql.execute("UPDATE items SET title = 'restored'")
        sql.executemany("UPDATE event_writers SET head = %s WHERE id = %s", heads)
        sql.executemany("DELETE FROM events WHERE sequence > %s AND writer = %s", heads)
        sql.execute("COMMIT")

    author.patch(f"/v1/items/{item}", {"body": "after"}).expect(200)
    for _ in range(4):
        shown = author.get(f"/v1/items/{item}")
        assert (shown["title"], shown["body"]) == ("restored", "after")
    wait_until(lambda: statements_of(stack, author.get(f"/v1/items/{item}")) == 0)
    assert stack.sql_value("SELECT next_id FROM id_counter") > next_id + 10 ** 9
