"""Belfry and its peers as running processes."""

import contextlib
import hashlib
import json
import re
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import Stack, wait_until

from .measure import with_children
from .options import BELFRY, KEPT, ROOT, Options

PEERS = ROOT / "bench" / "peers"

# All load comes from one address. nginx still counts it.
SETTINGS = "[stack]\nsink = yes\naddress_rate = 1000000\naddress_burst = 1000000\n"

# Stands in for nginx/fastcgi.conf in front of a peer that speaks HTTP.
PROXY = """
proxy_pass http://$belfry_pool;
proxy_http_version 1.1;
proxy_set_header Connection "";
proxy_buffer_size 16k;
proxy_buffers 32 32k;
"""


@dataclass(frozen=True)
class Server:
    name: str
    port: int
    own: Sequence[int]
    helping: Sequence[int]


@contextlib.contextmanager
def running(folder: Path, settings: str = "") -> Iterator[Stack]:
    """The optimised build with its default settings, and these."""
    stack = Stack(folder, settings)
    stack.binary, stack.base_settings = BELFRY, SETTINGS
    try:
        yield stack.start()
    finally:
        stack.stop()
    stack.check()


@contextlib.contextmanager
def copy_of(options: Options, world: Path, settings: str = "") -> Iterator[Stack]:
    """A stack on a copy of the world, so that the next benchmark finds it unchanged."""
    with tempfile.TemporaryDirectory(dir=KEPT, prefix="run-") as folder:
        subprocess.run(["cp", "-a", world / "stack", folder], check=True)
        subprocess.run(["sync", "-f", folder], check=True)
        extra = options.settings.read_text() if options.settings else ""
        with running(Path(folder), f"{settings}\n{extra}") as stack:
            yield stack


def pids(stack: Stack, *roles: str) -> list[int]:
    return [stack.pid(name) for name in stack.children() if name.split(".")[0] in roles]


def belfry(stack: Stack) -> Server:
    return Server("Belfry", stack.port, pids(stack, "list", "entity", "push", "sender", "worker"),
                  with_children(stack.pid("nginx")) + pids(stack, "mysql", "memcached"))


def install_peers(manifest: Path = PEERS / "package.json") -> Path:
    """Returns a folder that has the manifest's packages and this project's peer programs."""
    folder = KEPT / manifest.parent.name
    done = folder / "installed.json"
    shutil.copytree(manifest.parent, folder, dirs_exist_ok=True)
    if not done.exists() or done.read_text() != manifest.read_text():
        subprocess.run(["npm", "install", "--silent", "--no-audit", "--no-fund"], cwd=folder,
                       check=True)
        shutil.copy(manifest, done)
    return folder


@contextlib.contextmanager
def process(command: Sequence[str | Path], folder: Path) -> Iterator[int]:
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as child:
        try:
            yield child.pid
        finally:
            child.terminate()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def copy_nginx_config(stack: Stack, folder: Path, port: int, speaks_http: bool) -> None:
    """The stack's own configuration, with every pool led to the peer's two sockets."""
    for name in ["log", "run", "tmp"]:
        (folder / name).mkdir()
    shutil.copytree(stack.dir / "conf", folder / "conf")
    main = folder / "conf" / "nginx.conf"
    text = main.read_text().replace(f":{stack.port} ", f":{port} ")
    main.write_text(re.sub(r"unix:run/[a-z]+", "unix:run/peer", text))
    if speaks_http:
        (folder / "conf" / "fastcgi.conf").write_text(PROXY)


@contextlib.contextmanager
def behind_nginx(name: str, stack: Stack, command: Sequence[str | Path], *,
                 speaks_http: bool = True, stores: Sequence[int] = ()) -> Iterator[Server]:
    """Runs `command` twice, as a pool is, with the socket to listen on as its last argument."""
    with contextlib.ExitStack() as started:
        folder = Path(started.enter_context(tempfile.TemporaryDirectory(dir=stack.folder)))
        port = free_port()
        copy_nginx_config(stack, folder, port, speaks_http)

        # Belfry's request threads ask for this under load, so as not to interrupt nginx.
        scheduling = ["chrt", "--batch", "0"]
        sockets = ["run/peer.sock", "run/peer.2.sock"]
        own = [started.enter_context(process([*scheduling, *command, path], folder))
               for path in sockets]
        wait_until(lambda: all((folder / path).exists() for path in sockets), timeout=60)

        nginx = started.enter_context(process(
            ["/usr/sbin/nginx", "-p", "./", "-c", "conf/nginx.conf", "-e", "stderr"], folder))
        workers = len(with_children(stack.pid("nginx")))
        wait_until(lambda: accepts(port) and len(with_children(nginx)) == workers)
        yield Server(name, port, own, [*with_children(nginx), *stores])


def give_peer_sessions(stack: Stack, world: Path) -> None:
    """Belfry's tokens are opaque, so the peer finds the same ones by their hash."""
    ids = json.loads((world / "ids.json").read_text())
    hashes = [hashlib.sha256(token.encode()).digest() for token in ids["tokens"]]
    stack.sql("CREATE TABLE peer_sessions (token_hash BINARY(32) PRIMARY KEY, user_id BIGINT)")
    stack.sql("INSERT INTO peer_sessions VALUES " + ", ".join(["%s"] * len(hashes)),
              *zip(hashes, ids["readers"]))


@contextlib.contextmanager
def fastify(options: Options, world: Path) -> Iterator[Server]:
    """On stores of its own, so that neither server sees the other's writes."""
    with copy_of(options, world, "[stack]\nsenders = 0\nworkers = 0\n") as stack:
        for name in stack.children():
            if name.split(".")[0] in ["list", "entity", "push"]:
                stack.hold(name)
        give_peer_sessions(stack, world)
        command = ["node", install_peers() / "fastify.js",
                   stack.socket("mysql"), stack.socket("memcached")]
        with behind_nginx("Fastify", stack, command,
                          stores=pids(stack, "mysql", "memcached")) as server:
            yield server


@contextlib.contextmanager
def responder(stack: Stack, reply: str) -> Iterator[Server]:
    path = stack.folder / "reply.json"
    path.write_text(reply)
    with behind_nginx("Empty responder", stack, [ROOT / "build" / "bench" / "responder", path],
                      speaks_http=False) as server:
        yield server
