use super::*;

const SHOP: &str = "
    CREATE TABLE orders (id INTEGER PRIMARY KEY, item TEXT, cents INTEGER, is_paid INTEGER);
    INSERT INTO orders VALUES (1, 'kettle', 2500, 1), (2, '茶杯', 400, 0), (3, NULL, 100, 1);
    CREATE TABLE cards (id INTEGER, number TEXT);
    INSERT INTO cards VALUES (1, '4000123456789010');
    CREATE VIEW endings AS SELECT id, substr(number, -4) AS ending FROM cards;
    CREATE VIRTUAL TABLE notes USING fts5(body);
    INSERT INTO notes VALUES ('the kettle leaks'), ('all is well');";

const ENDLESS: &str = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)";

fn shop(limits: &str, output: &str) -> Project {
    let project = executor(&format!(
        r#":executor (sql :database "shop.db" :tables (Orders endings notes) {limits}) :output {output}"#
    ));
    database(&project, SHOP);
    project
}

#[test]
fn a_query_reads_the_listed_tables_views_and_indexes() {
    assert_values(
        &shop("", "any"),
        &[
            ("SELECT item FROM orders WHERE id > 1;", json!([{"item": "茶杯"}, {"item": null}])),
            ("select count(*) n from ORDERS -- all", json!([{"n": 3}])),
            ("SELECT ending FROM orders JOIN endings USING (id)", json!([{"ending": "9010"}])),
            (
                "SELECT body FROM notes WHERE notes MATCH 'kettle'",
                json!([{"body": "the kettle leaks"}]),
            ),
            ("SELECT sum(value) s FROM json_each('[1, 2.5]')", json!([{"s": 3.5}])),
            (&format!("{ENDLESS} SELECT i FROM n LIMIT 2"), json!([{"i": 1}, {"i": 2}])),
        ],
    );
}

#[test]
fn the_rows_take_the_shape_of_the_output_type() {
    assert_values(&shop("", "int"), &[("SELECT sum(cents) FROM orders", json!(3000))]);
    assert_values(&shop("", "(list int)"), &[("SELECT id FROM orders", json!([1, 2, 3]))]);
    assert_values(
        &shop("", "(optional (record (is-paid bool)))"),
        &[
            ("SELECT is_paid FROM orders WHERE id = 2", json!({"is-paid": false})),
            ("SELECT is_paid FROM orders WHERE id = 9", json!(null)),
        ],
    );
    assert_faults(
        &shop("", "int"),
        &[
            ("SELECT id FROM orders", "type_error", "one row, and gives 3"),
            ("SELECT 1, 2", "type_error", "one column"),
            ("SELECT 'x'", "type_error", "does not fit"),
        ],
    );
}

#[test]
fn each_fault_has_its_status() {
    assert_faults(
        &shop(":max-rows 2", "any"),
        &[
            ("SELEC 1", "parse_error", "syntax error"),
            ("SELECT 'open", "parse_error", "unrecognized token"),
            ("SELECT ?", "parse_error", "parameter"),
            ("SELECT price FROM orders", "type_error", "no such column: price"),
            ("SELECT 1 AS a, 2 AS a", "type_error", "one name"),
            ("SELECT * FROM orders", "policy_violation", "over 2 rows"),
            (&format!("{ENDLESS} SELECT i FROM n"), "policy_violation", "over 2 rows"),
            ("SELECT zeroblob(5000000)", "policy_violation", "too big"),
            ("SELECT abs(-9223372036854775807 - 1)", "runtime_error", "overflow"),
            ("SELECT 1e999", "runtime_error", "infinite"),
        ],
    );
}

#[test]
fn an_endless_query_ends_at_its_steps_or_its_time() {
    let query = format!("{ENDLESS} SELECT count(*) FROM n");
    assert_faults(&shop(":max-steps 5000", "any"), &[(&query, "timeout", "over 5000 steps")]);
    let patient = shop(":max-steps 50000000 :timeout 1ms", "any");
    assert_faults(&patient, &[(&query, "timeout", "over 1ms")]);
}

#[test]
fn no_way_of_naming_another_table_reads_it() {
    let queries = [
        "SELECT number FROM cards",
        "SELECT count(*) FROM main.\"CARDS\"",
        "SELECT id FROM orders WHERE EXISTS (SELECT 1 FROM cards)",
        "SELECT number FROM (SELECT '' AS number) RIGHT JOIN cards USING (number)",
        "WITH endings AS (SELECT number FROM cards) SELECT * FROM endings",
        "SELECT sql FROM sqlite_master",
        "SELECT name FROM pragma_table_info('cards')",
        "SELECT * FROM nothing_at_all",
    ];
    let cases = queries.map(|query| (query, "policy_violation", "is not one of the tables"));
    assert_faults(&shop("", "any"), &cases);
}

#[test]
fn nothing_but_one_select_runs() {
    let project = shop("", "any");
    let before = file_hash(&project, "shop.db");
    let statements = [
        "ATTACH 'other.db' AS other",
        "VACUUM INTO 'other.db'",
        "DELETE FROM orders RETURNING id",
        "UPDATE orders SET cents = 0",
        "DROP TABLE orders",
        "CREATE TEMP TABLE t (x)",
        "PRAGMA table_list",
        "BEGIN",
        "EXPLAIN SELECT 1",
        "SELECT 1; DELETE FROM orders",
        "SELECT 1; SELECT 2",
        "SELECT load_extension('./other')",
    ];
    assert_faults(&project, &statements.map(|sql| (sql, "policy_violation", "only one SELECT")));
    assert_eq!(file_hash(&project, "shop.db"), before);
    assert!(!project.path("other.db").exists());
}

#[test]
fn a_result_names_the_data_that_it_came_from() {
    let project = shop("", "int");
    let count = || result(&project, "SELECT count(*) FROM orders");
    let first = count();
    assert_eq!(first["data_sha256"], file_hash(&project, "shop.db"));
    assert_eq!(first["executor"], format!("SQLite {}", rusqlite::version()));
    assert_eq!((&first["trace"], &first["usage"]["rows"]), (&json!("SCAN orders"), &json!(1)));

    // While a writer is open, a change is only in the log.
    let writer = database(&project, "PRAGMA journal_mode = WAL; DELETE FROM orders WHERE id = 1");
    let second = count();
    writer.execute("DELETE FROM orders", []).unwrap();
    let third = count();
    assert_eq!((&second["output"], &third["output"]), (&json!(2), &json!(0)));
    assert_ne!(second["data_sha256"], third["data_sha256"]);
}
