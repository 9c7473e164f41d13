"""A problem made from Python values, with its files."""

import dataclasses
import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from coppice._connection import Connection
from coppice._decode import decode
from coppice._encode import as_list, as_mapping, encode
from coppice._schema import DURATION, Descriptor, Wire, enum_words, is_list, is_map, wire_class
from coppice.messages import FindMissingBlobsResponse

StrPath = str | os.PathLike[str]
# Text or bytes are the content itself. A path is read.
Content = str | bytes | os.PathLike[str]

_CHUNK_BYTES = 1 << 20
_SUFFIXES = {"text": ".txt", "json": ".json", "patch": ".patch"}


@dataclasses.dataclass
class Definition:
    problem: Wire
    files: dict[str, bytes]

    def upload(self, connection: Connection) -> None:
        """Sends the files that the daemon lacks."""
        blobs = {file.hash: self.files[file.path] for file in self.problem.files}
        for digest in connection.call(FindMissingBlobsResponse, hashes=list(blobs)).hashes:
            _upload(connection, digest, blobs[digest])

    def write(self, folder: Path) -> None:
        """As a problem folder, for the binary to read."""
        for file in self.problem.files:
            path = folder / file.path
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(self.files[file.path])
            path.chmod(0o755 if file.executable else 0o644)
        keys = {"generators": [], **_file_form(self.problem)}
        keys.pop("files", None)
        # JSON is YAML, but for its surrogate pairs.
        text = json.dumps(keys, indent=1, ensure_ascii=False)
        (folder / "problem.yaml").write_text(text, encoding="utf-8")


def define(
    settings: Mapping[str, Any],
    seeds: Content | Iterable[Content],
    files: Mapping[str, Content],
    *,
    candidates: int | None,
    max_cost: float | None,
    model: str | None,
    policy: str | None,
    random_seed: int | None,
) -> Definition:
    """The last five stand for the flags of the command line."""
    problem = encode("Problem", settings)
    limited = candidates is not None or max_cost is not None
    flagged = {
        "budget": {"candidates": candidates, "cost_usd": max_cost} if limited else None,
        "search": {"policy": policy, "seed": random_seed},
    }
    problem.MergeFrom(encode("Problem", flagged))
    if model is not None:
        problem.generators.add().model.name = model
    elif settings.get("generators") is None:
        problem.generators.add().mutate.SetInParent()

    sources = dict(files)
    kind = as_mapping(settings.get("candidate") or {}).get("kind")
    for number, seed in enumerate(as_list(seeds), 1):
        own = Path(seed).suffix if isinstance(seed, os.PathLike) else ""
        path = f"seed-{number}{problem.candidate.suffix or own or _SUFFIXES.get(kind, '.py')}"
        if path in sources:
            raise ValueError(f"files: `{path}` is the name of a seed")
        sources[path] = seed
        problem.candidate.seeds.append(path)

    contents = {}
    for path, source in sorted(sources.items()):
        if path == "problem.yaml" or os.path.isabs(path) or ".." in path.split("/"):
            raise ValueError(f"files: `{path}` cannot be a path within the problem")
        data = contents[path] = _read(source)
        problem.files.add(
            path=path,
            hash=hashlib.sha256(data).hexdigest(),
            executable=isinstance(source, os.PathLike) and os.access(source, os.X_OK),
        )
    return Definition(problem, contents)


def _read(content: Content) -> bytes:
    if isinstance(content, str):
        return content.encode()
    return content if isinstance(content, bytes) else Path(content).read_bytes()


def _upload(connection: Connection, digest: str, data: bytes) -> None:
    def chunks() -> Iterator[Wire]:
        for start in range(0, max(len(data), 1), _CHUNK_BYTES):
            part = data[start : start + _CHUNK_BYTES]
            yield wire_class("UploadBlobRequest")(hash=digest, data=part)

    connection.retry(lambda: connection.send("UploadBlob", chunks(), timeout=None))


def _file_form(wire: Wire) -> Any:
    if wire.DESCRIPTOR.full_name == DURATION:
        return decode(wire)
    if wire.DESCRIPTOR.name == "Command":
        return wire.shell or list(wire.argv)
    return {
        field.name.removesuffix("_bytes"): _field_form(field, value)
        for field, value in wire.ListFields()
    }


def _field_form(field: Descriptor, value: Any) -> Any:
    def form(item: Any) -> Any:
        if field.enum_type is not None:
            return enum_words(field.enum_type)[item]
        return _file_form(item) if hasattr(item, "ListFields") else item

    if is_map(field):
        return {key: form(item) for key, item in value.items()}
    return list(map(form, value)) if is_list(field) else form(value)
