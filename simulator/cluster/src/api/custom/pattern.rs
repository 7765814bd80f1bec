//! A schema's `pattern`. It is written for Go, whose syntax differs from that of the `regex` crate in details.

use regex::Regex;
use serde::Deserialize;

const MAX_REPETITIONS: u32 = 1000;

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Pattern {
    pub(super) source: String,
    pub(super) regex: Regex,
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(source: String) -> Result<Self, String> {
        let regex = translate(&source).and_then(|text| Regex::new(&text).map_err(|error| error.to_string()));
        let regex = regex.map_err(|why| format!("{source:?} must be a valid regular expression, but isn't: {why}"))?;
        Ok(Self { source, regex })
    }
}

/// The same pattern in the syntax of the `regex` crate.
pub(super) fn translate(pattern: &str) -> Result<String, String> {
    let (mut rest, mut result) = (pattern, String::new());
    // Where in the result the members of the class begin, while one is open.
    let mut class = None;
    while let Some(first) = rest.chars().next() {
        let through = |end: &str| rest.find(end).map_or(rest, |index| &rest[..index + end.len()]);
        let (taken, text): (&str, String) = match (first, rest[first.len_utf8()..].chars().next(), class) {
            ('\\', Some('Q'), None) => (through("\\E"), regex::escape(through("\\E")[2..].trim_end_matches("\\E"))),
            ('\\', Some('p' | 'P' | 'x'), _) if rest[2..].starts_with('{') => (through("}"), through("}").to_owned()),
            ('\\', Some(next), _) => (&rest[..1 + next.len_utf8()], escape(next)),
            ('[', Some(':'), Some(_)) if rest.contains(":]") => (through(":]"), through(":]").to_owned()),
            ('[', next, None) => {
                let opening = if next == Some('^') { "[^" } else { "[" };
                class = Some(result.len() + opening.len());
                (opening, opening.to_owned())
            }
            (']', _, Some(start)) if start < result.len() => {
                class = None;
                ("]", "]".to_owned())
            }
            ('{', _, None) if is_repetition(through("}"))? => (through("}"), through("}").to_owned()),
            // Go has no nested classes or operations on them, and a brace that is no repetition stands for itself.
            ('[' | ']' | '&' | '~' | '{' | '}', _, _) => (&rest[..1], format!("\\{first}")),
            _ => (&rest[..first.len_utf8()], first.to_string()),
        };
        result.push_str(&text);
        rest = &rest[taken.len()..];
    }
    Ok(result)
}

/// In Go these classes have only ASCII characters, and any punctuation may be escaped.
fn escape(letter: char) -> String {
    let negation = if letter.is_ascii_uppercase() { "^" } else { "" };
    match letter.to_ascii_lowercase() {
        'd' => format!("[{negation}0-9]"),
        'w' => format!("[{negation}0-9A-Za-z_]"),
        's' => format!(r"[{negation}\t\n\f\r ]"),
        'b' => format!(r"(?-u:\{letter})"),
        _ if letter.is_ascii_punctuation() => regex::escape(&letter.to_string()),
        _ => format!("\\{letter}"),
    }
}

fn is_repetition(braces: &str) -> Result<bool, String> {
    let Some(inner) = braces[1..].strip_suffix('}') else { return Ok(false) };
    let (least, most) =
        inner.split_once(',').filter(|(_, most)| !most.is_empty()).unwrap_or((inner.trim_end_matches(','), "0"));
    match (least.parse::<u32>(), most.parse::<u32>()) {
        (Ok(least), Ok(most)) if least.max(most) > MAX_REPETITIONS => Err(format!("invalid repeat count: {braces}")),
        (least, most) => Ok(least.is_ok() && most.is_ok()),
    }
}
