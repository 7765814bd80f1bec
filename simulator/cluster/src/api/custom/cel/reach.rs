//! Which parts of a value its rules can read. Converting a whole object for each write would cost far more than the rules.

use std::collections::BTreeMap;

use super::tree::{Node, unescape};

#[derive(Default)]
pub(super) struct Reach {
    /// Whether a rule uses the value itself, and not only some of its fields.
    is_whole: bool,
    fields: BTreeMap<String, Reach>,
}

impl Reach {
    /// Adds what an expression reads of `self` and `oldSelf`.
    pub(super) fn add(&mut self, node: &Node) {
        match Self::path(node) {
            Some(path) => self.add_path(&path),
            None => node.parts().into_iter().for_each(|part| self.add(part)),
        }
    }

    /// The fields that lead from `self` or `oldSelf` to the value of `node`, if it is such a chain.
    fn path(node: &Node) -> Option<Vec<&str>> {
        match node {
            Node::Name(name) if name == "self" || name == "oldSelf" => Some(Vec::new()),
            Node::Select { of, field, .. } => Self::path(of).map(|path| [&path[..], &[field]].concat()),
            _ => None,
        }
    }

    fn add_path(&mut self, path: &[&str]) {
        match path {
            [] => self.is_whole = true,
            [field, rest @ ..] => {
                let name = unescape(field);
                if name != *field {
                    self.fields.entry((*field).to_owned()).or_default().is_whole = true;
                }
                self.fields.entry(name).or_default().add_path(rest);
            }
        }
    }

    /// What is read of a field, unless nothing is.
    pub(super) fn field(&self, name: &str) -> Option<&Self> {
        if self.is_whole { Some(self) } else { self.fields.get(name) }
    }
}
