import pytest

from dog_memory.core.project import canonical, is_same, masked_name, slug_of


@pytest.mark.parametrize(
    ("url", "slug"),
    [
        ("git@example.com:team/app.git", "git@example-com-team-app-git"),
        ("https://example.com/Team/my_app.git", "https---example-com-Team-my_app-git"),
        ("ssh://git@example.com:2222/team/app", "ssh---git@example-com-2222-team-app"),
        ("/srv/git/app.git", "-srv-git-app-git"),
        ("../app", "---app"),
        ("https://bot:FAKE@example.com/app", "https---example-com-app"),
        ("https://FAKE@example.com/app", "https---example-com-app"),
        ("https://bot:FA/KE@example.com/app", "https---example-com-app"),
        ("https://me@corp.com:FAKE@example.com/app", "https---example-com-app"),
        ("https://example.com/app?token=FAKE", "https---example-com-app"),
        ("ssh://git:FAKE@example.com/app", "ssh---git@example-com-app"),
    ],
)
def test_the_slug_is_what_a_shell_computes_less_any_credentials(url, slug):
    assert slug_of(url) == slug


def test_long_remotes_get_distinct_names_that_a_file_system_takes():
    first, second = (slug_of(f"https://example.com/{'组' * 200}/{end}") for end in "ab")
    assert first != second and len(first.encode()) < 255


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("git@example.com:team/app.git", "https://www.Example.com/Team/app/"),
        ("git@example.com:team/app.git", "ssh://git@example.com:2222/team/app.git/"),
        ("git@example.com:/team/app", "git://example.com/team/app.git"),
        ("git@ssh.dev.azure.com:v3/org/shop/app", "https://org@dev.azure.com/org/shop/_git/app"),
        ("file:///srv/git/app.git", "../git/app"),
        ("https://code.example.com/scm/shop/app.git", "ssh://git@code.example.com:7999/shop/app"),
        ("https://example.com/bitbucket/scm/~me/app", "ssh://git@example.com:7999/~me/app.git"),
        (
            "https://o.visualstudio.com/DefaultCollection/a%20b/_git/c",
            "ssh.dev.azure.com:v3/o/a b/c",
        ),
        ("https://org.visualstudio.com/_git/app", "org@vs-ssh.visualstudio.com:v3/org/app/app"),
        ("ssh://git@altssh.gitlab.com:443/team/app", "https://gitlab.com/team//app"),
        ("ssh://me@example.com./~/app.git", "me@example.com:app.git"),
        ("git@github.com-work:team/app.git", "https://github.com/team/app"),
    ],
)
def test_two_spellings_are_one_remote(one, other):
    assert is_same(canonical(one, "/srv/work"), canonical(other, "/srv/work"))


@pytest.mark.parametrize(
    "other", ["git@example.org:a-b/c", "git@example.com:a/b-c", "git@example.com:a.b/c"]
)
def test_remotes_with_alike_slugs_stay_apart(other):
    assert not is_same(canonical("git@example.com:a-b/c", "/"), canonical(other, "/"))


def test_a_group_named_scm_is_no_spelling():
    assert not is_same("gitlab.com/scm/shop/app", "gitlab.com/shop/app")
    assert not is_same("github.com/scm/app", "github.com/app")


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("https---bot-FAKE@host-app", "*@host-app"),
        ("https---host-app?token=FAKE", "https---host-app"),
        ("git@host-app", "git@host-app"),
        ("ssh---git@host-app", "ssh---git@host-app"),
    ],
)
def test_a_login_in_a_folders_name_is_masked(name, shown):
    assert masked_name(name) == shown
