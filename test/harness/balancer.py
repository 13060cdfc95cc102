"""HAProxy with the shipped conf/haproxy.cfg."""

import csv
import signal
import socket

from .entrance import Entrance, edited
from .public import HOST
from .stack import ROOT
from .wait import wait_until


class Balancer(Entrance):
    def start(self, first, second):
        keys = self.fleet.stores.folder
        (self.dir / "both.pem").write_text("".join(self.fleet.pair))
        (self.dir / "haproxy.cfg").write_text(edited((ROOT / "conf" / "haproxy.cfg").read_text(), {
            "maxconn 50000": "maxconn 200", "    user haproxy\n    group haproxy\n": "",
            "/run/haproxy": self.dir / "run", "bind :443": "bind %s:%d" % self.address,
            "/etc/haproxy/belfry.pem": self.dir / "both.pem", "api.example.com": HOST,
            "/etc/ssl/certs/ca-certificates.crt": keys / "certificate.pem",
            "default-server check": f"default-server source {self.ip} check",
            "web-1 10.0.1.11:443": "%s %s:%d" % (first.name, *first.address),
            "web-2 10.0.1.12:443": "%s %s:%d" % (second.name, *second.address)}))
        self.run("haproxy", ["/usr/sbin/haproxy", "-db", "-f", self.dir / "haproxy.cfg"])
        self.wait_listening("haproxy")
        return self

    def stop(self):
        self.connections.close()
        self.end(*self.daemons, signal_number=signal.SIGKILL)

    def figures(self, host):
        """HAProxy's own, such as `status`, `scur` (open requests) and `stot` (all so far)."""
        with socket.socket(socket.AF_UNIX) as control:
            control.connect(str(self.dir / "run" / "admin.sock"))
            control.sendall(b"show stat\n")
            rows = list(csv.DictReader(control.makefile()))
        return next(row for row in rows if row["svname"] == host.name)

    def wait_using(self, *hosts):
        def uses(host):
            figures = self.figures(host)
            return (figures["status"], figures["check_status"].lstrip("* ")) == ("UP", "L7OK")

        wait_until(lambda: all(map(uses, hosts)), "the hosts to be in service", timeout=60)

    def wait_rid_of(self, host):
        wait_until(lambda: (figures := self.figures(host))["status"] == "DOWN"
                   and figures["scur"] == "0")
