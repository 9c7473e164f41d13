"""Turns dicts, and the dataclasses of `coppice.messages`, into protobuf's messages."""

import dataclasses
import difflib
import json
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any

from coppice._message import Message
from coppice._schema import (
    DURATION,
    TIMESTAMP,
    Descriptor,
    Wire,
    enum_words,
    is_list,
    is_map,
    python_name,
    wire_class,
)


def encode(name: str, values: Mapping[str, Any] | Message) -> Wire:
    """Raises a ValueError that starts with the path of the wrong value. None leaves one unset."""
    wire = wire_class(name)()
    _fill(wire, values, "")
    return wire


def as_mapping(value: Any) -> Any:
    """One level of a dataclass, as a dict. Anything else stays as it is."""
    if isinstance(value, Message):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return value


def as_list(value: Any) -> list[Any]:
    """A lone value stands for a list of one."""
    lone = isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable)
    return [value] if lone else list(value)


def _fill(wire: Wire, value: Any, path: str) -> None:
    descriptor = wire.DESCRIPTOR
    value = as_mapping(value)
    wire.SetInParent()
    if isinstance(value, type(wire)):
        wire.CopyFrom(value)
    elif descriptor.full_name == DURATION:
        if not isinstance(value, timedelta) and not hasattr(value, "__float__"):
            raise ValueError(f"{path}: must be seconds or a timedelta, not {value!r}")
        wire.FromTimedelta(value if isinstance(value, timedelta) else timedelta(0, float(value)))
    elif descriptor.full_name == TIMESTAMP:
        wire.FromDatetime(value)
    elif isinstance(value, Mapping):
        _fill_fields(wire, value, path)
    elif descriptor.name == "Command":
        _fill_fields(wire, {"shell" if isinstance(value, str) else "argv": value}, path)
    elif descriptor.name in ("Generator", "Selector") and isinstance(value, str):
        _fill_fields(wire, {value: {}}, path)
    elif descriptor.name in ("Model", "PythonFunction") and isinstance(value, str):
        _fill_fields(wire, {descriptor.fields[0].name: value}, path)
    else:
        raise ValueError(f"{path}: must be a dict, not {value!r}")


def _fill_fields(wire: Wire, values: Mapping[str, Any], path: str) -> None:
    fields = {python_name(field): field for field in wire.DESCRIPTOR.fields}
    for key, value in values.items():
        here = f"{path}.{key}".lstrip(".")
        if key not in fields:
            nearest = difflib.get_close_matches(str(key), fields, n=1, cutoff=0)
            raise ValueError(f"{here}: unknown key" + "".join(f"; try `{n}`" for n in nearest))
        if value is None:
            continue
        choice = fields[key].containing_oneof
        if choice is not None and (other := wire.WhichOneof(choice.name)):
            raise ValueError(f"{here}: cannot go with `{other}`")
        try:
            _set(wire, fields[key], value, here)
        except (TypeError, AttributeError, OverflowError) as error:
            raise ValueError(f"{here}: cannot be {value!r:.100}: {error}") from None


def _set(wire: Wire, field: Descriptor, value: Any, path: str) -> None:
    target = getattr(wire, field.name)
    if is_map(field):
        item_field = field.message_type.fields_by_name["value"]
        for key, item in value.items():
            if item_field.message_type is None:
                target[_valid_text(key)] = _scalar(item_field, item, f"{path}.{key}")
            else:
                _fill(target[key], item, f"{path}.{key}")
    elif is_list(field):
        for index, item in enumerate(as_list(value)):
            if field.message_type is None:
                target.append(_scalar(field, item, f"{path}[{index}]"))
            else:
                _fill(target.add(), item, f"{path}[{index}]")
    elif field.message_type is None:
        setattr(wire, field.name, _scalar(field, value, path))
    else:
        _fill(target, value, path)


def _scalar(field: Descriptor, value: Any, path: str) -> Any:
    if field.name == "extra_body" and isinstance(value, Mapping):
        return json.dumps(value)
    if field.enum_type is None:
        return _valid_text(value)
    numbers = {word: number for number, word in enum_words(field.enum_type).items()}
    if value not in numbers:
        raise ValueError(f"{path}: {value!r} is not one of {', '.join(numbers)}")
    return numbers[value]


def _valid_text(value: Any) -> Any:
    """A lone surrogate must not cost a whole answer."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else value
