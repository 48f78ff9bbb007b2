//! A bar chart of one patch's margins from the six one-vs-rest SVMs.

use super::ClassLabel;
use leptos::prelude::*;
use surflet::classify::ClassScores;
use surflet::geometry::{Class, PrimitiveType};
use surflet::util::palette::{Palette, to_css_color};

/// The chart's axis spans at least this margin on each side of zero.
const MIN_AXIS_LIMIT: f32 = 1.5;

#[component]
pub fn MarginChart(
    scores: ClassScores,
    class: Class,
    #[prop(optional, into)] palette: Signal<Palette>,
) -> impl IntoView {
    let axis_limit = scores
        .margins
        .iter()
        .fold(MIN_AXIS_LIMIT, |axis_limit, margin| axis_limit.max(margin.abs()));
    let render_row = move |primitive_type: PrimitiveType| {
        let (margin, is_winner) =
            (scores.get_margin(primitive_type), class == Some(primitive_type));
        let (side, width_percent) =
            (if margin < 0.0 { "right" } else { "left" }, 50.0 * margin.abs() / axis_limit);
        view! {
            <span class:winner=is_winner><ClassLabel class=Some(primitive_type) palette /></span>
            <span class="track">
                <span style=move || format!("{side}:50%;width:{width_percent}%;background:{}", to_css_color(palette.get().get_class_color(Some(primitive_type)))) />
            </span>
            <span class="number" class:winner=is_winner>{format!("{margin:+.2}").replace('-', "−")}</span>
        }
    };
    view! { <div class="margins" role="group" aria-label="Margins">{PrimitiveType::ALL.map(render_row)}</div> }
}
