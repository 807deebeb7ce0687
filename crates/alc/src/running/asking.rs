//! Puts a run's question to a person: on the terminal, or as the commands that answer it.

use std::io::Write;

use alc_engine::{Answer, Budget, Error, Pending, Question, Usd, Value};

use super::input::{from_json, from_text};
use crate::console::{count, note, stop_signal};

fn pretty(value: &Value) -> String {
    serde_json::to_string_pretty(value).unwrap_or_default()
}

/// The whole of a call's arguments is shown, because the approval holds for exactly those.
pub(super) fn describe(pending: &Pending) -> String {
    match &pending.question {
        Question::Approval { tool, args, within, broken, .. } => {
            let broken = broken.iter().map(|breach| format!("\nbecause {breach}"));
            let caveat = within.iter().map(|outer| {
                format!("\n`{outer}` makes this call. Its own checks have run, and will not see an edit.")
            });
            format!(
                "`{tool}` needs approval to run with {}{}",
                pretty(args),
                String::from_iter(broken.chain(caveat))
            )
        }
        Question::Input { question, output, .. } => format!("{question} (answer with: {output})"),
        Question::Stuck { agent, failure, .. } => {
            format!("`{agent}` is out of retries: {}", failure.message)
        }
        Question::Budget { accounts, .. } if accounts.is_empty() => {
            "the next model call did not fit the budget of its batch or its user".to_owned()
        }
        Question::Budget { limit, spent, needed, .. } => {
            let mut limits = Vec::from_iter(limit.usd.map(|usd| {
                format!("{} of {usd} spent, and it may cost {}", spent.usd, needed.usd)
            }));
            limits.extend(limit.tokens.map(|tokens| {
                format!(
                    "{} of {} used, and it may use {}",
                    spent.tokens(),
                    count(tokens, "token"),
                    needed.tokens()
                )
            }));
            limits.extend(
                limit
                    .calls
                    .map(|calls| format!("{} of {} made", spent.calls, count(calls, "call"))),
            );
            format!("the next model call does not fit the budget: {}", limits.join("; "))
        }
        Question::Outcome { tool, args, key, reason, .. } => format!(
            "it is unknown whether `{tool}` took effect: {reason}\nIts idempotency key was {key}, and its arguments {}",
            pretty(args)
        ),
        Question::Secret { tool, deps, .. } => {
            format!("`{tool}` needs a secret that the run did not store: {}", deps.join(", "))
        }
        _ => "the run waits for a person".to_owned(),
    }
}

/// The flag of `alc resume` for the limit that ran out.
fn budget_flag(question: &Question) -> &'static str {
    let Question::Budget { limit, spent, needed, .. } = question else { return "" };
    match *spent + *needed {
        total if limit.calls.is_some_and(|calls| total.calls > calls) => "--budget-calls",
        total if limit.tokens.is_some_and(|tokens| total.tokens() > tokens) => "--budget-tokens",
        _ => "--budget-usd",
    }
}

/// Each verb and its flags.
pub(super) fn commands(pending: &Pending) -> Vec<(&'static str, String)> {
    let with = |verb, flags: &str| (verb, format!("--id {}{flags}", pending.id));
    match &pending.question {
        Question::Secret { .. } => vec![with("approve", " --deps JSON"), with("reject", "")],
        Question::Input { .. } => vec![with("approve", " --answer VALUE"), with("reject", "")],
        Question::Budget { .. } => {
            vec![("resume", format!("{} N", budget_flag(&pending.question))), with("reject", "")]
        }
        Question::Outcome { needs_result, .. } => vec![
            with(
                "approve",
                if *needs_result { " --happened --result JSON" } else { " --happened" },
            ),
            with("approve", " --run-again"),
            with("reject", ""),
        ],
        _ => vec![with("approve", ""), with("reject", " --reason TEXT")],
    }
}

/// The arguments that were shown, with those in `changes` replaced.
pub(super) fn edited(shown: &Value, changes: &str) -> Result<Answer, Error> {
    let changes = from_json(changes, "the edit")?;
    let both = shown.as_record().zip(changes.as_record());
    Ok(Answer::Edit(both.map_or(changes.clone(), |(shown, changes)| shown.with(changes.cloned()))))
}

/// `None` at the end of input, or on Ctrl-C.
pub(super) async fn line(prompt: &str) -> Option<String> {
    write!(std::io::stderr(), "{}{}", prompt.trim_end(), if prompt.is_empty() { "" } else { " " })
        .ok()?;
    let read = tokio::task::spawn_blocking(|| std::io::stdin().lines().next());
    tokio::select! {
        line = read => Some(line.ok()??.ok()?.trim().to_owned()),
        () = stop_signal() => None,
    }
}

async fn choice(prompt: &str) -> Option<String> {
    Some(line(prompt).await?.to_lowercase())
}

async fn rejection() -> Option<Answer> {
    Some(Answer::Reject(line("Why not?").await?))
}

/// What was typed before a question was shown must not answer it.
fn discard_typing() {
    #[cfg(unix)]
    let _ = rustix::termios::tcflush(std::io::stdin(), rustix::termios::QueueSelector::IFlush);
}

/// Shows the question that an answer with no id would land on.
pub(super) async fn confirm(pending: &Pending, verb: &str) -> bool {
    discard_typing();
    note(describe(pending));
    matches!(choice(&format!("{verb} this? [y]es, [n]o:")).await.as_deref(), Some("y" | "yes"))
}

/// `None` leaves the run paused.
pub(super) async fn ask(pending: &Pending) -> Option<Answer> {
    discard_typing();
    note(format!("\n{}", describe(pending)));
    loop {
        let answer = match &pending.question {
            Question::Approval { args, .. } => {
                match &*choice("Run it? [y]es, [n]o, [e]dit, [l]ater:").await? {
                    "y" | "yes" => Ok(Answer::Approve),
                    "n" | "no" => Ok(rejection().await?),
                    "e" | "edit" => edited(args, &line("The arguments to change, as JSON:").await?),
                    "l" | "later" => return None,
                    _ => continue,
                }
            }
            Question::Input { output, .. } => {
                Ok(Answer::Reply(from_text(&line(">").await?, output)))
            }
            Question::Stuck { .. } => {
                match &*choice("Let it go on? [y]es, with [a]dvice, [n]o, [l]ater:").await? {
                    "y" | "yes" => Ok(Answer::Approve),
                    "a" | "advice" => Ok(Answer::Reply(line("Advice:").await?.into())),
                    "n" | "no" => Ok(Answer::Reject(String::new())),
                    "l" | "later" => return None,
                    _ => continue,
                }
            }
            Question::Budget { .. } => {
                let flag = budget_flag(&pending.question);
                let typed = line(&format!(
                    "A new limit in {} (none to decide later):",
                    flag.trim_start_matches("--budget-")
                ))
                .await?;
                let limit = match typed.trim_start_matches('$').parse::<f64>() {
                    Ok(limit) if limit.is_finite() && limit >= 0.0 => limit,
                    _ if typed.is_empty() || typed.eq_ignore_ascii_case("none") => return None,
                    _ => continue,
                };
                Ok(Answer::Grant(match flag {
                    "--budget-calls" => Budget { calls: Some(limit as u64), ..Budget::default() },
                    "--budget-tokens" => Budget { tokens: Some(limit as u64), ..Budget::default() },
                    _ => Budget { usd: Usd::from_dollars(limit), ..Budget::default() },
                }))
            }
            Question::Outcome { needs_result, .. } => {
                match &*choice("It [h]appened; it did not, so [r]un it or [s]kip it; [l]ater:")
                    .await?
                {
                    "h" | "happened" if *needs_result => {
                        from_json(&line("Its result, as JSON:").await?, "the result")
                            .map(|result| Answer::Happened(Some(result)))
                    }
                    "h" | "happened" => Ok(Answer::Happened(None)),
                    "r" | "run" => Ok(Answer::RunAgain),
                    "s" | "skip" => Ok(Answer::Reject(String::new())),
                    "l" | "later" => return None,
                    _ => continue,
                }
            }
            _ => return None,
        };
        match answer {
            Ok(answer) => return Some(answer),
            Err(error) => note(error.to_string()),
        }
    }
}
