"""Folders cached by the content of their inputs. One appears complete or not at all, even to concurrent runs."""

from __future__ import annotations

import fcntl
import hashlib
import os
import tempfile
from collections.abc import Callable, Iterable
from datetime import date
from pathlib import Path

from .processes import Failure, output

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "basalt-tests"


class Unavailable(Failure):
    """A third-party package could not be downloaded."""


def cached(label: str, inputs: Iterable[str | Path], build: Callable[[Path], None]) -> Path:
    """Returns the folder that `build` fills, reusing one made from the same strings and file contents."""
    key = hashlib.sha256()
    for item in inputs:
        key.update(hashlib.sha256(item.read_bytes() if isinstance(item, Path) else item.encode()).digest())
    folder = CACHE / f"{label}-{key.hexdigest()[:16]}"
    if folder.is_dir():
        return folder
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f".{folder.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.is_dir():
            with tempfile.TemporaryDirectory(dir=CACHE, prefix=".") as staging:
                partial = Path(staging) / folder.name
                partial.mkdir()
                build(partial)
                partial.rename(folder)
    return folder


def debian_package(name: str) -> Path:
    """Returns a folder with the files of a Debian package, which is unpacked and never installed."""

    def unpack(root: Path) -> None:
        try:
            output(["apt-get", "-qq", *apt_options(), "download", name], cwd=root)
        except Failure as failure:
            raise Unavailable(f"cannot download {name}: {failure}") from failure
        for archive in list(root.glob("*.deb")):
            output(["dpkg", "-x", archive, root])
            archive.unlink()

    return cached(f"package-{name}", [], unpack)


def apt_options() -> list[str]:
    """Points apt at package lists of our own, since the system's may be absent or stale and need root to update."""

    def options(folder: Path) -> list[str]:
        return ["-o", f"Dir::State::lists={folder}", "-o", "Dir::Cache=/dev/null", "-o", "APT::Sandbox::User=root"]

    def update(folder: Path) -> None:
        (folder / "partial").mkdir()
        output(["apt-get", "-qq", *options(folder), "--error-on=any", "update"])

    return options(cached("apt-lists", [date.today().isoformat()], update))
