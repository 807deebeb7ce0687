//! The one hash that alc uses.

use sha2::{Digest, Sha256};

/// The SHA-256 of `bytes`, in lower-case hex.
pub fn sha256_hex(bytes: impl AsRef<[u8]>) -> String {
    let digits = Sha256::digest(bytes).into_iter().flat_map(|byte| [byte >> 4, byte & 15]);
    let mut hex = String::with_capacity(64);
    digits.for_each(|digit| hex.push(char::from(b"0123456789abcdef"[usize::from(digit)])));
    hex
}

/// Its first 24 digits.
pub fn short_hash(bytes: impl AsRef<[u8]>) -> String {
    let mut hash = sha256_hex(bytes);
    hash.truncate(24);
    hash
}
