"""Finished work, by a key that covers all that it depends on. One small file a result, so writers never meet."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

import msgspec

from hoirefine.store.disk import checksum, read_sealed, sealed, write_atomically
from hoirefine.store.files import Files


class Result(Protocol):
    @property
    def files(self) -> Sequence[str]:
        """The stored files without which the result is of no use."""


AnyResult = TypeVar("AnyResult", bound=Result)


def result_key(step: str, *inputs: object) -> str:
    """`inputs` are the step's revision, the checksums that it reads, its settings and its seed."""
    return checksum(msgspec.json.encode([step, *inputs], order="sorted"))


@dataclass(frozen=True)
class Index:
    folder: Path
    files: Files

    def get(self, key: str, cls: type[AnyResult]) -> AnyResult | None:
        """None if the work was never done, or if its record or one of its files is damaged or gone."""
        if (body := read_sealed(self._path(key))) is None:
            return None
        result = msgspec.json.decode(body, type=cls)
        return result if self.files.has(*result.files) else None

    def put(self, key: str, result: Result) -> None:
        write_atomically(self._path(key), sealed(msgspec.json.encode(result)), sync=False, root=self.folder.parent)

    def paths(self) -> Iterator[Path]:
        """Of all records."""
        return (path for path in self.folder.glob("??/[!.]*") if not path.suffix)

    def _path(self, key: str) -> Path:
        return self.folder.joinpath(key[:2], key)
