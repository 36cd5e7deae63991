//! STREAM's triad, w = y + αx, with ordinary stores as a solver's loops have them.

use std::hint::black_box;

use crate::study::formulas::memory::TRIAD_BYTES;

/// One worker's share of the three arrays.
pub struct Triad {
    w: Vec<f64>,
    y: Vec<f64>,
    x: Vec<f64>,
}

impl Triad {
    /// The caller fills the arrays, so their pages lie in the memory nearest to it. None is left
    /// zero, since untouched pages all map to one cached page.
    pub fn new(array_bytes: u64) -> Self {
        let length = (array_bytes as usize / size_of::<f64>()).max(1);
        Self { w: vec![1.0; length], y: vec![2.0; length], x: vec![0.5; length] }
    }

    /// The bytes that STREAM counts for one pass.
    pub fn bytes(&self) -> f64 {
        TRIAD_BYTES * self.w.len() as f64
    }

    /// Runs it once.
    pub fn pass(&mut self) {
        let alpha = black_box(3.0);
        for ((w, y), x) in self.w.iter_mut().zip(&self.y).zip(&self.x) {
            *w = y + alpha * x;
        }
        black_box(self);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_pass_touches_every_byte_that_it_counts() {
        let mut triad = super::Triad::new(8000);
        triad.pass();
        assert_eq!((triad.bytes(), triad.w), (24_000.0, vec![3.5; 1000]));
    }
}
