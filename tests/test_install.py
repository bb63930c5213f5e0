import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_demo_runs_from_a_wheel_outside_the_checkout(streamproc, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(*tmp_path.glob("*.whl")) as wheel:
        wheel.extractall(tmp_path)  # `python -m` looks in the working folder first
    shown = streamproc("demo").stdout
    assert all(f"{term}-1" in shown for term in ("apple", "jaguar", "python"))
    assert " = " in shown.split("knowledge base")[1]
