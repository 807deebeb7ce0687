//! What goes into one request, given what the table says of its model and what its server has
//! refused. Each protocol only spells it.

use std::sync::Arc;

use alc_ir::{Effort, ToolProtocol};
use alc_ports::ModelRequest;
use alc_stdlib::catalog::{self, Listing, Protocol, Trait};

use crate::constraint::is_fully_typed;
use crate::dialect::Dialect;
use crate::keywords::Keywords;
use crate::offer::Offer;
use crate::schema::{Adapted, Demands, Schemas};

/// On Chat Completions.
const MOST_TOOLS: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Reply,
    Count,
}

pub(crate) struct Wire<'a> {
    pub(crate) request: &'a ModelRequest<'a>,
    pub(crate) purpose: Purpose,
    /// Marks what this model wants back.
    pub(crate) origin: &'a str,
    pub(crate) dialect: Dialect,
    pub(crate) listing: Option<Listing>,
    pub(crate) offer: Offer<'a>,
    /// What the server is to hold the answer to.
    pub(crate) answer_schema: Option<Arc<Adapted>>,
    pub(crate) effort: Option<Effort>,
    /// Whether to mark where OpenAI's cache is written and read.
    pub(crate) marks_breakpoints: bool,
}

impl<'a> Wire<'a> {
    pub(crate) fn new(
        request: &'a ModelRequest<'a>,
        (protocol, origin): (Protocol, &'a str),
        purpose: Purpose,
        dialect: Dialect,
        schemas: &Schemas,
    ) -> serde_json::Result<Wire<'a>> {
        let (endpoint, listing) = (request.endpoint, Listing::of(request.endpoint));
        let has = |wanted| listing.is_some_and(|listing| listing.has(wanted));
        let is_messages = protocol == Protocol::Messages;
        // A model that is newer than the table does what the newest in it do.
        let is_unlisted_at_home = listing.is_none()
            && matches!(endpoint.provider.as_str(), "openai" | "anthropic")
            && catalog::is_at_home(endpoint);
        let closed = (has(Trait::Strict) || is_unlisted_at_home) && !dialect.no_schemas;
        let plain_names = is_messages || endpoint.name.contains("claude");

        let keywords = match protocol {
            Protocol::Ollama => Keywords::Grammar,
            _ if plain_names => Keywords::Anthropic,
            _ if endpoint.name.contains("gemini") => Keywords::Gemini,
            _ if closed || is_openais(request) => Keywords::OpenAi,
            _ if listing.is_none() => Keywords::Grammar,
            _ => Keywords::All,
        };

        // Anthropic enforces only a few tools' schemas, and so is asked for none.
        let of_tools = if protocol == Protocol::Ollama { Keywords::None } else { keywords };
        let demands = Demands { closed: closed && !is_messages, plain_names, keywords: of_tools };
        let most = if protocol == Protocol::Chat { MOST_TOOLS } else { usize::MAX };
        let offer = Offer::new(request.tools, most, demands, schemas)?;

        let wanted = request.output_schema.filter(|it| !dialect.no_schemas && is_fully_typed(it));
        let adapted = wanted
            .map(|it| schemas.adapt(it, Demands { closed, plain_names: false, keywords }, false));
        let may_write_calls = request.tuning.tool_protocol == Some(ToolProtocol::Both);
        let answer_schema = adapted.transpose()?.filter(|schema| match request.tools {
            _ if schema.is_recursive && !keywords.takes_recursion() => false,
            [] if !is_messages => schema.is_object || takes_any_schema(request),
            [] => schema.is_strict,
            // Any other server's grammar would rule out tool calls.
            _ => schema.is_strict && !may_write_calls,
        });

        let must_not_reason = protocol == Protocol::Chat
            && !request.tools.is_empty()
            && has(Trait::ChatToolsWithoutReasoning)
            && listing
                .is_some_and(|it| it.has(Trait::Reasons) && !it.reasons_at(Some(Effort::None)));
        let effort = request.tuning.reasoning.or(must_not_reason.then_some(Effort::None));
        let effort = effort.filter(|_| !dialect.no_effort).and_then(|effort| {
            listing.map_or(Some(effort), |listing| listing.nearest_effort(effort))
        });
        // A mark turns a message's text into a list of parts, which not every gateway of Chat
        // Completions takes. OpenAI marks the end of each request itself.
        let is_a_gateway = protocol == Protocol::Chat && !is_openais(request);
        let marks_breakpoints = has(Trait::Breakpoints) && !dialect.no_breakpoints && !is_a_gateway;
        Ok(Wire {
            request,
            purpose,
            origin,
            dialect,
            listing,
            offer,
            answer_schema,
            effort,
            marks_breakpoints,
        })
    }

    pub(crate) fn has(&self, wanted: Trait) -> bool {
        self.listing.is_some_and(|listing| listing.has(wanted))
    }

    pub(crate) fn provider(&self) -> &str {
        &self.request.endpoint.provider
    }

    /// The temperature and `top_p`, as far as the model takes them.
    pub(crate) fn sampling(&self) -> [Option<f64>; 2] {
        let tuning = self.request.tuning;
        if self.dialect.no_sampling
            || self.listing.is_some_and(|it| !it.takes_sampling(self.effort))
        {
            return [None; 2];
        }
        let is_crowded = tuning.temperature.is_some() && self.has(Trait::OneSampling);
        [tuning.temperature, tuning.top_p.filter(|_| !is_crowded)]
    }
}

/// Whether the server is OpenAI's own, at home or on Azure.
pub(crate) fn is_openais(request: &ModelRequest<'_>) -> bool {
    let endpoint = request.endpoint;
    endpoint.provider == "azure" || (endpoint.provider == "openai" && catalog::is_at_home(endpoint))
}

/// Whether its server holds a reply to a schema whatever is at the root. OpenAI wants an object.
pub(crate) fn takes_any_schema(request: &ModelRequest<'_>) -> bool {
    let protocol = catalog::protocol(request.endpoint);
    !is_openais(request)
        && matches!(protocol, Some(Protocol::Chat | Protocol::Responses | Protocol::Ollama))
}
