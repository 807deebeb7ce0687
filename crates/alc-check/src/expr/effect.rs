//! Constructs that go through the journal: models, concurrency, time, memory, people and hooks.

use alc_ir::{Agent, Correct, Expr, ExprId, Harness, Hook, HookPoint, Slot};
use alc_syntax::Datum;

use super::Typed;
use super::constructs::Site;
use crate::checker::Checker;
use crate::env::Env;
use crate::keys::{Table, key, table};
use crate::types::Ty;

const HOOKS: Table = table(
    "`with-hooks`",
    &[
        key("before-turn", "function", ""),
        key("before-tool", "function", ""),
        key("after-result", "function", ""),
        key("before-answer", "function", ""),
    ],
);

impl<'a> Checker<'a> {
    /// A form whose value is that of its body, which follows its first part.
    fn around(&mut self, site: &Site<'a, '_>, wrap: impl FnOnce(ExprId) -> Expr) -> Option<Typed> {
        let body = self.sequence(site.args[1..].iter().copied(), site.span, site.env, site.want);
        Some(Typed { id: self.emit(wrap(body.id), site.span), ..body })
    }

    /// An expression, or a string that is written as a bare word.
    fn label(&mut self, datum: &'a Datum, env: &Env<'a>) -> Typed {
        match datum.as_name().filter(|_| self.is_word(datum, env)) {
            Some(word) => self.typed(Expr::Const(word.into()), Ty::String, datum.span),
            None => self.infer(datum, env),
        }
    }
}

pub(super) fn llm<'a>(c: &mut Checker<'a>, site: Site<'a, '_>) -> Option<Typed> {
    let Site { span, keys, env, .. } = &site;
    let prompt = c.require(keys, "prompt", *span);
    let system_prompt = prompt.and_then(|prompt| c.static_text(prompt, env, "the prompt of `llm`"));
    let output = keys.get("output").map_or(Ty::String, |ty| c.shape(ty));
    let examples = keys.get("examples").map(|datum| c.examples(datum, env)).unwrap_or_default();
    let examples = c.fit_examples(&examples, &Ty::Any, &output, None::<(Slot, ExprId)>, false);
    let name = c.read(keys, "name", |c, name| c.word_in(name, env));
    let model = c.read(keys, "model", |c, model| c.model_value(model, env));
    let message = c.check(site.args[0], env, &Ty::Any);
    let harness = *c.notes.llm_harness.get_or_insert_with(|| {
        let correct = Correct { max_retries: 0, ..Correct::default() };
        c.program.add_harness(Harness { max_turns: 1, correct, ..Harness::default() })
    });
    let agent = c.program.add_agent(Agent {
        name: name.unwrap_or_else(|| "llm".to_owned()),
        output: output.lower(),
        system_prompt: system_prompt.unwrap_or_default(),
        examples,
        model,
        tools: Vec::new(),
        harness,
        status_bar: Default::default(),
        context: Default::default(),
        servers: Vec::new(),
    });
    Some(c.typed(Expr::Agent { agent, message }, output, *span))
}

pub(super) fn parallel<'a>(c: &mut Checker<'a>, site: Site<'a, '_>) -> Option<Typed> {
    let branches = site.args.iter().map(|branch| c.infer(branch, site.env));
    let (ids, types): (Vec<ExprId>, Vec<Ty>) = branches.map(|typed| (typed.id, typed.ty)).unzip();
    Some(c.typed(Expr::Parallel(ids), Ty::Tuple(types.into()), site.span))
}

pub(super) fn race<'a>(c: &mut Checker<'a>, site: Site<'a, '_>) -> Option<Typed> {
    let branches = site.args.iter().map(|branch| c.expr(branch, site.env, site.want)).collect();
    let (ty, ids) = c.unite(branches, site.want);
    Some(c.typed(Expr::Race(ids), ty, site.span))
}

pub(super) fn fail<'a>(c: &mut Checker<'a>, site: Site<'a, '_>) -> Option<Typed> {
    let why = c.check(site.args[0], site.env, &Ty::String);
    Some(c.typed(Expr::Fail(why), Ty::Never, site.span))
}

pub(super) fn with_timeout<'a>(c: &mut Checker<'a>, site: Site<'a, '_>) -> Option<Typed> {
    let millis = c.millis_in(site.args[0], site.env).unwrap_or(1);
    c.around(&site, |body| Expr::Timeout { millis, body })
}

pub(super) fn with_memory<'a>(c: &mut Checker<'a>, site: Site<'a, '_>) -> Option<Typed> {
    let (named, mut env) = (c.label(site.args[0], site.env), site.env.clone());
    let (store, maker);
    (store, env.remembered, maker) = match &named.ty {
        Ty::Memory(item, maker) => {
            c.ignore(
                &site.keys,
                &["ttl", "size", "per-session"],
                "a shared memory lasts as long as its run",
            );
            (named.id, Some(item.clone()), Some(*maker))
        }
        _ => (c.coerce(named, &Ty::String), None, None),
    };
    let ttl_millis = c.read(&site.keys, "ttl", |c, ttl| c.millis_in(ttl, site.env));
    let capacity = c.read(&site.keys, "size", |c, size| c.whole(size, site.env, 1));
    let per_session = c.read(&site.keys, "per-session", Checker::flag).unwrap_or(false);
    let site = Site { env: &env, ..site };
    let typed = c.around(&site, |body| Expr::WithMemory {
        store,
        ttl_millis,
        capacity,
        per_session,
        body,
    })?;
    c.notes.makers.extend(maker.map(|maker| (typed.id, maker)));
    Some(typed)
}

pub(super) fn remember<'a>(c: &mut Checker<'a>, site: Site<'a, '_>) -> Option<Typed> {
    let key = c.check(site.args[0], site.env, &Ty::String);
    let value = match site.env.remembered.as_deref().filter(|ty| !ty.is_any()) {
        Some(ty) => Typed { id: c.check(site.args[1], site.env, ty), ty: ty.clone(), from: None },
        None => c.infer(site.args[1], site.env),
    };
    Some(Typed { id: c.emit(Expr::Remember { key, value: value.id }, site.span), ..value })
}

pub(super) fn recall<'a>(c: &mut Checker<'a>, site: Site<'a, '_>) -> Option<Typed> {
    let key = c.check(site.args[0], site.env, &Ty::String);
    let found = c.typed(Expr::Recall(key), Ty::Any, site.span);
    Some(match site.env.remembered.as_deref().filter(|ty| !ty.is_any()) {
        Some(item) => {
            let ty = Ty::optional(item.clone());
            Typed { id: c.coerce(found, &ty), ty, from: None }
        }
        None => found,
    })
}

pub(super) fn ask_human<'a>(c: &mut Checker<'a>, site: Site<'a, '_>) -> Option<Typed> {
    let question = c.check(site.args[0], site.env, &Ty::String);
    let ty = site.keys.get("output").map_or(Ty::String, |ty| c.shape(ty));
    Some(c.typed(Expr::AskHuman { question, output: ty.lower() }, ty, site.span))
}

pub(super) fn sleep<'a>(c: &mut Checker<'a>, site: Site<'a, '_>) -> Option<Typed> {
    let millis = c.check(site.args[0], site.env, &Ty::Int);
    Some(c.typed(Expr::Sleep(millis), Ty::Null, site.span))
}

pub(super) fn now<'a>(c: &mut Checker<'a>, site: Site<'a, '_>) -> Option<Typed> {
    Some(c.typed(Expr::Now, Ty::Int, site.span))
}

pub(super) fn emit<'a>(c: &mut Checker<'a>, site: Site<'a, '_>) -> Option<Typed> {
    let kind = c.word_in(site.args[0], site.env).unwrap_or_default();
    let value = c.check(site.args[1], site.env, &Ty::Any);
    Some(c.typed(Expr::Emit { kind, value }, Ty::Null, site.span))
}

pub(super) fn with_model<'a>(c: &mut Checker<'a>, site: Site<'a, '_>) -> Option<Typed> {
    let model = c.model_value(site.args[0], site.env);
    let model = model.unwrap_or_else(|| c.program.add_model(Default::default()));
    c.around(&site, |body| Expr::WithModel { model, body })
}

pub(super) fn with_hooks<'a>(c: &mut Checker<'a>, site: Site<'a, '_>) -> Option<Typed> {
    let call = [("tool", Ty::String), ("args", Ty::Dict)];
    let [tool, args] = call.clone();
    let mut hooks = Vec::new();
    for given in c.nested(&HOOKS, site.args[0])?.given {
        let (point, takes) = match given.key.name {
            "before-turn" => {
                (HookPoint::BeforeTurn, Ty::record_of([("agent", Ty::String), ("turn", Ty::Int)]))
            }
            "before-tool" => (HookPoint::BeforeTool, Ty::record_of(call.clone())),
            "after-result" => (
                HookPoint::AfterResult,
                Ty::record_of([tool.clone(), args.clone(), ("result", Ty::Any)]),
            ),
            _ => (HookPoint::BeforeAnswer, Ty::Any),
        };
        let (callable, param) = (c.callable(given.value, site.env), c.slot(None));
        let arg = c.typed(Expr::Local(param), takes, given.at);
        let body = c.apply_to(&callable, [arg], given.value.span, Some((&Ty::Any).into())).id;
        hooks.push(Hook { point, param, body });
    }
    c.around(&site, |body| Expr::WithHooks { hooks, body })
}
