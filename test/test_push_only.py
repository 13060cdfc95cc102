"""`mode = push`, as docs/push-only.md has it, with the webhook, quotas and pruning."""

import base64
import hashlib
import hmac
import http.server
import json
import queue
import threading
import time

import pytest

from harness import wait_until
from push_kit import (QUICK, bind, finish, fleet, import_devices, new_token, reasons, seconds, send,
                      sink_of, submit, tally, tokens_of)

JWT_SECRET = "the app's own secret, 32 bytes or more"
HOOK_SECRET = "a secret for the webhook"
QUOTA = 500


class Hook(http.server.BaseHTTPRequestHandler):
    """Refuses each report the first time."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        known = self.headers["webhook-id"] in self.server.seen
        self.server.seen.add(self.headers["webhook-id"])
        if known:
            self.server.reports.put((self.headers, body))
        self.send_response(204 if known else 503)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def hook():
    with http.server.HTTPServer(("127.0.0.1", 0), Hook) as server:
        server.seen, server.reports = set(), queue.Queue()
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def stack(new_module_stack, hook):
    return new_module_stack(QUICK + f"""
keep = 4s
webhook_url = http://127.0.0.1:{hook.server_port}/
webhook_secret = {HOOK_SECRET}
[belfry]
mode = push
[jwt]
secret = {JWT_SECRET}
issuer = app
audience = belfry
[provider.fcm]
quota = {QUOTA}
""")


@pytest.fixture
def sink(stack):
    sink = sink_of(stack)
    sink.reset()
    return sink


def app_token(external_id):
    def encode(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    claims = {"iss": "app", "aud": "belfry", "sub": external_id, "exp": int(time.time()) + 600}
    signed = b".".join(encode(json.dumps(part).encode()) for part in ({"alg": "HS256"}, claims))
    return (signed + b"." + encode(hmac.digest(JWT_SECRET.encode(), signed, "sha256"))).decode()


def test_a_team_imports_binds_sends_and_traces_with_its_own_ids(stack, sink):
    imported = {"device_id": "old-phone", "provider": "apns", "token": new_token(), "user": "42"}
    import_devices(stack, [imported])
    devices = [imported, bind(stack.client(app_token("42"))), bind(stack.server, user="ext:43")]
    job = send(stack, {"users": ["ext:42", "ext:43"]})
    assert sink.tokens() == tokens_of(devices)
    assert reasons(stack, job, user="ext:42") == [("accepted", "accepted")] * 2


def test_clients_reach_only_the_device_routes_and_nothing_is_automatic(stack, sink):
    client = stack.client(app_token("host"))
    device = bind(client)
    for reply in (stack.anonymous.post("/v1/users", {"handle": "mia", "password": "x" * 12}),
                  stack.anonymous.get("/v1/items"), client.get("/v1/feed"),
                  client.put("/v1/users/me/topics/news")):
        assert reply.status in (401, 403, 404), reply

    stack.user().put(f"/v1/users/{device['user']}/follow").expect()
    gone = stack.user()
    token = bind(gone)["token"]
    stack.server.delete(f"/v1/users/{gone.id}").expect()
    wait_until(lambda: not stack.server.get("/v1/devices", token=token)["data"])
    assert not stack.server.get("/v1/pushes", origin="automatic")["data"]


def test_the_webhook_is_signed_and_retried(stack, sink, hook):
    device = bind(stack.server, user="ext:gone")
    sink.fault("Unregistered", tokens=[device["token"]])
    job = send(stack, {"users": ["ext:gone"]}, label="weekly")
    events = {}
    while not events.keys() >= {job["id"], device["device_id"]}:
        headers, body = hook.reports.get(timeout=20)
        signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
        digest = hmac.digest(HOOK_SECRET.encode(), signed, hashlib.sha256)
        assert headers["webhook-signature"] == "v1," + base64.b64encode(digest).decode()
        events.update({each.get("id", each.get("device_id")): each
                       for each in json.loads(body)["events"]})
    assert events[job["id"]].items() >= {"type": "push.finished", "state": "done",
                                         "label": "weekly", "counts": job["counts"]}.items()
    assert events[device["device_id"]].items() >= {"type": "token.dead", "token": device["token"],
                                                   "reason": "Unregistered"}.items()


def test_a_quota_is_kept_and_leaves_room_for_the_urgent_lane(stack, sink):
    audience, _ = fleet(stack, 400, provider="fcm")
    jobs = [submit(stack, audience, lane=lane) for lane in ("normal", "bulk")]
    assert [tally(finish(stack, job)) for job in jobs] == [{"accepted": 400}] * 2
    began = seconds(jobs[0]["created_at"])
    times = sorted(push["time_us"] / 1e6 - began for push in sink.pushes())
    assert all(number <= 0.8 * QUOTA * (at + 0.25) for number, at in enumerate(times))


def test_finished_pushes_are_pruned_and_others_kept(stack, sink):
    audience, rows = fleet(stack, 120)
    waiting = submit(stack, {"users": [f"ext:{rows[0]['user']}"]}, send_at=time.strftime(
        "%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 3600)))
    job = send(stack, audience)
    stack.server.delete(f"/v1/devices/{rows[1]['device_id']}").expect()
    wait_until(lambda: stack.server.get(f"/v1/pushes/{job['id']}").status == 404)
    wait_until(lambda: not stack.sql("SELECT 1 FROM device_moves"))
    assert not stack.sql("SELECT 1 FROM push_ledger")
    assert stack.sql("SELECT job_id FROM push_subjects") == [(int(waiting["id"]),)]


def test_a_body_of_4096_bytes_goes_and_one_byte_more_is_refused_with_its_locale(new_stack, stack,
                                                                                sink):
    header = "[provider.apns]"
    apns_alone = header + sink.config.read_text().split(header)[1].split("[")[0]
    (stack.dir / "sink" / "apns.conf").write_text(apns_alone)
    other = new_stack(start=False)
    other.base_settings = f"include = {stack.dir}/sink/apns.conf\n" + other.base_settings
    other.start("[stack]\nsink = no\n")
    device = bind(other.anonymous, locale="de")

    def push(length):
        message = {"body": "Hi", "translations": {"de": {"body": "x" * length}}}
        return other.server.post("/v1/pushes", {"audience": {"devices": [device["device_id"]]},
                                                "message": message})

    push(1).expect(202)
    room = 4096 - sink.wait_for(device["token"])[0]["size"] + 1
    push(room).expect(202)
    assert sink.wait_for(device["token"], 2)[1]["size"] == 4096
    detail = push(room + 1).expect(400, "payload_too_large").json["detail"]
    assert "4097" in detail and "de" in detail.replace(",", " ").replace('"', " ").split()
