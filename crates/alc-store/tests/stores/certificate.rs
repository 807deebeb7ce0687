//! A server's certificate for `localhost`, which is its own authority.

use std::process::Command;

/// `openssl` writes `server.key` and `server.crt` into its folder.
pub(crate) fn sign(openssl: &mut Command) {
    let request = "req -x509 -config /dev/null -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes \
        -subj /CN=localhost -addext subjectAltName=DNS:localhost -keyout server.key -out server.crt";
    let output = openssl.args(request.split(' ')).output().expect("openssl is on the PATH");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
