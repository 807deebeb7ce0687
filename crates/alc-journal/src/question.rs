//! What a run asks of a person, and what the person may answer.

use alc_ir::{Answerer, Budget, Others, Tool, Type, Value};
use serde::{Deserialize, Serialize};

use crate::{Amount, Breach, Code, Failure, Intent, Redactor};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "kind")]
#[non_exhaustive]
pub enum Question {
    /// May this call run? Takes `Approve`, `Edit` or `Reject`.
    #[non_exhaustive]
    Approval {
        tool: String,
        args: Value,
        input: Type,
        /// The tool whose `:body` makes the call. Its own checks have run, and will not see an edit.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        within: Option<String>,
        /// The rules that the call does not keep. To approve it is to let it pass them.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        broken: Vec<Breach>,
        #[serde(default, skip_serializing_if = "Answerer::is_operator")]
        by: Answerer,
    },
    /// The program's `ask-human`. Takes `Reply` or `Reject`.
    #[non_exhaustive]
    Input {
        question: String,
        output: Type,
        #[serde(default, skip_serializing_if = "Answerer::is_operator")]
        by: Answerer,
    },
    /// A call needs these secret deps, which are never stored. Takes `Approve` from an engine that
    /// has them again, or `Reject`.
    #[non_exhaustive]
    Secret { tool: String, deps: Vec<String>, by: Answerer },
    /// An agent is out of retries. `Approve`, or `Reply` with advice, lets it go on.
    #[non_exhaustive]
    Stuck { agent: String, failure: Failure },
    /// The next model call does not fit. Takes `Grant` or `Reject`.
    #[non_exhaustive]
    Budget { accounts: Vec<String>, limit: Budget, spent: Amount, needed: Amount },
    /// A side effect began and gave no result. Takes `Happened`, `RunAgain` or `Reject`, which
    /// means that it did not happen and is not to run.
    #[non_exhaustive]
    Outcome {
        tool: String,
        args: Value,
        key: String,
        reason: String,
        output: Type,
        needs_result: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Answer {
    Approve,
    /// Approves the call with these arguments instead. They pass its gates again.
    Edit(Value),
    /// With a reason, which the model sees.
    Reject(String),
    Reply(Value),
    /// New limits, in all, for the budget that ran out.
    Grant(Budget),
    /// With the call's result, if it is known.
    Happened(Option<Value>),
    RunAgain,
}

impl Answer {
    pub fn redacted(self, redactor: &Redactor) -> Answer {
        match self {
            Answer::Edit(args) => Answer::Edit(redactor.value(&args)),
            Answer::Reject(reason) => Answer::Reject(redactor.text(&reason).into_owned()),
            Answer::Reply(value) => Answer::Reply(redactor.value(&value)),
            Answer::Happened(result) => {
                Answer::Happened(result.map(|result| redactor.value(&result)))
            }
            Answer::Approve | Answer::Grant(_) | Answer::RunAgain => self,
        }
    }
}

/// A question that a run waits on.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Pending {
    pub id: String,
    pub path: String,
    #[serde(flatten)]
    pub question: Question,
    /// When a `with-timeout` around it ends, in milliseconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deadline: Option<u64>,
}

pub(crate) fn question_id(path: &str) -> String {
    alc_ir::sha256_hex(path)[..8].to_owned()
}

fn keeps(ty: &Type, name: &str) -> bool {
    match ty.present() {
        Type::Record { others, .. } => {
            *others == Others::Kept || ty.present().field(name).is_some()
        }
        Type::Union(union) => union.tag == name || union.cases.iter().any(|it| keeps(&it.ty, name)),
        other => matches!(other, Type::Any | Type::Dict | Type::Map(_)),
    }
}

impl Question {
    pub fn approval(
        tool: &Tool,
        args: Value,
        within: Option<String>,
        broken: Vec<Breach>,
        by: Answerer,
    ) -> Question {
        Question::Approval {
            tool: tool.name.clone(),
            args,
            input: tool.editable_input().into_owned(),
            within,
            broken,
            by,
        }
    }

    pub fn input(question: String, output: Type) -> Question {
        Question::input_by(question, output, Answerer::Operator)
    }

    pub fn input_by(question: String, output: Type, by: Answerer) -> Question {
        Question::Input { question, output, by }
    }

    pub fn secret(tool: String, deps: Vec<String>) -> Question {
        Question::Secret { tool, deps, by: Answerer::User }
    }

    /// Whether the run's user may answer it. An operator may answer any.
    pub fn is_for_user(&self) -> bool {
        use Question::{Approval, Input, Secret};
        matches!(self, Approval { by, .. } | Input { by, .. } | Secret { by, .. } if !by.is_operator())
    }

    pub fn stuck(agent: String, failure: Failure) -> Question {
        Question::Stuck { agent, failure }
    }

    pub fn budget(accounts: Vec<String>, limit: Budget, spent: Amount, needed: Amount) -> Question {
        Question::Budget { accounts, limit, spent, needed }
    }

    pub fn outcome(call: &Intent, output: Type, reason: String) -> Question {
        // With no result, a plain string gets a note in its place, and any other type gets null.
        let needs_result =
            !call.for_model && output != Type::String && output.conform(&Value::Null).is_err();
        let (tool, args, key) = (call.name.clone(), call.args.clone(), call.key.clone());
        Question::Outcome { tool, args, key, reason, output, needs_result }
    }

    /// One of the edited `args` that the tool of this approval would not get.
    pub fn unknown_argument<'a>(&self, args: &'a Value) -> Option<&'a str> {
        let Question::Approval { input, .. } = self else { return None };
        args.fields().map(|(name, _)| name).find(|name| !keeps(input, name))
    }

    /// The answer as the journal keeps it, if it is one that this question takes.
    pub(crate) fn accept(&self, answer: Answer, cap: Budget) -> Result<Answer, Failure> {
        let fit = |ty: &Type, value: &Value, what: &str| {
            let invalid = |problem| Failure::new(Code::InvalidInput, format!("{what}: {problem}"));
            if !value.within_limits() {
                return Err(invalid("it is too large".to_owned()));
            }
            ty.conform(value).map_err(|mismatch| invalid(mismatch.to_string()))
        };
        match (self, answer) {
            (Question::Approval { input, args: asked, .. }, Answer::Edit(args)) => {
                if let Some(name) = self.unknown_argument(&args) {
                    return Err(Failure::new(
                        Code::InvalidInput,
                        format!("the tool has no argument `{name}`"),
                    ));
                }
                let edited = fit(input, &args, "the edited arguments")?;
                // Or the model would be told of a change that nobody made.
                let is_same = input.conform(asked).is_ok_and(|it| it.to_json() == edited.to_json());
                Ok(if is_same { Answer::Approve } else { Answer::Edit(edited) })
            }
            (Question::Input { output, .. }, Answer::Reply(value)) => {
                fit(output, &value, "the answer").map(Answer::Reply)
            }
            (Question::Input { output, .. }, Answer::Approve) if *output.bare() == Type::Bool => {
                fit(output, &true.into(), "the answer").map(Answer::Reply)
            }
            (Question::Outcome { output, .. }, Answer::Happened(Some(result))) => {
                Ok(Answer::Happened(Some(fit(output, &result, "the result")?)))
            }
            (
                Question::Outcome { tool, output, needs_result: true, .. },
                Answer::Happened(None),
            ) => {
                let message = format!(
                    "the program goes on with the result of `{tool}`: give it, as {output}"
                );
                Err(Failure::new(Code::InvalidInput, message))
            }
            (Question::Budget { .. }, Answer::Grant(grant))
                if !alc_ports::is_within(grant, cap) =>
            {
                Err(Failure::new(
                    Code::LayerViolation,
                    "that budget is above the cap of the run's policy",
                ))
            }
            (_, answer @ Answer::Reject(_))
            | (Question::Approval { .. } | Question::Stuck { .. }, answer @ Answer::Approve)
            | (Question::Secret { .. }, answer @ Answer::Approve)
            | (Question::Stuck { .. }, answer @ Answer::Reply(_))
            | (Question::Budget { .. }, answer @ Answer::Grant(_))
            | (Question::Outcome { .. }, answer @ (Answer::Happened(_) | Answer::RunAgain)) => {
                Ok(answer)
            }
            _ => Err(Failure::new(
                Code::Usage,
                format!("that does not answer the question: {}", self.takes()),
            )),
        }
    }

    fn takes(&self) -> &'static str {
        match self {
            Question::Approval { .. } => "approve the call, edit its arguments, or reject it",
            Question::Input { .. } => "it needs a value",
            Question::Stuck { .. } => "let the agent go on, with advice if you like, or reject",
            Question::Secret { .. } => "approve, and give the secret deps again",
            Question::Budget { .. } => "it needs a larger budget",
            Question::Outcome { .. } => "say whether the call happened, or should run again",
        }
    }
}
