//! A class's color on a glyph of its shape, so that color is never the only cue.

use super::capitalize;
use leptos::prelude::*;
use surflet::geometry::{Class, PrimitiveType};
use surflet::util::palette::{Palette, Rgb, to_css_color};

/// SVG path data, indexed by [`PrimitiveType::slot`].
const GLYPH_PATHS: [&str; 7] = [
    "M4.5 3.5h11l-4 9H.5z",
    "M3 3.5a5 2 0 0 1 10 0v9a5 2 0 0 1-10 0z",
    "M8 1l6.5 11.5a6.5 2.2 0 0 1-13 0z",
    "M1.5 8a6.5 6.5 0 0 1 13 0a6.5 6.5 0 0 1-13 0z",
    "M.5 8a7.5 4.5 0 0 1 15 0a7.5 4.5 0 0 1-15 0z",
    "M1 8a7 7 0 0 1 14 0a7 7 0 0 1-14 0zM5.2 8a2.8 2.8 0 0 0 5.6 0a2.8 2.8 0 0 0-5.6 0z",
    "M2 5l4-3 3 3 4-1 1 6-4 4-3-2-4 1z",
];

#[component]
pub fn Swatch(class: Class, #[prop(into)] colour: Signal<Rgb>) -> impl IntoView {
    view! {
        <svg class="swatch" viewBox="0 0 16 16" aria-hidden="true">
            <path d=GLYPH_PATHS[PrimitiveType::get_class_index(class)] fill=move || to_css_color(colour.get()) />
        </svg>
    }
}

#[component]
pub fn ClassLabel(class: Class, #[prop(optional, into)] palette: Signal<Palette>) -> impl IntoView {
    view! { <Swatch class colour=Signal::derive(move || palette.get().get_class_color(class)) />" "{capitalize(PrimitiveType::get_class_name(class))} }
}
