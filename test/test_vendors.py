"""All the vendors behind the real queue, and their callbacks."""

import base64
import hashlib
import hmac
import json
import time
import urllib.parse
import uuid

import pytest

import push_kit
from harness import unique, wait_until
from push_kit import QUICK, finish, new_token, reload, send, submit, trace

PROVIDERS = ["apns", "fcm", "xiaomi", "getui", "jpush", "huawei", "webhook"]
SECRET = "a-secret-part-of-the-url"
HUAWEI_KEY = b"the key of huawei's callback"
SETTINGS = f"""
[provider.xiaomi]
callback_url = https://api.example.com
callback_secret = {SECRET}
[provider.getui]
custom_callback = yes
[provider.huawei]
callback_user = belfry
callback_secret = {base64.b64encode(HUAWEI_KEY).decode()}
"""


@pytest.fixture(scope="module")
def stack(new_module_stack):
    return new_module_stack(QUICK + SETTINGS)


@pytest.fixture
def sink(stack):
    sink = stack.sink
    sink.reset()
    return sink


def bind(stack, provider):
    """A new device's id and token."""
    token = new_token() if provider == "apns" else f"A+b/{new_token()}=="
    device = unique("d")
    push_kit.bind(stack.server, device, provider=provider, token=token)
    return device, token


def reachable(stack, token):
    return stack.server.get("/v1/devices", token=token)["data"][0]["reachable"]


def test_one_job_reaches_every_vendor_with_its_text_and_tokens_intact(stack, sink):
    devices = dict(bind(stack, provider) for provider in PROVIDERS)
    title, body = "直播开始了 🎧", "米娜正在直播 𠮷 👨‍👩‍👧 a+b=c&d%"
    push = send(stack, {"devices": list(devices)}, {"title": title, "body": body})

    assert push["counts"]["accepted"] == len(PROVIDERS)
    received = {each["provider"]: each for each in sink.pushes()}
    assert [received[provider]["token"] for provider in PROVIDERS] == list(devices.values())
    for each in received.values():
        text = json.dumps(each["body"], ensure_ascii=False)
        assert f'"{title}"' in text and f'"{body}"' in text


def test_a_partial_success_is_recorded_for_each_device(stack, sink):
    (good, _), (bad, bad_token) = bind(stack, "huawei"), bind(stack, "huawei")
    sink.fault("illegal_tokens", tokens=[bad_token])
    push = send(stack, {"devices": [good, bad]})
    assert [trace(stack, push, device=each)[0]["outcome"] for each in [good, bad]] == [
        "accepted", "dead_token"]
    assert not reachable(stack, bad_token)


@pytest.mark.parametrize("trouble", [{"delay_ms": 10_000}, {"down": True}], ids=["slow", "down"])
@pytest.mark.parametrize("troubled", PROVIDERS[:6])
def test_the_others_carry_on_while_one_vendor_is_in_trouble(stack, sink, troubled, trouble):
    devices = [bind(stack, provider)[0] for provider in PROVIDERS]
    sink.behave(troubled, **trouble)
    pushes = [submit(stack, {"devices": devices}) for _ in range(3)]

    for provider in set(PROVIDERS) - {troubled}:
        sink.wait(3, provider, timeout=8)
    assert all(reload(stack, push)["state"] != "done" for push in pushes)

    sink.behave(troubled, delay_ms=0, down=False)
    for push in pushes:
        assert finish(stack, push)["counts"]["accepted"] == len(PROVIDERS)


def now_ms():
    return int(time.time() * 1000) + 1


def xiaomi_callback(stack, push, delivered, dead, secret=SECRET):
    data = {"scm1": {"type": 1, "targets": delivered, "param": push, "timestamp": now_ms()},
            "scm2": {"type": 16, "errorCode": 1, "targets": dead, "timestamp": now_ms()}}
    form = urllib.parse.urlencode({"data": json.dumps(data)}).encode()
    return stack.anonymous.post(f"/v1/callbacks/xiaomi/{secret}", form)


def getui_callback(stack, push, delivered, dead, secret=None):
    secret = secret or (stack.dir / "sink" / "secret").read_text()
    lines = [json.dumps({"appid": "100200300", "cid": cid, "taskid": "t", "msgid": "m",
                         "code": code, "custom_callback": push,
                         "sign": hashlib.md5(f"100200300{cid}tm{secret}".encode()).hexdigest()})
             for cid, code in [(delivered, "200"), (dead, "401")]]
    return stack.anonymous.post("/v1/callbacks/getui", "\r\n".join(lines).encode())


def huawei_header(key=HUAWEI_KEY, age=0):
    timestamp, nonce = now_ms() - age * 1000, uuid.uuid4()
    value = base64.b64encode(hmac.digest(key, f"{timestamp}{nonce}belfry".encode(), "sha256"))
    return {"X-HUAWEI-CALLBACK-ID": f"timestamp={timestamp}; nonce={nonce}; value={value.decode()}"}


def huawei_callback(stack, push, delivered, dead, secret=None, header=None):
    statuses = [{"token": delivered, "biTag": push, "status": 0, "timestamp": now_ms()},
                {"token": dead, "deliveryStatus": {"result": 2, "timestamp": now_ms()}}]
    header = header or huawei_header(secret.encode() if secret else HUAWEI_KEY)
    return stack.anonymous.post("/v1/callbacks/huawei", {"statuses": statuses}, headers=header)


CALLBACKS = {"xiaomi": xiaomi_callback, "getui": getui_callback, "huawei": huawei_callback}


@pytest.mark.parametrize("provider", CALLBACKS)
def test_a_callback_records_delivery_and_retires_dead_tokens(stack, sink, provider):
    callback = CALLBACKS[provider]
    (device, token), (other, dead_token) = bind(stack, provider), bind(stack, provider)
    push = send(stack, {"devices": [device, other]})

    callback(stack, push["id"], token, dead_token, "a-wrong-secret-of-some-length").expect(401)
    assert reachable(stack, dead_token) and reload(stack, push)["delivered"] == 0

    for _ in range(2):
        callback(stack, push["id"], token, dead_token).expect(200)
    assert reachable(stack, token) and not reachable(stack, dead_token)
    assert reload(stack, push)["delivered"] == 1


def test_huaweis_signature_is_good_for_one_body_and_a_short_time(stack):
    token, header = bind(stack, "huawei")[1], huawei_header()
    huawei_callback(stack, "1", "a", "b", header=header).expect(200)
    huawei_callback(stack, "1", "a", token, header=header).expect(401)
    huawei_callback(stack, "1", "a", token, header=huawei_header(age=3600)).expect(401)
    assert reachable(stack, token)


@pytest.mark.parametrize("path", ["apns", "nobody", "xiaomi", "getui", "huawei", f"fcm/{SECRET}"])
def test_a_callback_without_proof_is_refused(stack, path):
    stack.anonymous.post(f"/v1/callbacks/{path}", b"").expect(401)


def test_the_callbacks_secret_reaches_no_log(stack, sink):
    send(stack, {"devices": [bind(stack, "xiaomi")[0]]})
    assert SECRET in sink.pushes()[0]["body"]["extra.callback"]

    path = f"/v1/callbacks/xiaomi/{SECRET}"
    xiaomi_callback(stack, "1", "a", "b").expect(200)
    stack.anonymous.post(path, b"data=%7B").expect(400)
    stack.anonymous.get(path, check=False).expect(405)
    with stack.down("push"), stack.down("push.2"):
        last = stack.anonymous.post(path, b"", check=False)
    assert last.status >= 500

    wait_until(lambda: last.headers["X-Request-Id"] in stack.all_log_text())
    assert SECRET not in stack.all_log_text()
