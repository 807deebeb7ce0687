//! Keys and secrets from a `.env` file. They stay out of alc's own environment, so no tool's
//! process inherits them.

use std::path::PathBuf;
use std::sync::OnceLock;

use alc_engine::Options;

const USUAL: &str = ".env";

#[derive(clap::Args, Clone, Debug)]
pub(crate) struct EnvFlag {
    /// Read keys and secrets that the environment lacks from this file [default: .env]
    #[arg(long, value_name = "FILE", value_parser = EnvFile::named)]
    env_file: Option<EnvFile>,
}

#[derive(Clone)]
struct EnvFile {
    path: PathBuf,
    variables: Vec<(String, String)>,
}

impl std::fmt::Debug for EnvFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.path.fmt(f)
    }
}

/// Each variable, or `None` for a line that is none. The parser's error would quote a secret.
fn parse(bytes: &[u8]) -> Vec<Option<(String, String)>> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    dotenvy::from_read_iter(text.as_bytes()).map(Result::ok).collect()
}

impl EnvFile {
    fn named(path: &str) -> Result<EnvFile, String> {
        let entries = parse(&std::fs::read(path).map_err(|error| error.to_string())?);
        if let Some(index) = entries.iter().position(Option::is_none) {
            let number = index + 1;
            return Err(format!(
                "its entry {number} is not NAME=VALUE; a value with spaces needs quotes"
            ));
        }
        Ok(EnvFile { path: path.into(), variables: entries.into_iter().flatten().collect() })
    }

    /// It may be another program's, so what cannot be read in it is passed over.
    fn usual() -> &'static EnvFile {
        static FILE: OnceLock<EnvFile> = OnceLock::new();
        FILE.get_or_init(|| {
            let entries = parse(&std::fs::read(USUAL).unwrap_or_default());
            EnvFile { path: USUAL.into(), variables: entries.into_iter().flatten().collect() }
        })
    }
}

fn in_process(name: &str) -> Option<String> {
    let value = std::env::var_os(name).filter(|value| !value.is_empty())?;
    Some(value.to_string_lossy().into_owned())
}

impl EnvFlag {
    fn file(&self) -> &EnvFile {
        self.env_file.as_ref().unwrap_or_else(|| EnvFile::usual())
    }

    /// A variable that is set to nothing is still set, so that its caller can refuse it.
    pub(crate) fn get(&self, name: &str) -> Option<String> {
        let in_file = || self.file().variables.iter().rfind(|variable| variable.0 == name);
        in_process(name).or_else(|| Some(in_file()?.1.clone())).or_else(|| std::env::var(name).ok())
    }

    pub(crate) fn apply(&self, options: Options) -> Options {
        let EnvFile { path, variables } = self.file();
        let lacking = variables.iter().filter(|variable| in_process(&variable.0).is_none());
        // Tools are kept from the usual one by its name.
        let options = if self.env_file.is_some() { options.hide(path) } else { options };
        lacking.fold(options, |options, (name, value)| options.env(name, value))
    }
}
