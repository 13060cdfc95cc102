"""Waiting on a condition instead of sleeping and hoping."""

import inspect
import time


def wait_until(condition, what=None, timeout=20, interval=0.02):
    """Returns the first true value of `condition()`, or fails after `timeout` seconds."""
    deadline = time.monotonic() + timeout
    while True:
        value = condition()
        if value:
            return value
        if time.monotonic() > deadline:
            what = what or inspect.getsource(condition).strip()
            raise AssertionError(f"waited {timeout} s for: {what}")
        time.sleep(interval)
