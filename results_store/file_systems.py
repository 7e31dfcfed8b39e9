"""What a store needs of a file system: to open it, list a folder and publish a file whole."""

import os
import re
import uuid
import weakref
from pathlib import Path
from typing import Any

import fsspec
from fsspec.implementations.local import LocalFileSystem

_PASSWORD = re.compile(r"(://[^/:]*:)(.*)@", re.DOTALL)


def connect(url: str) -> tuple[Any, str]:
    """The file system of a URL, and the path in it."""
    if not url.startswith(("sftp://", "ssh://")):
        fs, root = fsspec.url_to_fs(url)
        return fs, root
    # A connection that fsspec kept from an earlier command may have dropped since.
    fs, root = fsspec.url_to_fs(url, skip_instance_cache=True)
    weakref.finalize(fs, fs.client.close)
    return fs, root.rstrip("/")


def readers(fs: Any) -> int:
    """How many threads may read at once. One connection, as for SFTP, serves only one."""
    if isinstance(fs, LocalFileSystem):
        return 2
    return 16 if fs.async_impl else 1


def list_folder(fs: Any, folder: str) -> list[str]:
    """The paths in a folder, but for hidden files and the key by which S3 marks a folder."""
    fs.invalidate_cache()  # A cached listing would hide what another run has written.
    try:
        paths = fs.ls(folder, detail=False)
    except FileNotFoundError:
        return []
    return [p for p in paths if p != f"{folder}/" and not Path(p).name.startswith(".")]


def publish(fs: Any, path: str, data: bytes) -> None:
    """Write a file so that no reader ever sees a part of it."""
    folder = path.rpartition("/")[0]
    if fs.async_impl:  # An object store shows an object only once it is whole.
        try:
            fs.pipe_file(path, data)
        except FileNotFoundError:  # Making the parents would create a mistyped bucket.
            fs.mkdir(folder, create_parents=False)
            fs.pipe_file(path, data)
        return
    temporary = f"{folder}/.{uuid.uuid4().hex}.tmp"  # Other tools skip this name too.
    fs.makedirs(folder, exist_ok=True)
    try:
        if isinstance(fs, LocalFileSystem):
            _write_to_disk(temporary, data)
        else:
            fs.pipe_file(temporary, data)
        fs.mv(temporary, path)
    except BaseException:
        if fs.exists(temporary):
            fs.rm_file(temporary)
        raise


def _write_to_disk(path: str, data: bytes) -> None:
    with open(path, "wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def without_password(text: str, url: str) -> str:
    """A message with the URL's password hidden, also where a parser has cut it in pieces."""
    found = _PASSWORD.search(url)
    if not found:
        return text
    password = found[2]
    text = text.replace(f":{password}@", ":***@")
    for piece in filter(None, [password, *re.split(r"[/?#@:\[\]]", password)]):
        text = re.sub(rf"(?<![\w.]){re.escape(piece)}(?!\w)", "***", text)
    return text
