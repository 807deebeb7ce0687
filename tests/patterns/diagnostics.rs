//! What the compiler says of a pattern's settings.

use alc_stdlib::library::FILES;

use crate::support::Project;

/// Each diagnostic as its code and its message.
fn diagnostics(source: &str) -> Vec<String> {
    let output = Project::new(source).alc(&["-i", "agent.al", "--check-only", "--json-errors"]);
    let all = output.json();
    all.as_array()
        .unwrap()
        .iter()
        .map(|one| format!("{} {}", one["code"], one["message"]))
        .collect()
}

#[test]
fn every_macro_compiles_with_no_keys_and_names_a_key_that_it_lacks() {
    let macros = FILES.iter().filter(|file| file.pattern().is_some()).flat_map(|file| file.names);
    let source: String = macros.clone().map(|m| format!("({m} my-{m} :{m}-extra (x))\n")).collect();
    let found = diagnostics(&source);
    assert!(found.iter().all(|one| one.contains("WARN_")), "{found:#?}");
    for name in macros {
        let warning = format!("`:{name}-extra` has no effect");
        assert!(found.iter().any(|one| one.contains(&warning)), "{name}: {found:#?}");
    }
}

#[test]
fn no_value_of_any_key_shows_a_fault_of_the_library() {
    let report = Project::new("").alc(&["--patterns-report"]).exits(0).stdout;
    let values = [
        "()",
        "(())",
        "#f",
        "0",
        "-1",
        "2.5",
        "1s",
        "x",
        "\"a b\"",
        "(a \"b c\")",
        "((a 1))",
        "(:k)",
    ];
    let mut source = String::new();
    for line in report.lines().filter(|line| line.trim_start().starts_with("def")) {
        let name = line.split_whitespace().next().unwrap().trim_end_matches(',');
        for key in line.split_whitespace().filter(|word| word.starts_with(':')) {
            for value in values {
                source += &format!("({name} a{} {key} {value})\n", source.len());
            }
        }
    }
    let lines: Vec<_> = source.lines().collect();
    assert!(lines.len() > 500);
    let found = lines.chunks(24).flat_map(|some| diagnostics(&some.join("\n")));
    let is_fault = |one: &String| {
        one.contains("ERR_") && (one.contains("in the expansion") || one.contains("ERR_MACRO"))
    };
    assert_eq!(found.filter(is_fault).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn settings_that_contradict_one_another_are_errors() {
    for (source, wanted) in [
        (
            r#"(defchain-agent a :steps ((:prompt "p" :in later) (:prompt "q" :out later)))"#,
            "no earlier step has `:out later`",
        ),
        (
            r#"(defchain-agent a :steps ((:prompt "p" :out x) (:prompt "q" :out x)))"#,
            "`x` is given twice",
        ),
        (r#"(defparallel-agent a :branches ((b "p") (b "q")))"#, "`b` is given twice"),
        (r#"(defrouter-agent a :routes ((r => "p") (r => "q")))"#, "`r` is given twice"),
        (
            "(defevaluator-agent a :rubric (style) :thresholds ((stile 0.5)))",
            "no criterion `stile`",
        ),
        ("(defevaluator-agent a :threshold 85)", "from 0 to 1"),
        ("(defpriority-agent a :levels 2 :priority-level 3)", "only 2 levels"),
    ] {
        let found = diagnostics(source);
        assert!(
            matches!(&found[..], [one] if one.contains("ERR_") && one.contains(wanted)),
            "{source}: {found:#?}"
        );
    }
}

#[test]
fn a_pattern_that_can_do_nothing_says_so() {
    for source in [
        "(defchain-agent a)",
        "(defparallel-agent a)",
        "(defrouter-agent a)",
        "(defresource-aware-agent a)",
        "(defa2a-agent a)",
        "(defa2a-server a)",
        "(define-agent w) (defrouter-agent a :tools (calculator) :routes ((r => w)))",
        r#"(define-agent w) (deftopic-model-agent a :processor w :test-runner "true")"#,
        r#"(defparallel-agent a :branches ((b "p")) :reducer concat :output int)"#,
    ] {
        let found = diagnostics(source);
        assert!(
            matches!(&found[..], [one] if one.contains("WARN_NO_EFFECT")),
            "{source}: {found:#?}"
        );
    }
}

#[test]
fn an_agent_with_no_pattern_expands_to_itself() {
    let source = "(define-agent a (:tools calculator))";
    let output = Project::new(source).alc(&["-i", "agent.al", "--dump-expanded-sexp"]).exits(0);
    assert!(output.stdout.split_whitespace().eq(source.split_whitespace()), "{}", output.stdout);
}

#[test]
fn the_expansion_runs_as_its_source_does_when_an_input_is_named_like_a_special_form() {
    let project = Project::new(
        r#"(define-macro (shown x)
             (let ((box (record (all (map (lambda (one) one) (list x x))))))
               (if #t (format "{box.all} {{a}} {}" x) "")))
           (define-workflow w ((list int) (format int) (if int) (get int) (let int) (lambda int))
             (shown (+ list format if get let lambda)))"#,
    );
    let expanded = project.alc(&["-i", "agent.al", "--dump-expanded-sexp"]).exits(0).stdout;
    project.write("expanded.al", expanded);
    let input = r#"{"list": 1, "format": 1, "if": 1, "get": 1, "let": 1, "lambda": 1}"#;
    for file in ["agent.al", "expanded.al"] {
        assert_eq!(project.alc(&["run", file, input]).exits(0).stdout, "[6,6] {a} 6\n");
    }
}
