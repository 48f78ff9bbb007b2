//! Lenient parsing of numbers in text files.

use super::error::format_excerpt;

/// Parses all of `token` as a number. Accepts a decimal point or comma, and every NaN
/// representation that C libraries print.
#[inline]
pub fn parse_number(token: &[u8]) -> Option<f64> {
    fast_float2::parse(token).ok().or_else(|| parse_nonstandard_number(token))
}

#[cold]
fn parse_nonstandard_number(token: &[u8]) -> Option<f64> {
    let text = std::str::from_utf8(token).ok()?.to_lowercase().replace('\u{2212}', "-");
    let unsigned = text.trim_start_matches(['-', '+']);
    if unsigned.starts_with("nan(") || unsigned.starts_with("1.#") {
        return Some(f64::NAN);
    }
    fast_float2::parse(text.replacen(',', ".", 1)).ok()
}

/// The error message for a `token` that is not a number.
pub fn describe_invalid_number(token: &[u8]) -> String {
    format!("expected a number, found {}", format_excerpt(token))
}

/// Appends the whitespace-separated numbers of `line` to `numbers`. The error names the first
/// invalid token.
#[inline]
pub fn parse_numbers(line: &[u8], numbers: &mut Vec<f64>) -> Result<(), String> {
    let mut rest = line.trim_ascii_start();
    while !rest.is_empty() {
        let (value, length) = match fast_float2::parse_partial(rest) {
            Ok((value, length)) if rest.get(length).is_none_or(u8::is_ascii_whitespace) => {
                (value, length)
            }
            _ => {
                let token = rest.split(u8::is_ascii_whitespace).next().unwrap_or(rest);
                (
                    parse_nonstandard_number(token)
                        .ok_or_else(|| describe_invalid_number(token))?,
                    token.len(),
                )
            }
        };
        numbers.push(value);
        rest = rest[length..].trim_ascii_start();
    }
    Ok(())
}
