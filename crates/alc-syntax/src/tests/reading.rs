use super::{data, tree};
use crate::{CommentKind, Kind, MAX_FILE_BYTES, Sources};

/// Each error, as `line:column message`.
fn errors(text: &str) -> Vec<String> {
    let (sources, tree) = tree(text);
    let describe = |diagnostic: &crate::Diagnostic| {
        let at = sources.position(diagnostic.primary.span);
        format!("{}:{} {}", at.line, at.column, diagnostic.message)
    };
    tree.diagnostics.iter().map(describe).collect()
}

#[test]
fn every_literal_reads() {
    assert_eq!(
        data(
            "#lang agentlisp\n[a #:max_turns 1e-5 -3 .5 1.5s 90d #true #f 'x #hash((k . v)) (a . b)]"
        ),
        "(a :max-turns 1e-5 -3 0.5 1500ms 90d #t #f 'x #hash((k . v)) (a . b))"
    );
    assert_eq!(data(r#""a\n\u4e2d\ud83d\ude00\u{41}\x42\\""#), r#""a\n中😀AB\\""#);
}

#[test]
fn words_that_only_resemble_numbers_are_symbols() {
    let (_, tree) = tree("=> 5/5min cost>100USD 5%-ile c=2.0 ... + - inf nan 1infs 修复 a#b 1.2.3");
    assert_eq!(tree.data.len(), 14);
    assert!(tree.data.iter().all(|datum| matches!(datum.kind, Kind::Symbol(_))), "{tree:?}");
}

#[test]
fn comments_are_kept_beside_the_data() {
    let text = "; one\n(a #| two #| nested |# |# #;#;(b) c d #;e)";
    assert_eq!(data(text), "(a d)");
    let kinds: Vec<_> = tree(text).1.comments.iter().map(|comment| comment.kind).collect();
    assert_eq!(kinds[..3], [CommentKind::Line, CommentKind::Block, CommentKind::Datum]);
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let text = "(a \"one\ntwo\" #<<EOF\nthree \"\n EOF\n\nEOF\n)";
    assert_eq!(data(text), r#"(a "one\ntwo" "three \"\n EOF\n")"#);
    assert_eq!(data(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), data(text));
}

#[test]
fn one_run_reports_every_independent_error() {
    assert_eq!(
        errors("(a\n  (b \"\\q\")\n(c #bad)\n(d]\n(e ')\n(f 99999999999999999999\n"),
        [
            "1:1 this `(` is never closed",
            "2:7 `\\q` is not a valid escape",
            "3:4 after `#` comes `t`, `f`, `true`, `false`, `:key` or `hash(`",
            "4:3 `]` cannot close `(`",
            "5:5 `'` and `#;` each need a datum after them",
            "6:1 this `(` is never closed",
            "6:4 this integer is too large",
        ]
    );
}

#[test]
fn a_bracket_that_closes_nothing_is_reported() {
    assert_eq!(errors("(a))\n(b)"), ["1:4 this `)` closes nothing"]);
}

#[test]
fn the_indentation_points_to_the_list_that_was_left_open() {
    let (sources, tree) = tree("(agent a\n  (:model \"m\"\n  (:tools x))\n");
    assert_eq!(sources.position(tree.diagnostics[0].related[0].span).line, 2);
}

#[test]
fn a_missing_quote_is_reported_at_its_own_string() {
    assert_eq!(errors("(a \"one)\n(b \"two\")\n(c \"three\")"), ["1:4 this string never ends"]);
}

#[test]
fn look_alikes_are_named() {
    assert_eq!(
        errors("（a “two words” ：k\u{200b})"),
        [
            "1:1 `（` is a full-width bracket (U+FF08), which is not syntax",
            "1:4 `“` is a curly quote (U+201C), which is not syntax",
            "1:16 `：` is a full-width colon (U+FF1A), which is not syntax",
            "1:18 U+200B is an invisible character",
        ]
    );
    assert_eq!(data("\"“（fine）”\" ; “fine”"), "\"“（fine）”\"");
}

#[test]
fn nesting_is_limited_through_lists_quotes_and_datum_comments() {
    data(&format!("{}{}", "(".repeat(256), ")".repeat(256)));
    data(&"'a #;b ".repeat(1000));
    for opener in ["(", "'", "#;", "#hash(", "'#;"] {
        let (_, tree) = tree(&format!("{}x", opener.repeat(257)));
        let codes: Vec<_> =
            tree.diagnostics.iter().map(|diagnostic| diagnostic.code.name()).collect();
        assert_eq!(codes, ["ERR_LIMIT_EXCEEDED"], "{opener}");
    }
}

#[test]
fn a_flood_of_errors_is_capped() {
    for junk in [")", "\0", ". ", "#x ", "(a\n"] {
        assert!((1..=100).contains(&errors(&junk.repeat(10_000)).len()), "{junk}");
    }
}

#[test]
fn bytes_that_are_not_source_get_a_code_and_a_place() {
    let mut sources = Sources::default();
    let invalid = sources.decode("a.al", b"(a\n  \xd6\xd0)").unwrap_err();
    let at = sources.position(invalid.primary.span);
    assert_eq!((invalid.code.name(), at.line, at.column), ("ERR_SYNTAX", 2, 3));
    for utf16 in [&b"\xff\xfe(\0"[..], b"(\0a\0"] {
        assert!(sources.decode("a.al", utf16).unwrap_err().message.contains("UTF-16"));
    }
    let huge = vec![b' '; MAX_FILE_BYTES + 1];
    assert_eq!(sources.decode("a.al", &huge).unwrap_err().code, crate::Code::LimitExceeded);
}

#[test]
fn a_position_counts_the_lines_and_characters_before_it() {
    let text = "é\n".repeat(40) + &"字 a".repeat(60) + "\n\nend";
    let mut sources = crate::Sources::default();
    sources.add("a.al", text.as_str());
    for at in (0..=text.len()).filter(|at| text.is_char_boundary(*at)) {
        let (before, span) = (&text[..at], crate::Span { start: at as u32, ..Default::default() });
        let column = before.rsplit('\n').next().unwrap().chars().count() + 1;
        let expected = [before.matches('\n').count() + 1, column, before.chars().count()];
        let found = sources.position(span);
        assert_eq!([found.line, found.column, found.offset], expected.map(|it| it as u32));
    }
}
