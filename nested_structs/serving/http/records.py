"""From the body of a request to documents."""

import json
from typing import Any, NamedTuple

from nested_structs.errors import InputError
from nested_structs.formats.json_stream import TOO_DEEP, check_depth
from nested_structs.serving.http.refusal import Refusal
from nested_structs.structures import DocumentOrError
from nested_structs.structures.fields import show
from nested_structs.structures.records import from_record

_EXAMPLE = '{"text": "..."}'
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False).encode


class Records(NamedTuple):
    outcomes: list[DocumentOrError]
    is_array: bool

    def index_of(self, place: int) -> int | None:
        return place if self.is_array else None


def read_body(body: bytes, task: str, keep_going: bool = False) -> Records:
    """Unless it is to `keep_going`, the first bad record is a `Refusal`."""
    value = _parsed(body)
    if not isinstance(value, dict | list):
        expected = f"a record such as {_EXAMPLE}, or an array of them"
        raise Refusal(422, f"the body must be {expected}, not {show(value)}")
    records = Records([], isinstance(value, list))
    for place, record in enumerate(value if records.is_array else [value]):
        try:
            _check_writable(record)
            records.outcomes.append(from_record(record, task=task))
        except InputError as error:
            if not keep_going:
                raise Refusal(422, error.message, records.index_of(place)) from None
            records.outcomes.append(InputError(error.message))  # Without its traceback.
    return records


def _parsed(body: bytes) -> Any:
    try:
        return json.loads(body)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        cause = f"the body is not valid JSON: {error.msg.removesuffix(' at')} at {place}"
        if error.msg == "Extra data":
            cause += "; send several records as an array"
        elif error.pos == 0:
            cause += f"; send a record such as {_EXAMPLE}"
    except UnicodeDecodeError as error:
        cause = f"the body is not UTF-8, at byte {error.start:,}"
    except RecursionError:
        cause = TOO_DEEP
    except ValueError:
        cause = "the body has a number with too many digits"
    raise Refusal(400, cause)


def _check_writable(record: Any) -> None:
    """Python reads more than JSON in UTF-8 can hold, and the user's keys go into the answer."""
    try:
        written = _encode(record)
        written.encode()
    except UnicodeEncodeError as error:
        half = f"\\u{ord(error.object[error.start]):x}"
        raise InputError(f"{half} is half a character (a lone surrogate); remove it") from None
    except ValueError:
        raise InputError("NaN and Infinity are not JSON; write null in their place") from None
    except RecursionError:
        raise InputError(TOO_DEEP) from None
    check_depth(record, written, None)
