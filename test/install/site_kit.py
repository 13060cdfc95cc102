"""What the tests of an installed Belfry share. They run as root, inside container.sh."""

import http.client
import re
import ssl
import subprocess
from pathlib import Path

from harness import Client, Stack, unique, wait_until
from harness.client import Connections
from harness.media import examine, playable_item, render
from harness.public import connect
from harness.stack import ROOT

VERSION = re.search(r"AC_INIT\(\[belfry\], \[(.*?)\]", (ROOT / "configure.ac").read_text())[1]
TARBALL = ROOT / "build-deb" / f"belfry-{VERSION}.tar.gz"


def built(suffix):
    return next((ROOT / "build-deb").glob(f"belfry_{VERSION}_*.{suffix}"))


def sh(script, user="root"):
    """Returns what it printed. Any command of it that fails, fails the test."""
    done = subprocess.run(["runuser", "-u", user, "--", "bash", "-ec", f"cd\n{script}"], cwd="/",
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == 0, done.stdout[-4000:]
    return done.stdout


def status_of(pid):
    return dict(re.findall(r"^(\w+):\s*(.*)", Path(f"/proc/{pid}/status").read_text(), re.M))


class TlsConnections(Connections):
    def __init__(self, pair):
        super().__init__(443)
        self.pair = pair

    def take(self):
        self.close()
        return connect(self.port, [self.pair])


class TlsSite:
    """The site on port 443, as the harness's clients see a stack."""

    signup = Stack.signup

    def __init__(self, pair, sink):
        self.connections, self.sink = TlsConnections(pair), sink
        self.binary, self.server_errors = "/usr/bin/belfry", []
        self.anonymous = Client(self)

    def is_ready(self):
        try:
            return self.anonymous.get("/readyz", check=False).status == 200
        except (ConnectionError, http.client.HTTPException, ssl.SSLError):
            return False


def do_main_job(site):
    """A new user's video reaches a follower's feed and phone, and plays. Returns its item."""
    host, fan, token = site.signup(), site.signup(), unique("").ljust(64, "a")
    fan.put(f"/v1/devices/{unique()}",
            {"provider": "apns", "platform": "ios", "token": token}).expect()
    fan.put(f"/v1/users/{host.id}/follow").expect()

    video = render("clip.avi", "-f lavfi -i testsrc=size=64x48 -f lavfi -i sine -t 1")
    item = playable_item(host, video, title=unique("Episode "))

    assert [each["id"] for each in fan.get("/v1/feed")["data"]] == [item["id"]]
    push, = wait_until(lambda: site.sink.pushes(token=token))
    assert item["title"] in str(push["body"])

    played = examine(fan.get(f"/v1/items/{item['id']}/play").expect(200).body)
    assert {stream["codec_name"] for stream in played["streams"]} == {"h264", "aac"}
    return item
