//! The crop box, which selects part of a large scan to classify at full resolution.

use super::scene::ScanScene;
use super::state::ScanState;
use crate::ui::widgets::Slider;
use crate::view::Layer;
use leptos::prelude::*;
use surflet::geometry::{Vec3, to_f64};
use web_sys::HtmlDetailsElement;

const FULL_EXTENT: [[f64; 3]; 2] = [[0.0; 3], [1.0; 3]];
const SLIDER_LABELS: [[&str; 3]; 2] = [["x from", "y from", "z from"], ["x to", "y to", "z to"]];

/// Returns the box's corners in file coordinates. `fractions` are relative to the scan's bounding
/// box.
fn compute_file_bounds(scene: &ScanScene, fractions: [[f64; 3]; 2]) -> [Vec3; 2] {
    let (min, max) = (scene.loaded_scan.summary.min, scene.loaded_scan.summary.max);
    // A slider at its maximum must exclude no point, regardless of rounding.
    let interpolate_axis = |axis: usize, fraction: f64| {
        if fraction >= 1.0 { max[axis] } else { min[axis] + (max[axis] - min[axis]) * fraction }
    };
    let [a, b] =
        fractions.map(|fractions| Vec3::from_fn(|axis, _| interpolate_axis(axis, fractions[axis])));
    [a.inf(&b), a.sup(&b)]
}

/// Returns the box's corners in view coordinates, while the box is shown.
pub fn get_view_bounds(scan: ScanState, scene: &ScanScene) -> Option<[Vec3; 2]> {
    Some(
        compute_file_bounds(scene, scan.display.crop_box.get()?)
            .map(|corner| to_f64(scene.to_view_coordinates(corner))),
    )
}

pub fn build_outline_layer(scan: ScanState, scene: &ScanScene) -> Option<Layer> {
    get_view_bounds(scan, scene).map(|[low, high]| Layer::from_box_edges(low, high, [255; 3]))
}

#[component]
pub fn CropPanel() -> impl IntoView {
    let (scan, crop) = (ScanState::get(), ScanState::get().display.crop_box);
    let handle_toggle = move |event| {
        let is_open = event_target::<HtmlDetailsElement>(&event).open();
        crop.update(|crop| *crop = is_open.then(|| crop.unwrap_or(FULL_EXTENT)));
    };
    let render_slider = move |index: usize| {
        let (axis, corner) = (index / 2, index % 2);
        view! {
            <Slider
                label=SLIDER_LABELS[corner][axis]
                value=Signal::derive(move || crop.get().unwrap_or(FULL_EXTENT)[corner][axis])
                on_change=move |fraction: f64| crop.update(|crop| crop.get_or_insert(FULL_EXTENT)[corner][axis] = fraction)
                min=0.0
                max=1.0
                text=|fraction| format!("{:.0}%", 100.0 * fraction)
            />
        }
    };
    let reopen_scan = move |fractions: Option<[[f64; 3]; 2]>| {
        scan.scene.get().into_iter().for_each(|scene| {
            scan.open_scan(
                scene.source.clone(),
                fractions.map(|fractions| compute_file_bounds(&scene, fractions)),
            )
        });
    };
    view! {
        <details prop:open=move || crop.with(Option::is_some) on:toggle=handle_toggle hidden=move || scan.scene.with(Option::is_none)>
            <summary>"Crop"</summary>
            <div class="stack">
                <p class="note">"Box in one part of the scene to leave the rest out of the faces and the downloads."</p>
                <div class="pairs">{(0..6).map(render_slider).collect_view()}</div>
                <div class="row">
                    <button on:click=move |_| reopen_scan(crop.get())>"Classify the box"</button>
                    <button hidden=move || !scan.scene.get().is_some_and(|scene| scene.is_cropped) on:click=move |_| reopen_scan(None)>"Whole scan"</button>
                </div>
            </div>
        </details>
    }
}
