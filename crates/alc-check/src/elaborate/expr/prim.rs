//! The types of the primitive functions.

use alc_ir::{Expr, ExprId, Operands, Prim, Value};
use alc_syntax::Span;

use super::Callable;
use crate::diagnostics::{invalid_value, type_mismatch};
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
        // The construct of this name works out the function's last argument.
        _ => Prim::named(name).filter(|prim| *prim != Prim::Descendants)?,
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
        if matches!((op, args.len()), (Prim::Round, 2) | (Prim::DivideTo, _)) {
            args = args.into_iter().map(|arg| self.exactly(arg)).collect();
        }
        let args = self.beside_decimals(args);
        let typing = self.typing(op, &args, want.map(|want| want.ty));
        let broken = typing.is_none();
        let (params, ty) = typing.unwrap_or((vec![Ty::Unknown], Ty::Unknown));
        let of = operands(op, &params, &ty);
        let params = params.iter().chain(params.last().into_iter().cycle());
        let args = args.into_iter().zip(params).map(|(arg, ty)| self.coerce(arg, ty)).collect();
        let ty = self.limited(ty, span);
        let typed = self.typed(Expr::Prim { op, args, of }, ty, span);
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
        use Ty::{Any, Bool, Date, Datetime, Decimal, Dict, Int, Number, String};
        let all = |test: &dyn Fn(&Ty) -> bool| args.iter().all(|arg| test(&arg.ty));
        let has = |ty: &Ty| args.iter().any(|arg| arg.ty.shape() == ty);
        let wanted = want.map(Ty::shape);
        // Each stays the kind of number that it is, and an `any` becomes `rest`.
        let numbers = |rest: Ty| {
            let own = |arg: &Typed| [Decimal, Number].into_iter().find(|ty| ty == arg.ty.shape());
            Vec::from_iter(args.iter().map(|arg| own(arg).unwrap_or(rest.clone())))
        };
        let time = [Date, Datetime].into_iter().find(has);
        Some(match op {
            Min | Max if let Some(time) = time => (vec![time.clone()], time),
            Add | Subtract | Multiply | Abs | Min | Max => {
                let ty = number_type(args.iter().map(|arg| &arg.ty), wanted);
                let is_sound = all(&|own| own.fits(&ty) && *own != Ty::Unknown);
                (vec![ty.clone()], if is_sound { ty } else { Ty::Unknown })
            }
            Sum => {
                let ty = number_type([&self.item_of(&args[0])?].into_iter(), wanted);
                (vec![Ty::list(ty.clone())], ty)
            }
            Divide => (numbers(Number), Number),
            DivideTo => (vec![Decimal, Decimal, Int], Decimal),
            Quotient | Modulo => (vec![Int], Int),
            Round if args.len() == 2 => (vec![numbers(Decimal).swap_remove(0), Int], Decimal),
            Round | Floor | Ceiling => (numbers(Number), Int),
            Equal => (self.comparable(&args[0], &args[1])?, Bool),
            Less | LessOrEqual | Greater | GreaterOrEqual if has(&Decimal) => {
                (numbers(Decimal), Bool)
            }
            Less | LessOrEqual | Greater | GreaterOrEqual => {
                let known = args.iter().find(|arg| !arg.ty.is_any() && !arg.ty.is_void());
                let ty = known.map(|arg| if arg.ty.present().is_text() { String } else { Number });
                (vec![time.or(ty).unwrap_or(Any)], Bool)
            }
            Matches | RegexFind | RegexReplace => {
                let at = self.span(args[1].id);
                let pattern = self.fixed(args[1].id, |it| invalid_value::not_constant(at, it))?;
                pattern.as_str().is_none_or(|pattern| self.is_pattern(pattern, at)).then_some(())?;
                let gives = match op {
                    Matches => Bool,
                    RegexFind => Ty::optional(String),
                    _ => String,
                };
                (vec![String], gives)
            }
            DateOf => (vec![if has(&Int) { Int } else { Datetime }], Date),
            AddDays => (vec![Date, Int], Date),
            DaysBetween => (vec![Date], Int),
            Descendants => return None,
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
            Lookup => match args[0].ty.bare() {
                Ty::Map(item) => (vec![Dict, String], Ty::optional((**item).clone())),
                _ => (vec![Dict, String], Any),
            },
            Values if let Ty::Map(item) = args[0].ty.bare() => (vec![Dict], Ty::List(item.clone())),
            Put if let Ty::Map(item) = args[0].ty.bare() => {
                let is_literal = self.constant_of(&args[2]).is_some() && !item.is_text();
                let item = match args[2].ty.fits(item) || (is_literal && *item.shape() == Decimal) {
                    true => (**item).clone(),
                    false => Ty::loosest([&**item, &args[2].ty]),
                };
                let map = Ty::Map(item.clone().into());
                (vec![map.clone(), String, item], map)
            }
            Keys => (vec![Dict], Ty::list(String)),
            Values => {
                let types: Vec<Ty> = args[0].ty.fields().iter().map(|f| f.ty.clone()).collect();
                let is_record = is_exact_record(&args[0].ty) || args[0].ty.is_void();
                (vec![Dict], Ty::list(if is_record { Ty::common(&types) } else { Any }))
            }
            Put => {
                let key = self.constant_of(&args[1]);
                let key = key.as_ref().and_then(Value::as_str);
                let added =
                    key.map_or(Dict, |key| Ty::record([Field::new(key, args[2].ty.clone())]));
                (vec![Dict, String, Any], merged([&args[0].ty, &added].into_iter()))
            }
            Merge
                if let map @ Ty::Map(_) = args[0].ty.bare()
                    && all(&|ty| ty.fits(map)) =>
            {
                (vec![map.clone()], map.clone())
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
        if let (Nth | First | Last, Ty::Tuple(items)) = (op, args[0].ty.bare()) {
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
                if ![Ty::Number, Ty::Decimal, Ty::String].iter().any(|ty| key.fits(ty)) {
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
                (declared.ty.shape(), self.constant_of(other))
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
        for (own, other) in [(a, b), (b, a)] {
            let is_text_literal = matches!(self.constant_of(other), Some(Value::Str(_)));
            match (own.ty.shape(), other.ty.shape()) {
                (time @ (Ty::Date | Ty::Datetime), ty) if ty == time || is_text_literal => {
                    return Some(vec![Ty::optional(time.clone())]);
                }
                (Ty::Decimal, Ty::Number) => return Some(vec![Ty::Any]),
                _ => {}
            }
        }
        if a.ty.join(&b.ty).is_none() {
            let ends = [a, b].map(|end| (&end.ty, self.span(end.id)));
            return self.refuse(type_mismatch::never_equal(ends[0], ends[1]));
        }
        Some(vec![Ty::Any])
    }
}

/// The type in which arithmetic on values of these types is done.
fn number_type<'t>(mut types: impl Iterator<Item = &'t Ty> + Clone, wanted: Option<&Ty>) -> Ty {
    let is_whole = |ty: &Ty| *ty.bare() == Ty::Int || ty.is_void();
    let wanted_of_any = wanted.filter(|_| types.clone().all(|ty| is_whole(ty) || ty.is_any()));
    match wanted_of_any {
        _ if types.clone().any(|ty| *ty.shape() == Ty::Decimal) => Ty::Decimal,
        _ if types.all(is_whole) => Ty::Int,
        Some(ty @ (Ty::Int | Ty::Decimal)) => ty.clone(),
        _ => Ty::Number,
    }
}

/// What the evaluator must be told, given the types of a function's parameters and of its result.
fn operands(op: Prim, params: &[Ty], result: &Ty) -> Operands {
    use Prim::*;
    let compared = match op {
        Equal | Less | LessOrEqual | Greater | GreaterOrEqual | Min | Max => {
            params.first().cloned()
        }
        Sort => params.last().and_then(Ty::item),
        _ => None,
    };
    match op {
        _ if compared.is_some_and(|ty| *ty.shape() == Ty::Datetime) => Operands::Instants,
        Round | Floor | Ceiling if params[0] == Ty::Decimal => Operands::Decimals,
        _ if op.is_arithmetic() && *result == Ty::Decimal => Operands::Decimals,
        _ if op.is_arithmetic() && *result == Ty::Number => Operands::Numbers,
        _ => Operands::Plain,
    }
}

fn is_exact_record(ty: &Ty) -> bool {
    matches!(ty.bare(), Ty::Record(record) if record.is_exact())
}

/// A record of all their fields, a later one winning, if each one's fields are known.
fn merged<'t>(records: impl Iterator<Item = &'t Ty>) -> Ty {
    let mut fields: Vec<Field> = Vec::new();
    for record in records {
        if !is_exact_record(record) {
            return if record.is_void() { record.clone() } else { Ty::Dict };
        }
        for field in record.fields() {
            match fields.iter_mut().find(|own| own.name == field.name) {
                Some(own) => own.ty = field.ty.clone(),
                None => fields.push(field.plain()),
            }
        }
    }
    Ty::record(fields)
}
