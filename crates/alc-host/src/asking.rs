//! A paused run's questions, for a client that shows only text.

use alc_engine::{Pending, Question};

pub(crate) fn in_words(pending: &[Pending]) -> String {
    let words = |pending: &Pending| match &pending.question {
        Question::Approval { tool, args, within, broken, .. } => {
            let broken = broken.iter().map(|breach| format!(" It asks because {breach}."));
            let caveat = within.iter().map(|outer| {
                format!(
                    " `{outer}` makes this call. Its own checks have run, and will not see an edit."
                )
            });
            format!(
                "May `{tool}` run with {}?{}",
                args.to_json(),
                String::from_iter(broken.chain(caveat))
            )
        }
        Question::Input { question, .. } => question.clone(),
        Question::Stuck { agent, failure, .. } => {
            format!("`{agent}` is out of retries: {}. Should it go on?", failure.message)
        }
        Question::Outcome { tool, args, reason, .. } => {
            format!("Did `{tool}` run with {}? It gave no result: {reason}", args.to_json())
        }
        Question::Secret { tool, deps, .. } => {
            format!("`{tool}` needs a secret again, which was not stored: {}.", deps.join(", "))
        }
        _ => "The budget is spent. May the run have a larger one?".to_owned(),
    };
    Vec::from_iter(pending.iter().map(words)).join("\n")
}
