//! A schedule's line, and the times that it names. Each such time is a slot.

use chrono::{DateTime, Utc};
use croner::parser::{CronParser, Seconds, Year};
use jiff::Timestamp;

const REMEDY: &str = "give five fields such as \"0 3 * * *\", or a name such as @daily; the times are in UTC";

pub(crate) struct Cron(croner::Cron);

impl Cron {
    pub(crate) fn parse(line: &str, now: Timestamp) -> Result<Self, String> {
        let parser = CronParser::builder().seconds(Seconds::Disallowed).year(Year::Disallowed).sloppy_ranges(true);
        let cron = Self(parser.build().parse(line).map_err(|_| format!("cannot be read; {REMEDY}"))?);
        cron.after(now).map(|_| cron).ok_or_else(|| format!("names a date that never comes; {REMEDY}"))
    }

    /// Returns the first slot after `time`.
    pub(crate) fn after(&self, time: Timestamp) -> Option<Timestamp> {
        Timestamp::from_second(self.0.find_next_occurrence(&utc(time)?, false).ok()?.timestamp()).ok()
    }

    /// Returns the last slot that is after `handled` and not after `now`.
    pub(crate) fn due(&self, handled: Timestamp, now: Timestamp) -> Option<Timestamp> {
        let latest = Timestamp::from_second(self.0.find_previous_occurrence(&utc(now)?, true).ok()?.timestamp());
        latest.ok().filter(|slot| *slot > handled)
    }
}

fn utc(time: Timestamp) -> Option<DateTime<Utc>> {
    DateTime::from_timestamp(time.as_second(), 0)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    fn at(time: &str) -> Timestamp {
        format!("2030-01-{time}Z").parse().unwrap()
    }

    #[rstest]
    #[case("0 3 * * *", "02T03:00:00")]
    #[case(" 0  3 * * *\n", "02T03:00:00")]
    #[case("@daily", "02T00:00:00")]
    #[case("@hourly", "01T13:00:00")]
    #[case("5/20 * * * *", "01T12:05:00")]
    #[case("0 0 ? * sat", "05T00:00:00")]
    #[case::a_day_of_the_month_or_of_the_week("0 0 20 * 0", "06T00:00:00")]
    fn a_line_names_its_next_slot(#[case] line: &str, #[case] next: &str) {
        let now = at("01T12:00:00");
        assert_eq!(Cron::parse(line, now).unwrap().after(now), Some(at(next)));
    }

    #[rstest]
    fn a_bad_line_is_refused(
        #[values(
            "",
            "@every 1h",
            "CRON_TZ=UTC 0 3 * * *",
            "0 0 3 * * *",
            "0 3 * *",
            "61 * * * *",
            "0 0 30 2 *",
            "*/0 * * * *"
        )]
        line: &str,
    ) {
        assert!(Cron::parse(line, at("01T12:00:00")).is_err());
    }

    #[rstest]
    #[case::none("01T12:00:00", "01T12:59:59.9", None)]
    #[case::on_the_second("01T12:00:00", "01T13:00:00", Some("01T13:00:00"))]
    #[case::several_were_missed("01T12:00:00", "03T07:30:00", Some("03T07:00:00"))]
    #[case::the_clock_went_back("03T07:00:00", "01T13:00:00", None)]
    fn only_the_last_missed_slot_is_due(#[case] handled: &str, #[case] now: &str, #[case] due: Option<&str>) {
        assert_eq!(Cron::parse("@hourly", at(now)).unwrap().due(at(handled), at(now)), due.map(at));
    }
}
