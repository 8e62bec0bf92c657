"""Results as data frames, and as a report in a notebook."""

import html
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    import pandas


def frame(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> "pandas.DataFrame":
    """It has its columns even if it has no rows."""
    try:
        import pandas
    except ImportError as error:
        raise ImportError("a data frame needs pandas: pip install pandas") from error
    return pandas.DataFrame(list(rows), columns=list(columns))


def iframe(page: str) -> str:
    """The page runs its scripts in an origin of its own, so it and the notebook cannot reach each other."""
    style = "width: 100%; height: 640px; border: 0"
    return (
        f'<iframe title="Stowage report" sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(page)}"></iframe>'
    )


class Writer(Protocol):
    def table(self) -> str: ...
    def html(self) -> str: ...


class _Written:
    """What is left of a Writer once it is pickled."""

    def __init__(self, table: str, page: str) -> None:
        self._table = table
        self._page = page

    def table(self) -> str:
        return self._table

    def html(self) -> str:
        return self._page


class Reported:
    """A result with a report. The library keeps the problem behind it, and draws the report only when asked."""

    _writer: Writer | None = None

    def _attach(self, writer: Writer) -> None:
        object.__setattr__(self, "_writer", writer)

    def to_html(self) -> str:
        """The page that `-o html` writes. It needs no network."""
        if self._writer is None:
            raise ValueError("this was made or changed outside Stowage, so it has no report; verify() gives it one")
        return self._writer.html()

    def _repr_html_(self) -> str | None:
        return None if self._writer is None else iframe(self.to_html())

    def __getstate__(self) -> dict[str, Any]:
        # So that a result can come back from another process.
        if self._writer is None:
            return vars(self)
        return {**vars(self), "_writer": _Written(self._writer.table(), self._writer.html())}
