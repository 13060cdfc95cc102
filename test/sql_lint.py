"""
Refuses SQL that MariaDB, MySQL and TiDB do not all run alike, in .sql files and in the strings of C
files. `./dev lint` runs it, and docs/engines.md lists the rules.

A comment `sql-lint: allow RULE, because ...` excuses the statement that begins next.
"""

import re
import sys
from pathlib import Path
from typing import Iterator, NamedTuple


class Rule(NamedTuple):
    name: str
    pattern: str  # a space stands for any white space
    reason: str


class Statement(NamedTuple):
    line: int
    text: str  # with its line breaks
    certain: bool  # else it may be prose, and only capitals count as keywords
    allowed: frozenset[str]


CLUSTERED = "/*T![clustered_index] CLUSTERED */"
CREATE = r"CREATE (OR REPLACE )?(DEFINER\s*=\s*\S+ )?"
TABLE = r"CREATE TABLE (IF NOT EXISTS )?\S+?\s*\("

RULES = [
    Rule("trigger", CREATE + r"TRIGGER\b", "TiDB has no triggers"),
    Rule("routine", CREATE + r"(PROCEDURE|FUNCTION|EVENT)\b|CALL \w+\(",
         "TiDB has no stored routines or events"),
    Rule("foreign-key", r"FOREIGN KEY\b|REFERENCES \S+\s*\(",
         "engines differ in what a foreign key checks and locks"),
    Rule("gap-lock", r"LEVEL SERIALIZABLE\b|LEVEL REPEATABLE READ\b(?!.*READ ONLY)",
         "TiDB has no gap locks: use a unique key, or lock a parent row"),
    Rule("shared-lock", r"LOCK IN SHARE MODE\b|FOR SHARE\b|LOCK TABLES?\b",
         "by default TiDB does not take this lock: use FOR UPDATE"),
    Rule("skip-locked", r"SKIP LOCKED\b",
         "TiDB does not honour it: claim rows with a conditional UPDATE"),
    Rule("auto-increment", r"AUTO_INCREMENT\b|LAST_INSERT_ID\b|SERIAL(?=\s*[,)]| PRIMARY| NOT)|"
         + CREATE + r"SEQUENCE\b", "such ids do not follow commit order: use store/id.h"),
    Rule("rising-key", r"(KEY|INDEX|UNIQUE)( \w+)?( ON \w+)?\s*\(\s*\w+_at\b|"
         r"\w+_at [^,()]*(PRIMARY KEY|UNIQUE)\b",
         "a time at the head of an index sends every insert to one node: lead with a shard"),
    Rule("whole-table", r"(DELETE FROM \w+\s*|(?<!KEY\s)UPDATE \w+ SET ((?!WHERE|LIMIT)[^;?])*)"
         r"(;|\Z)", "transactions must stay small: change a bounded range at a time"),
    Rule("offset", r"LIMIT (?!1 )\S+ OFFSET\b|LIMIT (\d+|\?)\s*,\s*(\d+|\?)",
         "a page by offset repeats and skips rows: page by key"),
    Rule("primary-key", TABLE + r"(?![^;]*PRIMARY KEY)", "Galera needs a primary key"),
    Rule("clustered", r"(PRIMARY KEY\s*\([^)]*\)|(VAR)?(BINARY|CHAR)\(\d+\)[^,]*PRIMARY KEY)"
         r"(?! CLUSTERED_ON_TIDB)",
         f"follow it with {CLUSTERED}, or TiDB may store rows under a rising hidden id"),
    Rule("collation", TABLE + r"(?![^;]*COLLATE)(?=[^;]*\b((VAR)?CHAR|(TINY|MEDIUM|LONG)?TEXT)\b)",
         "each engine has another default: name utf8mb4_bin, or use VARBINARY"),
    Rule("not-mariadb", r"AS \w+ ON DUPLICATE KEY\b|utf8mb4_0900\w+|LATERAL\s*\(",
         "MariaDB does not have it"),
    Rule("not-mysql", r"RETURNING\b|(MD5|SHA1?)\(|(ADD|DROP|COLUMN|INDEX|KEY) IF (NOT )?EXISTS\b|"
         r"CREATE OR REPLACE (TABLE|INDEX)\b|SET STATEMENT\b", "MySQL 9 does not have it"),
    Rule("not-tidb", r"(FULLTEXT|SPATIAL)\b|XA (START|BEGIN)\b|"
         r"CREATE TABLE (IF NOT EXISTS )?\w+ (AS )?SELECT\b", "TiDB does not have it"),
    Rule("only-tidb", r"((NON)?CLUSTERED|AUTO_RANDOM|SHARD_ROW_ID_BITS|PRE_SPLIT_REGIONS)\b|"
         r"SPLIT TABLE\b", "only TiDB has it: put it inside /*T! */"),
]

ALLOWANCE = re.compile(r"sql-lint: allow ([a-z-]+), because \w")
SQL_PIECE = re.compile(r"--\s[^\n]*|#[^\n]*|/\*(?!!).*?\*/|'(?:\\.|[^'\\])*'|`", re.DOTALL)
SQL_STATEMENT = re.compile(r".+?(?:;\n|\Z)", re.DOTALL)  # as store/migrate.c cuts them

C_STRING = r'"(?:\\.|[^"\\\n])*"'
C_PIECE = re.compile(
    rf"(?P<comment>/\*.*?\*/|//[^\n]*)|'(?:\\.|[^'\\])+'|(?P<call>\b(?:SQL|sql_raw)\([\s\w]*)?"
    rf"(?P<strings>{C_STRING}(?:[\s\w\\]*{C_STRING})*)", re.DOTALL)

# Stands where a C string goes on in the next line. It counts as a line, but parts no words.
SEAM = "\0"


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def statements_in_sql(source: str) -> Iterator[Statement]:
    for found in SQL_STATEMENT.finditer(source):
        yield Statement(line_at(source, found.start()), found[0], True,
                        frozenset(ALLOWANCE.findall(found[0])))


def joined(strings: str) -> str:
    """The value of adjacent C strings. A macro between two of them becomes `?`."""
    def value(piece: re.Match[str]) -> str:
        if piece[0].startswith('"'):
            return re.sub(r"\\[nt]", " ", piece[0][1:-1])
        return ("?" if re.search(r"\w", piece[0]) else "") + SEAM * piece[0].count("\n")

    return re.sub(rf'{C_STRING}|[^"]+', value, strings)


def statements_in_c(source: str) -> Iterator[Statement]:
    allowed: list[str] = []
    for found in C_PIECE.finditer(source):
        if found["comment"]:
            allowed += ALLOWANCE.findall(found["comment"])
        elif found["strings"]:
            yield Statement(line_at(source, found.start("strings")), joined(found["strings"]),
                            bool(found["call"]), frozenset(allowed))
            allowed = []


def code_of(text: str) -> str:
    """The same length, with spaces for comments, quoted values and the quotes of names."""
    def blank(piece: re.Match[str]) -> str:
        return ("CLUSTERED_ON_TIDB" if piece[0] == CLUSTERED else "").ljust(len(piece[0]))

    return SQL_PIECE.sub(blank, text)


def faults_of(statement: Statement) -> Iterator[tuple[int, Rule]]:
    lines = [line.removesuffix(SEAM) for line in re.split(f"(?<=[\n{SEAM}])", statement.text)]
    line_of_offset = [number for number, line in enumerate(lines, statement.line) for _ in line]
    code = code_of("".join(lines))
    flags = re.DOTALL | (re.IGNORECASE if statement.certain else 0)

    for rule in RULES:
        pattern = r"\b(?:" + rule.pattern.replace(" ", r"\s+") + ")"
        if rule.name not in statement.allowed:
            for found in re.finditer(pattern, code, flags):
                yield line_of_offset[found.start()], rule


def main(paths: list[str]) -> int:
    status = 0
    for path in paths:
        statements = statements_in_sql if path.endswith(".sql") else statements_in_c
        for statement in statements(Path(path).read_text()):
            for line, rule in faults_of(statement):
                print(f"{path}:{line}: {rule.reason} [{rule.name}]")
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
