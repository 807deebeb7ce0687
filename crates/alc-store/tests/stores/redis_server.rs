//! A real `redis-server` on a free loopback port, set up as the manual asks.

// Several test binaries include this file, and each uses a part of it.
#![allow(dead_code)]

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};
use std::{env, fs, io, process, thread};

pub(crate) struct RedisServer {
    port: u16,
    folder: PathBuf,
    has_tls: bool,
    child: Option<Child>,
}

impl RedisServer {
    /// Starts an empty server, which ends with its data when it is dropped.
    pub(crate) fn start() -> RedisServer {
        RedisServer::restore(None)
    }

    /// Starts a server with the data of a [`RedisServer::dump`].
    pub(crate) fn restore(dump: Option<&[u8]>) -> RedisServer {
        RedisServer::create(dump, false)
    }

    /// It speaks only TLS, with a [`RedisServer::certificate`] for `localhost`.
    pub(crate) fn start_with_tls() -> RedisServer {
        RedisServer::create(None, true)
    }

    fn create(dump: Option<&[u8]>, has_tls: bool) -> RedisServer {
        static STARTED: AtomicU32 = AtomicU32::new(0);
        let count = STARTED.fetch_add(1, Ordering::Relaxed);
        let folder = env::temp_dir().join(format!("alc-redis-{}-{count}", process::id()));
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir(&folder).expect("a folder for Redis");
        if let Some(dump) = dump {
            // With `appendonly` it reads only its log, which may begin with a dump.
            fs::write(folder.join("appendonly.aof"), dump).expect("a file for Redis");
        }
        if has_tls {
            super::certificate::sign(Command::new("openssl").current_dir(&folder));
        }
        let mut server = RedisServer { port: 0, folder, has_tls, child: None };
        server.launch(|| {
            let free = TcpListener::bind("127.0.0.1:0").and_then(|socket| socket.local_addr());
            free.expect("a free port").port()
        });
        server
    }

    pub(crate) fn port(&self) -> u16 {
        self.port
    }

    pub(crate) fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    pub(crate) fn certificate(&self) -> PathBuf {
        self.folder.join("server.crt")
    }

    pub(crate) fn dump(&self) -> Vec<u8> {
        self.command(&["SAVE"]);
        fs::read(self.folder.join("dump.rdb")).expect("Redis saved its data")
    }

    /// Kills the server, as a crash would. Its files stay.
    pub(crate) fn stop(&mut self) {
        if let Some(mut child) = self.child.take() {
            let _ = child.kill();
            let _ = child.wait();
        }
    }

    /// Starts it again, on the same port and with its data.
    pub(crate) fn restart(&mut self) {
        self.stop();
        let port = self.port;
        self.launch(|| port);
    }

    /// Sends one command, and gives each string or number of the reply.
    pub(crate) fn command(&self, words: &[&str]) -> Vec<String> {
        self.send(words).unwrap_or_else(|error| panic!("Redis failed on {words:?}: {error}"))
    }

    /// Another process may take the port first, and then we try again.
    fn launch(&mut self, port: impl Fn() -> u16) {
        let deadline = Instant::now() + Duration::from_secs(60);
        loop {
            let ended = |child: &mut Child| !matches!(child.try_wait(), Ok(None));
            if self.child.as_mut().is_none_or(ended) {
                self.port = port();
                self.child = Some(self.spawn());
            }
            thread::sleep(Duration::from_millis(20));
            if self.is_ready() {
                return;
            }
            if Instant::now() > deadline {
                panic!("Redis did not start: {}", self.log());
            }
        }
    }

    fn spawn(&self) -> Child {
        let _ = fs::remove_file(self.folder.join("log"));
        let tls = "--port 0 --tls-cert-file server.crt --tls-key-file server.key \
            --tls-auth-clients no --tls-port";
        Command::new("redis-server")
            .args(if self.has_tls { tls } else { "--port" }.split(' '))
            .args([&self.port.to_string(), "--bind", "127.0.0.1"])
            .args(["--appendonly", "yes", "--appendfsync", "always", "--save", ""])
            .args(["--maxmemory-policy", "noeviction", "--logfile", "log"])
            .current_dir(&self.folder)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .spawn()
            .expect("redis-server is on the PATH; `cargo xtask test` installs it")
    }

    fn log(&self) -> String {
        fs::read_to_string(self.folder.join("log")).unwrap_or_default()
    }

    /// By its own log, because whoever answers on the port may be someone else.
    fn is_ready(&self) -> bool {
        self.log().contains("Ready to accept connections")
    }

    fn send(&self, words: &[&str]) -> io::Result<Vec<String>> {
        let mut socket = TcpStream::connect(("127.0.0.1", self.port))?;
        socket.set_read_timeout(Some(Duration::from_secs(60)))?;
        let bulk: String =
            words.iter().map(|word| format!("${}\r\n{word}\r\n", word.len())).collect();
        socket.write_all(format!("*{}\r\n{bulk}", words.len()).as_bytes())?;
        read_reply(&mut BufReader::new(socket))
    }
}

fn read_reply(socket: &mut BufReader<TcpStream>) -> io::Result<Vec<String>> {
    let mut line = String::new();
    socket.read_line(&mut line)?;
    let (kind, rest) = line.trim_end().split_at_checked(1).unwrap_or_default();
    match (kind, rest.parse::<usize>()) {
        ("+" | ":", _) => Ok(vec![rest.into()]),
        ("$", Ok(length)) => {
            let mut bytes = vec![0; length + 2];
            socket.read_exact(&mut bytes)?;
            Ok(vec![String::from_utf8_lossy(&bytes[..length]).into()])
        }
        ("*", Ok(length)) => {
            let items: io::Result<Vec<_>> = (0..length).map(|_| read_reply(socket)).collect();
            Ok(items?.concat())
        }
        ("$" | "*", Err(_)) => Ok(Vec::new()),
        _ => Err(io::Error::other(line)),
    }
}

impl Drop for RedisServer {
    fn drop(&mut self) {
        self.stop();
        let _ = fs::remove_dir_all(&self.folder);
    }
}
