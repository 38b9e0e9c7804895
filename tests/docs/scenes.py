"""What each page's examples assume to be there already. Each takes `dog`, `repo` and `home`."""

import json

from tests.formats import samples
from tests.session import records
from tests.support.manual import block
from tests.support.repos import commit, git

ID = "3f9a1c07be"


def knowledge_base(dog, repo, home):
    note = home / "notes/db/vacuum.md"
    note.parent.mkdir(parents=True)
    note.write_text("# Vacuum\n\nAutovacuum starves on hot tables.\n")
    (home / "notes/plan.xlsx").write_bytes(plan_sheet())
    dog("kb", "add", home / "notes")
    dog("kb", "scan")
    about = {"theme": "Postgres", "summary": "Why cleanup falls behind.", "keywords": ["bloat"]}
    answer = {"files": [{**item, **about} for item in dog.json("kb", "next")["files"]]}
    (repo / "answer.json").write_text(json.dumps(answer))


def plan_sheet():
    def row(*texts):
        cells = (f'<c t="inlineStr"><is><t>{text}</t></is></c>' for text in texts)
        return f"<row>{''.join(cells)}</row>"

    parts = samples.xlsx(row("Version", "Date", "Owner") + row("2.0", "2026-03-02", "Platform"))
    return samples.zipped(parts)


def sessions(dog, repo, home):
    records.write_transcript(
        repo / "session.jsonl",
        records.typed("Fix the build"),
        records.rejected("npm install", "No, we use pnpm here"),
        records.failed("npm test", "Missing script: test"),
        records.worked("pnpm test"),
        records.edited(str(repo / "package.json")),
    )
    for name, prompt in (("a", "Use pnpm, not npm"), ("b", "Stop using npm, we use pnpm")):
        records.file_session(home / ".claude", repo, name, records.typed(prompt))
    (repo / "CLAUDE.md").write_text(block("docs/sessions.md", "markdown", "Prefer pnpm"))
    (repo / "plan.json").write_text(block("docs/sessions.md", "json", "Indent with"))


def sharing(dog, repo, home):
    dog.save("CI needs a frozen lockfile", id=ID)


def learnings(dog, repo, home):
    commit(repo, {"src/db.ts": "pool = 5\n", "seed.ts": "seed()\n"})
    git(repo, "switch", "--create", "feature/pool")
    body = "More than five per worker exhausts Postgres."
    dog.save("The pool holds five connections", body, files=["src/db.ts", "seed.ts"])
    git(repo, "switch", "main")
    (repo / "scripts").mkdir()
    git(repo, "mv", "seed.ts", "scripts")
    commit(repo, {"src/db.ts": "pool = 9\n"})


SCENES = {
    "docs/learnings.md": learnings,
    "docs/knowledge-base.md": knowledge_base,
    "docs/sessions.md": sessions,
    "docs/sharing.md": sharing,
}
