//! `:max-calls`, `:max-total` and `:once-per`. Each is a limit on one sum.

use alc_ir::{Cap, Formula, Per, Quantity, Tool, Value, short_hash};
use alc_ports::CountLimit;

/// Equal values get equal names, however their numbers are written.
fn name_of(value: &Value) -> String {
    fn plain(value: &Value) -> Value {
        value.digits().map_or_else(|| value.map_parts(plain), |digits| digits.trimmed().into())
    }
    short_hash(plain(value).to_json())
}

/// The limit as it bears on one call, or why the call cannot be counted.
///
/// The key is stored. It leaves out the limit, the program and the prefix of an import, so that a
/// count outlives edits.
pub(crate) fn limit(
    tool: &Tool,
    cap: &Cap,
    per: Option<&Per>,
    value: impl Fn(&Formula) -> Result<Value, String>,
) -> Result<CountLimit, String> {
    let own_name = tool.name.rsplit('/').next().unwrap_or(&tool.name);
    let name = tool.builtin().map_or(own_name, |builtin| builtin.name());
    // Within one run, two libraries' tools of one name are told apart.
    let name = if per.is_none() && tool.builtin().is_none() { &tool.name } else { name };
    let (mut key, amount) = match cap {
        Cap::Calls(_) => (format!("{name} calls"), Quantity::ONE),
        Cap::Once(of) => {
            (format!("{name} once {} {}", of.text(), name_of(&value(of)?)), Quantity::ONE)
        }
        Cap::Total(of, _) => {
            let given = value(of)?;
            let amount = Quantity::at_least(&given).ok_or_else(|| {
                format!("`{}` is {}, and it must be a number from 0 up", of.text(), given.preview())
            })?;
            (format!("{name} total {}", of.text()), amount.min(Quantity::MOST_COUNTED))
        }
    };
    if let Some(Per { of, .. }) = per {
        match value(of)? {
            Value::Null => return Err(format!("the run has no `{}` to count it for", of.text())),
            whose => key += &format!(" per {}", name_of(&whose)),
        }
    }
    let window_millis = per.and_then(|per| per.window_millis);
    Ok(CountLimit { key, window_millis, most: Some(cap.most()), amount })
}

/// By how much a call that adds `amount` to `used` passes the cap.
pub(crate) fn excess(cap: &Cap, per: Option<&Per>, amount: Quantity, used: Quantity) -> String {
    let (sum, most) = (used + amount, cap.most());
    let scope = per.map_or("in one run".to_owned(), ToString::to_string);
    match cap {
        Cap::Calls(_) => format!("this would be call {sum:#}, and the limit is {most:#} {scope}"),
        Cap::Once(of) => {
            format!("another call had this `{}`, and the limit is once {scope}", of.text())
        }
        Cap::Total(of, _) => format!(
            "`{}` would sum to {sum:#}, which is {:#} over the limit of {most:#} {scope}; {:#} is left",
            of.text(),
            sum - most,
            most - used
        ),
    }
}
