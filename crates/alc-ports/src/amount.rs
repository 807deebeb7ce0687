//! What model calls use, and how it compares with a budget.

use alc_ir::{Budget, Usd};
use serde::{Deserialize, Serialize};

/// What model calls used, or may use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Amount {
    pub calls: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// Leaves out the calls whose price is unknown.
    pub usd: Usd,
    /// How many of the calls have no known price.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub unpriced: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Amount {
    pub fn of_call(input_tokens: u64, output_tokens: u64, usd: Option<Usd>) -> Amount {
        Amount {
            calls: 1,
            input_tokens,
            output_tokens,
            usd: usd.unwrap_or_default(),
            unpriced: usd.is_none().into(),
        }
    }

    pub fn tokens(self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    /// `None` if any price is unknown.
    pub fn cost(self) -> Option<Usd> {
        (self.unpriced == 0).then_some(self.usd)
    }

    pub fn fits(self, limit: Budget) -> bool {
        is_within(
            Budget { usd: Some(self.usd), tokens: Some(self.tokens()), calls: Some(self.calls) },
            limit,
        )
    }

    fn zip(self, other: Amount, f: fn(u64, u64) -> u64) -> Amount {
        Amount {
            calls: f(self.calls, other.calls),
            input_tokens: f(self.input_tokens, other.input_tokens),
            output_tokens: f(self.output_tokens, other.output_tokens),
            usd: Usd(f(self.usd.0, other.usd.0)),
            unpriced: f(self.unpriced, other.unpriced),
        }
    }
}

impl std::ops::Add for Amount {
    type Output = Amount;
    fn add(self, other: Amount) -> Amount {
        self.zip(other, u64::saturating_add)
    }
}

impl std::ops::Sub for Amount {
    type Output = Amount;
    fn sub(self, other: Amount) -> Amount {
        self.zip(other, u64::saturating_sub)
    }
}

/// Whether no figure that both set is higher in `budget`.
pub fn is_within(budget: Budget, cap: Budget) -> bool {
    fn at_most<T: Ord>(figure: Option<T>, cap: Option<T>) -> bool {
        figure.zip(cap).is_none_or(|(figure, cap)| figure <= cap)
    }
    at_most(budget.usd, cap.usd)
        && at_most(budget.tokens, cap.tokens)
        && at_most(budget.calls, cap.calls)
}

pub fn tighter(a: Budget, b: Budget) -> Budget {
    fn least<T: Ord>(a: Option<T>, b: Option<T>) -> Option<T> {
        a.into_iter().chain(b).min()
    }
    Budget {
        usd: least(a.usd, b.usd),
        tokens: least(a.tokens, b.tokens),
        calls: least(a.calls, b.calls),
    }
}
