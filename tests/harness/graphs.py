"""Checks the optimized graphs of the methods in tests/programs/graphs against the comments above them.

`// graph: 0 new, 2 load Cell, some phi` counts the nodes whose text starts that way. `entry new` counts only in the
entry block, and `virtual Cell` counts the virtual objects of that class in frame states.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from .processes import TESTS, Failure, exit_after, in_parallel, vm_parser
from .programs import Program

EXPECTATION = re.compile(r"// graph: (.*)\n[^(]*?(\w+)\(")
GRAPH = re.compile(r"^(\S+) after stress:\n((?:.+\n)+)", re.MULTILINE)  # The last before lowering.


def count(graph: str, subject: str) -> int:
    if subject.startswith("entry "):
        return count(re.split(r"\nb\d", graph)[0], subject.removeprefix("entry "))
    if subject.startswith("virtual "):
        return len(re.findall(rf"; v\d+ = {re.escape(subject.removeprefix('virtual '))}", graph))
    return len(re.findall(rf"^    (?:v\d+: \w+ = )?{re.escape(subject)}", graph, re.MULTILINE))


def faults(graph: str, expectations: str) -> Iterator[str]:
    for expectation in expectations.split(", "):
        wanted, subject = expectation.split(" ", 1)
        found = count(graph, subject)
        if found == 0 if wanted == "some" else found != int(wanted):
            yield f"expected {expectation}, found {found}"


def check(program: Program, vm: Sequence[str], timeout: float) -> list[tuple[str, list[str]]]:
    """Each annotated method's name, and what is wrong with its last graph."""
    name = program.source.stem
    outcome = program.launch(
        [*vm, "-Xbatch", "-XX:CompileThreshold=1500", f"-XX:PrintGraphs={name}."], program.prepare(), timeout
    )
    if outcome.exit_code != 0:
        raise Failure("\n".join([f"{name} {outcome.ending()}", *outcome.stderr_excerpt()]))
    graphs = dict(GRAPH.findall(outcome.stderr.decode()))
    methods = (
        (f"{name}.{method}", wanted) for wanted, method in EXPECTATION.findall(program.source.read_text("utf-8"))
    )
    return [
        (method, list(faults(graphs[method], wanted)) if method in graphs else ["it was not compiled"])
        for method, wanted in methods
    ]


def main() -> int:
    arguments = vm_parser("graphs", __doc__).parse_args()
    programs = [Program.read(source) for source in sorted((TESTS / "programs/graphs").glob("*.java"))]
    batches = in_parallel(lambda program: check(program, arguments.vm, arguments.timeout), programs, arguments.jobs)
    results = [result for batch in batches for result in batch]
    failures = [(method, wrong) for method, wrong in results if wrong]
    for method, wrong in failures:
        print(f"FAIL {method}: {'; '.join(wrong)}")
    print(f"{len(results) - len(failures)} passed, {len(failures)} failed")
    return 1 if failures or not results else 0


if __name__ == "__main__":
    exit_after(main)
