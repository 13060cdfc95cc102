"""Other senders of the same pushes to the same sink: @parse/node-apn, and h2load as the ceiling."""

import configparser
import contextlib
import json
import subprocess
import time
from collections.abc import Callable, Iterator

import jwt
from harness import Stack

from .measure import Contender, Run
from .servers import install_peers, pids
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
def node_apn(stack: Stack, count: int, connections: int, in_flight: int,
             reset: Callable[[], None]) -> Iterator[Contender]:
    tokens = stack.folder / "tokens.txt"
    tokens.write_text("".join(device_token(number) + "\n" for number in range(count)))
    settings = {**provider(stack), "connections": connections, "in_flight": in_flight,
                "message": MESSAGE}

    with subprocess.Popen(["node", install_peers() / "apn.js", json.dumps(settings), tokens],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as node:
        def send() -> None:
            assert node.stdin and node.stdout
            print(file=node.stdin, flush=True)
            node.stdout.readline()

        yield Contender("node-apn", lambda: timed(stack, count, send), [node.pid],
                        pids(stack, "sink"), reset)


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
