//! Checks the types in an expression, and estimates the most that it can cost.
//!
//! The costs follow the API server's. Where that does not know the size of a computed value and assumes the worst, this
//! mostly takes the size of what the value was computed from.

use kube::core::cel::cel::{Value, common::ast::operators as op};

use super::{
    functions, time,
    tree::{Entry, Loop, Node, RESULT, Selection},
    types::Type,
};
use crate::api::custom::{formats, pattern::Pattern};

/// The names that stand for types, as in `type(self) == string`.
const TYPE_NAMES: [&str; 10] = ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"];
const LIST_COST: u64 = 10;
const MAP_COST: u64 = 30;
/// Each step of an expression can double the size of a type.
const MAX_TYPE_PARTS: usize = 100;

/// What an expression costs for one value of the type `own`, provided that it gives a `wanted`.
pub(super) fn cost(tree: &Node, own: Type, is_old_optional: bool, wanted: &str) -> Result<u64, String> {
    let old = if is_old_optional { Type::generic("optional", [own.clone()]) } else { own.clone() };
    let Estimate { type_, cost } = Estimator(vec![("self", own), ("oldSelf", old)]).of(tree)?;
    if type_.name == wanted {
        Ok(cost)
    } else {
        Err(format!("the expression must evaluate to a {wanted}, not to {type_}"))
    }
}

struct Estimate<'a> {
    type_: Type<'a>,
    cost: u64,
}

/// The variables, with the innermost last.
struct Estimator<'a>(Vec<(&'a str, Type<'a>)>);

fn sum(costs: impl IntoIterator<Item = u64>) -> u64 {
    costs.into_iter().fold(0, u64::saturating_add)
}

/// What it costs to read a string of this size.
fn scan(size: u64) -> u64 {
    size.div_ceil(10)
}

impl<'a> Estimator<'a> {
    fn of(&mut self, node: &'a Node) -> Result<Estimate<'a>, String> {
        let estimate = self.of_any_size(node)?;
        if estimate.type_.parts() > MAX_TYPE_PARTS {
            Err("the expression builds too complex a type".to_owned())
        } else {
            Ok(estimate)
        }
    }

    fn of_any_size(&mut self, node: &'a Node) -> Result<Estimate<'a>, String> {
        match node {
            Node::Literal(value) => Ok(Estimate { type_: literal(value), cost: 0 }),
            Node::Name(name) => {
                let variable = self.0.iter().rfind(|(known, _)| known == name).map(|(_, type_)| type_.clone());
                let type_ = variable.or_else(|| TYPE_NAMES.contains(&name.as_str()).then(|| Type::named("type")));
                Ok(Estimate { type_: type_.ok_or_else(|| format!("undeclared reference to '{name}'"))?, cost: 1 })
            }
            Node::Select { of, field, mode } => self.select(of, field, *mode),
            Node::List(items) => {
                let Estimate { type_, cost } = self.alike(items.iter().map(|it| (&it.value, it.is_optional)))?;
                Ok(Estimate {
                    type_: Type::generic("list", [type_]).sized(items.len() as u64),
                    cost: sum([cost, LIST_COST]),
                })
            }
            Node::Map(entries) => {
                let keys = self.alike(entries.iter().map(|(key, _)| (key, false)))?;
                let values = self.alike(entries.iter().map(|(_, it)| (&it.value, it.is_optional)))?;
                let type_ = Type::generic("map", [keys.type_, values.type_]).sized(entries.len() as u64);
                Ok(Estimate { type_, cost: sum([keys.cost, values.cost, MAP_COST]) })
            }
            Node::Call(name, arguments) => self.call(name, arguments),
            Node::Loop(it) => self.repeat(it),
        }
    }

    fn select(&mut self, of: &'a Node, field: &str, mode: Selection) -> Result<Estimate<'a>, String> {
        let Estimate { type_, cost } = self.of(of)?;
        let is_optional = type_.name == "optional";
        let owner = if is_optional { type_.parameter(0) } else { type_ };
        let found = owner.field(field).ok_or_else(|| format!("undefined field '{field}'"))?;
        Ok(match mode {
            Selection::Presence => Estimate { type_: Type::named("bool"), cost },
            Selection::Value if !is_optional => Estimate { type_: found, cost: sum([cost, 1]) },
            _ => Estimate { type_: Type::generic("optional", [found]), cost: sum([cost, 1]) },
        })
    }

    /// The one type of the members of a literal list or map. Each comes with whether it is optional.
    fn alike(&mut self, members: impl Iterator<Item = (&'a Node, bool)>) -> Result<Estimate<'a>, String> {
        let mut all = Estimate { type_: Type::named("dyn").sized(0), cost: 0 };
        for (member, is_optional) in members {
            let Estimate { type_, cost } = self.of(member)?;
            if is_optional && !matches!(type_.name, "optional" | "dyn") {
                return Err(format!("expected an optional value but found '{type_}'"));
            }
            let type_ = if is_optional { type_.parameter(0) } else { type_ };
            let joined =
                all.type_.join(&type_).ok_or_else(|| format!("expected type '{}' but found '{type_}'", all.type_));
            all = Estimate { type_: joined?, cost: sum([all.cost, cost]) };
        }
        Ok(all)
    }

    fn call(&mut self, name: &str, nodes: &'a [Node]) -> Result<Estimate<'a>, String> {
        check_literals(name, nodes)?;
        let estimates = match (name, nodes) {
            // The values for a format are the one list whose items may differ in type.
            (".format", [text, Node::List(values)]) => {
                let costs = values.iter().map(|Entry { value, .. }| Ok(self.of(value)?.cost));
                let cost = sum(costs.collect::<Result<Vec<_>, String>>()?);
                vec![self.of(text)?, Estimate { type_: Type::generic("list", [Type::named("dyn")]), cost }]
            }
            _ => nodes.iter().map(|node| self.of(node)).collect::<Result<_, _>>()?,
        };
        let (types, costs): (Vec<_>, Vec<_>) = estimates.into_iter().map(|it| (it.type_, it.cost)).unzip();
        let type_ = with_size(name, functions::result(name, &types)?, &types);
        let cost = match costs[..] {
            [condition, then, otherwise] if name == op::CONDITIONAL => sum([condition, then.max(otherwise)]),
            _ => sum(costs.into_iter().chain([own_cost(name, &types)])),
        };
        Ok(Estimate { type_, cost })
    }

    fn repeat(&mut self, it: &'a Loop) -> Result<Estimate<'a>, String> {
        let (range, start, outer) = (self.of(&it.range)?, self.of(&it.start)?, self.0.len());
        let (first, second) = (range.type_.parameter(0), range.type_.parameter(1));
        let variables = match (range.type_.name, it.variables.len()) {
            ("list", 2) => [Type::named("int"), first],
            ("list" | "map" | "dyn", _) => [first, second],
            _ => return Err(format!("expression of type '{}' cannot be range of a comprehension", range.type_)),
        };
        self.0.push((RESULT, start.type_));
        self.0.extend(it.variables.iter().map(String::as_str).zip(variables));
        let (goes_on, step) = (self.of(&it.goes_on)?, self.of(&it.step)?);
        self.0.truncate(outer);
        let is_collection = matches!(step.type_.name, "list" | "map");
        self.0.push((RESULT, if is_collection { step.type_.sized(range.type_.size) } else { step.type_ }));
        let end = self.of(&it.end)?;
        self.0.truncate(outer);
        let rounds = range.type_.size.saturating_mul(sum([goes_on.cost, step.cost]));
        Ok(Estimate { type_: end.type_, cost: sum([range.cost, start.cost, rounds, end.cost]) })
    }
}

fn literal(value: &Value) -> Type<'static> {
    let size = match value {
        Value::String(text) => text.chars().count(),
        Value::Bytes(bytes) => bytes.len(),
        _ => 1,
    };
    Type::named(super::values::type_name(value)).sized(size as u64)
}

/// The API server tries these literals when it compiles a rule.
fn check_literals(name: &str, arguments: &[Node]) -> Result<(), String> {
    let (is_valid, what) = match (name, arguments) {
        ("matches" | ".matches", [_, Node::Literal(Value::String(it))]) => {
            (Pattern::try_from(it.to_string()).is_ok(), "matches")
        }
        ("duration", [Node::Literal(Value::String(it))]) => (time::duration(it).is_some(), "duration"),
        ("timestamp", [Node::Literal(Value::String(it))]) => (formats::fits("date-time", it), "timestamp"),
        _ => return Ok(()),
    };
    if is_valid { Ok(()) } else { Err(format!("invalid {what} argument")) }
}

/// What a call costs beyond its arguments.
fn own_cost(name: &str, arguments: &[Type]) -> u64 {
    let [first, second] = [0, 1].map(|index| arguments.get(index).map_or(0, |it| it.size));
    let is_text = |it: &Type| matches!(it.name, "string" | "bytes");
    let Some(receiver) = arguments.first() else { return 1 };
    match name {
        op::LOGICAL_AND | op::LOGICAL_OR => 0,
        op::EQUALS | op::NOT_EQUALS | op::LESS | op::LESS_EQUALS | op::GREATER | op::GREATER_EQUALS => {
            scan(first.min(second))
        }
        op::ADD if is_text(receiver) => scan(sum([first, second])),
        op::IN if arguments.get(1).is_some_and(|it| it.name == "list") => second,
        ".startsWith" | ".endsWith" => scan(second),
        ".contains" => scan(first).saturating_mul(scan(second)),
        "matches" | ".matches" | ".find" | ".findAll" => scan(sum([first, 1])).saturating_mul(second.div_ceil(4)),
        ".validate" => scan(second).saturating_mul(32),
        ".isSorted" | ".sum" | ".min" | ".max" | ".indexOf" | ".lastIndexOf" if receiver.name == "list" => {
            let item = receiver.parameter(0);
            first.saturating_mul(sum([1, if is_text(&item) { scan(item.size) } else { 0 }]))
        }
        "sets.contains" | "sets.intersects" => sum([1, first.saturating_mul(second)]),
        "sets.equivalent" => sum([1, first.saturating_mul(second).saturating_mul(2)]),
        ".join" => scan(first.saturating_mul(sum([receiver.parameter(0).size, second]))),
        ".replace" | ".split" | "ip.isCanonical" => scan(first).saturating_mul(2),
        ".lowerAscii" | ".upperAscii" | ".substring" | ".trim" | ".indexOf" | ".lastIndexOf" | ".format"
        | "strings.quote" | "url" | "ip" | "isIP" | "cidr" | "isCIDR" | "quantity" | "isQuantity" | "semver"
        | "isSemver" | "bytes" => scan(first),
        _ => 1,
    }
}

/// Gives the result of a call the size that follows from its arguments.
fn with_size<'a>(name: &str, result: Type<'a>, arguments: &[Type<'a>]) -> Type<'a> {
    let [first, second] = [0, 1].map(|index| arguments.get(index).map_or(0, |it| it.size));
    match name {
        op::ADD if matches!(result.name, "string" | "bytes" | "list") => result.sized(sum([first, second])),
        ".replace" => {
            let replacement = arguments.get(2).map_or(0, |it| it.size);
            result.sized(first.max(first.div_ceil(second.max(1)).saturating_mul(replacement)))
        }
        "string" if arguments.first().is_some_and(|it| !matches!(it.name, "string" | "bytes")) => {
            result.sized(u64::MAX)
        }
        ".lowerAscii" | ".upperAscii" | ".substring" | ".trim" | ".split" | ".find" | ".findAll" | "string"
        | "bytes" | "dyn" => result.sized(first),
        _ => result,
    }
}
