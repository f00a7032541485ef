"""Times the real window on a virtual screen, for `interfaces.py`. It needs Xvfb and xdotool.

A time runs from the last key or click until the journal holds the result, or, where nothing
is written, until the last change of the pixels that show it.
"""

import mmap
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from year import Folder

WIDTH, HEIGHT = 1280, 720
PATIENCE_S = 120
# Longer than any answer takes, so that a pause is not taken for the end.
STILL_S = 3.0

# Left, top, right and bottom, clear of the readings and of any blinking cursor.
Area = tuple[int, int, int, int]
CONVERSATION: Area = (910, 60, 1260, 585)
PANEL: Area = (80, 145, 880, 680)

RUNS_PAGE, NIGHT_PAGE, MEMORY_PAGE, RECALL_PAGE = "ctrl+2", "ctrl+5", "ctrl+7", "ctrl+8"
COMPRESS = (1225, 704)
LONG_TERM_TAB, SLEEP_NOW = (252, 83), (830, 83)
REPORT_TAB, OPEN_THE_REPORT = (318, 83), (175, 316)
IMPORT_FILES = (161, 427)

ENDED_RUNS = "SELECT id FROM runs WHERE ended NOT NULL ORDER BY id DESC LIMIT 1"
ACTIVE_RUNS = "SELECT count(*) FROM runs WHERE compression IS NULL"
COMPRESSIONS = "SELECT max(compression) FROM runs"
LAST_EMBEDDED = "SELECT max(entry) FROM vectors"
IS_RESTED = """SELECT (SELECT max(entry) FROM turns) >= (SELECT max(id) FROM entries WHERE kind = 'log')
    AND NOT EXISTS (SELECT 1 FROM turns WHERE NOT summarised)
    AND NOT EXISTS (SELECT 1 FROM memos WHERE NOT compared)"""


def seconds_until(what: str, holds: Callable[[], object]) -> float:
    started = time.perf_counter()
    while not holds():
        if time.perf_counter() > started + PATIENCE_S:
            causes = "Has its layout changed, or is the machine too busy for clicks?"
            raise SystemExit(f"The window never {what}. {causes}")
        time.sleep(0.02)
    return time.perf_counter() - started


@contextmanager
def running(line: list[str], env: dict[str, str]) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(line, env=env, stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            if (code := process.poll()) is not None:
                print(f"{line[0]} had ended with {code}")
            process.terminate()


class Screen:
    def __init__(self, stack: ExitStack) -> None:
        self.home = stack.enter_context(tempfile.TemporaryDirectory())
        line = f"Xvfb -displayfd 1 -screen 0 {WIDTH}x{HEIGHT}x24 -nolisten tcp -noreset"
        server = stack.enter_context(
            running([*line.split(), "-fbdir", self.home], dict(os.environ))
        )
        assert server.stdout
        display = f":{int(server.stdout.readline())}"
        self.env = {**os.environ, "DISPLAY": display, "GDK_BACKEND": "x11"}
        with Path(self.home, "Xvfb_screen0").open("rb") as file:
            self.memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def open(self, stack: ExitStack, folder: Folder) -> None:
        # With nothing on its PATH, a report opens no browser.
        own = dict.fromkeys(["PATH", "XDG_DATA_HOME"], self.home)
        own["GSETTINGS_BACKEND"] = "memory"
        stack.enter_context(running(folder.line(), self.env | own))

    def xdotool(self, *args: object) -> str:
        line = ["xdotool", *map(str, args)]
        done = subprocess.run(
            line, env=self.env, capture_output=True, text=True, check=False
        )
        return done.stdout.strip()

    def focus(self, title: str) -> None:
        def find() -> str:
            return self.xdotool("search", "--onlyvisible", "--name", title)

        seconds_until(f"had the title {title}", find)
        self.xdotool("windowfocus", "--sync", find())

    def go(self, keys: str) -> None:
        self.xdotool("key", keys, "sleep", 1.5)

    def click(self, place: tuple[int, int]) -> None:
        self.xdotool("mousemove", *place, "sleep", 1.5, "click", "--delay", 0, 1)

    def write(self, text: str) -> None:
        self.xdotool("type", "--delay", 30, text)
        time.sleep(1)

    def pixels(self, area: Area) -> bytes:
        left, top, right, bottom = area
        origin = len(self.memory) - 4 * WIDTH * HEIGHT
        rows = (origin + 4 * WIDTH * row for row in range(top, bottom, 3))
        return b"".join(self.memory[row + 4 * left : row + 4 * right] for row in rows)

    def seconds_to_draw(self, area: Area, act: Callable[[], object]) -> float:
        """Until the area has its last look, which is neither its first nor blank."""
        first = last = self.pixels(area)
        act()
        started = changed = time.perf_counter()

        def is_still() -> bool:
            nonlocal last, changed
            if (now := self.pixels(area)) != last:
                last, changed = now, time.perf_counter()
            has_rested = time.perf_counter() > changed + STILL_S
            return has_rested and last != first and len(set(last)) > 100

        seconds_until("drew its answer", is_still)
        return changed - started


def one_round(folder: Folder, question: str, notebook: Path) -> dict[str, float]:
    """In seconds. It ends before the window has been idle for long enough to sleep unasked."""
    times = {}

    def time_until_more(name: str, query: str, act: Callable[[], object]) -> None:
        before = folder.count(query)
        act()
        times[name] = seconds_until(f"did {name}", lambda: folder.count(query) > before)

    with ExitStack() as stack:
        screen = Screen(stack)
        times["start"] = screen.seconds_to_draw(
            CONVERSATION, lambda: screen.open(stack, folder)
        )
        screen.focus("^Tipwright - SIMULATED$")
        times["history"] = screen.seconds_to_draw(
            PANEL, lambda: screen.xdotool("key", RUNS_PAGE)
        )

        screen.go("ctrl+l")
        screen.write("log checked the preamplifier")
        time_until_more("say", ENDED_RUNS, lambda: screen.xdotool("key", "Return"))
        screen.go(MEMORY_PAGE)
        screen.click(LONG_TERM_TAB)
        time_until_more("sleep", IS_RESTED, lambda: screen.click(SLEEP_NOW))

        # Memory may have compressed the last run by itself.
        while not folder.count(ACTIVE_RUNS):
            screen.go("ctrl+l")
            screen.write("read")
            screen.go("Return")
        time_until_more("compress", COMPRESSIONS, lambda: screen.click(COMPRESS))

        screen.go(NIGHT_PAGE)
        screen.click(REPORT_TAB)
        reports = set(folder.path.glob("reports/*"))
        screen.click(OPEN_THE_REPORT)
        times["report"] = seconds_until(
            "wrote a report", lambda: set(folder.path.glob("reports/*")) - reports
        )

        screen.go(RECALL_PAGE)
        screen.click(IMPORT_FILES)
        screen.focus("^Import$")
        screen.go("ctrl+l")
        screen.write(str(notebook.resolve()))
        time_until_more(
            "import", LAST_EMBEDDED, lambda: screen.xdotool("key", "Return")
        )

        screen.focus("^Tipwright - SIMULATED$")
        screen.go(RUNS_PAGE)
        screen.go(RECALL_PAGE)
        times["recall"] = screen.seconds_to_draw(
            PANEL, lambda: screen.xdotool("type", "--delay", 0, question)
        )
    return times
