//! Lists the files under a folder. The `ignore` crate's own walker is not used, because it would
//! open paths outside the root's handle, and wait on a `.gitignore` that is a FIFO.

use std::path::{Path, PathBuf};

use alc_ports::Failure;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::Deadline;
use super::jail::{Jail, io_failure};
use super::protect::Access;

/// Sorted paths from the root. Links to folders are not followed, and `start` is never ignored.
pub(super) fn files(
    jail: &Jail,
    start: &Path,
    deadline: Deadline,
) -> Result<Vec<PathBuf>, Failure> {
    let found =
        jail.dir.metadata(Path::new(".").join(start)).map_err(|error| io_failure(start, &error))?;
    if !found.is_dir() {
        return Ok(vec![start.to_owned()]);
    }
    let mut rules: Vec<Gitignore> =
        start.ancestors().skip(1).map(|folder| read_rules(jail, folder)).collect();
    rules.reverse();
    let (mut files, mut folders) = (Vec::new(), vec![(start.to_owned(), rules.len())]);
    while let Some((folder, depth)) = folders.pop() {
        rules.truncate(depth);
        rules.push(read_rules(jail, &folder));
        for entry in jail.dir.read_dir(Path::new(".").join(&folder)).into_iter().flatten().flatten()
        {
            deadline.check()?;
            let (name, Ok(kind)) = (entry.file_name(), entry.file_type()) else { continue };
            let path = folder.join(&name);
            let rule = rules
                .iter()
                .rev()
                .map(|rules| rules.matched(&path, kind.is_dir()))
                .find(|rule| !rule.is_none());
            if name == ".git" || name == ".alc" || rule.is_some_and(|rule| rule.is_ignore()) {
                continue;
            } else if kind.is_dir() {
                folders.push((path, depth + 1));
            } else if jail.resolve(&path, Access::Read).is_ok_and(|target| jail.dir.is_file(target))
            {
                files.push(path);
            }
        }
    }
    files.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    Ok(files)
}

fn read_rules(jail: &Jail, folder: &Path) -> Gitignore {
    let mut builder =
        GitignoreBuilder::new(if folder == Path::new("") { Path::new(".") } else { folder });
    let bytes = jail.load(&folder.join(".gitignore")).ok().flatten().unwrap_or_default();
    for line in alc_ir::decode_text_lossy(&bytes).lines() {
        // Git too passes over a line that is no pattern.
        builder.add_line(None, line).ok();
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}
