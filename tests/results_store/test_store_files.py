"""The store's files: what is written is read back, and nothing else passes for it."""

import json
import os
import shutil
import socket
from pathlib import Path

import duckdb
import numpy as np
import pyarrow.parquet as pq
import pytest
from command_line import refusal, rows_of
from made_up import a_failure
from moto.server import ThreadedMotoServer
from processes import Processes
from users_code import scores

import polygon
from polygon.results_store import store as store_module
from polygon.results_store.errors import StoreError
from polygon.results_store.replicates import Block, ReplicateLog, SeriesLabels
from polygon.results_store.schema import FORMAT, SCHEMAS
from polygon.results_store.store import Store

RUN = {"units": "model-b", "methods": "majority", "replicates": 5}
WORDS = "run", "--unit", "model-b", "--method", "majority", "--replicates", 5


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    return folder / "polygon-results", scores(rows_of(*WORDS, cwd=folder))


@pytest.fixture
def clean(written):
    shutil.copytree(written[0], "polygon-results")
    return written[1]


def labels(series):
    return SeriesLabels(series, "risk", 0, "unit", "method", "r1")


def test_blocks_and_failures_come_back_bit_for_bit():
    rng, expected = np.random.default_rng(0), {"a": {}, "b": {}}
    log = ReplicateLog(Store("store", create=True), "run")
    for number in rng.permutation(60):
        series, point, first = "ab"[number % 2], f"point {number % 3}", 10 * int(number)
        names = ("risk", "seconds") if series == "a" else ("seconds", "own", "other")
        values = {name: rng.normal(size=1 + number % 10) for name in names}
        block = Block(point, first, values)
        if number % 7 == 0:
            block = Block(point, first, failure=a_failure(replicate=first))
        log.add(labels(series), block)
        expected[series][point, first] = block
        if number % 11 == 0:
            log.flush()
    log.flush()

    def plain(block):
        values = {name: column.tobytes() for name, column in block.measurements.items()}
        return block.params, block.first, block.failure, values

    again = ReplicateLog(Store("store"), "reader")
    for series, blocks in expected.items():
        found = sorted(map(plain, again.blocks(series)))
        assert found == sorted(map(plain, blocks.values()))


def test_a_mended_failure_gives_way_to_its_replicate():
    log = ReplicateLog(Store("store", create=True), "run")
    failures = [Block("point", first, failure=a_failure(cause="timeout")) for first in (1, 5)]
    for block in (*failures, Block("point", 0, {"risk": np.array([0.1, 0.2])}), *failures):
        log.add(labels("a"), block)
        log.flush()
    (table,) = log.distinct_rows({"a"})
    found = sorted((row["replicate"], row["risk"]) for row in table.to_pylist())
    assert found == [(0, 0.1), (1, 0.2), (5, None)]


def test_other_tools_read_it_even_beside_a_half_written_file(clean):
    Path("polygon-results/replicates/.unfinished.tmp").write_text("half")
    assert len(pq.read_table("polygon-results/replicates")) == 105
    query = "select count(*) from 'polygon-results/replicates/*.parquet'"
    assert duckdb.connect().sql(query).fetchall() == [(105,)]
    assert polygon.status()[0]["replicates"] == 105


def flipped(data):
    return data[:40] + bytes([data[40] ^ 1]) + data[41:]


@pytest.mark.parametrize("harm", [flipped, lambda data: data[:-20], lambda data: b""])
@pytest.mark.parametrize("table", SCHEMAS)
def test_a_damaged_file_is_named_and_changes_no_score(clean, table, harm):
    path = min(Path("polygon-results", table).iterdir())
    path.write_bytes(harm(path.read_bytes()))
    readers = {"scores": polygon.leaderboard, "heartbeats": polygon.status}
    needs_it = readers.get(table, lambda: polygon.run(**RUN))
    for command in (polygon.status, needs_it):
        with pytest.raises(StoreError, match=f"{path.name} is damaged"):
            command()
    if harm is flipped:  # The remedy that the message gives.
        path.unlink()
        assert scores(polygon.run(**RUN)) == scores(polygon.leaderboard()) == clean


def test_a_newer_format_is_refused_also_in_a_file_copied_in(clean, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(store_module, "FORMAT", FORMAT + 1)
        Store("newer", create=True).append("scores", "later", [{"run": "later"}])
    assert "upgrade Polygon" in refusal(*WORDS, "--store", "newer")
    shutil.copytree("newer/scores", "polygon-results/scores", dirs_exist_ok=True)
    with pytest.raises(StoreError, match=f"has format {FORMAT + 1}"):
        polygon.leaderboard()


def test_what_is_no_store_is_refused_and_left_alone(clean):
    Path("folder").mkdir()
    Path("folder/thesis.tex").touch()
    Path("polygon-results/polygon-store.json").write_text("{")
    for place, words in {
        "folder": "is not a store",
        "folder/thesis.tex": "is not a store",
        "folder/thesis.tex/below": "Not a directory",
        "polygon-results": "cannot read .*polygon-store.json",
        "nonsense://place": "Protocol not known",
    }.items():
        with pytest.raises(StoreError, match=words):
            polygon.run(**RUN, store=place)
    assert os.listdir("folder") == ["thesis.tex"]
    assert "there is no store at missing" in refusal("leaderboard", "--store", "missing")
    assert not Path("missing").exists()


def test_an_unwritable_store_is_named_before_any_work(clean):
    shutil.rmtree("polygon-results/runs")
    os.symlink("unmounted", "polygon-results/runs")  # Permissions would not stop root.
    assert "cannot write to the store" in refusal(*WORDS, "--seed", 1)
    assert scores(polygon.leaderboard()) == clean


@pytest.fixture
def bucket(monkeypatch):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
        monkeypatch.delenv(name)
    for name, value in {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
        "AWS_EC2_METADATA_DISABLED": "true",
        **dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), "dummy"),
        **dict.fromkeys(("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"), os.devnull),
        **dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1"),
    }.items():
        monkeypatch.setenv(name, value)
    import s3fs

    s3 = s3fs.S3FileSystem(skip_instance_cache=True)
    s3.mkdir("bucket")
    yield s3
    s3.rm("bucket", recursive=True)  # Every server in this process has the same buckets.
    s3fs.S3FileSystem.clear_instance_cache()  # Its clients hold this server's port.
    server.stop()


def test_an_empty_folder_on_s3_is_empty(bucket):
    for key in ("made/", "used/", "used/thesis.tex"):
        bucket.call_s3("put_object", Bucket="bucket", Key=key, Body=b"")
    Store("s3://bucket/made/", create=True).append("scores", "run", [{"run": "run"}])
    assert [row["run"] for row in Store("s3://bucket/made").rows("scores")] == ["run"]
    with pytest.raises(StoreError, match="is not a store"):
        Store("s3://bucket/used", create=True)


def test_a_store_on_s3(bucket, written):
    url = "s3://bucket/results"
    assert scores(polygon.run(**RUN, store=url)) == written[1]
    rows_of(*WORDS, "--method", "fisher", "--store", url)  # Another client, which we must see.
    assert [run["replicates"] for run in polygon.status(url)] == [105, 105]
    assert polygon.sql("select count(*) as count from replicates", url)[0]["count"] == 210
    assert json.loads(bucket.cat("bucket/results/polygon-store.json")) == {"format": FORMAT}

    bucket.get("bucket/results", "copy", recursive=True)
    assert polygon.leaderboard("copy").rows == polygon.leaderboard(url).rows
    bucket.pipe(bucket.ls("bucket/results/scores", refresh=True)[0], b"damaged")
    with pytest.raises(StoreError, match="is damaged"):
        polygon.leaderboard(url)
    with pytest.raises(StoreError, match="cannot write to the store s3://mistyped/results"):
        polygon.run(**RUN, store="s3://mistyped/results")
    assert not bucket.exists("mistyped")


@pytest.mark.slow
def test_status_on_s3_from_another_machine(bucket, monkeypatch, tmp_path):
    """The run waits for the first worker of a cluster, so only heartbeats show that it lives."""
    store = "s3://bucket/shared"
    polygon.run("model-b:g=0.2", "majority", replicates=2, store=store)
    monkeypatch.setattr(socket, "gethostname", lambda: "elsewhere")
    with Processes(tmp_path) as processes:
        words = "run", "--unit", "model-b", "--method", "fisher", "--store", store
        run = processes.polygon(*words, "--scheduler", processes.scheduler().address)
        run.meets(lambda: "no workers yet" in run.stderr)
        assert [run["state"] for run in polygon.status(store)] == ["finished", "running"]
        run.process.terminate()
        run.ends(143)
    assert [run["state"] for run in polygon.status(store)] == ["finished", "stopped"]
