"""Stacks on the database server that TEST_MYSQL names. See docs/engines.md."""

import contextlib
import functools
import os
import re
import secrets
import signal
from urllib.parse import unquote, urlsplit

import pymysql

from .line import Line
from .stack import Stack, unique
from .wait import wait_until


def parse_addresses(text):
    parts = [urlsplit("//" + each.strip()) for each in text.split(",") if each.strip()]
    return [(part.hostname, part.port or 3306) for part in parts]


class Engine:
    """`setting` is USER[:PASSWORD]@HOST[:PORT], with further hosts to fail over to after commas."""

    def __init__(self, setting, replicas=""):
        account, _, addresses = setting.rpartition("@")
        self.admin, _, self.admin_password = map(unquote, account.partition(":"))
        self.primaries, self.replicas = parse_addresses(addresses), parse_addresses(replicas)
        self.user, self.password = unique("belfry_"), secrets.token_hex(16)
        if not self.admin or not self.primaries:
            raise ValueError("TEST_MYSQL must have the form USER[:PASSWORD]@HOST[:PORT]")

    @classmethod
    def from_environment(cls):
        """None without the setting."""
        setting = os.environ.get("TEST_MYSQL")
        return cls(setting, os.environ.get("TEST_MYSQL_REPLICAS", "")) if setting else None

    def connect(self, database=None, address=None):
        host, port = address or self.primaries[0]
        return pymysql.connect(host=host, port=port, user=self.admin, password=self.admin_password,
                               database=database, charset="utf8mb4", autocommit=True,
                               binary_prefix=True)

    def sql(self, statement):
        with self.connect() as connection, connection.cursor() as cursor:
            cursor.execute(statement)
            return list(cursor.fetchall())

    def await_replicas(self, database):
        """Returns once each has all the migrations that the primary has."""
        def migrations(address):
            with (contextlib.suppress(pymysql.MySQLError),
                  self.connect(database, address) as connection, connection.cursor() as cursor):
                cursor.execute("SELECT * FROM migrations")
                return cursor.fetchall()

        for replica in self.replicas:
            wait_until(lambda: migrations(replica) == migrations(self.primaries[0]))

    @functools.cached_property
    def version(self):
        return self.sql("SELECT VERSION()")[0][0]

    @functools.cached_property
    def traits(self):
        """The words by which `not_on` marks name this engine."""
        traits = {"outside", next((name for name in ("MariaDB", "TiDB") if name in self.version),
                                  "MySQL")}
        if self.sql("SHOW VARIABLES LIKE 'wsrep_on'") == [("wsrep_on", "ON")]:
            traits.add("Galera")
        return traits

    @contextlib.contextmanager
    def account(self):
        """Belfry's own, with no privilege beyond its databases, as an operator would make it."""
        self.sql(f"CREATE USER {self.user} IDENTIFIED BY '{self.password}'")
        try:
            self.sql(f"GRANT ALL ON `belfry\\_%`.* TO {self.user}")
            yield self
        finally:
            self.sql(f"DROP USER {self.user}")


class OutsideStack(Stack):
    """
    It has a database of its own on a server that other stacks share. So its child `mysql` is the
    line to that server: killing or freezing it does to this stack what a fault of the server would.
    """

    def __init__(self, engine, *args, **options):
        super().__init__(*args, **options)
        self.engine = engine
        self.database = unique("belfry_")
        self.line = Line(engine.primaries + engine.replicas, self.folder / "mysql.sock")
        engine.sql(f"CREATE DATABASE {self.database}")
        self.line.open()

    def discard(self):
        self.line.close()
        for name in [self.database, *self.spare_databases]:
            self.engine.sql(f"DROP DATABASE IF EXISTS {name}")
        super().discard()

    def server_settings(self):
        text = f"[mysql]\nuser = {self.engine.user}\npassword = {self.engine.password}\n"
        if re.search(r"^mysql = no$", self.settings, re.MULTILINE):
            return text  # a second host, which names the first one's database itself

        host, port = self.line.near_end(self.engine.primaries[0])
        return (f"{text}host = {host}\nport = {port}\ndatabase = {self.database}\n"
                f"failover = {self._near_ends(self.engine.primaries[1:])}\n"
                f"replicas = {self._near_ends(self.engine.replicas)}\n"
                "[stack]\nmysql = no\n")

    def _near_ends(self, servers):
        return ", ".join("%s:%d" % self.line.near_end(server) for server in servers)

    def connect(self, database=None):
        return self.engine.connect(database or self.database)

    def socket(self, name):
        return self.line.path if name == "mysql" else super().socket(name)

    def pid(self, name):
        return self.line.pid if name == "mysql" else super().pid(name)

    def kill(self, name, signal_number=signal.SIGKILL):
        if name != "mysql":
            return super().kill(name, signal_number)
        self.line.cut()
        if not (self.dir / "run" / "mysql.hold").exists():
            self.line.open()

    def release(self, name):
        if name == "mysql":
            self.line.open()
        super().release(name)
