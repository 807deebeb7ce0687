//! Lists and deletes what programs remember: `with-memory`'s entries in the store, and the files of
//! Markdown memory that a user or a session has for itself.

use std::path::{Path, PathBuf};

use alc_ir::{MemoryScope, Program, Value};
use alc_journal::Owner;
use alc_journal::trace::timestamp;
use alc_ports::{Clock, Code, MemoryLimits, Span, Store, SystemClock};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::words::io_error;

/// The name of each Markdown memory that is kept apart, by its path, so that it can be found with
/// no program at hand; and whether each session has its own.
const MARKDOWN: &str = "\u{1}markdown-memories";
/// alc's own spaces all come before it.
const AFTER_OURS: &str = "\u{1}\u{10ffff}";
const MOST_ON_A_PAGE: usize = 1000;

/// With neither a user nor a session, it is of the memory that all runs share.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Selection {
    /// With the memory of that user's sessions.
    pub user: Option<String>,
    pub session: Option<String>,
    /// Of a `with-memory`, or the path of a `:markdown-fs`.
    pub name: Option<String>,
    pub key: Option<String>,
    /// By default, 100.
    pub limit: Option<usize>,
    /// The `next_cursor` of the page before.
    pub cursor: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Entry {
    pub name: String,
    pub user: Option<String>,
    pub session_id: Option<String>,
    /// Of Markdown memory, the file's path among its owner's.
    pub key: String,
    pub value: Value,
    pub expires_at: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Page {
    pub entries: Vec<Entry>,
    pub next_cursor: Option<String>,
}

/// Whether it is a file, its space or its memory's path, and its key. A list is in this order.
type Place = (bool, String, String);

fn usage(message: &str) -> Error {
    Error::new(Code::InvalidInput, message)
}

fn has_sessions(note: &Value) -> bool {
    note.get("by_session") == Some(&Value::Bool(true))
}

/// Notes where the runs of `program` keep Markdown memory apart.
pub(crate) async fn register(
    store: &dyn Store,
    program: &Program,
    folder: &Path,
) -> Result<(), Error> {
    let declared = program.agents.iter().filter_map(|agent| agent.context.memory.as_ref());
    for memory in declared.filter(|it| it.scope.is_some() || it.learns_apart()) {
        let (path, name) = (folder.join(&memory.path), memory.path.as_str().into());
        let by_session = matches!(memory.scope, None | Some(MemoryScope::Session));
        let note = Value::record([("name", name), ("by_session", by_session.into())]);
        let (path, is_by_session) = (path.to_string_lossy(), |it: Value| has_sessions(&it));
        if store.recall(MARKDOWN, &path, 0).await?.map(is_by_session) < Some(by_session) {
            store.remember(MARKDOWN, &path, &note, MemoryLimits::default()).await?;
        }
    }
    Ok(())
}

/// Each file at or under `path`, but for locks, by its path from there.
fn files_in(path: &Path, key: String, found: &mut Vec<(String, PathBuf)>) -> Result<(), Error> {
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    match path.symlink_metadata() {
        Ok(kind) if kind.is_dir() => {
            for inner in path.read_dir().map_err(io_error("read", path))? {
                let inner = inner.map_err(io_error("read", path))?.path();
                let slash = if key.is_empty() { "" } else { "/" };
                files_in(&inner, format!("{key}{slash}{}", name(&inner)), found)?;
            }
        }
        Ok(kind) if kind.is_file() && !name(path).starts_with('.') => {
            found.push((if key.is_empty() { name(path) } else { key }, path.to_owned()));
        }
        _ => {}
    }
    Ok(())
}

struct Markdown {
    /// Where the program declares it.
    path: String,
    name: String,
    /// The owner's own part of it.
    own: PathBuf,
}

impl Selection {
    fn owner(&self) -> Owner {
        Owner { user: self.user.clone(), session: self.session.clone() }
    }

    fn has_name(&self, name: &str) -> bool {
        self.name.as_ref().is_none_or(|wanted| wanted == name)
    }

    fn has_key(&self, key: &str) -> bool {
        self.key.as_ref().is_none_or(|wanted| wanted == key)
    }

    /// A page of the spaces that may hold its entries. An empty one is the last.
    async fn spaces(&self, store: &dyn Store, after: Option<&str>) -> Result<Vec<String>, Error> {
        let span = |prefix, after| Span { prefix, after, limit: MOST_ON_A_PAGE };
        match (&self.owner().prefix(), &self.name) {
            (Some(prefix), _) => store.spaces(span(prefix, after)).await,
            (None, None) => store.spaces(span("", after.max(Some(AFTER_OURS)))).await,
            (None, Some(name)) => {
                Ok(Vec::from_iter(after.is_none().then(|| Owner::default().space(name))))
            }
        }
    }

    /// The owner and the name of a space, if it is one that is selected.
    fn of_space(&self, space: &str) -> Option<(Owner, String)> {
        let prefix = self.owner().prefix();
        Owner::of_space(space).filter(|(owner, name)| {
            let is_within = |prefix: &String| space.starts_with(prefix);
            self.has_name(name) && prefix.as_ref().map_or(*owner == Owner::default(), is_within)
        })
    }

    async fn markdown(&self, store: &dyn Store) -> Result<Vec<Markdown>, Error> {
        let known = store.entries(MARKDOWN, Span::starting(""), 0).await?.into_iter();
        // The memory of a dep's value is not that of a session with the same name.
        let known = known.filter(|entry| self.session.is_none() || has_sessions(&entry.value));
        let known = known.filter_map(|entry| {
            let own = alc_context::kept_apart(Path::new(&entry.key), &self.owner())?;
            Some(Markdown { path: entry.key, name: entry.value.get("name")?.to_text(), own })
        });
        Ok(known.filter(|memory| self.has_name(&memory.name)).collect())
    }

    /// The paths of Markdown memories whose program's folder is not here.
    pub(crate) async fn out_of_reach(&self, store: &dyn Store) -> Result<Vec<String>, Error> {
        let is_here = |memory: &Markdown| {
            Path::new(memory.path.strip_suffix(&memory.name).unwrap_or(&memory.path)).is_dir()
        };
        let all = self.markdown(store).await?.into_iter();
        Ok(all.filter(|memory| !is_here(memory)).map(|memory| memory.path).collect())
    }

    fn files(&self, memory: &Markdown) -> Result<Vec<(String, PathBuf)>, Error> {
        let mut files = Vec::new();
        files_in(&memory.own, String::new(), &mut files)?;
        files.retain(|(key, _)| self.has_key(key));
        files.sort();
        Ok(files)
    }

    /// Adds the entries of a space that come after `after`, until there are `most`.
    async fn read_space(
        &self,
        store: &dyn Store,
        (space, after): (&str, Option<&str>),
        most: usize,
        found: &mut Vec<(Place, Entry)>,
    ) -> Result<(), Error> {
        let wanted = self.of_space(space).filter(|_| found.len() < most);
        let Some((Owner { user, session }, name)) = wanted else { return Ok(()) };
        // Of the keys that start with a key, that key itself is the first.
        let limit = if self.key.is_some() { 1 } else { most - found.len() };
        let keys = Span { prefix: self.key.as_deref().unwrap_or_default(), after, limit };
        let entries = store.entries(space, keys, SystemClock.now()).await?.into_iter();
        found.extend(entries.filter(|it| self.has_key(&it.key)).map(|it| {
            let (name, user, session_id) = (name.clone(), user.clone(), session.clone());
            let (key, value, expires_at) = (it.key, it.value, it.expires_at.map(timestamp));
            (
                (false, space.into(), key.clone()),
                Entry { name, user, session_id, key, value, expires_at },
            )
        }));
        Ok(())
    }

    pub async fn list(&self, store: &dyn Store) -> Result<Page, Error> {
        let limit = Some(self.limit.unwrap_or(100)).filter(|it| (1..=MOST_ON_A_PAGE).contains(it));
        let limit = limit.ok_or_else(|| usage("`limit`: expected 1 to 1000"))?;
        let last = self.cursor.as_deref().map(serde_json::from_str::<Place>).transpose();
        let last = last.map_err(|_| usage("`cursor`: expected a page's `next_cursor`"))?;
        let (mut found, mut after) = (Vec::new(), None);
        if let Some((false, space, key)) = &last {
            self.read_space(store, (space, Some(key)), limit + 1, &mut found).await?;
            after = Some(space.clone());
        }
        while found.len() <= limit && last.as_ref().is_none_or(|(is_file, ..)| !is_file) {
            let spaces = self.spaces(store, after.as_deref()).await?;
            for space in &spaces {
                self.read_space(store, (space, None), limit + 1, &mut found).await?;
            }
            let Some(next) = spaces.into_iter().next_back() else { break };
            after = Some(next);
        }
        for memory in self.markdown(store).await? {
            for (key, file) in self.files(&memory)? {
                let place = (true, memory.path.clone(), key.clone());
                if found.len() <= limit && last.as_ref().is_none_or(|last| *last < place) {
                    let bytes = std::fs::read(&file).map_err(io_error("read", &file))?;
                    let value = String::from_utf8_lossy(&bytes).into_owned().into();
                    let (name, Owner { user, session }) = (memory.name.clone(), self.owner());
                    let entry =
                        Entry { name, user, session_id: session, key, value, expires_at: None };
                    found.push((place, entry));
                }
            }
        }
        let next = found.get(limit).and_then(|_| serde_json::to_string(&found[limit - 1].0).ok());
        Ok(Page {
            entries: found.into_iter().take(limit).map(|it| it.1).collect(),
            next_cursor: next,
        })
    }

    /// Gives how many entries and files those were.
    pub async fn delete(&self, store: &dyn Store) -> Result<u64, Error> {
        if self.name.is_none() && (self.key.is_some() || self.owner() == Owner::default()) {
            return Err(usage(
                "say what to delete: a memory's `name`, or all of a `user` or a `session`",
            ));
        } else if self.limit.is_some() || self.cursor.is_some() {
            return Err(usage("`limit` and `cursor` are for a list"));
        }
        let (mut deleted, mut spaces) = (0, self.spaces(store, None).await?);
        while let Some(last) = spaces.last().cloned() {
            for space in spaces.iter().filter(|space| self.of_space(space).is_some()) {
                let Some(key) = &self.key else {
                    deleted += store.forget_all(space, "").await?;
                    continue;
                };
                deleted += u64::from(store.recall(space, key, SystemClock.now()).await?.is_some());
                store.forget(space, key).await?;
            }
            spaces = self.spaces(store, Some(&last)).await?;
        }
        for memory in self.markdown(store).await? {
            for (_, file) in self.files(&memory)? {
                alc_context::remove_memory(&file).map_err(io_error("delete", &file))?;
                deleted += 1;
            }
            // The folder's own name is made from its owner's.
            if self.key.is_none() && memory.own.is_dir() {
                std::fs::remove_dir_all(&memory.own).map_err(io_error("delete", &memory.own))?;
            }
        }
        Ok(deleted)
    }
}

impl crate::Engine {
    pub async fn memory(&self, selection: &Selection) -> Result<Page, Error> {
        selection.list(&**self.journals(false).await?.store()).await
    }

    pub async fn delete_memory(&self, selection: &Selection) -> Result<u64, Error> {
        selection.delete(&**self.journals(false).await?.store()).await
    }
}
