//! An open program. Its runs are here or on a server, and look the same to the host.

use std::sync::Arc;

use alc_engine::{Code, Error, Program, Value};
use alc_ir::Type;

use crate::calls::{Calls, HostTools};
use crate::language::Language;
use crate::local::Local;
use crate::outbox::Asked;
use crate::remote::{MIGRATE_ALL, RETRY_FAILED, Remote};
use crate::requests::{Open, Request, Step};
use crate::{Defaults, usage};

/// The newest version of the protocol that this release speaks.
const PROTOCOL: u32 = 1;

enum Place {
    Local(Arc<Local>),
    Remote(Remote),
}

pub(crate) struct Opened {
    language: Language,
    program: Arc<Program>,
    place: Place,
}

impl Opened {
    pub(crate) async fn new(
        open: Open,
        defaults: &Defaults,
        calls: &Arc<Calls>,
    ) -> Result<Opened, Error> {
        let Open { protocol, language, bundle, tools, options, remote } = open;
        if protocol > PROTOCOL {
            let message = "the package is newer than the `alc` command that it found: upgrade alc";
            return Err(Error::new(Code::NewerFormat, message));
        }
        let program = Arc::new(Program::from_bundle(bundle.as_bytes())?);
        let place = match remote {
            Some(address) => Place::Remote(Remote::new(address)?),
            None => {
                let tools = HostTools::new(&program, &tools, language, calls);
                Place::Local(Arc::new(
                    Local::open(program.clone(), tools, options, defaults).await?,
                ))
            }
        };
        Ok(Opened { language, program, place })
    }

    pub(crate) async fn answer(
        self: Arc<Self>,
        request: Request,
        asked: Asked,
    ) -> Result<Value, Error> {
        let reply = match &self.place {
            Place::Local(_) => Box::pin(self.carry_out(request, &asked)).await,
            // The server goes on with a run whether or not anyone waits for it.
            Place::Remote(_) => {
                let work = Box::pin(self.carry_out(request, &asked));
                let stopped = || Error::new(Code::Paused, "stopped waiting for the server");
                asked.stop.run_until_cancelled(work).await.unwrap_or_else(|| Err(stopped()))
            }
        };
        reply.map_err(|error| self.language.reword(error))
    }

    async fn carry_out(&self, request: Request, asked: &Asked) -> Result<Value, Error> {
        use Place::{Local, Remote};
        let plain = |value: Value| self.language.spell(&Type::Any, &value);
        let run = |trace: Value| self.run(&trace);
        let on_record = |trace| asked.note(run(trace));
        let hear = |event| asked.note(plain(event));
        match (request, &self.place) {
            (Request::Advance { mut step, early }, place) => {
                self.admit(&mut step).await?;
                let on_record = early.then_some(on_record);
                match place {
                    Local(local) => local.advance(step, asked, on_record).await,
                    Remote(remote) => remote.advance(step, on_record).await,
                }
                .map(run)
            }
            (Request::Get { run: id }, _) => self.trace(&id).await.map(run),
            (Request::Cancel { run: id, by }, Local(it)) => it.cancel(&id, by).await.map(run),
            (Request::Cancel { run: id, by }, Remote(it)) => it.cancel(&id, by).await.map(run),
            (Request::Events { run: id, after }, place) => {
                let after = after.unwrap_or(0);
                match place {
                    Local(local) => {
                        let following = local.events(&id, after, hear);
                        asked.stop.run_until_cancelled(following).await.unwrap_or(Ok(()))
                    }
                    Remote(remote) => remote.events(&id, after, hear).await,
                }
                .map(|()| Value::Null)
            }
            (Request::Runs(search), Local(local)) => local.runs(&search).await.map(plain),
            (Request::Runs(search), Remote(remote)) => {
                remote.search("/v1/runs", &search, "runs").await.map(plain)
            }
            (Request::Sums(search), Local(local)) => local.sums(&search).await.map(plain),
            (Request::Sums(search), Remote(remote)) => {
                remote.search("/v1/sums", &search, "groups").await.map(plain)
            }
            (Request::Memory(which), Local(local)) => local.memory(&which).await.map(plain),
            (Request::Memory(which), Remote(remote)) => {
                remote.search("/v1/memory", &which, "entries").await.map(plain)
            }
            (Request::DeleteMemory(which), Local(local)) => local.delete_memory(&which).await,
            (Request::DeleteMemory(which), Remote(remote)) => remote.delete_memory(&which).await,
            (Request::Sessions(search), Local(it)) => it.sessions(&search).await.map(plain),
            (Request::Sessions(search), Remote(it)) => {
                it.search("/v1/sessions", &search, "sessions").await.map(plain)
            }
            (Request::GetSession(named), Local(it)) => it.session(&named).await.map(plain),
            (Request::GetSession(named), Remote(it)) => it.session(&named).await.map(plain),
            (Request::DeleteSession(named), Local(it)) => it.delete_session(&named).await,
            (Request::DeleteSession(named), Remote(it)) => it.delete_session(&named).await,
            (Request::Erase { user, session }, Local(it)) => {
                it.erase(user, session).await.map(plain)
            }
            (Request::Erase { user, session }, Remote(it)) => {
                it.erase(user, session).await.map(plain)
            }
            (Request::RetryFailed(body), Local(it)) => {
                it.retry_failed(&body, asked).await.map(plain)
            }
            (Request::RetryFailed(body), Remote(it)) => {
                it.sweep(RETRY_FAILED, &body).await.map(plain)
            }
            (Request::MigrateAll(body), Local(it)) => it.migrate_all(&body, asked).await.map(plain),
            (Request::MigrateAll(body), Remote(it)) => {
                it.sweep(MIGRATE_ALL, &body).await.map(plain)
            }
            (Request::Sent { run: id, turn }, Local(it)) => it.sent(&id, turn).await,
            (Request::Sent { run: id, turn }, Remote(it)) => it.sent(&id, turn).await,
            (Request::Batch(batch), Local(local)) => local.batch(batch, asked).await,
            (Request::Evaluate(eval), Local(local)) => local.evaluate(eval, asked).await.map(plain),
            (Request::Serve(serve), Local(local)) => local.serve(serve, asked).await,
            _ => {
                Err(usage("a batch, an evaluation and a server run here, and not through `remote`"))
            }
        }
    }

    async fn trace(&self, id: &str) -> Result<Value, Error> {
        match &self.place {
            Place::Local(local) => local.trace(id).await,
            Place::Remote(remote) => remote.trace(id).await,
        }
    }

    /// Gives a start the input that it may leave out, and refuses what the host may have rounded.
    async fn admit(&self, step: &mut Step) -> Result<(), Error> {
        let check = |what, ty: &Type, value: &Value| {
            self.language.check(what, ty, value).map_err(|it| Error::new(Code::InvalidInput, it))
        };
        match step {
            Step::Start(start) => {
                let Some(entry) = self.program.entry(&start.entry) else { return Ok(()) };
                if start.input.is_null() && matches!(entry.input.bare(), Type::Record { .. }) {
                    start.input = Value::empty_record();
                }
                check("input", &entry.input, &start.input)?;
                start.deps.iter().try_for_each(|deps| check("deps", &entry.deps, deps))
            }
            Step::Approve { run, body } if self.language == Language::JavaScript => {
                let parts = [("args", "input"), ("answer", "output"), ("result", "output")];
                let Some((name, ty)) = parts.into_iter().find(|it| body.get(it.0).is_some()) else {
                    return Ok(());
                };
                let trace = self.trace(run).await?;
                let is_meant =
                    |it: &&Value| body.get("id").is_none_or(|id| it.get("id") == Some(id));
                let question = trace.get("pending").and_then(|all| all.items().find(is_meant));
                let ty = question.and_then(|it| it.get(ty)?.parse().ok()).unwrap_or(Type::Any);
                body.get(name).into_iter().try_for_each(|value| check(name, &ty, value))
            }
            _ => Ok(()),
        }
    }

    /// The trace, with its answer and its questions as their types have them.
    fn run(&self, trace: &Value) -> Value {
        let part = |name| trace.get(name).unwrap_or(&Value::Null);
        let entry = part("agent_name").as_str().and_then(|name| self.program.entry(name));
        let ty = entry.map_or(&Type::Any, |entry| &entry.output);
        let answer =
            ty.conform(part("final_answer")).unwrap_or_else(|_| part("final_answer").clone());
        Value::record([
            ("trace", self.language.spell(&Type::Any, trace)),
            ("answer", self.language.spell(ty, &answer)),
            ("unfit", self.language.check("answer", ty, &answer).err().into()),
            ("pending", Value::list(part("pending").items().map(|it| self.question(it)))),
        ])
    }

    fn question(&self, pending: &Value) -> Value {
        let name = pending.get("tool").and_then(Value::as_str);
        let tool = self.program.tools.iter().find(|tool| Some(&*tool.name) == name);
        let asked: Option<Type> = pending.get("input").and_then(|ty| ty.parse().ok());
        let input = asked.as_ref().or(tool.map(|tool| &tool.input)).unwrap_or(&Type::Any);
        Value::record(pending.fields().map(|(name, value)| {
            (name, self.language.spell(if name == "args" { input } else { &Type::Any }, value))
        }))
    }
}

/// An event as the host gets it.
pub(crate) fn event(kind: &str, id: Option<u64>, data: &str) -> Result<Value, Error> {
    let id = id.and_then(|id| i64::try_from(id).ok());
    Ok(Value::record([("kind", kind.into()), ("id", id.into()), ("data", crate::value_of(data)?)]))
}
