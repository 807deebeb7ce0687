//! Budgets. A call reserves its worst case before it is sent, so spending never passes a limit.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::{Address, History, Question};
use alc_ir::Budget;
use alc_ports::Amount;
use tokio::sync::Notify;

/// One account for the run, at the empty address, and one for each harness with a budget.
#[derive(Default)]
pub struct Ledger {
    accounts: Mutex<HashMap<Address, Account>>,
    settled: Notify,
}

struct Account {
    limit: Budget,
    spent: Amount,
    reserved: Amount,
}

/// Charged in full when dropped, unless `spent` has been lowered.
pub struct Reservation<'a> {
    ledger: &'a Ledger,
    accounts: &'a [Address],
    worst: Amount,
    pub spent: Amount,
}

impl Ledger {
    fn accounts(&self) -> MutexGuard<'_, HashMap<Address, Account>> {
        self.accounts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// With what earlier passes spent under it, and what people granted it.
    pub fn open(&self, path: &Address, limit: Budget, history: &History) {
        let (limit, spent) = (history.granted(path, limit), history.spent_under(path));
        self.accounts().insert(path.clone(), Account { limit, spent, reserved: Amount::default() });
    }

    pub fn spent(&self) -> Amount {
        self.accounts().get(Address::root()).map(|account| account.spent).unwrap_or_default()
    }

    /// Waits for calls in flight while they are all that stands in the way.
    pub async fn reserve<'a>(
        &'a self,
        paths: &'a [Address],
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
                    let accounts = short.iter().map(|(path, _)| path.to_string()).collect();
                    return Err(Question::budget(
                        accounts,
                        innermost.limit,
                        innermost.spent,
                        worst,
                    ));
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
