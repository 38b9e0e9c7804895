"""`kb search` and `kb read`."""

from __future__ import annotations

import os

from dog_memory.cli.arguments import HelpRequest, parse
from dog_memory.cli.output import Progress, say, say_json, say_whole
from dog_memory.core.errors import DogError
from dog_memory.core.text import one_line, shorten
from dog_memory.kb.searching import find_files, find_memories
from dog_memory.store import bases

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dog_memory.store.freshness import Freshness

SEARCH_USAGE = """\
dog kb search WORDS… [--base PATH] [--limit N] [--json]

Searches core memories, summaries and the full text of the bases that surface in this project.
Without words, lists the newest core memories. After --, everything is words."""
READ_USAGE = """\
dog kb read FILE [--base PATH] [--part N] [--line N] [--whole] [--json]

Prints a file of a base as text, without its secrets. A long one comes in parts.
  --part N  that part
  --line N  the part that holds the line of a search hit
  --whole   all of it"""
_LONGEST_BODY = 400


class Search:
    def __init__(self, words: str, limit: int, spelled_base: str | None = None) -> None:
        self.words = words.strip()
        self.bases = _visible() if spelled_base is None else [bases.choose(spelled_base)]
        self.memories = find_memories(self.bases, words, limit) if self.bases else []
        self.files: list[dict[str, Any]] = []
        if self.bases and self.words:
            self.files = find_files(self.bases, words, limit, Progress("Indexing"))

    def as_json(self) -> dict[str, Any]:
        memories = [
            {**stored.entry, "flags": verdict.flags(), "notices": verdict.notices()}
            for stored, verdict in zip(self.memories, self._verdicts())
        ]
        return {"memories": memories, "files": self.files}

    def as_text(self) -> str:
        if not self.bases:
            hidden = "No knowledge base surfaces in this project. `kb status` lists them."
            return hidden if bases.registered() else bases.none_registered()
        sections = {"Core memories": self._memory_lines(), "Files": self._file_lines()}
        text = "\n\n".join("\n".join([name, *lines]) for name, lines in sections.items() if lines)
        words = shorten(one_line(self.words), 1000)
        return text or (
            f'Nothing in the knowledge base matches "{words}".' if words else "No core memories."
        )

    def _memory_lines(self) -> list[str]:
        lines = []
        for number, (stored, verdict) in enumerate(zip(self.memories, self._verdicts()), 1):
            entry = stored.entry
            files = [os.path.join(entry["base"], path) for path in entry["files"][:3]]
            about = [f"id: {stored.id}", entry["ts"][:10], *files]
            details = [entry["body"], " · ".join(about), *verdict.notices()]
            lines.append(f"{number}. {shorten(one_line(entry['title']), _LONGEST_BODY)}")
            lines += [f"   {shorten(one_line(each), _LONGEST_BODY)}" for each in details if each]
        return lines

    def _file_lines(self) -> list[str]:
        lines = []
        for number, hit in enumerate(self.files, 1):
            theme = f" ({shorten(one_line(hit['theme']), 100)})" if "theme" in hit else ""
            lines.append(f"{number}. {os.path.join(hit['base'], hit['path'])}:{hit['line']}{theme}")
            lines += [f"   {hit['snippet']}"] * bool(hit["snippet"])
        return lines

    def _verdicts(self) -> list[Freshness]:
        if not self.memories:
            return []
        from dog_memory.core.project import Project
        from dog_memory.store import freshness

        # A core memory is judged against its base, so no project need be looked for.
        return freshness.check(Project(os.sep), self.memories)


def run_search(argv: list[str]) -> None:
    if argv == ["--help"]:
        raise HelpRequest(SEARCH_USAGE)
    options = ["--base", "--limit"]
    arguments = parse(argv, SEARCH_USAGE, switches=["--json"], options=options, lenient=True)
    words, limit = " ".join(arguments.words), arguments.number("--limit", 10)
    search = Search(words, limit, arguments.value("--base"))
    if arguments.has("--json"):
        say_json(search.as_json())
    else:
        say(search.as_text())


def run_read(argv: list[str]) -> None:
    from dog_memory.kb.note import how_to_open
    from dog_memory.kb.reading import open_note
    from dog_memory.kb.splitting import parts

    options = ["--base", "--part", "--line"]
    arguments = parse(argv, READ_USAGE, switches=["--whole", "--json"], options=options)
    spelled = arguments.value("--base")
    among = (bases.registered() if spelled is None else []) or [bases.choose(spelled)]
    base, note = open_note(among, arguments.one("FILE"))
    text = how_to_open(base, note) if note.needs_reader else note.text
    texts = [(1, text)] if arguments.has("--whole") else parts(text)
    wanted = arguments.number("--line", 1)
    holding = next((n for n, (line, _) in enumerate(texts) if line > wanted), len(texts))
    number = arguments.number("--part", holding if arguments.has("--line") else 1)
    if number > len(texts):
        raise DogError(f"{note.path} ends with part {len(texts)}. Give a lower --part.")
    line, text = texts[number - 1]
    if arguments.has("--json"):
        place = {"part": number, "parts": len(texts), "line": line}
        say_json({"base": base.path, "path": note.path, **place, "text": text})
        return
    footer = f"\n[Part {number} of {len(texts)}, from line {line}. --part N gives another.]"
    say_whole(text.removesuffix("\n") + footer * (len(texts) > 1))


def _visible() -> list[bases.Base]:
    registered = bases.registered()
    if all(base.projects is None for base in registered):
        return registered
    from dog_memory.core.project import find_project

    project = find_project()
    return [base for base in registered if base.surfaces_in(project)]
