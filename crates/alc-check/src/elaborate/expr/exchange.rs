//! What branches and programs exchange: channels, shared memory, indexes and remote agents.
//!
//! The type of a channel or a memory names the node that made it, so the rules know which is meant.

use std::rc::Rc;

use alc_ir::{ContextTool, Expr, ExprId, Prim, Tool};

use super::{Callable, Site};
use crate::elaborate::checker::Checker;
use crate::elaborate::env::Env;
use crate::tree::{ExprRef, Exprs, Keys, Setting, TypeExpr};
use crate::types::{Ty, Typed};

impl<'a> Checker<'a> {
    /// The node, and the type of what it carries.
    fn channel_at(&mut self, channel: ExprRef<'a>, env: &Env<'a>) -> Option<(ExprId, Ty)> {
        let typed = self.infer(channel, env);
        match &typed.ty {
            Ty::Channel(item, _) => Some((typed.id, (**item).clone())),
            _ => self.wrong_kind(&typed, "a channel"),
        }
    }

    /// Calls a tool whose one argument is text.
    fn call_with_text(&mut self, tool: Tool, text: ExprId, site: &Site<'a, '_>) -> Typed {
        let tool = Callable::Declared(self.ready_made(tool, site.span));
        self.apply_to(&tool, [Typed { id: text, ty: Ty::String, from: None }], site.span, None)
    }
}

pub(super) fn channel<'a>(
    c: &mut Checker<'a>,
    ty: &'a TypeExpr<'a>,
    keys: &Keys<'a>,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let item = Rc::new(c.ty(ty));
    let capacity = c.read(keys, "capacity", |c, datum| c.whole(datum, site.env, 1));
    let ty = Ty::Channel(item, c.next_id());
    Some(c.typed(Expr::Channel { capacity: capacity.unwrap_or(1) }, ty, site.span))
}

pub(super) fn send<'a>(
    c: &mut Checker<'a>,
    channel: ExprRef<'a>,
    value: ExprRef<'a>,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let (channel, item) = c.channel_at(channel, site.env)?;
    let value = c.check(value, site.env, &item);
    Some(c.typed(Expr::Send { channel, value }, Ty::Null, site.span))
}

pub(super) fn receive<'a>(
    c: &mut Checker<'a>,
    channel: ExprRef<'a>,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let (channel, item) = c.channel_at(channel, site.env)?;
    Some(c.typed(Expr::Receive(channel), item, site.span))
}

pub(super) fn shared_memory<'a>(
    c: &mut Checker<'a>,
    ty: Option<&'a TypeExpr<'a>>,
    keys: &Keys<'a>,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let item = Rc::new(ty.map_or(Ty::Any, |ty| c.ty(ty)));
    let append_only = c.read(keys, "append-only", Checker::flag) == Some(true);
    let ty = Ty::Memory(item, c.next_id());
    Some(c.typed(Expr::SharedMemory { append_only }, ty, site.span))
}

pub(super) fn retrieve<'a>(
    c: &mut Checker<'a>,
    index: &'a Setting<'a>,
    query: ExprRef<'a>,
    keys: &Keys<'a>,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let tool = c.retriever(index, keys, site.env);
    let query = c.check(query, site.env, &Ty::String);
    Some(c.call_with_text(tool?, query, &site))
}

pub(super) fn save_skill<'a>(
    c: &mut Checker<'a>,
    folder: &'a Setting<'a>,
    args: Exprs<'a>,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let path = c.word_in(folder, site.env)?;
    let tool = ContextTool::SaveSkill(c.seen_from_main(&path, folder)).tool();
    let tool = Callable::Declared(c.ready_made(tool, site.span));
    let args: Vec<Typed> = args.iter().map(|arg| c.infer(arg, site.env)).collect();
    Some(c.apply_to(&tool, args, site.span, None))
}

pub(super) fn a2a<'a>(
    c: &mut Checker<'a>,
    url: &'a Setting<'a>,
    input: ExprRef<'a>,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let tool = c.remote(url, site.env);
    let args = vec![c.check(input, site.env, &Ty::Any)];
    let text = c.emit(Expr::prim(Prim::Concat, args), Ty::String, site.span);
    Some(c.call_with_text(tool?, text, &site))
}

pub(super) fn description_of<'a>(
    c: &mut Checker<'a>,
    function: ExprRef<'a>,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let description = match c.callable(function, site.env) {
        Callable::Declared(signature) | Callable::Next(signature) => signature.description.clone(),
        _ => String::new(),
    };
    Some(c.typed(Expr::Const(description.into()), Ty::String, site.span))
}
