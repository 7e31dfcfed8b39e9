"""Runs on clusters that Dask's own commands started, in folders without the client's files."""

import datetime
import os
import socket
import sys
from pathlib import Path

import numpy as np
import pytest
from command_line import polygon_cli, refusal, rows_of, write
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from distributed import Client
from processes import Processes, all_end
from users_code import install, scores

import polygon
from polygon.workers import connecting, roster
from polygon.workers.errors import ClusterError

pytestmark = pytest.mark.slow

UNIT = "model-b:g=0.2"
SMALL = "run", "--unit", UNIT, "--method", "fisher", "--replicates", 20


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A long-lived scheduler. One worker has a nanny, the other two threads."""
    folder = tmp_path_factory.mktemp("cluster")
    (folder / "site").mkdir()
    path = os.pathsep.join([str(folder / "site"), *filter(None, [os.getenv("PYTHONPATH")])])
    with Processes(folder) as processes:
        scheduler = processes.scheduler()
        scheduler.site = folder / "site"
        scheduler.workers = [
            processes.worker(scheduler, env={"PYTHONPATH": path}, **options)
            for options in ({"nanny": True}, {"threads": 2})
        ]
        yield scheduler


@pytest.fixture
def client(cluster):
    with Client(cluster.address, set_as_default=False) as client:
        yield client


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    return scores(rows_of(*SMALL, cwd=tmp_path_factory.mktemp("embedded")))


def test_faults_cost_no_worker_and_leave_no_process(cluster, client, embedded):
    import ctypes

    polygon.register("segfaults", lambda X, y: ctypes.string_at(0), kind="classification")
    polygon.register("exits", lambda X, y: os._exit(1), kind="classification")
    before, family = client.run(os.getpid), [p for w in cluster.workers for p in w.family()]
    board = polygon.run(UNIT, ["segfaults", "exits", "fisher"], replicates=20, client=client)
    assert scores(board.rows[:1]) == embedded
    assert [failure["cause"] for failure in board.failures] == ["exit", "crash"]
    assert client.run(os.getpid) == before  # And the client is still the user's to use.
    assert all_end({p for worker in cluster.workers for p in worker.family()} - {*family})


def test_an_edited_helper_is_never_stale_on_a_long_lived_cluster(cluster):
    write(
        "mine.py",
        """
        import polygon

        @polygon.register("mine", kind="regression")
        def mine(X, y):
            from kit.rules import constant
            return constant()

        @polygon.unit("zero", kind="regression", dim=1)
        def zero(X):
            return 0 * X[:, 0]
        """,
    )
    write("kit/__init__.py", "")
    write("kit/rules.py", "from . import level\nconstant = lambda: lambda X: 0 * X[:, 0] + level.C")
    words = "run", "--load", "mine.py", "--unit", "zero", "--method", "mine", "--replicates", 9
    for level in (2, 3):
        write("kit/level.py", f"C = {level}")
        (row,) = rows_of(*words, "--scheduler", cluster.address)
        assert row["score"] == pytest.approx(level**2)


def test_a_worker_without_the_clients_package_is_named(cluster, monkeypatch):
    monkeypatch.setattr(roster, "FIRST_TRIAL_SECONDS", 0.01)
    source = "def fit(X, y): return lambda Z: Z[:, 0] > 0.5"
    install("site", "rare_package", "2.0", source)
    sys.path.insert(0, str(Path("site").resolve()))
    polygon.register("rare", __import__("rare_package").fit, kind="classification")

    def run():
        return polygon.run(UNIT, "rare", replicates=2, scheduler=cluster.address)

    with pytest.raises(ClusterError, match=r"worker at tcp://127.0.0.1:\d+ lacks rare-package"):
        run()
    install(cluster.site, "rare_package", "1.0", source)
    with pytest.raises(ClusterError, match=r"has rare-package at 1.0, but this client has 2.0"):
        run()
    install(cluster.site, "rare_package", "2.0", source.replace("0.5", "0.7"))
    with pytest.raises(ClusterError, match="has the source of rare_package at"):
        run()
    assert polygon.leaderboard()[0]["status"] == "incomplete"
    install(cluster.site, "rare_package", "2.0", source)
    assert run()[0]["status"] == "ok"


def test_a_large_shipment_reaches_each_worker_once_and_all_of_them_work(cluster, client, tmp_path):
    weights = np.random.default_rng(0).random(2_000_000)

    @polygon.register("large", kind="classification")
    def large(X, y):
        import time

        (tmp_path / f"{os.getppid()}.pool").touch()
        time.sleep(0.03)
        return lambda Z: Z[:, 0] > weights[0]

    def received(dask_worker):
        return sum(log["total"] > 1e7 for log in dask_worker.transfer_incoming_log)

    assert not polygon.run(UNIT, "large", replicates=200, client=client).failed
    assert len(list(tmp_path.glob("*.pool"))) == 2
    assert sorted(client.run(received).values()) == [0, 1]  # The other had it from the scheduler.


def test_an_unreachable_scheduler_is_named_and_leaves_no_record(monkeypatch):
    monkeypatch.setattr(connecting, "CONNECT_SECONDS", 0.5)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unanswered.getsockname()[1]}"
        with pytest.raises(ClusterError, match=f"cannot reach the scheduler at {address}"):
            polygon.run(UNIT, "fisher", scheduler=address)
    assert len(polygon.status()) == 0
    assert "cannot reach the scheduler" in refusal(*SMALL, "--scheduler", "nonsense://127.0.0.1")


def test_a_client_that_is_closed_or_no_client_is_refused(client):
    client.close()
    for given in (client, "tcp://127.0.0.1"):
        with pytest.raises(ClusterError, match="client= takes a running"):
            polygon.run(UNIT, "fisher", client=given)


def test_encryption_without_certificates_is_named():
    env = os.environ | {"DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION": "True"}
    stderr = polygon_cli(*SMALL, env=env, code=2).stderr
    assert "TLS certificates" in stderr and "Traceback" not in stderr


def certify(path):
    """A key and its self-signed certificate, in one file."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=polygon-test"), datetime.timedelta(1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    pem, form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    secret = key.private_bytes(pem, form, serialization.NoEncryption())
    path.write_bytes(secret + builder.sign(key, hashes.SHA256()).public_bytes(pem))
    return path


def test_tls_by_dasks_configuration_and_a_worker_without_polygon(tmp_path, embedded):
    pem = certify(tmp_path / "cluster.pem")
    roles = ", ".join(f"{role}: {{cert: {pem}}}" for role in ("scheduler", "worker", "client"))
    comm = f"require-encryption: true, default-scheme: tls, tls: {{ca-file: {pem}, {roles}}}"
    env = {"DASK_CONFIG": str(write(tmp_path / "tls.yaml", f"distributed: {{comm: {{{comm}}}}}"))}
    bare = "--preload", "import sys; sys.modules['polygon'] = None"
    with Processes(tmp_path) as processes:
        scheduler = processes.scheduler("--protocol", "tls", *bare, env=env)
        words = *SMALL, "--scheduler", scheduler.address
        assert scheduler.address.startswith("tls://")
        assert "TLS" in refusal(*words)

        worker = processes.worker(scheduler, *bare, env=env)
        run = processes.polygon(*words, env=env)
        run.ends(2)
        assert "lacks polygon" in run.stderr and "Traceback" not in run.stderr
        worker.kill()

        processes.worker(scheduler, env=env)
        assert scores(processes.polygon(*words, env=env).rows()) == embedded
        # The embedded cluster must work under the same configuration.
        assert scores(processes.polygon(*SMALL, "--store", "own", env=env).rows()) == embedded
