"""`belfry up`: its folder, its children and its settings."""

import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from harness import unique, wait_until
from harness.stack import BELFRY, ENVIRONMENT, run_belfry

SMALL = "[stack]\ncopies = 1\n"
PRIVATE_MARIADB = pytest.mark.not_on("outside", reason="it is about the private MariaDB")


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def family(stack):
    """The children's process ids, with nginx's workers."""
    master = stack.pid("nginx")
    workers = Path(f"/proc/{master}/task/{master}/children").read_text().split()
    return [stack.pid(name) for name in stack.children()] + list(map(int, workers))


def listening_addresses(pids):
    sockets = set()
    for pid in pids:
        for link in Path(f"/proc/{pid}/fd").iterdir():
            sockets.add(os.path.realpath(link).rpartition("/")[2])
    tables = [path for path in map(Path, ["/proc/net/tcp", "/proc/net/tcp6"]) if path.exists()]
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    return {row[1].split(":")[0] for row in rows
            if row[3] == "0A" and f"socket:[{row[9]}]" in sockets}


@pytest.fixture(scope="module")
def own(new_module_stack):
    return new_module_stack(SMALL + "memcached_nodes = 2\n", from_scratch=True,
                            name="it's, a: $long/" + "x" * 120)


@PRIVATE_MARIADB
def test_a_stack_runs_every_child_and_is_private(stack):
    assert set(stack.children()) >= {
        "mysql", "memcached", "nginx", "sink", "sender", "worker", "transcoder", "admin",
        "list", "list.2", "entity", "entity.2", "push", "push.2"}
    assert set(stack.env) == {
        "BELFRY_URL", "BELFRY_SERVER_KEY", "BELFRY_ADMIN_PASSWORD", "BELFRY_CONFIG"}
    assert (stack.dir / "env").stat().st_mode & 0o777 == 0o600
    assert (stack.dir / "run").stat().st_mode & 0o777 == 0o700
    assert listening_addresses(family(stack)) == {"0100007F"}
    assert "reach no phone" in stack.output()
    assert stack.sql_value("SELECT @@innodb_flush_log_at_trx_commit") == 1


def test_a_long_and_odd_folder_works_for_requests_commands_and_shells(own):
    user = own.signup()
    assert own.anonymous.get(f"/v1/users/{user.id}")["handle"] == user.handle
    assert "memcached.2" in own.children()

    script = 'set -a; . "$1/env"; exec "$2" migrate'
    subprocess.run(["sh", "-c", script, "sh", own.dir, BELFRY], env=ENVIRONMENT, check=True)


def test_a_folder_or_a_port_in_use_is_refused(own, tmp_path):
    done = run_belfry("up", "--dir", own.dir, "--port", 0)
    assert done.returncode == 1 and "another stack is running there" in done.stderr

    done = run_belfry("up", "--dir", tmp_path, "--port", own.port)
    assert done.returncode == 1 and f"cannot listen on port {own.port}" in done.stderr
    own.anonymous.get("/healthz").expect(200)


@pytest.mark.parametrize("settings, complaint", [
    ("[api]\n\nthreds = 4\n", "mine.conf:3: unknown key threds"),
    ("[stack]\ncopies = many\n", "mine.conf:2: copies in [stack] must be"),
    ("[provider.apns]\ntype = apns\n", "provider.apns"),
    ("[push]\nwebhook_url = htps://a.example\n", "webhook_url must be an http"),
    ("[belfry]\nrun_dir =\n", "run_dir must not be empty"),
    ("[monitor]\nnginx = ::1\n", "nginx must be"),
])
def test_bad_settings_stop_the_start_and_are_named(tmp_path, settings, complaint):
    config = tmp_path / "mine.conf"
    config.write_text(settings)
    done = run_belfry("up", "--dir", tmp_path / "d", "--port", 0, "--config", config)
    assert done.returncode == 1 and complaint in done.stderr
    assert not list((tmp_path / "d" / "run").glob("*.pid"))


@pytest.mark.parametrize("name", ["nginx", "entity", "memcached",
                                  pytest.param("mysql", marks=PRIVATE_MARIADB)])
def test_a_child_that_dies_comes_back(own, name):
    user = own.signup()
    before = own.pid(name)
    own.kill(name)
    wait_until(lambda: own.pid(name) not in (None, before))
    own.wait_ready()
    wait_until(lambda: user.patch("/v1/users/me", {"name": name}).status == 200)
    assert own.log("error", event="child_ended", message=f"{name} was ended by signal 9")


def test_a_held_child_stays_down_until_it_is_released(own):
    own.hold("worker")
    # The supervisor tends all children in each round, so two others' returns prove its chances.
    for _ in range(2):
        own.kill("sender")
        wait_until(lambda: own.pid("sender"))
    assert own.pid("worker") is None
    own.release("worker")


@PRIVATE_MARIADB
def test_a_start_with_mysql_held_names_the_hold(tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / "mysql.hold").touch()
    done = run_belfry("up", "--dir", tmp_path, "--port", 0)
    assert done.returncode == 1 and "run/mysql.hold" in done.stderr


@pytest.mark.parametrize("command", ["migrate", "check", "doctor", "up", "sink"])
def test_a_stray_argument_is_refused(command):
    done = run_belfry(command, "staging.conf")
    assert done.returncode == 2 and "staging.conf is not an option" in done.stderr


def test_a_pool_does_not_listen_without_a_port(own):
    assert "neither IP:PORT" in own.cli("serve", "push.9", "--listen", "127.0.0.1", status=1).stderr


def test_data_and_secrets_outlive_a_stop_and_a_kill(own):
    user = own.signup()
    secrets = [own.env["BELFRY_SERVER_KEY"], own.env["BELFRY_ADMIN_PASSWORD"]]

    for signal_number, status in [(signal.SIGINT, 0), (signal.SIGKILL, -signal.SIGKILL)]:
        title = user.post("/v1/items", {"title": unique()})["title"]
        pids = family(own)
        own.process.send_signal(signal_number)
        assert own.process.wait(60) == status
        wait_until(lambda: not any(map(is_running, pids)))
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", own.port))

        own.check()
        own.start()
        assert [own.env["BELFRY_SERVER_KEY"], own.env["BELFRY_ADMIN_PASSWORD"]] == secrets
        assert own.server.get(f"/v1/users/{user.id}/items")["data"][0]["title"] == title


def test_the_demo_fills_its_world_once_and_shows_a_push(new_stack):
    demo = new_stack(SMALL, args=["--demo"])
    assert "The sink received" in demo.output()
    users = demo.sql_value("SELECT COUNT(*) FROM users")
    assert users > 1

    lines = [line.strip() for line in demo.output().splitlines() if line.startswith("  ")]
    script = "\n".join(line for line in lines if line.startswith(("set ", "curl ")))
    assert script.count("curl ") >= 3
    subprocess.run(["sh", "-ec", script.replace("curl ", "curl --fail --noproxy '*' ")],
                   env=ENVIRONMENT, check=True, capture_output=True)

    demo.restart()
    assert demo.sql_value("SELECT COUNT(*) FROM users") == users
    assert "curl " in demo.output()


@pytest.mark.skipif(os.geteuid() != 0, reason="every other test already runs as a plain user")
def test_a_plain_user_can_run_a_stack(new_stack):
    stack = new_stack(SMALL, start=False, from_scratch=True)
    stack.binary = shutil.copy(BELFRY, stack.folder)
    stack.run_as = 65534
    os.chown(stack.folder, stack.run_as, stack.run_as)
    stack.start().signup()


def test_the_logs_of_nginx_and_the_children_stay_bounded(new_stack):
    stack = new_stack(SMALL + "output_size = 4K\n")
    log = stack.dir / "log"

    def refused():
        return stack.anonymous.get("/.problem/x", check=False).headers["X-Request-Id"]

    for _ in range(2):
        last = [refused() for _ in range(40)][-1]
        with open(log / "worker.out", "a") as output:
            output.write("chatter\n" * 1000 + last + "\n")
        wait_until(lambda: (log / "worker.out").stat().st_size == 0)
        wait_until(lambda: (log / "worker.out.1").exists() and (log / "nginx.log.1").exists()
                   and (log / "worker.out.1").read_text().endswith(last + "\n"))
        assert (log / "worker.out.1").stat().st_size == 4096
        wait_until(lambda: (log / "nginx.log").exists()
                   and (log / "nginx.log").stat().st_size <= 4096)

    wait_until(lambda: refused() and stack.log("nginx"))
    assert {path.name for path in log.glob("nginx.log*")} == {"nginx.log", "nginx.log.1"}
