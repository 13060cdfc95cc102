"""Metrics, the status, and alerts on their way to each kind of webhook."""

import base64
import hashlib
import hmac
import re
import socket
import subprocess
import time
import urllib.parse

import pytest
from harness import wait_until
from harness.leaks import find_leaks
from harness.stack import ROOT, run_belfry
from monitor_kit import Receiver, get_many, line_of, metrics, status
from push_kit import fleet, submit

SECRET = "a signing secret"
URL_SECRET = "hush"
PROMISED_SECONDS = 10


@pytest.fixture(scope="module")
def receiver():
    receiver = Receiver()
    yield receiver
    receiver.close()


@pytest.fixture(scope="module")
def front():
    """Stands where nginx is looked for, so that its death leaves the API in reach."""
    with socket.create_server(("127.0.0.1", 0), backlog=1000) as listener:
        yield listener


@pytest.fixture(scope="module")
def stack(receiver, front, new_module_stack):
    """The default rules and timing, and one more rule. A replica would die with `mysql`."""
    return new_module_stack(f"""
        [mysql]
        replicas =
        [push]
        halt_time = 500ms
        [log]
        host = web<1>
        [monitor]
        nginx = 127.0.0.1:{front.getsockname()[1]}
        queue_interval = 250ms
        [alert.backlog]
        figure = queue_depth
        subject = push.*
        above = 0
        for = 1s
        [webhook.json]
        url = {receiver.url}/json
        secret = {SECRET}
        [webhook.slack]
        url = {receiver.url}/slack
        format = slack
        severity = critical
        [webhook.dingtalk]
        url = {receiver.url}/dingtalk?access_token={URL_SECRET}
        format = dingtalk
        secret = {SECRET}
        [webhook.feishu]
        url = {receiver.url}/feishu
        format = feishu
        secret = {SECRET}
        [webhook.wecom]
        url = {receiver.url}/wecom?key={URL_SECRET}
        format = wecom
        """)


class Alerts:
    """What the JSON webhook is told about what happens from now on."""

    def __init__(self, receiver):
        self.receiver = receiver
        self.began = time.monotonic()

    def states(self, name, subject):
        return [alert["state"] for post in self.receiver.posts("/json") if post.time > self.began
                for alert in post.json["alerts"]
                if (alert["name"], alert["subject"]) == (name, subject)]

    def wait(self, name, subject, state, timeout=40):
        wait_until(lambda: self.states(name, subject)[-1:] == [state], f"{name} {state}", timeout)


def signature(key, text):
    return base64.b64encode(hmac.digest(key.encode(), text.encode(), hashlib.sha256)).decode()


def test_metrics_cover_every_process_and_pass_promtool(stack):
    users = [stack.user() for _ in range(5)]
    before = metrics(stack)

    get_many(users[0], "/v1/feed", 40)
    get_many(stack.anonymous, "/healthz", 10)
    users[1].post("/v1/items", {}).expect(400)

    gained = metrics(stack) - before
    assert gained['requests_total{method="GET",route="/v1/feed",status="200"}'] == 40
    assert gained['requests_total{method="POST",route="/v1/items",status="400"}'] == 1
    assert gained['route_seconds_bucket{method="GET",route="/v1/feed",le="+Inf"}'] == 40
    assert gained['response_seconds_count{kind="read"}'] == 40
    assert gained['response_seconds_count{kind="write"}'] == 1
    assert gained["cache_lookups_total"] > gained["cache_misses_total"] > 0

    wait_until(lambda: metrics(stack)["concurrent_users"] == 5)
    now = metrics(stack)
    assert now['processes{role="list"}'] == 2 and now['host_memory_bytes{state="used"}'] > 0
    checked = subprocess.run(["promtool", "check", "metrics"], capture_output=True,
                             input=stack.server.get("/metrics").body)
    assert (checked.returncode, checked.stdout + checked.stderr) == (0, b"")


def test_the_status_has_the_three_figures_and_their_history(stack):
    user = stack.user()

    def measured():
        user.get("/v1/feed").expect(200)
        user.patch("/v1/users/me", {"name": "x"}).expect(200)
        now = status(stack, span=60)
        return now if now["series"] and now["series"][-1]["write_ms"] else None

    now = wait_until(measured, interval=0.1)

    assert all(now["figures"][name] > 0 for name in ("users", "read_ms", "write_ms"))
    up = {each["name"] for each in now["dependencies"] if each["up"]}
    assert up - {"mysql_replica"} == {"mysql", "memcached", "nginx"}
    assert len([role for role in now["roles"] if role["up"]]) == 7


def test_each_default_alert_has_a_runbook_entry(stack):
    rules = set(re.findall(r'alerts_firing\{alert="(\w+)"', " ".join(metrics(stack))))
    entries = re.findall(r"^## `(\w+)`", (ROOT / "docs" / "runbook.md").read_text(), re.M)

    assert rules - {"backlog"} == set(entries)


@pytest.mark.parametrize("path", ["/metrics", "/v1/status"])
def test_figures_need_a_key_with_their_scope(stack, path):
    key = stack.cli("keys", "create", "reader", "--scopes", "read").stdout.strip()

    stack.anonymous.get(path).expect(401)
    stack.signup().get(path).expect(403)
    stack.client(key).get(path).expect(403)


def test_the_death_of_mysql_is_told_once_to_each_webhook_and_so_is_its_return(stack, receiver):
    alerts = Alerts(receiver)
    receiver.answers["/wecom"] = [(200, b'{"errcode":45009,"errmsg":"too fast"}'), (500, b"")]

    with stack.down("mysql"):
        alerts.wait("dependency_down", "mysql", "firing", PROMISED_SECONDS)
        assert metrics(stack)['breaker_open{dependency="mysql"}'] == 1
        assert "mysql is out of service" in [each["message"] for each in status(stack)["alerts"]]
        failed = stack.server.get("/v1/devices", token="x").expect(503)
        assert "out of service" in line_of(stack, failed, "error")["message"]
    alerts.wait("dependency_down", "mysql", "resolved")

    assert alerts.states("dependency_down", "mysql") == ["firing", "resolved"]
    text = "Belfry on web<1>\nFIRING dependency_down (critical): mysql is out of service"
    first = {name: wait_until(lambda: receiver.posts(f"/{name}"))[0]
             for name in ("json", "slack", "dingtalk", "feishu", "wecom")}

    digest = hmac.digest(SECRET.encode(), first["json"].raw, hashlib.sha256).hex()
    assert first["json"].headers["Belfry-Signature"] == f"sha256={digest}"
    assert first["slack"].json == {"text": text.replace("<", "&lt;").replace(">", "&gt;")}

    query = dict(urllib.parse.parse_qsl(first["dingtalk"].query))
    assert first["dingtalk"].json == {"msgtype": "text", "text": {"content": text}}
    assert query["access_token"] == URL_SECRET
    assert abs(int(query["timestamp"]) / 1000 - time.time()) < 300
    assert query["sign"] == signature(SECRET, f"{query['timestamp']}\n{SECRET}")

    stamp = first["feishu"].json["timestamp"]
    assert abs(int(stamp) - time.time()) < 300
    assert first["feishu"].json == {"msg_type": "text", "content": {"text": text},
                                    "timestamp": stamp, "sign": signature(f"{stamp}\n{SECRET}", "")}

    # This one was refused twice.
    assert first["wecom"].json["text"]["content"].startswith(text)
    assert metrics(stack)['webhook_failures_total{webhook="wecom"}'] == 2
    assert "45009: too fast" in stack.all_log_text()
    assert find_leaks(stack, SECRET, URL_SECRET) == []


def test_dead_and_frozen_roles_are_told_by_those_that_are_left(stack, receiver, front):
    audience, _ = fleet(stack, 7)
    alerts, before = Alerts(receiver), metrics(stack)
    stack.kill("transcoder", 15)
    front.close()

    with stack.frozen("entity.2"), stack.down("list", "list.2", "worker", "sender"):
        submit(stack, audience, category="transactional")
        alerts.wait("crash", "list", "firing", PROMISED_SECONDS)
        alerts.wait("role_down", "list", "firing")
        alerts.wait("frozen", "entity", "firing")
        alerts.wait("dependency_down", "nginx", "firing")
        alerts.wait("backlog", "push.bulk", "firing")
        assert not next(role for role in status(stack)["roles"] if role["name"] == "list")["up"]
        assert metrics(stack)['queue_age_seconds{queue="push.bulk"}'] >= 1
        stack.thaw("entity.2")

    for name, subject in [("crash", "list"), ("role_down", "list"), ("crash", "worker"),
                          ("frozen", "entity"), ("backlog", "push.bulk")]:
        alerts.wait(name, subject, "resolved")
        assert alerts.states(name, subject) == ["firing", "resolved"]

    gained = metrics(stack) - before
    assert gained['crashes_total{role="list"}'] == gained['restarts_total{role="list"}'] == 2
    assert gained['restarts_total{role="transcoder"}'] == 1
    assert gained['crashes_total{role="transcoder"}'] == 0
    assert not any("backlog" in post.json["text"] for post in receiver.posts("/slack"))

    times = [post.time for post in receiver.posts("/json")]
    assert min(later - earlier for earlier, later in zip(times, times[1:])) >= 3


def test_a_pool_that_is_restarted_at_once_still_alerts_and_so_does_a_halted_provider(
        stack, receiver):
    audience, _ = fleet(stack, 600)
    alerts = Alerts(receiver)
    stack.sink.fault("BadDeviceToken", "apns")

    stack.kill("push")
    submit(stack, audience, category="transactional")

    alerts.wait("crash", "push", "firing", PROMISED_SECONDS)
    alerts.wait("provider_halted", "apns", "firing")
    alerts.wait("crash", "push", "resolved")


@pytest.mark.parametrize("settings, cause", [
    ("[alert.a]\nfigure = luck\nabove = 1", "figure must be one of users, read_ms"),
    ("[alert.a]\nfigure = users", "needs above or below"),
    ("[webhook.a]\nurl = hooks.example/hush", "url must be an http:// or https:// URL"),
    ("[monitor]\nroles = list, cook", "there is no role cook"),
    ("[log]\ncollector = logs.example", "collector must be HOST:PORT"),
])
def test_a_wrong_rule_or_address_stops_the_start(tmp_path, settings, cause):
    (tmp_path / "belfry.conf").write_text(f"[belfry]\nsecret = {'s' * 32}\n{settings}\n")

    done = run_belfry("logs", "--config", tmp_path / "belfry.conf")

    assert done.returncode == 1 and cause in done.stderr and "hush" not in done.stderr
