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
    kernel: unsafe fn(),
}

/// There must be chains enough to cover an instruction's latency on all ports, and few enough to
/// stay in registers with the two constants.
macro_rules! vectors {
    ($name:literal, $(feature $feature:literal,)? $chains:literal x $lanes:literal, $splat:expr, $step:expr) => {{
        $(#[target_feature(enable = $feature)])?
        fn kernel() {
            // With these constants no chain overflows or turns subnormal.
            let (a, b) = black_box(($splat(0.5), $splat(1.0)));
            let mut chains = black_box([b; $chains]);
            for _ in 0..ROUNDS {
                for x in &mut chains {
                    *x = $step(a, *x, b);
                }
            }
            black_box(chains);
        }
        Vectors { name: $name, multiply_adds: $chains * $lanes, kernel }
    }};
}

impl Vectors {
    /// The widest that this processor has.
    pub fn widest() -> Self {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::x86_64::*;
            if is_x86_feature_detected!("avx512f") {
                return vectors!("AVX-512 FMA", feature "avx512f", 24 x 8, _mm512_set1_pd, _mm512_fmadd_pd);
            }
            if is_x86_feature_detected!("fma") {
                return vectors!("AVX FMA", feature "fma", 12 x 4, _mm256_set1_pd, _mm256_fmadd_pd);
            }
            if is_x86_feature_detected!("avx") {
                return vectors!("AVX", feature "avx", 12 x 4, _mm256_set1_pd, |a, x, b| {
                    _mm256_add_pd(_mm256_mul_pd(a, x), b)
                });
            }
        }
        #[cfg(target_arch = "aarch64")]
        if std::arch::is_aarch64_feature_detected!("neon") {
            use std::arch::aarch64::*;
            // NEON's instruction adds into its destination, so the chain runs through the addend.
            return vectors!("NEON FMA", feature "neon", 24 x 2, vdupq_n_f64, |a, x, b| vfmaq_f64(x, a, b));
        }
        vectors!("portable", 24 x 1, f64::from, |a: f64, x: f64, b: f64| a * x + b)
    }

    /// The flops of one pass.
    pub fn flops(&self) -> f64 {
        2.0 * f64::from(self.multiply_adds) * f64::from(ROUNDS)
    }

    /// Runs it once.
    pub fn pass(&self) {
        // SAFETY: `widest` is the only constructor, and it detects the feature that a kernel needs.
        unsafe { (self.kernel)() }
    }
}
