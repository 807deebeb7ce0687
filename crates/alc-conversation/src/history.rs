//! An agent's history: it only grows, until it must be compressed to fit the request cap.

use std::collections::BTreeMap;

use alc_ir::{Endpoint, MOST_BYTES_A_TOKEN, Sizing};

use super::prompt::Prefix;
use alc_ir::short_hash;
use alc_ports::{Attachment, Message, Reply, ToolResult};

/// What a chat template adds around a message, a call or a result, in tokens at most.
const FRAMING: usize = 16;
/// What a vendor, or the text protocol, adds to a request that has tools.
const TOOL_PREAMBLE: usize = 700;
/// The least of a result that is worth sending.
const SMALLEST_RESULT: usize = 256;
/// Until the vendor has counted something. It is about right for English and for code.
const USUAL_BYTES_A_TOKEN: f64 = 4.0;

/// The size of a request, in tokens.
#[derive(Clone, Copy)]
pub struct Size {
    /// It is compressed when this passes the cap,
    pub likely: u64,
    /// and refused when this does.
    pub least: u64,
}

impl Size {
    pub fn of(tokens: u64) -> Size {
        Size { likely: tokens, least: tokens }
    }
}

pub struct Conversation {
    pub prefix: Prefix,
    /// Memory and a session's earlier runs.
    pub earlier: Vec<Message>,
    /// Those of the task.
    pub attachments: Vec<Attachment>,
    pub messages: Vec<Message>,
    /// A model's summary of the folded turns.
    pub summary: Option<String>,
    /// Of all that comes before the task, and then with the messages. A token is at least a byte.
    prefix_bytes: usize,
    bytes: usize,
    /// The vendor's last count of a request, and what `bytes` was for it.
    counted: Option<(u64, usize)>,
    sizing: Sizing,
    /// Bytes for a token, by the last count. It outlasts a compression.
    density: Option<f64>,
    /// The calls that compression took out: each tool, and a line about the call.
    folded: Vec<(String, String)>,
    /// Of everything so far. It is a chain, so a turn hashes only what it adds.
    hash: String,
}

fn attached(attachments: &[Attachment]) -> usize {
    attachments.iter().map(|file| file.tokens as usize).sum()
}

pub fn weight(message: &Message) -> usize {
    FRAMING
        + match message {
            Message::User(text) | Message::Status(text) => text.len(),
            Message::Assistant(reply) => {
                let calls = reply
                    .calls
                    .iter()
                    .map(|c| FRAMING + c.id.len() + c.name.len() + c.arguments.len());
                // Sealed reasoning may stand for more tokens than it has bytes.
                let written = reply.tokens.map_or(0, |tokens| tokens.output as usize);
                let sealed = reply.opaque.as_ref().map_or(0, |it| it.data.len().max(written));
                reply.reasoning.len() + reply.text.len() + sealed + calls.sum::<usize>()
            }
            Message::Results(results) => results
                .iter()
                .map(|r| FRAMING + r.call_id.len() + r.text.len() + attached(&r.attachments))
                .sum(),
        }
}

fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

/// `text` within `limit` bytes: its start and its end, and how much is missing between them.
pub fn cut(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let keep = limit.saturating_sub(48) / 2;
    let (head, tail) = (text.floor_char_boundary(keep), text.ceil_char_boundary(text.len() - keep));
    format!("{}\n[… {} bytes cut here …]\n{}", &text[..head], tail - head, &text[tail..])
}

impl Conversation {
    pub fn new(
        prefix: Prefix,
        task: String,
        attachments: Vec<Attachment>,
        model: &Endpoint,
    ) -> Conversation {
        let tools = prefix
            .tools
            .iter()
            .map(|t| 2 * FRAMING + t.name.len() + t.description.len() + t.schema.len());
        let bytes = tools.sum::<usize>()
            + if prefix.tools.is_empty() { 0 } else { TOOL_PREAMBLE }
            + prefix.examples.iter().map(weight).sum::<usize>()
            + prefix.system.len()
            + attached(&attachments)
            + 2 * FRAMING;
        let hash = short_hash(json(&prefix));
        let mut conversation = Conversation {
            prefix,
            earlier: Vec::new(),
            attachments,
            messages: Vec::new(),
            summary: None,
            prefix_bytes: bytes,
            bytes,
            counted: None,
            sizing: model.nature.sizing,
            density: None,
            folded: Vec::new(),
            hash,
        };
        conversation.push(Message::User(task));
        conversation
    }

    pub fn push(&mut self, message: Message) {
        self.bytes += weight(&message);
        self.hash = short_hash(self.hash.clone() + &json(&message));
        self.messages.push(message);
    }

    pub fn add_earlier(&mut self, messages: impl IntoIterator<Item = Message>) {
        for message in messages {
            self.prefix_bytes += weight(&message);
            self.bytes += weight(&message);
            self.hash = short_hash(self.hash.clone() + &json(&message));
            self.earlier.push(message);
        }
    }

    /// The bytes that `cap` bytes leave after the task and all before it.
    pub fn room(&self, cap: usize) -> usize {
        cap.saturating_sub(self.prefix_bytes + weight(&self.messages[0]))
    }

    /// How many turns with calls it holds word for word.
    pub fn exchanges(&self) -> usize {
        self.messages.iter().filter(|message| matches!(message, Message::Results(_))).count()
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn hash(&self) -> &str {
        &self.hash
    }

    /// The vendor has counted the request as it stands.
    pub fn set_count(&mut self, tokens: u64) {
        self.counted = Some((tokens, self.bytes));
        let density = self.bytes as f64 / tokens.max(1) as f64;
        self.density = Some(density.clamp(1.0, MOST_BYTES_A_TOKEN.into()));
    }

    /// Another model counts differently.
    pub fn forget_counts(&mut self, model: &Endpoint) {
        (self.counted, self.density, self.sizing) = (None, None, model.nature.sizing);
    }

    pub fn is_counted(&self) -> bool {
        self.counted.is_some_and(|(_, bytes)| bytes == self.bytes)
    }

    /// The last count, and the bytes added since at `density` for a token.
    fn tokens(&self, density: f64) -> u64 {
        let (tokens, bytes) = self.counted.unwrap_or((0, 0));
        tokens.saturating_add(((self.bytes - bytes) as f64 / density).ceil() as u64)
    }

    /// The most tokens that the next request can be.
    pub fn ceiling(&self) -> u64 {
        self.tokens(1.0)
    }

    pub fn estimate(&self) -> Size {
        let likely = self.tokens(self.density.unwrap_or(USUAL_BYTES_A_TOKEN));
        Size { likely, least: self.tokens(self.density.unwrap_or(MOST_BYTES_A_TOKEN.into())) }
    }

    /// About how many bytes of it make `tokens`.
    pub fn bytes_in(&self, tokens: u64) -> usize {
        let density = self.density.unwrap_or(USUAL_BYTES_A_TOKEN);
        (tokens as f64 * if self.sizing == Sizing::Bytes { 1.0 } else { density }) as usize
    }

    /// Turns the results that hold attachments into errors: the latest such turn's, or `all`.
    pub fn detach(&mut self, error: &str, all: bool) -> bool {
        let turns = self.messages.iter_mut().rev().filter_map(|message| match message {
            Message::Results(results) if results.iter().any(|it| !it.attachments.is_empty()) => {
                Some(results)
            }
            _ => None,
        });
        let results = turns.take(if all { usize::MAX } else { 1 }).flatten();
        let mut has_changed = false;
        for result in results.filter(|result| !result.attachments.is_empty()) {
            result.attachments.clear();
            (result.text, result.is_error) = (format!("{error}\n{}", result.text), true);
            has_changed = true;
        }
        if has_changed {
            self.measure();
        }
        has_changed
    }

    /// Drops a session's oldest exchanges, and then cuts the memory, until all before the history
    /// fits `cap` bytes. They were chosen on an estimate. Gives whether anything went.
    pub fn shed_earlier(&mut self, cap: usize) -> bool {
        let sum = |messages: &[Message]| messages.iter().map(weight).sum::<usize>();
        let before = sum(&self.earlier);
        let room = (cap + before).saturating_sub(self.prefix_bytes + weight(&self.messages[0])) / 2;
        let is_reply = |message: &Message| matches!(message, Message::Assistant(_));
        let first = self.earlier.iter().position(is_reply).map_or(self.earlier.len(), |at| at - 1);
        let mut left = before;
        let exchanges = self.earlier[first..].chunk_by(|_, next| !matches!(next, Message::User(_)));
        let gone = exchanges.take_while(|exchange| {
            let is_over = left > room;
            left -= sum(exchange);
            is_over
        });
        let end = first + gone.map(<[Message]>::len).sum::<usize>();
        self.earlier.drain(first..end);
        shrink(&mut self.earlier, room);
        let shed = before - sum(&self.earlier);
        if shed > 0 {
            self.prefix_bytes -= shed;
            self.measure();
        }
        shed > 0
    }

    /// Shrinks the history to half of the room that `cap` bytes leave, so that it need not happen
    /// again soon. The task stays. Older calls become a line each, and a call that stays keeps
    /// its result. At most `window` turns stay. Gives what went, or `None` if it is no smaller.
    pub fn compress(&mut self, cap: usize, window: usize) -> Option<Vec<Message>> {
        if self.messages[1..].iter().all(|message| matches!(message, Message::Status(_))) {
            return None;
        }
        let before = self.bytes;
        let status = self.messages.pop_if(|last| matches!(last, Message::Status(_)));
        let room = self.room(cap.saturating_sub(status.as_ref().map_or(0, weight))) / 2;
        let mut rest = self.messages.split_off(1);
        rest.retain(|message| !matches!(message, Message::Status(_)));
        for message in &mut rest {
            // A vendor may bind reasoning to all that came before it.
            if let Message::Assistant(reply) = message {
                (reply.opaque, reply.reasoning) = Default::default();
            }
        }
        if !self.folded.is_empty() {
            rest.remove(0);
        }
        let (mut kept, mut turns) = (0, 0);
        let mut start = rest.len();
        while start > 0 && turns < window {
            let step = if matches!(rest[start - 1], Message::Results(_)) { 2 } else { 1 };
            kept += rest[start - step..start].iter().map(weight).sum::<usize>();
            if kept > room * 3 / 4 && start < rest.len() {
                break;
            }
            start -= step;
            turns += step - 1;
        }
        let mut recent = rest.split_off(start);
        if !shrink(&mut recent, room * 3 / 2) {
            rest.append(&mut recent);
        }
        for pair in rest.windows(2) {
            if let [Message::Assistant(reply), Message::Results(results)] = pair {
                self.fold(reply, results);
            }
        }
        if !self.folded.is_empty() {
            self.messages.push(Message::User(self.digest(room / 4)));
        }
        self.messages.extend(recent.into_iter().chain(status));
        self.measure();
        (self.bytes < before || window < usize::MAX).then_some(rest)
    }

    /// Follows [`Conversation::compress`], whose digest it joins.
    pub fn set_summary(&mut self, summary: String, cap: usize) {
        if !self.folded.is_empty() {
            self.summary = Some(summary);
            self.messages[1] = Message::User(self.digest(self.room(cap) / 8));
            self.measure();
        }
    }

    fn measure(&mut self) {
        self.bytes = self.prefix_bytes + self.messages.iter().map(weight).sum::<usize>();
        self.hash = short_hash(self.hash.clone() + &json(&self.messages));
        self.counted = None;
    }

    fn fold(&mut self, reply: &Reply, results: &[ToolResult]) {
        for (call, result) in reply.calls.iter().zip(results) {
            let brief = |text: &str| text[..text.floor_char_boundary(80)].replace('\n', " ");
            let outcome = if result.is_error { "failed" } else { "gave" };
            let line = format!(
                "{} {} {outcome}: {}",
                brief(&call.name),
                brief(&call.arguments),
                brief(&result.text)
            );
            self.folded.push((brief(&call.name), line));
        }
    }

    /// The latest calls a line each, and the ones before them as counts.
    fn digest(&self, room: usize) -> String {
        let summary = self
            .summary
            .iter()
            .map(|summary| format!("A summary of earlier turns:\n{}\n\n", cut(summary, room)));
        let mut used = 0;
        let listed = self.folded.iter().rev().take_while(|(_, line)| {
            used += line.len() + 3;
            used <= room
        });
        let (counted, listed) = self.folded.split_at(self.folded.len() - listed.count());
        let mut counts = BTreeMap::<&str, usize>::new();
        counted.iter().for_each(|(tool, _)| *counts.entry(tool).or_default() += 1);
        let counts = counts.iter().map(|(tool, count)| format!("\n- {tool}, {count} times"));
        let lines = listed.iter().map(|(_, line)| format!("\n- {line}"));
        summary.collect::<String>()
            + "Earlier turns are left out. You already made these calls:"
            + &counts.chain(lines).collect::<String>()
    }
}

/// Cuts the results and diagnostics in `messages` until they fit `room`, if they can.
pub(crate) fn shrink(messages: &mut [Message], room: usize) -> bool {
    let total: usize = messages.iter().map(weight).sum();
    let mut texts: Vec<&mut String> = Vec::new();
    for message in messages {
        match message {
            Message::Results(results) => {
                texts.extend(results.iter_mut().map(|result| &mut result.text))
            }
            Message::User(text) => texts.push(text),
            Message::Assistant(_) | Message::Status(_) => {}
        }
    }
    let fixed = total - texts.iter().map(|text| text.len()).sum::<usize>();
    let share = room.saturating_sub(fixed) / texts.len().max(1);
    if total > room && share >= SMALLEST_RESULT {
        texts.into_iter().for_each(|text| *text = cut(text, share));
    }
    total <= room || share >= SMALLEST_RESULT
}

#[cfg(test)]
mod tests {
    use super::*;
    use alc_ports::ToolCall;

    fn exchange(rng: &mut fastrand::Rng, turn: usize) -> [Message; 2] {
        let ids: Vec<String> = (0..rng.usize(1..4)).map(|i| format!("{turn}.{i}")).collect();
        let call = |id: &String| ToolCall {
            id: id.clone(),
            name: "read".into(),
            arguments: "x".repeat(rng.usize(..3000)),
        };
        let reply = Reply { calls: ids.iter().map(call).collect(), ..Reply::default() };
        let result = |call_id| ToolResult {
            call_id,
            text: "字".repeat(rng.usize(..4000)),
            is_error: false,
            attachments: vec![],
        };
        [Message::Assistant(reply), Message::Results(ids.into_iter().map(result).collect())]
    }

    #[test]
    fn any_history_cut_to_any_cap_fits_and_keeps_its_task_and_its_pairs() {
        for seed in 0..60 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let cap = rng.usize(1000..60_000);
            let prefix =
                Prefix { tools: vec![], system: "s".into(), output_schema: None, examples: vec![] };
            let mut conversation =
                Conversation::new(prefix, "task".into(), vec![], &Endpoint::default());
            let mut made = 0;
            for turn in 0..30 {
                if rng.u8(..5) == 0 {
                    conversation.push(Message::User("try again".into()));
                }
                for message in exchange(&mut rng, turn) {
                    made +=
                        if let Message::Results(results) = &message { results.len() } else { 0 };
                    conversation.push(message);
                }
                conversation.push(Message::Status(format!("turn {turn}")));
                if conversation.ceiling() > cap as u64 {
                    assert!(conversation.compress(cap, usize::MAX).is_some(), "seed {seed}");
                }
                assert!(conversation.ceiling() <= cap as u64, "seed {seed}");
                let status = Message::Status(format!("turn {turn}"));
                assert_eq!(conversation.messages.last(), Some(&status));
                assert_eq!(conversation.messages[0], Message::User("task".into()));
                let mut shown = 0;
                for (i, message) in conversation.messages.iter().enumerate() {
                    match (message, conversation.messages.get(i + 1)) {
                        (Message::Assistant(reply), Some(Message::Results(results))) => {
                            assert!(
                                reply
                                    .calls
                                    .iter()
                                    .map(|c| &c.id)
                                    .eq(results.iter().map(|r| &r.call_id))
                            );
                            shown += results.len();
                        }
                        (Message::Assistant(_), _) | (_, Some(Message::Results(_))) => {
                            panic!("seed {seed}: a broken pair")
                        }
                        _ => {}
                    }
                }
                assert_eq!(
                    shown + conversation.folded.len(),
                    made,
                    "seed {seed}: a call was dropped"
                );
            }
        }
    }
}
