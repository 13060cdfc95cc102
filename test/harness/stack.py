"""A real stack under `belfry up`, and the levers that tests pull on it."""

import contextlib
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import uuid
from pathlib import Path

import pymysql
from pymysql.constants import ER

from .client import Client, Connections
from .wait import wait_until

ROOT = Path(__file__).resolve().parents[2]
BELFRY = Path(os.environ.get("BELFRY_BINARY", ROOT / "build-asan" / "belfry")).resolve()
PASSWORD = "correct horse battery"

# Small and quick. A test's own settings come after these, and so win.
TEST_SETTINGS = """
[stack]
sink = yes
nginx_workers = 1
mysql_memory = 64M
mysql_redo_log = 16M
memcached_memory = 32M
address_rate = 1000000
[accounts]
scrypt_cost = 10
[api]
writes_per_minute = 0
"""

ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.startswith("BELFRY_")},
    "ASAN_OPTIONS": "handle_abort=1:quarantine_size_mb=16:malloc_context_size=12",
    "UBSAN_OPTIONS": "print_stacktrace=1",
}

SANITIZER_REPORT = re.compile(r"(ERROR|WARNING): \w+Sanitizer|runtime error:")


def unique(prefix="t"):
    """A name that no other test uses, fit for a handle, an external id or a device id."""
    return prefix + uuid.uuid4().hex[:12]


def run_belfry(*args, environment=None, stdin=None, binary=BELFRY):
    """Runs a command to its end. Fails if it crashes or a sanitizer speaks."""
    done = subprocess.run([binary, *map(str, args)], env={**ENVIRONMENT, **(environment or {})},
                          input=stdin, capture_output=True, text=True, errors="replace",
                          timeout=3600)
    assert done.returncode >= 0 and not SANITIZER_REPORT.search(done.stderr), done.stderr
    return done


class Stack:
    """
    Children go by the names of their pid files: mysql, memcached, nginx, sink, list, list.2,
    entity, entity.2, push, push.2, admin, sender, worker and transcoder.
    """

    def __init__(self, folder, settings="", args=(), name="stack"):
        self.folder = Path(folder)  # holds the settings file, so relative paths start here
        self.dir = self.folder / name
        self.settings = settings
        self.args = args
        self.binary = BELFRY
        self.base_settings = TEST_SETTINGS
        self.run_as = None  # a user and group id
        self.database = "belfry"
        self.spare_databases = []
        self.process = None
        self.port = 0
        self.anonymous = Client(self)
        self.server_errors = []
        self._expected_ends = []
        self._checked = {}

    # Life

    def start(self, settings=None):
        """Also starts a stopped stack again, with its data, and with other settings if given."""
        self.settings = self.settings if settings is None else settings
        self.folder.mkdir(parents=True, exist_ok=True)
        config = self.folder / "test.conf"
        config.write_text(self.base_settings + self.server_settings() + self.settings + "\n")
        with open(self.folder / "up.out", "w") as out:
            self.process = subprocess.Popen(
                [self.binary, "up", "--dir", self.dir, "--port", "0", "--config", config,
                 *self.args], env=ENVIRONMENT, stdin=subprocess.DEVNULL, stdout=out, stderr=out,
                user=self.run_as, group=self.run_as)
        self._checked.pop(self.folder / "up.out", None)

        self.url = wait_until(self._announced_url, timeout=120)
        self.port = int(self.url.rsplit(":", 1)[1])
        self.env = dict(word.split("=", 1) for word in shlex.split((self.dir / "env").read_text()))
        self.connections = Connections(self.port)
        self.server = Client(self, self.env["BELFRY_SERVER_KEY"])
        return self

    def server_settings(self):
        """What leads to the database, if `belfry up` does not make that itself."""
        return ""

    def _announced_url(self):
        assert self.process.poll() is None, f"belfry up ended:\n{self.output()}"
        found = re.search(r"^ready (\S+)\n", self.output(), re.MULTILINE)
        return found and found[1]

    def stop(self):
        """Stops it cleanly, and returns the supervisor's exit status."""
        if self.port:
            self.connections.close()
        self.process.terminate()
        try:
            return self.process.wait(90)
        finally:
            self.process.kill()

    def restart(self, settings=None):
        assert self.stop() == 0, self.output()
        self.check()
        return self.start(settings)

    def discard(self):
        """Removes all that a stopped stack has stored."""
        shutil.rmtree(self.folder)

    def output(self):
        """What `belfry up` has printed."""
        return (self.folder / "up.out").read_text(errors="replace")

    # Callers

    @property
    def sink(self):
        from .sink import Sink  # which imports this module
        return Sink(self.dir / "sink")

    def client(self, token=None, headers=None):
        return Client(self, token, headers)

    def signup(self, handle=None, password=PASSWORD, **fields):
        """A new account with a session. Its client has `id`, `user`, `handle` and `password`."""
        handle = handle or unique("u")
        body = {"handle": handle, "password": password, "name": handle, **fields}
        reply = self.anonymous.post("/v1/users", body).expect(201)
        client = Client(self, reply["token"])
        client.user, client.id = reply["user"], reply["user"]["id"]
        client.handle, client.password = handle, password
        return client

    def user(self, external_id=None, **fields):
        """A new user that the server key acts as. Its client has `id`, `user` and `ext`."""
        external_id = external_id or unique("x")
        client = self.server.acting_as(f"ext:{external_id}")
        client.user = client.patch("/v1/users/me", {"name": external_id, **fields}).expect().json
        client.id, client.ext = client.user["id"], f"ext:{external_id}"
        return client

    def cli(self, *args, status=0, stdin=None):
        """Runs `belfry ARGS` on this stack. `status=None` accepts any exit status."""
        done = run_belfry(*args, environment={"BELFRY_CONFIG": self.env["BELFRY_CONFIG"]},
                          stdin=stdin, binary=self.binary)
        assert status is None or done.returncode == status, done.stdout + done.stderr
        return done

    def connect(self, database=None):
        """A connection of the test's own, to hold a lock or a transaction open."""
        return pymysql.connect(unix_socket=self.socket("mysql"), user="belfry", autocommit=True,
                               database=database or self.database, charset="utf8mb4",
                               binary_prefix=True)

    def new_database(self, options=""):
        """The name of an empty one on the same server, which goes with the stack."""
        name = unique("belfry_")
        self.sql(f"CREATE DATABASE {name} {options}")
        self.spare_databases.append(name)
        return name

    def sql(self, statement, *args):
        """Runs one statement, with %s for each argument, and returns its rows as tuples."""
        with self.connect() as connection, connection.cursor() as cursor:
            for attempts_left in reversed(range(5)):
                try:
                    cursor.execute(statement, args or None)
                    return list(cursor.fetchall())
                except pymysql.OperationalError as error:
                    # A role's transaction may win a deadlock against it.
                    if error.args[0] != ER.LOCK_DEADLOCK or not attempts_left:
                        raise

    def sql_value(self, statement, *args):
        return self.sql(statement, *args)[0][0]

    def socket(self, name):
        """A path to a child's socket that is short however long the folder's name is."""
        return f"/proc/{self.process.pid}/cwd/run/{name}.sock"

    # Faults

    def pid(self, name):
        """None while the child is not running."""
        try:
            return int((self.dir / "run" / f"{name}.pid").read_text())
        except FileNotFoundError:
            return None

    def children(self):
        return sorted(path.stem for path in (self.dir / "run").glob("*.pid"))

    def expect_end(self, name):
        """Excuses one end of this child, for a test that brings it about by other means."""
        self._expected_ends.append(name)

    def send_signal(self, name, signal_number):
        os.kill(self.pid(name), signal_number)

    def kill(self, name, signal_number=signal.SIGKILL):
        """Returns once the child is gone. It comes back by itself unless it is held."""
        pid = wait_until(lambda: self.pid(name))
        self.expect_end(name)
        os.kill(pid, signal.SIGCONT)
        os.kill(pid, signal_number)
        wait_until(lambda: self.pid(name) != pid, f"the end of {name}", timeout=60)

    def hold(self, name, signal_number=signal.SIGKILL):
        """Ends a child and keeps it down until `release`."""
        (self.dir / "run" / f"{name}.hold").touch()
        self.kill(name, signal_number)

    def release(self, name):
        (self.dir / "run" / f"{name}.hold").unlink()
        wait_until(lambda: self.pid(name), f"the return of {name}")

    def freeze(self, name):
        """On a busy machine a process runs on for a moment, until one of its threads stops all."""
        pid = self.pid(name)
        os.killpg(pid, signal.SIGSTOP)
        wait_until(lambda: "(stopped)" in Path(f"/proc/{pid}/status").read_text())

    def thaw(self, name):
        os.killpg(self.pid(name), signal.SIGCONT)

    def wait_ready(self):
        """Returns once every pool says that it is ready."""
        def ready(pool):
            try:
                reply = self.anonymous.get(f"/readyz/{pool}", check=False)
            except OSError:
                return False
            return reply.status == 200 and "mysql" not in reply.json["down"]

        # Several in a row, because each may reach another copy of the pool.
        wait_until(lambda: all(map(ready, ["list", "entity", "push"] * 4)), "readiness", timeout=60)

    @contextlib.contextmanager
    def down(self, *names, signal_number=signal.SIGKILL):
        """These children are dead inside the block, and the stack is ready again after it."""
        for name in names:
            self.hold(name, signal_number)
        try:
            yield
        finally:
            for name in names:
                self.release(name)
        self.wait_ready()

    @contextlib.contextmanager
    def frozen(self, *names):
        for name in names:
            self.freeze(name)
        try:
            yield
        finally:
            for name in names:
                self.thaw(name)

    # Logs

    def log(self, name, **wanted):
        """The lines of log/NAME.log (access, error or nginx) that have these members."""
        path = self.dir / "log" / f"{name}.log"
        lines = path.read_text().split("\n")[:-1] if path.is_file() else []
        return [line for line in map(json.loads, lines) if wanted.items() <= line.items()]

    def all_log_text(self):
        paths = [path for path in (self.dir / "log").iterdir() if path.is_file()]
        return "".join(path.read_text(errors="replace") for path in paths)

    # The verdict

    def _unread(self, path):
        """The whole lines that a file has gained since the last check."""
        if not path.is_file():
            return ""
        with open(path, "rb") as file:
            file.seek(self._checked.get(path, 0))
            lines = file.read().rpartition(b"\n")[0]
            self._checked[path] = self._checked.get(path, 0) + len(lines) + bool(lines)
        return lines.decode(errors="replace")

    def _unexpected_ends(self, output):
        for found in re.finditer(r"^(\S+) (exited with|was ended by|did not stop).*", output, re.M):
            if found[1] in self._expected_ends:
                self._expected_ends.remove(found[1])
            else:
                yield found[0]

    def check(self):
        """
        Fails on any sanitizer report, crash or 500 since the last check. A test that means to get
        a 500 clears `server_errors`.
        """
        output = self._unread(self.folder / "up.out")
        faults = list(self._unexpected_ends(output))
        texts = [output, *map(self._unread, (self.dir / "log").glob("*.out"))]
        faults += [text[-6000:] for text in texts if SANITIZER_REPORT.search(text)]

        replies, self.server_errors = self.server_errors, []
        faults += map(repr, replies[:5])
        if faults:
            faults += [json.dumps(line) for line in self.log("error")[-4:]]
        assert not faults, "\n".join(faults)
