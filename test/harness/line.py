"""The way from one stack to servers that others share, which a test can cut or freeze."""

import os
import signal
import socket
import subprocess

from .wait import wait_until

LOOPBACK = "127.0.0.1"


def reserve_port():
    """A bound socket that does not listen: the port refuses callers, and nobody else gets it."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind((LOOPBACK, 0))
    return holder


def accepts(address):
    with socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET) as probe:
        return probe.connect_ex(address) == 0


class Line:
    """
    A port on loopback for each server, and a Unix socket for the first. socat carries the bytes,
    in one process group, so that one signal reaches every connection.
    """

    def __init__(self, servers, path):
        self.path = str(path)
        self.first = servers[0]
        self.holders = {server: reserve_port() for server in servers}
        self.carriers = []

    def near_end(self, server):
        return self.holders[server].getsockname()

    @property
    def pid(self):
        """Of the group's leader. None while the line is cut."""
        return self.carriers[0].pid if self.carriers else None

    def _carry(self, listener, server):
        self.carriers.append(subprocess.Popen(
            ["socat", "-b65536", f"{listener},fork,backlog=1024", "TCP:%s:%d,nodelay" % server],
            stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, process_group=self.pid or 0))

    def open(self):
        self._carry(f"UNIX-LISTEN:{self.path},unlink-early", self.first)
        for server in self.holders:
            port = self.near_end(server)[1]
            self._carry(f"TCP-LISTEN:{port},bind={LOOPBACK},reuseaddr,nodelay", server)
        for address in [self.path, *map(self.near_end, self.holders)]:
            wait_until(lambda: accepts(address))

    def cut(self):
        if self.carriers:
            os.killpg(self.pid, signal.SIGKILL)
        while self.carriers:
            self.carriers.pop().wait()

    def close(self):
        self.cut()
        for holder in self.holders.values():
            holder.close()
