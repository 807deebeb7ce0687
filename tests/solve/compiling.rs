use super::*;

#[test]
fn a_mistake_in_a_solve_is_one_error_that_names_it() {
    let tools = r#"(define-tool pay :input ((cents int)) :command ("./pay") :unused-ok #t)
                   (define-tool sums :executor calculator :unused-ok #t)"#;
    for (keys, code, words) in [
        ("", "ERR_MACRO", ":executor"),
        (":executor calculater", "ERR_UNKNOWN_NAME", "calculator"),
        (":executor pay", "ERR_INVALID_VALUE", "side effect"),
        (":executor sums :output int", "ERR_INVALID_VALUE", "its own `:output`"),
        (":executor calculator :attempt 2", "ERR_MACRO", "`:attempts`"),
        (":executor calculator :attempts 0", "ERR_INVALID_VALUE", "from 1"),
        (":executor calculator :prompt q", "ERR_KV_ALIGNMENT_VIOLATION", ""),
        (":executor calculator :check (lambda (a b c) (+ c 1))", "ERR_TYPE_MISMATCH", "string"),
        (r#":executor (sql :database "a.db")"#, "ERR_INVALID_VALUE", ":tables"),
        (r#":executor (sql :database "a.db" :tables ())"#, "ERR_INVALID_VALUE", "one table"),
        (":executor (python :inptus ())", "ERR_UNKNOWN_KEY", "`:inputs`"),
    ] {
        let source = format!("{tools}\n(define-workflow main ((q string)) (solve q {keys}))");
        let output =
            Project::new(&source).alc(&["check", "agent.al"]).exits(1).says(code).says(words);
        assert_eq!(output.stderr.matches("error[").count(), 1, "{keys}\n{}", output.stderr);
    }
}

#[test]
fn a_sql_body_that_could_not_bind_its_values_is_refused() {
    for (keys, words) in [
        (r#":sql "SELECT {n}""#, ":database"),
        (r#":database "a.db" :sql "SELECT '%{n}%'""#, "outside quotes"),
        (r#":database "a.db" :sql "SELECT :n""#, "as a hole"),
        (r#":database "a.db" :sql "SELECT {m}""#, "ERR_UNKNOWN_NAME"),
        (r#":database "a.db" :sql "SELECT {secret.PIN}""#, "secret"),
        (r#":database "a.db" :sql "SELECT 1; SELECT {n}""#, "one statement"),
    ] {
        let source = format!("(define-tool t :input ((n int)) {keys}) (define-agent a (:tools t))");
        Project::new(&source).alc(&["check", "agent.al"]).exits(1).says(words);
    }
}

#[test]
fn a_program_may_solve_twice_with_named_executors_and_constants() {
    let source = r#"(define tables (list "a" "b"))
        (define-tool shop :description "Money is in cents." :output int
          :executor (sql :database "a.db" :tables tables))
        (define (sum question) (solve question :executor calculator :output int))
        (define-workflow main ((q string)) -> int
          (+ (sum q) (solve q :executor calculator :output int :model "openai/gpt-6.2-sol")
             (solve q :executor shop)))"#;
    Project::new(source).alc(&["check", "--deny-warnings", "agent.al"]).exits(0);
}
