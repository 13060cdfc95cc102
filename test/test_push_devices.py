"""Binding devices: who may change them, and what becomes of their tokens and users."""

import concurrent.futures
import hashlib

import pytest

from harness import unique, wait_until
from push_kit import bind, import_devices, instant, new_token


def find(stack, **query):
    return stack.server.get("/v1/devices", **query)["data"]


def current(stack, device):
    return stack.server.get(f"/v1/devices/{device['device_id']}").expect().json


def test_a_device_is_found_by_its_id_user_and_token(stack):
    user = stack.user()
    token = new_token()
    device = bind(user, token=token.upper(), platform="iOS", locale="ZH_hant_tw",
                  timezone="Asia/Taipei", tags=["beta", "vip", "beta"], app_version="6.3")
    assert device.pop("secret")
    assert (device["user"], device["token"], device["reachable"]) == (user.id, token, True)
    assert (device["platform"], device["locale"]) == ("ios", "zh-Hant-TW")
    assert device["tags"] == ["beta", "vip"]
    for query in {"user": user.ext}, {"token": token.upper()}, {"device": device["device_id"]}:
        assert find(stack, **query) == [device]
    assert find(stack, user="ext:nobody-at-all") == []


def test_omitted_fields_are_kept_and_null_signs_out(stack):
    user = stack.signup()
    device = bind(user, locale="en")
    path = f"/v1/devices/{device['device_id']}"
    again = user.put(path, {"app_version": "7"}).json
    assert "secret" not in again and again["bound_at"] >= device["bound_at"]
    assert (again["token"], again["locale"], again["app_version"]) == (device["token"], "en", "7")
    assert stack.anonymous.put(path, {"token": device["token"]})["user"] == user.id
    assert user.put(path, {"user": None})["user"] is None
    assert find(stack, user=user.id) == []


def test_push_off_is_recorded_without_a_token(stack):
    path = f"/v1/devices/{unique()}"
    stack.anonymous.put(path, {}).expect(400, "missing_field", "token")
    device = stack.anonymous.put(path, {"push_enabled": False}).json
    assert (device["push_enabled"], device["reachable"]) == (False, False)
    on = {"push_enabled": True, "provider": "apns", "token": new_token()}
    assert stack.anonymous.put(path, {**on, "secret": device["secret"]})["reachable"]


def test_changing_a_known_device_takes_a_proof(stack):
    owner, stranger = stack.signup(), stack.signup()
    device = bind(owner)
    path = f"/v1/devices/{device['device_id']}"
    for client in stack.anonymous, stranger:
        for body in {}, {"token": new_token()}, {"secret": bind(client)["secret"]}:
            client.put(path, {"locale": "fr", **body}).expect(403, "forbidden")
            client.delete(path, body).expect(403, "forbidden")
    stranger.get(path).expect(404)
    assert current(stack, device)["locale"] is None

    stack.server.put(path, {"locale": "de"}).expect(200)
    stack.anonymous.put(path, {"secret": device["secret"], "token": new_token()}).expect(200)
    assert stranger.put(path, {"token": owner.get(path)["token"]})["user"] == stranger.id
    owner.put(path, {}).expect(403)
    for _ in range(2):
        stack.anonymous.delete(path, {"secret": device["secret"]}).expect(204)
    stack.server.get(path).expect(404)


def test_an_earlier_holder_of_the_secret_cannot_divert_a_users_pushes(stack):
    first, user = bind(stack.anonymous), stack.user()
    bind(user, first["device_id"], tags=["private"])
    told = stack.anonymous.put(f"/v1/devices/{first['device_id']}", {"secret": first["secret"]})
    assert (told["user"], told["token"], told["tags"]) == (None, None, [])
    assert current(stack, first)["user"] == user.id
    assert bind(stack.anonymous, first["device_id"], secret=first["secret"])["user"] is None


def test_only_a_server_names_the_user_or_the_time(stack):
    user, other = stack.signup(), stack.signup()
    body = {"provider": "apns", "token": new_token()}
    for client in user, stack.anonymous:
        for named in other.id, "ext:nobody", "12345":
            client.put(f"/v1/devices/{unique()}", {**body, "user": named}).expect(403, field="user")
    user.put(f"/v1/devices/{unique()}", {**body, "bound_at": instant()}).expect(403)
    assert bind(user, user="me")["user"] == user.id
    assert bind(stack.server, user=f"ext:{unique()}")["user"]


@pytest.mark.parametrize("field, value", [
    ("provider", "pigeon"), ("token", "not hex"), ("timezone", "Mars/Olympus"),
    ("timezone", "../../etc/passwd"), ("locale", "%"), ("platform", "a'b"),
    ("bound_at", "2999-01-01T00:00:00Z"), ("device_id", "another"),
])
def test_a_bad_field_is_named_and_changes_nothing(stack, field, value):
    path = f"/v1/devices/{unique()}"
    body = {"provider": "apns", "token": new_token(), field: value}
    stack.server.put(path, body).expect(400, "invalid_field", field)
    stack.server.get(path).expect(404)


def test_a_token_belongs_to_one_device_however_binds_race(stack):
    token = new_token()
    with concurrent.futures.ThreadPoolExecutor(12) as pool:
        devices = list(pool.map(lambda _: bind(stack.anonymous, token=token), range(36)))
    states = sorted(current(stack, device)["token_state"] for device in devices)
    assert states == ["live"] + ["moved"] * 35


def test_a_client_can_bind_only_so_many_devices(stack):
    user = stack.signup()
    own = bind(user)
    stack.sql("UPDATE users SET external_id = %s WHERE id = %s", user.handle, user.id)
    import_devices(stack, [{"device_id": f"{user.handle}-{i}", "push_enabled": "no",
                            "user": user.handle} for i in range(999)])
    user.put(f"/v1/devices/{unique()}", {"push_enabled": False}).expect(409, "limit_reached")
    user.put(f"/v1/devices/{own['device_id']}", {"locale": "en"}).expect(200)
    rows = stack.server.scroll("/v1/devices", user=user.id, limit=100, check=False)
    assert len({row["device_id"] for row in rows}) == len(rows) == 1000


def test_a_token_is_found_and_retired_in_any_spelling_that_binds_it(stack):
    token = new_token()
    spelled = f"<{token[:8].upper()} {token[8:]}>"
    device = bind(stack.server, token=spelled)
    assert [found["device_id"] for found in find(stack, token=spelled)] == [device["device_id"]]
    assert stack.server.post("/v1/devices/retire", {"tokens": [spelled]})["retired"] == 1


def test_a_cursor_of_devices_or_topics_works_only_for_its_user(stack):
    user, other = stack.user(), stack.user()
    for topic in "a", "b":
        bind(user)
        user.put(f"/v1/users/me/topics/{topic}").expect(204)

    cursor = stack.server.get("/v1/devices", user=user.id, limit=1)["next"]
    stack.server.get("/v1/devices", user=other.id, cursor=cursor).expect(400)
    cursor = user.get("/v1/users/me/topics", limit=1)["next"]
    assert [row["topic"] for row in user.get("/v1/users/me/topics", cursor=cursor)["data"]] == ["b"]
    other.get("/v1/users/me/topics", cursor=cursor).expect(400)


def test_a_topic_that_was_left_leaves_no_row(stack):
    user, topic = stack.user(), unique()
    key = int.from_bytes(hashlib.sha256(topic.encode()).digest()[:8], "little") | 1 << 63
    for method, rows in ("PUT", 1), ("DELETE", 0):
        user.request(method, f"/v1/users/me/topics/{topic}").expect(204)
        assert stack.sql_value("SELECT COUNT(*) FROM push_tallies WHERE subject = %s", key) == rows


def test_a_retired_token_is_dead_until_bound_again(stack):
    device = bind(stack.anonymous)
    body = {"tokens": [device["token"], new_token()]}
    assert [stack.server.post("/v1/devices/retire", body)["retired"] for _ in range(2)] == [1, 0]
    assert not current(stack, device)["reachable"]
    assert bind(stack.anonymous, device["device_id"], token=device["token"])["reachable"]


def test_ending_a_session_unbinds_only_its_own_devices(stack):
    first = stack.signup()
    signed_in = stack.anonymous.post("/v1/sessions",
                                     {"handle": first.handle, "password": first.password})
    phone, tablet = bind(first), bind(stack.client(signed_in["token"]))
    first.delete("/v1/sessions/current").expect()
    wait_until(lambda: current(stack, phone)["user"] is None)
    assert current(stack, phone)["reachable"] and current(stack, tablet)["user"] == first.id


def test_deleting_an_account_forgets_its_devices_topics_and_preferences(stack):
    user, topic = stack.user(), unique()
    device = bind(user)
    user.put(f"/v1/users/me/topics/{topic}").expect(204)
    user.patch("/v1/users/me/push-preferences", {"quiet_hours": "22:00-07:00"}).expect()
    stack.server.delete(f"/v1/users/{user.id}").expect()
    wait_until(lambda: not find(stack, token=device["token"]))
    assert stack.server.get(f"/v1/topics/{topic}")["subscribers"] == 0
    assert not stack.sql("SELECT 1 FROM push_preferences WHERE user_id = %s", user.id)


@pytest.mark.parametrize("dated", [{}, {"bound_at": "2020-01-01T00:00:00Z"}])
def test_an_older_dump_never_replaces_a_live_bind(stack, dated):
    user = stack.user()
    device = bind(user)
    del device["secret"]
    row = {"provider": "apns", "user": unique(), **dated}
    fresh = {**row, "device_id": unique(), "token": new_token()}
    rows = [{**row, "device_id": unique(), "token": device["token"]},
            {**row, "device_id": device["device_id"], "token": new_token()}, fresh]
    import_devices(stack, rows)
    assert find(stack, token=device["token"]) == [device]
    assert [found["token"] for found in find(stack, user=f"ext:{row['user']}")] == [fresh["token"]]

    stack.server.post("/v1/devices/retire", {"tokens": [fresh["token"]]}).expect()
    before = current(stack, fresh)
    import_devices(stack, rows)
    assert current(stack, fresh) == before and not before["reachable"]
