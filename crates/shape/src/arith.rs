//! What the integer operators mean, at their edges too.

use std::cmp::Ordering;

use heapwright_heap::INF;

use crate::ir::{Arith, Compare};

/// Why an operator has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArithError {
    /// The walk fails as `undefined`.
    Undefined(&'static str),
    /// The result needs more than 127 bits, which is not modelled.
    TooLarge,
}

impl Arith {
    /// An infinity may be added, subtracted and compared. Anything else with one is undefined.
    #[inline]
    pub fn apply(self, a: i128, b: i128) -> Result<i128, ArithError> {
        let infinite = |x: i128| x == INF || x == -INF;
        let result = match self {
            Arith::Min => return Ok(a.min(b)),
            Arith::Max => return Ok(a.max(b)),
            Arith::Add | Arith::Sub => {
                let b = if self == Arith::Sub { -b } else { b };
                match (infinite(a), infinite(b)) {
                    (true, true) if a != b => return Err(ArithError::Undefined("inf - inf")),
                    (true, _) => return Ok(a),
                    (_, true) => return Ok(b),
                    _ => a.checked_add(b),
                }
            }
            _ if infinite(a) || infinite(b) => {
                return Err(ArithError::Undefined("arithmetic on inf"));
            }
            Arith::Div | Arith::Rem if b == 0 => {
                return Err(ArithError::Undefined("a division by zero"));
            }
            Arith::Shl | Arith::Shr if b < 0 => {
                return Err(ArithError::Undefined("a negative shift"));
            }
            Arith::Mul => a.checked_mul(b),
            Arith::Div => Some(a / b),
            Arith::Rem => Some(a % b),
            Arith::Shl if a == 0 => Some(0),
            Arith::Shl => (b < 127).then(|| a.checked_mul(1 << b)).flatten(),
            Arith::Shr => Some(a >> b.min(127)),
            Arith::BitAnd => Some(a & b),
            Arith::BitOr => Some(a | b),
            Arith::BitXor => Some(a ^ b),
        };
        result.filter(|&x| -INF < x && x < INF).ok_or(ArithError::TooLarge)
    }
}

impl Compare {
    /// Whether it is true of two values in this order.
    #[inline]
    pub fn accepts(self, order: Ordering) -> bool {
        match self {
            Compare::Eq => order.is_eq(),
            Compare::Ne => order.is_ne(),
            Compare::Lt => order.is_lt(),
            Compare::Le => order.is_le(),
            Compare::Gt => order.is_gt(),
            Compare::Ge => order.is_ge(),
        }
    }
}
