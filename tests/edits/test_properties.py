"""Add, repeat, replace and undo on real files and generated ones, and fuzzing of both inputs."""

import contextlib
import random

import pytest

from dog_memory.core.errors import DogError
from dog_memory.edits.diffs import without_edit
from dog_memory.edits.edit import with_replacement, with_rule
from dog_memory.edits.markdown import Kind, parse_outline, split_lines, wording
from dog_memory.edits.plan import Plan
from tests.edits.generated import is_one_insertion, markdown, scraps
from tests.edits.plans import doc, put, rule, skill

NEW, NEWER = "Feed the zebra daily.", "Feed the okapi weekly."


def section_of(text, wanted):
    """The heading above the one top-level item that says `wanted`."""
    blocks = parse_outline(text).blocks
    [item] = [block for block in blocks if block.text == wanted]
    assert item.kind is Kind.ITEM and not item.nested
    return [block.text for block in blocks[: blocks.index(item)] if block.kind is Kind.HEADING][-1]


def check_round_trip(plans, path, original, section):
    put(path, original)
    plans.apply(rule(NEW, section=section))
    added = path.read_bytes()
    assert is_one_insertion(original, added)
    assert section_of(added.decode("utf-8-sig"), NEW) == section
    if original.count(b"\r\n") == original.count(b"\n") > 0:
        assert added.count(b"\r\n") == added.count(b"\n")
    assert plans.apply(rule(NEW, section=section))["id"] is None

    plans.apply(rule(NEWER, replaces=NEW))
    assert path.read_bytes() == added.replace(NEW.encode(), NEWER.encode())
    assert plans.apply(rule(NEWER, replaces=NEW))["id"] is None

    plans.undo()
    assert path.read_bytes() == added
    plans.undo()
    assert path.read_bytes() == original


@pytest.fixture
def real_files(unpacked):
    paths = sorted(unpacked("instruction-files").glob("*.md"))
    assert len(paths) == 40
    return [path.read_bytes() for path in paths]


@pytest.mark.slow
def test_real_files_gain_and_lose_a_rule(plans, repo, real_files):
    for original in real_files:
        titles = [each.text for each in parse_outline(original.decode()).of_kind(Kind.HEADING)]
        for section in ["Animals", *titles[-1:]]:
            check_round_trip(plans, repo / "CLAUDE.md", original, section)


def test_real_rules_are_replaced_in_place_or_refused_as_doubled(real_files):
    chooser = random.Random(0)
    for text in map(bytes.decode, real_files):
        outline = parse_outline(text)
        rules = [wording(each.text) for each in outline.of_kind(Kind.ITEM, Kind.PARAGRAPH)]
        items = outline.of_kind(Kind.ITEM)
        for item in chooser.sample(items, min(len(items), 3)):
            if rules.count(wording(item.text)) > 1:
                with pytest.raises(DogError, match="ambiguous"):
                    with_replacement(text, item.text, NEW)
                continue
            lines = split_lines(with_replacement(text, item.text, NEW))
            assert lines.pop(item.start).rstrip() == item.prefix + NEW
            assert lines == outline.lines[: item.start] + outline.lines[item.end :]


def test_generated_files_gain_and_lose_a_rule(plans, repo):
    for seed in range(12):
        chooser = random.Random(seed)
        made = markdown(chooser)
        original = made.text.encode(chooser.choice(["utf-8", "utf-8-sig"]))
        check_round_trip(
            plans, repo / "CLAUDE.md", original, chooser.choice([*made.titles, "Fresh"])
        )


def test_generated_markdown_gains_one_rule_and_loses_it_beside_a_later_edit():
    for seed in range(500):
        chooser = random.Random(seed)
        made = markdown(chooser)
        section = chooser.choice([*made.titles, "Fresh"])
        added = with_rule(made.text, section, NEW)
        assert is_one_insertion(made.text, added) and section_of(added, NEW) == section, seed
        assert with_rule(added, section, NEW) == added, seed
        for old in made.rules[:1]:
            edited = with_replacement(added, old, NEWER)
            assert edited == added.replace(old, NEWER), seed
            reverted = without_edit(made.text, added, edited)
            assert reverted.splitlines() == made.text.replace(old, NEWER).splitlines(), seed


def test_any_text_gains_a_rule_once():
    for seed in range(1500):
        chooser = random.Random(seed)
        text, section = scraps(chooser), chooser.choice(["Tools", ""])
        added = with_rule(text, section, NEW)
        assert is_one_insertion(text, added), seed
        assert with_rule(added, section, NEW) == added, seed


def test_taking_an_edit_out_never_drops_a_later_line():
    for seed in range(1500):
        chooser = random.Random(seed)
        before = markdown(chooser).text
        after = with_rule(before, chooser.choice(["Topic A", "Fresh"]), NEW)
        lines = split_lines(after)
        mine = chooser.choice(["Mine\n", "- Mine\n", "  Mine\n", "## Mine\n"])
        lines.insert(chooser.randrange(len(lines)), mine)
        try:
            reverted = without_edit(before, after, "".join(lines))
        except DogError:
            continue
        assert mine.rstrip() in reverted and NEW not in reverted, seed


def test_any_plan_is_refused_cleanly_or_is_settled_by_one_application(plans, repo, monkeypatch):
    targets = ["CLAUDE.md", "docs/billing.md", ".claude/skills/cut-release/SKILL.md"]
    plans.project.is_git = False  # Spares a call to git for each plan.
    accepted, files = 0, {}
    monkeypatch.setattr("dog_memory.edits.plan.contents_after_recovery", files.copy)
    for seed in range(1500):
        chooser = random.Random(seed)
        change = chooser.choice([rule, doc, skill])(text=scraps(chooser, 8))
        key = chooser.choice(["section", "replaces", "description", "path", "scope", "text"])
        change[key] = chooser.choice([scraps(chooser, 3), scraps(chooser, 3), None, 1, [], {}])
        text = scraps(chooser).encode()
        files.clear()
        files.update({str(repo / name): text for name in targets})
        try:
            edits = Plan([change], plans.project).edits
        except DogError:
            continue
        accepted += 1
        files.update({edit.path: edit.after for edit in edits})
        with contextlib.suppress(DogError):  # What was removed is no longer there.
            assert Plan([change], plans.project).edits == [], seed
    assert accepted > 200


@pytest.mark.parametrize("unit", [" ", "#", "`", "- ", "<a ", "1.", "@", "!", "a. ", "*", "\\ "])
def test_a_very_long_line_is_handled(plans, repo, unit):
    """A pattern that backtracks would keep this running for minutes."""
    line = unit * (100_000 // len(unit))
    path = put(repo / "CLAUDE.md", f"## {line}x\n\nx{line}x\n\n- Old.\n")
    plans.preview(rule(), rule(NEW, replaces="Old."))
    plans.apply(rule())
    assert "\n- Use pnpm.\n" in path.read_text()
