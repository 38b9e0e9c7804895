"""The full-text index of a base, and the search for files by their text and their summaries."""

from __future__ import annotations

import os
import sqlite3
from collections import namedtuple
from collections.abc import Iterable, Iterator
from itertools import filterfalse, islice

from dog_memory.core.files import Lock, locked
from dog_memory.core.jsonl import Record
from dog_memory.core.paths import cache_path
from dog_memory.core.project import Project
from dog_memory.core.text import excerpt, one_line, shorten
from dog_memory.search.index import Index, Selection, recovering
from dog_memory.search.query import Query
from dog_memory.search.rank import Hit, rank
from dog_memory.search.words import fold, terms
from dog_memory.store.bases import Base
from dog_memory.store.entry import KNOWLEDGE, SUMMARY
from dog_memory.store.memory import Memory
from dog_memory.store.mirror import Patience

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.kb.note import Note

# A file as the last scan saw it. Its `stamp` says whether it must be read again, and `problem`
# is why it gave no text. Learning it takes `tokens`, some of them `written`, in so many `batches`.
Seen = namedtuple("Seen", "path stamp hash problem version batches tokens written")
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS files ({", ".join(Seen._fields)}, PRIMARY KEY (path)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS sections (row INTEGER PRIMARY KEY, path, line, text);
CREATE INDEX IF NOT EXISTS by_path ON sections (path);
"""
# What the weaker of a file's summary and its best section adds to the stronger.
_AGREEMENT = 0.3
_MOST_ROUNDS = 8
_SNIPPET = 240


class FullText:
    def __init__(self, base: Base, patience: float = 120.0) -> None:
        self.base = base
        self.index = Index(f"notes-{base.key}", _SCHEMA, patience)
        # That of version 0.1, which stays until the first scan.
        self.older_path = cache_path(f"notes-{base.key}.v1.db")

    def lock(self) -> Lock:
        """Held for a whole scan. Take it before the lock on the summaries."""
        return locked(self.base.path, self.index.patience)

    def is_built(self) -> bool:
        return bool(self.index.state().get("built"))

    def has(self, path: str) -> bool:
        sql = "SELECT 1 FROM files WHERE path = ? AND problem = ''"
        return bool(recovering([self.index], lambda: self.index.db.execute(sql, [path]).fetchall()))

    def files(self, **conditions: tuple[object, str]) -> dict[str, Seen]:
        """A condition is a value and a name's ending. When it changes, such files are stale."""
        state = self.index.state()
        for name, (value, ending) in conditions.items():
            if state.get(name) != value:
                sql = "UPDATE files SET stamp = '', hash = '' WHERE path LIKE ?"
                self.index.db.execute(sql, [f"%{ending}"])
                self.index.set_state(**{name: value})
        return {row[0]: Seen._make(row) for row in self.index.db.execute("SELECT * FROM files")}

    def put(self, seen: Seen) -> None:
        self.index.db.execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?)", seen)

    def add_sections(self, note: Note, sections: Iterable[tuple[int, str, str]]) -> None:
        stem = note.path.rpartition(".")[0] or note.path
        title, keywords = note.title, "\n".join(note.keywords)
        for line, heading, body in sections:
            title = title or heading or stem.rpartition("/")[2]
            row = self.index.add(
                title=title if heading == title else f"{title}\n{heading}",
                cues=keywords,
                tags=stem.replace("/", " "),  # The same terms, from words that were met before.
                body=body,
                folded=fold(f"{note.path} {body}"),
            )
            values = (row, note.path, line, body)
            self.index.db.execute("INSERT INTO sections VALUES (?, ?, ?, ?)", values)

    def drop(self, path: str) -> None:
        db = self.index.db
        rows = db.execute("SELECT row FROM sections WHERE path = ?", [path]).fetchall()
        self.index.remove(row for (row,) in rows)
        db.execute("DELETE FROM sections WHERE path = ?", [path])
        db.execute("DELETE FROM files WHERE path = ?", [path])

    def compared_with_older_index(self) -> Iterator[tuple[str, str, bool]]:
        """Each file that it holds: its path, its hash, and whether it has the same lines here."""
        import contextlib

        def lines(db: sqlite3.Connection, path: str) -> list[str]:
            found = db.execute("SELECT text FROM sections WHERE path = ? ORDER BY row", [path])
            return list(filter(None, "".join(text for (text,) in found).split("\n")))

        if os.path.isfile(self.older_path):
            older, sql = sqlite3.connect(self.older_path), "SELECT path, hash FROM files"
            with contextlib.closing(older), contextlib.suppress(sqlite3.Error):
                for path, content in older.execute(f"{sql} WHERE problem = ''"):
                    yield path, content, lines(older, path) == lines(self.index.db, path)

    def sections_at(self, hits: list[Hit]) -> dict[int, tuple[str, int, str]]:
        """For the row of each: its path, first line and text."""
        sql = "SELECT * FROM sections WHERE row IN ({})"
        return {each[0]: each[1:] for each in self.index.select(sql, [hit.row for hit in hits])}

    def best_sections(self, query: Query, limit: int) -> dict[str, tuple[Hit, int, str]]:
        """The best of each file. If a few files fill the ranking, it is run again without them."""
        best: dict[str, tuple[Hit, int, str]] = {}
        among = Selection(self.index)
        for _ in range(_MOST_ROUNDS):
            hits = rank([among], query, 2 * limit)
            sections = self.sections_at(hits)
            for hit in (each for each in hits if each.row in sections):
                path, line, body = sections[hit.row]
                best.setdefault(path, (hit, line, body))
            allowed = list(islice(filterfalse(self.base.leaves_out, best), limit))
            if len(allowed) == limit or len(hits) < 2 * limit or len(best) > 500:
                break
            others = f"SELECT row FROM sections WHERE path NOT IN ({','.join('?' * len(best))})"
            among = Selection(self.index, others, list(best))
        return best


def find_files(memory: Memory, words: str, limit: int) -> list[Record]:
    """One hit for each file, best first. An index that is missing is built."""
    texts, summaries = list(map(FullText, memory.bases)), memory.summaries()
    indexes = [*(text.index for text in texts), summaries.index]
    bases = {base.path: base for base in memory.bases}

    def search() -> Iterator[Record]:
        for text in (each for each in texts if not each.is_built()):
            from dog_memory.kb.scan import build

            build(text, memory.patience.progress)
        summaries.sync()
        query = Query(words, indexes)
        by_text = {
            (text.base, path): best
            for text in texts
            for path, best in text.best_sections(query, limit).items()
        }
        by_summary: dict[tuple[Base, str], tuple[Hit, Record]] = {}
        for hit in rank([summaries.selection(memory.bases)], query, 2 * limit):
            for record in (each.entry for each in summaries.at([hit.row]).values()):
                by_summary.setdefault((bases[record["base"]], record["path"]), (hit, record))

        def standing(file: tuple[Base, str]) -> tuple[bool, float]:
            hits = [each[file][0] for each in (by_text, by_summary) if file in each]
            *weaker, best = sorted(hit.score for hit in hits)
            return any(hit.has_phrase for hit in hits), best + _AGREEMENT * sum(weaker)

        ranked = sorted({**by_text, **by_summary}, key=standing, reverse=True)
        for base, path in islice((f for f in ranked if not f[0].leaves_out(f[1])), limit):
            if (base, path) in by_summary:
                record = by_summary[base, path][1]
            else:
                record = next(iter(summaries.records_of(base, path)), {})
            if (base, path) in by_text:
                line, snippet = _snippet(*by_text[base, path])
            else:
                line = record.get("line", 1)
                snippet = excerpt(record["summary"] or record["theme"], _SNIPPET)
            about = {key: record[key] for key in ("theme", "summary") if record.get(key)}
            yield {"base": base.path, "path": path, "line": line, "snippet": snippet, **about}

    return recovering(indexes, lambda: list(search()))


def has_match(project: Project, words: str) -> bool:
    """Whether a note, its summary or a core memory holds most of `words`. It builds no index."""

    def holding_most(selections: list[Selection]) -> list[Hit]:
        query = Query(words, [each.index for each in selections], corrects=False)
        wanted = {concept for concept in query.all_concepts if concept.selects}
        hits = rank(selections, query, 3, pool=5)
        return [
            h for h in hits if h.has_phrase or 2 * len(wanted & h.strengths.keys()) > len(wanted)
        ]

    memory = Memory(project, Patience(lock=0, indexing=0))
    try:
        for text in (FullText(base, patience=0) for base in memory.bases):
            if os.path.exists(text.index.path):
                sections = text.sections_at(holding_most([Selection(text.index)]))
                if not all(text.base.leaves_out(path) for path, _, _ in sections.values()):
                    return True
        return bool(memory.relevant(holding_most, [KNOWLEDGE, SUMMARY]))
    except (sqlite3.Error, OSError):
        return False


def _snippet(hit: Hit, first_line: int, text: str) -> tuple[int, str]:
    """The number of the line that answers best, and the text from there on."""

    def worth(held: list[str]) -> tuple[float, bool]:
        found = (each for each in hit.query.concepts if not each.weights.keys().isdisjoint(held))
        return sum(concept.rarity for concept in found), bool(held)

    lines, of_whole_text, worths = text.split("\n"), worth(hit.body), []
    for line in lines:
        worths.append(worth(terms(line)))
        if worths[-1] == of_whole_text:  # No later line can do better.
            break
    best = worths.index(max(worths))
    line = one_line(lines[best])
    starts = range(0, max(len(line) - _SNIPPET // 2, 1), _SNIPPET // 2)
    start = max(starts, key=lambda at: worth(terms(line[at : at + _SNIPPET - 20])))
    following = one_line(" ".join([line[start:], *lines[best + 1 : best + 6]]))
    return first_line + best, shorten(f"…{following}" if start else following, _SNIPPET)
