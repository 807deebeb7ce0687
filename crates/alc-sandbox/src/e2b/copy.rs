//! Carries files to a remote sandbox as a tar archive, and its changes back.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs;
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use alc_ir::sha256_hex;
use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};
use tar::{Archive, Builder, EntryType, Header};

use crate::unavailable;
use crate::view::{Access, Mount};

pub(super) const MAX_BYTES: usize = 256 << 20;
/// `nobody`, who runs the child.
pub(super) const USER: u64 = 65534;

/// What a path is, closely enough to tell that it changed.
#[derive(PartialEq)]
enum Node {
    Folder,
    File { hash: String, is_program: bool },
    Link(PathBuf),
}

pub(super) struct Copy {
    mounts: Vec<Mount>,
    sent: BTreeMap<PathBuf, Node>,
}

fn innermost<'a>(mounts: &'a [Mount], path: &Path) -> Option<&'a Mount> {
    mounts.iter().rfind(|mount| path.starts_with(&mount.at))
}

fn relative(path: &Path) -> &Path {
    path.strip_prefix("/").unwrap_or(path)
}

fn file(content: &[u8], mode: u32) -> Node {
    Node::File { hash: sha256_hex(content), is_program: mode & 0o100 != 0 }
}

impl Copy {
    /// What git ignores stays here. Only what the child may change belongs to its user.
    pub(super) fn pack(mounts: Vec<Mount>, dir: &Path) -> io::Result<(Copy, Vec<u8>)> {
        let (mut archive, mut sent) = (Builder::new(Vec::new()), BTreeMap::new());
        let header = |kind, mode, owner, size: usize, modified: i64| {
            let mut header = Header::new_gnu();
            header.set_entry_type(kind);
            header.set_mode(mode);
            header.set_uid(owner);
            header.set_gid(owner);
            header.set_size(size as u64);
            header.set_mtime(modified.max(0) as u64);
            header
        };
        // The way to the files must be open, even through `/root`.
        let parents = mounts.iter().filter_map(|mount| mount.at.parent());
        let way: BTreeSet<_> = parents.chain([dir]).flat_map(Path::ancestors).collect();
        let is_shared = |folder: &Path| folder.parent().is_none() || folder == Path::new("/tmp");
        for folder in way.into_iter().filter(|f| !is_shared(f) && innermost(&mounts, f).is_none()) {
            let mut header = header(EntryType::Directory, 0o755, 0, 0, 0);
            archive.append_data(&mut header, relative(folder), io::empty())?;
        }
        for mount in mounts.iter().filter(|mount| mount.access != Access::Hidden) {
            let mut walk = ignore::WalkBuilder::new(&mount.source);
            for entry in walk.hidden(false).parents(false).require_git(false).build() {
                let source = entry.map_err(io::Error::other)?.into_path();
                let inside = source.strip_prefix(&mount.source).unwrap_or(&source);
                let at: PathBuf = mount.at.join(inside).components().collect();
                if innermost(&mounts, &at) != Some(mount) {
                    continue;
                }
                let (found, name) = (source.symlink_metadata()?, relative(&at));
                if archive.get_ref().len() as u64 + found.len() > MAX_BYTES as u64 {
                    let why = "its files pass 256 MB; list those it can do without in .gitignore";
                    return Err(unavailable(why));
                }
                let owner = if mount.access == Access::Write { USER } else { 0 };
                let header = |kind, mode, size| header(kind, mode, owner, size, found.mtime());
                let node = if found.is_dir() {
                    let mut header = header(EntryType::Directory, 0o755, 0);
                    archive.append_data(&mut header, name, io::empty())?;
                    Node::Folder
                } else if found.is_symlink() {
                    let target = source.read_link()?;
                    archive.append_link(
                        &mut header(EntryType::Symlink, 0o777, 0),
                        name,
                        &target,
                    )?;
                    Node::Link(target)
                } else if found.is_file() {
                    let content = fs::read(&source)?;
                    let mode = if found.mode() & 0o100 != 0 { 0o755 } else { 0o644 };
                    let mut header = header(EntryType::Regular, mode, content.len());
                    archive.append_data(&mut header, name, &*content)?;
                    file(&content, mode)
                } else {
                    continue;
                };
                sent.insert(at, node);
            }
        }
        Ok((Copy { mounts, sent }, archive.into_inner()?))
    }

    /// From the root, and none within another.
    pub(super) fn writable(&self) -> Vec<String> {
        let all = || self.mounts.iter().filter(|mount| mount.access == Access::Write);
        let outer = all().filter(|a| !all().any(|b| a.at != b.at && a.at.starts_with(&b.at)));
        outer.map(|mount| relative(&mount.at).to_string_lossy().into_owned()).collect()
    }

    /// The archive is the child's word, so each path in it is judged here.
    pub(super) fn apply(mut self, archive: &[u8]) -> io::Result<()> {
        let mut changes = Vec::new();
        for entry in Archive::new(archive).entries()? {
            let mut entry = entry?;
            let at: PathBuf = Path::new("/").join(entry.path()?).components().collect();
            let mut content = Vec::new();
            let node = match entry.header().entry_type() {
                EntryType::Directory => Node::Folder,
                EntryType::Symlink => Node::Link(entry.link_name()?.unwrap_or_default().into()),
                EntryType::Regular => {
                    entry.read_to_end(&mut content)?;
                    file(&content, entry.header().mode()?)
                }
                _ => continue,
            };
            if self.sent.remove(&at).as_ref() != Some(&node) {
                changes.push((at, node, content));
            }
        }
        // What is left was deleted. A folder that holds files which never went there stays.
        for at in self.sent.keys().rev() {
            if let Some((folder, name)) = self.place(at) {
                folder.remove_file(name).or_else(|_| folder.remove_dir(name)).ok();
            }
        }
        for (at, node, content) in changes {
            let Some((folder, name)) = self.place(&at) else { continue };
            let put = put(&folder, name, &node, &content);
            put.map_err(|error| io::Error::other(format!("{}: {error}", at.display())))?;
        }
        Ok(())
    }

    /// The folder and the name, if the child may change that path and no link is on the way.
    fn place<'a>(&self, at: &'a Path) -> Option<(Dir, &'a OsStr)> {
        let mount = innermost(&self.mounts, at).filter(|mount| mount.access == Access::Write)?;
        let inside = at.strip_prefix(&mount.at).ok()?;
        let is_plain = inside.components().all(|part| matches!(part, Component::Normal(_)));
        let (parent, name) = (Path::new(".").join(inside.parent()?), inside.file_name()?);
        // Where letter case is ignored, a protected file has many names.
        let folded =
            PathBuf::from(OsStr::from_bytes(&at.as_os_str().as_bytes().to_ascii_lowercase()));
        let is_guarded = self.mounts.iter().any(|other| {
            other.access != Access::Write
                && other.at.starts_with(&mount.at)
                && folded.starts_with(other.at.as_os_str().to_ascii_lowercase())
        });
        let root = Dir::open_ambient_dir(&mount.source, cap_std::ambient_authority()).ok()?;
        let has_link = inside.ancestors().skip(1).any(|part| mount.source.join(part).is_symlink());
        (is_plain && !is_guarded && !has_link).then_some((root.open_dir(parent).ok()?, name))
    }
}

fn put(folder: &Dir, name: &OsStr, node: &Node, content: &[u8]) -> io::Result<()> {
    let before = folder.symlink_metadata(name).ok();
    match &before {
        Some(found) if found.is_dir() && *node == Node::Folder => return Ok(()),
        Some(found) if found.is_dir() => folder.remove_dir(name)?,
        Some(_) => folder.remove_file(name)?,
        None => {}
    }
    match node {
        Node::Folder => folder.create_dir(name),
        Node::Link(target) => folder.symlink_contents(target, name),
        Node::File { is_program, .. } => {
            // A private file stays private.
            let before = before.filter(|found| found.is_file());
            let plain =
                before.map_or(0o666, |found| cap_std::fs::MetadataExt::mode(&found) & 0o666);
            let mode = if *is_program { plain | (plain & 0o444) >> 2 } else { plain };
            let mut options = OpenOptions::new();
            folder
                .open_with(name, options.write(true).create_new(true).mode(mode))?
                .write_all(content)
        }
    }
}
