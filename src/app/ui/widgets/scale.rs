//! The legend of a deviation color map.

use leptos::prelude::*;
use surflet::util::palette::{get_diverging_color, to_css_color};

/// `range` labels the end of the scale, which extends to both sides of zero if `is_signed`.
#[component]
pub fn ColorScale(range: String, is_signed: bool) -> impl IntoView {
    let stops = [-1.0, 0.0, 1.0].map(|position| to_css_color(get_diverging_color(position)));
    let gradient =
        format!("background:linear-gradient(90deg,{})", stops[usize::from(!is_signed)..].join(","));
    let (low_label, high_label) = if is_signed {
        (format!("−{range} under"), format!("+{range} over"))
    } else {
        ("0".into(), range)
    };
    view! { <div class="scale">{low_label}<span style=gradient />{high_label}</div> }
}
