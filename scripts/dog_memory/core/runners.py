"""Which program a command names, and which other commands it starts."""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.core.shell import Word

POWERSHELLS = ("pwsh", "powershell", "cmd")
SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "fish", *POWERSHELLS)
PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_VERSIONED = ("python", "pip", "pypy", "php", "ruby", "perl", "node", "lua")
_NPM = "-p -w -C -F --package --workspace --prefix --dir --cwd --filter"
_UV = """-p -w --python --with --with-requirements --with-editable --from --project --directory
    --package --extra --group --no-group --only-group --env-file --index --index-url"""
_DOCKER = """-e -u -w -v -p -f -H -l -m --env --env-file --user --workdir --volume --publish --file
    --name --network --platform --entrypoint --mount --profile --project-name --context --label
    --memory --cpus --gpus --add-host --cap-add --pull"""

# programs: (each way to spell the words before the command, the options that take a value)
# In those words `_` is any operand, and an option skips all that comes before it.
RUNNERS = {
    "sudo doas": ("", "-u -g -p -C -D --user --group"),
    "env cross-env": ("", "-u -C --unset --chdir"),
    "timeout gtimeout flock taskset": ("_", "-s -k -w --signal --kill-after"),
    "xargs parallel": ("", "-I -n -P -L -d -E -a -s -j --max-args --max-procs"),
    "nice ionice watch": ("", "-n -c --interval"),
    "command builtin exec eval trap nohup setsid stdbuf caffeinate arch": ("", "-o -e"),
    "time": ("", "-f -o"),
    "strace valgrind": ("", "-e -o -s"),
    "xvfb-run": ("", "-n -s"),
    "npx bunx pnpx corepack": ("", _NPM),
    "npm pnpm yarn bun": ("exec, x, dlx, workspace _ exec", _NPM),
    "dotenv": ("", "-e -v -c"),
    "uv": ("run, tool run", _UV),
    "uvx": ("", _UV),
    "poetry pipenv pdm hatch rye pipx pixi devbox": ("run", "-C -e --directory --spec"),
    "conda mamba micromamba": ("run", "-n -p --name --prefix"),
    "python py node": ("", "-W -X -r --require --import"),
    "coverage volta": ("run", "--source --rcfile --node"),
    "bundle composer rbenv pyenv asdf fnm": ("exec", "--using"),
    "direnv nvm rustup": ("exec _, run _", ""),
    "mise kubectl aws-vault": ("exec --, x --", "-n -C --namespace --context"),
    "doppler op": ("run --", ""),
    "su nix nix-shell": ("-c, --command, --run", ""),
    "git": ("submodule foreach, bisect run", "-C -c"),
    "docker podman": ("exec _, run _, compose exec _, compose run _, container exec _", _DOCKER),
    "docker-compose": ("exec _, run _", _DOCKER),
    "sh bash zsh dash ksh fish pwsh powershell": ("", "-o -O -ExecutionPolicy"),
    "cmd": ("_", ""),
}
_BY_PROGRAM = {name: row for names, row in RUNNERS.items() for name in names.split()}
# These take a shell line where the others take a command.
_TAKE_A_LINE = ("su", "flock", "npx", "trap", "watch", "git", "nix-shell")
# With one of these options, what follows is not run as a command.
_RUNS_NOTHING = {
    "command": "-v -V", "sudo": "-l", "python": "-c -", "py": "-c -", "node": "-e -p --eval -",
    **dict.fromkeys(SHELLS, "-n"),
}  # fmt: skip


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


def run_by(program: str, words: list[Word]) -> list[list[Word]]:
    """The commands that a runner starts; none for any other program."""
    if program == "find":
        starts = [at for at, word in enumerate(words, 1) if word in ("-exec", "-execdir", "-ok")]
        ends = [at for at, word in enumerate([*words, ";"]) if word in (";", "+")]
        found = [words[start : min(end for end in ends if end >= start)] for start in starts[:9]]
        return list(filter(None, found))
    return _after(program, words, *_BY_PROGRAM[program]) if program in _BY_PROGRAM else []


def package_run_by(program: str, words: list[Word]) -> list[list[Word]]:
    """`pnpm tsc` may run the program `tsc`. The line cannot tell it from a script of that name."""
    is_manager = program in ("pnpm", "yarn", "bun")
    return _after(program, words, "workspace _ run, workspace _, run,", _NPM) if is_manager else []


def script_in(program: str, words: list[Word], started: list[Word]) -> list[Word]:
    """The words of what a runner has `started` that are a shell line, as after `bash -c`."""
    options = words[1 : -len(started)] if program in SHELLS else []
    if program in ("eval", "cmd") or "-command" in map(str.lower, options):
        return started
    has_c = any(re.fullmatch("-[a-z]{1,5}", each) and "c" in each for each in options)
    return started[:1] if has_c or (program in _TAKE_A_LINE and " " in started[0]) else []


def _after(program: str, words: list[Word], spellings: str, valued: str) -> list[list[Word]]:
    takes_value, stops = valued.split(), _RUNS_NOTHING.get(program, "").split()
    takes_variables = program not in (*SHELLS, *_TAKE_A_LINE, "eval")
    for wanted in map(str.split, spellings.split(",")):
        is_value = False
        for at, word in enumerate(words[1:], 1):
            if word in stops:
                break
            if word in wanted[:1]:
                wanted.pop(0)
            elif is_value or word.startswith("-") or (takes_variables and is_assignment(word)):
                pass
            elif not wanted:
                return [words[at:]]
            elif wanted[0] == "_":
                wanted.pop(0)
            elif not wanted[0].startswith("-"):
                break
            is_group = re.fullmatch("-[a-z]{2,4}", word)  # As in `bash -euo pipefail`.
            is_value = (f"-{word[-1]}" if is_group else word) in takes_value
    return []
