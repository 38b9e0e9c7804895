"""Takes the README's picture of the real terminal. Run: python3 -m tests.docs.picture

It needs tmux, Chromium and a symbol font such as Symbola. Only the model's replies are scripted.
"""

import html
import json
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

from tests.support.client import EXECUTABLE, Client
from tests.support.launcher import ROOT
from tests.support.mock_api import MockApi, bash, write

LESSON = {
    "title": "Install with bun, never npm",
    "body": "npm writes a second lockfile, and CI then fails.",
    "kind": "rule",
    "triggers": [{"run": "npm install|i|add", "wrong": "npm i zod", "right": "bun add zod"}],
}
TURNS = {
    "/dog:learn install with bun, never npm": [
        write("~/.dog/inbox/lesson.save.json", LESSON),
        "Saved. From now on, installing with npm is stopped.",
    ],
    "add lodash": [
        bash("npm install lodash"),
        bash("bun add lodash"),
        "Added lodash with bun.",
    ],
}
PAGE = """<meta charset="utf-8"><body style="margin:0;background:#1b1b1f">
<pre style="margin:16px;color:#e6e6e6;font:14px/18px 'DejaVu Sans Mono',monospace">{}</pre>"""


def screen_after_the_turns(home):
    (shop := home / "shop").mkdir()
    (home / "bun").write_text('#!/bin/sh\necho "installed $2"\n')
    (home / "bun").chmod(0o755)
    first_run = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["dummy"]}}
    trusted = {"projects": {str(shop): {"hasTrustDialogAccepted": True}}}
    (home / ".claude.json").write_text(json.dumps(first_run | trusted))
    env = Client(home, shop, home).env | {"LANG": "C.UTF-8"}
    env["PATH"] += f"{os.pathsep}{home}"

    def tmux(*arguments):
        command = ["tmux", "-S", home / "tmux", *arguments]
        return subprocess.check_output(command, env=env, cwd=shop, encoding="utf-8")

    def wait_for(text):
        for _ in range(100):
            time.sleep(0.3)
            if text in tmux("capture-pane", "-p"):
                return
        raise TimeoutError(tmux("capture-pane", "-p"))

    with MockApi() as api:
        env["ANTHROPIC_BASE_URL"] = api.url
        flags = ["--plugin-dir", ROOT, "--permission-mode", "default", "--allowedTools", "Bash"]
        tmux("new-session", "-d", "-x", "100", "-y", "70", EXECUTABLE, "--name", "shop", *flags)
        try:
            wait_for("❯")
            for prompt, script in TURNS.items():
                api.load(script)
                tmux("send-keys", "-l", prompt)
                wait_for(prompt)
                tmux("send-keys", "Enter")
                wait_for(script[-1])
            return tmux("capture-pane", "-p", "-e")
        finally:
            tmux("kill-server")


def rgb_of(number):
    """One of a terminal's 256 colours: a cube of six levels, and then greys."""
    if number >= 232:
        return (8 + 10 * (number - 232),) * 3
    return tuple((0, 95, 135, 175, 215, 255)[(number - 16) // step % 6] for step in (36, 6, 1))


def as_html(screen):
    """The lines of the two turns, with their colours and boldness."""
    lines = screen.splitlines()
    plain = [re.sub(r"\x1b\[[\d;]*m", "", line) for line in lines]
    first = next(n for n, line in enumerate(plain) if "/dog:learn" in line)
    last = next(n for n, line in enumerate(plain) if TURNS["add lodash"][-1] in line)
    parts, colour, weight = [], "", ""
    pieces = re.split(r"\x1b\[([\d;]*)m", "\n".join(lines[first : last + 1]))
    for code, text in zip(["0", *pieces[1::2]], pieces[::2]):
        if code.startswith("38;5;"):
            colour = f"color:rgb{rgb_of(int(code[5:]))};"
        colour = "" if code in ("0", "39") else colour
        weight = {"1": "font-weight:bold", "0": "", "22": ""}.get(code, weight)
        parts.append(f'<span style="{colour}{weight}">{html.escape(text)}</span>')
    return PAGE.format("".join(parts)), last + 1 - first


def main():
    with tempfile.TemporaryDirectory() as folder:
        page, rows = as_html(screen_after_the_turns(Path(folder)))
        Path(folder, "page.html").write_text(page, encoding="utf-8")
        quiet = ["--headless", "--disable-gpu", "--disable-background-networking", "--no-first-run"]
        quiet += ["--no-sandbox"] if os.geteuid() == 0 else []
        size = [f"--window-size=880,{18 * rows + 32}", "--force-device-scale-factor=1.5"]
        output = [f"--user-data-dir={folder}/browser", f"--screenshot={ROOT}/docs/held.png"]
        command = ["chromium", *quiet, *size, "--hide-scrollbars", *output, f"{folder}/page.html"]
        subprocess.run(command, check=True, capture_output=True)


if __name__ == "__main__":
    main()
