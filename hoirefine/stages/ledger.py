"""The wall clock that a set of teachers has had, over all the commands that trained them."""

import time
from collections.abc import Sequence

from msgspec import Struct

from hoirefine.store.index import Index, result_key


class Spent(Struct, frozen=True):
    seconds: float

    @property
    def files(self) -> list[str]:
        return []


class Ledger:
    """Workers `note` the time with each checkpoint, so a command that is killed has paid for all that it keeps."""

    def __init__(self, index: Index, teachers: Sequence[str], budget: float, *, anew: bool = False) -> None:
        """`anew` if nothing is left of what the earlier time bought."""
        self._index, self._budget = index, budget
        # Twice, since time that was spent cannot be worked out again.
        self._keys = result_key("teachers' time", teachers), result_key("teachers' time, again", teachers)
        notes = () if anew else (index.get(key, Spent) for key in self._keys)
        self._begun = time.time() - max((note.seconds for note in notes if note), default=0)

    @property
    def spent(self) -> float:
        return time.time() - self._begun

    @property
    def left(self) -> float:
        return self._budget - self.spent

    def note(self) -> None:
        for key in self._keys:
            self._index.put(key, Spent(self.spent))
