//! Colors that encode data, on the page and in exported files.

/// Red, green and blue, from 0 to 255.
pub type Rgb = [u8; 3];

/// A mapping from classes to colors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Palette {
    /// The Okabe-Ito colors in the paper's hue families, distinguishable with any color vision
    /// deficiency.
    #[default]
    ColorblindSafe,
    /// The paper's pure blue, green, red, cyan, magenta and yellow.
    Paper,
}

/// The color of unclassified points. It is dark because a medium gray is indistinguishable from the
/// class colors with some color vision deficiencies.
pub const UNKNOWN_COLOR: Rgb = [0x4A, 0x4D, 0x52];

/// Converts `0xRRGGBB` to a color.
pub const fn from_hex(hex: u32) -> Rgb {
    let [_, red, green, blue] = hex.to_be_bytes();
    [red, green, blue]
}

/// Interpolates each channel linearly, from `from` at `fraction` 0 to `to` at 1.
pub fn blend_colors(from: Rgb, to: Rgb, fraction: f32) -> Rgb {
    std::array::from_fn(|i| {
        (f32::from(from[i]) + (f32::from(to[i]) - f32::from(from[i])) * fraction).round() as u8
    })
}

/// Formats a color as `#rrggbb`.
pub fn to_css_color([red, green, blue]: Rgb) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// The color of the face at `index`. Consecutive indices get distant hues.
pub fn get_face_color(index: usize) -> Rgb {
    /// The golden angle, in revolutions.
    const HUE_STEP: f32 = 0.381_966;
    let (hue, lightness) = (index as f32 * HUE_STEP + 0.58, [0.56, 0.7, 0.46][index % 3]);
    let compute_channel =
        |phase: f32| lightness + 0.3 * (std::f32::consts::TAU * (hue - phase)).cos();
    [0.0, 1.0 / 3.0, 2.0 / 3.0].map(|phase| (255.0 * compute_channel(phase)) as u8)
}

/// Maps `value` from -1 to 1 onto a diverging color scale: blue, near white, red.
pub fn get_diverging_color(value: f32) -> Rgb {
    let end_color = if value < 0.0 { 0x2166D0 } else { 0xD6401F };
    blend_colors(from_hex(0xE8E6E0), from_hex(end_color), value.abs().min(1.0))
}
