//! A test's clock, which skips every wait in which nothing else happens.

use std::pin::pin;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::task::{Context, Poll, Wake, Waker};

use alc_ports::{Clock, SystemClock};
use async_trait::async_trait;
use tokio::sync::Notify;

#[derive(Default)]
pub(super) struct SkippingClock {
    ahead: AtomicU64,
    alarms: Mutex<Vec<(u64, Weak<Notify>)>>,
    /// Each piece of real work in flight holds a clone.
    work: Arc<()>,
}

#[async_trait]
impl Clock for SkippingClock {
    fn now(&self) -> u64 {
        SystemClock.now().saturating_add(self.ahead.load(SeqCst))
    }

    async fn sleep(&self, millis: u64) {
        let alarm = Arc::new(Notify::new());
        self.alarms().push((self.now().saturating_add(millis), Arc::downgrade(&alarm)));
        tokio::select! {
            () = alarm.notified() => {}
            () = SystemClock.sleep(millis) => {}
        }
    }
}

#[derive(Default)]
struct Woken(AtomicBool, Notify);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, SeqCst);
        self.1.notify_one();
    }
}

impl SkippingClock {
    fn alarms(&self) -> MutexGuard<'_, Vec<(u64, Weak<Notify>)>> {
        let mut alarms = self.alarms.lock().unwrap_or_else(PoisonError::into_inner);
        alarms.retain(|alarm| alarm.1.strong_count() > 0);
        alarms
    }

    pub(super) fn skip_to(&self, time: u64) {
        self.ahead.fetch_max(time.saturating_sub(SystemClock.now()), SeqCst);
    }

    /// No time is skipped while this runs.
    pub(super) async fn in_real_time<T>(&self, work: impl Future<Output = T>) -> T {
        let _held = self.work.clone();
        work.await
    }

    fn ring_first_alarm(&self) {
        let mut alarms = self.alarms();
        let first = (0..alarms.len()).min_by_key(|index| alarms[*index].0);
        if let Some((time, alarm)) = first.map(|index| alarms.remove(index)) {
            self.skip_to(time);
            alarm.upgrade().inspect(|alarm| alarm.notify_one());
        }
    }

    pub(super) async fn drive<T>(&self, run: impl Future<Output = T>) -> T {
        let mut run = pin!(run);
        let woken = Arc::new(Woken::default());
        let waker = Waker::from(woken.clone());
        loop {
            if let Poll::Ready(value) = run.as_mut().poll(&mut Context::from_waker(&waker)) {
                return value;
            }
            // A run that only gave way is woken once the scheduler has had its turn.
            tokio::task::yield_now().await;
            if !woken.0.load(SeqCst) && Arc::strong_count(&self.work) == 1 {
                self.ring_first_alarm();
            }
            while !woken.0.swap(false, SeqCst) {
                woken.1.notified().await;
            }
        }
    }
}
