//! `:forbidden-commands`: what a shell line would run, and whether a pattern names it.
//! Everything here is pure.

mod parse;
mod pattern;
mod reader;
mod runners;
mod survey;
mod word;

pub use parse::check_syntax;
use pattern::Pattern;
use survey::{Stdin, Survey};
use word::Word;

/// Says why an entry of `:forbidden-commands` cannot be understood.
pub fn check_forbidden_command(pattern: &str) -> Result<(), String> {
    Pattern::parse(pattern).map(drop)
}

/// Says why a shell line is refused.
pub fn screen_line(patterns: &[String], line: &str) -> Result<(), String> {
    screen(patterns, |survey| survey.line(line))
}

/// Says why a program with these arguments is refused.
pub fn screen_argv(patterns: &[String], argv: &[String]) -> Result<(), String> {
    let words: Vec<Word> = argv.iter().map(|arg| Word::known(arg)).collect();
    screen(patterns, |survey| survey.run(&words, &Stdin::Unknown))
}

fn screen(
    patterns: &[String],
    explore: impl FnOnce(&mut Survey) -> Result<(), String>,
) -> Result<(), String> {
    if patterns.is_empty() {
        return Ok(());
    }
    let mut survey = Survey::default();
    let explored = parse::with_stack(|| explore(&mut survey));
    // A pattern that matches says more than the doubt that stopped the survey, so it comes first.
    for text in patterns {
        let pattern = Pattern::parse(text)
            .map_err(|why| format!("the forbidden command `{text}` cannot be understood: {why}"))?;
        if pattern.is_in(&survey, false) {
            return Err(format!("`{text}` is a forbidden command"));
        }
        if pattern.is_in(&survey, true) {
            return Err(format!(
                "a computed argument could make this `{text}`, which is a forbidden command; \
                 write the arguments out, or put `--` before computed file names"
            ));
        }
    }
    explored.and(survey.doubt.map_or(Ok(()), Err)).map_err(|why| {
        format!("this cannot be checked against the forbidden commands, because {why}")
    })
}
