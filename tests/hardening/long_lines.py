"""Each reader of text, with the runs of characters that could make it take quadratic time."""

import io

from dog_memory.core import encodings, frontmatter, jsonl, project
from dog_memory.core.secrets import redact
from dog_memory.core.shell import Line
from dog_memory.edits import skills
from dog_memory.edits.edit import with_replacement, with_rule
from dog_memory.formats.reader import text_from_bytes
from dog_memory.hooks.typed import split_typed
from dog_memory.kb.note import PART_SIZE, cut, sections
from dog_memory.learnings.comparing import Stance
from dog_memory.learnings.draft import with_named_tools
from dog_memory.recall.render import defused
from dog_memory.search.words import terms
from dog_memory.session.corrections import is_correction
from dog_memory.session.prompts import typed_text

# One pass takes milliseconds; one from each position takes five thousand million steps.
LENGTH = 100_000
RUNS = (*"aA1 \t-=#`'\"<[(\\", "1.", "a_", "\u0301\u0316")
SECRET_RUNS = (
    *("token=", 'token="', "password ", "://a", "://a:", "curl -u", "mysql -a ", "eyJ", "sk-"),
    *("sk-a_", "eyJa.", "\\neyJ", "ATATT", "token=Aa", "token=a.", "secret=your"),
    *("bearer ", "cookie: auth", "A_KEY", "-----BEGIN PRIVATE KEY-----"),
)
CSS_RUNS = (*"a {,", "/*", "{display", "a,.a{line-through}", "display ")
MARKUP_RUNS = (" ", ' class="', " a='", "><sup>1", "><math><mfrac>1", "><td colspan=999999>")
PICTURE_RUNS = (
    "data:",
    "data:;base64,A\n",
    "<svg ",
    "<svg><a",
    "```json ",
    "```tldraw\n",
    '"text":"',
)
_DRAWN = "</svg> excalidraw"
_CLUES = " token=a_ bearer _key ://@ curl mysql eyJ_sk-_in_a_long_word private key"


def as_markdown(line):
    for opening in ("# ", "- ", "a\n", "---\n"):
        with_rule(f"{opening}{line}x\n---\n", "Tools", "Use pnpm.")


def as_note(line):
    text = f"---\n{line}\n---\n{line}"
    frontmatter.keywords_of(text, frontmatter.fields_of(text))
    return list(cut(text, PART_SIZE)), list(sections(text, True))


def in_encoding(line):
    encodings.detect(b"\xe9" + line.encode() + b"\xe8 \xe0")


READERS = {
    "secrets": (lambda line: redact(line + _CLUES), ("a", " ", "1", "-", *SECRET_RUNS)),
    "markdown": (as_markdown, RUNS),
    "replacement": (lambda line: with_replacement(line, "a b", "c"), RUNS),
    "skill": (lambda line: skills.require_no_new_shell(line, line), (*RUNS, "```!", " !`")),
    "note": (as_note, (*RUNS, " #a", "```\n")),
    "page": (lambda line: text_from_bytes("a.html", line.encode()), (*RUNS, '<a b="', "<!--")),
    "style": (lambda line: text_from_bytes("a.html", f"<style>{line}".encode()), CSS_RUNS),
    "markup": (lambda line: text_from_bytes("a.html", f"<a {line}".encode()), MARKUP_RUNS),
    "picture": (lambda line: text_from_bytes("a.md", (line + _DRAWN).encode()), PICTURE_RUNS),
    "encoding": (in_encoding, RUNS),
    "store": (lambda line: list(jsonl.records(io.BytesIO(f"{{{line}".encode()))), RUNS),
    "words": (terms, RUNS),
    "tags": (lambda line: with_named_tools([], line + " Go"), RUNS),
    "claims": (lambda line: Stance({"title": "", "body": line}), ("a", "1.", " ", "\n", "no ")),
    "prompt": (lambda line: is_correction(typed_text(line)), (*RUNS, "<system-reminder></a")),
    "frame": (defused, ("<", "< ", "</")),
    "remote": (lambda line: project.slug_of(f"https://{line}"), "a:@/"),
    "shell": (lambda line: Line(line, "/"), ("a", "'a ", "(", "cd a;", "a=b$a$a;", "a=b ")),
    "typed": (split_typed, ("a ", '--tag "a ')),
}
