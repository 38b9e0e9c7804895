import os
import sys
import tarfile
from pathlib import Path

import pytest

from tests.support.launcher import ROOT, Dog
from tests.support.repos import make_repo

SHARED_DATA = Path(os.environ.get("DOG_TEST_DATA", ROOT.parent / "shared" / "data"))


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """A throwaway home, and an environment that knows no client and no git configuration."""
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(("CLAUDE", "CODEX", "GIT_", "XDG_", "ANTHROPIC", "DOG_PYTHON")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"])
    (folder / ".gitconfig").write_text(
        "[user]\nname = Test User\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
        "[maintenance]\nauto = false\n"
    )
    return folder


@pytest.fixture
def repo(tmp_path, home):
    """A repository named app with one commit and the origin git@example.com:team/app.git."""
    return make_repo(tmp_path / "app", origin="git@example.com:team/app.git")


@pytest.fixture
def dog(repo):
    """Runs dog in `repo`."""
    return Dog(repo)


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the real data sets are absent; set DOG_TEST_DATA to their folder")
    return SHARED_DATA


@pytest.fixture(scope="session")
def unpacked(shared_data, tmp_path_factory):
    """unpacked("til") is the folder inside til.tar.xz, unpacked once a run. Do not change it."""
    parent = tmp_path_factory.mktemp("data")

    def unpack(name):
        if not (parent / name).exists():
            with tarfile.open(shared_data / f"{name}.tar.xz") as archive:
                archive.extraction_filter = getattr(tarfile, "tar_filter", None)
                archive.extractall(parent)
        return parent / name

    return unpack
