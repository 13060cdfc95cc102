"""Bad input gets a problem that names its cause, and changes nothing."""

import re

import jsonschema
import pytest
from harness import openapi
from harness.rows import post
from harness.stack import ROOT, run_belfry


@pytest.fixture(scope="module")
def user(stack):
    return stack.user()


@pytest.mark.parametrize("body, code, field, cause", [
    (b'{"title": "t"', "malformed", None, "ends too early"),
    (b'{"title": "t"} x', "malformed", None, "unexpected character"),
    (b'["title"]', "malformed", None, "object"),
    (b'{"title": "\xff"}', "malformed", None, "UTF-8"),
    (b'{"title": "\xed\xa0\x80"}', "malformed", None, "UTF-8"),
    (b'{"title": "\\ud800"}', "malformed", None, "surrogate"),
    (b'{"title": "a", "title": "b"}', "malformed", None, "repeated key"),
    (b'{"title": "t", "custom": {"n": NaN}}', "malformed", None, "unexpected character"),
    (b'{"title": "t", "custom": {"n": 18446744073709551616}}', "malformed", None, "64 bits"),
    (b'{"title": "t", "custom": ' + b'{"a":' * 40 + b"1" + b"}" * 41, "malformed", None, "nesting"),
    (b"", "missing_field", "title", "required"),
    ({"title": "t", "titel": "t"}, "unknown_field", "titel", "not a known field"),
    ({"title": 5}, "invalid_field", "title", "a string"),
    ({"title": None}, "invalid_field", "title", "a string"),
    ({"title": ""}, "invalid_field", "title", "value"),
    ({"title": "🎧" * 301}, "invalid_field", "title", "300 characters"),
    ({"title": "a\0b"}, "invalid_field", "title", "NUL"),
    ({"title": "t", "group": 5}, "invalid_field", "group", "a string"),
    ({"title": "t", "live": "yes"}, "invalid_field", "live", "true or false"),
    ({"title": "t", "visibility": "all"}, "invalid_field", "visibility", "public, followers"),
    ({"title": "t", "visibility": "group"}, "invalid_field", "visibility", "no group"),
    ({"title": "t", "publish_at": "2030-02-30T00:00:00Z"}, "invalid_field", "publish_at", "time"),
    ({"title": "t", "url": "javascript:alert(1)"}, "invalid_field", "url", "http"),
    ({"title": "t", "custom": []}, "invalid_field", "custom", "an object"),
    ({"title": "t", "custom": {"a": "x" * 8192}}, "invalid_field", "custom", "8192 bytes"),
    ({"title": "t", "body": "x" * 700_000}, "body_too_large", None, "bytes"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_bad_body_is_refused_with_its_cause(user, body, code, field, cause):
    problem = user.post("/v1/items", body).json

    assert (problem["code"], problem.get("field")) == (code, field)
    assert cause in problem["detail"]
    assert user.get("/v1/users/me")["item_count"] == 0


def test_the_longest_text_is_taken_even_when_it_is_all_escapes(stack):
    item = {"title": "🎧" * 300, "body": "🎧" * 40_000}

    assert stack.user().post("/v1/items", item).json.items() >= item.items()


@pytest.mark.parametrize("query, code, field", [
    ("limit=0", "invalid_field", "limit"), ("limit=101", "invalid_field", "limit"),
    ("limit=1&limit=2", "invalid_field", "limit"), ("offset=5", "unknown_field", "offset"),
    ("before=yesterday", "invalid_field", "before"), ("q=%ff", "invalid_field", "q"),
    ("q=%f", "invalid_field", "q"), ("ids=1,x", "invalid_field", "ids[1]"),
    ("ids=1&q=a", "invalid_field", "q"),
])
def test_a_bad_query_names_its_field(stack, query, code, field):
    stack.anonymous.get(f"/v1/items?{query}").expect(400, code, field)


def test_unknown_paths_and_methods_are_told_apart(user):
    for path in "/v1/nothing", "/v1/items/abc", "/v1/items/0", "/v1/items/" + "9" * 30, "/":
        user.get(path).expect(404, "not_found")

    assert user.put("/v1/items").expect(405).headers["Allow"] == "POST, GET"


def test_an_etag_holds_until_the_reply_changes(stack):
    host = stack.user()
    path = f"/v1/items/{post(host)}"
    reply = host.get(path)
    known = {"If-None-Match": f'"other", W/{reply.headers["ETag"]}'}

    assert host.get(path, headers=known).expect(304).body == b""
    assert host.head(path).headers["Content-Length"] == str(len(reply.body))
    host.put(f"{path}/like")
    host.get(path, headers=known).expect(200)


def test_an_idle_list_keeps_its_etag(user):
    # An hour may turn between two requests, but not between both pairs.
    tags = [user.get("/v1/feed").headers["ETag"] for _ in range(3)]

    assert len(set(tags)) < 3


def test_text_survives_a_server_whose_default_charset_is_latin1(new_stack, engine):
    stack = new_stack()
    western = stack.new_database("CHARACTER SET latin1")
    stack.restart(f"[mysql]\ndatabase = {western}")
    key = stack.cli("keys", "create", "test", "--scopes", "all").stdout.strip()
    if not engine:  # others use an outside server too
        stack.sql("SET GLOBAL character_set_server = latin1")
    user = stack.client(key).acting_as("ext:a")

    item = user.post("/v1/items", {"title": "a🎧b𠮷", "body": "a🎧b𠮷"})

    assert stack.sql(f"SELECT title FROM {western}.items") == [("a🎧b𠮷",)]
    assert (item["title"], user.get(f"/v1/items/{item['id']}")["body"]) == ("a🎧b𠮷", "a🎧b𠮷")


def test_the_served_openapi_file_is_whole(stack):
    served = stack.anonymous.get("/v1/openapi.json").json
    operations = [each for path in served["paths"].values() for each in path.values()]

    assert served == openapi.document(stack.binary)
    assert len({each["operationId"] for each in operations}) == len(operations)
    assert all(each["summary"] for each in operations)
    assert set(re.findall(r"#/components/schemas/(\w+)", str(served))) == \
        set(served["components"]["schemas"])
    for schema in served["components"]["schemas"].values():
        jsonschema.Draft202012Validator.check_schema(schema)


def test_a_reply_that_strays_from_openapi_fails_its_test(user):
    reply = user.get("/v1/users/me")
    reply.json["follower_count"] = "many"

    with pytest.raises(AssertionError, match="follower_count"):
        openapi.check(user.stack, "GET", "/v1/users/me", reply)


@pytest.mark.parametrize("page", ["settings", "routes"])
def test_the_reference_pages_are_those_of_the_tables(page):
    assert (ROOT / "docs" / f"{page}.md").read_text() == run_belfry("reference", page).stdout, \
        f"run: build/belfry reference {page} >docs/{page}.md"


@pytest.mark.parametrize("text, cause", [
    ("[api]\n\nthread = 4", "belfry.conf:5: unknown key thread in [api]"),
    ("[apis]\nthreads = 4", "belfry.conf:4: threads is in an unknown section [apis]"),
    ("[api]\nthreads = many", "belfry.conf:4: threads in [api] must be a whole number"),
    ("[cache]\nttl = 5", "belfry.conf:4: ttl in [cache] must be a duration"),
    ("[cache]\nmemory = 1K", "belfry.conf:4: memory in [cache] must be at least 1M"),
    ("threads", "belfry.conf:3: expected [section] or key = value"),
    ("# Old Mac\r[api]\r\rthread = 4", "belfry.conf:6: unknown key thread in [api]"),
    ("# Windows\r\n[api]\r\n\r\nthread = 4", "belfry.conf:6: unknown key thread in [api]"),
    ("[api]".encode("utf-16-be").decode(), "belfry.conf:3: the line is not UTF-8"),
    pytest.param("#" * 16384, "belfry.conf:3: the line is too long", id="long"),
    ('[Cache]\nMEMORY = "1K"', "belfry.conf:4: MEMORY in [Cache] must be at least 1M"),
    ("secret =", "[belfry] needs secret"),
    ("[jwt]\njwks_url = https://id.example", "issuer and audience are needed"),
])
def test_a_bad_setting_stops_the_start_with_its_place(tmp_path, text, cause):
    (tmp_path / "belfry.conf").write_text(f"[belfry]\nsecret = {'s' * 32}\n{text}\n")

    done = run_belfry("serve", "list", "--config", tmp_path / "belfry.conf")

    assert done.returncode != 0 and cause in done.stderr
