//! The built-in handler for etcd, through its JSON gateway.

use std::time::Duration;

use anyhow::{Context, bail};
use async_trait::async_trait;
use http::{Request, header};
use serde::Deserialize;
use serde_json::{Value, json};

use super::handler::{Engine, Handler};

const STATUS: &str = "/v3/maintenance/status";

pub(super) struct Etcd {
    engine: Engine,
    /// The token is reused, because etcd checks a password with a deliberately slow hash.
    token: Option<String>,
}

/// The gateway writes 64-bit numbers as strings, and leaves out zero and false.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    header: Header,
    leader: Option<String>,
    #[serde(default)]
    is_learner: bool,
}

#[derive(Deserialize)]
struct Header {
    member_id: String,
}

impl Status {
    fn role(&self) -> &'static str {
        match self.leader.as_deref() {
            None | Some("0") => "",
            Some(leader) if leader == self.header.member_id => "leader",
            Some(_) if self.is_learner => "learner",
            Some(_) => "follower",
        }
    }
}

impl Etcd {
    pub(super) fn new(engine: Engine) -> Self {
        Self { engine, token: None }
    }

    /// Posts a request, and returns the reply or etcd's reason for refusing it.
    async fn call(&self, path: &str, body: Value) -> anyhow::Result<Result<Value, String>> {
        let mut request = Request::post(path);
        if let Some(token) = &self.token {
            request = request.header(header::AUTHORIZATION, token);
        }
        let (address, stream) = self.engine.connect().await?;
        let (status, reply) = quorate_core::http::send_on(stream, address, request, body.to_string()).await?;
        let reply: Value =
            serde_json::from_slice(&reply).with_context(|| format!("etcd answered {status}, not in JSON"))?;
        Ok(if status.is_success() { Ok(reply) } else { Err(reply["message"].as_str().unwrap_or_default().to_owned()) })
    }
}

#[async_trait]
impl Handler for Etcd {
    async fn role(&mut self, _: Duration) -> anyhow::Result<String> {
        let mut reply = self.call(STATUS, json!({})).await?;
        // A login needs a leader, so the agent logs in only when etcd has refused a request.
        if let (Err(_), Some(credential)) = (&reply, &self.engine.credential) {
            self.token = None;
            let account = json!({"name": credential.username, "password": credential.password});
            match self.call("/v3/auth/authenticate", account).await? {
                Ok(session) => self.token = session["token"].as_str().map(str::to_owned),
                Err(reason) => bail!("etcd refused the credential: {reason}"),
            }
            reply = self.call(STATUS, json!({})).await?;
        }
        match reply {
            Ok(status) => Ok(Status::deserialize(status).context("etcd's status is malformed")?.role().to_owned()),
            Err(reason) => bail!("etcd refused to give its status: {reason}"),
        }
    }

    fn is_cheap(&self) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use axum::{Json, Router, http::HeaderMap, http::StatusCode, routing::post};
    use rstest::rstest;

    use super::*;
    use crate::agent::{handler::Credential, listen, loopback};

    #[rstest]
    #[case(json!({}), "")]
    #[case(json!({"leader": "0", "isLearner": true}), "")]
    #[case(json!({"leader": "18446744073709551615"}), "leader")]
    #[case(json!({"leader": "18446744073709551614"}), "follower")]
    #[case(json!({"leader": "7", "isLearner": true}), "learner")]
    fn roles(#[case] mut status: Value, #[case] expected: &str) {
        status["header"] = json!({"member_id": "18446744073709551615"});
        assert_eq!(Status::deserialize(status).unwrap().role(), expected);
    }

    #[rstest]
    #[case::right_password(Some("secret"), Ok("leader"))]
    #[case::wrong_password(Some("guess"), Err("etcd refused the credential: authentication failed"))]
    #[case::no_credential(None, Err("etcd refused to give its status: user name is empty"))]
    #[tokio::test]
    async fn logs_in_when_etcd_insists(#[case] password: Option<&str>, #[case] expected: Result<&str, &str>) {
        let refuse = |message| (StatusCode::BAD_REQUEST, Json(json!({"message": message})));
        let status = async move |headers: HeaderMap| match headers.get(header::AUTHORIZATION) {
            Some(token) if token == "t" => Ok(Json(json!({"header": {"member_id": "1"}, "leader": "1"}))),
            _ => Err(refuse("user name is empty")),
        };
        let log_in = async move |body: String| match serde_json::from_str::<Value>(&body).unwrap() {
            account if account == json!({"name": "root", "password": "secret"}) => Ok(Json(json!({"token": "t"}))),
            _ => Err(refuse("authentication failed")),
        };
        let listener = listen(loopback(0)).await.unwrap();
        let ports = vec![listener.local_addr().unwrap().port()];
        let routes = Router::new().route(STATUS, post(status)).route("/v3/auth/authenticate", post(log_in));
        tokio::spawn(axum::serve(listener, routes).into_future());

        let credential = password.map(|password| Credential { username: "root".into(), password: password.into() });
        let role = Etcd::new(Engine { ports, credential }).role(Duration::MAX).await.map_err(|error| error.to_string());
        assert_eq!(role.as_deref().map_err(String::as_str), expected);
    }
}
