//! Whose service it is. Every run is reached through [`Service::journal`] or [`Service::list`],
//! so this file alone decides what belongs to a user. To a user, another's run does not exist.

use std::sync::Arc;

use alc_engine::{Code, Error, Trace};
use alc_journal::trace::Screen;
use alc_journal::{History, Journal};
use alc_ports::{Listing, RunQuery};

use super::Service;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Audience {
    #[default]
    Operator,
    Client,
    User,
}

#[derive(Clone, Default)]
pub(crate) struct Caller {
    audience: Audience,
    /// Whose runs, sessions and memory it reaches. With none, it reaches every run.
    user: Option<Arc<str>>,
}

impl Service {
    fn with(&self, change: impl FnOnce(&mut Caller)) -> Service {
        let mut service = self.clone();
        change(&mut service.1);
        service
    }

    /// The same service, as those who start runs may see it. Its traces, events and lists hold
    /// nothing that a guard or a check turned down, or that a `:body` saw and did not return.
    #[must_use]
    pub fn for_clients(&self) -> Service {
        self.with(|caller| {
            if caller.audience == Audience::Operator {
                caller.audience = Audience::Client;
            }
        })
    }

    /// The same service, as one user sees it. What it starts is theirs, and it finds nothing else.
    pub fn for_user(&self, name: &str) -> Result<Service, Error> {
        Ok(self.on_behalf_of(name)?.with(|caller| caller.audience = Audience::User))
    }

    /// It reaches only what is that user's, and shows as much of it as this service would.
    pub fn on_behalf_of(&self, name: &str) -> Result<Service, Error> {
        alc_engine::check_user(name)?;
        if self.user().is_some_and(|own| own != name) {
            return Err(Error::new(Code::Forbidden, "one user cannot act for another"));
        }
        Ok(self.with(|caller| caller.user = Some(name.into())))
    }

    /// Whose runs it starts and finds, if they are one user's.
    pub fn user(&self) -> Option<&str> {
        self.1.user.as_deref()
    }

    pub(crate) fn audience(&self) -> Audience {
        self.1.audience
    }

    pub(crate) fn is_for_clients(&self) -> bool {
        self.audience() != Audience::Operator
    }

    pub(crate) fn screen(&self, history: &History) -> Option<Screen> {
        self.is_for_clients().then(|| history.screen())
    }

    /// With the content of the files in its answer.
    pub(crate) fn trace_of(&self, history: &History) -> Trace {
        let mut trace = history.trace();
        trace.final_answer = history.with_content(&trace.final_answer);
        self.screen(history).iter().for_each(|screen| screen.trace(&mut trace));
        trace
    }

    pub(crate) async fn journal(&self, id: &str) -> Result<Arc<Journal>, Error> {
        let read = self.0.journals.read(id).await;
        let Some(user) = self.user() else { return read };
        match read {
            Ok(journal) if journal.history().start().user() == Some(user) => Ok(journal),
            Err(error) if error.code == Code::Store => Err(error),
            // Whose a damaged run is, nobody can tell.
            _ => Err(Error::new(Code::UnknownRun, format!("you have no run `{id}`"))),
        }
    }

    /// It is not to be kept while the run goes on, or the next record would copy it.
    pub(crate) async fn history(&self, id: &str) -> Result<Arc<History>, Error> {
        Ok(self.journal(id).await?.snapshot())
    }

    /// The query, of no more than this service may find.
    pub(crate) fn narrowed(&self, query: &RunQuery) -> RunQuery {
        let user = self.user().map(str::to_owned).or_else(|| query.user.clone());
        RunQuery { user, ..query.clone() }
    }

    pub(crate) async fn list(&self, query: &RunQuery) -> Result<Vec<Listing>, Error> {
        self.0.store.list(&self.narrowed(query)).await
    }
}
