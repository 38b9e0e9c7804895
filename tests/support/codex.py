"""Drives the real Codex CLI against a scripted Responses API on loopback.

    turn = codex.run("ship it", [shell("git push --force"), "Stopped."])
    assert "Never force-push" in turn.outputs[0]

A step is a text reply, which ends the turn, or `shell`, `patch` or another output item, or a
function from the text of the request to one of those. Codex gets an empty environment and a
throwaway home, and runs under its workspace-write sandbox. `python3 -m tests.support.codex`
installs it.
"""

import itertools
import json
import os
import subprocess
import sys
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.client import PATIENCE_SECONDS, install_from_npm
from tests.support.launcher import ROOT

PACKAGE = "@openai/codex@0.177.3"
FOLDER = ROOT / ".tools" / ("codex-" + PACKAGE.rpartition("@")[2])
EXECUTABLE = FOLDER / "node_modules" / ".bin" / "codex"
# The throwaway home lies in /tmp, which the sandbox would otherwise leave writable.
CONFIG = """\
model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
features.remote_plugin = false
features.plugins = false
features.apps = false
sandbox_workspace_write.exclude_slash_tmp = true
model_providers.mock = {{ name = "mock", base_url = "{url}", wire_api = "responses" }}
"""

_serial = itertools.count(1)


def install():
    return install_from_npm(PACKAGE, FOLDER, needless="@openai/*/vendor/*/codex-resources/voice")


def shell(command, **more):
    arguments = json.dumps({"cmd": command, "login": False, **more})
    return {"type": "function_call", "name": "exec_command", "arguments": arguments}


def patch(*lines):
    text = "\n".join(["*** Begin Patch", *lines, "*** End Patch", ""])
    return {"type": "custom_tool_call", "name": "apply_patch", "input": text}


def text_in(value):
    """All the strings in a piece of JSON."""
    if isinstance(value, (dict, list)):
        return "\n".join(map(text_in, value.values() if isinstance(value, dict) else value))
    return value if isinstance(value, str) else ""


@dataclass(repr=False)
class Turn:
    requests: list  # all that reached the model
    shown: str  # what Codex printed

    @property
    def told(self):
        """All that the model had been told by the end."""
        return text_in(self.requests[-1]["input"])

    @property
    def outputs(self):
        """What each tool call gave."""
        return [text_in(item["output"]) for item in self.requests[-1]["input"] if "output" in item]


class Codex:
    def __init__(self, home, cwd, scratch):
        self.home, self.cwd = home, cwd
        path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
        self.env = {"HOME": str(home), "TMPDIR": str(scratch), "PATH": path}

    def run(self, prompt, script=(), sandbox="workspace-write"):
        """A session of one turn. A hook that fails, or a step that is not used, fails the test."""
        server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        server.steps, server.requests = list(script), []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        (self.home / ".codex").mkdir(exist_ok=True)
        url = f"http://127.0.0.1:{server.server_port}/v1"
        (self.home / ".codex/config.toml").write_text(CONFIG.format(url=url))
        try:
            done = subprocess.run(
                [EXECUTABLE, "exec", "--dangerously-bypass-hook-trust", "-s", sandbox, prompt],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                cwd=self.cwd,
                env=self.env,
                encoding="utf-8",
                timeout=PATIENCE_SECONDS,
            )
        finally:
            server.shutdown()
            server.server_close()
        shown = done.stderr + done.stdout
        failed = [line for line in shown.splitlines() if "hook" in line and "Failed" in line]
        assert (done.returncode, failed, server.steps) == (0, [], []), shown
        return Turn(server.requests, shown)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        step = self.server.steps.pop(0) if self.server.steps else "Done."
        step = step(text_in(request["input"])) if callable(step) else step
        name = f"id_{next(_serial)}"
        events = [
            {"type": "response.created", "response": {"id": name}},
            *(
                {"type": "response.output_item.done", "item": _item(each, f"{name}_{number}")}
                for number, each in enumerate(step if isinstance(step, list) else [step])
            ),
            {"type": "response.completed", "response": {"id": name}},
        ]
        payload = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *_):
        """Keeps the access log out of the test output."""


def _item(step, call_id):
    if isinstance(step, str):
        content = [{"type": "output_text", "text": step}]
        return {"type": "message", "role": "assistant", "content": content}
    return {**step, "call_id": call_id}


if __name__ == "__main__" and not install():
    print("npm is missing, so the tests that drive Codex cannot run.", file=sys.stderr)
