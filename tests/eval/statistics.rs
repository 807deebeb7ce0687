use serde_json::Value;

use super::*;

/// Compares two programs on cases that only the first passes, only the second, both and neither.
fn report(counts: [usize; 4]) -> Value {
    let source = |column| {
        format!(
            r#"(define-eval e :dataset "cases.csv" :case ((a bool) (b bool)) :run {column} :score (lambda (x) x))"#
        )
    };
    let project = Project::new(&source("a"));
    let rows =
        ["1,0\n", "0,1\n", "1,1\n", "0,0\n"].iter().zip(counts).map(|(row, n)| row.repeat(n));
    project
        .write("other.al", source("b"))
        .write("cases.csv", format!("a,b\n{}", rows.collect::<String>()));
    eval(&project, &["--against", "other.al", "--store", "memory"]).exits(0).json()
}

fn rounded(value: &Value, digits: usize) -> String {
    format!("{:.digits$}", value.as_f64().unwrap())
}

/// The four examples of Newcombe (1998), Statistics in Medicine 17, by the score method.
#[test]
fn the_interval_matches_published_examples() {
    for (passed, cases, expected) in [
        (81, 263, ["0.2553", "0.3662"]),
        (15, 148, ["0.0624", "0.1605"]),
        (0, 20, ["0.0000", "0.1611"]),
        (1, 29, ["0.0061", "0.1718"]),
    ] {
        let interval = &report([passed, 0, 0, cases - passed])["programs"][0]["interval"];
        assert_eq!([0, 1].map(|side| rounded(&interval[side], 4)), expected);
    }
}

#[test]
fn mcnemars_test_matches_published_examples() {
    // The two surveys in the manual of R's `mcnemar.test`, where 150 and 86 changed their minds.
    let large = &report([150, 86, 3, 2])["comparison"];
    assert_eq!(
        (rounded(&large["p_value"], 8).as_str(), &large["exact"]),
        ("0.00004115", &false.into())
    );
    // The 21 children in Fagerland, Lydersen and Laake (2013), by the exact conditional test.
    let small = &report([1, 7, 1, 12])["comparison"];
    assert_eq!((rounded(&small["p_value"], 4).as_str(), &small["exact"]), ("0.0703", &true.into()));
    assert_eq!(report([0, 0, 2, 2])["comparison"]["p_value"], 1.0);
}
