"""Helpers for tests of the cache and the hot set."""

import socket

from .wait import wait_until

QUICK_HOT_SET = "[content]\ntrending_interval = 50ms\n[hot]\ninterval = 100ms\n"


def is_degraded(reply):
    return reply.headers["Belfry-Degraded"] == "1"


def wait_for_hot_set(stack, *items):
    def holds_all():
        path = stack.dir / "run" / "hot.snapshot"
        snapshot = path.read_bytes() if path.exists() else b""
        return all(f'"id":"{item}"'.encode() in snapshot for item in items)

    wait_until(holds_all)


def memcached_items(stack, name="memcached"):
    """0 while the node is down."""
    with socket.socket(socket.AF_UNIX) as connection:
        if connection.connect_ex(stack.socket(name)) != 0:
            return 0
        connection.sendall(b"stats\r\nquit\r\n")
        return int(connection.makefile().read().split("STAT curr_items ")[1].split()[0])
