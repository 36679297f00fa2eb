"""Follows docs/deployment.md, with only the distributions of requirements-server.txt importable."""

import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
import urllib3

from tests.editing import replace

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[3]
GUIDE = (ROOT / "docs" / "deployment.md").read_text(encoding="utf-8")
NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
BLOCKER = """
import sys

class NotInstalled:
    def find_spec(self, name, path=None, target=None):
        if name in {absent!r}:
            raise ModuleNotFoundError(f"No module named {{name!r}}", name=name)

sys.meta_path.insert(0, NotInstalled())
"""


def block(language, changes):
    text = re.search(rf"```{language}\n(.*?)```", GUIDE, re.DOTALL)[1]
    for old in changes:
        assert old in text
    return re.sub("|".join(map(re.escape, changes)), lambda match: str(changes[match[0]]), text)


def free_ports(count):
    with ExitStack() as stack:
        listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in listeners]


@contextmanager
def started(command, log, **options):
    with (
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output, **options) as process,
    ):
        try:
            yield process
        finally:
            process.terminate()


def wait_for(process, port, log):
    deadline = time.monotonic() + 90
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.05)
    pytest.fail(log.read_text())


@pytest.fixture
def server_only(tmp_path):
    """The environment of a process that can import nothing but what a server installs."""

    def plain(name):
        return re.sub(r"[-_.]+", "-", name).lower()

    pinned = re.findall(r"^([\w.-]+)==", (ROOT / "requirements-server.txt").read_text(), re.MULTILINE)
    installed = {*map(plain, pinned), "yoked"}
    absent = {
        module
        for module, distributions in packages_distributions().items()
        if installed.isdisjoint(map(plain, distributions)) and not (ROOT / module).is_dir()
    }
    (tmp_path / "sitecustomize.py").write_text(BLOCKER.format(absent=absent - sys.stdlib_module_names))
    environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
    torch = subprocess.run([sys.executable, "-c", "import torch"], env=environment, capture_output=True)
    assert b"No module named 'torch'" in torch.stderr
    return environment


@pytest.fixture
def places(folder):
    return {"/opt/yoked/venv/bin": Path(sys.executable).parent, "/srv/study": folder}


@pytest.mark.skipif(not NGINX, reason="needs nginx")
def test_the_guide_gives_a_working_study(folder, tmp_path, yoked, server_only, places, monkeypatch):
    http, https, *ports = free_ports(4)
    url, certificate = f"https://127.0.0.1:{https}", tmp_path / "fullchain.pem"
    replace(folder / "study.toml", "[experiment]\n", block("toml", {"https://study.example.org": url}))
    subprocess.run(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=test "
        "-addext subjectAltName=IP:127.0.0.1 -keyout privkey.pem -out fullchain.pem",
        shell=True,
        cwd=tmp_path,
        check=True,
    )
    site = {
        "listen 80": f"listen 127.0.0.1:{http}",
        "listen 443": f"listen 127.0.0.1:{https}",
        "8001": ports[0],
        "8002": ports[1],
        "/etc/letsencrypt/live/study.example.org": tmp_path,
        "/var/log/nginx": tmp_path,
    }
    scratch = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    # Like Debian's, this outer file logs addresses unless the guide's block says otherwise.
    (tmp_path / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}\n"
        f"http {{ {scratch} access_log {tmp_path}/default.log;\n{block('nginx', site)} }}"
    )
    unit = tmp_path / "yoked@8001.service"
    unit.write_text(block("ini", places))
    if shutil.which("systemd-analyze"):
        verdict = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
        assert verdict.returncode == 0 and "yoked@" not in verdict.stderr, verdict.stderr
    start = re.search("ExecStart=(.*)", unit.read_text())[1]
    commands = {port: shlex.split(start.replace("%i", str(port))) for port in ports}
    commands[https] = [NGINX, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]

    def on_the_server(script):
        environment = {**server_only, "SSL_CERT_FILE": str(certificate)}
        done = subprocess.run(script, shell=True, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    with ExitStack() as stack:
        processes = {
            port: stack.enter_context(started(command, tmp_path / f"{port}.log", env=server_only))
            for port, command in commands.items()
        }
        for port, process in processes.items():
            wait_for(process, port, tmp_path / f"{port}.log")
        assert "certificate" in yoked("check", folder, status=2).stderr

        # One interpreter for them all, since each would spend seconds starting.
        each = [[name, str(folder)] for name in ("check", "status", "export")]
        script = (
            f"from yoked.cli import main\nfor arguments in {each}: main(arguments, standalone_mode=False)"
        )
        output = on_the_server(shlex.join([sys.executable, "-c", script]))
        assert f"{url} works" in output and "proxy" not in output
        assert (folder / "exports" / "responses.csv").exists()
        assert all("(preview) joined" in (tmp_path / f"{port}.log").read_text() for port in ports)
        on_the_server(block("cron", places).split(maxsplit=6)[6])
        assert len(list((folder / "backups").glob("*.sqlite"))) == 1

        processes[ports[0]].terminate()
        assert processes[ports[0]].wait() == 0
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        yoked("check", folder)
        assert (
            "redirects to https"
            in yoked("check", folder, "--url", f"http://127.0.0.1:{http}", status=2).stderr
        )
        with urllib3.PoolManager(retries=False) as browser:
            for path, status in {"/?PROLIFIC_PID=private": 200, "/sync/private:1": 404}.items():
                assert browser.request("GET", url + path).status == status
        processes[ports[1]].terminate()
        processes[ports[1]].wait()
        assert "HTTP 502" in yoked("check", folder, status=2).stderr

    assert "POST /api/save 200" in (tmp_path / "yoked.log").read_text()
    for name in ("yoked.log", "default.log", f"{https}.log"):
        assert not re.search(r"127\.0\.0\.1|private", (tmp_path / name).read_text())
