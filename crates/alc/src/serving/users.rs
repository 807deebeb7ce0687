//! Who may call `alc serve`, and as whom.

use alc_engine::Error;
use alc_host::{Gateway, Users};

use crate::running::pair;

#[derive(clap::Args, Debug)]
#[command(next_help_heading = "Users")]
pub(super) struct UserFlags {
    /// Take callers' own tokens, signed by one of these keys; a token's subject is the user
    #[arg(long, value_name = "URL_OR_FILE", requires_all = ["issuer", "audience"])]
    jwks: Option<String>,
    /// What a token's `iss` must be
    #[arg(long, value_name = "ISS", requires = "jwks")]
    issuer: Option<String>,
    /// What a token's `aud` must be, or hold
    #[arg(long, value_name = "AUD", requires = "jwks")]
    audience: Option<String>,
    /// Fill a field of the deps from a claim, as in customer=sub; it may be repeated
    #[arg(long = "claim", value_name = "FIELD=CLAIM", value_parser = pair)]
    claims: Vec<(String, String)>,
    /// A token whose claim is or lists this value is an operator's; it may be repeated
    #[arg(long = "operator", value_name = "CLAIM=VALUE", value_parser = pair, requires = "jwks")]
    operators: Vec<(String, String)>,
    /// Fill a secret field of the deps with the user's own token
    #[arg(long, value_name = "FIELD", requires = "jwks")]
    token_dep: Option<String>,
    /// Let the pages of this origin call, as in https://shop.example; it may be repeated
    #[arg(long, value_name = "ORIGIN")]
    allow_origin: Vec<String>,
}

impl UserFlags {
    pub(super) fn apply(&self, gateway: Gateway) -> Result<Gateway, Error> {
        let mut users = self.jwks.iter().fold(Users::new(), Users::jwks);
        users = self.issuer.iter().fold(users, Users::issuer);
        users = self.audience.iter().fold(users, Users::audience);
        users = self.token_dep.iter().fold(users, Users::token_dep);
        users = self.claims.iter().fold(users, |it, (field, claim)| it.claim(field, claim));
        users = self.operators.iter().fold(users, |it, (claim, value)| it.operator(claim, value));
        self.allow_origin.iter().try_fold(gateway.users(users), |it, name| it.allow_origin(name))
    }
}
