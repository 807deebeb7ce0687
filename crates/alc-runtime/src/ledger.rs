//! Budgets. A call reserves its worst case before it is sent, so spending never passes a limit.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, MutexGuard, PoisonError};

use alc_ir::Budget;
use alc_ports::{Amount, tighter};
use tokio::sync::Notify;

use crate::journal::{Answer, Event, History, Question, is_under};

impl History {
    /// What the model calls at each address cost.
    fn charges(&self) -> BTreeMap<String, Amount> {
        let mut charges = BTreeMap::<String, Amount>::new();
        let mut reserved = HashMap::new();
        for record in &self.records {
            let (refund, charge) = match &record.event {
                Event::Reserved { worst, .. } => {
                    reserved.insert(record.path.as_str(), *worst);
                    (None, *worst)
                }
                Event::Replied { spent, .. } | Event::ModelFailed { spent, .. } => {
                    (reserved.remove(record.path.as_str()), *spent)
                }
                _ => continue,
            };
            let total = charges.entry(record.path.clone()).or_default();
            *total = *total - refund.unwrap_or_default() + charge;
        }
        charges
    }

    /// What the run has used. A call that was never settled counts as its worst case.
    pub fn spent(&self) -> Amount {
        self.charges().into_values().fold(Amount::default(), |sum, charge| sum + charge)
    }

    /// `limit`, as people have raised it for the account at `path`.
    pub(crate) fn granted(&self, path: &str, limit: Budget) -> Budget {
        self.grants()
            .iter()
            .filter(|grant| grant.0 == path)
            .fold(limit, |limit, grant| raised(limit, grant.1))
    }

    pub(crate) fn grants(&self) -> Vec<(String, Budget)> {
        let grants =
            self.answered().filter_map(|(asked, answer, _)| match (asked.question, answer) {
                (Question::Budget { accounts, .. }, Answer::Grant(grant)) => {
                    Some(accounts.into_iter().map(|path| (path, *grant)))
                }
                _ => None,
            });
        grants.flatten().collect()
    }
}

fn raised(limit: Budget, grant: Budget) -> Budget {
    Budget {
        usd: limit.usd.and(limit.usd.max(grant.usd)),
        tokens: limit.tokens.and(limit.tokens.max(grant.tokens)),
        calls: limit.calls.and(limit.calls.max(grant.calls)),
    }
}

/// One account for the run, at the empty address, and one for each harness with a budget.
pub(crate) struct Ledger {
    accounts: Mutex<HashMap<String, Account>>,
    earlier: BTreeMap<String, Amount>,
    grants: Vec<(String, Budget)>,
    settled: Notify,
}

struct Account {
    limit: Budget,
    spent: Amount,
    reserved: Amount,
}

/// Charged in full when dropped, unless `spent` has been lowered.
pub(crate) struct Reservation<'a> {
    ledger: &'a Ledger,
    accounts: &'a [String],
    worst: Amount,
    pub(crate) spent: Amount,
}

impl Ledger {
    pub(crate) fn new(history: &History) -> Ledger {
        let ledger = Ledger {
            accounts: Mutex::default(),
            earlier: history.charges(),
            grants: history.grants(),
            settled: Notify::new(),
        };
        ledger.open("", tighter(history.start().budget, history.start().policy.budget));
        ledger
    }

    fn accounts(&self) -> MutexGuard<'_, HashMap<String, Account>> {
        self.accounts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn open(&self, path: &str, limit: Budget) {
        let limit = self
            .grants
            .iter()
            .filter(|grant| grant.0 == path)
            .fold(limit, |limit, grant| raised(limit, grant.1));
        let earlier =
            self.earlier.range(path.to_owned()..).take_while(|(at, _)| at.starts_with(path));
        let spent = earlier
            .filter(|(at, _)| is_under(at, path))
            .fold(Amount::default(), |sum, (_, charge)| sum + *charge);
        self.accounts()
            .insert(path.to_owned(), Account { limit, spent, reserved: Amount::default() });
    }

    pub(crate) fn spent(&self) -> Amount {
        self.accounts().get("").map(|account| account.spent).unwrap_or_default()
    }

    /// Waits for calls in flight while they are all that stands in the way.
    pub(crate) async fn reserve<'a>(
        &'a self,
        paths: &'a [String],
        worst: Amount,
    ) -> Result<Reservation<'a>, Question> {
        loop {
            let settled = self.settled.notified();
            {
                let mut accounts = self.accounts();
                let drawn = || paths.iter().filter_map(|path| Some((path, accounts.get(path)?)));
                let short: Vec<_> = drawn()
                    .filter(|(_, account)| !(account.spent + worst).fits(account.limit))
                    .collect();
                if let Some((_, innermost)) = short.last() {
                    let accounts = short.iter().map(|(path, _)| (*path).clone()).collect();
                    return Err(Question::Budget {
                        accounts,
                        limit: innermost.limit,
                        spent: innermost.spent,
                        needed: worst,
                    });
                }
                if drawn().all(|(_, account)| {
                    (account.spent + account.reserved + worst).fits(account.limit)
                }) {
                    for path in paths {
                        accounts
                            .entry(path.clone())
                            .and_modify(|account| account.reserved = account.reserved + worst);
                    }
                    return Ok(Reservation { ledger: self, accounts: paths, worst, spent: worst });
                }
            }
            settled.await;
        }
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let mut accounts = self.ledger.accounts();
        for path in self.accounts {
            if let Some(account) = accounts.get_mut(path) {
                account.reserved = account.reserved - self.worst;
                account.spent = account.spent + self.spent;
            }
        }
        self.ledger.settled.notify_waiters();
    }
}
