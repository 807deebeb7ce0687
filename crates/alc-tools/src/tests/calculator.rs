use super::*;

#[tokio::test]
async fn arithmetic_is_exact() {
    for (expression, expected) in [
        ("0.1 + 0.2", "0.3"),
        ("1/3 + 1/3", "2/3"),
        ("-2^2", "-4"),
        ("2^3^2", "512"),
        ("2 ** -3", "0.125"),
        ("2^100", "1267650600228229401496703205376"),
        ("(1 - 4) * 2 - -1", "-5"),
        ("7.5 % 2", "1.5"),
        ("-1.5e-3", "-0.0015"),
        ("8 ÷ 4 × .5", "1"),
    ] {
        assert_eq!(
            Bench::new().ok("calculator", json!({"expression": expression})).await,
            expected.into()
        );
    }
}

#[tokio::test]
async fn what_cannot_be_worked_out_says_why() {
    for (expression, why) in [
        ("9^9^9", "too large"),
        ("1e999999999", "too large"),
        (&"9^5000*".repeat(500), "too large"),
        (&"(".repeat(2_000), "nests"),
        (&"-".repeat(2_000), "nests"),
        (&"1+".repeat(5_000), "longer"),
        ("1/(2-2)", "by zero"),
        ("0^-1", "by zero"),
        ("2^0.5", "whole number"),
        ("1,000", "found `,`"),
        ("1.2.3", "a number"),
        ("", "the end"),
    ] {
        assert_has(Bench::new().err("calculator", json!({"expression": expression})).await, why);
    }
}
