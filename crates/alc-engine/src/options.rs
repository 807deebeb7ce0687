//! What a caller can set about a run. Each method matches a flag of `alc run`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use alc_runtime::Observer;

/// A run remembers these, so resuming it needs only the store, and any variables set with
/// [`Options::env`].
#[derive(Clone, Default)]
#[must_use]
pub struct Options {
    pub(crate) model: Option<String>,
    pub(crate) base_url: Option<String>,
    pub(crate) script: Option<PathBuf>,
    pub(crate) workspace: Option<PathBuf>,
    pub(crate) program_dir: Option<PathBuf>,
    pub(crate) protected: Vec<PathBuf>,
    pub(crate) hidden: Vec<PathBuf>,
    pub(crate) store: Option<String>,
    pub(crate) run_id: Option<String>,
    pub(crate) session: Option<String>,
    pub(crate) user: Option<String>,
    pub(crate) deps: Option<alc_ir::Value>,
    pub(crate) history: Option<alc_ir::Value>,
    pub(crate) bindings: BTreeMap<String, String>,
    pub(crate) sets: Vec<(String, String)>,
    pub(crate) policy: Option<PathBuf>,
    pub(crate) budget_usd: Option<f64>,
    pub(crate) approver: Option<String>,
    pub(crate) observer: Option<Arc<dyn Observer>>,
    /// An engine gives itself a new one.
    pub(crate) servers: Arc<crate::backends::Pool>,
    env: BTreeMap<String, String>,
}

pub(crate) type Env = Arc<dyn Fn(&str) -> Option<String> + Send + Sync>;

/// What a batch or an evaluation takes back out of its options.
#[derive(Clone, Copy)]
pub enum Without {
    /// Whatever chooses a model.
    Model,
    Tuning,
    Script,
    /// So that runs of several programs each go on in the folder that they remember.
    ProgramDir,
}

impl Without {
    pub fn from(self, mut options: Options) -> Options {
        match self {
            Without::Model => {
                options.sets.retain(|(key, _)| key.rsplit('.').next() != Some("model"));
                Options { model: None, ..options }
            }
            Without::Tuning => Options { model: None, sets: Vec::new(), ..options },
            Without::Script => Options { script: None, ..options },
            Without::ProgramDir => Options { program_dir: None, ..options },
        }
    }
}

impl Options {
    pub fn new() -> Options {
        Options::default()
    }

    /// Replaces every agent's model: `provider/name`, a provider alone, or `mock`.
    pub fn model(self, model: impl Into<String>) -> Options {
        Options { model: Some(model.into()), ..self }
    }

    /// Sends every model's requests to this server.
    pub fn base_url(self, url: impl Into<String>) -> Options {
        Options { base_url: Some(url.into()), ..self }
    }

    /// A JSON file of the mock model's replies.
    pub fn script(self, path: impl Into<PathBuf>) -> Options {
        Options { script: Some(path.into()), ..self }
    }

    /// The folder that tools work in. By default, the current one.
    pub fn workspace(self, folder: impl Into<PathBuf>) -> Options {
        Options { workspace: Some(folder.into()), ..self }
    }

    /// Where a `:command` such as `./tracker` is found. By default, the current folder.
    pub fn program_dir(self, folder: impl Into<PathBuf>) -> Options {
        Options { program_dir: Some(folder.into()), ..self }
    }

    /// A file or a folder that file tools may not write. The store and the policy always are.
    pub fn protect(mut self, path: impl Into<PathBuf>) -> Options {
        self.protected.push(path.into());
        self
    }

    /// A file that file tools and sandboxes may not read either. `.env` files always are.
    pub fn hide(mut self, path: impl Into<PathBuf>) -> Options {
        self.hidden.push(path.into());
        self
    }

    /// A path, a `postgres://` or `redis://` URL, or `memory`. By default, `.alc` in the current folder.
    pub fn store(self, location: impl Into<String>) -> Options {
        Options { store: Some(location.into()), ..self }
    }

    pub fn run_id(self, id: impl Into<String>) -> Options {
        Options { run_id: Some(id.into()), ..self }
    }

    /// Carries the conversation from one run to the next.
    pub fn session(self, id: impl Into<String>) -> Options {
        Options { session: Some(id.into()), ..self }
    }

    /// The conversation so far, in place of a session: anything that serialises to a list of
    /// messages, each with a `role` and a `content`.
    pub fn history(self, messages: impl serde::Serialize) -> Options {
        Options { history: Some(alc_ir::Value::of(&messages).unwrap_or_default()), ..self }
    }

    /// Whose run it is. Its session and its scoped memory are that user's own.
    pub fn user(self, name: impl Into<String>) -> Options {
        Options { user: Some(name.into()), ..self }
    }

    /// The values of the program's `:deps`, as anything that serialises to an object. A run that
    /// goes on takes only its secret fields from these, since it has stored the rest.
    pub fn deps(self, deps: impl serde::Serialize) -> Options {
        Options { deps: Some(alc_ir::Value::of(&deps).unwrap_or_default()), ..self }
    }

    /// Supplies an external tool with a shell line, which gets the arguments as JSON on its input.
    pub fn bind(mut self, tool: impl Into<String>, command: impl Into<String>) -> Options {
        self.bindings.insert(tool.into(), command.into());
        self
    }

    /// Changes one tuning key, such as `temperature` or `triage.max-turns`.
    pub fn set(mut self, key: impl Into<String>, value: impl Into<String>) -> Options {
        self.sets.push((key.into(), value.into()));
        self
    }

    /// A JSON file of the operator's caps.
    pub fn policy(self, path: impl Into<PathBuf>) -> Options {
        Options { policy: Some(path.into()), ..self }
    }

    /// The most that a run may spend. It replaces the entry point's own budget in dollars.
    pub fn budget_usd(self, dollars: f64) -> Options {
        Options { budget_usd: Some(dollars), ..self }
    }

    /// Whom the journal names as giving an answer. By default, the system's user.
    pub fn approver(self, name: impl Into<String>) -> Options {
        Options { approver: Some(name.into()), ..self }
    }

    pub fn observer(self, observer: impl Observer + 'static) -> Options {
        Options { observer: Some(Arc::new(observer)), ..self }
    }

    /// An API key or a secret, in place of the environment variable of that name. It is never stored.
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Options {
        self.env.insert(name.into(), value.into());
        self
    }

    pub(crate) fn store_location(&self) -> &str {
        self.store.as_deref().unwrap_or(".alc")
    }

    pub(crate) fn environment(&self) -> Env {
        let own = self.env.clone();
        Arc::new(move |name| {
            own.get(name)
                .cloned()
                .or_else(|| std::env::var(name).ok())
                .filter(|value| !value.is_empty())
        })
    }
}

/// OpenID Connect allows a subject as many bytes.
const MAX_USER_BYTES: usize = 255;

/// Fails unless `name` can be a user's.
pub fn check_user(name: &str) -> Result<(), crate::Error> {
    if name.trim().is_empty() || name.len() > MAX_USER_BYTES || name.contains(char::is_control) {
        let message = format!("a user's name is 1 to {MAX_USER_BYTES} bytes of printable text");
        return Err(crate::Error::new(alc_ports::Code::Usage, message));
    }
    Ok(())
}
