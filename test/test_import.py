"""`belfry import`, into a running stack."""

import os
import pty
import random
import subprocess

import pytest

from harness import unique
from harness.stack import BELFRY, ENVIRONMENT, run_belfry


@pytest.fixture
def p():
    """A prefix for this test's external ids. It replaces each @ in a file."""
    return unique("i")


@pytest.fixture
def load(stack, tmp_path, p):
    def run(kind, *contents, options=(), status=0):
        paths = [tmp_path / f"{number}.csv" for number in range(len(contents))]
        for path, content in zip(paths, contents):
            content = content if isinstance(content, bytes) else content.encode()
            path.write_bytes(content.replace(b"@", p.encode()))
        done = stack.cli("import", kind, *options, *paths, status=status)
        return done.stderr.replace(f"{tmp_path}/", "").splitlines()

    return run


def names(stack, prefix):
    rows = stack.sql("SELECT external_id, name FROM users WHERE external_id LIKE %s", prefix + "%")
    return {external_id.decode()[len(prefix):]: name for external_id, name in rows}


def token(number, prefix):
    return f"{prefix[1:]}{number:052x}"


@pytest.mark.parametrize("content", [
    'external_id,name\n@1,"Mina, Jr; 李"\n@2,NULL\n',
    '\ufeffexternal_id,name\r\n@1,"Mina, Jr; 李"\r\n@2,NULL',
    'external_id,name\r@1,"Mina, Jr; 李"\r@2,NULL\r',
    'sep=;\nExternal ID; NAME \n@1;"Mina, Jr; 李"\n @2 ; NULL\n',
    'name\texternalId\nMina, Jr; 李\t@1\nNULL\t@2\n',
    'Users by name, March\n,,\n\nexternal_id,name,\n\n@1,"Mina, Jr; 李",\n,,\n@2,NULL,\n\n',
    'external_id|name\n@1|Mina, Jr; 李\nexternal_id|name\n@2|NULL\n',
], ids=["clean", "windows", "cr", "semicolons", "tabs", "title", "joined"])
def test_a_file_as_people_save_it_loads_like_a_clean_one(stack, load, p, content):
    assert load("users", content) == []
    assert names(stack, p) == {"1": "Mina, Jr; 李", "2": "NULL"}


def test_bad_rows_are_named_by_line_and_column_and_the_rest_is_loaded(stack, load, p):
    taken = stack.signup().handle
    complaints = load("users", b"\n".join([
        b"external_id,Name,handle",
        b'@1,"Two\nlines",',
        b"1.23E+17,Mangled,",
        b",Nobody,",
        b"@2,Caf\xe9,",
        b"@3,Smith, John,smith",
        b"@4,Thief," + taken.encode(),
        b'@5,"Unclosed,',
        b'@6,12" single,',
        b"Total: 9",
    ]), status=1)

    assert names(stack, p) == {"1": "Two\nlines", "6": '12" single'}
    expected = [("4, column external_id", "spreadsheet"), ("5, column external_id", "empty"),
                ("6, column Name", "UTF-8"), ("7", "4 cells"), ("8, column handle", ""),
                ("9", "quote"), ("11", "only 1")]
    assert len(complaints) == len(expected) + 1 and "bad rows: 7" in complaints[-1]
    for complaint, (place, cause) in zip(complaints, expected):
        assert complaint.startswith(f"0.csv: line {place}: ") and cause in complaint


def test_an_id_that_a_spreadsheet_spoiled_makes_no_user(stack, load, p):
    spoiled = ["1,23E+17", "5E+17", "1.23e17", "42.0", "1,234", "1 234 567", "#N/A", "１２"]
    sound = ["12e345", "1234,567", "v1.0", "1.5"]
    content = "follower\tfollowee\n" + "".join(f"{id}\t@a\u00a0\n" for id in spoiled + sound)
    assert len(load("follows", content, status=1)) == len(spoiled) + 1
    followers = stack.server.get(f"/v1/users/ext:{p}a/followers")["data"]
    assert {stack.server.get(f"/v1/users/{user['id']}")["external_id"]
            for user in followers} == set(sound)


@pytest.mark.parametrize("content, cause", [
    ("", "has no header"),
    ("id,name\n@1,A\n", "use --map external_id=COLUMN"),
    ("external_id,name,Name\n@1,A,B\n", "two columns for name"),
    ("external_id\n@1\nexternal_id,name\n@3,C\n", "two different headers, on lines 1 and 3"),
    ("external_id\n1\n".encode("utf-16"), "UTF-8"),
])
def test_a_bad_file_is_refused_with_its_cause_and_the_others_are_loaded(stack, load, p, content,
                                                                        cause):
    complaints = load("users", content, "external_id,name\n@2,B\n", status=1)
    assert complaints[0].startswith("0.csv: ") and cause in complaints[0]
    assert names(stack, p) == {"2": "B"}


def test_an_endless_line_is_refused_and_makes_no_row_of_its_tail(stack, load, p):
    complaints = load("users", "external_id\n@1\n" + "x" * (7 * 2**20) + "\n", status=1)
    assert "line 3" in complaints[0] and "1 MiB" in complaints[1]
    assert list(names(stack, p)) == ["1"]


def test_follows_leave_counts_and_warm_caches_right_and_a_second_import_changes_nothing(
        stack, load, p):
    star = stack.user(p + "star")
    assert star.get("/v1/users/me")["follower_count"] == 0
    assert star.get("/v1/users/me/followers")["data"] == []

    content = "a,b,note\n" + "".join(f"@{i % 1500},@star,x\n" for i in range(2100))
    for _ in range(2):
        complaints = load("follows", content, options=["--map", "follower=a", "--map=followee=b"])
        assert len(complaints) == 1 and '"note"' in complaints[0]
        assert star.get("/v1/users/me")["follower_count"] == 1500
    assert len(star.scroll("/v1/users/me/followers", limit=100)) == 1500
    assert stack.server.get(f"/v1/users/ext:{p}7")["following_count"] == 1
    assert star.get("/v1/inbox")["data"] == []


def test_items_keep_their_dates_and_an_ambiguous_date_needs_an_order(stack, load, p):
    load("follows", "follower,followee\n@fan,@host\n")
    fan = stack.server.acting_as(f"ext:{p}fan")
    assert fan.get("/v1/feed")["data"] == []

    content = ("external_id,author,title,created_at\n"
               "@1,@host,One,25/03/2024 14:30\n@2,@host,Two,01/04/2024\n")
    complaints = load("items", content, status=1)
    assert "line 3, column created_at" in complaints[0] and "--dates dmy" in complaints[0]

    load("items", content, options=["--dates", "dmy"])
    assert [(item["title"], item["published_at"]) for item in fan.get("/v1/feed")["data"]] == [
        ("Two", "2024-04-01T00:00:00.000Z"), ("One", "2024-03-25T14:30:00.000Z")]
    assert stack.server.get(f"/v1/users/ext:{p}host")["item_count"] == 2


def test_shard_dumps_load_together_and_the_newest_binding_wins(stack, load, p):
    header = "uid\tdeviceID\ttoken\topen_push\tbind_time\ttags\n"
    load("devices",
         header + f"@new\t@a\t{token(1, p)}\t1\t2024-05-01 00:00:00\tjazz; news\n"
                  f"0\t@b\t{token(2, p)}\tYes\t\\N\t\n",
         header + f"@old\t@a\t{token(3, p)}\t1\t2023-05-01 00:00:00\t\n"
                  "@off\t@c\tNULL\t0\t0000-00-00 00:00:00\t\n",
         options=["--provider", "apns"])

    def devices(**query):
        return stack.server.get("/v1/devices", **query)["data"]

    [newest] = devices(user=f"ext:{p}new")
    assert (newest["provider"], sorted(newest["tags"])) == ("apns", ["jazz", "news"])
    assert devices(token=token(1, p)) == [newest] and devices(token=token(3, p)) == []
    assert [device["user"] for device in devices(token=token(2, p))] == [None]
    assert [device["push_enabled"] for device in devices(user=f"ext:{p}off")] == [False]


def bindings(stack, prefix):
    rows = stack.sql("SELECT device_id, external_id, token, push_enabled FROM devices "
                     "LEFT JOIN users ON users.id = user_id WHERE device_id LIKE %s", prefix + "%")
    return {device.decode()[len(prefix):]: (user.decode()[len(prefix):], token.decode(), enabled)
            for device, user, token, enabled in rows}


def test_a_hundred_dumps_in_any_order_end_as_their_binds_did_in_time(stack, load, p):
    """Phones change users, and tokens pass between phones, many times and across batches."""
    rng, expected, shards = random.Random(5), {}, [[] for _ in range(100)]
    for second in range(2500):
        device, user, enabled = str(rng.randrange(400)), rng.randrange(300), rng.randrange(2)
        taken = token(rng.randrange(500), p)
        for other, (owner, held, switch) in expected.items():
            expected[other] = (owner, "" if held == taken else held, switch)
        expected[device] = (str(user), taken, enabled)
        shards[user % 100].append(f"@{user},@{device},{taken},{enabled},{1_700_000_000 + second}\n")

    states = []
    for _ in range(2):
        for each in [shards, *shards]:
            rng.shuffle(each)
        dumps = ["uid,deviceID,token,open_push,bind_time\n" + "".join(rows) for rows in shards]
        assert load("devices", *dumps, options=["--provider", "apns"]) == []
        assert bindings(stack, p) == expected
        states.append(stack.sql("SELECT * FROM devices WHERE device_id LIKE %s ORDER BY device_id",
                                p + "%"))
    assert states[0] == states[1]


def test_among_rows_of_one_time_the_last_wins_and_again_in_a_second_import(stack, load, p):
    """Shards that keep only the day of a bind."""
    rng, expected, rows = random.Random(6), {}, []
    for number in range(1500):
        device, user = str(rng.randrange(150)), rng.randrange(100)
        taken = token(rng.randrange(200), p)
        for other, (owner, held, switch) in expected.items():
            expected[other] = (owner, "" if held == taken else held, switch)
        expected[device] = (str(user), taken, 1)
        rows.append(f"@{user},@{device},{taken},2024-05-0{1 + number // 300}\n")

    for _ in range(2):
        assert load("devices", "uid,deviceID,token,bind_time\n" + "".join(rows),
                    options=["--provider", "apns"]) == []
        assert bindings(stack, p) == expected


def test_a_row_whose_token_was_bound_later_still_ends_its_devices_older_binding(stack, load, p):
    header = "user,device_id,provider,token,bound_at\n"
    load("devices", header + f"@first,@a,apns,{token(1, p)},2021-01-01\n"
                             f"@third,@b,apns,{token(2, p)},2023-01-01\n")
    load("devices", header + f"@second,@a,apns,{token(2, p)},2022-01-01\n")
    assert bindings(stack, p) == {"a": ("second", "", 1), "b": ("third", token(2, p), 1)}


def test_without_times_the_last_row_wins_and_a_refused_one_is_named(stack, load, p):
    header = "uid,deviceID,Push Token\n"
    complaints = load("devices", header + f"@1,@a,{token(1, p)}\n@1,@b,{token(2, p)}\n",
                      header + f"@2,@a,{token(3, p)}\n@2,@b,nonsense\n@3,@a,{token(4, p)}\n",
                      options=["--provider", "apns"], status=1)
    assert complaints[0].startswith("1.csv: line 3, column Push Token: must be")
    assert bindings(stack, p) == {"a": ("3", token(4, p), 1), "b": ("1", token(2, p), 1)}


def test_a_sort_that_fails_is_reported_and_loads_nothing(stack, tmp_path, p):
    (tmp_path / "sort").write_text("#!/bin/sh\nexit 2\n")
    (tmp_path / "sort").chmod(0o755)
    done = run_belfry("import", "devices", "-", stdin=f"device_id,uid,open_push\n{p}a,{p}1,0\n",
                      environment={"PATH": f"{tmp_path}:{os.environ['PATH']}",
                                   "BELFRY_CONFIG": stack.env["BELFRY_CONFIG"]})
    assert done.returncode == 1 and "TMPDIR" in done.stderr and bindings(stack, p) == {}


def test_a_pipe_is_read_and_a_terminal_shows_progress(stack, p):
    screen, terminal = pty.openpty()
    subprocess.run([BELFRY, "import", "users", "--config", stack.env["BELFRY_CONFIG"], "-"],
                   input=f"external_id\n{p}1\n".encode(), stderr=terminal, env=ENVIRONMENT,
                   check=True)
    assert b"1 rows" in os.read(screen, 1000)
    assert list(names(stack, p)) == ["1"]
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize("args, cause", [
    (["people", "x.csv"], "name what to import"),
    (["users"], "name what to import"),
    (["users", "--map", "nme=x", "x.csv"], "no field nme, only external_id"),
    (["users", "--dates", "ymd", "x.csv"], "dmy or mdy"),
])
def test_a_wrong_command_line_is_explained(stack, args, cause):
    assert cause in stack.cli("import", *args, status=2).stderr
