//! Confusion matrices as heat maps.

use crate::ui::widgets::{ClassLabel, Swatch};
use leptos::prelude::*;
use surflet::classify::ConfusionMatrix;
use surflet::geometry::{Class, PrimitiveType};
use surflet::util::palette::{Palette, blend_colors, from_hex, to_css_color};

/// Returns the CSS style of a cell with `intensity` from 0 to 1. It skips the shades on which
/// neither dark nor light text has enough contrast.
pub fn format_heat_style(intensity: f64) -> String {
    let (blend_factor, text_color) = if intensity < 0.6 {
        (0.75 * intensity, "#000")
    } else {
        (0.25 + 0.75 * intensity, "#fff")
    };
    format!(
        "background:{};color:{text_color}",
        to_css_color(blend_colors([255; 3], from_hex(0x1D3F66), blend_factor as f32))
    )
}

#[component]
pub fn ConfusionHeatMap(
    #[prop(into)] title: String,
    confusion: ConfusionMatrix,
    /// The true and predicted class of the selected cell. If this is given, cells are buttons.
    #[prop(optional)]
    selected_cell: Option<RwSignal<Option<(Class, Class)>>>,
) -> impl IntoView {
    let counts = confusion.0;
    let columns: Vec<Class> = PrimitiveType::iterate_classes()
        .filter(|class| {
            class.is_some()
                || counts.iter().any(|row| row[PrimitiveType::get_class_index(None)] > 0)
        })
        .collect();
    let render_cell = move |true_class: Class, predicted_class: Class| {
        let (row, class_pair) = (
            counts[PrimitiveType::get_class_index(true_class)],
            Some((true_class, predicted_class)),
        );
        let count = row[PrimitiveType::get_class_index(predicted_class)];
        let label = format!(
            "{count} {} taken for {}",
            PrimitiveType::get_class_name(true_class),
            PrimitiveType::get_class_name(predicted_class)
        );
        let content = match selected_cell {
            _ if count == 0 => ().into_any(),
            Some(selected_cell) => view! {
                <button aria-label=label aria-expanded=move || (selected_cell.get() == class_pair).to_string() on:click=move |_| selected_cell.set(class_pair)>{count}</button>
            }
            .into_any(),
            None => count.into_any(),
        };
        view! { <td style=format_heat_style((f64::from(count) / f64::from(row.iter().sum::<u32>())).sqrt())>{content}</td> }
    };
    let render_header = |class: Class| {
        let name = PrimitiveType::get_class_name(class);
        view! { <th scope="col" aria-label=name><Swatch class colour=Palette::ColorblindSafe.get_class_color(class) /><br />{&name[..3]}</th> }
    };
    let render_row = |true_class: Class| view! { <tr><th scope="row"><ClassLabel class=true_class /></th>{columns.iter().map(|&predicted_class| render_cell(true_class, predicted_class)).collect_view()}</tr> };
    view! {
        <table class="heat">
            <caption><b>{title}</b>" "<span class="note">{format!("rate {:.3}", confusion.compute_accuracy())}</span></caption>
            <thead><tr><th>"true ↓ found →"</th>{columns.iter().copied().map(render_header).collect_view()}</tr></thead>
            <tbody>{PrimitiveType::iterate_classes().filter(|&true_class| counts[PrimitiveType::get_class_index(true_class)] != [0; PrimitiveType::CLASS_COUNT]).map(render_row).collect_view()}</tbody>
        </table>
    }
}
