"""Small helpers for tests of lists."""

import json
import tempfile

from .stack import unique
from .wait import wait_until


def ids(rows):
    return [row["id"] for row in rows]


def titles(rows):
    return [row["title"] for row in rows]


def post(user, title="t", **fields):
    return user.post("/v1/items", {"title": str(title), **fields}, check=False)["id"]


def external_id(user):
    return user.ext.removeprefix("ext:")


def import_rows(stack, kind, header, rows):
    with tempfile.NamedTemporaryFile("w", suffix=".csv") as file:
        file.write("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")
        file.flush()
        stack.cli("import", kind, file.name)


def import_items(stack, rows):
    """Each row is an author's external id, a title and a time."""
    import_rows(stack, "items", "external_id,author,title,created_at",
                [(unique(), *row) for row in rows])


def statements_of(stack, reply):
    """How many round trips to MySQL a request made, by its line in the access log."""
    wanted = reply.headers["X-Request-Id"]
    path = stack.dir / "log" / "access.log"

    def find():
        return next((line for line in path.read_text().splitlines() if wanted in line), None)

    return json.loads(wait_until(find))["sql"]
