//! `alc explain [CODE]`

use std::process::ExitCode;

use alc_build::ErrorKind;
use alc_ports::Code;

use super::report::Report;

#[derive(clap::Args, Debug)]
pub(crate) struct ExplainArgs {
    /// Such as ERR_UNKNOWN_KEY. Without one, every code is listed
    code: Option<String>,
}

const OUTPUT_CODES: [(ErrorKind, &str); 3] = [
    (
        ErrorKind::Drifted,
        "The generated file no longer matches its fingerprint, so someone edited it, and compiling \
         again would lose the edit. Move the edit to the source or to a file of your own, then \
         compile with `--force`.",
    ),
    (
        ErrorKind::Stale,
        "The generated file is as alc wrote it, but its source, its flags or alc itself has changed \
         since. Compile it again.",
    ),
    (ErrorKind::Missing, "`--check-output-drift` found no file at `-o`. Compile its source."),
];

const UNFORMATTED: (&str, &str) = (
    "ERR_UNFORMATTED",
    "`alc fmt --check` found a file that `alc fmt` would change. Run `alc fmt`.",
);

/// Each code, with its page in Markdown.
fn pages() -> Vec<(&'static str, String)> {
    let checks = alc_check::codes().filter_map(|code| Some((code, alc_check::explain(code)?)));
    let outputs = OUTPUT_CODES.iter().filter_map(|(kind, text)| Some((kind.code()?, *text)));
    let mut pages: Vec<_> = (checks
        .chain(outputs)
        .chain([UNFORMATTED])
        .chain(alc_import::LINT_RULES))
    .map(|(code, text)| (code, text.trim_start_matches(&format!("# {code}")).trim().to_owned()))
    .collect();
    for code in Code::ALL {
        let text = format!("{}\n\nIts class is `{}`.", code.explanation(), code.class().name());
        match pages.iter_mut().find(|(name, _)| *name == code.name()) {
            Some((_, page)) => page.extend(["\n\nWhen a program runs: ", &text]),
            None => pages.push((code.name(), text)),
        }
    }
    pages
}

pub(crate) fn explain(args: ExplainArgs) -> ExitCode {
    let mut report = Report::default();
    let pages = pages();
    let codes = pages.iter().map(|(code, _)| *code);
    let Some(given) = args.code else {
        report.print(&codes.collect::<Vec<_>>().join("\n"));
        return report.finish();
    };
    let wanted = given.trim().to_uppercase().replace('-', "_");
    let bare = |code: &'static str| code.split_once('_').map_or(code, |(_, rest)| rest);
    match pages.iter().find(|(code, _)| *code == wanted || bare(code) == wanted) {
        Some((code, page)) => report.print(&format!("# {code}\n\n{page}")),
        None => {
            let distance = |code: &str| strsim::damerau_levenshtein(code, &wanted);
            let nearest = codes.min_by_key(|code| distance(code).min(distance(bare(code))));
            report.usage(&format!(
                "there is no code `{given}`; the nearest is {}, and `alc explain` lists them all",
                nearest.unwrap_or_default()
            ));
        }
    }
    report.finish()
}
