"""nginx in front of the pools: routing, its own answers, limits, and FastCGI under stress."""

import asyncio
import base64
import json
import re
import resource
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import unique, wait_until
from harness.stack import ROOT


@pytest.fixture(scope="module")
def own(new_module_stack):
    return new_module_stack("[api]\nthreads = 8\n")


def declared_problems():
    """Code to (status, title), as the pools know them."""
    source = (ROOT / "app/base/problem.h").read_text().replace("\\\n", "")
    rows = re.findall(r'X\(\w+, (\d+), "(\w+)",\s+"([^"]+)"\)', source)
    return {code: (int(status), title) for status, code, title in rows}


def assert_problem(reply, code):
    status, title = declared_problems()[code]
    assert reply.headers["Content-Type"] == "application/problem+json"
    assert len(reply.headers.get_all("X-Request-Id")) == 1
    assert ("Retry-After" in reply.headers) == (status in (429, 503))
    assert reply.expect(status).json == {
        "type": f"urn:belfry:problem:{code}", "title": title, "status": status, "code": code,
        "detail": reply.json["detail"]}


def access_line(stack, reply):
    return wait_until(lambda: stack.log("access", request_id=reply.headers["X-Request-Id"]))[0]


def test_nginx_passes_every_header_that_pools_read_and_nothing_else():
    read = re.findall(r'X\(\w+, "(\w+)"\)', (ROOT / "app/http/request.h").read_text())
    files = "".join(path.read_text() for path in ROOT.glob("nginx/*.conf"))
    passed = set(re.findall(r"^ *fastcgi_param (\w+)", files, re.M))
    assert {name for name in read if name.startswith("HTTP_")} <= passed <= set(read)


@pytest.mark.parametrize("method, path, pool", [
    ("GET", "/v1/items", "list"),
    ("HEAD", "/v1/items?limit=1", "list"),
    ("POST", "/v1/items", "entity"),
    ("GET", "/v1/items/1", "entity"),
    ("GET", "/v1/items/1/comments", "list"),
    ("POST", "/v1/items/1/comments", "entity"),
    ("GET", "/v1/users/ext:a%2Fitems", "entity"),
    ("GET", "/v1/users/ext:a%2Fb/items", "list"),
    ("GET", "/v1/users/1?next=/v1/users/1/items", "entity"),
    ("PUT", "/v1/inbox/read", "list"),
    ("PUT", "/v1/devices/a", "push"),
    ("GET", "/v1/users/me/pushes", "push"),
    ("POST", "/api/push", "push"),
    ("GET", "/readyz/admin", "admin"),
    ("GET", "/nowhere", "entity"),
])
def test_a_request_reaches_its_pool(own, method, path, pool):
    assert access_line(own, own.anonymous.request(method, path, check=False))["role"] == pool


@pytest.mark.parametrize("method, path, body, headers, code", [
    ("GET", "/v1/items/%zz", None, {}, "malformed"),
    ("GET", "/v1/items", None, {"X-Long": "x" * 9000}, "malformed"),
    ("GET", "/.problem/internal", None, {}, "not_found"),
    ("TRACE", "/v1/items", None, {}, "method_not_allowed"),
    ("POST", "/v1/items", None, {"Content-Length": str(16 * 2**20 + 1)}, "body_too_large"),
    ("GET", "/v1/items?cursor=" + "x" * 9000, None, {}, "url_too_long"),
], ids=range(6))
def test_nginx_answers_its_own_errors_as_the_pools_would(own, method, path, body, headers, code):
    assert_problem(own.anonymous.request(method, path, body, headers=headers, check=False), code)
    own.connections.close()


def test_the_longest_url_and_the_largest_body_reach_a_pool(own):
    path = "/v1/items?cursor="
    own.anonymous.get(path.ljust(8192, "x"), check=False).expect(400)
    assert access_line(own, own.server.post("/v1/pushes", b" " * 16 * 2**20))["role"] == "push"


def test_a_dead_pool_is_a_503_and_no_url_reaches_a_log(own):
    secret = unique("secret")
    with own.down("push", "push.2"):
        replies = [own.server.get("/v1/devices", token=secret, check=False),
                   own.anonymous.post(f"/v1/callbacks/x/{secret}", b"{}" * 200000, check=False)]
        own.anonymous.get("/readyz/list").expect(200)
    for reply in replies:
        assert_problem(reply, "unavailable")
        wait_until(lambda: own.log("nginx", request_id=reply.headers["X-Request-Id"], status=503))
    assert secret not in own.all_log_text()


def test_an_address_is_limited_and_a_server_key_is_not(new_stack):
    limited = new_stack("[stack]\ncopies = 1\naddress_rate = 1\naddress_burst = 30\n")
    replies = [limited.anonymous.get("/healthz", check=False) for _ in range(60)]
    refused = [reply for reply in replies if reply.status != 200]
    assert replies[0].status == 200 and len(refused) > 15
    assert_problem(refused[0], "rate_limited")

    basic = base64.b64encode(f"any:{limited.server.token}".encode()).decode()
    for caller in [limited.server, limited.client(headers={"Authorization": f"Basic {basic}"})]:
        for _ in range(10):
            caller.get("/v1/items", check=False).expect(200)

    # What escapes the limit without being a key must get nothing for it.
    for header in ["Bearer bk_made_up", "bearer  bk_made_up", "Basic eDp5", "Basic !"]:
        body = {"handle": unique(), "password": "long enough to pass", "name": "A"}
        limited.anonymous.post("/v1/users", body, headers={"Authorization": header},
                               check=False).expect(401)


def test_a_thousand_clients_at_once_are_all_answered_by_eight_threads(own):
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    users = [own.user() for _ in range(10)]

    async def ask(reader, writer, user):
        for _ in range(3):
            writer.write(f"GET /v1/users/{user.id} HTTP/1.1\r\nHost: x\r\n\r\n".encode())
            head = (await reader.readuntil(b"\r\n\r\n")).decode()
            assert head.startswith("HTTP/1.1 200")
            body = await reader.readexactly(int(re.search(r"(?i)content-length: (\d+)", head)[1]))
            assert json.loads(body)["id"] == user.id
        writer.close()

    async def crowd():
        streams = [await asyncio.open_connection("127.0.0.1", own.port) for _ in range(1000)]
        await asyncio.gather(*(ask(*each, users[i % 10]) for i, each in enumerate(streams)))

    with own.down("entity.2"):
        asyncio.run(asyncio.wait_for(crowd(), 60))


def test_a_frozen_process_does_not_hold_up_its_pool(own):
    with own.frozen("list"), ThreadPoolExecutor(2) as clients:
        reads = [clients.submit(own.anonymous.get, "/v1/items") for _ in range(20)]

        # One client is stuck, and the other makes all further reads.
        wait_until(lambda: sum(read.done() for read in reads) == 19)
        own.thaw("list")
    assert [read.result().status for read in reads] == [200] * 20


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGKILL])
def test_posts_neither_fail_nor_repeat_while_processes_go_away(own, signal_number):
    authors = [own.user() for _ in range(4)]
    made = {author: [] for author in authors}
    going = True

    def keep_posting(author):
        while going:
            made[author].append(author.post("/v1/items", {"title": "Again"}, check=False)["id"])

    with ThreadPoolExecutor(len(authors)) as threads:
        posting = [threads.submit(keep_posting, author) for author in authors]
        try:
            for name in ["entity", "entity.2"]:
                # Every author moves on, so that no one request meets both deaths.
                goals = {author: len(made[author]) + 5 for author in authors}
                wait_until(lambda: all(len(made[author]) > goals[author] for author in authors)
                           or any(each.done() for each in posting))
                own.kill(name, signal_number)
                wait_until(lambda: accepts(own.socket(name)))
        finally:
            going = False
    for each in posting:
        each.result()

    stored = own.sql("SELECT id FROM items WHERE author_id IN %s", [each.id for each in authors])
    assert sorted(str(id) for id, in stored) == sorted(sum(made.values(), []))


def accepts(path):
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(path) == 0


def test_sigterm_lets_a_request_in_progress_finish(own):
    user = own.user()
    waiting = ("SELECT 1 FROM information_schema.processlist "
               f"WHERE info LIKE '%users%{user.id}%' AND id <> CONNECTION_ID()")

    with own.down("entity.2"), own.connect() as blocker, ThreadPoolExecutor(1) as thread:
        blocker.begin()
        blocker.cursor().execute("SELECT id FROM users WHERE id = %s FOR UPDATE", user.id)
        renaming = thread.submit(user.patch, "/v1/users/me", {"name": "Drained"})
        wait_until(lambda: own.sql(waiting))

        own.expect_end("entity")
        own.send_signal("entity", signal.SIGTERM)
        wait_until(lambda: not accepts(own.socket("entity")))
        blocker.rollback()
        assert renaming.result()["name"] == "Drained"
        wait_until(lambda: own.log("error", message="entity exited with status 0"))
