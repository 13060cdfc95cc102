"""Checks that includes point one way, and that nothing a header declares is unused. See ./dev."""

import collections
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A folder may include those before it. One that is not named here stands just before `cli`.
LAYERS = "base http store cache entity list push media monitor api admin import stack sink".split()
DOMAIN = LAYERS[LAYERS.index("store"):LAYERS.index("api")]
REQUEST_HEADERS = {"http/fastcgi.h", "http/reply.h", "http/request.h"}

COMMENT_OR_STRING = re.compile(r"""/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.DOTALL)
FUNCTION = re.compile(r"^(?:\[\[.*\]\] )?(?!typedef|static|constexpr)\w[\w *]*[ *](\w+)\(",
                      re.MULTILINE)
VARIABLE = re.compile(r"^extern [\w *]*[ *](\w+)[;\[]", re.MULTILINE)
DEFINITION = re.compile(r"^(?:#define |constexpr \w+ |static inline [\w *]*[ *])(\w+)", re.M)


def rank(folder: str) -> int:
    return LAYERS.index(folder) if folder in LAYERS else len(LAYERS) + (folder == "cli")


def wrong_includes(path: Path) -> Iterator[str]:
    folder = path.parts[1]
    for header in re.findall(r'^#include "(\w+/.+)"', path.read_text(), re.MULTILINE):
        if rank(header.split("/")[0]) > rank(folder):
            yield f"{path}: {header} is in a layer above {folder}"
        if folder in DOMAIN and header in REQUEST_HEADERS:
            yield f"{path}: includes {header}, but {folder} must know nothing of requests"


def unused_names(code: dict[Path, str]) -> Iterator[str]:
    words = {path: collections.Counter(re.findall(r"\w+", text)) for path, text in code.items()}
    everywhere = collections.Counter(word for each in words.values() for word in each.elements())
    endings = {ending for text in code.values() for ending in re.findall(r"##(_\w+)", text)}

    def may_be_pasted(name: str) -> bool:
        return any(name.endswith(end) and name.removesuffix(end) in everywhere for end in endings)

    for header, text in code.items():
        if header.suffix != ".h" or header.parts[0] != "app":
            continue
        own_source = words.get(header.with_suffix(".c"), collections.Counter())
        for name in FUNCTION.findall(text) + VARIABLE.findall(text):
            if everywhere[name] - max(own_source[name], 1) == 1 and not may_be_pasted(name):
                yield f"{header}: no other file uses {name}: delete it, or make it static"
        for name in DEFINITION.findall(text):
            if everywhere[name] == 1:
                yield f"{header}: nothing uses {name}"


def main() -> int:
    paths = [*Path("app").rglob("*.[ch]"), *Path("test").glob("*.c"), *Path("test").glob("*/*.c")]
    code = {path: COMMENT_OR_STRING.sub("", path.read_text()) for path in sorted(paths)}
    faults = [fault for path in code if path.parts[0] == "app" for fault in wrong_includes(path)]

    faults += unused_names(code)
    for fault in faults:
        print(fault)
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
