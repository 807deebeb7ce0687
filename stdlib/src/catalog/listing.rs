//! A model's row in `models.tsv`: its limits, its prices, its end, and what it takes and refuses.

use std::cmp::Ordering;

use alc_ir::{Effort, Endpoint, Price, Tier, Usd};

/// After its comments, the rows are sorted.
pub(super) const TABLE: &str = include_str!("../../models.tsv");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trait {
    Reasons,
    /// It refuses `temperature` and `top_p`.
    NoSampling,
    NoSamplingWhileReasoning,
    /// It refuses the two together.
    OneSampling,
    ResponsesOnly,
    /// On Chat Completions it takes tools only while it does not reason.
    ChatToolsWithoutReasoning,
    /// Its cache is read only where a request has marked it.
    Breakpoints,
    /// Its server holds an answer to a closed schema, tools or not.
    Strict,
    /// Anthropic's thinking by effort, and not by a budget of tokens.
    Adaptive,
    /// Bedrock serves it under `/openai/v1`.
    OpenAiPath,
}

impl Trait {
    pub(super) const NAMED: &[(&str, Trait)] = &[
        ("reasons", Trait::Reasons),
        ("no-sampling", Trait::NoSampling),
        ("no-sampling-while-reasoning", Trait::NoSamplingWhileReasoning),
        ("one-sampling", Trait::OneSampling),
        ("responses-only", Trait::ResponsesOnly),
        ("chat-tools-without-reasoning", Trait::ChatToolsWithoutReasoning),
        ("breakpoints", Trait::Breakpoints),
        ("strict", Trait::Strict),
        ("adaptive", Trait::Adaptive),
        ("openai-path", Trait::OpenAiPath),
    ];
}

/// The cells of a row, each parsed only when it is asked for, since every compile comes here.
#[derive(Clone, Copy, Debug)]
pub struct Listing {
    window: &'static str,
    most_output: &'static str,
    tiers: &'static str,
    ends: &'static str,
    successor: &'static str,
    efforts: &'static str,
    pub(super) traits: &'static str,
}

/// When a model stops being served.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct End {
    /// As `2027-01-14`.
    pub date: &'static str,
    /// By the table's own date, so that the answer is the same on any day.
    pub has_passed: bool,
    pub successor: Option<&'static str>,
}

/// The day for which the table holds.
pub fn table_date() -> &'static str {
    TABLE.trim_start_matches("# As of ").split('.').next().unwrap_or_default()
}

/// A binary search in the text, so that a start reads little of it.
fn row(label: &str) -> Option<&'static str> {
    let mut rows = TABLE;
    while !rows.is_empty() {
        let half = &rows[..rows.floor_char_boundary(rows.len() / 2)];
        let (before, rest) = rows.split_at(half.rfind('\n').map_or(0, |end| end + 1));
        let name = rest.bytes().take_while(|byte| !b"\t\r\n".contains(byte));
        match name.cmp(label.bytes()) {
            Ordering::Less => rows = rest.split_once('\n')?.1,
            Ordering::Greater => rows = before,
            Ordering::Equal => {
                let row = rest.lines().next()?;
                return Some(row.get(label.len() + 1..).unwrap_or_default().trim_end());
            }
        }
    }
    None
}

impl Listing {
    pub fn of(endpoint: &Endpoint) -> Option<Listing> {
        Listing::find(&endpoint.provider, &endpoint.name)
    }

    pub(super) fn find(provider: &str, model: &str) -> Option<Listing> {
        let provider = if provider == "qwen" { "dashscope" } else { provider };
        let cells = row(&format!("{provider}/{model}").to_ascii_lowercase())?.split('\t');
        let mut cells = cells.map(|cell| if cell == "-" { "" } else { cell });
        let [window, most_output, tiers, ends, successor, efforts, traits] =
            std::array::from_fn(|_| cells.next().unwrap_or_default());
        Some(Listing { window, most_output, tiers, ends, successor, efforts, traits })
    }

    pub(super) fn window(&self) -> Option<u32> {
        self.window.parse().ok()
    }

    pub(super) fn most_output(&self) -> Option<u32> {
        self.most_output.parse().ok()
    }

    /// The first is for any prompt.
    pub(super) fn tiers(&self) -> impl Iterator<Item = Tier> + use<> {
        self.tiers.split(' ').filter_map(|tier| {
            let (above, rates) = tier.split_once(':')?;
            let mut rates = rates.split('/');
            let mut rate = || Usd::from_dollars(rates.next()?.parse().ok()?);
            let price = Price {
                input: rate()?,
                output: rate()?,
                cache_read: rate()?,
                cache_write: rate()?,
            };
            Some(Tier { above: above.parse().ok()?, price })
        })
    }

    pub fn end(&self) -> Option<End> {
        (!self.ends.is_empty()).then(|| End {
            date: self.ends,
            has_passed: self.ends <= table_date(),
            successor: Some(self.successor).filter(|name| !name.is_empty()),
        })
    }

    pub fn has(&self, wanted: Trait) -> bool {
        self.traits.split(' ').any(|name| Trait::NAMED.contains(&(name, wanted)))
    }

    /// The effort that it takes which is nearest to `wanted`, or the higher of two. Some
    /// reasoning is never turned into none.
    pub fn nearest_effort(&self, wanted: Effort) -> Option<Effort> {
        let taken = self.efforts.split(' ').filter_map(Effort::named);
        let distance = |effort: Effort| (effort as u8).abs_diff(wanted as u8);
        taken
            .filter(|effort| *effort != Effort::None || wanted == Effort::None)
            .min_by_key(|effort| (distance(*effort), std::cmp::Reverse(*effort)))
    }

    /// Whether it reasons when `wanted` is asked of it.
    pub fn reasons_at(&self, wanted: Option<Effort>) -> bool {
        let effort = wanted.and_then(|wanted| self.nearest_effort(wanted));
        effort.map_or(self.has(Trait::Reasons), |effort| effort != Effort::None)
    }

    /// Whether it takes `temperature` or `top_p` when `wanted` is asked of it.
    pub fn takes_sampling(&self, wanted: Option<Effort>) -> bool {
        !(self.has(Trait::NoSampling)
            || self.has(Trait::NoSamplingWhileReasoning) && self.reasons_at(wanted))
    }
}
