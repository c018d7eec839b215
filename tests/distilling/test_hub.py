"""Downloads from a hub on loopback, which can fail in the ways that the real one does."""

import hashlib
import http.server
import json
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import constants

import hilbert_tf as ht
from hilbert_tf.distilling.teacher import load_teacher

TEACHER = Path(__file__).with_name("teachers") / "bert"


class Handler(http.server.BaseHTTPRequestHandler):
    def do_HEAD(self):
        if self.server.fault == "silence":
            self.server.done.wait()
            return None
        file = TEACHER / self.path.split("/", 5)[-1]
        status, code = self.server.refusal or (200, None)
        if status == 200 and not file.is_file():
            status, code = 404, "EntryNotFound"
        body = file.read_bytes() if status == 200 else b""
        self.send_response(status)
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("Content-Length", str(len(body)))
        if code:
            self.send_header("X-Error-Code", code)
        self.end_headers()
        return body

    def do_GET(self):
        body = self.do_HEAD()
        if body and not (self.server.fault == "drop" and self.path.endswith("safetensors")):
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.fault = server.refusal = None
    server.done = threading.Event()
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    template = address + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(time, "sleep", lambda seconds: None)  # between the client's retries
    yield server
    server.done.set()
    server.shutdown()
    server.server_close()


def failure():
    with pytest.raises(ht.HilbertError) as caught:
        ht.distil("owner/tiny", ["a red apple"])
    assert "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize(
    ("status", "code", "cause"),
    [
        (503, None, "busy or down (HTTP 503)"),
        (429, None, "busy or down (HTTP 429)"),
        (401, "GatedRepo", "is gated"),
        (403, "GatedRepo", "is gated"),
        (403, None, "refused access (HTTP 403)"),
        (404, "RepoNotFound", "no model of that name"),
    ],
)
def test_a_refusal_is_given_its_true_cause(hub, status, code, cause):
    hub.refusal = status, code
    assert cause in failure()


def test_a_hub_that_never_answers_is_given_up_on(hub, monkeypatch):
    hub.fault = "silence"
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 0.05)
    monkeypatch.setattr("huggingface_hub.file_download._ETAG_RETRY_TIMEOUT", 0.05, raising=False)
    assert "Timeout" in failure()


def test_a_download_that_broke_off_succeeds_later_and_then_needs_no_network(hub, monkeypatch):
    answers = json.loads((TEACHER / "answers.json").read_text())
    hub.fault = "drop"
    assert "the download of model.safetensors broke off" in failure()
    hub.fault = None
    for offline in False, True:
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", offline)
        found = load_teacher("owner/tiny")(answers["texts"])
        np.testing.assert_allclose(found, answers["mean"], atol=1e-5)
