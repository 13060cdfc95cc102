"""Playing an item: ranges, who may, signed links and counts."""

import datetime

import pytest
from harness import unique, wait_until
from harness.media import playable_item


@pytest.fixture(scope="module")
def host(stack):
    return stack.signup()


@pytest.fixture(scope="module")
def episode(host):
    return playable_item(host)


@pytest.fixture
def new_item(host, episode):
    """Gives the path of another item with the same media."""
    def make(**fields):
        body = {"title": "Again", "media": episode["media"]["id"], **fields}
        return f"/v1/items/{host.post('/v1/items', body)['id']}"

    return make


@pytest.mark.parametrize("wanted, part", [
    ("0-1", slice(0, 2)), ("0-0", slice(0, 1)), ("100-", slice(100, None)),
    ("-100", slice(-100, None)), ("10-99999999", slice(10, None)),
])
def test_a_range_gives_exactly_its_bytes(stack, episode, wanted, part):
    path = f"/v1/items/{episode['id']}/play"
    whole = stack.anonymous.get(path).expect(200).body
    start, stop, _ = part.indices(len(whole))

    reply = stack.anonymous.get(path, headers={"Range": f"bytes={wanted}"}).expect(206)

    assert reply.body == whole[part]
    assert reply.headers["Content-Range"] == f"bytes {start}-{stop - 1}/{len(whole)}"


def test_a_range_past_the_end_is_refused_with_the_size(stack, episode):
    size = episode["media"]["size"]
    reply = stack.anonymous.get(f"/v1/items/{episode['id']}/play",
                                headers={"Range": f"bytes={size}-"})

    reply.expect(416, "range_not_satisfiable")
    assert reply.headers["Content-Range"] == f"bytes */{size}"


def test_head_and_conditional_requests_send_no_bytes(stack, episode):
    path = f"/v1/items/{episode['id']}/play"
    head = stack.anonymous.head(path, utm_source="app").expect(200)

    assert (head.body, head.headers["Accept-Ranges"]) == (b"", "bytes")
    assert int(head.headers["Content-Length"]) == episode["media"]["size"]
    assert len(head.headers.get_all("X-Request-Id")) == 1
    stack.anonymous.get(path, headers={"If-None-Match": head.headers["ETag"]}).expect(304)


def test_files_are_reached_only_through_their_item(stack, episode):
    file = next((stack.dir / "media").glob(f"files/*/{episode['media']['id']}.m4a"))
    stack.anonymous.get(f"/.media/{file.relative_to(stack.dir / 'media')}").expect(404)


def test_an_item_hosted_elsewhere_redirects(stack, host, new_item):
    url = "https://cdn.example/one.mp3?x=1"
    path = new_item(media=None, url=url)

    assert stack.anonymous.get(f"{path}/play").expect(302).headers["Location"] == url
    stack.anonymous.get(f"{new_item(media=None)}/play").expect(404)
    wait_until(lambda: host.get(path)["play_count"] == 1)


def test_a_link_plays_for_as_long_as_its_maker_may(stack, host, new_item):
    fan, path = stack.signup(), new_item(visibility="followers")
    for part in ["play", "cover", "links"]:
        fan.get(f"{path}/{part}").expect(404)
        stack.anonymous.get(f"{path}/{part}").expect(404)

    fan.put(f"/v1/users/{host.id}/follow").expect(204)
    links = fan.get(f"{path}/links").json
    expires_at = datetime.datetime.fromisoformat(links["expires_at"])
    lasts = expires_at - datetime.datetime.now(datetime.UTC)

    assert links["cover"] is None and lasts > datetime.timedelta(hours=5.9)
    assert stack.anonymous.get(links["play"]).expect(200).body == fan.get(f"{path}/play").body
    assert links["play"].split("=")[1] not in stack.all_log_text()

    other = new_item(visibility="followers")
    stack.anonymous.get(links["play"].replace(path, other)).expect(403, "forbidden", "token")
    stack.anonymous.get(links["play"].replace("token=", "token=A")).expect(403)

    host.put(f"/v1/users/{fan.id}/block").expect(204)
    stack.anonymous.get(links["play"]).expect(404)
    stack.anonymous.get(stack.server.get(f"{path}/links")["play"]).expect(200)


def test_a_link_ends_with_the_key_that_made_it(stack, new_item):
    name, path = unique(), new_item(draft=True)
    key = stack.client(stack.cli("keys", "create", name, "--scopes", "read").stdout.strip())
    link = key.get(f"{path}/links")["play"]
    stack.anonymous.get(link).expect(200)

    stack.cli("keys", "revoke", stack.sql_value("SELECT id FROM server_keys WHERE name = %s", name))
    stack.anonymous.get(link).expect(401)


def test_a_listener_counts_once_an_hour_however_many_ranges(stack, host, new_item):
    path, marker, fan = new_item(), new_item(), stack.signup()
    link = fan.get(f"{path}/links")["play"]

    for start in range(30):
        headers = {"Range": f"bytes={start}-"}
        fan.get(f"{path}/play", headers=headers).expect(206)
        stack.anonymous.get(link, headers=headers).expect(206)
        for player in ["one", "two"]:
            stack.anonymous.get(f"{path}/play", headers={**headers, "User-Agent": player})
    stack.signup().head(f"{path}/play").expect(200)
    stack.server.get(f"{path}/play").expect(200)
    fan.get(f"{marker}/play").expect(200)

    # A process writes what it has noted as it stops, and its successor remembers nobody.
    def restart_pool():
        for name in ["entity", "entity.2"]:
            stack.kill(name, 15)
        stack.wait_ready()

    restart_pool()
    assert (host.get(path)["play_count"], host.get(marker)["play_count"]) == (3, 1)

    stack.sql("UPDATE plays SET counted_at = counted_at - 3601000000")
    fan.get(f"{path}/play").expect(200)
    wait_until(lambda: host.get(path)["play_count"] == 4)
