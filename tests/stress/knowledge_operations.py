"""`kb scan` and `kb record`, and what must hold when one is cut short."""

from tests.kb.library import memory, summary_of
from tests.stress.world import contents, objects_in


class KnowledgeOperation:
    """Each note has one memory, which has the note's first word as its title."""

    stdin = ""

    def __init__(self, world):
        self.world = world
        self.folder = world.home / "notes"
        self.kept = world.home / ".keep-learning"
        if not self.folder.exists():
            self.folder.mkdir()
            world.dog("kb", "add", self.folder)
            for _ in range(12):
                self.write_note()
            world.dog("kb", "scan")
            self.learn()
        self.prepare()
        self.notes = contents(self.folder)

    def write_note(self):
        (self.folder / f"{self.world.token()}.md").write_text(self.text(), encoding="utf-8")

    def text(self):
        return self.world.draft(60)["body"]

    def some_notes(self, count):
        return self.world.random.sample(sorted(self.folder.iterdir()), count)

    def answer(self, items):
        paths = [item["path"] for item in items]
        memories = [memory(item["text"].split()[0], item["path"]) for item in items]
        live = objects_in(self.kept / "memory.jsonl")
        outdated = [each["id"] for each in live if set(each["files"]) & set(paths)]
        return {"files": list(map(summary_of, items)), "memories": memories, "withdraw": outdated}

    def learn(self):
        while items := self.world.json("kb", "next")["files"]:
            self.world.dog("kb", "record", "-", stdin=self.answer(items))

    def verify_done(self):
        assert contents(self.folder) == self.notes
        scan = self.world.json("kb", "scan")
        assert (scan["pending"], scan["notes"], scan["removed"]) == (0, [], []), scan
        words = {path.name: data.decode().split()[0] for path, data in self.notes.items()}
        cited = [(each["files"], each["title"]) for each in objects_in(self.kept / "memory.jsonl")]
        assert sorted(each for each in cited if each[0]) == [([p], words[p]) for p in sorted(words)]
        assert {each["path"] for each in objects_in(self.kept / "index.jsonl")} == words.keys()
        path = self.world.random.choice(sorted(words))
        assert self.world.json("kb", "search", words[path])["files"][0]["path"] == path


class Scan(KnowledgeOperation):
    command = ("kb", "scan")

    def prepare(self):
        """One note is edited, one is new, one goes, one comes back, and up to all others move."""
        world, aside = self.world, self.world.home / "aside.md"
        edited, leaving, *moved = self.some_notes(world.random.choice([3, 11]))
        edited.write_text(self.text(), encoding="utf-8")
        for path in moved:
            path.rename(self.folder / f"{world.token()}.md")
        if aside.exists():
            aside.rename(self.folder / f"{world.token()}.md")
        leaving.rename(aside)
        self.write_note()

    def verify(self, is_reported):
        if is_reported:
            assert self.world.json("kb", "next")["pending"] == 2
        self.world.dog("kb", "search", "vacuum")
        scan = self.world.json("kb", "scan")
        assert (len(scan["added"]), len(scan["changed"]), scan["notes"]) == (1, 1, []), scan
        self.learn()
        self.verify_done()


class Record(KnowledgeOperation):
    command = ("kb", "record", "-")

    def prepare(self):
        for path in self.some_notes(2):
            path.write_text(self.text(), encoding="utf-8")
        self.write_note()
        self.world.dog("kb", "scan")
        self.stdin = self.answer(self.world.json("kb", "next")["files"])

    def verify(self, is_reported):
        if self.world.json("kb", "next")["files"]:
            assert not is_reported
            self.world.dog(*self.command, stdin=self.stdin)
        self.verify_done()
