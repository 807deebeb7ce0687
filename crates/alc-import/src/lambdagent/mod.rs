//! lambdagent's YAML as `.al`: one definition for each agent, however deep it is nested.

mod agents;
mod guard;
mod memory;
mod model;
mod servers;
mod tools;
mod validator;
mod workflows;

use std::collections::HashSet;

use alc_syntax::{Code, Diagnostic, FileId, Sources, Span};

use crate::code::{Translation, at};
use crate::section::{Log, Section};
use crate::yaml::{self, Node};
use guard::Guard;
use model::Model;
use servers::Server;
use tools::Caution;

const KEYS: &str = "agentId name description type systemPrompt persona model react mcp app memory \
                    runtime guard subAgents chain router parallel rag hooks isolation";
pub(crate) const TYPES: &str = "simple react chain router parallel";

/// Keys that only some types read.
const TYPED_KEYS: [(&str, &str); 8] = [
    ("systemPrompt", "simple react"),
    ("persona", "simple react"),
    ("react", "react"),
    ("mcp", "react"),
    ("subAgents", "react"),
    ("chain", "chain"),
    ("router", "router"),
    ("parallel", "parallel"),
];

/// Names that the generated code uses, which an agent of the same name would hide.
const RESERVED: &str = "task input next x label answer answers earlier deps args null else if cond \
    let lambda and or not get list cons take nth reverse format fail cast guard parallel recall \
    remember with-memory or-else length substring min max abs floor modulo to-json to-string \
    string-join string-append string-trim string-upcase string-downcase terminate calculator \
    bash grep read-file write-file edit-file list-files http-get";

const NO_ISOLATION: &str = "agents share one workspace";
const MAX_DEPTH: usize = 20;
const MAX_DEFINITIONS: usize = 1_000;
/// Of all the files of sub-agents, each counted every time that it is named.
const MAX_INCLUDED_BYTES: usize = alc_syntax::MAX_FILE_BYTES;

/// Given a file's name and a path that it holds, gives the name and the bytes of that other file.
pub type ReadBeside<'a> = &'a dyn Fn(&str, &str) -> std::io::Result<(String, Vec<u8>)>;

/// There is no translation if any diagnostic is an error.
pub fn translate(
    sources: &mut Sources,
    file: FileId,
    read: ReadBeside,
) -> (Option<Translation>, Vec<Diagnostic>) {
    let log = Log::default();
    let mut importer = Importer {
        sources,
        read,
        log: &log,
        names: HashSet::new(),
        definitions: Vec::new(),
        open: Vec::new(),
        included_bytes: 0,
        is_over_limit: false,
    };
    importer.document(file, "agent", &Scope::default());
    let code = importer.definitions.join("\n\n");
    let (mut diagnostics, mut seen) = (log.0.take(), HashSet::new());
    diagnostics.retain(|it| seen.insert((it.primary.span, it.message.clone())));
    diagnostics.sort_by_key(|it| it.primary.span);
    let is_sound = !diagnostics.iter().any(Diagnostic::is_error);
    (is_sound.then(|| Translation::new(&code, Span { file, ..Span::default() })), diagnostics)
}

struct Importer<'a> {
    sources: &'a mut Sources,
    read: ReadBeside<'a>,
    log: &'a Log,
    names: HashSet<String>,
    definitions: Vec<String>,
    /// The files being read, the outermost first.
    open: Vec<FileId>,
    included_bytes: usize,
    is_over_limit: bool,
}

/// What an agent takes from those around it.
#[derive(Default)]
struct Scope<'a> {
    model: Model,
    servers: Vec<&'a Server>,
    caution: Caution,
    depth: usize,
}

/// An agent's configuration, with what every type shares read already.
#[derive(Clone, Copy)]
struct Config<'a> {
    section: Section<'a>,
    name: &'a str,
    heading: &'a [String],
    scope: &'a Scope<'a>,
    guard: &'a Guard,
    budget: Option<&'a str>,
}

struct Callee {
    name: String,
    gives_tuple: bool,
}

impl Callee {
    fn text_of(&self, input: &str) -> String {
        let call = format!("({} {input})", self.name);
        if self.gives_tuple { format!("(to-json {call})") } else { call }
    }
}

impl Importer<'_> {
    /// A name like `wanted` that nothing else has.
    fn fresh(&mut self, wanted: &str) -> String {
        let words = wanted.split(|c: char| !c.is_alphanumeric() && c != '_');
        let mut stem = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
        if !stem.starts_with(char::is_alphabetic) {
            stem = format!("agent-{stem}").trim_end_matches('-').to_owned();
        } else if RESERVED.split(' ').any(|word| word == stem) {
            stem += "-agent";
        }
        let numbered = (self.names.len()..).map(|number| format!("{stem}-{}", number + 1));
        let mut candidates = [stem.clone()].into_iter().chain(numbered);
        candidates.find(|name| self.names.insert(name.clone())).unwrap_or_default()
    }

    fn refuse_size<T>(&mut self, span: Span) -> Option<T> {
        let message = format!(
            "a configuration may have {MAX_DEFINITIONS} agents, {MAX_DEPTH} deep, in {} MiB of files",
            MAX_INCLUDED_BYTES >> 20
        );
        if !std::mem::replace(&mut self.is_over_limit, true) {
            self.log.report(Diagnostic::new(Code::LimitExceeded, span, message));
        }
        None
    }

    fn file(&mut self, path: &str, span: Span, label: &str, scope: &Scope) -> Option<Callee> {
        if self.is_over_limit {
            return None;
        }
        let refuse = |message| self.log.report(Diagnostic::new(Code::Import, span, message));
        let (name, bytes) = (self.read)(self.sources.name(span.file), &path.replace('\\', "/"))
            .map_err(|error| refuse(format!("cannot read `{path}`: {error}")))
            .ok()?;
        if self.open.iter().any(|file| self.sources.name(*file) == name) {
            refuse(format!("`{path}` is its own sub-agent, so a run might never end"));
            return None;
        }
        self.included_bytes += bytes.len();
        if self.included_bytes > MAX_INCLUDED_BYTES {
            return self.refuse_size(span);
        }
        let file =
            self.sources.decode(&name, &bytes).map_err(|error| self.log.report(*error)).ok()?;
        self.document(file, label, scope)
    }

    fn document(&mut self, file: FileId, label: &str, scope: &Scope) -> Option<Callee> {
        let root = yaml::parse(self.sources, file).map_err(|error| self.log.report(*error)).ok()?;
        if !["agentId", "type", "systemPrompt", "model"].iter().any(|key| root.get(key).is_some()) {
            let message = "this is no lambdagent configuration: it has no `type` or `systemPrompt`";
            let hint = "`alc lint` reads the configurations of other frameworks";
            self.log.report(Diagnostic::new(Code::InvalidValue, root.span, message).hint(hint));
            return None;
        }
        self.open.push(file);
        let callee = self.config(&root, label, scope);
        self.open.pop();
        callee
    }

    /// `label` names the agent if it does not name itself.
    fn config(&mut self, node: &Node, label: &str, outer: &Scope) -> Option<Callee> {
        if outer.depth > MAX_DEPTH || self.names.len() > MAX_DEFINITIONS {
            return self.refuse_size(node.span);
        }
        let section = self.log.section(node, "an agent", KEYS);
        let kind = kind(section)?;
        let (id, title) = (section.text("agentId"), section.text("name"));
        let name = self.fresh(id.or(title).unwrap_or(label));
        let about = section.text("description").or(id.and(title)).map(agents::description);
        let about = about.map(|code| at(section.span("description"), code));
        let internal = (outer.depth > 0).then(|| ":internal #t".to_owned());
        let heading: Vec<_> = about.into_iter().chain(internal).collect();

        let (own_servers, guard) =
            (servers::declared(section), Guard::read(section, outer.caution));
        let scope = Scope {
            model: outer.model.under(section),
            servers: own_servers.iter().chain(outer.servers.iter().copied()).collect(),
            caution: guard.caution,
            depth: outer.depth + 1,
        };
        let budget = budget(section);
        let budget = budget.as_deref();
        let config = Config {
            section,
            name: &name,
            heading: &heading,
            scope: &scope,
            guard: &guard,
            budget,
        };
        let (body, gives_tuple) = match kind {
            "chain" => (self.chain(config)?, false),
            "router" => (self.router(config)?, false),
            "parallel" => self.parallel(config)?,
            _ => {
                self.agent(config, kind == "react");
                return Some(Callee { name, gives_tuple: false });
            }
        };
        self.workflow(config, body);
        Some(Callee { name, gives_tuple })
    }
}

/// The agent's type. It warns of the keys that this type, or alc, does not read.
fn kind(agent: Section) -> Option<&'static str> {
    let kind =
        if agent.node.get("type").is_some() { agent.choice("type", TYPES)? } else { "simple" };
    for (key, _) in TYPED_KEYS.iter().filter(|(_, types)| !types.contains(kind)) {
        agent.idle(key, &format!("the agent's `type` is `{kind}`"));
    }
    agent.idle("isolation", NO_ISOLATION);
    agent.idle("hooks", "write them with `with-hooks`, after `alc import`");
    if agent.node.get("rag.enabled").and_then(Node::flag) != Some(false) {
        agent.idle("rag", "run `alc index`, and add `import-index` after `alc import`");
    }
    Some(kind)
}

fn budget(agent: Section) -> Option<String> {
    let runtime = agent.section("runtime", "engine costBudget maxSteps");
    if runtime.choice("engine", "recursive cek adaptive").is_some() {
        runtime.idle("engine", "alc has one engine, which always has budgets and pausing");
    }
    let limits = [
        runtime
            .number("costBudget")
            .map(|usd| at(runtime.span("costBudget"), format!(":usd {usd}"))),
        runtime
            .count("maxSteps")
            .map(|calls| at(runtime.span("maxSteps"), format!(":calls {calls}"))),
    ];
    let limits: Vec<_> = limits.into_iter().flatten().collect();
    limits.first().map(|_| at(runtime.node.span, format!(":budget ({})", limits.join(" "))))
}
