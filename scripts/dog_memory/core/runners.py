"""The programs that run another command, and where in their arguments that command starts."""

from __future__ import annotations

from dog_memory.core.patterns import wildcard

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.core.shell import Word

SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "fish", "pwsh", "powershell", "cmd")
_VERSIONED = ("python", "pip", "pypy", "php", "ruby", "perl", "node", "lua")
_NODE = "-p -c -w -C -F --package --workspace --prefix --dir --cwd --filter"
_UV = """-p -w --python --with --with-requirements --with-editable --from --project --directory
    --package --extra --group --only-group --env-file --index"""
_DOCKER = """-e -u -w -v -p -f -H --env --env-file --user --workdir --volume --publish --file --name
    --network --platform --entrypoint --mount --profile --project-name --context"""

# programs: (the words before the command, where `_` is any one; the options that take a value)
RUNNERS = {
    "sudo doas": ("", "-u -g -p -C -D --user --group"),
    "env cross-env": ("", "-u -C --unset --chdir"),
    "timeout gtimeout": ("_", "-s -k --signal --kill-after"),
    "xargs parallel": ("", "-I -n -P -L -d -E -a -s -j --max-args --max-procs"),
    "nice ionice watch": ("", "-n -c --interval"),
    "command builtin exec nohup setsid stdbuf caffeinate xvfb-run": ("", "-o -e"),
    "time": ("", "-f -o"),
    "flock taskset": ("_", "-w"),
    "npx bunx pnpx corepack": ("", _NODE),
    "npm pnpm yarn bun": ("exec, x, dlx, workspace _ exec", _NODE),
    "dotenv": ("", "-e -v -c"),
    "uv": ("run, tool run", _UV),
    "uvx": ("", _UV),
    "poetry pipenv pdm hatch rye pipx pixi devbox doppler op": ("run", "-C -e --directory --spec"),
    "conda mamba micromamba": ("run", "-n -p --name --prefix"),
    "python py": ("", "-W -X"),
    "coverage": ("run", "--source --rcfile"),
    "bundle composer rbenv pyenv asdf": ("exec", ""),
    "mise": ("exec, x", "-C -E"),
    "direnv": ("exec _", ""),
    "docker podman": ("exec _, run _, compose exec _, compose run _, container exec _", _DOCKER),
    "docker-compose": ("exec _, run _", _DOCKER),
    "kubectl": ("exec _", "-n -c --namespace --container --context"),
    " ".join(SHELLS): ("", "-o -O -ExecutionPolicy"),
}
_BY_PROGRAM = {name: row for names, row in RUNNERS.items() for name in names.split()}
# The word after which a quoted command is a shell line.
_SCRIPT_AFTER = {"su": "-c", "flock": "-c", "npx": "-c", "env": "-S", "trap": "trap", "watch": "*"}
# With one of these, what follows is not run as a command.
_RUNS_NOTHING = {"command": ("-v", "-V"), "python": ("-c", "-"), "py": ("-c", "-"), "sudo": ("-l",)}


def program_name(word: str) -> str:
    """`npm` for `/usr/bin/npm`, `npm@10` and `npm.cmd`; `python` for `python3.12`."""
    name = word.replace("\\", "/").rpartition("/")[2].partition("@")[0]
    if name[-4:].lower() in (".exe", ".cmd", ".bat"):
        name = name[:-4]
    unversioned = name.rstrip("0123456789.")
    return unversioned if unversioned in _VERSIONED else name


def is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier()


def script_in(program: str, words: list[Word]) -> list[Word] | None:
    """The words that the command reads as a shell line of their own, as after `bash -c`."""
    if program == "eval":
        return words[1:]
    for word, following in zip(words, words[1:]) if program in _SCRIPT_AFTER else ():
        if " " in following and wildcard(_SCRIPT_AFTER[program], word):
            return [following]
    for at, word in enumerate(words[1:-1] if program in SHELLS else [], 2):
        if word.lower() in ("-command", "/c"):
            return words[at:]
        if word[:1] == "-" and word[1:].isalpha() and word.islower() and "c" in word:
            return words[at : at + 1]
        if word[:1] != "-" and words[at - 2][:1] != "-":
            break
    return None


def run_by(program: str, words: list[Word]) -> list[list[Word]]:
    """The commands that a runner starts; none for any other program."""
    if program == "find":
        return _run_by_find(words)
    if program not in _BY_PROGRAM:
        return []
    forms = [form.split() for form in _BY_PROGRAM[program][0].split(",")]
    takes_value = _BY_PROGRAM[program][1].split()
    at = 1
    while at < len(words) and forms:
        word = words[at]
        if word in _RUNS_NOTHING.get(program, ()) or (program in SHELLS and word == "-n"):
            break
        if word.startswith("-") or is_assignment(word) or (program == "mise" and "@" in word):
            is_form_next = any(form[:1] == words[at + 1 : at + 2] for form in forms)
            at += 2 if word in takes_value and not is_form_next else 1
        elif [] in forms:
            return [words[at:]]
        else:
            forms = [form[1:] for form in forms if form[0] in (word, "_")]
            at += 1
    return []


def _run_by_find(words: list[Word]) -> list[list[Word]]:
    commands, start = [], 0
    for at, word in enumerate([*words, ";"]):
        if not start and word in ("-exec", "-execdir", "-ok", "-okdir"):
            start = at + 1
        elif start and word in (";", "+"):
            commands.append(words[start:at])
            start = 0
    return [each for each in commands if each]
