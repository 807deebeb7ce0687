//! What undoes a change to a file. It is journaled, so each secret in the file is kept by name.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use alc_ir::{Value, sha256_hex};
use alc_ports::Confinement;
use alc_ports::{Code, Failure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::utf8_percent_encode;
use serde::{Deserialize, Serialize};

use super::delta::{self, Step};
use super::jail::{Jail, io_failure};
use super::protect::Access;
use crate::Config;
use crate::request::failed;
use crate::template::RESERVED;

/// Version 1 always holds the whole of the earlier content.
const VERSION: i64 = 2;

/// What a delta must save, to be worth its hashes.
const SMALL_BYTES: usize = 256;
const CHANGED: &str = "it has changed since the run wrote it";
const OTHER_SECRET: &str = "a secret that it held now has another value";

#[derive(Serialize, Deserialize)]
struct Snapshot {
    version: i64,
    path: PathBuf,
    /// `None` if the call made the file.
    before: Option<Before>,
    /// A few digits of its hash: they show that a secret has changed, and are too few to find it.
    check: String,
    /// The hash of what the call writes, as parts, so that it cannot test guesses at a secret.
    after: String,
    /// The secrets in either content.
    secrets: BTreeSet<String>,
    /// Those that the call makes, innermost first.
    folders: Vec<PathBuf>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Before {
    Whole(Vec<Part>),
    /// The steps run from the JSON of the later parts to that of the earlier. Neither holds a
    /// secret, so no step can hold a piece of one.
    Delta {
        steps: Vec<Step>,
        /// The hash of the earlier parts, by which a file that is already restored is known.
        hash: String,
        /// As `check`, of the values of `secrets`.
        secrets_check: String,
    },
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Part {
    Text(String),
    Base64(String),
    Secret(String, Form),
    /// Text with a secret in it that no variable holds.
    Withheld,
}

/// The forms in which the redactor finds a secret.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Form {
    Plain,
    Json,
    Url,
}

fn spell(name: &str, form: Form, config: &Config) -> Option<String> {
    let value = config.secret(name)?;
    Some(match form {
        Form::Plain => value,
        Form::Json => Value::from(value).to_json().strip_prefix('"')?.strip_suffix('"')?.to_owned(),
        Form::Url => utf8_percent_encode(&value, RESERVED).to_string(),
    })
}

pub(super) const MASK_START: &str = "[secret.";

fn secrets_in(bytes: &[u8], config: &Config) -> Vec<String> {
    let text = String::from_utf8_lossy(bytes);
    let redacted = config.redactor.text(&text);
    let names = redacted.split(MASK_START).skip(1).filter_map(|rest| Some(rest.split_once(']')?.0));
    let is_redacted = |name: &&str| {
        config.secret(name).is_some_and(|value| config.redactor.text(&value) != value)
    };
    let is_name = |name: &&str| !name.is_empty() && !name.contains(['=', '\0']);
    names.filter(is_name).filter(is_redacted).map(str::to_owned).collect()
}

fn seal(bytes: &[u8], secrets: &BTreeSet<String>, config: &Config) -> Vec<Part> {
    let forms = secrets
        .iter()
        .flat_map(|name| [Form::Plain, Form::Json, Form::Url].map(|form| (name, form)));
    let mut forms: Vec<_> =
        forms.filter_map(|(name, form)| Some((spell(name, form, config)?, name, form))).collect();
    forms.sort_by_key(|form| std::cmp::Reverse(form.0.len()));
    let literal = |bytes: &[u8]| {
        let text = String::from_utf8_lossy(bytes);
        match str::from_utf8(bytes) {
            _ if config.redactor.text(&text) != text => Part::Withheld,
            Ok(text) => Part::Text(text.to_owned()),
            Err(_) => Part::Base64(BASE64_STANDARD.encode(bytes)),
        }
    };
    let (mut parts, mut done, mut at) = (Vec::new(), 0, 0);
    while at < bytes.len() && !forms.is_empty() {
        match forms.iter().find(|form| bytes[at..].starts_with(form.0.as_bytes())) {
            Some((text, name, form)) => {
                parts.extend([literal(&bytes[done..at]), Part::Secret((*name).clone(), *form)]);
                at += text.len();
                done = at;
            }
            None => at += 1,
        }
    }
    parts.push(literal(&bytes[done..]));
    parts
}

fn unseal(parts: &[Part], config: &Config) -> Result<Vec<u8>, String> {
    let bytes = parts.iter().map(|part| match part {
        Part::Text(text) => Ok(text.clone().into_bytes()),
        Part::Base64(text) => BASE64_STANDARD.decode(text).map_err(|error| error.to_string()),
        Part::Secret(name, form) => spell(name, *form, config)
            .map(String::into_bytes)
            .ok_or(format!("it held the secret `{name}`, which is not set")),
        Part::Withheld => Err("it held a secret that no variable holds".to_owned()),
    });
    Ok(bytes.collect::<Result<Vec<_>, _>>()?.concat())
}

fn json(stored: &impl Serialize) -> String {
    serde_json::to_string(stored).unwrap_or_default()
}

fn secrets_check(secrets: &BTreeSet<String>, config: &Config) -> Result<String, String> {
    let parts = Vec::from_iter(secrets.iter().map(|name| Part::Secret(name.clone(), Form::Plain)));
    Ok(check(&unseal(&parts, config)?))
}

/// The whole, unless a delta is much smaller.
fn shortest(parts: Vec<Part>, after: &str, secrets: &BTreeSet<String>, config: &Config) -> Before {
    let whole = json(&parts);
    let steps = delta::between(after, &whole);
    match secrets_check(secrets, config) {
        Ok(secrets_check) if json(&steps).len() + SMALL_BYTES < whole.len() => {
            Before::Delta { steps, hash: sha256_hex(whole), secrets_check }
        }
        _ => Before::Whole(parts),
    }
}

fn check(bytes: &[u8]) -> String {
    sha256_hex(bytes)[..4].to_owned()
}

pub(super) fn take(
    jail: &Jail,
    path: &Path,
    before: Option<&[u8]>,
    after: &[u8],
    config: &Config,
) -> Result<Value, Failure> {
    let secrets =
        before.into_iter().chain([after]).flat_map(|bytes| secrets_in(bytes, config)).collect();
    let folders = path
        .ancestors()
        .skip(1)
        .filter(|folder| *folder != Path::new("") && !jail.dir.exists(folder));
    let after = json(&seal(after, &secrets, config));
    let snapshot = Snapshot {
        version: VERSION,
        path: path.to_owned(),
        before: before
            .map(|bytes| shortest(seal(bytes, &secrets, config), &after, &secrets, config)),
        check: check(before.unwrap_or_default()),
        after: sha256_hex(after),
        folders: folders.map(Path::to_owned).collect(),
        secrets,
    };
    let value = serde_json::to_value(snapshot).and_then(serde_json::from_value);
    value.map_err(|error| failed(format!("`{}` cannot be recorded: {error}", path.display())))
}

impl Snapshot {
    /// The earlier content, given the JSON of the parts of the present one.
    fn earlier(&self, now: &str, config: &Config) -> Result<Option<Vec<u8>>, String> {
        let (steps, hash, secrets_then) = match &self.before {
            None => return Ok(None),
            Some(Before::Whole(parts)) => return unseal(parts, config).map(Some),
            Some(Before::Delta { steps, hash, secrets_check }) => (steps, hash, secrets_check),
        };
        let earlier = match sha256_hex(now) {
            present if present == *hash => Some(now.to_owned()),
            present if present == self.after => delta::apply(now, steps),
            _ if secrets_check(&self.secrets, config)? != *secrets_then => {
                return Err(OTHER_SECRET.to_owned());
            }
            _ => return Err(CHANGED.to_owned()),
        };
        let earlier = earlier.filter(|earlier| sha256_hex(earlier) == *hash);
        let parts = earlier.and_then(|earlier| serde_json::from_str::<Vec<Part>>(&earlier).ok());
        unseal(&parts.ok_or("its snapshot is damaged")?, config).map(Some)
    }
}

pub(crate) fn restore(
    snapshot: &Value,
    config: &Config,
    confinement: &Confinement,
) -> Result<(), Failure> {
    if snapshot.get("version").and_then(Value::as_int) > Some(VERSION) {
        return Err(Failure::new(Code::NewerFormat, "a newer alc took this snapshot"));
    }
    let snapshot: Snapshot = serde_json::from_str(&snapshot.to_json())
        .map_err(|_| Failure::new(Code::StoreDamaged, "the snapshot of a file is damaged"))?;
    let jail = Jail::new(config, confinement)?;
    let path = jail.resolve(&snapshot.path, Access::Write)?;
    let cannot =
        |why: &str| failed(format!("`{}` was not restored, because {why}", path.display()));
    let now = jail.load(&path)?;
    let sealed =
        now.as_ref().map(|now| json(&seal(now, &snapshot.secrets, config))).unwrap_or_default();
    let before = snapshot.earlier(&sealed, config).map_err(|why| cannot(&why))?;
    if check(before.as_deref().unwrap_or_default()) != snapshot.check {
        return Err(cannot(OTHER_SECRET));
    }
    if now != before {
        if sha256_hex(&sealed) != snapshot.after {
            return Err(cannot(CHANGED));
        }
        match &before {
            Some(bytes) => jail.store(&path, bytes)?,
            None => jail.dir.remove_file(&path).map_err(|error| io_failure(&path, &error))?,
        }
    }
    for folder in snapshot.folders.iter().filter(|folder| path.starts_with(folder)) {
        // One that has gained other files stays.
        jail.dir.remove_dir(folder).ok();
    }
    Ok(())
}
