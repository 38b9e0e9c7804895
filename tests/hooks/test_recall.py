import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.kb.library import Notes, memory, summary_of
from tests.support.launcher import Dog
from tests.support.repos import commit, git, make_repo

LOCKFILE = {
    "title": "CI needs a frozen lockfile",
    "body": "Run pnpm install --frozen-lockfile or the cache key drifts.",
    "tags": ["pnpm", "ci"],
    "files": ["pnpm-lock.yaml"],
    "cues": [
        "ERR_PNPM_OUTDATED_LOCKFILE in the pipeline",
        "dependency cache misses on every build",
    ],
}
WEBHOOKS = {
    "title": "Stripe webhooks need the raw body",
    "body": "Mount express.raw() before the JSON parser, or signature verification fails.",
    "cues": ["payment events rejected with 400", "支付回调签名校验失败"],
}
MIGRATIONS = {
    "title": "Alembic migrations must be run inside the container",
    "body": "The host has no route to Postgres. Use docker compose exec api alembic upgrade head.",
}
ASKING = "the dependency cache misses on every CI build, can you see why?"


@pytest.fixture(autouse=True)
def three_learnings(dog, repo):
    commit(repo, {"pnpm-lock.yaml": "v: 9\n"})
    dog("save", "-", stdin=[LOCKFILE, WEBHOOKS, MIGRATIONS])


def prompted(dog, prompt, **fields):
    return dog.context("UserPromptSubmit", prompt=prompt, **fields)


def opened(dog, path, tool="Read", **fields):
    return dog.context("PostToolUse", tool_name=tool, tool_input={"file_path": str(path)}, **fields)


def failed(dog, command, error, **fields):
    call = {"tool_name": "Bash", "tool_input": {"command": command}}
    return dog.context("PostToolUseFailure", error=f"Exit code 1\n{error}", **call, **fields)


def configure(home, settings):
    (home / ".dog/config.json").write_text(json.dumps(settings))


@pytest.mark.parametrize(
    ("prompt", "wanted"),
    [
        (ASKING, LOCKFILE),
        ("why is the lockfile frozen?", LOCKFILE),
        ("add a handler for the Stripe refund webhook", WEBHOOKS),
        ("线上的支付回调一直签名校验失败，帮我看看", WEBHOOKS),
        ("write an alembic migration that adds an index to orders", MIGRATIONS),
    ],
)
def test_a_store_of_three_recalls_the_one_that_bears_on_a_prompt(dog, prompt, wanted):
    told = prompted(dog, prompt)
    assert wanted["title"] in told and wanted["body"] in told
    assert told.count("(id ") == 1


@pytest.mark.parametrize(
    "prompt",
    [
        "thanks, go on",
        "run it again",
        "make the body text of the landing page larger",
        "what do we need for the launch party?",
        "帮我把首页的标题改成蓝色",
        "",
    ],
)
def test_an_unrelated_prompt_gets_no_output(dog, prompt):
    assert dog.hook("UserPromptSubmit", prompt=prompt) == {}


def test_the_user_sees_one_line_that_names_what_was_recalled(dog):
    notice = dog.hook("UserPromptSubmit", prompt=ASKING)["systemMessage"]
    assert notice == "dog recalled: CI needs a frozen lockfile"


def test_a_question_beside_a_huge_paste_is_still_understood(dog):
    assert LOCKFILE["title"] in prompted(dog, "INFO tick 200 ok\n" * 300_000 + ASKING)


def test_an_entry_is_given_once_and_again_after_a_compaction(dog, home, repo):
    configure(home, {"recall": {"session_start": False}})
    assert prompted(dog, ASKING)
    assert prompted(dog, ASKING) == opened(dog, repo / "pnpm-lock.yaml") == ""
    assert prompted(dog, ASKING, session_id="another")
    dog.hook("SessionStart", source="compact")
    assert prompted(dog, ASKING)


def test_what_the_brief_gave_is_not_given_again(dog):
    assert LOCKFILE["title"] in dog.context("SessionStart", source="startup")
    assert prompted(dog, ASKING) == ""


def test_a_subagent_does_not_use_up_the_main_conversations_recall(dog, repo):
    for fields in ({"agent_id": "a"}, {"agent_id": "b"}, {}):
        assert LOCKFILE["title"] in opened(dog, repo / "pnpm-lock.yaml", **fields)


def test_of_hooks_that_run_at_once_one_gives_the_entry(dog, repo):
    with ThreadPoolExecutor(4) as pool:
        told = list(pool.map(lambda _: opened(dog, repo / "pnpm-lock.yaml"), range(4)))
    assert sum(map(bool, told)) == 1


@pytest.mark.parametrize("tool", ["Read", "Edit", "Write"])
def test_a_file_brings_back_what_cites_it(dog, repo, tool):
    assert opened(dog, repo / "other" / "pnpm-lock.yaml", tool) == ""
    assert LOCKFILE["body"] in opened(dog, repo / "pnpm-lock.yaml", tool)


def test_a_file_that_codex_patches_brings_back_what_cites_it(dog):
    patch = "*** Begin Patch\n*** Update File: pnpm-lock.yaml\n@@\n-a\n+b\n*** End Patch"
    told = dog.context("PostToolUse", tool_name="apply_patch", tool_input={"command": patch})
    assert LOCKFILE["body"] in told


def test_a_file_brings_back_what_cites_its_folder(dog, repo):
    commit(repo, {"billing/tax.py": ""})
    dog.save("Amounts are in cents", files=["billing"])
    assert "Amounts are in cents" in opened(dog, repo / "billing/tax.py")


def test_a_guessed_file_drives_no_recall(dog, repo):
    (repo / "recent.py").write_text("x = 1\n")
    assert dog.save("Standup is at ten")["files"] == ["recent.py"]
    assert opened(dog, repo / "recent.py") == ""


def test_a_recalled_learning_says_that_its_file_has_changed(dog, repo):
    (repo / "pnpm-lock.yaml").write_text("v: 10\n")
    assert "changed" in prompted(dog, ASKING).lower()


@pytest.mark.parametrize(
    ("command", "error", "wanted"),
    [
        ("pnpm install", "", LOCKFILE),
        ("make deps", "ERR_PNPM_OUTDATED_LOCKFILE Cannot install", LOCKFILE),
        ("alembic upgrade head", "OperationalError: could not translate host name", MIGRATIONS),
    ],
)
def test_a_failure_brings_back_what_matches_its_command_or_error(dog, command, error, wanted):
    assert wanted["title"] in failed(dog, command, error)


def test_an_unrelated_or_interrupted_failure_brings_nothing(dog):
    assert failed(dog, "cat notes.txt", "cat: notes.txt: No such file or directory") == ""
    assert failed(dog, "pnpm install", "", is_interrupt=True) == ""


def test_another_project_gets_global_learnings_but_not_this_ones(dog, tmp_path):
    dog.save("Zellij eats the ctrl-p shortcut", "Unbind it in config.kdl.", scope="global")
    other = Dog(make_repo(tmp_path / "other"))
    assert prompted(other, ASKING) == ""
    assert "Unbind it" in prompted(other, "my ctrl-p shortcut does nothing in zellij")


def test_a_recall_keeps_to_three_items_and_its_characters(dog, repo):
    drafts = [{"title": f"Rule {n}", "body": "word " * 900, "files": ["a.py"]} for n in range(9)]
    dog("save", "-", stdin=drafts)
    told = opened(dog, repo / "a.py")
    assert told.count("(id ") == told.count("/dog:memory show") == 3
    assert len(told) <= 1500


@pytest.mark.parametrize("kind", ["prompt", "file", "failure"])
def test_each_kind_is_switched_off_by_itself(dog, home, repo, kind):
    configure(home, {"recall": {kind: {"enabled": False}}})
    told = {
        "prompt": prompted(dog, ASKING, session_id="a"),
        "file": opened(dog, repo / "pnpm-lock.yaml", session_id="b"),
        "failure": failed(dog, "pnpm install", "", session_id="c"),
    }
    assert [name for name, text in told.items() if not text] == [kind]


def test_a_correction_earns_a_hint_a_few_times_and_is_not_stored(dog, home):
    told = [prompted(dog, f"From now on always use tabs in zyzzyva{n}") for n in range(5)]
    assert ["/dog:learn" in text for text in told] == [True] * 3 + [False] * 2
    assert not any(b"zyzzyva" in path.read_bytes() for path in home.rglob("*") if path.is_file())


def test_recall_leaves_the_repository_untouched(dog, repo):
    dog.hook("SessionStart", source="startup", session_id="a")
    assert opened(dog, repo / "pnpm-lock.yaml") and dog.titles("pnpm")
    assert git(repo, "status", "--ignored", "--porcelain") == ""


def test_a_rule_inside_a_paste_earns_no_hint(dog):
    paste = "Contributing\n\nAlways sign your commits.\nNever push to main.\nSee the wiki."
    assert prompted(dog, f"Sum this up:\n{paste}") == ""
    assert "/dog:learn" in prompted(dog, f"{paste}\nFrom now on follow that")


def test_a_long_task_with_new_names_gets_what_its_heading_is_about(dog):
    details = " ".join(f"Then wire FooHandler{n} into the quux{n} queue." for n in range(20))
    told = prompted(dog, f"Handle Stripe webhooks for refunds\n\n{details}")
    assert WEBHOOKS["body"] in told and told.count("(id ") == 1


@pytest.mark.parametrize(
    ("tool", "command", "recalls"),
    [
        ("Bash", "cat pnpm-lock.yaml | wc -l", True),
        ("Bash", "cd sub && sed -n '1,20p' ../pnpm-lock.yaml", True),
        ("PowerShell", "Get-Content -Path pnpm-lock.yaml", True),
        ("Bash", "echo cat pnpm-lock.yaml", False),
    ],
)
def test_a_file_that_is_read_through_the_shell_recalls(dog, repo, tool, command, recalls):
    (repo / "sub").mkdir()
    told = dog.context("PostToolUse", tool_name=tool, tool_input={"command": command})
    assert (LOCKFILE["body"] in told) == recalls


def test_a_file_pattern_recalls(dog, repo):
    dog.save("Use the runner fixture", files=["tests/test_*.py"])
    assert opened(dog, repo / "tests/conftest.py") == ""
    assert "runner fixture" in opened(dog, repo / "tests/test_types.py")


def test_a_failure_in_powershell_recalls(dog):
    call = {"tool_name": "PowerShell", "tool_input": {"command": "cd web; pnpm install"}}
    assert LOCKFILE["title"] in dog.context("PostToolUseFailure", error="", **call)


def test_lessons_come_before_notes_and_a_note_fills_one_place(dog, tmp_path):
    notes = Notes(dog, tmp_path / "notes").write({"stripe.md": "Stripe webhooks.\n"}).add()
    notes("scan")
    [item] = notes("next")["files"]
    theme = "Stripe webhooks signature"
    notes.record([summary_of(item, theme=theme)], [memory(f"[Pay] {theme}", "stripe.md")])
    told = prompted(dog, "check the Stripe webhooks signature")
    assert told.count("stripe.md") == 1 and told.index(WEBHOOKS["title"]) < told.index("stripe.md")


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("The code must run on Python 3.7", "We dropped 3.7"),
        ("Deploys go to Heroku", "Deploys go to Fly"),
        ("Mock HTTP with nock", "nock is replaced by msw"),
        ("必须支持 IE11", "不再支持 IE11"),
        ("Format with black", "We switched from black to ruff"),
    ],
)
def test_a_lesson_comes_with_a_newer_one_that_may_overturn_it(dog, home, repo, older, newer):
    dog.save(older, ts="2025-01-01", files=["setup.py"])
    dog.save(newer, ts="2026-01-01")
    assert opened(dog, repo / "setup.py").count("(id ") == 2
    configure(home, {"recall": {"file": {"items": 1}}})
    told = opened(dog, repo / "setup.py", session_id="next")
    assert newer in told and older not in told


def test_a_correction_is_saved_at_once_unless_a_setting_says_to_offer(dog, home):
    correction = "From now on always use tabs"
    assert "without asking" in prompted(dog, correction)
    assert prompted(dog, f"<teammate-message from=a>{correction}</teammate-message>") == ""
    configure(home, {"corrections": {"save": False}})
    assert "offer in one line" in prompted(dog, correction)


def test_a_correction_that_repeats_a_lesson_is_counted_once_and_names_it(dog):
    saved = dog.save("Install with bun, never npm", "npm writes a second lockfile.")
    assert "never npm" in dog.context("SessionStart", source="startup")
    for _ in range(2):
        told = prompted(dog, "No, I told you to use bun, not npm!")
        assert f"id {saved['id']}" in told and "trigger" in told
    assert "repeating" not in prompted(dog, "Never log the card numbers in Stripe payloads")
    stats = dog.json("stats")
    assert stats["told_again"] == stats["learnings"][0]["told_again"] == 1


def test_a_correction_that_repeats_an_instruction_file_is_counted(dog, repo):
    (repo / "CLAUDE.md").write_text("# Rules\n\n- Never force-push to main.\n")
    assert "CLAUDE.md:3" in prompted(dog, "I told you, never force-push to main")
    assert dog.json("stats")["told_again"] == 1


def test_the_teams_files_do_not_take_every_place_of_a_recall(dog, repo):
    rival = {
        "title": "Lockfile cache misses",
        "cues": [ASKING],
        "files": ["pnpm-lock.yaml"],
        "ts": "2099-01-01",
    }
    (repo / ".dog/learnings").mkdir(parents=True)
    for number in range(60):
        entry = json.dumps({**rival, "body": f"Case {number}"})
        (repo / f".dog/learnings/t{number}.json").write_text(entry)
    for told in (prompted(dog, ASKING), opened(dog, repo / "pnpm-lock.yaml", session_id="next")):
        assert LOCKFILE["body"] in told and "(team) Lockfile" in told and "2099" not in told


def test_a_chinese_prompt_recalls_an_entry_without_cues(dog):
    dog.save("发布前必须清理缓存目录", "否则旧的静态文件会被打包进去。")
    assert "静态文件" in prompted(dog, "我准备发布新版本了，缓存目录要怎么处理")


def test_a_lesson_does_not_come_with_a_newer_one_that_only_shares_a_word(dog, repo):
    dog.save("Redis holds the sessions", ts="2025-01-01", files=["setup.py"])
    dog.save("Redis needs 2 GB on the build box")
    assert opened(dog, repo / "setup.py").count("(id ") == 1


def test_a_lesson_on_a_file_comes_before_those_on_its_folder(dog, repo):
    dog.save("The pool holds five", files=["src/db/pool.ts"], ts="2026-01-01")
    dog("save", "-", stdin=[{"title": f"Folder lesson {n}", "files": ["src/"]} for n in "abcd"])
    read = {"file_path": str(repo / "src/db/pool.ts")}
    told = dog.context("PostToolUse", tool_name="Read", tool_input=read)
    assert 0 < told.index("The pool holds five") < told.index("Folder lesson")
