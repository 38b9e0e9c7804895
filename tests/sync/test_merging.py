"""What each machine has after a sync."""

import json
import random
import shutil

import pytest

from tests.support.repos import commit, git, make_repo


def test_saves_edits_forgets_and_restores_travel(north, south, in_step, remote):
    port, wrong = north.save("The port is 4000"), south.save("Wrong")
    north.save("Be brief", scope="global")
    (north.home / ".dog/config.json").write_text('{"recall": {"notices": false}}')
    assert in_step() == ["Be brief", "The port is 4000", "Wrong"]
    north("forget", wrong["id"])
    south.edit(port["id"], title="The port is 4100")
    assert [(n["sent"], n["received"]) for n in (north.sync(), south.sync())] == [(1, 0), (1, 1)]
    assert in_step() == ["Be brief", "The port is 4100"]
    south("restore", wrong["id"])
    north("restore", port["id"])
    assert in_step() == ["Be brief", "The port is 4000", "Wrong"]
    head = git(remote, "rev-parse", "main")
    assert f"{remote}: 0 entries changed there, 0 entries here." in south("sync").stdout
    assert git(remote, "rev-parse", "main") == head
    assert not (south.home / ".dog/config.json").exists()


def test_two_edits_both_survive_for_review(north, south, in_step):
    entry = north.save("The port is 4000")
    in_step()
    north.edit(entry["id"], title="Ask ops for a socket")
    south.edit(entry["id"], title="The port is 4200")
    north.sync()
    assert south.sync()["conflicts"] == 1
    assert in_step() == ["Ask ops for a socket", "The port is 4200"]
    kept, other = north.entries()
    assert other["conflicts_with"] == kept["id"] == entry["id"] != other["id"]
    assert other["id"] in north("review").stdout
    north("forget", other["id"])
    assert in_step() == ["Ask ops for a socket"]


def test_edits_under_two_spellings_of_the_origin_get_two_ids(north, south, in_step):
    git(south.cwd, "remote", "set-url", "origin", "https://example.com/team/app")
    entry = north.save("The port is 4000")
    in_step()
    north.edit(entry["id"], title="The port is 4100")
    south.edit(entry["id"], title="The port is 4200")
    assert in_step() == ["The port is 4100", "The port is 4200"]
    assert len({each["id"] for each in south.json("search")}) == 2


def test_a_pin_does_not_bring_back_what_was_forgotten_but_new_words_stay(north, south, in_step):
    pinned, reworded, restored = map(north.save, ("Pinned", "Reworded", "Restored"))
    in_step()
    for entry in (pinned, reworded, restored):
        north("forget", entry["id"])
    north("restore", restored["id"])
    south.edit(pinned["id"], pinned=True)
    south.edit(restored["id"], pinned=True)
    south.edit(reworded["id"], title="Better")
    assert in_step() == ["Better", "Restored"]


def test_an_edit_by_hand_replaces_the_version_elsewhere(north, south, in_step):
    entry = north.save("The port is 4000")
    in_step()
    north.store.write_text(north.store.read_text().replace("4000", "4100"))
    assert in_step() == ["The port is 4100"]
    south("restore", entry["id"])
    assert south.live() == ["The port is 4000"]


@pytest.mark.parametrize("kept", [None, 0, 0.75])
def test_a_missing_or_cut_off_file_deletes_nothing(north, south, in_step, kept):
    north.save("One"), north.save("Two"), north("forget", north.save("Gone")["id"])
    in_step()
    for path in (north.store, north.history):
        content = path.read_bytes()
        path.unlink() if kept is None else path.write_bytes(content[: int(len(content) * kept)])
    assert in_step() == ["One", "Two"]
    assert "Gone" in north.history.read_text() and len(north.entries()) == len(south.entries()) == 2


def test_a_purge_reaches_files_and_caches(north, south, in_step):
    secret, _ = north.save("The vault word is zorkmid"), north.save("Kept")
    in_step()
    south.edit(secret["id"], title="The vault word is still zorkmid")
    south("view")
    north("forget", secret["id"], "--purge")
    assert "git history still has the text" in north("sync").stdout
    assert "git history still has the text" in south("sync").stdout
    assert in_step() == ["Kept"]
    assert north.holds("zorkmid") == south.holds("zorkmid") == []
    south.save("The id is free again", id=secret["id"])
    assert in_step() == ["Kept", "The id is free again"]


def test_a_purge_takes_an_edit_that_it_had_not_seen_but_no_other_projects(north, south, in_step):
    other = make_repo(north.home / "other", "https://host/other")
    north.save("Unrelated", id="same", cwd=other), north.save("Say zorkmid", id="same")
    in_step()
    north.edit("same", title="Whisper zorkmid"), south.edit("same", title="Shout zorkmid")
    north.sync(), south.sync(), south("search", "zorkmid"), north("forget", "same", "--purge")
    assert in_step() == north.holds("zorkmid") == south.holds("zorkmid") == []
    assert north.titles(cwd=other) == south.titles(cwd=other) == ["Unrelated"]


def test_a_purge_spares_a_copy_that_another_project_has_not_sent_yet(north, south, in_step):
    other, entry = make_repo(south.home / "other", "https://host/other"), north.save("Say zorkmid")
    in_step()
    south("import", south.store, cwd=other), north("forget", entry["id"], "--purge")
    assert in_step() == [] and south.titles(cwd=other) == ["Say zorkmid"]


def test_a_version_stays_if_its_successor_was_lost_before_it_travelled(north, south, in_step):
    entry = north.save("The port is 4000")
    in_step()
    north.edit(entry["id"], title="The port is 4100")
    north.store.unlink()
    assert in_step() == ["The port is 4000"]


def test_a_forget_outlasts_a_move_to_all_projects(north, south, in_step):
    entry = north.save("Wrong")
    in_step()
    north("forget", entry["id"]), south.edit(entry["id"], scope="global")
    assert in_step() == []


def test_what_was_forgotten_before_the_first_sync_can_be_restored_elsewhere(north, south, in_step):
    entry = north.save("Gone")
    north("forget", entry["id"]), in_step(), south("restore", entry["id"])
    assert in_step() == ["Gone"]


@pytest.mark.parametrize("edit", [{"title": "The port is 4100"}, {}])
def test_a_pin_joins_a_correction_or_a_confirmation(north, south, in_step, edit):
    entry = north.save("The port is 4000", ts="2020-01-01T00:00:00Z")
    in_step()
    north("pin", entry["id"]), south.edit(entry["id"], **edit)
    assert in_step() == [(entry | edit)["title"]]
    assert north.entries()[0]["pinned"] and north.entries()[0]["ts"] > entry["ts"]


def test_a_move_to_all_projects_joins_a_correction(north, south, in_step):
    entry = north.save("The port is 4000")
    in_step()
    north.edit(entry["id"], scope="global"), south.edit(entry["id"], title="The port is 4100")
    assert in_step() == ["The port is 4100"] and south.json("search")[0]["source"] == "global"


def test_a_pin_joins_no_edit_that_began_from_another_version(north, south, in_step):
    entry = north.save("The port is 4000")
    in_step()
    south.edit(entry["id"], title="The port is 4100"), south.sync()
    north.edit(entry["id"], title="The port is 4200", scope="global"), north.sync()
    south("pin", entry["id"])
    assert in_step() == ["The port is 4100", "The port is 4200"]


def test_a_pin_in_the_same_second_does_not_bring_back_an_earlier_version(north, south, in_step):
    entry = north.save("The port is 4000")
    in_step()
    north.edit(entry["id"], title="The port is 4100"), north("forget", entry["id"])
    south("pin", entry["id"])
    south.history.write_text(north.history.read_text().splitlines(True)[0])
    assert in_step() == []


def test_what_both_saved_is_kept_once(north, south, in_step):
    north.save("Use uv", ts="2020-01-01T00:00:00Z"), south.save("Use uv")
    assert in_step() == ["Use uv"]


def test_two_confirmations_are_no_conflict(north, south, in_step):
    entry = north.save("The port is 4000")
    in_step()
    for machine in (north, south):
        commit(machine.cwd), machine.edit(entry["id"])
    assert in_step() == ["The port is 4000"]


def test_a_project_without_an_origin_goes_by_its_very_name(north, south, in_step):
    for name in ("thesis", "thesis 2", "me@work"):
        north.save(f"In {name}", cwd=make_repo(north.home / name))
    in_step(), in_step()
    for name in ("thesis", "thesis 2", "me@work"):
        assert south.titles(cwd=make_repo(south.home / name)) == [f"In {name}"]


def test_a_conflict_copy_and_the_launcher_stay_here(north, south, in_step, remote):
    entry = north.save("The port is 4000")
    shutil.copytree(north.store.parent, f"{north.store.parent} (conflicted copy)")
    north("setup", "codex")
    south.save("The port is 4100", id=entry["id"])
    north.store.unlink()
    north.sync(), south.sync()
    assert south.live() == ["The port is 4100"]
    assert "bin" not in git(remote, "ls-tree", "main")


def test_projects_with_one_slug_never_mix(north, south, in_step):
    checkouts = []
    for machine, paths in ((north, ("a-b/c", "a/b-c")), (south, ("a/b-c", "a-b/c"))):
        for path in paths:
            repo = make_repo(machine.cwd.parent / path, f"https://host/{path}")
            machine.save(f"{path} {machine.cwd.parent.name}", cwd=repo)
            checkouts.append((machine, path, repo))
    in_step(), in_step()
    for machine, path, repo in checkouts:
        assert sorted(machine.titles(cwd=repo)) == [f"{path} north", f"{path} south"]


def test_no_login_in_a_folders_name_is_pushed(north, south, in_step, remote):
    for name in ("bot-FAKE1@example-com-team-app", "example-com-team-app?token=FAKE2"):
        folder = north.home / f".dog/projects/https---{name}"
        folder.mkdir(parents=True)
        (folder / "learnings.jsonl").write_text(json.dumps({"title": f"No. {len(name)}"}) + "\n")
    assert in_step() == ["No. 30", "No. 32"]
    assert "FAKE" not in git(remote, "log", "--patch", "main")


@pytest.mark.slow
def test_three_machines_end_equal_with_nothing_lost(north, south, west):
    chance, machines = random.Random(1), (north, south, west)
    written, retired, restored, purged = {}, set(), set(), set()
    for number in range(300):
        machine, title = chance.choice(machines), f"Lesson {number}"
        action = chance.choice(["save"] * 4 + ["sync"] * 4 + ["edit", "forget"] * 2 + ["other"] * 2)
        entry = chance.choice(machine.entries() or [None])
        if action == "sync":
            machine.sync()
        elif action == "save" or not entry:
            written[title] = machine.save(title)["id"]
        elif action == "edit":
            machine.edit(entry["id"], title=title)
            written[title] = entry["id"]
            retired.add(entry["title"])
        elif action == "forget":
            machine("forget", entry["id"])
            retired.add(entry["title"])
        elif number % 3:
            before = set(machine.live())
            machine("restore", chance.choice(list(written.values())), check=False)
            restored |= set(machine.live()) - before
            retired |= before - set(machine.live())
        else:
            machine("forget", entry["id"], "--purge")
            purged |= {entry["id"], written[entry["title"]]}
    for machine in machines * 2:
        machine.sync()
    for machine in machines:
        assert machine.store.read_bytes() == north.store.read_bytes()
        assert machine.history.read_bytes() == north.history.read_bytes()
    live = set(north.live())
    past = {json.loads(line)["title"] for line in north.history.read_text().splitlines()}
    spared = {title for title, entry_id in written.items() if entry_id not in purged}
    assert spared - retired <= live and spared <= live | past
    assert live.isdisjoint(retired - restored)
    assert len({entry["id"] for entry in north.entries()}) == len(live)
