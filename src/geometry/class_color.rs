//! The colors of the primitive types.

use super::{Class, PrimitiveType};
use crate::util::palette::{Palette, Rgb, UNKNOWN_COLOR, from_hex};

impl Palette {
    /// The color of `class`. `None` is [`UNKNOWN_COLOR`] in both palettes.
    pub fn get_class_color(self, class: Class) -> Rgb {
        let hex_colors: [u32; PrimitiveType::ALL.len()] = match self {
            Self::ColorblindSafe => [0x0072B2, 0x009E73, 0xD55E00, 0x56B4E9, 0xCC79A7, 0xF0E442],
            Self::Paper => [0x0000FF, 0x00FF00, 0xFF0000, 0x00FFFF, 0xFF00FF, 0xFFFF00],
        };
        class.map_or(UNKNOWN_COLOR, |primitive_type| from_hex(hex_colors[primitive_type as usize]))
    }
}
