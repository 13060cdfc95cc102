"""No request may scan a table, or examine or sort a set that grows with the data."""

import re
from collections import namedtuple

import pymysql
import pytest
from crowd_kit import USER, Filler, Sizes, first_id, forget_cache, populate
from harness import openapi, wait_until
from harness.rows import post
from harness.stack import BELFRY, ROOT
from tour_kit import Scene, stops

pytestmark = pytest.mark.not_on(
    "outside", reason="it takes over the server's slow log, and judges MariaDB's plans")

SIZES = Sizes(crowd=4000, many=4000, most=100, phones=3)

# Of the ids in a request. For most of a table, a scan would be the right plan.
LISTED = 200

# Above what a page or a limit allows, and below every set in the crowd that has no bound.
MOST_EXAMINED = 3000

# Any other table is filled with thousands of rows.
SMALL_TABLES = {
    "device_reports": "two rows",
    "event_consumers": "a row for each consumer",
    "event_writers": "64 rows",
    "heartbeat": "one row",
    "hosts": "a row for each host",
    "id_counter": "one row",
    "operators": "at most MAX_OPERATORS",
    "primary_seat": "one row",
    "push_senders": "a row for each sender",
    "rankings": "an hour's",
    "migrations": "a row for each migration",
    "server_keys": "only an admin makes them",
}

# Statements that have a bound of their own, which is above the size of the crowd.
BOUNDED = {
    r"SELECT COUNT\(\*\), SUM\(d.push_enabled .* (BETWEEN|IN \()": "an estimate's step",
    r"SELECT \w+ FROM \w+ FORCE INDEX \(PRIMARY\) .* LIMIT 1 OFFSET": "the end of that step",
    r"SELECT row_id, actor, cause FROM inbox_notices": "a page of rows, each of INBOX_ROW_SIZE",
}

# Its plan is a scan, which ends at the first row.
IS_EMPTY = r"SELECT 1 FROM \w+ LIMIT 1$"

Statement = namedtuple("Statement", "text examined sent")


def pad_tables(stack):
    """A plan for a table of a few rows says nothing, so each of those gets meaningless ones."""
    fill = Filler(stack, SIZES.many)
    for table, in fill.run("SHOW TABLES"):
        if table not in SMALL_TABLES and fill.run(f"SELECT COUNT(*) < 1000 FROM {table}")[0][0]:
            fill.add(table, SIZES.many, **{
                name: "n % 64" if "tinyint" in kind else f"{first_id(99)} + n" if "bigint" in kind
                else "n" for name, kind, *_ in fill.run(f"SHOW COLUMNS FROM {table}")})
        fill.run(f"ANALYZE TABLE {table}")
    fill.close()


@pytest.fixture(scope="module")
def scene(new_module_stack):
    """Only the pools run, and every statement of theirs is logged."""
    stack = new_module_stack(f"[content]\nmax_following = {SIZES.most}\n[stack]\ncopies = 1\n"
                             "[monitor]\nqueue_interval = 1h\n")
    large = populate(stack, SIZES)[1]
    for name in "sender", "worker", "transcoder":
        stack.hold(name)
    pad_tables(stack)

    before = stack.sql("SELECT @@log_output, @@long_query_time, @@slow_query_log")[0]
    setting = "SET GLOBAL log_output = %s, GLOBAL long_query_time = %s, GLOBAL slow_query_log = %s"
    stack.sql(setting, "TABLE", 0, 1)

    # A connection keeps the threshold that it began with.
    for name in "list", "entity", "push", "admin":
        stack.kill(name)
    stack.wait_ready()
    wait_until(lambda: stack.anonymous.get("/admin/").status == 200)
    forget_cache(stack)
    yield Scene(stack, {**large, "listed": LISTED})
    stack.sql(setting, *before)


def statements_during(stack, action):
    began = stack.sql_value("SELECT NOW(6)")
    action()
    return statements_since(stack, began)


def statements_since(stack, began):
    rows = stack.sql("SELECT CONVERT(sql_text USING utf8mb4), MAX(rows_examined), MAX(rows_sent) "
                     "FROM mysql.slow_log WHERE db = DATABASE() AND start_time >= %s GROUP BY 1",
                     began)
    return [Statement(text.strip(), examined, sent) for text, examined, sent in rows
            if re.match(r"[\s(]*(SELECT|UPDATE|DELETE|INSERT .*SELECT)", text)
            and not re.match(IS_EMPTY, text.strip())]


def faults_of(cursor, statement):
    cursor.execute(f"EXPLAIN FORMAT=TRADITIONAL {statement.text}")
    for step in cursor.fetchall():
        is_result = (step["table"] or "<").startswith("<")
        if step["type"] in ("ALL", "index") and not is_result and step["table"] not in SMALL_TABLES:
            yield f"scans {step['table']}"

    # A statement may take longer for each key that it names, and each page that it asks for.
    named = len(re.findall(r"\d{12,}|[xX]'", statement.text))
    paged = sum(min(int(limit), 101) for limit in re.findall(r"LIMIT (\d+)", statement.text))
    if statement.examined > MOST_EXAMINED + 3 * named + paged and not any(
            re.match(pattern, statement.text) for pattern in BOUNDED):
        yield f"examines {statement.examined} rows for {statement.sent}"


def faults_among(stack, statements):
    with stack.connect() as connection, connection.cursor(pymysql.cursors.DictCursor) as cursor:
        cursor.execute("SET in_predicate_conversion_threshold = 0")  # as Belfry does
        return [f"{fault}: {statement.text[:600]}" for statement in statements
                for fault in faults_of(cursor, statement)]


def all_routes():
    """The console's own are in no OpenAPI file, so they are read from their tables."""
    tables = "".join(path.read_text() for path in (ROOT / "app" / "admin").glob("*.c"))
    console = re.findall(r'\{HTTP_(\w+),\s+CONSOLE_API "([^"]+)"', tables)
    assert len(console) == tables.count(".handle = ")
    return {(method, "/admin/api" + path) for method, path in console} | {
        (method.upper(), template)
        for template, methods in openapi.document(BELFRY)["paths"].items() for method in methods}


def take_tour(scene):
    """Each list is also followed to its next page, and polled."""
    for stop in stops(BELFRY):
        reply = scene.prepare(stop)()
        is_page = stop.call.startswith("GET") and reply.body.startswith(b'{"data"')
        for cursor in filter(None, map(reply.json.get, ["next", "newer"])) if is_page else []:
            path = re.sub(r"&(before|order)=[^&]+", "", stop.call.split()[1]).format_map(scene)
            scene[stop.caller].get(path, cursor=cursor, check=False).expect()


@pytest.mark.parametrize("statement, fault", [
    ("SELECT id FROM users WHERE name = 'User 1' LIMIT 1", "scans users"),
    ("SELECT COUNT(*) FROM sessions s", "scans s"),
    ("DELETE FROM likes WHERE created_at = 1", "scans likes"),
    ("SELECT actor FROM follows WHERE target = {user} ORDER BY -actor % 7 LIMIT 1", "examines"),
    (f"SELECT name FROM users WHERE id > {USER} AND id < {USER + 4000}", "examines"),
])
def test_a_bad_plan_is_caught(scene, statement, fault):
    statement = statement.format_map(scene)

    def run():
        """A statement is logged after its answer, but before the connection's next."""
        with scene.stack.connect() as connection:
            connection.query(statement)
            connection.query("DO 0")

    faults = faults_among(scene.stack, statements_during(scene.stack, run))

    assert any(each.startswith(fault) and each.endswith(statement) for each in faults), faults


def test_no_route_scans_a_table_or_examines_an_unbounded_set(scene):
    stack = scene.stack
    logged = statements_during(stack, lambda: take_tour(scene))

    def unvisited():
        return all_routes() - {(line["method"], line["route"]) for line in stack.log("access")}

    wait_until(lambda: not unvisited(), f"a stop in tour_kit.py for {unvisited()}")
    assert len(logged) > 300 and any("operator_sessions" in each.text for each in logged)
    faults = faults_among(stack, logged)
    assert not faults, "\n".join(faults)


def test_a_list_of_hashes_is_looked_up_by_its_index(scene):
    """The causes of automatic pushes lie on both sides of 2^63. It is last: the worker prunes."""
    stack, host = scene.stack, scene.stack.user()
    first = stack.sql_value("SELECT created_at FROM users WHERE id = %s", host.id)
    comments = f"/v1/items/{post(host)}/comments"
    for _ in range(40):
        host.delete(f"/v1/comments/{host.post(comments, {'body': 'c'})['id']}").expect()
    began = stack.sql_value("SELECT NOW(6)")
    stack.sql("DELETE FROM chores")
    stack.sql("DELETE FROM events WHERE created_at < %s", first)

    stack.release("worker")

    def is_mixed(statement):
        sides = {int(cause) >> 63 for cause in re.findall(r"\d{12,}", statement.text)}
        return "FROM push_subjects s" in statement.text and sides == {0, 1}

    look_ups = wait_until(lambda: [*filter(is_mixed, statements_since(stack, began))])
    assert not faults_among(stack, look_ups)
