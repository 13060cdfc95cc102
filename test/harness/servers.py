"""Database servers on loopback, alone and in groups, as an operator would run them."""

import contextlib
import getpass
import secrets
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import pymysql

from .line import LOOPBACK, reserve_port
from .outside import Engine
from .wait import wait_until

PASSWORD = secrets.token_hex(16)
ADMIN_SQL = (f"FLUSH PRIVILEGES;\nCREATE USER admin IDENTIFIED BY '{PASSWORD}';\n"
             "GRANT ALL ON *.* TO admin WITH GRANT OPTION;\n")

MARIADBD = "/usr/sbin/mariadbd"
REPLICA_DELAY_SECONDS = 1

# Beyond these, each server keeps its maker's defaults. No test cuts the machine's power.
OPTIONS = [f"--user={getpass.getuser()}", f"--bind-address={LOOPBACK}", "--socket=server.sock",
           "--skip-name-resolve", "--max-connections=2000", "--innodb-flush-log-at-trx-commit=2",
           "--sync-binlog=0"]


class Server:
    def __init__(self, folder, program=MARIADBD):
        self.folder, self.program = folder, program
        self.data = folder / "data"
        self.holders = []
        self.process = None
        self.address = self.new_address()
        self.engine = Engine(setting_for(self))
        folder.mkdir()

    def new_address(self):
        self.holders.append(reserve_port())
        return "%s:%d" % self.holders[-1].getsockname()

    def command(self, program, *options):
        return [program, "--no-defaults", f"--datadir={self.data}", f"--tmpdir={self.folder}",
                *options]

    def install(self, program, *options):
        (self.folder / "admin.sql").write_text(ADMIN_SQL)
        done = subprocess.run(self.command(program, *options), capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    def start(self, *options):
        self.launch(*options)
        self.wait_ready()

    def launch(self, *options):
        port = self.address.rpartition(":")[2]
        with open(self.folder / "server.out", "a") as out:
            self.process = subprocess.Popen(
                self.command(self.program, f"--port={port}", *OPTIONS, *options),
                stdin=subprocess.DEVNULL, stdout=out, stderr=out)

    def wait_ready(self):
        wait_until(self._answers, timeout=120, interval=0.1)

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "server.out").read_text()[-3000:]
        with contextlib.suppress(pymysql.OperationalError):
            return self.engine.sql("SELECT 1")

    def status(self, name):
        return self.engine.sql(f"SHOW STATUS LIKE '{name}'")[0][1]

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()


def setting_for(*servers):
    return f"admin:{PASSWORD}@" + ",".join(server.address for server in servers)


@contextlib.contextmanager
def new_servers(count, program=MARIADBD):
    with tempfile.TemporaryDirectory(prefix="belfry-") as folder, contextlib.ExitStack() as ends:
        servers = [Server(Path(folder, str(number)), program) for number in range(count)]
        for server in servers:
            ends.callback(server.kill)
        yield servers


def install_mariadb(first, *others):
    """The others get copies of the first one's files, so a group starts out equal."""
    first.install("mariadb-install-db", "--skip-test-db", "--skip-name-resolve",
                  f"--extra-file={first.folder}/admin.sql")
    for other in others:
        shutil.copytree(first.data, other.data)


@contextlib.contextmanager
def mariadb():
    with new_servers(1) as (server,):
        install_mariadb(server)
        server.start()
        yield server


@contextlib.contextmanager
def mysql(program):
    with new_servers(1, program) as (server,):
        server.install(program, "--initialize", f"--init-file={server.folder}/admin.sql")
        server.start("--mysqlx=OFF")
        yield server


@contextlib.contextmanager
def primary_and_delayed_replica():
    with new_servers(2) as (primary, replica):
        install_mariadb(primary, replica)
        primary.start("--server-id=1", "--log-bin=binlog")
        replica.start("--server-id=2", "--relay-log=relay", "--read-only")
        host, port = primary.engine.primaries[0]
        replica.engine.sql(f"CHANGE MASTER TO MASTER_HOST = '{host}', MASTER_PORT = {port}, "
                           f"MASTER_USER = 'admin', MASTER_PASSWORD = '{PASSWORD}', "
                           f"MASTER_DELAY = {REPLICA_DELAY_SECONDS}")
        replica.engine.sql("START SLAVE")
        wait_until(lambda: replica.status("Slave_running") == "ON")
        yield primary, replica
        assert replica.status("Slave_running") == "ON", "replication broke during the run"


def launch_node(node, own, peers):
    node.launch("--wsrep-on", "--wsrep-provider=/usr/lib/galera/libgalera_smm.so",
                "--binlog-format=ROW", "--innodb-autoinc-lock-mode=2", "--wsrep-sst-method=skip",
                f"--wsrep-cluster-address=gcomm://{','.join(peers)}", f"--wsrep-node-address={own}",
                f"--wsrep-provider-options=gmcast.listen_addr=tcp://{own};gcache.size=32M")


def wait_synced(node):
    """It takes connections, but greets none, until it is in a cluster. So its log is asked."""
    log = node.folder / "server.out"
    wait_until(lambda: "Synchronized with group" in log.read_text() or node.process.poll(),
               timeout=60, interval=0.1)
    node.wait_ready()
    assert node.status("wsrep_local_state_comment") == "Synced"


def save_membership(nodes):
    """What the nodes of a cluster would have on disk if all had lost power at once."""
    names = sorted(str(uuid.uuid4()) for _ in nodes)
    members = "".join(f"member: {name} 0\n" for name in names)
    for node, name in zip(nodes, names):
        (node.data / "gvwstate.dat").write_text(
            f"my_uuid: {name}\n#vwbeg\nview_id: 3 {names[0]} 3\nbootstrap: 0\n{members}#vwend\n")


@contextlib.contextmanager
def galera():
    """
    The nodes start from copies of one that was stopped cleanly, and form the cluster together. So
    none needs a state transfer, or the scripts and tools that make one.
    """
    with new_servers(3) as nodes:
        first, *others = nodes
        peers = [node.new_address() for node in nodes]
        install_mariadb(first)
        launch_node(first, peers[0], [])
        wait_synced(first)
        first.process.terminate()
        first.process.wait(60)
        (first.folder / "server.out").unlink()

        for other in others:
            shutil.copytree(first.data, other.data)
        save_membership(nodes)
        for node, own in zip(nodes, peers):
            launch_node(node, own, peers)
        for node in nodes:
            wait_synced(node)
        yield nodes
