"""A public site on loopback addresses: its certificates, and a client that trusts them."""

import collections
import datetime
import http.client
import socket
import ssl

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from .stack import unique

HOST = "api.example.test"

Pair = collections.namedtuple("Pair", "certificate key")


def make_pair(host=HOST, days=(-1, 89), password=None):
    """A self-signed certificate that is valid between these days from now, and its key, as PEM."""
    key = ec.generate_private_key(ec.SECP256R1())
    # Of trusted certificates that share a name, OpenSSL tries only one.
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, unique())])
    start, end = (datetime.datetime.utcnow() + datetime.timedelta(days=day) for day in days)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number(), start,
                                end)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(host)]), critical=False)
        .sign(key, hashes.SHA256()))
    lock = (serialization.BestAvailableEncryption(password) if password
            else serialization.NoEncryption())
    return Pair(certificate.public_bytes(serialization.Encoding.PEM).decode(),
                key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8,
                                  lock).decode())


def connect(port, trusted=(), source="127.0.0.1"):
    """With `trusted` pairs it speaks TLS, and checks that the server has one of them for HOST."""
    connection = http.client.HTTPConnection(HOST)
    connection.auto_open = False
    connection.sock = socket.create_connection(("127.0.0.1", port), 60, (source, 0))
    if trusted:
        context = ssl.create_default_context(cadata="".join(pair.certificate for pair in trusted))
        connection.sock = context.wrap_socket(connection.sock, server_hostname=HOST)
    return connection


def ask(connection, path, method="GET", body=None, headers=None):
    """The reply, with its `body` read. The connection is then closed."""
    connection.request(method, path, body, headers or {})
    reply = connection.getresponse()
    reply.body = reply.read()
    connection.close()
    return reply
