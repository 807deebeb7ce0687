pub struct Bound;
pub struct Bounds;
pub struct Contribution;
