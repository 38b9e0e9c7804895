"""`kb search` and `kb read`."""

from __future__ import annotations

import os

from dog_memory.cli.output import say_json, say_whole
from dog_memory.cli.verbs import Call, Verb
from dog_memory.core.errors import DogError, in_client
from dog_memory.core.text import excerpt
from dog_memory.kb.fulltext import find_files
from dog_memory.store import bases
from dog_memory.store.entry import KNOWLEDGE

SEARCH_USAGE = """\
dog kb search WORDS… [--base PATH] [--limit N] [--json]

Searches core memories, summaries and the full text of the bases that are shown in this project.
Without words, lists the newest core memories. After --, everything is words."""
READ_USAGE = """\
dog kb read FILE [--base PATH] [--part N] [--line N] [--whole] [--json]

Prints a file of a base as text, without its secrets. A long one comes in parts.
  --part N  that part
  --line N  the part that holds the line of a search hit
  --whole   all of it"""
_LONGEST_BODY = 400


class Search:
    def __init__(self, call: Call) -> None:
        if refused := call.given.keys() & {"--tag", "--since", "--files"}:
            raise call.error(f"{min(refused)} filters learnings, not the knowledge base")
        self.words, limit = " ".join(call.words).strip(), call.number("--limit", 10)
        bases.registered()  # Damaged settings are an error here, where `Memory` passes over them.
        spelled = call.value("--base")
        memory = call.memory(everywhere=spelled is not None)
        self.bases = memory.bases = memory.bases if spelled is None else [bases.choose(spelled)]
        self.memories = memory.search(self.words, None, limit, [KNOWLEDGE]).found
        memory.check(self.memories)
        self.files = find_files(memory, self.words, limit) if self.bases and self.words else []

    def as_json(self) -> dict[str, object]:
        return {"memories": [found.as_json() for found in self.memories], "files": self.files}

    def as_text(self) -> str:
        if not self.bases:
            hidden = "No knowledge base is shown in this project. `kb status` lists them."
            return hidden if bases.registered() else bases.none_registered()
        sections = {"Core memories": self._memory_lines(), "Files": self._file_lines()}
        text = "\n\n".join("\n".join([name, *lines]) for name, lines in sections.items() if lines)
        words = excerpt(self.words, 1000)
        return text or (
            f'Nothing in the knowledge base matches "{words}".' if words else "No core memories."
        )

    def _memory_lines(self) -> list[str]:
        lines = []
        for number, stored in enumerate(self.memories, 1):
            entry = stored.entry
            files = [os.path.join(entry.get("base", ""), path) for path in entry["files"][:3]]
            about = [f"id: {stored.id}", entry["ts"][:10], *files]
            details = [entry["body"], " · ".join(about), *stored.notices()]
            lines.append(f"{number}. {excerpt(entry['title'], _LONGEST_BODY)}")
            lines += [f"   {excerpt(each, _LONGEST_BODY)}" for each in details if each]
        return lines

    def _file_lines(self) -> list[str]:
        lines = []
        for number, hit in enumerate(self.files, 1):
            theme = f" ({excerpt(hit['theme'], 100)})" if "theme" in hit else ""
            lines.append(f"{number}. {os.path.join(hit['base'], hit['path'])}:{hit['line']}{theme}")
            if hit["snippet"]:
                lines.append(f"   {hit['snippet']}")
        return lines


def run_search(call: Call) -> None:
    search = Search(call)
    call.reply(search.as_json(), search.as_text())


def run_read(call: Call) -> None:
    from dog_memory.formats.builder import Unreadable
    from dog_memory.kb.note import read_note
    from dog_memory.kb.walk import locate

    spelled = call.value("--base")
    among = call.memory(everywhere=not in_client()).bases if spelled is None else []
    base, path = locate(among or [bases.choose(spelled, call.project())], call.one("FILE"))
    try:
        note = read_note(base, path)
    except Unreadable as error:
        raise DogError(f"{path} is not read: {error}.") from None
    lines = [1] if call.has("--whole") else note.lines
    holding = sum(line <= call.number("--line", 1) for line in lines)
    part, parts = call.number("--part", holding if call.has("--line") else 1), len(lines)
    if part > parts:
        raise DogError(f"{path} ends with part {parts}. Give a lower --part.")
    line, text = (
        lines[part - 1],
        note.how_to_open or (note.part(part) if parts > 1 else note.text()),
    )
    if call.has("--json"):
        place = {"part": part, "parts": parts, "line": line}
        say_json({"base": base.path, "path": path, **place, "text": text})
        return
    footer = f"\n[Part {part} of {parts}, from line {line}. --part N gives another.]"
    say_whole(text.removesuffix("\n") + (footer if parts > 1 else ""))


SEARCH = Verb(SEARCH_USAGE, run_search, options=["--base", "--limit"], takes_any_text=True)
READ = Verb(
    READ_USAGE, run_read, switches=["--whole", "--json"], options=["--base", "--part", "--line"]
)
