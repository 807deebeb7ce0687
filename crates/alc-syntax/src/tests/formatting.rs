use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{data, tree};
use crate::{FileId, format};

fn formatted(text: &str) -> String {
    format(&tree(text).0, FileId(0)).unwrap_or_else(|errors| panic!("{text}: {errors:?}"))
}

/// Each comment, without its white space, which within a `#;` may change.
fn comments(text: &str) -> Vec<String> {
    let (sources, tree) = tree(text);
    let solid = |span| sources.slice(span).replace(char::is_whitespace, "");
    tree.comments.iter().map(|comment| solid(comment.span)).collect()
}

/// Valid source, with any white space and comments between its tokens.
fn source() -> impl Strategy<Value = String> {
    let gap = || {
        let gaps = [
            " ",
            "  ",
            "\n",
            "\r\n",
            "\t",
            "\n\n\n ",
            "\u{3000}",
            " ; c ) \n",
            " #| a\n b |# ",
            " #;x ",
            " #; (y\n z) ",
        ];
        prop::collection::vec(prop::sample::select(gaps.to_vec()), 1..3)
            .prop_map(|all| all.concat())
    };
    let atoms = ["a", "let", "名字", ":key", "#:k", "1", "#t", "\"s ;\n  t\"", "#<<E\n  (x\nE\n"];
    let atom = prop::sample::select(atoms.to_vec()).prop_map(str::to_owned);
    let datum = atom.prop_recursive(4, 40, 6, move |inner| {
        let items = prop::collection::vec((inner.clone(), gap()), 0..6)
            .prop_map(|items| items.into_iter().map(|(item, gap)| item + &gap).collect::<String>());
        prop_oneof![
            4 => (gap(), items.clone()).prop_map(|(gap, items)| format!("({gap}{items})")),
            1 => items.prop_map(|items| format!("[{items}]")),
            1 => (gap(), inner.clone()).prop_map(|(gap, quoted)| format!("'{gap}{quoted}")),
            1 => (inner, gap()).prop_map(|(key, gap)| format!("#hash(({key}{gap}. v){gap})")),
        ]
    });
    prop::collection::vec((gap(), datum), 0..4)
        .prop_map(|all| all.into_iter().map(|(a, b)| a + &b).collect())
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 1000, ..Config::default() })]

    #[test]
    fn formatting_keeps_the_meaning_and_every_comment_and_doing_it_again_changes_nothing(text in source()) {
        let once = formatted(&text);
        prop_assert_eq!(data(&once), data(&text));
        prop_assert_eq!(comments(&once), comments(&text));
        prop_assert_eq!(formatted(&once), once);
    }
}

#[test]
fn bodies_are_indented_and_arguments_and_keys_line_up() {
    let tidy = r#"(define-agent 助手 :output bool   ; why
  (:model :provider "a"
          ; which
          :name "b" :price (:input 1
                            :output 2))
  (:harness :max-turns 3
    (:constrain :allow (x))))

(let ((a 1)
      (b 2))
  (助手 a
        b))
"#;
    let messy =
        tidy.lines().map(str::trim).collect::<Vec<_>>().join("\n\t").replace("(x))", "( x\n) )");
    assert_eq!(formatted(&format!("\u{feff}\n\n{messy}\n\n")), tidy);
}
