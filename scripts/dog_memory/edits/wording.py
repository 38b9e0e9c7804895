"""Decides when two texts say the same thing in the same words.

Word order counts, so "use yarn, not pnpm" is not "use pnpm, not yarn". Letter case, wrapping,
list markers, emphasis and closing punctuation do not.
"""

from __future__ import annotations

import re
from functools import lru_cache

from dog_memory.core.text import normalized
from dog_memory.edits.markdown import Block, Kind, Outline, parse_outline

_SENTENCE_END = re.compile(r"(?<=[.!?])\s|(?<=。)")
_UNSEEN = (Kind.FRONT_MATTER, Kind.COMMENT)


@lru_cache(maxsize=1 << 16)
def wording(text: str) -> str:
    spaced = normalized("NFKC", text).replace("。", "。 ").replace("’", "'")
    return " ".join(filter(None, map(_plain_word, spaced.split())))


def holds(outline: Outline, text: str) -> bool:
    return find_same(outline, text) is not None


def find_same(outline: Outline, text: str) -> Block | None:
    """The block in which `text` begins, if the outline has it as whole sentences."""
    wanted = "".join(phrase for phrase, _ in _phrases(parse_outline(text, front_matter=False)))
    starts: dict[int, Block] = {}
    parts, length = [], 0
    for phrase, block in _phrases(outline):
        starts[length] = block
        parts.append(phrase)
        length += len(phrase)
    whole = "".join(parts)
    for start, block in starts.items():
        end = start + len(wanted)
        if wanted and (end in starts or end == length) and whole.startswith(wanted, start):
            return block
    return None


def _plain_word(word: str) -> str:
    # Punctuation goes before backticks, so the dot of `git add .` stays.
    word = word.strip("*").rstrip(".,;:!。").rstrip("*").replace("`", "")
    return word if word.startswith("-") else word.casefold()  # -v is not -V


def _phrases(outline: Outline) -> list[tuple[str, Block]]:
    """Each sentence, heading and fence, worded plainly and ending in a space."""
    return [
        (plain + " ", block)
        for block in outline.blocks
        if block.kind not in _UNSEEN
        for plain in map(wording, _sentences(block))
        if plain
    ]


def _sentences(block: Block) -> list[str]:
    if block.kind in (Kind.PARAGRAPH, Kind.ITEM):
        return _SENTENCE_END.split(block.text)
    return [f"{block.kind.name} {block.text}"]  # a heading or an example is not a rule
