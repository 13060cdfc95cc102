"""One host as docs/deployment.md sets it up: `belfry serve` behind the shipped nginx files."""

import os
import re
import select
import shutil
import signal
import socket
import struct

from .entrance import Entrance, edited
from .stack import ENVIRONMENT, ROOT
from .wait import wait_until

POOLS = ("list", "entity", "push", "admin")
SHARED_POOLS = ("list", "entity", "push")  # which another host's nginx may use


def is_pool(copy):
    return copy.partition(".")[0] in POOLS


class Host(Entrance):
    """
    `copies` are its roles, such as `list` and `list.2`. Its pools listen on its own IP address, or
    with `tcp=False` on the sockets of the shipped pools.conf.
    """

    def __init__(self, fleet, name, ip, copies, settings="", tcp=True, media=None):
        super().__init__(fleet, name, ip)
        self.copies, self.settings = copies, settings
        self.media = media or fleet.media
        self.listeners = {copy: "%s:%d" % fleet.new_address(ip)
                          for copy in copies if tcp and is_pool(copy)}
        self.env = {"BELFRY_CONFIG": str(self.dir / "belfry.conf")}
        self.drain_file = self.dir / "run" / "drain"
        self.others, self.others_are_backups = [], True
        self.preload = {}

    # Its files

    def write_settings(self):
        (self.dir / "belfry.conf").write_text(
            f"include = {self.fleet.stores.env['BELFRY_CONFIG']}\n"
            f"[belfry]\nrun_dir = run\n[log]\ndir = log\nhost = {self.name}\n"
            f"[media]\ndir = {self.media}\n[monitor]\nnginx = {self.ip}:{self.address[1]}\n"
            f"{self.settings}\n")

    def pools_over_tcp(self, text):
        def own(found):
            listener = self.listeners.get(found[1])
            return f"    server {listener} max_fails=0;\n" if listener else ""

        text = re.sub(r"    server unix:/run/belfry/(\S+)\.sock max_fails=0;\n", own, text)
        flag = " backup" if self.others_are_backups else ""
        for pool in SHARED_POOLS:
            opening = f"upstream belfry_{pool} {{\n"
            text = edited(text, {opening: opening + "".join(
                f"    server {other.listeners[pool]} max_fails=0{flag};\n"
                for other in self.others)})

        # On loopback every connection would otherwise come from 127.0.0.1.
        return text + f"fastcgi_bind {self.ip};\n"

    def write_nginx_files(self):
        folder = self.dir / "nginx"
        folder.mkdir(exist_ok=True)
        for path in [*ROOT.glob("nginx/*.conf"), *ROOT.glob("nginx/production/*.conf")]:
            shutil.copy(path, folder)

        def edit(name, change):
            (folder / name).write_text(change((folder / name).read_text()))

        run = {"/run/belfry": self.dir / "run"}
        edit("own_host.conf", lambda text: edited(text, run))
        edit("pools.conf", self.pools_over_tcp if self.listeners
             else lambda text: edited(text, run))
        edit("balancers.conf", lambda text: edited(text, {
            "#set_real_ip_from 10.0.0.2": f"set_real_ip_from {self.fleet.BALANCER}"}))
        edit("nginx.conf", lambda text: edited(text, {
            **run, "listen 443": "listen %s:%d" % self.address,
            "worker_processes auto": "worker_processes 1", "/var/lib/belfry/media": self.media,
            "/var/lib/belfry/nginx": self.dir / "run", "/var/log/belfry": self.dir / "log",
            "/etc/belfry": self.fleet.stores.folder}))

    # Life

    def start(self, *names):
        """By default all that is not running. Returns when each listens, as systemd does."""
        names = names or [name for name in [*self.copies, "nginx"] if name not in self.daemons]
        self.write_settings()
        notices = {name: self._start_role(name) for name in names if name != "nginx"}
        for name, notice in notices.items():
            with notice:
                self.wait_for(name, lambda: select.select([notice], [], [], 0)[0])
        if "nginx" in names:
            self._start_nginx()
        return self

    def _start_role(self, copy):
        notice = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        notice.bind("")
        listen = ["--listen", self.listeners[copy]] if copy in self.listeners else []
        self.run(copy, ["env", *(f"{name}={value}" for name, value in self.preload.items()),
                        self.binary, "serve", copy, *listen],
                 {**self.env, "NOTIFY_SOCKET": "@" + notice.getsockname()[1:].decode()})
        return notice

    def _start_nginx(self):
        self.write_nginx_files()
        user = "user root;" if os.geteuid() == 0 else ""
        self.run("nginx", ["/usr/sbin/nginx", "-e", "stderr", "-g", f"daemon off; {user}",
                           "-c", self.dir / "nginx" / "nginx.conf"])
        self.wait_listening("nginx")

    def nginx_workers(self):
        with open("/proc/{0}/task/{0}/children".format(self.pid("nginx"))) as children:
            return set(children.read().split())

    def reload_nginx(self):
        """Returns once the old workers have left."""
        old = wait_until(self.nginx_workers)
        self.write_nginx_files()
        self.send_signal("nginx", signal.SIGHUP)
        wait_until(lambda: not old & self.nginx_workers())

    def stop(self):
        self.connections.close()
        if "nginx" in self.daemons:
            self.end("nginx", signal_number=signal.SIGQUIT)
        self.end(*self.daemons)

    def crash(self):
        """All its processes stop in the same instant, so that none sees another die."""
        for name in self.daemons:
            self.freeze(name)
        self.end(*self.daemons, signal_number=signal.SIGKILL)

    def has_unread_request(self, copy):
        """Whether bytes wait in the kernel for a pool on TCP."""
        ip, port = self.listeners[copy].split(":")
        own = "%08X:%04X" % (struct.unpack("I", socket.inet_aton(ip))[0], int(port))
        with open("/proc/net/tcp") as table:
            return any(local == own and state == "01" and int(queues[9:], 16) > 0
                       for _, local, _, state, queues, *_ in map(str.split, table))

    # Its clock

    def use_own_clock(self, library):
        """For roles that start from now on."""
        (self.dir / "clock").write_bytes(bytes(8))
        self.preload = {"LD_PRELOAD": library, "CLOCK_SHIFT": self.dir / "clock",
                        "ASAN_OPTIONS": ENVIRONMENT["ASAN_OPTIONS"] + ":verify_asan_link_order=0"}

    def shift_clock(self, seconds):
        with open(self.dir / "clock", "r+b") as clock:
            clock.write(struct.pack("q", seconds))
