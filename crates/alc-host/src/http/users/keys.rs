//! An issuer's public keys. They are read again every minute, and when none of them fits a token.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use alc_engine::{Code, Error, Value};
use alc_net::{Client, Method, Url};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::signature::{self, RsaParameters, RsaPublicKeyComponents, UnparsedPublicKey};
use tokio::time::Instant;

/// How long a key that its issuer has withdrawn may still be taken.
const FRESH: Duration = Duration::from_secs(60);
/// Anyone can send a token that no key fits, and so have the issuer asked.
const BETWEEN_READS: Duration = Duration::from_secs(1);
const PATIENCE: Duration = Duration::from_secs(5);
const MAX_BYTES: usize = 1 << 20;

pub(super) fn decoded(text: &str) -> Option<Vec<u8>> {
    URL_SAFE_NO_PAD.decode(text).ok()
}

enum Algorithm {
    Rsa(&'static RsaParameters),
    Curve(&'static str, &'static dyn signature::VerificationAlgorithm),
}

pub(super) struct Signed<'a> {
    name: &'a str,
    algorithm: Algorithm,
    key_id: Option<&'a str>,
    message: &'a [u8],
    signature: &'a [u8],
}

impl<'a> Signed<'a> {
    pub(super) fn new(
        algorithm: Option<&'a str>,
        key_id: Option<&'a str>,
        message: &'a [u8],
        signature: &'a [u8],
    ) -> Option<Signed<'a>> {
        let name = algorithm?;
        let algorithm = match name {
            "RS256" => Algorithm::Rsa(&signature::RSA_PKCS1_2048_8192_SHA256),
            "RS384" => Algorithm::Rsa(&signature::RSA_PKCS1_2048_8192_SHA384),
            "RS512" => Algorithm::Rsa(&signature::RSA_PKCS1_2048_8192_SHA512),
            "PS256" => Algorithm::Rsa(&signature::RSA_PSS_2048_8192_SHA256),
            "PS384" => Algorithm::Rsa(&signature::RSA_PSS_2048_8192_SHA384),
            "PS512" => Algorithm::Rsa(&signature::RSA_PSS_2048_8192_SHA512),
            "ES256" => Algorithm::Curve("P-256", &signature::ECDSA_P256_SHA256_FIXED),
            "ES384" => Algorithm::Curve("P-384", &signature::ECDSA_P384_SHA384_FIXED),
            "EdDSA" | "Ed25519" => Algorithm::Curve("Ed25519", &signature::ED25519),
            _ => return None,
        };
        Some(Signed { name, algorithm, key_id, message, signature })
    }
}

enum Public {
    Rsa(RsaPublicKeyComponents<Vec<u8>>),
    Point { curve: String, bytes: Vec<u8> },
}

struct Key {
    id: Option<String>,
    /// The only one that it may be used with.
    algorithm: Option<String>,
    public: Public,
}

impl Key {
    /// `None` for a key of another kind or use, which a set may hold too.
    fn of(jwk: &Value) -> Option<Key> {
        let text = |name| jwk.get(name).and_then(Value::as_str);
        let bytes = |name| decoded(text(name)?.trim_end_matches('='));
        let number = |name| Some(bytes(name)?.into_iter().skip_while(|byte| *byte == 0).collect());
        let public = match (text("kty")?, text("crv").unwrap_or_default()) {
            _ if text("use").is_some_and(|it| it != "sig") => return None,
            ("RSA", _) => Public::Rsa(RsaPublicKeyComponents { n: number("n")?, e: number("e")? }),
            ("EC", curve @ ("P-256" | "P-384")) => {
                const UNCOMPRESSED: u8 = 4;
                let bytes = [vec![UNCOMPRESSED], bytes("x")?, bytes("y")?].concat();
                Public::Point { curve: curve.to_owned(), bytes }
            }
            ("OKP", curve @ "Ed25519") => Public::Point { curve: curve.into(), bytes: bytes("x")? },
            _ => return None,
        };
        let [id, algorithm] = ["kid", "alg"].map(|name| text(name).map(str::to_owned));
        Some(Key { id, algorithm, public })
    }

    fn has_signed(&self, signed: &Signed<'_>) -> bool {
        let Signed { name, algorithm, key_id, message, signature } = signed;
        let is_meant = self.id.as_deref().zip(*key_id).is_none_or(|(own, named)| own == named)
            && self.algorithm.as_deref().is_none_or(|own| own == *name);
        match (&self.public, algorithm) {
            _ if !is_meant => false,
            (Public::Rsa(key), Algorithm::Rsa(how)) => key.verify(how, message, signature).is_ok(),
            (Public::Point { curve, bytes }, Algorithm::Curve(wanted, how)) if curve == wanted => {
                UnparsedPublicKey::new(*how, bytes).verify(message, signature).is_ok()
            }
            _ => false,
        }
    }
}

enum Source {
    File(PathBuf),
    Url(Url, Client),
}

impl Source {
    fn of(written: &str) -> Result<Source, String> {
        if !written.contains("://") {
            return Ok(Source::File(written.into()));
        }
        let url = Url::parse(written).map_err(|error| error.to_string())?;
        if !url.is_https() && !url.is_loopback() {
            return Err("over plain HTTP anyone between could put in their own: use https".into());
        }
        Ok(Source::Url(url, Client::for_apis()))
    }

    async fn bytes(&self) -> Result<Vec<u8>, String> {
        use tokio::io::AsyncReadExt;
        let mut bytes = Vec::new();
        match self {
            Source::File(path) => {
                let failed = |error| format!("{}: {error}", path.display());
                let file = tokio::fs::File::open(path).await.map_err(failed)?;
                file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes).await.map_err(failed)?;
            }
            Source::Url(url, client) => {
                let failed =
                    |error: alc_net::Error| format!("{}: {}", url.origin(), error.reason());
                let mut response = client.request(Method::GET, url).send().await.map_err(failed)?;
                if !response.status().is_success() {
                    return Err(format!("{} answered {}", url.origin(), response.status()));
                }
                while bytes.len() <= MAX_BYTES
                    && let Some(chunk) = response.chunk().await.map_err(failed)?
                {
                    bytes.extend_from_slice(&chunk);
                }
            }
        }
        if bytes.len() > MAX_BYTES { Err("the set is over 1 MiB".into()) } else { Ok(bytes) }
    }

    async fn read(&self) -> Result<Arc<[Key]>, String> {
        let bytes = tokio::time::timeout(PATIENCE, self.bytes()).await;
        let bytes = bytes.map_err(|_| "no answer came in 5 seconds")??;
        let set = alc_ir::decode_text(&bytes).ok().and_then(|it| Value::from_json(&it).ok());
        let keys = set.as_ref().and_then(|set| set.get("keys")?.as_list());
        let keys = keys.ok_or("expected a JSON object with a list of `keys`")?;
        Ok(keys.iter().filter_map(Key::of).collect())
    }
}

#[derive(Clone)]
struct Known {
    keys: Arc<[Key]>,
    /// When the last reading began, whether or not it succeeded.
    read_at: Instant,
}

pub(super) struct Keys {
    source: Source,
    known: Mutex<Known>,
    reading: tokio::sync::Mutex<()>,
}

impl Keys {
    pub(super) async fn open(written: &str) -> Result<Keys, Error> {
        let failed = |code| move |why: String| Error::new(code, format!("the JWKS: {why}"));
        let source = Source::of(written).map_err(failed(Code::Usage))?;
        let (read_at, keys) = (Instant::now(), source.read().await.map_err(failed(Code::Io))?);
        if keys.is_empty() {
            let why = "it has no public key for signatures: RSA, P-256, P-384 or Ed25519";
            return Err(failed(Code::Usage)(why.to_owned()));
        }
        Ok(Keys { source, known: Mutex::new(Known { keys, read_at }), reading: Default::default() })
    }

    fn known(&self) -> Known {
        self.known.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Keys that were read after `time`. Those who wait together share one reading, and while the
    /// issuer is away its last keys serve.
    async fn read_after(self: Arc<Self>, time: Instant) -> Arc<[Key]> {
        let _alone = self.reading.lock().await;
        let Known { keys, read_at } = self.known();
        if read_at > time {
            return keys;
        }
        tokio::time::sleep_until(read_at + BETWEEN_READS).await;
        let read_at = Instant::now();
        // Noted first, so that tokens which the last keys fit do not wait for a slow issuer.
        self.known.lock().unwrap_or_else(PoisonError::into_inner).read_at = read_at;
        let read = self.source.read().await;
        let read = read.inspect_err(|why| tracing::warn!("the last keys stay; the JWKS: {why}"));
        let keys = read.unwrap_or(keys);
        self.known.lock().unwrap_or_else(PoisonError::into_inner).keys = keys.clone();
        keys
    }

    pub(super) async fn verify(self: &Arc<Self>, signed: &Signed<'_>) -> bool {
        let (now, Known { keys, read_at }) = (Instant::now(), self.known());
        let fit = |keys: &[Key]| keys.iter().any(|key| key.has_signed(signed));
        if now.duration_since(read_at) < FRESH && fit(&keys) {
            return true;
        }
        // In a task, or a caller could keep a withdrawn key alive by hanging up on each reading.
        tokio::spawn(self.clone().read_after(now)).await.is_ok_and(|keys| fit(&keys))
    }
}
