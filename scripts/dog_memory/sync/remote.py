"""The user's sync repository, fetched afresh into a scratch folder and changed without a checkout.

Its layout is that of ~/.dog, which people once kept in git by hand, and the attributes file of
that recipe is what marks a repository as dog's.
"""

from __future__ import annotations

import io
import os
import time

from dog_memory.core import git
from dog_memory.core.errors import DogError
from dog_memory.core.paths import dog_home, read_start

_BRANCH = "refs/heads/main"
_ATTRIBUTES, _MARK = ".gitattributes", "*.jsonl merge=lines"
_ASK_SECONDS, _TRANSFER_SECONDS = 30.0, 300.0


def remote_of_recipe() -> str:
    """The origin of a ~/.dog that was put under git by hand; else ""."""
    if _MARK not in read_start(dog_home(_ATTRIBUTES)):
        return ""
    config = dog_home(".git", "config")
    return git.git(dog_home(), "config", "--file", config, "--get", "remote.origin.url") or ""


class Remote:
    def __init__(self, url: str, scratch: str) -> None:
        self.url = url
        self._scratch = scratch
        self._head = ""
        self._files: dict[str, bytes] = {}

    def fetch(self) -> dict[str, bytes]:
        """Its JSONL files by path."""
        self._git("init", "--quiet", "--template=")
        refs = self._refs()
        if not refs:
            self._head, self._files = "", {}
            return {}
        if _BRANCH in refs:
            self._git("fetch", "--quiet", "--depth=1", "--no-tags", "--", self.url, _BRANCH)
            self._head = os.fsdecode(self._git("rev-parse", "FETCH_HEAD")).strip()
            self._files = self._read()
        if _MARK.encode() not in self._files.pop(_ATTRIBUTES, b""):
            raise DogError("It is neither empty nor dog's. Give a new, empty, private repository.")
        return dict(self._files)

    def push(self, files: dict[str, bytes]) -> bool:
        """Replace `files`, deleting the empty ones. False if another machine pushed first.

        Also False if a purge has emptied the scratch folder, as `files` may hold its text.
        """
        changes = {path: data for path, data in files.items() if data != self._files.get(path, b"")}
        if not self._head:
            changes[_ATTRIBUTES] = f"{_MARK}\n".encode()
        if not changes:
            return True
        start = f"commit {_BRANCH}\ncommitter dog <dog@localhost> {int(time.time())} +0000\n"
        parent = f"from {self._head}\n" if self._head else ""
        stream = [f"{start}data <<END\nUpdate memory\nEND\n{parent}".encode()]
        for path, data in changes.items():
            name = b"".join(b"\\%03o" % byte for byte in os.fsencode(path))
            written = b'M 100644 inline "%s"\ndata %d\n%s\n' % (name, len(data), data)
            stream.append(written if data else b'D "%s"\n' % name)
        try:
            self._git("fast-import", "--quiet", "--force", stdin=b"".join(stream))
            self._git("push", "--quiet", "--no-signed", "--", self.url, f"{_BRANCH}:{_BRANCH}")
        except DogError:
            is_whole = os.path.exists(os.path.join(self._scratch, ".git", "HEAD"))
            if is_whole and self._refs().get(_BRANCH, "") == self._head:
                raise
            return False
        return True

    def _refs(self) -> dict[str, str]:
        listed = git.require(self._scratch, "ls-remote", "--", self.url, timeout=_ASK_SECONDS)
        return {name: sha for sha, name in map(str.split, os.fsdecode(listed).splitlines())}

    def _read(self) -> dict[str, bytes]:
        listed = os.fsdecode(self._git("ls-tree", "-r", "-z", self._head)).split("\0")
        blobs = {
            path: about.split()[2]
            for about, _, path in (each.partition("\t") for each in listed)
            if about.startswith("100") and (path.endswith(".jsonl") or path == _ATTRIBUTES)
        }
        asked = "".join(f"{sha}\n" for sha in blobs.values()).encode()
        answer = io.BytesIO(self._git("cat-file", "--batch", stdin=asked))
        return {path: answer.read(int(answer.readline().split()[2]) + 1)[:-1] for path in blobs}

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        # Without --git-dir, git would go on to a repository around an emptied scratch folder.
        command = ("--git-dir=.git", "-c", "maintenance.auto=false", "-c", "gc.auto=0", *arguments)
        return git.require(self._scratch, *command, timeout=_TRANSFER_SECONDS, stdin=stdin)
