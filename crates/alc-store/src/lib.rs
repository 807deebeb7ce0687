//! SQLite and Redis journals for the alc runtime.
