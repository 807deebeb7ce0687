//! What a child needs of this machine in order to run programs at all.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use alc_ir::SandboxPolicy;

const SYSTEM: &[&str] = &[
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/nix/store",
    "/etc/alternatives",
    "/etc/ld.so.cache",
    "/etc/localtime",
];

/// By name, because the rest of `/etc` can hold passwords and private keys.
const SETTINGS: &[&str] = &[
    "/etc/ca-certificates",
    "/etc/crypto-policies",
    "/etc/fonts",
    "/etc/group",
    "/etc/hosts",
    "/etc/mime.types",
    "/etc/nsswitch.conf",
    "/etc/os-release",
    "/etc/passwd",
    "/etc/pki/ca-trust",
    "/etc/pki/tls/certs",
    "/etc/protocols",
    "/etc/resolv.conf",
    "/etc/services",
    "/etc/ssl/cert.pem",
    "/etc/ssl/certs",
    "/etc/ssl/openssl.cnf",
];

const PROGRAM_FOLDERS: &[&str] = &["bin", "sbin", "shims"];
/// The rest of an installation, as conda, venv, nvm, pyenv and their like lay it out. Its folder
/// is not taken whole: `~/.cargo` holds credentials, and `~/.local` anything.
const BESIDE_PROGRAMS: &[&str] =
    &["bin", "lib", "lib64", "libexec", "include", "pyvenv.cfg", "version", "versions"];

/// Variables that say how to run programs, and nothing of the user's accounts.
const VARIABLES: &[&str] = &[
    "HOME",
    "JAVA_HOME",
    "LANG",
    "LC_ALL",
    "LC_CTYPE",
    "LOGNAME",
    "PATH",
    "PYENV_VERSION",
    "RUSTUP_HOME",
    "RUSTUP_TOOLCHAIN",
    "TZ",
    "USER",
    "VIRTUAL_ENV",
];

pub(super) fn is_harmless(variable: &OsStr) -> bool {
    VARIABLES.iter().any(|name| variable == *name)
}

/// Some of these may not exist.
pub(super) fn paths(program: &Path, policy: SandboxPolicy) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = SYSTEM.iter().map(Into::into).collect();
    if policy != SandboxPolicy::Strict {
        paths.extend(SETTINGS.iter().map(Into::into));
    }
    let search = std::env::var_os("PATH").unwrap_or_default();
    let mut folders: Vec<_> = std::env::split_paths(&search).filter(|f| f.is_absolute()).collect();
    let found = if program.is_absolute() {
        Some(program.to_owned())
    } else {
        folders.iter().map(|folder| folder.join(program)).find(|path| path.is_file())
    };
    if let Some(found) = found {
        folders.extend(found.parent().map(Into::into));
        paths.push(found);
    }
    folders.retain(|folder| {
        PROGRAM_FOLDERS.iter().any(|name| folder.ends_with(name))
            && !SYSTEM.iter().any(|system| folder.starts_with(system))
    });
    folders.sort();
    folders.dedup();
    for folder in folders {
        paths.extend(BESIDE_PROGRAMS.iter().map(|name| folder.with_file_name(name)));
        paths.push(folder);
    }
    let rustup = std::env::var_os("RUSTUP_HOME").map(PathBuf::from);
    paths.extend(rustup.or_else(|| Some(std::env::home_dir()?.join(".rustup"))));
    paths
}
