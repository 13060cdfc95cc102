"""The S3 store against SeaweedFS. These run only if WEED names its program: see docs/media.md."""

import json
import os
import signal
import socket
import subprocess
import urllib.error
import urllib.request

import pytest
from harness import wait_until
from harness.hot import QUICK_HOT_SET
from harness.media import (examine, files_of, picture, playable_item, ready_media, settled, tone,
                           upload)

pytestmark = pytest.mark.skipif("WEED" not in os.environ, reason="WEED does not name SeaweedFS")

IDENTITY = {"name": "belfry", "actions": ["Admin", "Read", "Write", "List"],
            "credentials": [{"accessKey": "BELFRYTEST", "secretKey": "not/so+secret"}]}
PORTS = ["master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port",
         "filer.port.grpc", "s3.port", "s3.port.grpc"]


def fetch(url, method="GET", headers=None):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(urllib.request.Request(url, None, headers or {}, method=method)) as reply:
            return reply.status, reply.headers, reply.read()
    except urllib.error.HTTPError as refusal:
        return refusal.code, refusal.headers, refusal.read()


def signed(method, url):
    """The status of a request with the test's key, or 0."""
    return int(subprocess.run(
        ["curl", "-s", "--noproxy", "*", "-m", "5", "-o", "/dev/null", "-w", "%{http_code}",
         "--aws-sigv4", "aws:amz:us-east-1:s3", "-u", "BELFRYTEST:not/so+secret", "-X", method,
         "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", url], capture_output=True).stdout)


@pytest.fixture(scope="module")
def weed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("weed")
    (folder / "s3.json").write_text(json.dumps({"identities": [IDENTITY]}))
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in PORTS]
    ports = {name: sock.getsockname()[1] for name, sock in zip(PORTS, sockets)}
    for sock in sockets:
        sock.close()

    with open(folder / "out", "w") as out:
        process = subprocess.Popen(
            [os.environ["WEED"], "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3",
             "-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock",
             "-filer.localSocket=filer.sock", "-master.telemetry=false", "-volume.max=30",
             "-master.volumeSizeLimitMB=64", *(f"-{name}={port}" for name, port in ports.items())],
            cwd=folder, stdout=out, stderr=out)
    try:
        process.bucket = f"http://127.0.0.1:{ports['s3.port']}/media"
        wait_until(lambda: signed("PUT", process.bucket) == 200, timeout=90, interval=0.2)
        yield process
    finally:
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def own(weed, new_module_stack):
    return new_module_stack(f"""
{QUICK_HOT_SET}
[media]
store = s3
[s3]
url = {weed.bucket}/prefix
access_key = BELFRYTEST
secret_key = not/so+secret
local_size = 30K
""")


def stored(weed, media, extension):
    return signed("GET", f"{weed.bucket}/prefix/{int(media) % 256:02x}/{media}.{extension}") == 200


def test_a_player_is_sent_to_the_bucket_with_a_signed_url(own, weed):
    host = own.user()
    item = playable_item(host, visibility="followers", cover=ready_media(host, picture()))
    path, media = f"/v1/items/{item['id']}", item["media"]["id"]
    url = host.get(f"{path}/play").expect(302).headers["Location"]

    status, headers, whole = fetch(url)
    assert (status, headers["Content-Type"]) == (200, "audio/mp4")
    assert len(whole) == item["media"]["size"]
    assert examine(whole)["streams"][0]["codec_name"] == "aac"
    assert fetch(url, headers={"Range": "bytes=2-9"})[::2] == (206, whole[2:10])
    assert fetch(host.head(f"{path}/play").headers["Location"], "HEAD")[0] == 200
    assert fetch(host.get(f"{path}/thumbnail").headers["Location"])[2].startswith(b"\x89PNG")
    assert fetch(url.split("?")[0])[0] == fetch(url.replace("Expires=", "Expires=1"))[0] == 403

    wait_until(lambda: not stored(weed, media, "source") and not files_of(own, media))
    assert stored(weed, media, "m4a") and "so+secret" not in own.all_log_text()
    host.delete(path).expect(204)
    wait_until(lambda: not stored(weed, media, "m4a"))


def test_hot_files_play_and_uploads_are_taken_while_the_bucket_is_away(own, weed):
    host = own.user()
    large, small = playable_item(host, tone(9)), playable_item(host)
    play = f"/v1/items/{small['id']}/play"
    wait_until(lambda: own.anonymous.get(play).status == 200, timeout=60)
    own.anonymous.get(f"/v1/items/{large['id']}/play").expect(302)

    weed.send_signal(signal.SIGSTOP)
    try:
        assert len(own.anonymous.get(play).expect(200).body) == small["media"]["size"]
        waiting = upload(host)
    finally:
        weed.send_signal(signal.SIGCONT)

    assert settled(host, waiting)["state"] == "ready"
    host.patch(f"/v1/items/{small['id']}", {"visibility": "followers"}).expect(200)
    wait_until(lambda: not files_of(own, small["media"]["id"]), timeout=60)
