//! The arithmetic of bounds. It saturates.

use std::ops::{Add, Mul};

use serde::{Deserialize, Serialize};

use super::side_effects::SideEffects;
use crate::{Budget, Endpoint, HookPoint, ModelScope, Program, Usd};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Bound {
    pub model_calls: u64,
    pub tool_calls: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// `None` where a price is unknown.
    pub usd: Option<Usd>,
}

impl Bound {
    pub const NOTHING: Bound = Bound {
        model_calls: 0,
        tool_calls: 0,
        input_tokens: 0,
        output_tokens: 0,
        usd: Some(Usd(0)),
    };

    /// Whether a figure was too large for an integer, and so means "at least this".
    pub fn is_saturated(&self) -> bool {
        let usd = self.usd.unwrap_or_default().0;
        [self.model_calls, self.tool_calls, self.input_tokens, self.output_tokens, usd]
            .contains(&u64::MAX)
    }

    pub fn within(self, budget: Budget) -> Bound {
        let cap = |figure: u64, limit: Option<u64>| limit.map_or(figure, |limit| figure.min(limit));
        Bound {
            model_calls: cap(self.model_calls, budget.calls),
            tool_calls: self.tool_calls,
            input_tokens: cap(self.input_tokens, budget.tokens),
            output_tokens: cap(self.output_tokens, budget.tokens),
            usd: self
                .usd
                .map(|usd| Usd(cap(usd.0, budget.usd.map(|limit| limit.0))))
                .or(budget.usd),
        }
    }

    fn zip(self, other: Bound, f: impl Fn(u64, u64) -> u64) -> Bound {
        Bound {
            model_calls: f(self.model_calls, other.model_calls),
            tool_calls: f(self.tool_calls, other.tool_calls),
            input_tokens: f(self.input_tokens, other.input_tokens),
            output_tokens: f(self.output_tokens, other.output_tokens),
            usd: self.usd.zip(other.usd).map(|(a, b)| Usd(f(a.0, b.0))),
        }
    }
}

impl std::ops::Add for Bound {
    type Output = Bound;
    fn add(self, other: Bound) -> Bound {
        self.zip(other, u64::saturating_add)
    }
}

impl Mul<u64> for Bound {
    type Output = Bound;
    fn mul(self, times: u64) -> Bound {
        if times == 0 {
            Bound::NOTHING
        } else {
            self.zip(self, |figure, _| figure.saturating_mul(times))
        }
    }
}

/// A bound, and how often each kind of hook would run. Counting the places lets a function be
/// costed once, whatever hooks its callers put around it.
#[derive(Clone)]
pub(super) struct Cost {
    pub(super) bound: Bound,
    /// Empty unless they were asked for.
    pub(super) side_effects: SideEffects,
    sites: [u64; 4],
}

impl Cost {
    pub(super) const NOTHING: Cost = Cost {
        bound: Bound::NOTHING,
        side_effects: SideEffects(std::collections::BTreeMap::new()),
        sites: [0; 4],
    };

    pub(super) fn site(point: HookPoint) -> Cost {
        let mut cost = Cost::NOTHING;
        cost.sites[point as usize] = 1;
        cost
    }

    pub(super) fn sites(&self, point: HookPoint) -> u64 {
        self.sites[point as usize]
    }

    pub(super) fn tool_call() -> Cost {
        let mut cost = Cost::site(HookPoint::BeforeTool) + Cost::site(HookPoint::AfterResult);
        cost.bound.tool_calls = 1;
        cost
    }

    /// One call of whichever model in scope is dearest. With `again`, it may follow a cut-off.
    pub(super) fn model_call(program: &Program, scope: ModelScope, again: bool) -> Cost {
        let unnamed = [Endpoint::default()];
        let endpoints = Some(scope.endpoints(program)).filter(|named| !named.is_empty());
        let tuning = scope.tuning(program);
        endpoints.unwrap_or(&unnamed).iter().fold(Cost::NOTHING, |most, endpoint| {
            let input_tokens = tuning.most_input(endpoint);
            let output_tokens = tuning.output_caps(endpoint)[usize::from(again)].into();
            let usd = endpoint.cost_at_most(input_tokens, output_tokens);
            let bound = Bound { model_calls: 1, tool_calls: 0, input_tokens, output_tokens, usd };
            most.max(Cost { bound, ..Cost::NOTHING })
        })
    }

    /// As the cost of a worker or a reviewer, which only the tool hooks reach.
    pub(super) fn delegated(mut self) -> Cost {
        self.sites[HookPoint::BeforeTurn as usize] = 0;
        self.sites[HookPoint::BeforeAnswer as usize] = 0;
        self
    }

    pub(super) fn max(self, other: Cost) -> Cost {
        self.zip(other, u64::max)
    }

    fn zip(self, other: Cost, f: fn(u64, u64) -> u64) -> Cost {
        let sites = std::array::from_fn(|i| f(self.sites[i], other.sites[i]));
        let side_effects = self.side_effects.zip(other.side_effects, f);
        Cost { bound: self.bound.zip(other.bound, f), side_effects, sites }
    }
}

impl Add for Cost {
    type Output = Cost;
    fn add(self, other: Cost) -> Cost {
        self.zip(other, u64::saturating_add)
    }
}

impl Mul<u64> for Cost {
    type Output = Cost;
    fn mul(self, times: u64) -> Cost {
        Cost {
            bound: self.bound * times,
            side_effects: self.side_effects.times(times),
            sites: self.sites.map(|count| count.saturating_mul(times)),
        }
    }
}
