"""`belfry up` as a public site with TLS. Its "public" addresses are on loopback here."""

import json
import os
import shutil
import ssl
import subprocess
import threading
from pathlib import Path

import pytest

from harness import unique, wait_until
from harness.media import playable_item, tone
from harness.line import reserve_port
from harness.public import HOST, Pair, ask, connect, make_pair
from harness.stack import BELFRY, ENVIRONMENT
from monitor_kit import metrics, status

pytestmark = pytest.mark.not_on("outside", reason="the database has no part in it")

URL = f"https://{HOST}"
OPERATOR, PROXY = "127.0.0.2", "127.0.0.3"
PLAIN_USER = 65534 if os.geteuid() == 0 else None


def as_plain_user(stack):
    if PLAIN_USER:
        stack.binary, stack.run_as = shutil.copy(BELFRY, stack.folder), PLAIN_USER
        for path in [stack.folder, *stack.folder.rglob("*")]:
            os.chown(path, PLAIN_USER, PLAIN_USER)
    return stack


def public_section(port):
    return (f"[public]\nurl = {URL}/\nlisten = 127.0.0.1:{port}\n"
            "certificate_file = site.pem\nkey_file = site.key\n")


def deliver(stack, pair):
    for name, text in [("site.key", pair.key), ("site.pem", pair.certificate)]:
        (stack.folder / name).write_text(text)
        (stack.folder / name).chmod(0o644)


def serves(site, pair):
    try:
        return ask(connect(site.https, [pair]), "/healthz").status == 200
    except ssl.SSLError:
        return False


def renew(site, pair):
    """Returns once only nginx's new workers take connections."""
    deliver(site, pair)
    wait_until(lambda: all(serves(site, pair) for _ in range(20)))
    site.pairs.append(pair)


def visit(site, path, source="127.0.0.1", **request):
    return ask(connect(site.https, site.pairs, source), path, **request)


def bearer(client):
    return {"Authorization": f"Bearer {client.token}"}


@pytest.fixture(scope="module")
def site(new_module_stack):
    """It starts without a certificate, and gets its first one as it would from certbot."""
    with reserve_port() as https, reserve_port() as http:
        site = as_plain_user(new_module_stack(start=False))
        site.https, site.http, site.pairs = https.getsockname()[1], http.getsockname()[1], []
        site.start(f"[stack]\ncopies = 1\nsink = auto\n{public_section(site.https)}"
                   f"listen_http = 127.0.0.1:{site.http}\nacme_dir = web\n"
                   f"operators = {OPERATOR}, 2001:db8::/32\nproxies = {PROXY}/32\n")
        assert "opens once there is a certificate" in site.output()

        challenge = site.folder / "web/.well-known/acme-challenge/token"
        challenge.parent.mkdir(parents=True)
        challenge.write_text("proof")
        assert ask(connect(site.http), "/.well-known/acme-challenge/token").body == b"proof"
        renew(site, make_pair())
        yield site


def test_a_client_signs_up_uploads_and_plays_over_http2(site):
    def curl(path, *arguments, body=None):
        done = subprocess.run(
            ["curl", "-sS", "--fail", "--noproxy", "*", "--cacert", site.folder / "site.pem",
             "--connect-to", f"::127.0.0.1:{site.https}", "-w", "%{stderr}%{http_version}",
             *arguments, URL + path], input=body, capture_output=True, check=True)
        assert done.stderr == b"2"
        return done.stdout

    account = {"handle": unique("u"), "password": "a long enough password", "name": "Mina"}
    token = json.loads(curl("/v1/users", "--json", json.dumps(account)))["token"]
    media = json.loads(curl("/v1/media", "--oauth2-bearer", token, "--data-binary", "@-",
                            "-H", "Content-Type: audio/wav", body=tone()))
    assert media["state"] == "processing"

    play = f"/v1/items/{playable_item(site.client(token))['id']}/play"
    assert curl(play) == site.anonymous.get(play).body


def test_replies_name_no_inner_address_and_keep_browsers_on_https(site):
    reply = visit(site, "/admin", OPERATOR)
    assert (reply.status, reply.headers["Location"]) == (308, "/admin/")

    reply = visit(site, "/v1/openapi.json")
    assert b"127.0.0.1" not in reply.body
    assert reply.headers["Strict-Transport-Security"].startswith("max-age=")


def test_plain_http_redirects_a_visitor_and_refuses_credentials(site):
    reply = ask(connect(site.http), "/v1/items?limit=1", headers={"Host": "elsewhere.test"})
    assert (reply.status, reply.headers["Location"]) == (301, f"{URL}/v1/items?limit=1")

    for request in [{"headers": bearer(site.server)}, {"method": "POST", "body": "{}"}]:
        reply = ask(connect(site.http), "/v1/users", **request)
        assert (reply.status, json.loads(reply.body)["detail"]) == (403, f"use {URL}")
        assert ask(connect(site.https), "/v1/users", **request).status == 400


@pytest.mark.parametrize("path", ["/admin/", "/metrics", "/v1/status"])
def test_only_operators_reach_the_console_and_the_figures(site, path):
    def seen_by(source, forwarded=None):
        headers = {**bearer(site.server), **({"X-Forwarded-For": forwarded} if forwarded else {})}
        return visit(site, path, source, headers=headers).status

    assert seen_by("127.0.0.1") == seen_by("127.0.0.1", OPERATOR) == 404
    assert seen_by(PROXY) == seen_by(PROXY, f"{OPERATOR}, 10.0.0.1") == 404
    assert seen_by(OPERATOR) == seen_by(PROXY, "2001:db8::7") == 200
    assert ask(connect(site.port), path, headers=bearer(site.server)).status == 200


def test_a_public_site_has_no_stand_in(site):
    assert "sink" not in site.children()
    assert "no push can leave" in site.output()


def test_a_renewal_fails_no_request_and_cuts_no_upload(site):
    old, new, statuses, done = site.pairs[-1], make_pair(), [], threading.Event()
    sound = tone()
    upload = connect(site.https, [old])
    upload.request("POST", "/v1/media", sound[:100], {
        **bearer(site.signup()), "Content-Length": len(sound), "Content-Type": "audio/wav"})

    def load():
        while not done.wait(0.002):
            try:
                statuses.append(ask(connect(site.https, [old, new]), "/v1/items").status)
            except OSError as error:
                statuses.append(error)

    thread = threading.Thread(target=load)
    thread.start()
    try:
        renew(site, new)
    finally:
        done.set()
        thread.join()

    upload.send(sound[100:])
    assert upload.getresponse().status == 201
    assert set(statuses) == {200}


def test_a_wrong_renewal_is_logged_and_even_a_new_nginx_keeps_the_old_certificate(site):
    good = site.pairs[-1]
    deliver(site, make_pair(days=(-9, -2)))
    wait_until(lambda: any("has expired" in line["message"]
                           for line in site.log("error", event="certificate_refused")))

    # The supervisor holds the port, so this connection waits for the new nginx.
    site.kill("nginx")
    assert serves(site, good)
    deliver(site, good)


def test_a_renewal_that_comes_early_is_taken_once_it_is_valid(site):
    renew(site, make_pair(days=(4 / 86400, 90)))


def test_a_certificate_near_its_end_raises_an_alert(site):
    renew(site, make_pair(days=(-80, 10)))
    wait_until(lambda: metrics(site)[f'certificate_due{{site="{HOST}"}}'] == 1)
    wait_until(lambda: f"{HOST} needs a new certificate" in json.dumps(status(site)["alerts"]))


@pytest.fixture(scope="module")
def unstarted(new_module_stack):
    with reserve_port() as holder:
        stack = as_plain_user(new_module_stack(start=False, from_scratch=True))
        stack.https = holder.getsockname()[1]
        yield stack


def refusal(stack, settings="", pair=None, args=(), user=PLAIN_USER, name="stack"):
    deliver(stack, pair or make_pair())
    config = stack.folder / "mine.conf"
    config.write_text(public_section(stack.https) + settings)
    done = subprocess.run(
        [stack.binary, "up", "--dir", stack.folder / name, "--port", "0", "--config", config,
         *args], user=user, group=user, env=ENVIRONMENT, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1, done.stderr
    return done.stderr


@pytest.mark.parametrize("settings, complaint", [
    ("key_file =", "needs all of url, listen, certificate_file and key_file"),
    ("certificate_file = absent.pem", "absent.pem: No such file"),
    ("acme_dir = web", "acme_dir needs listen_http"),
    (f"url = http://{HOST}", "url must be https://"),
    (f"url = {URL}/api", "url must be https://"),
    (f"url = {URL};", "url must be https://"),
    ("listen = 8443", "8443 is not IP:PORT"),
    ("listen_http = 127.0.0.1:8080 ssl", "is not IP:PORT"),
    ("operators = 10.0.0.0/33", "neither an address nor a network"),
    ("proxies = all", "neither an address nor a network"),
])
def test_wrong_settings_are_named(unstarted, settings, complaint):
    assert complaint in refusal(unstarted, settings)


@pytest.mark.parametrize("pair, complaint", [
    (Pair(make_pair().certificate, make_pair().key), "needs its own key"),
    (make_pair(password=b"locked"), "without a password"),
    (make_pair("other.example.test"), f"is not for {HOST}"),
    (Pair(make_pair().certificate[:200], make_pair().key), "cannot be read as PEM"),
], ids=range(4))
def test_a_wrong_certificate_is_named(unstarted, pair, complaint):
    assert complaint in refusal(unstarted, pair=pair)


def test_the_demo_does_not_go_public(unstarted):
    assert "without --demo" in refusal(unstarted, args=["--demo"], name="shown")
    Path(unstarted.folder, "shown/conf/demo.done").touch()
    assert "holds the demo's users" in refusal(unstarted, name="shown")


@pytest.mark.skipif(not PLAIN_USER, reason="takes root")
def test_root_does_not_go_public(unstarted):
    assert "does not run as root" in refusal(unstarted, user=0, name="roots")
