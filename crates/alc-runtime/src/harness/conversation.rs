//! An agent's history: it only grows, until it must be compressed to fit the request cap.

use std::collections::BTreeMap;

use super::prompt::Prefix;
use crate::machine::short_hash;
use crate::ports::{Attachment, Message, Reply, ToolResult};

/// What a chat template adds around a message, a call or a result, in tokens at most.
const FRAMING: usize = 16;
/// What a vendor, or the text protocol, adds to a request that has tools.
const TOOL_PREAMBLE: usize = 700;
/// The least of a result that is worth sending.
const SMALLEST_RESULT: usize = 256;

pub(super) struct Conversation {
    pub(super) prefix: Prefix,
    /// Memory and a session's earlier runs.
    pub(super) earlier: Vec<Message>,
    /// Those of the task.
    pub(super) attachments: Vec<Attachment>,
    pub(super) messages: Vec<Message>,
    /// A model's summary of the folded turns.
    pub(super) summary: Option<String>,
    /// Of all that comes before the task, and then with the messages. A token is at least a byte.
    prefix_bytes: usize,
    bytes: usize,
    /// The vendor's last count of a request, and what `bytes` was for it.
    counted: Option<(u64, usize)>,
    /// The calls that compression took out: each tool, and a line about the call.
    folded: Vec<(String, String)>,
    /// Of everything so far. It is a chain, so a turn hashes only what it adds.
    hash: String,
}

fn attached(attachments: &[Attachment]) -> usize {
    attachments.iter().map(|file| file.tokens as usize).sum()
}

pub(super) fn weight(message: &Message) -> usize {
    FRAMING
        + match message {
            Message::User(text) => text.len(),
            Message::Assistant(reply) => {
                let calls = reply
                    .calls
                    .iter()
                    .map(|c| FRAMING + c.id.len() + c.name.len() + c.arguments.len());
                reply.text.len()
                    + reply.opaque.as_ref().map_or(0, |opaque| opaque.data.len())
                    + calls.sum::<usize>()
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
pub(super) fn cut(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let keep = limit.saturating_sub(48) / 2;
    let (head, tail) = (text.floor_char_boundary(keep), text.ceil_char_boundary(text.len() - keep));
    format!("{}\n[… {} bytes cut here …]\n{}", &text[..head], tail - head, &text[tail..])
}

impl Conversation {
    pub(super) fn new(prefix: Prefix, task: String, attachments: Vec<Attachment>) -> Conversation {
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
            folded: Vec::new(),
            hash,
        };
        conversation.push(Message::User(task));
        conversation
    }

    pub(super) fn push(&mut self, message: Message) {
        self.bytes += weight(&message);
        self.hash = short_hash(self.hash.clone() + &json(&message));
        self.messages.push(message);
    }

    pub(super) fn add_earlier(&mut self, messages: impl IntoIterator<Item = Message>) {
        for message in messages {
            self.prefix_bytes += weight(&message);
            self.bytes += weight(&message);
            self.hash = short_hash(self.hash.clone() + &json(&message));
            self.earlier.push(message);
        }
    }

    /// What `cap` leaves after the task and all before it.
    pub(super) fn room(&self, cap: usize) -> usize {
        cap.saturating_sub(self.prefix_bytes + weight(&self.messages[0]))
    }

    /// How many turns with calls it holds word for word.
    pub(super) fn exchanges(&self) -> usize {
        self.messages.iter().filter(|message| matches!(message, Message::Results(_))).count()
    }

    pub(super) fn hash(&self) -> &str {
        &self.hash
    }

    /// The vendor has counted the request as it stands. `None` forgets the count, as another
    /// model counts differently.
    pub(super) fn set_count(&mut self, tokens: Option<u64>) {
        self.counted = tokens.map(|tokens| (tokens, self.bytes));
    }

    /// The most tokens that the next request can be.
    pub(super) fn size(&self, status: Option<&str>) -> u64 {
        let (tokens, bytes) = self.counted.unwrap_or((0, 0));
        tokens.saturating_add(
            (self.bytes - bytes + status.map_or(0, |text| FRAMING + text.len())) as u64,
        )
    }

    /// Shrinks the history to half of the room that `cap` leaves, so that it need not happen
    /// again soon. The task stays. Older calls become a line each, and a call that stays keeps
    /// its result. At most `window` turns stay. Gives what went, or `None` if it is no smaller.
    pub(super) fn compress(&mut self, cap: usize, window: usize) -> Option<Vec<Message>> {
        let before = self.bytes;
        let room = self.room(cap) / 2;
        let mut rest = self.messages.split_off(1);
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
        self.messages.append(&mut recent);
        self.measure();
        (self.bytes < before || window < usize::MAX).then_some(rest)
    }

    /// Follows [`Conversation::compress`], whose digest it joins.
    pub(super) fn set_summary(&mut self, summary: String, cap: usize) {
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
fn shrink(messages: &mut [Message], room: usize) -> bool {
    let total: usize = messages.iter().map(weight).sum();
    let mut texts: Vec<&mut String> = Vec::new();
    for message in messages {
        match message {
            Message::Results(results) => {
                texts.extend(results.iter_mut().map(|result| &mut result.text))
            }
            Message::User(text) => texts.push(text),
            Message::Assistant(_) => {}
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
    use crate::ports::ToolCall;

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
            let mut conversation = Conversation::new(prefix, "task".into(), vec![]);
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
                if conversation.size(None) > cap as u64 {
                    assert!(conversation.compress(cap, usize::MAX).is_some(), "seed {seed}");
                }
                assert!(conversation.size(None) <= cap as u64, "seed {seed}");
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
