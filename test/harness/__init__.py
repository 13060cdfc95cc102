"""What the integration tests stand on. docs/development.md shows how to use it."""

from .client import Client, Reply
from .stack import Stack, unique
from .wait import wait_until

__all__ = ["Client", "Reply", "Stack", "unique", "wait_until"]
