use super::tree;
use crate::{Diagnostic, Expansion, Span, render_json, render_text};

#[test]
fn labels_line_up_under_chinese_text_and_tabs() {
    let (sources, tree) = tree("(中文\tbash)\n\n(gate)");
    let diagnostic = Diagnostic::new(
        crate::Code::Foreign("ERR_X"),
        tree.data[0].as_list().unwrap()[1].span,
        "no gate",
    )
    .label("this")
    .related(tree.data[1].span, "not here")
    .hint("add one");
    let expected = "\
error[ERR_X]: no gate
   ╭─[ a.al:1:5 ]
 1 │ (中文 bash)
   │       ──┬─
   │         ╰─── this
 3 │ (gate)
   │ ───┬──
   │    ╰──── not here
   │ Help: add one
───╯
";
    assert_eq!(render_text(&sources, &[diagnostic], false), expected);
}

#[test]
fn a_huge_line_is_clipped_and_keeps_its_column() {
    let (sources, tree) = tree(&format!("{0}#x {0}", "字 ".repeat(50_000)));
    let text = render_text(&sources, &tree.diagnostics, false);
    assert!(text.contains("a.al:1:100001") && text.len() < 2000, "{text}");
}

#[test]
fn json_counts_characters_and_names_the_macro_at_the_users_line() {
    let (mut sources, tree) = tree("(模板)\n (用 1)");
    let expansion =
        sources.add_expansion(Expansion { name: "用".into(), call: tree.data[1].span });
    let diagnostic = Diagnostic::new(
        crate::Code::Foreign("WARN_X"),
        Span { expansion, ..tree.data[0].span },
        "bad",
    );
    let json: serde_json::Value =
        serde_json::from_str(&render_json(&sources, &[diagnostic])).unwrap();
    let place = |line, column, position, span| serde_json::json!({"source": "a.al", "line": line, "column": column, "position": position, "span": span});
    let expected = serde_json::json!([{
        "schema_version": "1", "code": "WARN_X", "severity": "warning",
        "message": "bad (in the expansion of `用`)", "agent_name": null,
        "srcloc": place(2, 2, 6, 5), "hints": [], "fixes": [],
        "related": [{"message": "the macro wrote this", "srcloc": place(1, 1, 0, 4)}],
    }]);
    assert_eq!(json, expected);
    assert_eq!(render_json(&sources, &[]), "[]");
}
