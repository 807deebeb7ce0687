//! Whether a call runs, asks or is refused. Where that depends on what else the run has done, it is
//! decided once, and the journal's word stands on every later pass.

use alc_ir::{Answerer, Gate, ToolBody};
use alc_journal::{Address, Breach, Event, Intent, Question, Scope, Step, Tally, ToolOutcome};
use alc_ports::{Counted, Counting, Durability};
use alc_rules::{Call, Judgement, Run};

use super::gate::describe;
use crate::context::Context;
use crate::machine::{Flow, Machine, Mode, Request};

pub(super) enum Decision {
    /// It may run, and has nothing on record yet, unless from an earlier pass.
    Run,
    /// It may run, and has just been put on record.
    Admitted,
    /// A user is shown no rule, and so lets the call pass none.
    Ask(Vec<Breach>, Answerer),
    Refuse(Vec<Breach>),
}

impl Decision {
    fn about(mut broken: Vec<Breach>, by: Answerer) -> Decision {
        let refusing = Vec::from_iter(broken.iter().filter(|it| it.refuses).cloned());
        broken.retain(|_| by.is_operator());
        if refusing.is_empty() { Decision::Ask(broken, by) } else { Decision::Refuse(refusing) }
    }
}

/// Who has approved the call. The user is asked first, and their word is not the operator's.
#[derive(Default)]
pub(super) struct Leave {
    pub(super) of_user: bool,
    /// With the broken rules that they were shown.
    pub(super) of_operator: Option<Vec<Breach>>,
}

impl Machine<'_> {
    pub(crate) fn for_rules(&self) -> Run<'_> {
        Run { loaded: self.loaded, start: &self.start }
    }

    /// `at` is the call's scope, in which a question would come next.
    pub(super) async fn decide(
        &self,
        intent: &mut Intent,
        leave: &Leave,
        at: &Scope,
        cx: &Context,
    ) -> Flow<Decision> {
        let (tool, args) = (&self.program[intent.tool], intent.args.clone());
        let innermost = cx.harness.map(|id| &self.program[id]);
        let (path, rules, approvals) = (at.path(), &*cx.rules, &*cx.approvals);
        let call = Call { tool, args: &args, path, rules, approvals, innermost };
        let is_ungated =
            innermost.map_or(tool.effect.is_side_effect(), |it| it.gate(tool) == Gate::LastResort);
        let asks = |records: &[_]| {
            let needs =
                |by| self.bookmarks().witness.needs_approval(self.for_rules(), records, call, by);
            match leave {
                Leave { of_operator: Some(_), .. } => None,
                Leave { of_user: false, .. } if needs(Answerer::User) => Some(Answerer::User),
                _ => (is_ungated || needs(Answerer::Operator)).then_some(Answerer::Operator),
            }
        };
        if !call.depends_on_the_run(self.for_rules()) {
            let asks = asks(self.journal.history().records());
            return Ok(asks.map_or(Decision::Run, |by| Decision::Ask(Vec::new(), by)));
        }
        let _alone = self.admitting.lock().await;
        let (asks, mut judgement, recorded) = {
            let history = self.journal.history();
            let question = history.at(at.peek(Step::Approval).path()).first();
            let record = question.or_else(|| history.decision(path));
            let recorded = record.map(|record| decision_in(&record.event));
            // An edited program is judged afresh, by what the run had done at the time.
            let is_edited = matches!(self.mode, Mode::Replay(it)
                if it.probe.is_edited || self.loaded.hash() != self.start.program_hash);
            match recorded {
                Some(decision) if !is_edited => return Ok(decision),
                _ => {}
            }
            let records = record.map_or(history.records(), |record| history.before(record));
            let judgement = self.bookmarks().witness.judge(self.for_rules(), records, call);
            (asks(records), judgement, recorded)
        };
        self.meet(path, || crate::Met::Amounts(judgement.amounts.clone()));
        judgement.waive(leave.of_operator.as_deref().unwrap_or_default());
        match (&self.mode, &recorded) {
            (Mode::Live(..), _) if asks.is_none() && judgement.broken.is_empty() => {
                return self.let_through(intent, judgement, cx, at).await;
            }
            // Nobody is asked about a call that the store would refuse.
            (Mode::Live(ports, writer), _) if !judgement.limits.is_empty() => {
                let used = writer.used(&judgement.limits, ports.clock.now()).await;
                judgement.add_used(&used.map_err(|failure| self.abort(failure))?);
            }
            (_, Some(Decision::Ask(broken, _) | Decision::Refuse(broken))) => {
                judgement.add_recorded(broken)
            }
            _ => {}
        }
        let decision = match asks.is_some() || !judgement.broken.is_empty() {
            true => Decision::about(judgement.broken, asks.unwrap_or_default()),
            false => Decision::Run,
        };
        match (&self.mode, &decision, recorded) {
            (Mode::Replay(replaying), Decision::Run, Some(Decision::Refuse(_))) => {
                Err(replaying.differs(path, "a call that its rules let through".to_owned()))
            }
            _ => Ok(decision),
        }
    }

    /// Puts the call on record and counts it, in one step, unless the store finds it over a limit.
    async fn let_through(
        &self,
        intent: &mut Intent,
        mut judgement: Judgement<'_>,
        cx: &Context,
        at: &Scope,
    ) -> Flow<Decision> {
        let (tool, args, path) = (&self.program[intent.tool], intent.args.clone(), at.path());
        let amounts = std::mem::take(&mut judgement.amounts);
        let stored = (!judgement.limits.is_empty())
            .then(|| (self.name_in_store(intent, path), judgement.limits.clone()));
        let tally = Tally { amounts, stored };
        // The result of a plain read is record enough.
        let has_body = matches!(tool.body, ToolBody::Function(_));
        if !tool.effect.is_side_effect() && !has_body && tally.is_empty() {
            return Ok(Decision::Run);
        }
        let describe = || describe(&tool.name, &args);
        let request = Request::new(path, &describe);
        let now_millis = self.make_ready(intent, &request, cx).await?.clock.now();
        let limits = &judgement.limits;
        let counting =
            tally.stored.as_ref().map(|(call, _)| Counting::Add { call, limits, now_millis });
        let counted = if tool.effect.is_side_effect() {
            intent.tally = tally.clone();
            let event = Event::Intent(Box::new(intent.clone()));
            self.append_counting(path, &request.hash, event, Durability::BeforeEffect, counting)
                .await
        } else {
            let (at, event) = (path.child(Step::Rules, 0), Event::Admitted(tally.clone()));
            let durability =
                if counting.is_some() { Durability::Synced } else { Durability::Written };
            self.append_counting(&at, "", event, durability, counting).await
        };
        let Counted::Refused(used) = counted? else { return Ok(Decision::Admitted) };
        judgement.add_used(&used);
        Ok(Decision::about(judgement.broken, Answerer::Operator))
    }

    /// It has the time, since a run that is imported again makes its next calls again.
    fn name_in_store(&self, intent: &Intent, path: &Address) -> String {
        let attempt = self.journal.history().intents_at(path);
        let now = self.ports().map_or(0, |ports| ports.clock.now());
        format!("{} {} {attempt} {now}", self.start.run_id, intent.key)
    }

    /// A fork has its parent's intents, and none of its counts.
    pub(super) fn is_own_call(&self, name: &str) -> bool {
        name.strip_prefix(&self.start.run_id).is_some_and(|it| it.starts_with(' '))
    }

    /// Puts a call on record once more. The store counts it unless it still holds it, as it does
    /// not for a fork or an import. `None` if it no longer fits.
    pub(super) async fn readmit(
        &self,
        request: &Request<'_>,
        call: &Intent,
        now_millis: u64,
    ) -> Flow<Option<Intent>> {
        let mut again = call.clone();
        if let Some((name, _)) = again.tally.stored.as_mut().filter(|it| !self.is_own_call(&it.0)) {
            *name = self.name_in_store(call, request.path);
        }
        let stored = again.tally.stored.as_ref();
        let counting = stored.map(|(call, limits)| Counting::Add { call, limits, now_millis });
        let (event, durability) =
            (Event::Intent(Box::new(again.clone())), Durability::BeforeEffect);
        let counted =
            self.append_counting(request.path, &request.hash, event, durability, counting);
        Ok((counted.await? == Counted::Appended).then_some(again))
    }
}

fn decision_in(event: &Event) -> Decision {
    match event {
        Event::Asked { question, .. }
            if let Question::Approval { broken, by, .. } = &**question =>
        {
            Decision::Ask(broken.clone(), *by)
        }
        Event::Tool(ToolOutcome { broken, .. }) if !broken.is_empty() => {
            Decision::Refuse(broken.clone())
        }
        _ => Decision::Run,
    }
}
