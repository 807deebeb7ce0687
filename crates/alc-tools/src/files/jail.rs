//! The workspace root, and the only way in which a file tool reaches the disk.
//!
//! A path is resolved and judged first, and then opened through a handle on the root, so that a
//! link swapped in meanwhile still cannot lead out.

use std::io::{self, ErrorKind, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use alc_ports::Confinement;
use alc_ports::{Code, Failure};
use cap_std::fs::{Dir, File, OpenOptions};

use super::env_files;
use super::protect::{Access, OffLimits, Protection};
use crate::Config;
use crate::request::{failed, refused};

/// The largest file that is held in memory, to be changed, searched or checked.
pub(super) const MAX_FILE_BYTES: u64 = 16 << 20;
const MAX_LINKS: usize = 40;

/// The root that a call works in.
pub(crate) fn root(config: &Config, confinement: &Confinement) -> Result<PathBuf, Failure> {
    existing_root(config, confinement.roots.last().map_or(".", String::as_str))
}

pub(crate) fn listed_env_files(
    config: &Config,
    confinement: &Confinement,
) -> Result<Vec<PathBuf>, Failure> {
    let locate = |path: &String| {
        let path = root(config, confinement)?.join(path);
        follow_links(&path).map_err(|error| io_failure(&path, &error))
    };
    confinement.env_files.iter().map(locate).collect()
}

fn existing_root(config: &Config, root: &str) -> Result<PathBuf, Failure> {
    let path = config.workspace.join(root);
    let found = path.canonicalize().and_then(|path| {
        if path.is_dir() { Ok(path) } else { Err(ErrorKind::NotADirectory.into()) }
    });
    found.map_err(|error| {
        Failure::new(
            Code::Io,
            format!("the workspace root {} cannot be used: {error}", path.display()),
        )
    })
}

/// Like `canonicalize`, but the path need not exist, nor a link's target.
pub(super) fn follow_links(path: &Path) -> io::Result<PathBuf> {
    fn walk(resolved: &mut PathBuf, path: &Path, links: &mut usize) -> io::Result<()> {
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => drop(resolved.pop()),
                _ => resolved.push(part),
            }
            if let Ok(target) = resolved.read_link() {
                *links = links
                    .checked_sub(1)
                    .ok_or_else(|| io::Error::other("its symbolic links form a loop"))?;
                resolved.pop();
                walk(resolved, &target, links)?;
            }
        }
        Ok(())
    }
    if let Ok(existing) = path.canonicalize() {
        return Ok(existing);
    }
    let mut resolved = PathBuf::new();
    walk(&mut resolved, path, &mut { MAX_LINKS })?;
    // The system's own spelling, where it has one.
    Ok(resolved.canonicalize().unwrap_or(resolved))
}

pub(super) fn io_failure(path: &Path, error: &io::Error) -> Failure {
    failed(match error.kind() {
        ErrorKind::NotFound => {
            format!("`{}` does not exist; paths are relative to the workspace root", path.display())
        }
        _ => format!("`{}`: {error}", path.display()),
    })
}

pub(crate) struct Jail {
    pub(super) dir: Dir,
    root: PathBuf,
    /// A path must be inside each of these too.
    outer_roots: Vec<PathBuf>,
    protection: Protection,
    /// Those that the program lists, free of links.
    env_files: Vec<PathBuf>,
}

impl Jail {
    pub(crate) fn new(config: &Config, confinement: &Confinement) -> Result<Jail, Failure> {
        Jail::keeping(&OffLimits::of(config), config, confinement)
    }

    pub(super) fn keeping(
        off_limits: &OffLimits,
        config: &Config,
        confinement: &Confinement,
    ) -> Result<Jail, Failure> {
        let root = root(config, confinement)?;
        let outer_roots = confinement.roots.iter().rev().skip(1);
        let outer_roots = outer_roots.map(|root| existing_root(config, root));
        Ok(Jail {
            dir: Dir::open_ambient_dir(&root, cap_std::ambient_authority())
                .map_err(|error| io_failure(&root, &error))?,
            outer_roots: outer_roots.collect::<Result<_, _>>()?,
            protection: off_limits.now(),
            env_files: listed_env_files(config, confinement)?,
            root,
        })
    }

    /// The path from the root, free of links, unless it is refused. The root itself is empty.
    pub(super) fn resolve(
        &self,
        path: impl AsRef<Path>,
        access: Access,
    ) -> Result<PathBuf, Failure> {
        let (path, shown) = (path.as_ref(), path.as_ref().display());
        if path.as_os_str().len() > 4_096 {
            return Err(failed("the path is longer than 4,096 bytes"));
        }
        let full = follow_links(&self.root.join(path)).map_err(|error| io_failure(path, &error))?;
        let inside = full
            .strip_prefix(&self.root)
            .ok()
            .filter(|_| self.outer_roots.iter().all(|root| full.starts_with(root)));
        let Some(inside) = inside else {
            return Err(refused(format!(
                "`{shown}` leads outside the workspace root; use a path inside it"
            )));
        };
        let holds_secrets = env_files::is_one(&full) || env_files::is_one(&self.root.join(path));
        if holds_secrets && !self.env_files.contains(&full) {
            return Err(refused(format!(
                "`{shown}` may hold secrets, so it is kept from tools unless `:env-files` lists it"
            )));
        }
        let is_under = |folder| inside.iter().any(|part| part.eq_ignore_ascii_case(folder));
        if is_under(".alc") || self.protection.forbids(&full, access) {
            let verb = if access == Access::Read { "read" } else { "change" };
            return Err(refused(format!(
                "`{shown}` is protected: it belongs to this run, which may not {verb} it"
            )));
        } else if access == Access::Write && is_under(".git") {
            // A hook or a setting there would run commands that no gate has seen.
            return Err(refused(format!(
                "`{shown}` is protected: file tools do not write inside `.git`"
            )));
        }
        Ok(inside.to_owned())
    }

    /// A regular file and its size, if it exists. Opening a FIFO in the usual way would wait for ever.
    pub(super) fn open(&self, path: &Path) -> Result<Option<(File, u64)>, Failure> {
        let mut options = OpenOptions::new();
        options.read(true);
        #[cfg(unix)]
        cap_std::fs::OpenOptionsExt::custom_flags(
            &mut options,
            rustix::fs::OFlags::NONBLOCK.bits() as i32,
        );
        let opened = self.dir.open_with(Path::new(".").join(path), &options);
        match opened.and_then(|file| Ok((file.metadata()?, file))) {
            Ok((found, file)) if found.is_file() => Ok(Some((file, found.len()))),
            Ok((found, _)) if found.is_dir() => {
                Err(failed(format!("`./{}` is a folder; name a file", path.display())))
            }
            Ok(_) => Err(failed(format!("`{}` is not a regular file", path.display()))),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(io_failure(path, &error)),
        }
    }

    /// A whole file, if it exists.
    pub(crate) fn load(&self, path: &Path) -> Result<Option<Vec<u8>>, Failure> {
        let Some((file, size)) = self.open(path)? else { return Ok(None) };
        let mut bytes = Vec::new();
        if size > MAX_FILE_BYTES
            || file
                .take(MAX_FILE_BYTES + 1)
                .read_to_end(&mut bytes)
                .map_err(|e| io_failure(path, &e))? as u64
                > MAX_FILE_BYTES
        {
            return Err(failed(format!(
                "`{}` is over {} MiB, too large to take whole",
                path.display(),
                MAX_FILE_BYTES >> 20
            )));
        }
        Ok(Some(bytes))
    }

    /// Replaces a file in one step, keeping its mode, and makes any folders that it needs.
    pub(super) fn store(&self, path: &Path, bytes: &[u8]) -> Result<(), Failure> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let permissions = self.dir.metadata(path).ok().map(|found| found.permissions());
        if permissions.as_ref().is_some_and(|permissions| permissions.readonly()) {
            return Err(failed(format!("`{}` is read-only", path.display())));
        }
        let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros();
        let name = format!(
            ".alc-{}-{now}-{}.tmp",
            std::process::id(),
            COUNT.fetch_add(1, Ordering::Relaxed)
        );
        let draft = path.with_file_name(name);
        let write = || {
            path.parent().map_or(Ok(()), |folder| self.dir.create_dir_all(folder))?;
            let mut file =
                self.dir.open_with(&draft, OpenOptions::new().write(true).create_new(true))?;
            permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
            file.write_all(bytes)?;
            file.sync_data()?;
            self.dir.rename(&draft, &self.dir, path)
        };
        write().map_err(|error| {
            self.dir.remove_file(&draft).ok();
            io_failure(path, &error)
        })
    }
}
