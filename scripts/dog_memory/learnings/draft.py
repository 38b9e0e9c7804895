"""A draft: how it is checked and redacted, and what is filled in to make it an entry."""

from __future__ import annotations

import os
import re
import time

from dog_memory.core import clock, git, jsonl
from dog_memory.core.errors import DogError
from dog_memory.core.paths import is_path
from dog_memory.core.secrets import redact, redact_all
from dog_memory.search.words import stem, terms
from dog_memory.store.entry import (
    GLOBAL,
    MAX_ENTRY_BYTES,
    PROJECT,
    REPORTED,
    TEXT,
    VERSIONED,
    as_text,
    cited_files,
    derive_id,
    entry_from,
    in_stored_order,
    is_id,
    is_true,
    keys_that,
    lesson_of,
    title_from,
    with_known_keys,
    without,
)
from dog_memory.store.freshness import fingerprints, nearby_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dog_memory.core.project import Project
    from dog_memory.store.entry import Entry, Found

_PATTERN_KEYS = ("run", "edit", "unless", "adds", "with", "without", "needs", "then", "also")
_PATTERN_SIGNS = frozenset("*|\\[({^$")
_REMOVABLE = ("kind", "triggers")  # An empty value takes them away.
_MAX_MENTIONED = 10
_MAX_WORDS_TRIED = 200
_MAX_GUESSED = 3
_MAX_WALKED = 2000
_AROUND_A_PATH = str.maketrans(dict.fromkeys("`'\"()<>{},;=!?，。：；（）、“”", " "))
_FILES_WITHOUT_A_DOT = ("Makefile", "Dockerfile", "Gemfile", "Procfile", "Justfile", "Jenkinsfile")
_MAX_TAGS = 5
# A tag stands for itself and for the names after its colon. One in brackets is also an ordinary
# word, so only the names after its colon count.
_TOOLS = """
python pip javascript:js typescript:ts,tsc rust:rustc [go]:golang,gofmt java kotlin scala
[swift]:swiftui ruby php elixir erlang haskell clojure lua perl dart zig c++ c#:csharp sql html css
sass:scss bash zsh powershell yaml toml json xml markdown graphql protobuf wasm:webassembly
[node]:nodejs,node.js bun:bunx deno npm:npx pnpm yarn vite webpack esbuild rollup babel eslint
prettier biome jest vitest mocha cypress playwright storybook react vue svelte angular
nextjs:next.js nuxt astro tailwind:tailwindcss redux prisma drizzle electron flutter django flask
fastapi pydantic sqlalchemy alembic celery pandas numpy pytorch tensorflow jupyter pytest mypy ruff
uv conda rails rspec laravel gradle maven cargo tokio cmake [make]:makefile bazel dotnet
postgres:postgresql,psql mysql mariadb sqlite:sqlite3 redis mongodb:mongo elasticsearch kafka
rabbitmq dynamodb clickhouse supabase firebase docker:dockerfile podman kubernetes:k8s,kubectl helm
terraform ansible nginx systemd cron:crontab aws gcp azure cloudflare vercel heroku stripe sentry
grafana prometheus git github gitlab jenkins vim neovim:nvim emacs vscode tmux ssh curl jq homebrew
linux ubuntu debian macos android ios xcode grpc ripgrep:rg poetry gunicorn openssl ffmpeg xargs
sed awk grep sphinx tox
"""
_TAGS = {
    name: item.partition(":")[0].strip("[]")
    for item in _TOOLS.split()
    for name in item.replace(":", ",").split(",")
}
# The ending of a file's name does not count.
_NAME = r"(?<![a-z0-9.])[a-z0-9]+(?:\.js\b|\+\+|#)?"
# Go is a language where it is capitalised in mid-sentence, or is followed by one of its commands.
_GO = r"[a-z,] Go\b|\bgo (?:build|test|mod|vet|run|generate|fmt)\b"


class Draft:
    """One checked and redacted draft. `fields` are its entry keys."""

    def __init__(self, value: object, *, may_keep_secrets: bool = False) -> None:
        if not isinstance(value, dict):
            raise DogError('it is not a JSON object. Write {"title": "…", "body": "…"}.')
        known = with_known_keys(value).items()
        given = {key: each for key, each in known if each is not None or key in _REMOVABLE}
        check_size(given)
        self.replaces = as_text(given.pop("replaces", "")).strip()
        self.scope = as_text(given.pop("scope", "")).strip().lower()
        self.is_told_again = is_true(given.pop("told_again", False))
        keeps_secrets = is_true(given.pop("keep_secrets", False)) and may_keep_secrets
        self.given = {key: each for key, each in given.items() if key not in keys_that(REPORTED)}
        self._check()
        flagged: list[str] = []
        clean = redacted(self.given, flagged)
        self.fields: dict[str, Any] = self.given if keeps_secrets else clean
        # The kinds of secret that were taken out, and those that stay at the user's wish.
        self.redacted, self.kept = ([], flagged) if keeps_secrets else (flagged, [])

    def _check(self) -> None:
        given = self.given
        if self.scope not in ("", PROJECT, GLOBAL):
            raise DogError(f'its scope is "{self.scope}". Use "project" or "global".')
        for key in keys_that(TEXT):
            items = given[key] if isinstance(given.get(key), list) else [given.get(key)]
            if any(isinstance(item, (dict, list, bool)) for item in items):
                raise DogError(f'its "{key}" is not text. Give a string, or a list of strings.')
        if not self.replaces and entry_from(given) is None:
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
        if any(given.get(key) != clean.get(key) for given, clean in new for key in _PATTERN_KEYS):
            raise DogError("a pattern in its triggers holds a secret. Write * in its place.")


def redacted(value: Any, kinds: list[str]) -> Any:
    """Drafts or entries without their secrets. What was found is added to `kinds`."""
    if isinstance(value, list):
        return [redacted(each, kinds) for each in value]
    if not isinstance(value, dict):
        return redact_all(value, kinds)
    rules = {"triggers": redacted, **dict.fromkeys(_PATTERN_KEYS, _redacted_pattern)}
    return {
        key: rules[key](each, kinds) if key in rules else redact_all(each, kinds, key)
        for key, each in value.items()
    }


def _redacted_pattern(value: Any, kinds: list[str]) -> Any:
    """`mysql -p*` says where a secret would stand, and holds none."""
    if isinstance(value, list):
        return [_redacted_pattern(each, kinds) for each in value]
    if isinstance(value, str):
        clean, found = redact(value)
        flagged = set(value.split()) - set(clean.split())
        if "access token" not in found and all(_PATTERN_SIGNS & set(word) for word in flagged):
            return value
    return redact_all(value, kinds)


class Completer:
    """Fills in what drafts leave out, asking git once for all of them."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._mentions = Mentions(project)
        self._now = clock.now()
        self._head = git.head(project.root) if project.is_git else ""
        self._branch = project.branch()

    def learning(self, draft: Draft, old: Found | None, scope: str) -> Entry:
        """The entry for `draft`, which updates `old` if that is given."""
        entry = self._with_six_keys(_updated(old, draft) if old else draft.fields)
        text = f"{entry['title']}\n{entry['body']}"
        # A draft that brings an earlier time or commit says nothing about the files as they are.
        is_of_now = entry["ts"] == self._now and entry["commit_sha"] == self._head
        entry["files"] = list(dict.fromkeys(map(self._mentions.as_cited, entry["files"])))
        if not entry["files"] and not ("files" in draft.fields and (old or not is_of_now)):
            entry["files"] = self._mentions.in_text(text)
        entry["tags"] = with_extracted(entry["tags"], text)
        if scope == PROJECT and is_of_now:
            self._anchor(entry)
        check_size(entry)
        return entry

    def core_memory(self, draft: Draft, old: Found) -> Entry:
        """An updated core memory. Its files and commit belong to its knowledge base."""
        entry = self._with_six_keys(_updated(old, draft) | {"commit_sha": old.entry["commit_sha"]})
        if "fingerprints" in old.entry:
            entry["fingerprints"] = fingerprints(as_text(old.entry.get("base")), entry["files"])
        check_size(entry)
        return entry

    def _with_six_keys(self, fields: dict[str, Any]) -> Entry:
        kept = {key: each for key, each in fields.items() if each or key not in _REMOVABLE}
        entry = entry_from({"ts": self._now, "commit_sha": self._head, **kept})
        assert entry is not None
        entry["id"] = as_text(entry.get("id"))
        if not is_id(entry["id"]):
            entry["id"] = derive_id(entry["ts"], lesson_of(entry), self._project.key)
        return in_stored_order(entry)

    def _anchor(self, entry: Entry) -> None:
        """Tie the entry to the project as it is at this moment."""
        if self._branch:
            entry.setdefault("branch", self._branch)
        if not entry["files"] and self._mentions.recently_edited():
            entry.update(files=self._mentions.recently_edited(), files_guessed=True)
        if cited_files(entry):
            entry["fingerprints"] = fingerprints(self._project.root, entry["files"])


def check_size(value: object) -> None:
    # Writing a huge text as JSON, only to measure it, would copy it several times.
    members = value.values() if isinstance(value, dict) else ()
    size = sum(len(each) for each in members if isinstance(each, str))
    amount = "more than " if size > MAX_ENTRY_BYTES else ""
    size = size if amount else len(jsonl.line_for(value))
    if size > MAX_ENTRY_BYTES:
        raise DogError(
            f"it takes {amount}{size:,} bytes, over the limit of 64 KB. Shorten or split it."
        )


def _updated(found: Found, draft: Draft) -> dict[str, Any]:
    """The old entry under the draft's fields. A new body brings its own title if it has none."""
    old = found.entry
    if found.is_written_by_dog():  # What looks like a secret in it is there at the user's wish.
        draft.fields |= {key: each for key, each in draft.given.items() if each == old.get(key)}
        if draft.fields == draft.given:
            draft.redacted.clear()
    else:
        old = old if draft.kept else redacted(old, draft.redacted)
    kept, fields = without(VERSIONED, old), draft.fields
    if kept.pop("files_guessed", False):
        kept["files"] = []
    title, body = as_text(fields.get("title")).strip(), as_text(fields.get("body", old["body"]))
    if title not in ("", old["title"]) or (body.strip() and body != old["body"]):
        if "body" not in fields and _is_corrected(old, title):
            body = ""
        kept.update(title=title or title_from(body), body=body)
        dropped = set(terms(lesson_of(old))) - set(terms(lesson_of(kept)))
        for key in kept.keys() & {"tags", "cues"}:
            kept[key] = [each for each in kept[key] if dropped.isdisjoint(terms(each))]
    stale = keys_that(VERSIONED) if fields.get("ts") == old["ts"] else ()
    given = {key: value for key, value in fields.items() if key not in ("title", "body", *stale)}
    return {**kept, **given, "id": found.id}


def _is_corrected(old: Entry, title: str) -> bool:
    """Whether the body only repeats the old title, and the new title says otherwise."""
    from dog_memory.learnings.comparing import compare

    sentences = [{"title": each, "body": ""} for each in (old["title"], title)]
    return old["body"].strip() == old["title"] and bool(compare(sentences)[0])


class Mentions:
    """Which of the project's files a text, or the work in hand, is about."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._tracked: str | None = None
        self._recent: list[str] | None = None
        self._files: dict[str, str | None] = {}

    def as_cited(self, path: str) -> str:
        """A path that a draft gives, made relative to the project's root if it lies there."""
        if not is_path(path):
            return path
        in_project = self._project.relative(os.path.expanduser(path))
        if in_project and self._exists(in_project):
            return in_project
        found = (each for each in self._readings(_bare(path)) if self._exists(each))
        return next(found, in_project or path)

    def in_text(self, text: str) -> list[str]:
        """The existing files that `text` names by path, or by a name that only one file has."""
        spans = [span for span in text.split("`")[1::2] if len(span) < 200]
        words = [*spans, *text.translate(_AROUND_A_PATH).split()]
        if not text.isascii():  # Chinese and Japanese put no space around a name.
            words += text.encode("ascii", "replace").decode().translate(_AROUND_A_PATH).split()
        marked = (word for word in words if "." in word or "/" in word or "file" in word)
        likely = dict.fromkeys(
            word
            for word in map(_bare, marked)
            if "." in word or "/" in word or word in _FILES_WITHOUT_A_DOT
        )
        tried = list(likely)[:_MAX_WORDS_TRIED]
        self._files |= {word: self._file_called(word) for word in tried if word not in self._files}
        found = map(self._files.get, tried)
        return list(dict.fromkeys(filter(None, found)))[:_MAX_MENTIONED]

    def recently_edited(self) -> list[str]:
        if self._recent is None:
            root = self._project.root
            if self._project.is_git:
                paths = git.dirty_files(root, timeout=1) or _of_todays_last_commit(root)
            else:
                paths = [p for p in nearby_files(root) if self._modified(p) > time.time() - 86400]
            paths = [p for p in paths[:_MAX_WALKED] if self._modified(p) and p[:5] != ".dog/"]
            self._recent = sorted(paths, key=self._modified, reverse=True)[:_MAX_GUESSED]
        return self._recent

    def _file_called(self, word: str) -> str | None:
        readings = self._readings(word)
        existing = next(filter(self._modified, readings), None)
        if existing or not readings:
            return existing
        if self._tracked is None:
            root = self._project.root
            listed = self._project.is_git and git.git(root, "ls-files", "-z", timeout=1)
            self._tracked = f"\0{listed or ''}\0"
        before, ending, after = self._tracked.partition(f"/{readings[0]}\0")
        is_only_one = ending and ending not in after
        return before.rpartition("\0")[2] + ending[:-1] if is_only_one else None

    def _readings(self, path: str) -> list[str]:
        """What `path` would be in the project, taken from its root and from the working folder."""
        spellings = (os.path.expanduser(path), os.path.abspath(path)) if is_path(path) else ()
        return [each for each in map(self._project.relative, dict.fromkeys(spellings)) if each]

    def _exists(self, path: str) -> bool:
        return os.path.exists(os.path.join(self._project.root, path))

    def _modified(self, path: str) -> float:
        """0 for what is not a file."""
        full = os.path.join(self._project.root, path)
        return os.path.getmtime(full) if os.path.isfile(full) else 0


def _bare(word: str) -> str:
    """A path without its line number, the client's @, markdown or the end of its sentence."""
    path = word.partition(":")[0].partition("#L")[0].strip("*").rstrip(".*").removeprefix("@")
    return path[1:-1] if path[:1] + path[-1:] == "[]" else path


def _of_todays_last_commit(root: str) -> list[str]:
    listed = git.git(
        root, "log", "-1", "--since=1.day", "--name-only", "--format=", "-z", timeout=1
    )
    return (listed or "").split("\0")


def with_extracted(given: list[str], text: str) -> list[str]:
    """`given`, then the tools and languages that `text` names."""
    words = re.findall(_NAME, text.lower())
    found = [tag for word in words if (tag := _TAGS.get(word) or _TAGS.get(word.split(".")[0]))]
    if (" Go" in text or "go " in text) and re.search(_GO, text):
        found.append("go")
    if not given and not found:
        found = _programs_in(text)
    present = {stem(tag.casefold()) for tag in given}
    return given + [tag for tag in dict.fromkeys(found) if stem(tag) not in present][:_MAX_TAGS]


def _programs_in(text: str) -> list[str]:
    """Tools that the vocabulary lacks: the first word of each code span that has arguments."""
    commands = (span.split() for span in text.split("`")[1::2] if "\n" not in span)
    return [
        words[0]
        for words in commands
        if len(words) > 1 and words[0].isalnum() and words[0].islower() and words[1] != "="
    ]
