//! `list-files` and `grep`.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use alc_ir::Value;
use alc_runtime::Failure;
use ignore::overrides::OverrideBuilder;

use super::protect::Access;
use super::{Call, read, walk};
use crate::output::{NOTE_BYTES, cut, first_bytes};
use crate::request::{self, failed, optional_text};

const MAX_LINE_BYTES: usize = 400;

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
        if fitting(self.cap) < names.len() {
            let kept = fitting(self.cap.saturating_sub(NOTE_BYTES));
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
        let (mut found, mut left_out, mut unread) = (Vec::new(), 0, Vec::new());
        let mut room = self.cap.saturating_sub(2 * NOTE_BYTES);
        for path in self.chosen_files()? {
            self.deadline.check()?;
            let bytes =
                match self.jail.resolve(&path, Access::Read).and_then(|path| self.jail.load(&path))
                {
                    Ok(bytes) => bytes.filter(|bytes| !read::is_binary(bytes)).unwrap_or_default(),
                    Err(failure) if path == self.path => return Err(failure),
                    Err(_) => {
                        unread.push(self.shown(&path));
                        continue;
                    }
                };
            // Redacted before the search, or patterns could spell a secret out one letter at a time.
            let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
            let text = self.config.redactor.text(text.trim_start_matches('\u{feff}'));
            for (at, line) in text.lines().enumerate().filter(|line| pattern.is_match(line.1)) {
                if left_out == 0 {
                    let line = format!(
                        "{}:{}:{}",
                        self.shown(&path),
                        at + 1,
                        cut(line, MAX_LINE_BYTES).replace('\n', " ")
                    );
                    if let Some(left) = room.checked_sub(line.len() + 1) {
                        room = left;
                        found.push(line);
                        continue;
                    }
                }
                left_out += 1;
            }
        }
        if left_out > 0 {
            found.push(format!(
                "[{left_out} more lines cut here; narrow `pattern`, `path` or `glob`]"
            ));
        }
        if let Some(first) = unread.first() {
            found.push(format!(
                "[not searched, as too large or unreadable: {} files, such as {first}]",
                unread.len()
            ));
        }
        Ok(first_bytes(&found.join("\n"), self.cap).into())
    }
}
