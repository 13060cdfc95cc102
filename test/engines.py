"""
Runs the integration tests once on each engine, for `./dev test --engines`. An engine is a function
that starts its servers and yields the settings that lead the tests to them.
"""

import contextlib
import itertools
import os
import subprocess
import sys
import time

from harness import servers
from harness.stack import ROOT

ORACLE = ROOT / "build-oracle"


def mariadb():
    with servers.mariadb() as server:
        yield {"TEST_MYSQL": servers.setting_for(server)}


def mysql():
    program = ORACLE / "mysql" / "bin" / "mysqld"
    with servers.mysql(program) as server:
        yield {"TEST_MYSQL": servers.setting_for(server), "TEST_MYSQLD": str(program)}


def libmysqlclient():
    for settings in mysql():
        yield {**settings, "BELFRY_BINARY": str(ORACLE / "belfry")}


def replica():
    with servers.primary_and_delayed_replica() as (primary, delayed):
        yield {"TEST_MYSQL": servers.setting_for(primary), "TEST_MYSQL_REPLICAS": delayed.address}


def galera():
    with servers.galera() as nodes:
        yield {"TEST_MYSQL": servers.setting_for(*nodes)}


def run(engine, options):
    print(f"\n{engine.__name__}", flush=True)
    began = time.monotonic()
    with contextlib.contextmanager(engine)() as settings:
        environment = {"BELFRY_BINARY": str(ROOT / "build" / "belfry"), **os.environ, **settings}
        status = subprocess.call([sys.executable, "-m", "pytest", *options], env=environment)
    return status == 0, time.monotonic() - began


def main(arguments):
    """The engines' names, then `--`, then pytest's arguments."""
    engines = {each.__name__: each for each in [mariadb, mysql, libmysqlclient, replica, galera]}
    names = list(itertools.takewhile(lambda word: word != "--", arguments))
    results = {name: run(engines[name], arguments[len(names) + 1:]) for name in names}

    print()
    for name, (passed, seconds) in results.items():
        print(f"{name:16}{'passed' if passed else 'FAILED'} in {seconds:.0f} s")
    return 0 if all(passed for passed, _ in results.values()) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
