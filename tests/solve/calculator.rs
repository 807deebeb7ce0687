use super::*;

#[test]
fn a_value_is_exact_and_is_rounded_only_for_a_number() {
    let huge = "1267650600228229401496703205376";
    let cases = [("3/5 * 240 / 12", json!("12")), ("2/6", json!("1/3")), ("2^100", json!(huge))];
    assert_values(&executor(":executor calculator :output string"), &cases);
    let cases = [("0.1 + 0.2", json!(0.3)), ("1/3", json!("1/3")), ("2^100", json!(huge))];
    assert_values(&executor(":executor calculator"), &cases);
    assert_values(&executor(":executor calculator :output int"), &[("-24/2", json!(-12))]);
    assert_values(&executor(":executor calculator :output number"), &[("1/3", json!(1.0 / 3.0))]);
}

#[test]
fn each_fault_has_its_status() {
    assert_faults(
        &executor(":executor calculator :output int"),
        &[
            ("", "parse_error", "empty"),
            ("3 bolts", "parse_error", "found `b`"),
            ("7/2", "type_error", "3.5"),
            ("2^0.5", "type_error", "whole number"),
            ("9^9^9", "policy_violation", "too large"),
            (&"1".repeat(70_000), "policy_violation", "longer than"),
            ("1/(2-2)", "runtime_error", "by zero"),
        ],
    );
}
