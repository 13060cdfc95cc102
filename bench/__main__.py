"""./dev bench [NAME...]"""

import argparse
import importlib
import os
import pkgutil
import signal
import sys
from pathlib import Path

from .kit.options import Options

BENCHMARKS = {
    module.name: importlib.import_module(f"bench.{module.name}")
    for module in pkgutil.iter_modules([str(Path(__file__).parent)])
    if not module.ispkg and not module.name.startswith("_")
}


def parse_arguments() -> argparse.Namespace:
    listing = "".join(f"\n  {name:12} {str(module.__doc__).strip().splitlines()[0]}"
                      for name, module in BENCHMARKS.items())
    parser = argparse.ArgumentParser("./dev bench", epilog="benchmarks:" + listing,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help="all of them by default")
    parser.add_argument("--users", type=int, default=100_000, help="for reads and writes")
    parser.add_argument("--devices", type=int, default=1_000_000, help="for pushes")
    parser.add_argument("--crowd", type=int, default=1_000_000, help="for corners")
    parser.add_argument("--edges", type=Path, help="a CSV of two columns, to use as the follows")
    parser.add_argument("--spread", type=int, default=1, help="multiplies the reads' working set")
    parser.add_argument("--runs", type=int, default=3, help="of each server, in turns")
    parser.add_argument("--seconds", type=int, default=3, help="of each run under load")
    parser.add_argument("--minutes", type=float, default=10, help="of the soak")
    parser.add_argument("--only", default="", help="only the paths whose title has this text")
    parser.add_argument("--settings", type=Path, help="INI to lay over the defaults")
    parser.add_argument("--parse", action="store_true", help="adds Parse Server as a peer")
    parser.add_argument("--profile", action="store_true", help="adds a run under perf")
    parser.add_argument("--prepare", action="store_true", help="only makes the data and peers")

    arguments = parser.parse_args()
    for name in set(arguments.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {name}")
    return arguments


def main() -> None:
    arguments = vars(parse_arguments())
    names, prepare_only = arguments.pop("names") or BENCHMARKS, arguments.pop("prepare")
    options = Options(**arguments)

    # Leaving by an exception stops the servers that were started.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    print(f"{os.cpu_count()} cores, shared by all processes. Medians of {options.runs} runs.")
    for name in names:
        BENCHMARKS[name].prepare(options)
        if not prepare_only:
            BENCHMARKS[name].run(options)


main()
