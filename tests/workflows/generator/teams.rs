//! Channels, shared memory, teams and patterns.

use super::{Generator, Place, Type};

/// Each pattern, its group, and settings that keep its bound small.
const PATTERNS: &[(&str, &str, &str)] = &[
    ("chain", "flow", r#":steps ("One." "Two.")"#),
    ("parallel", "flow", r#":branches ((one "One.") (two "Two."))"#),
    ("planner", "flow", ":plan-size 2"),
    ("router", "flow", r#":routes ((one => "Do one.") (two => "Do two."))"#),
    ("fsm", "state", ":transitions ((a on => b) (b back => a) (b out => end)) :max-steps 3"),
    ("goal-setting", "state", ":max-rounds 2"),
    ("evaluator", "judging", ":threshold 0.4 :max-revisions 1"),
    ("decomposer", "judging", ":granularity 4 :max-pieces 2"),
    ("reflect", "quality", ":max-retries 1"),
    ("exception", "quality", r#":retries 1 :backoff 20ms :fallback "openai/gpt-4.1""#),
    (
        "guardrails-safety",
        "safety",
        r#":output-policy ((judge "Be kind.")) :hooks ((judge "Be safe."))"#,
    ),
    ("hitl", "safety", ":approval-before (start) :timeout 1h"),
    ("rag", "knowledge", ":retriever passages :top-k 2"),
    ("topic-model", "knowledge", ":topics (tea coffee) :max-items 2"),
    ("learning", "knowledge", ""),
    ("resource-aware", "resources", r#":tiers ("openai/gpt-4.1" "openai/gpt-4o")"#),
    ("exploration", "resources", ":budget 2"),
    ("a2a", "teams", r#":peers ((peer "https://peer.example"))"#),
    ("decomposition", "teams", ":max-depth 1 :max-parts 2"),
    ("priority", "priority", ":max-items 2"),
    ("reasoning", "reasoning", ":strategy (vote 2)"),
    ("reasoning", "reasoning", ":strategy (tree :depth 2 :breadth 2 :beam 1)"),
];

impl Generator {
    /// Branches that send and receive anywhere within them, in numbers that need not match.
    pub(super) fn channel(&mut self, ty: Type, place: &Place) -> String {
        let (name, capacity) = (self.name("line"), self.rng.u32(1..=2));
        let mut inner = place.clone();
        inner.channels.push(name.clone());
        let (taker, giver) = (self.exchange(ty, &inner), self.exchange(Type::Text, &inner));
        let body = format!(
            "(let (({name} (channel string :capacity {capacity})))\n    \
             (fst (parallel {taker} (begin (send {name} \"first\") {giver}))))"
        );
        if self.one_in(2) { self.catching(&body, ty, place) } else { body }
    }

    pub(super) fn exchange(&mut self, ty: Type, place: &Place) -> String {
        let channel = self.pick(&place.channels);
        let step = match self.one_in(2) {
            true => format!("(emit heard (receive {channel}))"),
            false => format!("(send {channel} {})", self.atom(Type::Text, place)),
        };
        match self.rng.u32(..3) {
            0 => format!("(begin {step} {})", self.part(ty, place)),
            1 => format!("(let ((kept {})) {step} kept)", self.part(ty, place)),
            _ => {
                let body = format!("(with-timeout 90ms {step} {})", self.atom(ty, place));
                self.catching(&body, ty, place)
            }
        }
    }

    pub(super) fn shared_memory(&mut self, ty: Type, place: &Place) -> String {
        let is_append_only = self.pick(&["#t", "#f"]);
        let writers = [(); 2]
            .map(|()| format!("(remember (to-string (now)) {})", self.part(Type::Text, place)));
        format!(
            "(begin (with-memory (shared-memory :append-only {is_append_only})\n    \
             (parallel {} (emit seen (recall \"0\")))) {})",
            writers.join(" "),
            self.atom(ty, place)
        )
    }

    fn members(&mut self, place: &Place) -> [String; 2] {
        [(); 2].map(|()| self.agent(Type::Text, &Place { depth: 0, ..place.apart() }))
    }

    /// Binds the text that some team gives.
    fn using(&mut self, team: &str, ty: Type, place: &Place) -> String {
        let name = self.name("said");
        let rest = self.part(ty, &place.with(&name, Type::Text));
        format!("(let (({name} (string-append {team})))\n    {rest})")
    }

    pub(super) fn team(&mut self, ty: Type, place: &Place) -> String {
        let ([a, b], task) = (self.members(place), self.atom(Type::Text, place));
        let most = self.rng.u32(1..=3);
        let team = match self.rng.u32(..4) {
            0 => {
                let scheduler = self.pick(
                    &["round-robin", "model", &format!("(lambda (said) \"{b}\")")]
                        .map(str::to_owned),
                );
                let until = self.pick(&["", ":until (lambda (said) (> (length said) 1))"]);
                format!(
                    "(group-chat ({a} {b}) :scheduler {scheduler} :max-rounds {most} {until} {task})"
                )
            }
            1 => {
                let selector = self.pick(&["model", "model", &a]);
                format!("(handoff {selector} ({a} {b}) :max-hops {most} {task})")
            }
            _ => {
                let (name, rounds, hops) =
                    (self.name("team"), format!(":max-rounds {most}"), format!(":max-hops {most}"));
                let (topology, keys, checks) = self.pick(&[
                    ("orchestration", "", ""),
                    ("judge-driven", "", "(:verify :reviewer-agent judge)"),
                    ("peer", &rounds, ""),
                    ("peer", ":scheduler model", ""),
                    ("decentralised", &hops, ""),
                ]);
                self.definitions.push(format!(
                    "(define-agent {name} (:harness :max-turns 3 :max-tool-calls 1 {checks})\n  \
                     (:multiagent :topology {topology} {keys}\n    \
                     :workers ({a} {b} (scoped-worker judge (:harness :max-turns 2)))))"
                ));
                format!("({name} {task})")
            }
        };
        self.using(&team, ty, place)
    }

    pub(super) fn patterned(&mut self, ty: Type, place: &Place) -> String {
        if self.is_ruled() {
            return self.team(ty, place);
        }
        let mut patterns = vec![self.pick(PATTERNS), self.pick(PATTERNS)];
        patterns.truncate(if patterns[0].1 != patterns[1].1 && self.one_in(3) { 2 } else { 1 });
        let is_final = |pattern: &(&str, &str, &str)| ["learning", "a2a"].contains(&pattern.0);
        patterns.retain(|pattern| !(place.is_raced && is_final(pattern)));
        self.payments += u32::from(patterns.iter().any(is_final));
        let blocks = patterns
            .iter()
            .map(|(kind, _, keys)| format!("\n  (:pattern :kind {kind} :config ({keys}))"));
        let output = self.any_type();
        let name = self.agent_with(
            output,
            &Place { depth: 0, ..place.apart() },
            &blocks.collect::<String>(),
        );
        let call = format!("({name} {})", self.atom(Type::Text, place));
        self.using(&call, ty, place)
    }
}
