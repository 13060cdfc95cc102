"""What the logs say, what they never say, and how `belfry logs` reads them."""

import json
import re
import secrets
import subprocess

import pytest
from harness import unique, wait_until
from harness.leaks import find_leaks
from harness.stack import BELFRY, ENVIRONMENT, run_belfry
from monitor_kit import line_of, request_id
from push_kit import bind, new_token, send


def parsed(output):
    return list(map(json.loads, output.splitlines()))


def test_a_request_leaves_one_line_that_describes_it(stack):
    author = stack.signup()
    for title in "abc":
        author.post("/v1/items", {"title": title}).expect(201)

    reply = author.get(f"/v1/users/{author.id}/items", limit=2,
                       headers={"User-Agent": 'Radio/6.3.1 (iPhone; "17")'})

    line = line_of(stack, reply)
    times = [line.pop(name) for name in ("mysql_us", "memcached_us", "total_us")]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", line.pop("time"))
    assert line.pop("sql") > 0 and 0 < times[0] + times[1] <= times[2]
    assert line == {
        "role": "list", "request_id": request_id(reply), "method": "GET",
        "route": "/v1/users/{id}/items", "status": 200, "user": author.id, "address": "127.0.0.1",
        "client": 'Radio/6.3.1 (iPhone; "17")', "rows": 2, "bytes": len(reply.body),
        "params": {"id": author.id, "query": {"limit": 2}}}
    assert stack.all_log_text().count(request_id(reply)) == 1


def test_parameters_are_bounded_and_stay_text(stack):
    item = stack.user().post("/v1/items", {
        "title": 'a"}\n{"status":500', "body": "é " * 2000, "custom": {"pin": "1234"},
        "url": "https://cdn.example/a/b?signature=abc", "live": False})
    estimate = stack.server.post("/v1/pushes/estimate", {
        "audience": {"users": [f"ext:{number}" for number in range(5000)]}})

    assert line_of(stack, item)["params"]["body"] == {
        "title": 'a"}\n{"status":500', "body": "é " * 21 + "...", "custom": "[14 bytes]",
        "url": "https://cdn.example", "live": False}
    assert line_of(stack, estimate)["params"]["body"] == {
        "audience": {"users": ["ext:0", "ext:1", "ext:2", "[4997 more]"]}}


def test_a_refusal_is_logged_with_its_code_and_field(stack):
    line = line_of(stack, stack.anonymous.get("/v1/items", limit=0))

    assert (line["status"], line["code"], line["field"]) == (400, "invalid_field", "limit")


def test_no_secret_reaches_a_log_wherever_a_client_puts_it(stack):
    password, new_password, short_token = unique("old "), unique("new "), unique("t")
    user = stack.signup(password=password)
    device = bind(user)
    stack.anonymous.post("/v1/sessions", {"handle": user.handle, "password": new_password})
    bind(user, provider="fcm", token=short_token)
    job = send(stack, {"users": [user.id]}, {"title": "Hi"})
    for token in (device["token"], short_token):
        stack.server.get("/v1/devices", token=token).expect(200)
        stack.server.get(f"/v1/pushes/{job['id']}/trace", token=token).expect(200)
        stack.server.post("/api/push", {"notifications": [
            {"tokens": [token], "platform": 1, "message": "Hi"}]}, check=False)
    stack.anonymous.post(f"/v1/callbacks/xiaomi/{password.replace(' ', '')}", check=False)

    misplaced = [user.token, stack.server.token, new_token(), secrets.token_urlsafe(40) + "7"]
    for secret in misplaced:
        user.get(f"/v1/users/{secret}", headers={"User-Agent": f"App/1 {secret}"})
        user.get(f"/v1/{secret}", token=secret)
        user.get("/v1/feed", cursor=secret)
        user.get(f"/v1/feed?{secret}")
        user.put(f"/v1/devices/{secret}", {"push_enabled": False})
        user.post("/v1/items", b'{"title": ' + secret.encode())
        user.post("/v1/items", {"title": "x" * 10 + " " * 40 + secret, "draft": True,
                                "custom": {"password": password}}).expect(201)
        stack.client(secret + "x").get("/v1/feed").expect(401)

    # Each process writes in its own time.
    for pool in ["list", "entity", "push"] * 4:
        line_of(stack, stack.anonymous.get(f"/readyz/{pool}"))
    starts = [secret[:20] for secret in misplaced]
    assert find_leaks(stack, password[4:], new_password[4:], *starts) == []
    assert not any(short_token in json.dumps(line) for line in stack.log("access")
                   + stack.log("error"))


def test_lines_are_found_by_user_request_route_and_status(stack):
    user, other = stack.user(), stack.user()
    replies = [user.get("/v1/feed"), user.get("/v1/items/1"), user.post("/v1/items", {}),
               other.get("/v1/feed")]
    for reply in replies:
        line_of(stack, reply)
    feed, missing, refused, _ = map(request_id, replies)

    def found(*options):
        return {line["request_id"] for line in parsed(stack.cli("logs", *options).stdout)}

    assert found("--request", missing) == {missing}
    assert found("--user", user.ext, "--route", "/v1/feed") == {feed}
    assert found("--user", user.id, "--status", "4xx") == {missing, refused}
    assert found("--user", user.id, "--route", "GET /v1/items/1", "--since", "5m") == {missing}


def write_log(path, lines):
    path.write_text("".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines))


def access_line(day=1, user=None, client="Radio/6.3 (iPhone)", route="/v1/feed", us=1000, **more):
    return {"time": f"2030-01-0{day}T23:59:59.999Z", "method": "GET", "route": route,
            "status": 200, "user": user, "client": client, "mysql_us": us // 2, "total_us": us,
            **more}


def test_reports_count_users_versions_and_slow_routes_across_rotated_files(tmp_path):
    write_log(tmp_path / "access.20300101T000000.000000Z.log",
              [access_line(user=str(number % 1500 + 1)) for number in range(4000)])
    write_log(tmp_path / "access.log", [
        access_line(params={"user": "9999", "total_us": 1}),
        access_line(2, "1", "Radio/7.0 CFNetwork/1", "/v1/inbox", 30_000),
        access_line(2, "2", "Radio/7.0 (Pixel)", "/v1/inbox", 10_000, status=503)])
    with open(tmp_path / "access.log", "a") as file:
        file.write('not a line\n\n{"time":"2030-01-03T00:00:00.000Z","user":"5')

    def table(*arguments):
        output = run_belfry("logs", "report", *arguments, "--dir", tmp_path).stdout
        return [line.split() for line in output.splitlines()[1:]]

    assert table("users") == [["1500", "4001", "2030-01-01"], ["2", "2", "2030-01-02"]]
    assert table("users", "--until", "2030-01-02") == [["1500", "4001", "2030-01-01"]]
    assert table("clients") == [["1500", "4001", "Radio/6.3"], ["2", "2", "Radio/7.0"]]
    assert table("routes") == [
        ["20.00", "30.00", "30.00", "10.00", "2", "1", "GET", "/v1/inbox"],
        ["1.00", "1.00", "1.00", "0.50", "4001", "0", "GET", "/v1/feed"]]


def test_following_starts_at_the_end_and_loses_nothing_to_rotation(tmp_path):
    live, shown = tmp_path / "access.log", tmp_path / "shown"
    write_log(live, [{"n": "old"}])

    def append(value):
        with open(live, "a") as file:
            file.write(json.dumps({"n": value}) + "\n")

    def values():
        return [line["n"] for line in parsed(shown.read_text()) if line["n"] != "probe"]

    with open(shown, "w") as out:
        process = subprocess.Popen([BELFRY, "logs", "--follow", "--dir", tmp_path], stdout=out,
                                   env=ENVIRONMENT)
    try:
        wait_until(lambda: append("probe") or shown.read_text())
        for number in range(30):
            append(number)
            if number % 4 == 0:
                live.rename(tmp_path / f"access.20300101T0000{number:02}.000000Z.log")
        wait_until(lambda: 29 in values())
    finally:
        process.terminate()
        process.wait()
    assert values() == list(range(30))


@pytest.mark.parametrize("arguments, cause", [
    (["--status", "teapot"], "such as 404 or 5xx"),
    (["--since", "yesterday"], "yesterday is not a time"),
    (["--user", "mina"], "must be an id"),
    (["report", "bugs"], "report and its name"),
    (["--listen", "127.0.0.1:1", "--errors"], "goes only with --dir"),
])
def test_a_wrong_option_is_named(tmp_path, arguments, cause):
    done = run_belfry("logs", "--dir", tmp_path, *arguments)

    assert done.returncode == 2 and cause in done.stderr
