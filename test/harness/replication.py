"""A MariaDB primary with replicas, and the levers that an operator or a fault pulls on them."""

import contextlib
import shutil
import signal
import tempfile
from pathlib import Path

import pymysql

from .servers import PASSWORD, Server

SMALL = ["--innodb-buffer-pool-size=32M", "--innodb-log-file-size=16M"]

# What docs/database.md asks for. With SUPER, `read_only` would not bind the account.
PRIVILEGES = "SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, INDEX, DROP"


class Member(Server):
    def boot(self, *options):
        """Also starts it again after a kill. As by MariaDB's default, it then takes writes."""
        self.start(f"--server-id={self.address.rpartition(':')[2]}", "--log-bin=binlog",
                   "--relay-log=relay", "--log-slave-updates", "--binlog-format=ROW", *SMALL,
                   *options)
        return self

    def sql(self, statement, *args):
        with self.engine.connect("belfry") as connection, connection.cursor() as cursor:
            cursor.execute(statement, args or None)
            return list(cursor.fetchall())

    def sql_value(self, statement, *args):
        return self.sql(statement, *args)[0][0]

    def add_account(self, user, privileges=PRIVILEGES):
        self.engine.sql(f"CREATE USER {user} IDENTIFIED BY '{PASSWORD}'")
        self.engine.sql(f"GRANT {privileges} ON belfry.* TO {user}")

    def settings(self):
        """For a stack that has this server as its first address. It ends inside [mysql]."""
        host, port = self.engine.primaries[0]
        return (f"[stack]\nmysql = no\n"
                f"[mysql]\nhost = {host}\nport = {port}\npassword = {PASSWORD}\n")

    def follow(self, primary):
        host, port = primary.engine.primaries[0]
        self.engine.sql("SET GLOBAL read_only = 1")
        self.engine.sql(f"CHANGE MASTER TO master_host = '{host}', master_port = {port}, "
                        f"master_user = 'admin', master_password = '{PASSWORD}', "
                        "master_use_gtid = slave_pos, master_connect_retry = 1")
        self.engine.sql("START SLAVE")
        self.catch_up(primary)

    def catch_up(self, primary):
        position = primary.sql_value("SELECT @@gtid_binlog_pos")
        assert self.engine.sql(f"SELECT MASTER_GTID_WAIT('{position}', 60)") == [(0,)]

    def promote(self):
        for statement in ["STOP SLAVE", "RESET SLAVE ALL", "SET GLOBAL read_only = 0"]:
            self.sql(statement)

    @contextlib.contextmanager
    def paused(self):
        """Inside the block it answers, but applies nothing."""
        self.sql("STOP SLAVE SQL_THREAD")
        try:
            yield
        finally:
            with contextlib.suppress(pymysql.OperationalError):
                self.sql("START SLAVE SQL_THREAD")

    @contextlib.contextmanager
    def frozen(self):
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)


@contextlib.contextmanager
def replicated(replicas, *options):
    """The primary, with an empty database `belfry` and an account of that name; then the rest."""
    with tempfile.TemporaryDirectory(prefix="belfry-") as folder, contextlib.ExitStack() as ends:
        primary, *others = members = [Member(Path(folder, str(number)))
                                      for number in range(1 + replicas)]
        primary.install("mariadb-install-db", "--skip-test-db", "--skip-name-resolve", *SMALL,
                        f"--extra-file={primary.folder}/admin.sql")
        for other in others:
            shutil.copytree(primary.data, other.data)
        for member in members:
            ends.callback(member.kill)
            member.boot(*options)

        primary.engine.sql("CREATE DATABASE belfry")
        primary.add_account("belfry")
        for other in others:
            other.follow(primary)
        yield members
