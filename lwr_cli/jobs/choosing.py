"""A job of many groups -> their automatic bandwidths, searched for on all the cores."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial

from lwr_cli.core.model import chosen_settings
from lwr_cli.jobs.reading import Job
from lwr_cli.parallel import workers
from lwr_cli.settings import Settings
lazy from lwr_cli.processes import in_processes

FROM_GROUPS = 80  # fewer are searched about as soon as the processes have started


@contextmanager
def searches(job: Job) -> Iterator[Callable[[str], Settings | None]]:
    """Gives each group's choice, or None to leave it to the model. Ask in the groups' order."""
    names = job.training.groups if job.is_grouped else {}
    settings = job.settings
    is_searched = settings.is_automatic and not settings.shapes.seasons  # those are found first
    if not is_searched or len(names) < FROM_GROUPS or workers() == 1:
        yield lambda _: None
        return
    samples = map(job.training.group, names)
    with closing(in_processes(partial(chosen_settings, settings), samples)) as found:
        yield partial(_next_choice, zip(names, found, strict=False))


def _next_choice(choices: Iterator[tuple[str, Settings | None]], asked: str) -> Settings | None:
    with suppress(OSError, RuntimeError):  # the system allows no process, or has ended one
        return next((choice for name, choice in choices if name == asked), None)
    return None
