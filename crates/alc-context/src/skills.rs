//! Skills: folders with a `SKILL.md`. The index goes in the prefix, and a body arrives on request.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use alc_ir::Skills;
use alc_ports::{Code, Failure};
use serde::Deserialize;

use super::{io_error, prompt_text};

const LARGEST_FILE: u64 = 1 << 20;
const NAME_CHARS: usize = 60;
const DESCRIPTION_CHARS: usize = 1024;

pub(crate) struct Skill {
    folder: PathBuf,
    description: String,
    body: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct FrontMatter {
    name: Option<String>,
    description: Option<String>,
}

impl FrontMatter {
    /// Many skills have front matter that is not quite YAML, such as a description with a colon
    /// in it. There each key is read by itself, and failing that, as the rest of its lines.
    fn read(yaml: &str) -> FrontMatter {
        let value = |key: &str| {
            let mut lines = yaml.lines().skip_while(|line| !line.starts_with(key));
            let first = lines.next()?;
            let more = lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t']));
            let entry = Vec::from_iter([first].into_iter().chain(more)).join("\n");
            let alone = serde_saphyr::from_str::<FrontMatter>(&entry).unwrap_or_default();
            let plain = || Some(entry[key.len()..].trim().to_owned()).filter(|it| !it.is_empty());
            alone.name.or(alone.description).or_else(plain)
        };
        serde_saphyr::from_str(yaml).unwrap_or_else(|_| FrontMatter {
            name: value("name:"),
            description: value("description:"),
        })
    }
}

fn manifest(folder: &Path) -> Option<PathBuf> {
    let entries = folder.read_dir().ok()?.flatten();
    entries
        .filter(|entry| entry.file_name().eq_ignore_ascii_case("SKILL.md"))
        .map(|entry| entry.path())
        .min()
}

fn read_file(path: &Path) -> Result<String, Failure> {
    match path.metadata().map_err(io_error("read", path))? {
        found if found.is_file() && found.len() <= LARGEST_FILE => std::fs::read(path)
            .and_then(|bytes| prompt_text(&bytes))
            .map_err(io_error("read", path)),
        _ => Err(Failure::new(
            Code::Io,
            format!("{} is not a file of at most 1 MiB", path.display()),
        )),
    }
}

fn read(manifest: &Path) -> Result<(String, Skill), Failure> {
    let text =
        read_file(manifest).map_err(|it| Failure::new(Code::MissingSkill, it.message))? + "\n";
    let split = text.trim_start().strip_prefix("---").and_then(|rest| rest.split_once("\n---"));
    let (yaml, body) = split.unwrap_or(("", &text));
    let front = FrontMatter::read(yaml);
    let folder = manifest.parent().unwrap_or(manifest).to_owned();
    let name = front
        .name
        .unwrap_or_else(|| folder.file_name().unwrap_or_default().to_string_lossy().into_owned());
    let description = front.description.unwrap_or_else(|| {
        body.trim().lines().next().unwrap_or("").trim_start_matches('#').to_owned()
    });
    let description = description
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .chars()
        .take(DESCRIPTION_CHARS)
        .collect();
    Ok((name, Skill { folder, description, body: body.trim().to_owned() }))
}

#[derive(Default)]
pub(crate) struct Found {
    /// By name, so that their order in a folder cannot move the prefix.
    pub(crate) skills: BTreeMap<String, Skill>,
    /// Why each of a folder's skills that cannot be used was left out.
    pub(crate) skipped: Vec<String>,
}

impl Found {
    fn add(&mut self, manifest: &Path) -> Result<(), Failure> {
        let (name, skill) = read(manifest)?;
        let is_another =
            |other: &&Skill| other.folder.canonicalize().ok() != skill.folder.canonicalize().ok();
        if let Some(other) = self.skills.get(&name).filter(is_another) {
            let folders = format!("{} and {}", other.folder.display(), skill.folder.display());
            return Err(Failure::new(
                Code::MissingSkill,
                format!("two skills are named `{name}`: {folders}"),
            ));
        }
        self.skills.insert(name, skill);
        Ok(())
    }
}

/// A skill that the program names must be there.
pub(crate) fn find(declared: &Skills, program_dir: &Path) -> Result<Found, Failure> {
    let mut found = Found::default();
    let listed = declared
        .folder
        .iter()
        .flat_map(|folder| program_dir.join(folder).read_dir())
        .flatten()
        .flatten();
    let mut manifests: Vec<PathBuf> = listed.filter_map(|entry| manifest(&entry.path())).collect();
    manifests.sort();
    for name in &declared.named {
        let usual = program_dir.join("skills").join(name);
        let missing = || {
            Failure::new(
                Code::MissingSkill,
                format!(
                    "there is no skill `{name}`: {} is missing",
                    usual.join("SKILL.md").display()
                ),
            )
        };
        let manifest = manifest(&usual).or_else(|| manifest(&program_dir.join(name)));
        found.add(&manifest.ok_or_else(missing)?)?;
    }
    for manifest in manifests {
        if let Err(error) = found.add(&manifest) {
            found.skipped.push(error.message);
        }
    }
    Ok(found)
}

pub(crate) fn index(skills: &BTreeMap<String, Skill>) -> String {
    skills
        .iter()
        .map(|(name, skill)| format!("- {name}: {}", skill.description))
        .collect::<Vec<_>>()
        .join("\n")
}

pub(crate) fn load(
    skills: &BTreeMap<String, Skill>,
    name: &str,
    file: Option<&str>,
) -> Result<String, Failure> {
    let known = || skills.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
    let skill = skills.get(name).ok_or_else(|| {
        Failure::new(Code::ToolFailed, format!("there is no skill `{name}`; you have: {}", known()))
    })?;
    let Some(file) = file.filter(|file| !file.is_empty()) else { return Ok(skill.body.clone()) };
    match skill.folder.canonicalize().ok().zip(skill.folder.join(file).canonicalize().ok()) {
        Some((folder, path)) if path.starts_with(&folder) => read_file(&path),
        _ => {
            Err(Failure::new(Code::ToolFailed, format!("the skill `{name}` has no file `{file}`")))
        }
    }
}

/// Gives the skill's name, which is `title` with only its letters and digits, so never a path.
pub(crate) fn save(
    folder: &Path,
    title: &str,
    description: &str,
    body: &str,
) -> Result<String, Failure> {
    let title = title.to_lowercase();
    let words = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let name: String = words.collect::<Vec<_>>().join("-").chars().take(NAME_CHARS).collect();
    // A JSON string is a YAML one, and on one line it cannot end the front matter.
    let quoted = |text: &str| {
        let words: Vec<&str> = text.split(|c: char| c.is_whitespace() || c.is_control()).collect();
        serde_json::json!(words.join(" "))
    };
    let text = format!(
        "---\nname: {}\ndescription: {}\n---\n\n{body}\n",
        quoted(&name),
        quoted(description)
    );
    if name.is_empty() || text.len() as u64 > LARGEST_FILE {
        return Err(Failure::new(
            Code::ToolFailed,
            "a skill needs a name, and holds at most 1 MiB",
        ));
    }
    let path = folder.join(&name).join("SKILL.md");
    let write = || {
        std::fs::create_dir_all(folder.join(&name))?;
        let mut fresh = tempfile::NamedTempFile::new_in(folder.join(&name))?;
        fresh.write_all(text.as_bytes())?;
        fresh.as_file().sync_all()?;
        fresh.persist(&path).map(drop).map_err(|error| error.error)
    };
    write().map_err(io_error("write", &path))?;
    Ok(name)
}
