//! Number formatting.

/// Formats `value` with about `digit_count` significant digits. Only magnitudes outside
/// `1e-6..1e12` use exponent notation.
pub fn format_significant(value: f64, digit_count: i32) -> String {
    if value == 0.0 {
        "0".into()
    } else if (1e-6..1e12).contains(&value.abs()) {
        format!(
            "{value:.*}",
            (digit_count - 1 - value.abs().log10().floor() as i32).max(0) as usize
        )
    } else {
        format!("{value:.*e}", digit_count as usize - 1)
    }
}
