"""Fixtures for tests that need the sink and the links, and no stack."""

import pytest

from .links import Links
from .sink import Sink


@pytest.fixture(scope="session")
def lone_sink(tmp_path_factory):
    running = Sink.start(tmp_path_factory.mktemp("sink"))
    yield running
    running.stop()


@pytest.fixture
def sink(lone_sink):
    lone_sink.reset()
    return lone_sink


@pytest.fixture
def new_links(sink, tmp_path):
    """Gives a function that starts links with extra INI text."""
    started = []

    def start(settings="", to=sink):
        started.append(Links(to, tmp_path, settings))
        return started[-1]

    yield start
    for links in started:
        links.close()


@pytest.fixture
def links(new_links):
    return new_links()


@pytest.fixture(scope="module")
def lasting_links(lone_sink, tmp_path_factory):
    """For tests that leave no mark on a link."""
    running = Links(lone_sink, tmp_path_factory.mktemp("links"))
    yield running
    running.close()
