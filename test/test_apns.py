"""The APNs link against the sink: connections, credentials and their failures."""

import collections
import select
import socket
import socketserver
import subprocess
import threading
import time

import pytest

from harness import wait_until
from harness.links import made_up_tokens
from harness.sink import Sink

pytest_plugins = ["harness.vendor_fixtures"]

TOKEN = "ab" * 32
SHORT_TIMEOUT = "[provider.apns]\ntimeout = 2s"


def second_provider(sink, **keys):
    keys = {"type": "apns", "url": sink.url, "ca_file": sink.ca_file, "topic": "com.example.other",
            **keys}
    return "[provider.other]\n" + "".join(f"{key} = {value}\n" for key, value in keys.items())


def in_background(work):
    results = []
    thread = threading.Thread(target=lambda: results.append(work()))
    thread.start()
    return lambda: (thread.join(), results[0])[1]


def test_a_push_has_apples_headers_and_the_same_id_each_time(sink, links):
    before = time.time()
    for _ in range(2):
        assert links.kinds("apns", [TOKEN], job=255) == ["accepted"]

    first, second = sink.pushes()
    assert first["id"] == second["id"] == "00000000-0000-00ff-0000-000000000001"
    assert before + 599 <= int(first["headers"].pop("apns-expiration")) <= time.time() + 600
    assert first["headers"] == {"apns-push-type": "alert", "apns-topic": "com.example.app",
                                "apns-priority": "10", "apns-collapse-id": "255"}
    assert first["body"] == {"aps": {"alert": {"title": "Live now", "body": "Mina is on air"}},
                             "push_id": "255"}


def test_every_push_arrives_once_through_goaways_and_changing_stream_limits(sink, new_links):
    links = new_links("[provider.apns]\nconnections = 4")  # so that each sees a GOAWAY
    sink.behave(goaway_every=5000, goaway_above=200, first_streams=1, streams=1)
    finish = in_background(lambda: links.order("apns", count=40_000))
    sink.wait(200)
    sink.behave(streams=500)
    sink.wait(25_000, timeout=60)
    sink.behave(streams=50)

    assert finish()["verdicts"] == {}
    counts = sink.counts(distinct=True)
    assert counts["accepted"] == counts["distinct"] == 40_000
    assert counts["goaways"] >= 4


def test_swallowed_requests_time_out_and_go_again_with_the_same_id(sink, new_links):
    links, tokens = new_links(SHORT_TIMEOUT), made_up_tokens(1000)
    sink.fault(action="swallow", every=100)
    verdicts = dict(zip(tokens, links.send("apns", tokens, job=7)))

    swallowed = {each["token"]: each["id"] for each in sink.refusals()}
    assert len(swallowed) == 10
    assert {token for token in tokens if verdicts[token]["kind"] != "accepted"} == set(swallowed)
    assert {(verdicts[token]["kind"], verdicts[token]["unsent"]) for token in swallowed} == {
        ("retry", False)}

    sink.reset()
    assert set(links.kinds("apns", tokens, job=7)) == {"accepted"}
    assert swallowed.items() <= {push["token"]: push["id"] for push in sink.pushes()}.items()


def test_a_silent_connection_is_replaced(sink, new_links):
    links = new_links(SHORT_TIMEOUT)
    assert links.kinds("apns", [TOKEN]) == ["accepted"]
    sink.behave(silent=True)
    [verdict] = links.send("apns", [TOKEN])
    assert (verdict["kind"], verdict["reason"]) == ("retry", "no reply in time")

    sink.behave(silent=False)
    assert links.kinds("apns", [TOKEN]) == ["accepted"]
    assert sink.counts()["connections"] == 2


def test_a_server_that_never_shakes_hands_times_out(sink, new_links):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        url = f"https://127.0.0.1:{mute.getsockname()[1]}"
        [verdict] = new_links(f"{SHORT_TIMEOUT}\nurl = {url}").send("apns", [TOKEN])
    assert (verdict["kind"], verdict["unsent"]) == ("retry", True)


def test_three_hours_pass_without_a_refusal_or_a_signing_loop(sink, links):
    for minute in range(0, 181, 7):
        if minute == 49:
            # A connection that is young when the JWT is due must not be shown the next one.
            sink.behave(goaway_every=1)
            assert links.kinds("apns", [TOKEN], clock_offset_s=48 * 60) == ["accepted"]
            sink.behave(goaway_every=0)
        sink.behave(clock_offset_s=minute * 60)
        kinds = links.kinds("apns", made_up_tokens(50), clock_offset_s=minute * 60)
        assert set(kinds) == {"accepted"}

    assert sink.refusals() == []
    assert sink.counts()["sign_ins"] == 4


def test_a_wrong_clock_is_reported_after_one_new_jwt(sink, links):
    sink.behave(clock_offset_s=7200)
    for _ in range(3):
        verdicts = links.send("apns", made_up_tokens(5))
        assert {(each["kind"], each["reason"]) for each in verdicts} == {
            ("config", "ExpiredProviderToken")}
    assert sink.counts()["sign_ins"] == 2


def test_an_idle_timeout_is_answered_on_a_new_connection(sink, links):
    sink.fault("IdleTimeout", times=1)
    assert links.kinds("apns", [TOKEN]) == ["accepted"]
    assert sink.counts()["connections"] == 2


def test_a_dead_token_comes_with_apples_time(sink, links):
    sink.fault("Unregistered", timestamp_ms=1_700_000_000_123)
    [verdict] = links.send("apns", [TOKEN])
    assert (verdict["status"], verdict["dead_since_ms"]) == (410, 1_700_000_000_123)


def test_nothing_leaves_after_it_has_expired(sink, links):
    sink.behave(first_streams=1, streams=1, delay_ms=100)
    verdicts = links.send("apns", made_up_tokens(200), ttl_ms=400)
    kinds = collections.Counter((each["kind"], each["unsent"]) for each in verdicts)
    assert set(kinds) <= {("accepted", False), ("retry", True)}
    assert kinds["accepted", False] == sink.count() <= 20


@pytest.mark.parametrize("provider", ["apns", "fcm", "xiaomi"])
def test_a_link_outlives_a_vendor_that_stops_and_starts(tmp_path, new_links, provider):
    own = Sink.start(tmp_path / "own")
    try:
        links = new_links(to=own)
        assert links.kinds(provider, [TOKEN]) == ["accepted"]
    finally:
        own.stop()

    wait_until(lambda: links.send(provider, [TOKEN])[0]["unsent"])
    own = Sink.start(own.folder, own.port)
    try:
        assert links.kinds(provider, [TOKEN]) == ["accepted"]
    finally:
        own.stop()


@pytest.mark.parametrize("export", [None, [], ["-legacy"]], ids=["pem", "p12", "keychain p12"])
def test_a_certificate_stands_in_for_the_signing_key(sink, new_links, tmp_path, export):
    keys = {"certificate_file": sink.folder / "client.pem"}
    if export is not None:
        subprocess.run(["openssl", "pkcs12", "-export", *export, "-in", keys["certificate_file"],
                        "-out", tmp_path / "app.p12", "-passout", "pass:open sesame"], check=True)
        keys = {"certificate_file": "app.p12", "certificate_password": "open sesame"}

    links = new_links(second_provider(sink, **keys))
    assert links.kinds("other", [TOKEN]) == links.kinds("apns", [TOKEN]) == ["accepted"]
    assert [push["headers"]["apns-topic"] for push in sink.pushes()] == [
        "com.example.other", "com.example.app"]
    assert sink.counts()["sign_ins"] == 1


def test_a_certificate_that_the_vendor_refuses_is_the_operators_problem(sink, new_links):
    links = new_links(second_provider(sink, certificate_file=sink.folder / "server.pem"))
    assert links.kinds("other", [TOKEN]) == ["config"]


@pytest.mark.parametrize("provider", ["apns", "xiaomi"])
def test_nothing_is_sent_to_a_server_with_an_untrusted_certificate(sink, new_links, provider):
    links = new_links(f"[provider.{provider}]\nca_file = {sink.folder / 'client.pem'}")
    [verdict] = links.send(provider, [TOKEN])
    assert verdict["kind"] == "config" and "certificate" in verdict["reason"]
    assert sink.counts()["requests"] == 0


class Tunnel(socketserver.StreamRequestHandler):
    """A proxy that leads every CONNECT to the sink, whatever host it names."""

    def handle(self):
        self.server.heads.append(b"".join(iter(self.rfile.readline, b"\r\n")).decode())
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        with socket.create_connection(("127.0.0.1", self.server.sink_port)) as far:
            other = {far: self.request, self.request: far}
            while True:
                ready = select.select(list(other), [], [])[0][0]
                try:
                    data = ready.recv(65536)
                    other[ready].sendall(data)
                except ConnectionError:
                    return
                if not data:
                    return


@pytest.fixture
def proxy(sink):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as server:
        server.daemon_threads, server.heads, server.sink_port = True, [], sink.port
        server.url = f"http://ann:pw@127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("provider", ["apns", "huawei"])
def test_pushes_go_through_the_outbound_proxy(sink, new_links, proxy, provider):
    links = new_links(f"[provider.{provider}]\nproxy = {proxy.url}")
    assert links.kinds(provider, [TOKEN]) == ["accepted"]
    assert proxy.heads[0].startswith(f"CONNECT 127.0.0.1:{sink.port} ")
    assert "Basic YW5uOnB3" in proxy.heads[0]


@pytest.mark.parametrize("host, kind", [("localhost", "accepted"), ("wrong.localhost", "config"),
                                        ("127.0.0.2", "config")])
def test_the_certificate_must_name_the_host(sink, new_links, proxy, host, kind):
    links = new_links(f"[provider.apns]\nproxy = {proxy.url}\nurl = https://{host}:{sink.port}")
    [verdict] = links.send("apns", [TOKEN])
    assert verdict["kind"] == kind
    assert kind == "accepted" or "mismatch" in verdict["reason"]
