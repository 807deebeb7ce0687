//! One turn, its gates and its checks, against models that misbehave.
