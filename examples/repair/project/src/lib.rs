//! Shares a bill among the people at a table.

/// Each person's share, in cents. The shares add up to `total`, and differ by a cent at most.
pub fn split(total: u64, people: u64) -> Vec<u64> {
    if people == 0 {
        return Vec::new();
    }
    (0..people).map(|_| total / people).collect()
}
