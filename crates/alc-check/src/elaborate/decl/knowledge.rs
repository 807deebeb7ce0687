//! The tools that search an index and that call a remote agent.

use std::rc::Rc;

use alc_ir::{ContextTool, Tool, ToolBody};
use alc_syntax::Span;

use super::tool_body::after_scheme;
use crate::elaborate::checker::Checker;
use crate::elaborate::env::Env;
use crate::tree::{Keys, Setting};
use crate::types::{Signature, Ty};

const DEFAULT_HITS: u32 = 5;
const MOST_HITS: u32 = 1000;

impl<'a> Checker<'a> {
    pub(crate) fn retriever(
        &mut self,
        index: &'a Setting<'a>,
        keys: &Keys<'a>,
        env: &Env<'a>,
    ) -> Option<Tool> {
        let top_k = self.read(keys, "top-k", |c, datum| match c.whole(datum, env, 1)? {
            top_k @ ..=MOST_HITS => Some(top_k),
            _ => c.invalid(datum, &format!("at most {MOST_HITS}")),
        });
        let index = self.word_in(index, env).map(|path| self.seen_from_main(&path, index))?;
        Some(ContextTool::Retrieve { index, top_k: top_k.unwrap_or(DEFAULT_HITS) }.tool())
    }

    pub(super) fn remote_url(&mut self, datum: &'a Setting<'a>, env: &Env<'a>) -> Option<String> {
        let url = self.word_in(datum, env)?;
        match after_scheme(&url) {
            Some(rest) if !rest.is_empty() && !rest.starts_with(['/', '?', '#']) => Some(url),
            _ => self.invalid(datum, "a URL that starts with `http://` or `https://` and a host"),
        }
    }

    pub(super) fn remote_input() -> Ty {
        Ty::record_of([("message", Ty::String)])
    }

    /// The tool behind `(a2a url …)`.
    pub(crate) fn remote(&mut self, url: &'a Setting<'a>, env: &Env<'a>) -> Option<Tool> {
        let body = ToolBody::A2a { url: self.remote_url(url, env)?, headers: Vec::new() };
        let tool = self.plain_tool("a2a", &Self::remote_input(), &Ty::String, body);
        Some(Tool { untrusted: true, ..tool })
    }

    /// Adds a tool whose types the source does not state.
    pub(crate) fn ready_made(&mut self, tool: Tool, at: Span) -> Rc<Signature> {
        let (input, output) = (Ty::lift(&tool.input), Ty::lift(&tool.output));
        self.add_tool(tool, (input, at), (output, at))
    }
}
