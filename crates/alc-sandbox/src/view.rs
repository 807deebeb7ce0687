//! Which of this machine's files a sandboxed child sees, and which of them it may change.

use std::io;
use std::path::{Component, Path, PathBuf};

use alc_ir::SandboxBackend::{E2b, Local};
use alc_ports::{Enclosure, sqlite_files};

use super::unavailable;
use alc_tools::Config;
use alc_tools::env_files;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Access {
    Write,
    Read,
    /// An empty file or folder stands in its place.
    Hidden,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Mount {
    /// Where the child finds it.
    pub at: PathBuf,
    pub access: Access,
    /// No link is on the way to it.
    pub source: PathBuf,
}

/// Git runs what these name, and does so outside the sandbox when a person next uses it.
const RUN_BY_GIT: [&str; 2] = [".git/hooks", ".git/config"];

/// A folder comes before what is inside it. Those of `installed` that are missing are left out.
pub(crate) fn mounts(
    enclosure: &Enclosure,
    installed: Vec<PathBuf>,
    config: &Config,
) -> io::Result<Vec<Mount>> {
    let workspace = Path::new(".").join(&config.workspace).canonicalize()?;
    let writable = enclosure.writable.iter().map(|path| (path, Access::Write));
    let mut wanted = Vec::new();
    for (path, access) in writable.chain(enclosure.inputs.iter().map(|path| (path, Access::Read))) {
        let mount = resolve(path, access, &workspace)
            .map_err(|error| unavailable(format!("it cannot use {}: {error}", path.display())))?;
        wanted.push(mount);
    }
    wanted.extend(installed.iter().filter_map(|path| resolve(path, Access::Read, &workspace).ok()));
    wanted.sort();
    let mut mounts: Vec<Mount> = Vec::new();
    for mount in wanted {
        let around = mounts.iter().rfind(|outer| mount.at.starts_with(&outer.at));
        if around.is_none_or(|outer| mount.access < outer.access) {
            mounts.push(mount);
        }
    }
    let guards: Vec<_> = protected(enclosure, config, &workspace)
        .flat_map(|(path, access)| {
            mounts.iter().flat_map(move |mount| guards(mount, &path, access))
        })
        .collect();
    mounts.extend(guards);
    mounts.sort();
    // Of two at one place, the later is the stricter.
    mounts.reverse();
    mounts.dedup_by(|a, b| a.at == b.at);
    mounts.reverse();
    let hidden: Vec<_> = mounts.iter().filter(|m| m.access == Access::Hidden).cloned().collect();
    mounts.retain(|mount| !hidden.iter().any(|h| mount.at != h.at && mount.at.starts_with(&h.at)));
    Ok(mounts)
}

fn resolve(path: &Path, access: Access, workspace: &Path) -> io::Result<Mount> {
    let source = path.canonicalize()?;
    let mut at: PathBuf = std::path::absolute(path)?.components().collect();
    // Sandboxed code can plant a link in the workspace, for a later command to follow.
    let enters = |part: &Path| part.canonicalize().is_ok_and(|part| part.starts_with(workspace));
    let climbs = at.components().any(|part| part == Component::ParentDir);
    let leaves_by_link = !source.starts_with(workspace)
        && at.ancestors().any(|part| part.is_symlink() && part.parent().is_some_and(enters));
    if leaves_by_link {
        return Err(io::Error::other("it is a link that leads out of the workspace"));
    }
    if source.parent().is_none() || ["/proc", "/sys"].iter().any(|top| source.starts_with(top)) {
        return Err(io::Error::other("that would lay the whole machine open"));
    }
    if climbs || source.starts_with(workspace) {
        at.clone_from(&source);
    }
    Ok(Mount { at, access, source })
}

fn protected(
    enclosure: &Enclosure,
    config: &Config,
    workspace: &Path,
) -> impl Iterator<Item = (PathBuf, Access)> {
    let of_run = alc_tools::protected(config)
        .map(|(path, is_hidden)| (path, if is_hidden { Access::Hidden } else { Access::Read }));
    let of_git = enclosure
        .writable
        .iter()
        .flat_map(|folder| RUN_BY_GIT.map(|name| (folder.join(name), Access::Read)));
    // Only `local` can mount a link itself.
    let named = alc_tools::of_the_run(config).filter(|_| enclosure.sandbox.backend == Local);
    let links = named.flat_map(|(path, _)| links_to(path)).map(|link| (link, Access::Read));
    // Copying a database would drop this process's locks on it, and copying it back would undo
    // what others wrote meanwhile.
    let databases = config.databases.iter().filter(|_| enclosure.sandbox.backend == E2b);
    let databases = databases.filter_map(|it| it.canonicalize().ok());
    let shared =
        enclosure.writable.iter().chain(&enclosure.inputs).filter_map(|it| it.canonicalize().ok());
    let secrets =
        shared.filter(move |it| it.starts_with(workspace)).flat_map(|it| env_files::under(&it));
    let is_listed =
        |path: &PathBuf| path.canonicalize().is_ok_and(|it| enclosure.env_files.contains(&it));
    of_run
        .chain(databases.flat_map(|it| sqlite_files(&it)).map(|path| (path, Access::Hidden)))
        .chain(of_git)
        .chain(secrets.filter(move |path| !is_listed(path)).map(|path| (path, Access::Hidden)))
        .chain([(workspace.join(".alc"), Access::Hidden)])
        .filter_map(|(path, access)| Some((path.canonicalize().ok()?, access)))
        .chain(links)
}

/// The links by which `path` is named. Whoever replaces one replaces the file.
fn links_to(path: &Path) -> Vec<PathBuf> {
    let own_path = |link: &Path| Some(link.parent()?.canonicalize().ok()?.join(link.file_name()?));
    path.ancestors().filter(|part| part.is_symlink()).filter_map(own_path).collect()
}

/// What keeps `path` from being reached through `mount`.
fn guards(mount: &Mount, path: &Path, access: Access) -> Vec<Mount> {
    if access <= mount.access {
        return Vec::new();
    }
    let Ok(inside) = path.strip_prefix(&mount.source) else {
        let is_inside = mount.source.starts_with(path);
        return is_inside.then(|| Mount { access, ..mount.clone() }).into_iter().collect();
    };
    let at = |part: &Path, access| Mount {
        at: mount.at.join(part).components().collect(),
        access,
        source: mount.source.join(part).components().collect(),
    };
    // A mount cannot be renamed, so the folders on the way cannot be swapped for others.
    let way = inside.ancestors().skip(1).filter(|_| mount.access == Access::Write);
    way.map(|folder| at(folder, Access::Write)).chain([at(inside, access)]).collect()
}
