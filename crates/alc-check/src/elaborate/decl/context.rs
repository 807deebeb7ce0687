//! `(:context …)`.

use alc_ir::{Context, ContextTool, Layer, MarkdownMemory, MemoryScope, Skills, StatusBar};

use super::toolbox::Toolbox;
use crate::elaborate::checker::Checker;
use crate::tree::{Keys, Setting};

impl<'a> Checker<'a> {
    /// Adds the tools that the context needs to `toolbox`.
    pub(super) fn context(
        &mut self,
        agent: &Keys<'a>,
        toolbox: &mut Toolbox<'a>,
    ) -> (Context, StatusBar) {
        let Some(block) = agent.find("context") else { return Default::default() };
        let keys = self.block(block);
        let context = Context {
            memory: self.read(&keys, "memory-policy", Self::memory_policy),
            skills: Skills {
                named: self.read(&keys, "skills", Self::skills).unwrap_or_default(),
                folder: self.read(&keys, "skill-dir", Self::place),
            },
            summary_window: self.read(&keys, "compression", Self::summary_window),
            conversation: None,
        };
        let status_bar = self.read(&keys, "status-bar", Self::status_bar).unwrap_or_default();
        let todos = status_bar.todo_list.then_some(ContextTool::UpdateTodos);
        for body in context.tools().into_iter().chain(todos) {
            let (name, tool) = (body.name(), self.ready_made(body.tool(), block.at));
            self.list_tool(toolbox, Some(tool), name, block.at, false);
        }
        (context, status_bar)
    }

    /// Another file's skills are in the folder `skills` beside that file.
    fn skills(&mut self, datum: &'a Setting<'a>) -> Option<Vec<String>> {
        let locate = |this: &Self, name: String| {
            let usual = format!("skills/{name}");
            match this.seen_from_main(if name.contains('/') { &name } else { &usual }, datum) {
                same if same == usual => name,
                path => path,
            }
        };
        Some(self.words(datum)?.into_iter().map(|name| locate(self, name)).collect())
    }

    fn place(&mut self, datum: &'a Setting<'a>) -> Option<String> {
        let path = self.own_path(datum)?;
        if path.is_empty() { self.invalid(datum, "a path") } else { Some(path) }
    }

    fn summary_window(&mut self, datum: &'a Setting<'a>) -> Option<u32> {
        let word = self.word(datum)?.to_lowercase().replace('_', "-");
        let window = word.strip_prefix("rolling-summary-window-").and_then(|n| n.parse().ok());
        match window {
            Some(1..) => window,
            _ if word == "none" => None,
            _ => self.invalid(datum, "`none`, or `:rolling-summary-window-N` with N from 1"),
        }
    }

    fn memory_policy(&mut self, datum: &'a Setting<'a>) -> Option<MarkdownMemory> {
        let keys = self.nested(datum)?;
        let listed = keys.get("layers").map_or(&[][..], |all| self.items(all));
        let names = Layer::ALL.map(|layer| (layer.name(), layer));
        let layers = listed.iter().filter_map(|layer| self.choice(layer, &names)).collect();
        let auto_append = self.read(&keys, "auto-append", Self::flag) == Some(true);
        let scope = self.read(&keys, "scope", |c, datum| match c.word(datum)? {
            word if word == "session" => Some(MemoryScope::Session),
            word if word == "user" && !c.has_dep("user") => Some(MemoryScope::User),
            word => {
                let name = word.strip_prefix("deps.").unwrap_or(&word);
                c.dep(name, datum.span).map(|_| MemoryScope::Dep(name.to_owned()))
            }
        });
        let path =
            self.require(&keys, "markdown-fs", datum.span).and_then(|path| self.place(path))?;
        if scope.is_some() {
            self.ignore(&keys, &["shared"], "`:scope` says who shares this memory");
        } else if !auto_append {
            self.ignore(&keys, &["shared"], "only `:auto-append` keeps anything from a session");
        }
        let shared = self.read(&keys, "shared", Self::flag) == Some(true);
        Some(MarkdownMemory { path, layers, auto_append, scope, shared })
    }

    fn status_bar(&mut self, datum: &'a Setting<'a>) -> Option<StatusBar> {
        let keys = self.nested(datum)?;
        let [step_count, test_status, cost, current_branch, time_tracker, todo_list] =
            ["step-count", "test-status", "cost", "current-branch", "time-tracker", "todo-list"]
                .map(|name| self.read(&keys, name, Self::flag) == Some(true));
        let lines = keys.get("custom").map(|datum| self.pairs(datum)).unwrap_or_default();
        let line = |(name, value): (&'a Setting, &'a Setting)| {
            Some((
                self.name(name)?.to_owned(),
                self.constant(value.expr(), &Default::default())?.to_text(),
            ))
        };
        let custom = lines.into_iter().filter_map(line).collect();
        Some(StatusBar {
            step_count,
            test_status,
            cost,
            current_branch,
            time_tracker,
            todo_list,
            custom,
        })
    }
}
