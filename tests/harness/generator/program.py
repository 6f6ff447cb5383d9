"""A whole program: a class whose `run` calls each generated method once a round, and hashes all that they touch."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from random import Random

from .expressions import CELL, LATE, PRIMITIVE, ROUNDS, Method, box
from .statements import COMMON, MAX_DEPTH, Statements
from .tree import Edits, Node, block, indented, statement

LENGTHS = (4, 5, 8, 13, 17, 33, 40, 64, 67, 131, 135, 200, 260)

CLASSES = f"""
interface Weighed {{
int weigh(int x);
}}
static class Cell implements Weighed {{
{" ".join(f"{kind} {kind}Field;" for kind in PRIMITIVE)}
Cell next;
Cell(int value, Cell next) {{ intField = value; longField = value * 0x100000001L; this.next = next; }}
Cell following() {{ return next == null ? this : next; }}
public int weigh(int x) {{ return x + intField; }}
long digest() {{
long hash = following().intField;
{" ".join(f"hash = Driver.mix(hash, {kind}Field);" for kind in PRIMITIVE)}
return hash;
}}
}}
static class Heavy extends Cell {{
Heavy(int value, Cell next) {{ super(value, next); doubleField = value; }}
}}
static class Late extends Heavy {{
Late(int value) {{ super(value, null); next = this; }}
static Cell make(int value) {{ return new Late(value); }}
public synchronized int weigh(int x) {{ return x * 3 - intField++; }}
}}
static Cell choose(int round, int value) {{
if (round > {LATE + 20} && value % 3 == 0) return Late.make(value);
return value % 2 == 0 ? new Cell(value, null) : new Heavy(value, null);
}}
"""


@dataclass(frozen=True)
class Definition:
    method: Method
    signature: str
    locals: dict[str, str]  # Each name's declaration.
    body: Node

    def render(self, edits: Edits) -> str:
        body = self.body.render(edits)
        words = set(re.findall(r"\w+", body))
        declarations = "".join(f"{text}\n" for name, text in self.locals.items() if name in words)
        return f"{self.signature} {{\n{declarations}{body}}}\n"


@dataclass(frozen=True)
class Program:
    seed: int
    fields: dict[str, tuple[str, str]]  # Each name's declaration, and the expression that digests it.
    definitions: list[Definition]
    calls: Node
    edits: Edits = field(default_factory=dict)

    def edited(self, edits: Edits) -> Program:
        return replace(self, edits={**self.edits, **edits})

    def used_definitions(self) -> list[Definition]:
        text, used = self.calls.render(self.edits), []
        for definition in reversed(self.definitions):
            if f"{definition.method.name}(" in text:
                used.append(definition)
                text += definition.body.render(self.edits)
        return used[::-1]

    def source(self, name: str) -> str:
        methods = "".join(definition.render(self.edits) for definition in self.used_definitions())
        calls = self.calls.render(self.edits)
        fields = [entry for name, entry in self.fields.items() if name in methods + calls]
        declarations = "".join(f"static {declaration};\n" for declaration, _ in fields)
        digests = "".join(f"total = Driver.mix(total, {digest});\n" for _, digest in fields)
        return indented(
            f"// Seed {self.seed}\npublic final class {name} implements Driver.Program {{\n{methods}"
            f"static final Driver.Inputs inputs = new Driver.Inputs({self.seed}L);\nstatic long total;\n{declarations}"
            f"public long run() {{\nfor (int round = 0; round < {ROUNDS}; round++) {{\n{calls}"
            f"if (round % 32 == 11) {{\n{digests}}}\n}}\nreturn total;\n}}\n{CLASSES}}}\n"
        )


def generate(seed: int) -> Program:
    random = Random(seed)
    fields = {"sharedCell": ("Cell sharedCell = new Cell(1, null)", "sharedCell.digest()")}
    for kind in PRIMITIVE:
        name = f"shared{box(kind)}"
        fields[name] = (f"{'volatile ' if random.random() < 0.1 else ''}{kind} {name}", name)
        for name in (f"{kind}sA", f"{kind}sB"):
            declaration = f"{'final ' if random.random() < 0.5 else ''}{kind}[] {name}"
            fields[name] = (
                f"{declaration} = inputs.{kind}s({random.choice(LENGTHS)})",
                f"java.util.Arrays.hashCode({name})",
            )

    definitions: list[Definition] = []
    for number in range(random.randint(1, 4)):
        definitions.append(define(random, f"m{number}", [each.method for each in definitions]))
    return Program(seed, fields, definitions, block([call_from_run(each.method) for each in definitions]))


def call_from_run(method: Method) -> Node:
    arguments = [
        "choose(round, inputs.nextInt())" if kind == CELL else f"inputs.next{kind.capitalize()}()"
        for kind in method.parameters
    ]
    call = f"{method.name}({', '.join(['round', *arguments])}){'.digest()' if method.result == CELL else ''}"
    caught = "catch (RuntimeException thrown) { total = Driver.mix(total, thrown); }"
    return statement(f"try {{ total = Driver.mix(total, {call}); }}\n{caught}")


def define(random: Random, name: str, callees: list[Method]) -> Definition:
    kinds = (*COMMON, CELL, CELL)
    parameters = random.choices(kinds, k=random.choice((1, 2, 3, 4, 6, 9, 13)))
    variables: dict[str, list[str]] = {}

    def fresh(kind: str) -> str:
        names = variables.setdefault(kind, [])
        names.append(f"{kind.lower().replace('[]', 's')}{len(names)}")
        return names[-1]

    # A caller may pass null, and a variable never holds it.
    formals = [(kind, fresh(kind)) for kind in parameters]
    prologue = "".join(f"if ({name} == null) {name} = sharedCell;\n" for kind, name in formals if kind == CELL)
    declarations = {"hash": "long hash = 0;", "shift": "int shift = 0;"}
    for depth in range(MAX_DEPTH + 1):
        declarations |= {counter: f"int {counter} = 0;" for counter in (f"k{depth}", f"k{depth}End")}
    for kind in [*PRIMITIVE, CELL, *random.choices(kinds, k=random.choice((1, 3, 6, 16)))]:
        mixed = f"round * {random.getrandbits(31)}"
        initial = {CELL: f"new Cell({mixed}, null)", "boolean": f"{mixed} < 0"}.get(kind, f"({kind}) ({mixed})")
        local = fresh(kind)
        declarations[local] = f"{kind} {local} = {initial};"
    observable = [(kind, local) for kind, names in variables.items() for local in names]
    for kind in PRIMITIVE * 2:
        local = fresh(f"{kind}[]")
        declarations[local] = f"{kind}[] {local} = {kind}s{random.choice('AB')};"

    result = random.choice(kinds)
    maker = Statements(random, variables, callees, result)
    body = maker.statements(random.choice((1, 1, 2, 2, 3, 4, 6, 10)))
    words = set(re.findall(r"\w+", body.render({})))
    observed = [local + (".digest()" if kind == CELL else "") for kind, local in observable if local in words]
    observed += [f"{local}[3]" for kind in PRIMITIVE for local in variables[f"{kind}[]"] if local in words]
    ending = block([statement(f"hash = Driver.mix(hash, {each});") for each in observed if random.random() < 0.85])
    whole = Node("method", f"{prologue}$$total += hash;\nreturn $;\n", (body, ending, maker.of(result, 2)))
    signature = f"static {result} {name}({', '.join(['int round', *map(' '.join, formals)])})"
    return Definition(Method(name, result, parameters, maker.cost + len(observed)), signature, declarations, whole)
