//! Gives the compiler its files from disk, and remembers which it read.

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::{self, Read};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use alc_check::{Compilation, Files};
use alc_syntax::MAX_FILE_BYTES;

#[non_exhaustive]
pub struct Compiled {
    pub compilation: Compilation,
    /// Every file that was read, the main one first.
    pub files: Vec<PathBuf>,
    /// Whether a diagnostic is about a file that could not be read.
    pub missed_a_file: bool,
}

/// Fails only if `path` itself cannot be read. All else is a diagnostic.
pub fn compile_file(path: &Path) -> io::Result<Compiled> {
    let bytes = read_past_limit(path)?;
    let disk = Disk { read: RefCell::new(vec![path.into()]), missed: Cell::new(false) };
    let name = path.to_string_lossy().replace(MAIN_SEPARATOR, "/");
    let compilation = alc_check::compile(&name, bytes, &disk);
    Ok(Compiled { compilation, files: disk.read.take(), missed_a_file: disk.missed.get() })
}

/// In any letter case.
pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// One byte too many is enough for the compiler to refuse a source, however large it is.
fn read_past_limit(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

struct Disk {
    read: RefCell<Vec<PathBuf>>,
    missed: Cell<bool>,
}

impl Files for Disk {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let path = Path::new(path);
        let bytes = read_past_limit(path).inspect_err(|_| self.missed.set(true))?;
        if bytes.len() > MAX_FILE_BYTES && !has_extension(path, "al") {
            return Err(io::Error::other(format!(
                "it is larger than {} MiB",
                MAX_FILE_BYTES >> 20
            )));
        }
        self.read.borrow_mut().push(path.into());
        Ok(bytes)
    }
}
