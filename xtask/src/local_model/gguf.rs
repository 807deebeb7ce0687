//! Writes GGUF, version 3: settings, a table of tensors, and their aligned data.

use std::borrow::Cow;
use std::fs::File;
use std::io::{BufWriter, Seek, Write};
use std::path::Path;

use anyhow::Result;

const VERSION: u32 = 3;
const ALIGNMENT: u64 = 32;

#[derive(Clone, Copy)]
pub(super) enum Kind {
    F32 = 0,
    Bf16 = 30,
}

pub(super) struct Tensor<'a> {
    /// The outermost dimension first.
    pub(super) shape: Vec<u64>,
    pub(super) kind: Kind,
    pub(super) data: Cow<'a, [u8]>,
}

pub(super) trait Setting {
    const TYPE: u32;
    fn encode(&self) -> Vec<u8>;
}

macro_rules! numbers {
    ($($number:ty = $code:literal),*) => {$(
        impl Setting for $number {
            const TYPE: u32 = $code;
            fn encode(&self) -> Vec<u8> {
                self.to_le_bytes().into()
            }
        }
    )*};
}

numbers!(u32 = 4, i32 = 5, f32 = 6, u64 = 10);

impl Setting for bool {
    const TYPE: u32 = 7;
    fn encode(&self) -> Vec<u8> {
        vec![u8::from(*self)]
    }
}

impl Setting for &str {
    const TYPE: u32 = 8;
    fn encode(&self) -> Vec<u8> {
        [&(self.len() as u64).encode(), self.as_bytes()].concat()
    }
}

impl<T: Setting> Setting for Vec<T> {
    const TYPE: u32 = 9;
    fn encode(&self) -> Vec<u8> {
        let head = [T::TYPE.encode(), (self.len() as u64).encode()];
        head.into_iter().chain(self.iter().map(T::encode)).flatten().collect()
    }
}

#[derive(Default)]
pub(super) struct Gguf<'a> {
    settings: Vec<Vec<u8>>,
    pub(super) tensors: Vec<(String, Tensor<'a>)>,
}

impl Gguf<'_> {
    pub(super) fn set<T: Setting>(&mut self, key: &str, value: T) {
        self.settings.push([key.encode(), T::TYPE.encode(), value.encode()].concat());
    }

    pub(super) fn write(self, path: &Path) -> Result<()> {
        let counts = [self.tensors.len(), self.settings.len()].map(|count| (count as u64).encode());
        let mut head = vec![b"GGUF".into(), VERSION.encode(), counts.concat()];
        head.extend(self.settings);
        let mut offset = 0;
        for (name, tensor) in &self.tensors {
            head.extend([name.as_str().encode(), (tensor.shape.len() as u32).encode()]);
            head.extend(tensor.shape.iter().rev().map(u64::encode));
            head.extend([(tensor.kind as u32).encode(), u64::encode(&offset)]);
            offset += (tensor.data.len() as u64).next_multiple_of(ALIGNMENT);
        }
        let (head, mut file) = (head.concat(), BufWriter::new(File::create(path)?));
        for part in [&*head].into_iter().chain(self.tensors.iter().map(|it| &*it.1.data)) {
            file.write_all(part)?;
            let end = file.stream_position()?;
            file.write_all(&vec![0; (end.next_multiple_of(ALIGNMENT) - end) as usize])?;
        }
        Ok(file.flush()?)
    }
}
