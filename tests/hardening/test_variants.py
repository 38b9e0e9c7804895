"""However a file was saved or typed, it means what the clean one does, or dog says why not."""

import json
import unicodedata

import pytest

from dog_memory.core import clock
from dog_memory.core.settings import Settings
from dog_memory.kb import runs
from dog_memory.kb.note import read_note
from dog_memory.store import bases
from tests.hardening.running import write
from tests.kb.library import kept_at
from tests.session import records
from tests.support.stores import store_of

TITLE = "Größe of the café’s shelf"
ENTRY = {"ts": "2026-03-25T09:15:00Z", "tags": ["one"], "title": TITLE, "body": "Keep it."}
OTHER = {**ENTRY, "ts": "2026-03-24T09:15:00Z", "title": "Second"}
NOTE = f"---\ntitle: {TITLE}\ndescription: {TITLE}\ntags: [one]\n---\n## Tools\n\n- Use café.\n"
SAVED = {
    # Encodings are tested in tests/core. These only show that each reader goes through `decode`.
    "mark, crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "cp1252": lambda text: text.encode("cp1252"),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
    "blank end": lambda text: f"{text}\n \n".encode(),
}


def one_a_line(*values, **layout):
    return "".join(json.dumps(each, ensure_ascii=False, **layout) + "\n" for each in values)


TYPED = {
    "pretty": lambda *values: one_a_line(*values, indent=4),
    "indented": lambda *values: "".join(f"\n\t {one_a_line(each)}" for each in values),
    "upper keys": lambda *values: one_a_line(
        *({f" {key.upper()}": each[key] for key in each} for each in values)
    ),
}
# Each takes objects and gives the bytes of a file that holds them.
JSON_FILES = {
    **{name: lambda *values, save=save: save(one_a_line(*values)) for name, save in SAVED.items()},
    **{name: lambda *values, lay=lay: lay(*values).encode() for name, lay in TYPED.items()},
    "pretty, utf-16": lambda *values: SAVED["utf-16"](TYPED["pretty"](*values)),
    "pretty, cr": lambda *values: SAVED["cr"](TYPED["pretty"](*values)),
}
any_json = pytest.mark.parametrize("saved", JSON_FILES.values(), ids=JSON_FILES)
any_text = pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)


def listed(run):
    return [{key: entry[key] for key in ENTRY} for entry in run.json("search")]


@any_json
def test_a_store(run, tmp_path, saved):
    write(store_of(), saved(OTHER, ENTRY))
    assert listed(run) == [ENTRY, OTHER]
    run.json("save", write(tmp_path / "draft.json", b'{"title": "New", "ts": "2026-01-01"}'))
    assert listed(run)[:2] == [ENTRY, OTHER] and len(listed(run)) == 3


@any_json
@pytest.mark.parametrize("verb", ["save", "import"])
def test_drafts_and_imports(run, tmp_path, saved, verb):
    run.json(verb, write(tmp_path / "given.jsonl", saved(OTHER, ENTRY)))
    assert listed(run) == [ENTRY, OTHER]


@any_json
def test_a_plan_and_settings(run, home, tmp_path, saved):
    plan = write(tmp_path / "plan.json", saved({"to": " Project", "text": TITLE}))
    assert run.json("preview", plan)["changes"][0]["diff"].endswith(f"+- {TITLE}")
    typed = {"recall": {"sessionStart": "Off", "prompt": {"items": 2.0}}, "Correction Hints": " 1"}
    write(home / ".dog" / "config.json", saved(typed))
    settings = Settings()
    assert not settings.problems and not settings.recalls("session_start")
    assert (settings["recall.prompt.items"], settings["correction_hints"]) == (2, 1)
    write(kept_at("config.json"), saved({"path": f"~/{TITLE}/", "pull": "No"}))
    assert [(base.name, base.pull) for base in bases.registered()] == [(f"~/{TITLE}", False)]


@any_text
def test_a_note_and_the_last_commit(tmp_path, saved):
    base = bases.Base({"path": str(tmp_path)})
    write(tmp_path / "a.MD", saved(NOTE))
    note = read_note(base, "a.MD")
    assert (note.title, note.keywords, note.text().strip()) == (TITLE, ["one"], NOTE.strip())
    write(tmp_path / "b.md", saved(NOTE.replace("tags:", "DOG :  'False' # mine\ntags:")))
    assert base.leaves_out("b.md")
    write(kept_at("last-commit"), saved(" 9f3c2ab\n"))
    assert runs.last_commit(base) == "9f3c2ab"


@any_text
def test_claude_md_keeps_its_form(run, repo, tmp_path, saved):
    rules = write(repo / "CLAUDE.md", saved(NOTE))
    known = unicodedata.normalize("NFD", "USE  café")
    changes = [{"to": "project", "section": "tools:", "text": text} for text in (known, "Größe.")]
    assert run("apply", write(tmp_path / "plan.json", json.dumps(changes).encode())).status == 0
    assert rules.read_bytes() == saved(f"{NOTE}- Größe.\n")


@any_text
def test_the_clients_memory(run, tmp_path, saved):
    run.json("import", write(tmp_path / "memory" / "a.md", saved(NOTE)).parent)
    [entry] = run.json("search")
    assert (entry["title"], entry["body"]) == (TITLE, "## Tools\n\n- Use café.")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"title": "A",\n}', "no comma may follow"),
        ('[{"title": "A"}, ]', "no comma may follow"),
        ('```json\n{"title": "A"}\n```', "code fence"),
        ('{\n// why\n"title": "A"}', "no comments"),
        ("{“title”: “A”}", "straight double quotes"),
        ("{'title': 'A'}", "straight double quotes"),
        ('{"title": "C:\\Work"}', "backslash twice"),
        ('{"title":\u00a0"A"}', "not a plain space"),
    ],
)
def test_a_slip_in_json_is_named(run, home, text, cause):
    assert cause in run("save", write(home / ".dog" / "config.json", text.encode())).err
    assert cause in Settings().problems[0]


@pytest.mark.parametrize(
    "spelled",
    [
        "2026-03-25  21:15",
        "2026-03-25 9:15 PM",
        "March 25th, 2026 at 9:15 p.m.",
        "25-Mar-2026 21:15",
        "25.03.2026 21:15",
        "3/25/2026 9:15:00\u202fPM",
        "Wed Mar 25 09:15:00 PM UTC 2026",
        "Wed Mar 25 22:15:00 2026 +0100",
        "Wednesday, 25 March 2026 21:15:00 GMT",
        "Wed, 25 Mar 2026 16:15:00 -0500",
        "2026-03-25 22:15:00 +0100",
    ],
)
def test_a_date(spelled):
    assert clock.timestamp(clock.parse(spelled)) == "2026-03-25T21:15:00Z"


@pytest.mark.parametrize("spelled", ["2/3/2026", "25/3/26", "March 2026", "25 Mar 2026 9:15 CST"])
def test_an_unclear_date_in_a_draft_is_refused(run, tmp_path, spelled):
    draft = write(tmp_path / "draft.json", json.dumps({**ENTRY, "ts": spelled}).encode())
    assert f'"{spelled}" is no clear date' in run("save", draft).err


@pytest.mark.parametrize("given", [7, ["7"]])
def test_an_id_is_stored_as_text(run, tmp_path, given):
    draft = write(tmp_path / "draft.json", json.dumps({**ENTRY, "id": given}).encode())
    assert run.json("save", draft)[0]["id"] == run.json("show", "7")["id"] == "7"


@pytest.mark.parametrize("codec", ["gbk", "cp932", "cp1251"])
def test_a_line_in_a_legacy_encoding_is_read_rightly_or_reported(run, codec):
    titles = {
        "gbk": "发布前必须清理缓存目录",
        "cp932": "リリースの前に消す",
        "cp1251": "Очистить кэш",
    }
    write(store_of(), one_a_line({"title": titles[codec]}).encode(codec))
    result = run("search")
    assert "1 unreadable line" in result.err if codec == "cp1251" else titles[codec] in result.out


def test_brackets_in_a_pattern_need_not_be_a_set():
    assert bases.Base({"path": "~", "exclude": ["[2026-03] notes"]}).leaves_out(
        "[2026-03] Notes/a.md"
    )


def test_a_second_record_on_a_transcripts_line_is_counted(run, tmp_path):
    joined = records.line(records.typed("One")).strip() + records.line(records.typed("Two"))
    digest = run.json("digest", "--transcript", write(tmp_path / "a.jsonl", joined))
    assert digest["left_out"] == {"unreadable_lines": 1}
