use bill::split;

#[test]
fn nobody_pays_at_an_empty_table() {
    assert!(split(500, 0).is_empty());
}

#[test]
fn no_cent_is_lost() {
    assert_eq!(split(1000, 3).iter().sum::<u64>(), 1000);
}

#[test]
fn shares_differ_by_a_cent_at_most() {
    let shares = split(1003, 4);
    let gap = shares.iter().max().unwrap() - shares.iter().min().unwrap();
    assert!(gap <= 1, "unfair shares: {shares:?}");
}
