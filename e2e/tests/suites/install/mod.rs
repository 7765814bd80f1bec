//! The chart, and the operators as processes. Each test installs the chart anew, and so runs alone.

pub(crate) mod chart;
mod handover;
mod life;
mod namespaced;
mod values;
