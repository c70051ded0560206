"""Reads files up to a limit, and writes them whole or not at all."""

import gzip
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from io import BufferedIOBase
from pathlib import Path

MIB = 1 << 20


class InputError(Exception):
    """A study, a result or an option is refused. The text is meant for the user."""


def read_bounded(path: Path, most_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(most_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot read: {error.strerror}") from error
    if len(content) > most_bytes:
        raise InputError(f"{path}: is larger than the limit of {most_bytes // MIB} MiB")
    return content


@contextmanager
def unpacked(path: Path) -> Iterator[BufferedIOBase]:
    """An input as the simulator sees it."""
    with path.open("rb") as file:
        yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file


def identity(path: Path) -> object:
    """The same for all names of one file, also before it exists."""
    try:
        status = path.stat()
    except OSError:
        return os.path.realpath(path)
    except ValueError:  # no file can have this name
        return path
    return status.st_dev, status.st_ino


def spare_inputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    written = set(map(identity, outputs))
    for path in inputs:
        if identity(path) in written:
            raise InputError(f"--out: this would overwrite the input '{path}'")


def replace_file(path: Path, content: bytes) -> None:
    draft = path.with_name(f".flitwise-{os.urandom(8).hex()}")
    try:
        with draft.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(path, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: Path, text: str) -> None:
    """Through a symbolic link, and straight into a device or a pipe."""
    content = text.encode(errors="replace")
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(content)
        else:
            replace_file(Path(os.path.realpath(path)), content)
    except OSError as error:
        raise OSError(f"cannot write '{path}': {error.strerror}") from error
