"""The production nginx files on one host, and what a host says when it is set up wrongly."""

import signal
import socket
import ssl

import pytest
from harness import wait_until
from harness.crowd import Crowd
from harness.entrance import TlsConnections
from harness.fleet import Fleet
from harness.host import POOLS
from harness.media import playable_item, send, tone
from harness.public import HOST
from monitor_kit import metrics

EACH_POOL_TWICE = [pool + copy for pool in POOLS for copy in ("", ".2")]
OUTSIDER = "203.0.113.7"


@pytest.fixture(scope="module")
def fleet(new_module_stack):
    with Fleet(new_module_stack, "[alert.hosts_differ]\nfor = 0\n[cache]\ntimeout = 5s") as fleet:
        fleet.host = fleet.add_host(1, [*EACH_POOL_TWICE, "transcoder"], tcp=False).start()
        yield fleet


@pytest.fixture
def host(fleet):
    """It has the shipped pools.conf."""
    fleet.host.wait_ready()
    yield fleet.host
    fleet.check()


@pytest.fixture
def add_host(fleet, host):
    """For hosts that are gone again, from the roll too, after the test."""
    added = []
    yield lambda *args, **options: added.append(fleet.add_host(*args, **options)) or added[-1]
    for each in added:
        fleet.dismiss(each)
    host.sql("DELETE FROM hosts WHERE name <> %s", host.name)


def ask_from(source, host, path, forwarded_for=None):
    connections = TlsConnections(host.address, host.fleet.pair.certificate, source)
    try:
        return connections.exchange("GET", path, None,
                                    {"X-Forwarded-For": forwarded_for} if forwarded_for else {})
    finally:
        connections.close()


def test_it_speaks_http2_over_current_tls_and_asks_to_keep_to_it(host):
    for version in ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3:
        context = ssl.create_default_context(cadata=host.fleet.pair.certificate)
        context.minimum_version = context.maximum_version = version
        context.set_alpn_protocols(["h2", "http/1.1"])
        with context.wrap_socket(socket.create_connection(host.address),
                                 server_hostname=HOST) as connection:
            assert connection.selected_alpn_protocol() == "h2"

    assert "max-age" in host.anonymous.get("/v1/items").headers["Strict-Transport-Security"]


@pytest.mark.parametrize("source, forwarded_for, logged", [
    ("127.0.0.50", None, "127.0.0.50"),
    ("127.0.0.50", OUTSIDER, "127.0.0.50"),
    (Fleet.BALANCER, OUTSIDER, OUTSIDER),
    (Fleet.BALANCER, f"10.1.1.1, {OUTSIDER}", OUTSIDER),
])
def test_only_a_listed_balancer_is_believed_about_the_client(host, source, forwarded_for, logged):
    name = ask_from(source, host, "/v1/items", forwarded_for).expect().headers["X-Request-Id"]

    assert wait_until(lambda: host.log("access", request_id=name))[0]["address"] == logged


@pytest.mark.parametrize("source, forwarded_for, status", [
    ("127.0.0.50", None, 200),
    (Fleet.BALANCER, "10.1.1.1", 200),
    (Fleet.BALANCER, OUTSIDER, 404),
    ("127.0.0.50", OUTSIDER, 404),  # a balancer that nobody has listed
])
def test_the_console_is_closed_to_outsiders_behind_any_balancer(host, source, forwarded_for,
                                                                status):
    ask_from(source, host, "/admin/", forwarded_for).expect(status)


def test_a_draining_host_fails_its_health_check_and_serves_on(host):
    host.drain_file.touch()
    try:
        assert host.anonymous.get("/readyz", check=False).expect(503).json["down"] == ["drain"]
        host.anonymous.get("/v1/items").expect(200)
    finally:
        host.drain_file.unlink()
    host.anonymous.get("/readyz").expect(200)


def test_restarting_process_after_process_fails_no_request(host):
    with Crowd(host, [host.signup() for _ in range(4)]) as crowd:
        for copy in EACH_POOL_TWICE:
            crowd.go_on()
            host.end(copy)
            host.anonymous.get("/readyz").expect(200)
            host.server.get("/metrics").expect(200)
            host.start(copy)
        crowd.go_on()


def test_a_pool_on_tcp_answers_only_its_peers(add_host):
    pools, stranger = add_host(2, ["list"]), add_host(4, ["entity", "admin", "push"])
    stranger.listeners["list"] = pools.listeners["list"]
    pools.start("list")
    stranger.start("nginx")

    stranger.anonymous.get("/v1/items").expect(503)
    [line] = wait_until(lambda: pools.log("error", event="peer_refused"))
    assert "127.0.0.14" in line["message"] and "[api] peers" in line["message"]

    pools.end("list")
    pools.settings = "[api]\npeers = 127.0.0.0/28"
    pools.start("list")
    stranger.anonymous.get("/v1/items").expect(200)


def test_media_plays_on_every_host_that_mounts_its_folder(host, add_host):
    other = add_host(2, ["list", "entity", "push", "admin"]).start()
    item = playable_item(other.user())

    played = [each.anonymous.get(f"/v1/items/{item['id']}/play", check=False).expect(200).body
              for each in (other, host)]
    assert played[0] == played[1] and b"ftyp" in played[0][:12]


def test_files_pass_through_the_nginx_of_another_host_only_if_it_is_said_to_have_them(add_host):
    pools, front = add_host(2, ["entity"]), add_host(3, ["list", "push", "admin"])
    front.listeners["entity"] = pools.listeners["entity"]
    pools.start("entity")
    user = front.start("nginx").user()

    assert "[media] shared" in wait_until(lambda: send(user, tone()).expect(503) and pools.log(
        "error", event="request_failed"))[0]["message"]

    pools.end("entity")
    pools.settings = "[media]\nshared = yes"
    pools.start("entity")
    item = playable_item(user)
    user.get(f"/v1/items/{item['id']}/play", check=False).expect(200)


def test_a_host_that_is_set_up_otherwise_is_named_and_no_upload_goes_astray(fleet, host, add_host):
    user = host.user()
    send(user, tone()).expect(201)
    odd = add_host(2, ["entity"], media=fleet.media.with_name("other-media"),
                   settings="[belfry]\nsecret = another secret of thirty-two letters\n"
                            "[cache]\nservers = %s:%d" % fleet.nodes["memcached.1"])
    odd.start("entity")

    wait_until(lambda: metrics(host)['alerts_firing{alert="hosts_differ"}'] == 3)
    wait_until(lambda: send(user, tone()).status == 503)
    wait_until(lambda: "FAULT host web-2: it has another [belfry] secret"
               in host.cli("doctor", "--offline", status=None).stdout)

    odd.end("entity", signal_number=signal.SIGKILL)
    wait_until(lambda: metrics(host)['alerts_firing{alert="hosts_differ"}'] == 0)
    send(user, tone()).expect(201)
    wait_until(lambda: "ok    host web-1: " in host.cli("doctor", "--offline").stdout)


def test_a_role_starts_on_a_newer_database_but_not_on_an_older_one(host, add_host):
    [(newest, done)] = host.sql("SELECT version, done FROM migrations ORDER BY 1 DESC LIMIT 1")

    host.sql("UPDATE migrations SET done = done - 1 WHERE version = %s", newest)
    try:
        for command in ["serve", "worker"], ["doctor", "--offline"]:
            refused = host.cli(*command, status=1)
            assert f"lacks migration {newest} of this release" in refused.stdout + refused.stderr
    finally:
        host.sql("UPDATE migrations SET done = %s WHERE version = %s", done, newest)

    host.sql("INSERT INTO migrations (version, begun, done) VALUES (9999, 1, 1)")
    add_host(2, ["worker"]).start("worker")
    host.sql("DELETE FROM migrations WHERE version = 9999")
