"""The exceptions and the warning of the package."""

import re


class StowageError(Exception):
    """The base of all the package's exceptions. `code` is the library's, such as "INVALID_ARGUMENT"."""

    def __init__(self, message: str, code: str = "INTERNAL") -> None:
        super().__init__(message)
        self.code = code


class InputError(StowageError, ValueError):
    """Bad input. Each of `file`, `line`, `object` and `field` is None if the fault has none.

    An object that was given in memory has a `file` such as "objects[2]". For a bad argument, `field` is its name.
    """

    def __init__(
        self,
        message: str,
        code: str = "INVALID_ARGUMENT",
        *,
        file: str | None = None,
        line: int | None = None,
        object: str | None = None,
        field: str | None = None,
    ) -> None:
        super().__init__(message, code)
        self.file = file
        self.line = line
        self.object = object
        self.field = field


class StowageWarning(UserWarning):
    """A likely slip in the input, which the command line would print on standard error."""


def bad_argument(field: str, complaint: str) -> InputError:
    return InputError(f"{field}: {complaint}", field=field)


_BAD_INPUT = {"INVALID_ARGUMENT", "NOT_FOUND", "OUT_OF_RANGE", "UNIMPLEMENTED"}
# "web.yaml:7: Deployment default/web: spec.replicas: expected ...", of which each part may be missing.
_READ_FAULT = re.compile(
    r"(?:(?P<file>.+?):(?P<line>\d+)(?::\d+)?: )?(?:(?P<object>[A-Z]\w*(?: \S+)?): )?(?:(?P<field>[^\s\"]+): )?"
)
# "pod set default/web: replicas is -1, ...", from the checks on a whole problem.
_PROBLEM_FAULT = re.compile(
    r"(?P<object>(?:pod set|daemon set|node class|node|pool|overlay|quota|budget|policy)(?: \S+)?): (?P<field>\S+) "
)
_ITEM_FAULT = re.compile(r"(?P<field>sizes\[\d+\]): ")
# "web.yaml: cannot read it: ..."
_FILE_FAULT = re.compile(r"(?P<file>[^:]+(?::\S[^:]*)*): (?=cannot |there is no |no such |holds no |is |expected )")


def from_status(code: str, message: str) -> StowageError:
    """The exception for an error of the library, which states its places in the message."""
    if code not in _BAD_INPUT:
        return StowageError(message, code)
    found = _READ_FAULT.match(message)
    if not (found and (found["file"] or found["object"])):
        found = _PROBLEM_FAULT.match(message) or _ITEM_FAULT.match(message) or _FILE_FAULT.match(message)
    places = found.groupdict() if found else {}
    line = places.get("line")
    return InputError(
        message,
        code,
        file=places.get("file"),
        line=int(line) if line else None,
        object=places.get("object"),
        field=places.get("field"),
    )
