//! A run as its client may see it. What a guard or a check turned down, and what a `:body` saw and
//! did not return, are the operator's alone.

use alc_ir::{Exposure, Value};

use super::{Trace, Turn};
use crate::{Address, History, Step};
use crate::{Code, Failure, Pending, Question};

#[derive(Clone, Debug)]
pub struct Screen {
    exposure: Exposure,
    /// With no reply, a message of the program's cannot quote one.
    has_reply: bool,
}

impl History {
    pub fn screen(&self) -> Screen {
        Screen { exposure: self.start().exposure.clone(), has_reply: self.spending.has_reply }
    }
}

impl Screen {
    /// A draft is text that nothing has judged yet.
    pub fn shows_drafts_of(&self, agent: &str) -> bool {
        self.exposure.agents.get(agent) == Some(&true)
    }

    /// A partial value holds only what fits the answer's type, so that check withholds nothing.
    pub fn shows_partials_of(&self, agent: &str) -> bool {
        self.exposure.agents.contains_key(agent) && !self.exposure.tested.contains(agent)
    }

    fn is_own(&self, message: &str) -> bool {
        !self.has_reply || self.exposure.messages.contains(message)
    }

    pub fn failure(&self, failure: &mut Failure) {
        let is_harmless = match failure.code {
            Code::Failed => self.is_own(&failure.message),
            code => matches!(code, Code::Cancelled | Code::RolledBack | Code::Timeout),
        };
        if !is_harmless {
            failure.message = match failure.code {
                Code::Failed => "The program gave up. Its operator can see why.",
                code => code.explanation(),
            }
            .to_owned();
        }
    }

    pub fn turn(&self, turn: &mut Turn) {
        let is_exposed =
            turn.agent.as_ref().is_some_and(|it| self.exposure.agents.contains_key(it));
        if is_exposed && !turn.calls.is_empty() {
            return;
        }
        // A reply that is not yet judged, or was turned down.
        turn.thought = None;
        // A code says how a step ended, and nothing of what it held.
        let code_of = |text: &String| {
            text.split(':').next().and_then(Code::named).map_or("", Code::name).to_owned()
        };
        let has_failed = turn.calls.first().is_none_or(|call| call.is_error);
        turn.observation = turn
            .observation
            .as_ref()
            .map(|it| if has_failed { code_of(it) } else { String::new() });
        if !is_exposed {
            (turn.action_input, turn.answer) = (Value::Null, Value::Null);
        }
        for call in &mut turn.calls {
            let ending = |it| if call.is_error { code_of(it) } else { String::new() };
            (call.observation, call.action_input) =
                (call.observation.as_ref().map(ending), Value::Null);
        }
    }

    /// Only the operator answers, so a client needs only to know what kind of question it is.
    pub fn pending(&self, pending: &mut Pending) {
        // The address of an approval is `…/AGENT#n/turn#n/TOOL#n/approval#n`.
        let turn = Address::from(&*pending.path).parent().parent();
        let is_exposed = turn.is(Step::Turn)
            && turn
                .parent()
                .last()
                .is_some_and(|(name, _)| self.exposure.agents.contains_key(name));
        match &mut pending.question {
            Question::Approval { .. } if is_exposed => {}
            Question::Approval { args, broken, .. } => {
                (*args, *broken) = (Value::empty_record(), Vec::new());
            }
            Question::Outcome { args, reason, .. } => {
                (*args, *reason) = (Value::empty_record(), String::new());
            }
            Question::Input { question, .. } if self.is_own(question) => {}
            Question::Input { question, .. } => {
                "The run has a question for its operator.".clone_into(question);
            }
            Question::Stuck { failure, .. } => self.failure(failure),
            Question::Budget { .. } => {}
        }
    }

    pub fn trace(&self, trace: &mut Trace) {
        trace.error.iter_mut().for_each(|failure| self.failure(failure));
        trace.turns.iter_mut().for_each(|turn| self.turn(turn));
        trace.pending.iter_mut().for_each(|pending| self.pending(pending));
        trace.events.clear();
        trace.rollback = None;
    }
}
