//! The `.al` library of alc, and the table of providers and prices.

pub mod catalog;
pub mod library;
