"""Drives the real Claude Code client against a scripted model, playing the user's part.

    def test_a_lesson_is_saved_without_a_prompt(client):
        script = [*submit("commands/learn.md", "save", {"body": "Use bun."}), "Saved."]
        turn = client.run("/dog:learn Use bun.", script)
        assert turn.prompts == []
        assert "Saved to learnings.jsonl" in turn.tool_results[-1].text
        assert "Use bun." in client.run("/dog:learnings bun").shown

`run` is a session of one turn. `approve=True` says yes to permission prompts, `answers=["Label"]`
answers AskUserQuestion, and `resume=turn` takes up an earlier session. For several turns:

    with client.session() as session:
        session.say("Fix the build", [bash("make"), "It builds."], approve=True)
        session.say("/compact")

The client gets an empty environment, a throwaway home and a dummy key, and runs in manual
permission mode. A hook that fails, or a step of the script that is never used, fails the test.
mock_api.py describes scripts. `python3 -m tests.support.client` installs the client.
"""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass, field
from pathlib import Path

from tests.support.launcher import ROOT
from tests.support.mock_api import MockApi, text_of, tool_results_in

PACKAGE = "@anthropic-ai/claude-code@2.1.358"
FOLDER = ROOT / ".tools" / ("client-" + PACKAGE.rpartition("@")[2])
EXECUTABLE = FOLDER / "node_modules" / ".bin" / "claude"
PATIENCE_SECONDS = 120

STREAMING = (
    *("--print", "--verbose", "--include-hook-events"),
    *("--input-format", "stream-json", "--output-format", "stream-json"),
    *("--permission-prompt-tool", "stdio"),
)


def install():
    # The 300 MB binary is there twice, and installing the plugin from this folder copies both.
    return install_from_npm(PACKAGE, FOLDER, needless="@anthropic-ai/claude-code-*")


def install_from_npm(package, folder, needless):
    """Installs a pinned package unless it is there. False where that needs a missing npm."""
    if folder.exists():
        return True
    npm = shutil.which("npm")
    if npm is None:
        return False
    folder.parent.mkdir(exist_ok=True)
    quiet = ["--no-save", "--no-package-lock", "--no-audit", "--no-fund", "--loglevel=error"]
    # Renamed into place, so that an interrupted download does not pass for an installed client.
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        staged = Path(scratch, "client")
        staged.mkdir()
        subprocess.run([npm, "install", "--prefix", staged, *quiet, package], check=True)
        for each in staged.glob(f"node_modules/{needless}"):
            shutil.rmtree(each)
        staged.rename(folder)
    return True


@dataclass(frozen=True)
class Prompt:
    """A permission dialog. `reason` is its text, such as the diff that a hook asked about."""

    tool: str
    input: dict
    reason: str


@dataclass(repr=False)
class Turn:
    """What came of one message from the user."""

    events: list = field(default_factory=list)  # all that the client reported
    requests: list = field(default_factory=list)  # all that reached the model
    prompts: list = field(default_factory=list)  # permission dialogs, approved or not
    questions: list = field(default_factory=list)  # AskUserQuestion's questions, with options

    @property
    def shown(self):
        """The text on the user's screen: notices from hooks, and the main model's replies."""
        parts = []
        for event in self.events:
            if event.get("subtype") == "informational":
                parts.append(event["content"])
            elif event["type"] == "assistant" and not event.get("parent_tool_use_id"):
                parts.append(text_of(event["message"]["content"]))
        return "\n".join(part for part in parts if part)

    @property
    def tool_results(self):
        """This turn's results in order, a subagent's included, each with its `call`."""
        return tool_results_in(
            [event["message"] for event in self.events if event["type"] in ("assistant", "user")]
        )

    @property
    def denials(self):
        """The tool calls that were refused, by the user, a rule or a hook."""
        return self.events[-1]["permission_denials"]

    @property
    def hooks(self):
        """Each hook that ran, with its `hook_event`, `stdout`, `stderr` and `outcome`."""
        return [event for event in self.events if event.get("subtype") == "hook_response"]

    @property
    def loaded(self):
        """The client's own list of its `slash_commands`, `skills`, `agents` and `plugins`."""
        return next(event for event in self.events if event.get("subtype") == "init")

    @property
    def session_id(self):
        return self.events[-1]["session_id"]


class Session:
    """A running client."""

    def __init__(self, process, api, stderr):
        self._process = process
        self._api = api
        self._stderr = stderr

    def say(self, text, script=(), *, answers=(), approve=False):
        """Types `text` and waits for the turn to end.

        `approve` is True, False, a function of the Prompt, or the reason typed with a refusal.
        """
        turn = Turn()
        answers = list(answers)
        self._api.load(script)
        self._send({"type": "user", "message": {"role": "user", "content": text}})
        for event in self._events_of_turn():
            turn.events.append(event)
            if event["type"] == "control_request":
                decision = _decide(event["request"], turn, answers, approve)
                reply = {"subtype": "success", "request_id": event["request_id"]}
                self._send(
                    {"type": "control_response", "response": {**reply, "response": decision}}
                )
        turn.requests = self._api.finish()
        failed = [hook for hook in turn.hooks if hook["outcome"] != "success"]
        assert not failed, f"a hook failed: {failed}"
        assert not turn.events[-1]["is_error"], f"the turn failed: {turn.events[-1]}"
        assert not self._api.steps, f"the script was not used up; the user saw: {turn.shown}"
        assert not answers, f"no question was asked for {answers}"
        return turn

    def _send(self, message):
        self._process.stdin.write(json.dumps(message) + "\n")
        self._process.stdin.flush()

    def _events_of_turn(self):
        for line in self._process.stdout:
            event = json.loads(line)
            yield event
            if event["type"] == "result":
                return
        self._stderr.seek(0)
        raise AssertionError(f"the client ended or hung in mid-turn: {self._stderr.read()}")


def _decide(request, turn, answers, approve):
    tool, arguments = request["tool_name"], request["input"]
    if tool == "AskUserQuestion":
        asked = arguments["questions"]
        assert len(answers) >= len(asked), f"the test has no answer for {asked}"
        turn.questions += asked
        picked = {question["question"]: answers.pop(0) for question in asked}
        return {"behavior": "allow", "updatedInput": {**arguments, "answers": picked}}
    prompt = Prompt(tool, arguments, request.get("decision_reason", ""))
    turn.prompts.append(prompt)
    verdict = approve(prompt) if callable(approve) else approve
    if verdict is True:
        return {"behavior": "allow", "updatedInput": arguments}
    return {"behavior": "deny", "message": verdict or "The user refused."}


class Client:
    """The client on one user's machine. Tests may change `cwd`, `plugin` and `env`."""

    def __init__(self, home, cwd, scratch):
        self.cwd = cwd
        self.plugin = ROOT  # a folder or a zip for --plugin-dir; None runs what is installed
        self.env = {
            "HOME": str(home),
            "TMPDIR": str(scratch),
            "CLAUDE_CODE_TMPDIR": str(scratch),
            "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]]),
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def run(self, text, script=(), *, answers=(), approve=False, **options):
        """A session of one turn. `options` are those of `session`."""
        with self.session(**options) as session:
            return session.say(text, script, answers=answers, approve=approve)

    @contextlib.contextmanager
    def session(self, *, resume=None, settings=None, mode="default", cwd=None, flags=()):
        """Starts the client. `resume` is an earlier Turn; `settings` are as in settings.json."""
        command = [EXECUTABLE, *STREAMING, "--permission-mode", mode, *flags]
        if self.plugin:
            command += ["--plugin-dir", self.plugin]
        if resume:
            command += ["--resume", resume.session_id]
        if settings:
            command += ["--settings", json.dumps(settings)]
        with MockApi() as api, tempfile.TemporaryFile("w+", encoding="utf-8") as stderr:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": stderr}
            process = subprocess.Popen(command, **pipes, **self._surroundings(api, cwd))
            watchdog = threading.Timer(PATIENCE_SECONDS, process.kill)
            watchdog.start()
            try:
                yield Session(process, api, stderr)
            finally:
                process.communicate()
                watchdog.cancel()

    def command(self, *arguments):
        """Runs a subcommand such as `plugin validate`, which must succeed, and gives its output."""
        with MockApi() as api:
            done = subprocess.run(
                [EXECUTABLE, *arguments],
                input="",
                capture_output=True,
                timeout=PATIENCE_SECONDS,
                **self._surroundings(api),
            )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def _surroundings(self, api, cwd=None):
        env = {**self.env, "ANTHROPIC_BASE_URL": api.url}
        return {"cwd": cwd or self.cwd, "env": env, "encoding": "utf-8"}


if __name__ == "__main__" and not install():
    print("npm is missing, so the tests that drive Claude Code cannot run.", file=sys.stderr)
