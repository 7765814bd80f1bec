//! The `format`s of strings that the API server checks. It ignores any other.

use std::{
    collections::BTreeMap,
    net::{IpAddr, Ipv6Addr},
    sync::OnceLock,
    time::Duration,
};

use regex::Regex;

const UUID: &str = "(?i)h{8}-?h{4}-?h{4}-?h{4}-?h{12}";
const ADDRESS: &str =
    r#"([^\s"(),:;<>@\[\\\].]+(\.[^\s"(),:;<>@\[\\\].]+)*|"[^"]+")@[^\s"(),:;<>@\\.]+(\.[^\s"(),:;<>@\\.]+)*"#;
const OCTET: &str = r"\s*(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])\s*";
const DATE: &str = "[0-9]{4}-[0-9]{2}-[0-9]{2}";
const LABEL: &str = r"[0-9\p{S}\p{L}]([-0-9\p{S}\p{L}]{0,61}[0-9\p{S}\p{L}])?";

/// Whether `text` has the format.
pub(super) fn fits(format: &str, text: &str) -> bool {
    let has_shape = || shape(format).is_none_or(|regex| regex.is_match(text));
    let digits = || text.chars().filter_map(|it| if it == 'X' { Some(10) } else { it.to_digit(10) });
    let weighted = |weight: fn(usize) -> u32| digits().enumerate().map(|(place, it)| it * weight(place)).sum::<u32>();
    has_shape()
        && match format {
            "isbn" => fits("isbn10", text) || fits("isbn13", text),
            "isbn10" => weighted(|place| place as u32 + 1) % 11 == 0,
            "isbn13" => weighted(|place| if place % 2 == 0 { 1 } else { 3 }) % 10 == 0,
            "creditcard" => {
                let doubled = |(place, it): (usize, u32)| if place % 2 == 0 { it } else { it * 2 / 10 + it * 2 % 10 };
                digits().rev().enumerate().map(doubled).sum::<u32>() % 10 == 0
            }
            "hostname" => text.len() <= 255,
            "ipv4" => address(text).is_some() && text.contains('.'),
            "ipv6" => text.parse::<Ipv6Addr>().is_ok(),
            "cidr" => text.split_once('/').is_some_and(|(ip, bits)| {
                address(ip)
                    .zip(bits.parse::<u8>().ok())
                    .is_some_and(|(ip, bits)| bits <= if ip.is_ipv4() { 32 } else { 128 })
            }),
            "date" | "date-time" | "datetime" => text[..10].parse::<jiff::civil::Date>().is_ok(),
            "duration" => duration(text).is_some(),
            _ => true,
        }
}

/// The regular expression that a whole string of the format must match, if there is one.
fn shape(format: &str) -> Option<&'static Regex> {
    /// A pattern is compiled when it is first used, because some take long to compile.
    type Shape = (String, OnceLock<Option<Regex>>);
    static SHAPES: OnceLock<BTreeMap<&str, Shape>> = OnceLock::new();
    let shapes = SHAPES.get_or_init(|| {
        let hex = |pattern: &str| pattern.replace('h', "[0-9a-fA-F]");
        let time =
            format!(r"{DATE}[Tt]([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](\.[0-9]+)?([Zz]|[-+][0-9]{{2}}:[0-9]{{2}})");
        let all = [
            ("bsonobjectid", hex("h{24}")),
            ("byte", "([A-Za-z0-9+/]{4})*[A-Za-z0-9+/]{2}(==|[A-Za-z0-9+/]=|[A-Za-z0-9+/]{2})".to_owned()),
            ("creditcard", "[2-6]([- ]?[0-9]){12,15}".to_owned()),
            ("date", DATE.to_owned()),
            ("date-time", time.clone()),
            ("datetime", time),
            ("email", format!(r"\s*({ADDRESS}|[^<>@]*<{ADDRESS}>)\s*")),
            ("hexcolor", hex("#?(h{3}|h{6})")),
            ("hostname", format!(r"[0-9\p{{S}}\p{{L}}]-?[0-9\p{{S}}\p{{L}}]{{0,62}}|({LABEL}\.)+\p{{L}}{{2,63}}")),
            ("isbn10", r"([-\s]*[0-9]){9}[-\s]*[0-9X][-\s]*".to_owned()),
            ("isbn13", r"([-\s]*[0-9]){13}[-\s]*".to_owned()),
            (
                "mac",
                hex(r"hh((:hh){5}|(:hh){7}|(:hh){19}|(-hh){5}|(-hh){7}|(-hh){19})|h{4}((\.h{4}){2,3}|(\.h{4}){9})"),
            ),
            ("rgbcolor", format!(r"rgb\({OCTET},{OCTET},{OCTET}\)")),
            ("ssn", "[0-9]{3}[- ][0-9]{2}[- ][0-9]{4}".to_owned()),
            ("uri", r"\*|/.*|[A-Za-z][-+.A-Za-z0-9]*:(//[^\s/?]*([/?].*)?|/|/?[^/].*)?".to_owned()),
            ("uuid", hex(UUID)),
            ("uuid3", hex("h{8}-?h{4}-?3h{3}-?h{4}-?h{12}")),
            ("uuid4", hex("h{8}-?h{4}-?4h{3}-?[89abAB]h{3}-?h{12}")),
            ("uuid5", hex("h{8}-?h{4}-?5h{3}-?[89abAB]h{3}-?h{12}")),
        ];
        all.into_iter().map(|(format, pattern)| (format, (pattern, OnceLock::new()))).collect()
    });
    let (pattern, regex) = shapes.get(format)?;
    regex
        .get_or_init(|| regex::RegexBuilder::new(&format!("^(?:{pattern})$")).size_limit(1 << 26).build().ok())
        .as_ref()
}

/// The API server allows leading zeros in an IPv4 address.
fn address(text: &str) -> Option<IpAddr> {
    let octets = text.split('.').map(|part| part.parse::<u8>().ok().filter(|_| !part.starts_with('+')));
    let octets = octets.collect::<Option<Vec<_>>>().and_then(|octets| <[u8; 4]>::try_from(octets).ok());
    octets.map(IpAddr::from).or_else(|| text.parse().ok())
}

/// The length of a duration such as `1h30m` or `2 weeks`, and whether it is negative.
pub(super) fn duration(text: &str) -> Option<(Duration, bool)> {
    static TERM: OnceLock<Option<Regex>> = OnceLock::new();
    const UNITS: [(&[&str], &str, f64); 8] = [
        (&["ns"], "nano", 1e-9),
        (&["us", "µs"], "micro", 1e-6),
        (&["ms"], "milli", 1e-3),
        (&["s"], "sec", 1.0),
        (&["m"], "min", 60.0),
        (&["h", "hr"], "hour", 3600.0),
        (&["d"], "day", 86_400.0),
        (&["w", "wk"], "week", 604_800.0),
    ];
    let term = TERM.get_or_init(|| Regex::new(r"([0-9]+(?:\.[0-9]+)?)\s*([A-Za-zµ]+)").ok()).as_ref()?;
    let terms = term.captures_iter(text).filter_map(|found| {
        let unit = found[2].to_lowercase();
        let (.., seconds) = UNITS.iter().find(|(short, long, _)| short.contains(&&*unit) || unit.starts_with(long))?;
        Some(found[1].parse::<f64>().ok()? * seconds)
    });
    let seconds = terms.reduce(|sum, term| sum + term).or((text == "0").then_some(0.0))?;
    Some((Duration::try_from_secs_f64(seconds).ok()?, text.starts_with('-')))
}
