"""Uploads and what becomes of them."""

import contextlib
import http.client
import json
import socket
import struct

import pytest
from harness import unique, wait_until
from harness.media import (examine, files_of, picture, playable_item, ready_media, render, send,
                           settled, tone, upload)

SOUND = "-f lavfi -i sine=440:duration=1"
PLACE = "+48.8577+002.2950/"


def played(stack, item, part="play"):
    return stack.anonymous.get(f"/v1/items/{item['id']}/{part}").expect(200)


def streams(contents):
    return [stream["codec_name"] for stream in examine(contents)["streams"]]


def size_of(image):
    stream = examine(image)["streams"][0]
    return stream["width"], stream["height"]


def starts_at_once(mp4):
    return mp4.index(b"moov") < mp4.index(b"mdat")


def open_upload(stack, headers):
    """A socket on which an upload's headers, and nothing more, were sent."""
    sock = socket.create_connection(("127.0.0.1", stack.port), timeout=20)
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    sock.sendall(f"POST /v1/media HTTP/1.1\r\nHost: x\r\n{lines}\r\n".encode())
    return sock


def answer_on(sock):
    response = http.client.HTTPResponse(sock)
    response.begin()
    return response.status, json.loads(response.read())


@pytest.mark.parametrize("name", ["a.wav", "a.mp3", "a.flac", "a.m4a"])
def test_audio_becomes_aac_that_starts_at_once(stack, name):
    item = playable_item(stack.user(), render(name, SOUND, "-metadata artist=Somebody"))
    reply = played(stack, item)

    assert reply.headers["Content-Type"] == item["media"]["content_type"] == "audio/mp4"
    assert streams(reply.body) == ["aac"] and starts_at_once(reply.body)
    assert (item["media"]["kind"], item["media"]["size"]) == ("audio", len(reply.body))
    assert 950 <= item["media"]["duration_ms"] <= 1100
    assert b"Somebody" not in reply.body
    stack.anonymous.get(f"/v1/items/{item['id']}/cover").expect(404)


def test_video_becomes_h264_with_a_thumbnail_and_without_its_place(stack):
    film = render("a.mp4", "-f lavfi -i testsrc=size=161x91:duration=1:rate=10", SOUND,
                  "-c:v libx264 -pix_fmt yuv444p -c:a aac", f"-metadata location={PLACE}")
    assert "location" in examine(film)["format"]["tags"]

    item = playable_item(stack.user(), film)
    result = played(stack, item).body
    report = examine(result)

    assert [stream["codec_name"] for stream in report["streams"]] == ["h264", "aac"]
    assert report["streams"][0]["pix_fmt"] == "yuv420p" and starts_at_once(result)
    assert "location" not in report["format"]["tags"]
    assert (item["media"]["kind"], item["media"]["width"]) == ("video", 160)
    assert played(stack, item, "cover").headers["Content-Type"] == "image/jpeg"


def with_exif(jpeg, orientation, remark):
    """As a phone saves it: lying on its side, with a note of where it was."""
    gps_at = 8 + 2 + 2 * 12 + 4
    tiff = (b"MM\0*" + struct.pack(">IH", 8, 2) + struct.pack(">HHIHH", 0x112, 3, 1, orientation, 0)
            + struct.pack(">HHIII", 0x8825, 4, 1, gps_at, 0)
            + struct.pack(">HHHIII", 1, 0x12, 2, len(remark) + 1, gps_at + 18, 0) + remark + b"\0")
    return jpeg[:2] + b"\xff\xe1" + struct.pack(">H", len(tiff) + 8) + b"Exif\0\0" + tiff + jpeg[2:]


def test_a_photo_is_turned_upright_and_loses_its_place(stack):
    photo = with_exif(picture("a.jpg", "1000x500"), 6, b"at my front door")
    item = playable_item(stack.user(), photo)
    whole, small = played(stack, item, "cover").body, played(stack, item, "thumbnail").body

    assert (item["media"]["width"], item["media"]["height"]) == (500, 1000)
    assert (size_of(whole), size_of(small)) == ((500, 1000), (360, 720))
    assert not any(word in whole + small for word in [b"Exif", b"front door"])


def test_no_side_of_a_thin_picture_shrinks_to_nothing(stack):
    item = playable_item(stack.user(), picture(size="3000x2"))
    assert size_of(played(stack, item, "thumbnail").body) == (720, 1)


def test_artwork_is_the_cover_until_the_item_has_its_own(stack):
    host = stack.user()
    item = playable_item(host, render(
        "art.mp3", SOUND, "-f lavfi -i testsrc=size=80x80:duration=1:rate=1",
        "-map 0 -map 1 -c:v mjpeg -disposition:v attached_pic"))
    assert item["media"]["kind"] == "audio"
    assert size_of(played(stack, item, "cover").body) == (80, 80)

    path = f"/v1/items/{item['id']}"
    host.patch(path, {"cover": item["media"]["id"]}).expect(400, "invalid_field", "cover")
    cover = host.patch(path, {"cover": ready_media(host, picture())})["cover"]
    reply = played(stack, item, "cover")
    assert reply.headers["Content-Type"] == cover["content_type"] == "image/png"
    assert size_of(reply.body) == (64, 48)


def test_what_is_no_media_fails_with_a_reason_and_reads_nothing_else(stack, tmp_path):
    host = stack.user()
    other = tmp_path / "other.mp3"
    other.write_bytes(render("a.mp3", SOUND, "-metadata artist=Somebody"))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/a.mp3"
        playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n%s\n#EXT-X-ENDLIST\n"
        files = [b"Dear diary\n" * 50, (playlist % other).encode(), (playlist % url).encode(),
                 f"ffconcat version 1.0\nfile {other}\n".encode(), tone()[:44]]
        verdicts = [settled(host, id) for id in [upload(host, file) for file in files]]

        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()

    assert [media["state"] for media in verdicts] == ["failed"] * len(files)
    assert all("supported format" in media["reason"] for media in verdicts[:-1])
    assert "/" not in verdicts[-1]["reason"]
    wait_until(lambda: not any(files_of(stack, media["id"]) for media in verdicts))


def test_an_item_whose_media_failed_is_published_with_other_media(stack):
    host = stack.user()
    item = host.post("/v1/items", {"title": "Take one", "media": upload(host, b"noise")}).json
    path = f"/v1/items/{item['id']}"

    wait_until(lambda: host.get(path)["state"] == "failed")
    assert host.get(path)["media"]["reason"]
    host.get(f"{path}/play").expect(409)
    stack.anonymous.get(path).expect(404)

    host.patch(path, {"media": upload(host)}).expect(200)
    wait_until(lambda: stack.anonymous.get(f"{path}/play").status == 200)
    host.patch(path, {"media": upload(host, b"noise")}).expect(409, "conflict", "media")
    wait_until(lambda: host.get(f"/v1/media/{item['media']['id']}").status == 404)


def test_an_upload_is_its_owners_alone(stack):
    owner, other = stack.signup(), stack.signup()
    media = upload(owner)

    other.get(f"/v1/media/{media}").expect(404)
    other.delete(f"/v1/media/{media}").expect(404)
    other.post("/v1/items", {"title": "Mine", "media": media}).expect(404, "not_found", "media")
    stack.server.get(f"/v1/media/{media}").expect(200)


@pytest.mark.parametrize("headers, status, code", [
    ({"Authorization": ""}, 401, "unauthenticated"),
    ({"Authorization": "Bearer bk_made_up"}, 401, "unauthenticated"),
    ({"Belfry-User": ""}, 400, "missing_field"),
    ({"Content-Type": "multipart/form-data; boundary=x"}, 400, "invalid_field"),
    ({"Content-Length": 2**31 + 1}, 413, "body_too_large"),
])
def test_a_refusal_comes_before_the_body_is_taken(stack, headers, status, code):
    headers = {**stack.user().headers, "Content-Length": 2**25, "Expect": "100-continue", **headers}
    with open_upload(stack, headers) as sock:
        assert sock.recv(12, socket.MSG_PEEK) == f"HTTP/1.1 {status}".encode()
        assert answer_on(sock)[1]["code"] == code


def test_only_an_upload_may_bring_a_large_body(stack):
    for method in ["OPTIONS", "GET"]:
        stack.anonymous.request(method, "/v1/media", headers={"Content-Length": str(2**25)},
                                check=False).expect(413)
        stack.connections.close()
    send(stack.user(), b"").expect(400, "malformed")


def test_slow_uploads_hold_no_thread_and_a_broken_one_leaves_nothing(stack):
    host, sound = stack.user(), tone()
    incoming = stack.dir / "media" / "incoming"
    socks = [open_upload(stack, {**host.headers, "Transfer-Encoding": "chunked"})
             for _ in range(150)]
    for sock in socks:
        sock.sendall(b"%x\r\n%s\r\n" % (len(sound), sound))

    socks[0].sendall(b"0\r\n\r\n")
    status, media = answer_on(socks[0])
    assert (status, media["size"]) == (201, len(sound))
    host.get("/v1/users/me").expect(200)

    for sock in socks:
        sock.close()
    wait_until(lambda: not any(incoming.iterdir()))
    assert stack.sql_value("SELECT COUNT(*) FROM media WHERE owner_id = %s", host.id) == 1


def test_a_user_sends_eight_uploads_at_once_and_no_more(stack):
    host = stack.signup()
    headers = {**host.headers, "Content-Length": 100, "Expect": "100-continue"}
    with contextlib.ExitStack() as sockets:
        for status in [100] * 8 + [429]:
            sock = sockets.enter_context(open_upload(stack, headers))
            assert sock.recv(12) == f"HTTP/1.1 {status}".encode()


def test_a_repeated_upload_is_one_upload(stack):
    host, key = stack.user(), {"Idempotency-Key": unique()}

    assert send(host, tone(), key)["id"] == send(host, tone(), key)["id"]
    send(host, tone(2), key).expect(422, "idempotency_key_reused")
    wait_until(lambda: not any((stack.dir / "media" / "spool").iterdir()))


def test_media_goes_with_the_last_item_that_has_it(stack):
    host = stack.user()
    media = ready_media(host)
    items = [host.post("/v1/items", {"title": "Twice", "media": media})["id"] for _ in range(2)]
    wait_until(lambda: files_of(stack, media) == [f"{media}.m4a"])
    host.delete(f"/v1/media/{media}").expect(409)

    host.delete(f"/v1/items/{items[0]}").expect(204)
    wait_until(lambda: not stack.sql("SELECT 1 FROM chores WHERE kind = 'collect_media' "
                                     "AND subject = %s", media))
    stack.anonymous.get(f"/v1/items/{items[0]}/play").expect(404)
    stack.anonymous.get(f"/v1/items/{items[1]}/play").expect(200)

    host.delete(f"/v1/items/{items[1]}").expect(204)
    wait_until(lambda: not files_of(stack, media))
    assert stack.sql_value("SELECT media_bytes FROM users WHERE id = %s", host.id) == 0


def test_media_goes_with_its_account(stack):
    host = stack.signup()
    uploads = [playable_item(host)["media"]["id"], upload(host, picture())]

    host.delete("/v1/users/me").expect(204)

    wait_until(lambda: not stack.sql("SELECT 1 FROM media WHERE owner_id = %s", host.id))
    wait_until(lambda: not any(files_of(stack, media) for media in uploads))
    wait_until(lambda: not stack.sql("SELECT 1 FROM attachments WHERE media_id = %s", uploads[0]))


def test_an_import_uploads_its_files_once_and_keeps_its_dates(stack, tmp_path):
    host, name = stack.user(), unique()
    author = host.ext.removeprefix("ext:")
    (tmp_path / "one.wav").write_bytes(tone())
    (tmp_path / "items.csv").write_text(
        "external_id,author,title,created_at,media\n"
        f"{name}a,{author},Sound,2020-01-02T00:00:00Z,one.wav\n"
        f"{name}b,{author},Text,2020-01-03T00:00:00Z,\n"
        f"{name}c,{author},Lost,2020-01-04T00:00:00Z,two.wav\n")

    for _ in range(2):
        done = stack.cli("import", "items", tmp_path / "items.csv", status=None)
        assert "line 4, column media" in done.stderr and "No such file" in done.stderr

    wait_until(lambda: host.get("/v1/users/me")["item_count"] == 2)
    text, sound = stack.anonymous.get(f"/v1/users/{host.id}/items")["data"]
    assert (text["media"], sound["published_at"]) == (None, "2020-01-02T00:00:00.000Z")
    played(stack, sound)
    assert stack.sql_value("SELECT COUNT(*) FROM media WHERE owner_id = %s", host.id) == 1
