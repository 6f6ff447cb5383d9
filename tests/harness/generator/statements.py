"""Random statements. Loops have bounded trip counts, and no statement assigns a loop's counter."""

from __future__ import annotations

from collections.abc import Callable
from random import Random

from .expressions import CELL, INTEGRAL, NUMERIC, PRIMITIVE, Expressions, Method
from .tree import FIXED, Node, block, node, statement

MAX_TRIPS = 150
MAX_DEPTH = 3
COMMON = ("int", "int", "int", "long", "long", *PRIMITIVE)
LANES = ("byte", "byte", "short", "short", "char", "int", "int")
EXCEPTIONS = ("RuntimeException", "ArithmeticException", "IndexOutOfBoundsException", "IllegalStateException")

# `K` is the counter, and `$` any int. None runs more than 12 times.
COUNTED = (
    "K = 0; K < ($ & 7); K++",
    "K = 0, KEnd = $ % 13; K < KEnd; K++",
    "K = 0, KEnd = $ & 7; K != KEnd; K++",
    "K = $ & 3; K <= 9; K++",
    "K = $ % 12; K >= 0; K--",
    "K = $ & 31; K > -3; K -= 3",
    "K = $ & 1; K < 23; K += 2",
    "K = 1 + ($ & 1); K < 300; K *= 2",
    "K = Integer.MAX_VALUE - ($ & 7); K < Integer.MAX_VALUE; K++",
    "K = Integer.MAX_VALUE - ($ & 7); K > 0; K += 2",
    "K = Integer.MIN_VALUE + ($ & 7); K > Integer.MIN_VALUE; K--",
    "K = 0; K < 4; K++",
)
LANE_OPERATIONS = (
    *(f"($ {operator} $)" for operator in "++-*&|^"),
    "Math.min($, $)",
    "Math.max($, $)",
    "Math.abs($ - $)",
    "(($ + $ + 1) >> 1)",
    "(($ * $ + 64) >> 7)",
    "(($ << 2) + ($ >>> 3))",
    "Math.max(0, Math.min(255, $ + $))",
    "Math.max(-32768, Math.min(32767, $ + $))",
    "($ > $ ? $ : $)",
)


class Statements(Expressions):
    def __init__(self, random: Random, variables: dict[str, list[str]], callees: list[Method], result: str) -> None:
        super().__init__(random, variables, callees)
        self.result = result
        self.depth = 0
        self.labels: list[str] = []
        simple: dict[Callable[[], Node], int] = {
            self.assign: 14,
            self.update: 8,
            self.observe: 4,
            self.rotate: 2,
            self.allocate: 4,
            self.link: 2,
            self.escape: 2,
            self.rebind_array: 2,
            self.copy_array: 1,
            self.leave: 3,
            self.closure: random.random() < 0.05,  # Linking a lambda is slow.
        }
        compound = {self.branch: 7, self.loop: 6, self.array_loop: 4, self.switch: 2, self.attempt: 3, self.lock: 1}
        # Each method favours some shapes, so that rare combinations come up together.
        self.simple = {make: weight * random.choice((0.2, 1, 1, 3)) for make, weight in simple.items()}
        self.every = self.simple | {make: weight * random.choice((0.2, 1, 1, 3)) for make, weight in compound.items()}

    def statements(self, count: int) -> Node:
        weights = self.every if self.depth < MAX_DEPTH else self.simple
        self.cost += count * self.trips
        return block([make() for make in self.random.choices(list(weights), list(weights.values()), k=count)])

    def body(self) -> Node:
        self.depth += 1
        body = self.statements(self.random.randint(1, 4 if self.depth == 1 else 2))
        self.depth -= 1
        return body

    def assign(self) -> Node:
        kind = self.random.choice(COMMON)
        return statement("$ = $;", self.place(kind, FIXED), self.of(kind))

    def update(self) -> Node:
        kind = self.random.choice(("int", "int", "long", *NUMERIC))
        operator = self.random.choice(
            ("+", "+", "-", "*", "^", "|", "&", ">>>") if kind in INTEGRAL else ("+", "-", "*")
        )
        return statement(f"$ {operator}= $;", self.place(kind, FIXED), self.of(kind, 2))

    def observe(self) -> Node:
        return statement("hash = Driver.mix(hash, $);", self.of(self.random.choice(COMMON), 2))

    def rotate(self) -> Node:
        """In a loop, this makes phis that read each other."""
        kind = self.random.choice(("int", "int", "long", "double", CELL))
        names = self.random.sample(self.variables[kind], len(self.variables[kind]))[:3]
        moves = " ".join(f"{to} = {source};" for to, source in zip(names, [*names[1:], "first"], strict=True))
        return statement(f"{{ {kind} first = {names[0]}; {moves} }}")

    def allocate(self) -> Node:
        return statement(f"{self.variable(CELL)} = Driver.orElse($, sharedCell);", self.of(CELL, 2))

    def link(self) -> Node:
        return statement(f"{self.variable(CELL)}.next = $;", self.of(CELL, 1))

    def escape(self) -> Node:
        return statement(
            f"if ($) sharedCell = {self.variable(CELL)};", self.rare() if self.chance(0.7) else self.condition()
        )

    def rebind_array(self) -> Node:
        kind = self.random.choice((*LANES, *PRIMITIVE))
        array = self.variable(f"{kind}[]")
        if self.chance(0.3):
            return statement(f"if ($) {array} = {self.variable(f'{kind}[]')};", self.condition())
        if self.chance(0.3):
            return statement(f"{array} = new {kind}[4 + ($ & 15)];", self.of("int", 1))
        if self.chance(0.2):
            return statement(f"{array} = {array}.clone();")
        return statement(f"{array} = new {kind}[] {{$, $, $, $}};", *(self.of(kind, 1) for _ in range(4)))

    def copy_array(self) -> Node:
        kind = self.random.choice(PRIMITIVE)
        source, target = self.variable(f"{kind}[]"), self.variable(f"{kind}[]")
        if self.chance(0.3):
            return statement(
                f"java.util.Arrays.fill({target}, $ & 3, {target}.length, $);", self.of("int", 1), self.of(kind, 1)
            )
        length = f"Math.min({source}.length, {target}.length) - 3"
        return statement(f"System.arraycopy({source}, $ & 3, {target}, $ & 3, {length});", *self.several("int int", 2))

    def closure(self) -> Node:
        template = "{ int captured = $; Weighed scale = x -> x * captured + 1; hash += scale.weigh($); }"
        return statement(template, *self.several("int int", 2))

    def leave(self) -> Node:
        if self.labels and self.chance(0.75):
            jump = self.random.choice(("break", "continue"))
            return statement(f"if ($) {jump} {self.random.choice(self.labels)};", self.condition())
        condition = self.condition() if self.risk > 0.1 else self.rare()
        if self.chance(0.5):
            return statement("if ($) throw new IllegalStateException();", condition)
        return statement("if ($) return $;", condition, self.of(self.result, 1))

    def branch(self) -> Node:
        if self.chance(0.5):
            return statement("if ($) {\n$}", self.condition(), self.body())
        return statement("if ($) {\n$} else {\n$}", self.condition(), self.body(), self.body())

    def loop(self) -> Node:
        if self.trips * 6 > MAX_TRIPS:
            return self.update()
        counter = f"k{self.depth}"
        header = self.random.choice(COUNTED).replace("K", counter)
        bounds = [self.of("int", 1) for _ in range(header.count("$"))]
        self.counters.append(counter)
        self.labels.append(label := f"loop{self.depth}")
        self.trips *= 6
        if self.chance(0.15):
            template = f"{counter} = 0;\n{label}: do {{\n$}} while (++{counter} < 9 && $);"
            loop = statement(template, self.body(), self.condition())
        elif self.chance(0.1):
            wide = f"long wide{self.depth} = 0xFFFFFFFDL; wide{self.depth} < 0x100000003L; wide{self.depth}++"
            loop = statement(f"{label}: for ({wide}) {{\n{counter} = (int) wide{self.depth};\n$}}", self.body())
        else:
            loop = statement(f"{label}: for ({header}) {{\n$}}", *bounds, self.body())
        self.trips //= 6
        self.labels.pop()
        self.counters.pop()
        return loop

    def array_loop(self) -> Node:
        """A loop for the range-check eliminator, the pipeliner and the vectorizer. Its arrays may overlap."""
        if self.trips > 6:
            return self.update()
        self.cost += 60 * self.trips
        counter = f"k{self.depth}"
        kinds = self.random.choices(LANES, k=self.random.choice((1, 1, 2)))
        arrays = {self.variable(f"{kind}[]"): kind for kind in kinds * 3}
        stride = self.random.choice((1, 1, 1, 1, 1, 2, 3))

        def element(array: str) -> str:
            offset = self.random.choice(("", "", " + 1", " + 2", " + 3", " + shift"))
            return f"{array}[{f'{stride} * ' if stride > 1 else ''}{counter}{offset}]"

        def lane(depth: int) -> Node:
            if depth > 0 and self.chance(0.8):
                template = self.random.choice(LANE_OPERATIONS)
                return node("int", template, *(lane(depth - 1) for _ in range(template.count("$"))))
            if self.chance(0.25):
                return self.random.choice(
                    (self.literal("int"), node("int", self.random.choice(("shift", "round", counter))))
                )
            return node(
                "int",
                self.random.choice(("(+{})", "(+{})", "({} & 0xFF)")).format(element(self.random.choice(list(arrays)))),
            )

        def step() -> Node:
            array, total = self.random.choice(list(arrays)), self.variable("int")
            store = f"{element(array)} = ({arrays[array]}) $;"
            reductions = (f"{total} += $;", f"{total} = Math.max({total}, $);", f"{self.variable('long')} += $;")
            template = self.random.choice((store, store, store, f"if ($ < $) {store}", *reductions))
            return statement(template, *(lane(self.random.choice((1, 1, 2))) for _ in range(template.count("$"))))

        shortest = "300"
        for array in arrays:
            shortest = f"Math.min({array}.length, {shortest})"
        # With too small a margin, the loop fails near its end.
        margin = "($ ? 0 : 3)"
        setup = f"shift = $ & 3;\n{counter}End = ({shortest} - {margin}) / {stride};\n"
        header = self.random.choice(
            ("K = 0; K < KEnd; K++",) * 4 + ("K = shift; K < KEnd; K += 2", "K = KEnd - 1; K >= 0; K--")
        )
        body = block([step() for _ in range(self.random.choice((1, 1, 1, 2, 3)))])
        overrun = self.rare() if self.chance(0.3) else node("boolean", "false")
        return statement(f"{setup}for ({header.replace('K', counter)}) {{\n$}}", self.of("int", 1), overrun, body)

    def switch(self) -> Node:
        count, base = self.random.randint(2, 7), self.random.choice((0, 0, -3, 1000, 2**31 - 8, -(2**31)))
        scale = self.random.choice((1, 1, 1, 7, 100_003)) if abs(base) <= 1000 else 1
        labels = [f"case {base + scale * key}" for key in self.random.sample(range(8), count)]
        labels.insert(self.random.randint(0, count), "default")
        cases = "".join(f"{label}:\n${'break;' if self.chance(0.8) else ''}\n" for label in labels)
        self.depth += 1
        bodies = [self.body() for _ in labels]
        self.depth -= 1
        return statement(f"switch ($ % 9 * {scale} + {base}) {{\n{cases}}}", self.of("int", 2), *bodies)

    def attempt(self) -> Node:
        risk, self.risk = self.risk, 0.2
        tried = self.body()
        self.risk = risk
        catch = f" catch ({self.random.choice((EXCEPTIONS[0], *EXCEPTIONS))} caught{self.depth}) {{\n$}}"
        clauses = self.random.choice((catch, catch, catch, catch + " finally {\n$}"))
        return statement("try {\n$}" + clauses, tried, *(self.body() for _ in range(clauses.count("$"))))

    def lock(self) -> Node:
        return statement("synchronized ($) {\n$}", self.of(CELL, 1), self.body())
