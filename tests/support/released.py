"""The releases, installed from this repository's history beside the code under test."""

import subprocess
import sys
from pathlib import Path

FIRST, LATEST = "3917e7d", "c44a5ac"
RELEASES = (FIRST, LATEST)
"""Their commits. They write store formats 1 and 2."""
ROOT = Path(__file__).parents[2]


def is_in_history(release):
    asked = ["git", "-C", ROOT, "cat-file", "-e", f"{release}^{{commit}}"]
    return subprocess.run(asked, capture_output=True).returncode == 0


def install_released(release, folder, *more):
    """Install a release and any more packages in a new environment, and return its `bin`."""
    source, venv = folder / "source", folder / "venv"
    source.mkdir(parents=True)
    archive = subprocess.check_output(["git", "-C", ROOT, "archive", release])
    subprocess.run(["tar", "-xC", source], input=archive, check=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", "--quiet"]
    subprocess.run([*pip, "-c", source / "constraints.txt", source, *more], check=True)
    return venv / "bin"
