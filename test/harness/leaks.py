"""Looks for secrets in a stack's logs."""

import re

from .stack import PASSWORD

# Belfry's own tokens and keys, JWTs, and device tokens as Apple makes them.
TOKEN = re.compile(r"\bb[kors]_[\w-]{16,}|\beyJ[\w-]{10,}\.[\w-]{10,}|\b[0-9a-f]{64}\b")


def find_leaks(stack, *more_secrets):
    """The lines, of any file in the log folder, that hold something secret."""
    generated = re.findall(r"(?:PASSWORD=|KEY=|secret = )(\S+)", "".join(
        path.read_text() for path in [stack.dir / "env", stack.dir / "conf" / "secret.conf"]
        if path.is_file()))
    known = [PASSWORD, *generated, *more_secrets]
    lines = stack.all_log_text().splitlines() if (stack.dir / "log").is_dir() else []
    return [line for line in lines if TOKEN.search(line) or any(text in line for text in known)]
