//! The SHA-256 of files of any size.

use std::fs::File;
use std::io::{self, Read};

use sha2::{Digest as _, Sha256};

#[derive(Default)]
pub(super) struct Digest(Sha256);

impl Digest {
    pub(super) fn feed(&mut self, mut file: &File) -> io::Result<()> {
        let mut buffer = vec![0; 256 << 10];
        while let read @ 1.. = file.read(&mut buffer)? {
            self.0.update(&buffer[..read]);
        }
        Ok(())
    }

    pub(super) fn hex(self) -> String {
        self.0.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
    }
}
