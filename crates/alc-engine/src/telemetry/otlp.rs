//! The few protobuf messages of OTLP's traces. The numbers are the fields of `opentelemetry.proto`.

use std::collections::BTreeMap;

#[derive(Default)]
struct Message(Vec<u8>);

impl Message {
    fn varint(mut self, mut number: u64) -> Message {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
        self
    }

    fn number(self, field: u64, number: u64) -> Message {
        self.varint(field << 3).varint(number)
    }

    fn fixed64(self, field: u64, bits: u64) -> Message {
        self.varint(field << 3 | 1).raw(&bits.to_le_bytes())
    }

    fn bytes(self, field: u64, bytes: impl AsRef<[u8]>) -> Message {
        self.varint(field << 3 | 2).varint(bytes.as_ref().len() as u64).raw(bytes.as_ref())
    }

    fn raw(mut self, bytes: &[u8]) -> Message {
        self.0.extend_from_slice(bytes);
        self
    }

    fn attribute(self, field: u64, key: &str, value: &Attribute) -> Message {
        let text = |text: &str| Message::default().bytes(1, text).0;
        let value = match value {
            Attribute::Text(only) => text(only),
            Attribute::Count(count) => Message::default().number(3, *count).0,
            Attribute::Number(number) => Message::default().fixed64(4, number.to_bits()).0,
            Attribute::ListOfOne(only) => {
                Message::default().bytes(5, Message::default().bytes(1, text(only)).0).0
            }
        };
        self.bytes(field, Message::default().bytes(1, key).bytes(2, value).0)
    }
}

pub(super) enum Attribute {
    Text(String),
    Count(u64),
    Number(f64),
    ListOfOne(&'static str),
}

#[derive(Default)]
pub(super) struct Span {
    pub(super) trace_id: [u8; 16],
    pub(super) id: [u8; 8],
    pub(super) parent_id: Option<[u8; 8]>,
    pub(super) name: String,
    pub(super) is_client: bool,
    pub(super) start_millis: u64,
    pub(super) end_millis: u64,
    pub(super) attributes: Vec<(&'static str, Attribute)>,
    pub(super) error: Option<String>,
}

impl Span {
    /// As one of the `spans` of a `ScopeSpans`, so that any number can be joined.
    pub(super) fn encode(&self) -> Vec<u8> {
        const INTERNAL: u64 = 1;
        const CLIENT: u64 = 3;
        const ERROR: u64 = 2;
        let mut span = Message::default().bytes(1, self.trace_id).bytes(2, self.id);
        span = self.parent_id.iter().fold(span, |span, id| span.bytes(4, id));
        span = span
            .bytes(5, &self.name)
            .number(6, if self.is_client { CLIENT } else { INTERNAL })
            .fixed64(7, self.start_millis.saturating_mul(1_000_000))
            .fixed64(8, self.end_millis.saturating_mul(1_000_000));
        span = self.attributes.iter().fold(span, |span, (key, it)| span.attribute(9, key, it));
        if let Some(error) = &self.error {
            span = span.bytes(15, Message::default().bytes(2, error).number(3, ERROR).0);
        }
        Message::default().bytes(2, span.0).0
    }
}

/// An `ExportTraceServiceRequest`.
pub(super) fn request(resource: &BTreeMap<String, String>, spans: &[u8]) -> Vec<u8> {
    let resource = resource.iter().fold(Message::default(), |resource, (key, value)| {
        resource.attribute(1, key, &Attribute::Text(value.clone()))
    });
    let scope = Message::default().bytes(1, "alc").bytes(2, env!("CARGO_PKG_VERSION"));
    let scoped = Message::default().bytes(1, scope.0).raw(spans);
    Message::default().bytes(1, Message::default().bytes(1, resource.0).bytes(2, scoped.0).0).0
}
