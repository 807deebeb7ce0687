use super::*;

#[test]
fn the_value_is_the_model_or_null() {
    let sorts = r#"(set-logic ALL) (set-option :produce-models true) ; habits
        (declare-datatypes () ((Day mon tue)))
        (declare-const n Int) (declare-fun |a b| () Bool) (declare-const day Day) (declare-const s String)
        (declare-const third Real) (declare-const half Real) (declare-const byte (_ BitVec 8))
        (define-fun helper () Int (+ n 1))
        (assert (and (= helper (- 2)) |a b| (not (= day mon)) (= s "a"");\u{e9}")))
        (assert (and (= (* 3 third) 1) (= (* 2 half) (- 1)) (= byte #x0f)))
        (check-sat) (get-model) (exit)"#;
    let model = json!({"n": -3, "a b": true, "day": "tue", "s": "a\");é", "third": "1/3", "half": -0.5, "byte": 15});
    assert_values(
        &executor(":executor smt"),
        &[
            (sorts, model),
            ("(declare-const x Int) (assert (< x 7)) (maximize x)", json!({"x": 6})),
            ("(declare-const x Int) (assert (< x x))", json!(null)),
        ],
    );
}

#[test]
fn each_fault_has_its_status_and_unknown_is_no_answer() {
    assert_faults(
        &executor(r#":executor (smt :prelude "(declare-const x Int)") :output ((x int))"#),
        &[
            ("(assert (> x 1)", "parse_error", "not closed"),
            ("x is 2", "parse_error", "not a command"),
            ("(check-sat)", "parse_error", "states nothing"),
            ("(declare-const 1)", "parse_error", "in (declare-const 1)"),
            (&"(".repeat(5000), "parse_error", "nests"),
            ("(assert (> x 1)) (assert (> y 1))", "type_error", "unknown constant y"),
            ("(assert (and x \"a\"))", "type_error", "mismatch"),
            ("(assert false)", "type_error", "cannot all hold"),
            ("(maximize x)", "runtime_error", "no best value"),
            (
                "(declare-const r Real) (assert (= (^ 2.0 r) 3.0))",
                "runtime_error",
                "could not decide",
            ),
        ],
    );
    let cubes = "(declare-const x Int) (declare-const y Int) (declare-const z Int)
                 (assert (= (+ (* x x x) (* y y y) (* z z z)) 33))";
    assert_faults(&executor(":executor (smt :timeout 10ms)"), &[(cubes, "timeout", "10ms")]);
}

#[test]
fn an_artifact_cannot_touch_files_drop_the_prelude_or_print_a_verdict() {
    let project = executor(r#":executor (smt :prelude "(assert false)")"#);
    let written = project.path("written");
    let redirect =
        format!("(set-option :regular-output-channel {:?})", written.display().to_string());
    assert_faults(
        &project,
        &[
            (&redirect, "policy_violation", "`set-option`"),
            ("(include \"agent.al\")", "policy_violation", "`include`"),
            ("(reset) (assert true)", "policy_violation", "`reset`"),
            ("(echo \"sat\")", "policy_violation", "`echo`"),
            ("(assert #| ( |# true) (reset) #| ) |#)", "parse_error", ""),
            ("(declare-const |a\\| | Int) (reset) (assert |)", "parse_error", "not SMT-LIB"),
        ],
    );
    assert!(!written.exists());
}

#[test]
fn a_fault_of_the_prelude_is_the_programs_and_not_the_artifacts() {
    let project = executor(r#":executor (smt :prelude "(assert missing)")"#);
    let calls = json!({"calls": [{"artifact": "(assert true)"}]});
    run(&project, &calls).exits(1).says("z3 refuses the prelude: unknown constant missing");
}
