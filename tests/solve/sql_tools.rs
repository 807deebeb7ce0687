use super::*;

const NOTES: &str = "
    CREATE TABLE notes (id INTEGER PRIMARY KEY, team TEXT, body TEXT UNIQUE);
    INSERT INTO notes VALUES (1, 'red', 'it''s late'), (2, 'blue', 'late again');";

fn notes(tool: &str, body: &str) -> (Project, rusqlite::Connection) {
    let project = Project::new(&format!(
        r#"(define-tool note :input ((text string)) :database "shop.db" {tool})
           (define-workflow main ((text string)) :deps ((team string))
             (:harness (:constrain :allow (note))) {body})"#
    ));
    let connection = database(&project, NOTES);
    (project, connection)
}

fn call(project: &Project, text: &str) -> Output {
    project.alc(&["run", "agent.al", "--json", "--deps", r#"{"team":"red"}"#, text])
}

fn count(connection: &rusqlite::Connection) -> i64 {
    connection.query_row("SELECT count(*) FROM notes", [], |row| row.get(0)).unwrap()
}

#[test]
fn a_hole_is_a_value_and_never_sql() {
    let tool = r#":output (list int)
        :sql "SELECT id FROM notes WHERE body LIKE '%' || {text} || '%' AND team = {deps.team}""#;
    let (project, _) = notes(tool, "(note text)");
    for (text, ids) in [("late", json!([1])), ("it's", json!([1])), ("' OR 1=1 --", json!([]))] {
        assert_eq!(call(&project, text).exits(0).json()["final_answer"], ids);
    }
}

#[test]
fn a_write_gives_its_count_or_its_returned_rows() {
    let insert = "INSERT INTO notes (team, body) VALUES ({deps.team}, {text})";
    let (project, connection) = notes(&format!(r#":sql "{insert}""#), "(note text)");
    assert_eq!(call(&project, "new").exits(0).json()["final_answer"], json!({"changed": 1}));
    call(&project, "new").exits(1).says("ERR_TOOL_FAILED").says("UNIQUE");
    assert_eq!(count(&connection), 3);

    let (project, _) =
        notes(&format!(r#":output int :sql "{insert} RETURNING id""#), "(note text)");
    assert_eq!(call(&project, "new").exits(0).json()["final_answer"], 3);
}

#[test]
fn a_write_that_fails_changes_nothing() {
    for (tool, words) in [
        (r#":output int :sql "DELETE FROM notes RETURNING id""#, "one row"),
        (r#":effect read :sql "DELETE FROM notes""#, "the statement writes"),
        (
            r#":timeout 1ms :sql "WITH RECURSIVE n(i) AS (SELECT 3 UNION ALL SELECT i + 1 FROM n LIMIT 1000000)
                                  INSERT INTO notes (id) SELECT i FROM n""#,
            "ERR_TOOL_TIMEOUT",
        ),
    ] {
        let (project, connection) = notes(tool, "(note text)");
        call(&project, "x").exits(1).says(words);
        assert_eq!(count(&connection), 2);
    }
}

#[test]
fn only_a_statement_that_writes_needs_a_gate() {
    for (sql, code) in [
        ("/* delete */ SELECT 'update'", 0),
        ("WITH a AS (SELECT replace('a', 'b', 'c')) SELECT * FROM a", 0),
        ("WITH a AS (SELECT 1) DELETE FROM notes", 1),
        ("REPLACE INTO notes (id) VALUES (1)", 1),
    ] {
        let source = format!(
            r#"(define-tool t :database "shop.db" :sql "{sql}") (define-agent a (:tools t))"#
        );
        let output = Project::new(&source).alc(&["check", "agent.al"]).exits(code);
        assert_eq!(output.stderr.contains("ERR_UNGUARDED_TOOL_EXECUTION"), code == 1, "{sql}");
    }
}

#[test]
fn a_statement_that_does_not_fit_the_database_stops_the_run_before_it_starts() {
    let (project, _) =
        notes(r#":sql "SELECT title FROM notes""#, r#"(if (= text "") (note text) null)"#);
    call(&project, "x").says("`note` cannot run: no such column: title");
}

#[test]
fn a_decimal_is_compared_as_a_number_and_a_long_one_keeps_its_digits() {
    let project = Project::new(
        r#"(define-tool weigh :input ((small decimal) (long decimal)) :database "shop.db"
             :output (list (union (note (record (is-less bool) (long decimal) (rates (dict decimal)))))
                           :min-length 1)
             :sql "SELECT 'note' AS kind, {small} < 100 AS is_less, {long} AS long,
                          json_object('vat', '0.10') AS rates")
           (define-workflow main ((small decimal) (long decimal))
             (format "{}" (weigh small long)))"#,
    );
    database(&project, NOTES);
    let input = r#"{"small": "19.90", "long": "0.12345678901234567890123"}"#;
    let run = project.alc(&["run", "agent.al", "--json", "--input-json", input]).exits(0).json();
    let row =
        r#"{"is-less":true,"kind":"note","long":0.12345678901234567890123,"rates":{"vat":0.10}}"#;
    assert_eq!(run["final_answer"], format!("[{row}]"));
}
