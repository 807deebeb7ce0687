//! A session advances one new run at a time. The store remembers which, so a restart forgets nothing.

use std::sync::PoisonError;

use alc_engine::{Code, Error};
use alc_journal::Reader;
use alc_journal::sessions::{self, Log, Page, Session};
use serde::Deserialize;

use super::{Audience, Service};

const USUAL_PAGE: usize = 50;
const LONGEST_PAGE: usize = 200;

/// Which page of sessions is wanted.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct SessionSearch {
    /// Only this user's.
    pub user: Option<String>,
    pub limit: Option<usize>,
    /// The `next_cursor` of the page before.
    pub cursor: Option<String>,
}

/// Keeps this process's other requests out of a session.
pub(super) struct Claim<'a> {
    service: &'a Service,
    log: Log<'a>,
}

impl Claim<'_> {
    pub(super) async fn give_to(&self, run: &str) -> Result<(), Error> {
        self.log.give_to(&*self.service.0.store, run).await
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        let claimed = self.service.0.claimed_sessions.lock();
        claimed.unwrap_or_else(PoisonError::into_inner).remove(&self.log.key());
    }
}

impl Service {
    /// The session of this name that is the caller's own.
    pub(super) fn log<'a>(&'a self, id: &'a str) -> Log<'a> {
        Log { user: self.user(), id }
    }

    /// [`Service::on_behalf_of`], if a user is named.
    pub fn or_on_behalf_of(&self, user: Option<&str>) -> Result<Service, Error> {
        user.map_or_else(|| Ok(self.clone()), |user| self.on_behalf_of(user))
    }

    /// By user, and then by id.
    pub async fn sessions(&self, search: &SessionSearch) -> Result<Page, Error> {
        let limit = search.limit.unwrap_or(USUAL_PAGE);
        if !(1..=LONGEST_PAGE).contains(&limit) {
            let message = format!("`limit`: expected 1 to {LONGEST_PAGE}");
            return Err(Error::new(Code::InvalidInput, message));
        }
        let owner = self.or_on_behalf_of(search.user.as_deref())?;
        let page =
            sessions::list(&*self.0.store, owner.user(), search.cursor.as_deref(), limit).await;
        page.map_err(|error| self.veiled(error))
    }

    pub async fn session(&self, id: &str) -> Result<Session, Error> {
        let reader = match self.audience() {
            Audience::Operator => Reader::Operator,
            Audience::Client => Reader::Client,
            Audience::User => Reader::User,
        };
        self.log(id).show(&*self.0.store, reader).await.map_err(|error| self.veiled(error))
    }

    /// The session's next run starts afresh. Its earlier runs stay in the store.
    pub async fn delete_session(&self, id: &str) -> Result<(), Error> {
        let deleting = async {
            let claim = self.claim_session(self.log(id), None).await?;
            claim.log.delete(&*self.0.store).await
        };
        deleting.await.map_err(|error| self.veiled(error))
    }

    /// Fails with `RunExists` if it is `run` itself that is at work in the session.
    pub(super) async fn claim_session<'a>(
        &'a self,
        log: Log<'a>,
        run: Option<&str>,
    ) -> Result<Claim<'a>, Error> {
        let claimed = &self.0.claimed_sessions;
        while !claimed.lock().unwrap_or_else(PoisonError::into_inner).insert(log.key()) {
            tokio::time::sleep(std::time::Duration::from_millis(5)).await;
        }
        let claim = Claim { service: self, log };
        let Some(running) = log.running(&*self.0.store).await? else { return Ok(claim) };
        let mut busy = log.busy_with(&running);
        if run == Some(&running) {
            busy.code = Code::RunExists;
        }
        Err(busy)
    }
}
