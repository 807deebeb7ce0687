//! `:sql` tools and the `sql` executor, on a real Postgres.

use super::*;
use crate::support::loopback::{Server, openai};
use crate::support::postgres_server::{PASSWORD, PostgresServer};

const SHOP: &str = "
    CREATE TYPE state AS ENUM ('open', 'paid');
    CREATE TABLE orders (id serial PRIMARY KEY, item text, total numeric(30, 2), state state,
                         due date, tags text[]);
    INSERT INTO orders (item, total, state) VALUES ('kettle', 25.10, 'paid'), ('茶杯', 4, 'open');
    CREATE TABLE cards (id int, number text);
    INSERT INTO cards VALUES (1, '4000123456789010');
    CREATE VIEW endings AS SELECT id, right(number, 4) AS ending FROM cards;
    CREATE FUNCTION card() RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT number FROM cards';
    CREATE FUNCTION wipe() RETURNS void LANGUAGE sql AS 'DELETE FROM orders';";

const DATABASE: &str = r#":database "{secret.SHOP_DB}""#;

fn shop() -> PostgresServer {
    let server = PostgresServer::start();
    server.sql(SHOP);
    server
}

fn at(url: &str, project: Project) -> Project {
    project.write(".env", format!("SHOP_DB='{url}'\n"));
    project
}

/// Runs a `:sql` tool with these keys once, from a workflow.
fn call(url: &str, keys: &str, args: Value) -> Output {
    let source = format!(
        "(define-tool t {DATABASE} {keys})
         (define-workflow main ((given dict)) (:harness (:constrain :allow (t))) (apply t (cast any given)))"
    );
    run(&at(url, Project::new(&source)), &json!({"given": args}))
}

#[test]
fn a_tool_binds_its_holes_and_reads_every_type() {
    let server = shop();
    let answer =
        |keys, args| call(&server.url(), keys, args).exits(0).json()["final_answer"].clone();
    let insert = r#":input ((item string) (total decimal) (due date) (tags (list string)))
        :sql "INSERT INTO orders (item, total, due, tags, state)
              VALUES ({item}, {total}, {due}, {tags}, 'open')""#;
    let (item, tags) = ("'); DROP TABLE orders; --", ["a,b", "\"\\", "NULL"]);
    let order = json!({"item": item, "total": "12345678901234567890.12", "due": "2027-02-28", "tags": tags});
    assert_eq!(answer(insert, order), json!({"changed": 1}));
    assert_eq!(server.sql("SELECT total FROM orders WHERE id = 3"), "12345678901234567890.12");

    let find = r#":input ((id int) (state (optional string)))
        :output (record (item string) (state string) (due date) (tags (list string)) (total decimal))
        :sql "SELECT * FROM orders WHERE id = {id} AND ({state}::text IS NULL OR state = {state})""#;
    let found = call(&server.url(), find, json!({"id": 3})).exits(0);
    assert!(found.stdout.contains("12345678901234567890.12"), "{}", found.stdout);
    let found = &found.json()["final_answer"];
    assert_eq!(json!([found["item"], found["state"], found["tags"]]), json!([item, "open", tags]));

    let others = r#":output dict :sql "SELECT 'hi'::bytea b, 1.5::float8 f, NULL::date n,
        jsonb_build_object('a', 1) j, timestamp '2027-01-02 03:04' t, interval '1 day' i""#;
    assert_eq!(
        answer(others, json!({})),
        json!({"b": "aGk=", "f": 1.5, "n": null, "j": {"a": 1}, "t": "2027-01-02T03:04:00", "i": "1 day"})
    );
    let many = r#":output (list decimal) :sql "SELECT i + 0.5 FROM generate_series(1, 2500) i""#;
    assert_eq!(answer(many, json!({}))[2499], 2500.5);
}

#[test]
fn a_call_that_fails_changes_nothing() {
    let server = shop();
    let fails =
        |keys: &str, words: &str| drop(call(&server.url(), keys, json!({})).exits(1).says(words));
    fails(r#":sql "SELECT wipe()""#, "the tool's `:effect` says it does not");
    fails(r#":effect read :sql "DELETE FROM orders""#, "read-only");
    fails(r#":output int :sql "DELETE FROM orders RETURNING id""#, "one row, and gives 2");
    fails(r#":timeout 1s :sql "DELETE FROM orders RETURNING pg_sleep(60)""#, "ERR_TOOL_TIMEOUT");
    fails(r#":sql "SELECT nothing FROM orders""#, "does not exist");
    assert_eq!(server.sql("SELECT count(*) FROM orders"), "2");
}

#[test]
fn a_commit_with_no_answer_is_an_unknown_outcome() {
    let server = shop();
    server.sql(
        "CREATE FUNCTION hang_up() RETURNS trigger LANGUAGE plpgsql
           AS 'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(60); RETURN NULL; END';
         CREATE CONSTRAINT TRIGGER at_commit AFTER DELETE ON orders INITIALLY DEFERRED
           FOR EACH ROW EXECUTE FUNCTION hang_up()",
    );
    let paused = call(&server.url(), r#":sql "DELETE FROM orders""#, json!({})).exits(4).json();
    assert_eq!(paused["pending"][0]["kind"], "outcome", "{paused:#}");
}

#[test]
fn the_executor_reads_only_the_listed_tables_within_its_limits() {
    let server = shop();
    let limited = |limits: &str| {
        let keys = format!(":executor (sql {DATABASE} :tables (Orders endings) {limits})");
        at(&server.url(), executor(&keys))
    };
    assert_values(
        &limited(""),
        &[
            (
                "SELECT item, state FROM orders WHERE id > 1;",
                json!([{"item": "茶杯", "state": "open"}]),
            ),
            (
                "select sum(total) s, count(*) n from public.ORDERS -- all",
                json!([{"s": 29.1, "n": 2}]),
            ),
            ("SELECT ending FROM orders JOIN endings USING (id)", json!([{"ending": "9010"}])),
            ("WITH cards AS (SELECT to_char(now(), 'x') x) TABLE cards", json!([{"x": "x"}])),
        ],
    );
    let refused = |query, words| (query, "policy_violation", words);
    assert_faults(
        &limited(":max-rows 5"),
        &[
            refused("SELECT number FROM cards", "`cards` is not one of the tables"),
            refused("SELECT (SELECT max(number) FROM cards) FROM endings", "`cards` is not one"),
            refused("SELECT 1 FROM nowhere", "`nowhere` is not one"),
            refused("SELECT rolname FROM pg_authid", "`pg_authid` is not one"),
            refused("SELECT query_to_xml('TABLE cards', true, true, '')", "`query_to_xml`"),
            refused("SELECT table_to_xml('cards', true, true, '')", "`table_to_xml`"),
            refused("SELECT card()", "`card`"),
            refused("SELECT set_config('statement_timeout', '0', true)", "`set_config`"),
            refused("DELETE FROM orders", "only one SELECT"),
            refused(
                "WITH d AS (DELETE FROM orders RETURNING id) SELECT * FROM d",
                "only one SELECT",
            ),
            refused("SELECT 1; DELETE FROM orders", "only one SELECT"),
            refused("SELECT id FROM orders FOR UPDATE", "only one SELECT"),
            refused("EXPLAIN SELECT 1", "only one SELECT"),
            refused("SELECT generate_series(1, 6)", "over 5 rows"),
            refused("SELECT repeat('x', 40000000)", "bytes"),
            ("SELEC 1", "parse_error", "syntax error"),
            ("SELECT colour FROM orders", "type_error", "colour"),
            ("SELECT 1 / (id - 1) FROM orders", "runtime_error", "division by zero"),
        ],
    );
    let endless =
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT count(*) FROM n";
    assert_faults(&limited(":timeout 1s"), &[(endless, "timeout", "took over 1s")]);
    assert_eq!(server.sql("SELECT count(*) FROM orders"), "2");
}

#[test]
fn solve_shows_the_model_the_listed_tables() {
    let (server, model) =
        (shop(), Server::start([openai::text("SELECT max(ending) FROM endings")]));
    let source = format!(
        r#"(define-workflow main () (:model :provider "openai" :name "gpt-4o")
             (solve "Which?" :executor (sql {DATABASE} :tables (endings)) :output string))"#
    );
    let project = at(&server.url(), Project::new(&source));
    let trace = project.alc(&["run", "agent.al", "--json", "--base-url", &model.url()]).exits(0);
    assert_eq!(trace.json()["final_answer"], "9010");
    let asked = &model.requests()[0].body;
    assert!(asked.contains("CREATE TABLE endings (id integer, ending text);"), "{asked}");
    assert!(asked.contains("PostgreSQL") && !asked.contains("cards"), "{asked}");
}

#[test]
fn a_certificate_is_verified_and_no_error_shows_the_password() {
    let mut server = PostgresServer::start_with_tls();
    let ask = |url: &str| {
        let keys =
            r#":output bool :sql "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()""#;
        let output = call(url, keys, json!({}));
        assert!(!format!("{output:?}").contains(PASSWORD), "{output:?}");
        output
    };
    let (by_address, by_name) = (server.url(), server.url().replace("127.0.0.1", "localhost"));
    let trusted = format!("?sslmode=verify-full&sslrootcert={}", server.certificate().display());
    assert_eq!(ask(&format!("{by_name}{trusted}")).exits(0).json()["final_answer"], true);
    assert_eq!(ask(&by_name).exits(0).json()["final_answer"], false);
    ask(&format!("{by_address}{trusted}")).says("certificate");
    ask(&format!("{by_name}?sslmode=require")).says("certificate");
    ask(&by_name.replace("alc:", "other:")).says("password authentication failed");
    ask(&by_name.replace("postgres:", "mysql:")).exits(2).says("`SHOP_DB` is no usable URL");
    ask("").says("SHOP_DB");
    server.stop();
    ask(&by_address).says("the database in `SHOP_DB`");
}
