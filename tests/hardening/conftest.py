import functools

import pytest

from tests.formats.test_fuzz import ROUNDS
from tests.hardening.mutating import chances
from tests.hardening.running import InProcess


@pytest.fixture
def run(repo, monkeypatch):
    """Runs a verb in `repo` without starting a process, for tests that need thousands of runs."""
    monkeypatch.chdir(repo)
    return InProcess(repo)


@pytest.fixture(params=[30, pytest.param(ROUNDS, marks=pytest.mark.slow)], ids=["short", "long"])
def rounds(request):
    return functools.partial(chances, request.param)
