//! The bound, held to generated programs. The bench does the same on a larger scale.

use std::collections::BTreeSet;

use super::generator::Dialect;
use super::trial::{programs, rules};

#[test]
fn no_hostile_model_takes_a_run_past_its_bound_or_into_a_type_error() {
    let mut endings = BTreeSet::new();
    for subject in programs(Dialect::Whole).take(40) {
        let runs = subject.stays_within_its_bound().unwrap_or_else(|problem| panic!("{problem}"));
        endings
            .extend(runs.iter().map(|ran| ran.trace.error.as_ref().map_or("", |e| e.code.name())));
    }
    for ending in ["", "ERR_MAX_TURNS", "ERR_CIRCUIT_OPEN", "ERR_VERIFY_FAILED", "ERR_BUDGET_SPENT"]
    {
        assert!(endings.contains(ending), "no run ended with `{ending}`: {endings:?}");
    }
}

#[test]
fn a_generated_run_resumes_from_any_record_and_repeats_nothing_finished() {
    for subject in programs(Dialect::Whole).skip(40).take(20) {
        subject.survives_crashes().unwrap_or_else(|problem| panic!("{problem}"));
    }
}

#[test]
fn programs_with_the_types_for_real_data_meet_no_type_error_and_resume() {
    let mut succeeded = 0;
    for subject in programs(Dialect::Typed).take(40) {
        let runs = subject.stays_within_its_bound().unwrap_or_else(|problem| panic!("{problem}"));
        succeeded += runs.iter().filter(|ran| ran.trace.error.is_none()).count();
        subject.survives_crashes().unwrap_or_else(|problem| panic!("{problem}"));
    }
    assert!(succeeded > 40, "only {succeeded} runs came to an answer");
}

#[test]
fn a_hostile_model_meets_the_bound_on_calls_exactly() {
    for subject in programs(Dialect::Exact).take(40) {
        subject.meets_its_bound().unwrap_or_else(|problem| panic!("{problem}"));
    }
}

#[test]
fn a_request_that_is_too_long_takes_a_retry_and_stays_within_the_bound() {
    let subject =
        |seed| super::trial::Subject::new(seed, super::generator::program(seed, Dialect::Whole));
    let runs = subject(148).stays_within_its_bound().unwrap();
    assert!(runs[..5].iter().any(|ran| ran.trace.usage.retries > 0));
    subject(20).survives_crashes().unwrap();
}

#[test]
fn a_summary_whose_first_count_failed_is_found_again() {
    let source = super::generator::program(1624, Dialect::Whole);
    super::trial::Subject::new(1624, source).survives_crashes().unwrap();
}

#[test]
fn a_worker_whose_model_misses_its_type_is_no_fault_of_the_checker() {
    let source = super::generator::program(1321, Dialect::Typed);
    super::trial::Subject::new(1321, source).stays_within_its_bound().unwrap();
}

#[test]
fn no_run_breaks_a_rule_or_passes_its_bound_on_side_effects_though_it_is_killed() {
    let mut tally = rules::Tally::default();
    for program in rules::programs().take(80) {
        program.keeps_its_rules(&mut tally).unwrap_or_else(|problem| panic!("{problem}"));
    }
    let counts = [tally.kills, tally.refused, tally.asked, tally.approved, tally.ran_under_rules];
    assert!(counts.iter().all(|count| *count > 30) && tally.bounds_met > 0, "{tally:?}");
    let kinds = "Amount AmountAtMost Calls FewStamps Links OncePerN Origin Per Product Threshold \
                 WasLookedUp Window";
    assert_eq!(Vec::from_iter(tally.kinds).join(" "), kinds);
}
