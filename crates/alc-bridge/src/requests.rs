//! What a host can ask, by `op`. A null is as good as a field left out.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::num::{NonZeroU32, NonZeroU64};
use std::path::PathBuf;

use alc_engine::{Code, Error, Options, Value};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::language::Language;
use crate::{files, usage};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Request {
    /// Gives `text`, `folder`, `files` and `warnings`. The text is a module for Python, and else a bundle.
    Compile {
        file: PathBuf,
        language: Language,
    },
    Open(Box<Open>),
    /// Gives the run once it has finished, paused or been stopped. With `early`, a note gives it
    /// as soon as the step is on record.
    Advance {
        step: Step,
        early: bool,
    },
    Get {
        run: String,
    },
    Cancel {
        run: String,
        by: Option<String>,
    },
    /// A note for each, until the run finishes or pauses.
    Events {
        run: String,
        after: Option<u64>,
    },
    /// Takes the parameters of `GET /v1/runs`.
    Runs(Value),
    /// Takes the parameters of `GET /v1/sums`.
    Sums(Value),
    Erase {
        user: Option<String>,
        session: Option<String>,
    },
    /// These two take the parameters of `/v1/memory`.
    Memory(Value),
    DeleteMemory(Value),
    /// These three are the routes under `/v1/sessions`.
    Sessions(Value),
    GetSession(Named),
    DeleteSession(Named),
    /// These two have the bodies of `POST /v1/retry` and `POST /v1/migrate`, and give their `runs`.
    RetryFailed(Value),
    MigrateAll(Value),
    /// What a model was sent.
    Sent {
        run: String,
        turn: usize,
    },
    Batch(Batch),
    Evaluate(Evaluate),
    /// A note gives `url` and `token`. The reply comes once it has been stopped, and has drained.
    Serve(Serve),
    /// Stops every request, and replies when each has had its reply.
    Close {},
}

impl Request {
    pub(crate) fn read(op: &str, args: &RawValue) -> Result<Request, Error> {
        let args = files::value_from_host(args)
            .map_err(|problem| Error::new(Code::InvalidInput, problem))?;
        parse(&Value::record([(op, args)]))
    }
}

/// A place in the JSON would mean nothing to the host's user.
pub(crate) fn parse<T: DeserializeOwned>(value: &Value) -> Result<T, Error> {
    value.parse().map_err(|error| {
        let message = error.to_string();
        usage(message.rsplit_once(" at line ").map_or(&*message, |(problem, _)| problem))
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Open {
    /// The package's version of this protocol.
    pub(crate) protocol: u32,
    pub(crate) language: Language,
    pub(crate) bundle: String,
    /// The program's names for the tools that the host has.
    pub(crate) tools: Vec<String>,
    pub(crate) options: Settings,
    pub(crate) remote: Option<Address>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Address {
    pub(crate) url: String,
    pub(crate) token: Option<String>,
}

/// Each is a method of [`Options`].
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Settings {
    model: Option<String>,
    base_url: Option<String>,
    script: Option<PathBuf>,
    workspace: Option<PathBuf>,
    pub(crate) program_dir: Option<PathBuf>,
    protect: Option<Vec<PathBuf>>,
    hide: Option<Vec<PathBuf>>,
    store: Option<String>,
    bind: Option<BTreeMap<String, String>>,
    set: Option<BTreeMap<String, Value>>,
    policy: Option<PathBuf>,
    budget_usd: Option<f64>,
    approver: Option<String>,
    env: Option<BTreeMap<String, String>>,
}

impl Settings {
    pub(crate) fn apply(self, mut options: Options) -> Options {
        options = self.model.into_iter().fold(options, Options::model);
        options = self.base_url.into_iter().fold(options, Options::base_url);
        options = self.script.into_iter().fold(options, Options::script);
        options = self.workspace.into_iter().fold(options, Options::workspace);
        options = self.program_dir.into_iter().fold(options, Options::program_dir);
        options = self.protect.into_iter().flatten().fold(options, Options::protect);
        options = self.hide.into_iter().flatten().fold(options, Options::hide);
        options = self.store.into_iter().fold(options, Options::store);
        options = self.policy.into_iter().fold(options, Options::policy);
        options = self.budget_usd.into_iter().fold(options, Options::budget_usd);
        options = self.approver.into_iter().fold(options, Options::approver);
        options = self.bind.into_iter().flatten().fold(options, |it, (k, v)| it.bind(k, v));
        options = self.set.into_iter().flatten().fold(options, |it, (k, v)| it.set(k, v.to_text()));
        self.env.into_iter().flatten().fold(options, |it, (k, v)| it.env(k, v))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Step {
    Start(Start),
    /// These two have the bodies of the routes of the same names.
    Approve {
        run: String,
        body: Value,
    },
    Reject {
        run: String,
        body: Value,
    },
    Resume {
        run: String,
    },
    Retry {
        run: String,
        model: Option<String>,
    },
    /// To the host's own program, or the server's.
    Migrate {
        run: String,
        body: Value,
    },
    Rollback {
        run: String,
    },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Start {
    pub(crate) entry: String,
    #[serde(default)]
    pub(crate) input: Value,
    pub(crate) deps: Option<Value>,
    pub(crate) session: Option<String>,
    pub(crate) user: Option<String>,
    pub(crate) history: Option<Value>,
    pub(crate) run_id: Option<String>,
    pub(crate) idempotency_key: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Named {
    pub(crate) session: String,
    pub(crate) user: Option<String>,
}

/// The `rest` of a batch or an evaluation.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Pace {
    pub(crate) concurrency: Option<NonZeroU32>,
    pub(crate) rpm: Option<NonZeroU32>,
    pub(crate) tpm: Option<NonZeroU64>,
    pub(crate) budget_usd: Option<f64>,
    pub(crate) retry_failed: Option<bool>,
}

#[derive(Deserialize)]
pub(crate) struct Batch {
    pub(crate) entry: Option<String>,
    pub(crate) inputs: PathBuf,
    pub(crate) out: PathBuf,
    pub(crate) deps: Option<Value>,
    #[serde(flatten)]
    pub(crate) rest: BTreeMap<String, Value>,
}

#[derive(Deserialize)]
pub(crate) struct Evaluate {
    pub(crate) name: Option<String>,
    pub(crate) dataset: Option<PathBuf>,
    pub(crate) threshold: Option<f64>,
    pub(crate) against: Option<PathBuf>,
    pub(crate) against_model: Option<String>,
    pub(crate) judge_model: Option<String>,
    pub(crate) deps: Option<Value>,
    #[serde(flatten)]
    pub(crate) rest: BTreeMap<String, Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Serve {
    pub(crate) host: Option<IpAddr>,
    pub(crate) port: Option<u16>,
    pub(crate) entries: Option<Vec<String>>,
    pub(crate) run_token: Option<String>,
    pub(crate) approve_token: Option<String>,
    pub(crate) allow_hosts: Option<Vec<String>>,
    pub(crate) max_runs: Option<std::num::NonZeroUsize>,
    pub(crate) drafts: Option<bool>,
    pub(crate) grace: Option<u32>,
    pub(crate) allow_origins: Option<Vec<String>>,
    pub(crate) jwks: Option<String>,
    pub(crate) issuer: Option<String>,
    pub(crate) audience: Option<String>,
    pub(crate) claims: Option<BTreeMap<String, String>>,
    pub(crate) operators: Option<BTreeMap<String, Value>>,
    pub(crate) token_dep: Option<String>,
    pub(crate) user_budget_usd: Option<f64>,
}
