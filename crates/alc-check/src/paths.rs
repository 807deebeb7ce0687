//! File names with `/`, worked out without asking the file system.

fn steps(path: &str) -> Vec<&str> {
    let mut steps = Vec::new();
    for step in path.split('/') {
        match (step, steps.last()) {
            (".", _) | ("", Some(_)) => {}
            ("..", Some(&last)) if last != ".." && !str::is_empty(last) => drop(steps.pop()),
            _ => steps.push(step),
        }
    }
    steps
}

/// What `path` names when the file `from` holds it.
pub(crate) fn beside(from: &str, path: &str) -> String {
    let is_absolute = std::path::Path::new(path).has_root();
    steps(&if is_absolute { path.to_owned() } else { format!("{from}/../{path}") }).join("/")
}

/// `path` as seen from the folder of the file `from`.
pub(crate) fn relative(from: &str, path: &str) -> String {
    let (mut folder, path) = (steps(from), steps(path));
    folder.pop();
    let shared = folder.iter().zip(&path).take_while(|(a, b)| a == b).count();
    let is_elsewhere = shared == 0 && path.first() == Some(&"");
    let ups = if is_elsewhere { 0 } else { folder.len() - shared };
    [vec![".."; ups], path[shared..].to_vec()].concat().join("/")
}
