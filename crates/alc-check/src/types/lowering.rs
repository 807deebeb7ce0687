//! From the checker's types to the IR's, and back.

use std::rc::Rc;

use alc_ir::{Case, Presence, Type};

use super::{Cases, Field, Knot, Record, Refined, Ty, Union};

impl Ty {
    pub(crate) fn lower(&self) -> Type {
        match self {
            Ty::Unknown | Ty::Never | Ty::Any => Type::Any,
            Ty::Null => Type::optional(Type::Any),
            Ty::Bool => Type::Bool,
            Ty::Int => Type::Int,
            Ty::Number => Type::Number,
            Ty::Decimal => Type::Decimal,
            Ty::String => Type::String,
            Ty::Date => Type::Date,
            Ty::Datetime => Type::Datetime,
            Ty::Dict | Ty::Channel(..) | Ty::Memory(..) => Type::Dict,
            Ty::Image => Type::Image,
            Ty::File => Type::File,
            Ty::List(item) => Type::list(item.lower()),
            Ty::Map(item) => Type::Map(item.lower().into()),
            Ty::Tuple(items) => Type::Tuple(items.iter().map(Ty::lower).collect()),
            Ty::Optional(inner) => Type::optional(inner.lower()),
            Ty::Record(record) => record.lowered.clone(),
            Ty::Enum(cases) => Type::Enum {
                name: cases.name.clone(),
                cases: cases.cases.iter().map(|case| case.to_string()).collect(),
            },
            Ty::Union(union) => {
                let Union { name, tag, cases } = &**union;
                let cases =
                    cases.iter().map(|it| Case { name: it.0.to_string(), ty: it.1.lower() });
                let (name, tag, cases) = (name.clone(), tag.to_string(), cases.collect());
                Type::Union(alc_ir::Union { name, tag, cases }.into())
            }
            Ty::Refined(refined) => {
                let Refined { name, base, constraints } = (**refined).clone();
                Type::Refined(alc_ir::Refined { name, base: base.lower(), constraints }.into())
            }
            Ty::Recursive(knot) => knot.lowered().clone(),
            Ty::Itself(name) => Type::Itself(name.clone()),
        }
    }

    pub(crate) fn lift(ty: &Type) -> Ty {
        match ty {
            Type::Any => Ty::Any,
            Type::Bool => Ty::Bool,
            Type::Int => Ty::Int,
            Type::Number => Ty::Number,
            Type::Decimal => Ty::Decimal,
            Type::String => Ty::String,
            Type::Date => Ty::Date,
            Type::Datetime => Ty::Datetime,
            Type::Dict => Ty::Dict,
            Type::Image => Ty::Image,
            Type::File => Ty::File,
            Type::List(item) => Ty::list(Ty::lift(item)),
            Type::Map(item) => Ty::Map(Ty::lift(item).into()),
            Type::Tuple(items) => Ty::Tuple(items.iter().map(Ty::lift).collect()),
            Type::Optional(inner) => Ty::optional(Ty::lift(inner)),
            Type::Record { name, fields, others } => {
                let fields = fields.iter().map(Field::lift).collect();
                Ty::Record(Record::new(name.clone(), fields, *others).into())
            }
            Type::Enum { name, cases } => {
                let cases = cases.iter().map(|case| case.as_str().into()).collect();
                Ty::Enum(Rc::new(Cases { name: name.clone(), cases, inferred: false }))
            }
            Type::Union(union) => {
                let cases =
                    union.cases.iter().map(|it| (it.name.as_str().into(), Ty::lift(&it.ty)));
                let (name, tag) = (union.name.clone(), union.tag.as_str().into());
                Ty::Union(Union { name, tag, cases: cases.collect() }.into())
            }
            Type::Refined(refined) => {
                let alc_ir::Refined { name, base, constraints } = (**refined).clone();
                Ty::Refined(Refined { name, base: Ty::lift(&base), constraints }.into())
            }
            Type::Recursive(knot) => {
                let group = knot.definitions().iter().map(|it| (it.name.clone(), Ty::lift(&it.ty)));
                let mut tied = Knot::tie(group.collect()).into_iter().flatten();
                tied.find(|it| &*it.0 == knot.name()).map_or(Ty::Unknown, |it| it.1)
            }
            Type::Itself(name) => Ty::Itself(name.clone()),
        }
    }
}

impl Field {
    pub(super) fn lower(&self) -> alc_ir::Field {
        let field = alc_ir::Field::new(&*self.name, self.takes().lower(), &*self.doc);
        let Field { presence, untrusted, private, .. } = *self;
        alc_ir::Field { default: self.default.clone(), presence, untrusted, private, ..field }
    }

    fn lift(field: &alc_ir::Field) -> Field {
        let alc_ir::Field { name, ty, doc, default, presence, untrusted, private } = field.clone();
        let ty = Ty::lift(&ty);
        let reads_as_null = presence == Presence::Omissible && default.is_none();
        let refuses_null = reads_as_null && !matches!(ty, Ty::Optional(_));
        let ty = if reads_as_null { Ty::optional(ty) } else { ty };
        Field { doc, default, presence, refuses_null, untrusted, private, ..Field::new(name, ty) }
    }
}
