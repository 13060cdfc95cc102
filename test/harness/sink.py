"""`belfry sink` as tests see it: what arrived, and the faults to stage. See docs/sink.md."""

import http.client
import json
import re
import ssl
import subprocess
import urllib.parse
from pathlib import Path

from .stack import BELFRY, ENVIRONMENT, SANITIZER_REPORT
from .wait import wait_until


class Sink:
    """A client of the sink that keeps its keys in `folder`."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.config = self.folder / "providers.conf"
        self.ca_file = self.folder / "ca.pem"
        self.port = int(re.search(r"127\.0\.0\.1:(\d+)", self.config.read_text())[1])
        self.url = f"https://127.0.0.1:{self.port}"
        self.secret = (self.folder / "secret").read_text()
        self.context = ssl.create_default_context(cafile=self.ca_file)
        self.process = None

    @classmethod
    def start(cls, folder, port=0):
        """Runs a sink of the test's own, which the test must stop()."""
        process = subprocess.Popen(
            [BELFRY, "sink", "--dir", folder, "--port", str(port), "--quiet"], env=ENVIRONMENT,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        assert process.stdout.readline().startswith("ready "), process.stderr.read()
        sink = cls(folder)
        sink.process = process
        return sink

    def stop(self):
        self.process.terminate()
        errors = self.process.communicate(timeout=30)[1]
        assert self.process.returncode == 0 and not SANITIZER_REPORT.search(errors), errors

    def request(self, method, path, body=None, headers=None):
        """Any request over HTTP/1.1. Returns its status and JSON."""
        connection = http.client.HTTPSConnection("127.0.0.1", self.port, context=self.context,
                                                 timeout=60)
        try:
            connection.request(method, path, body, headers or {})
            reply = connection.getresponse()
            return reply.status, json.loads(reply.read())
        finally:
            connection.close()

    def _control(self, method, name, **fields):
        fields = {key: value for key, value in fields.items() if value is not None}
        if method == "GET":
            status, reply = self.request(method, f"/sink/{name}?{urllib.parse.urlencode(fields)}")
        else:
            status, reply = self.request(method, f"/sink/{name}", json.dumps(fields))
        assert status == 200, reply
        return reply

    # What arrived

    def counts(self, distinct=False):
        """accepted, refused, by_provider, requests, connections, sign_ins, last_us and more."""
        return self._control("GET", "count", distinct="true" if distinct else None)

    def count(self, provider=None):
        """The number of accepted pushes."""
        counts = self.counts()
        return counts["by_provider"][provider] if provider else counts["accepted"]

    def pushes(self, token=None, provider=None, limit=None):
        """Accepted pushes, oldest first: provider, token, id, time_us, headers, size and body."""
        return self._control("GET", "pushes", token=token, provider=provider, limit=limit)["data"]

    def refusals(self, token=None, provider=None, limit=None):
        """Refused and swallowed ones: provider, token, id, time_us and reason."""
        return self._control("GET", "refusals", token=token, provider=provider, limit=limit)["data"]

    def tokens(self, provider=None):
        """The token of each accepted push, sorted, with any repeats."""
        return sorted(push["token"] for push in self.pushes(provider=provider))

    def wait(self, count, provider=None, timeout=20):
        """Waits until at least `count` pushes were accepted."""
        wait_until(lambda: self.count(provider) >= count, f"{count} pushes at the sink", timeout)

    def wait_for(self, token, count=1, timeout=20):
        """Waits until this token has had `count` pushes, and returns them all."""
        wait_until(lambda: len(self.pushes(token)) >= count, f"a push to {token}", timeout)
        return self.pushes(token)

    # Faults

    def reset(self):
        """Forgets pushes and faults, and restores the usual behaviour."""
        self._control("POST", "reset")

    def behave(self, provider=None, **changes):
        """delay_ms, rate, streams, goaway_every, goaway_above, down, silent, keep and more."""
        self._control("POST", "behaviour", provider=provider, **changes)

    def fault(self, reason=None, provider=None, **fields):
        """Refuses with `reason`; tokens, prefix, every and times say when. Or give an `action`."""
        self._control("POST", "faults", reason=reason, provider=provider, **fields)

    def clear_faults(self):
        self._control("DELETE", "faults")

    def expire_credentials(self):
        self._control("POST", "expire")
