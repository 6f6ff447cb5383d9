"""Java source as a tree that can be cut down.

Every local is declared at the top of its method, and every statement can complete normally. So a program still
compiles, and still ends, after any statement is dropped or any expression is replaced with another of its type.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

STATEMENT = "statement"
BLOCK = "block"
FIXED = "fixed"


@dataclass(frozen=True, eq=False)
class Node:
    """`kind` is a Java type, or one of the constants above. `template` has a `$` for each child, except in a block."""

    kind: str
    template: str
    children: tuple[Node, ...] = ()

    def render(self, edits: Edits) -> str:
        if self in edits:
            return edits[self].render(edits)
        parts = [child.render(edits) for child in self.children]
        if self.kind == BLOCK:
            return "".join(f"{part}\n" for part in parts if part)
        return "".join(text + part for text, part in zip(self.template.split("$"), [*parts, ""], strict=True))

    def walk(self, edits: Edits) -> Iterator[Node]:
        """The nodes that remain after the edits, outer ones first."""
        level = [self]
        while level:
            yield from (node for node in level if node not in edits)
            level = [child for node in level for child in ((edits[node],) if node in edits else node.children)]


Edits = Mapping[Node, Node]


def node(kind: str, template: str, *children: Node) -> Node:
    return Node(kind, template, children)


def statement(template: str, *children: Node) -> Node:
    return Node(STATEMENT, template, children)


def block(statements: list[Node]) -> Node:
    return Node(BLOCK, "", tuple(statements))


def indented(source: str) -> str:
    lines, depth = [], 0
    for line in filter(None, source.splitlines()):
        lines.append("    " * (depth - line.startswith("}")) + line)
        depth += line.count("{") - line.count("}")
    return "\n".join(lines) + "\n"
