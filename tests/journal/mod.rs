//! Runs that crash, pause, replay and roll back.
