//! Hands each question that a server sends to the call that it is about.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rmcp::model::{
    CancelledNotificationParam, ClientCapabilities, ClientConfig, ElicitRequestParams,
    ElicitResult, ElicitationCapability, FormElicitationCapability, Implementation,
    ProtocolVersion, RequestId, UrlElicitationCapability,
};
use rmcp::service::{InboundStreamOrigin, RequestContext};
use rmcp::{ClientHandler, ErrorData, Peer, RoleClient};
use tokio::sync::{mpsc, oneshot};

/// How long a server may go on with a call that was given up, and so ask about it.
const AFTERMATH: Duration = Duration::from_secs(120);

pub(crate) type Asked = (ElicitRequestParams, oneshot::Sender<ElicitResult>);

struct Entry {
    /// It is known once the call has been sent.
    id: Option<RequestId>,
    questions: mpsc::Sender<Asked>,
}

/// The calls that one server may be working on.
#[derive(Clone, Default)]
pub(crate) struct Inbox(Arc<Mutex<Vec<Entry>>>);

/// A call's place in an [`Inbox`]. Dropping it before [`Seat::finish`] cancels the call.
pub(crate) struct Seat {
    inbox: Inbox,
    own: mpsc::Sender<Asked>,
    pub(crate) questions: mpsc::Receiver<Asked>,
    unfinished: Option<(Peer<RoleClient>, RequestId)>,
}

impl Inbox {
    fn entries(&self) -> MutexGuard<'_, Vec<Entry>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn seat(&self) -> Seat {
        let (own, questions) = mpsc::channel(1);
        self.entries().push(Entry { id: None, questions: own.clone() });
        Seat { inbox: self.clone(), own, questions, unfinished: None }
    }

    fn remove(&self, questions: &mpsc::Sender<Asked>) {
        self.entries().retain(|entry| !entry.questions.same_channel(questions));
    }

    /// A question does not name its call. To guess could show it to another customer.
    fn addressee(&self, origin: Option<&InboundStreamOrigin>) -> Option<mpsc::Sender<Asked>> {
        let entries = self.entries();
        let entry = match (origin, entries.as_slice()) {
            (Some(InboundStreamOrigin::OutboundRequest(id)), all) => {
                all.iter().find(|entry| entry.id.as_ref() == Some(id))
            }
            (_, [only]) => Some(only),
            _ => None,
        };
        entry.map(|entry| entry.questions.clone())
    }
}

impl Seat {
    pub(crate) fn sent(&mut self, peer: &Peer<RoleClient>, id: &RequestId) {
        let mut entries = self.inbox.entries();
        let own = entries.iter_mut().filter(|entry| entry.questions.same_channel(&self.own));
        own.for_each(|entry| entry.id = Some(id.clone()));
        self.unfinished = Some((peer.clone(), id.clone()));
    }

    pub(crate) fn finish(&mut self) {
        self.unfinished = None;
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let (Some((peer, id)), Ok(runtime)) =
            (self.unfinished.take(), tokio::runtime::Handle::try_current())
        else {
            return self.inbox.remove(&self.own);
        };
        let (inbox, own) = (self.inbox.clone(), self.own.clone());
        runtime.spawn(async move {
            peer.notify_cancelled(CancelledNotificationParam::new(Some(id), None)).await.ok();
            drop(peer);
            tokio::time::sleep(AFTERMATH).await;
            inbox.remove(&own);
        });
    }
}

impl ClientHandler for Inbox {
    /// A server may ask for a person, and not for a model or a folder.
    fn get_info(&self) -> ClientConfig {
        let mut capabilities = ClientCapabilities::default();
        let forms = ElicitationCapability::new().with_form(FormElicitationCapability::new());
        capabilities.elicitation = Some(forms.with_url(UrlElicitationCapability::new()));
        ClientConfig::new(capabilities, Implementation::new("alc", env!("CARGO_PKG_VERSION")))
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }

    async fn create_elicitation(
        &self,
        params: ElicitRequestParams,
        context: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        let refusal = |why: &'static str| ErrorData::invalid_request(why, None);
        let call = self.addressee(context.extensions.get());
        let call =
            call.ok_or_else(|| refusal("alc cannot tell which call this question is about"))?;
        let (answer, answered) = oneshot::channel();
        let asking = async {
            call.send((params, answer)).await.ok()?;
            answered.await.ok()
        };
        let answered = context.ct.run_until_cancelled(asking).await.flatten();
        answered.ok_or_else(|| refusal("nobody answered"))
    }
}
