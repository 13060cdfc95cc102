"""
What a release stored, and what it answered from that. Run as a program, it records both for the
binary under test in test/released/. See docs/development.md.
"""

import base64
import json
import tempfile

from console_driver import sign_in
from harness import Stack, wait_until
from harness.media import ready_media
from harness.stack import PASSWORD, ROOT, run_belfry
from push_kit import bind, send

FOLDER = ROOT / "test" / "released"

# Nothing in a record may expire, however long ago it was made.
SETTINGS = """
[belfry]
secret = the secret of every recorded release
[accounts]
session_lifetime = 36500d
[push]
keep = 36500d
on_item = no
on_comment = no
on_follow = no
on_like = no
"""


def fill_content(stack, host, fan):
    """Returns the paths that show it to `fan`."""
    media = ready_media(host)
    group = host.post("/v1/groups", {"name": "A show"})["id"]
    item = host.post("/v1/items", {"title": "第一集 🔔", "media": media, "group": group,
                                   "custom": {"season": 1}})["id"]
    host.post("/v1/items", {"title": "For followers", "visibility": "followers"}).expect()

    for path in [f"users/{host.id}/follow", f"items/{item}/like", f"groups/{group}/members/me",
                 f"groups/{group}/visit", f"users/{stack.user('blocked').id}/block",
                 f"users/{stack.user('muted').id}/mute", "users/me/topics/news"]:
        fan.put(f"/v1/{path}").expect()
    comment = fan.post(f"/v1/items/{item}/comments", {"body": "A comment"})["id"]
    host.post(f"/v1/items/{item}/comments", {"body": "A reply", "parent": comment}).expect()
    fan.post("/v1/reports", {"item": item, "reason": "A reason"}).expect()
    wait_until(lambda: fan.get("/v1/inbox")["data"])

    mine = ["", "/following", "/likes", "/groups", "/comments", "/blocks", "/mutes", "/topics"]
    return item, ["/v1/feed", "/v1/inbox", "/v1/items", f"/v1/items/{item}/comments",
                  f"/v1/items/{item}/likes", f"/v1/comments/{comment}/replies",
                  f"/v1/groups/{group}/items", f"/v1/groups/{group}/members",
                  f"/v1/users/{host.id}/followers", *(f"/v1/users/me{rest}" for rest in mine)]


def fill_departure(host, fan):
    """Returns the path by which `fan` can no longer add `host` to a group."""
    group = fan.post("/v1/groups", {"name": "A circle", "visibility": "private"})["id"]
    path = f"/v1/groups/{group}/members/{host.id}"
    fan.put(path).expect()
    host.delete(path).expect()
    fan.put(path).expect(403)
    return path


def fill_push(stack, fan):
    """Returns the paths that show it to the server key."""
    bind(fan, "a-phone", locale="zh-CN", tags=["beta"])
    fan.patch("/v1/users/me/push-preferences", {"quiet_hours": "22:00-07:00"}).expect()
    stack.server.put("/v1/audiences/news", {"topic": "news"}).expect()
    job = send(stack, {"topic": "news"}, category="transactional")["id"]
    stack.server.post("/v1/devices/reports").expect(202)
    wait_until(lambda: stack.server.get("/v1/devices/reports/latest")["finished"])
    return ["/v1/devices/reports/latest", "/v1/devices/a-phone", "/v1/audiences",
            "/v1/topics/news", f"/v1/pushes/{job}", f"/v1/pushes/{job}/trace?user={fan.id}",
            f"/v1/users/{fan.id}/pushes", f"/v1/users/{fan.id}/push-preferences"]


def literal(connection, value):
    return f"X'{value.hex()}'" if isinstance(value, bytes) else connection.escape(value)


def dump(stack):
    statements = []
    with stack.connect() as connection, connection.cursor() as cursor:
        cursor.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT")
        for table, in stack.sql("SHOW TABLES"):
            statements.append(" ".join(stack.sql(f"SHOW CREATE TABLE {table}")[0][1].split()))
            cursor.execute(f"SELECT * FROM {table}")
            for row in cursor.fetchall():
                values = ", ".join(literal(connection, value) for value in row)
                statements.append(f"INSERT INTO {table} VALUES ({values})")
    return statements


def record(stack):
    host, fan = stack.signup("host"), stack.signup("fan")
    item, fans_paths = fill_content(stack, host, fan)
    paths = {fan.token: fans_paths, stack.server.token: ["/v1/reports", *fill_push(stack, fan)]}
    media = stack.dir / "media"
    return {
        "user": {"handle": "fan", "password": PASSWORD},
        "admin_password": sign_in(stack).password,
        "playable": item,
        "forbidden_puts": {fan.token: fill_departure(host, fan)},
        "replies": {token: {path: stack.client(token).get(path).expect(200).json for path in each}
                    for token, each in paths.items()},
        "files": {str(path.relative_to(media)): base64.b64encode(path.read_bytes()).decode()
                  for path in media.rglob("*") if path.is_file()},
        "statements": dump(stack),
    }


def main():
    version = run_belfry("--version").stdout.split()[-1]
    with tempfile.TemporaryDirectory() as folder:
        stack = Stack(folder, SETTINGS).start()
        try:
            text = json.dumps(record(stack), indent=1, ensure_ascii=False)
        finally:
            stack.stop()
    with open(FOLDER / f"{version}.json", "x") as file:
        file.write(text + "\n")


if __name__ == "__main__":
    main()
