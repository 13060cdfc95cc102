"""What a message becomes for each vendor, and that others' clients agree with us and the sink."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from harness.links import made_up_tokens

pytest_plugins = ["harness.vendor_fixtures"]

CLIENTS = Path(__file__).parent / "clients"
TOKEN = "ab" * 32
FULL = {"title": "直播开始 🎧", "body": '米娜 & "𠮷" 100%+', "image": "https://example.com/a.png",
        "data": {"room": "7", "seats": [1, 2]}, "sound": "bell", "badge": 3, "collapse_key": "live"}


@pytest.fixture
def body_for(sink, lasting_links):
    def send(provider, message, links=lasting_links, token=TOKEN, **fields):
        assert links.kinds(provider, [token], message, job=42, **fields) == ["accepted"]
        return sink.pushes()[-1]["body"]

    return send


@pytest.fixture(scope="module")
def client(lone_sink):
    if not (CLIENTS / "node_modules" / ".package-lock.json").exists():
        subprocess.run(["npm", "install", "--omit=optional", "--ignore-scripts", "--no-audit",
                        "--no-fund", "--no-package-lock"], cwd=CLIENTS, check=True)

    def run(script, **order):
        done = subprocess.run(["node", CLIENTS / script, lone_sink.folder, str(lone_sink.port)],
                              env={"PATH": os.environ["PATH"]}, input=json.dumps(order), text=True,
                              capture_output=True, timeout=60)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


def test_node_apn_works_against_the_sink_and_sends_what_we_do(sink, lasting_links, client):
    tokens = made_up_tokens(300)
    assert lasting_links.kinds("apns", [TOKEN], FULL, job=42) == ["accepted"]
    [ours] = sink.pushes()

    sink.fault("Unregistered", tokens=tokens[:1])
    result = client("apn.js", tokens=tokens, notification={
        "topic": "com.example.app", "pushType": "alert", "title": FULL["title"],
        "body": FULL["body"], "sound": "bell", "badge": 3, "mutableContent": True,
        "collapseId": "live", "expiry": int(ours["headers"]["apns-expiration"]),
        "payload": {**FULL["data"], "image": FULL["image"], "push_id": "42"}})

    assert sorted(result["sent"]) == tokens[1:]
    assert [each["response"]["reason"] for each in result["failed"]] == ["Unregistered"]
    [theirs] = sink.pushes(tokens[1])
    assert theirs["body"] == ours["body"]
    assert {"apns-priority": "10", **theirs["headers"]} == ours["headers"]


def test_firebase_admin_works_against_the_sink_and_sends_what_we_do(sink, body_for, client):
    tokens = made_up_tokens(50)
    ours = body_for("fcm", FULL, token=tokens[2])

    sink.fault("UNREGISTERED", tokens=tokens[:1])
    sink.fault("SENDER_ID_MISMATCH", tokens=tokens[1:2])
    results = client("firebase.js", tokens=tokens, message={
        "notification": {"title": FULL["title"], "body": FULL["body"], "imageUrl": FULL["image"]},
        "data": {"room": "7", "seats": "[1,2]", "push_id": "42"},
        "android": {"ttl": 600_000, "priority": "high", "collapseKey": "live",
                    "notification": {"tag": "live", "sound": "bell", "notificationCount": 3}},
        "apns": {"headers": {"apns-collapse-id": "live", "apns-expiration":
                             ours["message"]["apns"]["headers"]["apns-expiration"]},
                 "payload": {"aps": {"sound": "bell", "badge": 3, "mutableContent": True}}}})

    assert results == ["messaging/registration-token-not-registered",
                       "messaging/mismatched-credential"] + ["ok"] * 48
    assert [push["body"] for push in sink.pushes(tokens[2])] == [ours, ours]


def test_fcm_addresses_an_installation_id(body_for):
    message = body_for("fcm", FULL, token="fid:cAbCdEfGhIjKlMnOpQrStU")["message"]
    assert message["fid"] == "cAbCdEfGhIjKlMnOpQrStU" and "token" not in message


def test_a_silent_push_shows_nothing(sink, lasting_links, body_for):
    silent, data = {"silent": True, "data": {"sync": 1}}, '{"sync":1,"push_id":"42"}'
    assert body_for("apns", silent)["aps"] == {"content-available": 1}
    headers = sink.pushes()[-1]["headers"]
    assert (headers["apns-push-type"], headers["apns-priority"]) == ("background", "5")

    assert "notification" not in body_for("fcm", silent)["message"]
    assert body_for("getui", silent)["push_message"] == {"transmission": data}
    assert body_for("jpush", silent)["message"] == {"msg_content": data}
    assert "notification" not in body_for("huawei", silent)["message"]["android"]
    assert lasting_links.kinds("xiaomi", [TOKEN], silent) == ["payload"]


def test_channels_categories_and_templates_come_from_the_settings(new_links, body_for):
    both = "channel = 1001\ncategory = IM\n"
    links = new_links(f"[provider.getui]\n{both}custom_callback = yes\n"
                      f"[provider.jpush]\n{both}environment = sandbox\n"
                      f"[provider.huawei]\n{both}default_title = Belfry\n"
                      "[provider.xiaomi]\nchannel = 1001\ntemplate_id = M1\n"
                      "callback_url = https://api.example.com/\ncallback_secret = 0123456789abcdef")

    form = body_for("xiaomi", FULL, links)
    assert (form["extra.channel_id"], form["extra.template_id"]) == ("1001", "M1")
    assert json.loads(form["extra.template_param"]) == {"room": "7", "seats": "[1,2]"}
    assert form["extra.callback"] == "https://api.example.com/v1/callbacks/xiaomi/0123456789abcdef"
    assert (form["extra.callback.type"], form["extra.callback.param"]) == ("17", "42")

    push = body_for("getui", FULL, links)
    assert push["settings"]["custom_callback"] == "42"
    options = push["push_channel"]["android"]["ups"]["options"]
    assert (options["HW"], options["XM"]) == ({"/message/android/category": "IM"},
                                              {"/extra.channel_id": "1001"})

    push = body_for("jpush", FULL, links)
    assert push["notification"]["android"]["channel_id"] == "1001"
    assert (push["options"]["classification"], push["options"]["apns_production"]) == (1, False)

    android = body_for("huawei", {"body": "No title"}, links)["message"]["android"]
    assert (android["category"], android["notification"]["title"]) == ("IM", "Belfry")


def test_text_is_cut_to_a_vendors_length_between_characters(body_for):
    form = body_for("xiaomi", {"title": "🎧" * 30, "body": "字" * 127})
    assert (form["title"], form["description"]) == ("🎧" * 24 + "…", "字" * 127)
    assert body_for("getui", {"body": "字" * 257})["push_message"]["notification"]["body"] == (
        "字" * 255 + "…")


def test_the_time_to_live_is_in_each_vendors_unit_and_within_its_limit(body_for):
    month = {"ttl_ms": 30 * 86400_000}
    assert body_for("fcm", FULL, **month)["message"]["android"]["ttl"] == f"{28 * 86400}s"
    assert body_for("xiaomi", FULL, **month)["time_to_live"] == str(10 * 86400_000)
    assert body_for("getui", FULL, **month)["settings"]["ttl"] == 3 * 86400_000
    assert body_for("jpush", FULL, **month)["options"]["time_to_live"] == 3 * 86400
    assert body_for("huawei", FULL, **month)["message"]["android"]["ttl"] == f"{15 * 86400}s"


def test_an_override_patches_one_vendors_request(sink, body_for):
    message = {"body": "Ring", "overrides": {
        "apns": {"headers": {"apns-push-type": "voip", "apns-collapse-id": None},
                 "payload": {"aps": {"category": "CALL"}, "push_id": None}},
        "xiaomi": {"extra.notify_effect": 3, "extra.web_uri": "https://example.com/?a=b&c"}}}

    assert body_for("apns", message) == {"aps": {"alert": {"body": "Ring"}, "category": "CALL"}}
    headers = sink.pushes()[-1]["headers"]
    assert headers["apns-topic"] == "com.example.app.voip" and "apns-collapse-id" not in headers
    assert body_for("xiaomi", message)["extra.web_uri"] == "https://example.com/?a=b&c"
    assert "CALL" not in json.dumps(body_for("fcm", message))


@pytest.mark.parametrize("provider, message, words", [
    ("apns", {"overrides": {"apns": {"headers": {"apns-topic": "a\r\nb: c"}}}}, "plain value"),
    ("apns", {"overrides": {"apns": {"headers": {"authorization": "x"}}}}, "headers of"),
    ("apns", {"overrides": {"apns": {"aps": {}}}}, "headers and payload"),
    ("apns", {"overrides": {"apsn": {}}}, "name or type"),
    ("apns", {"data": {"aps": 1}}, "aps is Apple's"),
    ("xiaomi", {"title": " ", "body": "\n"}, "needs a title, body"),
    ("apns", {"silent": True}, "a silent message has no"),
    ("apns", {"translations": {"English": {}}}, "must be a locale"),
    ("fcm", {"data": {"from": "x"}}, "reserved"),
    ("fcm", {"overrides": {"fcm": {"topic": "all"}}}, "may not set topic"),
    ("jpush", {"overrides": {"jpush": {"audience": "all"}}}, "may not set audience"),
    ("getui", {"data": {"long": "x" * 3072}}, "which takes 3072"),
])
def test_a_message_that_a_vendor_would_refuse_is_refused_first(lasting_links, provider, message,
                                                               words):
    assert words in lasting_links.order(provider, {"body": "Hi", **message}, tokens=[])["problem"]


def test_the_size_check_is_exact_for_each_translation(sink, lasting_links, body_for):
    body_for("apns", {"body": "x"})
    fitting = "x" * (4096 - sink.pushes()[-1]["size"] + 1)

    body_for("apns", {"body": "x", "translations": {"de": {"body": fitting}}}, locale="de_AT")
    assert sink.pushes()[-1]["size"] == 4096
    refused = lasting_links.order(
        "apns", {"body": "x", "translations": {"de": {"body": fitting + "x"}}}, job=42, tokens=[])
    assert refused["problem"] == (
        "the message in locale de is 4097 bytes for provider apns, which takes 4096")


@pytest.mark.parametrize("provider, settings", [
    ("apns", "key_id = WRONGKEY01"), ("apns", "team_id = WRONGTEAM1"), ("xiaomi", "secret = no"),
    ("xiaomi", "package = com.example.other"), ("getui", "secret = no"), ("jpush", "secret = no"),
    ("huawei", "secret = no"), ("webhook", "secret = no"),
])
def test_the_sink_refuses_wrong_credentials(sink, new_links, provider, settings):
    assert new_links(f"[provider.{provider}]\n{settings}").kinds(provider, [TOKEN]) == ["config"]
    assert sink.count() == 0


@pytest.mark.parametrize("provider, patch", [
    ("apns", {"headers": {"apns-priority": "7"}}),
    ("apns", {"headers": {"apns-push-type": "background", "apns-priority": "10"}}),
    ("apns", {"headers": {"apns-id": "not-a-uuid"}}),
    ("fcm", {"data": {"number": 1}}),
    ("fcm", {"android": {"ttl": 600}}),
    ("fcm", {"colour": "red"}),
    ("xiaomi", {"title": "x" * 50}),
    ("getui", {"push_message": {"transmission": "as well"}}),
    ("jpush", {"colour": "red"}),
    ("huawei", {"android": {"notification": {"click_action": None}}}),
])
def test_the_sink_refuses_what_the_vendor_would(sink, lasting_links, provider, patch):
    message = {"body": "Hi", "overrides": {provider: patch}}
    assert lasting_links.kinds(provider, [TOKEN], message) == ["payload"]
    assert len(sink.refusals()) == 1
