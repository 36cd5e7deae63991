//! Amounts of flops, bytes or anything counted, and their sums.

use super::cells::Solo;

/// An amount of flops, bytes or a counter. Whole numbers are summed exactly.
#[derive(Clone, Copy)]
pub enum Quantity {
    /// From an integer.
    Whole(u64),
    /// From anything else. It may be invalid.
    Real(f64),
}

impl Quantity {
    /// As two numbers, which go in registers and through C. One of them is zero.
    #[inline(always)]
    pub fn split(self) -> (u64, f64) {
        match self {
            Self::Whole(whole) => (whole, 0.0),
            Self::Real(real) => (0, real),
        }
    }

    #[inline(always)]
    pub fn join(whole: u64, real: f64) -> Self {
        if is_zero(real) { Self::Whole(whole) } else { Self::Real(real) }
    }
}

/// Amounts are compared by their bits, since comparing a NaN may trip the program's traps.
#[inline(always)]
fn is_zero(amount: f64) -> bool {
    amount.to_bits() << 1 == 0
}

#[derive(Clone, Copy)]
pub enum Measure {
    Flops,
    Bytes,
}

impl Measure {
    /// By the numbers that stand for them between copies of this crate.
    pub const ALL: [Self; 2] = [Self::Flops, Self::Bytes];
}

pub(super) struct Sum {
    whole: Solo,
    real: Solo,
}

/// In [`Sum::whole`], marks a node that takes no work, so that the inlined addition fails. A sum stays
/// below it.
const REFUSES: u64 = 1 << 63;
/// Greater amounts count as infinite, so that no sum over calls and ranks can become so.
const GREATEST_AMOUNT: f64 = 1e200;

impl Sum {
    pub const fn refusing() -> Self {
        Self { whole: Solo::new(REFUSES), real: Solo::new(0) }
    }

    pub fn clear(&self, takes_work: bool) {
        self.whole.set(if takes_work { 0 } else { REFUSES });
        self.real.set(0);
    }

    #[inline(always)]
    pub fn refuses(&self) -> bool {
        self.whole.get() == REFUSES
    }

    #[inline(always)]
    pub fn try_add(&self, quantity: Quantity) -> bool {
        let whole = self.whole.get();
        match quantity {
            Quantity::Whole(amount) => match whole.wrapping_add(amount) {
                sum if (sum | amount) < REFUSES => self.whole.set(sum),
                _ => return false,
            },
            Quantity::Real(_) if whole == REFUSES => return false,
            Quantity::Real(amount) if amount.to_bits() <= GREATEST_AMOUNT.to_bits() => {
                self.real.add_real(amount)
            }
            Quantity::Real(amount) => return is_zero(amount),
        }
        true
    }

    /// Says whether the quantity was valid.
    pub fn add(&self, quantity: Quantity) -> bool {
        self.try_add(quantity)
            || matches!(quantity, Quantity::Whole(amount) if self.try_add(Quantity::Real(amount as f64)))
    }

    /// With no floating point, which could raise the program's flags.
    #[inline]
    pub fn is_zero(&self) -> bool {
        self.whole.get() | self.real.get() == 0
    }

    pub fn total(&self) -> f64 {
        match self.whole.get() {
            REFUSES => 0.0,
            whole => whole as f64 + self.real.real(),
        }
    }
}
