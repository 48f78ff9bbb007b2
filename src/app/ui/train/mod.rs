//! The Train route: the SVM paper's pipeline from simulated scans to results, and the user's
//! models.

mod confusion;
mod data;
mod feature_space;
mod features;
mod form;
mod grid;
mod models;
mod paper_tables;
mod results;
mod scanner;
mod state;
mod user_patches;

use leptos::prelude::*;

use super::drop::set_drop_handler;
use super::job_runner::RoutePhase;
use super::widgets::{RouteLayout, SegmentedControl, render_keyed};
use state::{TrainState, TrainTab};

#[component]
pub fn TrainPage() -> impl IntoView {
    let train = TrainState::get();
    set_drop_handler("Drop folders of patches, or a model", move |files| train.import_files(files));
    let tabs = vec![
        (TrainTab::Scanner, "Scanner"),
        (TrainTab::Features, "Features"),
        (TrainTab::Results, "Results"),
        (TrainTab::FeatureSpace, "Feature space"),
        (TrainTab::PaperTables, "Paper’s tables"),
    ];
    let stage = move || {
        view! {
            <div class="tabbed">
                <SegmentedControl label="Step" options=tabs value=train.tab />
                {render_keyed(move || train.tab.get(), |tab| match tab {
                    TrainTab::Scanner => view! { <scanner::ScannerView /> }.into_any(),
                    TrainTab::Features => view! { <features::FeaturesView /> }.into_any(),
                    TrainTab::Results => view! { <results::TrainingResultsView /> }.into_any(),
                    TrainTab::FeatureSpace => view! { <feature_space::FeatureSpaceView /> }.into_any(),
                    TrainTab::PaperTables => view! { <paper_tables::PaperTables /> }.into_any(),
                })}
            </div>
        }
    };
    let phase = Signal::derive(move || {
        RoutePhase::from_runners(
            &[train.training_runner, train.import_runner, train.reproduction_runner],
            !train.runs.with(Vec::is_empty),
        )
    });
    view! {
        <RouteLayout phase stage>
            <form::TrainControls />
            <data::DataForm />
            <scanner::ScannerForm />
            <features::FeaturesForm />
            <form::ClassifierForm />
            <models::ModelList />
        </RouteLayout>
    }
}
