//! What the stores on a server have in common.

mod holder;
mod options;

pub(crate) use holder::{Claim, Holder};
pub(crate) use options::{Options, duration};

use alc_ports::{Code, Failure};

/// `problem` is what the server does or has, and `needed` its right settings.
pub(crate) fn may_forget(store: &str, problem: &str, needed: &str) -> Failure {
    let message = format!(
        "no side effect runs on {store}, which could forget it and so repeat it. The server \
         {problem}; it needs {needed}. To accept the risk, add `accept-loss=yes` to the URL"
    );
    Failure::new(Code::Store, message)
}

pub(crate) fn silent(store: &str, wait: std::time::Duration) -> Failure {
    crate::refusal::unavailable(store, format_args!("it gave no answer in {wait:?}"))
}

/// [`keyed_hash`](crate::counts::keyed_hash), as hex digits.
pub(crate) fn keyed_name(secret: &str, text: &str) -> String {
    format!("{:032x}", u128::from_be_bytes(crate::counts::keyed_hash(secret, text)))
}
