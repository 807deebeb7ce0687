//! The types for real data: what they compute, what they refuse, and what cannot be declared.

use alc_ir::{Program, Type, Value};

use super::expressions::outcome;
use super::{Folder, clean, compile, report};

const TYPES: &str = r#"
(define-type money (decimal :min 0 :scale 2))
(define-type line (record (sku (string :pattern "^[A-Z]{2}-\\d+$")) (count (int :min 1)) (price money)))
(define-type section (record (title string) (parts (list section) :default (list))))
(define-type invoice
  (where (record (issued date) (due date) (lines (list line :min-length 1))
                 (currency (enum EUR USD) :default 'EUR) (taxes (dict money) :default (record)))
         (lambda (it) (<= (get it issued) (get it due)))
         "it cannot be due before it is issued"))
(define-type document (union invoice (credit-note (record (refers-to string) (amount money)))))
(define-type group (record (members (dict entry))))
(define-type entry (union group (leaf (record (n int))) :tag type))"#;

/// As a run has it: read back from the bundle.
fn ty(written: &str) -> Type {
    let program = clean(&format!("{TYPES} (define-workflow main ((it {written})) 1)"));
    let read = Program::from_bundle(program.to_bundle().as_bytes()).unwrap();
    assert_eq!(read, program);
    read.entries[0].input.fields()[0].ty.clone()
}

fn conformed(written: &str, json: &str) -> String {
    let value = Value::from_json(json).unwrap();
    ty(written).conform(&value).map_or_else(|why| why.to_string(), |value| value.to_json())
}

#[track_caller]
fn gives(cases: &[(&str, &str)]) {
    for (body, expected) in cases {
        assert_eq!(outcome(TYPES, body), *expected, "{body}");
    }
}

#[test]
fn decimals_are_exact_and_round_only_when_asked() {
    gives(&[
        ("(cast decimal (+ 0.1 0.2))", "decimal 0.3"),
        ("(= (+ (cast decimal 0.1) 0.2) 0.3)", "bool true"),
        ("(* 3 (cast money 19.90))", "decimal 59.70"),
        ("(* (cast money 100) (+ 1 0.19) (if #t 0.5 1))", "decimal 59.500"),
        ("(- (cast money 1.00) 1)", "decimal 0.00"),
        ("(+ (cast decimal 12345678901234567890.01) 0.01)", "decimal 12345678901234567890.02"),
        ("(sum (list (cast money 0.10) 0.20))", "decimal 0.30"),
        ("(foldl + 0 (list (cast decimal 0.1) 0.2))", "decimal 0.3"),
        ("(sum (list 1 2))", "int 3"),
        ("(list (round 2.675 2) (round -0.5 0) (round 1 2))", "(list decimal) [2.68,-1,1.00]"),
        (
            "(list (divide 10 3 2) (divide -1 8 2) (divide 0.5 0.025 0))",
            "(list decimal) [3.33,-0.13,20]",
        ),
        (
            "(list (floor (cast decimal -0.10)) (round (cast decimal 9007199254740993.4)))",
            "(list int) [-1,9007199254740993]",
        ),
        ("(abs (cast decimal -0.10))", "decimal 0.10"),
        ("(< (cast decimal 0.1) 0.10000000000000000001)", "bool true"),
        ("(unique (sort (list (cast decimal 1.50) 1 1.5 -2.00)))", "(list decimal) [-2.00,1,1.50]"),
        ("(cast decimal (string-trim \" 1.50\"))", "decimal 1.50"),
        ("(cast number (cast decimal 1.50))", "number 1.5"),
    ]);
}

#[test]
fn dates_are_counted_and_instants_compared_across_offsets() {
    let [a, b] = ["2027-01-01T00:30:00+01:00", "2026-12-31T23:45:00Z"]
        .map(|it| format!("(cast datetime {it:?})"));
    gives(&[
        ("(add-days \"2028-02-28\" 2)", "date \"2028-03-01\""),
        ("(days-between \"2027-03-01\" \"2027-02-01\")", "int -28"),
        ("(date-of 86399999)", "date \"1970-01-01\""),
        (&format!("(date-of {a})"), "date \"2027-01-01\""),
        (
            &format!("(list (< {a} {b}) (= {a} \"2026-12-31T23:30:00Z\"))"),
            "(list bool) [true,true]",
        ),
        (&format!("(max {a} {b})"), "datetime \"2026-12-31T23:45:00Z\""),
        (&format!("(sort (list 1 2) (list {b} {a}))"), "(list int) [2,1]"),
    ]);
}

#[test]
fn patterns_quantifiers_maps_and_trees() {
    let tree = r#"(cast section (record (title "a") (parts (list (record (title "b") (parts (list (record (title "c"))))) (record (title "d"))))))"#;
    let entry =
        "(cast entry (record (type 'group) (members (record (x (record (type 'leaf) (n 1)))))))";
    gives(&[
        (r#"(list (matches? "a1" "\\d") (matches? "٣" "\\d"))"#, "(list bool) [true,false]"),
        (r#"(regex-find "No. 42, 43" "No\\. (\\d+)")"#, "(optional string) \"42\""),
        (r#"(regex-replace "a-1 b-2" "(\\w)-(\\d)" "$2$1")"#, "string \"1a 2b\""),
        (
            "(list (any? (lambda (n) (> n 1)) '(1 2)) (every? (lambda (n) (> n 1)) '(1 2)) (every? not (list)))",
            "(list bool) [true,false,true]",
        ),
        ("(sum (values (put (cast (dict money) (record (a 0.10))) \"b\" 0.20)))", "decimal 0.30"),
        (
            &format!("(map (lambda (it) (get it title)) (descendants {tree} parts))"),
            r#"(list string) ["a","b","c","d"]"#,
        ),
        (&format!("(length (descendants {entry} members))"), "int 2"),
    ]);
}

#[test]
fn a_route_narrows_a_union_and_a_case_fits_it() {
    let functions = format!(
        "{TYPES} (define (size (doc document))
           (route doc (credit-note (get doc amount)) (else (count doc))))
         (define (count (it invoice)) (length (get it lines)))"
    );
    let invoice = r#"(record (kind 'invoice) (issued "2027-01-01") (due "2027-01-02")
                       (lines (list (record (sku "AB-1") (count 1) (price 2.50)))))"#;
    let note = r#"(record (kind "credit-note") (refers-to "x") (amount 0.50))"#;
    assert_eq!(
        outcome(&functions, &format!("(list (size {invoice}) (size {note}))")),
        "(list decimal) [1,0.50]"
    );
}

#[test]
fn a_value_that_comes_in_is_held_to_every_constraint() {
    let invoice = |due: &str, price: &str| {
        format!(
            r#"{{"kind":"invoice","issued":"2027-02-01","due":"{due}","lines":[{{"sku":"AB-1","count":1,"price":{price}}}]}}"#
        )
    };
    for (written, json, expected) in [
        ("money", "\"19.90\"", "19.90"),
        ("money", "1.2300", "1.2300"),
        ("money", "-500", "expected at least 0, got -500"),
        ("money", "0.001", "expected at most 2 decimal places, got 0.001"),
        ("decimal", "123456789012345678901234567890", "123456789012345678901234567890"),
        ("decimal", "1e21", "1000000000000000000000"),
        ("decimal", "\"1e999999999\"", "expected a decimal of at most 1000 digits"),
        ("number", "1.50", "1.5"),
        ("int", "3.0000000000000000001", "expected int"),
        ("date", "\"2027-02-31\"", "expected a date of the calendar"),
        ("date", "\"20270228\"", "expected a date of the calendar"),
        ("datetime", "\"2027-02-28T09:30:00\"", "expected a time with its offset"),
        ("datetime", "\"9999-12-31T23:59:59.1234567891Z\"", "\"9999-12-31T23:59:59.1234567891Z\""),
        ("(string :max-length 2)", "\"字字字\"", "expected at most 2 characters, got 3"),
        ("(dict int)", r#"{"a":1,"b":"x"}"#, "`b`: expected int"),
        ("section", r#"{"title":"a","parts":[{"title":1}]}"#, "`parts[0].title`: expected string"),
        ("document", r#"{"kind":"memo"}"#, "`kind`: expected one of invoice, credit-note"),
        ("document", &invoice("2027-01-31", "1"), "it cannot be due before it is issued"),
        ("document", &invoice("2027-02-01", "-1"), "`lines[0].price`: expected at least 0"),
        (
            "document",
            &invoice("2027-02-01", "1.10"),
            r#"{"currency":"EUR","due":"2027-02-01","issued":"2027-02-01","kind":"invoice","lines":[{"count":1,"price":1.10,"sku":"AB-1"}],"taxes":{}}"#,
        ),
    ] {
        let got = conformed(written, json);
        assert!(
            got.starts_with(expected) && (got == expected || expected.contains("expected")),
            "{written} {json}: {got}"
        );
    }
    for hostile in ["1e999999999", "[1e-999999999]", &"[".repeat(100_000)] {
        assert!(Value::from_json(hostile).is_err());
    }
}

#[test]
fn the_schema_says_what_the_type_does() {
    assert_eq!(
        ty("(list line :max-length 2)").json_schema(),
        r#"{"type":"array","items":{"type":"object","properties":{"sku":{"type":"string","pattern":"^[A-Z]{2}-\\d+$"},"count":{"type":"integer","minimum":1},"price":{"type":"number","minimum":0,"description":"At most 2 decimal places."}},"required":["sku","count","price"]},"maxItems":2}"#
    );
    let [tree, union] = ["section", "document"].map(|it| ty(it).json_schema());
    assert!(tree.contains(r##""items":{"$ref":"#/$defs/section"},"default":[]"##), "{tree}");
    assert!(union.contains(r#""properties":{"kind":{"type":"string","enum":["invoice"]},"issued":{"type":"string","format":"date"}"#));
    assert!(union.contains("Rule: it cannot be due before it is issued"));
    assert!(ty("entry").json_schema().contains("$defs"));
}

#[test]
fn a_lists_greatest_length_bounds_the_work_over_it() {
    let program = clean(
        r#"(define-workflow main ((asks (list string :max-length 4))) (:model :name "openai/gpt-6.2-sol")
             (let ((long (filter (lambda (it) (> (length it) 1)) asks)))
               (map (lambda (it) (llm :prompt "Say." it))
                    (if (empty? long) (cast (list string :max-length 2) (list "a")) long))))"#,
    );
    assert_eq!(alc_ir::Bounds::new(&program).of(program.entries[0].function).model_calls, 4);
}

#[test]
fn an_imported_schema_may_hold_itself_in_a_field_that_can_be_left_out() {
    let files =
        Folder(&[("link.json", r##"{"type":"object","properties":{"next":{"$ref":"#"}}}"##)]);
    let source = r#"(import-schema "link.json" :as link) (define-workflow main ((it link)) it)"#;
    let program = crate::compile("main.al", source.as_bytes(), &files).program.unwrap();
    let fits = |json| program.entries[0].input.conform(&Value::from_json(json).unwrap()).is_ok();
    assert!(fits(r#"{"it": {"next": {"next": {}}}}"#) && !fits(r#"{"it": {"next": null}}"#));
}

#[test]
fn an_imported_schema_is_a_type_also_under_a_prefix() {
    let files = Folder(&[
        (
            "lib/o.json",
            r#"{"type":"object","required":["id"],"additionalProperties":false,"properties":{"id":{"type":"integer"},"note":{"type":"string"}}}"#,
        ),
        (
            "lib/shop.al",
            r#"(import-schema "o.json" :as order) (define-type paper (union order (blank))) (define note "constant")
            (define-tool say :input order :output string :effect pure :body (or-else note "none"))
            (define (make id) (cast paper (record (kind 'order) (id id))))"#,
        ),
    ]);
    let compile = |body: &str| {
        let source = format!("(import \"lib/shop.al\" :as shop) (define-workflow main () {body})");
        crate::compile("main.al", source.as_bytes(), &files)
    };
    let value = |body| super::run(&compile(body).program.unwrap(), Value::empty_record()).unwrap();
    assert_eq!(value("(shop/make 1)").to_json(), r#"{"id":1,"kind":"order"}"#);
    assert_eq!(value("(get (cast shop/order (record (id 1))) note)"), Value::Null);
    assert!(report(&compile("(shop/say 1 null)")).contains("needs string"));
    assert!(!compile("(shop/say 1)").program.unwrap().to_bundle().contains("constant"));
}

#[test]
fn what_cannot_hold_is_a_compile_error_that_names_its_cause() {
    let with =
        |params: &str, body: &str| format!("{TYPES} (define-workflow main ({params}) {body})");
    let typed = |ty: &str| format!("(define-type t {ty})");
    for (source, cause) in [
        (typed("(record (next t))"), "no finite value"),
        (typed("(optional t)"), "no finite value"),
        (typed("(record (more (list t :min-length 1)))"), "no finite value"),
        (typed("(union (a (record (x t))))"), "no finite value"),
        ("(define-type a (record (b b))) (define-type b (record (a a)))".into(), "no finite value"),
        (typed("(string :pattern \"(\")"), "unclosed group"),
        (typed("(int :min 2 :max 1)"), "`:min` is above `:max`"),
        (typed("(list int :min-length 2 :max-length 1)"), "`:min-length` is above"),
        (typed("(int :min 0.5)"), "expected int"),
        (typed("(decimal :min 0.001 :scale 2)"), "2 decimal places"),
        (typed("(int :scale 2)"), "ERR_UNKNOWN_KEY"),
        (typed("(record (n (int :min 1) :default 0))"), "at least 1"),
        (typed("(record (d date :default \"2027-02-31\"))"), "a date of the calendar"),
        (typed("(union (a string))"), "is a record"),
        (typed("(union (a (record (kind int))))"), "the union's tag"),
        (typed("(where int (lambda (n) (> n (now))) \"late\")"), "the test of a type"),
        (typed("(where int (lambda ((n t)) #t) \"self\")"), "ERR_UNBOUNDED"),
        (typed("(map string int)"), "`(dict T)`"),
        (typed("(or string int)"), "`(union (case T) …)`"),
        ("(import-schema \"gone.json\" :as t)".into(), "gone.json"),
        (with("(n number) (m money)", "(+ n m)"), "`(round e scale)`"),
        (with("(m money)", "(let ((n number m)) n)"), "`(cast number e)`"),
        (with("", "(cast money -1)"), "at least 0"),
        (with("(d date)", "(< d \"2027-13-01\")"), "a date of the calendar"),
        (with("(d date) (s string)", "(< d s)"), "`(cast date e)`"),
        (with("(s string)", "(matches? s s)"), "must be known when the program is compiled"),
        (with("(d document)", "(get d amount)"), "takes a union apart"),
        (with("(d document)", "(route d (invoice 1))"), "no branch for `credit-note`"),
        (with("(d document)", "(route d (invoice 1) (memo 2) (else 3))"), "`memo`"),
        (with("(l line)", "(descendants l sku)"), "holds itself"),
        (with("", "(update \"k\" (lambda (n) (now)))"), "more than once"),
        ("(define-agent a (:harness (:verify :check length)))".into(), "says what is wrong"),
        (
            "(define-agent a (:harness (:verify :check (lambda (it) (> (now) 1)))))".into(),
            ":reviewer-agent",
        ),
    ] {
        let compilation = compile(&source);
        let text = report(&compilation);
        assert!(compilation.program.is_none() && text.contains(cause), "{cause}:\n{text}");
        assert_eq!(compilation.diagnostics.len(), 1, "{text}");
    }
}

#[test]
fn a_users_own_definitions_come_before_the_built_in_ones() {
    let definitions =
        "(define-type date string) (define (sum a b) (+ a b)) (define (update (d date)) d)
                       (define-macro (twice x) (sum x x))";
    assert_eq!(
        outcome(definitions, "(pair (update \"x\") (twice 2))"),
        "(tuple string int) [\"x\",4]"
    );
}
