//! Constructs that go through the journal: models, concurrency, time, memory, people and hooks.

use alc_ir::{Agent, Correct, Expr, ExprId, Harness, Hook, HookPoint};

use super::Site;
use crate::elaborate::checker::Checker;
use crate::elaborate::env::Env;
use crate::tree::{ExprRef, Exprs, Keys, Setting};
use crate::types::{Ty, Typed};

impl<'a> Checker<'a> {
    /// A form whose value is that of its body.
    fn around(
        &mut self,
        body: Exprs<'a>,
        site: Site<'a, '_>,
        wrap: impl FnOnce(ExprId) -> Expr,
    ) -> Option<Typed> {
        let body = self.sequence(body, site.span, site.env, site.want);
        Some(self.enclose(wrap(body.id), body, site.span))
    }

    /// An expression, or a string that is written as a bare word.
    fn label(&mut self, datum: ExprRef<'a>, env: &Env<'a>) -> Typed {
        match datum.as_name().filter(|_| self.is_word(datum, env)) {
            Some(word) => self.typed(Expr::Const(word.into()), Ty::String, datum.span),
            None => self.infer(datum, env),
        }
    }
}

pub(super) fn llm<'a>(
    c: &mut Checker<'a>,
    input: ExprRef<'a>,
    keys: &Keys<'a>,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let Site { span, env, .. } = site;
    let prompt = c.require(keys, "prompt", span);
    let system_prompt = prompt.and_then(|prompt| c.static_text(prompt, env, "the prompt of `llm`"));
    let output = keys.get("output").map_or(Ty::String, |ty| c.ty(ty.ty()));
    let examples = keys.get("examples").map(|datum| c.examples(datum, env)).unwrap_or_default();
    let examples = c.fit_examples(&examples, &Ty::Any, &output, None, false);
    let name = c.read(keys, "name", |c, name| c.word_in(name, env));
    let model = c.read(keys, "model", |c, model| c.model_value(model, env));
    let message = c.check(input, env, &Ty::Any);
    let harness = *c.llm_harness.get_or_insert_with(|| {
        let correct = Correct { max_retries: 0, ..Correct::default() };
        c.out.program.add_harness(Harness { max_turns: 1, correct, ..Harness::default() })
    });
    let agent = c.out.program.add_agent(Agent {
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
    Some(c.typed(Expr::Agent { agent, message }, output, span))
}

pub(super) fn parallel<'a>(
    c: &mut Checker<'a>,
    branches: Exprs<'a>,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let branches = branches.iter().map(|branch| c.infer(branch, site.env));
    let (ids, types): (Vec<ExprId>, Vec<Ty>) = branches.map(|typed| (typed.id, typed.ty)).unzip();
    Some(c.typed(Expr::Parallel(ids), Ty::Tuple(types.into()), site.span))
}

pub(super) fn race<'a>(
    c: &mut Checker<'a>,
    branches: Exprs<'a>,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let branches = branches.iter().map(|branch| c.expr(branch, site.env, site.want)).collect();
    let (ty, ids) = c.unite(branches, site.want);
    Some(c.typed(Expr::Race(ids), ty, site.span))
}

pub(super) fn fail<'a>(c: &mut Checker<'a>, why: ExprRef<'a>, site: Site<'a, '_>) -> Option<Typed> {
    let why = c.check(why, site.env, &Ty::String);
    Some(c.typed(Expr::Fail(why), Ty::Never, site.span))
}

pub(super) fn with_timeout<'a>(
    c: &mut Checker<'a>,
    limit: &'a Setting<'a>,
    body: Exprs<'a>,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let millis = c.millis_in(limit, site.env).unwrap_or(1);
    c.around(body, site, |body| Expr::Timeout { millis, body })
}

pub(super) fn with_memory<'a>(
    c: &mut Checker<'a>,
    name: ExprRef<'a>,
    keys: &Keys<'a>,
    body: Exprs<'a>,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let (named, mut env) = (c.label(name, site.env), site.env.clone());
    let store;
    (store, env.remembered) = match &named.ty {
        Ty::Memory(item, _) => {
            c.ignore(
                keys,
                &["ttl", "size", "per-session", "per-user"],
                "a shared memory lasts as long as its run",
            );
            (named.id, Some(item.clone()))
        }
        _ => (c.coerce(named, &Ty::String), None),
    };
    let ttl_millis = c.read(keys, "ttl", |c, ttl| c.millis_in(ttl, site.env));
    let capacity = c.read(keys, "size", |c, size| c.whole(size, site.env, 1));
    let per_session = c.read(keys, "per-session", Checker::flag).unwrap_or(false);
    let per_user = c.read(keys, "per-user", Checker::flag).unwrap_or(false);
    let site = Site { env: &env, ..site };
    c.around(body, site, |body| Expr::WithMemory {
        store,
        ttl_millis,
        capacity,
        per_session,
        per_user,
        body,
    })
}

pub(super) fn remember<'a>(
    c: &mut Checker<'a>,
    key: ExprRef<'a>,
    value: ExprRef<'a>,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let key = c.check(key, site.env, &Ty::String);
    let value = match site.env.remembered.as_deref().filter(|ty| !ty.is_any()) {
        Some(ty) => Typed { id: c.check(value, site.env, ty), ty: ty.clone(), from: None },
        None => c.infer(value, site.env),
    };
    Some(c.enclose(Expr::Remember { key, value: value.id }, value, site.span))
}

pub(super) fn recall<'a>(
    c: &mut Checker<'a>,
    key: ExprRef<'a>,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let key = c.check(key, site.env, &Ty::String);
    let found = c.typed(Expr::Recall(key), Ty::Any, site.span);
    Some(match site.env.remembered.as_deref().filter(|ty| !ty.is_any()) {
        Some(item) => {
            let ty = Ty::optional(item.clone());
            Typed { id: c.coerce(found, &ty), ty, from: None }
        }
        None => found,
    })
}

pub(super) fn update<'a>(
    c: &mut Checker<'a>,
    key: ExprRef<'a>,
    function: ExprRef<'a>,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let (key, callable) = (c.check(key, site.env, &Ty::String), c.callable(function, site.env));
    let item = site.env.remembered.as_deref().filter(|ty| !ty.is_any());
    let old = c.slot(None);
    let held =
        c.typed(Expr::Local(old), item.cloned().map_or(Ty::Any, Ty::optional), function.span);
    let mut new = c.apply_to(&callable, [held], function.span, item.map(Into::into));
    if let Some(ty) = item {
        new = Typed { id: c.coerce(new, ty), ty: ty.clone(), from: None };
    }
    c.must_have_no_effect(new.id, "the function of `update`, which may run more than once,");
    Some(c.enclose(Expr::Update { key, old, body: new.id }, new, site.span))
}

pub(super) fn forget<'a>(
    c: &mut Checker<'a>,
    key: ExprRef<'a>,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let key = c.check(key, site.env, &Ty::String);
    Some(c.typed(Expr::Forget(key), Ty::Null, site.span))
}

pub(super) fn ask_human<'a>(
    c: &mut Checker<'a>,
    question: ExprRef<'a>,
    keys: &Keys<'a>,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let question = c.check(question, site.env, &Ty::String);
    let ty = keys.get("output").map_or(Ty::String, |ty| c.ty(ty.ty()));
    let by = c.answerer(keys);
    Some(c.typed(Expr::AskHuman { question, output: ty.lower(), by }, ty, site.span))
}

pub(super) fn sleep<'a>(
    c: &mut Checker<'a>,
    millis: ExprRef<'a>,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let millis = c.check(millis, site.env, &Ty::Int);
    Some(c.typed(Expr::Sleep(millis), Ty::Null, site.span))
}

pub(super) fn emit<'a>(
    c: &mut Checker<'a>,
    kind: &'a Setting<'a>,
    value: ExprRef<'a>,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let kind = c.word_in(kind, site.env).unwrap_or_default();
    let value = c.check(value, site.env, &Ty::Any);
    Some(c.typed(Expr::Emit { kind, value }, Ty::Null, site.span))
}

pub(super) fn with_model<'a>(
    c: &mut Checker<'a>,
    model: &'a Setting<'a>,
    body: Exprs<'a>,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let model = c.model_value(model, site.env);
    let model = model.unwrap_or_else(|| c.out.program.add_model(Default::default()));
    c.around(body, site, |body| Expr::WithModel { model, body })
}

pub(super) fn with_hooks<'a>(
    c: &mut Checker<'a>,
    given: &'a Setting<'a>,
    body: Exprs<'a>,
    site: Site<'a, '_>,
) -> Option<Typed> {
    let call = [("tool", Ty::String), ("args", Ty::Dict)];
    let [tool, args] = call.clone();
    let mut hooks = Vec::new();
    for given in c.nested(given)?.given {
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
        let (callable, param) = (c.callable(given.value.expr(), site.env), c.slot(None));
        let arg = c.typed(Expr::Local(param), takes, given.at);
        let called = c.apply_to(&callable, [arg], given.value.span, Some((&Ty::Any).into()));
        hooks.push(Hook { point, param, body: called.id });
    }
    c.around(body, site, |body| Expr::WithHooks { hooks, body })
}
