"""Several hosts, each on a loopback address of its own, on one database and one set of caches."""

import contextlib
import getpass
import signal
import socket

from .balancer import Balancer
from .entrance import Entrance
from .host import POOLS, Host
from .leaks import find_leaks
from .line import accepts, reserve_port
from .public import make_pair

ROLES = ("list", "entity", "entity.2", "push", "admin", "sender", "worker")
NODES = ("memcached.1", "memcached.2", "memcached.3")


class Caches(Entrance):
    """The Memcached nodes."""

    def start(self, *names):
        for name in names:
            ip, port = address = self.fleet.nodes[name]
            self.run(name, ["memcached", "-l", ip, "-p", port, "-m", 32, "-t", 1,
                            "-u", getpass.getuser()])
            self.wait_for(name, lambda: accepts(address))
        return self

    def stop(self):
        self.end(*self.daemons, signal_number=signal.SIGKILL)

    def items(self, name):
        with socket.create_connection(self.fleet.nodes[name]) as connection:
            connection.sendall(b"stats\r\nquit\r\n")
            return int(connection.makefile().read().split("STAT curr_items ")[1].split()[0])


class Fleet(contextlib.ExitStack):
    """`stores` is a stack that runs no role. It supplies MySQL, the sink and common settings."""

    BALANCER = "127.0.0.2"

    def __init__(self, new_stack, settings=""):
        super().__init__()
        self.pair = make_pair()
        self.members = []
        self.nodes = {name: self.new_address(f"127.0.0.{21 + n}") for n, name in enumerate(NODES)}
        servers = ", ".join("%s:%d" % address for address in self.nodes.values())
        self.stores = new_stack(
            "[stack]\ncopies = 1\nsenders = 0\nworkers = 0\ntranscoders = 0\nmemcached_nodes = 0\n"
            f"[cache]\nservers = {servers}\n[monitor]\nqueue_interval = 500ms\n"
            f"[api]\npeers = 127.0.0.11, 127.0.0.12/31\n{settings}", start=False)
        self.media = self.stores.folder / "media"

    def __enter__(self):
        (self.stores.dir / "run").mkdir(parents=True)
        for pool in POOLS:
            (self.stores.dir / "run" / f"{pool}.hold").touch()
        self.stores.start()
        (self.stores.folder / "certificate.pem").write_text(self.pair.certificate)
        (self.stores.folder / "key.pem").write_text(self.pair.key)
        self.caches = self._adopt(Caches(self, "caches", "127.0.0.20")).start(*NODES)
        return self

    def new_address(self, ip):
        return ip, self.enter_context(reserve_port()).getsockname()[1]

    def _adopt(self, member):
        self.members.append(member)
        self.callback(self.dismiss, member)
        return member

    def dismiss(self, member):
        """Leaks show only when a process leaves cleanly, so the last check comes after the stop."""
        if member in self.members:
            self.members.remove(member)
            member.stop()
            member.check()
            assert find_leaks(member, self.stores.server.token) == []
            member.discard()

    def add_host(self, number, copies=ROLES, **options):
        """It has yet to be started. Hosts 1 to 3 are among the `peers`."""
        return self._adopt(Host(self, f"web-{number}", f"127.0.0.{10 + number}", copies, **options))

    def add_pair(self, copies=ROLES):
        """Two hosts, each of which falls back on the other's pools. They have yet to be started."""
        first, second = self.add_host(1, copies), self.add_host(2, copies)
        first.others, second.others = [second], [first]
        return first, second

    def add_balancer(self, first, second):
        return self._adopt(Balancer(self, "balancer", self.BALANCER)).start(first, second)

    def check(self):
        for member in self.members:
            member.check()
