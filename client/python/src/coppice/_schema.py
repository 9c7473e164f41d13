"""The API's descriptors, in a pool of their own, so that they clash with no one's stubs."""

import functools
import keyword
import re
from importlib import resources
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

# Protobuf's messages and descriptors. Their classes exist only at run time.
Wire = Any
Descriptor = Any

DURATION = "google.protobuf.Duration"
TIMESTAMP = "google.protobuf.Timestamp"

_pool: Any = descriptor_pool.DescriptorPool()
for _file in descriptor_pb2.FileDescriptorSet.FromString(
    (resources.files("coppice") / "descriptors.binpb").read_bytes()
).file:
    _pool.Add(_file)

METHODS: dict[str, Descriptor] = {
    method.name: method
    for service in ("AdminService", "SearchService", "ViewService", "WorkerService")
    for method in _pool.FindServiceByName(f"coppice.v1.{service}").methods
}


@functools.cache
def wire_class(name: str) -> Any:
    return message_factory.GetMessageClass(_pool.FindMessageTypeByName(f"coppice.v1.{name}"))


@functools.cache
def enum_words(enum: Descriptor) -> dict[int, str]:
    """As `passed` for CANDIDATE_STATUS_PASSED. The unspecified value has no word."""
    start = re.sub("(?<=.)(?=[A-Z])", "_", enum.name).upper() + "_"
    return {v.number: v.name.removeprefix(start).lower() for v in enum.values if v.number}


def python_name(field: Descriptor) -> str:
    return str(field.name) + "_" * keyword.iskeyword(field.name)


def is_list(field: Descriptor) -> bool:
    # Protobuf 7 has only the first, and protobuf 5 only the second.
    if hasattr(field, "is_repeated"):
        return bool(field.is_repeated)
    return bool(field.label == field.LABEL_REPEATED)


def is_map(field: Descriptor) -> bool:
    return field.message_type is not None and field.message_type.GetOptions().map_entry
