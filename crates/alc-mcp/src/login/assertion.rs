//! The JWT by which a client proves that it has its private key (RFC 7523). `rmcp` can make one
//! only with a second library of cryptography.

use alc_ports::{Clock, Code, Failure, SystemClock};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::rand::SystemRandom;
use ring::signature::{
    ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, RSA_PKCS1_SHA256, RsaKeyPair,
};
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use serde_json::json;

const LIFE_SECONDS: u64 = 300;

pub(super) fn sign(pem: &str, client: &str, audience: &str) -> Result<String, Failure> {
    signed(pem, client, audience).ok_or_else(|| {
        let wanted = "RSA of 2048 to 4096 bits, or P-256 in PKCS #8, as PEM with no passphrase";
        Failure::new(Code::InvalidInput, format!("the private key must be {wanted}"))
    })
}

fn signed(pem: &str, client: &str, audience: &str) -> Option<String> {
    let (random, now) = (SystemRandom::new(), SystemClock.now() / 1000);
    let claims = json!({
        "iss": client, "sub": client, "aud": audience,
        "iat": now, "exp": now + LIFE_SECONDS, "jti": crate::child::fresh_key(),
    });
    let unsigned = |algorithm| {
        let parts = [&json!({"alg": algorithm, "typ": "JWT"}), &claims];
        parts.map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".")
    };
    let key = PrivateKeyDer::from_pem_slice(pem.trim_start_matches('\u{feff}').as_bytes()).ok()?;
    let der = key.secret_der();
    let (text, signature) =
        match EcdsaKeyPair::from_pkcs8(&ECDSA_P256_SHA256_FIXED_SIGNING, der, &random) {
            Ok(pair) => {
                let text = unsigned("ES256");
                let signature = pair.sign(&random, text.as_bytes()).ok()?;
                (text, signature.as_ref().to_vec())
            }
            Err(_) => {
                let pair =
                    RsaKeyPair::from_pkcs8(der).or_else(|_| RsaKeyPair::from_der(der)).ok()?;
                let (text, mut signature) =
                    (unsigned("RS256"), vec![0; pair.public().modulus_len()]);
                pair.sign(&RSA_PKCS1_SHA256, &random, text.as_bytes(), &mut signature).ok()?;
                (text, signature)
            }
        };
    Some(format!("{text}.{}", URL_SAFE_NO_PAD.encode(signature)))
}
