use logos::Logos;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{data, tree};
use crate::lexer::Token;
use crate::{Datum, Kind, Sources, Span, print, read, render_json, render_text};

/// Pieces of syntax in any order, which reach far more of the parser than random bytes do.
fn soup() -> impl Strategy<Value = String> {
    let pieces = [
        "(",
        ")",
        "[",
        "]",
        "'",
        "#;",
        " . ",
        " ",
        "\n",
        "\r\n",
        "\t",
        "\"",
        "\\",
        "\\u",
        "#|",
        "|#",
        "#<<E\n",
        "\nE\n",
        "#hash(",
        "#",
        ":",
        "#:k",
        "a",
        "中",
        "1",
        "e",
        "s",
        ";",
        "“",
        "”",
        "（",
        "\u{2028}",
        "\u{feff}",
        "\0",
        "#lang x\n",
    ];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..30).prop_map(|all| all.concat())
}

fn datum() -> impl Strategy<Value = Datum> {
    let at_nowhere = |kind| Datum { kind, span: Span::default() };
    let word = prop::sample::select(vec!["a", "名字", "=>", "...", ":key", "#t", "5/5min"]);
    let leaf = prop_oneof![
        word.prop_map(|word| tree(word).1.data[0].kind.clone()),
        any::<String>().prop_map(|text| Kind::Str(format!("{text}\r\n\u{1}").into())),
        any::<i64>().prop_map(Kind::Int),
        prop::num::f64::NORMAL.prop_map(Kind::Number),
        (0..1u64 << 40).prop_map(Kind::Duration),
    ];
    leaf.prop_map(at_nowhere).prop_recursive(4, 40, 6, move |inner| {
        let pair = (inner.clone(), inner.clone());
        prop_oneof![
            3 => prop::collection::vec(inner.clone(), 0..6).prop_map(|items| Kind::List(items.into())),
            1 => prop::collection::vec(pair.clone(), 0..3).prop_map(|items| Kind::Hash(items.into())),
            1 => pair.prop_map(|pair| Kind::Pair(pair.into())),
            1 => inner.prop_map(|quoted| Kind::Quote(quoted.into())),
        ]
        .prop_map(at_nowhere)
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 1000, ..Config::default() })]

    #[test]
    fn the_lexer_loses_only_white_space(text in soup()) {
        let mut end = 0;
        for (_, span) in Token::lexer(&text).spanned() {
            prop_assert!(text[end..span.start].trim().is_empty());
            end = span.end;
        }
        prop_assert!(text[end..].trim().is_empty());
    }

    #[test]
    fn any_text_reads_cleanly_or_gets_an_error_that_renders(text in soup()) {
        let (sources, tree) = tree(&text);
        let shown = render_text(&sources, &tree.diagnostics, false);
        prop_assert_eq!(shown.matches("\n───╯").count() + shown.matches("\n────╯").count(), tree.diagnostics.len());
        prop_assert!(render_json(&sources, &tree.diagnostics).starts_with('['));
        if tree.diagnostics.is_empty() {
            prop_assert_eq!(data(&print(&tree.data)), data(&text));
        }
    }

    #[test]
    fn any_bytes_are_read_or_refused(bytes in prop::collection::vec(any::<u8>(), 0..12)) {
        let mut sources = Sources::default();
        let diagnostics = match sources.decode("a.al", &bytes) {
            Ok(file) => read(&sources, file).diagnostics,
            Err(diagnostic) => vec![*diagnostic],
        };
        prop_assert_eq!(render_text(&sources, &diagnostics, true).is_empty(), diagnostics.is_empty());
    }

    #[test]
    fn printed_data_reads_back_the_same(datum in datum()) {
        prop_assert_eq!(data(&print(std::slice::from_ref(&datum))), datum.to_string());
    }
}
