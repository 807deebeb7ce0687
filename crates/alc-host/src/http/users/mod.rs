//! Who a caller is: the user or the operator that a signed token names, or the user that a trusted
//! back end names.

mod keys;
mod token;

use alc_engine::{Code, Error, Value};

use crate::{Agent, Service};
use keys::Keys;

/// How a gateway knows its users. With none of it, a caller with the run token may still name one.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Users {
    jwks: Option<String>,
    issuer: Option<String>,
    audience: Option<String>,
    claims: Vec<(String, String)>,
    operators: Vec<(String, String)>,
    token_dep: Option<String>,
}

impl Users {
    pub fn new() -> Users {
        Users::default()
    }

    /// Takes tokens that one of these keys has signed: the URL or the file of a JSON Web Key Set.
    /// It needs [`Users::issuer`] and [`Users::audience`].
    pub fn jwks(self, url_or_file: impl Into<String>) -> Users {
        Users { jwks: Some(url_or_file.into()), ..self }
    }

    /// What a token's `iss` must be.
    pub fn issuer(self, issuer: impl Into<String>) -> Users {
        Users { issuer: Some(issuer.into()), ..self }
    }

    /// What a token's `aud` must be, or hold.
    pub fn audience(self, audience: impl Into<String>) -> Users {
        Users { audience: Some(audience.into()), ..self }
    }

    /// Fills a field of the deps from a claim. No user's request can set that field.
    pub fn claim(mut self, field: impl Into<String>, claim: impl Into<String>) -> Users {
        self.claims.push((field.into(), claim.into()));
        self
    }

    /// A token whose claim is this value, or lists it, is an operator's.
    pub fn operator(mut self, claim: impl Into<String>, value: impl Into<String>) -> Users {
        self.operators.push((claim.into(), value.into()));
        self
    }

    /// Fills a secret field of the deps with the user's own token.
    pub fn token_dep(self, field: impl Into<String>) -> Users {
        Users { token_dep: Some(field.into()), ..self }
    }

    fn check(&self, agents: &[Agent]) -> Result<(), String> {
        let given = [&self.jwks, &self.issuer, &self.audience];
        let count = given.iter().filter(|it| it.as_ref().is_some_and(|it| !it.is_empty())).count();
        let needs_tokens = given.iter().any(|it| it.is_some())
            || self.token_dep.is_some()
            || !self.operators.is_empty()
            || self.claims.iter().any(|(_, claim)| claim != "sub");
        if needs_tokens && count < given.len() {
            return Err("signed tokens need all three of a JWKS, an issuer and an audience".into());
        }
        let mut pairs = self.claims.iter().chain(&self.operators);
        if pairs.any(|(name, value)| name.is_empty() || value.is_empty()) {
            return Err("a claim's name, its field and its value cannot be empty".into());
        }
        let fields = Vec::from_iter(self.fixed_fields());
        for (index, field) in fields.iter().enumerate() {
            let having = || agents.iter().filter(|it| it.entry().deps.field(field).is_some());
            let is_stored = |it: &Agent| !it.program().secret_deps.contains(field);
            if having().next().is_none() {
                return Err(format!("nothing that is served has a dep `{field}` to fill"));
            } else if fields[..index].contains(field) {
                return Err(format!("the dep `{field}` is filled twice"));
            } else if self.token_dep.as_ref() == Some(field) && having().any(is_stored) {
                return Err(format!("a run would store the token: give `{field}` `:secret #t`"));
            }
        }
        Ok(())
    }

    fn fixed_fields(&self) -> impl Iterator<Item = &String> {
        self.claims.iter().map(|(field, _)| field).chain(&self.token_dep)
    }
}

/// A claim's own name may hold dots, as a URL does. Otherwise they lead into an object.
fn claim<'a>(claims: &'a Value, name: &str) -> Option<&'a Value> {
    claims.get(name).or_else(|| name.split('.').try_fold(claims, |within, part| within.get(part)))
}

fn has(claims: &Value, name: &str, wanted: &str) -> bool {
    match claim(claims, name) {
        Some(Value::Str(scopes)) if matches!(name, "scope" | "scp") => {
            scopes.split(' ').any(|scope| scope == wanted)
        }
        Some(Value::List(items)) => items.iter().any(|item| item.to_text() == wanted),
        Some(value) => !value.is_null() && value.to_text() == wanted,
        None => false,
    }
}

#[derive(Default)]
pub(super) struct Identities {
    users: Users,
    keys: Option<std::sync::Arc<Keys>>,
}

impl Identities {
    /// It reads the keys, so that a mistake shows when the server starts.
    pub(super) async fn open(users: Users, agents: &[Agent]) -> Result<Identities, Error> {
        users.check(agents).map_err(|message| Error::new(Code::Usage, message))?;
        let keys = match &users.jwks {
            Some(source) => Some(Keys::open(source).await?.into()),
            None => None,
        };
        Ok(Identities { users, keys })
    }

    pub(super) fn takes_tokens(&self) -> bool {
        self.keys.is_some()
    }

    pub(super) fn has_operators(&self) -> bool {
        !self.users.operators.is_empty()
    }

    /// The stored deps that a user with a token chooses.
    pub(super) fn open_deps(&self, agents: &[Agent]) -> Vec<String> {
        let of_agent = |agent: &Agent| {
            let names = agent.entry().deps.fields().iter().map(|field| field.name.clone());
            Vec::from_iter(names.filter(|name| !agent.program().secret_deps.contains(name)))
        };
        let names = agents.iter().filter(|_| self.takes_tokens()).flat_map(of_agent);
        let open = names.filter(|name| self.users.fixed_fields().all(|fixed| fixed != name));
        Vec::from_iter(std::collections::BTreeSet::from_iter(open))
    }

    /// The service as the token's subject has it. `None` if this gateway takes no signed tokens.
    pub(super) async fn of_token(
        &self,
        service: &Service,
        bearer: &str,
    ) -> Result<Option<Service>, Error> {
        let (Some(keys), Users { issuer: Some(issuer), audience: Some(audience), .. }) =
            (&self.keys, &self.users)
        else {
            return Ok(None);
        };
        let refused = |why| Error::new(Code::Unauthorized, format!("the token is refused: {why}"));
        let claims = token::verify(bearer, keys, issuer, audience).await.map_err(refused)?;
        let subject = claims.get("sub").and_then(Value::as_str).unwrap_or_default();
        alc_engine::check_user(subject).map_err(|_| refused("its `sub` is no user's name"))?;
        if self.users.operators.iter().any(|(name, value)| has(&claims, name, value)) {
            return Ok(Some(service.signed_in_as(subject)));
        }
        let filled = self.users.claims.iter().map(|(field, name)| {
            (field.clone(), claim(&claims, name).cloned().unwrap_or_default())
        });
        let own = self.users.token_dep.iter().map(|field| (field.clone(), bearer.into()));
        Ok(Some(service.for_user(subject)?.fixing_deps(filled.chain(own))))
    }

    /// A name is a subject and nothing else, so whoever gives it may set the other deps.
    pub(super) fn named(&self, service: &Service, name: &str) -> Result<Service, Error> {
        let named = match service.is_for_clients() {
            _ if service.user().is_some() => return service.on_behalf_of(name),
            true => service.for_user(name)?,
            false => service.on_behalf_of(name)?,
        };
        let fields = self.users.claims.iter().filter(|(_, claim)| claim == "sub");
        Ok(named.fixing_deps(fields.map(|(field, _)| (field.clone(), name.into()))))
    }
}
