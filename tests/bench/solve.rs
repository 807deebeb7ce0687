//! The local model on generated word problems: answering by itself, and through `solve`.

use serde_json::{Value, json};

use crate::Report;
use crate::cache::server;
use crate::support::Project;

pub(crate) const BENCHES: &[crate::Bench] = &[("solve", solve)];

const PROBLEMS: usize = 50;
const KINDS: usize = 5;
const MODEL: &str = r#"(:model :provider "openai" :name "local" :temperature 0 :max-tokens 24)"#;

struct Problem {
    text: String,
    expression: String,
    answer: u32,
}

fn problem(kind: usize, random: &mut fastrand::Rng) -> Problem {
    let (a, b, c) = (random.u32(12..100), random.u32(3..20), random.u32(2..30));
    let (all, sum) = (a * b, a * b + c);
    let (text, expression, answer) = match kind % KINDS {
        0 => (
            format!("A van brings {b} crates of {a} eggs. {c} eggs break. How many are left?"),
            format!("{b} * {a} - {c}"),
            all - c,
        ),
        1 => (
            format!(
                "Ada buys {b} books at {a} dollars each and pays {c} dollars for postage. What does she pay?"
            ),
            format!("{b} * {a} + {c}"),
            sum,
        ),
        2 => (
            format!(
                "Of {sum} bolts, {c} are bent. The rest are packed {b} to a box. How many boxes are filled?"
            ),
            format!("({sum} - {c}) / {b}"),
            a,
        ),
        3 => (
            format!(
                "A hall has {a} red chairs and {c} blue chairs. How many chairs are in {b} such halls?"
            ),
            format!("({a} + {c}) * {b}"),
            (a + c) * b,
        ),
        _ => (
            format!("A train goes {all} km in {b} hours. How many km does it go in {c} hours?"),
            format!("{all} / {b} * {c}"),
            a * c,
        ),
    };
    Problem { text, expression, answer }
}

/// Both ways see the same solved problems: one of each kind, with numbers of their own.
fn examples(reply: fn(&Problem) -> String) -> String {
    let mut random = fastrand::Rng::with_seed(1);
    let solved = (0..KINDS).map(|kind| problem(kind, &mut random));
    solved.map(|it| format!("({:?} {:?})", it.text, reply(&it))).collect()
}

fn measure(report: &mut Report, way: &str, call: &str, problems: &[Problem]) {
    let project = Project::new(&format!(
        "(define-workflow main ((problems (list string))) {MODEL}
           (map (lambda (problem) {call}) problems :max {PROBLEMS} :concurrency 1))"
    ));
    let texts: Vec<&str> = problems.iter().map(|problem| &*problem.text).collect();
    let input = json!({"problems": texts}).to_string();
    let args = ["run", "agent.al", "--json", "--base-url", &server::url(), &input];
    let trace = project.alc(&args).exits(0).json();

    let answers = trace["final_answer"].as_array().unwrap();
    let last_number = |answer: &Value| {
        let digits = answer.as_str()?.rsplit(|c: char| !c.is_ascii_digit() && !"./-".contains(c));
        digits.filter_map(|word| word.trim_end_matches('.').parse::<f64>().ok()).next()
    };
    let is_right =
        |(answer, problem): &(&Value, &Problem)| last_number(answer) == Some(problem.answer.into());
    let right = answers.iter().zip(problems).filter(is_right).count();
    let unanswered = answers.iter().filter(|answer| answer.is_null()).count();
    let (wrong, calls) = (problems.len() - right - unanswered, &trace["usage"]["model_calls"]);
    report.figure(
        &format!("{} word problems, {way}", problems.len()),
        format!(
            "{right} right, {wrong} wrong, {unanswered} with no answer, in {calls} model calls"
        ),
    );
}

fn solve(report: &mut Report) {
    let count =
        std::env::var("ALC_BENCH_PROBLEMS").map_or(PROBLEMS, |count| count.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(2);
    let problems: Vec<Problem> = (0..count).map(|kind| problem(kind, &mut random)).collect();

    let alone = format!(
        r#"(try (llm :prompt "Solve the problem. Reply with the number alone." :examples ({}) problem)
                (catch resource_exhausted null))"#,
        examples(|it| it.answer.to_string())
    );
    measure(report, "asked for the number", &alone, &problems);
    let solving = format!(
        "(solve problem :executor calculator :attempts 2 :examples ({}) :else null)",
        examples(|it| it.expression.clone())
    );
    measure(report, "with `solve`", &solving, &problems);
}
