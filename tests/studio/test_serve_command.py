import os
import re
import signal
import socket
import subprocess
import sys

import httpx2
import pytest

from wordtone.cli import serve
from wordtone.restyling.api import SAMPLES


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal")
def test_it_serves_on_loopback_and_stops_leaving_nothing(tmp_path):
    words = [sys.executable, "-m", "wordtone", "serve", "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(words, env=os.environ | {"TMPDIR": str(tmp_path)}, **pipes) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
            data = (SAMPLES / "lake.jpg").read_bytes()
            answer = httpx2.post(f"{address}api/photos", content=data, timeout=60, trust_env=False)
        finally:
            server.send_signal(signal.SIGTERM)
        assert (server.wait(60), server.stderr.read()) == (0, "")
    assert answer.json()["width"] == 776
    assert not list(tmp_path.iterdir())


def test_a_port_in_use_gets_one_line(command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, error = command("serve", "--port", taken.getsockname()[1])
    assert (status, error.count("\n"), "choose another with --port" in error) == (1, 1, True)


def test_a_missing_extra_or_model_is_named(command, monkeypatch):
    assert "nowhere" in command("serve", "--model", "nowhere")[2]
    monkeypatch.setattr(serve, "find_spec", lambda name: None)
    assert 'pip install ".[studio]"' in command("serve")[2]
