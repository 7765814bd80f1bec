//! The chart, and the operators as processes. Each test installs the chart anew, and so runs alone.

mod chart;
mod handover;
mod life;
mod namespaced;
mod values;
