"""The `lwr` program: its commands, its one error boundary and its exit status."""

import gc
import os
import signal
import sys
import traceback
from contextlib import suppress
from typing import Annotated, Any

import typer

from lwr_cli import __version__
from lwr_cli.cli import check, console, fit, generate, plot, samples, sweep
from lwr_cli.cli.help import examples, leading_with
from lwr_cli.cli.parsing import Program
from lwr_cli.errors import InputError
from lwr_cli.options import flattened

BAD_INPUT = 2
UNFORESEEN = 70  # EX_SOFTWARE
INTERRUPTED = 130
EXAMPLES = [
    "lwr samples",
    "lwr plot sample_data/inflation.csv",
    "lwr fit sample_data/nile.csv --interval confidence -o fitted.csv",
    "lwr check sample_data/history.csv",
    "lwr generate --noise 0.2 | lwr sweep --taus 0.01,0.1,1",
]
UsageError: Any = typer.BadParameter.__base__  # typer exports only the subclass

app = typer.Typer(
    cls=Program,
    epilog=examples(EXAMPLES),
    context_settings={"help_option_names": ["-h", "--help"]},
    rich_markup_mode="rich",
    pretty_exceptions_enable=False,
)
for module in (plot, fit, sweep, check, generate, samples):
    name = module.__name__.rpartition(".")[2]
    register = app.command(cls=leading_with(module.COMMON), epilog=examples(module.EXAMPLES))
    register(flattened(getattr(module, name)))


def _show_version(asked: bool) -> None:
    if asked:
        print(f"lwr {__version__}", flush=True)
        raise typer.Exit


@app.callback()
def lwr(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Locally weighted regression: a CSV in, predictions and a picture out.

    Exit status: 0 done, 1 a gate failed, 2 bad usage or input, 70 a fault in lwr.
    """


def run(arguments: list[str]) -> int:
    try:
        return app(arguments or ["--help"], "lwr", standalone_mode=False) or 0
    except UsageError as error:
        path = error.ctx.command_path if error.ctx else "lwr"
        words = error.format_message().replace("Value error, ", "").rstrip(".")
        console.error(f"{words}. See {path} --help.".replace("?.", "?"))
    except InputError as error:
        console.error(str(error))
    except MemoryError:
        console.error("There is not enough memory. Use fewer rows, columns or grid points.")
    except KeyboardInterrupt:
        return INTERRUPTED
    except SystemExit as stop:  # typer and rich exit with 1 when the help's pipe is closed
        return 0 if not stop.code or isinstance(stop.__context__, BrokenPipeError) else BAD_INPUT
    except OSError as error:
        console.error(f"{error.strerror or error}. Check the output and the disk.")
    except BaseException as error:  # a panic in a compiled library is no Exception
        console.error(_unforeseen(error))
        return UNFORESEEN
    return BAD_INPUT


def _unforeseen(error: BaseException) -> str:
    *_, (frame, line) = traceback.walk_tb(error.__traceback__)
    return (
        f"lwr {__version__} failed with {type(error).__name__}: {error} (in "
        f"{frame.f_globals.get('__name__')}, line {line}). Please report this, with the command."
    )


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the core runs its own threads
    os.environ.pop("GITHUB_ACTIONS", None)  # or typer writes colour codes to the log
    os.environ.pop("MPLBACKEND", None)  # files need none, and a notebook's may not be installed
    gc.set_threshold(200_000)  # imports make many objects and no garbage
    for number in (getattr(signal, name, signal.SIGTERM) for name in ("SIGTERM", "SIGHUP")):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, signal.default_int_handler)  # so that no partial file stays
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if stream is None:  # or an output file would take its number, and a library's messages
            os.open(os.devnull, os.O_RDWR)
    status = run(sys.argv[1:])
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError):
            stream.flush()
    os._exit(status)  # every file is closed, and unloading the libraries would take 50 ms
