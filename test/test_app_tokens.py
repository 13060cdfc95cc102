"""The app's own JWTs, made by a library that Belfry does not share."""

import base64
import hashlib
import hmac
import http.server
import json
import threading
import time

import jwt
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from harness import unique, wait_until

SECRET = "a shared secret of more than thirty-two bytes"
FILE_KEY = rsa.generate_private_key(65537, 2048)
FILE_PEM = FILE_KEY.public_key().public_bytes(serialization.Encoding.PEM,
                                              serialization.PublicFormat.SubjectPublicKeyInfo)
SET_KEYS = {"rsa": rsa.generate_private_key(65537, 2048),
            "ec": ec.generate_private_key(ec.SECP256R1())}


def encoded(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def as_jwk(key_id, key):
    numbers = key.public_key().public_numbers()
    if isinstance(key, rsa.RSAPrivateKey):
        return {"kid": key_id, "kty": "RSA", "e": "AQAB", "n": encoded(numbers.n.to_bytes(256))}
    return {"kid": key_id, "kty": "EC", "crv": "P-256", "x": encoded(numbers.x.to_bytes(32)),
            "y": encoded(numbers.y.to_bytes(32))}


class KeySet(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        keys = [{"kty": "OKP", "kid": "other"}, *(as_jwk(*entry) for entry in SET_KEYS.items())]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"keys": keys}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def own(new_module_stack):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), KeySet) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        stack = new_module_stack(f"""
            [stack]
            copies = 1
            [jwt]
            secret = {SECRET}
            public_key_file = app.pem
            jwks_url = http://127.0.0.1:{server.server_port}/keys
            issuer = https://id.example
            audience = app
            """, start=False)
        (stack.folder / "app.pem").write_bytes(FILE_PEM)
        yield stack.start()
        server.shutdown()


def token(key=SECRET, algorithm="HS256", key_id=None, **claims):
    claims = {"iss": "https://id.example", "aud": "app", "sub": unique(), "exp": time.time() + 600,
              **claims}
    return jwt.encode({name: value for name, value in claims.items() if value is not None}, key,
                      algorithm, {"kid": key_id} if key_id else None)


def me(stack, text):
    return stack.client(text).get("/v1/users/me")


def test_each_kind_of_key_signs_in_the_same_new_user(own):
    subject = unique()
    tokens = [token(sub=subject), token(FILE_KEY, "RS256", sub=subject, aud=["other", "app"]),
              token(SET_KEYS["rsa"], "RS256", "rsa", sub=subject),
              token(SET_KEYS["ec"], "ES256", "ec", sub=subject)]

    users = [me(own, text).expect(200).json for text in tokens]

    assert users == [users[0]] * 4 and users[0]["external_id"] == subject
    assert own.client(tokens[0]).get(f"/v1/users/ext:{subject}")["id"] == users[0]["id"]


@pytest.mark.parametrize("claims, cause", [
    ({"exp": time.time() - 120}, "expired"), ({"exp": None}, "exp"), ({"sub": None}, "sub"),
    ({"exp": "never"}, "exp"), ({"nbf": time.time() + 86400}, "not valid yet"),
    ({"iss": "https://other.example"}, "issuer"), ({"aud": "other"}, "audience"),
    ({"aud": None}, "audience"), ({"key": SECRET + "!"}, "signature"),
    ({"key": SET_KEYS["rsa"], "algorithm": "RS256", "key_id": "ec"}, "signature"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_token_is_refused_with_its_cause(own, claims, cause):
    assert cause in me(own, token(**claims)).expect(401).json["detail"]


def test_a_token_cannot_choose_its_own_algorithm(own):
    header, claims, _ = token().split(".")
    under_public_key = hmac.digest(FILE_PEM, f"{header}.{claims}".encode(), hashlib.sha256)

    me(own, f"{header}.{claims}.{encoded(under_public_key)}").expect(401)
    me(own, token(None, "none")).expect(401)


def test_a_rotated_key_is_fetched_and_the_old_one_stops_working(own):
    old = token(SET_KEYS["ec"], "ES256", "ec")
    me(own, old).expect(200)

    del SET_KEYS["ec"]
    SET_KEYS["next"] = ec.generate_private_key(ec.SECP256R1())

    wait_until(lambda: me(own, token(SET_KEYS["next"], "ES256", "next")).status == 200)
    me(own, old).expect(401)
