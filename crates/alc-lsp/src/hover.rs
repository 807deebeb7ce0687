//! What a name or a key is: its type, its bound, or its line of the manual.

use alc_check::editor::{Mention, built_in_names};
use alc_ir::{Bounds, Program};
use lsp_types::{Hover, HoverContents, MarkupContent, MarkupKind};

use crate::analysis::Analysis;
use crate::completion::keys_at;

fn bound(program: &Program, name: &str) -> Option<String> {
    // An agent's outermost wrapper is the last function of its name.
    let last = || program.functions.iter().rposition(|function| function.name == name);
    let entry = program.entry(name);
    let function =
        entry.map(|entry| entry.function).or_else(|| Some(alc_ir::FnId(last()? as u32)))?;
    let budget = entry.and_then(|entry| entry.harness).map(|harness| program[harness].budget);
    let bound = Bounds::new(program).of(function).within(budget.unwrap_or_default());
    let price = bound.usd.map_or("a price that is unknown".to_owned(), |usd| usd.to_string());
    let unattended = alc_ir::unattended(program, function, &[], &[]);
    let damage = unattended.iter().map(|it| format!("\n\nWith nobody asked, `{}`: {it}.", it.tool));
    (bound.model_calls > 0 || bound.tool_calls > 0).then(|| {
        format!(
            "At most {} model calls, {} tool calls, {} input and {} output tokens, and {price}.",
            bound.model_calls, bound.tool_calls, bound.input_tokens, bound.output_tokens
        ) + &String::from_iter(damage)
    })
}

pub(crate) fn hover(analysis: &Analysis, offset: usize) -> Option<Hover> {
    let (at, text) = if let Some(mention) = analysis.mention_at(offset) {
        let (name, all) = (analysis.sources().slice(mention.at), analysis.document.mentions());
        let same = all.iter().filter(|other| other.defined == mention.defined);
        let ty = [mention].into_iter().chain(same).find_map(Mention::ty);
        let definitions = analysis.definitions(mention.defined.file);
        let is_global = definitions
            .iter()
            .any(|one| (one.name_at.start..one.name_at.end).contains(&mention.defined.start));
        let program = analysis.document.program().filter(|_| is_global);
        let full = format!("{}{name}", analysis.document.prefix_of(mention.defined.file));
        let bound = program.and_then(|program| bound(program, &full)).unwrap_or_default();
        (
            mention.at,
            format!(
                "```al\n{name}{}\n```\n{bound}",
                ty.map(|ty| format!(" : {ty}")).unwrap_or_default()
            ),
        )
    } else {
        let at = analysis.word_at(offset);
        let word = analysis.sources().slice(at);
        let (keys, _) = keys_at(analysis.text(), at.start as usize)?;
        let mut known = keys.into_iter().chain(built_in_names());
        (at, known.find(|known| known.text == word.trim_start_matches('#'))?.doc)
    };
    let contents = MarkupContent { kind: MarkupKind::Markdown, value: text.trim_end().to_owned() };
    Some(Hover { contents: HoverContents::Markup(contents), range: Some(analysis.range(at)) })
}
