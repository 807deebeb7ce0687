//! The child's file system, as a list of steps that can be taken without allocating.
//!
//! They are taken in a staging area, where `/old` is the machine and `/new` the child's root.

use std::collections::BTreeSet;
use std::ffi::{CString, OsStr};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::view::{Access, Mount};

const DEVICES: [&str; 5] = ["null", "zero", "full", "random", "urandom"];
const LINKS: [(&str, &str); 4] = [
    ("fd", "/proc/self/fd"),
    ("stdin", "/proc/self/fd/0"),
    ("stdout", "/proc/self/fd/1"),
    ("stderr", "/proc/self/fd/2"),
];

const WRITE: u64 = libc::MOUNT_ATTR_NOSUID | libc::MOUNT_ATTR_NODEV;
const READ: u64 = WRITE | libc::MOUNT_ATTR_RDONLY;
const DEVICE: u64 = libc::MOUNT_ATTR_NOSUID | libc::MOUNT_ATTR_RDONLY;

pub(super) enum Step {
    Folder(CString),
    File(CString),
    Link { at: CString, to: CString },
    Bind { source: CString, at: CString, attributes: u64 },
}

impl Step {
    pub(super) fn describe(&self) -> String {
        let (Step::Folder(at) | Step::File(at) | Step::Link { at, .. } | Step::Bind { at, .. }) =
            self;
        format!("mount {}", at.to_string_lossy().trim_start_matches("/new"))
    }
}

pub(super) fn text(path: impl AsRef<OsStr>) -> io::Result<CString> {
    Ok(CString::new(path.as_ref().as_bytes())?)
}

fn under(top: &str, path: &Path) -> io::Result<CString> {
    text(Path::new(top).join(path.strip_prefix("/").unwrap_or(path)))
}

#[derive(Default)]
struct Layout {
    steps: Vec<Step>,
    made: BTreeSet<PathBuf>,
    /// Where the machine's own folders are, in which nothing is to be made.
    borrowed: Vec<PathBuf>,
}

impl Layout {
    fn is_borrowed(&self, path: &Path) -> bool {
        self.borrowed.iter().any(|folder| path.starts_with(folder))
    }

    fn make(&mut self, path: &Path, is_folder: bool) -> io::Result<()> {
        let Some(parent) = path.parent() else { return Ok(()) };
        if !self.is_borrowed(path) && self.made.insert(path.to_owned()) {
            self.make(parent, true)?;
            let at = under("/new", path)?;
            self.steps.push(if is_folder { Step::Folder(at) } else { Step::File(at) });
        }
        Ok(())
    }

    fn bind(&mut self, source: CString, at: &Path, is_folder: bool, how: u64) -> io::Result<()> {
        self.make(at, is_folder)?;
        self.steps.push(Step::Bind { source, at: under("/new", at)?, attributes: how });
        Ok(())
    }
}

pub(super) fn steps(mounts: &[Mount], dir: &Path) -> io::Result<Vec<Step>> {
    let mut layout = Layout::default();
    layout.steps.push(Step::Folder(text("/empty")?));
    layout.steps.push(Step::File(text("/blank")?));
    layout.make(Path::new("/proc"), true)?;
    for name in DEVICES {
        let device = Path::new("/dev").join(name);
        layout.bind(under("/old", &device)?, &device, false, DEVICE)?;
    }
    for (name, to) in LINKS {
        layout.steps.push(Step::Link { at: text(format!("/new/dev/{name}"))?, to: text(to)? });
    }
    let mut scratch = BTreeSet::from([PathBuf::from("/tmp"), "/dev/shm".into()]);
    let is_own = |home: &PathBuf| !["/dev", "/proc"].iter().any(|top| home.starts_with(top));
    scratch.extend(std::env::home_dir().filter(|home| home.is_absolute()).filter(is_own));
    for (index, at) in scratch.iter().filter(|at| at.parent().is_some()).enumerate() {
        let source = text(format!("/scratch/{index}"))?;
        layout.steps.push(Step::Folder(source.clone()));
        layout.bind(source, at, true, WRITE)?;
    }
    for Mount { at, access, source } in mounts {
        let is_folder = source.is_dir();
        let (source, how) = match access {
            Access::Write => (under("/old", source)?, WRITE),
            Access::Read => (under("/old", source)?, READ),
            Access::Hidden => (text(if is_folder { "/empty" } else { "/blank" })?, READ),
        };
        layout.bind(source, at, is_folder, how)?;
        layout.borrowed.push(at.clone());
    }
    layout.make(dir, true)?;
    Ok(layout.steps)
}
