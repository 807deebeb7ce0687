//! A Python program, whose value is the last line that it prints.

use std::path::PathBuf;

use alc_ir::{Status, Type, Value, sha256_hex};
use alc_ports::{Code, Failure};

use super::child::{Program, Setup};
use super::digest::Digest;
use super::{Fault, Job, Outcome, fault};
use crate::Config;
use crate::request::blocking;

pub(super) const PYTHON: Program = Program { name: "python3", source: "Python 3" };

/// How Python reports what a sandbox denies: no permission, a read-only disk, no network.
const DENIALS: &[&str] = &[
    "PermissionError",
    "Operation not permitted",
    "Permission denied",
    "Read-only file system",
    "Network is unreachable",
    "Temporary failure in name resolution",
];

fn unreadable(name: &str, error: std::io::Error) -> Failure {
    Failure::new(Code::Io, format!("the input {name}: {error}"))
}

fn folder(config: &Config) -> Result<PathBuf, Failure> {
    PathBuf::from(".").join(&config.program_dir).canonicalize().map_err(|e| unreadable("folder", e))
}

pub(super) fn check_inputs(inputs: &[String], config: &Config) -> Result<(), Failure> {
    inputs.iter().try_for_each(|name| match config.program_dir.join(name).metadata() {
        Ok(found) if found.is_file() => Ok(()),
        Ok(_) => Err(unreadable(name, std::io::Error::other("it is not a file"))),
        Err(error) => Err(unreadable(name, error)),
    })
}

/// Of the lines that `sha256sum` prints for them.
fn hash(inputs: &[String], config: &Config) -> Result<String, Failure> {
    let line = |name: &String| {
        let mut digest = Digest::default();
        let file = std::fs::File::open(config.program_dir.join(name));
        file.and_then(|file| digest.feed(&file)).map_err(|error| unreadable(name, error))?;
        Ok(format!("{}  {name}\n", digest.hex()))
    };
    inputs.iter().map(line).collect::<Result<String, _>>().map(sha256_hex)
}

pub(super) async fn run(job: &Job<'_>, inputs: &[String]) -> Result<Outcome, Failure> {
    // No user's packages, UTF-8 everywhere, no caches, and the same order of a set in every run.
    let args = ["-s", "-B", "-X", "utf8", "-"].map(str::to_owned).to_vec();
    let env = [("PYTHONHASHSEED", "0"), ("PYTHONSAFEPATH", "1")];
    let env = env.map(|(name, value)| (name.to_owned(), value.to_owned())).to_vec();
    let (mut setup, mut data_sha256) = (Setup { args, env, ..Setup::default() }, None);
    if !inputs.is_empty() {
        let (dir, names, config) = (folder(job.config)?, inputs.to_vec(), job.config.clone());
        data_sha256 = Some(blocking(move || hash(&names, &config)).await?);
        setup.inputs = inputs.iter().map(|name| dir.join(name)).collect();
        setup.dir = Some(dir);
    }
    let ran = PYTHON.run(job, setup, job.artifact).await?;
    let value = ran.ended.and_then(|code| match code {
        0 => printed(&ran.stdout, job.output),
        _ => Err(raised(&ran.stderr, code)),
    });
    let trace = ran.stdout + &ran.stderr;
    Ok(Outcome { trace, data_sha256, ..Outcome::new(ran.version, value) })
}

fn printed(stdout: &str, ty: &Type) -> Result<Value, Fault> {
    let Some(line) = stdout.lines().map(str::trim).rfind(|line| !line.is_empty()) else {
        return Err(fault(Status::TypeError, "the program printed no value"));
    };
    let json = match line {
        "True" => "true",
        "False" => "false",
        "None" => "null",
        _ => line,
    };
    // A whole number past 64 bits would lose digits as a JSON number.
    let is_whole = line.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit());
    let is_too_long = is_whole && line.parse::<i64>().is_err() && *ty.present() != Type::Number;
    let wants_text =
        matches!(ty.present(), Type::String | Type::Enum { .. } | Type::Date | Type::Datetime);
    let parsed = Value::from_json(json).ok().filter(|value| {
        !is_too_long && (!wants_text || value.as_str().is_some() || ty.conform(value).is_ok())
    });
    Ok(parsed.unwrap_or_else(|| line.into()))
}

/// The exception and its line, without the frames.
fn raised(stderr: &str, code: i32) -> Fault {
    let lines: Vec<&str> = stderr.lines().collect();
    let last_frame = lines.iter().rposition(|line| line.trim_start().starts_with("File \""));
    let after = lines[last_frame.map_or(0, |frame| frame + 1)..].iter().copied();
    let exception = Vec::from_iter(after.skip_while(|line| line.starts_with(' '))).join("\n");
    let place = lines.iter().rev().find_map(|line| line.trim().strip_prefix("File \"<stdin>\", "));
    let place = place.and_then(|place| place.split(',').next());
    let status = match exception.split(':').next().unwrap_or_default() {
        "SyntaxError" | "IndentationError" | "TabError" => Status::ParseError,
        "TypeError" => Status::TypeError,
        _ if DENIALS.iter().any(|denial| exception.contains(denial)) => Status::PolicyViolation,
        _ => Status::RuntimeError,
    };
    match place {
        Some(place) => fault(status, format!("{place}: {exception}")),
        None if exception.is_empty() => fault(status, format!("it exited with {code}")),
        None => fault(status, exception),
    }
}
