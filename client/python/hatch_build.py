"""Makes the package's messages from the protos: when it is built, or when this file is run.

With $COPPICE_WHEEL_PAYLOAD, a folder that deploy/package fills, the wheel carries the binary too.
"""

import keyword
import os
import re
import sysconfig
import tempfile
import textwrap
from collections.abc import Iterator
from importlib import resources
from pathlib import Path
from typing import Any

from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    EnumDescriptorProto,
    FieldDescriptorProto,
    FileDescriptorProto,
    FileDescriptorSet,
)
from grpc_tools import protoc  # type: ignore[import-untyped]
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

HERE = Path(__file__).resolve().parent
PROTOS = HERE.parents[1] / "proto"
PACKAGE = HERE / "src/coppice"

HEAD = '''"""The messages of the API, as frozen dataclasses. Generated from the protos: do not edit.

An enum is a word, a duration is seconds, and what is unset is None.
"""

from __future__ import annotations

import dataclasses
import datetime
from typing import Literal

from coppice._message import Message
'''
SCALARS = {
    FieldDescriptorProto.TYPE_BOOL: ("bool", "False"),
    FieldDescriptorProto.TYPE_BYTES: ("bytes", 'b""'),
    FieldDescriptorProto.TYPE_DOUBLE: ("float", "0.0"),
    FieldDescriptorProto.TYPE_FLOAT: ("float", "0.0"),
    FieldDescriptorProto.TYPE_STRING: ("str", '""'),
}
INTEGER = ("int", "0")
WELL_KNOWN = {
    ".google.protobuf.Any": "object",
    ".google.protobuf.Duration": "float",
    ".google.protobuf.Timestamp": "datetime.datetime",
}

# The comment above each thing of a file, by its path in the file's descriptor.
Comments = dict[tuple[int, ...], str]


def type_of(field: FieldDescriptorProto) -> str:
    if not field.type_name:
        return SCALARS.get(field.type, INTEGER)[0]
    ours = field.type_name.removeprefix(".coppice.v1.").replace(".", "")
    return WELL_KNOWN.get(field.type_name, ours)


def declaration(field: FieldDescriptorProto, owner: DescriptorProto) -> str:
    name = field.name + "_" * keyword.iskeyword(field.name)
    for entry in owner.nested_type:
        if entry.options.map_entry and field.type_name.endswith(f".{owner.name}.{entry.name}"):
            key, value = map(type_of, entry.field)
            return f"{name}: dict[{key}, {value}] = dataclasses.field(default_factory=dict)"
    if field.label == field.LABEL_REPEATED:
        return f"{name}: list[{type_of(field)}] = dataclasses.field(default_factory=list)"
    if field.type_name or field.HasField("oneof_index"):
        return f"{name}: {type_of(field)} | None = None"
    return f"{name}: {type_of(field)} = {SCALARS.get(field.type, INTEGER)[1]}"


def docstring(comment: str | None) -> Iterator[str]:
    if comment:
        yield f"    {textwrap.dedent(comment).strip()!r}"


def enum_line(enum: EnumDescriptorProto, prefix: str = "") -> str:
    start = re.sub("(?<=.)(?=[A-Z])", "_", enum.name).upper() + "_"
    words = [value.name.removeprefix(start).lower() for value in enum.value if value.number]
    return f"\n{prefix}{enum.name} = Literal{words}"


def class_lines(
    message: DescriptorProto, comments: Comments, path: tuple[int, ...], prefix: str = ""
) -> Iterator[str]:
    name = prefix + message.name
    yield from (enum_line(enum, name) for enum in message.enum_type)
    for index, nested in enumerate(message.nested_type):
        if not nested.options.map_entry:
            yield from class_lines(nested, comments, (*path, 3, index), name)
    yield "\n\n@dataclasses.dataclass(frozen=True, kw_only=True, slots=True, repr=False)"
    yield f"class {name}(Message):"
    yield from docstring(comments.get(path))
    for index, field in enumerate(message.field):
        yield f"    {declaration(field, message)}"
        yield from docstring(comments.get((*path, 2, index)))
    if not message.field:
        yield "    pass"


def file_lines(file: FileDescriptorProto) -> Iterator[str]:
    places = file.source_code_info.location
    comments = {tuple(place.path): place.leading_comments for place in places}
    yield from map(enum_line, file.enum_type)
    for index, message in enumerate(file.message_type):
        yield from class_lines(message, comments, (4, index))


def compile_protos() -> FileDescriptorSet:
    with tempfile.NamedTemporaryFile() as output:
        includes = [f"-I{PROTOS}", f"-I{resources.files('grpc_tools') / '_proto'}"]
        wanted = ["--include_imports", "--include_source_info", f"-o{output.name}"]
        sources = sorted(map(str, PROTOS.glob("coppice/v1/*.proto")))
        if protoc.main(["protoc", *includes, *wanted, *sources]) != 0:
            raise RuntimeError(f"the protos in {PROTOS} do not compile")
        return FileDescriptorSet.FromString(Path(output.name).read_bytes())


def generate() -> None:
    descriptors = compile_protos()
    lines = [HEAD]
    for file in descriptors.file:
        if file.package == "coppice.v1":
            lines += file_lines(file)
        file.ClearField("source_code_info")
    (PACKAGE / "messages.py").write_text("\n".join(lines) + "\n", encoding="utf-8")
    (PACKAGE / "descriptors.binpb").write_bytes(descriptors.SerializeToString())


def carry(payload: Path, build_data: dict[str, Any]) -> None:
    build_data["force_include"][str(payload / "bin/coppice")] = "coppice/bin/coppice"
    build_data["shared_scripts"][str(payload / "launcher.py")] = "coppice"
    build_data["extra_metadata"][str(payload / "licenses")] = "licenses"
    build_data["pure_python"] = False
    # The binary does not link to Python, so any version will do.
    build_data["tag"] = "py3-none-" + re.sub("[-.]", "_", sysconfig.get_platform())


class PackageHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # A source distribution has no protos, and holds what was made from them.
        if not (HERE / "PKG-INFO").exists():
            generate()
        if self.target_name == "wheel" and (payload := os.environ.get("COPPICE_WHEEL_PAYLOAD")):
            carry(Path(payload), build_data)


if __name__ == "__main__":
    generate()
