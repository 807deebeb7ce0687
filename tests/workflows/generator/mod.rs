//! Seeded, well-typed programs, as source text.
//!
//! Each has the entry point `main`, which takes [`INPUT`]. Its tools are external: `look` reads,
//! and `stamp` and `pay` have side effects. Each takes an int `n`, and gives a string.

mod agents;
mod data;
mod expressions;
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

const PRELUDE: &str = "(define-type mood (enum calm cross glad))
(define-type note (record (text string) (score int)))
(define-tool look :input ((n int)) :output string :effect read :unused-ok #t)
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
}

pub(crate) fn program(seed: u64, dialect: Dialect) -> String {
    let mut generator = Generator {
        rng: fastrand::Rng::with_seed(seed),
        dialect,
        definitions: Vec::new(),
        callables: Vec::new(),
        names: 0,
        payments: 0,
    };
    let (ty, model) = (generator.any_type(), generator.model());
    let (harness, depth) = (generator.workflow_harness(), generator.rng.u32(2..=4));
    let body =
        generator.expression(ty, &Place { depth, ..Place::default() }.with("topic", Type::Text));
    let types = if dialect == Dialect::Typed { data::TYPES } else { "" };
    format!(
        "{PRELUDE}{types}{}\n(define-workflow main ((topic string)) -> {}\n  {model}\n  {harness}\n  {body})\n",
        generator.definitions.join("\n"),
        ty.written()
    )
}

impl Generator {
    fn is_whole(&self) -> bool {
        self.dialect != Dialect::Exact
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
