//! Cells of decimals, dates, defaults and unions.

use crate::support::Project;

/// Each row's line of the output, when the program gives its input back.
fn lines(fields: &str, table: &str) -> Vec<String> {
    let project = Project::new(&format!("(define-workflow main ({fields}) x)"));
    project.write("rows.csv", table);
    let ran = project.alc(&["batch", "agent.al", "--inputs", "rows.csv", "--out", "out.jsonl"]);
    let lines = Vec::from_iter(project.read("out.jsonl").lines().map(str::to_owned));
    assert!(!lines.is_empty(), "{ran:?}");
    lines
}

#[track_caller]
fn check(ty: &str, read: &[(&str, &str)], refused: &[(&str, &str)]) {
    let cells = read.iter().chain(refused).map(|(cell, _)| format!("\"{cell}\",a\n"));
    let lines = lines(&format!("(x {ty})"), &format!("x,note\n{}", String::from_iter(cells)));
    let wanted = read.iter().map(|(_, value)| format!(r#""final_answer":{value},"#));
    let wanted = Vec::from_iter(wanted.chain(refused.iter().map(|it| it.1.to_owned())));
    assert_eq!(lines.len(), wanted.len());
    for (line, wanted) in lines.iter().zip(wanted) {
        assert!(line.contains(&wanted), "no {wanted} in {line}");
    }
}

#[test]
fn a_decimal_keeps_its_digits_however_it_is_formatted() {
    let read = [
        ("19.90", "19.90"),
        ("1.250,00 €", "1250.00"),
        ("-€1,250.10", "-1250.10"),
        ("(12.50)", "-12.50"),
        ("12,50-", "-12.50"),
        ("12345678901234567890.12", "12345678901234567890.12"),
        ("", "5"),
    ];
    let refused = [
        ("1,250", "two ways"),
        ("$3", "in $ here and in € above"),
        ("0.1234", "2 decimal places"),
        ("5%", "not a number"),
    ];
    check("(decimal :scale 2) :default 5", &read, &refused);
}

#[test]
fn a_date_is_read_unless_it_could_be_another() {
    let spellings = [
        "2027-02-28",
        "2027/2/28",
        "28.02.2027",
        "28/02/2027",
        "2/28/2027",
        "28-Feb-2027",
        "February 28, 2027",
        "2027年2月28日",
        "2027-02-28 00:00:00",
    ];
    let refused = [
        ("03/04/2027", "either the day or the month"),
        ("28/02/27", "century"),
        ("46446", "count of days"),
        ("31.02.2027", "not a day of the calendar"),
        ("2027-02-28 09:30", "time of day"),
    ];
    check("date", &spellings.map(|cell| (cell, r#""2027-02-28""#)), &refused);
}

#[test]
fn a_time_needs_its_offset() {
    let read = [
        ("2027-02-28 9:30 +0100", r#""2027-02-28T09:30:00+01:00""#),
        ("2027-02-28 09:30:05 UTC", r#""2027-02-28T09:30:05Z""#),
    ];
    check("datetime", &read, &[("2027-02-28 09:30", "no offset")]);
}

#[test]
fn a_row_of_a_union_is_read_as_the_case_that_it_names() {
    let project = Project::new(
        r#"(define-type doc (union (bill (record (total decimal))) (memo (record (total string) (day date)))))
           (define-agent main :input doc)"#,
    );
    project.write("rows.csv", "kind;total;day\nBill;1,50;\nmemo;1,50;28.02.2027\n");
    project.write("script.json", r#"[{"text": "Filed."}]"#);
    project
        .alc(&[
            "batch",
            "agent.al",
            "--inputs",
            "rows.csv",
            "--out",
            "out.jsonl",
            "--script",
            "script.json",
        ])
        .exits(0);
    let out = project.read("out.jsonl");
    assert!(out.contains(r#"{"kind":"bill","total":1.50}"#), "{out}");
    assert!(out.contains(r#"{"day":"2027-02-28","kind":"memo","total":"1,50"}"#), "{out}");
}
