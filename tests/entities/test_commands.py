import bz2
import hashlib
import re
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from streamproc.entities.kb.knowledge_base import KnowledgeBase
from streamproc.entities.kb.storage import FILE_NAME
from streamproc.errors import StreamprocError
from streamproc.services import downloads
from streamproc.services.wikimedia import download_wikipedia
from tests.entities.dumps import GERMAN_WIKIPEDIA
from tests.running import records, write_records

DUMP = bz2.compress(GERMAN_WIKIPEDIA)
PATH = "/dewiki/latest/dewiki-latest-pages-articles.xml.bz2"


class Mirror(BaseHTTPRequestHandler):
    """Serves the dump after the server's `faults`: a status, "cut", or "changed" (and cut)."""

    def do_GET(self):
        fault = self.server.faults.pop(0) if self.server.faults else None
        self.server.ranges.append(self.headers["Range"])
        self.server.agents.add(self.headers["User-Agent"])
        if self.path not in self.server.files or isinstance(fault, int):
            self.send_error(fault or 404)
            return
        version, content = (
            ('"old"', DUMP[::-1]) if fault == "changed" else ('"new"', self.server.files[self.path])
        )
        resumes = self.headers["If-Range"] == version
        body = content[int(self.headers["Range"][6:-1]) :] if resumes else content
        self.send_response(206 if resumes else 200)
        self.send_header("ETag", version)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:100] if fault else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(downloads, "_PAUSE", lambda state: 0)
    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.faults, server.ranges, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
        server.files, server.agents = {PATH: DUMP}, set()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_one_command_downloads_a_wikipedia_and_builds_from_it(streamproc, mirror, tmp_path):
    done = streamproc("kb", "download", "de", "--mirror", mirror.url, "-o", "kb")
    assert "4 entities" in done.stderr
    assert [path.name for path in (tmp_path / "kb").iterdir()] == [FILE_NAME]
    assert KnowledgeBase(tmp_path / "kb").language == "de"

    post = '{"text": "Von Köln aus durch die ganze Bundesrepublik"}'
    [links] = records(streamproc("link", "-", "--kb", "kb", input=post).stdout)
    assert [mention["entity"] for mention in links["mentions"]] == ["Köln", "Deutschland"]


@pytest.mark.parametrize(
    ("faults", "last_range"),
    [(["cut", 503, "cut"], "bytes=200-"), (["changed"], "bytes=100-"), ([429, 500], None)],
)
def test_a_download_outlasts_faults(mirror, tmp_path, faults, last_range):
    mirror.faults += faults
    downloads.download(mirror.url + PATH, tmp_path / "dump")
    assert (tmp_path / "dump").read_bytes() == DUMP
    assert mirror.ranges[-1] == last_range


@pytest.mark.parametrize(("status", "tries"), [(404, 1), (503, 4)])
def test_a_download_gives_up_with_the_cause(mirror, tmp_path, status, tries):
    mirror.faults += [status] * 10
    with pytest.raises(StreamprocError, match=f"HTTP {status}"):
        downloads.download(mirror.url + PATH, tmp_path / "dump")
    assert len(mirror.ranges) == tries


def test_a_monthly_export_serves_once_the_classic_dump_is_gone(mirror, tmp_path):
    month = (datetime.now(UTC).replace(day=1) - timedelta(days=1)).strftime("%Y-%m-01")
    export = f"/other/mediawiki_content_current/dewiki/{month}/xml/bzip2"
    parts = {f"dewiki-{month}-p{n}p{n}.xml.bz2": DUMP * n for n in (1, 2)}
    sums = "".join(f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in parts.items())
    mirror.files = {f"{export}/{n}": v for n, v in {**parts, "SHA256SUMS": sums.encode()}.items()}
    arguments = ("de", mirror.url, tmp_path, lambda done, total: None, "me@example.org")
    assert {path.name: path.read_bytes() for path in download_wikipedia(*arguments)} == parts
    [agent] = mirror.agents
    assert re.fullmatch(r"streamproc/\S+ \(me@example.org\)", agent)

    mirror.files[f"{export}/{min(parts)}"] = b"damaged"
    with pytest.raises(StreamprocError, match="checksum"):
        download_wikipedia(*arguments)


@pytest.mark.parametrize(
    ("edition", "faults", "said"), [("de", [403], "--contact"), ("xx", [], "404")]
)
def test_a_refused_or_missing_wikipedia_says_why(mirror, tmp_path, edition, faults, said):
    mirror.faults += faults
    with pytest.raises(StreamprocError, match=said):
        download_wikipedia(edition, mirror.url, tmp_path, lambda done, total: None)


def test_a_users_own_tables_are_built_and_linked_against(streamproc, tmp_path):
    (tmp_path / "names.csv").write_text("alias,entity\nzorblax,Zorblax 9 (blender)\n")
    (tmp_path / "ties.csv").write_text("subject,object\nZorblax 9 (blender),Quillon Works\n")
    streamproc("kb", "build", "names.csv", "ties.csv", "-o", "kb")
    posts = [
        {"id": 1, "text": "my zorblax broke, thanks quillon works", "shop": "north"},
        {"id": 2, "text": "what a day", "shop": "south"},
        {"id": "1", "status": "deleted"},
    ]
    write_records(tmp_path / "posts.jsonl", posts)
    streamproc("link", "posts.jsonl", "--kb", "kb", "--keep", "shop", "-o", "links.jsonl")

    first, second, deletion = records((tmp_path / "links.jsonl").read_text())
    assert [(m["start"], m["end"], m["text"], m["entity"]) for m in first["mentions"]] == [
        (3, 10, "zorblax", "Zorblax 9 (blender)"),
        (25, 38, "quillon works", "Quillon Works"),
    ]
    assert second == {"id": "2", "mentions": [], "fields": {"shop": "south"}}
    assert deletion == posts[2]


def test_link_takes_the_papers_methods(streamproc, demo_kb):
    post = '{"text": "a jaguar in peru, then london"}'
    done = streamproc("link", "-", "--kb", demo_kb, "--method", "depth1", input=post)
    assert [m["entity"] for m in records(done.stdout)[0]["mentions"]] == ["Jaguar", "Peru"]
