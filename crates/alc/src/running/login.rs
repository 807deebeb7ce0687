//! `alc login` and `alc logout`.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use alc_engine::Error;
use alc_mcp::login::{self, Client, Grant, Request};

use crate::console::{Ended, io_error, note, usage};

#[derive(clap::Args, Debug)]
pub(crate) struct LoginArgs {
    /// The MCP server, as the program names it
    address: String,
    /// A scope to ask for, beside those that the server suggests; it may be repeated
    #[arg(long, value_name = "SCOPE")]
    scope: Vec<String>,
    /// The id under which you registered alc. Its secret, if any, is in ALC_CLIENT_SECRET
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// A client ID metadata document, for a server that takes one in place of registering
    #[arg(long, value_name = "URL", conflicts_with = "client_id")]
    client_metadata: Option<String>,
    /// Refuse any other authorization server than this
    #[arg(long, value_name = "URL")]
    issuer: Option<String>,
    /// The port of loopback that the browser comes back to [default: any that is free]
    #[arg(long, value_name = "N", conflicts_with = "unattended")]
    port: Option<u16>,
    /// Only print the page to visit
    #[arg(long, conflicts_with = "unattended")]
    no_browser: bool,
    /// Log in as the client itself, with its secret and no person
    #[arg(long, group = "unattended", requires = "client_id")]
    client_credentials: bool,
    /// Log in as the client itself, with its private key
    #[arg(long, value_name = "FILE", group = "unattended", requires = "client_id")]
    private_key: Option<PathBuf>,
    /// Log in with the ID token in ALC_ID_TOKEN, which this identity provider issued
    #[arg(long, value_name = "URL", group = "unattended", requires_all = ["client_id", "idp_client_id"])]
    idp: Option<String>,
    /// The client's id at that provider. Its secret, if any, is in ALC_IDP_CLIENT_SECRET
    #[arg(long, value_name = "ID", requires = "idp")]
    idp_client_id: Option<String>,
}

#[derive(clap::Args, Debug)]
pub(crate) struct LogoutArgs {
    /// The MCP server
    address: String,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|it| it.trim().to_owned()).filter(|it| !it.is_empty())
}

fn folder() -> Result<PathBuf, Error> {
    login::folder(&variable).ok_or_else(|| usage("there is no home folder: set ALC_LOGINS"))
}

impl LoginArgs {
    fn request(&self) -> Result<Request, Error> {
        let needed =
            |name, flag| variable(name).ok_or_else(|| usage(format!("`{flag}` needs {name}")));
        let key = self
            .private_key
            .as_ref()
            .map(|path| std::fs::read_to_string(path).map_err(io_error("read", path)));
        let client = Client {
            id: self.client_id.clone().unwrap_or_default(),
            secret: variable("ALC_CLIENT_SECRET").filter(|_| self.client_id.is_some()),
            private_key: key.transpose()?,
        };
        let grant = match (self.idp.clone(), self.idp_client_id.clone()) {
            (Some(issuer), Some(id)) => Grant::Identity {
                issuer,
                client: Client { id, secret: variable("ALC_IDP_CLIENT_SECRET"), private_key: None },
                id_token: needed("ALC_ID_TOKEN", "--idp")?,
            },
            _ if self.client_credentials => {
                needed("ALC_CLIENT_SECRET", "--client-credentials").map(|_| Grant::Client)?
            }
            _ if client.private_key.is_some() => Grant::Client,
            _ => Grant::Browser,
        };
        Ok(Request {
            address: self.address.clone(),
            client,
            grant,
            scopes: self
                .scope
                .iter()
                .flat_map(|it| it.split_whitespace())
                .map(Into::into)
                .collect(),
            issuer: self.issuer.clone(),
            client_metadata: self.client_metadata.clone(),
            port: self.port.unwrap_or(0),
        })
    }
}

/// If none starts, the person has the page's address.
fn start_browser(page: &str) {
    let (program, args): (_, &[&str]) = match variable("BROWSER") {
        Some(program) => (program, &[]),
        None if cfg!(windows) => ("rundll32".to_owned(), &["url.dll,FileProtocolHandler"]),
        None if cfg!(target_os = "macos") => ("open".to_owned(), &[]),
        None => ("xdg-open".to_owned(), &[]),
    };
    let mut browser = Command::new(program);
    browser.args(args).arg(page).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    drop(browser.spawn());
}

pub(crate) async fn login(args: LoginArgs) -> Ended {
    let open = |page: &str| {
        note(format!("to log in, open this page:\n{page}"));
        if !args.no_browser {
            start_browser(page);
        }
    };
    let (file, scopes) = login::log_in(args.request()?, &folder()?, open).await?;
    let scopes =
        if scopes.is_empty() { String::new() } else { format!(" for {}", scopes.join(" ")) };
    note(format!("logged in to {}{scopes}; the token is in {}", args.address, file.display()));
    Ok(())
}

pub(crate) async fn logout(args: LogoutArgs) -> Ended {
    let was_in = login::log_out(&args.address, &folder()?).await?;
    note(format!(
        "{} {}",
        if was_in { "logged out of" } else { "there is no login for" },
        args.address
    ));
    Ok(())
}
