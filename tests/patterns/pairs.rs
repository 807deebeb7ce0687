//! Every two patterns on one agent.

use super::kinds;
use crate::support::Project;

const GROUPS: &[&[&str]] = &[
    &["chain", "parallel", "planner", "router"],
    &["fsm", "goal-setting"],
    &["evaluator", "decomposer"],
    &["reflect", "exception"],
    &["guardrails-safety", "hitl"],
    &["rag", "topic-model", "learning"],
    &["resource-aware", "exploration"],
    &["a2a", "decomposition"],
];

fn conflict(a: &str, b: &str) -> bool {
    GROUPS.iter().any(|group| group.contains(&a) && group.contains(&b))
}

/// A pattern's settings, an event that it emits under them, and the answer of its helper.
fn usage(kind: &str) -> (&'static str, &'static str, &'static str, &'static str) {
    let approved = r#"(record (approved #t) (feedback ""))"#;
    match kind {
        "chain" => (r#":steps ("One." "Two.")"#, "chain-step", "", ""),
        "parallel" => (r#":branches ((one "One."))"#, "parallel-merge", "", ""),
        "planner" => ("", "planner-plan", "planner", "(record (steps '(go)))"),
        "router" => (
            r#":routes ((away => worker) (here => "Do it."))"#,
            "router-choice",
            "router",
            "(record (route 'away))",
        ),
        "fsm" => ("", "fsm-transition", "", ""),
        "goal-setting" => ("", "goal-progress", "monitor", r#"(record (progress 1) (missing ""))"#),
        "evaluator" => (
            ":rubric (merit)",
            "evaluator-verdict",
            "scorer",
            r#"(record (scores (record (merit 1))) (feedback ""))"#,
        ),
        "decomposer" => ("", "decomposer-merge", "extractor", "(record (facts '(fact)))"),
        "reflect" => ("", "reflect-review", "critic", approved),
        "exception" => (":backoff 1ms", "exception-retry", "", ""),
        "guardrails-safety" => (r#":output-policy (deny "secret")"#, "guardrail", "", ""),
        "hitl" => (":approval-before (start)", "hitl-decision", "", ""),
        "rag" => (":retriever passages", "rag-retrieved", "", ""),
        "topic-model" => {
            ("", "topic-assigned", "classifier", "(record (topic 'tea) (confidence 1))")
        }
        "learning" => ("", "learning-lesson", "tutor", "(record (topic 'tea) (lesson 'brew))"),
        "resource-aware" => (r#":tiers ("mock/a" "mock/b")"#, "resource-tier", "checker", approved),
        "exploration" => (":budget 1", "exploration-stop", "judge", "(record (score 1))"),
        "a2a" => (r#":peers ((peer "https://peer.example"))"#, "a2a-delegation", "", ""),
        "decomposition" => (":subtasks (part)", "decomposition-split", "", ""),
        "priority" => ("", "priority-order", "ranker", "(record (level 1))"),
        "reasoning" => ("", "reasoning-steps", "thinker", "(record (steps '(think)))"),
        _ => panic!("say how to use `{kind}`"),
    }
}

/// Wrappers before, between and after the two patterns mark how deep each event lies. The last
/// gives `exception` one failure to act on, and `a2a` a call of its peer.
const SHARED: &str = r#"
    (define-agent worker :internal #t)
    (define (passages query) (list (record (id "a") (text query))))
    (define (marked next input)
      (emit "depth" 1)
      (let ((result (try (next input) (catch (any error) (emit "depth" -1) (fail (get error message))))))
        (emit "depth" -1)
        result))
    (define (depths trace kind)
      (snd (foldl (lambda (event (so-far (tuple int (list int))))
                    (cond ((= (get event kind) "depth") (pair (+ (fst so-far) (cast int (get event value))) (snd so-far)))
                          ((= (get event kind) kind) (pair (fst so-far) (cons (fst so-far) (snd so-far))))
                          (else so-far)))
                  (cast (tuple int (list int)) (pair 0 (list))) (get trace events))))
    (define (failing-once)
      (when (null? (recall (format "failed {}" (> (now) 0))))
        (remember (format "failed {}" (> (now) 0)) #t)
        (fail "once")))
"#;

fn nested(outer: &str, inner: &str, is_typed: bool) -> String {
    let name = format!("{outer}+{inner}");
    let has = |kind| [outer, inner].contains(&kind);
    let only = |is_wanted, text| if is_wanted { text } else { "" };
    let block = |kind| format!("(:pattern :kind {kind} :config ({}))", usage(kind).0);
    let helper = |kind| match usage(kind) {
        (.., "", _) => String::new(),
        (.., role, answer) => format!("(:answer {answer} :agent {name}-{role} :repeat #t)"),
    };
    // A hook's event lies as deep as the call that it sees.
    let depth = |kind, place| if kind == "a2a" { 3 } else { place };
    let lies = |kind, place| {
        format!("(= (unique (depths trace \"{}\")) '({}))", usage(kind).1, depth(kind, place))
    };
    let fault = |kind| {
        only(kind == "exception", "(:wrap (lambda (next input) (failing-once) (next input)))")
    };
    let runs_within = if ["chain", "parallel", "decomposition"].contains(&outer) { 2 } else { 1 };
    format!(
        r#"(define-agent {name} {types} (:model :provider "mock") {allow}
             (:wrap marked) {} {} (:wrap marked) {} {} (:wrap marked) {delegate})
           (define-test {name}-nest :run ({name} "tea") {stubs}
             :answers ({answers})
             :script ({} {} (:answer (record (brew "green")) :repeat #t))
             :expect (lambda (result trace) (and {} {})))
        "#,
        block(outer),
        fault(outer),
        block(inner),
        fault(inner),
        helper(outer),
        helper(inner),
        lies(outer, 1),
        lies(inner, 2),
        types = only(is_typed, ":input ((order string)) :output ((brew string))"),
        allow = only(has("a2a"), "(:harness (:constrain :allow (peer)))"),
        delegate = only(has("a2a"), r#"(:wrap (lambda (next input) (peer "hello") (next input)))"#),
        stubs = only(has("a2a"), r#":stubs ((peer "hi"))"#),
        answers =
            "#t ".repeat(usize::from(outer == "hitl") + runs_within * usize::from(inner == "hitl")),
    )
}

/// Each pair once. The typed agents have the other order.
fn all_nest(is_typed: bool) {
    let project = Project::new("");
    let worker = if is_typed { ":output ((brew string))" } else { "" };
    let shared = SHARED.replace(":internal #t", &format!(":internal #t {worker}"));
    for outer in kinds() {
        let inners = kinds().filter(|inner| *inner != outer && !conflict(outer, inner));
        let inners = inners.filter(|inner| (*inner < outer) == is_typed);
        let programs: String = inners.map(|inner| nested(outer, inner, is_typed)).collect();
        project.write(&format!("{outer}.al"), format!("{shared}{programs}"));
    }
    let output = project.alc(&["test"]).exits(0);
    // 210 pairs, less the 15 within groups.
    assert!(output.stdout.contains("195 passed, 0 failed"), "{}", output.stdout);
}

#[test]
fn any_two_patterns_of_different_groups_run_in_the_order_declared() {
    all_nest(false);
}

#[test]
fn any_two_patterns_of_different_groups_nest_on_a_typed_agent() {
    all_nest(true);
}

#[test]
fn two_patterns_of_one_group_fail_and_both_are_named() {
    let pairs = kinds().flat_map(|a| kinds().map(move |b| (a, b)));
    let pairs: Vec<_> = pairs.filter(|(a, b)| a != b && conflict(a, b)).collect();
    assert_eq!(pairs.len(), 2 * 15);
    for (a, b) in pairs {
        Project::new(&format!("(define-agent both (:pattern :kind {a}) (:pattern :kind {b}))"))
            .alc(&["check", "agent.al"])
            .exits(1)
            .says("ERR_PATTERN_CONFLICT")
            .says(&format!("`{a}` and `{b}`"));
    }
}

#[test]
fn the_report_marks_exactly_the_pairs_that_conflict() {
    let report = Project::new("").alc(&["--patterns-report"]).exits(0).stdout;
    assert_eq!(kinds().count(), 21);
    for row in kinds() {
        let cell = |column| match conflict(row, column) {
            _ if row == column => "-",
            true => "x",
            false => "+",
        };
        let wanted: Vec<_> = [row].into_iter().chain(kinds().map(cell)).collect();
        let is_row = |line: &str| line.split_whitespace().skip(1).eq(wanted.iter().copied());
        assert!(report.lines().any(is_row), "{row}\n{report}");
    }
}
