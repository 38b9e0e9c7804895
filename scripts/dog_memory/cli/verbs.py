"""The table of verbs, and the parser that `dog` and the approval hook share.

Importing argparse would cost more than a search does.
"""

from __future__ import annotations

from dog_memory.core.errors import UsageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

    from dog_memory.core.project import Project
    from dog_memory.store.memory import Memory
    from dog_memory.store.mirror import Patience

# name: (its module, what it does). For "kb scan", the module cli.kb has a `Verb` called SCAN.
# A module is imported only when one of its verbs is called.
VERBS = {
    "learn": ("cli.learnings", "Save a sentence as a learning"),
    "save": ("cli.learnings", "Store learnings from a JSON draft"),
    "search": ("cli.search", "List or search learnings"),
    "show": ("cli.search", "Print one learning or core memory in full"),
    "pin": ("cli.upkeep", "Start every session with an entry"),
    "unpin": ("cli.upkeep", "Stop starting every session with it"),
    "forget": ("cli.upkeep", "Move an entry to history, or purge it"),
    "restore": ("cli.upkeep", "Bring an entry back from history"),
    "review": ("cli.upkeep", "List entries that are stale, doubled or at odds"),
    "start": ("cli.start", "Find the rules that you already have, and try triggers for them"),
    "stats": ("cli.stats", "Show what was recalled, held, overruled and told again"),
    "why": ("cli.stats", "Explain what a prompt or a command would bring"),
    "share": ("cli.sharing", "Copy a learning into the repository for the team"),
    "mute": ("cli.sharing", "Hide one of the team's learnings from yourself"),
    "unmute": ("cli.sharing", "Show a muted learning again"),
    "import": ("cli.sharing", "Take in another store of learnings"),
    "sync": ("cli.sharing", "Carry the memory between your machines, through your git repository"),
    "setup": ("cli.setup", "Wire dog into Codex, or take it out"),
    "view": ("cli.upkeep", "Write a page that shows the whole memory"),
    "doctor": ("cli.doctor", "Check the installation and the stores"),
    "kb": ("", "Learn and search folders of notes"),
    "kb inspect": ("cli.kb", "Show what a folder holds, before it is added"),
    "kb add": ("cli.kb", "Register a folder of notes, or change its settings"),
    "kb remove": ("cli.kb", "Drop a base and what was learned from it"),
    "kb status": ("cli.kb", "Show the bases and their progress"),
    "kb scan": ("cli.kb", "Pull, find what changed, and index the full text"),
    "kb next": ("cli.kb", "Print the next batch to learn"),
    "kb record": ("cli.kb", "Store the summaries and memories of a batch"),
    "kb report": ("cli.kb", "Report on the latest run"),
    "kb search": ("cli.kb_search", "Search core memories, summaries and the full text"),
    "kb read": ("cli.kb_search", "Print a file or document as text"),
    "digest": ("cli.digest", "Show what happened in a session"),
    "preview": ("cli.edits", "Show what a plan would change in CLAUDE.md, docs and skills"),
    "apply": ("cli.edits", "Carry out a plan"),
    "undo": ("cli.edits", "Take a plan back"),
    "hook": ("hooks.dispatch", "Answer a hook event given on stdin"),
}


class HelpRequest(Exception):  # noqa: N818
    """The user asked for the text that this carries: a usage, or the version."""


class Verb:
    def __init__(
        self,
        usage: str,
        run: Callable[[Call], None],
        *,
        switches: Sequence[str] = ("--json",),
        options: Sequence[str] = (),
        takes_any_text: bool = False,
        describe: Callable[[Call], str] | None = None,
    ) -> None:
        """The first line of `usage` is the synopsis.

        If it `takes_any_text`, whatever is not a complete flag is a word. With `describe` it is
        guarded: that says what a call would do, for the user to approve, and changes nothing. It
        gives "" for a call that needs no approval.
        """
        self.usage = usage
        self.run = run
        self.switches = switches
        self.options = options
        self.takes_any_text = takes_any_text
        self.describe = describe


class Call:
    """One use of a verb: its words and flags, and what it works on."""

    def __init__(self, verb: Verb, argv: Sequence[str]) -> None:
        self.verb = verb
        self.words: list[str] = []
        self.given: dict[str, list[str]] = {}
        # A hook sets these: it is told where the call is made, will not wait long, and may have
        # to take a call's input from its command line.
        self.known_project: Project | None = None
        self.patience: Patience | None = None
        self.read_input: Callable[[str], object] = _read_input
        self._parse(list(argv))

    def project(self) -> Project:
        from dog_memory.core.project import find_project

        self.known_project = self.known_project or find_project()
        return self.known_project

    def memory(self, activity: str = "Indexing", *, everywhere: bool = False) -> Memory:
        from dog_memory.cli.output import Progress
        from dog_memory.store.memory import Memory
        from dog_memory.store.mirror import Patience

        patience = self.patience or Patience(progress=Progress(activity))
        return Memory(self.project(), patience, everywhere=everywhere)

    def reply(self, facts: object, text: str | Iterable[str]) -> None:
        """Print `facts` if --json was given, and else the `text` or its lines."""
        from dog_memory.cli.output import say, say_json

        if self.has("--json"):
            say_json(facts)
        else:
            say(text if isinstance(text, str) else "\n".join(text))

    def has(self, flag: str) -> bool:
        return flag in self.given

    def values(self, option: str) -> list[str]:
        return self.given.get(option, [])

    def value(self, option: str) -> str | None:
        return self.given[option][-1] if option in self.given else None

    def number(self, option: str, default: int) -> int:
        spelled = self.value(option)
        if spelled is None:
            return default
        if not spelled.isdecimal() or len(spelled) > 12 or not int(spelled):
            raise self.error(f'{option} needs a whole number above 0, not "{spelled}"')
        return int(spelled)

    def one(self, name: str) -> str:
        """The single word that the verb takes, called `name` in its usage."""
        if len(self.words) != 1:
            raise self.error(f"Give one {name}")
        return self.words[0]

    def expect_no_words(self) -> None:
        if self.words:
            raise self.error(f'Unexpected "{self.words[0]}"')

    def error(self, cause: str) -> UsageError:
        return UsageError(f"{cause}. Usage: {self.verb.usage.splitlines()[0]}")

    def _parse(self, argv: list[str]) -> None:
        verb, rest = self.verb, argv[::-1]
        while rest:
            word = rest.pop()
            name, equals, attached = word.partition("=")
            is_flag = word.startswith("-") and word != "-" and " " not in name
            if word == "--":
                self.words += reversed(rest)
                break
            if word in verb.switches:
                self.given[word] = []
            elif name in verb.options and (equals or rest):
                self.given.setdefault(name, []).append(attached if equals else rest.pop())
            elif not is_flag or (verb.takes_any_text and argv != ["--help"]):
                self.words.append(word)
            elif word in ("--help", "-h"):
                raise HelpRequest(f"Usage: {verb.usage}")
            elif name in verb.options:
                raise self.error(f"{name} needs a value")
            else:
                raise self.error(f'Unknown option "{word}"')


def parse(argv: Sequence[str], group: str = "") -> Call:
    """The call that a command line makes. `group` is the words before it, such as "kb "."""
    word = argv[0] if argv else "help"
    inside = (name.removeprefix(group) for name in VERBS if name.startswith(group))
    names = [name for name in inside if " " not in name]
    if word in ("help", "--help", "-h"):
        lines = (f"  {name:<9}{VERBS[group + name][1]}" for name in names)
        raise HelpRequest("\n".join([f"Usage: dog {group}VERB [--help]", "", *lines]))
    if word not in names:
        raise UsageError(f'Unknown verb "{group}{word}". Use one of: {", ".join(names)}.')
    module = VERBS[group + word][0]
    if not module:
        return parse(argv[1:], f"{word} ")
    return Call(getattr(__import__(f"dog_memory.{module}", fromlist=["*"]), word.upper()), argv[1:])


def _read_input(source: str) -> object:
    from dog_memory.core import inbox

    return inbox.read(source)
