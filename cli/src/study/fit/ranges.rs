//! Fits s + r n by ranges of size, since MPI libraries change protocol as messages grow.

use serde::{Deserialize, Serialize};

use super::region;
use crate::study::formulas::messages::Link;

/// A range of two sizes would fit anything.
const LEAST_SIZES: usize = 3;
/// One more range must save this much squared relative error: as much as one point that is 20% off.
const PRICE_OF_A_RANGE: f64 = 0.04;

/// The law for messages of `from_bytes` or more, up to the next range.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SizeRange {
    /// The least size measured in it.
    pub from_bytes: f64,
    /// Its s and r.
    #[serde(flatten)]
    pub link: Link,
}

/// Splits points `(bytes, seconds)`, sorted by size, into the ranges that describe them best.
/// Fewer than three points give no range.
pub fn fit_ranges(points: &[(f64, f64)]) -> Vec<SizeRange> {
    // For each count of leading points, the cheapest ranges that cover just those.
    let mut cheapest = vec![Some((0.0, Vec::new()))];
    for end in 1..=points.len() {
        let ending_here = (0..(end + 1).saturating_sub(LEAST_SIZES)).filter_map(|start| {
            let (price, earlier): &(f64, Vec<SizeRange>) = cheapest[start].as_ref()?;
            let slices = region::slices(&points[start..end], 0.0, |bytes| [1.0, bytes, 0.0]);
            let best = region::best(&slices)?;
            let link =
                Link { latency: best.coefficients[0], seconds_per_byte: best.coefficients[1] };
            let range = SizeRange { from_bytes: points[start].0, link };
            Some((price + best.error + PRICE_OF_A_RANGE, [earlier, &[range][..]].concat()))
        });
        cheapest.push(ending_here.min_by(|a, b| a.0.total_cmp(&b.0)));
    }
    cheapest.pop().flatten().map_or_else(Vec::new, |(_, ranges)| ranges)
}
