//! The JSONPath of a CRD's columns. Kubernetes has its own dialect, which an RFC 9535 parser refuses: a name may hold
//! dashes, slashes and escaped dots.

use std::cmp::Ordering;

use serde_json::Value;

use crate::api::{json::JsonExt, limits::MAX_DEPTH};

pub(super) struct JsonPath(Vec<Step>);

enum Step {
    Field(String),
    /// A negative one counts from the end.
    Index(i64),
    Slice(Option<i64>, Option<i64>),
    Children,
    /// The value itself and everything inside it.
    Descendants,
    /// The items in which the path finds something that passes the test, if there is one.
    Filter(JsonPath, Option<Test>),
}

type Operator = fn(Ordering) -> bool;

struct Test {
    passes: Operator,
    operand: Value,
}

/// An operator comes before any that is its prefix.
const OPERATORS: [(&str, Operator); 6] = [
    ("==", Ordering::is_eq),
    ("!=", Ordering::is_ne),
    ("<=", Ordering::is_le),
    (">=", Ordering::is_ge),
    ("<", Ordering::is_lt),
    (">", Ordering::is_gt),
];

impl JsonPath {
    pub(super) fn parse(mut rest: &str) -> Option<Self> {
        let mut steps = Vec::new();
        while !rest.is_empty() {
            let step;
            (step, rest) = if let Some(filter) = rest.strip_prefix("[?(") {
                // Ending at the first closing bracket also means that filters cannot nest.
                let (filter, rest) = filter.split_once(")]")?;
                (parse_filter(filter.trim())?, rest)
            } else if let Some(subscript) = rest.strip_prefix('[') {
                let (subscript, rest) = subscript.split_once(']')?;
                (parse_subscript(subscript.trim())?, rest)
            } else if rest.starts_with("..") {
                (Step::Descendants, &rest[1..])
            } else {
                parse_field(rest.strip_prefix('.')?)
            };
            steps.push(step);
        }
        // A second descent would multiply the work by the size of the object.
        let descents = steps.iter().filter(|step| matches!(step, Step::Descendants)).count();
        (steps.len() <= MAX_DEPTH && descents <= 1).then_some(Self(steps))
    }

    pub(super) fn first<'a>(&self, root: &'a Value) -> Option<&'a Value> {
        let found =
            self.0.iter().fold(vec![root], |found, step| found.into_iter().flat_map(|it| step.take(it)).collect());
        found.into_iter().next()
    }
}

fn parse_field(text: &str) -> (Step, &str) {
    let mut ends = text.match_indices(['.', '[']).map(|(at, _)| at);
    let (name, rest) = text.split_at(ends.find(|at| !text[..*at].ends_with('\\')).unwrap_or(text.len()));
    (if name == "*" { Step::Children } else { Step::Field(name.replace('\\', "")) }, rest)
}

fn unquote(text: &str) -> Option<&str> {
    ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote))
}

fn parse_subscript(text: &str) -> Option<Step> {
    let bound = |text: &str| if text.is_empty() { Some(None) } else { text.parse().ok().map(Some) };
    Some(match (unquote(text), text.split_once(':')) {
        (Some(name), _) => Step::Field(name.replace('\\', "")),
        (None, Some((start, end))) => Step::Slice(bound(start)?, bound(end)?),
        (None, None) if text == "*" => Step::Children,
        (None, None) => Step::Index(text.parse().ok()?),
    })
}

fn parse_filter(text: &str) -> Option<Step> {
    let (path, test) = text.split_at(text.find(['=', '!', '<', '>']).unwrap_or(text.len()));
    let path = JsonPath::parse(path.trim().strip_prefix('@')?)?;
    if test.is_empty() {
        return Some(Step::Filter(path, None));
    }
    let (operand, passes) =
        OPERATORS.iter().find_map(|(name, passes)| Some((test.strip_prefix(name)?.trim(), *passes)))?;
    let operand = unquote(operand).map(Value::from).or_else(|| operand.parse().ok())?;
    Some(Step::Filter(path, Some(Test { passes, operand })))
}

impl Step {
    fn take<'a>(&self, value: &'a Value) -> Vec<&'a Value> {
        let items = value.items();
        let place = |index: i64| {
            let distance = usize::try_from(index.unsigned_abs()).ok()?;
            if index < 0 { items.len().checked_sub(distance) } else { Some(distance) }
        };
        match self {
            Self::Field(name) => Vec::from_iter(value.get(name)),
            Self::Index(index) => Vec::from_iter(place(*index).and_then(|index| items.get(index))),
            Self::Slice(start, end) => {
                let end = end.map_or(items.len(), |end| place(end).unwrap_or(0));
                items.iter().take(end).skip(start.and_then(place).unwrap_or(0)).collect()
            }
            Self::Children => items.iter().chain(value.as_object().into_iter().flat_map(|it| it.values())).collect(),
            Self::Descendants => {
                let inside = Self::Children.take(value).into_iter().flat_map(|child| self.take(child));
                [value].into_iter().chain(inside).collect()
            }
            Self::Filter(path, test) => {
                let passes = |found| test.as_ref().is_none_or(|test| test.is_passed_by(found));
                items.iter().filter(|item| path.first(item).is_some_and(passes)).collect()
            }
        }
    }
}

impl Test {
    fn is_passed_by(&self, value: &Value) -> bool {
        let order = match (value, &self.operand) {
            (Value::String(left), Value::String(right)) => Some(left.cmp(right)),
            (Value::Bool(left), Value::Bool(right)) => Some(left.cmp(right)),
            (Value::Number(left), Value::Number(right)) => left.as_f64().partial_cmp(&right.as_f64()),
            _ => None,
        };
        order.is_some_and(self.passes)
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[rstest]
    #[case(r".labels.app\.io/my-name", json!("web"))]
    #[case(r".labels['app\.io/my-name']", json!("web"))]
    #[case(".pods[0].name", json!("a"))]
    #[case(".pods[-1].name", json!("c"))]
    #[case(".pods[-2:].name", json!("b"))]
    #[case(".pods[*].role.leads", json!(true))]
    #[case(r#".pods[?(@.name=="b")].age"#, json!(2))]
    #[case(".pods[?(@.name != 'a')].name", json!("b"))]
    #[case(".pods[?(@.role.leads==true)].name", json!("c"))]
    #[case(".pods[?(@.age>=2)].name", json!("b"))]
    #[case(".pods[?(@.role)].name", json!("c"))]
    #[case("..leads", json!(true))]
    #[case::past_the_end(".pods[3]", Value::Null)]
    #[case::unclosed(".pods[0", Value::Null)]
    #[case::nested_filter(".pods[?(@.a[?(@.b)])]", Value::Null)]
    #[case::no_dot("pods", Value::Null)]
    fn finds(#[case] path: &str, #[case] expected: Value) {
        let object = json!({
            "labels": { "app.io/my-name": "web" },
            "pods": [{ "name": "a", "age": 1 }, { "name": "b", "age": 2 }, { "name": "c", "role": { "leads": true } }],
        });
        assert_eq!(JsonPath::parse(path).and_then(|path| path.first(&object)).unwrap_or(&Value::Null), &expected);
    }
}
