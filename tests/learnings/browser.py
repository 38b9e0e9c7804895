"""Drives headless Chromium over its debugging pipe, as a user would: by keys and clicks."""

import base64
import contextlib
import json
import os
import subprocess
import threading

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --remote-debugging-pipe""".split()
# Chromium reads commands from descriptor 3 and answers on 4.
ON_DESCRIPTORS_3_AND_4 = 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1'
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "ArrowUp": 38, "ArrowDown": 40}
PATIENCE_SECONDS = 600


@contextlib.contextmanager
def chromium(profile):
    flags = [*FLAGS, f"--user-data-dir={profile}"]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")
    process = subprocess.Popen(
        ["sh", "-c", ON_DESCRIPTORS_3_AND_4, "sh", "chromium", *flags, "about:blank"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={"PATH": os.environ["PATH"], "HOME": str(profile)},
    )
    watchdog = threading.Timer(PATIENCE_SECONDS, process.kill)
    watchdog.start()
    try:
        yield Browser(process)
    finally:
        process.communicate(b'{"id": 0, "method": "Browser.close"}\0')
        watchdog.cancel()


class Browser:
    def __init__(self, process):
        self.events = []
        self._process = process
        self._unread = b""
        self._calls = 0

    def open(self, path, width=1280, height=800, scheme="light", scale=1, zone="UTC"):
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        session = self.call("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]
        page = Page(self, session)
        for domain in ("Page", "Network", "Runtime", "Log"):
            page.call(f"{domain}.enable")
        size = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False}
        page.call("Emulation.setDeviceMetricsOverride", **size)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        page.call("Emulation.setEmulatedMedia", features=features)
        page.call("Emulation.setTimezoneOverride", timezoneId=zone)
        page.load("Page.navigate", url=path.as_uri())
        return page

    def wait(self):
        self.events.append(self._receive())

    def call(self, method, session=None, **params):
        self._calls += 1
        message = {"id": self._calls, "method": method, "params": params}
        message |= {"sessionId": session} if session else {}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        self._process.stdin.flush()
        while (answer := self._receive()).get("id") != self._calls:
            self.events.append(answer)
        assert "error" not in answer, answer
        return answer["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            chunk = self._process.stdout.read1(1 << 20)
            assert chunk, "Chromium ended or hung"
            self._unread += chunk
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)


class Page:
    def __init__(self, browser, session):
        self._browser = browser
        self._session = session

    def call(self, method, **params):
        return self._browser.call(method, self._session, **params)

    def load(self, method="Page.reload", **params):
        loads = len(self.events("Page.loadEventFired"))
        self.call(method, **params)
        while len(self.events("Page.loadEventFired")) == loads:
            self._browser.wait()

    def go(self, steps):
        """Back or Forward."""
        self.value(f"new Promise(done => {{ onpopstate = () => done(); history.go({steps}) }})")

    def search(self, text):
        """The titles that are listed once `text` is pasted into the search box."""
        self.value("document.getElementById('search').select()")
        self.call("Input.insertText", text=text)
        return self.texts(".title")

    def events(self, method):
        ours = (each for each in self._browser.events if each.get("sessionId") == self._session)
        return [each["params"] for each in ours if each.get("method") == method]

    def requests(self):
        return [each["request"]["url"] for each in self.events("Network.requestWillBeSent")]

    def errors(self):
        """Exceptions, and what the content security policy refused."""
        return self.events("Runtime.exceptionThrown") + self.events("Log.entryAdded")

    def value(self, code):
        done = self.call("Runtime.evaluate", expression=code, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in done, done
        return done["result"].get("value")

    def texts(self, selector):
        return self.value(f"[...document.querySelectorAll({selector!r})].map(n => n.textContent)")

    def type(self, text):
        for character in text:
            self.press(character)

    def press(self, key):
        text = {"Enter": "\r"}.get(key, key if len(key) == 1 else "")
        code = {"key": key, "windowsVirtualKeyCode": KEY_CODES.get(key, 0)}
        self.call("Input.dispatchKeyEvent", type="keyDown", text=text, **code)
        self.call("Input.dispatchKeyEvent", type="keyUp", **code)

    def click(self, selector):
        node = f"document.querySelector({selector!r})"
        self.value(f"{node}.scrollIntoView({{block: 'nearest'}})")
        box = self.value(f"{node}.getBoundingClientRect().toJSON()")
        assert box["width"] and box["height"], f"{selector} is not on show"
        middle = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **middle)

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
