//! The paper's scanner in 3D, and its settings.

use std::sync::Arc;

use super::state::{SimulationChoice, TrainState, TrainTab};
use crate::browser::download_bytes;
use crate::ui::job_runner::{JobRunner, create_computed_signal};
use crate::ui::widgets::{
    Checkbox, JobStatus, SegmentedControl, Select, Slider, Viewer, format_count,
};
use crate::view::{Framing, Layer};
use leptos::prelude::*;
use surflet::geometry::{PrimitiveType, Vec3};
use surflet::runtime::Pool;
use surflet::simulate::patches::PaperSetup;
use surflet::simulate::scanner::FanError;
use surflet::util::format::format_significant;
use surflet::util::palette::{Palette, blend_colors};
use surflet::util::random::generate_seed;
use surflet::workflows::train::{DrawScanner, ScannerFigure, WriteScan};

#[component]
pub fn ScannerView() -> impl IntoView {
    let (train, primitive_type, seed, export_runner) =
        (TrainState::get(), RwSignal::new(PrimitiveType::Cone), RwSignal::new(0), JobRunner::new());
    let task = Memo::new(move |_| DrawScanner {
        setup: train.settings.with(|settings| settings.setup),
        primitive_type: primitive_type.get(),
        seed: seed.get(),
    });
    let (picture, runner) = create_computed_signal(
        move || Some(task.get()),
        async |job, task| Ok((task, job.run(task).await?)),
    );
    let layers = Signal::derive(move || {
        picture.with(|picture| {
            picture.as_ref().map(|(task, picture)| build_layers(task, picture)).unwrap_or_default()
        })
    });
    let caption = move || {
        let (hit_count, patch_point_count) = picture.with(|picture| {
            picture
                .as_ref()
                .map(|(_, picture)| (picture.total_hit_count, picture.patch_points.len()))
        })?;
        Some(format!(
            "Red: the probes, and three fans of one. {} hits, of which the cube cuts a patch of {}.",
            format_count(hit_count),
            format_count(patch_point_count)
        ))
    };
    let download_scan = move |_| {
        let task = task.get();
        export_runner.start(async move |job| {
            job.run(WriteScan(task)).await.map(|bytes| {
                download_bytes(&format!("{}-scan.ply", task.primitive_type.get_name()), &bytes)
            })
        });
    };
    let primitive_options =
        PrimitiveType::ALL.map(|primitive| (primitive, primitive.get_capitalized_name())).to_vec();
    view! {
        <Viewer label="The simulated scanner around one primitive" layers framing=Signal::stored(Some(Framing::from_sphere(Vec3::zeros(), 6.2)))>
            <div class="over-top row">
                <SegmentedControl label="Primitive" options=primitive_options value=primitive_type />
                <button class="small" on:click=move |_| seed.set(generate_seed().into())>"Another"</button>
                <button class="small" on:click=download_scan>"Download scan"</button>
                <JobStatus runner=runner hidden=true />
                <JobStatus runner=export_runner hidden=true />
            </div>
            <div class="over-bottom"><p class="note">{caption}</p></div>
        </Viewer>
    }
}

fn build_layers(task: &DrawScanner, picture: &ScannerFigure) -> Vec<Layer> {
    const LASER_COLOR: [u8; 3] = [0xFF, 0x4D, 0x3D];
    let (color, half_extent) = (
        Palette::ColorblindSafe.get_class_color(Some(task.primitive_type)),
        Vec3::repeat(task.setup.cube_edge_length / 2.0),
    );
    vec![
        Layer::from_points(
            Arc::new(picture.outside_points.clone()),
            0.045,
            blend_colors(color, [0x60; 3], 0.25),
        ),
        Layer::from_points(Arc::new(picture.patch_points.clone()), 0.045, [255; 3]),
        Layer::from_box_edges(
            picture.patch_center - half_extent,
            picture.patch_center + half_extent,
            [255; 3],
        ),
        Layer::from_points(Arc::new(picture.probe_positions.clone()), 0.11, LASER_COLOR),
        Layer::from_lines(Arc::new(picture.ray_endpoints.clone()), LASER_COLOR).with_opacity(0.45),
    ]
}

/// A slider for one numeric field of [`PaperSetup`].
struct ScannerSlider {
    label: &'static str,
    /// Minimum, maximum and step count.
    range: (f64, f64, u32),
    get_value: fn(&PaperSetup) -> f64,
    set_value: fn(&mut PaperSetup, f64),
}

#[rustfmt::skip]
const SCANNER_SLIDERS: [ScannerSlider; 10] = [
    ScannerSlider { label: "Views", range: (1.0, 48.0, 47), get_value: |setup| setup.view_count.into(), set_value: |setup, value| setup.view_count = value.round() as u32 },
    ScannerSlider { label: "Cube edge", range: (0.4, 2.4, 20), get_value: |setup| setup.cube_edge_length, set_value: |setup, value| setup.cube_edge_length = value },
    ScannerSlider { label: "Aperture φ₁, °", range: (20.0, 80.0, 12), get_value: |setup| setup.scan_path.aperture_deg, set_value: |setup, value| setup.scan_path.aperture_deg = value },
    ScannerSlider { label: "Fan step φ₂, °", range: (0.5, 2.0, 15), get_value: |setup| setup.scan_path.fan_step_deg, set_value: |setup, value| setup.scan_path.fan_step_deg = value },
    ScannerSlider { label: "Ray step φ₃, °", range: (0.5, 2.0, 15), get_value: |setup| setup.scan_path.ray_step_deg, set_value: |setup, value| setup.scan_path.ray_step_deg = value },
    ScannerSlider { label: "Hand-held", range: (0.0, 1.0, 10), get_value: |setup| setup.scan_path.jitter, set_value: |setup, value| setup.scan_path.jitter = value },
    ScannerSlider { label: "Fan error", range: (0.0, 0.05, 20), get_value: |setup| setup.errors.fan_sigma, set_value: |setup, value| setup.errors.fan_sigma = value },
    ScannerSlider { label: "Range error", range: (0.0, 0.025, 20), get_value: |setup| setup.errors.range_sigma, set_value: |setup, value| setup.errors.range_sigma = value },
    ScannerSlider { label: "Gloss", range: (0.0, 1.0, 10), get_value: |setup| setup.errors.gloss, set_value: |setup, value| setup.errors.gloss = value },
    ScannerSlider { label: "Depth steps", range: (0.0, 0.002, 20), get_value: |setup| setup.errors.depth_step, set_value: |setup, value| setup.errors.depth_step = value },
];

#[component]
pub fn ScannerForm() -> impl IntoView {
    let train = TrainState::get();
    // Editing the scanner's setup also selects it as the generator of simulated patches.
    let update_setup = move |edit: &dyn Fn(&mut PaperSetup)| {
        train.settings.update(|settings| {
            edit(&mut settings.setup);
            settings.simulation_choice = SimulationChoice::Scanner;
        });
    };
    let render_slider = move |&ScannerSlider {
                                  label,
                                  range: (min, max, steps),
                                  get_value,
                                  set_value,
                              }: &ScannerSlider| {
        let text: fn(f64) -> String =
            |value| format_significant(value, 3).parse::<f64>().unwrap_or(value).to_string();
        view! { <Slider label min=min max=max steps text value=train.derive_setting(move |settings| get_value(&settings.setup)) on_change=move |value: f64| update_setup(&|setup| set_value(setup, value)) /> }
    };
    let fan_error = train.derive_setting(|settings| settings.setup.errors.fan_error);
    let is_paper_setup = train.derive_setting(|settings| {
        settings.setup == PaperSetup::new(settings.setup.errors.fan_error)
    });
    view! {
        <details>
            <summary on:click=move |_| train.tab.set(TrainTab::Scanner)>
                "2. Scanner"<span class="note">{move || if is_paper_setup.get() { "the paper’s" } else { "changed" }}</span>
            </summary>
            <div class="stack">
                <div class="pairs">{SCANNER_SLIDERS.each_ref().map(render_slider)}</div>
                <Select
                    label="A fan’s error moves"
                    options=vec!["Its origin".to_owned(), "Its points (harder)".to_owned()]
                    selected_index=Signal::derive(move || fan_error.get() as usize)
                    on_change=move |index: usize| update_setup(&|setup| setup.errors.fan_error = [FanError::Origin, FanError::Points][index])
                />
                <Checkbox
                    label="Turn each patch at random"
                    value=train.derive_setting(|settings| settings.setup.randomize_rotation)
                    on_change=move |is_checked: bool| update_setup(&|setup| setup.randomize_rotation = is_checked)
                />
                <button disabled=is_paper_setup on:click=move |_| update_setup(&|setup| *setup = PaperSetup::new(setup.errors.fan_error))>"Back to the paper’s scanner"</button>
            </div>
        </details>
    }
}
