pub(crate) const BENCHES: &[crate::Bench] = &[];
