//! The types `simple` and `react`, and the single calls within the other types.

use alc_syntax::Span;

use super::guard::Guard;
use super::model::{Model, seconds};
use super::tools::{Delegate, Toolbox};
use super::{Callee, Config, Importer, Scope, memory};
use crate::code::{at, block, prose, string};
use crate::section::Section;

const DEFAULT_STEPS: u32 = 20;

/// The parts of a `define-agent`.
pub(super) struct Agent<'a> {
    pub name: &'a str,
    pub span: Span,
    pub heading: Vec<String>,
    pub model: Model,
    pub prompt: Option<(String, Span)>,
    pub tools: Option<String>,
    pub harness: Vec<String>,
    pub guard: Option<&'a Guard>,
    /// The configuration whose `memory` applies.
    pub remembers: Option<Section<'a>>,
}

impl<'a> Agent<'a> {
    /// One call of a model, with the prompt at `key`.
    pub(super) fn step(name: &'a str, section: Section, key: &str, model: Model) -> Agent<'a> {
        Agent {
            name,
            span: section.node.span,
            heading: vec![":internal #t".to_owned()],
            model,
            prompt: section.text(key).map(|text| (text.to_owned(), section.span(key))),
            tools: None,
            harness: vec![":max-turns 1".to_owned()],
            guard: None,
            remembers: None,
        }
    }
}

impl Importer<'_> {
    pub(super) fn agent(&mut self, config: Config, is_react: bool) {
        let Config { section, scope, guard, .. } = config;
        let mut agent = Agent::step(config.name, section, "systemPrompt", scope.model.clone());
        if let Some(persona) = persona(section) {
            let (prompt, _) = agent.prompt.get_or_insert((String::new(), section.span("persona")));
            *prompt = format!("{}\n\n{persona}", prompt.trim_end()).trim_start().to_owned();
        }
        if is_react {
            let keys = "maxSteps observationEnabled toolTimeout thinkTimeout verbose";
            let react = section.section("react", keys);
            if react.flag("observationEnabled") == Some(false) {
                react.idle("observationEnabled", "the model always sees a tool's result");
            }
            if react.flag("verbose") == Some(true) {
                react.idle("verbose", "`alc run` shows each step, unless it is given `--quiet`");
            }
            if let Some(time) = seconds(react, "thinkTimeout") {
                agent.model.set("timeout", react.span("thinkTimeout"), &time);
            }
            let delegates = self.delegates(section, scope);
            let timeout = seconds(react, "toolTimeout");
            let toolbox = Toolbox::read(section, &scope.servers, &delegates, timeout);
            agent.tools = toolbox.code();
            if agent.tools.is_some() {
                agent.model.set("tool-protocol", Span::default(), "both");
            }
            let steps = react.count("maxSteps").unwrap_or(DEFAULT_STEPS);
            agent.harness = vec![at(react.span("maxSteps"), format!(":max-turns {steps}"))];
            agent.harness.extend(toolbox.gates(guard.caution));
        }
        agent.harness.splice(1..1, config.budget.map(str::to_owned));
        let heading = config.heading.to_vec();
        self.define_agent(Agent { heading, guard: Some(guard), remembers: Some(section), ..agent });
    }

    pub(super) fn define_agent(&mut self, mut agent: Agent) {
        if let Some((prompt, span)) = &agent.prompt {
            agent.model.set("system-prompt", *span, &prose(prompt));
        }
        let plain_call = "(next task)";
        let mut call = plain_call.to_owned();
        if let Some(guard @ Guard { test: Some(test), retries, .. }) = agent.guard {
            let check = self.fresh(&format!("{}-guard", agent.name));
            let definition =
                format!("(define-workflow {check} ((x string)) -> bool\n:internal #t\n{test})");
            self.definitions.push(at(guard.span, definition));
            // A rejected answer takes a turn, and counts towards the circuit breaker.
            if agent.harness[0] == ":max-turns 1" {
                agent.harness[0] = format!(":max-turns {}", retries.saturating_add(1));
            }
            let breaker =
                (*retries >= 5).then(|| format!(" :circuit-breaker {}", retries.saturating_add(1)));
            let last = if guard.otherwise.is_some() { " :on-failure last" } else { "" };
            let correct =
                format!("(:correct :max-retries {retries}{}{last})", breaker.unwrap_or_default());
            let verify = format!("(:verify :reviewer-agent {check})");
            agent.harness.extend([at(guard.span, verify), at(guard.span, correct)]);
            if let Some(otherwise) = guard.otherwise.as_ref().filter(|code| *code != "x") {
                call = at(guard.span, format!("(let ((x {call}))\n(if {test}\nx\n{otherwise}))"));
            }
        }
        if let Some(section) = agent.remembers {
            call = memory::around(section, agent.name, call);
        }
        let wrap = (call != plain_call).then(|| {
            format!("(:wrap\n(lambda (next input)\n(let ((task (get input task)))\n{call})))")
        });
        let blocks = [agent.model.code(), agent.tools, block(":harness", agent.harness), wrap];
        let head = [agent.name.to_owned(), ":input ((task string))".to_owned()];
        let parts = head.into_iter().chain(agent.heading).chain(blocks.into_iter().flatten());
        self.definitions.extend(block("define-agent", parts).map(|code| at(agent.span, code)));
    }

    fn delegates(&mut self, agent: Section, scope: &Scope) -> Vec<Delegate> {
        let delegate = |(name, span, node): (&str, Span, _)| {
            let sub = agent.log.section(node, "a sub-agent", "tool description tags inline config");
            let tool = sub.text("tool").map(str::to_owned);
            let tool = tool.unwrap_or_else(|| format!("call_{}", name.replace("-agent", "")));
            // An agent with its tool's name could not be called from that tool.
            self.names.insert(tool.clone());
            let callee: Callee = match (node.get("inline"), sub.text("config")) {
                (Some(inline), _) => {
                    sub.idle("config", "`inline` is used");
                    self.config(inline, name, scope)?
                }
                (None, Some(path)) => self.file(path, sub.span("config"), name, scope)?,
                _ => agent.log.invalid(span, format!("`{name}` needs `inline` or `config`"))?,
            };
            let tags: Vec<_> = sub.names("tags").into_iter().map(|tag| tag.0).collect();
            let tags = tags.first().map(|_| format!(" ({})", tags.join(", "))).unwrap_or_default();
            Some(Delegate {
                tool,
                span,
                description: format!("{}{tags}", sub.text("description").unwrap_or(name).trim()),
                call: callee.text_of("task"),
            })
        };
        agent.named("subAgents").into_iter().filter_map(delegate).collect()
    }
}

fn persona(agent: Section) -> Option<String> {
    let persona = agent.section("persona", "name style template");
    let line = |(key, start): (&str, &str)| Some(format!("{start}{}", persona.text(key)?.trim()));
    let lines = [("name", "Your name: "), ("style", "Your style: "), ("template", "")];
    let lines: Vec<_> = lines.into_iter().filter_map(line).collect();
    lines.first().map(|_| lines.join("\n"))
}

pub(super) fn description(text: &str) -> String {
    format!(":description {}", string(text.trim()))
}
