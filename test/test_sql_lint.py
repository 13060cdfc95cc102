"""The lint that keeps SQL within what every engine runs."""

import json
import random
import re

import pytest

import sql_lint
from harness.stack import ROOT

KEY = "PRIMARY KEY (id) " + sql_lint.CLUSTERED

REFUSED = {
    "trigger": ["CREATE TRIGGER t AFTER INSERT ON a FOR EACH ROW DO 1",
                "CREATE OR REPLACE DEFINER = me TRIGGER t AFTER INSERT ON a FOR EACH ROW DO 1"],
    "routine": ["CREATE PROCEDURE p() DO 1", "CREATE FUNCTION f() RETURNS INT RETURN 1",
                "CREATE EVENT e ON SCHEDULE EVERY 1 DAY DO DO 1", "CALL p()"],
    "foreign-key": ["ALTER TABLE a ADD FOREIGN KEY (b) REFERENCES b (id)",
                    "ALTER TABLE a ADD b INT REFERENCES `b`(id)"],
    "gap-lock": ["SET TRANSACTION ISOLATION LEVEL SERIALIZABLE",
                 "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ"],
    "shared-lock": ["SELECT 1 FROM a LOCK IN SHARE MODE", "SELECT 1 FROM a FOR SHARE",
                    "LOCK TABLES a WRITE"],
    "skip-locked": ["SELECT id FROM a FOR UPDATE SKIP LOCKED",
                    "SELECT id FROM a FOR UPDATE /*!80000 SKIP LOCKED */"],
    "auto-increment": [f"CREATE TABLE a (id INT AUTO_INCREMENT, {KEY})", "SELECT LAST_INSERT_ID()",
                       f"CREATE TABLE a (id SERIAL, {KEY})", "CREATE SEQUENCE s"],
    "rising-key": ["ALTER TABLE a ADD KEY by_age (created_at, id)",
                   "CREATE INDEX by_age ON a (`created_at`)",
                   "ALTER TABLE a ADD seen_at BIGINT NOT NULL UNIQUE"],
    "whole-table": ["DELETE FROM a", "UPDATE a SET b = 1, c = 2"],
    "offset": ["SELECT id FROM a LIMIT 20 OFFSET 40", "SELECT id FROM a LIMIT 40, 20"],
    "primary-key": ["CREATE TABLE a (id INT)", "CREATE TABLE IF NOT EXISTS a(id INT, KEY b (id))"],
    "clustered": ["CREATE TABLE a (id VARBINARY(9) NOT NULL PRIMARY KEY)",
                  "CREATE TABLE a (id INT, PRIMARY KEY (id))"],
    "collation": [f"CREATE TABLE a (id INT, b VARCHAR(9), {KEY})",
                  f"CREATE TABLE a (id INT, b MEDIUMTEXT, {KEY})"],
    "not-mariadb": ["INSERT INTO a VALUES (1) AS new ON DUPLICATE KEY UPDATE b = new.b",
                    "SELECT 1 FROM a, LATERAL (SELECT 1) b"],
    "not-mysql": ["DELETE FROM a WHERE b RETURNING id", "SELECT MD5(b) FROM a", "SELECT SHA1(b)",
                  "ALTER TABLE a ADD COLUMN IF NOT EXISTS b INT", "DROP INDEX IF EXISTS b ON a"],
    "not-tidb": ["ALTER TABLE a ADD FULLTEXT (b)", "CREATE TABLE a AS SELECT 1", "XA START 'a'"],
    "only-tidb": ["ALTER TABLE a SHARD_ROW_ID_BITS = 4", "SPLIT TABLE a BY (1)"],
}

ACCEPTED = [
    f"CREATE TABLE a (id INT, b VARCHAR(9), {KEY}, KEY by_age (id, seen_at)) COLLATE utf8mb4_bin",
    f"CREATE TABLE IF NOT EXISTS a (id BINARY(9) PRIMARY KEY {sql_lint.CLUSTERED})",
    "CREATE TABLE a (b VARBINARY(9), id INT PRIMARY KEY)",  # TiDB clusters by an integer anyway
    "CREATE TABLE a LIKE b",
    "ALTER TABLE a /*T! SHARD_ROW_ID_BITS = 4 */",
    "DELETE FROM a LIMIT 500",
    "UPDATE a SET b = 1 WHERE id = 2",
    "INSERT INTO a VALUES (1) ON DUPLICATE KEY UPDATE b = VALUES(b)",
    "SELECT id FROM a ORDER BY id LIMIT 1 OFFSET 1000",
    "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
    "SELECT 'SKIP LOCKED', SHA2(b, 256) /* no FOREIGN KEY */ FROM a FOR UPDATE",
]


@pytest.fixture
def lint(tmp_path, capsys):
    def run(suffix, source):
        """The line and rule of each fault."""
        path = tmp_path / f"sample{suffix}"
        path.write_text(source)
        status = sql_lint.main([str(path)])
        faults = re.findall(r"(?m)^.*:(\d+): .+ \[(.+)\]$", capsys.readouterr().out)
        assert status == bool(faults)
        return [(int(line), rule) for line, rule in faults]

    return run


def spellings(statement):
    """Among them C strings that are cut at seeded places, even inside a word."""
    yield ".sql", f"{statement};\n"
    yield ".sql", re.sub(r"/\*T.*?\*/|(\w+)| ", lambda found: (found[1] or "").lower()
                         or found[0].replace(" ", "\n  ", found[0] == " "), statement) + ";\n"
    yield ".c", f"run({json.dumps(statement)});"
    chance = random.Random(statement)
    for _ in range(5):
        cut = chance.randrange(len(statement))
        yield ".c", f"run(SQL({json.dumps(statement[:cut])}\n  {json.dumps(statement[cut:])}));"


@pytest.mark.parametrize("rule", [rule.name for rule in sql_lint.RULES])
def test_each_rule_fires_however_the_statement_is_spelled(lint, rule):
    for statement in REFUSED[rule]:
        for suffix, source in spellings(statement):
            assert {name for _, name in lint(suffix, source)} == {rule}, source


def test_portable_statements_pass(lint):
    for statement in ACCEPTED:
        for suffix, source in spellings(statement):
            assert lint(suffix, source) == [], source


def test_a_fault_is_reported_at_its_line(lint):
    assert lint(".sql", "-- It's no TRIGGER.\nDO 1;\n\nSELECT 1\nFROM a\nFOR SHARE;\n") == [
        (6, "shared-lock")]
    assert lint(".c", 'f(\'"\');\nSQL("select " COLUMNS\n" from a "\n"for share");\n') == [
        (4, "shared-lock")]


def test_prose_and_comments_in_c_are_not_sql(lint):
    assert lint(".c", '/* "SKIP LOCKED" */ log("returning to lock tables"); // "FOR SHARE"') == []


def test_an_allowance_needs_a_reason_and_covers_one_rule_of_one_statement(lint):
    code = 'SQL("SELECT MD5(a) FOR SHARE");\nSQL("SELECT a FOR SHARE");\n'
    assert lint(".c", "/* sql-lint: allow shared-lock, because it is private */\n" + code) == [
        (2, "not-mysql"), (3, "shared-lock")]
    assert len(lint(".c", "/* sql-lint: allow shared-lock */\n" + code)) == 3
    assert lint(".sql", "-- sql-lint: allow whole-table, because it has one row\nDELETE FROM a;\n"
                "DELETE FROM b;\n") == [(3, "whole-table")]


def test_the_docs_name_every_rule():
    page = (ROOT / "docs" / "engines.md").read_text()
    assert [rule.name for rule in sql_lint.RULES if f"`{rule.name}`" not in page] == []
