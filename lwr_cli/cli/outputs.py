"""Output files, which appear whole or not at all, and standard output."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Self

from lwr_cli.errors import InputError

OWN_FILES = "/proc/self/fd"


class Outputs:
    """Checks the paths before the work, and moves the files into place after it. - is a pipe."""

    def __init__(self, inputs: list[str | None], outputs: list[str | None]) -> None:
        self.pipe_closed = False
        self._staged: list[_Staged] = []
        if inputs.count("-") > 1:
            raise InputError("Standard input can be read only once. Give the other as a file.")
        if ("-" in inputs and not sys.stdin) or ("-" in outputs and not sys.stdout):
            raise InputError("Standard input or output is closed. Give FILE and -o FILE.")
        folders = [os.path.realpath(path) for path in inputs if path and os.path.isdir(path)]
        read = {_identity(path, sys.stdin) for path in inputs if path} - {None}
        paths = [path for path in outputs if path is not None]
        for path in paths:
            is_in_folder = any(map(Path(os.path.realpath(path)).is_relative_to, folders))
            if _identity(path, sys.stdout) in read or (is_in_folder and os.path.isfile(path)):
                raise InputError(f"{_name(path)} is also an input. Write to another file.")
            if path != "-":
                _check_writable(path)
        if len(set(map(os.path.realpath, paths))) < len(paths):
            raise InputError(f"Two outputs go to {_name(paths[0])}. Give each its own file.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            for staged in self._staged if failure is None else ():
                with _explained(str(staged.target)):
                    staged.publish()
        finally:
            for staged in self._staged:
                staged.discard()

    @contextmanager
    def open(self, path: str) -> Iterator[BinaryIO]:
        with _explained(path):
            try:
                with self._open(path) as file:
                    yield file
            except BrokenPipeError:
                self.pipe_closed = True

    def _open(self, path: str) -> BinaryIO:
        if path == "-":
            return open(sys.stdout.fileno(), "wb", closefd=False)
        if _is_device(path):
            return open(path, "ab")
        self._staged.append(staged := _Staged(Path(os.path.realpath(path))))
        return staged.open()


class _Staged:
    """A file on its way to `target`. On Linux it has no name until it is whole, so that not even
    a killed process leaves it behind."""

    def __init__(self, target: Path) -> None:
        self.target = target
        self._temporary = target.with_name(f".lwr-{os.urandom(6).hex()}.part")
        self._unnamed: int | None = None

    def open(self) -> BinaryIO:
        mode = stat.S_IMODE(self.target.stat().st_mode) if self.target.exists() else None
        first_mode = 0o666 if mode is None else 0o600
        if sys.platform == "linux" and os.path.isdir(OWN_FILES):
            with suppress(OSError):  # not every file system allows it
                self._unnamed = os.open(self.target.parent, os.O_TMPFILE | os.O_WRONLY, first_mode)
        if self._unnamed is None:
            self._temporary.touch(first_mode, exist_ok=False)
        place = self._temporary if self._unnamed is None else self._unnamed
        if mode is not None:
            os.chmod(place, mode)
        return open(place, "wb", closefd=self._unnamed is None)

    def publish(self) -> None:
        if self._unnamed is not None:
            # Only with a descriptor does Python ask the system to follow the link.
            os.link(f"{OWN_FILES}/{self._unnamed}", self._temporary, src_dir_fd=self._unnamed)
        self._temporary.replace(self.target)

    def discard(self) -> None:
        if self._unnamed is not None:
            os.close(self._unnamed)
        self._temporary.unlink(missing_ok=True)


def saved(picture: str | None) -> list[str]:
    """What the summary says of it."""
    return [] if picture in (None, "-") else [f"Saved {picture}."]


def picture_format(path: str) -> str:
    if path == "-":
        return "text"
    if (kind := Path(path).suffix.lower()[1:]) not in ("png", "svg", "pdf"):
        raise InputError(
            f"Cannot draw to {path!r}. End the name with .png, .svg or .pdf, or give - for text."
        )
    return kind


def _name(path: str) -> str:
    return "standard output" if path == "-" else path


def _identity(path: str, stream: object) -> tuple[int, int] | None:
    """Of a regular file, through any links."""
    with suppress(OSError, ValueError, AttributeError):
        facts = os.stat(stream.fileno() if path == "-" else path)  # type: ignore[attr-defined]
        if stat.S_ISREG(facts.st_mode):
            return facts.st_dev, facts.st_ino
    return None


def _is_device(path: str) -> bool:
    """Such as /dev/null or a named pipe, which must be written to and not replaced."""
    is_stream = path.startswith(("/dev/std", "/dev/fd/"))
    return is_stream or (os.path.exists(path) and not os.path.isfile(path))


def _check_writable(path: str) -> None:
    folder = os.path.dirname(os.path.realpath(path))
    if not path or os.path.isdir(path) or path.endswith(os.sep):
        raise InputError(f"Cannot write {path!r}: it is a folder. Give a file name.")
    if _is_device(path):
        return
    if not os.path.isdir(folder):
        raise InputError(f"Cannot write {path}: its folder does not exist. Create the folder.")
    if not all(os.access(place, os.W_OK) for place in (folder, path) if os.path.exists(place)):
        raise InputError(f"Cannot write {path}: permission denied. Choose another place.")


@contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {_name(path)}: {error.strerror or error}. "
            "Free some space, or choose another place."
        ) from None
