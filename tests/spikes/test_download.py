"""Sessions by id. Every request goes to a server that the test runs on loopback."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from spike_files import UNITS, write_nwb

from tensift import InputError, read_spikes
from tensift.spikes.read import download
from tensift.spikes.read.inputs import input_files
from tensift.spikes.settings import ReadSettings

SESSION = 123456789


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        asked = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
        server.asked.append(asked)
        first, size = asked if server.resumes else 0, len(server.content)
        if str(SESSION) not in self.path:
            return self.send_error(404)
        self.send_response(416 if first >= size else 206 if server.resumes else 200)
        span = "*" if first >= size else f"{first}-{size - 1}"
        self.send_header("Content-Range", f"bytes {span}/{size}")
        self.send_header("Content-Length", str(max(size - first, 0)))
        self.end_headers()
        self.wfile.write(server.content[first : min(server.ends_at, first + server.most)])
        if server.stalls:
            server.done.wait(5)

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.content = write_nwb(tmp_path / "served.nwb").read_bytes()
        server.most = server.ends_at = len(server.content)
        server.asked, server.resumes, server.stalls, server.done = (
            [],
            True,
            False,
            threading.Event(),
        )
        monkeypatch.setattr(
            download, "SESSION_URL", f"http://127.0.0.1:{server.server_port}/{{id}}"
        )
        monkeypatch.setattr(download, "CHUNK_BYTES", 1000)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.done.set()
        server.shutdown()


def test_a_session_is_downloaded_only_on_request_and_once(server, tmp_path):
    with pytest.raises(InputError, match="--download"):
        read_spikes(SESSION, allen_cache=tmp_path)
    assert server.asked == []
    for wanted in (True, True, False):
        assert list(read_spikes(SESSION, allen_cache=tmp_path, download=wanted).units) == UNITS
    assert server.asked == [0]
    settings = ReadSettings(input=str(SESSION), allen_cache=str(tmp_path))
    assert input_files(settings) == [tmp_path / f"session_{SESSION}" / f"session_{SESSION}.nwb"]


def test_a_dropped_connection_resumes(server, tmp_path):
    server.most = 5000
    assert download.fetch_session(SESSION, tmp_path).read_bytes() == server.content
    assert server.asked == list(range(0, len(server.content), 5000))


@pytest.mark.parametrize("resumes", [True, False])
def test_a_short_file_never_passes_and_the_next_run_finishes_it(server, tmp_path, resumes):
    server.ends_at, server.resumes = 8000, resumes
    with pytest.raises(InputError, match="stopped after 8,000 bytes"):
        download.fetch_session(SESSION, tmp_path)
    assert not list(tmp_path.glob("*/*.nwb"))
    server.ends_at = len(server.content)
    assert download.fetch_session(SESSION, tmp_path).read_bytes() == server.content
    assert server.asked[-1] == 8000


@pytest.mark.parametrize("surplus", [b"", b"stale"])
def test_a_part_that_is_whole_or_too_long(server, tmp_path, surplus):
    (tmp_path / "a.nwb.part").write_bytes(server.content + surplus)
    download.download(download.SESSION_URL.format(id=SESSION), tmp_path / "a.nwb")
    assert (tmp_path / "a.nwb").read_bytes() == server.content


def test_a_stalled_server_times_out(server, tmp_path):
    server.ends_at, server.stalls = 0, True
    with pytest.raises(InputError, match="timed out"):
        download.download(download.SESSION_URL.format(id=SESSION), tmp_path / "a.nwb", 0.05)


def test_an_unknown_id_and_a_wrong_file(server, tmp_path):
    with pytest.raises(InputError, match="session's id"):
        download.fetch_session(SESSION + 1, tmp_path)
    server.content = b"<html>Please log in</html>"
    with pytest.raises(InputError, match="not an NWB file"):
        download.fetch_session(SESSION, tmp_path)
