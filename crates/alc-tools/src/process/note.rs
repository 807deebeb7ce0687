//! A running call's note of its process group, by which a later process can end that group.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::host::end_group;

pub const CALL_KEY: &str = "ALC_CALL_KEY";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Leader {
    version: u32,
    id: u32,
    /// An id is used again; an id with its start time is not.
    started: Option<String>,
}

/// The file lasts as long as this does, unless the process dies first.
pub(super) struct Note(PathBuf);

fn path(dir: &Path, key: &str) -> PathBuf {
    dir.join(format!("{}.group", alc_ir::sha256_hex(key)))
}

impl Note {
    pub(super) fn begin(dir: &Path, key: &str) -> io::Result<Note> {
        let path = path(dir, key);
        let written = fs::create_dir_all(dir).and_then(|()| fs::write(&path, ""));
        written.map_err(|error| {
            io::Error::other(format!("cannot write in {}: {error}", dir.display()))
        })?;
        Ok(Note(path))
    }

    /// The child is already running, so a failure here must not fail the call.
    pub(super) fn name_leader(&self, id: u32) {
        if let Ok(json) = serde_json::to_vec(&Leader { version: VERSION, id, started: started(id) })
        {
            fs::write(&self.0, json).ok();
        }
    }
}

impl Drop for Note {
    fn drop(&mut self) {
        fs::remove_file(&self.0).ok();
    }
}

pub(super) async fn reap(dir: &Path, key: &str) {
    let note = Note(path(dir, key));
    let Ok(json) = fs::read(&note.0) else { return };
    let leader = serde_json::from_slice::<Leader>(&json).ok().filter(|l| l.version == VERSION);
    let noted = leader.as_ref().map(|leader| leader.id);
    // A group can outlive its leader; then the key in a member's environment vouches for it.
    let mut groups: Vec<u32> = live_processes()
        .filter(|&(id, group)| {
            noted.map_or(id == group, |noted| noted == group) && has_key(id, key)
        })
        .map(|process| process.1)
        .collect();
    groups
        .extend(leader.filter(|l| l.started.is_some() && l.started == started(l.id)).map(|l| l.id));
    groups.iter().copied().for_each(end_group);
    // The call may run again next, so wait until the old one can do no more.
    for _ in 0..200 {
        if !live_processes().any(|process| groups.contains(&process.1)) {
            break;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

/// The fields of `/proc/ID/stat` from the third on. The second is a name, which may hold anything.
fn stat(id: u32) -> Option<Vec<String>> {
    let stat = fs::read(format!("/proc/{id}/stat")).ok()?;
    Some(
        String::from_utf8_lossy(&stat).rsplit_once(") ")?.1.split(' ').map(str::to_owned).collect(),
    )
}

/// Each one's id and group. It is empty where there is no `/proc`.
fn live_processes() -> impl Iterator<Item = (u32, u32)> {
    fs::read_dir("/proc").into_iter().flatten().filter_map(|entry| {
        let id = entry.ok()?.file_name().to_str()?.parse().ok()?;
        let stat = stat(id).filter(|stat| stat[0] != "Z")?;
        Some((id, stat.get(2)?.parse().ok()?))
    })
}

fn has_key(id: u32, key: &str) -> bool {
    let wanted = format!("{CALL_KEY}={key}");
    let environment = fs::read(format!("/proc/{id}/environ")).unwrap_or_default();
    environment.split(|byte| *byte == 0).any(|variable| variable == wanted.as_bytes())
}

fn started(id: u32) -> Option<String> {
    if cfg!(target_os = "linux") {
        let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
        return Some(format!("{} {}", boot.trim(), stat(id)?.get(19)?));
    }
    let mut ps = std::process::Command::new("/bin/ps");
    let output = ps.env_clear().args(["-o", "lstart=", "-p", &id.to_string()]).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}
