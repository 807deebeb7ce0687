//! Shows a run's progress on stderr: streamed on a terminal, and as plain lines elsewhere.

use std::io::{IsTerminal, Write};
use std::sync::{Mutex, PoisonError};

use alc_engine::{Observer, Progress};
use alc_ports::Truth;

use super::tree::call_line;
use crate::console::{brief, inert, note};

pub(super) struct Reporter {
    streams: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Streamed text has left the cursor within a line.
    mid_line: bool,
    /// Text streams only while there is one call, or replies would run into one another.
    calls_in_flight: usize,
    cost: String,
}

impl Reporter {
    pub(super) fn new() -> Reporter {
        Reporter { streams: std::io::stderr().is_terminal(), state: Mutex::default() }
    }
}

impl Observer for Reporter {
    fn notice(&self, progress: Progress<'_>) {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let line = match progress {
            Progress::Text { text, .. } => {
                if self.streams && state.calls_in_flight == 1 && !text.is_empty() {
                    let indent =
                        if std::mem::replace(&mut state.mid_line, true) { "" } else { "  " };
                    let _ =
                        write!(std::io::stderr(), "{indent}{}", inert(text).replace('\n', "\n  "));
                }
                return;
            }
            Progress::Calling { agent, turn, model, .. } => {
                state.calls_in_flight += 1;
                Some(format!("{agent}: turn {turn}, {model}{}", state.cost))
            }
            Progress::Replied { spent, .. } => {
                state.calls_in_flight = state.calls_in_flight.saturating_sub(1);
                state.cost =
                    spent.cost().map_or(format!(", {} tokens so far", spent.tokens()), |usd| {
                        format!(", {usd} so far")
                    });
                None
            }
            Progress::ModelFailed { failure, .. } => {
                state.calls_in_flight = state.calls_in_flight.saturating_sub(1);
                Some(format!("  ✗ {}", brief(&failure.message, 200)))
            }
            Progress::ToolStarted { tool, args, .. } => {
                Some(format!("  → {}", call_line(tool, args)))
            }
            Progress::ToolFinished { outcome: Ok(value), .. } => {
                Some(format!("  ← {}", brief(&value.to_text(), 100)))
            }
            Progress::ToolFinished { tool, outcome: Err(failure), .. } => {
                Some(format!("  ✗ {tool}: {}", brief(&failure.message, 200)))
            }
            Progress::Checked { check, verdict, .. } => Some(match verdict.truth {
                Truth::True => format!("  ✓ {check} passed"),
                Truth::False => format!("  ✗ {check} failed: {}", brief(&verdict.detail, 300)),
                Truth::Unknown => {
                    format!("  ? {check} could not tell: {}", brief(&verdict.detail, 100))
                }
            }),
            Progress::Event { kind, value, .. } => {
                Some(format!("  • {kind} {}", brief(&value.to_text(), 100)))
            }
            _ => None,
        };
        if std::mem::take(&mut state.mid_line) {
            note("");
        }
        line.into_iter().for_each(note);
    }
}
