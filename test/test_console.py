"""The console's server side: who gets in, what each role may do, and what is recorded."""

import json
import re
import signal

import pytest
from console_driver import API, new_operator, operator_path, sign_in, try_sign_in
from harness import unique, wait_until
from push_kit import bind, finish


@pytest.fixture(scope="module")
def stack(new_module_stack):
    return new_module_stack("[api]\ncors_origins = *\n")


@pytest.fixture(scope="module")
def admin(stack):
    return sign_in(stack)


def audit(admin, **wanted):
    entries = admin.get(f"{API}/audit", limit=100)["data"]
    return [entry for entry in entries if wanted.items() <= entry.items()]


def test_pages_come_with_a_strict_policy_and_load_nothing_from_elsewhere(stack):
    assert stack.anonymous.get("/admin").expect(308).headers["Location"] == "/admin/"
    page = stack.anonymous.get("/admin/").expect(200)

    policy = page.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy and "*" not in policy
    links = re.findall(r'(?:src|href)="([^"]+)"', page.body.decode())
    assert "chart.min.js" in links
    for link in links:
        tag = stack.anonymous.get(f"/admin/{link}").expect(200).headers["ETag"]
        stack.anonymous.get(f"/admin/{link}", headers={"If-None-Match": tag}).expect(304)
    for path in ["/admin/nothing.js", "/admin/tsconfig.json", "/admin/0005_admin.sql"]:
        stack.anonymous.get(path).expect(404, "not_found")


def test_the_cookie_is_out_of_reach_of_scripts_and_other_sites(stack):
    password = stack.env["BELFRY_ADMIN_PASSWORD"]

    plain = try_sign_in(stack, " Admin ", password).expect(201)
    behind_tls = try_sign_in(stack, "admin", password, Origin="https://console.example")

    assert (plain["name"], plain["role"]) == ("admin", "admin")
    assert plain.headers["Set-Cookie"].endswith("; Path=/admin/api; HttpOnly; SameSite=Strict")
    assert behind_tls.headers["Set-Cookie"].endswith("; Secure")


def test_only_a_console_session_opens_the_console_and_it_opens_nothing_else(stack, admin):
    name, token = admin.headers["Cookie"].split("=")
    forged = stack.client(headers={"Cookie": f"{name}={token[:-8]}AAAAAAAA"})

    for caller in [stack.anonymous, stack.server, stack.signup(), forged]:
        for path in ["/session", "/v1/items", "/v1/status", "/keys"]:
            caller.get(API + path).expect(401, "unauthenticated")
    admin.get("/v1/reports").expect(401)
    stack.client(token).get("/v1/reports").expect(401)

    reply = admin.get(f"{API}/v1/items", headers={"Origin": "https://other.example"}).expect(200)
    assert "Access-Control-Allow-Origin" not in reply.headers
    assert reply.headers["Cache-Control"] == "no-store"


def test_a_change_needs_the_sessions_own_csrf_token(stack, admin):
    user = stack.user()
    path = f"{API}/v1/users/{user.id}/ban"

    for token in ["", "signed-out", sign_in(stack).headers["X-CSRF-Token"]]:
        admin.put(path, headers={"X-CSRF-Token": token}).expect(403, field="X-CSRF-Token")
    stack.anonymous.post(f"{API}/session", {"name": "admin", "password": admin.password}).expect(
        403, field="X-CSRF-Token")

    assert stack.server.get(f"/v1/users/{user.id}")["banned"] is False


def test_guessing_is_throttled_alike_for_known_and_unknown_names(stack, admin):
    victim = new_operator(admin, "viewer")

    for name in [victim.name, unique()]:
        replies = [try_sign_in(stack, name, f"guess {n}") for n in range(6)]
        assert [reply.status for reply in replies] == [401] * 5 + [429]
        assert replies[0].json["detail"] == "the name or the password is wrong"
    try_sign_in(stack, victim.name.upper(), victim.password).expect(429)

    sign_in(stack)
    assert len(audit(admin, operator=victim.name, action="startSession", status=401)) == 5


def changes_let_through(operator):
    """Tries every route of the API that is not a GET. No id exists, so nothing is changed."""
    passed = set()
    for path, methods in operator.stack.anonymous.get("/v1/openapi.json")["paths"].items():
        for method in methods.keys() - {"get", "parameters"}:
            reply = operator.request(method.upper(), API + re.sub(r"\{\w+\}", "1", path))
            if reply.status != 403:
                passed.add(methods[method]["operationId"])
    return passed


def test_each_role_can_change_only_what_is_listed_for_it(admin):
    viewer, operator = new_operator(admin, "viewer"), new_operator(admin, "operator")
    moderation = {"fileReport", "takeItemDown", "restoreItem", "takeCommentDown", "ban", "unban"}
    pushing = {"estimatePush", "sendTestPush", "sendPush", "pausePush", "resumePush", "cancelPush",
               "saveAudience", "deleteAudience"}

    assert changes_let_through(viewer) == set()
    assert changes_let_through(operator) == moderation | pushing | {"startDeviceReport"}
    for caller in [viewer, operator]:
        for path in ["/operators", "/keys", "/audit"]:
            caller.get(API + path).expect(403)
        caller.post(f"{API}/keys", {"name": "mine", "scopes": ["write"]}).expect(403)
        caller.post(f"{API}/operators", {"name": unique(), "role": "admin"}).expect(403)
        caller.patch(operator_path(caller.name), {"role": "admin"}).expect(403)
        caller.post(operator_path("admin") + "/password").expect(403)
        caller.delete(operator_path("admin")).expect(403)


def test_an_operator_cannot_act_as_a_user(stack, admin):
    user = stack.user()

    assert admin.get(f"{API}/v1/users/me", headers={"Belfry-User": user.id}).status >= 400


def test_no_role_sees_a_whole_device_token(stack, admin):
    user = stack.user()
    device = bind(user)

    shown, = admin.get(f"{API}/v1/devices", user=user.id)["data"]

    assert shown["token"] == "…" + device["token"][-6:]
    assert shown["device_id"] == device["device_id"] and "secret" not in shown
    for path in [f"/v1/devices/{device['device_id']}", f"/v1/users/{user.id}/export"]:
        admin.get(API + path).expect(403)


def test_a_send_that_is_repeated_goes_once_and_its_long_list_stays_out_of_the_log(stack, admin):
    user = stack.user()
    token = bind(user)["token"]
    push = {"audience": {"users": [user.id, *(f"ext:nobody-{n}" for n in range(1000))]},
            "message": {"title": "Once"}}

    first, again = [admin.post(f"{API}/v1/pushes", push, headers={"Idempotency-Key": token})
                    for _ in range(2)]

    assert first["id"] == again["id"]
    finish(stack, first)
    assert len(stack.sink.pushes(token)) == 1
    entry = audit(admin, action="sendPush", subject=first["id"], status=202)[0]
    assert entry["input"]["message"] == {"title": "Once"}
    assert re.fullmatch(r"\(\d+ bytes\)", entry["input"]["audience"])


def test_a_new_role_a_reset_and_a_removal_hold_at_once(stack, admin):
    operator = new_operator(admin, "admin")
    path = operator_path(operator.name)

    admin.patch(path, {"role": "viewer"}).expect(204)
    operator.get(f"{API}/keys").expect(403)

    password = admin.post(f"{path}/password")["secret"]
    operator.get(f"{API}/session").expect(401)
    try_sign_in(stack, operator.name, operator.password).expect(401)
    operator = sign_in(stack, operator.name, password)

    admin.delete(path).expect(204)
    operator.get(f"{API}/session").expect(401)
    try_sign_in(stack, operator.name, password).expect(401)


def test_the_last_admin_stays(admin):
    admin.patch(operator_path("admin"), {"role": "viewer"}).expect(409, "conflict")
    admin.delete(operator_path("admin")).expect(409, "conflict")


def test_names_are_unique_in_any_case_and_fit_a_path(stack, admin):
    def create(name):
        return admin.post(f"{API}/operators", {"name": name, "role": "viewer"})

    sign_in(stack, "ÉQUIPE 运营", create("Équipe 运营")["secret"])
    create("équipe 运营").expect(409, "taken", "name")
    for name in ["", " ", "..", "a/b", "a\x1b[2J", "x" * 61]:
        create(name).expect(400, "invalid_field", "name")
    admin.delete(operator_path("Équipe 运营")).expect(204)


def test_a_new_password_ends_the_other_sessions_and_signing_out_ends_this_one(stack, admin):
    here = new_operator(admin, "viewer")
    elsewhere = sign_in(stack, here.name, here.password)

    def change(current, new):
        return here.put(f"{API}/password", {"current_password": current, "password": new})

    change("not this", "a new password").expect(401, "wrong_password", "current_password")
    change(here.password, "short").expect(400, "invalid_field", "password")
    change(here.password, "a new password").expect(204)

    elsewhere.get(f"{API}/session").expect(401)
    assert "Max-Age=0" in here.delete(f"{API}/session").expect(204).headers["Set-Cookie"]
    here.get(f"{API}/session").expect(401)
    sign_in(stack, here.name, "a new password")


def test_a_session_expires(stack, admin):
    operator = new_operator(admin, "viewer")

    stack.sql("UPDATE operator_sessions SET expires_at = expires_at - 12 * 3600e6 WHERE "
              "operator_id = (SELECT id FROM operators WHERE name = %s)", operator.name)

    operator.get(f"{API}/session").expect(401)


def test_a_key_has_its_scopes_until_it_is_revoked(stack, admin):
    name = unique()
    admin.post(f"{API}/keys", {"name": name, "scopes": []}).expect(400, field="scopes")
    key = stack.client(admin.post(f"{API}/keys", {"name": name, "scopes": ["moderate"]})["secret"])

    key.get("/v1/reports").expect(200)
    key.get("/v1/items").expect(403)
    listed, = [each for each in admin.get(f"{API}/keys")["data"] if each["name"] == name]
    assert listed["scopes"] == ["moderate"] and key.token not in json.dumps(listed)

    admin.delete(f"{API}/keys/{listed['id']}").expect(204)
    key.get("/v1/reports").expect(401)


def test_the_audit_log_has_each_change_with_its_outcome(stack, admin):
    operator, user = new_operator(admin, "operator"), stack.user()
    report = stack.user().post("/v1/reports", {"user": user.id})["id"]

    operator.get(f"{API}/v1/users/{user.id}").expect(200)
    operator.put(f"{API}/v1/users/{user.id}/ban").expect(204)
    operator.patch(f"{API}/v1/reports/{report}", {"state": "upheld"}).expect(200)
    operator.patch(f"{API}/v1/reports/%FF", b"{not json").expect(400)
    operator.put(f"{API}/v1/items/1/takedown").expect(404)

    assert [(entry["action"], entry["subject"], entry["input"], entry["status"], entry["address"])
            for entry in audit(admin, operator=operator.name)] == [
        ("takeItemDown", "1", None, 404, "127.0.0.1"),
        ("fileReport", None, None, 400, "127.0.0.1"),
        ("fileReport", report, {"state": "upheld"}, 200, "127.0.0.1"),
        ("ban", user.id, None, 204, "127.0.0.1"),
        ("startSession", None, None, 201, "127.0.0.1"),
    ]
    assert len(admin.scroll(f"{API}/audit", limit=7)) == stack.sql_value(
        "SELECT COUNT(*) FROM audit_entries")


def test_old_entries_are_pruned_when_the_pool_starts(stack, admin):
    for entry, days in [(1, 401), (2, 399)]:
        stack.sql("INSERT INTO audit_entries (id, created_at, action) "
                  "VALUES (%s, (UNIX_TIMESTAMP() - %s * 86400) * 1000000, 'ban')", entry, days)

    stack.kill("admin", signal.SIGTERM)

    wait_until(lambda: stack.sql("SELECT id FROM audit_entries WHERE id < 3") == [(2,)])
    wait_until(lambda: admin.get(f"{API}/session").status == 200)


def test_a_change_that_cannot_be_recorded_is_not_made(stack, admin):
    user = stack.user()

    stack.sql("RENAME TABLE audit_entries TO audit_aside")
    try:
        admin.put(f"{API}/v1/users/{user.id}/ban").expect(500)
    finally:
        stack.sql("RENAME TABLE audit_aside TO audit_entries")
        stack.server_errors.clear()

    assert stack.server.get(f"/v1/users/{user.id}")["banned"] is False


def test_the_command_line_lets_an_operator_back_in(stack, admin):
    forgetful, rescuer = new_operator(admin, "operator"), unique()

    again = sign_in(stack, forgetful.name,
                    stack.cli("operators", "reset", forgetful.name).stdout.strip())
    made = sign_in(stack, rescuer, stack.cli("operators", "reset", rescuer).stdout.strip())

    forgetful.get(f"{API}/session").expect(401)
    assert (again.get(f"{API}/session")["role"], made.get(f"{API}/session")["role"]) == (
        "operator", "admin")
    assert re.search(rf"^admin .*Z  {rescuer}$", stack.cli("operators", "list").stdout, re.M)
    assert audit(admin, operator=None, action="resetOperatorPassword", subject=forgetful.name)
    admin.delete(operator_path(rescuer)).expect(204)


def test_while_mysql_is_down_a_live_session_sees_the_status_and_nothing_else(stack, admin):
    leaving, left, removed = [new_operator(admin, "viewer") for _ in range(3)]
    left.delete(f"{API}/session").expect(204)
    admin.delete(operator_path(removed.name)).expect(204)

    with stack.down("mysql"):
        wait_until(lambda: {"name": "mysql", "node": None, "up": False}
                   in admin.get(f"{API}/v1/status")["dependencies"])
        assert admin.get(f"{API}/session")["role"] == "viewer"
        for path in ["/keys", "/v1/items"]:
            admin.get(API + path).expect(503)
        leaving.get(f"{API}/v1/status").expect(200)
        leaving.delete(f"{API}/session").expect(503)
        for caller in [leaving, left, removed]:
            caller.get(f"{API}/v1/status").expect(503)
        stack.anonymous.get(f"{API}/v1/status").expect(401)

    wait_until(lambda: admin.get(f"{API}/session")["role"] == "admin")


def test_no_secret_reaches_a_log(stack, admin):
    operator, marker = new_operator(admin, "viewer"), unique()
    key = admin.post(f"{API}/keys", {"name": "logged", "scopes": ["read"]})["secret"]
    try_sign_in(stack, "a password for a name", operator.password).expect(401)
    operator.put(f"{API}/password",
                 {"current_password": operator.password, "password": "a fresh password"}).expect()
    admin.get(f"{API}/session", headers={"User-Agent": marker})
    wait_until(lambda: marker in stack.all_log_text())

    text = stack.all_log_text() + json.dumps(admin.scroll(f"{API}/audit"))

    for secret in [admin.password, operator.password, "a fresh password", "a password for a name",
                   key, admin.headers["X-CSRF-Token"], admin.headers["Cookie"].split("=")[1]]:
        assert secret not in text
