"""Runs the programs of tests/programs on a JVM, and compares standard output and exit code with HotSpot's."""

from __future__ import annotations

import itertools
import os
import re
import shlex
import shutil
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .cache import Unavailable, cached, debian_package
from .processes import (
    LINE_WIDTH,
    TESTS,
    TOOL_TIMEOUT,
    Failure,
    Outcome,
    clip,
    exit_after,
    in_parallel,
    jdk_tool,
    output,
    run,
    version,
    vm_parser,
)

HEADER = re.compile(r"// (packages|jars|inputs|vm-options|args|exit-code): (.*)")
EXIT_SKIPPED = 77


@dataclass(frozen=True)
class Program:
    """A source file and what its leading comment declares."""

    source: Path
    header: dict[str, list[str]]

    @staticmethod
    def read(source: Path) -> Program:
        header: dict[str, list[str]] = {}
        for line in itertools.takewhile(lambda text: text.startswith("//"), source.read_text("utf-8").splitlines()):
            if match := HEADER.fullmatch(line):
                header.setdefault(match[1], []).extend(shlex.split(match[2]))
        return Program(source, header)

    @property
    def group(self) -> str:
        return self.source.parent.name

    @property
    def name(self) -> str:
        return f"{self.group}/{self.source.stem}"

    @property
    def exit_code(self) -> int:
        return int(self.header.get("exit-code", ["0"])[0])

    def declared(self, key: str) -> list[str]:
        return self.header.get(key, [])

    def jars(self) -> list[Path]:
        return [self._packaged(f"usr/share/java/{jar}") for jar in self.declared("jars")]

    def inputs(self) -> list[Path]:
        return [self._packaged(path) for path in self.declared("inputs")]

    def prepare(self) -> Path:
        """Returns a folder with the class files and with HotSpot's output."""

        def build(entry: Path) -> None:
            options = ["-encoding", "UTF-8", "-proc:none", "-d", "classes", "-cp", class_path(self.jars()) or "."]
            output([jdk_tool("javac"), *options, self.source], cwd=entry)
            reference = self.launch([jdk_tool("java")], entry, TOOL_TIMEOUT)
            if reference.exit_code != self.exit_code or not reference.stdout:
                summary = f"HotSpot printed {len(reference.stdout)} bytes and {reference.ending()}"
                raise Failure("\n".join([summary, *reference.stderr_excerpt()]))
            (entry / "stdout").write_bytes(reference.stdout)

        return cached(self.source.stem, [version(jdk_tool("java")), self.source, *self.jars(), *self.inputs()], build)

    def launch(self, vm: Sequence[str], entry: Path, timeout: float) -> Outcome:
        path = class_path([entry / "classes", *self.jars()])
        command = [*vm, *self.declared("vm-options"), "-cp", path, self.source.stem, *self.declared("args")]
        with tempfile.TemporaryDirectory(prefix="basalt-check-") as scratch:
            for file in self.inputs():
                shutil.copy(file, scratch)
            return run(command, timeout, Path(scratch))

    def _packaged(self, path: str) -> Path:
        for package in self.declared("packages"):
            if file := min(debian_package(package).glob(path), default=None):
                return file
        raise Failure(f"no declared package holds {path}")


@dataclass(frozen=True)
class Verdict:
    word: str
    seconds: float
    details: list[str]


def check(program: Program, vm: Sequence[str], timeout: float) -> Verdict:
    try:
        entry = program.prepare()
        actual = program.launch(vm, entry, timeout)
    except Failure as failure:
        may_skip = isinstance(failure, Unavailable) and os.environ.get("CI") != "true"
        return Verdict("skip" if may_skip else "FAIL", 0.0, str(failure).splitlines())
    faults = first_difference((entry / "stdout").read_bytes(), actual.stdout)
    if actual.exit_code != program.exit_code:
        faults.insert(0, f"{actual.ending()}, where HotSpot exited with {program.exit_code}")
    if not faults:
        return Verdict("ok", actual.seconds, [])
    return Verdict("FAIL", actual.seconds, [*faults, *actual.stderr_excerpt(), f"classes and expected stdout: {entry}"])


def class_path(entries: Sequence[Path]) -> str:
    return os.pathsep.join(map(str, entries))


def first_difference(expected: bytes, actual: bytes) -> list[str]:
    def describe(line: bytes | None, start: int) -> str:
        return "end of output" if line is None else repr(clip(line, start))

    pairs = itertools.zip_longest(expected.splitlines(keepends=True), actual.splitlines(keepends=True))
    for number, (wanted, got) in enumerate(pairs, 1):
        if wanted != got:
            column = next(i for i, (a, b) in enumerate(itertools.zip_longest(wanted or b"", got or b"")) if a != b)
            start = column - LINE_WIDTH // 2 if column >= LINE_WIDTH else 0
            return [
                f"line {number} expected {describe(wanted, start)}",
                f"line {number} actual   {describe(got, start)}",
            ]
    return []


def select(suite: Path, wanted: Sequence[str], unwanted: Sequence[str]) -> list[Program]:
    def named(program: Program, names: Sequence[str]) -> bool:
        return not {program.group, program.name, program.source.stem}.isdisjoint(names)

    programs = [Program.read(source) for source in sorted(suite.absolute().glob("*/*.java"))]
    for name in [*wanted, *unwanted]:
        if not any(named(program, [name]) for program in programs):
            raise Failure(f"no program or group named {name}")
    programs = [each for each in programs if (not wanted or named(each, wanted)) and not named(each, unwanted)]
    if not programs:
        raise Failure(f"no programs selected in {suite}")
    return programs


def main() -> int:
    parser = vm_parser("tools/check", __doc__)
    add = parser.add_argument
    add("--suite", type=Path, default=TESTS / "programs", metavar="DIR", help="folder of groups")
    add("--only", "--group", action="append", default=[], metavar="NAME", help="program or group to run; repeats")
    add("--without", action="append", default=[], metavar="NAME", help="program or group to leave out; repeats")
    arguments = parser.parse_args()

    programs = select(arguments.suite, arguments.only, arguments.without)
    verdicts = in_parallel(lambda program: check(program, arguments.vm, arguments.timeout), programs, arguments.jobs)
    counts: Counter[str] = Counter()
    for program, verdict in zip(programs, verdicts, strict=True):
        print(
            f"{verdict.word:4} {program.name:36} {verdict.seconds:7.2f} s",
            *verdict.details,
            sep="\n       ",
            flush=True,
        )
        counts[verdict.word] += 1
    print(f"{counts['ok']} passed, {counts['FAIL']} failed, {counts['skip']} skipped")
    return 1 if counts["FAIL"] else EXIT_SKIPPED if counts["skip"] else 0


if __name__ == "__main__":
    exit_after(main)
