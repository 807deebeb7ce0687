//! Constraints in SMT-LIB, which z3 solves.

mod model;
mod terms;

use alc_ir::{Status, Type, Value};
use alc_ports::Failure;
use terms::Term;

use super::child::{Program, Setup};
use super::{Fault, Job, Outcome, fault};
use crate::request::failed;

pub(super) const Z3: Program = Program { name: "z3", source: "the Z3 solver" };

const ALLOWED: &[&str] = &[
    "assert",
    "assert-soft",
    "declare-const",
    "declare-datatype",
    "declare-datatypes",
    "declare-fun",
    "declare-sort",
    "define-const",
    "define-fun",
    "define-fun-rec",
    "define-funs-rec",
    "define-sort",
    "maximize",
    "minimize",
];
/// Models write these from habit. The executor asks its own questions.
const DROPPED: &[&str] =
    &["check-sat", "exit", "get-model", "get-objectives", "get-value", "set-info", "set-logic"];
const QUESTIONS: &str = "(check-sat)\n(get-info :reason-unknown)\n(get-objectives)\n(get-model)\n";

/// The commands to run. Others could read and write files, or print an answer of their own.
fn screen(text: &str) -> Result<Vec<Term>, Fault> {
    let mut commands = Vec::new();
    for form in terms::read(text).map_err(|why| fault(Status::ParseError, why))? {
        // z3's reader would end such a word elsewhere than the standard's, and so see other commands.
        let is_ambiguous = |word: &str| {
            word == "#"
                || word.contains(|c: char| c.is_control() && !c.is_whitespace())
                || word.starts_with('|') && word.contains('\\')
                || word.contains("\\\"")
        };
        let asks_for_models =
            || form.items().get(1).and_then(Term::word) == Some(":produce-models");
        match form.head() {
            _ if form.any_word(&is_ambiguous) => {
                return Err(fault(Status::ParseError, format!("this is not SMT-LIB: {form}")));
            }
            Some(head) if ALLOWED.contains(&head) => commands.push(form),
            Some(head) if DROPPED.contains(&head) || head == "set-option" && asks_for_models() => {}
            Some(head) => {
                let why = format!("`{head}` may not be used; only declare, define and assert");
                return Err(fault(Status::PolicyViolation, why));
            }
            None => return Err(fault(Status::ParseError, format!("`{form}` is not a command"))),
        }
    }
    Ok(commands)
}

pub(super) fn check_prelude(prelude: &str) -> Result<(), Failure> {
    read_prelude(prelude).map(drop)
}

fn read_prelude(prelude: &str) -> Result<Vec<Term>, Failure> {
    screen(prelude).map_err(|fault| failed(format!("the prelude: {}", fault.message)))
}

pub(super) async fn run(job: &Job<'_>, prelude: &str) -> Result<Outcome, Failure> {
    let mut commands = read_prelude(prelude)?;
    let given = commands.len();
    match screen(job.artifact) {
        Ok(own) if own.is_empty() => {
            return Ok(Outcome::new("", Err(fault(Status::ParseError, "it states nothing"))));
        }
        Ok(own) => commands.extend(own),
        Err(fault) => return Ok(Outcome::new("", Err(fault))),
    }
    let lines: Vec<String> = commands.iter().map(|command| format!("{command}\n")).collect();
    let args = ["-in", "-smt2", "-memory:512"].map(str::to_owned).to_vec();
    let ran =
        Z3.run(job, Setup { args, ..Setup::default() }, &(lines.concat() + QUESTIONS)).await?;
    let replies = terms::read(&ran.stdout).unwrap_or_default();

    // z3 skips a command that it refuses, and would answer for the rest.
    let mut before_verdict = replies.iter().take_while(|reply| !is_verdict(reply));
    let error = before_verdict.find(|reply| reply.head() == Some("error"));
    let value = match error.and_then(|error| error.items().get(1)?.word()) {
        Some(words) => match refusal(words, &lines) {
            (Some(index), fault) if index < given => {
                return Err(failed(format!("z3 refuses the prelude: {}", fault.message)));
            }
            (_, fault) => Err(fault),
        },
        None => ran.ended.and_then(|_| answer(&replies, &commands, job.output, &ran.stderr)),
    };
    Ok(Outcome { trace: ran.stdout, ..Outcome::new(ran.version, value) })
}

fn is_verdict(reply: &Term) -> bool {
    matches!(reply.word(), Some("sat" | "unsat" | "unknown"))
}

/// With the index of the command that z3 refused.
fn refusal(quoted: &str, commands: &[String]) -> (Option<usize>, Fault) {
    let words = quoted.trim_matches('"');
    let placed = words.strip_prefix("line ").and_then(|rest| {
        Some((rest.split(' ').next()?.parse::<usize>().ok()?, rest.split_once(": ")?.1))
    });
    let Some((line, words)) = placed else { return (None, fault(Status::RuntimeError, words)) };
    let mut lines = 0;
    let index = commands.iter().position(|command| {
        lines += command.lines().count();
        lines >= line
    });
    let lower = words.to_lowercase();
    let is_of_types = ["sort", "unknown constant", "already", "boolean", "number of arguments"];
    let status = match index {
        None => Status::RuntimeError,
        _ if is_of_types.iter().any(|part| lower.contains(part)) => Status::TypeError,
        _ => Status::ParseError,
    };
    let place = index.map(|index| format!(", in {}", commands[index])).unwrap_or_default();
    (index, fault(status, format!("{}{place}", words.trim())))
}

fn answer(replies: &[Term], commands: &[Term], ty: &Type, stderr: &str) -> Result<Value, Fault> {
    let no_answer = |why: String| Err(fault(Status::RuntimeError, why));
    let [verdict, reason, objectives, model] = replies else {
        return no_answer(format!("z3 gave no answer. {stderr}"));
    };
    let is_unreached = |objective: &Term| {
        let bound = objective.items().get(1);
        bound.is_some_and(|bound| bound.any_word(&|word| matches!(word, "oo" | "epsilon")))
    };
    match verdict.word() {
        Some("unsat") if matches!(ty.bare(), Type::Any | Type::Optional(_)) => Ok(Value::Null),
        Some("unsat") => Err(fault(Status::TypeError, "the constraints cannot all hold")),
        Some("sat") if objectives.items().iter().any(is_unreached) => {
            no_answer("an objective has no best value; bound it".to_owned())
        }
        Some("sat") if model.head() != Some("error") => Ok(model::record(model, commands, ty)),
        _ => no_answer(format!("z3 could not decide: {verdict} {reason}")),
    }
}
