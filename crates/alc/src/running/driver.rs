//! Takes a run as far as it will go, asking on the terminal if there is one, and reports its end.

use std::io::IsTerminal;

use alc_engine::{Code, Engine, Error, Options, Outcome, Pending, Question, Rollback, Run, Value};

use super::asking;
use super::flags::{OutputFlags, StoreFlag};
use super::progress::Reporter;
use super::tree::{call_line, totals};
use crate::console::{Ended, Exit, inert, interruptible, note, print, print_json, quoted};

pub(super) struct Driver<'a> {
    pub(super) engine: Engine,
    store: &'a StoreFlag,
    output: OutputFlags,
}

pub(super) fn can_ask() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

impl<'a> Driver<'a> {
    pub(super) fn new(options: Options, store: &'a StoreFlag, output: OutputFlags) -> Driver<'a> {
        let options = if output.quiet { options } else { options.observer(Reporter::new()) };
        let engine = Engine::new(options);
        Driver { engine: if can_ask() { engine.keeping_servers() } else { engine }, store, output }
    }

    /// `alc VERB RUN_ID`, with the store if it is not the default.
    fn command(&self, verb: &str, id: &str) -> String {
        format!("alc {verb} {}{}", quoted(id), self.store.suffix())
    }

    /// Whoever has edited the source may think that the run has changed with it.
    pub(super) async fn note_other_source(&self, id: &str) {
        let Ok(Some(path)) = self.engine.source_of(id).await else { return };
        let Ok(compiled) = alc_build::compile_file(&path) else { return };
        if let Some(program) = compiled.compilation.program
            && self.engine.is_program_of(id, program).await != Ok(false)
        {
            return;
        }
        let here = std::env::current_dir().and_then(std::fs::canonicalize).unwrap_or_default();
        let file = path.strip_prefix(here).unwrap_or(&path).to_string_lossy();
        note(format!(
            "note: {file} is no longer this run's program, and the run goes on with its own\n  to move it: {} {}",
            self.command("migrate", id),
            quoted(&file)
        ));
    }

    /// For a command that has one run.
    pub(super) async fn drive(
        &self,
        id: &str,
        first: impl Future<Output = Result<Run<Value>, Error>>,
    ) -> Ended {
        let ended = self.drive_one_of_many(id, first).await;
        self.engine.close_servers().await;
        ended
    }

    pub(super) async fn drive_one_of_many(
        &self,
        id: &str,
        first: impl Future<Output = Result<Run<Value>, Error>>,
    ) -> Ended {
        let mut run = self.step(id, first).await?;
        while let Outcome::Paused(pending) = &run.outcome
            && let Some(pending) = pending.first()
            && can_ask()
            && let Some(answer) = asking::ask(pending).await
        {
            let answered =
                interruptible(&self.engine, self.engine.answer(id, Some(&pending.id), answer))
                    .await?;
            run = match answered {
                Err(error)
                    if matches!(
                        error.code,
                        Code::InvalidInput | Code::Usage | Code::LayerViolation | Code::NotPending
                    ) =>
                {
                    note(error.to_string());
                    self.step(id, self.engine.resume(id)).await?
                }
                other => other?,
            };
        }
        let ended = self.report(&run);
        if run.trace.retryable && !self.store.is_memory() && !self.output.quiet {
            note(format!("to try that step again: {}", self.command("retry", id)));
        }
        ended
    }

    async fn step(
        &self,
        id: &str,
        work: impl Future<Output = Result<Run<Value>, Error>>,
    ) -> Ended<Run<Value>> {
        let resume = || note(format!("to go on with the run: {}", self.command("resume", id)));
        interruptible(&self.engine, work).await.inspect_err(|_| resume())?.map_err(|error| {
            let may_resume = error.code == Code::Store;
            let exit = Exit::from(error);
            if may_resume {
                resume();
            }
            exit
        })
    }

    fn report(&self, run: &Run<Value>) -> Ended {
        let trace = &run.trace;
        if self.output.json {
            print_json(trace)?;
        }
        if !self.output.quiet {
            note(format!("run {}: {}", run.id, totals(trace)));
        }
        match (&run.outcome, &trace.rollback) {
            (Outcome::Paused(pending), _) => {
                // One larger budget serves every branch that waits on it.
                let mut budgets = std::collections::HashSet::new();
                let news = pending.iter().filter(|pending| match &pending.question {
                    Question::Budget { accounts, .. } => budgets.insert(accounts),
                    _ => true,
                });
                news.for_each(|pending| self.explain(&run.id, pending));
                Err(Exit::paused())
            }
            (Outcome::Done(_) | Outcome::Failed(_), Some(rollback)) => {
                self.report_rollback(rollback)
            }
            (Outcome::Done(answer), _) => {
                if trace.unverified {
                    note(
                        "warning: this answer is unverified; the trace says which check it did not pass",
                    );
                }
                match answer.to_text() {
                    _ if self.output.json => Ok(()),
                    text if std::io::stdout().is_terminal() => print(inert(&text)),
                    text => print(text),
                }
            }
            (Outcome::Failed(error), _) => {
                note(error.to_string());
                Err(Exit::failed())
            }
            _ => {
                note(format!("interrupted; to go on: {}", self.command("resume", &run.id)));
                Err(Exit::interrupted())
            }
        }
    }

    fn explain(&self, id: &str, pending: &Pending) {
        note(format!("\npaused: {}", asking::describe(pending)));
        if self.store.is_memory() {
            return note(
                "  the store is `memory`, so this run ends with the process; give another `--store` to answer later",
            );
        }
        for (verb, flags) in asking::commands(pending) {
            note(format!("  {} {flags}", self.command(verb, id)));
        }
    }

    fn report_rollback(&self, rollback: &Rollback) -> Ended {
        let undone = rollback
            .undone
            .iter()
            .map(|effect| format!("undone: {}", call_line(&effect.tool, &effect.args)));
        let remaining = rollback.remaining.iter().map(|(effect, why)| {
            format!("not undone: {}\n  {why}", call_line(&effect.tool, &effect.args))
        });
        let lines: Vec<String> = undone.chain(remaining).collect();
        if !self.output.json {
            print(if lines.is_empty() {
                "the run had no side effect to undo".to_owned()
            } else {
                inert(&lines.join("\n"))
            })?;
        }
        if rollback.remaining.is_empty() { Ok(()) } else { Err(Exit::failed()) }
    }
}
