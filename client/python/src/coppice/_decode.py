"""Turns protobuf's messages into the dataclasses of `coppice.messages`."""

import functools
from collections.abc import Callable
from datetime import datetime, timedelta, timezone
from typing import Any

from coppice import messages
from coppice._schema import (
    DURATION,
    TIMESTAMP,
    Descriptor,
    Wire,
    enum_words,
    is_list,
    is_map,
    python_name,
)

_EPOCH = datetime.fromtimestamp(0, timezone.utc)


def decode(wire: Wire) -> Any:
    name = wire.DESCRIPTOR.full_name
    if name == DURATION:
        return wire.seconds + wire.nanos / 1e9
    if name == TIMESTAMP:
        return _EPOCH + timedelta(seconds=wire.seconds, microseconds=wire.nanos // 1000)
    values = {}
    for field, value in wire.ListFields():
        key, read = _reader(field)
        values[key] = read(value)
    return getattr(messages, name.removeprefix("coppice.v1.").replace(".", ""))(**values)


@functools.cache
def _reader(field: Descriptor) -> tuple[str, Callable[[Any], Any]]:
    key = python_name(field)
    if is_map(field):
        read = _item_reader(field.message_type.fields_by_name["value"])
        return key, lambda pairs: {name: read(pairs[name]) for name in sorted(pairs)}
    read = _item_reader(field)
    return key, (lambda items: list(map(read, items))) if is_list(field) else read


def _item_reader(field: Descriptor) -> Callable[[Any], Any]:
    if field.enum_type is not None:
        words = enum_words(field.enum_type)
        # A newer daemon may send a value that has no word here.
        return lambda number: words.get(number, str(number)) if number else None
    return decode if field.message_type is not None else lambda value: value
