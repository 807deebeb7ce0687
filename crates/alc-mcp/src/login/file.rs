//! A login as it is stored: one file for each address, which only its owner may read.

use std::fs;
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use alc_ports::{Clock, Code, Failure, SystemClock};
use reqwest::Url;
use rmcp::transport::auth::AuthorizationMetadata;
use serde::{Deserialize, Serialize};

use super::Request;

const VERSION: u32 = 1;
/// How long before its end a token is renewed.
const MARGIN: Duration = Duration::from_secs(30);
const LOCK_PATIENCE: Duration = Duration::from_secs(100);

/// Who alc says that it is.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Client {
    pub id: String,
    pub secret: Option<String>,
    /// In PEM.
    pub private_key: Option<String>,
}

/// What a token is given for.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Grant {
    /// A person's consent, and after that a refresh token.
    Browser,
    /// The client's own secret or key.
    Client,
    /// An ID token from a company's identity provider.
    Identity { issuer: String, client: Client, id_token: String },
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Token {
    pub(super) access: String,
    pub(super) refresh: Option<String>,
    /// In milliseconds since 1970.
    renew_at: Option<u64>,
}

impl Token {
    pub(super) fn new(access: &str, refresh: Option<String>, life: Option<Duration>) -> Token {
        let millis = |life: Duration| (life - MARGIN.min(life / 2)).as_millis().try_into();
        let renew_at = life.and_then(|life| SystemClock.now().checked_add(millis(life).ok()?));
        Token { access: access.to_owned(), refresh, renew_at }
    }

    pub(super) fn is_fresh(&self) -> bool {
        self.renew_at.is_none_or(|time| SystemClock.now() < time)
    }
}

/// A renewal goes to the authorization server of the login, whichever the MCP server names later.
#[derive(Serialize, Deserialize)]
pub(super) struct Login {
    version: u32,
    /// What the authorization server calls the MCP server.
    pub(super) resource: String,
    pub(super) server: AuthorizationMetadata,
    pub(super) client: Client,
    pub(super) grant: Grant,
    pub(super) scopes: Vec<String>,
    pub(super) token: Token,
}

impl Login {
    pub(super) fn new(
        url: &Url,
        server: AuthorizationMetadata,
        request: &Request,
        scopes: Vec<String>,
    ) -> Login {
        let (client, grant) = (request.client.clone(), request.grant.clone());
        let resource = url.as_str().trim_end_matches(|c| c == '/' && url.path() == "/").to_owned();
        Login { version: VERSION, resource, server, client, grant, scopes, token: Token::default() }
    }

    pub(super) fn secrets(self) -> impl Iterator<Item = String> {
        let of_identity = match self.grant {
            Grant::Identity { client, id_token, .. } => [client.secret, Some(id_token)],
            _ => [None, None],
        };
        let (Token { access, refresh, .. }, client) = (self.token, self.client);
        [Some(access), refresh, client.secret, client.private_key]
            .into_iter()
            .chain(of_identity)
            .flatten()
    }
}

pub(super) fn all(folder: &Path) -> Vec<Login> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let logins = paths.filter(|path| path.extension().is_some_and(|it| it == "json"));
    logins.filter_map(|path| serde_json::from_slice(&fs::read(path).ok()?).ok()).collect()
}

#[derive(Clone)]
pub(super) struct File {
    folder: PathBuf,
    pub(super) path: PathBuf,
}

#[cfg(unix)]
fn is_open_to_others(file: &fs::File) -> io::Result<bool> {
    Ok(std::os::unix::fs::MetadataExt::mode(&file.metadata()?) & 0o077 != 0)
}

/// It has the access list of the user's profile.
#[cfg(not(unix))]
fn is_open_to_others(_: &fs::File) -> io::Result<bool> {
    Ok(false)
}

impl File {
    pub(super) fn of(folder: &Path, url: &Url) -> File {
        let hash = alc_ir::sha256_hex(url.as_str().trim_end_matches('/'));
        let host = url.host_str().unwrap_or_default().replace(['[', ']', ':'], "");
        File { folder: folder.to_owned(), path: folder.join(format!("{host:.60}-{hash:.32}.json")) }
    }

    fn failure(&self, code: Code, why: impl std::fmt::Display) -> Failure {
        Failure::new(code, format!("the login in {}: {why}", self.path.display()))
    }

    pub(super) fn read(&self) -> Result<Option<Login>, Failure> {
        #[derive(Deserialize)]
        struct Header {
            version: u64,
        }
        let io = |error| self.failure(Code::Io, error);
        let mut file = match fs::File::open(&self.path) {
            // A process that may not enter the folder, or has no home, has no login.
            Err(_) if !self.path.exists() => return Ok(None),
            opened => opened.map_err(io)?,
        };
        if is_open_to_others(&file).map_err(io)? {
            return Err(self.failure(Code::Refused, "others may read it; `chmod 600` it"));
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(io)?;
        if serde_json::from_slice(&bytes).is_ok_and(|it: Header| it.version > VERSION.into()) {
            return Err(self.failure(Code::NewerFormat, "it is from a newer alc: upgrade alc"));
        }
        // The parser's message could quote a secret.
        let damaged = |_| self.failure(Code::Io, "it is damaged; `alc login` makes a new one");
        serde_json::from_slice(&bytes).map(Some).map_err(damaged)
    }

    /// Keeps other writers out, in any process, until it is dropped.
    pub(super) async fn lock(&self) -> Result<fs::File, Failure> {
        let mut folder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        let locking = async {
            folder.recursive(true).create(&self.folder)?;
            let lock = fs::File::create(self.path.with_extension("lock"))?;
            loop {
                match lock.try_lock() {
                    Err(fs::TryLockError::WouldBlock) => SystemClock.sleep(20).await,
                    locked => return locked.map(|()| lock).map_err(io::Error::from),
                }
            }
        };
        let locked = tokio::time::timeout(LOCK_PATIENCE, locking).await;
        locked.map_err(io::Error::from).flatten().map_err(|error| self.failure(Code::Io, error))
    }

    /// Whole or not at all. A temporary file is its owner's alone from the start.
    pub(super) fn write(&self, login: &Login) -> Result<(), Failure> {
        let writing = || {
            let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
            file.write_all(&serde_json::to_vec_pretty(login)?)?;
            file.as_file().sync_all()?;
            file.persist(&self.path).map(drop).map_err(io::Error::from)
        };
        writing().map_err(|error| self.failure(Code::Io, error))
    }

    pub(super) async fn remove(&self) -> Result<bool, Failure> {
        let _lock = self.lock().await?;
        match fs::remove_file(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            removed => removed.map(|()| true).map_err(|error| self.failure(Code::Io, error)),
        }
    }
}
