//! Dates and times as spreadsheets save them, in the spelling of their types.

use alc_ir::{Type, Value};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

fn month_named(word: &str) -> Option<u32> {
    let word = word.to_lowercase();
    (1..).zip(MONTHS).find(|(_, name)| word.len() >= 3 && name.starts_with(&word)).map(|it| it.0)
}

/// As YYYY-MM-DD, or else why not.
fn day(text: &str) -> Result<String, &'static str> {
    const NO_DATE: &str = "not a date";
    let parts = text.split(|c: char| c.is_whitespace() || "-/.,年月日".contains(c));
    let parts = Vec::from_iter(parts.filter(|part| !part.is_empty()));
    let number = |part: &str| part.parse::<u32>().ok();
    let (year, month, day) = match parts[..] {
        [count] if count.len() == 5 && number(count).is_some() => {
            return Err("which looks like a spreadsheet's count of days");
        }
        [year, month, day] if year.len() == 4 && number(year).is_some() => {
            (year, number(month).or(month_named(month)), number(day))
        }
        [_, _, year] if year.len() == 2 => return Err("whose year lacks its century"),
        [day, month, year] | [month, day, year] if month_named(month).is_some() => {
            (year, month_named(month), number(day))
        }
        [first, second, year] => match number(first).zip(number(second)).ok_or(NO_DATE)? {
            // Where dots part a date, the day comes first.
            (day, month) if day > 12 || day == month || text.contains('.') => {
                (year, Some(month), Some(day))
            }
            (month, day) if day > 12 => (year, Some(month), Some(day)),
            _ => return Err("in which either the day or the month may come first"),
        },
        _ => return Err(NO_DATE),
    };
    let (month, day) = month.zip(day).ok_or(NO_DATE)?;
    let spelt = format!("{year}-{month:02}-{day:02}");
    Type::Date
        .conform(&spelt.as_str().into())
        .map(|_| spelt)
        .map_err(|_| "not a day of the calendar")
}

/// The day, and the time that follows it.
fn split(text: &str) -> (&str, Option<&str>) {
    let start = text.find(':').and_then(|colon| text[..colon].rfind([' ', 'T', 't']));
    start.map_or((text, None), |at| (&text[..at], Some(&text[at + 1..])))
}

pub(super) fn date(text: &str) -> Result<Value, String> {
    // A spreadsheet keeps a date as its midnight.
    let is_midnight = |time: &str| time == "12:00:00 AM" || time.chars().all(|c| "0:.".contains(c));
    let read = match split(text) {
        (_, Some(time)) if !is_midnight(time) => Err("which has a time of day"),
        (date, _) => day(date),
    };
    read.map(Value::from).map_err(|why| format!("is `{text}`, {why}: write it as YYYY-MM-DD"))
}

fn instant(text: &str) -> Result<Value, &'static str> {
    let (date, time) = split(text);
    let (date, time) = (day(date)?, time.ok_or("which has no time of day")?);
    let time = time.to_uppercase().replace(' ', "");
    let zone = time.find(['Z', 'U', 'G', '+', '-']).ok_or("which has no offset from UTC")?;
    let (clock, zone) = time.split_at(zone);
    let offset = match zone.trim_start_matches("UTC").trim_start_matches("GMT") {
        "" => "Z".to_owned(),
        hours if hours.len() == 3 => format!("{hours}:00"),
        both if both.len() == 5 && both.is_ascii() => format!("{}:{}", &both[..3], &both[3..]),
        other => other.to_owned(),
    };
    let zero = if clock.find(':') == Some(1) { "0" } else { "" };
    let seconds = if clock.matches(':').count() == 1 { ":00" } else { "" };
    let spelt = format!("{date}T{zero}{clock}{seconds}{offset}");
    Type::Datetime.conform(&spelt.into()).map_err(|_| "not a time on a 24-hour clock")
}

pub(super) fn datetime(text: &str) -> Result<Value, String> {
    instant(text)
        .map_err(|why| format!("is `{text}`, {why}: write it like 2027-02-28T09:30:00+01:00"))
}
