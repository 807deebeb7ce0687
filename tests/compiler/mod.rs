//! The compiler's command line, its outputs, and the Rust that it generates.

mod build_script;
mod bundles;
mod check;
mod drift;
mod explain;
mod flags;
mod fmt;
mod generated;
mod generated_types;
mod lean;
mod output;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

fn here() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/compiler")
}

/// A scratch copy of `programs/`.
struct Project(TempDir);

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if from.is_dir() {
            copy_folder(&from, &to);
        } else {
            fs::copy(from, to).unwrap();
        }
    }
}

impl Project {
    fn new() -> Project {
        let folder = tempfile::tempdir().unwrap();
        copy_folder(&here().join("programs"), folder.path());
        Project(folder)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn edit(&self, name: &str, change: impl FnOnce(&str) -> String) {
        let old = self.read(name);
        let new = change(&old);
        assert!(new != old, "the edit changes nothing");
        self.write(name, new);
    }

    /// `args` are separated by spaces.
    fn command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_alc"));
        command.args(args.split_whitespace()).current_dir(self.0.path());
        command
    }

    #[track_caller]
    fn alc(&self, args: &str, exit: i32) -> Printed {
        finish(&mut self.command(args), exit)
    }

    /// It must fail with this code, both as text and as JSON.
    #[track_caller]
    fn refuses(&self, args: &str, exit: i32, code: &str) -> String {
        let json = self.alc(&format!("{args} --json-errors"), exit);
        assert!(json.codes().iter().any(|found| found == code), "{args}: {}", json.stdout);
        assert_eq!(json.stderr, "");
        let text = self.alc(args, exit);
        assert!(text.stderr.contains(&format!("[{code}]: ")), "{args}: {}", text.stderr);
        assert_eq!(text.stdout, "");
        text.stderr
    }
}

struct Printed {
    stdout: String,
    stderr: String,
}

impl Printed {
    #[track_caller]
    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}: {}", self.stdout))
    }

    #[track_caller]
    fn codes(&self) -> Vec<String> {
        let code = |diagnostic: &Value| diagnostic["code"].as_str().unwrap().to_owned();
        self.json().as_array().unwrap().iter().map(code).collect()
    }
}

#[track_caller]
fn finish(command: &mut Command, exit: i32) -> Printed {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(status.code(), Some(exit), "{command:?}\n{stdout}\n{stderr}");
    Printed { stdout, stderr }
}
