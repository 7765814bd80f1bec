//! Evaluates an expression whose types have been checked.
//!
//! Fields, loops, logic and optional values are handled here, because the `cel` crate treats them otherwise than
//! Kubernetes does. Arithmetic and the functions are that crate's and `kube-cel`'s.

use std::panic::{AssertUnwindSafe, catch_unwind};

use kube::core::cel::{
    KubeCelExt,
    cel::{
        Context, Value,
        common::ast::{CallExpr, Expr, IdedExpr, operators as op},
        objects::Key,
    },
};
use serde_json::Value as Json;

use super::{
    Expression,
    reach::Reach,
    time,
    tree::{Entry, Loop, MERGE, Node, RESULT, Selection, unescape},
    values::{Values, as_optional, map, optional, type_name},
};
use crate::api::{
    custom::{Schema, pattern},
    quantity::Quantity,
};

/// An error is a value too: `true || ` anything is true.
pub(super) type Outcome = Result<Value, String>;

thread_local! {
    /// Costly to set up, and the same for every rule.
    static LIBRARY: Context<'static> = Context::default().with_all();
}

const NO_OVERLOAD: &str = "no such overload";

/// Evaluates the rules of one value.
pub(super) struct Evaluator<'a> {
    values: Values,
    own: Value,
    old: Option<Value>,
    /// The innermost is last.
    variables: Vec<(&'a str, Outcome)>,
}

impl<'a> Evaluator<'a> {
    pub(super) fn new(schema: &Schema, own: &Json, old: Option<&Json>) -> Self {
        let (mut values, mut reach) = (Values::default(), Reach::default());
        let expressions = schema.rules.iter().flat_map(|rule| rule.message_expression.iter().chain([&rule.rule]));
        expressions.flat_map(|it| &it.tree).for_each(|tree| reach.add(tree));
        let converted = values.convert(own, Some(schema), &reach);
        let old = old.map(|old| if old == own { converted.clone() } else { values.convert(old, Some(schema), &reach) });
        Self { values, own: converted, old, variables: Vec::new() }
    }

    pub(super) fn holds(&mut self, rule: &'a Expression, is_old_optional: bool) -> Result<bool, String> {
        boolean(self.run(rule, is_old_optional))
    }

    /// None if the expression fails, or gives no line of text.
    pub(super) fn message(&mut self, expression: &'a Expression, is_old_optional: bool) -> Option<String> {
        let Ok(Value::String(text)) = self.run(expression, is_old_optional) else { return None };
        Some(text.trim().to_owned()).filter(|text| !text.is_empty() && !text.contains('\n'))
    }

    fn run(&mut self, expression: &'a Expression, is_old_optional: bool) -> Outcome {
        let old = if is_old_optional { Some(optional(self.old.clone())) } else { self.old.clone() };
        self.variables = vec![("self", Ok(self.own.clone())), ("oldSelf", old.ok_or_else(|| "no oldSelf".to_owned()))];
        self.value(expression.tree.as_ref()?)
    }

    fn value(&mut self, node: &'a Node) -> Outcome {
        match node {
            Node::Literal(value) => Ok(value.clone()),
            // Any other name is that of a type, which `type()` returns as text.
            Node::Name(name) => {
                let variable = self.variables.iter().rfind(|(known, _)| known == name);
                variable.map_or_else(|| Ok(name.as_str().into()), |(_, value)| value.clone())
            }
            Node::Select { of, field, mode } => {
                let owner = self.value(of)?;
                let found = part(&owner, &field.as_str().into()).or_else(|| part(&owner, &unescape(field).into()));
                match mode {
                    Selection::Presence => Ok(found.is_some().into()),
                    _ => found_or_optional(found, &owner, *mode == Selection::Optional, field),
                }
            }
            Node::List(items) => {
                let items = items.iter().filter_map(|item| self.entry(item).transpose());
                Ok(Value::List(items.collect::<Result<Vec<_>, _>>()?.into()))
            }
            Node::Map(entries) => {
                let mut present = Vec::new();
                for (key, entry) in entries {
                    let key: Key = self.value(key)?.try_into().map_err(|_| NO_OVERLOAD)?;
                    present.extend(self.entry(entry)?.map(|value| (key, value)));
                }
                Ok(map(present))
            }
            Node::Call(name, arguments) => self.call(name, arguments),
            Node::Loop(it) => self.repeat(it),
        }
    }

    fn entry(&mut self, Entry { value, is_optional }: &'a Entry) -> Result<Option<Value>, String> {
        let value = self.value(value)?;
        Ok(if *is_optional { as_optional(&value).flatten().cloned() } else { Some(value) })
    }

    /// The calls that need not evaluate all their arguments.
    fn call(&mut self, name: &str, arguments: &'a [Node]) -> Outcome {
        match (name, arguments) {
            (op::CONDITIONAL, [condition, then, otherwise]) => {
                let chosen = if boolean(self.value(condition))? { then } else { otherwise };
                self.value(chosen)
            }
            (op::LOGICAL_AND | op::LOGICAL_OR, [left, right]) => {
                let (decisive, left) = (Ok(name == op::LOGICAL_OR), boolean(self.value(left)));
                let right = if left == decisive { left.clone() } else { boolean(self.value(right)) };
                if right == decisive { right } else { left.and(right) }.map(Value::Bool)
            }
            (op::NOT_STRICTLY_FALSE, [only]) => Ok(boolean(self.value(only)).unwrap_or(true).into()),
            (".or" | ".orValue", [first, second]) => match (self.value(first)?, name) {
                (first, _) if as_optional(&first).flatten().is_none() => self.value(second),
                (first, ".or") => Ok(first),
                (first, _) => Ok(as_optional(&first).flatten().cloned().unwrap_or(Value::Null)),
            },
            _ => {
                let values = arguments.iter().map(|node| self.value(node)).collect::<Result<Vec<_>, _>>()?;
                self.apply(name, &values)
            }
        }
    }

    fn apply(&self, name: &str, arguments: &[Value]) -> Outcome {
        Ok(match (name, arguments) {
            (op::EQUALS | op::NOT_EQUALS, [a, b]) => (self.values.are_equal(a, b) == (name == op::EQUALS)).into(),
            (op::IN, [item, Value::List(items)]) => items.iter().any(|it| self.values.are_equal(item, it)).into(),
            (op::IN, [key, within]) => part(within, key).is_some().into(),
            (op::INDEX | op::OPT_INDEX, [of, key]) => {
                let shown = TryInto::<Key>::try_into(key.clone()).map(|key| key.to_string()).unwrap_or_default();
                found_or_optional(part(of, key), of, name == op::OPT_INDEX, &shown)?
            }
            (MERGE, [Value::Map(a), Value::Map(b)]) if b.map.keys().any(|key| a.map.contains_key(key)) => {
                return Err("insert failed: key already exists".to_owned());
            }
            (MERGE, [Value::Map(a), Value::Map(b)]) => {
                map(a.map.iter().chain(b.map.iter()).map(|(k, v)| (k.clone(), v.clone())))
            }
            ("size" | ".size", [Value::String(text)]) => Value::Int(text.chars().count() as i64),
            ("size" | ".size", [Value::List(items)]) => Value::Int(items.len() as i64),
            // The library overflows on larger ones.
            ("quantity" | "isQuantity", [Value::String(text)]) if text.parse::<Quantity>().is_err() => match name {
                "quantity" => return Err(format!("{text:?} is no quantity, or too large for the simulator")),
                _ => false.into(),
            },
            ("type", [value]) => type_name(value).into(),
            ("dyn", [value]) | ("bool", [value @ Value::Bool(_)]) => value.clone(),
            ("bool", [Value::String(text)]) => Value::Bool(text.to_lowercase().parse().map_err(|_| "not a bool")?),
            ("string", [Value::Bool(it)]) => it.to_string().into(),
            ("optional.of", [value]) => optional(Some(value.clone())),
            ("optional.ofNonZeroValue", [value]) => optional(Some(value.clone()).filter(|value| !is_zero(value))),
            // The library answers with the format itself, or with null.
            ("format.named", _) => optional(Some(library(name, arguments)?).filter(|it| *it != Value::Null)),
            (".hasValue", [value]) => as_optional(value).flatten().is_some().into(),
            (".value", [value]) => as_optional(value).flatten().cloned().ok_or("optional.none() dereference")?,
            (".first", [Value::List(items)]) => optional(items.first().cloned()),
            (".last", [Value::List(items)]) => optional(items.last().cloned()),
            ("matches" | ".matches" | ".find" | ".findAll", [text, Value::String(pattern), rest @ ..]) => {
                let translated = [text.clone(), pattern::translate(pattern)?.into()];
                library(if name == "matches" { ".matches" } else { name }, &[&translated, rest].concat())?
            }
            ("bytes", [same @ Value::Bytes(_)]) => same.clone(),
            // A negative limit is no limit.
            (".replace" | ".split", [rest @ .., Value::Int(..0)]) => self.apply(name, rest)?,
            (".split", [Value::String(text), Value::String(separator)]) if separator.is_empty() => {
                Value::List(Vec::from_iter(text.chars().map(|it| it.to_string().into())).into())
            }
            _ => time::apply(name, arguments).unwrap_or_else(|| library(name, arguments))?,
        })
    }

    fn repeat(&mut self, it: &'a Loop) -> Outcome {
        let rounds: Vec<Vec<Value>> = match (self.value(&it.range)?, it.variables.len()) {
            (Value::List(items), 1) => items.iter().map(|item| vec![item.clone()]).collect(),
            (Value::List(items), _) => {
                (0..).zip(items.iter()).map(|(index, it)| vec![Value::Int(index), it.clone()]).collect()
            }
            (Value::Map(entries), _) => {
                // In order, so that a run repeats.
                let sorted = std::collections::BTreeMap::from_iter(entries.map.iter());
                sorted.into_iter().map(|(key, value)| vec![key.into(), value.clone()]).collect()
            }
            _ => return Err(NO_OVERLOAD.to_owned()),
        };
        let (outer, start) = (self.variables.len(), self.value(&it.start));
        self.variables.push((RESULT, start));
        for round in rounds {
            self.variables.extend(it.variables.iter().map(String::as_str).zip(round.into_iter().map(Ok)));
            let next = (boolean(self.value(&it.goes_on)) == Ok(true)).then(|| self.value(&it.step));
            self.variables.truncate(outer + 1);
            let Some(next) = next else { break };
            self.variables[outer].1 = next;
        }
        let end = self.value(&it.end);
        self.variables.truncate(outer);
        end
    }
}

fn boolean(outcome: Outcome) -> Result<bool, String> {
    if let Value::Bool(it) = outcome? { Ok(it) } else { Err(NO_OVERLOAD.to_owned()) }
}

fn is_zero(value: &Value) -> bool {
    match value {
        Value::List(items) => items.is_empty(),
        Value::Map(entries) => entries.map.is_empty(),
        Value::String(text) => text.is_empty(),
        Value::Bytes(bytes) => bytes.is_empty(),
        _ => [Value::Null, Value::Bool(false), Value::Int(0)].contains(value),
    }
}

/// An item of a list or an entry of a map, which may itself be in an optional value.
fn part(of: &Value, key: &Value) -> Option<Value> {
    match (as_optional(of).unwrap_or(Some(of))?, key) {
        (Value::List(items), Value::Int(index)) => items.get(usize::try_from(*index).ok()?).cloned(),
        (Value::Map(entries), _) => entries.map.get::<Key>(&key.clone().try_into().ok()?).cloned(),
        _ => None,
    }
}

fn found_or_optional(found: Option<Value>, owner: &Value, is_optional: bool, key: &str) -> Outcome {
    if is_optional || as_optional(owner).is_some() {
        Ok(optional(found))
    } else {
        found.ok_or_else(|| format!("no such key: {key}"))
    }
}

/// Calls a function of the `cel` crate or of `kube-cel`. They take their arguments only as expressions.
pub(super) fn library(name: &str, arguments: &[Value]) -> Outcome {
    LIBRARY.with(|library| {
        let mut scope = library.new_inner_scope();
        let mut names = Vec::new();
        for (index, argument) in arguments.iter().enumerate() {
            scope.add_variable_from_value(format!("@{index}"), argument.clone());
            names.push(IdedExpr { id: 0, expr: Expr::Ident(format!("@{index}")) });
        }
        let target = (name.starts_with('.') && !names.is_empty()).then(|| Box::new(names.remove(0)));
        let call = CallExpr { func_name: name.trim_start_matches('.').to_owned(), target, args: names };
        // Some of the functions panic on values out of their range.
        let outcome =
            catch_unwind(AssertUnwindSafe(|| Value::resolve(&IdedExpr { id: 0, expr: Expr::Call(call) }, &scope)));
        outcome.map_err(|_| format!("the arguments of {name} are out of range"))?.map_err(|error| error.to_string())
    })
}
