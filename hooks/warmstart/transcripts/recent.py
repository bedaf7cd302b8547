"""A mapping that cannot grow with the transcript."""

from collections import OrderedDict
from typing import TypeVar

V = TypeVar("V")


class Recent(OrderedDict[str, V]):
    """Keeps the entries that were set last, oldest first."""

    LIMIT = 2000

    def __setitem__(self, key: str, value: V) -> None:
        super().__setitem__(key, value)
        self.move_to_end(key)
        if len(self) > self.LIMIT:
            self.popitem(last=False)
