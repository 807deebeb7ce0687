use std::collections::BTreeSet;

use alc_ports::Code;

use super::{Page, assert_none};
use crate::support::{Project, repository};

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c))
}

fn flags(text: &str) -> BTreeSet<&str> {
    words(text).filter(|word| word.starts_with("--") && !word.ends_with('-')).collect()
}

/// `command` and those under it, each with its help.
fn helps(project: &Project, command: &[&str]) -> Vec<(String, String)> {
    let help = project.alc(&[command, &["--help"]].concat()).exits(0).stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = listed.map_while(|line| line.split_whitespace().next()).filter(|n| *n != "help");
    let mut all: Vec<_> = names.flat_map(|n| helps(project, &[command, &[n]].concat())).collect();
    all.push((format!("alc {}", command.join(" ")), help));
    all
}

#[test]
fn the_reference_has_every_command_and_flag_and_no_flag_that_is_gone() {
    let page = Page::read("docs/cli.md").prose.join("\n");
    let documented = flags(&page);
    let helps = helps(&Project::new(""), &[]);
    let real: BTreeSet<&str> = helps.iter().flat_map(|(_, help)| flags(help)).collect();
    let commands = helps.iter().map(|(command, _)| command.as_str());
    let missing = commands.filter(|name| !page.contains(name)).chain(&real - &documented);
    let gone = documented.difference(&real).map(|flag| format!("alc has no {flag}"));
    assert_none(&Vec::from_iter(
        missing.map(|name| format!("docs/cli.md lacks {name}")).chain(gone),
    ));
}

#[test]
fn the_reference_ends_with_the_table_of_run_time_codes() {
    const MARK: &str = "with ALC_UPDATE_DOCS=1. -->\n";
    let path = repository().join("docs/cli.md");
    let page = std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
    let mut wanted = page.split_once(MARK).unwrap().0.to_owned() + MARK;
    wanted += "\n| Code | Class | Meaning |\n| --- | --- | --- |\n";
    for code in Code::ALL {
        wanted += &format!("| `{code}` | `{}` | {} |\n", code.class().name(), code.explanation());
    }
    if std::env::var_os("ALC_UPDATE_DOCS").is_some() {
        // Other tests are reading the page.
        let next = path.with_extension("new");
        return std::fs::write(&next, wanted).and_then(|()| std::fs::rename(next, path)).unwrap();
    }
    assert!(page == wanted, "docs/cli.md is out of date: run the tests with ALC_UPDATE_DOCS=1");
}
