//! Keys and tokens from PyJWT, which shares no code with the server.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use alc_ports::{Clock, SystemClock};
use serde_json::{Value, json};

use crate::support::repository;

pub(super) const ISSUER: &str = "https://id.example";
pub(super) const AUDIENCE: &str = "shop";

pub(crate) fn python() -> Command {
    Command::new(std::env::var_os("ALC_TEST_USERS_PYTHON").expect("`cargo xtask test` sets it"))
}

pub(super) fn now() -> u64 {
    SystemClock.now() / 1000
}

pub(super) struct Issuer(Mutex<Child>);

impl Issuer {
    pub(super) fn new() -> Issuer {
        let mut command = python();
        command.arg(repository().join("tests/users/issuer.py"));
        Issuer(Mutex::new(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()))
    }

    fn ask(&self, request: Value) -> Value {
        let (mut child, mut line) = (self.0.lock().unwrap(), String::new());
        writeln!(child.stdin.as_mut().unwrap(), "{request}").unwrap();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    pub(super) fn jwks(&self, keys: &[&str]) -> Value {
        self.ask(json!(keys))
    }

    /// A valid token of Ann's, but for `changes`, in which a null leaves a claim out.
    pub(super) fn sign(
        &self,
        key: &str,
        algorithm: &str,
        changes: Value,
        headers: Value,
    ) -> String {
        let mut claims = json!({"iss": ISSUER, "aud": AUDIENCE, "sub": "ann", "exp": now() + 3600});
        let all = claims.as_object_mut().unwrap();
        all.extend(changes.as_object().unwrap().clone());
        all.retain(|_, value| !value.is_null());
        let asked =
            json!({"key": key, "algorithm": algorithm, "claims": claims, "headers": headers});
        self.ask(asked).as_str().unwrap().to_owned()
    }

    pub(super) fn token(&self, changes: Value) -> String {
        self.sign("p256", "ES256", changes, json!({}))
    }
}

impl Drop for Issuer {
    fn drop(&mut self) {
        let child = self.0.get_mut().unwrap_or_else(std::sync::PoisonError::into_inner);
        let _ = child.kill();
        let _ = child.wait();
    }
}
