//! The checks that an answer must pass. Each gives true, false or unknown.

use alc_ir::{Check, FnId, Linter, Tool, Value, Verify};

use crate::Progress;
use crate::context::Context;
use crate::machine::{Flow, Machine, Request, Stop, caught};
use crate::{Code, Failure};
use alc_journal::Step;
use alc_journal::{Event, Scope};
use alc_ports::{CheckKind, CheckRequest, Durability, Truth, Verdict};

#[derive(Default)]
pub(super) struct Report {
    pub(super) failure: Option<Failure>,
    pub(super) tests: Option<Truth>,
}

enum Checker<'a> {
    Syntax,
    Command(&'a str),
    Reviewer(FnId),
}

fn checked(event: &Event) -> Option<Verdict> {
    if let Event::Checked { verdict, .. } = event { Some(verdict.clone()) } else { None }
}

impl Machine<'_> {
    /// A workflow's checks, which have nobody to send a failure back to.
    pub(crate) async fn verify(
        &self,
        verify: &Verify,
        task: &Value,
        answer: &Value,
        at: &mut Scope,
        cx: &Context,
    ) -> Flow<()> {
        self.run_checks(verify, task, answer, at, cx)
            .await?
            .failure
            .map_or(Ok(()), |failure| Err(failure.into()))
    }

    /// Cheapest first, as far as the first that does not pass.
    pub(super) async fn run_checks(
        &self,
        verify: &Verify,
        task: &Value,
        answer: &Value,
        at: &mut Scope,
        cx: &Context,
    ) -> Flow<Report> {
        let linter = verify.linter.as_ref().map(|linter| match linter {
            Linter::Syntax => Checker::Syntax,
            Linter::Command(line) => Checker::Command(line),
        });
        let checks = [
            (Check::LinterCheck, linter, "the linter"),
            (
                Check::TestRunner,
                verify.test_runner.as_deref().map(Checker::Command),
                "the test runner",
            ),
            (Check::ReviewerAgent, verify.reviewer.map(Checker::Reviewer), "the reviewer"),
        ];
        let mut report = Report::default();
        for (check, checker, who) in checks {
            let Some(checker) = checker else { continue };
            let mut at = at.enter(Step::Named(check.name()));
            let timeout = verify.timeout_millis.unwrap_or(Tool::DEFAULT_TIMEOUT_MILLIS);
            let Verdict { truth, detail } = match checker {
                Checker::Reviewer(reviewer) => {
                    self.review(reviewer, task, answer, &mut at, cx).await?
                }
                Checker::Command(line) => {
                    self.run_check(check, Some(line), timeout, &at, cx).await?
                }
                Checker::Syntax => self.run_check(check, None, timeout, &at, cx).await?,
            };
            if check == Check::TestRunner {
                report.tests = Some(truth);
            }
            let problem = match truth {
                Truth::True => continue,
                Truth::Unknown if verify.advisory.contains(&check) => {
                    let event =
                        Value::record([("check", check.name().into()), ("because", detail.into())]);
                    self.note(at.path(), "unverified", event).await?;
                    continue;
                }
                Truth::Unknown => "could not tell",
                Truth::False if check == Check::ReviewerAgent => "sent it back",
                Truth::False => "failed",
            };
            let code =
                if check == Check::LinterCheck { Code::LintFailed } else { Code::VerifyFailed };
            report.failure = Some(Failure::new(code, format!("{who} {problem}:\n{detail}")));
            break;
        }
        Ok(report)
    }

    async fn run_check(
        &self,
        check: Check,
        line: Option<&str>,
        timeout_millis: u64,
        at: &Scope,
        cx: &Context,
    ) -> Flow<Verdict> {
        let describe = || format!("{}: {}", check.name(), line.unwrap_or("#t"));
        let request = Request::new(at.path(), &describe);
        let checking = |ports| async move {
            let crate::Ports { tools, .. }: &crate::Ports = ports;
            let (written, since_millis) =
                if line.is_none() { self.changes() } else { Default::default() };
            let syntax = CheckKind::Syntax { written: &written, since_millis };
            let (kind, key) = (line.map_or(syntax, CheckKind::Command), &self.key(at.path()));
            tools.reap(key).await;
            let asked = CheckRequest { kind, key, confinement: &cx.confinement, timeout_millis };
            let verdict = cx.cancel.run_until_cancelled(tools.check(&asked)).await;
            let verdict = verdict.ok_or(Stop::Cancelled)?;
            Ok((verdict.clone(), self.announce(check, verdict)))
        };
        self.effect(&request, cx, checked, checking).await
    }

    /// The paths that file tools wrote, and when the run began.
    fn changes(&self) -> (Vec<String>, u64) {
        let history = self.journal.history();
        let written = history.records().iter().filter_map(|record| match &record.event {
            Event::Intent(call) if call.snapshot.is_some() => {
                Some(call.args.get("path")?.as_str()?.to_owned())
            }
            _ => None,
        });
        (
            written.collect::<std::collections::BTreeSet<_>>().into_iter().collect(),
            history.started_at(),
        )
    }

    async fn review(
        &self,
        reviewer: FnId,
        task: &Value,
        answer: &Value,
        at: &mut Scope,
        cx: &Context,
    ) -> Flow<Verdict> {
        let verdict = match caught(
            self.call(reviewer, vec![task.clone(), answer.clone()], at, &cx.delegated().judging())
                .await,
        )? {
            Err(failure) => Verdict { truth: Truth::Unknown, detail: failure.message },
            Ok(review) => Verdict {
                truth: match review.get("approved").unwrap_or(&review) {
                    Value::Bool(true) => Truth::True,
                    Value::Bool(false) => Truth::False,
                    _ => Truth::Unknown,
                },
                detail: review.get("feedback").unwrap_or(&review).to_text(),
            },
        };
        let request = Request::new(at.path(), &|| "a review".to_owned());
        if self.recorded(&request, checked)?.is_none() {
            let event = self.announce(Check::ReviewerAgent, verdict.clone());
            self.append(&request, event, Durability::Written).await?;
        }
        Ok(verdict)
    }

    fn announce(&self, check: Check, verdict: Verdict) -> Event {
        self.notice(Progress::Checked { check: check.name(), verdict: &verdict });
        Event::Checked { check, verdict }
    }
}
