"""`belfry import devices` from a hundred shard dumps, beside bare inserts."""

import contextlib
import hashlib
import random
import subprocess
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import Stack

from .kit import servers
from .kit.measure import Contender, Run, compare
from .kit.options import KEPT, Options
from .kit.world import FIRST_TIME, device_token

SHARDS = 100
ROWS_A_STATEMENT = 1000
HANDED_ON = 0.02  # the share of phones that are also listed under an earlier user
COLUMNS = ("owner, user_id, device_id, token, token_key, push_enabled, bound_at, provider, "
           "session_id, token_state, token_lost_at, platform, app_version, os_version, locale, "
           "timezone, tags, owned_at, created_at")


@dataclass(frozen=True)
class Phone:
    uid: int
    device_id: str
    token: str
    open_push: int
    bind_time: int


def made_up_phones(count: int) -> Iterator[Phone]:
    """In the order of their users, who have one to three each. Ids, tokens and times are random."""
    rng = random.Random(1)
    uid = 1
    for number in range(count):
        uid += rng.random() < 0.8
        yield Phone(uid, str(uuid.UUID(int=rng.getrandbits(128))), device_token(number),
                    int(rng.random() < 0.9), FIRST_TIME + rng.randrange(365 * 86400))


def write_dumps(folder: Path, count: int) -> None:
    rng = random.Random(2)
    with contextlib.ExitStack() as opened:
        files = [opened.enter_context(open(folder / f"shard-{number}.tsv", "w"))
                 for number in range(SHARDS)]
        for file in files:
            file.write("uid\tdeviceID\ttoken\topen_push\tbind_time\n")
        for phone in made_up_phones(count):
            binds = [(phone.uid, phone.bind_time)]
            if rng.random() < HANDED_ON:
                binds.append((rng.randint(1, phone.uid), phone.bind_time - 86400))
            for uid, at in binds:
                files[uid % SHARDS].write(
                    f"{uid}\t{phone.device_id}\t{phone.token}\t{phone.open_push}\t{at}\n")


def write_inserts(path: Path, count: int) -> None:
    """The devices alone, in the order of the table's key, with no user made and nothing read."""
    with open(path, "w") as file:
        for number, phone in enumerate(made_up_phones(count)):
            key = hashlib.sha256(phone.token.encode()).hexdigest()[:32]
            file.write(f";\nINSERT INTO devices ({COLUMNS}) VALUES "
                       if number % ROWS_A_STATEMENT == 0 else ",")
            file.write(f"({phone.uid},{phone.uid},'{phone.device_id}','{phone.token}',x'{key}',"
                       f"{phone.open_push},{phone.bind_time}000000,"
                       "'apns',0,0,0,'','','','','','',0,0)")


def folder_of(options: Options) -> Path:
    return KEPT / f"shards-{options.devices}"


def prepare(options: Options) -> None:
    folder = folder_of(options)
    if not (folder / "done").exists():
        folder.mkdir(parents=True, exist_ok=True)
        write_dumps(folder, options.devices)
        write_inserts(folder / "inserts.sql", options.devices)
        (folder / "done").touch()


def contender(options: Options, name: str, stack: Stack, load: Callable[[], object]) -> Contender:
    """It starts from empty tables, and must leave each phone with its newest user."""
    expected = sum(phone.bind_time % 1000 for phone in made_up_phones(options.devices))

    def reset() -> None:
        for table in ["devices", "device_moves", "push_tallies", "users"]:
            stack.sql(f"TRUNCATE {table}")

    def timed() -> Run:
        began = time.monotonic()
        load()
        seconds = time.monotonic() - began
        found = stack.sql("SELECT COUNT(*), SUM(bound_at DIV 1000000 MOD 1000) FROM devices")
        assert found == [(options.devices, expected)], found
        return Run(options.devices, seconds)

    return Contender(name, timed, own=[], helping=servers.pids(stack, "mysql"), reset=reset)


def run(options: Options) -> None:
    if not options.wants(title := f"Import of {options.devices:,} devices from {SHARDS} dumps"):
        return

    data = folder_of(options)
    settings = options.settings.read_text() if options.settings else ""
    with (tempfile.TemporaryDirectory(dir=KEPT, prefix="run-") as folder,
          servers.running(Path(folder), settings) as stack):
        def import_dumps() -> None:
            stack.cli("import", "devices", "--provider", "apns", *sorted(data.glob("*.tsv")))

        def insert() -> None:
            with open(data / "inserts.sql") as statements:
                subprocess.run(["mariadb", "--no-defaults", "--socket", stack.socket("mysql"),
                                stack.database], stdin=statements, check=True)

        compare(options, title, [contender(options, "Belfry", stack, import_dumps),
                                 contender(options, "Bare inserts", stack, insert)])
