//! Dollars and prices, in integers, so that a sum does not depend on its order.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Billionths of a dollar. Arithmetic saturates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Usd(pub u64);

impl Usd {
    /// `None` for a negative amount or a NaN.
    pub fn from_dollars(dollars: f64) -> Option<Usd> {
        (dollars >= 0.0).then(|| Usd((dollars * 1e9).round() as u64))
    }

    pub fn dollars(self) -> f64 {
        self.0 as f64 / 1e9
    }
}

impl std::ops::Add for Usd {
    type Output = Usd;
    fn add(self, other: Usd) -> Usd {
        Usd(self.0.saturating_add(other.0))
    }
}

/// Rounded up to a hundredth of a cent, so that a printed bound is still a bound.
impl fmt::Display for Usd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = self.0.div_ceil(100_000);
        match units % 10_000 {
            fraction if fraction % 100 == 0 => {
                write!(f, "${}.{:02}", units / 10_000, fraction / 100)
            }
            fraction => write!(f, "${}.{fraction:04}", units / 10_000),
        }
    }
}

/// For a million tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Price {
    pub input: Usd,
    pub output: Usd,
    pub cache_read: Usd,
    pub cache_write: Usd,
}

/// The price of a call whose prompt has more than `above` tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tier {
    pub above: u64,
    pub price: Price,
}

/// What one call used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tokens {
    /// The whole prompt, cached or not.
    pub input: u64,
    /// The part of `input` that was read from the cache.
    pub cache_read: u64,
    /// The part of `input` that was written to the cache at a higher price.
    pub cache_write: u64,
    pub output: u64,
}

impl Price {
    /// A price with no special rate for the cache.
    pub fn flat(input: Usd, output: Usd) -> Price {
        Price { input, output, cache_read: input, cache_write: input }
    }

    pub fn of(&self, tokens: Tokens) -> Usd {
        let fresh =
            tokens.input.saturating_sub(tokens.cache_read).saturating_sub(tokens.cache_write);
        total(&[
            (fresh, self.input),
            (tokens.cache_read, self.cache_read),
            (tokens.cache_write, self.cache_write),
            (tokens.output, self.output),
        ])
    }

    /// At the dearest rate that can apply.
    pub fn at_most(&self, input: u64, output: u64) -> Usd {
        total(&[
            (input, self.input.max(self.cache_read).max(self.cache_write)),
            (output, self.output),
        ])
    }
}

fn total(lines: &[(u64, Usd)]) -> Usd {
    let sum = lines.iter().fold(0u128, |sum, (tokens, rate)| {
        sum.saturating_add(u128::from(*tokens) * u128::from(rate.0))
    });
    Usd(u64::try_from(sum.div_ceil(1_000_000)).unwrap_or(u64::MAX))
}
