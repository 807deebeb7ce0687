use serde_json::{Value, json};

use super::*;

const SOURCE: &str = r#"(define-eval e :dataset "none.csv"
  :case ((item-name string) (price number) (in-stock bool) (size (optional (enum small large))))
  :run item-name :score (lambda (answer) #t))"#;

fn read(name: &str, content: impl AsRef<[u8]>) -> Output {
    let project = Project::new(SOURCE);
    eval(project.write(name, content), &["--dataset", name, "--store", "memory"])
}

#[test]
fn data_sets_as_spreadsheets_save_them_give_the_same_cases() {
    let expected = json!([
        {"item-name": "茶, \"green\"\nloose", "price": 1.5, "in-stock": true, "size": "small"},
        {"item-name": "007", "price": 20.0, "in-stock": false, "size": null},
    ]);
    let tea = "\"茶, \"\"green\"\"\nloose\"";
    let plain = format!("item-name,price,in-stock,size\n{tea},1.5,true,small\n007,20,false,\n");
    let excel = format!(
        "\u{feff}sep=;\nStock list;;;\n;;;\nItem Name; Price;IN_STOCK;size;\n{tea};1,5;TRUE;Small;\n\n007;20;FALSE\n;;;;\n"
    );
    let tabs =
        format!("\u{feff}item-name\tprice\tin-stock\tsize\n{tea}\t1.5\tyes\tsmall\n007\t2e1\tno\t");
    let lines = format!("\u{feff}{}\r\n\r\n{}", expected[0], expected[1]);
    for (name, content) in [
        ("a.csv", plain.into_bytes()),
        ("b.CSV", excel.replace('\n', "\r\n").into_bytes()),
        ("c.tsv", tabs.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("d.jsonl", lines.into_bytes()),
        ("e.json", format!("{expected:#}").into_bytes()),
    ] {
        let report = read(name, content).exits(0).json();
        let results = report["programs"][0]["results"].as_array().unwrap().iter();
        let mut cases: Value = results.map(|result| result["case"].clone()).collect();
        cases[1]["price"] = cases[1]["price"].as_f64().into();
        assert_eq!(cases, expected, "{name}");
    }
}

#[test]
fn a_number_is_read_however_its_digits_are_grouped() {
    let rows = ["1,200.25", "1.200,25", "1\u{a0}200,25", "1200,25", "1,200,000", "0,125", "1.125"];
    let rows: String = rows.map(|price| format!("x,\"{price}\",yes\n")).concat();
    let report = read("a.csv", format!("item-name,price,in-stock\n{rows}")).exits(0).json();
    let results = report["programs"][0]["results"].as_array().unwrap().iter();
    let prices: Vec<f64> = results.map(|one| one["case"]["price"].as_f64().unwrap()).collect();
    assert_eq!(prices, [1200.25, 1200.25, 1200.25, 1200.25, 1_200_000.0, 0.125, 1.125]);
}

#[test]
fn full_width_digits_are_digits() {
    let report = read("a.csv", "item-name,price,in-stock\nx,－１２．５,yes").exits(0).json();
    assert_eq!(report["programs"][0]["results"][0]["case"]["price"], -12.5);
}

#[test]
fn a_row_of_totals_is_not_taken_for_a_case() {
    let ending = |row: &str| read("a.csv", format!("item-name,price,in-stock\nx,2,yes\n{row}\n"));
    for row in ["Total,2,1", "Grand total:,2,1", "合计,2,1"] {
        ending(row).exits(2).says("line 3: it looks like a row of totals");
    }
    ending("Total,2,yes").exits(0);
}

#[test]
fn each_bad_row_is_named_by_its_line() {
    let csv = "item-name,price,in-stock\r\n\"two\r\nlines\",1,yes\r\n\r\nx,cheap,yes\r\nx,\"1,200\",yes\r\nx,1,maybe\r\nx,1,yes,more\r\n\"x,1,yes\r\n";
    read("a.csv", csv)
        .exits(2)
        .says("line 5: `price` is `cheap`")
        .says("line 6: `price` is `1,200`, which can be read two ways")
        .says("line 7: ")
        .says("line 8: it has 4 cells")
        .says("line 9: a quote is never closed");
    read("a.jsonl", "\n{\"price\": 1}\n[1]\n{")
        .exits(2)
        .says("line 2: ")
        .says("line 3: it is not a JSON object")
        .says("line 4: it is not JSON");
    read("a.csv", "item-name,in-stock\nx,yes").exits(2).says("no column `price`");
    read("a.csv", "item-name,price,in-stock\n").exits(2).says("has no cases");
    read("a.csv", b"item-name,price,in-stock\ncaf\xe9,1,yes").exits(2).says("not UTF-8");
}
