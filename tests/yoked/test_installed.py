"""yoked as installed from a wheel and from a git URL: outside the checkout, and with no Node on the path.

Each environment borrows the other libraries from this one, to spare their download.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.browsing import begin, heading
from tests.editing import replace

pytestmark = pytest.mark.network

ROOT = Path(__file__).parents[2]
ANSWERS = "participant,a,a_star,b,response\n" + "".join(f"{n},big,bigger,old,older\n" for n in range(3))


class Installation:
    def __init__(self, home, source):
        self.work, self.bin = home / "mes études", home / "env é" / "bin"
        self.work.mkdir()
        venv.create(self.bin.parent, symlinks=True)
        packages = next(self.bin.parent.glob("lib/*/site-packages"))
        (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
        tools = home / "tools"
        tools.mkdir()
        for name in ("git", "sh"):
            (tools / name).symlink_to(shutil.which(name))
        self.environment = os.environ | {"PATH": f"{self.bin}{os.pathsep}{tools}", "PYTHONPATH": ""}
        pip = ("-m", "pip", "--quiet", "--no-cache-dir")
        options = ("--no-deps", "--no-build-isolation", "--no-index")
        if source == "wheel":
            self.run("python", *pip, "wheel", *options, "--wheel-dir", home, ROOT)
        target = next(home.glob("*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}"
        self.run("python", *pip, "install", *options, "--ignore-installed", "--no-compile", target)
        assert str(packages) in self.run("python", "-c", "import yoked; print(yoked.__file__)")

    def run(self, program, *arguments, status=0, **environment):
        result = subprocess.run(
            [self.bin / program, *arguments],
            cwd=self.work,
            env=self.environment | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        assert result.returncode == status, result.stdout
        return result.stdout


@pytest.mark.skipif(sys.platform == "win32", reason="lays out a POSIX environment")
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installation_serves_and_analyses_beside_a_users_own_modules(source, tmp_path, new_page):
    if source == "git" and not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    installed = Installation(tmp_path, source)
    for name in ("models.py", "stimuli.py"):
        (installed.work / name).write_text("raise SystemExit('the user’s own module')", encoding="utf-8")
    assert "stimuli.py hides yoked's own package" in installed.run("python", "-c", "import yoked", status=1)
    (installed.work / "answers.csv").write_text(ANSWERS)
    compare = ("-m", "analysis.compare", "--responses", "answers.csv", "--vectors", "none")
    assert "3 participants" in installed.run("python", *compare)
    (installed.work / "analysis.py").touch()
    installed.run("python", "-m", "yoked", "new", "étude 1")

    command = [installed.bin / "yoked", "serve", "étude 1", "--port", "0"]
    options = {"cwd": installed.work, "env": installed.environment, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **options) as server:
        try:
            url, page = re.search(r"http://[\d.:]+", server.stdout.readline())[0], new_page()
            assert page.goto(f"{url}/dashboard").ok
            begin(page, next(line.split()[1] for line in server.stdout if "preview" in line))
            heading(page, "Practice 1 of 4")
        finally:
            server.kill()

    if source == "wheel":  # Both hold the same files, and the demo is slow.
        settings = installed.work / "étude 1" / "study.toml"
        replace(settings, "per_list = 10", "per_list = 2")
        for exposure in ('"uniform"', '"frequency"'):
            replace(settings, f"exposure = {exposure}", f"networks = 2\nsteps = 150\nexposure = {exposure}")
        assert "SIMULATED" in installed.run("yoked", "demo", "étude 1", PYTHONPATH=str(installed.work))
        summary = json.loads((settings.parent / "results" / "summary.json").read_text(encoding="utf-8"))
        offset = [model for model in summary["models"] if model["method"] == "offset"]
        assert summary["simulated"] is True
        assert [model["kind"] for model in offset] == ["vectors", "lstm", "lstm"]
        assert all(model["r_n"] == 180 and -1 < model["r"] < 1 for model in offset)
