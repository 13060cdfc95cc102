"""Files, syslog and the collector: none that blocks or fails holds up a request or another."""

import contextlib
import json
import os
import re
import socket
import subprocess
import tempfile
import threading
from pathlib import Path

import pytest
from harness import wait_until
from harness.stack import BELFRY, ENVIRONMENT, SANITIZER_REPORT, run_belfry
from monitor_kit import get_many, line_of, metrics, request_id

BUDGET = 1 << 20


class Collector:
    def __init__(self, folder):
        self.address, self.dir = folder / "collector.sock", folder / "collected"

    def start(self):
        self.process = subprocess.Popen(
            [BELFRY, "logs", "--listen", self.address, "--dir", self.dir], env=ENVIRONMENT,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        assert self.process.stdout.readline().startswith("ready "), self.process.stderr.read()

    def stop(self):
        self.process.terminate()
        errors = self.process.communicate(timeout=30)[1]
        assert self.process.returncode == 0 and not SANITIZER_REPORT.search(errors), errors

    def text(self, log="access"):
        return (self.dir / f"{log}.log").read_text()


@pytest.fixture(scope="module")
def collector():
    with tempfile.TemporaryDirectory(prefix="belfry-") as folder:
        collector = Collector(Path(folder))
        collector.start()
        yield collector
        collector.stop()


@pytest.fixture(scope="module")
def syslog():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        yield listener


@pytest.fixture(scope="module")
def stack(collector, syslog, new_module_stack):
    return new_module_stack(f"""
        [log]
        host = web-1
        buffer = 64K
        budget = {BUDGET}
        collector = {collector.address}
        syslog = 127.0.0.1:{syslog.getsockname()[1]}
        """)


@pytest.fixture
def client(stack):
    """Its lines are long, so that few requests fill a buffer or a file."""
    return stack.client(headers={"User-Agent": "\t".join("x" * 64)})


def dropped(stack, destination):
    return metrics(stack)[f'log_dropped_lines_total{{destination="{destination}"}}']


def get_in_step(client, collector, count):
    """No faster than the lines are drained, so only a blocked destination drops any."""
    ids = []
    while len(ids) < count:
        batch = get_many(client, "/v1/items", 50)
        wait_until(lambda: set(batch) <= set(re.findall(r'_id":"(\w+)"', collector.text())))
        ids += batch
    return ids


@contextlib.contextmanager
def replaced(path, make):
    """The log is something else inside the block, and an empty file after it."""
    make(path.with_name("other"))
    path.with_name("other").rename(path)
    try:
        yield
    finally:
        path.unlink()


def test_syslog_gets_each_line_with_its_priority(stack, syslog):
    reply = stack.anonymous.get("/v1/items")

    syslog.settimeout(20)
    while request_id(reply) not in (message := syslog.recv(65536).decode()):
        pass

    found = re.fullmatch(r"<30>belfry\[\d+\]: (.*)", message)
    assert json.loads(found[1]) == {"host": "web-1", **line_of(stack, reply)}


def test_the_collector_stores_what_it_missed_while_it_was_away(stack, collector):
    before = get_many(stack.anonymous, "/v1/items", 20)
    collector.stop()
    during = get_many(stack.anonymous, "/v1/items", 20)
    wait_until(lambda: stack.log("error", event="log_failing"))
    collector.start()

    wait_until(lambda: all(each in collector.text() for each in before + during))
    assert all(collector.text().count(each) == 1 for each in before + during)
    wait_until(lambda: "cannot write to the collector log" in collector.text("error"))
    for host, count in [("web-1", 1), ("web-2", 0)]:
        done = run_belfry("logs", "--dir", collector.dir, "--host", host, "--request", during[0])
        assert len(done.stdout.splitlines()) == count


def test_the_collector_keeps_only_lines_that_are_fit_to_show(collector):
    with socket.socket(socket.AF_UNIX) as peer:
        peer.connect(str(collector.address))
        peer.sendall(b'junk\n{"junk":"\x1b[2J"}\n{"junk":"\xff"}\n{"junk":"' + b"x" * 300_000
                     + b'"}\n{"fit":1}\r\n{"junk":"cut')

    wait_until(lambda: '{"fit":1}\n' in collector.text())
    assert "junk" not in collector.text()


def test_a_blocked_log_holds_up_no_request_and_its_drops_are_counted_exactly(
        stack, client, collector):
    path, chunks = stack.dir / "log" / "access.log", []

    def read_all():
        while chunk := os.read(pipe, 1 << 16):
            chunks.append(chunk)

    def written():
        return sum(each in ids for each in re.findall(r'"request_id":"(\w+)"', text()))

    def text():
        return b"".join(chunks).decode()

    def reported():
        return sum(line["lines"] for line in stack.log("error", destination="access"))

    with replaced(path, os.mkfifo):
        # Holding both ends, and reading neither, blocks each writer once the pipe is full.
        pipe, writer = os.open(path, os.O_RDONLY | os.O_NONBLOCK), os.open(path, os.O_WRONLY)
        os.set_blocking(pipe, True)
        ids = set(get_in_step(client, collector, 1000))
        wait_until(lambda: reported() > 0)

        threading.Thread(target=read_all, daemon=True).start()
        wait_until(lambda: written() + reported() == len(ids))
        assert dropped(stack, "access") == reported() > 300
        assert all(json.loads(line) for line in text().split("\n")[:-1])
    os.close(writer)


def test_lines_wait_out_a_full_disk(stack):
    path = stack.dir / "log" / "access.log"

    with replaced(path, lambda link: link.symlink_to("/dev/full")):
        reply = stack.anonymous.get("/v1/items").expect(200)
        wait_until(lambda: stack.log(
            "error", message="cannot write to the access log: No space left on device"))

    wait_until(path.exists)
    assert line_of(stack, reply)["status"] == 200


def test_files_rotate_within_the_budget_and_keep_the_newest_lines(stack, client, collector):
    folder = stack.dir / "log"
    errors = stack.log("error")

    def kept():
        lines = stack.cli("logs").stdout.splitlines()
        return [json.loads(line)["request_id"] for line in lines]

    oldest = get_in_step(client, collector, 1500)[0]
    newest = get_in_step(client, collector, 300)

    wait_until(lambda: set(newest) <= set(kept()))
    assert oldest not in kept()
    size = sum(path.stat().st_size for path in folder.glob("access*"))
    assert BUDGET / 2 < size <= BUDGET * 7 / 8
    assert stack.cli("logs", "--errors").stdout.count("\n") >= len(errors) > 0


def test_a_blocked_log_keeps_no_role_from_starting_or_stopping(stack):
    path = stack.dir / "log" / "access.log"

    with replaced(path, os.mkfifo):
        stack.kill("admin", 15)
        wait_until(lambda: stack.anonymous.get("/readyz/admin", check=False).status == 200)
        before = dropped(stack, "access")
        stack.kill("admin", 15)

    # What it still held when it stopped is counted too.
    wait_until(lambda: stack.log("error", role="admin", destination="access"))
    wait_until(lambda: stack.anonymous.get("/readyz/admin", check=False).status == 200)
    assert dropped(stack, "access") >= before + 2
