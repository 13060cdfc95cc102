"""What the hosts of a fleet and its balancer have in common: an HTTPS address, and daemons."""

import http.client
import os
import signal
import socket
import ssl
import subprocess

from .client import Client, Connections
from .line import accepts
from .public import HOST
from .stack import ENVIRONMENT, Stack
from .wait import wait_until


def edited(text, changes):
    """A shipped file with an operator's changes. Each must still find its place."""
    for old, new in changes.items():
        assert old in text, f"the shipped file no longer has {old!r}"
        text = text.replace(old, str(new))
    return text


def spawn(command, output, environment=None):
    """A daemon in a process group of its own, which ends with the test run at the latest."""
    with open(output, "a") as out:
        return subprocess.Popen(["setpriv", "--pdeathsig", "TERM", *map(str, command)],
                                env={**ENVIRONMENT, **(environment or {})}, process_group=0,
                                stdin=subprocess.DEVNULL, stdout=out, stderr=out)


class TlsConnections(Connections):
    def __init__(self, address, certificate, source):
        super().__init__(address[1])
        self.address, self.source = address, source
        self.context = ssl.create_default_context(cadata=certificate)

    def open(self):
        plain = socket.create_connection(self.address, 60, (self.source, 0))
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection = http.client.HTTPConnection(HOST)
        connection.auto_open = False
        connection.sock = self.context.wrap_socket(plain, server_hostname=HOST)
        return connection


class Entrance(Stack):
    """It has a stack's callers, logs and verdict. Nothing restarts its daemons but the test."""

    PHONES = "127.0.0.99"  # where its clients call from

    def __init__(self, fleet, name, ip):
        super().__init__(fleet.stores.folder / name, name=".")
        self.fleet, self.name, self.ip = fleet, name, ip
        self.address = fleet.new_address(ip)
        self.daemons = {}
        self.connections = TlsConnections(self.address, fleet.pair.certificate, self.PHONES)
        self.server = Client(self, fleet.stores.server.token)
        for part in "log", "run":
            (self.dir / part).mkdir(parents=True)

    def serving(self, client):
        """The same caller, coming in here."""
        return Client(self, headers=client.headers)

    def connect(self, database=None):
        return self.fleet.stores.connect(database)

    @property
    def sink(self):
        return self.fleet.stores.sink

    def run(self, name, command, environment=None):
        self.daemons[name] = spawn(command, self.dir / "log" / f"{name}.out", environment)

    def wait_for(self, name, condition):
        def holds():
            assert self.daemons[name].poll() is None, self.printed(name)
            return condition()

        wait_until(holds, f"the start of {name}", timeout=60)

    def wait_listening(self, name):
        self.wait_for(name, lambda: accepts(self.address))

    def printed(self, name):
        return (self.dir / "log" / f"{name}.out").read_text(errors="replace")[-3000:]

    def pid(self, name):
        return self.daemons[name].pid

    def end(self, *names, signal_number=signal.SIGTERM):
        """Returns once they are gone. All but those that are killed must leave cleanly."""
        ending = {name: self.daemons.pop(name) for name in names}
        killing = signal_number == signal.SIGKILL
        for daemon in ending.values():
            (os.killpg if killing else os.kill)(daemon.pid, signal_number)
        statuses = {name: daemon.wait(90) for name, daemon in ending.items()}
        for name, status in statuses.items():
            assert killing or status == 0, f"{name} ended with {status}:\n{self.printed(name)}"

    def check(self):
        super().check()
        assert [name for name, daemon in self.daemons.items() if daemon.poll() is not None] == []
