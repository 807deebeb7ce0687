//! Simulated time, which passes only when nothing else can move. A wait costs nothing, a run is
//! the same every time, and a hang is seen at once.

use std::pin::pin;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, Weak};
use std::task::{Context, Poll, Wake, Waker};

use alc_ports::Clock;
use async_trait::async_trait;
use tokio::sync::Notify;

#[derive(Default)]
pub(crate) struct Time {
    now: AtomicU64,
    alarms: Mutex<Vec<(u64, Weak<Notify>)>>,
}

#[async_trait]
impl Clock for Time {
    fn now(&self) -> u64 {
        self.now.load(SeqCst)
    }

    async fn sleep(&self, millis: u64) {
        if millis > 0 {
            let alarm = Arc::new(Notify::new());
            self.alarms.lock().unwrap().push((self.now() + millis, Arc::downgrade(&alarm)));
            alarm.notified().await;
        }
    }
}

struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, SeqCst);
    }
}

impl Time {
    pub(crate) fn skip_to(&self, time: u64) {
        self.now.fetch_max(time, SeqCst);
    }

    /// `None` if the future hangs.
    pub(crate) fn block_on<T>(&self, future: impl Future<Output = T>) -> Option<T> {
        let (mut future, woken) = (pin!(future), Arc::new(Woken(AtomicBool::new(false))));
        let waker = Waker::from(woken.clone());
        loop {
            if let Poll::Ready(value) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
                return Some(value);
            }
            while !woken.0.swap(false, SeqCst) {
                let mut alarms = self.alarms.lock().unwrap();
                alarms.retain(|alarm| alarm.1.strong_count() > 0);
                let first = (0..alarms.len()).min_by_key(|index| alarms[*index].0)?;
                let (time, alarm) = alarms.remove(first);
                self.skip_to(time);
                alarm.upgrade()?.notify_one();
            }
        }
    }
}
