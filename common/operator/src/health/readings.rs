//! The gauges that every database has.

use super::{AVAILABLE, MemberState, MemberStatus};
use crate::{
    Reading, certificates,
    conditions::{self, Condition},
};

/// Returns the gauges of a database's members and, if it `should_serve`, of its availability. A database that is paused
/// or has never started has no outage.
pub fn readings(conditions: &[Condition], members: &[MemberStatus], should_serve: bool) -> Vec<Reading> {
    let is_available = conditions::holds(conditions, AVAILABLE);
    let available =
        should_serve.then(|| Reading::new("resource_available", "Whether a client can write", is_available));
    let members = members.iter().map(|member| {
        let reading = Reading::new("member_serving", "Whether a member serves", member.state == MemberState::Serving);
        let reading = reading.with("member", &member.name).with("role", member.role.as_deref().unwrap_or_default());
        reading.with("state", format!("{:?}", member.state))
    });
    available.into_iter().chain(members).collect()
}

/// Returns the gauge of the certificate that the servers use, which is given as PEM.
pub fn certificate_reading(pem: &[u8]) -> Option<Reading> {
    let (name, help) = ("certificate_expiry_timestamp_seconds", "When the servers' certificate expires");
    Some(Reading::new(name, help, certificates::expiry(pem)?.as_second()))
}

/// Returns the gauge of a member's data volume.
pub fn volume_reading(member: &str, percent: u8) -> Reading {
    Reading::new("member_volume_used_percent", "How full a member's data volume is", percent).with("member", member)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_database_that_should_serve_has_an_outage() {
        let members: Vec<_> =
            serde_saphyr::from_str("[{name: a, role: r, state: Missing, since: '2026-01-01T00:00:00Z'}]").unwrap();
        let member = Reading::new("member_serving", "Whether a member serves", 0).with("member", "a").with("role", "r");
        let member = member.with("state", "Missing");
        assert_eq!(readings(&[], &members, false), std::slice::from_ref(&member));
        assert_eq!(
            readings(&[], &members, true),
            [Reading::new("resource_available", "Whether a client can write", 0), member]
        );
    }
}
