//! Which prefix each file's names get, and what a name means in each file.
//!
//! A file is read once, so it has one prefix however many imports lead to it: none if the main
//! file reaches it without `:as`, and else that of the nearest way to it. Any other way is a second
//! spelling of the same names.

use std::collections::VecDeque;

use alc_syntax::FileId;

use crate::hash::{HashMap, HashSet};

#[derive(Default)]
pub(crate) struct Prefixes {
    /// Each file's imports in order, with the `shop/` of an `:as shop`, or else nothing.
    imports: HashMap<FileId, Vec<(String, FileId)>>,
    /// Only the files that have one.
    prefixes: HashMap<FileId, String>,
}

impl Prefixes {
    pub(super) fn add_import(&mut self, importer: FileId, prefix: String, imported: FileId) {
        self.imports.entry(importer).or_default().push((prefix, imported));
    }

    /// Gives each file its prefix, once all the imports are known.
    pub(super) fn settle(&mut self) {
        let (mut waiting, mut seen) =
            (VecDeque::from([(String::new(), FileId(0))]), HashSet::default());
        while let Some((prefix, file)) = waiting.pop_front() {
            if !seen.insert(file) {
                continue;
            }
            for (more, imported) in self.imports.get(&file).into_iter().flatten() {
                match more.is_empty() {
                    true => waiting.push_front((prefix.clone(), *imported)),
                    false => waiting.push_back((format!("{prefix}{more}"), *imported)),
                }
            }
            if !prefix.is_empty() {
                self.prefixes.insert(file, prefix);
            }
        }
    }

    /// Whether every name stays as it is written.
    pub(super) fn is_flat(&self) -> bool {
        self.imports.values().flatten().all(|(prefix, _)| prefix.is_empty())
    }

    pub(crate) fn of(&self, file: FileId) -> &str {
        self.prefixes.get(&file).map_or("", String::as_str)
    }

    /// The definition that `name` means in `file`. `find` takes a full name, and gives what it
    /// defines and the file that defines it.
    pub(super) fn resolve<T>(
        &self,
        file: FileId,
        name: &str,
        find: impl Fn(&str) -> Option<(T, FileId)>,
    ) -> Option<T> {
        if self.of(file).is_empty() && !name.contains('/') {
            return find(name).map(|found| found.0);
        }
        let under = |file, name: &str| find(&format!("{}{name}", self.of(file)));
        if let Some((own, _)) = under(file, name) {
            return Some(own);
        }
        // Files with one prefix see one another's imports, as they see one another's names.
        let peers =
            self.imports.keys().filter(|peer| **peer != file && self.of(**peer) == self.of(file));
        let mut waiting: Vec<_> = peers.map(|peer| (*peer, name)).collect();
        waiting.sort_by_key(|(peer, _)| std::cmp::Reverse(*peer));
        waiting.push((file, name));
        let mut seen = HashSet::default();
        while let Some((file, name)) = waiting.pop() {
            if !seen.insert((file, name)) {
                continue;
            }
            if let Some((found, _)) = under(file, name).filter(|found| found.1 == file) {
                return Some(found);
            }
            for (prefix, imported) in self.imports.get(&file).into_iter().flatten().rev() {
                waiting.extend(name.strip_prefix(prefix).map(|rest| (*imported, rest)));
            }
        }
        None
    }
}
