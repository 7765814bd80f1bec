//! Ages as kubectl shows them: two or three significant figures.

use jiff::Timestamp;
use serde_json::Value;

type Unit = (i64, &'static str);

const SECOND: Unit = (1, "s");
const MINUTE: Unit = (60, "m");
const HOUR: Unit = (60 * MINUTE.0, "h");
const DAY: Unit = (24 * HOUR.0, "d");
const YEAR: Unit = (365 * DAY.0, "y");

/// Below each number of seconds, the unit to use and the finer one that may follow it.
const RANGES: [(i64, Unit, Option<Unit>); 8] = [
    (2 * MINUTE.0, SECOND, None),
    (10 * MINUTE.0, MINUTE, Some(SECOND)),
    (3 * HOUR.0, MINUTE, None),
    (8 * HOUR.0, HOUR, Some(MINUTE)),
    (2 * DAY.0, HOUR, None),
    (8 * DAY.0, DAY, Some(HOUR)),
    (2 * YEAR.0, DAY, None),
    (8 * YEAR.0, YEAR, Some(DAY)),
];

pub(super) fn between(since: &Value, until: Timestamp) -> String {
    let Some(since) = since.as_str() else { return "<unknown>".to_owned() };
    match since.parse::<Timestamp>().map(|since| until.duration_since(since).as_secs()) {
        // A second's lead is put down to a client's clock.
        Ok(seconds @ -1..) => show(seconds.max(0)),
        _ => "<invalid>".to_owned(),
    }
}

fn show(seconds: i64) -> String {
    let (_, (size, unit), finer) = RANGES.into_iter().find(|(end, ..)| seconds < *end).unwrap_or((0, YEAR, None));
    match finer.map(|(finer, unit)| (seconds % size / finer, unit)) {
        Some((rest @ 1.., finer)) => format!("{}{unit}{rest}{finer}", seconds / size),
        _ => format!("{}{unit}", seconds / size),
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("2030-01-01T00:00:01Z", "0s")]
    #[case("2029-12-31T23:58:01Z", "119s")]
    #[case("2029-12-31T23:58:00Z", "2m")]
    #[case("2029-12-31T23:57:30Z", "2m30s")]
    #[case("2029-12-31T21:00:30Z", "179m")]
    #[case("2029-12-31T20:30:00Z", "3h30m")]
    #[case("2029-12-29T23:00:00Z", "2d1h")]
    #[case("2000-01-01T00:00:00Z", "30y")]
    #[case("2031-01-01T00:00:00Z", "<invalid>")]
    #[case("soon", "<invalid>")]
    fn ages(#[case] since: &str, #[case] expected: &str) {
        assert_eq!(between(&since.into(), "2030-01-01T00:00:00Z".parse().unwrap()), expected);
    }
}
