"""The releases of dog, taken from git."""

import io
import subprocess
import tarfile

from tests.support.launcher import ROOT

RELEASES = ["bd95e58", "8eb17bd"]


def launcher_of(commit, folder):
    """Unpacks that commit into `folder`. None if this clone lacks it."""
    archive = subprocess.run(["git", "-C", ROOT, "archive", commit], capture_output=True)
    if archive.returncode:
        return None
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar:
        tar.extraction_filter = getattr(tarfile, "tar_filter", None)
        tar.extractall(folder)
    return folder / "scripts/dog"
