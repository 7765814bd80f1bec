//! The agents' HTTP interface. It has no TLS, so no secret crosses it: requests carry proofs instead.

use ring::{
    hmac,
    rand::{SecureRandom, SystemRandom},
};
use serde::{Deserialize, Serialize};

use super::{Account, Order, Password};

/// GET: a database node's [`super::Report`].
pub(crate) const REPORT_PATH: &str = "/v1/report";
/// POST a [`SignedOrder`]: 200 if it is or was obeyed, 403 for a bad signature, 409 if it does not apply.
pub(crate) const ORDER_PATH: &str = "/v1/order";
/// POST a [`Challenge`]: 200 if the pod uses that password, 409 if not.
pub(crate) const PASSWORD_PATH: &str = "/v1/password";

/// An order is good once, so one that is overheard is of no use.
#[derive(Serialize, Deserialize)]
pub(crate) struct SignedOrder {
    order: Order,
    signature: Vec<u8>,
}

impl SignedOrder {
    pub(crate) fn new(order: &Order, token: &Password) -> Self {
        Self { order: order.clone(), signature: sign(token, &text_of(order)) }
    }

    /// The order, if `token` signed it.
    pub(crate) fn open(self, token: &Password) -> Option<Order> {
        is_signed(token, &text_of(&self.order), &self.signature).then_some(self.order)
    }
}

fn text_of(Order { incarnation, position, new_history }: &Order) -> String {
    format!("bootstrap\n{incarnation}\n{position}\n{new_history}")
}

/// Asks whether a pod has a password, and tells an asker no more than a login would.
#[derive(Serialize, Deserialize)]
pub(crate) struct Challenge {
    pub account: Account,
    nonce: String,
    proof: Vec<u8>,
}

impl Challenge {
    pub(crate) fn new(account: Account, password: &Password) -> Result<Self, NoEntropy> {
        let nonce = random_text(24)?;
        Ok(Self { account, proof: sign(password, &nonce), nonce })
    }

    pub(crate) fn is_about(&self, password: &Password) -> bool {
        is_signed(password, &self.nonce, &self.proof)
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

#[derive(Debug, thiserror::Error)]
#[error("the system gave no random numbers")]
pub(crate) struct NoEntropy;

/// Letters and digits that cannot be guessed.
pub(crate) fn random_text(length: usize) -> Result<String, NoEntropy> {
    let mut text = String::new();
    while text.len() < length {
        let mut bytes = [0; 64];
        SystemRandom::new().fill(&mut bytes).map_err(|_| NoEntropy)?;
        text.extend(bytes.iter().map(|byte| char::from(byte & 0x7f)).filter(char::is_ascii_alphanumeric));
    }
    text.truncate(length);
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_order_opens_only_unaltered_and_with_its_token() {
        let order = Order { incarnation: "one".into(), position: "a:5".into(), new_history: false };
        let token = Password::new("token");
        assert_eq!(SignedOrder::new(&order, &token).open(&token), Some(order.clone()));
        assert_eq!(SignedOrder::new(&order, &Password::new("guess")).open(&token), None);
        assert_eq!(SignedOrder::new(&order, &Password::new("")).open(&Password::new("")), None);
        let mut altered = SignedOrder::new(&order, &token);
        altered.order.new_history = true;
        assert_eq!(altered.open(&token), None);
    }

    #[test]
    fn a_challenge_fits_one_password() {
        let challenge = Challenge::new(Account::Monitor, &Password::new("new")).unwrap();
        assert!(challenge.is_about(&Password::new("new")));
        assert!(!challenge.is_about(&Password::new("old")));
    }
}
