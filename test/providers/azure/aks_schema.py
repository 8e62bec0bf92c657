"""Holds the AKS machines that were sent to the stand-in against the models that Microsoft generates from its schema.

Usage: aks_schema.py URL. The SDK itself would send an unknown field or word as it is, so this walks the models.
"""

import json
import sys
import typing
import urllib.request
from collections.abc import Iterator
from enum import Enum
from typing import Any

from azure.mgmt.containerservice import models


def object_faults(value: dict[str, Any], model: Any, path: str) -> Iterator[str]:
    model({})  # the first instance works out the fields
    fields = {field._rest_name: (name, field) for name, field in model._attr_to_rest_field.items()}
    kinds = typing.get_type_hints(model, localns={"_models": models})
    for key, each in value.items():
        if key not in fields:
            yield f"{path}.{key} is unknown"
        elif "create" not in (fields[key][1]._visibility or ["create"]):
            yield f"{path}.{key} is read-only"
        else:
            yield from faults(each, kinds[fields[key][0]], f"{path}.{key}")


def faults(value: Any, kind: Any, path: str) -> Iterator[str]:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin is typing.Union:
        words = [each for each in arguments if isinstance(each, type) and issubclass(each, Enum)]
        yield from faults(value, (words or arguments)[0], path)
    elif origin in (list, dict) and type(value) is origin:
        for each in value.values() if origin is dict else value:
            yield from faults(each, arguments[-1], path + "[]")
    elif origin is None and issubclass(kind, Enum):
        if value not in [word.value for word in kind]:
            yield f"{path} has the unknown word {value}"
    elif origin is None and hasattr(kind, "as_dict") and isinstance(value, dict):
        yield from object_faults(value, kind, path)
    elif type(value) is not kind:
        yield f"{path} has the wrong type"


def main() -> None:
    wrong = {"zone": [], "zones": [1], "properties": {"priority": "Low", "resourceId": "a"}}
    assert len(list(faults(wrong, models.Machine, ""))) == 4, "the check itself is broken"
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(sys.argv[1] + "/test/calls", b"") as reply:
        bodies = [call["body"] for call in json.load(reply) if call["method"] == "PUT" and "/machines/" in call["url"]]
    found = [fault for body in bodies for fault in faults(body, models.Machine, "machine")]
    assert not found, "\n".join(found)
    print(f"{len(bodies)} machines conform")


main()
