//! A run as its client may see it. What a guard or a check turned down, and what a `:body` saw and
//! did not return, are the operator's alone. A user sees less than a client: no cost, no diagnostic,
//! and of a call only the tool's name, unless the program shows it.

use alc_ir::{Exposure, Type, Value};

use super::{Call, Trace, Turn};
use crate::{Address, History, Step};
use crate::{Code, Failure, Pending, Question};

const FOR_THE_OPERATOR: &str = "The run has a question for its operator.";

#[derive(Clone, Debug)]
pub struct Screen {
    exposure: Exposure,
    /// With no reply, a message of the program's cannot quote one.
    has_reply: bool,
    is_for_user: bool,
}

impl History {
    pub fn screen(&self) -> Screen {
        let (exposure, has_reply) = (self.start().exposure.clone(), self.spending.has_reply);
        Screen { exposure, has_reply, is_for_user: false }
    }
}

/// A code says how a step ended, and nothing of what it held.
fn code_of(observation: &str) -> String {
    observation.split(':').next().and_then(Code::named).map_or("", Code::name).to_owned()
}

impl Screen {
    #[must_use]
    pub fn for_user(self) -> Screen {
        Screen { is_for_user: true, ..self }
    }

    /// What a user is told of a failure, from what a client is.
    pub fn for_user_failure(screened: &Failure) -> Failure {
        let message = match screened.code {
            Code::Failed => &screened.message,
            Code::Cancelled => "The run was cancelled.",
            _ => "The run failed. Its operator can see why.",
        };
        Failure::new(screened.code, message)
    }

    /// Whether the tool has `:show #t`.
    pub fn shows_calls_of(&self, tool: &str) -> bool {
        self.exposure.shown.contains(tool)
    }

    /// The last who may read the arguments and the result of a call that this agent's model made.
    pub(crate) fn reader_of(&self, agent: &str, tool: &str) -> crate::Reader {
        match self.exposure.agents.contains_key(agent) {
            _ if self.shows_calls_of(tool) => crate::Reader::User,
            true => crate::Reader::Client,
            false => crate::Reader::Operator,
        }
    }

    fn without_fixed(&self, tool: &str, args: &Value) -> Value {
        let (Some(fixed), Some(fields)) = (self.exposure.fixed.get(tool), args.as_record()) else {
            return args.clone();
        };
        Value::record(fields.cloned().filter(|field| !fixed.contains(&*field.0)))
    }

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
        if self.is_for_user {
            *failure = Screen::for_user_failure(failure);
        }
    }

    fn call(&self, call: &mut Call) {
        let is_shown = self.shows_calls_of(&call.action);
        call.action_input = match is_shown {
            true => self.without_fixed(&call.action, &call.action_input),
            false => Value::Null,
        };
        call.observation = call.observation.take().map(|it| match call.is_error {
            true => code_of(&it),
            false if is_shown => it,
            false => String::new(),
        });
        call.error_at.take_if(|_| self.is_for_user);
    }

    pub fn turn(&self, turn: &mut Turn) {
        let is_exposed =
            turn.agent.as_ref().is_some_and(|it| self.exposure.agents.contains_key(it));
        let is_open = is_exposed && !turn.calls.is_empty();
        if self.is_for_user {
            (turn.model, turn.usage) = Default::default();
        } else if is_open {
            return;
        }
        // A reply that is not yet judged, or was turned down.
        turn.thought.take_if(|_| !is_open);
        if !is_exposed {
            turn.answer = Value::Null;
        }
        turn.calls.iter_mut().for_each(|call| self.call(call));
        (turn.action_input, turn.observation) = match turn.calls.first() {
            Some(first) => (first.action_input.clone(), first.observation.clone()),
            None => (Value::Null, turn.observation.as_deref().map(code_of)),
        };
    }

    /// Of a question that is not theirs, a user learns only that the run waits.
    fn pending_for_user(&self, question: &mut Question) {
        let is_theirs = question.is_for_user();
        match question {
            Question::Approval { tool, args, input, within, broken, .. } => {
                (*within, *broken) = Default::default();
                (*args, *input) = match is_theirs || self.shows_calls_of(tool) {
                    true => (self.without_fixed(tool, args), input.clone()),
                    false => (Value::empty_record(), Type::Dict),
                };
            }
            Question::Input { question, output, .. } if !is_theirs => {
                (*question, *output) = (FOR_THE_OPERATOR.to_owned(), Type::Any);
            }
            Question::Outcome { args, key, reason, output, .. } => {
                (*args, *output) = (Value::empty_record(), Type::Any);
                (*key, *reason) = Default::default();
            }
            Question::Budget { accounts, limit, spent, needed } => {
                (*accounts, *limit, *spent, *needed) = Default::default();
            }
            Question::Stuck { failure, .. } => self.failure(failure),
            Question::Input { .. } | Question::Secret { .. } => {}
        }
    }

    /// Of a question for the operator, a client needs only to know what kind it is.
    pub fn pending(&self, pending: &mut Pending) {
        if self.is_for_user || pending.question.is_for_user() {
            return self.pending_for_user(&mut pending.question);
        }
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
            Question::Input { question, .. } => FOR_THE_OPERATOR.clone_into(question),
            Question::Stuck { failure, .. } => self.failure(failure),
            Question::Budget { .. } | Question::Secret { .. } => {}
        }
    }

    pub fn trace(&self, trace: &mut Trace) {
        trace.error.iter_mut().for_each(|failure| self.failure(failure));
        trace.turns.iter_mut().for_each(|turn| self.turn(turn));
        trace.pending.iter_mut().for_each(|pending| self.pending(pending));
        trace.events.clear();
        trace.rollback = None;
        if self.is_for_user {
            (trace.usage, trace.reserved) = Default::default();
            (trace.bound, trace.bound_with_retries) = Default::default();
        }
    }
}
