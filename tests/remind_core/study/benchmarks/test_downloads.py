"""Downloads, from a mirror on loopback. The real addresses are never contacted."""

import gzip
import io
import json
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from exerscope_core.context.user_folders import cache_folder
from exerscope_core.errors import InputError
from remind_core.study.benchmarks import BenchmarkReader
from remind_core.study.benchmarks.downloads import HOMES
from remind_core.study.config import BenchmarkConfig
from tests.support.study import doubling_rows


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        body, status, headers = self.server.files.get(self.path, (b"", 404, {}))
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(monkeypatch):
    def serve(url, body, status=200, headers=None):
        server.files[url.removeprefix("https:/")] = body, status, headers or {}

    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.files, server.asked, server.serve = {}, [], serve
        monkeypatch.setenv("REMIND_DATA_MIRROR", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def read(name, **settings):
    problems = BenchmarkReader(BenchmarkConfig(dataset=name, **settings), print)
    return [(problem.dataset, problem.id) for problem in problems]


def test_a_name_is_downloaded_once_through_a_redirect(mirror):
    row = {"task_id": "t/0", "prompt": "def f():\n", "entry_point": "f", "test": "pass"}
    mirror.serve(HOMES["humaneval"], b"", 302, {"Location": "/moved"})
    mirror.serve("/moved", gzip.compress(lines([row])))
    assert read("humaneval") == read("HumanEval") == [("humaneval", "t/0")]
    assert len(mirror.asked) == 2


@pytest.mark.parametrize(
    ("status", "headers"),
    [(503, {}), (200, {"Content-Length": 10**6}), (200, {"Content-Type": "text/html"})],
)
def test_a_failed_download_leaves_nothing_in_the_cache(mirror, status, headers):
    mirror.serve(HOMES["cruxeval"], lines(doubling_rows(1)), status, headers)
    with pytest.raises(InputError, match="Cannot download"):
        read("cruxeval")
    mirror.serve(HOMES["cruxeval"], lines(doubling_rows(2)))
    assert read("cruxeval") == [("cruxeval", "p0"), ("cruxeval", "p1")]


def test_a_release_downloads_only_its_own_files(mirror):
    for name in ("test", "test2"):
        row = {"question_id": name, "question_content": "?", "public_test_cases": "[]"}
        mirror.serve(f"{HOMES['livecodebench']}/{name}.jsonl", lines([row]))
    assert [name for _, name in read("livecodebench", release="release_v2")] == ["test", "test2"]


def test_pages_of_rows_are_joined(mirror):
    rows = doubling_rows(130)
    for offset in (0, 100):
        page = {"rows": [{"row": row} for row in rows[offset:][:100]], "num_rows_total": 130}
        url = f"{HOMES['livecodebench-execution']}&offset={offset}&length=100"
        mirror.serve(url, json.dumps(page).encode())
    assert len(read("livecodebench-execution")) == 130


def test_only_the_named_set_is_taken_from_an_archive(mirror):
    files = {"main.py": b"print(input())", "input.txt": b"1", "output.txt": b"1"}
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        for folder in ("Avatar/one", "Avatar/..", "classeval/two"):
            for name, content in files.items():
                member = tarfile.TarInfo(f"repository/dataset/{folder}/{name}")
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))
    mirror.serve(HOMES["avatar"], archive.getvalue())
    assert read("avatar") == [("avatar", "one")]
    assert [path.parent.name for path in cache_folder().rglob("main.py")] == ["one"]
