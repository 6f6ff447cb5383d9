"""Measures whole runs, from process start: all packets, the compiler's and the collector's share, and code size."""

from __future__ import annotations

import json
import statistics
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .processes import TESTS, Failure, exit_after, in_parallel, vm_parser
from .programs import Program, select

COLUMNS = ("-Xint", "-Xbatch", "ratio", "compiler", "collector", "methods", "deopts", "per bytecode", "bytes each")
Counts = dict[str, int]


def measure(program: Program, vm: Sequence[str], timeout: float) -> Counts:
    with tempfile.TemporaryDirectory(prefix="basalt-runs-") as folder:
        file = Path(folder, "statistics.json")
        outcome = program.launch([*vm, f"-XX:StatsFile={file}"], program.prepare(), timeout)
        if outcome.exit_code != program.exit_code:
            raise Failure("\n".join([f"{program.name} {outcome.ending()}", *outcome.stderr_excerpt()]))
        counts: Counts = json.loads(file.read_text())
    if not counts["packets"]:
        raise Failure("the VM counts no packets; use basalt-qemu")
    return counts


def row(name: str, cells: Sequence[str]) -> str:
    return f"{name:24}" + "".join(
        f"{cell:>{max(len(title), 8) + 2}}" for title, cell in zip(COLUMNS, cells, strict=True)
    )


def describe(interpreted: Counts, compiled: Counts) -> list[str]:
    def millions(packets: int) -> str:
        return f"{packets / 1e6:.0f}M"

    def per_bytecode(key: str) -> str:
        return f"{compiled[key] / compiled['bytecodes_compiled']:.0f}" if compiled["bytecodes_compiled"] else "-"

    return [
        millions(interpreted["packets"]),
        millions(compiled["packets"]),
        f"{compiled['packets'] / interpreted['packets']:.2f}",
        millions(compiled["compiler_packets"]),
        millions(compiled["gc_packets"]),
        str(compiled["methods_compiled"]),
        str(compiled["deoptimizations"]),
        per_bytecode("compiler_packets"),
        per_bytecode("code_bytes"),
    ]


def main() -> int:
    parser = vm_parser("tools/runs", __doc__)
    parser.add_argument("--only", action="append", metavar="NAME", help="program or group to run; repeats")
    arguments = parser.parse_args()
    programs = select(TESTS / "programs", arguments.only or ["startup", "apps"], [])

    def both(program: Program) -> list[Counts]:
        return [measure(program, [*arguments.vm, mode], arguments.timeout) for mode in ("-Xint", "-Xbatch")]

    print(row("program", COLUMNS))
    ratios = []
    for program, (interpreted, compiled) in zip(programs, in_parallel(both, programs, arguments.jobs), strict=True):
        print(row(program.name, describe(interpreted, compiled)), flush=True)
        ratios.append(compiled["packets"] / interpreted["packets"])
    print(f"geometric mean of the ratios: {statistics.geometric_mean(ratios):.2f}")
    return 0


if __name__ == "__main__":
    exit_after(main)
