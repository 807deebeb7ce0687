//! Expressions.

use std::ops::Deref;

use alc_syntax::{Datum, Mark, Span, Symbol};

use super::{Keys, Setting, ShapeErrors, Shaped, TypeExpr};

/// It dereferences to the data that it was read from, for its span and for messages.
#[derive(Clone, Copy)]
pub(crate) struct Expr<'a> {
    pub datum: &'a Datum,
    pub form: Form<'a>,
}

pub(crate) type ExprRef<'a> = &'a Expr<'a>;
pub(crate) type Exprs<'a> = &'a [Expr<'a>];

impl Deref for Expr<'_> {
    type Target = Datum;

    fn deref(&self) -> &Datum {
        self.datum
    }
}

/// [`super::constructs`] has the written form of each construct.
#[derive(Clone, Copy)]
pub(crate) enum Form<'a> {
    Name(&'a Symbol),
    /// An atom, a quotation or `()`.
    Literal,
    /// A key or a dotted pair. It is no value, but a key may name an argument of a call.
    Stray,
    Call(ExprRef<'a>, Exprs<'a>),
    /// A construct whose name a function or a tool may have taken.
    Hideable {
        head: &'a Datum,
        construct: ExprRef<'a>,
        call: ExprRef<'a>,
    },
    Malformed(ShapeErrors),
    /// What could be read in spite of errors.
    Faulty(ShapeErrors, ExprRef<'a>),

    Begin(Exprs<'a>),
    Let(&'a Let<'a>),
    Lambda(Shaped<&'a Lambda<'a>>),
    Compose(Exprs<'a>),
    Thread(ExprRef<'a>, Exprs<'a>),
    Apply {
        function: ExprRef<'a>,
        input: ExprRef<'a>,
    },

    If {
        test: ExprRef<'a>,
        then: ExprRef<'a>,
        otherwise: ExprRef<'a>,
    },
    When {
        test: ExprRef<'a>,
        holds: bool,
        body: Exprs<'a>,
    },
    Cond(&'a [Clause<'a>]),
    And(Exprs<'a>),
    Or(Exprs<'a>),
    Route(ExprRef<'a>, &'a [Shaped<Case<'a>>]),
    Guard(ExprRef<'a>, &'a Keys<'a>),
    Try(ExprRef<'a>, &'a [Shaped<CatchClause<'a>>]),
    Fail(ExprRef<'a>),

    Loop(&'a Loop<'a>),
    Recur(Exprs<'a>),
    Map(&'a ListWork<'a>),
    Filter(&'a ListWork<'a>),
    Fold {
        work: &'a ListWork<'a>,
        init: ExprRef<'a>,
    },

    /// `every?`, or else `any?`.
    Quantify {
        work: &'a ListWork<'a>,
        every: bool,
    },

    Descendants(ExprRef<'a>, &'a Datum),
    List(Exprs<'a>),
    Record(&'a [(&'a str, Expr<'a>)]),
    Get {
        record: ExprRef<'a>,
        fields: &'a &'a [&'a Datum],
        default: Option<ExprRef<'a>>,
    },
    OrElse(ExprRef<'a>, ExprRef<'a>),
    Cast(&'a TypeExpr<'a>, ExprRef<'a>),
    /// The mark is that of `format` itself, under which the holes are looked up.
    Format {
        template: ExprRef<'a>,
        values: Exprs<'a>,
        mark: Mark,
    },

    Llm(ExprRef<'a>, &'a Keys<'a>),
    Parallel(Exprs<'a>),
    Race(Exprs<'a>),
    WithTimeout(&'a Setting<'a>, Exprs<'a>),
    WithMemory {
        name: ExprRef<'a>,
        keys: &'a Keys<'a>,
        body: &'a Exprs<'a>,
    },
    WithModel(&'a Setting<'a>, Exprs<'a>),
    WithHooks(&'a Setting<'a>, Exprs<'a>),
    Remember {
        key: ExprRef<'a>,
        value: ExprRef<'a>,
    },
    Recall(ExprRef<'a>),
    Update {
        key: ExprRef<'a>,
        function: ExprRef<'a>,
    },
    Forget(ExprRef<'a>),
    AskHuman(ExprRef<'a>, &'a Keys<'a>),
    Sleep(ExprRef<'a>),
    Now,
    Today,
    Emit(&'a Setting<'a>, ExprRef<'a>),

    Channel(&'a TypeExpr<'a>, &'a Keys<'a>),
    Send {
        channel: ExprRef<'a>,
        value: ExprRef<'a>,
    },
    Receive(ExprRef<'a>),
    SharedMemory(Option<&'a TypeExpr<'a>>, &'a Keys<'a>),
    Retrieve {
        index: &'a Setting<'a>,
        query: ExprRef<'a>,
        keys: &'a Keys<'a>,
    },
    SaveSkill(&'a Setting<'a>, Exprs<'a>),
    A2a(&'a Setting<'a>, ExprRef<'a>),
    DescriptionOf(ExprRef<'a>),
    Earlier(&'a Datum),
}

/// A name that a form binds, with its type if it states one.
#[derive(Clone, Copy)]
pub(crate) struct Binder<'a> {
    pub written: &'a Datum,
    pub symbol: &'a Symbol,
    pub ty: Option<&'a TypeExpr<'a>>,
}

pub(crate) type Initialiser<'a> = (Binder<'a>, Expr<'a>);

pub(crate) struct Let<'a> {
    pub bindings: &'a [Initialiser<'a>],
    /// `let*`.
    pub in_order: bool,
    pub body: Exprs<'a>,
}

pub(crate) struct Lambda<'a> {
    pub span: Span,
    pub params: &'a [Binder<'a>],
    pub output: Option<&'a TypeExpr<'a>>,
    pub body: Exprs<'a>,
    pub errors: ShapeErrors,
}

pub(crate) struct Loop<'a> {
    pub vars: &'a [Initialiser<'a>],
    pub keys: &'a Keys<'a>,
    pub body: Exprs<'a>,
}

/// What `map`, `filter` and `foldl` share.
pub(crate) struct ListWork<'a> {
    pub function: Expr<'a>,
    pub list: Expr<'a>,
    pub keys: &'a Keys<'a>,
}

/// Of `cond`.
pub(crate) struct Clause<'a> {
    pub span: Span,
    pub parts: Shaped<(Expr<'a>, Exprs<'a>)>,
}

/// Of `route`.
pub(crate) struct Case<'a> {
    pub span: Span,
    /// `else`, a case, or a list of cases.
    pub head: &'a Datum,
    pub body: Exprs<'a>,
}

pub(crate) struct CatchClause<'a> {
    pub span: Span,
    pub class: &'a Setting<'a>,
    pub error: Option<Binder<'a>>,
    pub body: Exprs<'a>,
}
