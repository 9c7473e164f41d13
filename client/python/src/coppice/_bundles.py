"""Fetches the files that a lease may see, and remembers the latest few sets of them."""

import hashlib
import threading

from coppice._connection import Connection
from coppice._errors import CoppiceError
from coppice.messages import Bundle, GetBundleResponse, Lease

_MOST_KEPT = 4
_lock = threading.Lock()
# By server and bundle key, the least recently used first.
_kept: dict[tuple[str, str], dict[str, bytes]] = {}


def files_of(lease: Lease, connection: Connection) -> dict[str, bytes]:
    key = (connection.server, lease.bundle_key)
    with _lock:
        files = _kept.get(key)
    if files is None:
        bundle = connection.call(GetBundleResponse, lease_token=lease.token).bundle or Bundle()
        files = {
            file.path: _fetch(connection, lease, file.hash)
            for file in bundle.files + bundle.private_files
            if not file.link
        }
    with _lock:
        _kept.pop(key, None)
        _kept[key] = files
        if len(_kept) > _MOST_KEPT:
            del _kept[next(iter(_kept))]
    return files


def _fetch(connection: Connection, lease: Lease, digest: str) -> bytes:
    data = connection.download("FetchBlob", lease_token=lease.token, hash=digest)
    if hashlib.sha256(data).hexdigest() != digest:
        raise CoppiceError(f"the blob {digest} arrived damaged", "hash_mismatch")
    return data
