//! The agents' HTTP API. It has no TLS, so requests carry HMACs and never a secret.

use std::time::Duration;

use http::StatusCode;
use quorate_core::text::{NoEntropy, random_text};
use ring::hmac;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Account, Order, Password};

/// Changes whenever this operator can no longer do all its work with the agents of an earlier release.
pub(crate) const PROTOCOL: &str = "2";

/// GET: a database node's [`super::Report`].
pub(crate) const REPORT_PATH: &str = "/v1/report";
/// GET, with a report's revision as one more segment: 200 once the revision is another, 304 after [`WATCH_TIME`].
pub(crate) const WATCH_PATH: &str = "/v1/watch";
/// How long an agent holds a request for the next change of its report.
pub const WATCH_TIME: Duration = Duration::from_secs(15);
/// POST, from a proxy to a database node. It needs no signature, because it speaks only for the sender's address.
pub(crate) const HEARTBEAT_PATH: &str = "/v1/heartbeat";
/// POST a [`SignedOrder`]: 200 if it is or was obeyed, 403 for a bad signature, 409 if it does not apply.
pub(crate) const ORDER_PATH: &str = "/v1/order";
/// POST a [`Challenge`]: 200 if the pod uses that password, 409 if not, 403 unless the pod's key signed it.
pub(crate) const PASSWORD_PATH: &str = "/v1/password";

/// An order with its signature. An order applies to only one incarnation, so replaying it has no effect.
#[derive(Serialize, Deserialize)]
pub(crate) struct SignedOrder {
    order: Order,
    signature: Vec<u8>,
}

impl SignedOrder {
    pub(crate) fn new(order: &Order, token: &Password) -> Self {
        Self { order: order.clone(), signature: sign(token, &text_of(order)) }
    }

    /// Returns the order if `token` signed it.
    pub(crate) fn open(self, token: &Password) -> Option<Order> {
        is_signed(token, &text_of(&self.order), &self.signature).then_some(self.order)
    }
}

fn text_of(Order { incarnation, position, new_history, pull }: &Order) -> String {
    // An agent that cannot pull finds this signature wrong, and so does not bootstrap from its own data.
    let pull = pull.as_ref().map(|pull| format!("\n{}\n{}", pull.restore, pull.address)).unwrap_or_default();
    format!("bootstrap\n{incarnation}\n{position}\n{new_history}{pull}")
}

/// Asks whether a pod has a password. Only a holder of the cluster's challenge key can ask, or test guesses against a
/// captured challenge.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Challenge {
    account: Account,
    nonce: String,
    password_proof: Vec<u8>,
    signature: Vec<u8>,
}

impl Challenge {
    pub(crate) fn new(account: Account, password: &Password, key: &Password) -> Result<Self, NoEntropy> {
        let mut challenge =
            Self { account, nonce: random_text(24)?, password_proof: Vec::new(), signature: Vec::new() };
        challenge.password_proof = sign(key, &challenge.text_with(password));
        challenge.signature = sign(key, &challenge.signed_text());
        Ok(challenge)
    }

    /// Returns an agent's answer to the `body` of a request. `key` is the one that its pod has mounted, and `in_use`
    /// gives the password with which the pod logs in to an account.
    pub(crate) fn answer(
        body: &[u8],
        key: Option<Password>,
        in_use: impl FnOnce(Account) -> Option<Password>,
    ) -> StatusCode {
        let is_genuine = |(it, key): &(Self, Password)| is_signed(key, &it.signed_text(), &it.signature);
        let Some((challenge, key)) = serde_json::from_slice(body).ok().zip(key).filter(is_genuine) else {
            return StatusCode::FORBIDDEN;
        };
        let fits = |password| is_signed(&key, &challenge.text_with(&password), &challenge.password_proof);
        if in_use(challenge.account).is_some_and(fits) { StatusCode::OK } else { StatusCode::CONFLICT }
    }

    fn text_with(&self, password: &Password) -> String {
        json!(["password", self.nonce, password.expose()]).to_string()
    }

    fn signed_text(&self) -> String {
        json!(["challenge", self.account, self.nonce, self.password_proof]).to_string()
    }
}

fn key(secret: &Password) -> hmac::Key {
    hmac::Key::new(hmac::HMAC_SHA256, secret.expose().as_bytes())
}

fn sign(secret: &Password, text: &str) -> Vec<u8> {
    hmac::sign(&key(secret), text.as_bytes()).as_ref().to_vec()
}

fn is_signed(secret: &Password, text: &str, signature: &[u8]) -> bool {
    !secret.expose().is_empty() && hmac::verify(&key(secret), text.as_bytes(), signature).is_ok()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[test]
    fn an_order_opens_only_unaltered_and_with_its_token() {
        let order = Order { incarnation: "one".into(), position: "a:5".into(), new_history: false, pull: None };
        let token = Password::new("token");
        assert_eq!(SignedOrder::new(&order, &token).open(&token), Some(order.clone()));
        assert_eq!(SignedOrder::new(&order, &Password::new("guess")).open(&token), None);
        assert_eq!(SignedOrder::new(&order, &Password::new("")).open(&Password::new("")), None);
        let mut altered = SignedOrder::new(&order, &token);
        altered.order.new_history = true;
        assert_eq!(altered.open(&token), None);
    }

    fn answer(body: &serde_json::Value, mounted_key: Option<&str>) -> u16 {
        let in_use = |_| Some(Password::new("right"));
        Challenge::answer(body.to_string().as_bytes(), mounted_key.map(Password::new), in_use).as_u16()
    }

    #[rstest]
    #[case::the_password_in_use("right", "key", Some("key"), 200)]
    #[case::another_password("wrong", "key", Some("key"), 409)]
    #[case::the_password_in_use_under_another_key("right", "other", Some("key"), 403)]
    #[case::another_password_under_another_key("wrong", "other", Some("key"), 403)]
    #[case::a_pod_with_an_empty_key("right", "", Some(""), 403)]
    #[case::a_pod_with_no_key("right", "key", None, 403)]
    fn only_a_holder_of_the_key_learns_anything(
        #[case] password: &str,
        #[case] key: &str,
        #[case] mounted_key: Option<&str>,
        #[case] expected: u16,
    ) {
        let challenge = Challenge::new(Account::Monitor, &Password::new(password), &Password::new(key)).unwrap();
        assert_eq!(answer(&json!(challenge), mounted_key), expected);
    }

    #[test]
    fn a_proof_made_from_the_password_alone_is_forbidden() {
        let body = json!({"account": "monitor", "nonce": "n", "proof": sign(&Password::new("right"), "n")});
        assert_eq!(answer(&body, Some("key")), 403);
    }
}
