//! Moves a run to another program.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use alc_ir::{Entry, Loaded, Program};
use alc_journal::trace::Limit;
use alc_journal::{Event, History, Migration, Start};
use alc_ports::{Clock, Status, SystemClock};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::advancing::Step;
use super::held::Held;
use super::{Engine, invalid, stored_settings};
use crate::migration::{plan, refusal};
use crate::outcome::to_value;
use crate::wiring::redactor;
use crate::{Error, Run, servers};

/// What a move would do.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Move {
    /// False if the run has that program already.
    pub is_needed: bool,
    /// Of its models' replies and its tools' results, how many are reused, and how many are not.
    pub kept: usize,
    pub set_aside: usize,
    /// How many of the questions that wait are withdrawn, to be asked again if they still arise.
    pub asked_again: usize,
    pub bound: Limit,
}

fn finished_steps(history: &History) -> usize {
    let is_one = |event: &Event| match event {
        Event::Tool(outcome) => outcome.ran,
        other => matches!(other, Event::Replied { .. }),
    };
    history.standing().filter(|(_, record)| is_one(&record.event)).count()
}

/// The start as the new program's entry point takes it.
fn restarted(
    history: &History,
    old: &Entry,
    (loaded, new): (&Loaded, &Entry),
) -> Result<Start, Error> {
    let mut start = Start::clone(history.start());
    let unfit = |what, why| refusal(format!("the run's {what} would not fit this program: {why}"));
    if old.input != new.input {
        let input = new.input.conform(&history.with_content(&start.input));
        start.input = history.without_content(&input.map_err(|why| unfit("input", why))?).0;
    }
    if old.deps != new.deps {
        start.deps = new.deps.conform(&start.deps).map_err(|why| unfit("deps", why))?;
    }
    // What an agent said while a guard or a check stood before the client stays hidden.
    let spoke: HashSet<&String> = (history.records().iter())
        .filter_map(
            |it| if let Event::Reserved { agent, .. } = &it.event { Some(agent) } else { None },
        )
        .collect();
    let earlier = std::mem::replace(&mut start.exposure, loaded.exposure(new));
    start
        .exposure
        .agents
        .retain(|name, _| earlier.agents.contains_key(name) || !spoke.contains(name));
    start.exposure.messages.extend(earlier.messages);
    Ok(start)
}

impl Engine {
    /// Moves a paused or failed run to `program`, and goes on with it.
    pub async fn migrate<O: DeserializeOwned>(
        &self,
        id: &str,
        program: &Arc<Program>,
    ) -> Result<Run<O>, Error> {
        self.go_on(id, Step::Migrate(program.clone())).await
    }

    /// Takes hold of a run, and puts on record that it has moved.
    pub async fn hold_to_migrate(&self, id: &str, program: &Arc<Program>) -> Result<Held, Error> {
        Box::pin(self.open(id, Step::Migrate(program.clone()))).await
    }

    /// What [`Engine::migrate`] would do, or why it would refuse. It changes nothing.
    pub async fn migration(&self, id: &str, program: &Program) -> Result<Move, Error> {
        let (old, history) = self.read(id).await?;
        let planned = Box::pin(self.plan_move(&old, &history, program)).await?;
        let is_needed = planned.is_some();
        let (after, loaded) = match planned {
            Some((migration, loaded)) => (Arc::new(history.migrated(migration, 0)), loaded),
            None => (history.clone(), old),
        };
        let (kept, waiting) = (finished_steps(&after), history.pending());
        Ok(Move {
            is_needed,
            kept,
            set_aside: finished_steps(&history) - kept,
            asked_again: waiting.iter().filter(|it| !after.is_asked(&(*it.path).into())).count(),
            bound: after.due_bounds(&loaded)?.0.into(),
        })
    }

    pub(super) async fn record_move(
        &self,
        run: &mut alc_runtime::Run,
        program: &Program,
    ) -> Result<(), Error> {
        let old = run.loaded().clone();
        let planned = Box::pin(self.plan_move(&old, &run.snapshot(), program)).await?;
        let Some((migration, loaded)) = planned else { return Ok(()) };
        let settings = run.history(stored_settings)?.for_program(program, &self.options)?;
        self.register_memory(program, &settings).await?;
        run.migrate(migration, loaded, SystemClock.now()).await
    }

    /// `None` if the run has that program already.
    async fn plan_move(
        &self,
        old: &Loaded,
        history: &Arc<History>,
        program: &Program,
    ) -> Result<Option<(Migration, Arc<Loaded>)>, Error> {
        let (from, status) = (history.start(), history.status());
        let is_at_rest = matches!(status, Status::HumanRequired | Status::Failed);
        let misplaced = || {
            refusal(format!("only a paused or failed run can move: this one is {}", status.name()))
        };
        if history.was_called_off() {
            return Err(refusal("the run was cancelled or rolled back"));
        } else if !is_at_rest && !history.is_being_mended() {
            return Err(misplaced());
        } else if program.entry(&from.entry).is_none() {
            return Err(refusal(format!("this program has no `{}`", from.entry)));
        }
        let stored = stored_settings(history)?.for_program(program, &self.options)?;
        let (settings, policy) = (stored.clone().relocated(&self.options)?, from.policy.clone());
        let prepared = Engine::prepare_as(program.clone(), &from.entry, settings, policy)?;
        self.check(&prepared, false)?;
        let entry = &prepared.entry;
        let mut start = restarted(history, old.entry(&from.entry)?, (&prepared.loaded, entry))?;
        let (loaded, tools) = self.linked(&prepared, &start).await?;
        tools.toolbox.close().await;
        if loaded.hash() == old.hash() {
            return Ok(None);
        } else if !is_at_rest {
            return Err(misplaced());
        }
        let is_lost = |name: &&String| {
            !program.secret_deps.contains(name)
                && start.deps.get(name).is_some_and(|it| !it.is_null())
        };
        if let Some(name) = old.program().secret_deps.iter().find(is_lost) {
            return Err(refusal(format!(
                "`{name}` was a secret, so the run does not have its value"
            )));
        }
        start.deps = crate::without_secrets(program, &start.deps);
        start.settings = to_value(&stored).map_err(invalid("a path"))?;
        start.skills.clear();
        let redactor = redactor(loaded.program(), &self.options);
        let sources = prepared.settings.sources(&self.options);
        sources.gather(loaded.program(), entry.function, &redactor, &mut start)?;
        start.memories.extend(from.memories.clone());
        let migration = Migration::new(&loaded, from, &start, self.approver());
        Ok(Some((plan((old, &loaded), history, migration).await?, loaded)))
    }

    /// A fork from before a move gets the program that its run has now.
    pub(super) async fn moved_like(
        &self,
        fork: History,
        first: &Loaded,
        (loaded, run): (&Loaded, &History),
    ) -> Result<History, Error> {
        if fork.start().program_hash == loaded.hash() {
            return Ok(fork);
        }
        let (old, fork) = (fork.program(first.bundle())?, Arc::new(fork));
        let migration = Migration::new(loaded, fork.start(), run.start(), self.approver());
        let migration = Box::pin(plan((&old, loaded), &fork, migration)).await?;
        Ok(fork.migrated(migration, SystemClock.now()))
    }

    /// `program` as the run would have it: with the run's flags, and its servers' tools.
    pub(super) fn with_flags_of(
        mut program: Program,
        stored: &Loaded,
        history: &History,
    ) -> Result<Program, Error> {
        let Start { entry, policy, .. } = &**history.start();
        stored_settings(history)?.overrides.apply(&mut program, entry, policy)?;
        servers::relink(&mut program, stored.program()).map(|()| program)
    }

    /// Where the run's program was written, if it still is.
    pub async fn source_of(&self, id: &str) -> Result<Option<PathBuf>, Error> {
        let (loaded, history) = self.read(id).await?;
        Ok(stored_settings(&history)?.source_of(loaded.program()))
    }

    /// Whether `program` does what the run's own does. Comments and layout play no part.
    pub async fn is_program_of(&self, id: &str, program: Program) -> Result<bool, Error> {
        let (stored, history) = self.read(id).await?;
        let program = Engine::with_flags_of(program, &stored, &history);
        Ok(program.is_ok_and(|program| program.identity() == stored.program().identity()))
    }
}
