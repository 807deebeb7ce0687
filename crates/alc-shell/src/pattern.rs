//! One entry of `:forbidden-commands`, and whether a line's commands match it.

use brush_parser::ast::{Command, CommandPrefixOrSuffixItem as Item, SeparatorOperator};

use super::parse;
use super::reader::Reader;
use super::runners::SHELLS;
use super::survey::{Invocation, Survey};
use super::word::{Kind, Word};

/// Spellings of one option, for the programs named; for any program, if none is.
const SYNONYMS: &[(&str, &[&str])] = &[
    ("rm cp", &["-r", "-R", "--recursive"]),
    ("chmod chown chgrp", &["-R", "--recursive"]),
    ("shutdown", &["-h", "-H", "-P", "--halt", "--poweroff"]),
    ("shutdown", &["-r", "--reboot"]),
    ("kill pkill killall", &["-9", "-KILL", "-SIGKILL"]),
    ("curl", &["-k", "--insecure"]),
    ("git", &["-f", "--force", "--mirror"]),
    ("git", &["-d", "--delete"]),
    ("", &["-f", "--force"]),
    ("", &["-r", "--recursive"]),
];

/// Their first operand is a verb, so `git commit -m push` is no `git push`.
const WITH_VERBS: &[&str] = &["git", "cargo", "npm", "pip", "kubectl", "terraform", "systemctl"];

/// Their long options have one dash, so `-delete` is not six flags.
const ONE_DASH: &[&str] =
    &["find", "go", "java", "terraform", "openssl", "kill", "pkill", "killall"];

/// A pipeline, most often of one command.
pub(crate) struct Pattern(Vec<Stage>);

struct Stage {
    program: Word,
    /// Each must be there, in one of its spellings.
    options: Vec<Vec<String>>,
    operands: Vec<Word>,
}

impl Pattern {
    pub(crate) fn parse(text: &str) -> Result<Pattern, String> {
        parse::with_stack(|| {
            let program = parse::program(text, &mut { parse::FUEL })?;
            let items: Vec<_> = program.complete_commands.iter().flat_map(|list| &list.0).collect();
            match items[..] {
                [] => Err("it names no command".to_owned()),
                [item]
                    if item.0.additional.is_empty()
                        && matches!(item.1, SeparatorOperator::Sequence) =>
                {
                    item.0.first.seq.iter().map(Stage::parse).collect::<Result<_, _>>().map(Pattern)
                }
                _ => Err("it has several commands; give each an entry of its own".to_owned()),
            }
        })
    }

    /// With `guess`, a computed argument is taken to be whatever would match.
    pub(crate) fn is_in(&self, survey: &Survey, guess: bool) -> bool {
        let count = survey.commands.len();
        let (mut reached, mut matched) = (vec![true; count], Vec::new());
        for stage in &self.0 {
            let commands = survey.commands.iter().zip(&reached);
            matched = commands.map(|(command, &is)| is && stage.matches(command, guess)).collect();
            reached = vec![false; count];
            for (from, to) in &survey.flows {
                if matched[from.clone()].contains(&true) {
                    reached[to.clone()].fill(true);
                }
            }
        }
        matched.contains(&true)
    }
}

impl Stage {
    fn parse(command: &Command) -> Result<Stage, String> {
        let only_words = "it may hold only a program, its arguments and `|`";
        let Command::Simple(simple) = command else { return Err(only_words.to_owned()) };
        let name = simple.word_or_name.as_ref().filter(|_| simple.prefix.is_none());
        let mut sources = vec![name.ok_or(only_words)?];
        for item in simple.suffix.iter().flat_map(|suffix| &suffix.0) {
            let (Item::Word(word) | Item::AssignmentWord(_, word)) = item else {
                return Err(only_words.to_owned());
            };
            sources.push(word);
        }
        let (mut words, mut fuel) = (Vec::new(), parse::FUEL);
        for source in sources {
            words.extend(Reader::new(&source.value, &mut fuel).words()?);
        }
        if words.iter().any(|word| !matches!(word.kind, Kind::Known | Kind::Glob)) {
            return Err("it has a variable or a substitution; write the value out".to_owned());
        }
        let (first, args) = words.split_first().ok_or(only_words)?;
        let name = Word::known(&first.prefix).program().unwrap_or_default();
        if name.is_empty() || name.starts_with('-') {
            return Err("it must start with the name of a program".to_owned());
        }
        let (options, operands) = split(args);
        let options = options.iter().flat_map(|option| flags(&name, &option.prefix));
        Ok(Stage {
            options: options.map(|flag| spellings(&name, flag)).collect(),
            operands: operands.into_iter().cloned().collect(),
            program: Word { prefix: name, ..first.clone() },
        })
    }

    fn matches(&self, command: &Invocation, guess: bool) -> bool {
        let (wanted, program) = (self.program.prefix.as_str(), command.program.as_str());
        // `mkfs` covers `mkfs.ext4`, and `rm` covers `rm.exe`.
        let is_named = self.program.could_be(program)
            || program.split('.').next() == Some(wanted)
            || SHELLS.contains(&wanted) && SHELLS.contains(&program);
        if !is_named {
            return false;
        }
        let (options, operands) = split(&command.args);
        let given: Vec<String> = options.iter().flat_map(|o| flags(program, &o.prefix)).collect();
        let before_dashes = command.args.iter().take_while(|arg| arg.text() != Some("--"));
        let any_option = guess && before_dashes.into_iter().any(Word::could_be_any_option);
        let has_option = |spellings: &Vec<String>| {
            spellings.iter().any(|wanted| {
                given.iter().any(|flag| is_flag(flag, wanted))
                    || program == "git" && operands.iter().any(|o| refspec_implies(o, wanted))
            })
        };
        let fits = |wanted: &Word, arg: &Word| is_operand(arg, wanted, guess);
        let has_verb = !WITH_VERBS.contains(&program)
            || self.operands.first().is_none_or(|verb| verbs(&command.args).any(|v| fits(verb, v)));
        has_verb
            && (any_option || self.options.iter().all(has_option))
            && self.operands.iter().all(|wanted| operands.iter().any(|arg| fits(wanted, arg)))
    }
}

/// The options and the operands. A computed word that could be either is among the operands.
fn split(args: &[Word]) -> (Vec<&Word>, Vec<&Word>) {
    let end = args.iter().position(|arg| arg.text() == Some("--")).unwrap_or(args.len());
    let (options, mut operands): (Vec<_>, Vec<_>) = args[..end].iter().partition(|arg| {
        arg.prefix.len() > 1 && arg.prefix.starts_with('-') && arg.kind != Kind::Split
    });
    operands.extend(args.iter().skip(end + 1));
    (options, operands)
}

/// The arguments up to the first that is surely neither an option nor an option's value.
fn verbs(args: &[Word]) -> impl Iterator<Item = &Word> {
    let is_option = |arg: &Word| arg.prefix.starts_with(['-', '+']) || arg.could_be_any_option();
    let is_verb = |at: &usize| !is_option(&args[*at]) && (*at == 0 || !is_option(&args[at - 1]));
    args.iter().take((0..args.len()).find(is_verb).map_or(args.len(), |at| at + 1))
}

/// `-rf` is `-r` and `-f`.
fn flags(program: &str, option: &str) -> Vec<String> {
    if option.starts_with("--") || ONE_DASH.contains(&program) {
        return vec![option.to_owned()];
    }
    option.chars().skip(1).take_while(|c| *c != '=').map(|c| format!("-{c}")).collect()
}

fn spellings(program: &str, flag: String) -> Vec<String> {
    let found = SYNONYMS.iter().find(|(programs, spellings)| {
        (programs.is_empty() || programs.split(' ').any(|name| name == program))
            && spellings.contains(&flag.as_str())
    });
    found.map_or(vec![flag], |entry| entry.1.iter().map(|&flag| flag.to_owned()).collect())
}

/// A long option may be cut short, take a value, or be a variant such as `--force-with-lease`.
fn is_flag(given: &str, wanted: &str) -> bool {
    let is_long = |flag: &str| flag.len() > 2 && flag.starts_with("--");
    given.strip_prefix(wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with(['=', '-']))
        || is_long(given) && is_long(wanted) && wanted.starts_with(given)
}

fn refspec_implies(operand: &Word, option: &str) -> bool {
    option == "--force" && operand.prefix.starts_with('+')
        || option == "--delete" && operand.prefix.starts_with(':')
}

fn is_operand(arg: &Word, wanted: &Word, guess: bool) -> bool {
    match (arg.text(), wanted.text()) {
        (Some(arg), Some(wanted)) => {
            tidy(arg) == tidy(wanted) || wanted.ends_with('=') && arg.starts_with(wanted)
        }
        (None, Some(wanted)) => {
            guess
                && (arg.could_be(wanted) || wanted.ends_with('=') && arg.prefix.starts_with(wanted))
        }
        (Some(arg), None) => wanted.could_be(arg),
        (None, None) => {
            let overlap = wanted.prefix.starts_with(&arg.prefix) || arg.kind == Kind::Split;
            arg.prefix.starts_with(&wanted.prefix) || guess && overlap && arg.kind != Kind::Glob
        }
    }
}

/// One spelling of a path or a mode: `/tmp/./` is `/tmp`, and `0777` is `777`.
fn tidy(operand: &str) -> (bool, Vec<&str>) {
    let operand = match operand {
        "a+rwx" | "a=rwx" | "ugo+rwx" | "ugo=rwx" => "777",
        _ if operand.bytes().all(|b| b.is_ascii_digit()) => operand.trim_start_matches('0'),
        _ => operand,
    };
    (
        operand.starts_with('/'),
        operand.split('/').filter(|part| !["", "."].contains(part)).collect(),
    )
}
