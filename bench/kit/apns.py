"""Other senders of the same pushes to the same sink: node-apn, Parse Server, and h2load."""

import configparser
import contextlib
import json
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import jwt
from harness import Stack

from . import parse
from .measure import Contender, Run
from .servers import free_port, install_peers, pids
from .world import device_token

MESSAGE = {"title": "Live now", "body": "The morning show is on air"}


def provider(stack: Stack) -> dict[str, str]:
    settings = configparser.ConfigParser()
    settings.read(stack.sink.config)
    return {name: str(stack.sink.folder / value) if name.endswith("_file") else value
            for name, value in settings["provider.apns"].items()}


def timed(stack: Stack, count: int, send: Callable[[], object]) -> Run:
    """From the order to send until the last push arrives. The sink's counts must be at zero."""
    began = time.time()
    send()
    counts = stack.sink.counts()
    if (counts["accepted"], counts["refused"]) != (count, 0):
        raise RuntimeError(f"{count} pushes were due, and the sink has {counts}")
    return Run(count, counts["last_us"] / 1e6 - began)


@contextlib.contextmanager
def node_sender(name: str, program: Path, extra: Mapping[str, object], stack: Stack, count: int,
                reset: Callable[[], None], stores: Sequence[int] = ()) -> Iterator[Contender]:
    """The program pushes to a file of tokens for each line that it reads, and answers a line."""
    tokens = stack.folder / f"tokens-{count}.txt"
    tokens.write_text("".join(device_token(number) + "\n" for number in range(count)))
    settings: dict[str, object] = {**provider(stack), **extra, "message": MESSAGE}

    with subprocess.Popen(["node", program, json.dumps(settings), tokens], cwd=stack.folder,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as node:
        def send() -> None:
            assert node.stdin and node.stdout
            print(file=node.stdin, flush=True)
            while node.stdout.readline() not in ["done\n", ""]:
                pass

        reset()
        send()  # opens its connections, and warms up its compiler
        yield Contender(name, lambda: timed(stack, count, send), [node.pid],
                        [*pids(stack, "sink"), *stores], reset)


def node_apn(stack: Stack, count: int, connections: int, in_flight: int,
             reset: Callable[[], None]) -> contextlib.AbstractContextManager[Contender]:
    return node_sender("node-apn", install_peers() / "apn.js",
                       {"connections": connections, "in_flight": in_flight}, stack, count, reset)


@contextlib.contextmanager
def parse_server(stack: Stack, count: int, reset: Callable[[], None]) -> Iterator[Contender]:
    with (parse.mongodb(stack) as (url, mongod),
          node_sender("Parse Server", parse.install() / "push.js",
                      {"database": url, "port": free_port()}, stack, count, reset,
                      [mongod]) as contender):
        yield contender


def h2load(stack: Stack, count: int, reset: Callable[[], None]) -> Contender:
    """It sends one fixed request over and over."""
    settings = provider(stack)
    with open(settings["key_file"]) as key:
        token = jwt.encode({"iss": settings["team_id"], "iat": int(time.time())}, key.read(),
                           "ES256", {"kid": settings["key_id"]})
    body = stack.folder / "push.json"
    body.write_text(json.dumps({"aps": {"alert": MESSAGE}}))
    command = ["h2load", f"-n{count}", "-c1", "-m1000", "-d", str(body),
               "-H", f"authorization: bearer {token}", "-H", f"apns-topic: {settings['topic']}",
               "-H", "apns-push-type: alert", f"{settings['url']}/3/device/{device_token(0)}"]

    def run() -> Run:
        return timed(stack, count, lambda: subprocess.check_output(command))

    return Contender("h2load", run, [], pids(stack, "sink"), reset)
