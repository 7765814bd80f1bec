//! An open watch, read as raw events or as the steps in the lives of pods.

use std::collections::BTreeMap;

use futures::{AsyncBufRead, AsyncBufReadExt, StreamExt, stream::LocalBoxStream};
use tokio::time::timeout;

use super::*;

pub(crate) struct Watch {
    lines: LocalBoxStream<'static, std::io::Result<String>>,
    /// The objects as the events so far leave them, by name.
    pub(crate) known: BTreeMap<String, Value>,
}

impl Watch {
    pub(super) fn new(body: impl AsyncBufRead + 'static) -> Self {
        Self { lines: body.lines().boxed_local(), known: BTreeMap::new() }
    }

    pub(super) fn knowing(self, objects: &[Value]) -> Self {
        Self { known: objects.iter().map(|object| (name(object).to_owned(), object.clone())).collect(), ..self }
    }

    /// The next event's type and object, unless the server has ended the watch.
    pub(crate) async fn next(&mut self) -> Option<(String, Value)> {
        let line = timeout(PATIENCE, self.lines.next()).await;
        let line = line.unwrap_or_else(|_| panic!("no event came after {}", json!(self.known)))?;
        let mut event: Value = serde_json::from_str(&line.unwrap()).unwrap();
        let (type_, object) = (event["type"].as_str().unwrap().to_owned(), event["object"].take());
        match type_.as_str() {
            "ADDED" | "MODIFIED" => self.known.insert(name(&object).to_owned(), object.clone()),
            _ => self.known.remove(name(&object)),
        };
        Some((type_, object))
    }

    /// Demands that the next events are these, each written as in `ADDED a`, and returns their objects.
    pub(crate) async fn expect(&mut self, expected: &[&str]) -> Vec<Value> {
        let (mut seen, mut objects) = (Vec::new(), Vec::new());
        while seen.len() < expected.len() {
            let (type_, object) = self.next().await.unwrap();
            seen.push(format!("{type_} {}", name(&object)).trim_end().to_owned());
            assert_eq!(seen, expected[..seen.len()], "{object}");
            objects.push(object);
        }
        objects
    }

    /// The names of the next `count` objects to be removed.
    pub(crate) async fn removals(&mut self, count: usize) -> Vec<String> {
        let mut removed = Vec::new();
        while removed.len() < count {
            let (type_, object) = self.next().await.unwrap();
            removed.extend((type_ == "DELETED").then(|| name(&object).to_owned()));
        }
        removed
    }

    /// The next change that takes a pod a step on: `made`, `ready`, `done`, `stopping` or `gone`, and the pod.
    async fn step(&mut self) -> (&'static str, Value) {
        let has_ended = |pod: &Value| pod["status"]["phase"] == "Succeeded" || pod["status"]["phase"] == "Failed";
        loop {
            let before = self.known.clone();
            let (type_, pod) = self.next().await.unwrap();
            let step = match before.get(name(&pod)) {
                None => "made",
                Some(_) if type_ == "DELETED" => "gone",
                Some(old) if is_terminating(old) => continue,
                Some(_) if is_terminating(&pod) => "stopping",
                Some(old) if !holds(old, "Ready") && holds(&pod, "Ready") => "ready",
                Some(old) if !has_ended(old) && has_ended(&pod) => "done",
                Some(_) => continue,
            };
            return (step, pod);
        }
    }

    /// Demands that the pods' next steps are these, each written as in `ready db-0`.
    pub(crate) async fn expect_steps(&mut self, expected: &[&str]) {
        self.expect_steps_of(|pod| name(pod), &[], expected).await;
    }

    /// For pods whose names are generated: `label` says what to call one. The steps in `ignored` are passed over.
    pub(crate) async fn expect_steps_of(&mut self, label: fn(&Value) -> &str, ignored: &[&str], expected: &[&str]) {
        let mut seen = Vec::new();
        while seen.len() < expected.len() {
            let (step, pod) = self.step().await;
            seen.extend((!ignored.contains(&step)).then(|| format!("{step} {}", label(&pod))));
            assert_eq!(seen, expected[..seen.len()]);
        }
    }
}
