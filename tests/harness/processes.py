"""Runs commands with a time limit, in a fixed environment, so that nothing they start outlives the harness."""

from __future__ import annotations

import argparse
import contextlib
import functools
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn, TypeVar

Command = Sequence[str | Path]
Item = TypeVar("Item")
Product = TypeVar("Product")

TESTS = Path(__file__).resolve().parent.parent
TOOL_TIMEOUT = 1200.0  # The first link builds libc and libc++.
STDERR_LINES = 8
LINE_WIDTH = 200
JAVA_VARIABLES = ("CLASSPATH", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "JDK_JAVAC_OPTIONS", "_JAVA_OPTIONS")
ENVIRONMENT = {k: v for k, v in os.environ.items() if k not in JAVA_VARIABLES} | {"LC_ALL": "C.UTF-8", "TZ": "UTC"}

_lock = threading.Lock()
_groups: set[int] = set()
_stopping = threading.Event()


class Failure(Exception):
    """A command or a preparation that gave no usable result."""


@dataclass(frozen=True)
class Outcome:
    stdout: bytes
    stderr: bytes
    exit_code: int | None  # None after a timeout
    seconds: float

    def ending(self) -> str:
        if self.exit_code is None:
            return f"timed out after {self.seconds:.0f} s"
        if self.exit_code < 0:
            return f"killed by signal {-self.exit_code} ({signal.strsignal(-self.exit_code)})"
        return f"exited with {self.exit_code}"

    def stderr_excerpt(self) -> list[str]:
        return [f"stderr: {clip(line)}" for line in self.stderr.splitlines()[:STDERR_LINES]]


def clip(line: bytes, start: int = 0) -> str:
    text = line[start : start + LINE_WIDTH].decode("utf-8", "backslashreplace")
    return ("..." if start else "") + text + ("..." if len(line) > start + LINE_WIDTH else "")


def run(
    command: Command,
    timeout: float,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    patient: bool = False,
) -> Outcome:
    """Runs a command in a process group of its own, with empty input and `env` added to its environment.

    If `patient`, the time limit starts again whenever the command has printed something.
    """
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        start = time.monotonic()
        with _lock:
            if _stopping.is_set():
                raise Failure("interrupted")
            try:
                process = subprocess.Popen(
                    command,
                    cwd=cwd,
                    env={**ENVIRONMENT, **(env or {})},
                    stdin=subprocess.DEVNULL,
                    stdout=stdout,
                    stderr=stderr,
                    process_group=0,
                )
            except OSError as error:
                raise Failure(f"cannot run {command[0]}: {error.strerror}") from error
            _groups.add(process.pid)
        exit_code, printed, deadline = None, 0, start + timeout
        try:
            while exit_code is None and time.monotonic() < deadline:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    exit_code = process.wait(1)
                if patient and printed < (size := os.fstat(stdout.fileno()).st_size):
                    printed, deadline = size, time.monotonic() + timeout
        finally:
            with _lock:
                _groups.remove(process.pid)
                _kill(process.pid)
            process.wait()
        stdout.seek(0)
        stderr.seek(0)
        return Outcome(stdout.read(), stderr.read(), exit_code, time.monotonic() - start)


def output(command: Command, timeout: float = TOOL_TIMEOUT, cwd: Path | None = None) -> str:
    """Returns the standard output of a command that has to succeed."""
    outcome = run(command, timeout, cwd)
    if outcome.exit_code != 0:
        raise Failure("\n".join([f"{Path(command[0]).name} {outcome.ending()}", *outcome.stderr_excerpt()]))
    return outcome.stdout.decode(errors="replace")


@functools.cache
def version(tool: str) -> str:
    return output([tool, "--version"])


def jdk_tool(name: str) -> str:
    """The path of a tool of the reference JDK."""
    home = Path(os.environ.get("JAVA_HOME", ""), "bin").absolute()
    if not re.match(r"\S+ 25\b", version(str(home / "java"))):
        raise Failure(f"the reference must be JDK 25, which {home.parent} is not")
    return str(home / name)


def in_parallel(work: Callable[[Item], Product], items: Iterable[Item], jobs: int) -> Iterator[Product]:
    """Yields the results in order. Work not yet started is dropped if the caller stops early."""
    pool = ThreadPoolExecutor(jobs)
    try:
        yield from pool.map(work, items)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def vm_parser(name: str, description: str | None) -> argparse.ArgumentParser:
    """A parser with the arguments of every tool that drives a VM."""

    def absolute(word: str) -> str:  # Programs run in scratch folders.
        return os.path.abspath(word) if os.sep in word and os.path.exists(word) else word

    parser = argparse.ArgumentParser(name, "%(prog)s [--quick] [options] [-- VM COMMAND]", description)
    add = parser.add_argument
    add("--jobs", type=positive, default=len(os.sched_getaffinity(0)), metavar="N", help="runs at a time")
    add("--timeout", type=positive, default=600, metavar="SECONDS", help="limit for each run of the VM")
    add("vm", nargs="+", type=absolute, metavar="VM COMMAND", help="takes the place of `java` (default: basalt-qemu)")
    return parser


def exit_after(main: Callable[[], int]) -> NoReturn:
    """Runs a tool's main function, and ends the commands in progress, which the terminal's signals do not reach."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        sys.exit(main())
    except Failure as failure:
        sys.exit(f"error: {failure}")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)
    finally:
        with _lock:
            _stopping.set()
            for group in _groups:
                _kill(group)


def _kill(group: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(group, signal.SIGKILL)
