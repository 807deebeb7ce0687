//! Serves an agent's context from the program's folder: memory, skills, indexes and the branch.

mod append;
mod memory;
#[cfg(feature = "skills")]
mod skills;

use std::path::{Path, PathBuf};

use alc_ir::{ContextTool, FnId, Layer, MarkdownMemory, MemoryScope, Program, ToolBody, Value};
use alc_journal::Start;
use alc_ports::{Clock, Code, Failure, Redactor, SystemClock, ToolRequest};
pub use append::remove_memory;
pub use memory::kept_apart;
use memory::{Memories, Memory};

/// Reads an environment variable.
pub type Env = std::sync::Arc<dyn Fn(&str) -> Option<String> + Send + Sync>;

pub struct Sources {
    pub program_dir: PathBuf,
    pub workspace: PathBuf,
    pub session: Option<String>,
    pub user: Option<String>,
    /// A server began the run, for whoever asked.
    pub is_served: bool,
    pub env: Env,
}

fn io_error(verb: &str, path: &Path) -> impl Fn(std::io::Error) -> Failure {
    let start = format!("cannot {verb} {}", path.display());
    move |error| Failure::new(Code::Io, format!("{start}: {error}"))
}

/// With no byte-order mark and with LF, so that a prompt's bytes are the same on every checkout.
fn prompt_text(bytes: &[u8]) -> std::io::Result<String> {
    Ok(alc_ir::decode_text(bytes)?.replace("\r\n", "\n"))
}

/// Keeps a wait for the disk, or for a lock, off the threads that serve other runs.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|error| Failure::new(Code::ToolFailed, error.to_string()))?
}

impl Sources {
    fn memory(&self, declared: &MarkdownMemory, deps: &Value) -> Result<Memories, Failure> {
        let scope = match &declared.scope {
            None => None,
            Some(MemoryScope::User) => Some(self.user.clone().ok_or("`Options::user`".to_owned())),
            Some(MemoryScope::Session) => {
                Some(self.session.clone().ok_or("`Options::session`".to_owned()))
            }
            Some(MemoryScope::Dep(field)) => Some(
                deps.get(field)
                    .filter(|value| !value.is_null())
                    .map(Value::to_text)
                    .ok_or(format!("`{field}` in `Options::deps`")),
            ),
        };
        let unscoped = |what| {
            Failure::new(
                Code::Usage,
                format!(
                    "the memory {} is kept apart by {what}, which this run lacks",
                    declared.path
                ),
            )
        };
        let path = self.program_dir.join(&declared.path);
        let (user, session) = (self.user.as_deref(), self.session.as_deref());
        let common = match (scope.transpose().map_err(unscoped)?, &declared.scope) {
            (None, _) => Memory::locate(&path, None, None),
            (_, Some(MemoryScope::User)) => Memory::locate(&path, user, None),
            (Some(scope), _) => Memory::locate(&path, user, Some(&scope)),
        };
        let has_own = declared.learns_apart() && user.or(session).is_some();
        Ok(Memories { common, own: has_own.then(|| Memory::locate(&path, user, session)) })
    }

    async fn recall(
        &self,
        declared: &MarkdownMemory,
        layer: Layer,
        deps: &Value,
    ) -> Result<Value, Failure> {
        let memories = self.memory(declared, deps)?;
        let found = blocking(move || memories.read(layer)).await?;
        Ok(if found.is_empty() { "(empty)".into() } else { found.into() })
    }

    async fn learn(
        &self,
        declared: &MarkdownMemory,
        request: &ToolRequest<'_>,
    ) -> Result<(), Failure> {
        let Memories { common, own } = self.memory(declared, request.deps)?;
        if own.is_none() && self.is_served && declared.learns_apart() {
            let why = "the run has no user or session, and every client would see it; `:shared #t` allows that";
            return Err(Failure::new(Code::Refused, why));
        }
        let text = |name| request.args.get(name).and_then(Value::as_str).unwrap_or("").to_owned();
        let (key, task, answer) = (request.key.to_owned(), text("task"), text("answer"));
        blocking(move || own.unwrap_or(common).append(&key, SystemClock.now(), &task, &answer))
            .await
    }

    /// The folders of memories that are kept apart, which no file tool may read across.
    pub fn private_folders(&self, program: &Program) -> Vec<PathBuf> {
        let scoped = program
            .agents
            .iter()
            .filter_map(|agent| agent.context.memory.as_ref())
            .filter(|memory| memory.scope.is_some() || memory.learns_apart());
        let folder = |memory: &MarkdownMemory| {
            let folder = Memory::scopes(&self.program_dir.join(&memory.path));
            // File tools take a protected path for a folder only once it is one.
            if memory.scope.is_some() || self.session.is_some() || self.user.is_some() {
                std::fs::create_dir_all(&folder).ok();
            }
            folder
        };
        scoped.map(folder).collect()
    }

    /// Reads what `function` can need into `start`, and names what is missing.
    pub fn gather(
        &self,
        program: &Program,
        function: FnId,
        redactor: &Redactor,
        start: &mut Start,
    ) -> Result<(), Failure> {
        for (agent, ..) in program.reach(function).agents {
            let (name, context) = (&program[agent].name, &program[agent].context);
            if let Some(declared) = &context.memory {
                let text = self.memory(declared, &start.deps)?.for_prompt(declared)?;
                start.memories.extend(
                    (!text.is_empty()).then(|| (name.clone(), redactor.text(&text).into_owned())),
                );
            }
            #[cfg(feature = "skills")]
            {
                let found = skills::find(&context.skills, &self.program_dir)?;
                start.skipped_skills.extend(found.skipped);
                let index = skills::index(&found.skills);
                start.skills.extend(
                    (!index.is_empty()).then(|| (name.clone(), redactor.text(&index).into_owned())),
                );
            }
        }
        Ok(())
    }

    pub fn check_indexes(&self, program: &Program, function: FnId) -> Result<(), Failure> {
        program.reach(function).tools.into_iter().try_for_each(|tool| match &program[tool].body {
            #[cfg(not(feature = "retrieval"))]
            ToolBody::Context(ContextTool::Retrieve { .. }) => {
                Err(alc_ir::Feature::Retrieval.missing("`retrieve`"))
            }
            #[cfg(feature = "retrieval")]
            ToolBody::Context(ContextTool::Retrieve { index, .. }) => {
                alc_retrieval::check(&self.program_dir.join(index))
            }
            _ => Ok(()),
        })
    }

    pub async fn call(
        &self,
        tool: &ContextTool,
        request: &ToolRequest<'_>,
    ) -> Result<Value, Failure> {
        let arg = |name| request.args.get(name).and_then(Value::as_str);
        let text = |name| arg(name).unwrap_or("");
        let result = match tool {
            ContextTool::UpdateTodos => Ok("Noted.".into()),
            ContextTool::CurrentBranch => Ok(branch(&self.workspace).into()),
            #[cfg(not(feature = "skills"))]
            ContextTool::LoadSkill(_) | ContextTool::SaveSkill(_) => {
                return Err(alc_ir::Feature::Skills.missing("a skill"));
            }
            #[cfg(feature = "skills")]
            ContextTool::LoadSkill(declared) => skills::find(declared, &self.program_dir)
                .and_then(|all| skills::load(&all.skills, text("name"), arg("file")))
                .map(Value::from),
            #[cfg(feature = "skills")]
            ContextTool::SaveSkill(folder) => {
                let folder = self.program_dir.join(folder);
                skills::save(&folder, text("name"), text("description"), text("body"))
                    .map(Value::from)
            }
            ContextTool::ReadMemory(declared) => {
                let layer = Layer::named(text("layer")).unwrap_or(Layer::FullText);
                self.recall(declared, layer, request.deps).await
            }
            ContextTool::AppendMemory(declared) => {
                self.learn(declared, request).await.map(|()| declared.path.as_str().into())
            }
            #[cfg(not(feature = "retrieval"))]
            ContextTool::Retrieve { .. } => {
                return Err(alc_ir::Feature::Retrieval.missing("`retrieve`"));
            }
            #[cfg(feature = "retrieval")]
            ContextTool::Retrieve { index, top_k } => {
                let hits = alc_retrieval::search(
                    &self.program_dir.join(index),
                    text("query"),
                    *top_k as usize,
                    self.env.clone(),
                )
                .await;
                hits.map(|hits| {
                    serde_json::to_value(hits).and_then(serde_json::from_value).unwrap_or_default()
                })
            }
        };
        // Whatever went wrong, it fails this call and not the run.
        result.map_err(|error| Failure::new(Code::ToolFailed, error.message))
    }
}

/// The branch that is checked out around `folder`, or the commit if there is none.
fn branch(folder: &Path) -> Option<String> {
    let git = folder.ancestors().map(|folder| folder.join(".git")).find(|git| git.exists())?;
    // In a worktree, `.git` is a file that names the real folder.
    let linked = std::fs::read_to_string(&git)
        .ok()
        .and_then(|text| Some(git.with_file_name("").join(text.strip_prefix("gitdir:")?.trim())));
    let head = std::fs::read_to_string(linked.unwrap_or(git).join("HEAD")).ok()?;
    Some(head.lines().next()?.trim_start_matches("ref: refs/heads/").chars().take(200).collect())
}
