"""Project identity: which checkouts share a memory, and which never do."""

import os
import shutil

import pytest

from dog_memory.core.project import find_project
from dog_memory.store import folders
from tests.support.repos import commit, git, make_repo
from tests.support.stores import entries_in, is_kept_anywhere, line, store_of, write_store

SHOP = "git@host:team/shop.git"


def plain_folder(folder):
    folder.mkdir(parents=True)
    (folder / "notes.txt").write_text(str(folder))
    return folder


def repo_without_commits(folder):
    git(plain_folder(folder), "init", "--quiet")
    return folder


each_kind = pytest.mark.parametrize("make", [make_repo, repo_without_commits, plain_folder])


@each_kind
def test_two_projects_with_one_name_never_mix(dog, tmp_path, make):
    north, south = make(tmp_path / "north/app"), make(tmp_path / "south/app")
    dog.save("North", cwd=north)
    assert dog("search", cwd=south).stdout == "No learnings found for this project.\n"
    dog.save("South", cwd=south)
    assert (dog.titles(cwd=north), dog.titles(cwd=south)) == (["North"], ["South"])
    assert [entry["title"] for entry in entries_in(store_of("app"))] == ["North"]


def test_origins_with_one_slug_get_two_stores(dog, tmp_path):
    first = make_repo(tmp_path / "1", origin="https://host/a-b/c")
    second = make_repo(tmp_path / "2", origin="https://host/a/b-c")
    dog.save("First", cwd=first)
    dog.save("Second", cwd=second)
    assert (dog.titles(cwd=first), dog.titles(cwd=second)) == (["First"], ["Second"])
    assert len(list(store_of().parents[1].glob("https---host-a-b-c*/learnings.jsonl"))) == 2


def test_every_spelling_reads_one_memory_and_saves_under_its_own_slug(dog, tmp_path):
    slugs = {
        SHOP: "git@host-team-shop-git",
        "ssh://git@host/team/shop": "ssh---git@host-team-shop",
        "https://bot:FAKE@host/team/shop/": "https---host-team-shop-",
    }
    clones = [make_repo(tmp_path / slug, origin=url) for url, slug in slugs.items()]
    for clone in clones:
        dog.save(clone.name, cwd=clone)
    for clone in clones:
        assert sorted(dog.titles(cwd=clone)) == sorted(slugs.values())
        assert entries_in(store_of(clone.name))[-1]["title"] == clone.name
    assert not is_kept_anywhere("FAKE")
    assert "Already saved" in dog("save", "-", stdin={"title": clones[0].name}, cwd=clone).stdout


@pytest.mark.parametrize("origin", [SHOP, None])
def test_what_a_worktree_saved_outlives_it(dog, tmp_path, origin):
    main = make_repo(tmp_path / "shop", origin)
    git(main, "worktree", "add", tmp_path / "feature")
    dog.save("From the worktree", cwd=tmp_path / "feature")
    git(main, "worktree", "remove", tmp_path / "feature")
    assert dog.titles(cwd=main) == ["From the worktree"]


def test_a_subfolder_and_a_link_are_the_same_project(dog, repo, tmp_path):
    commit(repo, {"src/db/pool.py": ""})
    (tmp_path / "link").symlink_to(repo)
    dog.save("Deep", cwd=repo / "src/db")
    assert dog.titles() == dog.titles(cwd=tmp_path / "link/src") == ["Deep"]


def test_adding_changing_and_removing_the_remote_loses_nothing(dog, tmp_path):
    shop = make_repo(tmp_path / "shop")
    dog.save("Before", cwd=shop)
    git(shop, "remote", "add", "origin", SHOP)
    assert dog.titles(cwd=shop) == ["Before"]
    assert dog.titles(cwd=make_repo(tmp_path / "second clone", SHOP)) == ["Before"]
    dog.save("After", cwd=shop)
    assert entries_in(store_of("git@host-team-shop-git"))[-1]["title"] == "After"
    git(shop, "remote", "set-url", "origin", "git@host:team/store.git")
    assert sorted(dog.titles(cwd=shop)) == ["After", "Before"]
    git(shop, "remote", "remove", "origin")
    assert sorted(dog.titles(cwd=shop)) == ["After", "Before"]


@each_kind
def test_a_moved_project_keeps_its_learnings_and_a_newcomer_gets_none(dog, tmp_path, make):
    dog.save("Mine", cwd=make(tmp_path / "old/shop"))
    (tmp_path / "old/shop").rename(tmp_path / "renamed")
    assert dog.titles(cwd=tmp_path / "renamed") == ["Mine"]
    dog.save("Still mine", cwd=tmp_path / "renamed")
    assert dog.titles(cwd=make_repo(tmp_path / "new/shop")) == []
    assert sorted(dog.titles(cwd=tmp_path / "renamed")) == ["Mine", "Still mine"]


def test_a_repository_copied_to_another_disk_keeps_its_learnings(dog, tmp_path):
    dog.save("Mine", cwd=make_repo(tmp_path / "shop"))
    shutil.copytree(tmp_path / "shop", tmp_path / "disk/shop", copy_function=shutil.copy)
    shutil.rmtree(tmp_path / "shop")
    assert dog.titles(cwd=tmp_path / "disk/shop") == ["Mine"]


@pytest.mark.parametrize("make", [make_repo, repo_without_commits])
def test_an_unrelated_repository_at_the_same_path_starts_empty(dog, tmp_path, make):
    dog.save("Old", cwd=make(tmp_path / "shop"))
    shutil.rmtree(tmp_path / "shop")
    commit(repo_without_commits(tmp_path / "shop"), {"other.txt": "new"})
    assert dog.titles(cwd=tmp_path / "shop") == []


def test_a_plain_folder_keeps_its_learnings_after_git_init(dog, tmp_path):
    dog.save("Early", cwd=plain_folder(tmp_path / "shop"))
    git(tmp_path / "shop", "init")
    commit(tmp_path / "shop", {"notes.txt": "changed"})
    assert dog.titles(cwd=tmp_path / "shop") == ["Early"]


def test_a_folder_that_a_shell_script_made_is_adopted_and_closed(dog):
    store = write_store(line("By hand"))
    assert dog.titles() == ["By hand"]
    dog.save("By dog")
    assert [entry["title"] for entry in entries_in(store)] == ["By hand", "By dog"]
    assert [path.stat().st_mode & 0o77 for path in (store, *store.parents)][:4] == [0] * 4


@pytest.mark.parametrize(
    "origin",
    [
        "https://bot:FAKE@host/team/shop.git",
        "https://FAKE@host:8443/team/shop",
        "https://host/team/shop.git?token=FAKE",
    ],
)
def test_a_shell_made_folder_with_credentials_is_read_but_never_named(dog, tmp_path, origin):
    slug = origin.translate(str.maketrans("/:.", "---"))
    old = write_store(line("By hand"), slug=slug)
    shop = make_repo(tmp_path / "shop", origin)
    assert "FAKE" not in dog("search", "--all").stdout
    dog.save("By dog", cwd=shop)
    assert dog.titles(cwd=shop) == ["By dog", "By hand"]
    assert len(entries_in(old)) == 1 and dog.titles() == []


def test_the_shared_file_of_projects_without_an_origin_shows_only_under_all(dog, tmp_path):
    write_store(line("Legacy"), slug="")
    local = make_repo(tmp_path / "local")
    assert dog.titles(cwd=local) == []
    assert dog.titles("--all", cwd=local) == dog.titles("--all", "legacy") == ["Legacy"]


def test_a_damaged_project_file_loses_nothing(dog):
    dog.save("Kept")
    store_of().with_name("project.json").write_text("{broken")
    dog.save("Next")
    assert dog.titles() == ["Next", "Kept"]


def cloned(source, folder, origin):
    git(source, "clone", "--quiet", source, folder)
    git(folder, "remote", "set-url", "origin", origin)
    return folder


@pytest.mark.parametrize("how", ["saved", "refreshed", "still there", "same path"])
def test_a_fresh_clone_after_a_renamed_origin(dog, repo, tmp_path, how):
    dog.save("Before")
    assert dog.titles(cwd=cloned(repo, tmp_path / "fork/app", "git@host:me/app.git")) == []
    git(repo, "remote", "set-url", "origin", SHOP)
    fresh = cloned(repo, tmp_path / "fresh", SHOP)
    if how == "saved":
        dog.save("After")
    if how == "refreshed":
        folders.refresh(find_project(str(repo)))
    if how != "still there":
        shutil.rmtree(repo)
    if how == "same path":
        fresh = cloned(fresh, repo, SHOP)
    assert "Before" in dog.titles(cwd=fresh)


def test_a_mirror_reads_what_was_saved_under_either_address(dog, repo, tmp_path):
    dog.save("Direct", cwd=make_repo(tmp_path / "direct", SHOP))
    dog.save("Mirrored", cwd=make_repo(tmp_path / "mirrored", "https://mirror/team/shop.git"))
    git(repo, "config", "--global", "url.https://mirror/.insteadOf", "git@host:")
    shop = make_repo(tmp_path / "shop", SHOP)
    dog.save("Both", cwd=shop)
    git(repo, "config", "--global", "--unset", "url.https://mirror/.insteadOf")
    assert sorted(dog.titles(cwd=make_repo(tmp_path / "new", SHOP))) == [
        "Both",
        "Direct",
        "Mirrored",
    ]


@pytest.mark.parametrize(
    "mark", [" (Ann's conflicted copy 2026-03-02)", ".sync-conflict-20260302-091500-ABCDEFG", " 2"]
)
def test_a_conflict_copy_of_the_folder_is_read(dog, mark):
    dog.save("Here")
    write_store(line("There"), slug=store_of().parent.name + mark)
    write_store(line("Unrelated"), slug=store_of().parent.name + "-conflict-solver")
    assert sorted(dog.titles()) == ["Here", "There"]


def test_other_projects_are_read_once_and_changes_are_still_seen(dog, repo, home, monkeypatch):
    def found():
        os.utime(home / ".dog/projects", (1, next(times)))
        return unchanged()

    def unchanged():
        return [os.path.basename(each) for each in folders.folders_of(find_project(str(repo)))]

    times, read, read_claim = iter(range(1, 9)), [], folders.read_claim
    for number in range(20):
        write_store(line("Other"), slug=f"other-{number}")
    dog.save("Mine")
    own = found()
    monkeypatch.setattr(folders, "read_claim", lambda each: read.append(each) or read_claim(each))
    assert unchanged() == own and len(read) == 1
    write_store(line("By hand"), slug="https---example-com-team-app")
    assert unchanged() == found() == [*own, "https---example-com-team-app"]
    folders.note_arrival(str(home / ".dog/projects/other-3"), ["example.com/team/app"])
    assert "other-3" in unchanged() and "other-3" in found()
    shutil.rmtree(home / ".dog/cache")
    (home / ".dog/cache").write_text("no folder")
    assert "other-3" in found()


def test_a_folders_checkouts_are_those_that_are_still_there(dog, repo, tmp_path):
    gone = cloned(repo, tmp_path / "gone", "git@example.com:team/app.git")
    dog.save("One", cwd=gone)
    dog.save("Two")
    shutil.rmtree(gone)
    make_repo(gone, SHOP)
    assert [each.root for each in folders.checkouts_of(str(store_of().parent))] == [str(repo)]
