//! Seeded, well-typed programs, as source text.
//!
//! Each has the entry point `main`, which takes [`INPUT`]. Its tools are external: `look` reads,
//! and `stamp` and `pay` have side effects. Each takes an int `n`, and gives a string, but in the
//! dialect of [`rules`].

mod agents;
mod data;
mod expressions;
pub(crate) mod rules;
mod teams;

pub(crate) const INPUT: &str = r#"{"topic": "kettles"}"#;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// Agents, workers, `llm`, composition, `parallel`, `map` and `loop`, whose bound can be met.
    Exact,
    /// Every construct of a workflow, with channels, teams and patterns.
    Whole,
    /// The whole, with the types of [`data`] too.
    Typed,
    /// The whole but for patterns, with [`rules`] in every harness.
    Ruled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Type {
    Text,
    Int,
    Bool,
    Mood,
    Texts,
    Note,
    Data(&'static data::Kind),
}

impl Type {
    const ALL: [Type; 6] = [Type::Text, Type::Int, Type::Bool, Type::Mood, Type::Texts, Type::Note];

    fn written(self) -> &'static str {
        match self {
            Type::Text => "string",
            Type::Int => "int",
            Type::Bool => "bool",
            Type::Mood => "mood",
            Type::Texts => "(list string)",
            Type::Note => "note",
            Type::Data(kind) => kind.name,
        }
    }
}

const TYPES: &str = "(define-type mood (enum calm cross glad))
(define-type note (record (text string) (score int)))
";

const PRELUDE: &str =
    "(define-tool look :input ((n int)) :output string :effect read :unused-ok #t)
(define-tool stamp :input ((n int)) :output string :effect revertible :unused-ok #t)
(define-tool pay :input ((n int)) :output string :unused-ok #t)
(define (passages query) (list (record (id \"a\") (text query))))
";

/// What an expression may use where it stands.
#[derive(Clone, Default)]
struct Place {
    variables: Vec<(String, Type)>,
    channels: Vec<String>,
    depth: u32,
    /// Within a `race`, where nothing may be done that cannot be undone.
    is_raced: bool,
}

impl Place {
    fn deeper(&self) -> Place {
        Place { depth: self.depth.saturating_sub(1), ..self.clone() }
    }

    /// In a definition of its own.
    fn apart(&self) -> Place {
        Place { variables: Vec::new(), channels: Vec::new(), ..self.deeper() }
    }

    fn with(&self, name: &str, ty: Type) -> Place {
        let mut place = self.clone();
        place.variables.push((name.to_owned(), ty));
        place
    }
}

/// An agent, a workflow or a function, from one string to `output`.
#[derive(Clone)]
struct Callable {
    name: String,
    output: Type,
    may_pay: bool,
}

struct Generator {
    rng: fastrand::Rng,
    dialect: Dialect,
    definitions: Vec<String>,
    callables: Vec<Callable>,
    names: u32,
    /// How many mentions of `pay` there have been, directly or through a call.
    payments: u32,
    book: rules::Book,
}

pub(crate) fn program(seed: u64, dialect: Dialect) -> String {
    with_its_rules(seed, dialect).0
}

pub(crate) fn with_its_rules(seed: u64, dialect: Dialect) -> (String, rules::Book) {
    let mut generator = Generator {
        rng: fastrand::Rng::with_seed(seed),
        dialect,
        definitions: Vec::new(),
        callables: Vec::new(),
        names: 0,
        payments: 0,
        book: rules::Book::default(),
    };
    let (ty, model) = (generator.any_type(), generator.model());
    let (harness, depth) = (generator.workflow_harness(), generator.rng.u32(2..=4));
    let body =
        generator.expression(ty, &Place { depth, ..Place::default() }.with("topic", Type::Text));
    let types = if dialect == Dialect::Typed { data::TYPES } else { "" };
    let (prelude, deps) = match dialect {
        Dialect::Ruled => (rules::TOOLS, " :deps ((customer string) (owner string))"),
        _ => (PRELUDE, ""),
    };
    generator.definitions.push(format!(
        "(define-workflow main ((topic string)) -> {}{deps}\n  {model}\n  {harness}\n  {body})\n",
        ty.written()
    ));
    if generator.is_ruled() {
        generator.write_rules();
    }
    let main = generator.definitions.pop().unwrap();
    (format!("{TYPES}{prelude}{types}{}\n{main}", generator.definitions.join("\n")), generator.book)
}

impl Generator {
    fn is_whole(&self) -> bool {
        self.dialect != Dialect::Exact
    }

    fn is_ruled(&self) -> bool {
        self.dialect == Dialect::Ruled
    }

    fn one_in(&mut self, times: u32) -> bool {
        self.rng.u32(..times) == 0
    }

    /// Never, in the exact dialect.
    fn rarely(&mut self, times: u32) -> bool {
        self.is_whole() && self.one_in(times)
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn any_type(&mut self) -> Type {
        match () {
            _ if self.dialect == Dialect::Typed && !self.one_in(3) => {
                Type::Data(self.pick(&data::KINDS))
            }
            _ if self.one_in(3) => Type::Text,
            _ => self.pick(&Type::ALL),
        }
    }

    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    /// An earlier definition, so that calls form diamonds, or else a new one.
    fn callable(&mut self, output: Type, place: &Place) -> String {
        let mut fitting = self.callables.clone();
        fitting.retain(|one| one.output == output && !(one.may_pay && place.is_raced));
        if !fitting.is_empty() && self.one_in(3) {
            let chosen = self.pick(&fitting);
            self.payments += u32::from(chosen.may_pay);
            return chosen.name;
        }
        let (before, inner) = (self.payments, place.apart());
        let name = match self.rng.u32(..6) {
            0 if place.depth > 0 => self.function(output, &inner),
            1 if place.depth > 0 => self.workflow(output, &inner),
            _ => self.agent(output, &inner),
        };
        self.callables.push(Callable {
            name: name.clone(),
            output,
            may_pay: self.payments > before,
        });
        name
    }

    fn function(&mut self, output: Type, place: &Place) -> String {
        let (name, body) = (self.name("f"), self.expression(output, &place.with("q", Type::Text)));
        self.definitions.push(format!("(define ({name} (q string))\n  {body})"));
        name
    }

    fn workflow(&mut self, output: Type, place: &Place) -> String {
        let (name, harness) = (self.name("flow"), self.workflow_harness());
        let model = if self.one_in(2) { self.model() } else { String::new() };
        let body = self.expression(output, &place.with("q", Type::Text));
        self.definitions.push(format!(
            "(define-workflow {name} ((q string)) -> {} {model} {harness}\n  {body})",
            output.written()
        ));
        name
    }
}
