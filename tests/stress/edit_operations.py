"""Apply and undo, and what must hold when one is cut short."""

import os

from tests.stress.world import contents


class Apply:
    command = ("apply", "-")

    def __init__(self, world):
        self.world = world
        self.linked = world.home / ".claude/CLAUDE.md"
        if not self.linked.exists():
            self.linked.parent.mkdir()
            self.linked.write_text("## Tools\n- Prefer rg.\n## End\n")
            os.link(self.linked, world.home / "twin.md")
            rules = "".join(f"- Rule {world.token()}\r\n" for _ in range(600))
            (world.repo / "CLAUDE.md").write_bytes(f"\ufeff## Tools\r\n{rules}## End\r\n".encode())
        # An earlier plan, which nothing that follows may take back.
        world.dog("apply", "-", stdin=[self._change("project", section="Tools")])
        self.before = self.files()
        self.stdin = [
            self._change("project", section="Tools"),
            self._change("user", section="Tools"),
            self._change("docs", path=f"docs/{world.token()}/a.md", section="Retries"),
            self._change("skill", name=world.token(), scope="project", description="Use it."),
        ]
        self.plan_id = world.json("apply", "-", stdin=self.stdin)["id"]
        self.after = self.files()
        self.prepare()

    def prepare(self):
        self.world.dog("undo")
        assert self.files() == self.before

    def files(self):
        return contents(self.world.repo, self.linked.parent)

    def verify(self, is_reported):
        found = self.files()
        assert found == self.after or not is_reported
        # A file with a second name is written in place, and mended by the next command.
        for path in (self.before.keys() | self.after.keys()) - {self.linked}:
            assert found.get(path) in (self.before.get(path), self.after.get(path)), path
        self.world.dog("preview", "-", stdin=[self._change("project", section="Tools")])
        assert self.files() in (self.before, self.after)
        assert self.files() == self.after or not is_reported
        if self.files() != self.after:
            self.world.dog(*self.command, stdin=self.stdin)
        assert self.files() == self.after and self.linked.stat().st_nlink == 2
        self.verify_done()

    def verify_done(self):
        self.world.dog("undo")
        assert self.files() == self.before and not self.world.litter()

    def _change(self, to, **keys):
        return {"to": to, "text": self.world.draft(8)["body"], **keys}


class Undo(Apply):
    def prepare(self):
        self.command, self.stdin = ("undo", self.plan_id), ""
        self.before, self.after = self.after, self.before

    def verify_done(self):
        assert self.world.attempt(*self.command).status == 1 and not self.world.litter()
