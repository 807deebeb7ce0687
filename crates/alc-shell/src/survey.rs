//! Walks a parsed line, and lists every command that it could run.

use std::collections::HashMap;
use std::ops::Range;

use brush_parser::ast::{
    self, Command, CommandPrefixOrSuffixItem as Item, CompoundCommand as Compound,
    ExtendedTestExpr as Test, IoFileRedirectKind, IoFileRedirectTarget as Target, IoRedirect,
};

use super::parse::{self, FUEL, MAX_DEPTH, burn};
use super::reader::Reader;
use super::runners::{self, Runs};
use super::word::{Kind, Word};

const MAX_COMMANDS: usize = 2_000;

type Step = Result<(), String>;

#[derive(Clone)]
pub(crate) struct Invocation {
    pub program: String,
    pub args: Vec<Word>,
}

pub(crate) enum Stdin {
    /// A pipe, or whatever the enclosing command reads.
    Unknown,
    File,
    Text(Word),
}

pub(crate) struct Survey {
    pub commands: Vec<Invocation>,
    /// The output of the first commands can reach the second.
    pub flows: Vec<(Range<usize>, Range<usize>)>,
    /// The first reason why the list may not be whole.
    pub doubt: Option<String>,
    functions: HashMap<String, Range<usize>>,
    depth: usize,
    fuel: usize,
}

impl Default for Survey {
    fn default() -> Survey {
        let (commands, flows, functions) = Default::default();
        Survey { commands, flows, functions, doubt: None, depth: 0, fuel: FUEL }
    }
}

impl Survey {
    pub(crate) fn line(&mut self, line: &str) -> Step {
        self.nested(|survey| {
            parse::program(line, &mut survey.fuel)?
                .complete_commands
                .iter()
                .try_for_each(|list| survey.list(list))
        })
    }

    /// Notes a command, and whatever it runs in its turn.
    pub(crate) fn run(&mut self, words: &[Word], stdin: &Stdin) -> Step {
        let Some((name, args)) = words.split_first() else { return Ok(()) };
        let Some(program) = name.program() else {
            return self.doubt("the command's name is computed; write it out");
        };
        let body = self.functions.get(&program).cloned().unwrap_or_default();
        if self.commands.len() + body.len() >= MAX_COMMANDS {
            return Err(format!("it has more than {MAX_COMMANDS} commands"));
        }
        let copied = self.commands[body.clone()].iter().map(|command| command.args.len());
        burn(&mut self.fuel, args.len() + copied.sum::<usize>())?;
        self.commands.extend_from_within(body);
        self.commands.push(Invocation { program: program.clone(), args: args.to_vec() });
        runners::runs(&program, args).into_iter().try_for_each(|runs| match (runs, stdin) {
            (Runs::Command(words), _) => self.nested(|survey| survey.run(&words, stdin)),
            (Runs::Line(line), _) => self.line(&line),
            (Runs::Stdin, Stdin::File) => Ok(()),
            (Runs::Stdin, Stdin::Text(word)) if word.kind == Kind::Known => self.line(&word.prefix),
            (Runs::Stdin | Runs::Unknown, _) => self.doubt(&format!(
                "`{program}` would run commands that are computed or piped in; write them out"
            )),
        })
    }

    fn doubt(&mut self, why: &str) -> Step {
        self.doubt.get_or_insert_with(|| why.to_owned());
        Ok(())
    }

    fn nested(&mut self, step: impl FnOnce(&mut Survey) -> Step) -> Step {
        if self.depth > MAX_DEPTH {
            return Err(parse::too_deep());
        }
        self.depth += 1;
        step(self)?;
        self.depth -= 1;
        Ok(())
    }

    fn flow(&mut self, from: Range<usize>, to: Range<usize>) {
        if !from.is_empty() && !to.is_empty() {
            self.flows.push((from, to));
        }
    }

    fn list(&mut self, list: &ast::CompoundList) -> Step {
        for (_, pipeline) in list.0.iter().flat_map(|item| &item.0) {
            let first = self.commands.len();
            for command in &pipeline.seq {
                let start = self.commands.len();
                self.command(command)?;
                self.flow(first..start, start..self.commands.len());
            }
        }
        Ok(())
    }

    fn command(&mut self, command: &Command) -> Step {
        let start = self.commands.len();
        let redirects = match command {
            Command::Simple(simple) => return self.simple(simple),
            Command::Compound(compound, redirects) => self.compound(compound).map(|()| redirects),
            Command::ExtendedTest(test, redirects) => self.test(&test.expr).map(|()| redirects),
            Command::Function(function) => {
                self.compound(&function.body.0)?;
                let name = function.fname.value.to_lowercase();
                self.functions.insert(name, start..self.commands.len());
                Ok(&function.body.1)
            }
        }?;
        let end = self.commands.len();
        for redirect in redirects.iter().flat_map(|list| &list.0) {
            self.redirect(redirect)?;
        }
        self.flow(end..self.commands.len(), start..end);
        self.flow(start..end, end..self.commands.len());
        Ok(())
    }

    fn simple(&mut self, simple: &ast::SimpleCommand) -> Step {
        let start = self.commands.len();
        let (mut words, mut stdin, mut sinks) = (Vec::new(), Stdin::Unknown, Vec::new());
        let name = simple.word_or_name.clone().map(Item::Word);
        let prefix = simple.prefix.iter().flat_map(|prefix| &prefix.0);
        let suffix = simple.suffix.iter().flat_map(|suffix| &suffix.0);
        for item in prefix.chain(&name).chain(suffix) {
            let before = self.commands.len();
            match item {
                Item::AssignmentWord(_, word) if words.is_empty() => drop(self.words(word)?),
                Item::Word(word) | Item::AssignmentWord(_, word) => words.extend(self.words(word)?),
                Item::IoRedirect(redirect) => stdin = self.redirect(redirect)?.unwrap_or(stdin),
                Item::ProcessSubstitution(_, subshell) => {
                    self.list(&subshell.list)?;
                    words.push(Word::known("/dev/fd/63"));
                }
            }
            if let Item::ProcessSubstitution(ast::ProcessSubstitutionKind::Write, _)
            | Item::IoRedirect(IoRedirect::File(
                _,
                _,
                Target::ProcessSubstitution(ast::ProcessSubstitutionKind::Write, _),
            )) = item
            {
                sinks.push(before..self.commands.len());
            }
        }
        let own = self.commands.len();
        self.run(&words, &stdin)?;
        let own = own..self.commands.len();
        self.flow(start..own.start, own.clone());
        sinks.into_iter().for_each(|sink| self.flow(own.clone(), sink));
        Ok(())
    }

    /// Gives what the redirection puts on standard input, if it does.
    fn redirect(&mut self, redirect: &IoRedirect) -> Result<Option<Stdin>, String> {
        let (descriptor, stdin) = match redirect {
            IoRedirect::OutputAndError(word, _) => return self.words(word).map(|_| None),
            IoRedirect::HereString(descriptor, word) => match &self.words(word)?[..] {
                [word] => (*descriptor, Stdin::Text(word.clone())),
                _ => (*descriptor, Stdin::Unknown),
            },
            IoRedirect::HereDocument(descriptor, here) if here.requires_expansion => {
                (*descriptor, Stdin::Text(self.document(&here.doc.value)?))
            }
            IoRedirect::HereDocument(descriptor, here) => {
                (*descriptor, Stdin::Text(Word::known(&here.doc.value)))
            }
            IoRedirect::File(descriptor, kind, target) => {
                let is_file = match target {
                    Target::Filename(word) => self.words(word)?.iter().all(runners::is_file),
                    Target::Duplicate(word) => self.words(word).map(|_| false)?,
                    Target::ProcessSubstitution(_, inner) => {
                        self.list(&inner.list).map(|()| false)?
                    }
                    Target::Fd(_) => false,
                };
                use IoFileRedirectKind::{DuplicateInput, Read, ReadAndWrite};
                let default =
                    if matches!(kind, Read | ReadAndWrite | DuplicateInput) { 0 } else { 1 };
                (descriptor.or(Some(default)), if is_file { Stdin::File } else { Stdin::Unknown })
            }
        };
        Ok((descriptor.unwrap_or(0) == 0).then_some(stdin))
    }

    fn compound(&mut self, compound: &Compound) -> Step {
        match compound {
            Compound::Arithmetic(sum) => self.document(&sum.expr.value).map(drop),
            Compound::ArithmeticForClause(clause) => {
                for sum in [&clause.initializer, &clause.condition, &clause.updater] {
                    sum.iter().try_for_each(|sum| self.document(&sum.value).map(drop))?;
                }
                self.list(&clause.body.list)
            }
            Compound::BraceGroup(group) => self.list(&group.list),
            Compound::Subshell(subshell) => self.list(&subshell.list),
            Compound::ForClause(clause) => {
                self.expand(clause.values.iter().flatten())?;
                self.list(&clause.body.list)
            }
            Compound::CaseClause(clause) => {
                self.expand(clause.cases.iter().flat_map(|case| &case.patterns))?;
                self.expand([&clause.value])?;
                clause.cases.iter().flat_map(|case| &case.cmd).try_for_each(|list| self.list(list))
            }
            Compound::IfClause(clause) => {
                let elses = clause.elses.iter().flatten();
                let elses = elses.flat_map(|arm| arm.condition.iter().chain([&arm.body]));
                let mut lists = [&clause.condition, &clause.then].into_iter().chain(elses);
                lists.try_for_each(|list| self.list(list))
            }
            Compound::WhileClause(clause) | Compound::UntilClause(clause) => {
                self.list(&clause.0)?;
                self.list(&clause.1.list)
            }
            Compound::Coprocess(coprocess) => self.nested(|survey| survey.command(&coprocess.body)),
        }
    }

    fn test(&mut self, test: &Test) -> Step {
        match test {
            Test::And(a, b) | Test::Or(a, b) => self.test(a).and_then(|()| self.test(b)),
            Test::Not(inner) | Test::Parenthesized(inner) => self.test(inner),
            Test::UnaryTest(_, word) => self.expand([word]),
            Test::BinaryTest(_, a, b) => self.expand([a, b]),
        }
    }

    fn expand<'w>(&mut self, words: impl IntoIterator<Item = &'w ast::Word>) -> Step {
        words.into_iter().try_for_each(|word| self.words(word).map(drop))
    }

    fn words(&mut self, word: &ast::Word) -> Result<Vec<Word>, String> {
        self.read(&word.value, |reader| reader.words())
    }

    fn document(&mut self, text: &str) -> Result<Word, String> {
        self.read(text, |reader| reader.document())
    }

    fn read<T>(
        &mut self,
        source: &str,
        read: impl FnOnce(&mut Reader<'_>) -> Result<T, String>,
    ) -> Result<T, String> {
        let mut reader = Reader::new(source, &mut self.fuel);
        let value = read(&mut reader)?;
        let lines = reader.lines;
        lines.iter().try_for_each(|line| self.line(line))?;
        Ok(value)
    }
}
