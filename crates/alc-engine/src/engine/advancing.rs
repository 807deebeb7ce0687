//! Takes a run that is on record further.

use std::borrow::Cow;
use std::sync::{Arc, PoisonError};

use alc_ir::Budget;
use alc_ir::Loaded;
use alc_journal::{Answer, History, Question};
use alc_ports::Code;
use alc_ports::{Clock, SystemClock};
use alc_runtime::Advanced;
use alc_runtime::Ports;
use serde::de::DeserializeOwned;

use super::held::Held;
use super::{Engine, stored_settings};
use crate::sandboxes::Sandboxes;
use crate::secret_deps::SecretDeps;
use crate::wiring::{HostTools, Settings, redactor};
use crate::{Error, Run, overrides, preflight};

/// The last run to pause, with its MCP servers still running.
pub(super) struct Paused {
    id: String,
    tools: Arc<HostTools>,
}

/// What to do to a run before advancing it.
pub(super) enum Step {
    Nothing,
    Answer(Option<String>, Answer),
    Grant(Budget),
    Retry,
    Migrate(Arc<alc_ir::Program>),
    Rollback,
}

impl Engine {
    pub(super) async fn go_on<O: DeserializeOwned>(
        &self,
        id: &str,
        step: Step,
    ) -> Result<Run<O>, Error> {
        self.outcome_of(Box::pin(self.open(id, step)).await?).await
    }

    pub(super) async fn open(&self, id: &str, step: Step) -> Result<Held, Error> {
        let mut run = alc_runtime::Run::open(&self.journals(false).await?, id).await?;
        let result = async {
            let step = match step {
                Step::Migrate(program) => {
                    self.record_move(&mut run, &program).await.map(|()| Step::Nothing)?
                }
                // It is the same command again, after a kill.
                Step::Retry if self.is_retried_so(&run) => Step::Nothing,
                other => other,
            };
            let settings = run.history(stored_settings)?.relocated(&self.options)?;
            self.take_step(&mut run, step, &settings).await?;
            let program = run.loaded().program();
            let tools = match self.swap_paused(None) {
                Some(paused) if paused.id == id => paused.tools,
                _ => {
                    let tools = settings.tools(program, &self.options, &self.externals);
                    Arc::new(run.history(|it| tools.within(it.start())))
                }
            };
            Ok((settings, tools))
        }
        .await;
        match result {
            Ok((settings, tools)) => Ok(Held { run, settings, tools }),
            Err(error) => {
                run.close().await;
                Err(error)
            }
        }
    }

    /// Nothing is put on record unless the run then has all that it needs to go on.
    async fn take_step(
        &self,
        run: &mut alc_runtime::Run,
        step: Step,
        settings: &Settings,
    ) -> Result<(), Error> {
        let loaded = run.loaded().clone();
        let program = loaded.program();
        let function = run.history(|history| loaded.entry(&history.start().entry))?.function;
        let model = self.options.model.as_deref().filter(|_| matches!(step, Step::Retry));
        let base_url = self.options.base_url.as_deref().or(settings.overrides.base_url.as_deref());
        let instead = model.map(|model| {
            let model = overrides::substitute(program, model, base_url)?;
            Ok::<_, Error>((model.clone(), Loaded::new(overrides::with_only(program, &model))?))
        });
        let instead = instead.transpose()?;
        if matches!(step, Step::Rollback) || run.history(History::is_rolling_back) {
            self.check_tools(program, preflight::compensations(program, function), settings)?;
        } else if matches!(step, Step::Retry) || !run.history(History::status).is_finished() {
            self.check_tools(program, program.reach(function).tools, settings)?;
            let has_dollars =
                run.history(|it| it.start().budget.usd.or(it.start().policy.budget.usd).is_some());
            let (now, is_priced) =
                match (&instead, run.history(|it| it.substitutes().last().cloned())) {
                    (Some((_, changed)), _) => (Cow::Borrowed(changed.program()), has_dollars),
                    (None, Some(model)) => {
                        (Cow::Owned(overrides::with_only(program, &model)), false)
                    }
                    (None, None) => (Cow::Borrowed(program), false),
                };
            preflight::check_models(&now, function, is_priced, &*self.providers(&now, settings)?)?;
            let sandboxes = run.history(|it| Sandboxes::of(program, function, &it.start().policy));
            sandboxes
                .check(&settings.tools(program, &self.options, &self.externals).toolbox)
                .await?;
        }
        let (by, now) = (self.approver(), SystemClock.now());
        match step {
            Step::Nothing | Step::Migrate(_) => Ok(()),
            Step::Retry => {
                run.retry(instead.as_ref().map(|(model, changed)| (model.clone(), changed)), now)
                    .await
            }
            Step::Rollback => run.begin_rollback(now).await,
            Step::Answer(question, answer) => {
                let asked = run.history(|it| it.awaited(question.as_deref()))?.question;
                if let (Question::Secret { deps, .. }, Answer::Approve) = (&asked, &answer) {
                    SecretDeps::of(program, &self.options).check(deps)?;
                }
                let answer = answer.redacted(&redactor(program, &self.options));
                run.answer(question.as_deref(), answer, &by, now).await
            }
            Step::Grant(limits) => {
                let mut waiting = run.history(History::pending);
                waiting.retain(|pending| matches!(pending.question, Question::Budget { .. }));
                if waiting.is_empty() {
                    return Err(Error::new(
                        Code::NotPending,
                        "the run is not waiting for a larger budget",
                    ));
                }
                for pending in waiting {
                    run.answer(Some(&pending.id), Answer::Grant(limits), &by, now).await?;
                }
                Ok(())
            }
        }
    }

    /// Whether the run is in the middle of a retry, with the model that this engine would give it.
    fn is_retried_so(&self, run: &alc_runtime::Run) -> bool {
        let named = |model| overrides::substitute(run.loaded().program(), model, None).ok();
        let wanted = self.options.model.as_deref().and_then(named).map(|model| model.label());
        run.history(|it| {
            let own = it.substitutes().last().map(|model| model.label());
            it.is_being_mended() && (wanted.is_none() || wanted == own)
        })
    }

    /// Whom the journal names.
    pub(super) fn approver(&self) -> String {
        let env = self.options.environment();
        let of_the_system = || env("USER").or_else(|| env("USERNAME"));
        self.options.approver.clone().or_else(of_the_system).unwrap_or_else(|| "someone".to_owned())
    }

    pub(super) async fn advance(
        &self,
        run: &mut alc_runtime::Run,
        settings: &Settings,
        tools: Arc<HostTools>,
    ) -> Result<Advanced, Error> {
        let program = run.loaded().program();
        let changed =
            run.history(|it| Some(overrides::with_only(program, it.substitutes().last()?)));
        let ports = Ports {
            model: self.providers(changed.as_ref().unwrap_or(program), settings)?,
            tools: tools.clone(),
            memory: self.open_store().await?,
            clock: Arc::new(SystemClock),
            observer: self.options.observer.clone(),
            throttle: self.throttle.clone(),
        };
        let advanced = run.advance(&ports, &self.interrupt).await;
        if self.paused.is_some() && matches!(advanced, Ok(Advanced::Paused)) {
            let id = run.history(|history| history.start().run_id.clone());
            self.swap_paused(Some(Paused { id, tools }));
        } else {
            tools.toolbox.close().await;
        }
        advanced
    }

    fn swap_paused(&self, next: Option<Paused>) -> Option<Paused> {
        let mut paused = self.paused.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner);
        std::mem::replace(&mut paused, next)
    }
}
