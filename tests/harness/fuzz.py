"""Runs generated programs on HotSpot, on the VM's interpreter and with its compiler, and shrinks those that disagree.

A seed always gives the same program, and the same options when it is run in the same batch.
"""

from __future__ import annotations

import re
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .generator.program import Program, generate
from .generator.shrink import shrink
from .processes import TESTS, Failure, exit_after, in_parallel, jdk_tool, output, positive, run, vm_parser

DRIVER = TESTS / "harness" / "generator" / "Driver.java"
FAILURES = TESTS.parent / "target" / "fuzz"
INTERPRETED = ("-Xint",)
COMPILED = ("-Xbatch", "-XX:+VerifyJit", "-XX:+PrintCompilation", "-XX:CompileThreshold=100", "-Xmx16m")
STRESSES = ((), ("-XX:+StressDeopt",), ("-XX:+ZapRegisters",), ("-XX:+StressGC",), (), ("-Xcomp",))
MIN_COMPILED_SHARE = 0.9
# A line of -XX:+PrintCompilation about a generated method.
COMPILATION = re.compile(r"^(.*?)\b(P\d+\W+m\d+)\b.*", re.MULTILINE)


@dataclass
class Results:
    """By class name: the hash that a program printed, or how the VM ended while running it."""

    endings: dict[str, str] = field(default_factory=dict)
    log: str = ""


@dataclass(frozen=True)
class Fault:
    program: Program
    options: Sequence[str]
    expected: str
    actual: str


class Batch:
    """Programs compiled into one folder, with HotSpot's results."""

    def __init__(self, programs: Sequence[Program], folder: Path, timeout: float) -> None:
        self.programs = {f"P{index}": program for index, program in enumerate(programs)}
        self.folder, self.timeout = folder, timeout
        for name, program in self.programs.items():
            (folder / f"{name}.java").write_text(program.source(name))
        options = ["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-nowarn", "-proc:none", "-d", "."]
        output([jdk_tool("javac"), *options, DRIVER, *sorted(folder.glob("*.java"))], cwd=folder)
        self.expected = self.run([jdk_tool("java"), "-Xint"]).endings

    def run(self, vm: Sequence[str]) -> Results:
        """After a crash, the VM is started again on the programs that remain."""
        results, remaining = Results(), list(self.programs)
        while remaining:
            outcome = run([*vm, "-cp", self.folder, "Driver", *remaining], self.timeout, patient=True)
            log = outcome.stderr.decode(errors="replace")
            results.log += log
            results.endings.update(re.findall(r"^(P\d+) (\w+)$", outcome.stdout.decode(errors="replace"), re.MULTILINE))
            remaining = [name for name in remaining if name not in results.endings]
            if remaining:
                cause = re.search(r"^.*(panicked|Exception in thread|fatal).*(\n.*)?", log, re.MULTILINE)
                results.endings[remaining.pop(0)] = f"{outcome.ending()}\n{cause[0] if cause else log[-400:]}"
        return results

    def faults(self, results: Results, options: Sequence[str]) -> list[Fault]:
        pairs = ((program, self.expected[name], results.endings[name]) for name, program in self.programs.items())
        return [Fault(program, options, expected, actual) for program, expected, actual in pairs if expected != actual]


@dataclass(frozen=True)
class Fuzzer:
    vm: Sequence[str]
    timeout: float

    def try_seeds(self, seeds: range, stress: Sequence[str]) -> tuple[list[Fault], Counter[str]]:
        programs = [generate(seed) for seed in seeds]
        with tempfile.TemporaryDirectory(prefix="basalt-fuzz-") as folder:
            batch = Batch(programs, Path(folder), self.timeout)
            faults = batch.faults(batch.run([*self.vm, *INTERPRETED]), INTERPRETED)
            results = batch.run([*self.vm, *COMPILED, *stress])
            faults += batch.faults(results, (*COMPILED, *stress))
        compiled = {method for event, method in COMPILATION.findall(results.log) if "compiled" in event}
        methods = sum(len(program.definitions) for program in programs)
        return faults, Counter(programs=len(programs), methods=methods, compiled=len(compiled))

    def reduce(self, fault: Fault, seconds: float) -> Path:
        """Saves the smallest program found in the time that fails in the same way, and returns its folder."""

        def symptom(ending: str) -> str:
            place = re.search(r"panicked at (\S+)", ending)
            return place[1] if place else "" if re.fullmatch(r"\w+", ending) else ending.split(" after")[0][:20]

        def failing(programs: Sequence[Program]) -> list[bool]:
            if not programs:
                return []
            with tempfile.TemporaryDirectory(prefix="basalt-fuzz-") as scratch:
                batch = Batch(programs, Path(scratch), self.timeout)
                faults = batch.faults(batch.run([*self.vm, *fault.options]), fault.options)
            alike = [each.program for each in faults if symptom(each.actual) == symptom(fault.actual)]
            return [any(program is each for each in alike) for program in programs]

        deadline, smallest = time.monotonic() + seconds, fault.program
        if seconds > 0 and failing([smallest])[0]:
            for smallest in shrink(fault.program, failing):  # noqa: B007
                if time.monotonic() > deadline:
                    break
        folder = FAILURES / str(fault.program.seed)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        Batch([smallest], folder, self.timeout)
        return folder


def main() -> int:
    parser = vm_parser("tools/fuzz", __doc__)
    add = parser.add_argument
    add("--seed", type=int, default=0, metavar="N", help="the first seed (default: 0)")
    add("--count", type=positive, default=10_000, metavar="N", help="how many programs (default: 10000)")
    add("--batch", type=positive, default=50, metavar="N", help="programs for each run of the VM (default: 50)")
    add("--shrink", type=int, default=300, metavar="SECONDS", help="time to shrink each failure (default: 300)")
    add("--max-failures", type=positive, default=3, metavar="N", help="stop after this many (default: 3)")
    add("--no-stress", action="store_true", help="do not spread the batches over the stress options")
    parser.set_defaults(timeout=60)  # For each program.
    arguments = parser.parse_args()
    fuzzer = Fuzzer(arguments.vm, arguments.timeout)
    seeds = range(arguments.seed, arguments.seed + arguments.count)

    def try_batch(start: int) -> tuple[list[Fault], Counter[str]]:
        stress = () if arguments.no_stress else STRESSES[seeds[start] // arguments.batch % len(STRESSES)]
        return fuzzer.try_seeds(seeds[start : start + arguments.batch], stress)

    faults: list[Fault] = []
    totals: Counter[str] = Counter()
    for found, counts in in_parallel(try_batch, range(0, len(seeds), arguments.batch), arguments.jobs):
        faults += found
        totals += counts
        for fault in found:
            print(f"FAIL seed {fault.program.seed} with", *fault.options, f"gave {fault.actual}")
        print(
            "{programs} programs; {compiled} of {methods} methods compiled;".format_map(totals),
            len(faults),
            "failed",
            flush=True,
        )
        if len(faults) >= arguments.max_failures:
            break
    for fault in faults[: arguments.max_failures]:
        folder = fuzzer.reduce(fault, arguments.shrink)
        print(f"saved {folder}/P0.java; run it with: {' '.join(fault.options)} -cp {folder} Driver P0", flush=True)
    if not faults and totals["compiled"] < MIN_COMPILED_SHARE * totals["methods"]:
        raise Failure(f"fewer than {MIN_COMPILED_SHARE:.0%} of the methods were compiled")
    return 1 if faults else 0


if __name__ == "__main__":
    exit_after(main)
