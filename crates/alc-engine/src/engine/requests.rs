//! A turn's request, written again from the journal, which keeps only its hash.

use std::sync::{Arc, OnceLock};

use alc_journal::{Address, Event, History};
use alc_ports::{Code, ModelRequest, WireRequest};
use alc_providers::{Mock, Providers};
use alc_runtime::Probe;
use serde::Serialize;

use super::Engine;
use crate::Error;
use crate::wiring::redactor;

/// What a model was sent, less secrets.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Sent {
    pub turn: usize,
    /// The address of the attempt.
    pub path: String,
    pub model: String,
    #[serde(flatten)]
    pub request: WireRequest,
}

/// The number of the record with which the turn's last attempt began, and its model.
fn last_attempt(history: &History, index: usize) -> Result<(usize, String), Error> {
    let (turns, missing) = (history.trace().turns, |why: String| Error::new(Code::Usage, why));
    let turn = turns.get(index).ok_or_else(|| {
        missing(format!("the run has no turn {index}: it has {}, numbered from 0", turns.len()))
    })?;
    let attempt =
        history.records().iter().enumerate().rev().find_map(|(seq, it)| match &it.event {
            Event::Reserved { model, .. } if *it.path.parent() == *turn.path => {
                Some((seq, model.clone()))
            }
            _ => None,
        });
    attempt.ok_or_else(|| {
        missing(format!("turn {index} is a workflow's own call, and asked no model"))
    })
}

impl Engine {
    /// The request of the turn with this index in the trace. Of several attempts, it is the last.
    pub async fn request(&self, id: &str, turn: usize) -> Result<Sent, Error> {
        let journal = self.journals(false).await?.read(id).await?;
        let history = journal.snapshot();
        let (seq, model) = last_attempt(&history, turn)?;
        let attempt = &history.records()[seq];
        let later = history.records()[seq..].iter().filter(|it| it.path == attempt.path);
        let mut dialects = later.filter_map(|record| match &record.event {
            Event::Replied { reply, .. } => reply.dialect,
            Event::ModelFailed { dialect, .. } => *dialect,
            _ => None,
        });
        let (dialect, written) = (dialects.next(), Arc::new(OnceLock::new()));
        let providers = Providers::new(self.options.environment(), Mock::echo());
        let (wanted, found) = (attempt.path.clone(), written.clone());
        let listener = move |path: &Address, request: &ModelRequest<'_>| {
            if *path == wanted {
                found.get_or_init(|| {
                    providers.write_again(request, dialect, alc_conversation::describe)
                });
            }
        };
        let probe = Probe { listener: Some(Box::new(listener)), ..Probe::default() };
        // The run as it stood then has the program and the model that it had then.
        let then = Arc::new(history.up_to(seq));
        let loaded = then.program(journal.bundle())?;
        let walk = alc_runtime::walk(&loaded, &then, probe).await;
        let is_same = walk.requests.get(&attempt.path) == Some(&attempt.request);
        let mut request = written.get().filter(|_| is_same).cloned().ok_or_else(|| {
            let message = format!(
                "this release of alc would not word the request of turn {turn} as it was sent"
            );
            Error::new(Code::Diverged, message)
        })??;
        let redactor = redactor(loaded.program(), &self.options);
        request.body = redactor.text(&request.body).into_owned();
        Ok(Sent { turn, path: attempt.path.to_string(), model, request })
    }
}
