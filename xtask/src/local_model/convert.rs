//! Gives two models' settings, tokens and tensors the names that llama.cpp knows them by.
//!
//! llama.cpp's own converter needs PyTorch, and is not in its package.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use super::gguf::{Gguf, Tensor};
use super::safetensors::Safetensors;

const NORMAL_TOKEN: i32 = 1;
const CONTROL_TOKEN: i32 = 3;
const MEAN_POOLING: u32 = 1;

const SIZES: [(&str, &str); 5] = [
    ("block_count", "num_hidden_layers"),
    ("context_length", "max_position_embeddings"),
    ("embedding_length", "hidden_size"),
    ("feed_forward_length", "intermediate_size"),
    ("attention.head_count", "num_attention_heads"),
];

/// SmolLM2, whose output layer is its embeddings.
pub(super) fn llama(folder: &Path, to: &Path) -> Result<()> {
    let source = Source::read(folder)?;
    let weights = Safetensors::parse(&source.weights)?;
    let mut gguf = source.begin("llama", str::to_owned)?;
    let (heads, shared_heads) =
        (source.size("num_attention_heads")?, source.size("num_key_value_heads")?);
    gguf.set("llama.attention.head_count_kv", shared_heads);
    gguf.set("llama.attention.layer_norm_rms_epsilon", source.number("rms_norm_eps")?);
    gguf.set("llama.rope.freq_base", source.number("rope_theta")?);
    gguf.set("tokenizer.ggml.model", "gpt2");
    gguf.set("tokenizer.ggml.pre", "smollm");
    gguf.set("tokenizer.ggml.add_bos_token", false);
    gguf.set("tokenizer.ggml.bos_token_id", source.size("bos_token_id")?);
    gguf.set("tokenizer.ggml.eos_token_id", source.size("eos_token_id")?);
    let merges = source.tokenizer["model"]["merges"].as_array().context("no merges")?;
    let merges: Option<Vec<&str>> = merges.iter().map(Value::as_str).collect();
    gguf.set("tokenizer.ggml.merges", merges.context("a merge is not text")?);
    let chat = json(&folder.join("tokenizer_config.json"))?;
    gguf.set("tokenizer.chat_template", chat["chat_template"].as_str().context("no template")?);

    let whole = [("token_embd", "model.embed_tokens"), ("output_norm", "model.norm")];
    let layer = [
        ("attn_norm", "input_layernorm"),
        ("attn_q", "self_attn.q_proj"),
        ("attn_k", "self_attn.k_proj"),
        ("attn_v", "self_attn.v_proj"),
        ("attn_output", "self_attn.o_proj"),
        ("ffn_norm", "post_attention_layernorm"),
        ("ffn_gate", "mlp.gate_proj"),
        ("ffn_up", "mlp.up_proj"),
        ("ffn_down", "mlp.down_proj"),
    ];
    for (ours, theirs) in source.names(&whole, "model.layers", &layer)? {
        let mut tensor = weights.tensor(&format!("{theirs}.weight"))?;
        if ours.ends_with("attn_q") {
            interleave_halves(&mut tensor, heads);
        } else if ours.ends_with("attn_k") {
            interleave_halves(&mut tensor, shared_heads);
        }
        gguf.tensors.push((format!("{ours}.weight"), tensor));
    }
    gguf.write(to)
}

/// Transformers rotates each row of a head with the one half a head away; llama.cpp, with the next.
fn interleave_halves(tensor: &mut Tensor<'_>, heads: u32) {
    let row = tensor.data.len() / tensor.shape[0] as usize;
    let rows = tensor.data.chunks(tensor.data.len() / heads as usize).flat_map(|head| {
        let (first, second) = head.split_at(head.len() / 2);
        first.chunks(row).zip(second.chunks(row)).flat_map(<[&[u8]; 2]>::from)
    });
    tensor.data = rows.collect::<Vec<_>>().concat().into();
}

/// A sentence transformer that averages its tokens.
pub(super) fn bert(folder: &Path, to: &Path) -> Result<()> {
    let source = Source::read(folder)?;
    let weights = Safetensors::parse(&source.weights)?;
    // WordPiece marks the rest of a word; llama.cpp marks its start.
    let mut gguf = source.begin("bert", |token| {
        token.strip_prefix("##").map_or_else(|| format!("\u{2581}{token}"), str::to_owned)
    })?;
    gguf.set("bert.attention.layer_norm_epsilon", source.number("layer_norm_eps")?);
    gguf.set("bert.attention.causal", false);
    gguf.set("bert.pooling_type", MEAN_POOLING);
    gguf.set("tokenizer.ggml.model", "bert");
    gguf.set("tokenizer.ggml.token_type_count", source.size("type_vocab_size")?);

    let tables =
        [("token_embd", "word"), ("token_types", "token_type"), ("position_embd", "position")];
    for (ours, theirs) in tables {
        let tensor = weights.tensor(&format!("embeddings.{theirs}_embeddings.weight"))?;
        gguf.tensors.push((format!("{ours}.weight"), tensor));
    }
    let layer = [
        ("attn_q", "attention.self.query"),
        ("attn_k", "attention.self.key"),
        ("attn_v", "attention.self.value"),
        ("attn_output", "attention.output.dense"),
        ("attn_output_norm", "attention.output.LayerNorm"),
        ("ffn_up", "intermediate.dense"),
        ("ffn_down", "output.dense"),
        ("layer_output_norm", "output.LayerNorm"),
    ];
    let whole = [("token_embd_norm", "embeddings.LayerNorm")];
    for (ours, theirs) in source.names(&whole, "encoder.layer", &layer)? {
        for part in ["weight", "bias"] {
            let tensor = weights.tensor(&format!("{theirs}.{part}"))?;
            gguf.tensors.push((format!("{ours}.{part}"), tensor));
        }
    }
    gguf.write(to)
}

struct Source {
    config: Value,
    tokenizer: Value,
    weights: Vec<u8>,
}

fn json(path: &Path) -> Result<Value> {
    serde_json::from_slice(&fs::read(path)?).with_context(|| path.display().to_string())
}

impl Source {
    fn read(folder: &Path) -> Result<Source> {
        Ok(Source {
            config: json(&folder.join("config.json"))?,
            tokenizer: json(&folder.join("tokenizer.json"))?,
            weights: fs::read(folder.join("model.safetensors"))?,
        })
    }

    fn size(&self, key: &str) -> Result<u32> {
        Ok(self.config[key].as_u64().with_context(|| format!("no {key}"))?.try_into()?)
    }

    fn number(&self, key: &str) -> Result<f32> {
        Ok(self.config[key].as_f64().with_context(|| format!("no {key}"))? as f32)
    }

    /// The sizes and the vocabulary. `spell` rewrites each token but the special ones.
    fn begin(&self, architecture: &str, spell: fn(&str) -> String) -> Result<Gguf<'_>> {
        let mut gguf = Gguf::default();
        gguf.set("general.architecture", architecture);
        for (ours, theirs) in SIZES {
            gguf.set(&format!("{architecture}.{ours}"), self.size(theirs)?);
        }
        let vocabulary = self.tokenizer["model"]["vocab"].as_object().context("no vocabulary")?;
        let added = self.tokenizer["added_tokens"].as_array().context("no special tokens")?;
        let mut by_id: Vec<_> = vocabulary.iter().map(|(token, id)| (id.as_u64(), token)).collect();
        by_id.sort_unstable();
        let tokens = by_id.into_iter().map(|(id, token)| {
            if added.iter().any(|special| special["id"].as_u64() == id) {
                (token.clone(), CONTROL_TOKEN)
            } else {
                (spell(token), NORMAL_TOKEN)
            }
        });
        let (tokens, types): (Vec<String>, Vec<i32>) = tokens.unzip();
        gguf.set("tokenizer.ggml.tokens", Vec::from_iter(tokens.iter().map(String::as_str)));
        gguf.set("tokenizer.ggml.token_type", types);
        Ok(gguf)
    }

    /// Each tensor's name in llama.cpp and in Transformers: the `whole` model's, then each layer's.
    fn names(
        &self,
        whole: &[(&str, &str)],
        layers: &str,
        layer: &[(&str, &str)],
    ) -> Result<Vec<(String, String)>> {
        let in_layers = (0..self.size("num_hidden_layers")?).flat_map(|n| {
            layer
                .iter()
                .map(move |it| (format!("blk.{n}.{}", it.0), format!("{layers}.{n}.{}", it.1)))
        });
        Ok(whole.iter().map(|it| (it.0.into(), it.1.into())).chain(in_layers).collect())
    }
}
