//! Serves an agent's context from the program's folder: memory, skills, indexes and the branch.

mod memory;
mod skills;

use std::path::{Path, PathBuf};

use alc_ir::{ContextTool, FnId, Layer, MarkdownMemory, MemoryScope, Program, ToolBody, Value};
use alc_journal::Start;
use alc_ports::{Clock, SystemClock, ToolRequest};
use alc_ports::{Code, Redactor};
use memory::{Memories, Memory};

use crate::Error;
use crate::options::Env;
use crate::outcome::to_value;

pub(crate) struct Sources {
    pub(crate) program_dir: PathBuf,
    pub(crate) workspace: PathBuf,
    pub(crate) session: Option<String>,
    /// A server began the run, for whoever asked.
    pub(crate) is_served: bool,
    pub(crate) env: Env,
}

fn io_error(verb: &str, path: &Path) -> impl Fn(std::io::Error) -> Error {
    let start = format!("cannot {verb} {}", path.display());
    move |error| Error::new(Code::Io, format!("{start}: {error}"))
}

/// With no byte-order mark and with LF, so that a prompt's bytes are the same on every checkout.
fn read_prompt_text(path: &Path) -> std::io::Result<String> {
    Ok(std::fs::read_to_string(path)?.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

impl Sources {
    fn memory(&self, declared: &MarkdownMemory, deps: &Value) -> Result<Memories, Error> {
        let scope = match &declared.scope {
            None => None,
            Some(MemoryScope::Session) => {
                Some(self.session.clone().ok_or("`--session`".to_owned()))
            }
            Some(MemoryScope::Dep(field)) => Some(
                deps.get(field)
                    .filter(|value| !value.is_null())
                    .map(Value::to_text)
                    .ok_or(format!("`{field}` in `--deps`")),
            ),
        };
        let unscoped = |what| {
            Error::new(
                Code::Usage,
                format!(
                    "the memory {} is kept apart by {what}, which this run lacks",
                    declared.path
                ),
            )
        };
        let path = self.program_dir.join(&declared.path);
        let session = self.session.as_deref().filter(|_| declared.learns_apart());
        Ok(Memories {
            common: Memory::locate(&path, scope.transpose().map_err(unscoped)?.as_deref()),
            own: session.map(|session| Memory::locate(&path, Some(session))),
        })
    }

    fn learn(&self, declared: &MarkdownMemory, request: &ToolRequest<'_>) -> Result<(), Error> {
        let Memories { common, own } = self.memory(declared, request.deps)?;
        if own.is_none() && self.is_served && declared.learns_apart() {
            let why =
                "the run has no session, and every client would see it; `:shared #t` allows that";
            return Err(Error::new(Code::Refused, why));
        }
        let text = |name| request.args.get(name).and_then(Value::as_str).unwrap_or("");
        own.unwrap_or(common).append(request.key, SystemClock.now(), text("task"), text("answer"))
    }

    /// The folders of memories that are kept apart, which no file tool may read across.
    pub(crate) fn private_folders(&self, program: &Program) -> Vec<PathBuf> {
        let scoped = program
            .agents
            .iter()
            .filter_map(|agent| agent.context.memory.as_ref())
            .filter(|memory| memory.scope.is_some() || memory.learns_apart());
        let folder = |memory: &MarkdownMemory| {
            let folder = Memory::scopes(&self.program_dir.join(&memory.path));
            // File tools take a protected path for a folder only once it is one.
            if memory.scope.is_some() || self.session.is_some() {
                std::fs::create_dir_all(&folder).ok();
            }
            folder
        };
        scoped.map(folder).collect()
    }

    /// Reads what `function` can need into `start`, and names what is missing.
    pub(crate) fn gather(
        &self,
        program: &Program,
        function: FnId,
        redactor: &Redactor,
        start: &mut Start,
    ) -> Result<(), Error> {
        for (agent, ..) in program.reach(function).agents {
            let (name, context) = (&program[agent].name, &program[agent].context);
            if let Some(declared) = &context.memory {
                let text = self.memory(declared, &start.deps)?.for_prompt(declared)?;
                start.memories.extend(
                    (!text.is_empty()).then(|| (name.clone(), redactor.text(&text).into_owned())),
                );
            }
            let found = skills::find(&context.skills, &self.program_dir)?;
            start.skipped_skills.extend(found.skipped);
            let index = skills::index(&found.skills);
            start.skills.extend(
                (!index.is_empty()).then(|| (name.clone(), redactor.text(&index).into_owned())),
            );
        }
        Ok(())
    }

    pub(crate) fn check_indexes(&self, program: &Program, function: FnId) -> Result<(), Error> {
        program.reach(function).tools.into_iter().try_for_each(|tool| match &program[tool].body {
            ToolBody::Context(ContextTool::Retrieve { index, .. }) => {
                alc_retrieval::check(&self.program_dir.join(index))
            }
            _ => Ok(()),
        })
    }

    pub(crate) async fn call(
        &self,
        tool: &ContextTool,
        request: &ToolRequest<'_>,
    ) -> Result<Value, Error> {
        let arg = |name| request.args.get(name).and_then(Value::as_str);
        let text = |name| arg(name).unwrap_or("");
        let result = match tool {
            ContextTool::UpdateTodos => Ok("Noted.".into()),
            ContextTool::CurrentBranch => Ok(branch(&self.workspace).into()),
            ContextTool::LoadSkill(declared) => skills::find(declared, &self.program_dir)
                .and_then(|all| skills::load(&all.skills, text("name"), arg("file")))
                .map(Value::from),
            ContextTool::SaveSkill(folder) => {
                let folder = self.program_dir.join(folder);
                skills::save(&folder, text("name"), text("description"), text("body"))
                    .map(Value::from)
            }
            ContextTool::ReadMemory(declared) => {
                let layer = Layer::named(text("layer")).unwrap_or(Layer::FullText);
                let found =
                    self.memory(declared, request.deps).and_then(|memory| memory.read(layer));
                found.map(|found| if found.is_empty() { "(empty)".into() } else { found.into() })
            }
            ContextTool::AppendMemory(declared) => {
                self.learn(declared, request).map(|()| declared.path.as_str().into())
            }
            ContextTool::Retrieve { index, top_k } => {
                let hits = alc_retrieval::search(
                    &self.program_dir.join(index),
                    text("query"),
                    *top_k as usize,
                    self.env.clone(),
                )
                .await;
                hits.map(|hits| to_value(&hits).unwrap_or_default())
            }
        };
        // Whatever went wrong, it fails this call and not the run.
        result.map_err(|error| Error::new(Code::ToolFailed, error.message))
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
