"""Cuts a failing program down while it still fails. Candidates are tried in batches, since a VM is slow to start."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence

from .expressions import CELL, PRIMITIVE
from .program import Program
from .tree import BLOCK, STATEMENT, Edits, Node, block, node

BATCH = 24
NOTHING = block([])
SIMPLEST = {kind: f"(({kind}) 1)" for kind in PRIMITIVE} | {"int": "1", "boolean": "true", CELL: "sharedCell"}

Edit = tuple[Node, Node]


def shrink(program: Program, failing: Callable[[Sequence[Program]], list[bool]]) -> Iterator[Program]:
    """Yields ever smaller programs. `failing` says which of some programs show the fault."""
    for of_statements in (True, False, True):
        tried: set[tuple[Node, str]] = set()
        while batch := [edit for edit in candidates(program, of_statements) if key(edit) not in tried][:BATCH]:
            verdicts = failing([program.edited(dict([edit])) for edit in batch])
            tried.update(key(edit) for edit, fails in zip(batch, verdicts, strict=True) if not fails)
            # Where several edits of one node work, the first is the boldest.
            harmless: dict[Node, Node] = {}
            for (old, new), fails in zip(batch, verdicts, strict=True):
                if fails:
                    harmless.setdefault(old, new)
            if harmless:
                program = combine(program, list(harmless.items()), failing)
                yield program


def key(edit: Edit) -> tuple[Node, str]:
    return edit[0], edit[1].render({})


def combine(program: Program, edits: list[Edit], failing: Callable[[Sequence[Program]], list[bool]]) -> Program:
    """Applies as many of the edits as work together. Each works alone."""
    combined = [program.edited(dict(edits[: count + 1])) for count in range(len(edits))]
    if len(combined) == 1 or failing(combined[-1:])[0]:
        return combined[-1]
    verdicts = [True, *failing(combined[1:-1])]
    return [each for each, fails in zip(combined, verdicts, strict=False) if fails][-1]


def candidates(program: Program, of_statements: bool) -> Iterator[Edit]:
    for root in [program.calls, *(definition.body for definition in program.used_definitions())]:
        for each in root.walk(program.edits):
            if (each.kind == STATEMENT) == of_statements:
                yield from ((each, replacement) for replacement in replacements(each, program.edits))


def replacements(old: Node, edits: Edits) -> Iterator[Node]:
    if old.kind == STATEMENT:
        yield NOTHING
        label = re.search(r"loop\d+", old.template)
        for child in old.children:
            if child.kind == BLOCK and not (label and label[0] in child.render(edits)):
                yield child
    elif old.kind in SIMPLEST and old.children:
        yield node(old.kind, SIMPLEST[old.kind])
        yield from (child for child in old.children if child.kind == old.kind)
