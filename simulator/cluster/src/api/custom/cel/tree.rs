//! A parsed expression, with the macros that the `cel` crate does not know expanded too.

use kube::core::cel::cel::{
    Context, Value,
    common::ast::{CallExpr, EntryExpr, Expr, IdedExpr, operators},
    parser::Parser,
};

use super::functions;
use crate::api::limits::with_large_stack;

const MAX_OPERATORS: usize = 1_000;
const MAX_DEPTH: usize = 100;

/// The variable in which a loop builds its result.
pub(super) const RESULT: &str = "@result";
/// Joins two maps. No rule can name it.
pub(super) const MERGE: &str = "@merge";

#[derive(Clone, Debug)]
pub(super) enum Node {
    Literal(Value),
    Name(String),
    Select {
        of: Box<Node>,
        field: String,
        mode: Selection,
    },
    List(Vec<Entry>),
    Map(Vec<(Node, Entry)>),
    /// A method's name begins with a dot, and its receiver is its first argument.
    Call(String, Vec<Node>),
    Loop(Box<Loop>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Selection {
    /// `a.b`
    Value,
    /// `has(a.b)`
    Presence,
    /// `a.?b`
    Optional,
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub(super) value: Node,
    /// Whether it is an optional value, and left out if that is empty.
    pub(super) is_optional: bool,
}

/// Sets [`RESULT`] to `start`, and then to `step` for each item for as long as `goes_on`.
#[derive(Clone, Debug)]
pub(super) struct Loop {
    pub(super) range: Node,
    /// One names a list's item or a map's key. Two name the index or key, and the value.
    pub(super) variables: Vec<String>,
    pub(super) start: Node,
    pub(super) goes_on: Node,
    pub(super) step: Node,
    pub(super) end: Node,
}

impl Node {
    pub(super) fn parse(source: &str) -> Result<Self, String> {
        // The parser recurses once for each operator in a chain, and so does everything that walks the tree.
        if source.matches(['.', '[', '+', '-', '*', '/', '%', '<', '>', '=', '?']).count() > MAX_OPERATORS {
            return Err(format!("the simulator allows {MAX_OPERATORS} operators and dots in an expression; split it"));
        }
        with_large_stack(|| Self::parse_here(source))
            .unwrap_or_else(|| Err("the expression could not be parsed".to_owned()))
    }

    fn parse_here(source: &str) -> Result<Self, String> {
        let tree =
            lower(&Parser::new().enable_optional_syntax(true).parse(source).map_err(|error| error.to_string())?)?;
        if tree.depth() > MAX_DEPTH {
            Err(format!("the expression is nested more than {MAX_DEPTH} deep; split it"))
        } else {
            Ok(tree)
        }
    }

    pub(super) fn parts(&self) -> Vec<&Self> {
        match self {
            Self::Literal(_) | Self::Name(_) => Vec::new(),
            Self::Select { of, .. } => vec![of],
            Self::List(items) => items.iter().map(|item| &item.value).collect(),
            Self::Map(entries) => entries.iter().flat_map(|(key, entry)| [key, &entry.value]).collect(),
            Self::Call(_, arguments) => arguments.iter().collect(),
            Self::Loop(it) => vec![&it.range, &it.step],
        }
    }

    fn depth(&self) -> usize {
        1 + self.parts().into_iter().map(Self::depth).max().unwrap_or(0)
    }

    pub(super) fn reads(&self, variable: &str) -> bool {
        matches!(self, Self::Name(name) if name == variable) || self.parts().iter().any(|part| part.reads(variable))
    }
}

fn lower(expression: &IdedExpr) -> Result<Node, String> {
    let entry = |value, is_optional| Ok::<_, String>(Entry { value: lower(value)?, is_optional });
    Ok(match &expression.expr {
        Expr::Literal(_) => Node::Literal(Value::resolve(expression, &Context::empty()).map_err(|it| it.to_string())?),
        Expr::Ident(name) => Node::Name(name.clone()),
        Expr::Select(it) => {
            let mode = if it.test { Selection::Presence } else { Selection::Value };
            Node::Select { of: lower(&it.operand)?.into(), field: it.field.clone(), mode }
        }
        Expr::List(list) => {
            let items = list.elements.iter().enumerate();
            Node::List(
                items.map(|(index, it)| entry(it, list.optional_indices.contains(&index))).collect::<Result<_, _>>()?,
            )
        }
        Expr::Map(map) => {
            let entries = map.entries.iter().map(|it| match &it.expr {
                EntryExpr::MapEntry(it) => Ok((lower(&it.key)?, entry(&it.value, it.optional)?)),
                EntryExpr::StructField(_) => Err("a rule cannot build an object".to_owned()),
            });
            Node::Map(entries.collect::<Result<_, _>>()?)
        }
        Expr::Call(it) => lower_call(it)?,
        Expr::Comprehension(it) => Node::Loop(Box::new(Loop {
            range: lower(&it.iter_range)?,
            variables: vec![it.iter_var.clone()],
            start: lower(&it.accu_init)?,
            goes_on: lower(&it.loop_cond)?,
            step: lower(&it.loop_step)?,
            end: lower(&it.result)?,
        })),
        Expr::Struct(_) | Expr::Unspecified => return Err("a rule cannot build an object".to_owned()),
    })
}

fn lower_call(CallExpr { func_name: name, target, args }: &CallExpr) -> Result<Node, String> {
    let arguments = args.iter().map(lower).collect::<Result<Vec<_>, _>>()?;
    Ok(match (target.as_deref().map(lower).transpose()?, &arguments[..]) {
        (None, [of, Node::Literal(Value::String(field))]) if name == operators::OPT_SELECT => {
            Node::Select { of: of.clone().into(), field: field.to_string(), mode: Selection::Optional }
        }
        (None, _) => Node::Call(name.clone(), arguments),
        (Some(Node::Name(space)), _) if functions::exists(&format!("{space}.{name}")) => {
            Node::Call(format!("{space}.{name}"), arguments)
        }
        (Some(receiver), _) => expand(name, &receiver, &arguments)
            .unwrap_or_else(|| Node::Call(format!(".{name}"), [receiver].into_iter().chain(arguments).collect())),
    })
}

fn call<const N: usize>(name: &str, arguments: [Node; N]) -> Node {
    Node::Call(name.to_owned(), arguments.into())
}

/// What a method stands for, if it is a macro.
fn expand(name: &str, range: &Node, arguments: &[Node]) -> Option<Node> {
    use operators::{ADD, CONDITIONAL, EQUALS, LOGICAL_AND, LOGICAL_NOT, LOGICAL_OR, NOT_STRICTLY_FALSE};
    let (result, range) = (|| Node::Name(RESULT.to_owned()), range.clone());
    let (boolean, number) = (|it| Node::Literal(Value::Bool(it)), |it| Node::Literal(Value::Int(it)));
    let entry = |value: &Node| Entry { value: value.clone(), is_optional: false };
    if let ("optMap" | "optFlatMap", [Node::Name(variable), body]) = (name, arguments) {
        // A loop over a list that has the value, if there is one.
        return Some(Node::Loop(Box::new(Loop {
            range: Node::List(vec![Entry { value: range, is_optional: true }]),
            variables: vec![variable.clone()],
            start: call("optional.none", []),
            goes_on: boolean(true),
            step: if name == "optMap" { call("optional.of", [body.clone()]) } else { body.clone() },
            end: result(),
        })));
    }
    let [Node::Name(key), Node::Name(value), rest @ .., body] = arguments else { return None };
    let only_if = |condition: &Node, step| call(CONDITIONAL, [condition.clone(), step, result()]);
    let filtered = |step| if let [filter] = rest { only_if(filter, step) } else { step };
    let (mut goes_on, mut end) = (boolean(true), result());
    let (start, step) = match (name, rest.len()) {
        ("all", 0) => {
            goes_on = call(NOT_STRICTLY_FALSE, [result()]);
            (boolean(true), call(LOGICAL_AND, [result(), body.clone()]))
        }
        ("exists", 0) => {
            goes_on = call(NOT_STRICTLY_FALSE, [call(LOGICAL_NOT, [result()])]);
            (boolean(false), call(LOGICAL_OR, [result(), body.clone()]))
        }
        ("existsOne" | "exists_one", 0) => {
            end = call(EQUALS, [result(), number(1)]);
            (number(0), only_if(body, call(ADD, [result(), number(1)])))
        }
        ("transformList", 0 | 1) => {
            (Node::List(Vec::new()), filtered(call(ADD, [result(), Node::List(vec![entry(body)])])))
        }
        ("transformMap", 0 | 1) => {
            let one = Node::Map(vec![(Node::Name(key.clone()), entry(body))]);
            (Node::Map(Vec::new()), filtered(call(MERGE, [result(), one])))
        }
        ("transformMapEntry", 0 | 1) => (Node::Map(Vec::new()), filtered(call(MERGE, [result(), body.clone()]))),
        _ => return None,
    };
    Some(Node::Loop(Box::new(Loop { range, variables: vec![key.clone(), value.clone()], start, goes_on, step, end })))
}

/// A field's name in JSON, from the way in which a rule has to spell it.
pub(super) fn unescape(field: &str) -> String {
    const ESCAPES: [(&str, &str); 4] =
        [("__dash__", "-"), ("__dot__", "."), ("__slash__", "/"), ("__underscores__", "__")];
    let plain = ESCAPES.iter().fold(field.to_owned(), |name, (escape, text)| name.replace(escape, text));
    // A reserved word is written like `__namespace__`.
    let word = field.strip_prefix("__").and_then(|rest| rest.strip_suffix("__")).filter(|_| plain == field);
    word.map_or(plain, str::to_owned)
}
