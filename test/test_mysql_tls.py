"""
`[mysql] ca_file` against servers with a good certificate, wrong ones and none. It runs with every
engine, because each client library has its own way to verify.
"""

import os
import subprocess

import pytest

from harness import servers
from harness.servers import PASSWORD
from harness.stack import run_belfry

# Set by the MySQL engines. Oracle's library cannot sign in to MariaDB.
MYSQLD = os.environ.get("TEST_MYSQLD")


def certify(folder, name, *options):
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:P-256", "-nodes", "-days", "2", "-subj", f"/CN={name}",
                    "-keyout", f"{name}.key", "-out", f"{name}.pem", *options],
                   cwd=folder, check=True, capture_output=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    for root in ["root", "stranger"]:
        certify(folder, root)
    for name, root, subject in [("good", "root", "IP:127.0.0.1"),
                                ("misnamed", "root", "DNS:db.example,IP:192.0.2.1"),
                                ("forged", "stranger", "IP:127.0.0.1")]:
        certify(folder, name, "-CA", f"{root}.pem", "-CAkey", f"{root}.key",
                "-addext", f"subjectAltName={subject}", "-addext", "basicConstraints=CA:FALSE")
    return folder


@pytest.fixture(scope="module")
def server():
    with servers.mysql(MYSQLD) if MYSQLD else servers.mariadb() as server:
        server.engine.sql("CREATE DATABASE belfry")
        yield server


def serve_with(server, folder, name):
    options = [f"--ssl-cert={folder}/{name}.pem", f"--ssl-key={folder}/{name}.key"] if name else []
    if MYSQLD:
        options += ["--mysqlx=OFF"] if name else ["--mysqlx=OFF", "--tls-version="]
    server.kill()
    server.start(*options)


def migrate(server, folder, lines="ca_file = root.pem"):
    config = folder / "belfry.conf"
    host, port = server.engine.primaries[0]
    config.write_text(f"[belfry]\nsecret = {'s' * 40}\n[mysql]\nhost = {host}\nport = {port}\n"
                      f"user = admin\npassword = {PASSWORD}\n{lines}\n")
    return run_belfry("migrate", "--config", config)


def test_a_good_certificate_is_accepted(server, folder):
    serve_with(server, folder, "good")
    server.engine.sql(f"CREATE USER careful IDENTIFIED BY '{PASSWORD}' REQUIRE SSL")
    server.engine.sql("GRANT ALL ON belfry.* TO careful")
    done = migrate(server, folder, "user = careful\nca_file = root.pem")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("certificate", ["misnamed", "forged", None])
def test_any_other_server_is_refused(server, folder, certificate):
    serve_with(server, folder, certificate)
    done = migrate(server, folder)
    assert done.returncode == 1 and "cannot connect to MySQL" in done.stderr
    assert "SSL" in done.stderr or "TLS" in done.stderr
    assert migrate(server, folder, "").returncode == 0, "the server itself is in order"
