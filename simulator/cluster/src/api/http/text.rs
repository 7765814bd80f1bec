//! Replies as text. A stored object is written out once, however many replies and watches show it.

use bytes::Bytes;
use serde_json::Value;

use super::view::View;
use crate::api::{Object, json::JsonExt};

pub(super) fn text(json: &Value) -> Bytes {
    serde_json::to_vec(json).unwrap_or_default().into()
}

impl View {
    pub(super) fn text(&self, object: &Object) -> Bytes {
        if self.is_verbatim() { self.kind.rules.as_read(object).text().clone() } else { text(&self.show(object)) }
    }

    pub(super) fn list_text(&self, metadata: Value, objects: &[Object]) -> Bytes {
        let mut list = self.envelope("List", metadata);
        if !self.is_verbatim() {
            list.set("items", objects.iter().map(|object| self.show(object)).collect::<Value>());
            return text(&self.finish_list(list));
        }
        let (envelope, items) = (text(&list), Vec::from_iter(objects.iter().map(|object| self.text(object))));
        let mut parts = vec![envelope.strip_suffix(b"}").unwrap_or_default(), br#","items":["#];
        parts.extend(items.iter().flat_map(|item| [b",", item.as_ref()]).skip(1));
        parts.push(b"]}");
        parts.concat().into()
    }
}
