//! Expressions of a given type.

use super::{Dialect, Generator, Place, Type};

type Construct = fn(&mut Generator, Type, &Place) -> String;

const EXACT: &[Construct] = &[
    Generator::call,
    Generator::call,
    Generator::llm,
    Generator::composition,
    Generator::binding,
    Generator::parallel,
    Generator::each,
    Generator::repeat,
    Generator::data,
];

const OTHERS: &[Construct] = &[
    Generator::choice,
    Generator::guard,
    Generator::attempt,
    Generator::attempt,
    Generator::race,
    Generator::timeout,
    Generator::hooks,
    Generator::small_effect,
    Generator::tool,
    Generator::other_model,
    Generator::channel,
    Generator::channel,
    Generator::shared_memory,
    Generator::team,
    Generator::patterned,
    Generator::patterned,
];

/// What a program with rules has more of.
const RULED: &[Construct] =
    &[Generator::tool, Generator::tool, Generator::parallel, Generator::each, Generator::attempt];

impl Generator {
    pub(super) fn expression(&mut self, ty: Type, place: &Place) -> String {
        if place.depth > 0 && !place.channels.is_empty() && self.one_in(4) {
            return self.exchange(ty, place);
        }
        if place.depth == 0 {
            return match self.rng.u32(..4) {
                0 => format!("({} {})", self.callable(ty, place), self.atom(Type::Text, place)),
                1 => format!("(llm :prompt \"Say.\" :output {} \"go\")", ty.written()),
                _ => self.atom(ty, place),
            };
        }
        if self.dialect == Dialect::Typed && self.one_in(3) {
            return self.of_data(ty, place);
        }
        if self.is_ruled() && self.one_in(4) {
            return self.pick(RULED)(self, ty, place);
        }
        let constructs = if self.rarely(2) { OTHERS } else { EXACT };
        self.pick(constructs)(self, ty, place)
    }

    pub(super) fn part(&mut self, ty: Type, place: &Place) -> String {
        self.expression(ty, &place.deeper())
    }

    pub(super) fn atom(&mut self, ty: Type, place: &Place) -> String {
        let variables: Vec<_> = place.variables.iter().filter(|one| one.1 == ty).collect();
        if !variables.is_empty() && !self.one_in(4) {
            return self.pick(&variables).0.clone();
        }
        match ty {
            Type::Text => "\"some text\"".to_owned(),
            Type::Int => self.rng.i32(-2..9).to_string(),
            Type::Bool => self.pick(&["#t", "#f"]).to_owned(),
            Type::Mood => format!("(cast mood '{})", self.pick(&["calm", "cross", "glad"])),
            Type::Texts => "(list \"a\" \"b\")".to_owned(),
            Type::Note => "(record (text \"t\") (score 1))".to_owned(),
            Type::Data(kind) => format!("(cast {} {})", kind.name, self.pick(kind.literals)),
        }
    }

    fn data(&mut self, ty: Type, place: &Place) -> String {
        let (template, parts): (&str, &[Type]) = match (ty, self.one_in(2)) {
            (Type::Text, true) => ("(format \"{} and {}\" _ _)", &[Type::Mood, Type::Int]),
            (Type::Text, false) => {
                ("(string-append (get _ text) (string-join _))", &[Type::Note, Type::Texts])
            }
            (Type::Int, true) => ("(+ (length _) (get _ score))", &[Type::Texts, Type::Note]),
            (Type::Int, false) => ("(max _ (length _))", &[Type::Int, Type::Text]),
            (Type::Bool, _) => ("(not _)", &[Type::Bool]),
            (Type::Mood, _) => ("(snd (pair _ _))", &[Type::Text, Type::Mood]),
            (Type::Texts, true) => ("(cons _ (take _ 2))", &[Type::Text, Type::Texts]),
            (Type::Texts, false) => ("(reverse (list _ _))", &[Type::Text, Type::Text]),
            (Type::Note, _) => ("(record (score _) (text _))", &[Type::Int, Type::Text]),
            (Type::Data(_), _) => return self.of_data(ty, place),
        };
        self.fill(template, parts, place)
    }

    /// With an expression of each type in turn for each `_`.
    pub(super) fn fill(&mut self, template: &str, parts: &[Type], place: &Place) -> String {
        let parts = parts.iter().map(|ty| self.part(*ty, place)).chain([String::new()]);
        template.split('_').zip(parts).map(|(text, part)| text.to_owned() + &part).collect()
    }

    fn call(&mut self, ty: Type, place: &Place) -> String {
        format!("({} {})", self.callable(ty, place), self.part(Type::Text, place))
    }

    fn llm(&mut self, ty: Type, place: &Place) -> String {
        let input = self.any_type();
        format!("(llm :prompt \"Say.\" :output {} {})", ty.written(), self.part(input, place))
    }

    fn composition(&mut self, ty: Type, place: &Place) -> String {
        let (first, second) = (self.callable(Type::Text, place), self.callable(ty, place));
        let input = self.atom(Type::Text, place);
        match self.one_in(2) {
            true => format!("((compose {first} {second}) {input})"),
            false => format!("(-> {input} {first} {second})"),
        }
    }

    fn binding(&mut self, ty: Type, place: &Place) -> String {
        let (name, bound) = (self.name("v"), self.any_type());
        let value = self.part(bound, place);
        format!("(let (({name} {value}))\n    {})", self.part(ty, &place.with(&name, bound)))
    }

    fn parallel(&mut self, ty: Type, place: &Place) -> String {
        let other = self.any_type();
        match (self.part(ty, place), self.part(other, place), self.one_in(2)) {
            (wanted, other, true) => format!("(fst (parallel {wanted} {other}))"),
            (wanted, other, false) => format!("(snd (parallel {other} {wanted}))"),
        }
    }

    fn each(&mut self, ty: Type, place: &Place) -> String {
        let (item, so_far, max) = (self.name("item"), self.name("acc"), self.rng.usize(1..=3));
        let inner = place.with(&item, Type::Text);
        let list = match self.rarely(2) {
            true => self.part(Type::Texts, place),
            false => format!("(list{})", " \"x\"".repeat(max)),
        };
        let limits = format!(":max {max} :concurrency {}", self.rng.u32(1..=3));
        match ty {
            Type::Texts if self.one_in(2) => {
                format!(
                    "(filter (lambda ({item}) {}) {list} {limits})",
                    self.part(Type::Bool, &inner)
                )
            }
            _ if self.one_in(3) => {
                let body = self.part(ty, &inner.with(&so_far, ty));
                format!(
                    "(foldl (lambda ({item} {so_far}) {body}) {} {list} :max {max})",
                    self.atom(ty, place)
                )
            }
            _ => format!(
                "(last (cons {} (map (lambda ({item}) {}) {list} {limits})))",
                self.atom(ty, place),
                self.part(ty, &inner)
            ),
        }
    }

    fn repeat(&mut self, ty: Type, place: &Place) -> String {
        let (value, max) = (self.name("state"), self.rng.u32(1..=3));
        let inner = place.with(&value, ty);
        let mut body = format!("(recur {})", self.part(ty, &inner));
        if self.rarely(2) {
            body = format!("(if {} {value} {body})", self.part(Type::Bool, &inner));
        }
        let otherwise =
            if self.rarely(4) { String::new() } else { format!(":else {}", self.part(ty, &inner)) };
        let otherwise = if body.starts_with("(recur") && otherwise.is_empty() {
            format!(":else {value}")
        } else {
            otherwise
        };
        format!("(loop (({value} {})) :max {max} {otherwise}\n    {body})", self.atom(ty, place))
    }

    fn choice(&mut self, ty: Type, place: &Place) -> String {
        let (one, other) = (self.part(ty, place), self.part(ty, place));
        match self.rng.u32(..4) {
            0 => format!("(if {} {one} {other})", self.part(Type::Bool, place)),
            1 => {
                let tests = [(); 2].map(|()| self.part(Type::Bool, place)).join(" ");
                format!("(cond (({} {tests}) {one}) (else {other}))", self.pick(&["and", "or"]))
            }
            _ => format!(
                "(route {} ((calm glad) {one}) (cross {other}))",
                self.part(Type::Mood, place)
            ),
        }
    }

    fn guard(&mut self, ty: Type, place: &Place) -> String {
        let (value, body) = (self.name("tried"), self.part(ty, place));
        let check = self.part(Type::Bool, &place.with(&value, ty));
        let otherwise =
            if self.one_in(4) { String::new() } else { format!(":else {}", self.part(ty, place)) };
        format!(
            "(guard {body} :check (lambda ({value}) {check}) :retries {} {otherwise})",
            self.rng.u32(..3)
        )
    }

    /// What it catches goes into the trace, so that it cannot hide a type error.
    pub(super) fn catching(&mut self, body: &str, ty: Type, place: &Place) -> String {
        let class = self.pick(&["any", "any", "any", "any", "resource_exhausted", "runtime_error"]);
        format!(
            "(try {body}\n    (catch ({class} error) (emit caught error) {}))",
            self.part(ty, place)
        )
    }

    fn attempt(&mut self, ty: Type, place: &Place) -> String {
        let mut body = self.part(ty, place);
        if self.one_in(3) {
            body = format!("(if {} {body} (fail \"no\"))", self.part(Type::Bool, place));
        }
        self.catching(&body, ty, place)
    }

    /// Its result is only recorded, because it may not be compared.
    fn race(&mut self, ty: Type, place: &Place) -> String {
        let raced = Place { is_raced: true, ..place.clone() };
        let branches = [(); 2].map(|()| self.part(Type::Text, &raced)).join(" ");
        format!("(begin (emit won (race {branches})) {})", self.part(ty, place))
    }

    fn timeout(&mut self, ty: Type, place: &Place) -> String {
        let body = format!("(with-timeout {}ms {})", self.rng.u32(1..400), self.part(ty, place));
        self.catching(&body, ty, place)
    }

    fn hooks(&mut self, ty: Type, place: &Place) -> String {
        if self.is_ruled() {
            return self.ruled_hooks(ty, place);
        }
        let quiet = Place { is_raced: true, ..place.clone() };
        let work = self.expression(Type::Text, &Place { depth: 0, ..quiet });
        let hook = self.hook(&work);
        format!("(with-hooks ({hook}) {})", self.part(ty, place))
    }

    pub(super) fn hook(&mut self, work: &str) -> String {
        match self.rng.u32(..4) {
            0 => format!(":before-turn (lambda (turn) {work})"),
            1 => format!(":before-tool (lambda (call) {work} #t)"),
            2 => format!(":after-result (lambda (call) {work} (get call result))"),
            _ => format!(":before-answer (lambda (answer) {work} answer)"),
        }
    }

    fn small_effect(&mut self, ty: Type, place: &Place) -> String {
        let value = self.part(ty, place);
        match self.rng.u32(..4) {
            0 => format!("(begin (sleep {}ms) (now) {value})", self.rng.u32(..200)),
            1 => format!("(begin {value} (ask-human \"Well?\" :output {}))", ty.written()),
            // The key is computed, because two branches may not be known to write the same one.
            2 => format!("(let ((kept (remember (to-string (now)) {value}))) (recall \"0\") kept)"),
            _ => format!("(with-memory \"notes\" (remember (to-string (now)) {value}))"),
        }
    }

    fn tool(&mut self, ty: Type, place: &Place) -> String {
        let tool = self.pick(&["look", "stamp", "pay"][..if place.is_raced { 2 } else { 3 }]);
        self.payments += u32::from(tool == "pay");
        if self.is_ruled() {
            let call = format!("(begin ({tool} {}) 0)", self.arguments(tool));
            return format!("(begin (try {call} (catch (any error) 0)) {})", self.part(ty, place));
        }
        format!("(begin ({tool} {}) {})", self.part(Type::Int, place), self.part(ty, place))
    }

    fn other_model(&mut self, ty: Type, place: &Place) -> String {
        let model = if self.one_in(2) { self.model() } else { "\"openai/gpt-4.1\"".to_owned() };
        format!("(with-model {model} {})", self.part(ty, place))
    }
}
