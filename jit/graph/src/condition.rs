//! The relations that a comparison tests.

use std::cmp::Ordering;

/// On integers, `Below` and its three kin are unsigned. On floating point they also hold if either operand is NaN,
/// and so does `Ne`; the other five do not. References and addresses compare as unsigned integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Below,
    BelowEq,
    Above,
    AboveEq,
}

use Condition::*;

impl Condition {
    /// The relation that holds exactly when this one does not.
    pub fn negated(self, floating: bool) -> Condition {
        let [lt, le, gt, ge] =
            if self.is_unsigned() == floating { [Lt, Le, Gt, Ge] } else { [Below, BelowEq, Above, AboveEq] };
        match self {
            Eq => Ne,
            Ne => Eq,
            Lt | Below => ge,
            Le | BelowEq => gt,
            Gt | Above => le,
            Ge | AboveEq => lt,
        }
    }

    /// The same relation with its operands exchanged.
    pub fn swapped(self) -> Condition {
        match self {
            Eq | Ne => self,
            Lt => Gt,
            Le => Ge,
            Gt => Lt,
            Ge => Le,
            Below => Above,
            BelowEq => AboveEq,
            Above => Below,
            AboveEq => BelowEq,
        }
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Below | BelowEq | Above | AboveEq)
    }

    /// Whether it holds for operands in this order; `None` stands for a NaN.
    pub fn accepts(self, order: Option<Ordering>) -> bool {
        let Some(order) = order else { return self == Ne || self.is_unsigned() };
        match self {
            Eq => order.is_eq(),
            Ne => order.is_ne(),
            Lt | Below => order.is_lt(),
            Le | BelowEq => order.is_le(),
            Gt | Above => order.is_gt(),
            Ge | AboveEq => order.is_ge(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn negating_a_float_condition_flips_every_outcome() {
        for condition in [Eq, Ne, Lt, Le, Gt, Ge, Below, BelowEq, Above, AboveEq] {
            for order in [None, Some(Ordering::Less), Some(Ordering::Equal), Some(Ordering::Greater)] {
                assert_ne!(condition.accepts(order), condition.negated(true).accepts(order));
            }
            assert_eq!(condition.negated(false).is_unsigned(), condition.is_unsigned());
        }
    }
}
