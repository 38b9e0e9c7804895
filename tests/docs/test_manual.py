"""The manual's examples run and print what it says, and its links lead somewhere."""

import json
import os
import re
import subprocess

import pytest

from dog_memory.cli.verbs import VERBS
from dog_memory.core.settings import DEFAULTS, Settings
from dog_memory.store.entry import KEYS
from tests.docs.scenes import SCENES
from tests.support.launcher import LAUNCHER, ROOT
from tests.support.manual import PAGES, block, blocks, text_of


def without_particulars(text):
    text = re.sub(r"\[\d{4}-\d\d-\d\d\]", "[DATE]", text)
    return re.sub(r"\b[0-9a-f]{8}(?:[0-9a-f]{2})?\b", "ID", text).strip()


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console")])
def test_the_examples_print_what_is_shown(page, dog, repo, home):
    """A command shown without output need only succeed."""
    if page in SCENES:
        SCENES[page](dog, repo, home)
    env = {**os.environ, "PATH": f"{LAUNCHER.parent}{os.pathsep}{os.environ['PATH']}"}
    for example in re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.MULTILINE)[1:]:
        command, _, shown = example.partition("\n")
        done = subprocess.run(
            ["sh", "-c", f"exec 2>&1; {command.replace('scripts/dog', 'dog')}"],
            cwd=repo,
            env=env,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )
        printed = done.stdout.replace(str(repo), "/srv/app").replace(str(home), "/home/you")
        assert bool(done.returncode) == shown.startswith("dog: "), (command, printed)
        if shown.strip():
            assert without_particulars(printed) == without_particulars(shown), command


def test_the_slug_recipe_finds_the_last_save(dog, repo):
    dog.save("Use bun")
    recipe = block("docs/learnings.md", "sh", "tail -1").partition("| jq")[0]
    assert json.loads(subprocess.check_output(recipe, shell=True, cwd=repo))["title"] == "Use bun"


def test_a_recall_looks_as_shown(dog):
    body = "Run pnpm install --frozen-lockfile or the cache key drifts."
    dog.save("CI needs a frozen lockfile", body)
    answer = dog.hook("UserPromptSubmit", prompt="why is the lockfile frozen in CI?")
    told = answer["hookSpecificOutput"]["additionalContext"], answer["systemMessage"]
    shown = [block("docs/learnings.md", "", mark) for mark in ("<dog-memory>", "recalled:")]
    assert list(map(without_particulars, told)) == list(map(without_particulars, shown))


def test_the_settings_shown_are_all_the_defaults(home):
    text = block("docs/reference.md", "json", "session_start")
    (home / ".dog").mkdir()
    (home / ".dog/config.json").write_text(text)
    settings = Settings()
    assert settings.problems == []
    assert {name: settings[name] for name in DEFAULTS} == DEFAULTS
    assert len(re.findall(r": [^{]", text)) == len(DEFAULTS)


@pytest.mark.parametrize("verb", VERBS)
def test_every_verb_is_listed(verb):
    section = text_of("docs/reference.md").partition("## The command line")[2].split("\n## ")[0]
    first_cells = re.findall(r"(?m)^\| (.*?) \|", section)
    assert re.search(rf"`{verb}\b", " ".join(first_cells))


def test_every_key_of_an_entry_is_listed():
    assert [key for key in KEYS if f"`{key}`" not in text_of("docs/reference.md")] == []


def anchors_in(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere_and_the_readme_leads_to_every_page(page):
    assert page == "README.md" or f"]({page})" in text_of("README.md")
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists(), name
        assert not anchor or anchor in anchors_in(target), (name, anchor)
