//! An agent's control state, which is three values, and the one function that decides on failure.

use alc_ir::{ErrorClass, OnFailure};

/// The level of the failure budget that halts.
const HALTING_LEVEL: u64 = 3;

#[derive(Clone, Copy, Debug)]
pub(super) struct Control {
    /// The failure budget.
    points: u32,
    /// The progress token: turns taken.
    pub(super) progress: u32,
    /// The control flag. Only [`Control::fail`] sets it.
    halted: bool,
}

/// What failed.
#[derive(Clone, Copy, Debug)]
pub(super) enum Site {
    Call,
    /// A model, once its network retries are spent.
    Model {
        has_fallback: bool,
    },
    Answer {
        may_retry: bool,
        on_failure: OnFailure,
        has_fallback: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    Retry,
    /// To the next model, to a person or to the last answer, as the site says.
    Switch,
    Halt,
}

fn handle(class: ErrorClass, site: Site, level: u64) -> Action {
    match site {
        _ if class == ErrorClass::Irrecoverable || level >= HALTING_LEVEL => Action::Halt,
        Site::Call | Site::Answer { may_retry: true, .. } => Action::Retry,
        Site::Model { has_fallback: false }
        | Site::Answer { on_failure: OnFailure::Abort, .. }
        | Site::Answer { on_failure: OnFailure::FallbackModel, has_fallback: false, .. } => {
            Action::Halt
        }
        Site::Model { .. } | Site::Answer { .. } => Action::Switch,
    }
}

impl Control {
    pub(super) fn new() -> Control {
        Control { points: 0, progress: 0, halted: false }
    }

    pub(super) fn succeed(&mut self) {
        self.points = self.points.saturating_sub(1);
    }

    pub(super) fn fail(&mut self, class: ErrorClass, site: Site, breaker: u32) -> Action {
        self.points = self.points.saturating_add(1);
        let action = handle(class, site, self.level(breaker));
        self.halted |= action == Action::Halt;
        action
    }

    fn level(&self, breaker: u32) -> u64 {
        HALTING_LEVEL * u64::from(self.points) / u64::from(breaker)
    }

    pub(super) fn is_tripped(&self, breaker: u32) -> bool {
        self.level(breaker) >= HALTING_LEVEL
    }

    pub(super) fn is_halted(&self) -> bool {
        self.halted
    }

    /// A person has let the agent go on.
    pub(super) fn forgive(&mut self) {
        self.points = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_class_is_exempt_from_the_breaker() {
        for class in ErrorClass::ALL.iter().filter(|class| **class != ErrorClass::Irrecoverable) {
            let mut control = Control::new();
            let actions: Vec<_> = (0..5).map(|_| control.fail(*class, Site::Call, 5)).collect();
            assert_eq!(actions[..4], [Action::Retry; 4]);
            assert_eq!(actions[4], Action::Halt);
        }
    }

    #[test]
    fn a_success_takes_one_point_back_and_never_banks_any() {
        let mut control = Control::new();
        (0..10).for_each(|_| control.succeed());
        assert_eq!(control.fail(ErrorClass::Timeout, Site::Call, 2), Action::Retry);
        control.succeed();
        assert_eq!(control.fail(ErrorClass::Timeout, Site::Call, 2), Action::Retry);
        assert_eq!(control.fail(ErrorClass::Timeout, Site::Call, 2), Action::Halt);
    }

    #[test]
    fn an_irrecoverable_failure_halts_at_once() {
        assert_eq!(
            handle(ErrorClass::Irrecoverable, Site::Model { has_fallback: true }, 0),
            Action::Halt
        );
    }
}
