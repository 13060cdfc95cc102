"""TiDB's error numbers, which a trigger makes MariaDB raise. No TiDB server takes part."""

import pytest

from harness import unique

pytestmark = pytest.mark.not_on("outside", reason="it needs a trigger and a MyISAM table")


@pytest.fixture(scope="module")
def stack(new_module_stack):
    stack = new_module_stack("[stack]\ncopies = 1\n")

    # MyISAM keeps the count through a rollback.
    stack.sql("CREATE TABLE staged (error INT, times INT) ENGINE = MyISAM SELECT 0 error, 0 times")
    stack.sql("""CREATE TRIGGER fail BEFORE UPDATE ON users FOR EACH ROW BEGIN
        DECLARE number INT DEFAULT (SELECT error FROM staged WHERE times > 0);
        IF number THEN
            UPDATE staged SET times = times - 1;
            SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = number;
        END IF;
    END""")
    return stack


def rename_meeting(stack, error, times):
    """The reply, whether the name was stored, and how many errors were left over."""
    user, name = stack.user(), unique()
    stack.sql("UPDATE staged SET error = %s, times = %s", error, times)
    reply = user.patch("/v1/users/me", {"name": name})
    left = stack.sql_value("SELECT times FROM staged")
    stack.sql("UPDATE staged SET times = 0")
    return reply.status, user.get("/v1/users/me")["name"] == name, left


@pytest.mark.parametrize("error", [8002, 8005, 8022, 8028, 9007])
def test_a_conflict_runs_the_transaction_again(stack, error):
    assert rename_meeting(stack, error, 2) == (200, True, 0)


@pytest.mark.parametrize("error", [9001, 9002, 9003, 9005])
def test_an_error_that_leaves_a_commit_in_doubt_is_not_tried_again(stack, error):
    assert rename_meeting(stack, error, 2) == (503, False, 1)


def test_endless_conflicts_end_in_503(stack):
    assert rename_meeting(stack, 9007, 100) == (503, False, 94)
