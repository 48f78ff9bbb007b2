//! The legend: each class's fraction of the points. Clicking a class isolates it.

use super::ScanState;
use super::display::ViewMode;
use crate::ui::widgets::{ClassLabel, format_percent};
use leptos::prelude::*;
use surflet::geometry::{Class, PrimitiveType};

#[component]
pub fn Legend() -> impl IntoView {
    let (scan, display) = (ScanState::get(), ScanState::get().display);
    let class_counts = Memo::new(move |_| {
        let segmentation = scan.segmentation.get()?;
        if display.mode.get() == ViewMode::Predictions {
            scan.analysis.with(|analysis| Some(analysis.as_ref()?.predicted_class_counts))
        } else {
            Some(segmentation.count_classes())
        }
    });
    let render_entry = move |class: Class| {
        let format_fraction = move || {
            class_counts.get().map(|class_counts| {
                format_percent(
                    class_counts[PrimitiveType::get_class_index(class)] as f64
                        / class_counts.iter().sum::<u64>() as f64,
                )
            })
        };
        view! {
            <button
                title="Show this class alone"
                aria-pressed=move || (display.isolated_class.get() == Some(class)).to_string()
                on:click=move |_| display.toggle_isolated(class)
            >
                <ClassLabel class palette=display.palette />
                <span class="share">{format_fraction}</span>
            </button>
        }
    };
    let is_exact = move || {
        scan.segmentation
            .get()
            .is_some_and(|result| result.faces.first().is_some_and(|face| face.is_exact))
    };
    view! {
        <section class="legend" aria-label="Classes">
            {PrimitiveType::iterate_classes().map(render_entry).collect_view()}
            <span class="note" hidden=move || !is_exact()>"of the triangles"</span>
        </section>
    }
}
