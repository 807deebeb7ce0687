//! The types of the primitive functions.

use alc_ir::{Expr, ExprId, Prim, Value};
use alc_syntax::Span;

use super::Callable;
use crate::diagnostics::type_mismatch;
use crate::elaborate::checker::Checker;
use crate::types::{Field, Ty, Typed, Want};

pub(super) fn named<'a>(name: &str) -> Option<Callable<'a>> {
    Some(Callable::Prim(match name {
        "pair" => return Some(Callable::Pair),
        "snd" => return Some(Callable::Second),
        "fst" => Prim::First,
        "equal?" | "eq?" | "string=?" => Prim::Equal,
        "string-length" => Prim::Length,
        "string-contains?" => Prim::Contains,
        "to-string" | "number->string" => Prim::Concat,
        _ => Prim::named(name)?,
    }))
}

/// The types that the arguments must have, the last standing for any more, and the result's.
type Typing = (Vec<Ty>, Ty);

impl<'a> Checker<'a> {
    pub(super) fn primitive(
        &mut self,
        callable: &Callable<'a>,
        mut args: Vec<Typed>,
        span: Span,
        want: Option<Want>,
    ) -> Option<Typed> {
        let (op, name, takes) = match callable {
            Callable::Prim(op) => (*op, op.name(), op.arity()),
            Callable::Second => (Prim::Nth, "snd", 1..=1),
            _ => (Prim::Cons, "pair", 2..=2),
        };
        if !takes.contains(&args.len()) {
            return self.refuse(type_mismatch::arity(
                &format!("`{name}`"),
                takes,
                args.len(),
                span,
            ));
        }
        if let Callable::Pair = callable {
            let (ids, types): (Vec<ExprId>, Vec<Ty>) =
                args.into_iter().map(|a| (a.id, a.ty)).unzip();
            let ty = self.limited(Ty::Tuple(types.into()), span);
            return Some(self.typed(Expr::List(ids), ty, span));
        }
        if let Callable::Second = callable {
            args.push(self.typed(Expr::Const(Value::Int(1)), Ty::Int, span));
        }
        let typing = self.typing(op, &args, want.map(|want| want.ty));
        let broken = typing.is_none();
        let (params, ty) = typing.unwrap_or((vec![Ty::Unknown], Ty::Unknown));
        let params = params.iter().chain(params.last().into_iter().cycle());
        let args = args.into_iter().zip(params).map(|(arg, ty)| self.coerce(arg, ty)).collect();
        let ty = self.limited(ty, span);
        let of_numbers = op.is_arithmetic() && ty == Ty::Number;
        let typed = self.typed(Expr::Prim { op, args, of_numbers }, ty, span);
        if broken {
            self.mark_broken(typed.id);
        }
        Some(typed)
    }

    fn item_of(&mut self, list: &Typed) -> Option<Ty> {
        list.ty.item().or_else(|| self.wrong_kind(list, "a list"))
    }

    fn constant_of(&self, typed: &Typed) -> Option<Value> {
        if let Expr::Const(value) = &self.out.program[typed.id].expr {
            Some(value.clone())
        } else {
            None
        }
    }

    fn typing(&mut self, op: Prim, args: &[Typed], want: Option<&Ty>) -> Option<Typing> {
        use Prim::*;
        use Ty::{Any, Bool, Dict, Int, Number, String};
        let all = |test: &dyn Fn(&Ty) -> bool| args.iter().all(|arg| test(&arg.ty));
        Some(match op {
            Add | Subtract | Multiply | Abs | Min | Max => {
                let wants_int = want.is_some_and(|want| *want.present() == Int);
                let is_int = all(&|ty| *ty == Int || ty.is_void() || (wants_int && ty.is_any()));
                let ty = if is_int { Int } else { Number };
                let result = if all(&|ty| ty.fits(&Number) && *ty != Ty::Unknown) {
                    ty.clone()
                } else {
                    Ty::Unknown
                };
                (vec![ty], result)
            }
            Divide => (vec![Number], Number),
            Quotient | Modulo => (vec![Int], Int),
            Round | Floor | Ceiling => (vec![Number], Int),
            Equal => (self.comparable(&args[0], &args[1])?, Bool),
            Less | LessOrEqual | Greater | GreaterOrEqual => {
                let known = args.iter().find(|arg| !arg.ty.is_any() && !arg.ty.is_void());
                let ty = known.map(|arg| if arg.ty.present().is_text() { String } else { Number });
                (vec![ty.unwrap_or(Any)], Bool)
            }
            Not => (vec![Bool], Bool),
            IsNull => (vec![Any], Bool),
            Length | IsEmpty | Contains => {
                let ty = &args[0].ty;
                let part = match ty {
                    _ if ty.item().is_some() => Any,
                    _ if ty.is_text() || ty.fits(&Dict) => String,
                    _ => return self.wrong_kind(&args[0], "a string, a list or a record"),
                };
                (vec![Any, part], if op == Length { Int } else { Bool })
            }
            Concat | ToJson | Sha256 => (vec![Any], String),
            Substring => (vec![String, Int], String),
            Split => (vec![String], Ty::list(String)),
            Join => (vec![Ty::list(Any), String], String),
            Trim | Upcase | Downcase | Replace => (vec![String], String),
            StartsWith | EndsWith => (vec![String], Bool),
            ParseNumber => (vec![String], Ty::optional(Number)),
            ParseJson => (vec![String], Any),
            Range => (vec![Int], Ty::list(Int)),
            Lookup => (vec![Dict, String], Any),
            Keys => (vec![Dict], Ty::list(String)),
            Values => {
                let types: Vec<Ty> = args[0].ty.fields().iter().map(|f| f.ty.clone()).collect();
                let is_record = matches!(args[0].ty, Ty::Record(_)) || args[0].ty.is_void();
                (vec![Dict], Ty::list(if is_record { Ty::common(&types) } else { Any }))
            }
            Put => {
                let key = self.constant_of(&args[1]);
                let key = key.as_ref().and_then(Value::as_str);
                let added =
                    key.map_or(Dict, |key| Ty::record([Field::new(key, args[2].ty.clone())]));
                (vec![Dict, String, Any], merged([&args[0].ty, &added].into_iter()))
            }
            Merge => (vec![Dict], merged(args.iter().map(|arg| &arg.ty))),
            Nth | First | Last | Rest | Cons | Append | Reverse | Take | Drop | Sort | Unique
            | Zip | Chunk => return self.list_typing(op, args),
        })
    }

    fn list_typing(&mut self, op: Prim, args: &[Typed]) -> Option<Typing> {
        use Prim::*;
        if let Cons | Append = op {
            let (head, lists) = args.split_at(usize::from(op == Cons));
            let items = lists.iter().map(|list| self.item_of(list)).collect::<Option<Vec<_>>>()?;
            let item = Ty::loosest(head.iter().map(|head| &head.ty).chain(&items));
            let params = head.iter().map(|_| item.clone()).chain([Ty::list(item.clone())]);
            return Some((params.collect(), Ty::list(item)));
        }
        if let (Nth | First | Last, Ty::Tuple(items)) = (op, &args[0].ty) {
            let index = match op {
                Nth => self.constant_of(&args[1]).and_then(|i| usize::try_from(i.as_int()?).ok()),
                First => Some(0),
                _ => items.len().checked_sub(1),
            };
            if let Some(index) = index {
                let wanted = format!("a list of at least {} items", index + 1);
                let item = items.get(index).or_else(|| self.wrong_kind(&args[0], &wanted))?;
                return Some((vec![Ty::Any, Ty::Int], item.clone()));
            }
        }
        let item = self.item_of(&args[0])?;
        let list = Ty::list(item.clone());
        Some(match op {
            Nth | First | Last => (vec![list, Ty::Int], item),
            Chunk => (vec![list.clone(), Ty::Int], Ty::list(list)),
            Zip => {
                let other = self.item_of(&args[1])?;
                (vec![list, Ty::list(other.clone())], Ty::list(Ty::Tuple([item, other].into())))
            }
            Sort => {
                let keys = args.last()?;
                let key = self.item_of(keys)?;
                if !key.fits(&Ty::Number) && !key.fits(&Ty::String) {
                    return self.wrong_kind(keys, "a list of numbers or of strings");
                }
                (vec![list.clone(), Ty::list(key)], list)
            }
            _ => (vec![list.clone(), Ty::Int], list),
        })
    }

    /// Refuses a comparison that can never hold, such as one with a misspelt case.
    fn comparable(&mut self, a: &Typed, b: &Typed) -> Option<Vec<Ty>> {
        for (declared, other) in [(a, b), (b, a)] {
            if let (Ty::Enum(cases), Some(Value::Str(case))) =
                (declared.ty.present(), self.constant_of(other))
                && !cases.inferred
                && !cases.has(&case)
            {
                let unknown = self.unknown(
                    "case",
                    &case,
                    self.span(other.id),
                    cases.cases.iter().map(|c| &**c),
                );
                return self.refuse(
                    unknown.related(self.span(declared.id), format!("this is {}", declared.ty)),
                );
            }
        }
        if a.ty.join(&b.ty).is_none() {
            let ends = [a, b].map(|end| (&end.ty, self.span(end.id)));
            return self.refuse(type_mismatch::never_equal(ends[0], ends[1]));
        }
        Some(vec![Ty::Any])
    }
}

/// A record of all their fields, a later one winning, if each one's fields are known.
fn merged<'t>(records: impl Iterator<Item = &'t Ty>) -> Ty {
    let mut fields: Vec<Field> = Vec::new();
    for record in records {
        if !matches!(record, Ty::Record(_)) {
            return if record.is_void() { record.clone() } else { Ty::Dict };
        }
        for field in record.fields() {
            match fields.iter_mut().find(|own| own.name == field.name) {
                Some(own) => own.ty = field.ty.clone(),
                None => fields.push(field.clone()),
            }
        }
    }
    Ty::record(fields)
}
