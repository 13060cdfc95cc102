"""`belfry doctor`, and the settings of providers."""

import json
import subprocess

import pytest

from harness.stack import run_belfry


@pytest.fixture
def doctor(stack, engine, tmp_path):
    if engine:
        engine.await_replicas(stack.database)

    def run(settings="", *options):
        config = tmp_path / "doctor.conf"
        config.write_text(f"include = {stack.env['BELFRY_CONFIG']}\n{settings}\n")
        return run_belfry("doctor", "--config", config, *options)

    return run


def faults(done):
    assert done.returncode == 1, done.stdout
    lines = [line for line in done.stdout.splitlines() if line.startswith("FAULT ")]
    return dict(line.removeprefix("FAULT ").split(": ", 1) for line in lines)


def test_a_sound_deployment_has_no_faults(doctor):
    done = doctor()
    assert done.returncode == 0, done.stdout
    assert done.stdout.count("the vendor takes its credentials") == 7
    assert "ok    mysql: " in done.stdout and "ok    memcached " in done.stdout


def test_credentials_that_a_vendor_refuses_are_explained(doctor):
    settings = "[provider.apns]\nkey_id = WRONGKEY01\n" + "".join(
        f"[provider.{name}]\nsecret = hunter2\n" for name in ["xiaomi", "getui", "jpush", "huawei"])
    done = doctor(settings)

    found = faults(done)
    assert list(found) == [f"provider.{name}"
                           for name in ["apns", "xiaomi", "getui", "jpush", "huawei"]]
    assert "key_id and team_id must belong together" in found["provider.apns"]
    assert "InvalidProviderToken" in found["provider.apns"]
    assert "app_id and secret" in found["provider.huawei"]
    assert "hunter2" not in done.stdout + done.stderr
    assert doctor(settings, "--offline").returncode == 0


def test_wrong_key_files_are_explained(stack, doctor, tmp_path):
    (tmp_path / "google-services.json").write_text(json.dumps({"project_info": {}}))
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=old", "-days", "3",
                    "-keyout", "old.pem", "-out", "old.pem"], cwd=tmp_path, check=True)

    found = faults(doctor(
        f"[provider.apns]\nkey_file = {stack.dir / 'sink' / 'fcm.pem'}\n"
        "[provider.fcm]\nservice_account_file = google-services.json\n"
        "[provider.jpush]\nca_file = missing.pem\n"
        "[provider.old]\ntype = apns\nurl = https://127.0.0.1:1\ntopic = a.b\n"
        "certificate_file = old.pem\n", "--offline"))

    assert "no private key for ES256" in found["provider.apns"]
    assert "the app's file, not the server's" in found["provider.fcm"]
    assert "missing.pem: No such file" in found["provider.jpush"]
    assert "expires within 30 days" in found["provider.old"]


def test_stores_that_do_not_answer_are_named(doctor, tmp_path):
    found = faults(doctor("[mysql]\nsocket = no.sock\n"
                          f"[cache]\nservers = {tmp_path}/none.sock", "--offline"))
    assert list(found) == ["mysql", f"memcached {tmp_path}/none.sock"]


@pytest.mark.parametrize("settings, words", [
    ("[provider.new]\ntype = wns", "type must be apns,"),
    ("[provider.new]\ntype = webhook\nsecret = s", "type webhook needs url"),
    ("[provider.fcm]\ntopic = news", "type fcm does not take topic"),
    ("[provider.apns]\ncertificate_file = a.p12", "either key_file"),
    ("[provider.jpush]\nurl = http://127.0.0.1", "url must start with https://"),
    ("[provider.xiaomi]\ncallback_url = https://a.example", "go together"),
    ("[provider.xiaomi]\ncallback_url = a.example", "http or https URL"),
    ("[provider.fcm]\nenvironment = sandbox", "type fcm does not take environment"),
    ("[provider.xiaomi]\ncustom_callback = yes", "does not take custom_callback"),
])
def test_a_wrong_provider_section_stops_the_start(doctor, settings, words):
    done = doctor(settings, "--offline")
    assert done.returncode == 1 and words in done.stderr and "[provider." in done.stderr
