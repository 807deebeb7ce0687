use super::{Loaded, expanded, found};
use crate::expand::patterns_report;

const OWN: &str = r#"
    (define-pattern tagged :group marks :keys (:tag tag:string = "none" :timeout t:duration = 1s)
      (:wrap (mark tag t)))
    (define-pattern stamped :group marks (:wrap stamp))
    (define-pattern careful
      (:model :system-prompt "Take care.") (:tools git-push) (:wrap care)
      (define (compute (name-append agent-name "-care")) 1))"#;

#[test]
fn patterns_nest_in_the_order_declared_and_add_to_the_agent() {
    let agent = r#"(define-agent a (:pattern :kind careful) (:wrap own) (:model :system-prompt "Hi.")
        (:pattern :kind "tagged" :config (:tag "t")) (:context))"#;
    assert_eq!(
        expanded(&format!("{OWN} {agent}")),
        "(define-agent a (:model :system-prompt \"Hi.\\n\\nTake care.\") (:tools git-push) (:context) \
         (:wrap care) (:harness (:constrain :require-human-approval (git-push))) (:wrap own) \
         (:wrap (mark \"t\" 1s))) (define a-care 1)"
    );
}

#[test]
fn a_patterns_macro_sorts_an_agents_settings_and_its_own_keys_win() {
    let agent = r#"(deftagged-agent a :skills ("s") :timeout 2s :max-retries 1 :model ("openai" "m") :output int)"#;
    assert_eq!(
        expanded(&format!("{OWN} {agent}")),
        "(define-agent a (:model :provider \"openai\" :name \"m\") (:context :skills (\"s\")) \
         (:harness (:correct :max-retries 1)) :output int (:wrap (mark \"none\" 2s)))"
    );
}

#[test]
fn a_named_harness_may_follow_its_overrides() {
    let text = expanded(&format!("{OWN} (deftagged-agent a :max-turns 2 :harness coding)"));
    assert!(text.contains("(:harness coding :max-turns 2)"), "{text}");
}

#[test]
fn a_patterns_tools_ask_for_approval_unless_they_have_a_gate() {
    let agent = r#"(deftagged-agent a :tools (read-file write-file bash pytest scp) :workspace-root "." :allow (scp))"#;
    let text = expanded(&format!("{OWN} {agent}"));
    assert!(text.contains(":require-human-approval (bash pytest)"), "{text}");
    assert!(text.contains("bash (import-builtin pytest) scp"), "{text}");
}

#[test]
fn a_setting_that_cannot_be_read_warns_and_takes_the_default() {
    let loaded = Loaded::file(&format!("{OWN} (deftagged-agent a :tag (x y) :monitoring z stray)"));
    let places = [":monitoring", "stray", "(x"];
    assert_eq!(loaded.found(), places.map(|place| format!("WARN_NO_EFFECT {place}")));
    assert!(loaded.text().contains("(mark \"none\" 1s)"));
}

#[test]
fn two_patterns_of_one_group_conflict_and_both_are_named() {
    let loaded = Loaded::file(&format!("{OWN} (deftagged-agent a (:pattern :kind stamped))"));
    assert_eq!(loaded.found(), ["ERR_PATTERN_CONFLICT stamped"]);
    assert!(loaded.diagnostics[0].message.starts_with("`tagged` and `stamped`"));
    assert_eq!(found("(define-agent a (:pattern :kind fms))"), ["ERR_UNKNOWN_NAME fms"]);
}

#[test]
fn a_state_machine_is_checked_when_it_is_compiled() {
    for (keys, expected) in [
        (":states (a b) :transitions ((a go => c))", "ERR_UNKNOWN_NAME c"),
        (":states (a b) :initial z", "ERR_UNKNOWN_NAME z"),
        (":states (a b c) :transitions ((a go => b))", "ERR_INVALID_VALUE c"),
        (":final (b) :transitions ((a go => b) (a err => c))", "ERR_INVALID_VALUE c"),
        (":transitions ((a go => b) (a go => c))", "ERR_DUPLICATE_NAME go"),
        (":final b :transitions ((a go => b) (b back => a))", "WARN_UNREACHABLE b"),
    ] {
        assert_eq!(found(&format!("(deffsm-agent m {keys})")), [expected], "{keys}");
    }
}

#[test]
fn a_guard_that_is_not_known_fails_closed() {
    let loaded = Loaded::file("(defguarded-agent a :input-policy (pii 7))");
    assert_eq!(loaded.found(), ["WARN_UNBOUND pii", "WARN_NO_EFFECT 7", "WARN_UNBOUND a"]);
    assert!(loaded.text().contains("(apply a-unread-guard"));
}

#[test]
fn the_report_has_a_row_for_every_pattern_of_the_library() {
    let report = patterns_report();
    for kind in alc_stdlib::library::FILES.iter().filter_map(|file| file.pattern()) {
        let is_row =
            |line: &&str| line.split_whitespace().nth(1) == Some(kind) && line.contains("  -");
        assert_eq!(report.lines().filter(is_row).count(), 1, "{kind}\n{report}");
    }
}
