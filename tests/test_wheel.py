"""The built wheel, installed outside the checkout over the dependencies that are already here."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGES = ("flows", "ops_core", "templates")


def shipped_files(root):
    files = (path for package in PACKAGES for path in (root / package).rglob("*") if path.is_file())
    return {path.relative_to(root) for path in files if path.suffix != ".pyc"}


def test_the_demo_runs_from_the_wheel(tmp_path):
    site, home = tmp_path / "site-packages", tmp_path / "home"
    home.mkdir()
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
    environment |= {"PYTHONPATH": str(site), "PREFECT_HOME": str(tmp_path / "prefect")}

    def run(*command, cwd=home):
        done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=540)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=ROOT)
    [wheel] = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--no-compile", "--target", site, wheel)
    assert shipped_files(site) == shipped_files(ROOT)
    for package in PACKAGES:
        assert str(site) in run(sys.executable, "-c", f"import {package}; print({package}.__file__)")

    output = run(site / "bin" / "seawindow", "demo")
    [report] = {path for path in home.rglob("*.html") if str(path.relative_to(home)) in output}
    assert "simulated" in report.read_text().lower()
    assert "Traceback" not in output
