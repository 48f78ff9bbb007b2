//! The Align route: find a model in a scene, and compare the methods that do so.

mod deviation;
mod inputs;
mod lesson;
mod race;
mod replay;
mod result;
mod scene_view;
mod state;
mod style;
mod sweeps;
mod tracking;

use leptos::prelude::*;

use self::lesson::DoLessonState;
use self::race::RaceState;
use self::state::{AlignState, AlignTab};
use self::sweeps::SweepsState;
use self::tracking::TrackingPanelState;
use super::drop::set_drop_handler;
use super::job_runner::RoutePhase;
use super::widgets::{JobStatus, RouteLayout, SegmentedControl, render_keyed};

#[component]
pub fn AlignPage() -> impl IntoView {
    let (align, race, sweeps, tracking_state, lesson) = (
        AlignState::get(),
        RaceState::get(),
        SweepsState::get(),
        TrackingPanelState::get(),
        DoLessonState::get(),
    );
    set_drop_handler("Drop a model, a scene, or both", move |files| {
        match align.tab.get_untracked() {
            AlignTab::Track if !files.iter().any(|input| input.is_json()) => {
                tracking_state.track_files(files)
            }
            _ => align.open_files(files),
        }
    });
    untrack(|| align.enter_route());
    let deviation = deviation::DeviationState::get();
    let tab = Memo::new(move |_| align.tab.get());
    let phase = Signal::derive(move || {
        let (training_runner, alignment_runner) = (align.training_runner, align.alignment_runner);
        match tab.get() {
            AlignTab::Find => RoutePhase::from_runners(
                &[training_runner, alignment_runner, deviation.runner],
                align.scene.with(Option::is_some),
            ),
            AlignTab::Race => RoutePhase::from_runners(
                &[training_runner, alignment_runner, race.runner],
                !race.results.with(Vec::is_empty),
            ),
            AlignTab::Sweeps => RoutePhase::from_runners(
                &[training_runner, sweeps.runner],
                sweeps.report.with(Option::is_some),
            ),
            AlignTab::Track => RoutePhase::from_runners(
                &[training_runner, tracking_state.runner],
                tracking_state.latest_frame.with(Option::is_some),
            ),
            AlignTab::Lesson => {
                RoutePhase::from_runners(&[lesson.runner], lesson.paths.with(Option::is_some))
            }
        }
    });
    // Find and Race share one view, so that switching between them preserves the camera.
    let get_view_tab = move || match align.tab.get() {
        AlignTab::Race => AlignTab::Find,
        other => other,
    };
    let render_view = |tab| match tab {
        AlignTab::Find | AlignTab::Race => view! { <scene_view::SceneView /> }.into_any(),
        AlignTab::Sweeps => view! { <sweeps::SweepCharts /> }.into_any(),
        AlignTab::Track => view! { <tracking::TrackingView /> }.into_any(),
        AlignTab::Lesson => view! { <lesson::DoLessonFigures /> }.into_any(),
    };
    // The status overlays the stage, so that starting a job does not shift the controls.
    let stage = move || {
        view! {
            {render_keyed(get_view_tab, render_view)}
            <div class="align-status card stack">
                <JobStatus runner=align.training_runner />
                <JobStatus runner=align.alignment_runner hidden=Signal::derive(move || align.training_runner.is_busy()) />
            </div>
        }
    };
    let tabs = [
        (AlignTab::Find, "Find"),
        (AlignTab::Race, "Race"),
        (AlignTab::Sweeps, "Sweeps"),
        (AlignTab::Track, "Track"),
        (AlignTab::Lesson, "Why DO"),
    ];
    let render_panel = |tab| {
        match tab {
        AlignTab::Find => view! { <inputs::InputPicker /> <result::AlignmentReport /> <inputs::PerturbationSliders /> <inputs::MapTrainingSummary /> }.into_any(),
        AlignTab::Race => view! { <race::RaceResults /> <inputs::PerturbationSliders /> <inputs::InputPicker /> }.into_any(),
        AlignTab::Sweeps => view! { <sweeps::SweepControls /> <section><inputs::ModelPicker /></section> }.into_any(),
        AlignTab::Track => view! { <tracking::TrackingControls /> <section><inputs::ModelPicker /></section> }.into_any(),
        AlignTab::Lesson => view! { <lesson::DoLessonControls /> }.into_any(),
    }
    };
    view! {
        <RouteLayout phase stage>
            <section class="align-tabs"><SegmentedControl label="What to do" options=tabs.to_vec() value=align.tab /></section>
            {render_keyed(move || tab.get(), render_panel)}
        </RouteLayout>
    }
}
