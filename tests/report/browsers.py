"""One tab of Chromium or of Firefox behind the same few methods.

Playwright drives only its own build of Firefox, so the installed one is driven over WebDriver BiDi.
"""

import asyncio
import base64
import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from tornado.websocket import websocket_connect

_KEYS = {"ArrowRight": "\ue014", "End": "\ue010", "Enter": "\ue007"}


def installed(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not on PATH.")
    return path


class ChromiumTab:
    def __init__(self, page):
        self.run, self.point, self.press = page.evaluate, page.mouse.move, page.keyboard.press
        self._page = page

    def open(self, address, width):
        self._page.set_viewport_size({"width": width, "height": 900})
        self._page.goto("about:blank")
        self._page.goto(address)

    def pdf(self):
        return self._page.pdf(format="A4")


class FirefoxTab:
    def __init__(self, send):
        self._send = send
        send("session.new", capabilities={})
        self._context = send("browsingContext.create", type="tab")["context"]

    def _do(self, method, **parameters):
        return self._send(method, context=self._context, **parameters)

    def open(self, address, width):
        self._do("browsingContext.setViewport", viewport={"width": width, "height": 900})
        for url in ("about:blank", address):
            self._do("browsingContext.navigate", url=url, wait="complete")

    def run(self, function, argument=None):
        call = f"(async () => JSON.stringify((await ({function})({json.dumps(argument)})) ?? null))()"
        found = self._send(
            "script.evaluate", expression=call, target={"context": self._context}, awaitPromise=True
        )
        assert found["type"] == "success", found
        return json.loads(found["result"]["value"])

    def point(self, x, y):
        move = {"type": "pointerMove", "x": round(x), "y": round(y)}
        self._do("input.performActions", actions=[{"type": "pointer", "id": "mouse", "actions": [move]}])

    def press(self, key):
        steps = [{"type": step, "value": _KEYS[key]} for step in ("keyDown", "keyUp")]
        self._do("input.performActions", actions=[{"type": "key", "id": "keys", "actions": steps}])

    def pdf(self):
        page = {"width": 21.0, "height": 29.7}
        return base64.b64decode(self._do("browsingContext.print", page=page)["data"])


@contextmanager
def firefox_tab(profile):
    line = [
        installed("firefox-esr", "firefox"),
        "--headless",
        "--profile",
        profile,
        "--remote-debugging-port",
        "0",
    ]
    # Playwright keeps an event loop running in the main thread.
    with (
        subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as process,
        ThreadPoolExecutor(1) as thread,
    ):
        loop = asyncio.new_event_loop()

        def wait(work):
            return thread.submit(loop.run_until_complete, asyncio.wait_for(work, 120)).result()

        async def connect():
            address = next(said.split()[-1] for said in process.stderr if "BiDi listening" in said)
            return await websocket_connect(f"{address}/session", max_message_size=1 << 28)

        async def ask(method, parameters):
            await socket.write_message(json.dumps({"id": 1, "method": method, "params": parameters}))
            answer = json.loads(await socket.read_message())
            assert answer["type"] == "success", answer
            return answer["result"]

        async def close():
            socket.close()
            await socket.read_message()

        try:
            socket = wait(connect())
            yield FirefoxTab(lambda method, **parameters: wait(ask(method, parameters)))
            wait(close())
        finally:
            process.terminate()
            loop.close()
