//! `(inner f input)`: runs `f` in the agent's place, within the wrappers that follow this one. A
//! guard that is declared after a router thus checks the router's workers too.

use alc_syntax::Datum;

use crate::expand::code::{Code, any_part, items};
use crate::expand::context::Context;

/// Binds the symbol `inner` in each of the agent's wrappers that uses it.
pub(super) fn define(cx: &mut Context, agent: &mut [Datum], inner: &Datum) {
    let mut within: Vec<Datum> = Vec::new();
    for block in agent.iter_mut().rev() {
        let Some(("wrap", [wrapper])) = block.as_block() else { continue };
        if any_part(wrapper, &mut |part| part.as_symbol() == inner.as_symbol()) {
            // Each use copies the wrappers within, so a long row of them could double many times.
            let copied: Option<usize> = within.iter().map(|one| cx.weigh(one, block.span)).sum();
            if !copied.is_some_and(|nodes| cx.spend_nodes(nodes, block.span)) {
                return;
            }
            let code = cx.code(block);
            let (f, x) = (code.symbol("f"), code.symbol("x"));
            let lambda = |parameters: &[&Datum], body| {
                code.form("lambda", [code.list(parameters.iter().copied().cloned()), body])
            };
            let nested = within.iter().fold(code.list([f.clone(), x.clone()]), |body, wrapper| {
                code.list([wrapper.clone(), lambda(&[&x], body), x.clone()])
            });
            let call = code.list([wrapper.clone(), f.clone(), x.clone()]);
            let bound = code.bind([[inner.clone(), lambda(&[&f, &x], nested)]], call);
            *block = Code::at(block).block("wrap", [lambda(&[&f, &x], bound)]);
        }
        within.push(items(block)[1].clone());
    }
}
