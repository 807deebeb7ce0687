//! Reads a safetensors file: a length, a JSON header, and raw tensors.

use anyhow::{Context, Result, bail};
use serde_json::{Map, Value};

use super::gguf::{Kind, Tensor};

pub(super) struct Safetensors<'a> {
    header: Map<String, Value>,
    data: &'a [u8],
}

const CUT_SHORT: &str = "the weights are cut short";

impl<'a> Safetensors<'a> {
    pub(super) fn parse(bytes: &'a [u8]) -> Result<Safetensors<'a>> {
        let (length, rest) = bytes.split_first_chunk().context(CUT_SHORT)?;
        let length = u64::from_le_bytes(*length).try_into()?;
        let (header, data) = rest.split_at_checked(length).context(CUT_SHORT)?;
        Ok(Safetensors { header: serde_json::from_slice(header)?, data })
    }

    pub(super) fn tensor(&self, name: &str) -> Result<Tensor<'a>> {
        let entry = self.header.get(name).with_context(|| format!("there is no tensor {name}"))?;
        let shape: Vec<u64> = serde_json::from_value(entry["shape"].clone())?;
        let [start, end]: [usize; 2] = serde_json::from_value(entry["data_offsets"].clone())?;
        let data = self.data.get(start..end).context(CUT_SHORT)?;
        let (kind, data) = match (entry["dtype"].as_str(), shape.len()) {
            (Some("F32"), _) => (Kind::F32, data.into()),
            // llama.cpp wants vectors in full precision. A bfloat16 is the upper half of a float.
            (Some("BF16"), 1) => {
                (Kind::F32, data.chunks_exact(2).flat_map(|it| [0, 0, it[0], it[1]]).collect())
            }
            (Some("BF16"), _) => (Kind::Bf16, data.into()),
            _ => bail!("{name} has the type {}", entry["dtype"]),
        };
        Ok(Tensor { shape, kind, data })
    }
}
