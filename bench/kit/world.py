"""Seeded synthetic data, loaded through `belfry import` once and kept for later runs."""

import csv
import hashlib
import itertools
import json
import random
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import Stack

from .load import Request, fetch
from .options import KEPT, ROOT, Options
from .servers import running

READERS = 5000
ITEMS_AN_AUTHOR = 30
FIRST_TIME = 1_700_000_000
PASSWORD = "the same for every reader"
WORDS = "morning live story music night talk city radio episode guest part news rain road".split()

WHILE_LOADING = "[accounts]\nscrypt_cost = 10\n[stack]\nmysql_memory = 6G\n"

Rows = Iterable[Sequence[object]]


@dataclass(frozen=True)
class Social:
    folder: Path
    users: list[str]  # ids
    authors: list[str]  # ids, the most followed first
    items: list[str]  # ids, in random order
    readers: list[str]  # ids
    tokens: list[str]  # of their sessions


def skewed(rng: random.Random, population: Sequence[str], count: int) -> list[str]:
    """Draws by Zipf's law, so the first of the population is drawn most."""
    weights = itertools.accumulate(1 / (rank + 10) for rank in range(len(population)))
    return rng.choices(population, cum_weights=list(weights), k=count)


def load(stack: Stack, kind: str, header: str, rows: Rows) -> None:
    path = stack.folder / f"{kind}.csv"
    with open(path, "w", newline="") as file:
        file.write(header + "\n")
        csv.writer(file).writerows(rows)
    print(stack.cli("import", kind, path).stdout, end="", flush=True)
    path.unlink()


def kept(name: str, fill: Callable[[Stack], None], generator: Path = Path(__file__)) -> Path:
    """The world's folder. It is made again when a migration or `generator` is edited."""
    sources = [*sorted((ROOT / "sql").glob("*.sql")), generator]
    digests = {hashlib.sha256(path.read_bytes()).hexdigest() for path in sources}
    folder = KEPT / name
    stamp = folder / "version"

    if not stamp.exists() or not set(stamp.read_text().split()) <= digests:
        print(f"Making the world {name}", flush=True)
        shutil.rmtree(folder, ignore_errors=True)
        with running(folder, WHILE_LOADING) as stack:
            fill(stack)
        stamp.write_text("\n".join(digests))
    return folder


def made_up_edges(rng: random.Random, count: int) -> Iterator[tuple[str, str]]:
    """A user follows about 20 others, and a few follow hundreds."""
    users = [str(number) for number in range(count)]
    wishes = [min(int(rng.lognormvariate(2.5, 1)) + 1, 2000) for _ in users]
    followees = iter(skewed(rng, users, sum(wishes)))
    for user, wish in zip(users, wishes):
        yield from ((user, other) for other in itertools.islice(followees, wish) if other != user)


def read_edges(path: Path) -> list[tuple[str, str]]:
    with open(path, newline="") as file:
        rows = itertools.islice(csv.reader(file), 1, None)
        return [(row[0], row[1]) for row in rows if row[0] != row[1]]


def made_up_items(rng: random.Random, authors: Sequence[str]) -> Rows:
    for number, author in enumerate(each for each in authors for _ in range(ITEMS_AN_AUTHOR)):
        yield (number, author, " ".join(rng.choices(WORDS, k=5)),
               " ".join(rng.choices(WORDS, k=30)), FIRST_TIME + rng.randrange(90 * 86400))


def sign_in(stack: Stack, handles: Sequence[str]) -> list[str]:
    """An import sets no passwords, so the readers are given that of one who signed up."""
    body = {"handle": "first", "password": PASSWORD, "name": "First"}
    [first] = fetch(stack.port, [Request("/v1/users", "POST", body=json.dumps(body))])
    stack.sql("INSERT INTO passwords (user_id, hash) SELECT id, hash FROM users, passwords "
              "WHERE user_id = %s AND handle_key IN %s", first["user"]["id"], handles)
    bodies = [json.dumps({"handle": handle, "password": PASSWORD}) for handle in handles]
    replies = fetch(stack.port, [Request("/v1/sessions", "POST", body=body) for body in bodies])
    return [reply["token"] for reply in replies]


def fill_social(options: Options, stack: Stack) -> None:
    rng = random.Random(1)
    edges = read_edges(options.edges) if options.edges else list(made_up_edges(rng, options.users))
    users = sorted({user for edge in edges for user in edge})
    ranking = Counter(followee for _, followee in edges).most_common(len(users) // 10)
    authors = [author for author, _ in ranking]

    load(stack, "users", "external_id,name,handle",
         ((user, f"User {number}", f"user{number}") for number, user in enumerate(users)))
    load(stack, "follows", "follower,followee", edges)
    load(stack, "items", "external_id,author,title,body,created_at", made_up_items(rng, authors))

    readers = rng.sample(range(len(users)), min(READERS * options.spread, len(users)))
    rows = stack.sql("SELECT external_id, id FROM users WHERE external_id IS NOT NULL")
    ids = {external_id.decode(): str(id) for external_id, id in rows}
    items = [str(id) for id, in stack.sql("SELECT id FROM items ORDER BY external_id")]
    rng.shuffle(items)
    (stack.folder / "ids.json").write_text(json.dumps({
        "users": [ids[user] for user in users], "authors": [ids[author] for author in authors],
        "items": items, "readers": [ids[users[number]] for number in readers],
        "tokens": sign_in(stack, [f"user{number}" for number in readers])}))


def social(options: Options) -> Social:
    """Users who follow each other. The most followed tenth of them post."""
    name = f"social-{options.edges.stem if options.edges else options.users}"
    name += f"-spread-{options.spread}" if options.spread > 1 else ""
    folder = kept(name, lambda stack: fill_social(options, stack))
    return Social(folder, **json.loads((folder / "ids.json").read_text()))


def device_token(number: int) -> str:
    return hashlib.sha256(str(number).encode()).hexdigest()


def phones(options: Options) -> Path:
    """User `ext:N` has one iPhone, with `device_token(N)`, and follows `ext:star`."""
    def fill(stack: Stack) -> None:
        load(stack, "devices", "device_id,user,provider,token,platform,app_version,locale",
             ((f"phone-{number}", number, "apns", device_token(number), "ios", "6.3.1", "en")
              for number in range(options.devices)))
        load(stack, "follows", "follower,followee",
             ((number, "star") for number in range(options.devices)))

    return kept(f"phones-{options.devices}", fill)
