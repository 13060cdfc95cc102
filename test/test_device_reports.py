"""Counts of all devices, by platform, version, provider and switch."""

import collections
import random

import pytest

from harness import wait_until
from push_kit import bind, device_report, fleet, import_devices, latest_reports, new_token


@pytest.fixture(scope="module")
def stack(new_module_stack):
    return new_module_stack("[stack]\nworkers = 2\ncopies = 1\n")


@pytest.fixture(autouse=True)
def no_devices(stack):
    stack.sql("DELETE FROM devices")


def counts(shares):
    return {(share.get("platform"), share["value"]): (share["devices"], share["reachable"])
            for share in shares}


def test_there_is_no_report_until_one_is_asked_for(stack):
    assert latest_reports(stack) == {"running": None, "finished": None}
    report = device_report(stack)
    assert (report["devices"], report["reachable"], report["platforms"]) == (0, 0, [])


def test_every_count_is_what_the_devices_add_up_to(stack):
    rng = random.Random(8)
    rows = [{"device_id": f"d{i}", "user": f"u{rng.randrange(200)}", "token": new_token(),
             "provider": rng.choice(["apns", "apns", "fcm"]), "push_enabled": int(i % 7 > 0),
             "platform": rng.choice(["ios", "android", ""]),
             "app_version": rng.choice(["6.3", "6.3.0", "7.0-béta", ""]),
             "os_version": rng.choice(["14", "17.4"])} for i in range(500)]
    import_devices(stack, rows)
    dead = {row["token"] for row in rows[::11]}
    stack.server.post("/v1/devices/retire", {"tokens": sorted(dead)}).expect()

    def expected(name):
        groups = collections.defaultdict(list)
        for row in rows:
            key = tuple(text or None for text in name(row))
            groups[key].append(row["push_enabled"] and row["token"] not in dead)
        return {key: (len(group), sum(group)) for key, group in groups.items()}

    report = device_report(stack)
    assert {(): (report["devices"], report["reachable"])} == expected(lambda row: ())
    for facet, name in {
        "platforms": lambda row: ("", row["platform"]),
        "app_versions": lambda row: (row["platform"], row["app_version"]),
        "os_versions": lambda row: (row["platform"], row["os_version"]),
        "providers": lambda row: ("", row["provider"]),
        "switches": lambda row: ("", "on" if row["push_enabled"] else "off"),
    }.items():
        assert counts(report[facet]) == expected(name)
        sizes = [share["devices"] for share in report[facet]]
        assert sizes == sorted(sizes, reverse=True)


def test_a_flood_of_odd_versions_crowds_out_no_common_one(stack):
    import_devices(stack, [{"device_id": f"d{i}", "provider": "apns", "token": new_token(),
                            "app_version": f"0.{i}" if i < 1200 else "6.3"} for i in range(1300)])
    report = device_report(stack)
    assert report["devices"] == 1300 and len(report["app_versions"]) == 1000
    assert report["app_versions"][0] == {"value": "6.3", "devices": 100, "reachable": 100}


def test_a_report_of_several_steps_counts_nobody_twice_when_two_workers_take_it_up(stack):
    fleet(stack, 1000, platform="ios")
    names = [name for name, *_ in stack.sql("SHOW COLUMNS FROM devices")]
    changed = {"owner": "owner + %(copy)s", "device_id": "CONCAT(device_id, '+', %(copy)s)",
               "token_key": "NULL"}
    columns = ", ".join(changed.get(name, name) for name in names)
    with stack.connect() as connection, connection.cursor() as cursor:
        for copy in range(6):
            cursor.execute(f"INSERT INTO devices SELECT {columns} FROM devices",
                           {"copy": 500 << copy})

    # Asking again hands the chore to the other worker, while the first is still in its step.
    def is_finished():
        reports = stack.server.post("/v1/devices/reports").expect(202).json
        return reports["finished"] and reports["finished"]["started_at"] >= began

    began = stack.server.post("/v1/devices/reports")["running"]["started_at"]
    wait_until(is_finished, timeout=60, interval=0.15)
    assert counts(latest_reports(stack)["finished"]["platforms"]) == {(None, "ios"): (64000, 64000)}

    wait_until(lambda: latest_reports(stack)["running"] is None)
    bind(stack.user())
    assert device_report(stack)["devices"] == 64001
