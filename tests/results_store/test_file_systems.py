"""Stores on SFTP, served here by paramiko, and on file systems that need no server."""

import os
import shutil
import socket
import threading
import traceback
from contextlib import suppress
from pathlib import Path

import paramiko
import pytest
from command_line import rows_of
from paramiko import SFTP_NO_SUCH_FILE, SFTP_OK, SFTPAttributes
from users_code import scores

import polygon
from polygon.results_store.errors import StoreError
from polygon.results_store.store import Store

PASSWORD = "open-sesame"
RUN = {"units": "model-b", "methods": "majority", "replicates": 5}


class Login(paramiko.ServerInterface):
    def check_auth_password(self, username, password):
        return paramiko.AUTH_SUCCESSFUL if password == PASSWORD else paramiko.AUTH_FAILED

    def check_channel_request(self, kind, chanid):
        return paramiko.OPEN_SUCCEEDED


class Folder(paramiko.SFTPServerInterface):
    """Serves one folder, and notes the names that are opened for writing."""

    def __init__(self, server, root, written):
        self.root, self.written = root, written

    def local(self, path):
        return self.root / path.lstrip("/")

    def stat(self, path):
        if not self.local(path).exists():
            return SFTP_NO_SUCH_FILE
        return SFTPAttributes.from_stat(self.local(path).stat())

    def list_folder(self, path):
        if not self.local(path).exists():
            return SFTP_NO_SUCH_FILE
        return [SFTPAttributes.from_stat(p.stat(), p.name) for p in self.local(path).iterdir()]

    def open(self, path, flags, attr):
        handle = paramiko.SFTPHandle(flags)
        if flags & os.O_WRONLY:
            self.written.append(Path(path).name)
            handle.writefile = self.local(path).open("wb")
        else:
            handle.readfile = self.local(path).open("rb")
        handle.stat = lambda: self.stat(path)
        return handle

    def mkdir(self, path, attr):
        self.local(path).mkdir()
        return SFTP_OK

    def posix_rename(self, old, new):
        self.local(old).replace(self.local(new))
        return SFTP_OK


@pytest.fixture
def sftp(tmp_path, monkeypatch):
    """The server's address, its folder, and the names written there."""
    monkeypatch.setenv("HOME", str(tmp_path))  # So that the client offers no real key.
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    root, written, transports = tmp_path / "server", [], []
    root.mkdir()
    key = paramiko.ECDSAKey.generate()

    def serve(listener):
        with suppress(OSError):
            while True:
                connection = listener.accept()[0]
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                transport = paramiko.Transport(connection)
                transports.append(transport)
                transport.add_server_key(key)
                transport.set_subsystem_handler("sftp", paramiko.SFTPServer, Folder, root, written)
                transport.start_server(threading.Event(), Login())

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, args=[listener], daemon=True).start()
        yield f"127.0.0.1:{listener.getsockname()[1]}", root, written
    for transport in transports:
        transport.close()


def test_a_store_on_sftp_runs_resumes_and_publishes_whole_files(sftp):
    address, root, written = sftp
    url = f"sftp://me:{PASSWORD}@{address}/deep/results"
    found = scores(polygon.run(**RUN, store=url))
    assert found == scores(polygon.run(**RUN, store="local"))
    rows_of("run", "--unit", "model-b", "--method", "majority", "--replicates", 7, "--store", url)
    assert sorted(run["replicates"] for run in polygon.status(url)) == [42, 105]
    assert polygon.sql("select count(*) as count from replicates", url)[0]["count"] == 147
    assert polygon.leaderboard(url).rows == polygon.leaderboard(root / "deep/results").rows
    assert written and all(name.startswith(".") for name in written)
    assert not list(root.rglob(".*"))


@pytest.mark.parametrize("password", [PASSWORD, "wrong-word", "sesame@work"])
def test_no_message_or_traceback_shows_a_password(sftp, password):
    url = f"sftp://me:{password}@{sftp[0]}/absent"
    with pytest.raises(StoreError, match=r"sftp://me:\*\*\*@127") as caught:
        polygon.leaderboard(url)
    assert password not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize("url", ["memory://place/results", "file://{}/results", "local://{}/a"])
def test_file_systems_that_need_no_server(url, tmp_path):
    url = url.format(tmp_path)
    board = polygon.run(**RUN, store=url)
    polygon.run(**RUN, store=url)
    assert scores(polygon.leaderboard(url)) == scores(board)
    assert sum(run["replicates"] for run in polygon.status(url)) == 105


def test_a_zipped_store_can_be_read():
    Store("results", create=True).append("scores", "run", [{"run": "run"}])
    archive = shutil.make_archive("sent", "zip", ".", "results")
    assert [row["run"] for row in Store(f"zip://results::{archive}").rows("scores")] == ["run"]
