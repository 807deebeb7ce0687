//! The types `chain`, `router` and `parallel`. Each gives an expression over `task`.

use super::agents::Agent;
use super::guard::Guard;
use super::{Config, Importer, memory};
use crate::code::{at, block, string};

impl Importer<'_> {
    pub(super) fn workflow(&mut self, config: Config, body: String) {
        let body = memory::around(config.section, config.name, config.guard.around(body));
        let harness = config.budget.map(|budget| format!("(:harness {budget})"));
        let head = format!("{} ((task string))", config.name);
        let parts = [head].into_iter().chain(config.heading.to_vec()).chain(harness).chain([body]);
        let span = config.section.node.span;
        self.definitions.extend(block("define-workflow", parts).map(|code| at(span, code)));
    }

    pub(super) fn chain(&mut self, config: Config) -> Option<String> {
        let (chain, mut names) = (config.section.section("chain", "steps"), Vec::new());
        for (index, node) in chain.list("steps").iter().enumerate() {
            let step =
                self.log.section(node, "a step", "name prompt model guard inputType outputType");
            for key in ["inputType", "outputType"] {
                step.idle(key, "each step takes text and gives text");
            }
            let name = self.fresh(step.text("name").unwrap_or(&format!("step-{}", index + 1)));
            let guard = Guard::read(step, config.guard.caution);
            let agent = Agent::step(&name, step, "prompt", config.scope.model.under(step));
            self.define_agent(Agent { guard: Some(&guard), ..agent });
            names.push(at(node.span, name));
        }
        match names.is_empty() {
            true => self.log.invalid(config.section.span("type"), "a chain needs `chain.steps`"),
            false => Some(format!("(-> task {})", names.join(" "))),
        }
    }

    pub(super) fn router(&mut self, config: Config) -> Option<String> {
        let router = config.section.section("router", "classifier routes default");
        let (classifier, routes) =
            (router.section("classifier", "prompt model"), router.named("routes"));
        if routes.is_empty() {
            return self.log.invalid(config.section.span("type"), "a router needs `router.routes`");
        }
        let name = self.fresh("classifier");
        let mut agent =
            Agent::step(&name, classifier, "prompt", config.scope.model.under(classifier));
        let labels: Vec<_> = routes.iter().map(|route| route.0).collect();
        let prompt = format!("Classify the input. Answer with one of: {}.", labels.join(", "));
        agent.prompt.get_or_insert((prompt, router.node.span));
        self.define_agent(agent);

        let mut answer = |label: &str, node: &crate::yaml::Node| match node.text() {
            Some(fixed) => Some(string(fixed)),
            None => Some(self.config(node, label, config.scope)?.text_of("task")),
        };
        let mut cases: Vec<_> = (routes.iter())
            .filter_map(|(label, span, node)| {
                Some((label.to_lowercase(), *span, answer(label, node)?))
            })
            .collect();
        let otherwise = match router.node.get("default") {
            Some(node) => answer("default", node)?,
            None => r#"(fail (format "no route matches `{label}`"))"#.to_owned(),
        };
        // The longest first, so that `not urgent` is not taken for `urgent`.
        cases.sort_by_key(|case| std::cmp::Reverse(case.0.len()));
        let cases = cases.iter().map(|(label, span, call)| {
            at(*span, format!("((contains? label {}) {call})", string(label)))
        });
        let choice = block("cond", cases.chain([format!("(else {otherwise})")]))?;
        Some(format!("(let ((label (string-downcase ({name} task))))\n{choice})"))
    }

    /// With whether the answer is a tuple.
    pub(super) fn parallel(&mut self, config: Config) -> Option<(String, bool)> {
        let parallel = config.section.section("parallel", "agents merge mergePrompt isolation");
        parallel.idle("isolation", super::NO_ISOLATION);
        let agents = parallel.list("agents");
        if agents.len() < 2 {
            let message = "`parallel.agents` needs at least two agents";
            return self.log.invalid(config.section.span("type"), message);
        }
        let call = |(index, node): (usize, &crate::yaml::Node)| {
            let callee = self.config(node, &format!("branch-{}", index + 1), config.scope)?;
            Some(at(node.span, callee.text_of("task")))
        };
        let calls: Vec<_> = agents.iter().enumerate().filter_map(call).collect();
        let all = block("parallel", calls)?;
        let merge = parallel.choice("merge", "tuple concat custom");
        if merge != Some("custom") {
            parallel.idle("mergePrompt", "`merge` is not `custom`");
        }
        Some(match merge {
            Some("concat") => (format!("(string-join {all}\n\"\\n\\n\")"), false),
            Some("custom") => {
                let name = self.fresh("merger");
                let mut agent =
                    Agent::step(&name, parallel, "mergePrompt", config.scope.model.clone());
                let prompt = "Synthesize the following results.".to_owned();
                agent.prompt.get_or_insert((prompt, parallel.node.span));
                self.define_agent(agent);
                let parts = (0..agents.len()).map(|at| {
                    format!("(format \"[Agent {}]:\\n{{}}\" (nth answers {at}))", at + 1)
                });
                let message =
                    format!("(string-join {}\n\"\\n\\n---\\n\\n\")", block("list", parts)?);
                (format!("(let ((answers {all}))\n({name} {message}))"), false)
            }
            // A guard tests text, and its fallbacks are text.
            _ if config.guard.test.is_some() => (format!("(to-json {all})"), false),
            _ => (all, true),
        })
    }
}
