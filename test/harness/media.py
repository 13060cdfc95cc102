"""Small media files, and items that play them."""

import functools
import io
import json
import math
import struct
import subprocess
import tempfile
import wave
from pathlib import Path

from .wait import wait_until


@functools.cache
def tone(seconds=1, rate=16000):
    """A mono WAV file."""
    second = b"".join(struct.pack("<h", int(9000 * math.sin(2 * math.pi * 440 * n / rate)))
                      for n in range(rate))
    out = io.BytesIO()
    with wave.open(out, "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(second * seconds)
    return out.getvalue()


@functools.cache
def render(name, *arguments):
    """The file that ffmpeg makes under this name. Each argument is split at its spaces."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / name
        words = [word for argument in arguments for word in argument.split()]
        subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *words, path], check=True)
        return path.read_bytes()


def picture(name="picture.png", size="64x48"):
    return render(name, f"-f lavfi -i testsrc=size={size} -frames:v 1")


def examine(contents):
    """ffprobe's report on these bytes: `format` and `streams`."""
    with tempfile.NamedTemporaryFile() as file:
        file.write(contents)
        file.flush()
        return json.loads(subprocess.run(
            ["ffprobe", "-v", "error", "-of", "json", "-show_format", "-show_streams", file.name],
            capture_output=True, check=True).stdout)


def send(client, contents, headers=None):
    """The reply to an upload."""
    return client.post("/v1/media", contents,
                       headers={"Content-Type": "application/octet-stream", **(headers or {})})


def upload(client, contents=None):
    """The id of a new upload, by default of a second of sound. It is still processing."""
    return send(client, contents or tone()).expect(201)["id"]


def settled(client, media_id):
    """The media, once it is ready or has failed."""
    def verdict():
        media = client.get(f"/v1/media/{media_id}").expect(200).json
        return media["state"] != "processing" and media

    return wait_until(verdict, f"the end of media {media_id}", timeout=90, interval=0.05)


def ready_media(client, contents=None):
    """The id of a new upload that is ready. Any number of the client's items can attach it."""
    media = settled(client, upload(client, contents))
    assert media["state"] == "ready", media
    return media["id"]


def playable_item(client, contents=None, **fields):
    """A published item, as JSON, that plays at /v1/items/ID/play."""
    body = {"title": "An episode", "media": ready_media(client, contents), **fields}
    return client.post("/v1/items", body).expect(201).json


def files_of(stack, media_id):
    """The names of all that the stack's media folder holds of this upload."""
    return sorted(path.name for path in (stack.dir / "media").glob(f"**/{media_id}*"))
