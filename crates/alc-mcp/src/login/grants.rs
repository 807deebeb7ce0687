//! The ways to get a token without a person.

use std::time::Duration;

use alc_ports::Failure;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use oauth2::http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use oauth2::url::form_urlencoded::{Serializer, byte_serialize};
use oauth2::{ClientSecret, HttpRequest, http};
use rmcp::transport::auth::enterprise::{
    EmaAuthorizationServer, EmaClientAuthentication, EmaExchangeRequest,
};
use rmcp::transport::auth::{AuthorizationMetadata, OAuthHttpRedirectPolicy};
use serde_json::Value as Json;

use super::file::{Client, Grant, Login, Token};
use super::network::{Network, explain};
use super::{assertion, denied};

pub(super) async fn fetch(login: &Login, network: &Network) -> Result<Token, Failure> {
    match &login.grant {
        Grant::Browser => {
            let refresh = login.token.refresh.as_deref().ok_or_else(|| denied("it has expired"))?;
            let form = [("grant_type", "refresh_token"), ("refresh_token", refresh)];
            let mut token = request_token(login, &form, network).await?;
            token.refresh.get_or_insert_with(|| refresh.to_owned());
            Ok(token)
        }
        Grant::Client => {
            let form = [("grant_type", "client_credentials"), ("scope", &login.scopes.join(" "))];
            request_token(login, &form, network).await
        }
        Grant::Identity { issuer, client, id_token } => {
            exchange(login, issuer, client, id_token, network).await
        }
    }
}

/// HTTP Basic is the default of OAuth.
fn wants_secret_in_body(server: &AuthorizationMetadata) -> bool {
    let methods = server.additional_fields.get("token_endpoint_auth_methods_supported");
    let has =
        |name: &str| methods.and_then(Json::as_array).is_some_and(|it| it.contains(&name.into()));
    has("client_secret_post") && !has("client_secret_basic")
}

fn issuer_of(server: &AuthorizationMetadata) -> &str {
    server.issuer.as_deref().unwrap_or(&server.token_endpoint)
}

fn token_request(login: &Login, fields: &[(&str, &str)]) -> Result<HttpRequest, Failure> {
    let Login { server, client, resource, .. } = login;
    let mut form = Serializer::new(String::new());
    form.extend_pairs(fields.iter().filter(|it| !it.1.is_empty()))
        .append_pair("resource", resource);
    let mut request = http::Request::post(&server.token_endpoint)
        .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
        .header(ACCEPT, "application/json");
    match (&client.private_key, &client.secret) {
        (Some(key), _) => {
            let kind = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";
            let signed = assertion::sign(key, &client.id, issuer_of(server))?;
            form.append_pair("client_assertion_type", kind)
                .append_pair("client_assertion", &signed);
        }
        (None, Some(secret)) if !wants_secret_in_body(server) => {
            let pair =
                [&client.id, secret].map(|it| String::from_iter(byte_serialize(it.as_bytes())));
            request =
                request.header(AUTHORIZATION, format!("Basic {}", STANDARD.encode(pair.join(":"))));
        }
        (None, secret) => {
            form.append_pair("client_id", &client.id);
            form.extend_pairs(secret.iter().map(|secret| ("client_secret", secret)));
        }
    }
    request.body(form.finish().into_bytes()).map_err(explain)
}

async fn request_token(
    login: &Login,
    fields: &[(&str, &str)],
    network: &Network,
) -> Result<Token, Failure> {
    let response = network.send(token_request(login, fields)?, OAuthHttpRedirectPolicy::Stop).await;
    let response = response.map_err(denied)?;
    let said: Json = serde_json::from_slice(response.body()).unwrap_or_default();
    let text = |name| said.get(name).and_then(Json::as_str).filter(|it| !it.is_empty());
    let Some(access) = text("access_token").filter(|_| response.status().is_success()) else {
        let why = ["error", "error_description"].into_iter().filter_map(text);
        let why = String::from_iter(why.map(|it| format!(": {it:.200}")));
        return Err(denied(format!("no token was given, with HTTP {}{why}", response.status())));
    };
    // Some servers give it as a string.
    let life = said["expires_in"].as_u64().or_else(|| text("expires_in")?.parse().ok());
    Ok(Token::new(access, text("refresh_token").map(str::to_owned), life.map(Duration::from_secs)))
}

fn party(server: &AuthorizationMetadata, client: &Client) -> EmaAuthorizationServer {
    let authentication = match client.secret.clone().map(ClientSecret::new) {
        Some(secret) if wants_secret_in_body(server) => {
            EmaClientAuthentication::ClientSecretPost(secret)
        }
        Some(secret) => EmaClientAuthentication::ClientSecretBasic(secret),
        None => EmaClientAuthentication::None,
    };
    EmaAuthorizationServer::new(issuer_of(server), &server.token_endpoint, &client.id)
        .with_client_authentication(authentication)
}

/// The identity provider turns the ID token into a grant, and the authorization server takes that.
async fn exchange(
    login: &Login,
    issuer: &str,
    client: &Client,
    id_token: &str,
    network: &Network,
) -> Result<Token, Failure> {
    let issuer = issuer.trim_end_matches('/');
    let to_provider = Network::around(&issuer.parse().map_err(explain)?).await;
    let provider =
        to_provider.metadata(&format!("{issuer}/.well-known/openid-configuration")).await?;
    let provider = provider.filter(|it| issuer_of(it).trim_end_matches('/') == issuer);
    let provider = provider.ok_or_else(|| denied(format!("{issuer} is no OpenID provider")))?;
    let parties = (party(&provider, client), party(&login.server, &login.client));
    let exchange =
        EmaExchangeRequest::new_with_id_token(parties.0, parties.1, &login.resource, id_token);
    let given = exchange.with_scopes(&login.scopes).exchange(&to_provider, network).await;
    given.map(|it| Token::new(it.access_token.secret(), None, it.expires_in)).map_err(explain)
}
