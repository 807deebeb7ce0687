//! Writes limits and calls as `counts.sql` reads them. No double can hold a quantity, so it is text.

use alc_ir::Quantity;
use alc_ports::{CountLimit, Counting};
use serde_json::{Value, json};

use super::statement::Unreadable;
use crate::counts::{additions, most_swept, stamp, window_start};
use crate::remote::keyed_name;

pub(super) fn limits(secret: &str, limits: &[CountLimit], now_millis: u64) -> Value {
    Value::from_iter(limits.iter().map(|limit| {
        json!({
            "tally": keyed_name(secret, &limit.key),
            "start": window_start(limit, now_millis),
            "amount": limit.amount.0.to_string(),
            "most": limit.most.map(|most| most.0.to_string()),
        })
    }))
}

pub(super) fn counting(secret: &str, counting: Counting<'_>) -> Value {
    let named = |text: &str| keyed_name(secret, text);
    match counting {
        Counting::GiveBack { call, keys } => {
            json!({"call": named(call), "tallies": Vec::from_iter(keys.iter().map(|it| named(it)))})
        }
        Counting::Add { call, limits: given, now_millis } => {
            let (additions, call, stamp) =
                (additions(given, now_millis), named(call), stamp(now_millis));
            let tallies = Vec::from_iter(additions.iter().map(|it| named(it.key)));
            let rows = Vec::from_iter(additions.iter().zip(&tallies).map(|(it, tally)| {
                let amount = it.amount.0.to_string();
                json!({"tally": tally, "call": call, "stamp": stamp, "amount": amount, "expires": it.expires})
            }));
            json!({
                "call": call,
                "tallies": tallies,
                "limits": limits(secret, given, now_millis),
                "additions": rows,
                "stamp": stamp,
                "swept": most_swept(&additions),
            })
        }
    }
}

pub(super) fn quantities(sums: &[String]) -> Result<Vec<Quantity>, Unreadable> {
    let parsed = |digits: &String| digits.parse().map(Quantity).ok();
    let all: Option<_> = sums.iter().map(parsed).collect();
    all.ok_or_else(|| Unreadable("a count holds no quantity".into()))
}
