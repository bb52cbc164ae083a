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

    def __init__(self, index: Index, teachers: Sequence[str], budget: float) -> None:
        self._index, self._budget = index, budget
        # Twice, since time that was spent cannot be worked out again.
        self._keys = result_key("teachers' time", teachers), result_key("teachers' time, again", teachers)
        self._begun = time.time() - max((index.get(key, Spent) or Spent(0)).seconds for key in self._keys)

    @property
    def spent(self) -> float:
        return time.time() - self._begun

    @property
    def left(self) -> float:
        return self._budget - self.spent

    def note(self) -> None:
        for key in self._keys:
            self._index.put(key, Spent(self.spent))
