"""Turns paths, dicts and the Kubernetes client's objects into a problem."""

import decimal
import json
import numbers
import os
import re
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime
from typing import Any, Literal, Protocol, TypedDict

from stowage import _native
from stowage._arguments import EPOCH, Path, integer, micros, one_of, path_bytes, text
from stowage.catalog import CatalogSource, as_catalog
from stowage.errors import InputError, StowageWarning

Policy = Literal["resilient", "cheapest"]


class KubernetesObject(Protocol):
    """A model of the `kubernetes` package, such as V1Pod or V1PodList, or an object of its dynamic client."""

    def to_dict(self) -> Any: ...


Source = Path | Mapping[str, Any] | KubernetesObject | Iterable["Source"]
# A name for messages and a text, or else a path and None.
Part = tuple[bytes, bytes | None]


class InputOptions(TypedDict, total=False):
    """The keywords of `read_problem`."""

    catalog: CatalogSource
    policy: Policy
    region: str | None
    now: datetime | str | None
    ignore_preferences: bool
    priority_cutoff: int | None
    impaired_zones: Sequence[str]


def warn(messages: Iterable[str]) -> None:
    """Warns at the nearest caller outside the package."""
    level, caller = 1, sys._getframe()
    while caller.f_back is not None and caller.f_globals.get("__package__") == __package__:
        level, caller = level + 1, caller.f_back
    for message in messages:
        warnings.warn(message, StowageWarning, stacklevel=level)


def _model_fields(model: Any) -> dict[str, Any]:
    # Its own to_dict() has Python's names, such as node_selector, which are not Kubernetes'.
    fields = {key: value for name, key in model.attribute_map.items() if (value := getattr(model, name)) is not None}
    # The client leaves these out of the items of a list, and nothing makes its users set them.
    named = re.fullmatch(r"\w*?V\d+(?:(?:alpha|beta)\d+)?([A-Z]\w*)", type(model).__name__)
    if named and "apiVersion" in model.attribute_map.values() and "metadata" in model.attribute_map:
        kind = fields.setdefault("kind", named[1])
        fields.setdefault("apiVersion", _native.api_versions().get(kind.removesuffix("List"), "v1"))
    return fields


def _plain(value: Any) -> Any:
    """What `json` is to write for a value that it does not know."""
    if isinstance(getattr(type(value), "attribute_map", None), Mapping):
        return _model_fields(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, datetime):
        # YAML and Kubernetes both take a time without a zone for UTC.
        return (value if value.tzinfo else value.replace(tzinfo=UTC)).isoformat()
    if isinstance(value, date | decimal.Decimal):
        return str(value)
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        return float(str(value)) if hasattr(value, "dtype") else float(value)  # a float32 0.1 is not 0.100000001
    for method in ("tolist", "to_dict"):
        if callable(getattr(value, method, None)):
            return getattr(value, method)()
    raise TypeError(f"a {type(value).__name__} has no form in JSON")


def to_json(name: str, value: object) -> bytes:
    try:
        return json.dumps(value, default=_plain, allow_nan=False, ensure_ascii=False).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{name}: {error}", file=name) from None


def named_text(argument: str, source: Path) -> tuple[bytes, bytes]:
    """A name for messages and a text. The source is the text if it has a line break, and else its file."""
    if isinstance(source, str) and "\n" in source:
        return argument.encode(), source.encode(errors="surrogatepass")
    path = path_bytes(argument, source)
    try:
        with open(path, "rb") as file:
            return path, file.read()
    except OSError as error:
        name = os.fspath(source)
        raise InputError(f"{name}: cannot read it: {error.strerror}", file=name) from None


def _object_text(name: str, source: Any) -> bytes:
    fields = _plain(source)
    if "api_version" in fields:
        message = f"{name}: api_version: a model's to_dict() renames its fields, so pass the model itself"
        raise InputError(message, file=name, field="api_version")
    # A folder may hold files of other things, which are skipped. An object that was handed over is meant.
    if "kind" not in fields:
        raise InputError(f"{name}: kind: is required", file=name, field="kind")
    return to_json(name, fields)


def _parts(source: Any, name: str) -> Iterator[Part]:
    if isinstance(source, str) and "\n" in source:
        yield name.encode(), source.encode(errors="surrogatepass")
    elif isinstance(source, str | os.PathLike):
        yield path_bytes(name, source), None
    elif isinstance(source, Mapping) or callable(getattr(source, "to_dict", None)):
        yield name.encode(), _object_text(name, source)
    elif isinstance(source, Iterable) and not isinstance(source, bytes | bytearray) and not hasattr(source, "read"):
        for index, item in enumerate(source):
            if item is not None:  # as yaml.safe_load_all gives for an empty document
                yield from _parts(item, f"{name}[{index}]")
    else:
        message = f"{name}: expected a path, a Kubernetes object or a list of them, found a {type(source).__name__}"
        raise InputError(message, file=name)


def read_problem(
    source: Source,
    default_now: datetime = EPOCH,
    /,
    *,
    catalog: CatalogSource = None,
    policy: Policy = "resilient",
    region: str | None = None,
    now: datetime | str | None = None,
    ignore_preferences: bool = False,
    priority_cutoff: int | None = None,
    impaired_zones: Sequence[str] = (),
) -> _native.Problem:
    """As the command line reads its INPUT. What that prints on standard error is a StowageWarning."""
    zones = [impaired_zones] if isinstance(impaired_zones, str) else impaired_zones
    problem = _native.Problem(
        list(_parts(source, "objects")),
        as_catalog(catalog)._handle,
        one_of("policy", policy, ("resilient", "cheapest")) == "cheapest",
        "" if region is None else text("region", region),
        micros("now", default_now if now is None else now),
        bool(ignore_preferences),
        None if priority_cutoff is None else integer("priority_cutoff", priority_cutoff, -(2**31), 2**31 - 1),
        [text("impaired_zones", zone) for zone in zones],
    )
    warn(problem.warnings())
    return problem
