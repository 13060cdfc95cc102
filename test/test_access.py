"""Every route, tried as nobody, a stranger, a blocked user, the owner and with each key scope."""

import datetime
import functools
import re
import secrets
from collections import namedtuple

import pytest
from harness import media, openapi, unique, wait_until
from harness.stack import BELFRY

SCOPES = "read", "write", "devices", "push", "moderate", "metrics"

picture = functools.cache(media.picture)


class World:
    """One owner's things, each made when it is first named."""

    def __init__(self, stack, stranger, blocked):
        self.stack, self.stranger, self.blocked = stack, stranger, blocked

    def __getitem__(self, name):
        return getattr(self, name)

    @functools.cached_property
    def owner(self):
        owner = self.stack.signup()
        owner.put(f"/v1/users/{self.blocked.id}/block", check=False).expect()
        return owner

    def make(self, caller, path, body):
        return caller.post(path, body, check=False)["id"]

    @functools.cached_property
    def user(self):
        return self.owner.id

    @functools.cached_property
    def other(self):
        return self.stack.user().id

    @functools.cached_property
    def fan(self):
        fan = self.stack.user()
        fan.put(f"/v1/users/{self.user}/follow").expect()
        return fan.id

    @functools.cached_property
    def item(self):
        return self.make(self.owner, "/v1/items", {"title": "t"})

    @functools.cached_property
    def episode(self):
        cover = media.ready_media(self.owner, picture())
        return self.make(self.owner, "/v1/items",
                         {"title": "t", "url": "https://media.example/1", "cover": cover})

    @functools.cached_property
    def upload(self):
        return media.upload(self.owner, picture())

    @functools.cached_property
    def comment(self):
        return self.make(self.owner, f"/v1/items/{self.item}/comments", {"body": "c"})

    @functools.cached_property
    def group(self):
        return self.make(self.owner, "/v1/groups", {"name": "g"})

    @functools.cached_property
    def report(self):
        return self.make(self.owner, "/v1/reports", {"user": self.other})

    @functools.cached_property
    def device(self):
        body = {"provider": "apns", "token": secrets.token_hex(32)}
        return self.owner.put(f"/v1/devices/{unique()}", body)["device_id"]

    @functools.cached_property
    def push(self):
        body = {"audience": {"devices": [self.device]}, "message": {"title": "t"}}
        job = self.make(self.stack.server, "/v1/pushes", body)
        wait_until(lambda: self.stack.server.get(f"/v1/pushes/{job}")["finished_at"])
        return job

    @functools.cached_property
    def later_push(self):
        soon = datetime.datetime.now(datetime.UTC) + datetime.timedelta(days=1)
        return self.make(self.stack.server, "/v1/pushes", {**PUSH, "send_at": soon.isoformat()})

    @functools.cached_property
    def audience(self):
        return self.stack.server.put(f"/v1/audiences/{unique()}", {"all": True})["name"]


# `users` is what nobody, a stranger, a blocked user and the owner get; 200 stands for any success.
# `scope` is the one that lets a key in, or None where credentials are not looked at. `acting` makes
# the key act as the owner. `body` is JSON, or a function of the world.
Rule = namedtuple("Rule", "call users scope body acting keyed", defaults=[None, False, 200])

OPEN = 200, 200, 200, 200
PUBLIC = 200, 200, 404, 200  # but hidden by a block
USERS = 401, 200, 200, 200
VISIBLE = 401, 200, 404, 200
OWNED = 401, 403, 404, 200
OWNED_SECRETLY = 401, 404, 404, 200
KEYS = 401, 403, 403, 403

PUSH = {"audience": {"users": ["1"]}, "message": {"title": "t"}}


def read(path, users=PUBLIC, scope="read", **more):
    return Rule(f"GET {path}", users, scope, **more)


def act(call, users, body=None, **more):
    return Rule(call, users, "write", body, acting=True, **more)


RULES = [
    Rule("POST /v1/users", OPEN, "write", lambda _: {"handle": unique(), "password": "x" * 8}),
    read("/v1/users/{user}"),
    Rule("PATCH /v1/users/{user}", OWNED, "write", {"name": "n"}),
    Rule("DELETE /v1/users/{user}", OWNED, "write"),
    read("/v1/users/{user}/export", OWNED),
    Rule("POST /v1/sessions", OPEN, None,
         lambda world: {"handle": world.owner.handle, "password": world.owner.password}),
    act("DELETE /v1/sessions/current", USERS, keyed=409),
    act("DELETE /v1/sessions", USERS),
    act("POST /v1/password-changes", USERS,
        lambda world: dict.fromkeys(["current_password", "password"], world.owner.password)),
    Rule("POST /v1/users/{user}/reset-codes", KEYS, "moderate"),
    Rule("POST /v1/password-resets", OPEN, None, lambda world: {
        "code": world.stack.server.post(f"/v1/users/{world.stack.signup().id}/reset-codes")["code"],
        "password": "x" * 8}),

    act("POST /v1/items", USERS, {"title": "t"}),
    read("/v1/items/{item}"),
    Rule("PATCH /v1/items/{item}", OWNED, "write", {"title": "u"}),
    Rule("DELETE /v1/items/{item}", OWNED, "write"),
    act("POST /v1/items/{item}/comments", VISIBLE, {"body": "c"}),
    read("/v1/comments?ids=1", OPEN),
    read("/v1/comments/{comment}"),
    Rule("PATCH /v1/comments/{comment}", OWNED, "write", {"body": "d"}),
    Rule("DELETE /v1/comments/{comment}", OWNED, "write"),

    act("POST /v1/groups", USERS, {"name": "g"}),
    read("/v1/groups?ids=1", OPEN),
    read("/v1/groups/{group}"),
    Rule("PATCH /v1/groups/{group}", OWNED, "write", {"name": "h"}),
    Rule("DELETE /v1/groups/{group}", OWNED, "write"),
    Rule("PUT /v1/groups/{group}/members/{fan}", OWNED, "write"),
    Rule("DELETE /v1/groups/{group}/members/{other}", OWNED, "write"),
    act("PUT /v1/groups/{group}/visit", VISIBLE),

    act("PUT /v1/users/{user}/follow", (401, 200, 404, 409), keyed=409),
    *(act(f"PUT /v1/users/{{user}}/{tie}", (401, 200, 200, 409), keyed=409)
      for tie in ("block", "mute")),
    *(act(f"DELETE /v1/users/{{user}}/{tie}", USERS) for tie in ("follow", "block", "mute")),
    act("PUT /v1/items/{item}/like", VISIBLE),
    act("DELETE /v1/items/{item}/like", USERS),
    Rule("POST /v1/follows/batch", KEYS, "write", {}),

    read("/v1/feed", USERS, acting=True),
    read("/v1/inbox", USERS, acting=True),
    act("PUT /v1/inbox/read", USERS),
    *(read(path, OPEN) for path in ("/v1/trending", "/v1/items", "/v1/users?q=a")),
    *(read("/v1/users/{user}/" + name)
      for name in ("items", "followers", "following", "likes", "groups", "comments")),
    *(read("/v1/users/{user}/" + name, OWNED) for name in ("drafts", "blocks", "mutes")),
    *map(read, ["/v1/items/{item}/comments", "/v1/items/{item}/likes", "/v1/groups/{group}/items",
                "/v1/comments/{comment}/replies", "/v1/groups/{group}/members"]),

    act("POST /v1/reports", USERS, lambda world: {"item": world.item}),
    read("/v1/reports", KEYS, "moderate"),
    Rule("PATCH /v1/reports/{report}", KEYS, "moderate", {"state": "dismissed"}),
    *(Rule(call, KEYS, "moderate") for call in [
        "PUT /v1/items/{item}/takedown", "DELETE /v1/items/{item}/takedown",
        "PUT /v1/comments/{comment}/takedown", "PUT /v1/users/{user}/ban",
        "DELETE /v1/users/{user}/ban"]),

    act("POST /v1/media", USERS, lambda _: picture()),
    read("/v1/media/{upload}", OWNED_SECRETLY),
    Rule("DELETE /v1/media/{upload}", OWNED_SECRETLY, "write"),
    *(read("/v1/items/{episode}/" + part) for part in ("play", "cover", "thumbnail", "links")),

    Rule("PUT /v1/devices/{device}", (403, 403, 403, 200), "devices", {"locale": "en"}),
    read("/v1/devices/{device}", OWNED_SECRETLY, "devices"),
    Rule("DELETE /v1/devices/{device}", (403, 403, 403, 200), "devices"),
    read("/v1/devices?user={user}", KEYS, "devices"),
    Rule("POST /v1/devices/reports", KEYS, "devices"),
    read("/v1/devices/reports/latest", KEYS, "devices"),
    Rule("POST /v1/devices/retire", KEYS, "devices", {"tokens": ["a"]}),
    Rule("POST /v1/pushes/{push}/opens", (404, 404, 404, 200), "devices",
         lambda world: {"device_id": world.device}),
    *(Rule(f"{method} /v1/users/{{user}}/topics/news", OWNED, "devices")
      for method in ("PUT", "DELETE")),
    read("/v1/users/{user}/topics", OWNED, "devices"),
    read("/v1/users/{user}/push-preferences", OWNED, "devices"),
    Rule("PATCH /v1/users/{user}/push-preferences", OWNED, "devices", {}),

    Rule("POST /v1/pushes", KEYS, "push", PUSH),
    Rule("POST /v1/pushes/batch", KEYS, "push", {"pushes": [PUSH]}),
    Rule("POST /v1/pushes/test", KEYS, "push", {**PUSH, "to": {"users": ["1"]}}),
    Rule("POST /v1/pushes/estimate", KEYS, "push", PUSH),
    *(Rule("POST /v1/pushes/{later_push}/" + verb, KEYS, "push")
      for verb in ("pause", "resume", "cancel")),
    Rule("PUT /v1/audiences/{audience}", KEYS, "push", {"all": True}),
    Rule("DELETE /v1/audiences/{audience}", KEYS, "push"),
    *(read(path, KEYS, "push") for path in [
        "/v1/pushes", "/v1/pushes/status", "/v1/pushes/{later_push}", "/v1/users/{user}/pushes",
        "/v1/pushes/{later_push}/trace?user={user}", "/v1/audiences", "/v1/audiences/{audience}",
        "/v1/topics/news"]),
    Rule("POST /api/push", KEYS, "push",
         {"notifications": [{"platform": 1, "tokens": ["ab" * 32], "message": "m"}]}),
    # Only a vendor's signature or secret opens these, and no credential of Belfry's.
    Rule("POST /v1/callbacks/apns", (401,) * 4, None, {}, keyed=401),
    Rule("POST /v1/callbacks/apns/guess", (401,) * 4, None, {}, keyed=401),

    read("/v1/status", KEYS, "metrics"),
    read("/metrics", KEYS, "metrics"),
    *(read(path, OPEN, None)
      for path in ("/healthz", "/readyz", "/readyz/list", "/v1/openapi.json")),
]


def test_every_route_has_a_rule():
    def route_of(rule):
        method, path = rule.call.lower().split("?")[0].split()
        return method, openapi.find_template(BELFRY, method, re.sub(r"\{\w+\}", "1", path))

    routes = [(method, template) for template, methods in openapi.document(BELFRY)["paths"].items()
              for method in methods]

    assert set(map(route_of, RULES)) == set(routes)


@pytest.fixture(scope="module")
def keys(stack):
    made = {scope: stack.cli("keys", "create", "test", "--scopes", scope) for scope in SCOPES}
    return {scope: stack.client(done.stdout.strip()) for scope, done in made.items()}


def attempts(rule, keys):
    """Each caller as a function of the world, with what it must get. Refusals come first."""
    def key(scope):
        return lambda world: keys[scope].acting_as(world.user) if rule.acting else keys[scope]

    users = [lambda world: world.stack.anonymous, lambda world: world.stranger,
             lambda world: world.blocked, lambda world: world.owner]
    names = "nobody", "a stranger", "a blocked user", "the owner"
    keyed = [(scope, key(scope), rule.keyed if rule.scope in (scope, None) else 403)
             for scope in SCOPES]
    return sorted([*zip(names, users, rule.users), *keyed], key=lambda each: each[2] == 200)


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.call)
def test_a_route_admits_whom_it_should(stack, keys, rule):
    method, path = rule.call.split()
    world, got, expected = None, {}, {}

    for name, caller, status in attempts(rule, keys):
        world = world or World(stack, stack.signup(), stack.signup())
        body = rule.body(world) if callable(rule.body) else rule.body
        reply = caller(world).request(method, path.format_map(world), body,
                                      check=path != "/v1/openapi.json")
        got[name], expected[name] = reply.status if reply.status >= 400 else 200, status
        if method == "DELETE" and reply.status < 400:
            world = None

    assert got == expected
