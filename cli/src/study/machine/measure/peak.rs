//! Peak flops: independent chains of multiply-adds, held in the widest vector registers.

// Calling a function built for a feature that was detected at run time is unsafe.
#![allow(unsafe_code)]

use std::hint::black_box;

/// Enough for a pass to last milliseconds, far longer than the team's barriers.
const ROUNDS: u32 = if cfg!(debug_assertions) { 1 << 12 } else { 1 << 22 };

/// A kernel for one instruction set that this processor has.
pub struct Vectors {
    /// Such as `AVX-512 FMA`.
    pub name: &'static str,
    multiply_adds: u32,
    kernel: unsafe fn() -> f64,
}

/// There must be chains enough to cover an instruction's latency on all ports, and few enough to
/// stay in registers with the two constants.
macro_rules! vectors {
    ($name:literal, $(feature $feature:literal,)? $chains:literal x $lanes:literal, $splat:expr, $step:expr) => {{
        $(#[target_feature(enable = $feature)])?
        fn kernel() -> f64 {
            // Each multiply-add adds one, so that the lanes count them.
            let (a, b) = black_box(($splat(1.0), $splat(1.0)));
            let mut chains = black_box([$splat(0.0); $chains]);
            for _ in 0..ROUNDS {
                for x in &mut chains {
                    *x = $step(a, *x, b);
                }
            }
            let chains = black_box(chains);
            // SAFETY: a vector is its lanes, and any bits are a float.
            unsafe { chains.align_to::<f64>() }.1.iter().sum()
        }
        Vectors { name: $name, multiply_adds: $chains * $lanes, kernel }
    }};
}

impl Vectors {
    /// The widest that this processor has.
    pub fn widest() -> Self {
        Self::particular().into_iter().flatten().next().unwrap_or_else(Self::portable)
    }

    fn portable() -> Self {
        vectors!("portable", 24 x 1, f64::from, |a: f64, x: f64, b: f64| a * x + b)
    }

    /// This architecture's kernels, the widest first, with `None` for each that the processor lacks.
    #[cfg(target_arch = "x86_64")]
    fn particular() -> [Option<Self>; 3] {
        use std::arch::x86_64::*;
        [
            is_x86_feature_detected!("avx512f").then(
                || vectors!("AVX-512 FMA", feature "avx512f", 24 x 8, _mm512_set1_pd, _mm512_fmadd_pd),
            ),
            is_x86_feature_detected!("fma")
                .then(|| vectors!("AVX FMA", feature "fma", 12 x 4, _mm256_set1_pd, _mm256_fmadd_pd)),
            is_x86_feature_detected!("avx").then(|| {
                vectors!("AVX", feature "avx", 12 x 4, _mm256_set1_pd, |a, x, b| {
                    _mm256_add_pd(_mm256_mul_pd(a, x), b)
                })
            }),
        ]
    }

    #[cfg(target_arch = "aarch64")]
    fn particular() -> [Option<Self>; 1] {
        use std::arch::aarch64::*;
        // NEON's instruction adds into its destination, so the chain runs through the addend.
        [std::arch::is_aarch64_feature_detected!("neon").then(
            || vectors!("NEON FMA", feature "neon", 24 x 2, vdupq_n_f64, |a, x, b| vfmaq_f64(x, a, b)),
        )]
    }

    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    fn particular() -> [Option<Self>; 0] {
        []
    }

    /// The flops of one pass.
    pub fn flops(&self) -> f64 {
        2.0 * f64::from(self.multiply_adds) * f64::from(ROUNDS)
    }

    /// Runs it once, and gives the multiply-adds that it did.
    pub fn pass(&self) -> f64 {
        // SAFETY: a kernel is made only where the feature that it needs was detected.
        unsafe { (self.kernel)() }
    }
}

#[cfg(test)]
mod tests {
    use super::Vectors;

    #[test]
    fn every_kernel_that_can_run_here_does_the_flops_that_it_claims() {
        for vectors in Vectors::particular().into_iter().flatten().chain([Vectors::portable()]) {
            assert_eq!(2.0 * vectors.pass(), vectors.flops(), "{}", vectors.name);
            assert!(vectors.flops() <= Vectors::widest().flops(), "{}", vectors.name);
        }
    }
}
