//! Runs that this process advances, with the host's tools. They are runs as `alc run` makes them.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use alc_engine::{Answer, Code, Engine, Error, Options, Prepared, Program, Value, fresh_run_id};
use alc_host::{Job, Service, Ticket};
use alc_ir::Type;

use crate::calls::HostTools;
use crate::opened::event;
use crate::outbox::Asked;
use crate::requests::{Named, Settings, Start, Step, parse};
use crate::{Defaults, to_value, usage};

/// The engine of a host that has just died may hold a run for a moment more.
const PATIENCE: Duration = Duration::from_secs(2);

pub(crate) struct Local {
    pub(crate) program: Arc<Program>,
    pub(crate) program_dir: PathBuf,
    pub(crate) run_token: Option<String>,
    pub(crate) approve_token: Option<String>,
    engine: Engine,
    tools: HostTools,
    service: Service,
    prepared: Mutex<HashMap<String, Prepared>>,
}

fn text<'a>(body: &'a Value, name: &str) -> Option<&'a str> {
    body.get(name)?.as_str()
}

impl Local {
    pub(crate) async fn open(
        program: Arc<Program>,
        tools: HostTools,
        settings: Settings,
        defaults: &Defaults,
    ) -> Result<Local, Error> {
        let program_dir = settings.program_dir.clone().unwrap_or_default();
        let engine = Engine::new(settings.apply(defaults.options.clone()));
        Ok(Local {
            program,
            program_dir,
            run_token: defaults.run_token.clone(),
            approve_token: defaults.approve_token.clone(),
            service: Service::beside(&engine).await?,
            engine,
            tools,
            prepared: Mutex::default(),
        })
    }

    /// One whose tools are called on behalf of `asked`, with deps of this type.
    pub(crate) fn engine(
        &self,
        asked: &Asked,
        deps: &Type,
        adjust: impl FnOnce(Options) -> Options,
    ) -> Engine {
        self.engine.adjusted(adjust).with_externals(self.tools.for_request(asked.id, deps))
    }

    fn prepared(&self, entry: &str) -> Result<Prepared, Error> {
        let mut known = self.prepared.lock().unwrap_or_else(PoisonError::into_inner);
        if !known.contains_key(entry) {
            known.insert(entry.into(), self.engine.prepare((*self.program).clone(), Some(entry))?);
        }
        Ok(known[entry].clone())
    }

    pub(crate) async fn advance(
        &self,
        step: Step,
        asked: &Asked,
        on_record: Option<impl FnOnce(Value)>,
    ) -> Result<Value, Error> {
        let began = Instant::now();
        let job = loop {
            match Box::pin(self.take(&step, asked)).await {
                Err(error) if error.code == Code::RunBusy && began.elapsed() < PATIENCE => {
                    tokio::time::sleep(Duration::from_millis(10)).await;
                }
                taken => break taken?,
            }
        };
        let (id, interrupter) = (job.run_id().to_owned(), job.interrupter());
        if let Some(on_record) = on_record
            && let Ok(trace) = self.trace(&id).await
        {
            on_record(trace);
        }
        asked.interruptibly(job.advance(), || interrupter.cancel()).await?;
        self.trace(&id).await
    }

    async fn start(&self, start: &Start, asked: &Asked) -> Result<Job, Error> {
        if start.idempotency_key.is_some() {
            return Err(usage("an idempotency key is for a server: here, give the run an id"));
        }
        let prepared = self.prepared(&start.entry)?.in_session(start.session.clone());
        start.user.as_deref().map_or(Ok(()), alc_engine::check_user)?;
        let prepared = prepared.for_user(start.user.as_deref());
        let deps = start.deps.clone().unwrap_or_else(Value::empty_record);
        let engine = self.engine(asked, &prepared.entry.deps, |it| it).with_deps(deps);
        let engine = engine.with_history(start.history.clone());
        let id = start.run_id.clone().unwrap_or_else(fresh_run_id);
        let ticket = Ticket::own(&self.service, &engine, &id);
        let held = ticket.engine.create(&prepared, start.input.clone(), Some(id)).await?;
        Ok(ticket.job(held, true))
    }

    /// Puts the step on record.
    async fn take(&self, step: &Step, asked: &Asked) -> Result<Job, Error> {
        let (id, body, model) = match step {
            Step::Start(start) => return self.start(start, asked).await,
            Step::Approve { run, body } | Step::Reject { run, body } => (run, body, &None),
            Step::Migrate { run, body } => (run, body, &None),
            Step::Retry { run, model } => (run, &Value::Null, model),
            Step::Resume { run } | Step::Rollback { run } => (run, &Value::Null, &None),
        };
        let (loaded, history) = self.engine.read(id).await?;
        let answer = match step {
            Step::Approve { .. } => {
                let pending = history.awaited(text(body, "id"))?;
                Some((Some(pending.id), alc_host::approval(body, &pending.question)?))
            }
            Step::Reject { .. } => {
                let reason = text(body, "reason").unwrap_or_default().to_owned();
                Some((Some(history.awaited(text(body, "id"))?.id), Answer::Reject(reason)))
            }
            _ => None,
        };
        let name = &history.start().entry;
        let moved = self.program.entry(name).filter(|_| matches!(step, Step::Migrate { .. }));
        let engine = self.engine(asked, &moved.unwrap_or(loaded.entry(name)?).deps, |options| {
            let options = body.get("deps").into_iter().fold(options, Options::deps);
            let options = text(body, "by").into_iter().fold(options, Options::approver);
            model.iter().fold(options, Options::model)
        });
        drop(history);
        let ticket = Ticket::own(&self.service, &engine, id);
        let held = match step {
            Step::Retry { .. } => ticket.engine.hold_to_retry(id).await,
            Step::Migrate { .. } => ticket.engine.hold_to_migrate(id, &self.program).await,
            Step::Rollback { .. } => ticket.engine.hold_to_roll_back(id).await,
            _ => ticket.engine.hold(id, answer).await,
        }?;
        Ok(ticket.job(held, false))
    }

    pub(crate) async fn trace(&self, id: &str) -> Result<Value, Error> {
        to_value(&self.service.trace(id).await?)
    }

    pub(crate) async fn memory(&self, selection: &Value) -> Result<Value, Error> {
        to_value(&self.service.memory(&parse(selection)?).await?)
    }

    pub(crate) async fn delete_memory(&self, selection: &Value) -> Result<Value, Error> {
        to_value(&self.service.delete_memory(&parse(selection)?).await?)
    }

    pub(crate) async fn sent(&self, id: &str, turn: usize) -> Result<Value, Error> {
        to_value(&self.engine.request(id, turn).await?)
    }

    pub(crate) async fn cancel(&self, id: &str, by: Option<String>) -> Result<Value, Error> {
        to_value(&self.service.cancel(id, by.as_deref().unwrap_or("the host")).await?)
    }

    pub(crate) async fn events(
        &self,
        id: &str,
        after: u64,
        hear: impl Fn(Value),
    ) -> Result<(), Error> {
        let Some(mut following) = self.service.follow(id, after).await? else { return Ok(()) };
        while let Some(heard) = following.next().await {
            let (kind, data) = alc_host::event_as_json(id, heard.kind);
            hear(event(kind, heard.id, &data)?);
        }
        Ok(())
    }

    pub(crate) async fn erase(
        &self,
        user: Option<String>,
        session: Option<String>,
    ) -> Result<Value, Error> {
        to_value(&self.service.erase(user.as_deref(), session.as_deref()).await?)
    }

    pub(crate) async fn sums(&self, search: &Value) -> Result<Value, Error> {
        to_value(&self.service.sums(&parse(search)?).await?)
    }

    pub(crate) async fn sessions(&self, search: &Value) -> Result<Value, Error> {
        to_value(&self.service.sessions(&parse(search)?).await?)
    }

    pub(crate) async fn session(&self, Named { session, user }: &Named) -> Result<Value, Error> {
        to_value(&self.service.or_on_behalf_of(user.as_deref())?.session(session).await?)
    }

    pub(crate) async fn delete_session(&self, named: &Named) -> Result<Value, Error> {
        let service = self.service.or_on_behalf_of(named.user.as_deref())?;
        service.delete_session(&named.session).await.map(|()| Value::Null)
    }

    pub(crate) async fn runs(&self, search: &Value) -> Result<Value, Error> {
        to_value(&self.service.runs(&parse(search)?).await?)
    }
}
