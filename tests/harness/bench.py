"""Counts the Hexagon packets of the C++ benchmarks, and compares a JVM's with them.

Fails on any wrong checksum, crash or timeout.
"""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import geometric_mean

from .cache import cached
from .processes import TESTS, Command, Failure, exit_after, in_parallel, jdk_tool, output, version, vm_parser

SUITES = {"first": TESTS / "bench", "second": TESTS / "bench" / "second"}
HARNESS = TESTS / "bench" / "harness"
GROUPS = ("vector", "scalar", "objects")

# The last two give Java's arithmetic. Zig's driver keeps frame pointers unless told otherwise.
CXX_FLAGS = ("-std=c++23", "-g0", "-fomit-frame-pointer", "-ffp-contract=off", "-fwrapv")
# Zig's spelling of `-mhvx -mhvx-length=128b`, and the switch that lets the vectorizer use HVX.
HVX_FLAGS = ("-mcpu=hexagonv68+hvx+hvxv68+hvx_length128b", "-mllvm", "-hexagon-autohvx")
# Zig's driver turns a plain `-O3` into `-O2`.
O3_FLAGS = ("-Xclang", "-O3")
CONFIGS = {"O3": O3_FLAGS, "O2": ("-O2",), "O3-hvx": (*O3_FLAGS, *HVX_FLAGS)}
BASELINE = "O3"
JAVAC_FLAGS = ("--release", "25")

# Warm-up and measured iterations for C++, where only the allocator has anything to warm up.
NATIVE_ITERATIONS = ("2", "3")
NATIVE_TIMEOUT = 60.0


@dataclass(frozen=True)
class Benchmark:
    group: str
    name: str
    cpp: Path
    java: Path


@dataclass(frozen=True)
class Native:
    """What one iteration of a C++ build executes."""

    checksum: str
    packets: int
    instructions: int
    hvx_instructions: int


@dataclass
class Result:
    group: str
    name: str
    checksum: str | None = None
    configs: dict[str, Native] = field(default_factory=dict)
    dropped: dict[str, str] = field(default_factory=dict)
    best_config: str | None = None
    clang: int | None = None
    clang_best: int | None = None
    vm: int | None = None
    vm_over_clang: float | None = None
    vm_over_clang_best: float | None = None
    error: str | None = None


@dataclass(frozen=True)
class Means:
    vm_over_clang: float
    vm_over_clang_best: float


@dataclass(frozen=True)
class Vm:
    command: Sequence[str]
    timeout: float


def run_benchmark(name: str, command: Command, timeout: float) -> tuple[str, int]:
    """Returns the checksum and the ticks that a benchmark prints."""
    printed = output(command, timeout)
    match = re.search(rf"^{re.escape(name)} ([0-9a-f]+) ([0-9]+)$", printed, re.MULTILINE)
    if not match:
        raise Failure(f"no result line in {printed[:200]!r}")
    return match[1], int(match[2])


def compile_cpp(source: Path, flags: Sequence[str]) -> Path:
    def build(folder: Path) -> None:
        command = ["hexagon-c++", *CXX_FLAGS, *flags, "-c"]
        output([*command, source, "-o", folder / "unit.o"])

    settings = [version("hexagon-c++"), *CXX_FLAGS, *flags]
    return cached("object", [*settings, source, HARNESS / "harness.h"], build) / "unit.o"


def measure_native(benchmark: Benchmark, config: str) -> Native:
    units = [
        compile_cpp(benchmark.cpp, CONFIGS[config]),
        compile_cpp(HARNESS / "memory.cpp", ["-fno-builtin", "-fno-unroll-loops"]),
    ]

    def build(folder: Path) -> None:
        # Linking with the plain driver shares one libc and libc++ among all configurations.
        program = folder / benchmark.name
        output(["hexagon-c++", *units, "-o", program])

        def count(counter: str) -> tuple[str, int]:
            command: Command = ["qemu-hexagon", program, *NATIVE_ITERATIONS, counter]
            return run_benchmark(benchmark.name, command, NATIVE_TIMEOUT)

        checksum, packets = count("packets")
        native = Native(checksum, packets, count("instructions")[1], count("hvx")[1])
        (folder / "counts.json").write_text(json.dumps(asdict(native)))

    # The paths of the objects already carry the hashes of their inputs.
    settings = [version("qemu-hexagon"), *map(str, units), *NATIVE_ITERATIONS]
    folder = cached(f"{benchmark.name}-{config}", settings, build)
    return Native(**json.loads((folder / "counts.json").read_text()))


def compile_java(benchmarks: Sequence[Benchmark]) -> Path:
    sources = [*sorted(HARNESS.glob("*.java")), *(benchmark.java for benchmark in benchmarks)]

    def build(folder: Path) -> None:
        output([jdk_tool("javac"), *JAVAC_FLAGS, "-d", folder, *sources])

    return cached("classes", [version(jdk_tool("javac")), *JAVAC_FLAGS, *sources], build)


def add_native(result: Result, benchmark: Benchmark) -> None:
    """Measures every configuration, dropping those that fail or disagree with the baseline."""
    baseline = measure_native(benchmark, BASELINE)
    for config in CONFIGS:
        try:
            native = measure_native(benchmark, config)
            if native.checksum != baseline.checksum:
                raise Failure(f"checksum {native.checksum}, expected {baseline.checksum}")
            result.configs[config] = native
        except Failure as failure:
            result.dropped[config] = str(failure).splitlines()[0]

    result.best_config = min(result.configs, key=lambda config: result.configs[config].packets)
    result.checksum = baseline.checksum
    result.clang = baseline.packets
    result.clang_best = result.configs[result.best_config].packets


def add_vm(result: Result, vm: Vm, classes: Path) -> None:
    assert result.clang and result.clang_best
    command: Command = [*vm.command, "-cp", classes, result.name]
    checksum, ticks = run_benchmark(result.name, command, vm.timeout)
    if checksum != result.checksum:
        raise Failure(f"VM checksum {checksum}, expected {result.checksum}")
    if ticks == 0:
        raise Failure("the VM's clock did not advance")
    result.vm = ticks
    result.vm_over_clang = ticks / result.clang
    result.vm_over_clang_best = ticks / result.clang_best


def evaluate(benchmarks: Sequence[Benchmark], vm: Vm, jobs: int) -> list[Result]:
    classes = compile_java(benchmarks)

    def evaluate_one(benchmark: Benchmark) -> Result:
        result = Result(benchmark.group, benchmark.name)
        try:
            add_native(result, benchmark)
            add_vm(result, vm, classes)
        except Failure as failure:
            result.error = str(failure)
        print(f"measured {benchmark.group}/{benchmark.name}", file=sys.stderr)
        return result

    return list(in_parallel(evaluate_one, benchmarks, jobs))


def geometric_means(results: Sequence[Result]) -> dict[str, Means]:
    """Means per group and overall. A failure voids a mean rather than improving it."""
    means = {}
    for label in (*GROUPS, "overall"):
        members = [result for result in results if label in (result.group, "overall")]
        plain = [result.vm_over_clang for result in members if result.vm_over_clang]
        best = [result.vm_over_clang_best for result in members if result.vm_over_clang_best]
        if members and len(plain) == len(members):
            means[label] = Means(geometric_mean(plain), geometric_mean(best))
    return means


def print_table(results: Sequence[Result]) -> None:
    def cell(value: float | None, style: str) -> str:
        return "-" if value is None else format(value, style)

    rows = [["benchmark", "clang", "insn/packet", "clang-best", "config", "VM", "/clang", "/best"]]
    for result in results:
        baseline = result.configs.get(BASELINE)
        rows.append(
            [
                f"{result.group}/{result.name}",
                cell(result.clang, ","),
                cell(baseline.instructions / baseline.packets if baseline else None, ".2f"),
                cell(result.clang_best, ","),
                result.best_config or "-",
                "FAILED" if result.error else cell(result.vm, ","),
                cell(result.vm_over_clang, ".3f"),
                cell(result.vm_over_clang_best, ".3f"),
            ]
        )
    for label, means in geometric_means(results).items():
        ratios = [f"{means.vm_over_clang:.3f}", f"{means.vm_over_clang_best:.3f}"]
        rows.append([f"geomean {label}", *[""] * 5, *ratios])

    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for label, *cells in rows:
        print(label.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="  ")
    for result in results:
        for config, reason in result.dropped.items():
            print(f"note: {result.name}: dropped {config}: {reason}")


def print_json(results: Sequence[Result]) -> None:
    report = {
        "benchmarks": [asdict(result) for result in results],
        "geomeans": {label: asdict(means) for label, means in geometric_means(results).items()},
    }
    print(json.dumps(report, indent=2))


def discover(suite: Path, only: Sequence[str]) -> list[Benchmark]:
    found = [
        Benchmark(group, java.stem, java.with_suffix(".cpp"), java)
        for group in GROUPS
        for java in sorted((suite / group).glob("*.java"))
    ]
    if not found:
        raise Failure(f"no benchmarks in {suite}")
    for benchmark in found:
        if not benchmark.cpp.exists():
            raise Failure(f"{benchmark.java} has no C++ twin")
    for name in only:
        if not any(name in (each.name, each.group) for each in found):
            raise Failure(f"no benchmark or group named {name}")
    return [each for each in found if not only or each.name in only or each.group in only]


def main() -> int:
    parser = vm_parser("tools/bench", __doc__)
    add = parser.add_argument
    add("--suite", default="first", metavar="SUITE", help="`first` (the default), `second`, or a folder of groups")
    add("--only", action="append", default=[], metavar="NAME", help="benchmark or group; repeats")
    add("--json", action="store_true", help="print JSON instead of a table")
    arguments = parser.parse_args()

    benchmarks = discover(SUITES.get(arguments.suite, Path(arguments.suite).resolve()), arguments.only)
    results = evaluate(benchmarks, Vm(arguments.vm, arguments.timeout), arguments.jobs)
    if arguments.json:
        print_json(results)
    else:
        print_table(results)
    failed = [result for result in results if result.error]
    for result in failed:
        print(f"FAILED {result.name}: {result.error}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    exit_after(main)
