"""A draft: how it is checked and redacted, and what is filled in to make it an entry."""

from __future__ import annotations

import os
import re
import time
from functools import cached_property

from dog_memory.core import clock, git, jsonl
from dog_memory.core.errors import DogError
from dog_memory.core.jsonl import Record
from dog_memory.core.paths import is_path, name_for
from dog_memory.core.project import Project
from dog_memory.core.secrets import PATTERN_KEYS, redact, redact_all
from dog_memory.search.words import stem, terms
from dog_memory.store import entry as entries
from dog_memory.store.entry import (
    KNOWLEDGE,
    NOT_INHERITED,
    PROJECT,
    Entry,
    Found,
    as_text,
    keys_with,
    lesson_of,
)
from dog_memory.store.freshness import fingerprints, nearby_files

_ADDABLE = entries.keys_with(entries.ADDABLE)
_MAX_MENTIONED, _MAX_WORDS_TRIED, _MAX_GUESSED, _MAX_WALKED = 10, 200, 3, 2000
_AROUND_A_PATH = str.maketrans(dict.fromkeys("`'\"()<>{},;=!?，。：；（）、“”", " "))
_MAX_TAGS = 5
# A tag stands for itself and for the names after its colon.
_TOOLS = """
python pip javascript:js typescript:ts,tsc rust:rustc go:golang,gofmt java kotlin scala
swift:swiftui ruby php elixir erlang haskell clojure lua perl dart zig c++ c#:csharp sql html css
sass:scss bash zsh powershell yaml toml json xml markdown graphql protobuf wasm:webassembly
node:nodejs,node.js bun:bunx deno npm:npx pnpm yarn vite webpack esbuild rollup babel eslint
prettier biome jest vitest mocha cypress playwright storybook react vue svelte angular
nextjs:next.js nuxt astro tailwind:tailwindcss redux prisma drizzle electron flutter django flask
fastapi pydantic sqlalchemy alembic celery pandas numpy pytorch tensorflow jupyter pytest mypy ruff
uv conda rails rspec laravel gradle maven cargo tokio cmake make:makefile bazel dotnet
postgres:postgresql,psql mysql mariadb sqlite:sqlite3 redis mongodb:mongo elasticsearch kafka
rabbitmq dynamodb clickhouse supabase firebase docker:dockerfile podman kubernetes:k8s,kubectl helm
terraform ansible nginx systemd cron:crontab aws gcp azure cloudflare vercel heroku stripe sentry
grafana prometheus git github gitlab jenkins vim neovim:nvim emacs vscode tmux ssh curl jq homebrew
linux ubuntu debian macos android ios xcode grpc ripgrep:rg poetry gunicorn openssl ffmpeg xargs
sed awk grep sphinx tox just
"""
_TAGS = {
    name: item.split(":")[0]
    for item in _TOOLS.split()
    for name in item.replace(":", ",").split(",")
}
# These count only where they are written as names. The first few also open sentences.
_ALSO_WORDS = "go make just swift node react rails prettier stripe helm rollup".split()
_NAME = r"(?<![a-z0-9.])[a-z0-9]+(?:\.js\b|\+\+|#)?"  # not the ending of a file's name


class Draft:
    """One checked and redacted draft. `fields` are its entry keys."""

    def __init__(self, value: object, *, may_keep_secrets: bool = False) -> None:
        if not isinstance(value, dict):
            raise DogError('it is not a JSON object. Write {"title": "…", "body": "…"}.')
        known = entries.with_known_keys(value).items()
        given = {key: each for key, each in known if each is not None or key in _ADDABLE}
        check_size(given)
        self.replaces = as_text(given.pop("replaces", "")).strip()
        self.scope = as_text(given.pop("scope", "")).strip().lower()
        self.is_told_again = entries.is_true(given.pop("told_again", False))
        keeps_secrets = entries.is_true(given.pop("keep_secrets", False)) and may_keep_secrets
        reported = keys_with(entries.REPORTED)
        self.given = {key: each for key, each in given.items() if key not in reported}
        self._check()
        flagged: list[str] = []
        clean = redact_all(self.given, flagged)
        self.fields: Record = self.given if keeps_secrets else clean
        # The kinds of secret that were taken out, and those that stay at the user's wish.
        self.redacted, self.kept = ([], flagged) if keeps_secrets else (flagged, [])

    def _check(self) -> None:
        given = self.given
        if self.scope not in ("", PROJECT, entries.GLOBAL):
            raise DogError(f'its scope is "{self.scope}". Use "project" or "global".')
        for key in keys_with(entries.TEXT):
            items = given[key] if isinstance(given.get(key), list) else [given.get(key)]
            if any(isinstance(item, (dict, list, bool)) for item in items):
                raise DogError(f'its "{key}" is not text. Give a string, or a list of strings.')
        if not self.replaces and entries.entry_from(given) is None:
            raise DogError('it has neither "body" nor "title". Give at least one.')
        if "body" in given:  # A secret may span the lines of a list.
            given["body"] = as_text(given["body"])
        if (spelled := given.pop("ts", "")) != "":
            seconds = clock.parse(spelled)
            if seconds is None:
                shown = redact(str(spelled))[0]
                raise DogError(f'its ts "{shown}" is no clear date. Write it like 2026-03-02.')
            given["ts"] = clock.timestamp(seconds)

    def prove(self, project: Project, old: Entry) -> None:
        """Try the triggers on their examples as given, since a redacted one may no longer fire."""
        from dog_memory.triggers.proof import prove
        from dog_memory.triggers.trigger import written_in

        pairs = zip(written_in(self.given), written_in(self.fields))
        new = [(given, clean) for given, clean in pairs if given not in written_in(old)]
        prove({"triggers": [given for given, _ in new]}, project)
        if any(given.get(key) != clean.get(key) for given, clean in new for key in PATTERN_KEYS):
            raise DogError("a pattern in its triggers holds a secret. Write * in its place.")


class Completer:
    """Fills in what drafts leave out, asking git once for all of them."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._mentions = Mentions(project)
        self._now = clock.now()
        self._head = git.head(project.root) if project.is_git else ""
        self._branch = project.branch()

    def entry_for(self, draft: Draft, old: Found | None, scope: str) -> Entry:
        """The entry for `draft`, which updates `old` if that is given."""
        fields = _updated(old, draft) if old else draft.fields
        fields = {key: each for key, each in fields.items() if each or key not in _ADDABLE}
        entry = entries.entry_from({"ts": self._now, "commit_sha": self._head, **fields})
        assert entry is not None
        entry["id"] = as_text(entry.get("id"))
        if not entries.is_id(entry["id"]):
            entry["id"] = name_for(f"{entry['ts']}{lesson_of(entry)}{self._project.key}")[:10]
        if old and scope == KNOWLEDGE:  # Its files and commit belong to its knowledge base.
            entry["commit_sha"] = old.entry["commit_sha"]
            if "fingerprints" in old.entry:
                entry["fingerprints"] = fingerprints(as_text(entry.get("base")), entry["files"])
        else:
            self._infer(entry, scope, has_files="files" in draft.fields, is_update=bool(old))
        check_size(entry)
        return entries.in_stored_order(entry)

    def _infer(self, entry: Entry, scope: str, has_files: bool, is_update: bool) -> None:
        text, mentions = f"{entry['title']}\n{entry['body']}", self._mentions
        # A draft that brings an earlier time or commit says nothing about the files as they are.
        is_of_now = entry["ts"] == self._now and entry["commit_sha"] == self._head
        entry["tags"] = with_named_tools(entry["tags"], text)
        entry["files"] = list(dict.fromkeys(map(mentions.as_cited, entry["files"])))
        if not entry["files"] and not (has_files and (is_update or not is_of_now)):
            entry["files"] = mentions.in_text(text)
        if scope == PROJECT and is_of_now:
            if self._branch:
                entry.setdefault("branch", self._branch)
            if not entry["files"] and mentions.recently_edited:
                entry.update(files=mentions.recently_edited, files_guessed=True)
            if entries.cited_files(entry):
                entry["fingerprints"] = fingerprints(self._project.root, entry["files"])


def check_size(entry: Entry) -> None:
    # Writing a huge text as JSON, only to measure it, would copy it several times.
    size = sum(len(each) for each in entry.values() if isinstance(each, str))
    if size > entries.MAX_ENTRY_BYTES or len(jsonl.line_for(entry)) > entries.MAX_ENTRY_BYTES:
        raise DogError("it is over the limit of 64 KB. Shorten or split it.")


def _updated(found: Found, draft: Draft) -> Record:
    """The old entry under the draft's fields. A new body brings its own title if it has none."""
    old = found.entry
    if found.is_written_by_dog():  # What looks like a secret in it is there at the user's wish.
        draft.fields |= {key: each for key, each in draft.given.items() if each == old.get(key)}
        if draft.fields == draft.given:
            draft.redacted.clear()
    else:
        old = old if draft.kept else redact_all(old, draft.redacted)
    kept, fields = entries.without(NOT_INHERITED, old), draft.fields
    if kept.pop("files_guessed", False):
        kept["files"] = []
    title, body = as_text(fields.get("title")).strip(), as_text(fields.get("body", old["body"]))
    if title not in ("", old["title"]) or (body.strip() and body != old["body"]):
        if "body" not in fields and _is_corrected(old, title):
            body = title
        kept.update(title=title or entries.title_from(body), body=body)
        dropped = set(terms(lesson_of(old))) - set(terms(lesson_of(kept)))
        for key in kept.keys() & {"tags", "cues"}:
            kept[key] = [each for each in kept[key] if dropped.isdisjoint(terms(each))]
    stale = keys_with(NOT_INHERITED) if fields.get("ts") == old["ts"] else ()
    given = {key: value for key, value in fields.items() if key not in ("title", "body", *stale)}
    return {**kept, **given, "id": found.id}


def _is_corrected(old: Entry, title: str) -> bool:
    """Whether the body only repeats the old title, which the new `title` contradicts.

    So it is with "Use port 3000" and "Use port 4000". The old body would then be wrong.
    """
    from dog_memory.learnings.comparing import Stance, clash

    was, now = Stance(old), Stance({"title": title})
    before, after = set(terms(old["title"])), set(terms(title))
    says_as_much = len(before - after) <= max(1, len(after - before))
    is_all = old["body"].strip() == old["title"] and says_as_much
    return is_all and bool(clash(was, now, are_worded_alike=False))


class Mentions:
    """Which of the project's files a text, or the work in hand, is about."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._root = project.root
        self._files: dict[str, str | None] = {}

    def as_cited(self, path: str) -> str:
        """A path that a draft gives, made relative to the project's root if it lies there."""
        whole = self._readings(path)[:1]
        readings = whole + self._readings(_bare(path))
        existing = [each for each in readings if os.path.exists(os.path.join(self._root, each))]
        return [*existing, *whole, path][0]

    def in_text(self, text: str) -> list[str]:
        """The existing files that `text` names by path, or by a name that only one file has."""
        spans = [span for span in text.split("`")[1::2] if len(span) < 200]
        words = [*spans, *text.translate(_AROUND_A_PATH).split()]
        if not text.isascii():  # Chinese and Japanese put no space around a name.
            words += text.encode("ascii", "replace").decode().translate(_AROUND_A_PATH).split()
        marked = (_bare(word) for word in words if "." in word or "/" in word or "file" in word)
        likely = (word for word in marked if "." in word or "/" in word or word.endswith("file"))
        tried = list(dict.fromkeys(likely))[:_MAX_WORDS_TRIED]
        self._files |= {word: self._file_called(word) for word in tried if word not in self._files}
        return list(dict.fromkeys(filter(None, map(self._files.get, tried))))[:_MAX_MENTIONED]

    @cached_property
    def recently_edited(self) -> list[str]:
        if self._project.is_git:
            last_commit = ("log", "-1", "--since=1.day", "--name-only", "--format=", "-z")
            paths = git.dirty_files(self._root, timeout=1) or self._git(*last_commit).split("\0")
        else:
            paths = [p for p in nearby_files(self._root) if self._modified(p) > time.time() - 86400]
        paths = [p for p in paths[:_MAX_WALKED] if self._modified(p) and p[:5] != ".dog/"]
        return sorted(paths, key=self._modified, reverse=True)[:_MAX_GUESSED]

    @cached_property
    def _tracked(self) -> str:
        return f"\0{self._git('ls-files', '-z')}\0"

    def _file_called(self, word: str) -> str | None:
        readings = self._readings(word)
        if (existing := next(filter(self._modified, readings), None)) or not readings:
            return existing
        before, ending, after = self._tracked.partition(f"/{readings[0]}\0")
        return before.rpartition("\0")[2] + ending[:-1] if ending and ending not in after else None

    def _readings(self, path: str) -> list[str]:
        """What `path` would be in the project, taken from its root and from the working folder."""
        spellings = (os.path.expanduser(path), os.path.abspath(path)) if is_path(path) else ()
        return [each for each in map(self._project.relative, dict.fromkeys(spellings)) if each]

    def _modified(self, path: str) -> float:
        """0 for what is not a file."""
        full = os.path.join(self._root, path)
        return os.path.getmtime(full) if os.path.isfile(full) else 0

    def _git(self, *arguments: str) -> str:
        return (self._project.is_git and git.git(self._root, *arguments, timeout=1)) or ""


def _bare(word: str) -> str:
    """A path without its line number, the client's @, markdown or the end of its sentence."""
    path = word.partition(":")[0].partition("#L")[0].strip("*").rstrip(".*").removeprefix("@")
    return path[1:-1] if path[:1] + path[-1:] == "[]" else path


def with_named_tools(tags: list[str], text: str) -> list[str]:
    """`tags`, then the tools and languages that `text` names."""
    words = dict.fromkeys(re.findall(_NAME, text.lower()))
    names = (word for word in words if word not in _ALSO_WORDS or _is_named(word, text))
    found = dict.fromkeys(_TAGS.get(name) or _TAGS.get(name.split(".")[0]) for name in names)
    present = {stem(tag.casefold()) for tag in tags}
    return tags + [tag for tag in found if tag and stem(tag) not in present][:_MAX_TAGS]


def _is_named(word: str, text: str) -> bool:
    """Whether it is written with a capital, as code, or as what is used or run."""
    spaced = f" {text.translate(_AROUND_A_PATH)} ".replace(". ", " . ")
    marks = (f"`{word} ", f"`{word}`", *(f"{verb} {word} " for verb in ("use", "with", "run")))
    before, capital, _ = spaced.rpartition(f" {word.title()} ")
    is_opening = word in _ALSO_WORDS[:3] and not before[-1:].isalpha()
    return bool(capital and not is_opening) or any(mark in f"{text} ".lower() for mark in marks)
