"""Tells a listener how far the work has come."""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar

listener: ContextVar[Callable[[float], None] | None] = ContextVar("listener", default=None)


def report(fraction: float) -> None:
    if tell := listener.get():
        tell(fraction)


def tracked[Item](items: Iterable[Item], total: int) -> Iterator[Item]:
    """Yield the items and report the fraction done. Nested loops fill in their item's share."""
    tell = listener.get()
    if tell is None:
        yield from items
        return
    done = 0
    listener.set(lambda fraction: tell((done + fraction) / total))
    try:
        for item in items:
            yield item
            done += 1
            tell(done / total)
    finally:
        listener.set(tell)
