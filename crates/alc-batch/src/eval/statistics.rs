//! An interval for a pass rate, and a test of whether two paired rates differ.

use serde::Serialize;

/// The 97.5th percentile of the normal distribution.
const Z: f64 = 1.959_963_984_540_054;
/// Below this many disagreements, the chi-squared approximation is poor.
const EXACT_BELOW: usize = 25;

/// Wilson's 95% score interval.
pub(super) fn interval(passed: usize, cases: usize) -> [f64; 2] {
    let (x, n) = (passed as f64, cases as f64);
    let spread = Z * (Z * Z + 4.0 * x * (n - x) / n).sqrt();
    [-spread, spread].map(|side| ((2.0 * x + Z * Z + side) / (2.0 * (n + Z * Z))).clamp(0.0, 1.0))
}

#[derive(Serialize)]
pub struct McNemar {
    /// Cases that only the first program passed.
    pub only_first: usize,
    pub only_second: usize,
    pub exact: bool,
    /// Two-sided.
    pub p_value: f64,
}

pub(super) fn mcnemar(only_first: usize, only_second: usize) -> McNemar {
    let n = only_first + only_second;
    let exact = n < EXACT_BELOW;
    let p_value = if exact {
        let ways = (1..=only_first.min(only_second)).scan(1.0, |ways, k| {
            *ways *= (n - k + 1) as f64 / k as f64;
            Some(*ways)
        });
        (2.0 * (1.0 + ways.sum::<f64>()) / 2f64.powi(n as i32)).min(1.0)
    } else {
        // With a continuity correction. The tail of chi-squared with one degree of freedom is erfc.
        let gap = only_first.abs_diff(only_second).saturating_sub(1) as f64;
        libm::erfc(gap / (2.0 * n as f64).sqrt())
    };
    McNemar { only_first, only_second, exact, p_value }
}

/// By nearest rank. `sorted` is not empty.
pub(super) fn percentile(sorted: &[u64], percent: usize) -> u64 {
    sorted[(sorted.len() * percent).div_ceil(100).max(1) - 1]
}
