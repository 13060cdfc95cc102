"""Signing up and in, passwords, server keys and external ids."""

import base64
from concurrent.futures import ThreadPoolExecutor

from harness import unique, wait_until

NEW_PASSWORD = "another long password"


def sign_in(stack, handle, password):
    return stack.anonymous.post("/v1/sessions", {"handle": handle, "password": password})


def second_session(stack, user):
    return stack.client(sign_in(stack, user.handle.upper(), user.password).expect(201)["token"])


def is_signed_in(client):
    return {200: True, 401: False}[client.get("/v1/users/me").status]


def test_signing_out_ends_one_session_or_all(stack):
    user = stack.signup()
    second, third = second_session(stack, user), second_session(stack, user)

    user.delete("/v1/sessions/current").expect(204)
    assert list(map(is_signed_in, [user, second, third])) == [False, True, True]

    second.delete("/v1/sessions").expect(204)
    assert not is_signed_in(second) and not is_signed_in(third)


def test_secrets_are_stored_only_as_hashes(stack):
    user = stack.signup(password="a password to look for")

    stored = repr([stack.sql(f"SELECT * FROM {table}")
                   for table in ("users", "passwords", "sessions", "server_keys", "receipts")])

    for text in user.password, user.token[3:], stack.server.token[3:]:
        assert text not in stored + stack.all_log_text()


def test_one_of_two_handles_that_differ_in_case_wins(stack):
    handle = unique("Mia")

    def sign_up(spelling):
        return stack.anonymous.post("/v1/users", {"handle": spelling, "password": NEW_PASSWORD})

    with ThreadPoolExecutor(2) as pool:
        replies = sorted(pool.map(sign_up, [handle, handle.lower()]), key=lambda r: r.status)

    replies[0].expect(201)
    replies[1].expect(409, "taken", "handle")
    stack.signup().patch("/v1/users/me", {"handle": handle.upper()}).expect(409, "taken", "handle")


def test_wrong_passwords_are_throttled_alike_for_known_and_unknown_handles(stack):
    user = stack.signup()
    for _ in range(12):
        sign_in(stack, user.handle, user.password).expect(201)

    known, unknown = ([sign_in(stack, handle, "wrong") for _ in range(11)]
                      for handle in (user.handle, unique()))

    assert [reply.json for reply in known] == [reply.json for reply in unknown]
    assert [reply.status for reply in known] == [401] * 10 + [429]
    assert int(sign_in(stack, user.handle, user.password).expect(429).headers["Retry-After"]) > 1


def test_changing_the_password_ends_the_other_sessions(stack):
    user = stack.signup()
    other = second_session(stack, user)
    change = {"current_password": user.password, "password": NEW_PASSWORD}

    user.post("/v1/password-changes", {**change, "current_password": "no"}).expect(
        401, "wrong_password", "current_password")
    for _ in range(2):
        user.post("/v1/password-changes", change, headers={"Idempotency-Key": "k"}).expect(204)
    user.post("/v1/password-changes", {"current_password": NEW_PASSWORD, "password": "a third one"},
              headers={"Idempotency-Key": "k"}).expect(422)

    assert is_signed_in(user) and not is_signed_in(other)
    sign_in(stack, user.handle, user.password).expect(401)
    sign_in(stack, user.handle, NEW_PASSWORD).expect(201)


def test_a_reset_code_works_once_and_only_the_latest_does(stack):
    user = stack.signup()
    old, code = (stack.server.post(f"/v1/users/{user.id}/reset-codes")["code"] for _ in range(2))

    def reset(code):
        return stack.anonymous.post("/v1/password-resets", {"code": code, "password": NEW_PASSWORD})

    for wrong in old, "br_made_up", user.token:
        reset(wrong).expect(401, "wrong_password", "code")
    assert is_signed_in(stack.client(reset(code).expect(201)["token"]))
    assert not is_signed_in(user)
    reset(code).expect(401)
    sign_in(stack, user.handle, NEW_PASSWORD).expect(201)


def test_sessions_and_codes_expire_and_sign_up_can_be_closed(new_stack):
    stack = new_stack("[accounts]\nsession_lifetime = 1s\nreset_lifetime = 1s\nsign_up = no")
    account = {"handle": "mia", "password": NEW_PASSWORD}

    stack.anonymous.post("/v1/users", account).expect(403)
    made = stack.server.post("/v1/users", account).expect(201)
    code = stack.server.post(f"/v1/users/{made['user']['id']}/reset-codes")["code"]
    user = stack.client(sign_in(stack, **account)["token"])

    wait_until(lambda: not is_signed_in(user))
    stack.anonymous.post("/v1/password-resets", {"code": code, "password": "x" * 8}).expect(401)


def test_a_key_is_made_listed_and_revoked(stack):
    name = unique("key")
    token = stack.cli("keys", "create", name, "--scopes", "read,push").stdout.strip()
    key, user = stack.client(token), stack.user()
    basic = {"Authorization": "Basic " + base64.b64encode(f"any:{token}".encode()).decode()}

    key.get(f"/v1/users/{user.ext}").expect(200)
    stack.anonymous.get(f"/v1/users/{user.ext}", headers=basic).expect(200)
    assert "write" in key.patch(f"/v1/users/{user.id}", {}).expect(403).json["detail"]

    def listed():
        lines = stack.cli("keys", "list").stdout.splitlines()
        return next(line.split() for line in lines if name in line)

    assert (listed()[1], listed()[3]) == ("active", "read,push")
    stack.cli("keys", "revoke", listed()[0])
    key.get(f"/v1/users/{user.id}").expect(401)
    assert listed()[1] == "revoked"
    stack.cli("keys", "create", name, status=2)
    stack.cli("keys", "revoke", "5", status=1)


def test_a_bad_credential_is_never_taken_for_none(stack):
    for header in "Bearer bk_x", "Bearer bs_x", "Bearer a.b.c", "Bearer", "Basic eDp5", "Token x":
        reply = stack.anonymous.get("/v1/items", headers={"Authorization": header}).expect(401)
        assert reply.headers["WWW-Authenticate"] == "Bearer"
    stack.client("bk_x").post("/v1/sessions", {"handle": "a", "password": "b"}).expect(
        401, "unauthenticated")


def test_external_ids_are_exact_and_private(stack):
    name = unique("abc")
    users = [stack.user(spelling) for spelling in (name, name.upper())]
    odd = stack.server.patch(f"/v1/users/ext:{name}%20%2F%3F%F0%9F%8E%A7", {}).json
    client = stack.signup()

    assert len({users[0].id, users[1].id, odd["id"]}) == 3 and odd["external_id"] == name + " /?🎧"
    assert "external_id" not in client.get(f"/v1/users/{users[0].id}").json
    assert client.get(f"/v1/users/ext:{name}").expect(404).json == \
        client.get("/v1/users/ext:nobody").json
    client.put(f"/v1/users/ext:{unique()}/follow").expect(404)
    stack.server.get(f"/v1/users/ext:{unique()}").expect(404)
    client.get("/v1/feed", headers={"Belfry-User": users[0].id}).expect(403)
    stack.server.get("/v1/feed").expect(400, "missing_field", "Belfry-User")


def test_a_refused_write_creates_no_user(stack):
    ghost = f"ext:{unique()}"

    stack.server.acting_as(ghost).post("/v1/items", {}).expect(400)

    stack.server.get(f"/v1/users/{ghost}").expect(404)
    stack.server.acting_as("77").post("/v1/items", {"title": "t"}).expect(404, field="Belfry-User")


def test_parallel_writes_create_an_unknown_user_once(stack):
    acting = stack.server.acting_as(f"ext:{unique()}")

    with ThreadPoolExecutor(8) as pool:
        items = list(pool.map(lambda _: acting.post("/v1/items", {"title": "t"}), range(8)))

    assert len({item["author"]["id"] for item in items}) == 1
