//! What branches and programs exchange: channels, shared memory, indexes and remote agents.
//!
//! The type of a channel or a memory names the node that made it, so the rules know which is meant.

use std::rc::Rc;

use alc_ir::{ContextTool, Expr, ExprId, Prim, Tool};

use super::constructs::Site;
use super::{Callable, Typed};
use crate::checker::Checker;
use crate::types::Ty;

impl<'a> Checker<'a> {
    /// The node, the type of what it carries, and the node that made it.
    fn channel_at(&mut self, site: &Site<'a, '_>) -> Option<(ExprId, Ty, ExprId)> {
        let typed = self.infer(site.args[0], site.env);
        match &typed.ty {
            Ty::Channel(item, maker) => Some((typed.id, (**item).clone(), *maker)),
            _ => self.wrong_kind(&typed, "a channel"),
        }
    }

    /// Calls a tool whose one argument is text.
    fn call_with_text(&mut self, tool: Tool, text: ExprId, site: &Site<'a, '_>) -> Typed {
        let tool = Callable::Declared(self.ready_made(tool, site.span));
        self.apply_to(&tool, [Typed { id: text, ty: Ty::String, from: None }], site.span, None)
    }
}

pub(super) fn channel<'a>(c: &mut Checker<'a>, site: Site<'a, '_>) -> Option<Typed> {
    let item = Rc::new(c.shape(site.args[0]));
    let capacity = c.read(&site.keys, "capacity", |c, datum| c.whole(datum, site.env, 1));
    let id = c.emit(Expr::Channel { capacity: capacity.unwrap_or(1) }, site.span);
    Some(Typed { id, ty: Ty::Channel(item, id), from: None })
}

pub(super) fn send<'a>(c: &mut Checker<'a>, site: Site<'a, '_>) -> Option<Typed> {
    let (channel, item, maker) = c.channel_at(&site)?;
    let value = c.check(site.args[1], site.env, &item);
    let typed = c.typed(Expr::Send { channel, value }, Ty::Null, site.span);
    c.notes.makers.insert(typed.id, maker);
    Some(typed)
}

pub(super) fn receive<'a>(c: &mut Checker<'a>, site: Site<'a, '_>) -> Option<Typed> {
    let (channel, item, maker) = c.channel_at(&site)?;
    let typed = c.typed(Expr::Receive(channel), item, site.span);
    c.notes.makers.insert(typed.id, maker);
    Some(typed)
}

pub(super) fn shared_memory<'a>(c: &mut Checker<'a>, site: Site<'a, '_>) -> Option<Typed> {
    let item = Rc::new(site.args.first().map_or(Ty::Any, |datum| c.shape(datum)));
    let append_only = c.read(&site.keys, "append-only", Checker::flag) == Some(true);
    let id = c.emit(Expr::SharedMemory { append_only }, site.span);
    Some(Typed { id, ty: Ty::Memory(item, id), from: None })
}

pub(super) fn retrieve<'a>(c: &mut Checker<'a>, site: Site<'a, '_>) -> Option<Typed> {
    let tool = c.retriever(site.args[0], &site.keys, site.env);
    let query = c.check(site.args[1], site.env, &Ty::String);
    Some(c.call_with_text(tool?, query, &site))
}

pub(super) fn save_skill<'a>(c: &mut Checker<'a>, site: Site<'a, '_>) -> Option<Typed> {
    let folder = c.word_in(site.args[0], site.env)?;
    let tool = ContextTool::SaveSkill(c.seen_from_main(&folder, site.args[0])).tool();
    let tool = Callable::Declared(c.ready_made(tool, site.span));
    let args: Vec<Typed> = site.args[1..].iter().map(|arg| c.infer(arg, site.env)).collect();
    Some(c.apply_to(&tool, args, site.span, None))
}

pub(super) fn a2a<'a>(c: &mut Checker<'a>, site: Site<'a, '_>) -> Option<Typed> {
    let tool = c.remote(site.args[0], site.env);
    let args = vec![c.check(site.args[1], site.env, &Ty::Any)];
    let text = c.emit(Expr::prim(Prim::Concat, args), site.span);
    Some(c.call_with_text(tool?, text, &site))
}

pub(super) fn description_of<'a>(c: &mut Checker<'a>, site: Site<'a, '_>) -> Option<Typed> {
    let description = match c.callable(site.args[0], site.env) {
        Callable::Declared(signature) | Callable::Next(signature) => signature.description.clone(),
        _ => String::new(),
    };
    Some(c.typed(Expr::Const(description.into()), Ty::String, site.span))
}
