"""A store: folders of immutable Parquet files, each published whole and named by its digest."""

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC
from pathlib import Path
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.parquet as pq

from .errors import StoreError
from .file_systems import connect, list_folder, publish, readers, without_password
from .records import Json
from .schema import FORMAT, JSON_COLUMNS, SCHEMAS

Location: TypeAlias = str | os.PathLike[str]
_MARKER = "polygon-store.json"


class Store:
    """The store at a path or URL. With `create`, a missing or empty folder becomes one."""

    def __init__(self, url: Location, *, create: bool = False) -> None:
        self._address = os.fspath(url)
        self.url = self._hide_password(self._address)  # As messages show it.
        with self._errors_as(f"cannot open the store {self.url}"):
            self.fs, self.root = connect(self._address)
            names = [Path(path).name for path in list_folder(self.fs, self.root)]
            if _MARKER in names:
                with self._errors_as(f"cannot read {self.root}/{_MARKER}"):
                    marker = json.loads(self.fs.cat_file(f"{self.root}/{_MARKER}"))
                    self._check_format(marker["format"])
            elif names:
                raise StoreError(f"{self.url} is not a store; name a store or an empty folder")
            elif not create:
                raise StoreError(f"there is no store at {self.url}; `polygon run` makes one")
            else:
                self._publish(f"{self.root}/{_MARKER}", json.dumps({"format": FORMAT}).encode())

    def files(self, folder: str) -> list[str]:
        with self._errors_as(f"cannot list the store {self.url}"):
            paths = list_folder(self.fs, f"{self.root}/{folder}")
        return sorted(path for path in paths if path.endswith(".parquet"))

    def write(self, folder: str, run: str, groups: Sequence[pa.Table], **notes: Any) -> str:
        """Publish one file with a row group for each of `groups`, and `notes` in its footer."""
        schema = SCHEMAS[folder]
        options = {"use_dictionary": [], "write_statistics": False, "store_schema": False}
        # The other folders have few rows to a file, so these extras would only slow their reading.
        if folder == "replicates":
            options["use_dictionary"] = [
                field.name for field in schema if field.type == pa.string()
            ]
            options["write_statistics"] = True
        sink = pa.BufferOutputStream()
        with pq.ParquetWriter(sink, schema, compression="zstd", **options) as writer:
            writer.add_key_value_metadata({"polygon": json.dumps({"format": FORMAT, **notes})})
            for group in groups:
                writer.write_table(group, row_group_size=len(group))
        data = sink.getvalue().to_pybytes()
        path = f"{self.root}/{folder}/{run}-{_digest(data)}.parquet"
        self._publish(path, data)
        return path

    def append(self, folder: str, run: str, rows: Sequence[Json]) -> None:
        """Publish the rows as one file."""
        self.write(folder, run, [encode(rows, SCHEMAS[folder])])

    def open(self, path: str) -> pq.ParquetFile:
        """A file's contents, checked against the digest in its name."""
        with self._errors_as(f"cannot read {path}"):
            data = self.fs.cat_file(path)
        if _digest(data) not in Path(path).name:
            raise _damaged(self._hide_password(path))
        file = pq.ParquetFile(pa.BufferReader(data), pre_buffer=False)
        self._notes(file.metadata)
        return file

    def footer(self, path: str) -> Json:
        """The notes and the number of rows of a file, without reading the rest."""
        with self._errors_as(f"cannot read {path}"), self.fs.open(path) as stream:
            try:
                metadata = pq.read_metadata(stream)
                return self._notes(metadata) | {"rows": metadata.num_rows}
            except (ValueError, OSError, KeyError, TypeError) as error:
                raise _damaged(self._hide_password(path)) from error

    def read(self, folder: str, *, without: Sequence[str] = ()) -> pa.Table:
        schema = pa.schema([field for field in SCHEMAS[folder] if field.name not in without])

        def read_file(path: str) -> pa.Table:
            return with_columns(self.open(path).read(schema.names, use_threads=False), schema)

        parts = self.map(read_file, self.files(folder))
        empty = pa.Table.from_batches([], schema)  # `empty_table` would import pandas, slowly.
        return pa.concat_tables([empty, *parts]).combine_chunks()

    def rows(self, folder: str, *, without: Sequence[str] = ()) -> list[Json]:
        """The rows of any folder but `replicates/`, with their JSON parsed."""
        stored = self.read(folder, without=without)
        # Given a time with a zone, Arrow would import pandas, which takes longer than most queries.
        times = [chunk.view(pa.timestamp("us")) for chunk in stored["time"].chunks]
        position = stored.column_names.index("time")
        stored = stored.set_column(position, "time", pa.chunked_array(times, pa.timestamp("us")))
        return [_decode(row) for row in stored.to_pylist()]

    def map(self, function: Any, paths: Sequence[str]) -> list[Any]:
        """Apply a reader to many files, in as many threads as the file system allows."""
        with ThreadPoolExecutor(readers(self.fs)) as threads:
            return list(threads.map(function, paths))

    def _publish(self, path: str, data: bytes) -> None:
        with self._errors_as(f"cannot write to the store {self.url}"):
            publish(self.fs, path, data)

    def _hide_password(self, text: str) -> str:
        return without_password(text, self._address)

    def _notes(self, metadata: pq.FileMetaData) -> Json:
        notes: Json = json.loads(metadata.metadata[b"polygon"])
        self._check_format(notes["format"])
        return notes

    def _check_format(self, found: int) -> None:
        if found > FORMAT:
            raise StoreError(
                f"the store {self.url} has format {found}, and this Polygon reads up to "
                f"{FORMAT}; upgrade Polygon"
            )

    @contextmanager
    def _errors_as(self, action: str) -> Iterator[None]:
        """Turn any error into a StoreError whose message starts with `action`."""
        try:
            yield
        except StoreError:
            raise
        except Exception as error:  # Each file system raises errors of its own.
            message = f"{action}: {getattr(error, 'strerror', None) or error}"
            # A traceback would print the cause, and the password with it.
            cause = error if self.url == self._address else None
            raise StoreError(self._hide_password(message)) from cause


def with_columns(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """The table, with nulls for the columns that its format did not have."""
    if table.num_columns == len(schema):
        return table
    present = set(table.column_names)
    columns = [
        table[field.name] if field.name in present else pa.nulls(len(table), field.type)
        for field in schema
    ]
    return pa.table(columns, schema=schema)


def encode(rows: Sequence[Json], schema: pa.Schema) -> pa.Table:
    """The rows' values for the schema's columns, with those of JSON columns as text."""
    columns = {name: [row.get(name) for row in rows] for name in schema.names}
    for name in JSON_COLUMNS.intersection(columns):
        columns[name] = [None if value is None else json.dumps(value) for value in columns[name]]
    return pa.table(columns, schema)


def _decode(row: Json) -> Json:
    if row["time"] is not None:
        row["time"] = row["time"].replace(tzinfo=UTC)
    for name in JSON_COLUMNS.intersection(row):
        if row[name] is not None:
            row[name] = json.loads(row[name])
    return row


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:20]


def _damaged(path: str) -> StoreError:
    return StoreError(
        f"{path} is damaged or was renamed; restore it, or delete it and run again "
        "to recompute what it held"
    )
