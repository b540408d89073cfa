"""A job of many groups -> their automatic bandwidths, searched for on all the cores."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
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
    with in_processes(partial(chosen_settings, settings), samples) as found:
        choices = zip(names, found, strict=True)
        yield lambda asked: next(choice for name, choice in choices if name == asked)
