//! The grammar of the .al language.
