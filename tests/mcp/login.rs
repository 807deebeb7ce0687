//! `alc login`, and what becomes of its token. The conformance suite has the kinds of login.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use super::http::{count, serve, text};
use super::*;
use crate::serving::server::send;

#[derive(Default)]
struct Issued {
    /// The number of the only tokens that are good.
    number: usize,
    is_revoked: bool,
    /// How long the next token lasts.
    seconds: u64,
}

/// An MCP server with its own authorization server. A refresh token serves once.
struct Guarded {
    server: Server,
    issued: Arc<Mutex<Issued>>,
    project: Project,
}

fn guard(request: &Request, issued: &mut Issued) -> Response {
    let origin = format!("http://{}", request.header("host").unwrap());
    let number = issued.number;
    let is_good = request.header("authorization") == Some(&format!("Bearer access-{number}-kq"));
    match &*request.path {
        "/mcp" if is_good && !issued.is_revoked => {
            serve(request, |call| text(call, call.header("authorization").unwrap()))
        }
        "/mcp" => Response::raw(401, "text/plain", "").header("www-authenticate", "Bearer"),
        "/.well-known/oauth-authorization-server" => {
            let [page, token, register] =
                ["page", "token", "register"].map(|it| format!("{origin}/{it}"));
            Response::json(
                200,
                &json!({
                    "issuer": origin, "authorization_endpoint": page, "token_endpoint": token,
                    "registration_endpoint": register, "code_challenge_methods_supported": ["S256"],
                }),
            )
        }
        "/register" => Response::json(201, &json!({"client_id": "alc-1", "redirect_uris": []})),
        "/token"
            if ["code=good", &format!("refresh-{number}-kq")]
                .iter()
                .any(|it| request.body.contains(it)) =>
        {
            (issued.number, issued.is_revoked) = (number + 1, false);
            let [access, refresh] =
                ["access", "refresh"].map(|it| format!("{it}-{}-kq", number + 1));
            let seconds = std::mem::replace(&mut issued.seconds, 3600);
            Response::json(
                200,
                &json!({
                    "token_type": "Bearer", "access_token": access, "refresh_token": refresh, "expires_in": seconds,
                }),
            )
        }
        "/token" => Response::json(400, &json!({"error": "invalid_grant"})),
        _ => Response::raw(404, "text/plain", ""),
    }
}

impl Guarded {
    fn new(seconds: u64) -> Guarded {
        let issued = Arc::new(Mutex::new(Issued { seconds, ..Issued::default() }));
        let shared = issued.clone();
        let server = Server::answering(move |request| guard(request, &mut shared.lock().unwrap()));
        let project = trusting(&format!(r#"(import-mcp "{}/mcp")"#, server.url()));
        project.write("script.json", calling(&["act"]).to_string());
        Guarded { server, issued, project }
    }

    /// The logins are kept in the workspace, as for an agent that is run in the home folder.
    fn command(&self, args: &[&str]) -> Command {
        let mut command = self.project.command(args);
        command.env_remove("XDG_CONFIG_HOME").env("HOME", self.project.path(""));
        command
    }

    fn address(&self) -> String {
        format!("{}/mcp", self.server.url())
    }

    /// The browser comes back with `query`, after a visit that has the wrong state.
    fn log_in_with(&self, query: &str) -> Output {
        let mut login = self.command(&["login", &self.address(), "--no-browser"]);
        let mut login = login.stderr(Stdio::piped()).spawn().unwrap();
        let mut said = BufReader::new(login.stderr.take().unwrap());
        let page =
            (&mut said).lines().map(Result::unwrap).find(|it| it.starts_with("http")).unwrap();
        let part = |name| page.split(['?', '&']).find_map(|it| it.strip_prefix(name)).unwrap();
        let back = part("redirect_uri=").replace("%3A", ":").replace("%2F", "/");
        let _idle = std::net::TcpStream::connect(back.split('/').nth(2).unwrap()).unwrap();
        for (state, status) in [("other", 404), (part("state="), 200)] {
            assert_eq!(
                send("GET", &format!("{back}?{query}&state={state}"), &[], b"").status,
                status
            );
        }
        let mut stderr = String::new();
        said.read_to_string(&mut stderr).unwrap();
        Output { code: login.wait().unwrap().code(), stdout: String::new(), stderr }
    }

    fn logged_in(seconds: u64) -> Guarded {
        let guarded = Guarded::new(seconds);
        guarded.log_in_with("code=good").exits(0);
        guarded
    }

    fn run(&self) -> Output {
        Output::of(&mut self.command(&[
            "run",
            "agent.al",
            "--script",
            "script.json",
            "--json",
            "go",
        ]))
    }

    fn file(&self) -> std::path::PathBuf {
        let files = std::fs::read_dir(self.project.path(".config/alc/logins")).unwrap();
        files.map(|it| it.unwrap().path()).find(|it| it.extension().unwrap() == "json").unwrap()
    }

    /// What the model was told. No token is in the run.
    #[track_caller]
    fn told(&self) -> Vec<String> {
        let trace = self.run().exits(0).json();
        let stored = self.project.alc(&["runs", "export", trace["run_id"].as_str().unwrap()]);
        assert!(!stored.exits(0).stdout.contains("-kq"));
        observations(&trace)
    }
}

const MASKED: [&str; 1] = ["Bearer [secret.LOGIN]"];

#[test]
fn a_run_says_how_to_log_in_and_uses_the_token_until_the_logout() {
    let guarded = Guarded::new(3600);
    let advice = format!("`alc login {}`", guarded.address());
    guarded.run().exits(1).says(&advice);
    guarded.log_in_with("error=access_denied").exits(1).says("access_denied");
    guarded.log_in_with("code=bad").exits(1).says("invalid_grant");
    assert!(!guarded.log_in_with("code=good").exits(0).stderr.contains("-kq"));
    assert_eq!(guarded.told(), MASKED);
    assert_eq!(count(&guarded.server, "grant_type=refresh_token"), 0);

    Output::of(&mut guarded.command(&["logout", &guarded.address()])).exits(0).says("logged out");
    guarded.run().exits(1).says(&advice);
}

#[test]
fn runs_that_find_the_token_expired_renew_it_once_between_them() {
    let guarded = Guarded::logged_in(0);
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(guarded.told(), MASKED));
        }
    });
    assert_eq!(count(&guarded.server, "grant_type=refresh_token"), 1);
}

#[test]
fn a_token_that_is_turned_down_is_renewed_or_else_the_run_says_to_log_in() {
    let guarded = Guarded::logged_in(3600);
    guarded.issued.lock().unwrap().is_revoked = true;
    assert_eq!(guarded.told(), MASKED);
    assert_eq!(count(&guarded.server, "tools/call"), 1);
    guarded.issued.lock().unwrap().number += 1;
    guarded.run().exits(1).says("invalid_grant").says("`alc login ");
}

#[test]
fn the_token_goes_only_to_its_own_address_and_never_in_place_of_a_header() {
    let guarded = Guarded::logged_in(3600);
    let (url, address) = (guarded.server.url(), guarded.address());
    for import in
        [format!(r#""{url}/other""#), format!(r#""{address}" :headers (("authorization" "mine"))"#)]
    {
        let source = trusting(&format!("(import-mcp {import})")).read("agent.al");
        guarded.project.write("agent.al", source);
        guarded.run().exits(1);
    }
    let sent = guarded.server.requests();
    assert!(sent.iter().all(|it| !it.header("authorization").unwrap_or_default().contains("-kq")));
}

#[test]
fn only_its_owner_reads_the_file() {
    let guarded = Guarded::logged_in(3600);
    let file = guarded.file();
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(&file), mode(file.parent().unwrap())), (0o600, 0o700));
    let path = file.strip_prefix(guarded.project.path("")).unwrap();
    let reading = script(&[
        ("read-file", json!({"path": path})),
        ("grep", json!({"pattern": "token_endpoint", "path": ".config"})),
        ("bash", json!({"command": "cat .config/alc/logins/*.json; echo ran"})),
    ]);
    guarded.project.write("script.json", reading.to_string());
    for sandbox in ["strict", "none"] {
        let harness = format!(
            r#"(:harness (:constrain :allow (*) :workspace-root "." :sandbox {sandbox}) (:correct :circuit-breaker 10))"#
        );
        guarded
            .project
            .write("agent.al", format!("(define-agent a (:tools read-file grep bash) {harness})"));
        let told = guarded.told();
        assert!(told[..2].iter().all(|it| !it.contains("/token")), "{told:?}");
        assert_holds(&told[2], &["ran"]);
        assert_eq!(told[2].contains("[secret.LOGIN]"), sandbox == "none", "{}", told[2]);
    }
}

#[test]
fn a_file_that_is_open_damaged_or_newer_is_refused() {
    let guarded = Guarded::logged_in(3600);
    let file = guarded.file();
    for (mode, content, words) in [
        (0o644, "{}", "others may read it"),
        (0o600, "{", "damaged"),
        (0o600, r#"{"version": 2}"#, "upgrade alc"),
    ] {
        std::fs::write(&file, content).unwrap();
        std::fs::set_permissions(&file, std::fs::Permissions::from_mode(mode)).unwrap();
        guarded.run().exits(1).says(words);
    }
    guarded.log_in_with("code=good").exits(0);
    assert_eq!(guarded.told(), MASKED);
}

#[test]
fn a_login_that_cannot_work_is_refused_before_any_browser() {
    let guarded = Guarded::new(3600);
    let (address, open) =
        (guarded.address(), Server::answering(|_| Response::raw(404, "text/plain", "")));
    guarded.project.write("key.pem", "not a key");
    let cases: [(&[&str], &str); 5] = [
        (&["stdio://server"], "a login is for an MCP server at"),
        (&[&open.url()], "asks for no login"),
        (&[&address, "--issuer", "http://localhost/other"], "issuer mismatch"),
        (&[&address, "--client-id", "a", "--client-credentials"], "ALC_CLIENT_SECRET"),
        (&[&address, "--client-id", "a", "--private-key", "key.pem"], "the private key must be"),
    ];
    for (args, words) in cases {
        let output = Output::of(&mut guarded.command(&[&["login"], args].concat())).says(words);
        assert_ne!(output.code, Some(0));
    }
    assert_eq!(count(&guarded.server, "grant_type"), 0);
}

#[test]
fn a_token_request_is_signed_with_an_rsa_key_in_either_format() {
    for format in ["pkcs8", "pkcs1"] {
        let guarded = Guarded::new(3600);
        let node = |script: &str, arg: &str| {
            let mut node = Command::new("node");
            Output::of(node.args(["-p", script, arg]).current_dir(guarded.project.path("")))
                .exits(0)
                .stdout
        };
        let making = "crypto.generateKeyPairSync('rsa', {modulusLength: 2048})
            .privateKey.export({type: process.argv[1], format: 'pem'})";
        guarded.project.write("key.pem", node(making, format).replace('\n', "\r\n"));
        let login = ["login", &guarded.address(), "--client-id", "a", "--private-key", "key.pem"];
        Output::of(&mut guarded.command(&login)).exits(1).says("invalid_grant");
        let form = guarded.server.requests().pop().unwrap().body;
        let signed = form.split('&').find_map(|it| it.strip_prefix("client_assertion=")).unwrap();
        let checking = "const [head, claims, signature] = process.argv[1].split('.');
            crypto.verify('sha256', Buffer.from(`${head}.${claims}`), fs.readFileSync('key.pem'),
                Buffer.from(signature, 'base64url')) && JSON.parse(Buffer.from(head, 'base64url')).alg";
        assert_eq!(node(checking, signed), "RS256\n");
    }
}
