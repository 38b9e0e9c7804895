"""Real git repositories for tests."""

import subprocess

GIT_CONFIG = (
    "[user]\nname = Test User\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
    "[maintenance]\nauto = false\n[core]\nfsync = none\n[receive]\nautogc = false\n"
)


def git(folder, *arguments):
    command = ["git", "-C", str(folder), *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout.strip()


def commit(folder, files=None, message="Change files"):
    """Write `files` ({path: text}), commit everything, and return the short hash."""
    for name, text in (files or {}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    git(folder, "add", "-A")
    git(folder, "commit", "--quiet", "--allow-empty", "-m", message)
    return git(folder, "rev-parse", "--short", "HEAD")


def make_repo(folder, origin=None):
    folder.mkdir(parents=True)
    git(folder, "init", "--quiet")
    for sample in folder.glob(".git/hooks/*.sample"):
        sample.unlink()
    if origin:
        git(folder, "remote", "add", "origin", origin)
    commit(folder, {"README.md": f"# {folder.parent.name}/{folder.name}\n"}, "Start")
    return folder
