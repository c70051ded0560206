"""The finished points of a sweep, a file each."""

import hashlib
import json
import os
import zlib
from pathlib import Path

from .files import MIB, InputError, unpacked, write_atomically
from .runs import FORMATS, Json, read_json
from .study import Point


def content_hash(path: Path) -> str:
    """As the simulator records it: of the uncompressed bytes."""
    digest = hashlib.sha256()
    with unpacked(path) as file:
        while block := file.read(MIB):
            digest.update(block)
    return digest.hexdigest()


class Store:
    """A result is reused only for the same program and arguments, and inputs with the hashes it records."""

    def __init__(self, out: Path, program: Path, base: Path):
        self.out = out
        self.base = base
        self.program_hash = content_hash(program)
        self.hashes: dict[str, str | None] = {}
        try:
            (out / "points").mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"--out: cannot make the folder '{out}': {error.strerror}") from error

    def file_of(self, point: Point) -> str:
        # A plugin's name may come to stand for another file.
        folders = [os.environ.get("FLITWISE_RTL_PATH")] if "plugin" in point.choices else []
        identity = json.dumps([self.program_hash, point.arguments(), self.rank_files(point), *folders])
        return f"points/{hashlib.sha256(identity.encode()).hexdigest()[:32]}.json"

    def rank_files(self, point: Point) -> list[str]:
        """A trace of several ranks also changes by gaining a file, which no old result can know of."""
        if "trace" not in point.choices:
            return []
        trace = self.base / str(point.choices["trace"])
        paths = [*trace.glob("*.json*"), *(trace if trace.is_dir() else trace.parent).glob("*.et*")]
        return sorted(path.name for path in paths)

    def is_unchanged(self, name: str, recorded: str) -> bool:
        if name not in self.hashes:
            try:
                self.hashes[name] = content_hash(self.base / name)
            except (OSError, EOFError, zlib.error):
                self.hashes[name] = None
        return self.hashes[name] == recorded

    def find(self, point: Point) -> Json | None:
        # No result records the hash of a user's library of RTL.
        if "=" in f"{point.choices.get('rtl')}{point.choices.get('block')}":
            return None
        try:
            result = read_json(self.out / self.file_of(point), FORMATS)
        except InputError:
            return None
        inputs = result.get("config", {}).get("inputs", [])
        return result if all(self.is_unchanged(each["path"], each["sha256"]) for each in inputs) else None

    def keep(self, file: str, text: str) -> None:
        write_atomically(self.out / file, text)
