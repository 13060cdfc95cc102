"""`belfry export`, and the way back through `belfry import`."""

import csv
import io
import random
import stat
import subprocess
from urllib.parse import quote

import pytest

import push_kit
from harness import media, unique
from harness.stack import BELFRY, ENVIRONMENT

SMALL = "[stack]\ncopies = 1\n"
KINDS = ["users", "follows", "devices", "items"]
FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20\t\r")

# Each means something to a spreadsheet, to CSV or to the importer.
PIECES = [*FORMULA_STARTS, *"'\",;|%\n \u00a0\ufeff\x01\x7f\\", "\r\n", "%41", "=1+1", "\\N",
          "NULL", "0", "42.0", "1.23E+17", "1,234", "#N/A", "１２", "name", "a", "李", "🎧"]

# What the import's columns stand for, read without the exporter.
NAME = "COALESCE({0}.external_id, CONCAT('belfry:', {0}.id, ':', {0}.created_at))".format
CONTENTS = [
    f"SELECT {NAME('u')}, name, handle FROM users u",
    f"SELECT {NAME('a')}, {NAME('t')}, f.created_at FROM follows f "
    "JOIN users a ON a.id = actor JOIN users t ON t.id = target",
    f"SELECT device_id, {NAME('u')}, provider, token, push_enabled, platform, app_version, "
    "os_version, locale, timezone, tags, bound_at FROM devices LEFT JOIN users u ON u.id = user_id",
    f"SELECT {NAME('i')}, {NAME('u')}, title, COALESCE(body, ''), published_at, visibility, url "
    "FROM items i JOIN users u ON u.id = author_id",
]


def awkward(rng, fits=lambda text: True):
    while not fits(text := "".join(rng.choices(PIECES, k=rng.choice([1, 1, 2, 3, 6])))):
        pass
    return text


def add_device(rng, stack, owner, tokens):
    """Some take the token of an earlier one, and some have push off and none."""
    name = awkward(rng, lambda text: text.isascii() and text.isprintable()) + str(len(tokens))
    tokens.append(rng.choice(tokens) if len(tokens) % 7 == 6 else rng.choice("-=@a") + unique())
    body = {"provider": "fcm", "token": tokens[-1], "platform": rng.choice(["ios", "-x ", "null"]),
            "app_version": awkward(rng), "os_version": awkward(rng), "locale": "zh_CN",
            "timezone": "Asia/Shanghai", "user": rng.choice([owner, owner, None]),
            "tags": [awkward(rng, lambda tag: "," not in tag) for _ in range(rng.randrange(3))]}
    if rng.random() < 0.1:
        body = {"push_enabled": False}
    stack.server.put(f"/v1/devices/{quote(name, safe='')}", body).expect()


@pytest.fixture(scope="module")
def source(new_module_stack):
    """Filled through the API, so that nothing in it has been through the importer."""
    stack, rng, tokens = new_module_stack(SMALL), random.Random(1), []
    users = [stack.signup(handle, name=awkward(rng)).id for handle in ["-dash", "NULL", "42.0"]]
    for external_id in PIECES + [awkward(rng) for _ in range(40)]:
        ref = f"ext:{external_id}"
        stack.server.post("/v1/follows/batch",
                          {"add": [{"follower": ref, "followee": rng.choice(users[:3])}]}).expect()
    users += [str(id) for id, in stack.sql("SELECT id FROM users WHERE handle IS NULL ORDER BY id")]

    for user in users:
        client = stack.server.acting_as(user)
        client.patch("/v1/users/me", {"name": awkward(rng)}).expect()
        title = awkward(rng, lambda text: any(c.isprintable() and c != " " for c in text))
        client.post("/v1/items", {"title": title, "body": awkward(rng), "notify": False,
                                  "url": "https://example.com/a;=b%20,c",
                                  "visibility": rng.choice(["public", "followers"])}).expect()
        add_device(rng, stack, user, tokens)
    return stack


@pytest.fixture(scope="module")
def files(source):
    for kind in KINDS:
        source.cli("export", kind, source.folder / f"{kind}.csv")
    return {kind: source.folder / f"{kind}.csv" for kind in KINDS}


@pytest.fixture(scope="module")
def target(new_module_stack):
    return new_module_stack(SMALL)


def contents(stack):
    return [sorted(stack.sql(query), key=repr) for query in CONTENTS]


def exported(stack, kind):
    """The rows, and what the command said."""
    done = stack.cli("export", kind)
    return list(csv.DictReader(io.StringIO(done.stdout.removeprefix("\ufeff")))), done.stderr


def test_an_import_reads_an_export_back_equal(source, files, new_stack):
    fresh = new_stack(SMALL)
    for kind in KINDS:
        assert fresh.cli("import", kind, files[kind]).stderr == ""

    assert min(map(len, contents(source))) > 50
    for ours, theirs in zip(contents(source), contents(fresh)):
        assert ours == theirs
    fresh.cli("check")


def test_importing_an_export_where_it_came_from_changes_nothing(source, files):
    def state():
        return contents(source), source.sql("SELECT * FROM devices ORDER BY device_id")

    before = state()
    for kind in KINDS:
        source.cli("import", kind, files[kind])
    assert state() == before


@pytest.mark.parametrize("separator", ",;\t")
def test_no_cell_is_a_formula_whichever_separator_a_spreadsheet_expects(files, separator):
    for path in files.values():
        assert path.read_bytes().startswith(b"\xef\xbb\xbf")
        with open(path, encoding="utf-8-sig", newline="") as file:
            cells = [cell for row in csv.reader(file, delimiter=separator) for cell in row]
        assert [cell for cell in cells if cell.lstrip(" ").startswith(FORMULA_STARTS[:-2])] == []
        assert separator != "," or not any(cell.startswith(FORMULA_STARTS) for cell in cells)


def test_plain_text_stays_plain_and_other_files_keep_their_apostrophes(target, tmp_path):
    p = unique()
    (tmp_path / "in.csv").write_text(
        f"external_id,name\n{p}1,'=50%25\n{p}2,\"O'Neil, 50% - 李\"\n{p}3,=1+1\n")
    target.cli("import", "users", tmp_path / "in.csv")
    assert [(row["name"], row["belfry_escaped"]) for row in exported(target, "users")[0]
            if row["external_id"].startswith(p)] == [
        ("''=50%2525", "1"), ("O'Neil, 50% - 李", "0"), ("'=1+1", "1")]

    done = target.cli("import", "users", "-", status=1,
                      stdin=f"external_id,name,belfry_escaped\n{p}4,'50%,1\n{p}5,'a%00,1\n")
    assert "line 2, column name: is escaped" in done.stderr and "line 3" in done.stderr


def test_an_alias_from_another_database_never_names_a_user_of_this_one(target):
    native = target.signup()
    target.cli("import", "users", "-", stdin=f"external_id,name\nbelfry:{native.id}:1,Other\n")
    assert native.get("/v1/users/me")["name"] == native.handle
    assert target.server.get(f"/v1/users/ext:belfry:{native.id}:1")["name"] == "Other"


def test_what_an_import_would_bring_to_light_is_left_out_and_counted(target):
    author, banned = target.user(), target.user()
    banned.put(f"/v1/users/{author.id}/follow").expect()
    push_kit.bind(banned)
    group = author.post("/v1/groups", {"name": "Inner", "visibility": "private"})["id"]
    author.post("/v1/items", {"title": "Inside", "group": group}).expect()
    author.post("/v1/items", {"title": "Draft", "draft": True}).expect()
    banned.post("/v1/items", {"title": "Spam"}).expect()
    target.server.put(f"/v1/users/{banned.id}/ban").expect()

    for kind, count in zip(KINDS, [1, 1, 1, 2]):
        rows, said = exported(target, kind)
        assert banned.user["external_id"] not in str(rows) and f": {count}.\n" in said
    assert [(row["title"], row["group"], row["visibility"]) for row in rows
            if row["author"] == author.user["external_id"]] == [("Inside", group, "group")]

    done = target.cli("import", "items", "-", status=1,
                      stdin="external_id,author,title,visibility\ni,a,Inside,group\n")
    assert "in no group" in done.stderr


def test_an_items_media_file_goes_along(target, tmp_path):
    item = media.playable_item(target.user(), title=unique())
    [row] = [row for row in exported(target, "items")[0] if row["title"] == item["title"]]
    with open(row["media"], "rb") as file:
        assert file.read() == target.anonymous.get(f"/v1/items/{item['id']}/play").body

    uploads = target.sql_value("SELECT COUNT(*) FROM media")
    target.cli("export", "items", tmp_path / "items.csv")
    target.cli("import", "items", tmp_path / "items.csv")
    assert target.sql_value("SELECT COUNT(*) FROM media") == uploads


def test_pages_neither_skip_nor_repeat_a_row(target):
    p = unique()
    edges = [(f"{p}{fan}", f"{p}star{star}") for fan in range(80) for star in range(70)]
    target.cli("import", "follows", "-",
               stdin="follower,followee\n" + "".join(f"{a},{b}\n" for a, b in edges))
    assert sorted((row["follower"], row["followee"]) for row in exported(target, "follows")[0]
                  if row["follower"].startswith(p)) == sorted(edges)

    names = [f"{p}{number}" for number in range(5001)]
    target.cli("import", "devices", "-", stdin="device_id,open_push\n" + ",0\n".join(names + [""]))
    assert [row["device_id"] for row in exported(target, "devices")[0]
            if row["device_id"].startswith(p)] == sorted(names)


def test_a_file_is_private_and_a_failure_leaves_the_old_one(source, files, tmp_path):
    assert stat.S_IMODE(files["devices"].stat().st_mode) == 0o600

    config = tmp_path / "analytics.conf"
    config.write_text(f"include = {source.env['BELFRY_CONFIG']}\n"
                      "[analytics]\ninit_sql = SELECT no_such_column\n")
    (tmp_path / "old.csv").write_text("old")
    done = source.cli("export", "users", tmp_path / "old.csv", "--config", config, status=1)
    assert "no_such_column" in done.stderr
    assert [path.read_text() for path in tmp_path.glob("old*")] == ["old"]

    with open("/dev/full", "w") as full:
        done = subprocess.run([BELFRY, "export", "users", "--config", source.env["BELFRY_CONFIG"]],
                              stdout=full, stderr=subprocess.PIPE, env=ENVIRONMENT, text=True)
    assert done.returncode == 1 and "No space left" in done.stderr
    assert "no plain file" in source.cli("export", "users", tmp_path, status=1).stderr
    assert "name what to export" in source.cli("export", "people", status=2).stderr
