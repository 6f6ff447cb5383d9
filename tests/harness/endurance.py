"""Checks the collector's costs, and that memory stays flat under long loads. The VM has to count packets."""

from __future__ import annotations

import json
import re
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from .processes import TESTS, Failure, exit_after, jdk_tool, output, positive, vm_parser

PAUSE = re.compile(r"Pause (Young|Full) .* (\d+) packets")
NEVER = 2**31 - 1


@dataclass(frozen=True)
class Figure:
    description: str
    value: float
    limit: float


@dataclass(frozen=True)
class Runner:
    vm: Sequence[str]
    folder: Path
    timeout: int
    soak_seconds: int

    def run(self, *arguments: str | int, extra_seconds: int = 0) -> str:
        command = [*self.vm, f"-XX:StatsFile={self.folder}/stats.json", "-cp", str(self.folder), *map(str, arguments)]
        return output(command, self.timeout + extra_seconds)

    def statistic(self, name: str) -> int:
        return int(json.loads((self.folder / "stats.json").read_text())[name])

    def pauses(self, heap: int, live: int, allocated: int, replace_one_in: int) -> list[tuple[str, int]]:
        """The collections of LiveSet once its data is built. Sizes are in megabytes."""
        text = self.run("-Xbatch", "-verbose:gc", f"-Xmx{heap}m", "LiveSet", live, allocated, replace_one_in)
        return [(kind, int(packets)) for kind, packets in PAUSE.findall(text.partition("steady")[2])]


def collector(runner: Runner) -> list[Figure]:
    small, large = (sum(p for _, p in runner.pauses(20 * n, 12 * n, 400 * n, 20)) / (400 * n << 20) for n in (1, 10))
    young = max(packets for kind, packets in runner.pauses(200, 120, 400, NEVER) if kind == "Young")
    return [
        Figure("collector packets per allocated byte, 12 MB live in 20", small, 1),
        Figure("the same with ten times the data and heap, as a ratio", large / small, 1.5),
        Figure("longest young pause in packets, 120 MB old and little surviving", young, 1e6),
    ]


def growth(text: str) -> Figure:
    samples = [int(kilobytes) for kilobytes in re.findall(r"VmRSS:\s*(\d+)", text)]
    half = len(samples) // 2
    return Figure(
        "peak memory of the second half, over that of the first", max(samples[half:]) / max(samples[:half]), 1.1
    )


def classes(runner: Runner) -> list[Figure]:
    return [growth(runner.run("-Xmx16m", "ClassChurn", 100_000))]


def threads(runner: Runner) -> list[Figure]:
    text = runner.run("-Xmx16m", "Soak", runner.soak_seconds, extra_seconds=runner.soak_seconds)
    if runner.statistic("deoptimizations") == 0:
        raise Failure("Soak never deoptimized")
    return [growth(text)]


SCENARIOS: dict[str, Callable[[Runner], list[Figure]]] = {run.__name__: run for run in (collector, classes, threads)}


def main() -> int:
    parser = vm_parser("tools/endurance", __doc__)
    parser.add_argument("--only", choices=SCENARIOS, help="run one scenario")
    parser.add_argument("--seconds", type=positive, default=600, help="how long the threads run")
    arguments = parser.parse_args()
    passed = True
    with tempfile.TemporaryDirectory() as folder:
        output([jdk_tool("javac"), "-d", folder, *(TESTS / "endurance").glob("*.java")])
        runner = Runner(arguments.vm, Path(folder), arguments.timeout, arguments.seconds)
        for name in [arguments.only] if arguments.only else SCENARIOS:
            for figure in SCENARIOS[name](runner):
                holds = figure.value <= figure.limit
                passed &= holds
                verdict = "ok" if holds else "FAILED"
                print(
                    f"{verdict:6} {name}: {figure.description}: {figure.value:g} (at most {figure.limit:g})", flush=True
                )
    return 0 if passed else 1


if __name__ == "__main__":
    exit_after(main)
