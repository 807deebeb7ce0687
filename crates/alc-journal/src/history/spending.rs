//! What a run's calls have used.

use std::collections::{BTreeMap, HashMap};

use alc_ir::{Budget, Usd};
use alc_ports::{Amount, Costs, Status};

use crate::trace::Usage;
use crate::{Address, Event, History, Record};

#[derive(Clone, Default)]
pub(crate) struct Spending {
    /// What the model calls at each address cost. One that was never settled counts as its worst.
    charges: BTreeMap<Address, Amount>,
    reserved: HashMap<Address, Amount>,
    total: Amount,
    /// Without the calls that a fork took over.
    own: Costs,
    /// The model of each of those calls that is not settled.
    models: HashMap<Address, String>,
    counts: Usage,
    pub(crate) has_reply: bool,
    pub(super) served: Vec<String>,
}

impl Spending {
    fn charge(&mut self, path: &Address, charge: Amount, refund: Amount) {
        let own = self.models.get(path).and_then(|model| self.own.get_mut(model));
        let sums = [self.charges.entry(path.clone()).or_default(), &mut self.total];
        for sum in sums.into_iter().chain(own) {
            *sum = *sum - refund + charge;
        }
    }

    fn settle(&mut self, path: &Address, spent: Amount, id: &Option<String>) {
        let refund = self.reserved.remove(path).unwrap_or_default();
        self.charge(path, spent, refund);
        self.models.remove(path);
        self.served.extend(id.clone());
    }

    pub(super) fn add(&mut self, Record { path, event, .. }: &Record, is_own: bool) {
        match event {
            Event::Reserved { worst, retry, model, .. } => {
                if is_own {
                    self.own.entry(model.clone()).or_default();
                    self.models.insert(path.clone(), model.clone());
                }
                self.reserved.insert(path.clone(), *worst);
                self.charge(path, *worst, Amount::default());
                *if *retry { &mut self.counts.retries } else { &mut self.counts.model_calls } += 1;
            }
            Event::Replied { reply, spent, .. } => {
                self.settle(path, *spent, &reply.id);
                let cached = reply.tokens.map_or(0, |tokens| tokens.cache_read);
                self.counts.cached_tokens = self.counts.cached_tokens.saturating_add(cached);
                self.has_reply = true;
            }
            Event::ModelFailed { spent, id, .. } => self.settle(path, *spent, id),
            Event::Tool(outcome) => self.counts.tool_calls += u64::from(outcome.ran),
            _ => {}
        }
    }
}

impl Usage {
    pub(crate) fn priced(self, spent: Amount) -> Usage {
        let Amount { input_tokens, output_tokens, .. } = spent;
        Usage { input_tokens, output_tokens, usd: spent.cost().map(Usd::dollars), ..self }
    }
}

fn raised(limit: Budget, grant: Budget) -> Budget {
    Budget {
        usd: limit.usd.and(limit.usd.max(grant.usd)),
        tokens: limit.tokens.and(limit.tokens.max(grant.tokens)),
        calls: limit.calls.and(limit.calls.max(grant.calls)),
    }
}

impl History {
    pub fn spent(&self) -> Amount {
        self.spending.total
    }

    pub fn costs(&self) -> &Costs {
        &self.spending.own
    }

    pub fn usage(&self) -> Usage {
        self.spending.counts.priced(self.spent())
    }

    /// `None` for a run at rest, whose calls with no reply stay charged in full.
    pub(crate) fn reserved(&self) -> Option<Usage> {
        let open = self.spending.reserved.values().copied().reduce(|sum, worst| sum + worst)?;
        let usage = Usage { model_calls: open.calls, ..Usage::default() }.priced(open);
        (self.status() == Status::Pending).then_some(usage)
    }

    pub fn spent_under(&self, scope: &Address) -> Amount {
        if scope.is_root() {
            return self.spent();
        }
        let from = self.spending.charges.range(scope..);
        let within =
            from.take_while(|it| it.0.starts_with(&**scope)).filter(|it| it.0.is_under(scope));
        within.fold(Amount::default(), |sum, (_, charge)| sum + *charge)
    }

    /// `limit`, as people have raised it for the account at `path`.
    pub fn granted(&self, path: &Address, limit: Budget) -> Budget {
        let grants = self.questions.grants.iter().filter(|grant| grant.0 == **path);
        grants.fold(limit, |limit, grant| raised(limit, grant.1))
    }
}
