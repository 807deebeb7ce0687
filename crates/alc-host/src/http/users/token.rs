//! Reads a signed JSON Web Token. A key's own type says how it verifies, so a token cannot choose
//! `none`, nor have a public key taken for a shared secret.

use alc_engine::Value;
use alc_ports::{Clock, SystemClock};

use super::keys::{Keys, Signed, decoded};

const MAX_TOKEN_BYTES: usize = 16 << 10;
/// An issuer whose clock is ahead makes tokens that are not valid yet.
const SKEW_SECONDS: f64 = 60.0;

fn object(part: &str) -> Option<Value> {
    let value = Value::from_json(str::from_utf8(&decoded(part)?).ok()?).ok()?;
    value.as_record().is_some().then_some(value)
}

fn check(claims: &Value, issuer: &str, audience: &str) -> Result<(), &'static str> {
    let now = SystemClock.now() as f64 / 1000.0;
    let is_for_us = |it: &Value| it.as_str() == Some(audience);
    let is_early = |it: &Value| it.as_number().is_none_or(|start| now + SKEW_SECONDS < start);
    let expiry = claims.get("exp").and_then(Value::as_number).ok_or("it has no `exp`")?;
    if expiry <= now {
        Err("it has expired")
    } else if claims.get("nbf").is_some_and(is_early) {
        Err("it is not valid yet")
    } else if claims.get("iss").and_then(Value::as_str) != Some(issuer) {
        Err("it is from another issuer")
    } else if !claims.get("aud").is_some_and(|it| is_for_us(it) || it.items().any(is_for_us)) {
        Err("it is for another audience")
    } else {
        Ok(())
    }
}

/// Its claims, or why they cannot be trusted.
pub(super) async fn verify(
    token: &str,
    keys: &std::sync::Arc<Keys>,
    issuer: &str,
    audience: &str,
) -> Result<Value, &'static str> {
    if token.len() > MAX_TOKEN_BYTES {
        return Err("it is over 16 KiB");
    }
    let parts = || {
        let (message, signature) = token.rsplit_once('.')?;
        let (header, claims) = message.split_once('.')?;
        Some((message, object(header)?, object(claims)?, decoded(signature)?))
    };
    let (message, header, claims, signature) =
        parts().ok_or("it is no token of this server's, and no JWT")?;
    if header.get("crit").is_some() {
        return Err("it needs an extension");
    }
    // First, so that a token which is wrong anyway never has the keys fetched again.
    check(&claims, issuer, audience)?;
    let text = |name| header.get(name).and_then(Value::as_str);
    let signed = Signed::new(text("alg"), text("kid"), message.as_bytes(), &signature);
    let signed = signed.ok_or("it is unsigned, or its algorithm is not one for public keys")?;
    if keys.verify(&signed).await { Ok(claims) } else { Err("none of the issuer's keys signed it") }
}
