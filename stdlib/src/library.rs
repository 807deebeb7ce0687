//! The `.al` files that every program can use with no import.
