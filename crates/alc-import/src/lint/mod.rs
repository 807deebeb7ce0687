//! Four faults of an agent's configuration, in five frameworks' own terms.
//!
//! What a framework fills in by itself is no fault, so each has a file that knows its defaults.

mod autogen;
mod crewai;
mod dify;
mod lambdagent;
mod langchain;

use alc_syntax::{Code, Diagnostic, FileId, Severity, Sources};

use crate::yaml::{self, Node};

const NO_PROMPT: Code = Code::NoPrompt;
const NO_MODEL: Code = Code::NoModel;
const NO_BOUND: Code = Code::NoBound;
const NO_END: Code = Code::NoEnd;

/// Each code, and what it means.
pub const LINT_RULES: [(&str, &str); 4] = [
    (
        NO_PROMPT.name(),
        "`alc lint` found an agent with no prompt, and its framework supplies none.",
    ),
    (NO_MODEL.name(), "`alc lint` found an agent with no model, and its framework supplies none."),
    (
        NO_BOUND.name(),
        "`alc lint` found a loop with no limit on its steps, or with one that is not valid.",
    ),
    (NO_END.name(), "`alc lint` found an agent or a team with no way to finish with an answer."),
];

type Framework = (&'static str, fn(&Node) -> bool, fn(&Node, &mut Findings));

/// Those with the surest marks come first.
const FRAMEWORKS: [Framework; 5] = [
    ("Dify", dify::recognise, dify::check),
    ("AutoGen", autogen::recognise, autogen::check),
    ("LangChain", langchain::recognise, langchain::check),
    ("lambdagent", lambdagent::recognise, lambdagent::check),
    ("CrewAI", crewai::recognise, crewai::check),
];

#[derive(Debug)]
#[non_exhaustive]
pub struct Linted {
    /// `None` if the file is no agent's configuration.
    pub framework: Option<&'static str>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Fails if the file is neither YAML nor JSON.
pub fn lint(sources: &Sources, file: FileId) -> Result<Linted, Box<Diagnostic>> {
    let (root, mut findings) = (yaml::parse(sources, file)?, Findings(Vec::new()));
    let framework = FRAMEWORKS.iter().find(|(_, recognise, _)| recognise(&root));
    framework.iter().for_each(|(.., check)| check(&root, &mut findings));
    findings.0.sort_by_key(|diagnostic| diagnostic.primary.span);
    Ok(Linted { framework: framework.map(|found| found.0), diagnostics: findings.0 })
}

struct Findings(Vec<Diagnostic>);

impl Findings {
    /// The framework would refuse it, or run for ever.
    fn error(&mut self, code: Code, at: &Node, message: impl Into<String>) {
        self.0.push(Diagnostic::new(code, at.span, message));
    }

    /// It runs, but probably not as meant.
    fn warning(&mut self, code: Code, at: &Node, message: impl Into<String>) {
        let diagnostic = Diagnostic::new(code, at.span, message);
        self.0.push(Diagnostic { severity: Severity::Warning, ..diagnostic });
    }

    /// For a limit that has a default: it may be absent, but not useless.
    fn limit(&mut self, owner: &Node, path: &str) {
        if let Some(limit) = owner.get(path).filter(|_| !is_positive(owner, path)) {
            self.error(NO_BOUND, limit, format!("`{path}` must be a number above 0"));
        }
    }
}

fn text<'a>(node: &'a Node, path: &str) -> &'a str {
    node.get(path).and_then(Node::text).unwrap_or_default().trim()
}

fn items<'a>(node: &'a Node, path: &str) -> &'a [Node] {
    node.get(path).map_or(&[], Node::items)
}

/// Whether there is more than blank text, or an empty list or map.
fn has(node: &Node, path: &str) -> bool {
    let is_full = |found: &Node| !found.items().is_empty() || !found.entries().is_empty();
    !text(node, path).is_empty() || node.get(path).is_some_and(is_full)
}

fn is_positive(node: &Node, path: &str) -> bool {
    node.get(path).and_then(Node::number).is_some_and(|number| number > 0.0)
}

/// Every map, at any depth.
fn maps(root: &Node) -> impl Iterator<Item = &Node> {
    let mut waiting = vec![root];
    let all = std::iter::from_fn(move || {
        let node = waiting.pop()?;
        waiting.extend(node.items().iter().chain(node.entries().iter().map(|entry| &entry.1)));
        Some(node)
    });
    all.filter(|node| node.is_map())
}
