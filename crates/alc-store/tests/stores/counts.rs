//! What every store does with the counts of rules.

use std::collections::BTreeMap;

use alc_ir::Quantity;
use alc_ports::{
    Code, CountLimit, Counted, Counting, Durability, Failure, Lease, Standing, Status, Store,
    StoredRecord,
};
use tokio::task::JoinSet;

use crate::conformance::Handle;
use crate::{append, bodies, code, create};

pub(crate) const NOW: u64 = 1_700_000_000_000;
pub(crate) const DAY: u64 = 86_400_000;

pub(crate) fn limit(key: &str, window_millis: Option<u64>, most: u64, amount: u64) -> CountLimit {
    let (most, amount) = (Some(Quantity::whole(most)), Quantity::whole(amount));
    CountLimit { key: key.into(), window_millis, most, amount }
}

fn refused(used: &[u64]) -> Counted {
    Counted::Refused(used.iter().copied().map(Quantity::whole).collect())
}

/// A run whose records name the calls that it counts.
pub(crate) struct Caller {
    pub(crate) lease: Box<dyn Lease>,
    next: u64,
}

impl Caller {
    pub(crate) async fn new(store: &dyn Store, id: &str) -> Caller {
        Caller { lease: create(store, id).await.unwrap(), next: 1 }
    }

    pub(crate) async fn send(&mut self, counting: Counting<'_>) -> Result<Counted, Failure> {
        let (Counting::Add { call, .. } | Counting::GiveBack { call, .. }) = counting;
        let record = StoredRecord { seq: self.next, fence: self.lease.fence(), body: call.into() };
        let counted =
            self.lease.append_counting(&record, None, Durability::Written, counting).await?;
        self.next += u64::from(counted == Counted::Appended);
        Ok(counted)
    }

    pub(crate) async fn add(
        &mut self,
        call: &str,
        limits: &[CountLimit],
        now_millis: u64,
    ) -> Counted {
        self.send(Counting::Add { call, limits, now_millis }).await.unwrap()
    }

    pub(crate) async fn admit(&mut self, call: &str, limits: &[CountLimit], now_millis: u64) {
        assert_eq!(self.add(call, limits, now_millis).await, Counted::Appended, "{call}");
    }

    pub(crate) async fn give_back(&mut self, call: &str, keys: &[&str]) {
        let keys = &Vec::from_iter(keys.iter().map(|key| (*key).to_owned()));
        assert_eq!(self.send(Counting::GiveBack { call, keys }).await.unwrap(), Counted::Appended);
    }

    pub(crate) async fn used(&mut self, key: &str, window: Option<u64>, now: u64) -> String {
        self.lease.used(&[limit(key, window, 0, 0)], now).await.unwrap()[0].to_string()
    }
}

every_store! {
    a_refusal_changes_nothing_and_the_run_goes_on
    a_record_that_fails_or_is_repeated_counts_nothing
    a_call_is_counted_once_and_given_back_once
    windows_slide_and_share_a_key
    sums_are_exact_at_any_size
    counts_outlive_their_runs
    expired_calls_of_other_keys_are_removed_a_few_at_a_time
    racing_runs_get_exactly_the_limit
    counts_agree_with_a_plain_list
}

async fn a_refusal_changes_nothing_and_the_run_goes_on(a: Handle, b: Handle) {
    let mut caller = Caller::new(&*a, "r").await;
    assert_eq!(caller.used("total", None, NOW).await, "0");
    let limits = |amount| [limit("calls", None, 9, 1), limit("total", None, 100, amount)];
    caller.admit("first", &limits(60), NOW).await;
    let record = StoredRecord { seq: 2, fence: caller.lease.fence(), body: "second".into() };
    let standing = Standing {
        status: Status::HumanRequired,
        digest: None,
        costs: Default::default(),
        due: None,
    };
    for (amount, expected, status) in
        [(41, refused(&[1, 60]), Status::Pending), (40, Counted::Appended, standing.status)]
    {
        let counting = Counting::Add { call: "second", limits: &limits(amount), now_millis: NOW };
        let lease = &mut caller.lease;
        let counted =
            lease.append_counting(&record, Some(&standing), Durability::BeforeEffect, counting);
        assert_eq!(counted.await.unwrap(), expected);
        assert_eq!(b.summary("r").await.unwrap().status, status);
    }
    assert_eq!(bodies(&*b, "r").await, ["start", "first", "second"]);
    let mut other = Caller::new(&*b, "other").await;
    assert_eq!(other.add("third", &limits(1), NOW).await, refused(&[2, 100]));
    other.admit("approved", &[CountLimit { most: None, ..limit("total", None, 0, 5) }], NOW).await;
    assert_eq!(other.add("nothing", &limits(0), NOW).await, refused(&[2, 105]));
}

async fn a_record_that_fails_or_is_repeated_counts_nothing(a: Handle, _: Handle) {
    let (mut caller, limits) = (Caller::new(&*a, "r").await, &[limit("k", Some(DAY), 1, 1)]);
    caller.admit("first", limits, NOW).await;
    caller.next = 1;
    caller.admit("first", limits, NOW).await;
    append(&mut caller.lease, 2, "plain", None).await.unwrap();
    let add = Counting::Add { call: "second", limits, now_millis: NOW + DAY };
    for counting in [add, Counting::GiveBack { call: "first", keys: &["k".into()] }] {
        assert_eq!(code(caller.send(counting).await), Code::Store);
    }
    assert_eq!(caller.used("k", None, NOW).await, "1");
    assert_eq!(bodies(&*a, "r").await, ["start", "first", "plain"]);
}

async fn a_call_is_counted_once_and_given_back_once(a: Handle, b: Handle) {
    let (mut first, mut second) = (Caller::new(&*a, "a").await, Caller::new(&*b, "b").await);
    first.give_back("never counted", &["x"]).await;
    let limits = [limit("x", None, 5, 5), limit("y", None, 9, 2)];
    first.admit("call", &limits[..1], NOW).await;
    second.admit("call", &limits, NOW).await;
    assert_eq!(second.add("other", &limits, NOW).await, refused(&[5, 2]));
    second.admit("other", &limits[1..], NOW).await;
    for _ in 0..2 {
        first.give_back("call", &["y", "unknown", "y"]).await;
        assert_eq!([first.used("x", None, 0).await, first.used("y", None, 0).await], ["5", "2"]);
    }
    second.give_back("call", &["x"]).await;
    second.admit("other", &limits, NOW).await;
}

async fn windows_slide_and_share_a_key(a: Handle, _: Handle) {
    let mut caller = Caller::new(&*a, "r").await;
    let limits = &[limit("k", Some(DAY), 500, 500), limit("k", Some(30 * DAY), 2000, 500)];
    for day in 0..4 {
        let now = NOW + day * DAY;
        caller.admit(&day.to_string(), limits, now).await;
        let late = caller.add("more", limits, now + DAY - 1).await;
        assert_eq!(late, refused(&[500, 500 * (day + 1)]));
    }
    assert_eq!(caller.add("more", limits, NOW + 30 * DAY - 1).await, refused(&[0, 2000]));
    assert_eq!(caller.used("k", Some(2 * DAY), NOW + 3 * DAY).await, "1000");
    assert_eq!(caller.used("k", Some(1), NOW - DAY).await, "2000", "they are in its future");
    caller.admit("more", limits, NOW + 30 * DAY).await;

    let endless = &[limit("endless", Some(u64::MAX), 1, 1)];
    caller.admit("at the start of time", endless, 0).await;
    assert_eq!(caller.add("more", endless, NOW).await, refused(&[1]));
    assert_eq!(caller.used("endless", Some(5), 4).await, "1");
    assert_eq!(caller.used("endless", Some(5), 5).await, "0");
}

async fn sums_are_exact_at_any_size(a: Handle, _: Handle) {
    let mut caller = Caller::new(&*a, "r").await;
    let of = |most, amount| [CountLimit { key: "k".into(), window_millis: None, most, amount }];
    let (least, large) = (Quantity(1), Quantity::MOST_COUNTED - Quantity(1));
    for call in 0..40 {
        caller.admit(&call.to_string(), &of(None, large), NOW + call).await;
    }
    assert_eq!(caller.used("k", None, NOW).await, large.times(40).to_string());
    for call in 0..39 {
        caller.give_back(&call.to_string(), &["k"]).await;
    }
    caller.admit("nothing", &of(Some(large), Quantity::ZERO), NOW).await;
    let counted = caller.add("least", &of(Some(large), least), NOW).await;
    assert_eq!(counted, Counted::Refused(vec![large]));
    caller.give_back("39", &["k"]).await;
    caller.admit("least", &of(Some(least), least), NOW).await;
    caller.admit("rest", &of(Some(large), large - least), NOW).await;
}

async fn counts_outlive_their_runs(a: Handle, b: Handle) {
    let (mut caller, limits) = (Caller::new(&*a, "r").await, &[limit("k", None, 1, 1)]);
    caller.admit("first", limits, NOW).await;
    caller.lease.release().await;
    b.delete("r").await.unwrap();
    assert_eq!(Caller::new(&*b, "r").await.add("second", limits, NOW).await, refused(&[1]));
}

async fn expired_calls_of_other_keys_are_removed_a_few_at_a_time(a: Handle, _: Handle) {
    let mut caller = Caller::new(&*a, "r").await;
    for call in 0..60 {
        caller.admit(&call.to_string(), &[limit("old", Some(DAY), 60, 1)], NOW).await;
    }
    let mut left = Vec::new();
    for call in 0..9 {
        caller.admit(&call.to_string(), &[limit("new", None, 9, 1)], NOW + DAY - 1 + call).await;
        left.push(caller.used("old", None, NOW).await.parse::<u64>().unwrap());
    }
    assert!(left[0] == 60 && (30..60).contains(&left[2]) && left[8] == 0, "{left:?}");
}

async fn racing_runs_get_exactly_the_limit(a: Handle, b: Handle) {
    let mut runs = JoinSet::new();
    for run in 0..16 {
        let store = [&a, &b][run % 2].clone();
        runs.spawn(async move {
            let mut caller = Caller::new(&*store, &run.to_string()).await;
            for order in 0..8 {
                let once = limit(&format!("order {order} of pair {}", run / 2), None, 1, 1);
                let limits = [limit("total", Some(DAY), 151, 3), once];
                let _ = caller.add(&format!("{run}/{order}"), &limits, NOW - run as u64).await;
                tokio::task::yield_now().await;
            }
            let calls = bodies(&*store, &run.to_string()).await.split_off(1);
            Vec::from_iter(calls.iter().map(|call| (run / 2, call.chars().last())))
        });
    }
    let mut orders = runs.join_all().await.concat();
    assert_eq!(orders.len(), 50);
    orders.sort();
    orders.dedup();
    assert_eq!(orders.len(), 50, "an order was paid twice");
    assert_eq!(Caller::new(&*a, "last").await.used("total", Some(DAY), NOW).await, "150");
}

/// By key and call, its time and its amount.
type Model = BTreeMap<(String, String), (u64, Quantity)>;

fn held(model: &Model, limit: &CountLimit, now: u64) -> Quantity {
    let calls = model.iter().filter(|((key, _), (time, ..))| {
        *key == limit.key && limit.window_millis.is_none_or(|window| now < time + window)
    });
    calls.fold(Quantity::ZERO, |sum, (_, (_, amount))| sum + *amount)
}

/// Clocks differ, and a store removes an expired call when it likes. So the windows that are
/// compared are shorter than the one for which their key's calls are kept.
async fn counts_agree_with_a_plain_list(a: Handle, b: Handle) {
    let mut callers = [Caller::new(&*a, "a").await, Caller::new(&*b, "b").await];
    for (seed, tick) in [(1, 3), (2, 900), (3, 400_000), (4, 400_000_000)] {
        let (mut random, mut model) = (fastrand::Rng::with_seed(seed), Model::new());
        let (mut clock, mut refusals) = ((NOW >> 40 << 40) - 50 * tick, 0);
        let keys = [(format!("{seed} kept"), None), (format!("{seed} expiring"), Some(60 * tick))];
        for step in 0..250 {
            clock += random.u64(..=tick);
            let (now, caller) = (clock - random.u64(..=4 * tick), &mut callers[random.usize(..2)]);
            let repeated = if random.u8(..10) == 0 { random.i32(1..10) } else { 0 };
            let call = (step - repeated).to_string();
            if random.u8(..6) == 0 {
                let (key, call) = (&keys[random.usize(..2)].0, random.i32(0..=step).to_string());
                caller.give_back(&call, &[key]).await;
                model.remove(&(key.clone(), call));
                continue;
            }
            let amount = Quantity(random.u128(..10u128.pow(22)) >> (random.u32(..4) * 25));
            let mut limits = Vec::new();
            for (key, kept) in &keys {
                let (key, window_millis) = (key.clone(), *kept);
                limits.push(CountLimit { key, window_millis, most: None, amount });
            }
            for (key, kept) in &keys {
                let longest = if kept.is_some() { 55 * tick } else { 150 * tick };
                let window_millis = Some(random.u64(1..=longest));
                let mut limit = CountLimit { key: key.clone(), window_millis, most: None, amount };
                let exact = held(&model, &limit, now) + amount;
                limit.most = Some(exact - Quantity(u128::from(random.u8(..8) == 0)));
                limits.push(limit);
            }
            let used = Vec::from_iter(limits.iter().map(|limit| held(&model, limit, now)));
            let stored = caller.lease.used(&limits, now).await.unwrap();
            assert_eq!((stored[0], &stored[2..]), (used[0], &used[2..]), "{seed} at {step}");
            let holds = |limit: &CountLimit| model.contains_key(&(limit.key.clone(), call.clone()));
            let fits = limits.iter().zip(&used).all(|(it, used)| it.admits(*used) || holds(it));
            let expected = if fits { Counted::Appended } else { Counted::Refused(stored) };
            assert_eq!(caller.add(&call, &limits, now).await, expected, "{seed} at {step}");
            refusals += usize::from(!fits);
            for (key, _) in keys.iter().filter(|_| fits) {
                model.entry((key.clone(), call.clone())).or_insert((now, amount));
            }
        }
        assert!(refusals > 10 && model.len() > 200, "{refusals} and {}", model.len());
    }
}
