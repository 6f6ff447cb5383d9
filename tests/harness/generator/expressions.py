"""Random expressions of every type. Most cannot throw, so that a method usually runs to its end."""

from __future__ import annotations

from dataclasses import dataclass
from random import Random

from .tree import Node, node

NARROW = ("byte", "short", "char")
INTEGRAL = ("int", "long")
FLOATING = ("float", "double")
NUMERIC = (*INTEGRAL, *FLOATING, *NARROW)
PRIMITIVE = (*NUMERIC, "boolean")
CELL = "Cell"

ROUNDS = 300
LATE = 240  # From this round on, behaviour changes under the compiled code.

INTS = (0, 1, -1, 2, 3, 5, 7, 8, 10, 15, 16, 31, 32, 33, 63, 64, 127, 128, 255, 256, 511, 512, 1000, 1023, 1024, 2047)
WIDE_INTS = (-128, -129, -512, -513, 32767, 32768, -32768, 65535, 65536, 0x55555555, 0x7FFFFFFF, -0x80000000)
LONGS = (2**31, 2**32 - 1, 2**32, -(2**32), 2**53 + 1, 10**18, 2**63 - 1, -(2**63))
REALS = ("0.0", "-0.0", "1.0", "-1.0", "0.5", "2.0", "0.1", "3.0", "-7.25", "1e10", "1e-30", "2147483648.0", "1e19")
SPECIAL_REALS = ("NaN", "POSITIVE_INFINITY", "NEGATIVE_INFINITY", "MIN_VALUE", "MIN_NORMAL", "MAX_VALUE")

# By result type, a template and the types of its operands. `T` is the result type.
ARITHMETIC = [(f"($ {operator} $)", "T T") for operator in "++--**"] + [
    ("(- $)", "T"),
    ("($ + $ * $)", "T T T"),
    ("Math.abs($)", "T"),
    ("Math.min($, $)", "T T"),
    ("Math.max($, $)", "T T"),
]
BITWISE = [
    *((f"($ {operator} $)", "T T") for operator in "&|^"),
    *((f"($ {operator} $)", "T int") for operator in ("<<", ">>", ">>>")),
    *((f"($ {operator} ($ | 1))", "T T") for operator in "/%"),
    *((f"($ {operator} #)", "T") for operator in ("+", "*", "&", "^", "<<", ">>", ">>>", "/", "%")),
    ("(~$)", "T"),
    ("(($ >>> #) & #)", "T"),
    ("($ + ($ << #))", "T T"),
    ("($ & ~$)", "T T"),
    ("BOX.rotateLeft($, #)", "T"),
    ("BOX.rotateRight($, $)", "T int"),
    ("BOX.reverseBytes($)", "T"),
    ("BOX.reverse($)", "T"),
    ("Math.floorMod($, $ | 1)", "T T"),
    ("BOX.divideUnsigned($, $ | 1)", "T T"),
]
REAL = [("($ / $)", "T T"), ("($ / $)", "T T"), ("($ % $)", "T T"), ("((T) Math.sqrt($))", "T")]
COUNTS = ("bitCount", "numberOfLeadingZeros", "numberOfTrailingZeros", "signum")
OPERATIONS = {
    "int": [
        *ARITHMETIC,
        *BITWISE,
        *((f"{box}.{name}($)", kind) for name in COUNTS for box, kind in (("Integer", "int"), ("Long", "long"))),
        ("Long.compare($, $)", "long long"),
        ("Integer.compareUnsigned($, $)", "int int"),
        ("Float.floatToIntBits($)", "float"),
        ("Double.compare($, $)", "double double"),
        ("((int) ($ >> 32))", "long"),
        ("($ & 0xFF)", "byte"),
        ("($ * $)", "short short"),
        ("Math.max(-32768, Math.min(32767, $))", "int"),
        *[("$.weigh($)", "Cell int")] * 3,
        ("((Weighed) $).weigh($)", "Cell int"),
        ("Driver.sum($, $, $)", "int int int"),
    ],
    "long": [
        *ARITHMETIC,
        *BITWISE,
        ("((long) $ * $)", "int int"),
        ("($ & 0xFFFFFFFFL)", "int"),
        ("Math.multiplyHigh($, $)", "long long"),
        ("Double.doubleToLongBits($)", "double"),
    ],
    "float": [*ARITHMETIC, *REAL, ("Float.intBitsToFloat($)", "int")],
    "double": [*ARITHMETIC, *REAL, ("Double.longBitsToDouble($)", "long"), ("Math.floor($)", "double")],
    "boolean": [
        *(
            (f"($ {operator} $)", f"{kind} {kind}")
            for operator in ("<", "<=", ">", ">=", "==", "!=")
            for kind in ("int", "int", "long", *FLOATING)
        ),
        *((f"($ {operator} #)", "int") for operator in ("<", ">", "==", "!=")),
        *((f"($ {operator} $)", "T T") for operator in ("&&", "&&", "||", "||", "^", "&")),
        *((f"(($ & #) {operator} 0)", kind) for operator in ("==", "!=") for kind in ("int", "int", "long")),
        ("(!$)", "T"),
        ("((Object) $ == $)", "Cell Cell"),
        ("($.next == null)", "Cell"),
        ("((Object) $ instanceof Heavy)", "Cell"),
    ],
    CELL: [
        *[("new Cell($, null)", "int")] * 2,
        *[("new Cell($, $)", "int Cell")] * 2,
        ("new Heavy($, $)", "int Cell"),
        ("$.following()", "Cell"),
        ("choose(round, $)", "int"),
    ],
}
THROWING = {
    kind: [("($ / $)", "T T"), ("($ % $)", "T T")]
    + [(f"Math.{name}Exact($, $)", "T T") for name in ("add", "subtract", "multiply")]
    for kind in INTEGRAL
} | {CELL: [("((Heavy) (Object) $)", "T"), ("$.next", "T")]}


def box(kind: str) -> str:
    return {"int": "Integer", "char": "Character"}.get(kind, kind.capitalize())


@dataclass(frozen=True)
class Method:
    name: str
    result: str
    parameters: list[str]
    cost: int


class Expressions:
    """Draws on one method's variables. `cost` estimates the statements that a call of the method executes."""

    def __init__(self, random: Random, variables: dict[str, list[str]], callees: list[Method]) -> None:
        self.random = random
        self.variables = variables
        self.callees = callees
        self.counters: list[str] = []
        self.trips = 1
        self.cost = 0
        self.risk = 0.01

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def of(self, kind: str, depth: int = 3) -> Node:
        if depth <= 0 or self.chance(0.2):
            return self.leaf(kind)
        if self.chance(0.08):
            return node(
                kind, f"(({kind}) ($ ? $ : $))", self.condition(depth - 1), *self.several(f"{kind} {kind}", depth)
            )
        if self.chance(0.12) and (call := self.call(kind, depth)):
            return call
        if self.chance(0.02) and kind != CELL:
            return node(kind, f"{box(kind)}.valueOf($).{kind}Value()", self.of(kind, depth - 1))
        if self.chance(0.03) and kind in NUMERIC:
            return node(kind, f"({self.variable(kind)}{self.random.choice(('++', '--'))})")
        if kind in NARROW or (kind in NUMERIC and self.chance(0.15)):
            return node(kind, f"(({kind}) $)", self.of(self.random.choice(("int", "int", *NUMERIC)), depth - 1))
        choices = THROWING[kind] if kind in THROWING and self.chance(self.risk) else OPERATIONS[kind]
        template, operands = self.random.choice(choices)
        template = template.replace("BOX", box(kind)).replace("(T)", f"({kind})")
        while "#" in template:
            template = template.replace("#", f"({self.integer() or 6})", 1)
        return node(kind, template, *self.several(operands.replace("T", kind), depth))

    def several(self, kinds: str, depth: int) -> list[Node]:
        return [self.of(kind, depth - 1) for kind in kinds.split()]

    def condition(self, depth: int = 2) -> Node:
        return self.rare() if self.chance(0.2) else self.of("boolean", depth)

    def rare(self) -> Node:
        """A condition that is false while the method warms up, or nearly always."""
        late = self.random.randrange(LATE, ROUNDS)
        return node("boolean", self.random.choice((f"(round == {late})", f"(round > {late})", "(round % 37 == 36)")))

    def call(self, kind: str, depth: int) -> Node | None:
        fitting = [
            each for each in self.callees if each.cost * self.trips < 400 and (each.result == CELL) == (kind == CELL)
        ]
        fitting = [each for each in fitting if (each.result == "boolean") == (kind == "boolean")]
        if not fitting:
            return None
        callee = self.random.choice(fitting)
        self.cost += callee.cost * self.trips
        arguments = [self.of(parameter, min(depth - 1, 1)) for parameter in callee.parameters]
        return node(kind, f"(({kind}) {callee.name}(round{', $' * len(arguments)}))", *arguments)

    def variable(self, kind: str) -> str:
        return self.random.choice(self.variables[kind])

    def leaf(self, kind: str) -> Node:
        if kind == "int" and self.counters and self.chance(0.25):
            return node(kind, self.random.choice(self.counters))
        return self.literal(kind) if kind != CELL and self.chance(0.15) else self.place(kind, kind)

    def place(self, kind: str, role: str) -> Node:
        """Something that can be assigned. `role` is the node's kind."""
        roll = self.random.random()
        if roll < 0.65:
            return node(role, self.variable(kind))
        if roll < 0.72 or kind == CELL:
            return node(role, f"shared{box(kind)}")
        if roll < 0.88:
            return node(role, f"{self.variable(CELL)}.{kind}Field")
        array = self.variable(f"{kind}[]")
        if self.chance(self.risk):
            return node(role, f"{array}[$ & 63]", self.of("int", 1))
        if self.chance(0.4):
            return node(role, f"{array}[{self.random.randrange(4)}]")
        return node(
            role, f"{array}[($ >>> 1) % {array}.length]" if self.chance(0.3) else f"{array}[$ & 3]", self.of("int", 1)
        )

    def integer(self) -> int:
        roll = self.random.random()
        return (
            self.random.getrandbits(32) - 2**31 if roll < 0.1 else self.random.choice(WIDE_INTS if roll < 0.3 else INTS)
        )

    def literal(self, kind: str) -> Node:
        if kind == "boolean":
            return node(kind, self.random.choice(("true", "false")))
        if kind in FLOATING:
            if self.chance(0.15):
                return node(kind, f"{box(kind)}.{self.random.choice(SPECIAL_REALS)}")
            return node(kind, f"({self.random.choice(REALS)}{kind[0]})")
        if kind == "long":
            return node(kind, f"({self.random.choice(LONGS) if self.chance(0.4) else self.integer()}L)")
        return node(kind, f"({self.integer()})" if kind == "int" else f"(({kind}) {self.integer()})")
