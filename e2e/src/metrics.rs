//! A page of Prometheus metrics.

use anyhow::{Context, Result};

/// What one scrape returned.
pub struct Metrics(String);

impl From<String> for Metrics {
    fn from(page: String) -> Self {
        Self(page)
    }
}

impl Metrics {
    /// The sum of the whole-numbered series called `name` in which each of `labels` has one of its values.
    pub fn sum(&self, name: &str, labels: &[(&str, &[&str])]) -> Result<u64> {
        let mut total = 0;
        for series in self.0.lines().filter_map(|line| line.strip_prefix(name)).filter(|it| it.starts_with(['{', ' ']))
        {
            let pairs = series.replacen('{', ",", 1);
            let has = |label, value| pairs.contains(&format!(",{label}=\"{value}\""));
            if labels.iter().all(|(label, values)| values.iter().any(|value| has(label, value))) {
                let value = series.rsplit(' ').next().unwrap_or_default();
                total += value.parse::<u64>().with_context(|| format!("{name}{series}"))?;
            }
        }
        Ok(total)
    }
}
