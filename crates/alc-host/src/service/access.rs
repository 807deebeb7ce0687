//! Whose service it is. Every run is reached through [`Service::journal`] or [`Service::list`],
//! so this file alone decides what belongs to a user. To a user, another's run does not exist.

use std::sync::Arc;

use alc_engine::{Answer, Code, Error, Pending, Trace};
use alc_journal::trace::Screen;
use alc_journal::{History, Journal};
use alc_ports::{Listing, RunQuery};

use super::Service;
use super::given::Given;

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
    /// An operator's, from a signed token.
    name: Option<Arc<str>>,
    /// It showed no token, as a tool on this machine would not.
    is_anonymous: bool,
    pub(super) given: Arc<Given>,
}

pub(crate) fn needs_the_operator() -> Error {
    let message =
        "this needs the operator's token: ALC_APPROVE_TOKEN, or the one that the server printed";
    Error::new(Code::Unauthorized, message)
}

impl Service {
    pub(super) fn with(&self, change: impl FnOnce(&mut Caller)) -> Service {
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

    /// The journal gives this name with each answer, whatever other the answer claims.
    pub(crate) fn signed_in_as(&self, name: &str) -> Service {
        self.with(|caller| caller.name = Some(name.into()))
    }

    pub(crate) fn anonymous(&self) -> Service {
        self.with(|caller| caller.is_anonymous = true)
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
        match self.audience() {
            Audience::Operator => None,
            Audience::Client => Some(history.screen()),
            Audience::User => Some(history.screen().for_user()),
        }
    }

    pub(crate) fn sees_costs(&self) -> bool {
        self.audience() != Audience::User
    }

    /// A run's failure, from what a client or the operator is told of it.
    pub(crate) fn told_of(&self, failure: &Error) -> Error {
        match self.audience() {
            Audience::User => Screen::for_user_failure(failure),
            _ => failure.clone(),
        }
    }

    /// A user hears what is wrong with their request, and not what is wrong with the server.
    pub(crate) fn veiled(&self, error: Error) -> Error {
        use Code::*;
        let is_theirs = matches!(error.code, Usage | InvalidInput | KeyReused | UnknownAgent)
            || matches!(error.code, UnknownRun | UnknownSession | SessionBusy | NotCancellable)
            || matches!(error.code, Unauthorized | Forbidden | TooManyRuns | UserBudget);
        match error.code {
            _ if is_theirs || self.audience() != Audience::User => error,
            NotPending => Error::new(NotPending, "the run is not waiting for that answer"),
            code @ (Draining | RunBusy) => Error::new(code, code.explanation()),
            code => {
                tracing::warn!("a user's request failed: {error}");
                Error::new(code, "The server could not do that. Its operator can see why.")
            }
        }
    }

    /// Whom the journal names, for a caller who claims to be `claimed`.
    pub(crate) fn signature(&self, claimed: &str) -> String {
        match (&self.1.name, self.user(), self.audience()) {
            (Some(name), ..) => name.to_string(),
            (_, Some(user), Audience::User) => format!("the user {user}"),
            _ => claimed.to_owned(),
        }
    }

    /// The question that `question` names, or the run's only one, if it is this caller's to answer.
    pub(crate) async fn awaited(&self, id: &str, question: Option<&str>) -> Result<Pending, Error> {
        if self.1.is_anonymous {
            return Err(needs_the_operator());
        }
        let pending = self.history(id).await?.awaited(question).map_err(|it| self.veiled(it))?;
        if self.is_for_clients() && !pending.question.is_for_user() {
            let message = "this token may run, and may not approve: the question is the operator's";
            return Err(Error::new(Code::Forbidden, message));
        }
        Ok(pending)
    }

    /// To consent to a call is not to choose its arguments.
    pub(super) fn may_give(&self, answer: &Answer) -> Result<(), Error> {
        if self.is_for_clients() && matches!(answer, Answer::Edit(_)) {
            return Err(Error::new(Code::Forbidden, "only the operator may edit a call"));
        }
        Ok(())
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
            Err(error) if error.code == Code::Store => Err(self.veiled(error)),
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
        self.0.store.list(&self.narrowed(query)).await.map_err(|error| self.veiled(error))
    }
}
