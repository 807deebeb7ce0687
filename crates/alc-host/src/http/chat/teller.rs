//! Tells a run as its user may see it, whoever holds the token, less what the page already has.

use std::collections::{HashMap, HashSet};

use alc_engine::trace::Turn;
use alc_engine::{Error, Pending, Question, Status, Value};
use alc_ir::short_hash;
use alc_journal::trace::Activity;
use alc_journal::{Address, History};

use super::Protocol;
use crate::Draft;

/// What the page has, by the ids under which it was told.
#[derive(Default)]
pub(super) struct Known {
    pub(super) texts: HashMap<String, String>,
    pub(super) calls: HashSet<String>,
    pub(super) results: HashSet<String>,
}

pub(super) struct Called<'a> {
    pub(super) id: &'a str,
    /// That of its turn's text.
    pub(super) turn: &'a str,
    pub(super) path: Address,
    pub(super) tool: &'a str,
    /// Empty, if the user may not see them.
    pub(super) args: Value,
}

/// A question that the user may answer.
pub(super) struct Asked {
    pub(super) id: String,
    /// The call that waits for a yes. An `ask-human` has none.
    pub(super) call: Option<String>,
    pub(super) words: String,
    pub(super) pending: Pending,
}

pub(super) enum End {
    Answered(Value),
    Failed(Error),
    Waiting { asked: Vec<Asked>, for_operator: bool },
}

/// How much has been heard of a reply, while it agrees with what was told.
#[derive(Default)]
struct Place {
    chars: usize,
    bytes: usize,
}

pub(super) struct Teller<P> {
    pub(super) protocol: P,
    run_id: String,
    known: Known,
    activity: Activity,
    drafts: HashMap<String, Place>,
    open_text: Option<String>,
    open_calls: Vec<String>,
    /// The last turn to give an answer, which may be the run's.
    answered: Option<(String, Value)>,
}

impl<P: Protocol> Teller<P> {
    pub(super) fn new(run_id: &str, known: Known, protocol: P) -> Teller<P> {
        let (activity, drafts, open_text, open_calls, answered) = Default::default();
        let run_id = run_id.to_owned();
        Teller { protocol, run_id, known, activity, drafts, open_text, open_calls, answered }
    }

    /// Goes on with another run, in the same stream.
    pub(super) fn turn_to(&mut self, run_id: &str) {
        self.close_text();
        (self.activity, self.open_calls, self.answered) = Default::default();
        run_id.clone_into(&mut self.run_id);
        self.protocol.begin_run(run_id);
    }

    /// The same in every stream of the run.
    fn id(&self, kind: &str, path: &str) -> String {
        format!("{kind}-{}", short_hash(format!("{} {path}", self.run_id)))
    }

    fn close_text(&mut self) {
        if let Some(id) = self.open_text.take() {
            self.protocol.end_text(&id);
        }
    }

    fn say(&mut self, id: &str, more: &str) {
        if more.is_empty() {
            return;
        }
        if self.open_text.as_deref() != Some(id) {
            self.close_text();
            self.protocol.begin_text(id);
            self.open_text = Some(id.to_owned());
        }
        self.protocol.text(id, more);
        self.known.texts.entry(id.to_owned()).or_default().push_str(more);
    }

    /// Neither protocol takes text back. So where a reply that was asked for again differs from
    /// its draft, the whole of it follows as another text.
    fn complete(&mut self, id: &str, whole: &str) {
        let told = self.known.texts.get(id).map_or("", String::as_str);
        let rest =
            whole.strip_prefix(told).or_else(|| whole.trim_start().strip_prefix(told.trim_start()));
        match rest {
            _ if whole.trim() == told.trim() => {}
            Some(rest) => self.say(id, rest),
            None => self.complete(&format!("{id}-again"), whole),
        }
    }

    pub(super) fn draft(&mut self, draft: &Draft) {
        let id = self.id("text", &draft.path);
        let place = self.drafts.remove(&id).filter(|_| draft.offset > 0).unwrap_or_default();
        let Place { chars, bytes } = place;
        if chars != draft.offset {
            return;
        }
        let told = self.known.texts.get(&id).and_then(|told| told.get(bytes..)).unwrap_or_default();
        match draft.text.strip_prefix(told) {
            Some(more) => self.say(&id, more),
            None if told.starts_with(&draft.text) => {}
            None => return,
        }
        let (chars, bytes) = (chars + draft.text.chars().count(), bytes + draft.text.len());
        self.drafts.insert(id, Place { chars, bytes });
    }

    pub(super) fn catch_up(&mut self, history: &History, last: u64) {
        let turns = self.activity.catch_up(history, last);
        let Some(screen) = (!turns.is_empty()).then(|| history.screen().for_user()) else { return };
        for mut turn in turns {
            screen.turn(&mut turn);
            self.tell(turn);
        }
    }

    fn tell(&mut self, turn: Turn) {
        let text_id = self.id("text", &turn.path);
        if let Some(thought) = &turn.thought {
            self.complete(&text_id, thought);
        }
        for call in &turn.calls {
            let id = self.id("call", &call.path);
            if self.known.calls.insert(id.clone()) {
                self.close_text();
                let args = Some(call.action_input.clone()).filter(|it| it.as_record().is_some());
                self.protocol.call(&Called {
                    id: &id,
                    turn: &text_id,
                    path: call.path.as_str().into(),
                    tool: &call.action,
                    args: args.unwrap_or_else(Value::empty_record),
                });
            }
            self.open_calls.retain(|open| *open != id);
            match call.observation.as_deref() {
                None => self.open_calls.push(id),
                Some(text) if self.known.results.insert(id.clone()) => {
                    self.protocol.result(&id, if call.is_error { Err(text) } else { Ok(text) });
                }
                Some(_) => {}
            }
        }
        if !turn.answer.is_null() {
            self.answered = Some((text_id, turn.answer));
        }
    }

    fn asked(&self, pending: Pending) -> Asked {
        let call = Address::from(&*pending.path).parent();
        let is_of_call = !matches!(pending.question, Question::Input { .. });
        Asked {
            id: format!("{}:{}", self.run_id, pending.id),
            call: Some(self.id("call", &call)).filter(|_| is_of_call),
            words: crate::asking::in_words(std::slice::from_ref(&pending)),
            pending,
        }
    }

    /// Tells the rest of a run that has finished or waits, and gives which. Else `None`.
    pub(super) fn end(&mut self, history: &History) -> Option<End> {
        let screen = history.screen().for_user();
        let Some(result) = history.result() else {
            let mut pending =
                (history.status() == Status::HumanRequired).then(|| history.pending())?;
            let for_operator = pending.iter().any(|it| !it.question.is_for_user());
            pending.retain(|it| it.question.is_for_user());
            pending.iter_mut().for_each(|it| screen.pending(it));
            let asked = pending.into_iter().map(|it| self.asked(it)).collect();
            return Some(End::Waiting { asked, for_operator });
        };
        for id in std::mem::take(&mut self.open_calls) {
            if self.known.results.insert(id.clone()) {
                self.protocol.result(&id, Err(alc_engine::Code::Cancelled.name()));
            }
        }
        Some(match result {
            Ok(answer) => {
                let own = self.answered.take().filter(|(_, given)| given == answer);
                let id = own.map_or_else(|| self.id("text", ""), |(id, _)| id);
                if !answer.is_null() {
                    self.complete(&id, &answer.to_text());
                }
                End::Answered(history.with_content(answer))
            }
            Err(failure) => {
                let mut failure = failure.clone();
                screen.failure(&mut failure);
                End::Failed(failure)
            }
        })
    }

    /// The stream's last frames.
    pub(super) fn finish(&mut self, end: End) -> Vec<Value> {
        self.close_text();
        self.protocol.end(&self.run_id, end);
        self.protocol.take()
    }
}
