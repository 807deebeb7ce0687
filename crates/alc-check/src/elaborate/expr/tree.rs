//! `descendants`, which walks a tree in a language with no recursion.

use alc_ir::{Expr, Prim};
use alc_syntax::Datum;

use super::Site;
use crate::elaborate::checker::Checker;
use crate::tree::ExprRef;
use crate::types::{MAX_DEPTH, Ty, Typed};

/// What a node's field holds, and within how many lists and dicts. All cases that have it must agree.
fn children<'t>(node: &'t Ty, field: &str) -> Option<(&'t Ty, usize)> {
    if let Ty::Union(union) = node.bare() {
        let holders = union.cases.iter().filter(|case| case.1.field(field).is_some());
        let mut found = holders.map(|case| children(&case.1, field));
        return found.next()?.filter(|first| found.all(|other| other == Some(*first)));
    }
    let inward = |ty: &&'t Ty| match ty.bare() {
        Ty::List(item) | Ty::Map(item) => Some(item.present()),
        _ => None,
    };
    let layers = std::iter::successors(Some(node.field(field)?.ty.present()), inward);
    layers.zip(0..MAX_DEPTH).last()
}

pub(super) fn descendants<'a>(
    c: &mut Checker<'a>,
    root: ExprRef<'a>,
    field: &'a Datum,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let (root, name) = (c.infer(root, site.env), c.name(field)?);
    let found = children(&root.ty, name).filter(|below| children(below.0, name) == Some(*below));
    let Some((node, layers)) = found.map(|(node, layers)| (node.clone(), layers as i64)) else {
        return c.wrong_kind(&root, &format!("a type that holds itself in its field `{name}`"));
    };
    let args =
        vec![c.coerce(root, &node), c.literal(name, field.span), c.literal(layers, field.span)];
    Some(c.typed(Expr::prim(Prim::Descendants, args), Ty::list(node), site.span))
}
