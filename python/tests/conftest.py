import signal
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_interrupts():
    # A shell starts a background job with SIGINT ignored. The tests that stop an endless job
    # with that signal would then run until memory is full.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def binary():
    subprocess.run(["cargo", "build", "--quiet", "--locked"], cwd=ROOT, check=True)
    return ROOT / "target/debug/minebatch"


@pytest.fixture
def run(binary, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0, stdin=None):
        done = subprocess.run([binary, *line.split()], input=stdin, capture_output=True)
        assert done.returncode == status, done.stderr
        assert b"panicked" not in done.stderr
        return done.stdout.decode(), done.stderr.decode()

    return run
