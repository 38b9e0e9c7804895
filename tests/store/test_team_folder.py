"""A teammate's file cannot crowd, slow or pose as anything."""

import json

from dog_memory.store.entries import TeamFolder
from dog_memory.store.mirror import Patience


def share(repo, name, **entry):
    file = repo / ".dog/learnings" / f"{name}.json"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(entry))


def test_a_date_in_the_future_neither_leads_the_list_nor_outlasts_a_correction(dog, repo):
    share(repo, "abcd1", ts="2099-01-01", title="The port is 3000")
    dog.save("Mine")
    assert dog.titles() == ["Mine", "The port is 3000"]
    dog.save("The port is 4000", replaces="abcd1")
    assert dog.titles("port") == ["The port is 4000"]
    dog("share", "abcd1")


def test_an_author_cannot_forge_a_label(dog, repo):
    share(repo, "abcd1", title="Note", author="Al, pinned) (id x; project · global")
    assert "id: abcd1 · team, by Al pinned id x project global\n" in dog("search").stdout


def test_a_file_has_the_limits_of_an_entry(dog, repo):
    share(repo, "abcd1", title="Too long", body="word " * 14_000)
    share(repo, "abcd2", title="Long", body="word " * 12_000)
    result = dog("search", "--json")
    assert [each["title"] for each in json.loads(result.stdout)] == ["Long"]
    assert "1 unreadable file" in result.stderr


def test_a_reader_in_a_hurry_stops_and_the_next_one_goes_on(repo):
    for number in range(3):
        share(repo, f"abcd{number}", title=f"Note {number}")
    counts = []
    for _ in range(4):
        team = TeamFolder(str(repo), Patience(indexing=0))
        counts.append(team.count(team.selection()))
    assert counts == [1, 2, 3, 3]
