"""Ranges of an item's media, beside nginx sending the same file with no check at all."""

import os
import tempfile
from pathlib import Path

from harness import wait_until
from harness.media import playable_item, tone

from .kit import servers, web
from .kit.load import Request
from .kit.measure import compare, with_children
from .kit.options import Options

BARE_NGINX = """
daemon off;
%s
worker_processes auto;
pid nginx.pid;
events {}
http {
    access_log off;
    sendfile on;
    tcp_nopush on;
    keepalive_requests 100000;
    client_body_temp_path tmp;
    fastcgi_temp_path tmp;
    proxy_temp_path tmp;
    scgi_temp_path tmp;
    uwsgi_temp_path tmp;
    server { listen 127.0.0.1:%d; root .; }
}
"""
RANGES = {"First two bytes": "0-1", "Range of 256 KiB": "0-262143"}


def prepare(options: Options) -> None:
    pass


def run(options: Options) -> None:
    with tempfile.TemporaryDirectory() as name, servers.running(Path(name)) as stack:
        folder, port, listener = Path(name), servers.free_port(), stack.signup()
        path = f"/v1/items/{playable_item(listener, tone(60))['id']}/play"
        (folder / path[1:]).parent.mkdir(parents=True)
        (folder / path[1:]).write_bytes(listener.get(path).body)
        (folder / "bare.conf").write_text(
            BARE_NGINX % ("user root;" if os.geteuid() == 0 else "", port))

        with servers.process(["/usr/sbin/nginx", "-p", "./", "-c", "bare.conf", "-e", "stderr"],
                             folder) as nginx:
            wait_until(lambda: servers.accepts(port))
            bare = servers.Server("nginx alone", port, with_children(nginx), [])
            for title, span in RANGES.items():
                requests = [Request(path, token=listener.token,
                                    extra_headers=(("Range", f"bytes={span}"),))]
                if options.wants(title):
                    compare(options, title, [web.contender(options, folder, server, requests)
                                             for server in [servers.belfry(stack), bare]])
