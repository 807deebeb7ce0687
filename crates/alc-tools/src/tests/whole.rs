//! A model is told what it does not get. A program gets all of it, or an error.

use alc_ports::Code;

use super::*;

fn utf_16(text: &str) -> Vec<u8> {
    "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}

const LATIN_1: &[u8] = b"un caf\xe9 noir\n";

#[tokio::test]
async fn a_byte_order_mark_decides_the_encoding() {
    let mut bench = Bench::new();
    bench.put("a.txt", utf_16("un\r\ncafé 字\r\n"));
    for for_model in [true, false] {
        bench.for_model = for_model;
        let second = bench.ok("read-file", json!({"path": "a.txt", "offset": 2})).await;
        assert_eq!(second, "café 字\n".into());
        assert_eq!(bench.ok("grep", json!({"pattern": "字"})).await, "a.txt:2:café 字".into());
    }
}

#[tokio::test]
async fn other_encodings_are_never_garbled_in_silence() {
    let mut bench = Bench::new();
    bench.put("a.txt", LATIN_1);
    let calls = [
        ("read-file", json!({"path": "a.txt"})),
        ("grep", json!({"pattern": "noir"})),
        ("bash", json!({"command": "cat a.txt"})),
    ];
    for (tool, args) in calls {
        bench.for_model = true;
        let shown = bench.ok(tool, args.clone()).await.to_text();
        assert!(shown.contains("noir") && shown.contains("not UTF-8"), "{shown}");
        bench.for_model = false;
        assert!(bench.err(tool, args).await.message.contains("not UTF-8"));
    }
}

#[tokio::test]
async fn a_model_hears_of_the_files_that_grep_passed_over() {
    let bench = Bench::new();
    bench.put("export.csv", &utf_16("noir")[2..]);
    let shown = bench.ok("grep", json!({"pattern": "noir"})).await.to_text();
    assert!(shown.contains("not searched") && shown.contains("export.csv"), "{shown}");
}

#[tokio::test]
async fn a_match_in_a_long_line_is_shown_with_the_text_around_it() {
    let mut bench = Bench::new();
    let line = format!("{} needle {}", "a".repeat(1500), "b".repeat(1500));
    bench.put("min.js", &line);
    let shown = bench.ok("grep", json!({"pattern": "needle"})).await.to_text();
    assert!(shown.contains("aaa needle bbb") && shown.len() < 500, "{shown}");
    bench.for_model = false;
    let whole = bench.ok("grep", json!({"pattern": "needle"})).await;
    assert_eq!(whole, format!("min.js:1:{line}").into());
}

#[tokio::test]
async fn a_result_that_is_too_large_for_a_program_is_an_error() {
    let mut bench = Bench::new();
    bench.for_model = false;
    (0..400).for_each(|n| bench.put(&format!("many/file-number-{n}"), "line\n"));
    bench.put("long.txt", "line\n".repeat(1000));
    for (tool, args) in [
        ("read-file", json!({"path": "long.txt"})),
        ("grep", json!({"pattern": "line"})),
        ("list-files", json!({})),
        ("bash", json!({"command": "cat long.txt"})),
    ] {
        assert_eq!(bench.err(tool, args).await.code, Code::ValueTooLarge, "{tool}");
    }
    let own = bench.call(&command(&["cat", "long.txt"], Type::String), json!({})).await;
    assert_eq!(known(own).code, Code::ValueTooLarge);
}
