"""Gives one reader long lines of every troublesome kind: python -m tests.hardening.long_lines NAME.

Each line is named before it is read, so the last line printed is the one that took too long.
"""

import contextlib
import io
import sys

from dog_memory.core import encodings, frontmatter, jsonl, project
from dog_memory.core.errors import DogError
from dog_memory.core.secrets import redact
from dog_memory.edits import skills
from dog_memory.edits.edit import with_rule
from dog_memory.edits.edit import with_replacement
from dog_memory.formats.reader import Unreadable, text_from_bytes
from dog_memory.hooks.shell import calls_in
from dog_memory.hooks.typed import split_typed
from dog_memory.kb import splitting
from dog_memory.learnings.infer import with_extracted
from dog_memory.learnings.review.claims import Stance
from dog_memory.recall.render import defused
from dog_memory.search.words import terms
from dog_memory.session.corrections import is_correction
from dog_memory.session.prompts import typed_text

# One pass takes milliseconds; one from each position takes five thousand million steps.
LENGTH = 100_000
RUNS = (*"aA1 \t-=#`'\"<[(\\", "1.", "a_", "\u0301\u0316")
SECRET_RUNS = (
    *("token=", 'token="', "password ", "://a", "://a:", "curl -u", "mysql -a ", "eyJ", "sk-"),
    *("bearer ", "cookie: auth", "A_KEY", "-----BEGIN PRIVATE KEY-----"),
)
_CLUES = " token=a_ bearer _key ://@ curl mysql eyJ sk- private key"


def as_markdown(line):
    for opening in ("# ", "- ", "a\n", "---\n"):
        with_rule(f"{opening}{line}x\n---\n", "Tools", "Use pnpm.")


def as_note(line):
    text = f"---\n{line}\n---\n{line}"
    frontmatter.keywords_of(text, frontmatter.fields_of(text))
    return splitting.parts(text), list(splitting.sections(text, True))


def in_encoding(line):
    encodings.detect(b"\xe9" + line.encode() + b"\xe8 \xe0")


READERS = {
    "secrets": (lambda line: redact(line + _CLUES), ("a", " ", "1", "-", *SECRET_RUNS)),
    "markdown": (as_markdown, RUNS),
    "replacement": (lambda line: with_replacement(line, "a b", "c"), RUNS),
    "skill": (lambda line: skills.require_no_new_shell(line, line), (*RUNS, "```!", " !`")),
    "note": (as_note, (*RUNS, " #a", "```\n")),
    "page": (lambda line: text_from_bytes("a.html", line.encode()), (*RUNS, '<a b="', "<!--")),
    "encoding": (in_encoding, RUNS),
    "store": (lambda line: list(jsonl.records(io.BytesIO(f"{{{line}".encode()))), RUNS),
    "words": (terms, RUNS),
    "tags": (lambda line: with_extracted([], line + " Go", []), RUNS),
    "claims": (lambda line: Stance("", line), ("a", "1.", " ", "\n", "no ")),
    "prompt": (lambda line: is_correction(typed_text(line)), (*RUNS, "<system-reminder></a")),
    "frame": (defused, ("<", "< ", "</")),
    "remote": (lambda line: project.slug_of(f"https://{line}"), "a:@/"),
    "shell": (lambda line: calls_in(line, "/"), ("a", "'a ", "(", "cd a;", "a=b$a$a;", "a=b ")),
    "typed": (split_typed, ("a ", '--tag "a ')),
}

if __name__ == "__main__":
    read, runs = READERS[sys.argv[1]]
    for run in runs:
        print(ascii(run), flush=True)
        with contextlib.suppress(DogError, Unreadable, encodings.UnknownEncoding):
            read(run * (LENGTH // len(run)))
