"""
A request to every route, about a cast of crowd_kit.py. It starts from the rules of test_access.py,
which has one for each route, and adds the other ways to call them and the console's own routes.
"""

import datetime
import functools
import re
from collections import namedtuple

from console_driver import API, new_operator, sign_in
from crowd_kit import USER, device_id, device_token
from harness import openapi, unique
from harness.stack import PASSWORD
from push_kit import instant
from test_access import RULES, World

# `caller` names a client of the scene, and `body` is JSON or a function of the scene.
Stop = namedtuple("Stop", "caller call body note status", defaults=[None, "", None])

MESSAGE = {"title": "Hello"}

# These leave work to the worker.
DELETIONS = ["DELETE /v1/comments/{thread}", "DELETE /v1/items/{item}", "DELETE /v1/groups/{group}",
             "DELETE /v1/users/{user}"]

# In this order, since each takes away what earlier calls need.
LAST = ["DELETE /v1/devices/{device}", "PUT /v1/comments/{comment}/takedown", *DELETIONS]


class Scene(World):
    """The world of the rules, with a cast in its parts."""

    def __init__(self, stack, cast):
        self.stack, self.server, self.cast = stack, stack.server, cast
        vars(self).update({name: value for name, value in cast.items() if name != "upload"})
        self.stranger = self.signed_in(f"{self.name}-stranger")
        self.item, self.group = str(self.item), str(self.group)
        self.comment, self.thread = map(str, self.comments)
        self.middle = datetime.datetime.fromtimestamp(self.middle, datetime.UTC).strftime(
            "%Y-%m-%dT%H:%M:%S.%fZ")
        self.follower, self.phone = USER + 3, device_id(3)
        self.device = f"{self.user}-0"
        self.token = device_token(self.device)

    def signed_in(self, handle):
        reply = self.stack.anonymous.post("/v1/sessions", {"handle": handle, "password": PASSWORD})
        client = self.stack.client(reply["token"])
        client.id, client.handle, client.password = reply["user"]["id"], handle, PASSWORD
        return client

    @functools.cached_property
    def owner(self):
        return self.signed_in(self.name)

    @functools.cached_property
    def admin(self):
        """One for each scene, since a new password ends an operator's other sessions."""
        return new_operator(sign_in(self.stack), "admin")

    @functools.cached_property
    def episode(self):
        return self.make(self.owner, "/v1/items", {"title": "t", "url": "https://media.example/1",
                                                   "cover": self.cast["upload"]})

    @functools.cached_property
    def draft(self):
        return self.make(self.owner, "/v1/items", {"title": "t", "draft": True})

    @functools.cached_property
    def operator(self):
        name = unique()
        self.admin.post(f"{API}/operators", {"name": name, "role": "viewer"}).expect()
        return name

    @functools.cached_property
    def key(self):
        name = unique()
        self.admin.post(f"{API}/keys", {"name": name, "scopes": ["read"]}).expect()
        return next(key["id"] for key in self.admin.get(f"{API}/keys")["data"]
                    if key["name"] == name)

    def some(self, limit):
        """Numbers of the crowd: up to a route's limit for the large cast."""
        return range(min(self.listed, limit))

    def prepare(self, stop):
        """Makes what the request names, and returns a function that sends and checks it."""
        method, path = stop.call.split()
        body = stop.body(self) if callable(stop.body) else stop.body
        client, path = self[stop.caller], path.format_map(self)

        def send():
            reply = client.request(method, path, body, check=False)
            assert reply.status == stop.status if stop.status else reply.status < 400, reply
            if method == "DELETE" and "/session" in path:
                vars(self).pop(stop.caller)
            return reply

        return send


def stop_of(rule):
    """The owner calls, but the stranger does to the owner's things what anyone may."""
    by_stranger, by_owner = rule.users[1] == 200, rule.users[3] == 200
    call = rule.call.replace("DELETE /v1/comments/{comment}", DELETIONS[0])
    if by_stranger and "{" in call and not call.startswith("GET"):
        return Stop("stranger", call, rule.body)
    if by_owner:
        return Stop("owner", call, rule.body)
    return Stop("server", call, rule.body, status=None if rule.keyed == 200 else rule.keyed)


def route_of(binary, call):
    method, path = call.lower().split("?")[0].split()
    return method, openapi.find_template(binary, method, re.sub(r"\{\w+\}", "1", path))


def other_pages(binary, stop):
    """Full pages of a list, from each place that it can start at."""
    method, template = route_of(binary, stop.call)
    takes = {each["name"] for each in
             openapi.document(binary)["paths"][template][method].get("parameters", [])}
    queries = {"limit": "", "order": "&order=oldest", "before": "&before={middle}"}
    start = f"{stop.call}{'&' if '?' in stop.call else '?'}limit=100"
    return [stop._replace(call=start + query) for name, query in queries.items() if name in takes]


AUDIENCES = {
    "everyone": lambda _: {"all": True},
    "everyone, filtered": lambda _: {"all": True, "filter": {"platform": ["android"]}},
    "followers": lambda scene: {"followers_of": scene.user},
    "a group": lambda scene: {"group": scene.group},
    "a topic": lambda scene: {"topic": scene.topic},
    "a saved audience": lambda _: {"saved": "saved-1"},
    "listed users": lambda scene: {"users": [f"ext:{n}" for n in scene.some(100_000)]},
    "listed devices": lambda scene: {"devices": [*map(device_id, scene.some(100_000))]},
}


def push_to(audience, **options):
    return lambda scene: {"audience": audience(scene), "message": MESSAGE,
                          "send_at": instant(86400), **options}


def edges(scene):
    return [{"follower": f"ext:{n}", "followee": scene.stranger.id} for n in scene.some(1000)]


OTHER_CALLS = [
    *(Stop("owner", f"GET {path}") for path in [
        "/v1/items?q=episode&limit=100", "/v1/users?q=user&limit=100", "/v1/items?ids={item}",
        "/v1/users?ids={user},{follower}", "/v1/comments?ids={comment}", "/v1/groups?ids={group}"]),
    *(Stop("server", f"GET {path}") for path in [
        "/v1/users/ext:3", "/v1/devices?token={token}", "/v1/pushes?origin=broadcast",
        "/v1/reports?state=dismissed", "/v1/topics/{topic}", "/v1/pushes/{broadcast}",
        "/v1/users/{stranger.id}/pushes", "/v1/users/{follower}/pushes",
        "/v1/pushes/{broadcast}/trace?user={follower}", "/v1/pushes/{push}/trace?user={user}",
        "/v1/pushes/{broadcast}/trace?device={device}", "/v1/pushes/{push}/trace?token={token}",
        "/v1/pushes/{listed_push}/trace?device={phone}"]),
    Stop("owner", "POST /v1/items", lambda scene: {"title": "t", "group": scene.group},
         "in the group"),
    Stop("owner", "PATCH /v1/items/{draft}", {"draft": False}),
    Stop("owner", "PATCH /v1/items/{item}", {"visibility": "public"}, "visibility"),
    Stop("owner", "PATCH /v1/users/me", lambda _: {"handle": unique()}, "handle"),
    Stop("owner", "PATCH /v1/users/me", lambda scene: {"handle": scene.name}, "handle"),
    Stop("stranger", "POST /v1/items/{item}/comments",
         lambda scene: {"body": "c", "parent": scene.comment}, "a reply"),
    *(Stop("stranger", f"{method} /v1/groups/{{group}}/members/me")
      for method in ("PUT", "DELETE")),
    *(Stop("owner", f"{method} /v1/users/{{follower}}/block") for method in ("PUT", "DELETE")),
    Stop("owner", "PUT /v1/devices/new-{user}",
         lambda scene: {"provider": "apns", "token": device_token(scene.phone)}, "takes a token"),
    Stop("server", "POST /v1/follows/batch", lambda scene: {"add": edges(scene)}, "adds"),
    Stop("server", "POST /v1/follows/batch", lambda scene: {"remove": edges(scene)}, "removes"),
    Stop("server", "POST /v1/devices/retire",
         lambda scene: {"tokens": [device_token(device_id(n)) for n in scene.some(1000)]}, "many"),
    *(Stop("server", f"POST {path}", push_to(audience), name)
      for name, audience in AUDIENCES.items() for path in ("/v1/pushes", "/v1/pushes/estimate")),
    Stop("server", "POST /v1/pushes", push_to(AUDIENCES["followers"], category="live"), "live"),
    Stop("server", "POST /v1/pushes/batch", lambda scene: {"pushes": [
        push_to(lambda _: {"users": [f"ext:{n}"]})(scene) for n in scene.some(10_000)]}, "many"),
    Stop("server", "PUT /v1/audiences/{name}", AUDIENCES["listed users"], "listed users"),
    Stop("server", "POST /api/push", lambda scene: {"notifications": [
        {"platform": 1, "message": "m",
         "tokens": [device_token(device_id(n)) for n in scene.some(1000)]}]}, "many"),
]

CONSOLE_CALLS = [
    Stop("admin", f"GET {API}/session"),
    Stop("admin", f"GET {API}/categories"),
    Stop("admin", f"GET {API}/operators"),
    Stop("admin", f"GET {API}/keys"),
    Stop("admin", f"GET {API}/audit"),
    Stop("admin", f"GET {API}/audit?before={{middle}}"),
    Stop("admin", f"PUT {API}/v1/users/{{other}}/ban"),
    Stop("admin", f"POST {API}/operators", lambda _: {"name": unique(), "role": "viewer"}),
    Stop("admin", f"PATCH {API}/operators/{{operator}}", {"role": "operator"}),
    Stop("admin", f"POST {API}/operators/{{operator}}/password"),
    Stop("admin", f"DELETE {API}/operators/{{operator}}"),
    Stop("admin", f"POST {API}/keys", {"name": "k", "scopes": ["read"]}),
    Stop("admin", f"DELETE {API}/keys/{{key}}"),
    Stop("admin", f"PUT {API}/password",
         lambda scene: dict.fromkeys(["current_password", "password"], scene.admin.password)),
    Stop("admin", f"POST {API}/session",
         lambda scene: {"name": scene.admin.name, "password": scene.admin.password}),
    Stop("admin", f"DELETE {API}/session"),
]


def stops(binary):
    """Reads come first, while everything is still as large as it was made."""
    ruled = [*map(stop_of, RULES)]
    paged = [page for stop in ruled if stop.call.startswith("GET")
             for page in other_pages(binary, stop)]

    def turn(stop):
        if stop.call in LAST:
            return 2 + LAST.index(stop.call)
        return 0 if stop.call.startswith("GET") else 1

    return sorted([*ruled, *paged, *OTHER_CALLS, *CONSOLE_CALLS], key=turn)
