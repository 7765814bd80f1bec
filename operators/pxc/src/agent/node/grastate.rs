//! Reads a node's position from `grastate.dat`, or from the log of a recovery run.

use crate::engine::Position;

const NO_HISTORY: &str = "00000000-0000-0000-0000-000000000000";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Grastate {
    /// Galera clears the UUID during a state transfer or a schema change, and permanently if it finds the data
    /// inconsistent.
    pub uuid: Option<String>,
    /// Galera writes the sequence number only at a clean shutdown.
    pub seqno: Option<i64>,
    pub safe_to_bootstrap: bool,
}

impl Grastate {
    pub(super) fn new(position: &Position, safe_to_bootstrap: bool) -> Self {
        let (uuid, seqno) = position.history().unzip();
        Self { uuid: uuid.map(String::from), seqno, safe_to_bootstrap }
    }

    /// Parses the file. A field that is missing or only partly written counts as unknown.
    pub(super) fn parse(text: &str) -> Self {
        let lines = || text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        let field = |name| lines().find_map(|line| Some(line.strip_prefix(name)?.trim()));
        Self {
            uuid: field("uuid:").filter(|uuid| is_uuid(uuid) && *uuid != NO_HISTORY).map(String::from),
            seqno: field("seqno:").and_then(|seqno| seqno.parse().ok()).filter(|seqno| *seqno >= 0),
            safe_to_bootstrap: field("safe_to_bootstrap:") == Some("1"),
        }
    }

    pub(super) fn text(&self) -> String {
        let (uuid, seqno) = (self.uuid.as_deref().unwrap_or(NO_HISTORY), self.seqno.unwrap_or(-1));
        let safe = u8::from(self.safe_to_bootstrap);
        format!("# GALERA saved state\nversion: 2.1\nuuid:    {uuid}\nseqno:   {seqno}\nsafe_to_bootstrap: {safe}\n")
    }
}

fn is_uuid(text: &str) -> bool {
    text.len() == NO_HISTORY.len() && text.chars().all(|c| c == '-' || c.is_ascii_hexdigit())
}

/// Returns the position that a recovery run logged, if it got that far.
pub(super) fn recovered_position(log: &str) -> Option<Position> {
    let (_, rest) = log.rsplit_once("Recovered position:")?;
    // MariaDB may add a comma and a GTID.
    let (uuid, seqno) = rest.split_whitespace().next()?.split(',').next()?.split_once(':')?;
    is_uuid(uuid).then_some(Position::new(uuid, seqno.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    const UUID: &str = "6f1d2c3e-e17b-11f1-9c4a-0b5e7d1a2f33";

    #[rstest]
    #[case::mariadb(format!("0 [Note] WSREP: Recovered position: {UUID}:17\nmore"), Some(Position::new(UUID, 17)))]
    #[case::with_a_gtid(format!("WSREP: Recovered position: {UUID}:17,0-1-9\n"), Some(Position::new(UUID, 17)))]
    #[case::percona(format!("[Note] [MY-000000] [WSREP] Recovered position: {UUID}:0\n"), Some(Position::new(UUID, 0)))]
    #[case::far_from_the_end(
        format!("Recovered position: {UUID}:3\n{}", "line\n".repeat(50)),
        Some(Position::new(UUID, 3))
    )]
    #[case::no_history(format!("Recovered position: {NO_HISTORY}:-1\n"), Some(Position::Unknown))]
    #[case::cut_short(format!("Recovered position: {UUID}:"), None)]
    #[case::failed("[ERROR] Aborting".into(), None)]
    fn a_recovery_log(#[case] log: String, #[case] expected: Option<Position>) {
        assert_eq!(recovered_position(&log), expected);
    }

    #[test]
    fn a_torn_seqno_is_not_a_lower_one() {
        let whole = Grastate::new(&Position::new(UUID, 1234), true);
        let text = whole.text();
        assert_eq!(Grastate::parse(&text), whole);
        for length in 0..text.len() {
            assert!(matches!(Grastate::parse(&text[..length]).seqno, None | Some(1234)), "{}", &text[..length]);
        }
    }
}
