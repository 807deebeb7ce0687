//! What a toolbox is told about its run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use alc_ports::{Failure, Redactor, ToolError};

use crate::output::{DETAIL_BYTES, cut};

/// Reads an environment variable.
pub type Env = Arc<dyn Fn(&str) -> Option<String> + Send + Sync>;

/// Where `alc login` keeps its tokens.
pub fn logins_folder(env: &dyn Fn(&str) -> Option<String>) -> Option<PathBuf> {
    let under = |name, rest| Some(Path::new(&env(name)?).join(rest)).filter(|it| it.is_absolute());
    let named = env("ALC_LOGINS").and_then(|folder| std::path::absolute(folder).ok());
    named
        .or_else(|| under("XDG_CONFIG_HOME", "alc/logins"))
        .or_else(|| under("APPDATA", "alc/logins").filter(|_| cfg!(windows)))
        .or_else(|| under("HOME", ".config/alc/logins"))
}

#[derive(Clone)]
pub struct Config {
    pub workspace: PathBuf,
    /// Where a `:command`'s relative program, such as `./tracker`, is found, and where a binding
    /// runs.
    pub program_dir: PathBuf,
    /// The run's sources and policy. No file tool writes them, nor reads in a folder among them.
    pub protected: Vec<PathBuf>,
    /// The store, and files of secrets, which no file tool reads.
    pub hidden: Vec<PathBuf>,
    /// The SQLite files that the program's other tools open. A file tool that read one would drop
    /// their locks on it.
    pub databases: Vec<PathBuf>,
    /// Where a running call notes its process group, for `reap`. It is made on demand.
    pub state_dir: Option<PathBuf>,
    /// The operator's shell line for each external tool.
    pub bindings: BTreeMap<String, String>,
    /// Reads secrets, and `ALC_HTTP_ALLOW_PRIVATE`.
    pub env: Env,
    /// API keys and secrets, which no child inherits.
    pub hidden_variables: Vec<String>,
    pub redactor: Redactor,
}

impl Config {
    /// Absolute, because a child starts in another folder. An empty path is the current one.
    pub fn absolute_program_dir(&self) -> PathBuf {
        let dir = Path::new(".").join(&self.program_dir);
        std::path::absolute(&dir).unwrap_or(dir)
    }

    /// A bare name is left for `PATH`.
    pub fn locate(&self, program: &str) -> PathBuf {
        if program.contains(std::path::is_separator) {
            self.absolute_program_dir().join(program)
        } else {
            program.into()
        }
    }

    /// Redacted and cut, as every error is before it leaves a tool.
    pub fn clean(&self, text: &str) -> String {
        cut(&self.redactor.text(text), 3 * DETAIL_BYTES)
    }

    pub fn cleaned(&self, failure: Failure) -> Failure {
        Failure::new(failure.code, self.clean(&failure.message))
    }

    pub fn cleaned_error(&self, error: ToolError) -> ToolError {
        match error {
            ToolError::Failed(failure) => ToolError::Failed(self.cleaned(failure)),
            ToolError::Unknown(failure) => ToolError::Unknown(self.cleaned(failure)),
        }
    }

    /// Trimmed, as the redactor trims it, so that what is sent is what is looked for.
    pub fn secret(&self, name: &str) -> Option<String> {
        (self.env)(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
    }
}
