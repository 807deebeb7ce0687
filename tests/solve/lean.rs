use super::*;

const SWAP: &str = "∀ a b : Nat, a + b = b + a";

fn prove(project: &Project, cases: &[(&str, &str)]) -> Vec<Value> {
    results(project, cases.iter().map(|case| json!({"statement": case.0, "artifact": case.1})))
}

/// Each case is a statement, a proof, its status, and words of its diagnostic.
fn assert_refused(keys: &str, cases: &[(&str, &str, &str, &str)]) {
    let proofs: Vec<_> = cases.iter().map(|case| (case.0, case.1)).collect();
    let project = executor(&format!(":executor (lean {keys})"));
    for (case, result) in cases.iter().zip(prove(&project, &proofs)) {
        assert_fault(case.1, &result, case.2, case.3);
    }
}

#[test]
fn a_proof_of_the_callers_statement_is_the_value() {
    let project = executor(
        r#":executor (lean :imports ("Std.Data.HashMap") :prelude "def twice (n : Nat) := n + n")"#,
    );
    let cases = [
        ("∀ n, twice n = 2 * n", "by\nintro n\nunfold twice\nomega -- done"),
        ("∀ m : Std.HashMap Nat Nat, m = m", "fun _ => rfl"),
    ];
    for (case, result) in cases.iter().zip(prove(&project, &cases)) {
        assert_eq!(result["output"], case.1, "{result:#}");
        assert!(result["executor"].as_str().unwrap().starts_with("Lean (version 4."));
    }
}

#[test]
fn each_fault_has_its_status() {
    let slow = "by decide";
    assert_refused(
        "",
        &[
            (SWAP, "by simp [Nat.add_comm", "parse_error", "the end of the proof"),
            ("1 = 2", "by\n  skip", "type_error", "unsolved goals"),
            (SWAP, "Nat.mul_comm", "type_error", "mismatch"),
            ("∀ n : Fin 5000, n.val < 6000", slow, "runtime_error", "recursion depth"),
        ],
    );
    let project = executor(":executor (lean :timeout 1ms)");
    assert_fault(slow, &prove(&project, &[("1 = 1", slow)])[0], "timeout", "1ms");
}

#[test]
fn a_hole_a_new_axiom_or_another_statement_proves_nothing() {
    assert_refused(
        r#":prelude "axiom magic : False""#,
        &[
            ("1 = 2", "by sorry", "policy_violation", "`sorry`"),
            ("1 = 2", "mine\naxiom mine : 1 = 2", "policy_violation", "`axiom`"),
            ("1 = 2", "by stop rfl", "policy_violation", "`sorryAx`"),
            ("1 = 2", "magic.elim", "policy_violation", "axiom `magic`"),
            ("1 < 2", "by decide +native", "policy_violation", "rests on the axiom"),
            ("1 = 1", "rfl\n#exit", "parse_error", "#exit"),
            ("1 = 2", "theorem easy : 1 = 1 := rfl", "parse_error", "theorem"),
        ],
    );
}

#[test]
fn a_statement_that_lean_refuses_is_not_the_proofs_fault() {
    let calls = json!({"calls": [{"statement": "n + 0 = n", "artifact": "rfl"}]});
    run(&executor(":executor lean"), &calls).exits(1).says("Lean refuses the statement");
}
