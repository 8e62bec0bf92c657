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
_OBJECT = r"(?P<object>[A-Z]\w*(?: \S+(?: and \S+)?)?): "
_FIELD = r"(?P<field>[^\s\"]+): "
_LINE = r"(?P<file>.+?):(?P<line>\d+): "
# The forms in which the library states the place of a fault. The first that matches counts.
_PLACES = [
    _LINE + r'column \d+ "(?P<field>[^"]*)": ',
    _LINE + f"(?:{_OBJECT})?(?:{_FIELD})?",
    r"(?P<file>.+?): (?=cannot read it|holds no )",
    r"(?P<file>.+?\.(?:csv|json|ya?ml)): ",
    r"(?P<field>sizes\[\d+\]): ",
    r"(?P<object>(?:pod set|daemon set|node class|node|pool|overlay|quota|budget|policy)(?: \S+)?): (?P<field>\S+) ",
    f"{_OBJECT}(?:{_FIELD})?",
]


def from_status(code: str, message: str) -> StowageError:
    """The exception for an error of the library."""
    if code not in _BAD_INPUT:
        return StowageError(message, code)
    found = next(filter(None, (re.match(form, message) for form in _PLACES)), None)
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
