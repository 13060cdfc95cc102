"""What the tests of the push half share: phones, pushes and their outcomes."""

import contextlib
import datetime
import secrets

from harness import unique, wait_until

# Small slices, so that a few hundred devices already make a job of many parts.
QUICK = """
[push]
slice_size = 50
lease = 2s
retry_delay = 50ms
halt_time = 500ms
"""


def new_token():
    return secrets.token_hex(32)


def instant(seconds_from_now=0):
    time = datetime.datetime.now(datetime.timezone.utc)
    time += datetime.timedelta(seconds=seconds_from_now)
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def seconds(text):
    return datetime.datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp()


def sink_of(stack):
    """Waits for it, since an earlier test may just have had it restarted."""
    def answers():
        with contextlib.suppress(OSError):
            return stack.sink.counts()

    wait_until(answers)
    return stack.sink


def bind(client, device_id=None, **fields):
    """Binds a new phone as `client`, and returns the reply's JSON."""
    body = {"provider": "apns", "token": new_token(), **fields}
    return client.put(f"/v1/devices/{device_id or unique('d')}", body).expect(200).json


def import_devices(stack, rows, status=0):
    columns = list(rows[0])
    path = stack.folder / f"{unique()}.csv"
    lines = [columns] + [[str(row[column]) for column in columns] for row in rows]
    path.write_text("".join(",".join(line) + "\n" for line in lines))
    return stack.cli("import", "devices", path, status=status)


def fleet(stack, count, provider="apns", phones_each=1, **columns):
    """Imports devices under a tag of their own. Returns an audience of just them, and the rows."""
    tag = unique("f")
    rows = [{"device_id": f"{tag}-{i}", "provider": provider, "token": new_token(),
             "user": f"{tag}-u{i // phones_each}", "tags": tag, **columns} for i in range(count)]
    import_devices(stack, rows)
    return {"all": True, "filter": {"tags": {"any": [tag]}}}, rows


def tokens_of(rows):
    return sorted(row["token"] for row in rows)


def submit(stack, audience, message=None, **options):
    body = {"audience": audience, "message": message or {"title": "Hello"}, **options}
    return stack.server.post("/v1/pushes", body).expect(202).json


def reload(stack, job):
    job = stack.server.get(f"/v1/pushes/{job['id']}").expect().json
    counts = job["counts"]
    assert sum(counts.values()) == 2 * counts["audience"] and min(counts.values()) >= 0, counts
    return job


def wait_for(stack, job, condition, timeout=30):
    latest = {}

    def holds():
        latest.update(reload(stack, job))
        return condition(latest)

    try:
        wait_until(holds, "the push", timeout)
    except AssertionError as error:
        raise AssertionError(f"{error}: {latest}") from None
    return latest


def finish(stack, job, timeout=30):
    return wait_for(stack, job, lambda now: now["finished_at"], timeout)


def tally(job):
    """The job's outcomes that are not zero."""
    return {name: count for name, count in job["counts"].items() if count and name != "audience"}


def send(stack, audience, message=None, **options):
    return finish(stack, submit(stack, audience, message, **options))


def latest_reports(stack):
    return stack.server.get("/v1/devices/reports/latest").expect().json


def device_report(stack):
    stack.server.post("/v1/devices/reports").expect(202)
    return wait_until(lambda: (now := latest_reports(stack))["running"] is None and now["finished"])


def trace(stack, job, **who):
    return stack.server.get(f"/v1/pushes/{job['id']}/trace", **who)["data"]


def reasons(stack, job, **who):
    return sorted((row["outcome"], row["reason"]) for row in trace(stack, job, **who))
