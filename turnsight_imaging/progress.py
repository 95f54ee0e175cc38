"""How long work reports its progress."""

from collections.abc import Callable, Iterator, Sequence

type Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the steps done and the steps in all. Raising from it cancels the work."""


def silent(stage: str, done: int, total: int) -> None:
    """Report to nobody."""


def reporting[Item](items: Sequence[Item], stage: str, progress: Progress) -> Iterator[Item]:
    """Yield the items, and report each as a step of the stage."""
    for done, item in enumerate(items):
        progress(stage, done, len(items))
        yield item
    progress(stage, len(items), len(items))
