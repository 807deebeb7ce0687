//! The programs that run other commands, and where in their arguments those are.

use super::word::{Kind, Word};

pub(crate) enum Runs {
    Command(Vec<Word>),
    Line(String),
    /// Whatever arrives on standard input.
    Stdin,
    Unknown,
}

pub(crate) const SHELLS: &[&str] =
    &["sh", "bash", "dash", "ash", "zsh", "ksh", "mksh", "rbash", "fish", "csh", "tcsh"];

/// A program; the short options and the long ones that take a value; and how many operands come
/// before the command.
const WRAPPERS: &[(&str, &str, &str, usize)] = &[
    ("builtin", "", "", 0),
    ("busybox", "", "", 0),
    ("caffeinate", "tw", "", 0),
    ("chroot", "", "userspec groups", 1),
    ("chrt", "TPD", "sched-runtime sched-period sched-deadline", 1),
    ("command", "", "", 0),
    ("doas", "uCa", "", 0),
    ("env", "uCSaP", "unset chdir split-string argv0", 0),
    ("exec", "a", "", 0),
    ("fakeroot", "lisb", "lib faked", 0),
    ("flock", "wE", "wait timeout conflict-exit-code", 1),
    ("ionice", "cnpPu", "class classdata pid pgid uid", 0),
    ("nice", "n", "adjustment", 0),
    ("nohup", "", "", 0),
    ("setsid", "", "", 0),
    ("stdbuf", "ioe", "input output error", 0),
    (
        "sudo",
        "ugCDhpRrtTU",
        "user group close-from chdir host prompt chroot role type command-timeout other-user",
        0,
    ),
    ("taskset", "", "", 1),
    ("time", "fo", "format output", 0),
    ("timeout", "ks", "kill-after signal", 1),
    ("toybox", "", "", 0),
    ("unbuffer", "", "", 0),
    ("watch", "nq", "interval equexit", 0),
    ("xargs", "adEILnPsJ", "arg-file delimiter max-args max-procs max-chars process-slot-var", 0),
];

/// These have too many options to list, so a command may start at any of their arguments.
const LAUNCHERS: &[&str] = &[
    "bundle",
    "bwrap",
    "conda",
    "docker",
    "kubectl",
    "ltrace",
    "npx",
    "nsenter",
    "parallel",
    "pipenv",
    "pkexec",
    "podman",
    "poetry",
    "prlimit",
    "runuser",
    "setpriv",
    "ssh",
    "strace",
    "systemd-run",
    "unshare",
    "uv",
    "valgrind",
    "xvfb-run",
];

pub(crate) fn runs(program: &str, args: &[Word]) -> Vec<Runs> {
    if let Some(wrapper) = WRAPPERS.iter().find(|wrapper| wrapper.0 == program) {
        return wrapped(wrapper, args);
    }
    let operands =
        if args.first().is_some_and(|arg| arg.text() == Some("--")) { &args[1..] } else { args };
    match program {
        _ if SHELLS.contains(&program) => shell(args),
        _ if LAUNCHERS.contains(&program) => launched(program, args),
        "eval" => vec![line(operands)],
        "trap" => operands.iter().take(1).map(|action| line([action])).collect(),
        "source" | "." => operands.iter().take(1).flat_map(script).collect(),
        "alias" => args.iter().filter_map(|arg| alias(arg, "")).collect(),
        "hash" if args.iter().any(|arg| arg.could_be("-p")) => vec![Runs::Unknown],
        "su" | "sg" | "script" => vec![command_option(args).unwrap_or(Runs::Stdin)],
        "find" => find(args),
        "git" => git_aliases(args),
        _ => Vec::new(),
    }
}

/// Whether this names a file on disk, and so not a stream that another command fills.
pub(crate) fn is_file(word: &Word) -> bool {
    match word.text() {
        Some(path) => !["dev/fd/", "dev/std", "dev/tcp/", "proc/"].iter().any(|s| path.contains(s)),
        None => !word.could_be("/dev/stdin") && !word.could_be("/dev/fd/63"),
    }
}

fn line<'w>(words: impl IntoIterator<Item = &'w Word>) -> Runs {
    let texts: Option<Vec<&str>> = words.into_iter().map(Word::text).collect();
    texts.map_or(Runs::Unknown, |texts| Runs::Line(texts.join(" ")))
}

fn script(path: &Word) -> Option<Runs> {
    match path.text() {
        Some("/dev/stdin") => Some(Runs::Stdin),
        _ => (!is_file(path)).then_some(Runs::Unknown),
    }
}

/// An alias is checked where it is defined, as if any arguments followed it.
fn alias(definition: &Word, program: &str) -> Option<Runs> {
    let Some(text) = definition.text() else { return Some(Runs::Unknown) };
    let value = text.split_once('=')?.1;
    Some(Runs::Line(match value.strip_prefix('!') {
        Some(line) => format!("{line} $@"),
        None => format!("{program} {value} $@"),
    }))
}

fn git_aliases(args: &[Word]) -> Vec<Runs> {
    let named = args.iter().enumerate().filter(|(_, arg)| arg.prefix.starts_with("alias."));
    named
        .filter_map(|(at, arg)| match (arg.text(), args.get(at + 1)) {
            (Some(name), Some(value)) if !name.contains('=') => {
                alias(&Word { prefix: format!("={}", value.prefix), ..value.clone() }, "git")
            }
            _ => alias(arg, "git"),
        })
        .collect()
}

/// The line after `-c` or `--command`.
fn command_option(args: &[Word]) -> Option<Runs> {
    args.iter().enumerate().find_map(|(at, arg)| {
        let text = &arg.prefix;
        let is_short = text.starts_with('-') && !text.starts_with("--") && text.ends_with('c');
        match text.strip_prefix("--command=") {
            Some(rest) => Some(line([&Word { prefix: rest.to_owned(), ..arg.clone() }])),
            None => (is_short || text == "--command").then(|| line(args.get(at + 1))),
        }
    })
}

fn shell(args: &[Word]) -> Vec<Runs> {
    let (mut flags, mut at) = (String::new(), 0);
    while let Some(text) = args.get(at).and_then(Word::text).filter(|t| t.starts_with(['-', '+'])) {
        at += 1;
        match text {
            "-" | "--" => break,
            "--version" | "--help" => return Vec::new(),
            "--rcfile" | "--init-file" if !args.get(at).is_some_and(is_file) => {
                return vec![Runs::Unknown];
            }
            "--rcfile" | "--init-file" => at += 1,
            "--command" => flags.push('c'),
            _ if text.starts_with("--") => {}
            _ => {
                flags.push_str(text);
                at += text.matches(['o', 'O']).count();
            }
        }
    }
    match args.get(at) {
        Some(word) if flags.contains('c') => vec![line([word])],
        Some(word) if word.could_be_any_option() => vec![Runs::Unknown],
        Some(word) if !flags.contains('s') => script(word).into_iter().collect(),
        _ => vec![Runs::Stdin],
    }
}

fn find(args: &[Word]) -> Vec<Runs> {
    let starts =
        |arg: &Word| ["-exec", "-execdir", "-ok", "-okdir"].iter().any(|s| arg.could_be(s));
    let mut found = Vec::new();
    let mut at = 0;
    while let Some(arg) = args.get(at) {
        at += 1;
        let rest = &args[at..];
        let ends = |end: &usize| match rest[*end].text() {
            Some("+") => *end > 0 && rest[end - 1].text() == Some("{}"),
            text => text == Some(";"),
        };
        if starts(arg) {
            let end = (0..rest.len()).find(ends);
            if arg.kind == Kind::Known || end.is_some() && !rest.iter().any(starts) {
                let end = end.unwrap_or(rest.len());
                found.push(Runs::Command(substitute(&rest[..end], "{}", Kind::File)));
                at += end;
            }
        }
    }
    found
}

/// The words, with a placeholder standing for text that is not known.
fn substitute(words: &[Word], placeholder: &str, kind: Kind) -> Vec<Word> {
    let fill = |word: &Word| {
        let text = word.text()?;
        let (prefix, suffix) = (text.split_once(placeholder)?.0, text.rsplit_once(placeholder)?.1);
        Some(Word { prefix: prefix.to_owned(), suffix: suffix.to_owned(), kind })
    };
    words.iter().map(|word| fill(word).unwrap_or_else(|| word.clone())).collect()
}

fn launched(program: &str, args: &[Word]) -> Vec<Runs> {
    let mut found = Vec::new();
    // In `docker rm`, the first argument is the program's own verb.
    let first = usize::from(["docker", "podman"].contains(&program));
    for (at, arg) in args.iter().enumerate().skip(first).take(64) {
        match arg.program() {
            _ if ["ssh", "parallel", "runuser"].contains(&program) && arg.prefix.contains(' ') => {
                found.push(line([arg]));
            }
            Some(name) if !LAUNCHERS.contains(&name.as_str()) && name != "." => {
                found.push(Runs::Command(args[at..].to_vec()));
            }
            _ => {}
        }
    }
    found
}

fn wrapped(
    &(program, short, long, operands): &(&str, &str, &str, usize),
    args: &[Word],
) -> Vec<Runs> {
    let (options, mut rest) = take_options(args, short, long);
    let option = |names: &[&str]| options.iter().find(|option| names.contains(&option.0.as_str()));
    let mut skipped = operands.min(rest.len());
    if ["env", "sudo"].contains(&program) {
        skipped = rest.iter().take_while(|word| word.prefix.contains('=')).count();
    }
    rest = &rest[skipped..];
    if args[..args.len() - rest.len()].iter().any(|word| word.kind == Kind::Split) {
        return vec![Runs::Unknown];
    }
    let runs = match program {
        "command" if option(&["v", "V"]).is_some() => return Vec::new(),
        "env" if let Some((_, text)) = option(&["S", "split-string"]) => {
            line([&Word::known("env"), text].into_iter().chain(rest))
        }
        "flock" if rest.first().is_some_and(|word| word.prefix.starts_with('-')) => {
            command_option(rest).unwrap_or(Runs::Unknown)
        }
        "watch" => line(rest),
        "chroot" if rest.is_empty() => Runs::Stdin,
        "sudo" | "doas" if rest.is_empty() && option(&["s", "i", "shell", "login"]).is_some() => {
            Runs::Stdin
        }
        "xargs" if rest.is_empty() => return Vec::new(),
        "xargs" => match option(&["I", "J", "i", "replace"]).map(|option| option.1.text()) {
            Some(None) => Runs::Unknown,
            Some(Some("")) => Runs::Command(substitute(rest, "{}", Kind::Computed)),
            Some(Some(mark)) => Runs::Command(substitute(rest, mark, Kind::Computed)),
            None => Runs::Command([rest, &[Word::any(Kind::Split)]].concat()),
        },
        _ => Runs::Command(rest.to_vec()),
    };
    vec![runs]
}

/// Reads the leading options as getopt does: each name with its value, and what follows them.
fn take_options<'w>(
    mut args: &'w [Word],
    short: &str,
    long: &str,
) -> (Vec<(String, Word)>, &'w [Word]) {
    let mut options = Vec::new();
    while let Some(arg) = args.first().filter(|arg| arg.prefix.starts_with('-')) {
        args = &args[1..];
        let attached = |text: &str| Word { prefix: text.to_owned(), ..arg.clone() };
        let mut next = || args.split_off_first().cloned().unwrap_or_default();
        if arg.text() == Some("--") {
            break;
        } else if let Some(option) = arg.prefix.strip_prefix("--") {
            let (name, value) =
                option.split_once('=').map_or((option, None), |(n, v)| (n, Some(v)));
            let valued = long.split(' ').find(|full| full.starts_with(name));
            let value = match value {
                None if valued.is_some() => next(),
                value => attached(value.unwrap_or_default()),
            };
            options.push((valued.unwrap_or(name).to_owned(), value));
            continue;
        }
        for (at, flag) in arg.prefix.char_indices().skip(1) {
            let tail = attached(&arg.prefix[at + flag.len_utf8()..]);
            let valued = short.contains(flag);
            options.push((
                flag.to_string(),
                if valued && tail.text() == Some("") { next() } else { tail },
            ));
            // The longest cluster of flags that any of these programs has.
            if valued || at > 32 {
                break;
            }
        }
    }
    (options, args)
}
