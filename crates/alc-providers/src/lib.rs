//! Model APIs for the alc runtime.
