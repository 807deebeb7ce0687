//! The grammar of the .al language.

/// The LALRPOP source, from which `alc-syntax` builds its parser.
pub const LALRPOP: &str = include_str!("../al.lalrpop");
