"""The analytics connection: its server, account and session."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import wait_until
from harness.replication import replicated
from harness.servers import PASSWORD
from harness.stack import run_belfry
from push_kit import device_report, fleet, latest_reports

pytestmark = pytest.mark.not_on("outside", reason="it brings servers of its own")


@pytest.fixture(scope="module")
def pair():
    with replicated(1, "--general-log", "--log-output=TABLE") as (primary, replica):
        primary.add_account("reports", "SELECT")
        yield primary, replica


@pytest.fixture(scope="module")
def stack(pair, new_module_stack):
    primary, replica = pair
    return new_module_stack(primary.settings() + f"""follower_read = yes
[analytics]
server = {replica.address}
user = reports
password = {PASSWORD}
init_sql = SET @first = 1; SET @second = 2
connections = 1
timeout = 2s
follower_read = yes
""")


def accounts_that_sent(server, pattern):
    rows = server.sql("SELECT user_host FROM mysql.general_log WHERE argument LIKE %s", pattern)
    return {who.partition("[")[0] for who, in rows} - {"admin"}


def run_with(stack, tmp_path, lines, *command):
    config = tmp_path / "other.conf"
    config.write_text(f"include = {stack.env['BELFRY_CONFIG']}\n{lines}\n")
    return run_belfry(*command, "--config", config)


def test_a_report_runs_on_its_own_server_account_and_session(stack, pair):
    primary, replica = pair
    primary.sql("DELETE FROM devices")
    fleet(stack, 30)
    assert device_report(stack)["devices"] == 30

    report = "%d.os_version%GROUP BY%"
    assert accounts_that_sent(replica, report) == {"reports"}
    assert accounts_that_sent(primary, report) == set()
    for session in ["%@first = 1%", "%@second = 2%", "%/*T!%tidb_replica_read = 'follower'%"]:
        assert accounts_that_sent(replica, session) == {"reports"}

    # Only scans take up the setting of [mysql].
    assert accounts_that_sent(primary, "%tidb_replica_read%") == set()
    stack.server.post("/v1/pushes/estimate", {"audience": {"all": True}}).expect()
    assert accounts_that_sent(primary, "%tidb_replica_read%") == {"belfry"}


def test_a_report_waits_for_a_server_that_is_behind_and_says_so(stack, pair):
    primary, replica = pair
    primary.sql("DELETE FROM devices")
    with replica.paused():
        fleet(stack, 40)
        stack.server.post("/v1/devices/reports").expect(202)
        problem = wait_until(lambda: latest_reports(stack)["running"]["problem"])
        assert replica.address in problem and "has not caught up" in problem
    assert device_report(stack)["devices"] == 40


def test_the_limit_holds_across_processes(stack, pair, tmp_path):
    _, replica = pair

    def blocked():
        return replica.sql_value("SELECT COUNT(*) FROM information_schema.processlist "
                                 "WHERE user = 'reports' AND info LIKE '%FROM devices%'")

    def patient_doctor():
        return run_with(stack, tmp_path, "[analytics]\ntimeout = 60s", "doctor", "--offline")

    with ThreadPoolExecutor() as threads:
        with replica.engine.connect("belfry") as connection, connection.cursor() as cursor:
            cursor.execute("LOCK TABLES devices WRITE")
            doctor = threads.submit(patient_doctor)
            wait_until(blocked)
            stack.server.post("/v1/devices/reports").expect(202)
            problem = wait_until(lambda: latest_reports(stack)["running"]["problem"])
            assert "connections are in use" in problem and blocked() == 1
        assert "ok    analytics" in doctor.result().stdout
    assert device_report(stack)


def test_without_a_server_it_takes_a_replica_that_catches_up_or_else_the_primary(
        stack, pair, tmp_path):
    primary, replica = pair
    lines = f"[analytics]\nserver =\n[mysql]\nreplicas = {replica.address}\nmax_lag = 2s"
    read = "SELECT owner FROM devices LIMIT 1"

    done = run_with(stack, tmp_path, lines, "doctor", "--offline")
    assert f"ok    replica {replica.address}" in done.stdout
    assert accounts_that_sent(replica, read) == {"reports"}
    assert accounts_that_sent(primary, read) == set()

    with replica.paused():
        done = run_with(stack, tmp_path, lines.replace("2s", "1s"), "doctor", "--offline")
    assert f"FAULT replica {replica.address}: it has not caught up" in done.stdout
    assert "ok    analytics" in done.stdout and accounts_that_sent(primary, read) == {"reports"}


@pytest.mark.parametrize("line, words", [
    ("password = not it", "Access denied for user 'reports'"),
    ("init_sql = SET no_such_thing = 1", "no_such_thing"),
    ("resource_group = offline", "GROUP `offline`"),  # which MariaDB does not have
])
def test_the_doctor_names_a_wrong_setting(stack, tmp_path, line, words):
    done = run_with(stack, tmp_path, f"[analytics]\n{line}", "doctor", "--offline")
    assert done.returncode == 1 and "FAULT analytics" in done.stdout and words in done.stdout
    assert "not it" not in done.stdout
