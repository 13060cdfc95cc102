"""`belfry migrate` on databases of its own, beside the shared stack's."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import wait_until
from harness.stack import BELFRY, ENVIRONMENT, ROOT

FILES = sorted((ROOT / "sql").glob("*.sql"))


class Database:
    def __init__(self, stack, folder):
        self.stack = stack
        self.name = stack.new_database()
        self.config = folder / "migrate.conf"
        self.config.write_text(
            f"include = {stack.env['BELFRY_CONFIG']}\n[mysql]\ndatabase = {self.name}\n")

    def migrate(self, status=0):
        return self.stack.cli("migrate", "--config", self.config, status=status)

    def applied(self):
        return int(self.migrate().stdout.split()[-1].rstrip("."))

    def sql(self, statement, *args):
        with self.stack.connect(self.name) as connection, connection.cursor() as cursor:
            cursor.execute(statement, args or None)
            return list(cursor.fetchall())


def schema(stack, database):
    columns = stack.sql("SELECT table_name, column_name, column_type FROM "
                        "information_schema.columns WHERE table_schema = %s", database)
    indexes = stack.sql("SELECT table_name, index_name, column_name FROM "
                        "information_schema.statistics WHERE table_schema = %s", database)
    return sorted(columns + indexes)


@pytest.fixture
def database(stack, tmp_path):
    made = Database(stack, tmp_path)
    yield made
    stack.sql(f"DROP DATABASE {made.name}")


def test_hosts_that_migrate_at_once_do_the_work_once(stack, database):
    with ThreadPoolExecutor(3) as threads:
        applied = sorted(threads.map(lambda _: database.applied(), range(3)))
    assert applied == [0, 0, len(FILES)]
    assert database.applied() == 0
    assert schema(stack, database.name) == schema(stack, stack.database)


def test_a_run_that_is_killed_again_and_again_is_resumed(stack, database):
    def tables():
        return len(database.sql("SHOW TABLES"))

    for goal in [2, 5, 9, 14]:
        process = subprocess.Popen([BELFRY, "migrate", "--config", database.config],
                                   env=ENVIRONMENT, stdout=subprocess.DEVNULL)
        wait_until(lambda: tables() >= goal, interval=0)
        process.kill()
        process.wait()
    database.migrate()
    assert schema(stack, database.name) == schema(stack, stack.database)


def test_a_crash_between_a_statement_and_its_record_is_resumed(stack, database):
    database.migrate()
    for version, last in database.sql("SELECT version, done FROM migrations"):
        database.sql("UPDATE migrations SET done = %s WHERE version = %s", last - 1, version)
    assert database.applied() == len(FILES)
    assert schema(stack, database.name) == schema(stack, stack.database)


def test_a_table_that_belfry_did_not_make_is_never_adopted(database):
    database.sql("CREATE TABLE users (someone_elses INT)")
    for _ in range(2):
        assert "users" in database.migrate(status=1).stderr


def test_a_database_from_a_later_release_is_refused(database):
    database.migrate()
    database.sql("INSERT INTO migrations VALUES (9999, 1, 1)")
    assert "version 9999" in database.migrate(status=1).stderr
