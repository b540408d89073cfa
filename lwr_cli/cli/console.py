"""Standard error: summaries, warnings, errors and progress. Styles appear at a terminal only."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from typing import TextIO

lazy from rich import progress
lazy from rich.console import Console
lazy from rich.text import Text

from lwr_cli.text import printable
lazy from lwr_cli.progress import listener

PATIENCE = 1.0  # seconds before a progress bar appears


def is_terminal(stream: TextIO | None) -> bool:
    """A stream that was closed before the start is None."""
    return stream is not None and stream.isatty()


def error(message: str) -> None:
    _print("error: ", "bold red", message)


def _print(label: str, style: str, message: str) -> None:
    """Where nothing can be said, the exit status still tells."""
    with suppress(OSError):
        if label and is_terminal(sys.stderr):
            line = Text.assemble((label, style), printable(message))
            Console(stderr=True).print(line, soft_wrap=True)
        elif sys.stderr:
            print(label + printable(message), file=sys.stderr)


@dataclass
class Messages:
    """What one run says. Warnings wait for the end, where they do not scroll away."""

    quiet: bool
    warnings: list[str] = field(default_factory=list)
    started: float = field(default_factory=time.monotonic)

    def warn(self, message: str) -> None:
        self.warnings.append(message)

    def finish(self, summary: list[str], failures: list[str] | None = None) -> int:
        """Say it all, and return the exit status."""
        for line in [] if self.quiet else summary:
            _print("", "", line)
        for line in self.warnings:
            _print("warning: ", "yellow", line)
        for line in failures or []:
            _print("" if line.startswith(" ") else "gate failed: ", "bold red", line)
        return 1 if failures else 0

    @contextmanager
    def working(self, label: str) -> Iterator[None]:
        """Show a progress bar if the run is slow."""
        if self.quiet or not is_terminal(sys.stderr):
            yield
            return
        with _progress_bar(label, max(0.3, self.started + PATIENCE - time.monotonic())):
            yield


@contextmanager
def _progress_bar(label: str, delay: float) -> Iterator[None]:
    bar = progress.Progress(
        *progress.Progress.get_default_columns(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    task = bar.add_task(label, total=None)
    passes = 1

    def advance(fraction: float) -> None:
        nonlocal passes
        if fraction < bar.tasks[0].completed - 0.5:
            passes += 1
            bar.reset(task, description=f"{label}, pass {passes}")
        bar.update(task, total=1.0001, completed=fraction)  # a finished task stops its clock

    with ExitStack() as stack:
        timer = threading.Timer(delay, stack.enter_context, [bar])
        token = listener.set(advance)
        with suppress(RuntimeError):  # with no thread there is no bar
            timer.start()
        try:
            yield
        finally:
            timer.cancel()
            if timer.is_alive():
                timer.join()
            listener.reset(token)
