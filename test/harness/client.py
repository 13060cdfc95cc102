"""A small HTTP client that keeps its connections."""

import functools
import http.client
import json
import select
import threading
import urllib.parse

from .openapi import check as check_against_openapi


class Reply:
    """`reply["id"]` reads the JSON body, and fails with the whole reply unless that is a 2xx."""

    def __init__(self, request, status, headers, body):
        self.request = request
        self.status = status
        self.headers = headers
        self.body = body

    @functools.cached_property
    def json(self):
        return json.loads(self.body) if self.body else None

    @property
    def code(self):
        """The problem's code, or None for a success."""
        return self.json["code"] if self.status >= 400 else None

    def expect(self, status=None, code=None, field=None):
        """Checks the status (any 2xx by default), and a problem's code and field if given."""
        assert self.status == status if status else 200 <= self.status < 300, self
        assert code is None or self.code == code, self
        assert field is None or self.json.get("field") == field, self
        return self

    def __getitem__(self, key):
        return self.expect().json[key]

    def __repr__(self):
        return f"<{self.request}: {self.status} {self.body[:600].decode(errors='replace')}>"


class Connections:
    """Idle connections to one port, shared by all clients and threads."""

    def __init__(self, port):
        self.port = port
        self.idle = []
        self.lock = threading.Lock()

    def take(self):
        with self.lock:
            while self.idle:
                connection = self.idle.pop()
                if connection.sock and not has_hung_up(connection.sock):
                    return connection
                connection.close()
        return self.open()

    def open(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)

    def exchange(self, method, target, body, headers):
        connection = self.take()
        try:
            connection.request(method, target, body, headers)
            response = connection.getresponse()
            reply = Reply(f"{method} {target[:200]}", response.status, response.headers,
                          response.read())
        except BaseException:
            connection.close()
            raise
        with self.lock:
            self.idle.append(connection)
        return reply

    def close(self):
        with self.lock:
            while self.idle:
                self.idle.pop().close()


def has_hung_up(sock):
    poller = select.poll()
    poller.register(sock, select.POLLIN)
    return bool(poller.poll(0))


def query_value(value):
    if isinstance(value, bool):
        return str(value).lower()
    return ",".join(map(str, value)) if isinstance(value, (list, tuple)) else value


class Client:
    """One caller. Safe from any thread. A user's client also has `id` and `user`."""

    def __init__(self, stack, token=None, headers=None):
        self.stack = stack
        self.token = token
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.headers.update(headers or {})

    def acting_as(self, user):
        """The same server key, acting as this user id or `ext:` id."""
        return Client(self.stack, self.token, {"Belfry-User": user})

    def request(self, method, path, body=None, /, *, headers=None, check=True, **query):
        """
        Sends `body` as JSON, or as it is if it is bytes. Other keywords become the query, less
        those that are None. `check=False` skips the OpenAPI check, for tight loops.
        """
        headers = {**self.headers, **(headers or {})}
        if body is not None:
            headers.setdefault("Content-Type", "application/json")
            body = body if isinstance(body, bytes) else json.dumps(body).encode()
        pairs = {name: query_value(value) for name, value in query.items() if value is not None}
        if pairs:
            path += ("&" if "?" in path else "?") + urllib.parse.urlencode(pairs)

        reply = self.stack.connections.exchange(method, path, body, headers)
        if reply.status == 500:
            self.stack.server_errors.append(reply)
        if check:
            check_against_openapi(self.stack, method, path, reply)
        return reply

    get = functools.partialmethod(request, "GET")
    head = functools.partialmethod(request, "HEAD")
    post = functools.partialmethod(request, "POST")
    put = functools.partialmethod(request, "PUT")
    patch = functools.partialmethod(request, "PATCH")
    delete = functools.partialmethod(request, "DELETE")

    def scroll(self, path, **query):
        """Every row of a list, following `next` to the end."""
        page = self.get(path, **query)
        rows = list(page["data"])
        while page["next"]:
            page = self.get(path, **{**query, "cursor": page["next"], "before": None})
            rows += page["data"]
        return rows
