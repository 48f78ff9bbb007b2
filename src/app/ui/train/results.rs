//! The table of training runs, the selected run's confusion matrix, and the patches of one cell.

use std::sync::Arc;

use super::confusion::ConfusionHeatMap;
use super::grid::GridSearchHeatMap;
use super::models::ModelActions;
use super::state::{TrainState, TrainingRun};
use crate::ui::job_runner::create_computed_signal;
use crate::ui::widgets::{JobStatus, MarginChart, Viewer, format_count};
use crate::view::{Framing, Layer};
use leptos::prelude::*;
use surflet::classify::ConfusionMatrix;
use surflet::geometry::{Class, Moments, PrimitiveType, Vec3, to_f32, to_f64};
use surflet::runtime::Pool;
use surflet::util::format::format_significant;
use surflet::util::palette::Palette;
use surflet::workflows::train::{GetPatch, get_published_confusion};

#[component]
pub fn TrainingResultsView() -> impl IntoView {
    let train = TrainState::get();
    let is_training = Memo::new(move |_| train.training_runner.is_busy());
    let body = move || {
        match train.selected_run.get() {
        _ if is_training.get() => view! {
            <p class="note">"Training. The page stays usable meanwhile."</p>
            {move || train.grid.get().map(|grid| view! { <GridSearchHeatMap grid /> })}
        }
        .into_any(),
        Some(run) => view! { <RunDetails run /> }.into_any(),
        None => view! { <p class="note">"No runs yet. “Train and test” takes a few seconds with the Quick preset."</p> }.into_any(),
    }
    };
    let column_names =
        ["Run", "Features", "Classifier", "C", "γ", "Patches", "Rate", "Paper", "Seconds"];
    view! {
        <div class="sheet stack" tabindex="0">
            <h2>"Results"</h2>
            <table class="ruled" aria-label="Runs" hidden=move || train.runs.with(Vec::is_empty)>
                <thead><tr>{column_names.map(|name| view! { <th>{name}</th> })}</tr></thead>
                <tbody>{move || train.runs.get().into_iter().zip(1..).map(|(run, number)| render_run_row(train, run, number)).collect_view()}</tbody>
            </table>
            {body}
        </div>
    }
}

fn render_run_row(train: TrainState, run: Arc<TrainingRun>, number: usize) -> impl IntoView {
    let (card, result) = (&run.result.card, &run.result);
    let published =
        card.feature_config.get_single_feature().and_then(|feature| feature.published_result());
    let cells = [
        Some(card.feature_config.to_string()),
        Some(card.method.title().into()),
        card.gamma.map(|_| format_significant(card.training.cost, 2)),
        card.gamma.map(|gamma| format_significant(gamma, 2)),
        Some(format_count(card.training.patch_count)),
        card.find_primary_score().map(|score| format!("{:.3}", score.accuracy)),
        published.map(|published| format!("{:.3}", published.accuracies[card.method as usize])),
        Some(format!("{:.1}", result.feature_seconds + result.search_seconds + result.fit_seconds)),
    ];
    let (seconds, key) = ([result.feature_seconds, result.fit_seconds], run.model_key.clone());
    let is_selected = move || {
        train.selected_run.get().is_some_and(|selected| selected.model_key == key).to_string()
    };
    view! {
        <tr data-feature-seconds=seconds[0] data-fit-seconds=seconds[1]>
            <td><button class="small" aria-label=format!("Run {number}") aria-pressed=is_selected on:click=move |_| train.selected_run.set(Some(run.clone()))>{number}</button></td>
            {cells.map(|cell| view! { <td>{cell.unwrap_or("–".into())}</td> })}
        </tr>
    }
}

#[component]
fn RunDetails(run: Arc<TrainingRun>) -> impl IntoView {
    let (card, selected_cell) = (&run.result.card, RwSignal::new(None));
    let test_confusion = run.result.test_predictions.first().map(|predictions| {
        ConfusionMatrix::from_predictions(predictions, card.method.decision_rule())
    });
    let published = card.feature_config.get_single_feature().and_then(get_published_confusion);
    let description = match run.test_sources.first() {
        Some(test) => format!("Tested on {} held-out {test}. Click a cell to see its patches.", format_count(test.len())),
        None => "Nothing was held out, so there is no score. Add simulated patches or a folder to get one.".into(),
    };
    let (key, grid) = (run.model_key.clone(), run.result.grid.clone());
    view! {
        <ModelActions key />
        <p class="note">{description}</p>
        <div class="side-by-side">
            {test_confusion.map(|confusion| view! { <ConfusionHeatMap title="This run" confusion selected_cell /> })}
            {move || selected_cell.get().map(|(true_class, predicted_class)| view! { <CellPatches run=run.clone() true_class predicted_class /> })}
            {published.map(|confusion| view! { <ConfusionHeatMap title="The paper, closed SVM" confusion /> })}
            {grid.map(|grid| view! { <GridSearchHeatMap grid /> })}
        </div>
    }
}

/// Shows the test patches of `true_class` that were classified as `predicted_class`, one at a time.
#[component]
fn CellPatches(run: Arc<TrainingRun>, true_class: Class, predicted_class: Class) -> impl IntoView {
    let (rule, patches) = (run.result.card.method.decision_rule(), run.test_sources[0].clone());
    let cell_predictions =
        run.result.test_predictions[0].iter().enumerate().filter(|(_, (class, scores))| {
            (*class, scores.predict_class(rule)) == (true_class, predicted_class)
        });
    let members = StoredValue::new(
        cell_predictions
            .map(|(patch_index, (_, scores))| (patch_index, *scores))
            .collect::<Vec<_>>(),
    );
    let (member_count, member_index) = (members.with_value(Vec::len), RwSignal::new(0));
    let get_member = move || members.with_value(|members| members[member_index.get()]);
    let create_task = move || Some(GetPatch(patches.slice(get_member().0..get_member().0 + 1)));
    let (points, runner) = create_computed_signal(create_task, async |job, task| {
        let points = job.run(task).await?.points;
        let moments = Moments::from_points(points.iter().copied());
        let to_principal_frame = |&point| {
            to_f32(
                moments.axes.tr_mul(&(to_f64(point) - moments.mean)) / moments.compute_rms_radius(),
            )
        };
        Ok(Arc::new(points.iter().map(to_principal_frame).collect::<Vec<_>>()))
    });
    let color =
        true_class.map_or([0xB4; 3], |_| Palette::ColorblindSafe.get_class_color(true_class));
    let render_step_button = move |name: &'static str, offset: usize| view! { <button class="small" on:click=move |_| member_index.update(|index| *index = (*index + offset) % member_count)>{name}</button> };
    view! {
        <section class="cell-patches stack" aria-label="Patches in the cell">
            <div class="row">
                <b class="grow">{move || format!("{} taken for {}: {} of {member_count}", PrimitiveType::get_class_name(true_class), PrimitiveType::get_class_name(predicted_class), member_index.get() + 1)}</b>
                {render_step_button("Previous", member_count - 1)}
                {render_step_button("Next", 1)}
            </div>
            <Viewer
                label="The patch in 3D"
                layers=Signal::derive(move || points.get().map(|points| Layer::from_points(points, 0.07, color)).into_iter().collect())
                framing=Signal::stored(Some(Framing::from_sphere(Vec3::zeros(), 1.3)))
                lighting=false
            />
            <JobStatus runner=runner hidden=true />
            {move || view! { <MarginChart scores=get_member().1 class=predicted_class /> }}
        </section>
    }
}
