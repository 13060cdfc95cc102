"""Every vendor's replies, as the verdicts that links make of them."""

import base64
import email.utils
import hashlib
import hmac
import http.server
import json
import threading
import time

import pytest

from harness.links import made_up_tokens

pytest_plugins = ["harness.vendor_fixtures"]

TOKEN = "ab" * 32
PROVIDERS = ["apns", "fcm", "xiaomi", "getui", "jpush", "huawei", "webhook"]

# For each vendor and class, its codes. A code's message follows a colon.
CODES = {
    "apns": {
        "dead": ["Unregistered", "ExpiredToken"],
        "maybe_dead": ["BadDeviceToken", "DeviceTokenNotForTopic"],
        "retry": ["TooManyRequests", "InternalServerError", "ServiceUnavailable", "Shutdown",
                  "TooManyProviderTokenUpdates"],
        "config": ["InvalidProviderToken", "MissingProviderToken", "BadCertificate", "Forbidden",
                   "BadCertificateEnvironment", "BadEnvironmentKeyIdInToken", "BadTopic",
                   "UnrelatedKeyIdInToken", "MissingTopic", "TopicDisallowed"],
        "payload": ["BadCollapseId", "BadExpirationDate", "BadMessageId", "BadPriority",
                    "DuplicateHeaders", "InvalidPushType", "MissingDeviceToken", "PayloadEmpty",
                    "BadPath", "MethodNotAllowed", "PayloadTooLarge", "NewThisYear"],
    },
    "fcm": {
        "dead": ["UNREGISTERED"],
        "maybe_dead": ["INVALID_ARGUMENT:The registration token is not a valid FCM token"],
        "retry": ["QUOTA_EXCEEDED", "UNAVAILABLE", "INTERNAL", "UNSPECIFIED_ERROR"],
        "config": ["SENDER_ID_MISMATCH", "THIRD_PARTY_AUTH_ERROR", "PERMISSION_DENIED",
                   "NOT_FOUND"],
        "payload": ["INVALID_ARGUMENT:Message is too big", "NEW_THIS_YEAR"],
    },
    "xiaomi": {
        "maybe_dead": ["bad_regids", "66007", "20301:No valid targets!"],
        "retry": ["-1", "10001", "10027", "200002", "200001", "10034"],
        "config": ["21301", "22022", "21303", "27001", "65037"],
        "payload": ["10017", "65009", "20301:send failed", "65003", "10029", "99999"],
    },
    "getui": {
        "maybe_dead": ["successed_ignore", "20001:target user is invalid"],
        "retry": ["2", "10003", "10005", "30015", "30019", "30008"],
        "config": ["301", "10002", "10004", "404", "30001"],
        "payload": ["1", "20001:title is too long", "21001"],
    },
    "jpush": {
        "maybe_dead": ["1011", "1003:the registration_id is invalid"],
        "retry": ["1000", "1030", "2002", "1012"],
        "config": ["1004", "1008", "1001", "1020", "2003", "2006"],
        "payload": ["1002", "1003:time_to_live is invalid", "1005", "1009", "1035"],
    },
    "huawei": {
        "maybe_dead": ["80300007"],
        "retry": ["81000001", "80100017"],
        "config": ["80300002", "80300011", "80300013", "80600003"],
        "payload": ["80100001", "80100003", "80100016", "80300008", "89999999"],
    },
    "webhook": {"dead": ["dead"], "retry": ["retry"], "payload": ["failed:no such chat"]},
}


@pytest.mark.parametrize("provider, kind", [(provider, kind) for provider in CODES
                                            for kind in CODES[provider]])
def test_each_code_has_its_class(sink, lasting_links, provider, kind):
    for entry in CODES[provider][kind]:
        code, _, message = entry.partition(":")
        sink.fault(code, message=message, times=1)
        [verdict] = lasting_links.send(provider, [TOKEN])
        assert verdict["kind"] == kind, entry
        assert code in verdict["reason"] and not verdict["unsent"]
    assert sink.count() == 0


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_reply_from_something_else_kills_no_token(sink, lasting_links, provider):
    for status, kind in [(502, "retry"), (429, "retry"), (404, "config"), (410, "payload")]:
        sink.fault(status=status, body="<html>oops</html>", times=1)
        assert lasting_links.kinds(provider, [TOKEN]) == [kind]


@pytest.mark.parametrize("provider", ["xiaomi", "getui", "jpush", "huawei"])
@pytest.mark.parametrize("body", ["", "[]", '{"code":null,"data":7,"error":[]}'])
def test_a_200_that_says_nothing_is_no_acceptance(sink, lasting_links, provider, body):
    sink.fault(body=body)
    assert lasting_links.kinds(provider, [TOKEN]) == ["retry"]


@pytest.mark.parametrize("provider, code, kind", [
    ("xiaomi", "bad_regids", "maybe_dead"),
    ("xiaomi", "66007", "maybe_dead"),
    ("getui", "successed_ignore", "maybe_dead"),
    ("getui", "20001:target user is invalid", "maybe_dead"),
    ("jpush", "1003:the registration_id is invalid", "maybe_dead"),
    ("huawei", "illegal_tokens", "dead"),
    ("webhook", "dead", "dead"),
])
def test_bad_recipients_do_not_spoil_their_batch(sink, lasting_links, provider, code, kind):
    tokens = made_up_tokens(1100)
    bad = {tokens[3], tokens[700]}
    code, _, message = code.partition(":")
    sink.fault(code, message=message, tokens=list(bad))

    assert lasting_links.kinds(provider, tokens) == [
        kind if token in bad else "accepted" for token in tokens]
    assert sink.tokens() == sorted(set(tokens) - bad)


def test_a_reason_never_quotes_the_callbacks_secret(sink, new_links):
    links = new_links("[provider.xiaomi]\ncallback_url = https://a.example\n"
                      "callback_secret = 0123456789abcdef")
    sink.fault("65037", message="bad URL https://a.example/v1/callbacks/xiaomi/0123456789abcdef")
    assert links.send("xiaomi", [TOKEN])[0]["reason"] == "65037"


def test_a_jpush_batch_without_a_match_may_be_another_apps(sink, lasting_links):
    sink.fault("1011")
    assert set(lasting_links.kinds("jpush", made_up_tokens(3))) == {"maybe_dead"}


@pytest.mark.parametrize("headers, blamed", [
    ({"apns-topic": "com.example.other"}, False), ({"apns-push-type": "voip"}, False),
    ({"apns-topic": "com.example.app"}, True)])
def test_a_messages_own_topic_harms_no_token_or_provider(sink, lasting_links, headers, blamed):
    message = {"body": "Hi", "overrides": {"apns": {"headers": headers}}}
    for code, kind in [("DeviceTokenNotForTopic", "maybe_dead"), ("BadDeviceToken", "maybe_dead"),
                       ("Unregistered", "dead"), ("TopicDisallowed", "config")]:
        sink.fault(code, times=1)
        assert lasting_links.kinds("apns", [TOKEN], message) == [kind if blamed else "payload"]


def test_a_provider_for_voip_keeps_its_topic(sink, new_links):
    message = {"body": "Hi", "overrides": {"apns": {"headers": {"apns-push-type": "voip"}}}}
    new_links("[provider.apns]\ntopic = com.example.app.voip").send("apns", [TOKEN], message)
    assert sink.pushes()[0]["headers"]["apns-topic"] == "com.example.app.voip"


@pytest.mark.parametrize("provider, requests", [
    ("xiaomi", 3), ("getui", 13), ("jpush", 3), ("huawei", 3), ("webhook", 5)])
def test_batch_calls_are_full(sink, lasting_links, provider, requests):
    lasting_links.send(provider, [TOKEN])
    sink.reset()
    assert lasting_links.order(provider, count=2500)["accepted"] == 2500
    assert sink.counts()["requests"] == requests


@pytest.mark.parametrize("provider, code, header, wait", [
    ("fcm", "QUOTA_EXCEEDED", "7", 7),
    ("fcm", "QUOTA_EXCEEDED", None, 60),
    ("fcm", "UNAVAILABLE", None, 10),
    ("jpush", "2002", "23", 23),
    ("huawei", "81000001", "4", 4),
])
def test_the_vendors_wait_is_passed_on(sink, lasting_links, provider, code, header, wait):
    sink.fault(code, retry_after=header)
    assert lasting_links.send(provider, [TOKEN])[0]["retry_after_ms"] == wait * 1000


def test_retry_after_may_be_a_date(sink, lasting_links):
    sink.fault("UNAVAILABLE", retry_after=email.utils.formatdate(time.time() + 300, usegmt=True))
    assert 270_000 < lasting_links.send("fcm", [TOKEN])[0]["retry_after_ms"] <= 300_000


@pytest.mark.parametrize("provider, count", [
    ("apns", 4000), ("fcm", 4000), ("getui", 2000), ("huawei", 8000)])
def test_a_credential_that_expires_mid_job_is_renewed(sink, new_links, provider, count):
    links, results = new_links(f"[provider.{provider}]\nconnections = 1"), []
    sink.behave(rate=count // 20)
    sender = threading.Thread(target=lambda: results.append(links.order(provider, count=count)))
    sender.start()
    sink.wait(1)
    sink.expire_credentials()
    assert sink.count() < count
    sink.behave(rate=0)
    sender.join()

    counts = sink.counts(distinct=True)
    assert results[0]["accepted"] == counts["accepted"] == counts["distinct"] == count
    assert counts["sign_ins"] == 2


@pytest.mark.parametrize("provider", ["fcm", "getui", "huawei"])
def test_a_credential_is_renewed_before_it_expires(sink, links, provider):
    sink.behave(token_lifetime_s=120)
    for offset in [0, 50, 110]:
        sink.behave(clock_offset_s=offset)
        assert links.kinds(provider, [TOKEN], clock_offset_s=offset) == ["accepted"]
    assert (sink.counts()["sign_ins"], sink.refusals()) == (2, [])


@pytest.mark.parametrize("provider, code", [
    ("fcm", "UNAUTHENTICATED"), ("getui", "10001"), ("huawei", "80200003")])
def test_a_credential_that_never_works_is_not_renewed_in_a_loop(sink, links, provider, code):
    sink.fault(code)
    for _ in range(3):
        assert links.kinds(provider, [TOKEN]) == ["config"]
    assert sink.counts()["sign_ins"] == 2


@pytest.mark.parametrize("provider", ["fcm", "getui", "huawei"])
def test_a_failed_sign_in_sends_nothing_and_is_tried_again(sink, links, provider):
    for status, kind in [(503, "retry"), (400, "config")]:
        sink.fault("20001", sign_in=True, status=status, times=1)
        [verdict] = links.send(provider, [TOKEN])
        assert (verdict["kind"], verdict["unsent"]) == (kind, True)
    assert links.kinds(provider, [TOKEN]) == ["accepted"]


@pytest.mark.parametrize("provider", ["getui", "jpush"])
def test_a_retry_after_a_lost_reply_is_not_delivered_twice(sink, new_links, provider):
    links, tokens = new_links(f"[provider.{provider}]\ntimeout = 2s"), made_up_tokens(5)
    sink.fault(action="lose_reply", times=1)
    assert set(links.kinds(provider, tokens, job=9)) == {"retry"}
    assert set(links.kinds(provider, tokens, job=9)) == {"accepted"}
    assert sink.tokens() == tokens


def test_a_webhook_is_signed_as_standard_webhooks_has_it(new_links):
    received = []

    class Receiver(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            received.append((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    key = b"a key of twenty-four bytes"
    with http.server.HTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        links = new_links(f"[provider.webhook]\nurl = http://127.0.0.1:{server.server_port}/in\n"
                          f"secret = whsec_{base64.b64encode(key).decode()}")
        assert links.kinds("webhook", ["chat/7"], job=16) == ["accepted"]

    [(headers, body)] = received
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    expected = base64.b64encode(hmac.digest(key, signed, hashlib.sha256)).decode()
    assert headers["webhook-signature"] == f"v1,{expected}"
    assert json.loads(body)["recipients"] == [{"id": f"{16:016x}{1:016x}", "token": "chat/7"}]
