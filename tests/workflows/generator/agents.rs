//! Agents, with their models and harnesses.

use super::{Generator, Place, Type};

const GATES: &str = "(:constrain :allow (stamp pay))";
const ASKING_GATES: &str = "(:constrain :allow (stamp) :require-human-approval (pay))";

impl Generator {
    pub(super) fn model(&mut self) -> String {
        let mut keys =
            self.pick(&[":name \"openai/gpt-4o\"", ":provider \"anthropic\""]).to_owned();
        // No server counts for these, and the second has no known window.
        let estimated = [" :context-window 5000", ""];
        let is_estimated = self.rarely(3);
        if is_estimated {
            keys = format!(":name \"own\" :base-url \"http://localhost\"{}", self.pick(&estimated));
        }
        if is_estimated || self.one_in(3) {
            let [input, output, write] = [(); 3].map(|()| self.rng.u32(1..40));
            keys += &format!(" :price (:input {input}.37 :output {output} :cache-write {write})");
        }
        if self.one_in(3) {
            keys += " :fallback (\"openai/gpt-4o-mini\"";
            keys += if self.rarely(2) { " \"openai/gpt-4.1\")" } else { ")" };
        }
        if is_estimated || !self.rarely(4) {
            keys += &format!(" :max-tokens {}", self.rng.u32(60..400));
        }
        if self.rarely(2) {
            keys += &format!(" :max-history-tokens {}", self.rng.u32(1500..4000));
        }
        format!("(:model {keys})")
    }

    fn budget(&mut self) -> String {
        match self.rng.u32(..15) {
            0 if self.is_whole() => format!(":budget (:calls {})", self.rng.u32(1..6)),
            1 if self.is_whole() => format!(":budget (:tokens {})", self.rng.u32(200..9000)),
            2 if self.is_whole() => format!(":budget (:usd 0.0{})", self.rng.u32(1..9)),
            _ => String::new(),
        }
    }

    fn gates(&mut self) -> &'static str {
        if self.is_ruled() {
            return super::rules::GATES_TO_COME;
        }
        if self.rarely(3) { ASKING_GATES } else { GATES }
    }

    fn checks(&mut self) -> String {
        let mut keys = String::new();
        if self.rarely(5) {
            keys += " :test-runner \"make test\"";
        }
        // With rules, a reviewer brings more tools, and so would make most programs too large.
        if self.rarely(if self.is_ruled() { 8 } else { 4 }) {
            let place = Place { is_raced: true, ..Place::default() };
            let (name, tools) = (self.name("reviewer"), self.tools(&place));
            let harness = self.harness();
            self.definitions.push(format!("(define-agent {name} :output bool {tools} {harness})"));
            keys += &format!(" :reviewer-agent {name}");
        }
        if keys.is_empty() { keys } else { format!("(:verify{keys})") }
    }

    pub(super) fn workflow_harness(&mut self) -> String {
        let checks = if self.one_in(3) { self.checks() } else { String::new() };
        format!("(:harness {} {} {checks})", self.budget(), self.gates())
    }

    fn harness(&mut self) -> String {
        let (turns, calls) = (self.rng.u32(1..=5), self.rng.u32(1..=3));
        let breaker = self.rng.u32(if self.is_whole() { 1 } else { 2 }..=6);
        // Or refusals would halt most agents before they came near a limit.
        let breaker = if self.is_ruled() { breaker * 3 } else { breaker };
        let on_failure = self.pick(&["abort", "last", "fallback-model", "ask-human"]);
        format!(
            "(:harness :max-turns {turns} :max-tool-calls {calls} {} {} {}\n    \
             (:correct :max-retries {} :circuit-breaker {breaker} :on-failure {on_failure}))",
            self.budget(),
            self.gates(),
            self.checks(),
            self.rng.u32(..3)
        )
    }

    /// In the exact dialect the first tool is the dearest.
    fn tools(&mut self, place: &Place) -> String {
        let mut tools = Vec::new();
        if place.depth > 0 && self.one_in(3) {
            let output = self.any_type();
            let is_workflow = self.one_in(3);
            let define = if is_workflow { Self::workflow } else { Self::agent };
            tools.push(define(self, output, &place.deeper()));
        }
        tools.extend(["look", "stamp"].into_iter().filter(|_| self.one_in(2)).map(str::to_owned));
        if !place.is_raced && self.one_in(4) != self.is_ruled() {
            self.payments += 1;
            tools.push("pay".to_owned());
        }
        format!("(:tools {})", tools.join(" "))
    }

    pub(super) fn agent(&mut self, output: Type, place: &Place) -> String {
        let twice =
            "(:wrap (lambda (next input) (next input) (llm :prompt \"Muse.\" input) (next input)))";
        let wrapper = if self.rarely(6) { twice } else { "" };
        self.agent_with(output, place, wrapper)
    }

    pub(super) fn agent_with(&mut self, output: Type, place: &Place, blocks: &str) -> String {
        let name = self.name("agent");
        let model = if self.one_in(2) { self.model() } else { String::new() };
        let context = match self.rng.u32(..6) {
            0 if self.is_whole() => "(:context :compression :rolling-summary-window-1)",
            1 => "(:context :status-bar (:step-count #t :cost #t))",
            _ => "",
        };
        let (tools, harness) = (self.tools(place), self.harness());
        self.definitions.push(format!(
            "(define-agent {name} :input ((q string)) :output {}\n  {model} {tools} {context}\n  {harness} {blocks})",
            output.written()
        ));
        name
    }
}
