"""Other people's programs, each pinned in an environment of its own under .tools."""

import json
import os
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

TOOLS = Path(__file__).parents[2] / ".tools"


def python_with(name, *requirements, base=sys.executable):
    """Installs them on the first run."""
    folder = TOOLS / name
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    receipt = folder / "installed.txt"
    if not receipt.exists() or receipt.read_text().split() != list(requirements):
        uv = os.environ.get("UV") or shutil.which("uv") or TOOLS / "bin" / "uv"
        create = [uv, "venv", "-q", "--clear", "-p", base, folder]
        install = [uv, "pip", "install", "-q", "-p", python, *requirements]
        for step in (create, install):
            subprocess.run(step, check=True, cwd=TOOLS.anchor)  # Out of reach of our overrides.
        receipt.write_text("\n".join(requirements))
    return python


def veri_command():
    """Veri's own, with the Typer and Click that it was written for."""
    return python_with("veri", f"veri-sdk=={version('veri-sdk')}", "click<8.4").with_name("veri")


def bare_environment(home, **settings):
    """No proxy, key or address of this machine's reaches the program."""
    kept = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    return kept | {"HOME": str(home), "USERPROFILE": str(home), "DO_NOT_TRACK": "1"} | settings


def printed_by(python, script, environment):
    """The JSON that a script prints."""
    done = subprocess.run([python, "-c", script], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
