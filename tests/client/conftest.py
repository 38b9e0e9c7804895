import os

import pytest

from tests.support.client import Client, install

# Each start of the client takes a second or so. These cover saving, recall and approval.
ALWAYS_RUN = (
    "test_remember_this_is_one_write",
    "test_a_described_lesson_is_saved",
    "test_a_prompt_recalls_once",
    "test_a_rule_that_allows_every_command",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "client" in item.fixturenames:
            item.add_marker(pytest.mark.client)
            if not item.name.startswith(ALWAYS_RUN):
                item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def installed_client():
    if not install():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("NOT RUN: npm is missing, so Claude Code cannot be installed. Install Node.js.")


@pytest.fixture
def client(installed_client, home, repo, tmp_path_factory):
    """The real client with this plugin loaded, started in `repo`. See tests/support/client.py."""
    return Client(home, repo, scratch=tmp_path_factory.mktemp("t"))
