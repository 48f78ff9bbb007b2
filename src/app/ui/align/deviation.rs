//! Colors the scene by its distance from the model, and shows statistics of those distances.

use std::sync::Arc;

use super::state::AlignState;
use super::style::UNMATCHED_COLOR;
use crate::ui::get_or_init_context;
use crate::ui::job_runner::JobRunner;
use crate::ui::widgets::{ColorScale, JobStatus, PropertyList};
use crate::view::{Rgba, to_opaque_rgba};
use leptos::prelude::*;
use surflet::runtime::Pool;
use surflet::util::palette::get_diverging_color;
use surflet::workflows::align::{DeviationExtremum, Deviations, MeasureDeviations};

#[derive(Clone, Copy)]
pub struct DeviationState {
    pub is_enabled: RwSignal<bool>,
    pub runner: JobRunner,
    /// Index of the clicked scene point.
    pub picked_index: RwSignal<Option<usize>>,
    deviations: RwSignal<Option<Deviations>>,
    /// The distance at which the color scale saturates, if the user has set one.
    color_limit: RwSignal<Option<f32>>,
}

impl DeviationState {
    pub fn get() -> Self {
        let align = AlignState::get();
        get_or_init_context(|| {
            let (is_enabled, picked_index, deviations, color_limit) = Default::default();
            let state = Self {
                is_enabled,
                runner: JobRunner::new(),
                picked_index,
                deviations,
                color_limit,
            };
            let create_task = move || {
                state.picked_index.set(None);
                let should_measure = state.is_enabled.get() && !align.alignment_runner.is_busy();
                let scene =
                    should_measure.then(|| align.scene.get())?.filter(|scene| scene.has_match())?;
                Some(MeasureDeviations(scene.input.clone(), scene.result.alignment.clone()))
            };
            let measure_deviations =
                async |job: &crate::workers::Job, task| job.stage("Measuring", task).await;
            state.runner.recompute_on_change(create_task, measure_deviations, move |deviations| {
                state.deviations.set(deviations)
            });
            state
        })
    }

    /// Returns the distance at which the color scale saturates. By default the extrema span the
    /// scale, and noise alone maps near its center.
    fn compute_color_range(
        self,
        Deviations {
            quantiles: [median, _, percentile_99_5],
            clutter_distance: reach,
            lowest,
            highest,
            ..
        }: &Deviations,
    ) -> f32 {
        let extrema = lowest.iter().chain(highest).map(|extremum| extremum.distance.abs());
        let default_range =
            extrema.fold(6.0 * median, f32::max).min(3.0 * percentile_99_5).max(1e-4 * reach);
        self.color_limit.get().unwrap_or(default_range)
    }

    /// Returns a color for each drawn point, or `None` until the deviations are measured.
    pub fn compute_colors(self) -> Option<Arc<Vec<Rgba>>> {
        let guard = self.deviations.read();
        let (deviations, range) =
            guard.as_ref().map(|deviations| (deviations, self.compute_color_range(deviations)))?;
        let to_color = |&distance: &f32| {
            let is_near = distance < deviations.clutter_distance.max(range);
            to_opaque_rgba(if is_near {
                get_diverging_color(distance / range)
            } else {
                UNMATCHED_COLOR
            })
        };
        Some(Arc::new(deviations.distances.iter().map(to_color).collect()))
    }
}

fn format_deviation(distance: f32, is_signed: bool) -> String {
    let suffix = if !is_signed {
        ""
    } else if distance < 0.0 {
        " under"
    } else {
        " over"
    };
    AlignState::get().format_length(distance.abs().into(), 2) + suffix
}

/// The color scale and the clicked point's distance, as an overlay on the 3D view.
#[component]
pub fn DeviationLegend() -> impl IntoView {
    let deviation_state = DeviationState::get();
    let render_legend = move |deviations: &Deviations| {
        let picked_text = match deviation_state
            .picked_index
            .get()
            .and_then(|index| deviations.distances.get(index))
        {
            None => "Click a point for its distance.".into(),
            Some(distance) if distance.is_nan() => "This point is far from the model.".into(),
            Some(&distance) => {
                format!("This point: {}", format_deviation(distance, deviations.is_signed))
            }
        };
        let range = AlignState::get()
            .format_length(deviation_state.compute_color_range(deviations).into(), 2);
        view! { <p class="note" role="status">{picked_text}</p> <ColorScale range is_signed=deviations.is_signed /> }
    };
    view! {
        <JobStatus runner=deviation_state.runner />
        {move || deviation_state.deviations.with(|deviations| deviations.as_ref().map(render_legend))}
    }
}

/// Distance percentiles, extrema and the color limit's input, for the side panel.
#[component]
pub fn DeviationStatistics() -> impl IntoView {
    let (align, deviation_state) = (AlignState::get(), DeviationState::get());
    let render_statistics = move |deviations: &Deviations| {
        let rows =
            [("half within", deviations.quantiles[0]), ("95% within", deviations.quantiles[1])];
        let rows =
            rows.map(|(name, value)| (name.into(), align.format_length(value.into(), 2))).into();
        let render_extremum = |(name, extremum): (&str, Option<DeviationExtremum>)| {
            let DeviationExtremum { point_index: point, distance } = extremum?;
            let text = format!("{name}: {}", format_deviation(distance, deviations.is_signed));
            Some(
                view! { <button class="small" title="Mark it" on:click=move |_| deviation_state.picked_index.set(Some(point))>{text}</button> },
            )
        };
        let extrema = [
            ("Deepest", deviations.lowest),
            (if deviations.is_signed { "Highest" } else { "Furthest" }, deviations.highest),
        ];
        view! { <PropertyList rows /> <div class="row">{extrema.map(render_extremum)}</div> }
    };
    let set_color_limit = move |event| {
        let input_value = event_target_value(&event).trim().replace(',', ".").parse::<f32>();
        deviation_state
            .color_limit
            .set(input_value.ok().filter(|limit| limit.is_normal()).map(f32::abs));
    };
    let input_value = deviation_state.color_limit.get_untracked().map(|limit| limit.to_string());
    view! {
        <div class="stack" hidden=move || deviation_state.deviations.read().is_none()>
            {move || deviation_state.deviations.with(|deviations| deviations.as_ref().map(render_statistics))}
            <label class="field">"Colours end at" <input type="text" inputmode="decimal" placeholder="your tolerance" value=input_value on:input=set_color_limit /></label>
        </div>
    }
}
