"""Progress on standard error: a bar with the time left on a terminal, and plain lines in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, ProgressColumn, Task, TextColumn
from rich.text import Text

from hoirefine.stages.wording import duration

LOG_EVERY_SECONDS = 10


class _Tally(ProgressColumn):
    def render(self, task: Task) -> Text:
        left = task.fields["finish"] - time.monotonic()
        rest = f"about {duration(left)} left" if left > 1 else "nearly done"
        return Text(f"{task.fields['done']}/{task.fields['items']}, {'done' if task.finished else rest}")


class Reporter:
    def __init__(self, *, shown: bool) -> None:
        self.console = Console(stderr=True, quiet=not shown, markup=False, highlight=False, emoji=False, soft_wrap=True)

    def say(self, message: str) -> None:
        self.console.print(message)

    @contextmanager
    def bar(self, title: str, items: int, work: float, seconds: float) -> Iterator[Callable[[float], None]]:
        """Yields a function to call with the work of each finished item. `seconds` is the first guess of the time."""
        tally, start = _Tally(), time.monotonic()
        logged = start
        live = self.console.is_terminal
        with Progress(TextColumn(title), BarColumn(), tally, console=self.console, disable=not live) as progress:
            progress.add_task(title, total=work, done=0, items=items, finish=start + seconds)
            task = progress.tasks[0]

            def advance(amount: float) -> None:
                nonlocal logged
                now, done = time.monotonic(), task.fields["done"] + 1
                completed = work if done == items else task.completed + amount
                progress.update(
                    task.id, completed=completed, done=done, finish=start + (now - start) * work / completed
                )
                if not live and now - logged > LOG_EVERY_SECONDS:
                    logged = now
                    self.say(f"{title}: {tally.render(task)}")

            yield advance
