//! Flags that several commands share.

use std::path::PathBuf;

use alc_engine::{Options, Value};
use alc_ir::Program;

use super::EnvFlag;
use crate::compiler::load;
use crate::console::{Ended, quoted, usage};

pub(crate) fn pair(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

#[derive(clap::Args, Clone, Debug)]
pub(crate) struct StoreFlag {
    /// Where runs are kept: a path, a postgres:// or redis:// URL, or `memory` [default: .alc]
    #[arg(long, value_name = "STORE", env = "ALC_STORE", hide_env_values = true, global = true)]
    store: Option<String>,
}

impl StoreFlag {
    pub(crate) fn options(&self) -> Options {
        self.store.iter().fold(Options::new(), Options::store)
    }

    pub(crate) fn is_memory(&self) -> bool {
        self.store.as_deref() == Some("memory")
    }

    #[cfg(feature = "temporal")]
    pub(crate) fn is_on_a_server(&self) -> bool {
        self.store.as_deref().is_some_and(alc_engine::is_on_a_server)
    }

    /// For a command that we print. A URL with a password in it is not repeated.
    pub(crate) fn suffix(&self) -> String {
        match &self.store {
            Some(store) if std::env::var("ALC_STORE").as_ref() == Ok(store) => String::new(),
            Some(store)
                if store.contains("://")
                    && (store.contains('@') || store.contains("password=")) =>
            {
                " --store STORE".to_owned()
            }
            Some(store) => format!(" --store {}", quoted(store)),
            None => String::new(),
        }
    }
}

// What changes a program before its bound is computed.
#[derive(clap::Args, Debug)]
pub(crate) struct TuningFlags {
    /// Replace every agent's model; `mock` plays a script, or echoes
    #[arg(long, value_name = "PROVIDER/NAME")]
    model: Option<String>,
    /// Send every model's requests to this server
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// Change a tuning key, for every agent or as AGENT.KEY
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = pair)]
    sets: Vec<(String, String)>,
    /// A policy: a JSON file of the operator's limits
    #[arg(long, value_name = "FILE", env = "ALC_POLICY")]
    policy: Option<PathBuf>,
    #[command(flatten)]
    env: EnvFlag,
}

impl TuningFlags {
    pub(crate) fn apply(&self, mut options: Options) -> Options {
        options = self.model.iter().fold(self.env.apply(options), Options::model);
        options = self.base_url.iter().fold(options, Options::base_url);
        options = self.policy.iter().fold(options, Options::policy);
        self.sets.iter().fold(options, |options, (key, value)| options.set(key, value))
    }
}

// Where a run's tools work. A run remembers these; giving them again moves it.
#[derive(clap::Args, Debug)]
struct PlaceFlags {
    /// The folder that tools work in [default: the current one]
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// Implement a tool that has no body with a shell command
    #[arg(long = "bind", value_name = "NAME=COMMAND", value_parser = pair)]
    bindings: Vec<(String, String)>,
}

impl PlaceFlags {
    fn apply(&self, options: Options) -> Options {
        let options = self.workspace.iter().fold(options, Options::workspace);
        self.bindings.iter().fold(options, |options, (name, command)| options.bind(name, command))
    }
}

#[derive(clap::Args, Debug)]
pub(crate) struct ProgramFlags {
    /// An .al source or an .alb bundle
    file: PathBuf,
    /// The agent or workflow to run [default: the only one, else `main`]
    #[arg(long, value_name = "NAME")]
    pub(crate) entry: Option<String>,
    #[command(flatten)]
    tuning: TuningFlags,
    /// The mock model's replies, as a JSON array
    #[arg(long, value_name = "FILE")]
    script: Option<PathBuf>,
    /// The values of the program's `:deps`, as a JSON object
    #[arg(long, value_name = "JSON")]
    deps: Option<String>,
    /// Whose run it is: sessions and scoped memory are each user's own
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    #[command(flatten)]
    place: PlaceFlags,
    #[command(flatten)]
    pub(crate) store: StoreFlag,
}

impl ProgramFlags {
    pub(crate) fn file(&self) -> &std::path::Path {
        &self.file
    }

    pub(crate) fn deps_text(&self) -> &str {
        self.deps.as_deref().unwrap_or("")
    }

    pub(crate) fn load(&self) -> Ended<(Program, Options)> {
        let loaded = load(&self.file, true)?;
        let deps = self.deps.as_deref().map(Value::from_json).transpose();
        let mut options = self.place.apply(self.tuning.apply(self.store.options()));
        options = deps
            .map_err(|error| usage(format!("`--deps` is not JSON: {error}")))?
            .into_iter()
            .fold(options, Options::deps);
        options = self.script.iter().fold(options, Options::script);
        options = self.user.iter().fold(options, Options::user);
        options = self.file.parent().into_iter().fold(options, Options::program_dir);
        Ok((loaded.program, loaded.files.iter().fold(options, Options::protect)))
    }
}

#[derive(clap::Args, Clone, Copy, Debug)]
pub(crate) struct OutputFlags {
    /// Print the trace as JSON, in place of the answer
    #[arg(long)]
    pub(crate) json: bool,
    /// Show no progress
    #[arg(short, long)]
    pub(crate) quiet: bool,
}

// A run to take further.
#[derive(clap::Args, Debug)]
pub(crate) struct Continue {
    /// The run
    pub(super) run_id: String,
    #[command(flatten)]
    pub(super) flags: ContinueFlags,
}

#[derive(clap::Args, Debug)]
pub(crate) struct ContinueFlags {
    #[command(flatten)]
    pub(super) store: StoreFlag,
    #[command(flatten)]
    place: PlaceFlags,
    #[command(flatten)]
    env: EnvFlag,
    #[command(flatten)]
    pub(super) output: OutputFlags,
    /// The name that the journal records with an answer [default: the system's user]
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
    /// The run's secret deps again, as a JSON object, since no run stores them
    #[arg(long, value_name = "JSON", value_parser = |text: &str| Value::from_json(text))]
    deps: Option<Value>,
}

impl ContinueFlags {
    pub(super) fn options(&self) -> Options {
        let options = self.place.apply(self.env.apply(self.store.options()));
        self.by.iter().fold(self.deps.iter().fold(options, Options::deps), Options::approver)
    }
}
