"""What can be bought."""

import functools
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from stowage import _native
from stowage._arguments import Path, path_bytes
from stowage._display import frame
from stowage.errors import InputError, bad_argument

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True)
class Offering:
    """One instance type in one place at one price. `allocatable` is in cores, bytes and units."""

    id: str
    instance_type: str
    region: str
    zone: str
    capacity_type: str
    price_per_hour: float
    available: int | None
    allocatable: dict[str, float]


class Catalog:
    """Offerings, read and indexed once for any number of calls, on any threads.

    Each source is the name of a built-in catalog, "aws" or "azure", or a folder of CSV files. Several are joined. With
    none, it is the first built-in one. A `pathlib.Path` is always a folder.
    """

    def __init__(self, *sources: Path) -> None:
        self._sources = sources or (_native.built_in_catalogs[0],)
        self._handle = _native.Catalog([_locate(source) for source in self._sources])

    def offerings(self) -> list[Offering]:
        return [Offering(*row) for row in self._handle.offerings()]

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each offering, with a column for each allocatable resource."""
        rows = self._handle.offerings()
        resources = sorted({name for row in rows for name in row[-1]})
        columns = ["id", "instance_type", "region", "zone", "capacity_type", "price_per_hour", "available", *resources]
        return frame(columns, ([*row[:-1], *(row[-1].get(name, 0.0) for name in resources)] for row in rows))

    def __repr__(self) -> str:
        return f"Catalog({', '.join(map(repr, self._sources))})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Catalog, self._sources


CatalogSource = Catalog | Path | Sequence[Path] | None


def _is_built_in(source: object) -> bool:
    return isinstance(source, str) and source in _native.built_in_catalogs


def _locate(source: Path) -> tuple[bool, bytes]:
    if not isinstance(source, str | os.PathLike):
        raise bad_argument("catalog", f"expected a name, a folder or a Catalog, found {source!r}")
    encoded = path_bytes("catalog", source)
    if not _is_built_in(source) and not os.path.isdir(source):
        name, built_in = os.fspath(source), ", ".join(_native.built_in_catalogs)
        message = f"catalog: {name!r} is neither a folder nor a built-in catalog ({built_in})"
        raise InputError(message, "NOT_FOUND", file=name, field="catalog")
    return _is_built_in(source), encoded


@functools.cache
def _built_in(*names: str) -> Catalog:
    return Catalog(*names)


def as_catalog(source: CatalogSource) -> Catalog:
    """The built-in ones are kept. A folder is read anew, as it may have changed."""
    if isinstance(source, Catalog):
        return source
    if source is None:
        source = _native.built_in_catalogs[0]
    sources = [source] if isinstance(source, str) or not isinstance(source, Sequence) else source
    if not sources:
        raise bad_argument("catalog", "the list is empty")
    return _built_in(*map(str, sources)) if all(map(_is_built_in, sources)) else Catalog(*sources)
