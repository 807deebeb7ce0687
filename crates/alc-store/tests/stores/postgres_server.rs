//! A real Postgres on a free loopback port.

// Each test binary that includes this file uses a part of it.
#![allow(dead_code)]

use std::fs::{self, File};
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{self, Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};
use std::{env, thread};

pub(crate) const PASSWORD: &str = "pg-pass-7c41e0";
/// Postgres refuses to run as root, so under root it runs as this user.
const NOBODY: u32 = 65_534;
const INSTALLED: &str = "Postgres's programs are on the PATH; `cargo xtask test` installs them";

pub(crate) struct PostgresServer {
    port: u16,
    folder: PathBuf,
    user: Option<u32>,
    has_tls: bool,
    child: Option<Child>,
}

/// A store of one test's own, on a server that all the tests of a process share.
pub(crate) struct Schema {
    server: &'static PostgresServer,
    name: String,
}

impl Schema {
    pub(crate) fn fresh() -> Schema {
        // A static is never dropped, so a shell cleans up when this process's end closes its input.
        static SHARED: LazyLock<(PostgresServer, Child)> = LazyLock::new(|| {
            let server = PostgresServer::start_with_tls();
            let clean_up = r#"read -r _; pg_ctl stop -D data -m immediate; rm -rf "$0""#;
            let mut shell = server.command("sh");
            shell.args(["-c", clean_up]).arg(&server.folder).stdin(Stdio::piped());
            (server, shell.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
        });
        static MADE: AtomicU32 = AtomicU32::new(0);
        Schema { server: &SHARED.0, name: format!("s{}", MADE.fetch_add(1, Ordering::Relaxed)) }
    }

    /// More options may follow, each after a `&`.
    pub(crate) fn url(&self) -> String {
        format!("{}&schema={}", self.server.store_url(), self.name)
    }

    pub(crate) fn sql(&self, statements: &str) -> String {
        self.server.sql(&format!("SET search_path = {}; {statements}", self.name))
    }

    /// Every row of every table, as text.
    pub(crate) fn dump(&self) -> String {
        let flags = ["--data-only", "--schema", &self.name];
        output(self.server.command("pg_dump").args(flags).arg(self.server.url()))
    }
}

impl PostgresServer {
    /// Starts an empty server, which ends with its data when it is dropped.
    pub(crate) fn start() -> PostgresServer {
        PostgresServer::create(false)
    }

    /// The same, but it also offers TLS, with a [`PostgresServer::certificate`] for `localhost`.
    pub(crate) fn start_with_tls() -> PostgresServer {
        PostgresServer::create(true)
    }

    fn create(has_tls: bool) -> PostgresServer {
        static STARTED: AtomicU32 = AtomicU32::new(0);
        let count = STARTED.fetch_add(1, Ordering::Relaxed);
        let folder = env::temp_dir().join(format!("alc-postgres-{}-{count}", process::id()));
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir(&folder).expect("a folder for Postgres");
        let user = (folder.metadata().unwrap().uid() == 0).then_some(NOBODY);
        fs::write(folder.join("password"), PASSWORD).unwrap();
        for path in [&folder, &folder.join("password")] {
            chown(path, user, user).expect("Postgres's user gets its folder");
        }
        let mut server = PostgresServer { port: 0, folder, user, has_tls, child: None };
        let init =
            "-D data -U alc -A scram-sha-256 --pwfile password -E UTF8 --no-locale --no-sync";
        output(server.command("initdb").args(init.split(' ')));
        if has_tls {
            super::certificate::sign(
                server.command("openssl").current_dir(server.folder.join("data")),
            );
            fs::set_permissions(
                server.folder.join("data/server.key"),
                PermissionsExt::from_mode(0o600),
            )
            .unwrap();
        }
        server.launch(|| {
            let free = TcpListener::bind("127.0.0.1:0").and_then(|socket| socket.local_addr());
            free.expect("a free port").port()
        });
        server
    }

    pub(crate) fn port(&self) -> u16 {
        self.port
    }

    /// Of the superuser.
    pub(crate) fn url(&self) -> String {
        format!("postgres://alc:{PASSWORD}@127.0.0.1:{}/postgres", self.port)
    }

    /// Over TLS, and with patience for a busy machine. More options may follow, each after a `&`.
    pub(crate) fn store_url(&self) -> String {
        let url = self.url().replace("127.0.0.1", "localhost");
        format!("{url}?sslrootcert={}&timeout=1min", self.certificate().display())
    }

    pub(crate) fn certificate(&self) -> PathBuf {
        self.folder.join("data/server.crt")
    }

    /// Runs statements, and gives the rows as `psql` prints them, with `|` between columns.
    pub(crate) fn sql(&self, statements: &str) -> String {
        let flags = ["--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--command"];
        output(self.command("psql").args(flags).arg(statements).arg(self.url()))
    }

    /// Ends the server with no shutdown, as a crash would. Its files stay.
    pub(crate) fn stop(&mut self) {
        if let Some(mut child) = self.child.take() {
            // Unlike a kill, this ends its other processes too.
            let pid = child.id().to_string();
            let _ = self.command("pg_ctl").args(["kill", "QUIT", &pid]).output();
            let _ = child.wait();
        }
    }

    /// Starts it again, on the same port and with its data.
    pub(crate) fn restart(&mut self) {
        self.stop();
        let port = self.port;
        self.launch(|| port);
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.folder).stdin(Stdio::null());
        command.env_clear().env("PATH", env::var_os("PATH").unwrap_or_default());
        if let Some(user) = self.user {
            command.uid(user).gid(user);
        }
        command
    }

    /// Another process may take the port first, and then we try again.
    fn launch(&mut self, port: impl Fn() -> u16) {
        let (deadline, log) = (Instant::now() + Duration::from_secs(120), self.folder.join("log"));
        loop {
            if self.child.as_mut().is_none_or(|child| !matches!(child.try_wait(), Ok(None))) {
                self.port = port();
                let mut postgres = self.command("postgres");
                postgres.args(["-D", "data", "-h", "127.0.0.1", "-k", "", "-N", "400"]);
                postgres.args(["-p", &self.port.to_string()]).args(self.has_tls.then_some("-l"));
                self.child =
                    Some(postgres.stderr(File::create(&log).unwrap()).spawn().expect(INSTALLED));
            }
            thread::sleep(Duration::from_millis(20));
            // By its own log, because whoever answers on the port may be someone else.
            let said = fs::read_to_string(&log).unwrap_or_default();
            if said.contains("ready to accept connections") {
                return;
            }
            assert!(Instant::now() < deadline, "Postgres did not start: {said}");
        }
    }
}

fn output(command: &mut Command) -> String {
    let output = command.output().expect(INSTALLED);
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
}

impl Drop for PostgresServer {
    fn drop(&mut self) {
        self.stop();
        let _ = fs::remove_dir_all(&self.folder);
    }
}
