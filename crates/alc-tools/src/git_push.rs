//! The command line of `git-push`, in which no argument can be more than a name.

use alc_ir::Value;
use alc_ports::Failure;

use crate::request::{optional_text, refused};

pub(crate) struct Push<'a> {
    remote: &'a str,
    branch: Option<&'a str>,
}

impl<'a> Push<'a> {
    pub(crate) fn new(args: &'a Value) -> Result<Push<'a>, Failure> {
        let remote = optional_text(args, "remote").unwrap_or("origin");
        let branch = optional_text(args, "branch").filter(|branch| *branch != "HEAD");
        let branch = branch.map(|branch| branch.strip_prefix("refs/heads/").unwrap_or(branch));
        if !is_name(remote) || remote.contains('/') {
            return Err(refused(format!(
                "`{remote}` is not the name of a remote, such as `origin`"
            )));
        }
        match branch {
            Some(branch) if !is_name(branch) => Err(refused(format!(
                "`{branch}` is not the name of a branch; this tool cannot force, delete or rename"
            ))),
            _ => Ok(Push { remote, branch }),
        }
    }

    /// Checks the line that a person would type for this push.
    pub(crate) fn screen(&self, patterns: &[String]) -> Result<(), String> {
        let branch = self.branch.unwrap_or("\"$current\"");
        alc_shell::screen_line(patterns, &format!("git push -- {} {branch}", self.remote))
    }

    /// A refspec with both its sides is not rewritten by the remote's own `push` setting, which
    /// could force it.
    pub(crate) fn argv(&self) -> Vec<String> {
        let refspec =
            self.branch.map_or("HEAD".to_owned(), |b| format!("refs/heads/{b}:refs/heads/{b}"));
        ["git", "push", "--", self.remote, &refspec].map(str::to_owned).into()
    }
}

fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_alphanumeric() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || "-_./+@#=".contains(c))
        && !name.contains("..")
}
