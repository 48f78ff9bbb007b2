//! Formatting of numbers and names for the page.

/// Formats `number` with thousands separators, such as "94,045".
pub fn format_count(number: impl TryInto<u64>) -> String {
    js_sys::Number::from(number.try_into().unwrap_or(u64::MAX) as f64).to_locale_string("en").into()
}

/// Formats `fraction`, from 0 to 1, as a percentage. A positive value is never shown as zero.
pub fn format_percent(fraction: f64) -> String {
    if fraction > 0.0 && fraction < 0.0005 {
        "<0.1%".into()
    } else {
        format!("{:.1}%", 100.0 * fraction)
    }
}

pub fn capitalize(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}
