//! Markdown memory in three layers: a folder with a file for each, or one file with a section for each.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use alc_ir::{Layer, MarkdownMemory, sha256_hex};
use alc_journal::trace::timestamp;
use alc_ports::Failure;

use super::{append, io_error, prompt_text};

/// How much of the latest entries a prompt gets when the full text is not listed.
const LATEST_BYTES: usize = 4096;
/// Starts the line that marks an entry with the key of the call that made it.
const MARK: &str = "<!-- alc-entry-v1 ";

pub(crate) struct Memory(PathBuf);

/// What an agent sees, and where it adds to that.
pub(crate) struct Memories {
    pub(crate) common: Memory,
    /// A session's or a user's own entries, which follow the common full text.
    pub(crate) own: Option<Memory>,
}

fn is_one_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
}

/// The layer that a heading such as `## L1-Overview` starts.
fn heading(line: &str) -> Option<Layer> {
    Layer::named(line.strip_prefix('#')?.trim_start_matches('#'))
}

/// Text before any heading is the abstract, so a plain file of notes works as it is.
fn section(text: &str, wanted: Layer) -> String {
    let mut current = Layer::Abstract;
    let lines = text.lines().filter(|line| match heading(line) {
        Some(layer) => {
            current = layer;
            false
        }
        None => current == wanted,
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// A name that no two scopes share, even where letter case is ignored, and that is never a path.
fn scope_name(scope: &str) -> String {
    let readable: String =
        scope.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '-').take(40).collect();
    format!("{readable}-{}", &sha256_hex(scope)[..32])
}

/// The file or the folder with all that the memory at `declared` keeps for this owner alone.
pub fn kept_apart(declared: &Path, owner: &alc_journal::Owner) -> Option<PathBuf> {
    match (owner.user.as_deref(), owner.session.as_deref()) {
        (None, None) => None,
        (user, None) => Some(Memory::scopes_of(declared, user)),
        (user, session) => Some(Memory::locate(declared, user, session).0),
    }
}

impl Memory {
    /// The folder that holds the memory of each scope.
    pub(crate) fn scopes(declared: &Path) -> PathBuf {
        if is_one_file(declared) {
            declared.with_extension("scopes")
        } else {
            declared.join("scopes")
        }
    }

    /// All of a user's scopes are in one folder. No scope's name is `users` or `own`.
    fn scopes_of(declared: &Path, user: Option<&str>) -> PathBuf {
        let all = Memory::scopes(declared);
        user.map_or(all.clone(), |user| all.join("users").join(scope_name(user)))
    }

    pub(crate) fn locate(declared: &Path, user: Option<&str>, scope: Option<&str>) -> Memory {
        let suffix = if is_one_file(declared) { ".md" } else { "" };
        let name = scope.map(scope_name).or(user.map(|_| "own".to_owned()));
        Memory(name.map_or(declared.to_owned(), |name| {
            Memory::scopes_of(declared, user).join(name + suffix)
        }))
    }

    fn file(&self, layer: Layer) -> PathBuf {
        if is_one_file(&self.0) {
            return self.0.clone();
        }
        let is_layer = |path: &PathBuf| {
            is_one_file(path)
                && path.file_stem().and_then(|stem| Layer::named(stem.to_str()?)) == Some(layer)
        };
        let found = self
            .0
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .filter(is_layer)
            .min();
        found.unwrap_or_else(|| self.0.join(format!("{}.md", layer.name())))
    }

    fn raw(&self, layer: Layer) -> Result<String, Failure> {
        let file = self.file(layer);
        match append::read(&file).and_then(|bytes| prompt_text(&bytes)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
            Ok(text) if is_one_file(&self.0) => Ok(section(&text, layer)),
            other => other.map_err(io_error("read", &file)),
        }
    }
}

impl Memories {
    fn raw(&self, layer: Layer) -> Result<String, Failure> {
        let own = self.own.iter().filter(|_| layer == Layer::FullText);
        [&self.common].into_iter().chain(own).map(|memory| Ok(memory.raw(layer)? + "\n")).collect()
    }

    pub(crate) fn read(&self, layer: Layer) -> Result<String, Failure> {
        Ok(without_marks(&self.raw(layer)?))
    }

    pub(crate) fn for_prompt(&self, declared: &MarkdownMemory) -> Result<String, Failure> {
        let mut parts = Vec::new();
        for layer in Layer::ALL {
            if layer == Layer::Abstract || declared.layers.contains(&layer) {
                parts.push((layer.name(), self.read(layer)?));
            } else if layer == Layer::FullText && declared.auto_append {
                let text = self.raw(layer)?;
                let starts: Vec<usize> = text.match_indices(MARK).map(|found| found.0).collect();
                let first = starts
                    .iter()
                    .find(|start| text.len() - **start <= LATEST_BYTES)
                    .or(starts.last());
                parts.extend(first.map(|start| {
                    ("The latest entries of L2-FullText", without_marks(&text[*start..]))
                }));
            }
        }
        let parts = parts
            .iter()
            .filter(|part| !part.1.is_empty())
            .map(|(name, text)| format!("## {name}\n{text}"));
        Ok(parts.collect::<Vec<_>>().join("\n\n"))
    }
}

impl Memory {
    /// Adds an entry to the full text, once for each key.
    pub(crate) fn append(
        &self,
        key: &str,
        now: u64,
        task: &str,
        answer: &str,
    ) -> Result<(), Failure> {
        let file = self.file(Layer::FullText);
        // Quoted, no line of a task or an answer can pass for a heading or a mark.
        let quoted = |text: &str| {
            text.replace(MARK, "").lines().map(|line| format!("> {line}\n")).collect::<String>()
        };
        let entry = |before: &str| {
            if before.contains(&format!("{MARK}{key}")) {
                return None;
            }
            let in_place = !is_one_file(&self.0)
                || before.lines().filter_map(heading).next_back() == Some(Layer::FullText);
            let opening =
                if in_place { String::new() } else { format!("\n## {}\n", Layer::FullText.name()) };
            let entry = format!(
                "{opening}\n{MARK}{key} -->\n### {}\n\nTask:\n{}\nAnswer:\n{}",
                timestamp(now / 1000 * 1000),
                quoted(task),
                quoted(answer)
            );
            Some(if before.contains("\r\n") { entry.replace('\n', "\r\n") } else { entry })
        };
        append::append(&file, entry).map_err(io_error("write", &file))
    }
}

fn without_marks(text: &str) -> String {
    text.lines()
        .filter(|line| !line.starts_with(MARK))
        .collect::<Vec<_>>()
        .join("\n")
        .trim()
        .to_owned()
}
