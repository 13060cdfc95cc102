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


def memcached_records(stack):
    """The bytes of every record in the first node."""
    def ask(command):
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(stack.socket("memcached"))
            connection.sendall(command + b"\r\n")
            answer = connection.makefile("rb")
            while (line := answer.readline()) not in (b"END\r\n", b""):
                is_value = line.startswith(b"VALUE")
                yield answer.read(int(line.split()[3]) + 2)[:-2] if is_value else line

    keys = [line.split()[0][len("key="):] for line in ask(b"lru_crawler metadump hash")
            if line.startswith(b"key=r")]
    return list(ask(b" ".join([b"get", *keys]))) if keys else []


def memcached_items(stack, name="memcached"):
    """0 while the node is down."""
    with socket.socket(socket.AF_UNIX) as connection:
        if connection.connect_ex(stack.socket(name)) != 0:
            return 0
        connection.sendall(b"stats\r\nquit\r\n")
        return int(connection.makefile().read().split("STAT curr_items ")[1].split()[0])
