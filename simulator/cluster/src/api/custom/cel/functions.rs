//! The signatures in `functions.txt`, and the type of a call.

use std::{collections::BTreeMap, sync::LazyLock};

use itertools::Itertools;

use super::types::Type;

/// The parameters, and then the result.
type Signature = Vec<Type<'static>>;
/// What each capital letter of a signature stands for in one call.
type Bindings<'a> = BTreeMap<&'static str, Type<'a>>;

static SIGNATURES: LazyLock<BTreeMap<&str, Vec<Signature>>> = LazyLock::new(|| {
    let mut all = BTreeMap::<_, Vec<_>>::new();
    let lines = include_str!("functions.txt").lines().filter(|line| !line.starts_with('#'));
    for (names, signatures) in lines.filter_map(|line| line.split_once(" : ")) {
        for name in names.split(' ') {
            all.entry(name).or_default().extend(signatures.split(';').map(parse));
        }
    }
    all
});

fn parse(signature: &'static str) -> Signature {
    fn next(words: &mut impl Iterator<Item = &'static str>) -> Option<Type<'static>> {
        let name = words.next()?;
        let count = match name {
            "map" => 2,
            "list" | "optional" => 1,
            _ => 0,
        };
        Some(Type::generic(name, Vec::from_iter((0..count).filter_map(|_| next(words)))))
    }
    let mut words = signature.split(|it: char| !it.is_alphabetic()).filter(|word| !word.is_empty());
    std::iter::from_fn(|| next(&mut words)).collect()
}

pub(super) fn exists(name: &str) -> bool {
    SIGNATURES.contains_key(name)
}

pub(super) fn result<'a>(name: &str, arguments: &[Type<'a>]) -> Result<Type<'a>, String> {
    let shown = name.trim_start_matches('.');
    let signatures = SIGNATURES.get(name).ok_or_else(|| format!("undeclared reference to '{shown}'"))?;
    let results = signatures.iter().filter_map(|signature| {
        let ((result, parameters), mut bindings) = (signature.split_last()?, Bindings::new());
        let fits = parameters.len() == arguments.len()
            && parameters.iter().zip(arguments).all(|(parameter, argument)| bind(parameter, argument, &mut bindings));
        fits.then(|| substitute(result, &bindings))
    });
    // With a dynamic argument, several signatures may fit.
    let result = results.reduce(|first, other| if first.name == other.name { first } else { Type::named("dyn") });
    result.ok_or_else(|| {
        format!("found no matching overload for '{shown}' applied to '({})'", arguments.iter().join(", "))
    })
}

fn is_variable(type_: &Type) -> bool {
    type_.name.len() == 1
}

fn bind<'a>(parameter: &Type<'static>, argument: &Type<'a>, bindings: &mut Bindings<'a>) -> bool {
    let is_number = matches!(argument.name, "int" | "uint" | "double");
    match parameter.name {
        name if is_variable(parameter) => {
            let joined = bindings.get(name).map_or(Some(argument.clone()), |bound| bound.join(argument));
            joined.map(|joined| bindings.insert(name, joined)).is_some()
        }
        _ if argument.is_dynamic() => true,
        "number" => is_number,
        "ordered" => is_number || matches!(argument.name, "string" | "bytes" | "bool" | "timestamp" | "duration"),
        name => {
            let mut pairs = parameter.parameters.iter().zip(&argument.parameters);
            name == argument.name && pairs.all(|(parameter, argument)| bind(parameter, argument, bindings))
        }
    }
}

fn substitute<'a>(result: &Type<'static>, bindings: &Bindings<'a>) -> Type<'a> {
    if is_variable(result) {
        return bindings.get(result.name).cloned().unwrap_or_else(|| Type::named("dyn"));
    }
    Type::generic(result.name, Vec::from_iter(result.parameters.iter().map(|it| substitute(it, bindings))))
}
