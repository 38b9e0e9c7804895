import os
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

import pytest

from tests.support.launcher import ROOT, Dog
from tests.support.repos import GIT_CONFIG, make_repo

SHARED_DATA = Path(os.environ.get("DOG_TEST_DATA", ROOT.parent / "shared" / "data"))


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """A throwaway home, and an environment that knows no client and no git configuration."""
    # Not `mktemp`, which lists all that earlier tests have left.
    folder = Path(tempfile.mkdtemp(prefix="home", dir=tmp_path_factory.getbasetemp()))
    for name in list(os.environ):
        if name.startswith(("CLAUDE", "CODEX", "GIT_", "XDG_", "ANTHROPIC", "DOG_PYTHON")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"])
    (folder / ".gitconfig").write_text(GIT_CONFIG)
    return folder


@pytest.fixture
def repo(tmp_path, home, tmp_path_factory):
    """A repository named app with one commit and the origin git@example.com:team/app.git."""
    original = tmp_path_factory.getbasetemp() / "original/app"
    if not original.exists():
        make_repo(original, origin="git@example.com:team/app.git")
    return shutil.copytree(original, tmp_path / "app", copy_function=shutil.copyfile)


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
