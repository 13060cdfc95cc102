"""The transcoder under faults, and the limits on uploads."""

import os
import re
import signal
from pathlib import Path

import pytest
from harness import unique, wait_until
from harness.hot import QUICK_HOT_SET, is_degraded, wait_for_hot_set
from harness.media import files_of, playable_item, ready_media, send, settled, tone, upload

SETTINGS = QUICK_HOT_SET + """
[stack]
copies = 1
[api]
cors_origins = https://app.example
[media]
ffmpeg = ffmpeg.sh
max_size = 1M
quota = 500K
max_duration = 10s
"""


@pytest.fixture(scope="module")
def own(new_module_stack):
    return new_module_stack(SETTINGS)


@pytest.fixture(autouse=True)
def ffmpeg(own):
    """Sets shell commands that run before the real ffmpeg does."""
    def first_do(commands):
        draft = own.folder / "ffmpeg.new"
        draft.write_text(f'#!/bin/sh\ncd {own.folder}\n{commands}\nexec /usr/bin/ffmpeg "$@"\n')
        draft.chmod(0o700)
        draft.rename(own.folder / "ffmpeg.sh")

    for name in ["pid", "go"]:
        (own.folder / name).unlink(missing_ok=True)
    first_do("")
    return first_do


HOLD = "echo $$ >pid.new; mv pid.new pid; until [ -e go ]; do echo busy; sleep 0.05; done"


def held_pid(stack):
    path = stack.folder / "pid"
    return int(wait_until(lambda: path.exists() and path.read_text()))


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def make_due(stack, kind, media):
    stack.sql("UPDATE chores SET due_at = 0 WHERE kind = %s AND subject = %s", kind, media)


def test_an_item_is_listed_and_pushed_once_when_its_media_is_ready(own, ffmpeg):
    host, fan, token = own.signup(), own.signup(), os.urandom(32).hex()
    fan.put(f"/v1/users/{host.id}/follow").expect(204)
    fan.put(f"/v1/devices/{unique()}", {"provider": "apns", "token": token}).expect()
    ffmpeg(HOLD)

    media = upload(host)
    slow = host.post("/v1/items", {"title": "Slow", "media": media}).expect(201).json
    quick = host.post("/v1/items", {"title": "Quick", "notify": False}).json
    page = fan.get("/v1/feed").json
    assert (slow["state"], slow["published_at"]) == ("processing", None)
    assert [item["id"] for item in page["data"]] == [quick["id"]]
    fan.get(f"/v1/items/{slow['id']}/play").expect(404)
    held_pid(own)
    assert own.sink.pushes(token) == []

    (own.folder / "go").touch()
    assert settled(host, media)["state"] == "ready"
    poll = fan.get("/v1/feed", cursor=page["newer"]).json
    assert [item["id"] for item in poll["data"]] == [slow["id"]]
    assert fan.get("/v1/feed", cursor=poll["newer"])["data"] == []

    own.sink.wait_for(token)
    host.patch(f"/v1/items/{slow['id']}", {"media": ready_media(host)}).expect(200)
    host.post("/v1/items", {"title": "Marker"}).expect(201)
    wait_until(lambda: "Marker" in str(own.sink.pushes(token)))
    assert ["Slow" in str(push) for push in own.sink.pushes(token)].count(True) == 1


@pytest.mark.parametrize("then, state", [("", "ready"), ("exit 1", "failed")])
def test_a_megabyte_of_complaints_blocks_nothing(own, ffmpeg, then, state):
    ffmpeg(f"yes grumble | head -c 1048576 >&2; echo It is all wrong >&2; {then}")
    host = own.user()

    media = settled(host, upload(host))

    assert media["state"] == state
    assert state == "ready" or media["reason"].endswith("convert it: It is all wrong")


def test_an_ffmpeg_that_is_killed_is_tried_again_but_not_for_ever(own, ffmpeg):
    host = own.user()
    ffmpeg("[ -e go ] || { touch go; kill -KILL $$; }")
    ready_media(host)

    ffmpeg("kill -KILL $$")
    media = upload(host)

    def hurried():
        own.sql("UPDATE chores SET due_at = 0 WHERE kind = 'transcode_small' AND token = 0")
        return host.get(f"/v1/media/{media}")["reason"]

    assert "died" in wait_until(hurried)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_the_work_of_a_transcoder_that_ends_goes_to_the_next(own, ffmpeg, how):
    ffmpeg(HOLD)
    host = own.user()
    media = upload(host)
    child = held_pid(own)

    own.kill("transcoder", how)
    wait_until(lambda: not is_running(child))
    (own.folder / "go").touch()
    if how == signal.SIGKILL:
        make_due(own, "transcode_small", media)

    assert settled(host, media)["state"] == "ready"
    wait_until(lambda: files_of(own, media) == [f"{media}.m4a"])


def test_ffmpeg_runs_confined_and_stops_mattering_once_its_upload_is_deleted(own, ffmpeg):
    ffmpeg(f"/usr/bin/python3 -c 'import socket; socket.socket()' 2>refusal; {HOLD}")
    host = own.user()
    media = upload(host)
    process = Path(f"/proc/{held_pid(own)}")

    assert os.getpriority(os.PRIO_PROCESS, held_pid(own)) >= 10
    assert re.search(rf"Max data size +{2**31} ", (process / "limits").read_text())
    assert (process / "environ").read_bytes() == b""
    assert "PermissionError" in (own.folder / "refusal").read_text()

    host.delete(f"/v1/media/{media}").expect(204)
    (own.folder / "go").touch()
    wait_until(lambda: not own.sql("SELECT 1 FROM chores WHERE subject = %s "
                                   "AND kind IN ('transcode_small', 'tidy_media')", media))
    wait_until(lambda: not files_of(own, media))


def test_a_full_disk_is_waited_out_until_the_deadline(own, ffmpeg):
    ffmpeg("[ -e go ] || { echo No space left on device >&2; exit 1; }")
    host = own.user()
    late, lucky = upload(host), upload(host)
    wait_until(lambda: "out of room" in str(host.get(f"/v1/media/{late}")["reason"]))

    make_due(own, "media_deadline", late)
    assert settled(host, late)["reason"].startswith("it was not processed in time: the server")

    (own.folder / "go").touch()
    media = settled(host, lucky)
    assert (media["state"], media["reason"]) == ("ready", None)


def test_size_duration_and_quota_are_kept(own):
    host = own.user()
    send(host, bytes(2**20 + 1)).expect(413, "body_too_large")
    own.connections.close()
    assert "may last 10 s" in settled(host, upload(host, tone(11)))["reason"]

    with own.frozen("transcoder"):
        first = upload(host, tone(9))
        refusal = send(host, tone(9), {"Origin": "https://app.example"})
        refusal.expect(409, "limit_reached")
        assert refusal.headers["Access-Control-Allow-Origin"] == "https://app.example"
        upload(own.user(), b"The quota is each user's own")
    host.delete(f"/v1/media/{first}").expect(204)
    upload(host, tone(9))
    own.cli("check")


def test_an_upload_that_no_item_takes_is_collected(own):
    host = own.user()
    loose, kept = ready_media(host), playable_item(host, draft=True)["media"]["id"]

    for media in [kept, loose]:
        make_due(own, "collect_media", media)

    wait_until(lambda: not files_of(own, loose))
    host.get(f"/v1/media/{loose}").expect(404)
    host.get(f"/v1/media/{kept}").expect(200)


def test_plays_make_an_item_trend_and_a_web_player_may_read_them(own):
    host = own.user()
    item = playable_item(host)
    newer = host.post("/v1/items", {"title": "Newer"})["id"]
    wait_until(lambda: newer in str(own.anonymous.get("/v1/trending", limit=1)["data"]))

    reply = own.anonymous.get(f"/v1/items/{item['id']}/play",
                              headers={"Origin": "https://app.example"}).expect(200)

    assert reply.headers["Access-Control-Allow-Origin"] == "https://app.example"
    assert "Content-Range" in reply.headers["Access-Control-Expose-Headers"]
    wait_until(lambda: own.anonymous.get("/v1/trending")["data"][0]["id"] == item["id"])


def test_a_hot_item_plays_without_mysql_and_a_private_one_does_not(own):
    host = own.signup()
    item = playable_item(host)
    private = host.post("/v1/items", {"title": "Ours", "media": item["media"]["id"],
                                      "visibility": "followers"}).json
    path = f"/v1/items/{item['id']}"
    link = host.get(f"{path}/links")["play"]
    private_link = host.get(f"/v1/items/{private['id']}/links")["play"]
    wait_for_hot_set(own, item["id"])

    with own.down("mysql", "memcached"):
        wait_until(lambda: is_degraded(own.anonymous.get(link).expect(200)))
        assert len(host.get(f"{path}/play", headers={"Range": "bytes=0-9"}).expect(206).body) == 10
        own.anonymous.get(host.get(f"{path}/links")["play"]).expect(200)
        own.anonymous.get(private_link).expect(503)
        send(host, tone()).expect(503, "unavailable")

    wait_until(lambda: host.get(path)["play_count"] > 0)


# The last two change the stack's settings.

def test_a_full_disk_refuses_uploads_and_nothing_else(own):
    host = own.signup()
    item = playable_item(host, visibility="followers")

    own.restart(SETTINGS + "min_free = 1000000G\nlink_margin = 1s\n")

    send(host, tone()).expect(507, "storage_full")
    host.post("/v1/items", {"title": "Words only"}).expect(201)
    link = host.get(f"/v1/items/{item['id']}/links")["play"]
    own.anonymous.get(link).expect(200)
    wait_until(lambda: own.anonymous.get(link).code == "expired", interval=0.2)


def test_an_ffmpeg_that_hangs_is_ended_with_all_that_it_started(own, ffmpeg):
    own.restart(SETTINGS + "patience = 2s\ntime_limit = 3s\nffprobe = ffmpeg.sh\n")
    ffmpeg("sleep 600 & echo $! >pid.new; mv pid.new pid; wait")
    host = own.user()

    media = settled(host, upload(host))

    assert media["state"] == "failed" and "no progress" in media["reason"]
    wait_until(lambda: not is_running(held_pid(own)))

    ffmpeg(HOLD)
    assert "needed more than 3 s" in settled(host, upload(host))["reason"]
