"""One sync: merges this machine's memory into the remote's, pushes that, and then takes it in.

No file here changes before the push has worked, and no lock that a save needs is held while git
runs. Taking in is a second merge, so it keeps what a session has saved meanwhile.
"""

from __future__ import annotations

import os
import re
import shutil
import tempfile

from dog_memory.core import jsonl
from dog_memory.core.errors import DogError
from dog_memory.core.files import append_durably, locked
from dog_memory.core.paths import (
    cache_path,
    dog_home,
    knowledge_home,
    lock_path,
    make_private_folder,
    name_for,
    purged_path,
    state_path,
)
from dog_memory.core.remotes import is_same, masked_name, public_name, without_credentials
from dog_memory.learnings.forget import erase
from dog_memory.store import folders
from dog_memory.store.entry import as_list, as_text, entry_from
from dog_memory.store.memory import MUTED, STORE_NAME, revising
from dog_memory.store.mirror import rewrite_lines
from dog_memory.sync import merge
from dog_memory.sync.merge import Store, joined
from dog_memory.sync.notes import Notes
from dog_memory.sync.remote import Remote, remote_of_recipe

_ATTEMPTS = 8
_CORE, _GLOBAL = "knowledge/memory.jsonl", f"global/{STORE_NAME}"
_SUMMARIES, _PURGED = "knowledge/index.jsonl", "purged.jsonl"
# Beside a project's learnings. The recipe ignores project.json and muted.json, so git would
# overwrite them unasked on a machine that still follows it.
_REMOTES, _MUTES = "remotes.jsonl", "muted.jsonl"
_IN_PROJECT = re.compile(r"projects/(?!\.\.?/)[^/\\:]+/[a-z]+\.jsonl$")


def remembered_remote() -> str:
    return as_text(folders.read_object(state_path("sync.json")).get("remote")) or remote_of_recipe()


def sync(url: str) -> dict[str, int]:
    """Returns how many changes of entries were sent and received, and the purges and conflicts."""
    scratch = cache_path("sync")
    with locked(state_path("locks", "sync")):
        make_private_folder(scratch)
        try:
            exchange = _publish(url, tempfile.mkdtemp(dir=scratch))
        except DogError as error:
            shown = without_credentials(url)
            raise DogError(f"Not synced with {shown}. {str(error).replace(url, shown)}") from None
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
        with revising():
            exchange.take_in()
        return exchange.counts


def _publish(url: str, scratch: str) -> _Exchange:
    remote = Remote(url, scratch)
    for _ in range(_ATTEMPTS):
        exchange = _Exchange(url, remote.fetch())
        with revising():
            exchange.add_mine()
        if remote.push(exchange.files):
            return exchange
    raise DogError("Other machines keep pushing to it. Try again in a moment.")


class _Exchange:
    def __init__(self, url: str, files: dict[str, bytes]) -> None:
        self.files = files
        self.counts = dict.fromkeys(("sent", "received", "purged", "conflicts"), 0)
        self._url = url
        state = folders.read_object(state_path("sync.json"))
        before = state if state.get("remote") == url and files else {}
        self._synced = set(as_list(before.get("synced")))
        self._notes = Notes(files.get(_SUMMARIES, b""), before.get("bases"), self._synced)
        self._purges = _purges(files.get(_PURGED, b""))
        self._erased: set[str] = set()
        self._folders, self._remotes = _pair_folders(files)
        self._mutes: dict[str, tuple[set[str], set[str]]] = {}
        # For each store in the repository, the files here that it stands for.
        self._paths = {
            f"{name}/{STORE_NAME}": [os.path.join(folder, STORE_NAME) for folder in here]
            for name, here in self._folders.items()
        } | {_CORE: [knowledge_home("memory.jsonl")]}
        self._stores: dict[str, Store] = {}

    def add_mine(self) -> None:
        """Make `files` the merge of both sides."""
        my_purges = _purges(_content(purged_path()))
        self._erased = _purged_unseen(self._purges, my_purges)
        published: set[str] = set()
        for name, paths in self._paths.items():
            store = _store(self.files.get(name, b""), self.files.get(_history(name), b""))
            store = store.only(lambda line: line.value)
            published |= merge.versions(before := store.live)
            store = merge.without_purged(store, _purged_unseen(my_purges, self._purges))
            for path in paths:
                with locked(lock_path(path)):
                    mine = self._travelling(name, _store(_content(path), _content(_history(path))))
                spared = merge.without_purged(mine, self._erased)
                self._erased |= merge.ids(mine.live) - merge.ids(spared.live)
                store = merge.merge_entries(spared, store, self._synced)
            self._stores[name] = store
            self.counts["sent"] += merge.changes(before, store.live)
        self.counts["conflicts"] = merge.separate_edits(self._stores, published, self._are_related)
        for name, store in self._stores.items():
            self.files |= {name: joined(store.live), _history(name): joined(store.history)}
        for name, remotes in self._remotes.items():
            self.files[f"{name}/{_REMOTES}"] = _listing("remote", remotes)
            self._add_mutes(name)
        self.counts["purged"] = len(self._purges.keys() ^ my_purges.keys())
        self._purges |= my_purges
        self.files |= {_PURGED: b"".join(self._purges), _SUMMARIES: self._notes.add_mine()}

    def take_in(self) -> None:
        """Each step can be done again, and what says that it was done is written after it."""
        for entry_id in sorted(self._erased):
            erase(entry_id)
        for name, remotes in self._remotes.items():
            for folder in self._folders[name]:
                if remotes:
                    folders.note_remotes(folder, remotes)
                _change_mutes(folder, *self._mutes[name])
        my_purges = _purges(_content(purged_path()))
        for name, paths in self._paths.items():
            theirs = self._stores[name]
            theirs = merge.without_purged(theirs, _purged_unseen(my_purges, self._purges))
            for path in paths:
                self._take_store(name, path, theirs)
        self._notes.take_in()
        if unseen := [raw for raw in self._purges if raw not in my_purges]:
            with locked(lock_path(purged_path())):
                append_durably(purged_path(), b"".join(unseen))
        synced = [line.version for store in self._stores.values() for line in store.live]
        synced += [f"{name} {each}" for name, (_, ids) in self._mutes.items() for each in ids]
        synced += merge.versions(self._notes.summaries)
        state = {"remote": self._url, "bases": self._notes.base_names, "synced": sorted(synced)}
        jsonl.write_json(state_path("sync.json"), state)

    def _take_store(self, name: str, path: str, theirs: Store) -> None:
        """History goes last: beside an entry that is still live, it would read as a restore."""
        others = (_content(each) for each in self._paths[name] if each != path)
        elsewhere = merge.versions(merge.read_lines(b"\n".join(others), entry_from))
        before = after = Store([], [])

        def edit(lines: list[bytes]) -> bytes:
            nonlocal before, after
            before = _store(b"".join(lines), _content(_history(path)))
            mine = merge.without_purged(self._travelling(name, before), self._erased)
            after = merge.merge_entries(mine, theirs, self._synced)
            unwanted = elsewhere - merge.versions(before.live)
            after = after._replace(live=[e for e in after.live if e.version not in unwanted])
            if name == _CORE:
                after = self._notes.settled(after, before)
            unreadable = before.only(lambda line: not line.value)
            after = Store(unreadable.live + after.live, unreadable.history + after.history)
            return joined(after.live)

        if theirs.live or theirs.history or os.path.exists(path):
            with locked(lock_path(path)):
                rewrite_lines(path, edit)
                if after.history != before.history:
                    rewrite_lines(_history(path), lambda _: joined(after.history))
        self.counts["received"] += merge.changes(before.live, after.live)

    def _travelling(self, name: str, store: Store) -> Store:
        readable = store.only(lambda line: line.value)
        return self._notes.travelling(readable) if name == _CORE else readable

    def _are_related(self, name: str, other: str) -> bool:
        """Whether one project reads both stores."""
        one, two = (self._remotes.get(os.path.dirname(each), []) for each in (name, other))
        return name == other or _GLOBAL in (name, other) or _share_a_remote(one, two)

    def _add_mutes(self, name: str) -> None:
        theirs = set(_listed("id", self.files.get(f"{name}/{_MUTES}", b"")))
        stored = [
            folders.read_object(os.path.join(folder, MUTED)) for folder in self._folders[name]
        ]
        mine = {each for file in stored for each in as_list(file.get("ids"))}
        known = {each for each in mine | theirs if f"{name} {each}" in self._synced}
        unmuted = (known - theirs) | (known - mine if any(stored) else set())
        self._mutes[name] = (mine, (mine | theirs) - unmuted)
        self.files[f"{name}/{_MUTES}"] = _listing("id", sorted(self._mutes[name][1]))


def _pair_folders(files: dict[str, bytes]) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """For each folder in the repository: the folders here that it stands for, and its remotes."""
    for path in list(files):  # The recipe pushed any name, with a login too.
        name = os.path.basename(os.path.dirname(path))
        if "---" in name and masked_name(name) != name:
            public = path.replace(name, public_name(name))
            files[public], files[path] = files.get(public, b"") + files[path] + b"\n", b""
    names = {os.path.dirname(path) for path in files if files[path] and _IN_PROJECT.match(path)}
    remotes = {name: _listed("remote", files.get(f"{name}/{_REMOTES}", b"")) for name in names}
    paired = {"global": [dog_home("global")], "projects": [dog_home("projects")]}
    for folder in folders.all_folders():
        claim, name = folders.read_claim(folder), os.path.basename(folder)
        mine = folders.remotes_in(claim)
        if masked_name(name) != name != claim.get("name"):
            name = public_name(name)
        # Of two projects with one slug, each machine gave the plain name to its first.
        name = "projects/" + (re.sub(r"[\\:]", "-", name).removesuffix(_suffix(mine)) or "-")
        theirs = remotes.get(name)
        if name + _suffix(mine) in remotes or (theirs and not _share_a_remote(mine, theirs)):
            name += _suffix(mine)
        remotes[name] = list(dict.fromkeys(remotes.get(name, []) + mine))
        paired.setdefault(name, []).append(folder)
    for name in sorted(names - paired.keys()):
        folder = dog_home(*name.split("/"))
        paired[name] = [folder + _suffix(remotes[name]) if os.path.exists(folder) else folder]
    return paired, remotes


def _suffix(remotes: list[str]) -> str:
    return f"-{name_for(remotes[0])[:8]}" if remotes else ""


def _share_a_remote(remotes: list[str], others: list[str]) -> bool:
    return any(is_same(one, other) for one in remotes for other in others)


def _change_mutes(folder: str, before: set[str], after: set[str]) -> None:
    path = os.path.join(folder, MUTED)
    if before != after:
        with locked(lock_path(path)):
            stored = folders.read_object(path)
            ids = (set(as_list(stored.get("ids"))) - (before - after)) | (after - before)
            jsonl.write_json(path, {**stored, "ids": sorted(ids)})


def _purges(content: bytes) -> dict[bytes, str]:
    """The id in each line."""
    lines = merge.read_lines(content, lambda value: value)
    return {line.raw: as_text(line.value["id"]) for line in lines if line.value.get("id")}


def _purged_unseen(purges: dict[bytes, str], seen: dict[bytes, str]) -> set[str]:
    """A side that has seen a purge and still has the id has used it again."""
    return {entry_id for raw, entry_id in purges.items() if raw not in seen}


def _listed(key: str, content: bytes) -> list[str]:
    return as_list([line.value.get(key) for line in merge.read_lines(content, lambda each: each)])


def _listing(key: str, values: list[str]) -> bytes:
    return b"".join(jsonl.line_for({key: value}) for value in values)


def _store(live: bytes, history: bytes) -> Store:
    return Store(merge.read_lines(live, entry_from), merge.read_lines(history, entry_from))


def _history(path: str) -> str:
    return path.removesuffix(os.path.basename(path)) + "history.jsonl"


def _content(path: str) -> bytes:
    with jsonl.open_lines(path) as lines:
        return lines.read()
