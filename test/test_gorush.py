"""POST /api/push, as a client that was written for gorush uses it."""

import base64
import time

import pytest

from harness import unique, wait_until
from push_kit import new_token


@pytest.fixture(scope="module")
def sink(stack):
    return stack.sink


def push(stack, *entries, **options):
    return stack.server.post("/api/push", {"notifications": list(entries)}, **options)


@pytest.fixture
def sent(stack, sink):
    """Sends one entry to a new token, and gives what the vendor received."""
    def send(**entry):
        token = new_token()
        assert push(stack, {"tokens": [token], **entry})["logs"] == []
        return sink.wait_for(token)[0]

    return send


def test_raw_tokens_are_sent_and_traced_and_make_no_devices(stack, sink):
    tokens = [new_token() for _ in range(4)]
    sink.fault("Unregistered", tokens=tokens[1:2])
    reply = push(stack, {"tokens": tokens[:2], "platform": 1, "message": "Hi", "notif_id": "n1"},
                 {"to": tokens[2], "platform": 2, "message": "Hi"},
                 {"tokens": tokens[3:], "platform": 3, "message": "Hi"}).expect(200)

    assert (reply["success"], reply["counts"], reply["logs"]) == ("ok", 4, [])
    assert [sink.wait_for(tokens[i])[0]["provider"] for i in [0, 2, 3]] == ["apns", "fcm", "huawei"]

    path = f"/v1/pushes/{reply['pushes'][0]['id']}"
    wait_until(lambda: stack.server.get(path)["state"] == "done")
    traces = [stack.server.get(f"{path}/trace", token=token)["data"][0] for token in tokens[:2]]
    assert [trace["outcome"] for trace in traces] == ["accepted", "dead_token"]
    assert stack.server.get(path)["label"] == "n1"
    assert stack.server.get("/v1/devices", token=tokens[0])["data"] == []


def test_a_server_key_is_needed_and_may_come_as_basic(stack, sink):
    key, token = stack.env["BELFRY_SERVER_KEY"], new_token()
    body = {"notifications": [{"tokens": [token], "platform": 1, "message": "Hi"}]}
    stack.anonymous.post("/api/push", body).expect(401)
    stack.signup().post("/api/push", body).expect(403)
    for pair in [f"gorush:{key}", f"{key}:"]:
        basic = {"Authorization": "Basic " + base64.b64encode(pair.encode()).decode()}
        stack.anonymous.post("/api/push", body, headers=basic).expect(200)
    assert len(sink.wait_for(token, 2)) == 2


def test_an_ios_message_alone_is_a_plain_alert(sent):
    received = sent(platform=1, message="你好 🎧")
    assert received["body"] == {"aps": {"alert": "你好 🎧"}}
    assert "apns-collapse-id" not in received["headers"]


def test_every_ios_field_reaches_apple(sent):
    expiration, apns_id = int(time.time()) + 500, "123e4567-e89b-12d3-a456-426614174000"
    received = sent(
        platform=1, message="loses", title="Title", topic="com.example.app.voip", badge=0,
        alert={"body": "wins", "subtitle": "Sub", "loc-args": ["a"], "summary-arg-count": 2},
        sound={"critical": 1, "name": "siren", "volume": 0.5}, priority="normal", push_type="voip",
        collapse_id="c1", apns_id=apns_id, expiration=expiration, category="CALL",
        content_available=True, mutable_content=True, interruption_level="critical",
        data={"room": {"id": 7}, "none": None}, **{"thread-id": "t1", "relevance-score": 0.25})

    assert received["id"] == apns_id
    assert received["headers"] == {
        "apns-topic": "com.example.app.voip", "apns-push-type": "voip", "apns-priority": "5",
        "apns-collapse-id": "c1", "apns-expiration": str(expiration)}
    assert received["body"] == {"room": {"id": 7}, "none": None, "aps": {
        "alert": {"title": "Title", "body": "wins", "subtitle": "Sub", "loc-args": ["a"],
                  "summary-arg-count": 2},
        "badge": 0, "sound": {"critical": 1, "name": "siren", "volume": 0.5}, "category": "CALL",
        "thread-id": "t1", "interruption-level": "critical", "relevance-score": 0.25,
        "content-available": 1, "mutable-content": 1}}


def test_the_zero_values_of_a_go_client_count_as_absent(sent):
    received = sent(platform=1, message="Hi", title="", to="", topic="", sound=None, alert={},
                    data=None, badge=-1, volume=0, priority="", production=False, retry=0, wg=None)
    assert received["body"] == {"aps": {"alert": "Hi"}}


def test_android_fields_reach_fcm(sent):
    message = sent(platform=2, title="Title", message="Body", priority="normal", sound="bell",
                   data={"n": 1, "s": "x"}, content_available=True,
                   android={"ttl": "60s", "notification": {"icon": "star"}})["body"]["message"]
    assert message["notification"] == {"title": "Title", "body": "Body"}
    assert message["data"] == {"n": "1", "s": "x"}
    assert message["android"] == {"ttl": "60s", "priority": "normal",
                                  "notification": {"icon": "star", "sound": "bell"}}
    assert message["apns"]["payload"]["aps"] == {"sound": "bell", "content-available": 1}


def test_huawei_fields_reach_huawei(sent):
    message = sent(platform=3, message="Body", huawei_data="raw", huawei_ttl="60s", bi_tag="b",
                   huawei_notification={"title": "Title", "icon": "star"})["body"]["message"]
    assert message == {"data": "raw", "android": {"ttl": "60s", "bi_tag": "b", "notification": {
        "title": "Title", "body": "Body", "icon": "star", "click_action": {"type": 3}}}}


@pytest.mark.parametrize("platform", [2, 3])
def test_a_topic_gets_one_message_beside_the_tokens(stack, sink, platform):
    topic, token = unique(), new_token()
    reply = push(stack, {"platform": platform, "topic": topic, "tokens": [token], "message": "Hi"})
    assert (reply["counts"], len(reply["pushes"])) == (2, 2)
    assert sink.wait_for(topic)[0]["body"]["message"]["topic"] == topic
    assert "topic" not in sink.wait_for(token)[0]["body"]["message"]


def test_a_long_list_goes_out_once_to_each_token(stack, sink):
    tokens = [new_token() for _ in range(12_000)]
    reply = push(stack, {"platform": 3, "tokens": tokens + tokens[:5], "message": "Hi"})
    path = f"/v1/pushes/{reply['pushes'][0]['id']}"
    wait_until(lambda: stack.server.get(path)["state"] == "done", timeout=60)
    assert stack.server.get(path)["counts"]["accepted"] == 12_000
    wanted = set(tokens)
    assert [token for token in sink.tokens("huawei") if token in wanted] == sorted(tokens)


def test_what_cannot_be_queued_is_logged_and_the_rest_goes(stack, sink):
    good, big, sandbox = new_token(), new_token(), new_token()
    reply = push(stack, {"platform": 1, "tokens": [good, "no hex"], "message": "Hi"},
                 {"platform": 1, "tokens": [big], "message": "字" * 1400, "notif_id": "big"},
                 {"platform": 1, "tokens": [sandbox], "message": "Hi", "development": True})

    bad_token, too_large, no_provider = reply["logs"]
    assert bad_token == {"type": "failed-push", "platform": "ios", "token": "******",
                         "message": "Hi", "error": "BadDeviceToken"}
    assert too_large["token"] == "*" * 10 + big[10:-10] + "*" * 10
    assert too_large["notif_id"] == "big" and "takes 4096" in too_large["error"]
    assert "no provider of type apns" in no_provider["error"]
    assert [each["notification"] for each in reply["pushes"]] == [0]
    sink.wait_for(good)


@pytest.mark.parametrize("body, words", [
    (b"{", "malformed"),
    ({}, "notifications is required"),
    ({"notifications": []}, "has 0 entries"),
    ({"notifications": [{"platform": 1}] * 101}, "101 entries, and takes 1 to 100"),
    ({"notifications": [{"platform": 4, "tokens": ["aa"]}]}, "notifications[0].platform"),
    ({"notifications": [{"platform": 1, "tokens": "aa"}]}, "notifications[0].tokens"),
    ({"notifications": [{"platform": 1, "topic": "a.b"}]}, "notifications[0] has no token"),
    ({"notifications": [{"platform": 1, "tokens": ["x"] * 10_001}]}, "nothing was queued"),
])
def test_a_bad_request_gets_gorushs_400(stack, body, words):
    reply = stack.server.post("/api/push", body, check=False)
    assert (reply.status, reply.json["code"]) == (400, 400) and words in reply.json["message"]


def test_an_idempotency_key_makes_a_repeat_harmless(stack):
    entry = {"platform": 1, "tokens": [new_token()], "message": "Hi"}
    key = {"Idempotency-Key": unique()}
    assert push(stack, entry, headers=key).json == push(stack, entry, headers=key).json
