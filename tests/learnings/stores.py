"""Stores as users and teammates leave them, and what is on disk afterwards."""

import json

from dog_memory.store.freshness import fingerprints

SLUG = "git@example-com-team-app-git"


def store_in(home, slug=SLUG):
    return home / ".dog/projects" / slug / "learnings.jsonl"


def add_lines(path, *entries):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps(entry, ensure_ascii=False) + "\n" for entry in entries)
    return path


def six_keys(title, body="", **keys):
    blank = {"ts": "2026-01-05T09:00:00Z", "tags": [], "files": [], "commit_sha": ""}
    return {**blank, "title": title, "body": body, **keys}


def add_core_memory(home, title, body="", **keys):
    """A memory of ~/notes/ops.md, as a knowledge base's run leaves it."""
    base = home / "notes"
    base.mkdir(exist_ok=True)
    (base / "ops.md").write_text("# Operations\n\nHow things are run.\n")
    memory = six_keys(title, body, id="c0ffee1234", files=["ops.md"], category="expert_experience")
    memory |= {"base": str(base), "fingerprints": fingerprints(str(base), ["ops.md"]), **keys}
    add_lines(home / ".keep-learning/memory.jsonl", memory)
    (home / ".keep-learning/config.json").write_text(json.dumps({"bases": [{"path": str(base)}]}))
    return memory


def add_team_file(repo, entry_id, content):
    path = repo / ".dog/learnings" / f"{entry_id}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def files_holding(folder, word):
    """Every file under `folder` whose bytes hold `word`, in any case."""
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    found = (path for path in files if word.lower().encode() in path.read_bytes().lower())
    return [path.relative_to(folder).as_posix() for path in found]
