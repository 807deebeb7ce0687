//! How one run is played, and how the next is chosen from what got through.

use std::collections::{BTreeMap, BTreeSet};

use alc_ir::Quantity;

use super::Measure;

/// How many of a choice's options are tried in order, before chance takes over.
const OPTIONS_SWEPT: usize = 8;

/// Every choice of a run has a name, and a list of options with the best guess first.
#[derive(Clone)]
pub(super) struct Plan {
    /// What the run tries to make large.
    pub(super) aim: Measure,
    /// The model stops when its calls add up to this, since an earlier run got no further.
    pub(super) ceiling: Option<Quantity>,
    chosen: BTreeMap<String, usize>,
    /// How many options there were, for each choice that the run came to.
    met: BTreeMap<String, usize>,
}

impl Plan {
    pub(super) fn new(aim: Measure) -> Plan {
        Plan { aim, ceiling: None, chosen: BTreeMap::new(), met: BTreeMap::new() }
    }

    /// The index of an option. There is at least one.
    pub(super) fn choose(&mut self, choice: &str, options: usize) -> usize {
        if options > 1 && !self.met.contains_key(choice) {
            self.met.insert(choice.to_owned(), options);
        }
        self.chosen.get(choice).map_or(0, |index| index % options)
    }

    fn afresh(&self) -> Plan {
        Plan { chosen: self.chosen.clone(), ..Plan::new(self.aim.clone()) }
    }
}

/// How a run did for its aim.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Score {
    pub(super) reached: Quantity,
    /// The calls of the aim's tool that ran.
    pub(super) calls: u64,
    /// Whether the model came to call that tool at all.
    pub(super) was_tried: bool,
}

/// A hill-climb towards one aim.
pub(super) struct Climb {
    pub(super) runs: u32,
    best: Plan,
    score: Score,
    /// A plan that is due before any other.
    follow_up: Option<Plan>,
    swept: BTreeSet<(String, usize)>,
}

impl Climb {
    pub(super) fn new(aim: Measure) -> Climb {
        let best = Plan::new(aim);
        let follow_up = Some(best.clone());
        Climb { runs: 0, best, score: Score::default(), follow_up, swept: BTreeSet::new() }
    }

    pub(super) fn aim(&self) -> &Measure {
        &self.best.aim
    }

    pub(super) fn next(&mut self, rng: &mut fastrand::Rng) -> Plan {
        self.runs += 1;
        if let Some(plan) = self.follow_up.take() {
            return plan;
        }
        let swept = if self.runs.is_multiple_of(5) { None } else { self.sweep() };
        swept.unwrap_or_else(|| self.mutate(rng))
    }

    /// The best plan, with another option for one choice. Once the model has come to call the aim's
    /// tool, that is a choice about the tool. Until then it may be one that picks a branch.
    fn sweep(&mut self) -> Option<Plan> {
        let own = format!("{}.", self.aim().tool().unwrap_or_default());
        let pressed = self.aim().argument().map(|argument| format!(".{argument}"));
        let is_lost = !self.score.was_tried;
        let choices = self.best.met.iter().filter(|it| is_lost || it.0.starts_with(&own));
        let options = choices.flat_map(|(choice, options)| {
            let is_urgent = pressed.as_ref().is_some_and(|it| choice.ends_with(it))
                || (is_lost && *options <= OPTIONS_SWEPT);
            let delay = if is_urgent { 1 } else { 3 };
            (1..OPTIONS_SWEPT.min(*options)).map(move |it| (it * delay, (choice.clone(), it)))
        });
        let (_, (choice, index)) = options.filter(|it| !self.swept.contains(&it.1)).min()?;
        self.swept.insert((choice.clone(), index));
        let mut plan = self.best.afresh();
        plan.chosen.insert(choice, index);
        Some(plan)
    }

    fn mutate(&self, rng: &mut fastrand::Rng) -> Plan {
        let mut plan = self.best.afresh();
        let choices = Vec::from_iter(&self.best.met);
        // While nothing gets through, no single change may be enough.
        let most = if self.score.calls == 0 { choices.len().max(2) } else { 2 };
        for _ in 0..rng.usize(1..=most) {
            let Some((choice, options)) = rng.choice(&choices) else { break };
            let likely = if rng.bool() { (**options).min(3) } else { **options };
            plan.chosen.insert((*choice).clone(), rng.usize(..likely));
        }
        plan
    }

    /// `offered` is what the model's calls would have reached, had they all run.
    pub(super) fn learn(
        &mut self,
        plan: Plan,
        score: Score,
        offered: Quantity,
        limits: &[Quantity],
    ) {
        if plan.ceiling.is_none() && score.calls > 0 && offered > score.reached {
            // Some limit was in the way. One smaller call may fill what is left under it.
            let next = score.reached + Quantity(score.reached.0 / u128::from(score.calls));
            let limit = limits.iter().filter(|limit| (score.reached..next).contains(limit)).max();
            let ceiling = limit.copied().unwrap_or(score.reached);
            self.follow_up = (ceiling > self.score.reached)
                .then(|| Plan { ceiling: Some(ceiling), ..plan.afresh() });
        }
        // With nothing to go by, a plan that did as badly is a worse guess.
        if self.runs == 1 || score > self.score || (score == self.score && score.calls > 0) {
            (self.best, self.score) = (plan, score);
        }
    }
}
