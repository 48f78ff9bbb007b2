//! The Sweeps tab: runs the poster's perturbation experiments on the open model.

use super::state::AlignState;
use super::style::render_method_label;
use crate::browser::download_bytes;
use crate::ui::get_or_init_context;
use crate::ui::job_runner::JobRunner;
use crate::ui::widgets::{JobStatus, Select};
use leptos::prelude::*;
use surflet::simulate::registration::PerturbationSweep;
use surflet::workflows::align::{Experiment, SweepCurves, SweepReport};

/// The choices for the number of scenes per perturbation level.
const ROUND_COUNTS: [usize; 5] = [2, 10, 30, 100, 500];

#[derive(Clone, Copy)]
pub struct SweepsState {
    pub runner: JobRunner,
    /// `None` until a run completes.
    pub report: RwSignal<Option<SweepReport>>,
    /// The model's name and the round count of the latest run.
    caption: RwSignal<Option<String>>,
    /// Partial results of each sweep.
    curves: [RwSignal<Option<SweepCurves>>; PerturbationSweep::ALL.len()],
    /// An index into [`ROUND_COUNTS`].
    round_count_index: RwSignal<usize>,
}

impl SweepsState {
    pub fn get() -> Self {
        get_or_init_context(|| Self {
            runner: JobRunner::new(),
            report: RwSignal::default(),
            caption: RwSignal::default(),
            curves: Default::default(),
            round_count_index: RwSignal::new(1),
        })
    }

    fn run_sweeps(self) {
        let Some(model) = AlignState::get().model.get() else { return };
        let (methods, rounds) =
            (model.summary.list_sweep_methods(), ROUND_COUNTS[self.round_count_index.get()]);
        let experiment = Experiment {
            aligner: model.aligner.clone(),
            methods,
            scenes_per_level: rounds,
            seed: 0,
        };
        self.report.set(None);
        self.caption.set(Some(format!("{}, {rounds} scenes for each level", model.source.name())));
        self.curves.iter().for_each(|curves| curves.set(None));
        self.runner.start(async move |job| {
            let (training_errors, mut sweeps) = (model.summary.training_errors.clone(), Vec::new());
            for (sweep, curves_signal) in PerturbationSweep::ALL.into_iter().zip(self.curves) {
                sweeps.push(
                    experiment
                        .run(job, sweep, |curves| curves_signal.set(Some(curves.clone())))
                        .await?,
                );
            }
            self.report.set(Some(SweepReport {
                training_errors,
                scenes_per_level: rounds,
                sweeps,
            }));
            Ok(())
        });
    }
}

#[component]
pub fn SweepCharts() -> impl IntoView {
    let (align, sweeps) = (AlignState::get(), SweepsState::get());
    let render_chart_pair =
        |(sweep, curves): (PerturbationSweep, RwSignal<Option<SweepCurves>>)| {
            let svg = move || {
                curves
                    .get()
                    .unwrap_or_else(|| SweepCurves::empty(sweep, &[]))
                    .to_charts()
                    .map(|chart| chart.to_svg())
                    .concat()
            };
            view! { <figure class="align-chart" inner_html=svg /> }
        };
    let legend = move || {
        align.model.get().map(|model| {
            model.summary.list_sweep_methods().into_iter().map(render_method_label).collect_view()
        })
    };
    view! {
        <div class="align-sheet" tabindex="0" role="region" aria-label="Curves">
            <div class="align-legend">{legend} <span class="note">{sweeps.caption}</span></div>
            <div class="align-curves">{PerturbationSweep::ALL.into_iter().zip(sweeps.curves).map(render_chart_pair).collect_view()}</div>
        </div>
    }
}

#[component]
pub fn SweepControls() -> impl IntoView {
    let (align, sweeps) = (AlignState::get(), SweepsState::get());
    let is_incomplete = move || sweeps.report.with(Option::is_none);
    let create_download_handler = move |name, serialize: fn(&SweepReport) -> String| {
        move |_| {
            sweeps
                .report
                .read()
                .iter()
                .for_each(|report| download_bytes(name, serialize(report).as_bytes()))
        }
    };
    let download_svg = create_download_handler("sweeps.svg", SweepReport::to_svg);
    let download_json = create_download_handler("sweeps.json", |report| {
        serde_json::to_string_pretty(report).unwrap_or_default()
    });
    view! {
        <section class="stack">
            <h1>"Where does each method break?"</h1>
            <p class="note">
                "Five sweeps spoil a copy of the model more and more, one way at a time. The sixth hides it among other objects in a simulated range scan. "
                "A success lands the model within 5% of its length."
            </p>
            <Select label="Scenes for each level" options=ROUND_COUNTS.map(|rounds| rounds.to_string()).to_vec() selected_index=sweeps.round_count_index on_change=move |index: usize| sweeps.round_count_index.set(index) />
            <div class="row">
                <button class="primary" disabled=move || align.model.with(Option::is_none) || sweeps.runner.is_busy() on:click=move |_| sweeps.run_sweeps()>"Run the sweeps"</button>
                <button class="small" disabled=is_incomplete on:click=download_svg>"Curves SVG"</button>
                <button class="small" disabled=is_incomplete on:click=download_json>"Curves JSON"</button>
            </div>
            <JobStatus runner=sweeps.runner />
        </section>
    }
}
