//! `list-files` and `grep`.

use std::collections::BTreeMap;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use alc_ir::Value;
use alc_ports::Failure;
use ignore::overrides::OverrideBuilder;

use super::protect::Access;
use super::{Call, read, walk};
use crate::output::{NOTE_BYTES, first_bytes};
use crate::request::{self, failed, optional_text};

const MAX_LINE_BYTES: usize = 400;

/// Of a long line, only the text around its first match.
fn excerpt(line: &str, found: regex::Match<'_>) -> String {
    if line.len() <= MAX_LINE_BYTES {
        return line.to_owned();
    }
    let before = MAX_LINE_BYTES.saturating_sub(found.len()) / 2;
    let start = found.start().saturating_sub(before).min(line.len() - MAX_LINE_BYTES);
    let start = line.ceil_char_boundary(start);
    let shown = first_bytes(&line[start..], MAX_LINE_BYTES);
    let gap = |bytes| if bytes == 0 { String::new() } else { format!("[{bytes} bytes cut here]") };
    format!("{}{shown}{}", gap(start), gap(line.len() - start - shown.len()))
}

impl Call {
    /// A glob may be written from the root, or from the folder that is searched.
    fn chosen_files(&self) -> Result<Vec<PathBuf>, Failure> {
        let mut files = walk::files(&self.jail, &self.path, self.deadline)?;
        if let Some(glob) = optional_text(&self.args, "glob") {
            let globs = OverrideBuilder::new(".")
                .add(glob.trim_start_matches("./"))
                .and_then(|builder| builder.build());
            let globs = globs.map_err(|error| failed(format!("`glob` is not valid: {error}")))?;
            let fits = |path: &Path| !globs.matched(path, false).is_ignore();
            files.retain(|path| {
                fits(path)
                    || !glob.starts_with('!') && path.strip_prefix(&self.path).is_ok_and(fits)
            });
        }
        Ok(files)
    }

    fn shown(&self, path: &Path) -> String {
        self.config.redactor.text(&path.to_string_lossy().replace(MAIN_SEPARATOR, "/")).into_owned()
    }

    pub(super) fn list(&self) -> Result<Value, Failure> {
        let mut names: Vec<Value> =
            self.chosen_files()?.iter().map(|path| self.shown(path).into()).collect();
        let fitting = |room: usize| {
            let mut used = 1;
            let fits = |name: &&Value| {
                used += name.to_json().len() + 1;
                used <= room
            };
            names.iter().take_while(fits).count()
        };
        if fitting(self.room.bytes) < names.len() {
            self.room.admit(usize::MAX)?;
            let kept = fitting(self.room.bytes.saturating_sub(NOTE_BYTES));
            let note =
                format!("[{} more files cut here; narrow `path` or `glob`]", names.len() - kept);
            names.splice(kept.., [note.into()]);
        }
        Ok(Value::list(names))
    }

    pub(super) fn grep(&self) -> Result<Value, Failure> {
        let pattern =
            regex::Regex::new(request::text(&self.args, "pattern")?).map_err(|error| {
                failed(format!("`pattern` is not a valid regular expression: {error}"))
            })?;
        let (mut found, mut left_out, mut gaps) = (Vec::new(), 0, BTreeMap::new());
        let mut room = self.room.bytes.saturating_sub(4 * NOTE_BYTES);
        for path in self.chosen_files()? {
            self.deadline.check()?;
            let (text, gap) = self.searchable(&path)?;
            if let Some(gap) = gap {
                gaps.entry(gap).or_insert_with(|| (self.shown(&path), 0)).1 += 1;
            }
            for (at, line) in text.lines().enumerate() {
                let Some(matched) = pattern.find(line) else { continue };
                if left_out == 0 {
                    let line = if self.room.for_model { &excerpt(line, matched) } else { line };
                    let line = format!("{}:{}:{line}", self.shown(&path), at + 1);
                    if let Some(left) = room.checked_sub(line.len() + 1) {
                        room = left;
                        found.push(line);
                        continue;
                    }
                }
                self.room.admit(usize::MAX)?;
                left_out += 1;
            }
        }
        if left_out > 0 {
            found.push(format!(
                "[{left_out} more lines cut here; narrow `pattern`, `path` or `glob`]"
            ));
        }
        let note = |(gap, (first, count)): (Gap, (String, usize))| {
            format!("[{}: {count} files, such as {first}]", gap.words())
        };
        found.extend(gaps.into_iter().map(note));
        Ok(first_bytes(&found.join("\n"), self.room.bytes).into())
    }

    /// A file's text, and what a model is to be told of it.
    fn searchable(&self, path: &Path) -> Result<(String, Option<Gap>), Failure> {
        let loaded = self.jail.resolve(path, Access::Read).and_then(|path| self.jail.load(&path));
        let bytes = match loaded {
            Ok(bytes) => bytes.unwrap_or_default(),
            Err(failure) if path == self.path || !self.room.for_model => return Err(failure),
            Err(_) => return Ok((String::new(), Some(Gap::Unreadable))),
        };
        let decoded = alc_ir::decode_text(&bytes);
        let is_garbled = decoded.is_err();
        let text = decoded.unwrap_or_else(|_| alc_ir::decode_text_lossy(&bytes));
        let gap = match read::is_binary(text.as_bytes()) {
            true => Some(Gap::Binary),
            false => is_garbled.then_some(Gap::Garbled),
        };
        let text = match gap {
            // A folder may hold images, in which a program expects no lines.
            Some(Gap::Binary) if !self.room.for_model && path != self.path => {
                return Ok((String::new(), None));
            }
            Some(gap) if !self.room.for_model => {
                return Err(failed(format!("`{}` is {}", self.shown(path), gap.words())));
            }
            Some(Gap::Binary) => String::new(),
            // Redacted before the search, or patterns could spell a secret out letter by letter.
            _ => {
                let line_end = if text.contains('\n') { "\r\n" } else { "\r" };
                self.config.redactor.text(&text.replace(line_end, "\n")).into_owned()
            }
        };
        Ok((text, gap))
    }
}

/// Why a file was not searched whole.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    Unreadable,
    Binary,
    Garbled,
}

impl Gap {
    fn words(self) -> &'static str {
        match self {
            Gap::Unreadable => "not searched, as too large or unreadable",
            Gap::Binary => "not searched, as binary, or UTF-16 with no byte-order mark",
            Gap::Garbled => "not UTF-8, so only what is ASCII can be searched",
        }
    }
}
