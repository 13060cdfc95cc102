"""Sends through the provider links alone, by way of test/link_driver.c."""

import itertools
import json
import subprocess

from .stack import BELFRY, ENVIRONMENT

JOBS = itertools.count(1_000_000)
MESSAGE = {"title": "Live now", "body": "Mina is on air"}


def made_up_tokens(count, start=0):
    return [f"{number:064x}" for number in range(start, start + count)]


class Links:
    """One process with a link to each of a sink's providers. `settings` adjust those."""

    def __init__(self, sink, folder, settings=""):
        config = folder / f"links-{next(JOBS)}.conf"
        config.write_text(f"include = {sink.config}\n{settings}\n")
        self.process = subprocess.Popen(
            [BELFRY.parent / "test" / "link_driver", config], env=ENVIRONMENT, text=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def order(self, provider, message=None, **fields):
        """Returns `verdicts` by token, `accepted` and `elapsed_us`; or a `problem`."""
        order = {"provider": provider, "message": message or MESSAGE, "job": next(JOBS),
                 "ttl_ms": 600_000, **fields}
        print(json.dumps(order), file=self.process.stdin, flush=True)
        line = self.process.stdout.readline()
        assert line, self.process.stderr.read()
        return json.loads(line)

    def send(self, provider, tokens, message=None, **fields):
        """The verdict for each token, in their order."""
        reply = self.order(provider, message, tokens=tokens, **fields)
        assert "verdicts" in reply, reply
        return [reply["verdicts"][token] for token in tokens]

    def kinds(self, provider, tokens, message=None, **fields):
        return [verdict["kind"] for verdict in self.send(provider, tokens, message, **fields)]

    def close(self):
        try:
            errors = self.process.communicate(timeout=30)[1]
        finally:
            self.process.kill()
        assert self.process.returncode == 0, errors
