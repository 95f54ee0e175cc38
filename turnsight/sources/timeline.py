"""Stamped values in the order of their stamps, whatever order they arrive in."""

from bisect import bisect_left
from collections.abc import Callable
from operator import eq

# A value this far behind the newest is no straggler: time has jumped back. It is the length of tf2's cache.
_JUMP_NS = 10 * 10**9
# A shorter jump shows as a run of rising stamps that all stay at least this far behind.
_RUN_LENGTH, _RUN_BEHIND_NS = 10, 10**9


class Timeline[Value]:
    """Sorts a late value in. When time jumps back, as in a looped bag, it forgets the old future.

    Attributes:
        stamps_ns: Rising.
        values: One for each stamp.
    """

    def __init__(self, same: Callable[[Value, Value], bool] = eq) -> None:
        """`same` tells a repeated message from another that has its stamp."""
        self.stamps_ns: list[int] = []
        self.values: list[Value] = []
        self._same, self._run = same, list[tuple[int, Value]]()

    def add(self, stamp_ns: int, value: Value) -> None:
        """Take in a value."""
        index = bisect_left(self.stamps_ns, stamp_ns)
        is_taken = self.stamps_ns[index : index + 1] == [stamp_ns]
        behind_ns = self.stamps_ns[-1] - stamp_ns if self.stamps_ns else 0
        if behind_ns < _RUN_BEHIND_NS or (self._run and stamp_ns < self._run[-1][0]):
            self._run = []
        if behind_ns >= _RUN_BEHIND_NS and not (self._run and stamp_ns == self._run[-1][0]):
            self._run.append((stamp_ns, value))
        if len(self._run) == _RUN_LENGTH:
            self._restart(self._run)
        elif behind_ns > _JUMP_NS or (is_taken and not self._same(self.values[index], value)):
            self._restart([(stamp_ns, value)])
        elif not is_taken:
            self.stamps_ns.insert(index, stamp_ns)
            self.values.insert(index, value)

    def drop_oldest(self, count: int) -> None:
        """Forget so many values, if the count is positive."""
        del self.stamps_ns[: max(count, 0)], self.values[: max(count, 0)]

    def _restart(self, present: list[tuple[int, Value]]) -> None:
        index = bisect_left(self.stamps_ns, present[0][0])
        self.stamps_ns[index:], self.values[index:] = zip(*present, strict=True)
        self._run = []
