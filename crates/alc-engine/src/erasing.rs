//! Erases a user or a session.
//!
//! Runs go last, since they tell what else there is. So an erasure that breaks off is finished by
//! the next.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use alc_ir::Program;
use alc_journal::sessions::{self, Log};
use alc_journal::{History, Owner};
use alc_ports::{Replacement, RunQuery, RunSummary, Store};
use serde::Serialize;

use crate::memory::{self, Selection};
use crate::words::count;
use crate::{Code, Engine, Error};

/// A run that has just finished is held for a moment more.
const PATIENCE: Duration = Duration::from_secs(2);

const ALWAYS_STAYS: [&str; 4] = [
    "runs and sessions that name the user only in their deps, which `alc runs --dep` finds",
    "backups, exported runs, a database server's own logs, and what models, tools and telemetry were sent",
    "the counts of rules and of users' budgets, whose names are hashed",
    "what the runs wrote to files, or to memory that is not theirs alone",
];

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Erased {
    /// With the files in their journals.
    pub runs: u64,
    pub sessions: u64,
    /// The entries of key-value memory, and the files of Markdown memory.
    pub memory_entries: u64,
    /// What it could not reach, in words.
    pub stays: Vec<String>,
}

struct Erasure<'a> {
    store: &'a dyn Store,
    owner: Owner,
    erased: Erased,
}

impl Erasure<'_> {
    /// Its own, and how many users' runs are in a session of the same name.
    async fn runs(&self) -> Result<(Vec<RunSummary>, usize), Error> {
        let Owner { user, session } = self.owner.clone();
        let found = self.store.list(&RunQuery { user, session, ..RunQuery::default() }).await?;
        let (own, others): (Vec<_>, Vec<_>) =
            found.into_iter().map(|run| run.summary).partition(|run| run.user == self.owner.user);
        let open = Vec::from_iter(own.iter().filter(|run| !run.status.is_finished()));
        let Some(first) = open.first() else { return Ok((own, others.len())) };
        let more = if open.len() > 1 {
            format!(", as are {} more", open.len() - 1)
        } else {
            String::new()
        };
        let message = format!(
            "the run {0} is unfinished{more}: let it end, or use `alc cancel {0}`",
            first.id
        );
        Err(Error::new(Code::RunBusy, message))
    }

    /// Forgets the receipts that a crash has left of them, and notes where they keep Markdown
    /// memory, which version 1 did not.
    async fn read(&self, runs: &[RunSummary]) -> Result<(), Error> {
        let mut programs = HashSet::new();
        for run in runs {
            let stored = match self.store.read(&run.id).await {
                Err(error) if error.code == Code::Store => return Err(error),
                read => read.and_then(|it| Ok((History::decode(&it)?, it.bundle))),
            };
            // A damaged run is deleted all the same.
            let Ok((history, bundle)) = stored else { continue };
            let start = history.start();
            self.store.forget_all(Replacement::RECEIPTS, &format!("{}/", start.seed)).await?;
            if let Ok(settings) = crate::engine::stored_settings(&history)
                && programs.insert((start.program_hash.clone(), settings.program_dir.clone()))
                && let Ok(program) = Program::from_bundle(bundle.as_bytes())
            {
                memory::register(self.store, &program, &settings.program_dir).await?;
            }
        }
        Ok(())
    }

    async fn memory(&mut self) -> Result<(), Error> {
        let Owner { user, session } = self.owner.clone();
        let all = Selection { user, session, ..Selection::default() };
        self.erased.memory_entries = all.delete(self.store).await?;
        let stays = |path| format!("any Markdown memory of {path}, which is not on this machine");
        self.erased.stays.extend(all.out_of_reach(self.store).await?.into_iter().map(stays));
        self.erased.sessions += match (self.owner.user.as_deref(), self.owner.session.as_deref()) {
            (user, Some(id)) => Log { user, id }.forget(self.store).await?.into(),
            (Some(user), None) => sessions::forget_user(self.store, user).await?,
            (None, None) => 0,
        };
        Ok(())
    }

    async fn delete(&mut self, id: &str) -> Result<(), Error> {
        let began = Instant::now();
        loop {
            match self.store.delete(id).await {
                Ok(()) => break self.erased.runs += 1,
                Err(error) if error.code == Code::UnknownRun => break,
                Err(error) if error.code == Code::RunBusy && began.elapsed() < PATIENCE => {
                    tokio::time::sleep(Duration::from_millis(10)).await;
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

pub async fn erase(
    store: &dyn Store,
    user: Option<&str>,
    session: Option<&str>,
) -> Result<Erased, Error> {
    user.map(crate::check_user).transpose()?;
    if user.or(session).is_none() {
        return Err(Error::new(Code::Usage, "name the user or the session to erase"));
    }
    let owner = Owner { user: user.map(str::to_owned), session: session.map(str::to_owned) };
    let mut erasure = Erasure { store, owner, erased: Erased::default() };
    let (runs, of_users) = erasure.runs().await?;
    erasure.read(&runs).await?;
    erasure.memory().await?;
    for run in &runs {
        erasure.delete(&run.id).await?;
    }
    let incomplete = |why: &str, code| {
        Error::new(code, format!("the erasure is incomplete, so repeat it: {why}"))
    };
    if !erasure.runs().await.map_err(|it| incomplete(&it.message, it.code))?.0.is_empty() {
        return Err(incomplete("a run began meanwhile", Code::RunBusy));
    }
    store.scrub().await.map_err(|it| incomplete(&it.message, it.code))?;
    let mut erased = erasure.erased;
    if of_users > 0 {
        let runs = count(of_users as u64, "run");
        erased.stays.push(format!("{runs} in users' own sessions of that name: name the user too"));
    }
    erased.stays.extend(ALWAYS_STAYS.map(str::to_owned));
    Ok(erased)
}

impl Engine {
    pub async fn erase(&self, user: Option<&str>, session: Option<&str>) -> Result<Erased, Error> {
        erase(&**self.journals(false).await?.store(), user, session).await
    }
}
