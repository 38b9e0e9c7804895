import json
import os
import shutil
import subprocess

import pytest

from dog_memory.store import usage
from tests.learnings.browser import chromium
from tests.learnings.stores import add_core_memory, add_lines, add_team_file, six_keys, store_in
from tests.support.repos import make_repo

LOCKFILE, POOL, WEBHOOKS = "CI needs a frozen lockfile", "The pool is small", "Webhooks repeat"
INVOICES, BRIEF, PLANS = "Invoices round half up", "Be brief", "Read the Größe of 缓存 first"
in_browser = pytest.mark.browser


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not shutil.which("chromium"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("NOT RUN: chromium is missing.")
    with chromium(tmp_path_factory.mktemp("profile")) as running:
        yield running


@pytest.fixture
def view(dog, browser, tmp_path):
    """Writes the page and opens it. No page may make a request or an error."""
    path, opened = tmp_path / "memory.html", []

    def open_page(**screen):
        dog("view", "--output", path)
        opened.append(browser.open(path, **screen))
        return opened[-1]

    yield open_page
    for page in opened:
        assert set(page.requests()) == {path.as_uri()} and page.errors() == []
        page.call("Page.close")


@pytest.fixture
def memory(dog, repo, home, tmp_path):
    """Six entries from five places, over four months."""
    dog.save(POOL, "Five connections.", tags=["Postgres"], files=["README.md"])
    (repo / "README.md").write_text("edited\n")
    lockfile = six_keys(LOCKFILE, "Or the cache drifts.", cues=["slow pipeline"], pinned=True)
    add_lines(store_in(home), lockfile | {"ts": "2025-04-02", "tags": ["ci"]})
    add_team_file(repo, "theirs", six_keys(WEBHOOKS, ts="2025-03-02", author="North"))
    dog.save(INVOICES, ts="2025-03-01", cwd=make_repo(tmp_path / "billing"))
    dog.save(BRIEF, ts="2025-02-01", scope="global")
    add_core_memory(home, PLANS, ts="2025-01-01", tags=["postgres"])
    dog("forget", dog.save("Forgotten")["id"])


def titles(page):
    return page.texts(".title")


def test_the_page_is_opened_unless_an_output_is_given(dog, home, tmp_path):
    opener, opened = tmp_path / "browser", tmp_path / "opened"
    opener.write_text(f'#!/bin/sh\necho chatter\necho "$1" > "{opened}"\n')
    opener.chmod(0o755)
    dog("view", "--output", tmp_path / "copy.html", env={"BROWSER": str(opener)})
    assert (tmp_path / "copy.html").exists() and not opened.exists()

    assert dog.json("view", env={"BROWSER": str(opener)})["opened"]
    page = home / ".dog/cache/view/memory.html"
    assert opened.read_text().strip() == page.as_uri() and page.stat().st_mode & 0o077 == 0


def test_a_folder_is_no_output(dog, tmp_path):
    assert "not a regular file" in dog("view", "--output", tmp_path, check=False).stderr


def approval_for(dog, command):
    answer = dog.hook("PreToolUse", tool_name="Bash", tool_input={"command": command})
    return answer.get("hookSpecificOutput", {}).get("permissionDecisionReason")


@pytest.mark.parametrize("text", ["# Notes\n", "<!doctype html>\n<title>My site</title>"])
@pytest.mark.parametrize("name", ["mine.html", "link.html"])
def test_another_file_is_not_overwritten_unasked(dog, repo, name, text):
    (repo / "mine.html").write_text(text)
    (repo / "link.html").symlink_to("mine.html")
    refused = dog("view", "--output", name, check=False)
    assert refused.returncode == 1 and "--force" in refused.stderr
    for flags in ("", "--force"):
        assert "mine.html with dog's page" in approval_for(dog, f"dog view {flags} --output {name}")
    assert (repo / "mine.html").read_text() == text


@pytest.mark.parametrize(("flags", "env"), [(["--force"], {}), ([], {"CLAUDECODE": "1"})])
def test_another_file_is_overwritten_once_the_user_has_agreed(dog, repo, flags, env):
    dog("view", "--output", "README.md", *flags, env=env)
    assert "What dog remembers" in (repo / "README.md").read_text()


def test_nobody_is_asked_about_a_new_file_an_empty_one_or_an_earlier_page(dog, repo):
    (repo / "empty.html").touch()
    released = '<!doctype html>\n<html lang="en">\n<head>\n<title>What dog remembers</title>\n'
    (repo / "released.html").write_text(released)
    assert approval_for(dog, "dog view") is None
    for name in ("new.html", "new.html", "empty.html", "released.html"):
        assert approval_for(dog, f"dog view --output {name}") is None
        dog("view", "--output", name)
        assert "<script>" in (repo / name).read_text()


@in_browser
def test_everything_live_is_listed_newest_first_with_its_marks(memory, view):
    page = view()
    assert titles(page) == [POOL, LOCKFILE, WEBHOOKS, INVOICES, BRIEF, PLANS]
    assert page.texts(".stale, .strong") == ["file changed", "pinned", "team, by North"]
    page.click("summary:has(.stale)")
    assert page.texts(".notice") == ["Since it was saved: README.md has changed."]


@in_browser
def test_search_narrows_as_one_types(memory, view):
    page = view()
    wanted = {"pipe": [LOCKFILE], "DRIFTS cache": [LOCKFILE], "缓存": [PLANS], "c++ (": []}
    for words, found in {**wanted, "große": [PLANS], "readme": [POOL]}.items():
        page.type(words)
        assert titles(page) == found, words
        page.press("Escape")
    assert page.texts("#count") == ["6 entries"]


@in_browser
def test_project_tag_mark_and_timeline_filter_and_combine(memory, view):
    page = view()
    page.click('#tags [value="postgres"]')
    assert titles(page) == [POOL, PLANS]
    page.click('#places [value="Core memories"]')
    assert titles(page) == [PLANS]
    choices = {
        '#places [value="billing"]': [INVOICES],
        '#marks [value="Stale"]': [POOL],
        "#periods :first-child": [PLANS],
    }
    for choice, found in choices.items():
        page.click("#clear")
        page.click(choice)
        assert set(found) <= set(titles(page)) and len(titles(page)) < 6, choice


@in_browser
def test_projects_with_one_name_are_told_apart(dog, view, tmp_path):
    for side in ("north", "south"):
        dog.save(side, cwd=make_repo(tmp_path / side / "shop"))
    assert sorted(view().texts("#places .name")) == ["north/shop", "south/shop"]


@in_browser
def test_the_keyboard_reaches_entries_and_filters(memory, view):
    page = view()
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.press(key)
    assert page.texts("[open].card .title") == [LOCKFILE] and "slow pipeline" in page.texts("dd")
    page.press("/")
    assert page.value("[document.activeElement.id, document.activeElement.value]") == ["search", ""]
    for key in ("Tab", "Tab", "Enter"):
        page.press(key)
    assert titles(page) == [POOL, LOCKFILE, WEBHOOKS]
    assert page.value("document.activeElement.ariaPressed") == "true"


@in_browser
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_theme_follows_the_system_and_can_be_switched(view, scheme):
    page = view(scheme=scheme)
    is_light = "getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] > 128"
    assert page.value(is_light) == (scheme == "light")
    page.click("#theme")
    assert page.value(is_light) == (scheme == "dark")
    assert "Nothing is saved yet" in page.texts("#empty")[0]


@in_browser
def test_a_narrow_screen_needs_no_sideways_scrolling(memory, dog, view):
    dog.save("x" * 300, f"```\n{'y' * 300}\n```", tags=["z" * 60], files=["f" * 200])
    page = view(width=320, height=600)
    page.click(".card summary")
    page.click("#filters > summary")
    assert page.value("document.documentElement.scrollWidth") <= 320
    page.click('#tags [value="ci"]')
    assert titles(page) == [LOCKFILE]


@in_browser
def test_stored_text_stays_text(home, view):
    markup = "</script><!--<script>window.ran = 1</script><img src=x onerror='ran = 1'> $data"
    lists = {key: [markup] for key in ("tags", "files", "cues")}
    add_lines(store_in(home), six_keys(markup, f"`{markup}`", category=markup, **lists))
    page = view()
    page.type("<img")
    page.click(".card summary")
    assert titles(page) == [markup] and page.texts("dd").count(markup) == 4
    assert page.value("[window.ran, document.images.length]") == [None, 0]


@in_browser
def test_of_10000_entries_only_those_on_show_are_drawn(home, view):
    add_lines(store_in(home), *(six_keys(f"Note {n}x", tags=[f"t{n}"]) for n in range(10_000)))
    page = view()
    assert page.texts("#count") == ["10,000 entries"]
    assert page.value("document.querySelectorAll('*').length") < 1500
    at_first = len(titles(page))
    for _ in range(at_first + 1):
        page.press("ArrowDown")
    assert at_first < len(titles(page)) < 200
    page.type("4321x")
    assert titles(page) == ["Note 4321x"]


# Newest first, so that the order by date is never the right one.
LESSONS = {
    "Hugo builds the site": {"body": "Ask Google about the algorithm."},
    "Tidy a branch": {"body": "Rebase, rebase and rebase, and move onto main.", "tags": ["git"]},
    "Commit messages are short": {"body": "How do I know? Stash a guide. Let it go."},
    "Transplant work": {"body": "Run `git rebase\n--onto main`.", "tags": ["git"]},
    "Rebase before you merge": {"body": "A legit git habit."},
    "Vendor the Go modules": {},
    "Undo the last commit": {"tags": ["Git"]},
    "Git stash keeps untracked files": {},
    "Escape HTML in a template": {"body": "Call renderSafely && be done."},
    "Postgres locks the table": {"body": "Also in C++ clients.", "cues": ["migration hangs"]},
    "清理过期的缓存": {},
    "Café Kubernetes": {},
}
FIRST_FOR = {
    "Postgres locks the table": "postgers|pstgres|bostgres|postg|gres|c++|migrations hanging|pg",
    "Escape HTML in a template": "escaping templates|escaped tempaltes|render safely|&&",
    "Transplant work": '"rebase onto"|“Rebase onto”|#git rebase onto|"transplant|"work transplant"',
    "Git stash keeps untracked files": "git stash?|(git-stash)|stashing with git",
    "清理过期的缓存": "缓存清理|怎么清理缓存？|缓",
    "Rebase before you merge": "rebase|rebasing|reb",
    "Vendor the Go modules": "go|golang|#vendor",
    "Undo the last commit": "how do I undo a commit|how can I revert my latest commit?",
    "Café Kubernetes": "cafe|k8s|kuberntees|kubernatis",
}


@in_browser
def test_search_forgives_and_puts_titles_and_whole_words_first(home, view):
    add_lines(store_in(home), *(six_keys(title, **LESSONS[title]) for title in reversed(LESSONS)))
    page = view()
    for title, queries in FIRST_FOR.items():
        for query in queries.split("|"):
            assert page.search(query)[:1] == [title], query
    assert page.search("go")[1:] == ["Commit messages are short", "Hugo builds the site"]
    assert page.search("#git") == ["Tidy a branch", "Transplant work", "Undo the last commit"]
    assert page.search('"rebase onto"') == ["Transplant work"]
    assert page.search("zebra") == page.search("\\(") == []
    page.search("postgers")
    assert page.texts("mark") == ["Postgres"]


def commands_for(page, title, new_text=None):
    """What the Copy buttons of a stale entry give for a terminal."""
    page.search(title)
    page.click(".card .title")
    page.click(".repairs summary")
    if new_text:
        page.value("document.querySelector('textarea').select()")
        page.type(new_text[0])  # It must not start a search.
        page.call("Input.insertText", text=new_text[1:])
    names = page.texts(".repairs details .command span")
    return dict(zip(names, page.texts(".repairs details .command code")))


def run_elsewhere(command):
    subprocess.run(["sh", "-c", command], cwd="/", check=True)


@in_browser
def test_the_commands_for_stale_entries_work_in_their_project(dog, view, tmp_path):
    other = make_repo(tmp_path / "it's $HOME; a `shop`")
    ids = {}
    for name in ("moved", "updated", "dropped"):
        (other / name).write_text(name)
        ids[name] = dog.save(name, "Old text.", files=[name], cwd=other)["id"]
    (other / "moved").rename(other / "elsewhere")
    (other / "updated").write_text("edited")
    (other / "dropped").unlink()
    page, text = view(), "It's \"$(new)\" \\n \\' \\\\ 100%s\nin two lines!"
    run_elsewhere(commands_for(page, "moved")["Confirm"])
    run_elsewhere(commands_for(page, "updated", text)["Update"])
    run_elsewhere(commands_for(page, "dropped")["Forget"])
    assert page.texts(".repairs p code") == [str(other)]
    slashed = [f"/dog:memory {verb} {ids['dropped']}" for verb in ("update", "confirm", "forget")]
    assert page.texts(".repairs > .command code") == slashed
    page.click(".command button")
    assert page.value("getSelection().toString()") == slashed[0]
    left = dog.json("search", cwd=other)
    assert sorted((each["title"], each["body"], each["files"], each["flags"]) for each in left) == [
        ("moved", "Old text.", ["elsewhere"], []),
        ("updated", text, ["updated"], []),
    ]


@in_browser
def test_the_commands_work_for_the_team_and_for_another_projects_notes(dog, repo, home, view):
    gone = six_keys(WEBHOOKS, files=["gone.py"], fingerprints={"gone.py": "1-abc"})
    add_team_file(repo, "theirs", gone)
    other, base = make_repo(home / "other"), add_core_memory(home, PLANS)["base"]
    settings = {"bases": [{"path": base, "projects": [str(other)]}]}
    (home / ".keep-learning/config.json").write_text(json.dumps(settings))
    (home / "notes/ops.md").write_text("edited\n")
    page = view()
    run_elsewhere(commands_for(page, WEBHOOKS)["Mute"])
    run_elsewhere(commands_for(page, PLANS)["Confirm"])
    page = view()
    assert titles(page) == [PLANS] and page.texts(".stale") == []


@in_browser
def test_the_arrow_keys_go_on_from_the_card_that_was_clicked_or_is_in_view(home, view):
    add_lines(store_in(home), *(six_keys(f"Note {n}", "Text.") for n in reversed(range(60))))
    page = view()
    for part in (".title", ".inside p"):
        page.click(f".card:nth-of-type(31) {part}")
        page.press("ArrowDown")
        assert page.texts(":focus .title") == ["Note 31"] and page.value("scrollY") > 1000
    page.value("document.querySelector('.card:nth-of-type(11)').scrollIntoView()")
    page.press("ArrowDown")
    assert page.texts(":focus .title") in (["Note 9"], ["Note 10"])


@in_browser
def test_any_tag_filters_and_shows_while_the_filters_are_closed(home, view):
    add_lines(store_in(home), *(six_keys(f"Note {n}", tags=[f"T{n}"]) for n in range(40)))
    page = view(width=375)
    page.click("#filters > summary")
    page.click("#more-tags")
    assert len(page.texts("#tags button")) == 40
    page.click("#find-tag")
    page.type("t3")
    page.press("Enter")
    page.click("#filters > summary")
    assert titles(page) == ["Note 3"] and page.texts("#filters > summary") == ["Filters 1"]
    page.click('#chosen [value="t3"]')
    assert len(titles(page)) == 40
    page.click('.card [value="t37"]')
    assert titles(page) == ["Note 37"] and page.texts("#chosen .name") == ["#t37"]


@in_browser
def test_the_search_and_the_filters_survive_reload_back_and_forward(memory, view):
    page = view()
    page.type("#postgres ")
    page.click('#places [value="Core memories"]')
    page.load()
    assert titles(page) == [PLANS]
    assert page.value("document.getElementById('search').value") == "#postgres "
    page.press("Escape")
    for steps, count in ((-1, 1), (-1, 2), (-1, 6), (2, 1)):
        page.go(steps)
        assert len(titles(page)) == count


@in_browser
def test_web_links_work_and_fences_hold_code(home, view):
    body = """See [the `docs`](https://example.com/a_(b) "Docs"), <https://example.com/c> and
(https://example.com/d?e=1&f). Also [this][ref], ![a picture](https://example.com/g.png) and
[https://bank.example](https://example.com/h), **not** `https://example.com/code`,
[script](javascript:alert(1)), [file](file:///etc/hosts) or **/*.py and **/*.js.
1. Then:
   ```sh title="x"
   curl https://example.com/fenced
   ```
````md
```
inner
```
````
[ref]: https://example.com/ref
~~~
left open"""
    add_lines(store_in(home), six_keys("Links", body))
    page = view()
    page.click(".card .title")
    links = page.value("[...document.links].map(link => [link.text, link.href])")
    paths = ("a_(b)", "c", "d?e=1&f", "ref", "g.png", "h", "ref")
    assert [href for _, href in links] == [f"https://example.com/{path}" for path in paths]
    assert [text for text, href in links if text != href] == ["the docs", "this", "a picture"]
    assert page.texts("pre") == ["curl https://example.com/fenced", "```\ninner\n```", "left open"]
    as_written = "[script](javascript:alert(1)), [file](file:///etc/hosts) or **/*.py and **/*.js"
    assert as_written in page.texts(".inside p")[0]
    assert page.texts(".inside strong") == ["not"] and "](https" not in page.texts(".opening")[0]


@in_browser
def test_dates_are_the_readers_own(home, view):
    moments = ("2026-03-01T02:00:00Z", "2026-03-01")
    add_lines(store_in(home), *(six_keys(ts, ts=ts) for ts in moments))
    page = view(zone="America/Los_Angeles")
    assert page.texts("time") == ["2026-03-01", "2026-02-28"]
    assert page.texts("#list h2") == ["March 2026", "February 2026"]
    page.click('#periods [value="2026-02-28"]')
    assert titles(page) == [moments[0]]


@in_browser
def test_a_card_shows_its_kind_its_triggers_and_its_counts(home, view):
    rule = six_keys("Use pnpm", id="pnpm", kind="rule", triggers=[{"run": "npm install"}])
    add_lines(store_in(home), rule, six_keys(BRIEF))
    for event in (usage.RECALLED, usage.HELD, usage.HELD, usage.OVERRULED):
        usage.note(event, ["pnpm"])
    page = view()
    page.click('#marks [value="With triggers"]')
    assert titles(page) == ["Use pnpm"] and page.texts(".strong") == ["rule"]
    assert page.texts(".trigger") == ["Stops npm install."]
    assert page.texts(".counts") == ["recalled 1 time · held 2 times · overruled 1 time"]
