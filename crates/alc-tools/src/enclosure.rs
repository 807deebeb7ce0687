//! Puts a tool's child in the sandbox of the harnesses around its call.

use std::io;
use std::path::{Component, PathBuf};

use alc_ports::{Code, Confinement, Enclosure, Failure, Launch};

use crate::request::refused;
use crate::{Config, files};

/// The child has the part of the workspace that is inside every root.
pub fn enclose(
    launch: &mut Launch,
    confinement: &Confinement,
    config: &Config,
) -> Result<(), Failure> {
    let Some(sandbox) = &confinement.sandbox else { return Ok(()) };
    let (mut name, mut shared) = (".", None::<PathBuf>);
    for root in &confinement.roots {
        let alone = Confinement { roots: vec![root.clone()], ..Confinement::default() };
        let path = files::root(config, &alone)?;
        match &shared {
            Some(shared) if shared.starts_with(&path) => {}
            Some(shared) if !path.starts_with(shared) => {
                return Err(refused(format!("the root `{root}` is outside the sandbox")));
            }
            _ => (name, shared) = (root, Some(path)),
        }
    }
    let mut enclosure = Enclosure::new(sandbox.clone());
    enclosure.env_files = files::listed_env_files(config, confinement)?;
    let writes = sandbox.policy.writes_workspace();
    let list = if writes { &mut enclosure.writable } else { &mut enclosure.inputs };
    list.push(config.workspace.join(name));
    let program = &launch.program;
    let climbs = program.components().any(|part| part == Component::ParentDir);
    if program.starts_with(&config.program_dir)
        && !shared.is_some_and(|root| program.starts_with(root) && !climbs)
        && program.is_file()
    {
        enclosure.inputs.push(program.clone());
    }
    launch.enclosure = Some(enclosure);
    Ok(())
}

/// The failure for a child that did not start, if its sandbox is the reason.
pub fn refusal(error: &io::Error) -> Option<Failure> {
    let is_refusal = error.kind() == io::ErrorKind::Unsupported;
    is_refusal.then(|| Failure::new(Code::SandboxUnavailable, error.to_string()))
}
