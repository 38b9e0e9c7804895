import ntpath
import os
from types import SimpleNamespace

import pytest

from dog_memory.core import shell
from dog_memory.core.shell import Line


def run(text, **more):
    line = Line(text, "/app", **more)
    assert line.is_whole
    return [" ".join(command.words) for command in line.commands]


def last(text, **more):
    return Line(text, "/app", **more).commands[-1]


@pytest.mark.parametrize(
    "line",
    [
        "a && npm i", "a;npm i", "a | npm i", "a || npm i &", "a\nnpm i", "! npm i", "(npm i)",
        "{ npm i; }", "if a; then npm i; fi", "for x in a b; do npm i; done", "A=1 B='x y' npm i",
        "while read x\ndo\n  npm i\ndone < f", "case $x in a|b) c;; *) npm i;; esac", "npm \\\n i",
        "x=$(npm i)", 'echo "a $(npm i) b"', "echo `npm i`", "diff <(npm i) f", "n\\pm 'i'",
        "bash -c 'cd a && npm i'", 'sh -lc "npm i"', "bash -euo pipefail -c 'npm i'", "eval npm i",
        "bash <<'E'\nnpm i\nE", "echo 'npm i' | sh", "cat <<E | bash -s\nnpm i\nE",
        "f() { npm i; }", "find . -exec a {} + -exec npm i \\;",
        "sudo -u me -E env A=1 timeout -s KILL 5 npm i", "ls | xargs -n 1 npm i",
        "npx -y -p x npm i", "uv --directory a run --with b npm i",
        "docker compose -f c.yml exec -T -e A=1 web npm i", "kubectl exec -n a pod -- npm i",
        "mise exec node@20 -- npm i", "python3.12 -u -m npm i", "bundle exec npm i", "time npm i",
        "# it's\nnpm i # we're done", "cat <<'E'\nDon't\nE\nnpm i", "cat <<-E\n\ta\n\tE\nnpm i",
        "npm i 2>&1 >log", ">log npm i", "cat <<E\n$(npm i)\nE", "[[ a > b && c ]] && npm i",
        "((i > 1)) || npm i", "a=(b c); npm i", "echo $((1 << 2)); npm i", "a\r\nnpm i\r\n",
        "function f { npm i; }", "watch -n 1 'npm i'", "echo ${#a} $# a#b; npm i", "cmd /c npm i",
        "echo $'it\\'s'; npm i", "a &>/dev/null; npm i", 'a "$(b ")")"; npm i',
        'echo "${A:-$(npm i)}"', "a=($(npm i) b)", "su me -c 'npm i'", "trap 'npm i' EXIT",
        "bash -c 'A=1; npm i'", "pnpm -w exec npm i", "for ((n=0; n<2; n++)); do npm i; done",
    ],
)  # fmt: skip
def test_a_command_is_found_wherever_it_would_run(line):
    assert "npm i" in run(line)


@pytest.mark.parametrize(
    "line",
    [
        "echo npm i", "echo 'a; npm i'", "a # npm i", "git commit -m 'Fix `npm i` $(npm i)'",
        "cat <<E\nnpm i\nE", "cat <<'E'\n`npm i`\nE", "cat <<E\nE1\nnpm i\nE", 'echo "\\`npm i\\`"',
        "command -v npm i", "python -c npm i", "for x in npm i; do :; done", "a=(npm i)",
        "case a in b) c;; npm) d;; esac", "python train.py npm i", "docker logs npm i",
        "bash run.sh -c 'npm i'", "cat <<A <<B\na\nA\nnpm i\nB", "bash -n npm",
        "cat <<E\n  E\nnpm i\nE",
    ],
)  # fmt: skip
def test_text_runs_nothing(line):
    assert not [each for each in run(line) if each.startswith("npm")]


def test_the_working_folder_follows_cd_but_not_out_of_a_subshell():
    line = Line("cd web && a; (cd /tmp; b); c; cd ..; d; cd -; e; cd ~/x; f; cd $Q; g", "/app")
    folders = [command.cwd for command in line.commands if command.program != "cd"]
    assert folders == [
        "/app/web",
        "/tmp",
        "/app/web",
        "/app",
        "/app/web",
        os.path.expanduser("~/x"),
        "$Q",
    ]


def test_on_windows_git_bash_names_a_drive_as_a_folder(monkeypatch):
    monkeypatch.setattr(shell, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(shell, "os", SimpleNamespace(path=ntpath))
    command = Line("cd /d/app/web; rm a", "C:\\Users\\me").commands[-1]
    assert (command.path("a"), command.path("/c/b")) == ("D:\\app\\web\\a", "C:/b")


def test_a_word_is_kept_as_written_beside_its_value():
    words = last("D=$(command -v dog); N=1; \"$D\" ${N}a '$N' $OTHER").words
    assert words == ["$D", "${N}a", "$N", "$OTHER"]
    assert [word.value for word in words] == ["dog", "1a", "$N", "$OTHER"]
    assert [word.is_known for word in words] == [True, True, True, False]


def test_a_command_has_its_own_and_the_exported_variables():
    assert last("export A=1; B=2; C=3 a; D=4 env E=5 b F=6").variables == ["A=1", "D=4", "E=5"]


def test_streams():
    assert last("a <in >out 2>>log 2>&1").streams.outputs == [(">", "out"), ("2>>", "log")]
    assert last("sudo a <in").streams.file == "in"
    assert last("echo a; cat d.json |\n b").streams.pipe.words == ["cat", "d.json"]
    assert last("cat <<'E' | b\n{'a'}\nE").input_text() == "{'a'}"
    assert last("b <<< 'x y'").input_text() == "x y"
    assert last("curl x | b").input_text() is None
    assert last("echo a; (c) | b").input_text() is None
    assert last("echo a | (c); b").input_text() is None


def test_a_heredoc_in_a_substitution_is_its_text():
    command = last('git commit -m "$(cat <<\'E\'\nIt\'s (a) "fix"\n\nMore\nE\n)"')
    assert command.words[-1] == 'It\'s (a) "fix"\n\nMore'


def test_powershell():
    line = '$env:CI = "1"; Set-Location .\\web; & "C:\\My Tools\\npm.cmd" `\n i .\\a "x`"y"'
    command = last(line, powershell=True)
    assert (command.program, command.cwd, command.variables) == ("npm", "/app/web", ["CI=1"])
    assert [word.value for word in command.words[1:]] == ["i", "./a", 'x"y']
    assert "npm i" in run("if ($ok) { $out = npm i }", powershell=True)
    assert run("git commit -m @'\nIt's; npm i\n'@", powershell=True) == [
        "git commit -m It's; npm i"
    ]


@pytest.mark.parametrize("piece", ["'", '"', "$(", "(", "a;", "sudo ", "eval ", "cat <<E\n$(", "`"])
def test_a_line_that_cannot_be_read_says_so(piece):
    assert not Line(piece * 60_001, "/app").is_whole


def test_a_variable_that_doubles_does_not_fill_the_memory():
    assert not last("a=x; " + "a=$a$a; " * 100 + "echo $a").words[1].is_known
