"""One sync: merges this machine's memory into the remote's, pushes that, and then takes it in.

No file here changes before the push has worked, and no lock that a save needs is held while git
runs. Taking in is a second merge, so it keeps what a session has saved meanwhile.
"""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections.abc import Callable

from dog_memory.core import clock, jsonl, paths
from dog_memory.core.errors import DogError
from dog_memory.core.files import Lock, append_quickly, locked
from dog_memory.core.jsonl import Record
from dog_memory.core.project import is_same, masked_name, public_name, without_credentials
from dog_memory.learnings.forget import erase, reaches
from dog_memory.store import folders
from dog_memory.store.bases import config_path
from dog_memory.store.entry import as_list, as_text, entry_from, id_of
from dog_memory.store.memory import STORE_NAME, revising
from dog_memory.store.mirror import rewrite_lines
from dog_memory.sync import merge
from dog_memory.sync.merge import GLOBAL_FOLDER, Side, StoredLine, joined, read_lines, versions
from dog_memory.sync.notes import TravellingNotes
from dog_memory.sync.remote import Remote, remote_of_recipe

_ATTEMPTS = 8
_KNOWLEDGE, _SUMMARIES, _PURGED = "knowledge", "knowledge/index.jsonl", "purged.jsonl"
# Not project.json: the recipe ignores that, so git would overwrite it unasked where it is followed.
_REMOTES = "remotes.jsonl"
_IN_PROJECT = re.compile(r"projects/(?!\.\.?/)[^/\\:]+/[a-z]+\.jsonl$")


def remembered_remote() -> str:
    state = jsonl.read_json_if_sound(paths.state_path("sync.json"))
    return as_text(state.get("remote")) or remote_of_recipe()


def sync(url: str) -> dict[str, int]:
    """Returns how many changes of entries were sent and received, and the purges and conflicts."""
    scratch, state_file = paths.cache_path("sync"), paths.state_path("sync.json")
    with Lock(paths.state_path("locks", "sync")):
        paths.make_private_folder(scratch)
        try:
            remote = Remote(url, tempfile.mkdtemp(dir=scratch))
            sent = _publish(remote, jsonl.read_json_if_sound(state_file))
        except DogError as error:
            shown = without_credentials(url)
            raise DogError(f"Not synced with {shown}. {str(error).replace(url, shown)}") from None
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
        with revising():
            for purge in sent.purged_there:
                erase(purge.value)
            received = _Exchange(sent.merged_files(), sent.synced, sent.notes.names).take_in()
        synced = sorted(versions(sent.merged.live + sent.summaries + sent.my_summaries))
        jsonl.write_json(state_file, {"remote": url, "bases": sent.notes.names, "synced": synced})
    return sent.counts | {"received": received}


def _publish(remote: Remote, state: Record) -> _Exchange:
    # A base that was lost with the list of bases was not removed by the user, so it comes back.
    bases = jsonl.object_at(state, "bases") if os.path.exists(config_path()) else {}
    for _ in range(_ATTEMPTS):
        files = remote.fetch()
        synced = as_list(state.get("synced")) if files and state.get("remote") == remote.url else []
        with revising():
            exchange = _Exchange(files, set(synced), {key: str(bases[key]) for key in bases})
        if remote.push(exchange.merged_files()):
            return exchange
    raise DogError("Other machines keep pushing to it. Try again in a moment.")


class _LocalFile:
    """A file as it was read. Writing it keeps what others have done to it since."""

    def __init__(self, path: str, folder: str, parse: Callable[[Record], Record | None]) -> None:
        self.path = path
        with jsonl.open_lines(path) as handle:
            self._content = handle.read()
        lines = read_lines(self._content, folder, parse)
        self.lines = [line for line in lines if line.value]
        self._unreadable = [line for line in lines if not line.value]

    def write(self, lines: list[StoredLine]) -> None:
        def is_mended(fragment: StoredLine) -> bool:
            start = fragment.raw[:-1]
            return start.startswith(b'{"') and any(line.raw.startswith(start) for line in lines)

        def edit(now: list[bytes]) -> bytes:
            before = {raw + b"\n" for raw in self._content.split(b"\n")}
            now = [raw.rstrip(b"\n") + b"\n" for raw in now]
            removed = before.difference(now)
            added = [raw for raw in now if raw not in before]
            return b"".join([line.raw for line in wanted if line.raw not in removed] + added)

        wanted = [line for line in self._unreadable if not is_mended(line)] + lines
        if joined(wanted) != self._content:
            with locked(self.path):
                rewrite_lines(self.path, edit)


class _Exchange:
    """The merge of the repository's `files` with this machine's. Hold `revising`."""

    def __init__(self, files: dict[str, bytes], synced: set[str], names: dict[str, str]) -> None:
        self.files, self.synced = dict(files), synced
        paired, self._remotes = _pair_folders(self.files)
        self._stores = {name: [_open(name, each) for each in paired[name]] for name in paired}
        self._index = _LocalFile(paths.knowledge_home("index.jsonl"), "", _summary)
        self._purges = _LocalFile(paths.purged_path(), "", _purge)

        theirs, summaries = self._their_entries(), self._read(_SUMMARIES, "", _summary)
        self.notes = TravellingNotes(summaries, versions(theirs.live + theirs.history), names)
        self.my_summaries = self.notes.outward(self._index.lines)
        self.summaries = self.notes.merged_summaries(self.my_summaries, synced)

        # A side that has seen a purge and still has the id has used it again.
        mine, their_purges = self._my_entries(), self._read(_PURGED, "", _purge)
        self.purged_there = merge.unseen(their_purges, self._purges.lines)
        purges = _with_unseen_edits(merge.unseen(self._purges.lines, their_purges), mine, theirs)
        self._all_purges = their_purges + purges

        sides = self._without(self.purged_there, mine), self._without(purges, theirs)
        self.merged, conflicts = merge.merged(*sides, synced, self._are_related)
        self.counts = {
            "sent": merge.changes(theirs.live, self.merged.live),
            "purged": len(self.purged_there) + len(purges),
            "conflicts": conflicts,
        }

    def merged_files(self) -> dict[str, bytes]:
        files = self.files | {_PURGED: joined(self._all_purges), _SUMMARIES: joined(self.summaries)}
        for name, side in self._by_folder().items():
            files |= {f"{name}/{file}": joined(each) for file, each in zip(_file_names(name), side)}
        for name, remotes in self._remotes.items():
            files[f"{name}/{_REMOTES}"] = b"".join(jsonl.line_for({"remote": r}) for r in remotes)
        return files

    def take_in(self) -> int:
        """Each step can be done again, and what says that it was done is written after it."""
        received = 0
        for name, rest in self._by_folder().items():
            for number, (live, history) in reversed(list(enumerate(self._stores[name]))):
                here, wanted = Side(live.lines, history.lines), rest
                if name in self._remotes:
                    folders.note_arrival(os.path.dirname(live.path), self._remotes[name])
                if name == _KNOWLEDGE:
                    wanted = self.notes.core_here(rest, here)
                elif number:  # Of folders that travel under one name, the first gets what is new.
                    others = Side(*map(merge.unseen, rest, here))
                    wanted, rest = Side(*map(merge.unseen, rest, others)), others
                if wanted.history:  # A history is read only beside a live file.
                    append_quickly(live.path, b"")
                live.write(wanted.live)
                history.write(wanted.history)  # Beside a live entry it would read as a restore.
                received += merge.changes(here.live, wanted.live)
        self._index.write(self.notes.summaries_here(self.summaries, self._index.lines, self.synced))
        self._purges.write(self._all_purges)
        return received

    def _their_entries(self) -> Side:
        theirs = Side([], [])
        for name in self._stores:
            for lines, file in zip(theirs, _file_names(name)):
                lines += self._read(f"{name}/{file}", name, _entry)
        return theirs

    def _my_entries(self) -> Side:
        mine = Side([], [])
        for name, stores in self._stores.items():
            for lines, file in (pair for store in stores for pair in zip(mine, store)):
                lines += self.notes.outward(file.lines) if name == _KNOWLEDGE else file.lines
        return mine

    def _by_folder(self) -> dict[str, Side]:
        sides = {name: Side([], []) for name in self._stores}
        for at, lines in enumerate(self.merged):
            for line in lines:
                sides[line.folder][at].append(line)
        return sides

    def _read(
        self, path: str, folder: str, parse: Callable[[Record], Record | None]
    ) -> list[StoredLine]:
        return [line for line in read_lines(self.files.get(path, b""), folder, parse) if line.value]

    def _without(self, purges: list[StoredLine], side: Side) -> Side:
        def is_kept(line: StoredLine) -> bool:
            ids, remotes = (line.id, line.id_in_a_conflict()), self._remotes.get(line.folder, [])
            return not any(each.id in ids and reaches(each.value, remotes) for each in purges)

        return side.only(is_kept) if purges else side

    def _are_related(self, name: str, other: str) -> bool:
        one, two = (self._remotes.get(each, []) for each in (name, other))
        return name == other or GLOBAL_FOLDER in (name, other) or _share_a_remote(one, two)


def _file_names(folder: str) -> tuple[str, str]:
    return "memory.jsonl" if folder == _KNOWLEDGE else STORE_NAME, "history.jsonl"


def _open(name: str, folder: str) -> list[_LocalFile]:
    """The live file and its history, as of one moment."""
    files = [os.path.join(folder, file) for file in _file_names(name)]
    with locked(files[0]):
        return [_LocalFile(path, name, _entry) for path in files]


def _entry(value: Record) -> Record | None:
    entry = entry_from(value)
    return entry and entry | {"id": id_of(entry)}


def _summary(value: Record) -> Record | None:
    return value if all(isinstance(value.get(key), str) for key in ("base", "path")) else None


def _purge(value: Record) -> Record | None:
    return value if value.get("id") else None


def _with_unseen_edits(purges: list[StoredLine], mine: Side, theirs: Side) -> list[StoredLine]:
    """A purge also takes another machine's edit, even if that was given an id of its own."""
    purged, known = merge.ids(purges), merge.ids(mine.live + mine.history)
    for line in theirs.history + theirs.live:
        if as_text(line.value.get("conflicts_with")) in purged and line.id not in known | purged:
            purged.add(line.id)
            purges += read_lines(jsonl.line_for({"id": line.id, "ts": clock.now()}))
    return purges


def _pair_folders(files: dict[str, bytes]) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """For each folder in the repository: the folders here that it stands for, and its remotes."""
    for path in list(files):  # The recipe pushed any name, with a login too.
        name = os.path.basename(os.path.dirname(path))
        if "---" in name and masked_name(name) != name:
            public = path.replace(name, public_name(name))
            files[public], files[path] = files.get(public, b"") + files[path] + b"\n", b""
    names = {os.path.dirname(path) for path in files if files[path] and _IN_PROJECT.match(path)}
    listed = {name: read_lines(files.get(f"{name}/{_REMOTES}", b"")) for name in names}
    remotes = {name: as_list([e.value.get("remote") for e in listed[name]]) for name in names}
    paired = {name: [paths.dog_home(name)] for name in (GLOBAL_FOLDER, "projects")}
    paired[_KNOWLEDGE] = [paths.knowledge_home()]
    for folder in folders.all_folders():
        claim, name = folders.read_claim(folder), os.path.basename(folder)
        mine = folders.remotes_in(claim)
        if f"projects/{name}" not in names:
            if folders.is_conflict_copy(folder):
                continue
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
        folder = paths.dog_home(*name.split("/"))
        paired[name] = [folder + _suffix(remotes[name]) if os.path.exists(folder) else folder]
    return paired, remotes


def _suffix(remotes: list[str]) -> str:
    return f"-{paths.name_for(remotes[0])[:8]}" if remotes else ""


def _share_a_remote(remotes: list[str], others: list[str]) -> bool:
    return any(is_same(one, other) for one in remotes for other in others)
