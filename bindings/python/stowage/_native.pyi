from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar

version: str
built_in_catalogs: list[str]

def api_versions() -> dict[str, str]: ...
def units(quantity: str, /) -> float: ...

class Catalog:
    def __init__(self, sources: Sequence[tuple[bool, bytes]], /) -> None: ...
    def offerings(self) -> list[tuple[str, str, str, str, str, float, int | None, dict[str, float]]]: ...

class Problem:
    def __init__(
        self,
        parts: Sequence[tuple[bytes, bytes | None]],
        catalog: Catalog,
        cheapest: bool,
        region: str,
        now_micros: int,
        ignore_preferences: bool,
        priority_cutoff: int | None,
        impaired_zones: Sequence[str],
        /,
    ) -> None: ...
    def warnings(self) -> list[str]: ...
    def warnings_of_missing_kinds(self) -> list[str]: ...

class Effort:
    __members__: ClassVar[Mapping[str, Effort]]

class SolveOptions:
    def __init__(
        self,
        effort: Effort,
        seed: int,
        threads: int,
        seconds: float | None,
        on_progress: Callable[[str, float, int], object] | None,
        /,
    ) -> None: ...

class Result:
    def json(self) -> str: ...
    def table(self) -> str: ...
    def html(self) -> str: ...
    def price_per_hour(self) -> float: ...
    def violations(self) -> list[tuple[str, str]]: ...

def plan(problem: Problem, options: SolveOptions, policy_costs: bool, /) -> Result: ...
def consolidate(
    problem: Problem,
    options: SolveOptions,
    ignore_budgets: bool,
    eviction_charge: float | None,
    min_saving_percent: int | None,
    /,
) -> Result: ...
def verify(problem: Problem, name: bytes, text: bytes, /) -> Result: ...
