"""Finds and runs the inkloop program."""

import shutil
import subprocess
from pathlib import Path

# A window that fails does so within this many seconds.
START_SECONDS = 1.5

# The live run for each log file, so that sending again opens no second window.
windows: dict[Path, subprocess.Popen[bytes]] = {}


class BridgeError(Exception):
    """A failure, with a message for the user."""


def find(setting: str) -> str:
    path = shutil.which(setting)
    if path is None:
        raise BridgeError(
            f"The program {setting!r} was not found. "
            "Install inkloop, and give its path in the add-on's preferences."
        )
    return path


def failure(status: int, output: bytes) -> BridgeError:
    message = output.decode(errors="replace").strip()
    return BridgeError(f"inkloop failed with status {status}:\n{message}")


def run(inkloop: str, arguments: list[str]) -> None:
    result = subprocess.run([inkloop, *arguments], capture_output=True, check=False)
    if result.returncode != 0:
        raise failure(result.returncode, result.stderr)


def open_window(inkloop: str, inputs: list[str], log: Path) -> None:
    """Starts a live run unless there is one. It has no console, so its errors go to `log`."""
    if log in windows and windows[log].poll() is None:
        return
    with log.open("wb") as output:
        windows[log] = subprocess.Popen(
            [inkloop, *inputs], stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
    try:
        status = windows[log].wait(START_SECONDS)
    except subprocess.TimeoutExpired:
        return
    raise failure(status, log.read_bytes())
