//! The paper's Tables 2 to 4, with the recomputed values beside the published ones.

use super::confusion::ConfusionHeatMap;
use super::state::TrainState;
use crate::ui::widgets::{JobStatus, format_count};
use leptos::prelude::*;
use surflet::classify::features::{Feature, FeatureConfig};
use surflet::simulate::patches::PatchSimulation;
use surflet::workflows::train::{Reproduction, ReproductionRow, get_published_confusion};

const SMALL_PATCH_COUNT: u32 = 960;

#[component]
pub fn PaperTables() -> impl IntoView {
    let train = TrainState::get();
    let render_row = move |feature: Feature| {
        let get_computed_rates = move || {
            train.reproduction_rows.with(|rows| {
                rows.iter().find(|row| row.feature == feature).map(|row| row.accuracies)
            })
        };
        let render_cells = move |method_index: usize| {
            view! {
                <td class="number ours">{move || get_computed_rates().map(|rates| format!("{:.3}", rates[method_index]))}</td>
                <td class="number note">{feature.published_result().map(|published| format!("{:.3}", published.accuracies[method_index]))}</td>
            }
        };
        let name = if feature == Feature::SCALE_FREE { "Ours" } else { feature.name() };
        view! { <tr><th scope="row">{name}" "{feature.title()}</th>{[0, 1, 2].map(render_cells)}</tr> }
    };
    let confusion_maps = move || {
        let render_comparison = |row: ReproductionRow| {
            let (name, published) = (row.feature.name(), get_published_confusion(row.feature)?);
            Some(
                view! { <ConfusionHeatMap title=format!("{name}, ours") confusion=row.confusion /><ConfusionHeatMap title=format!("{name}, the paper") confusion=published /> },
            )
        };
        train.reproduction_rows.get().into_iter().rev().filter_map(render_comparison).collect_view()
    };
    view! {
        <div class="sheet stack" tabindex="0">
            <h2>"The paper’s tables, recomputed"</h2>
            <p class="note">"Every feature with all three classifiers, at the C and γ of the paper’s Table 5, on the scanner as it is set here."</p>
            <div class="row">
                <button class="primary" on:click=move |_| recompute_tables(train, SMALL_PATCH_COUNT)>"Recompute small"</button>
                <button on:click=move |_| recompute_tables(train, Reproduction::PAPER_PATCH_COUNT)>"At the paper’s size"</button>
                <span class="note">{train.reproduction_caption}</span>
            </div>
            <JobStatus runner=train.reproduction_runner />
            <table class="ruled" aria-label="Tables 3 and 4">
                <thead>
                    <tr><th>"Tables 3 and 4"</th>{["LDA", "Closed SVM", "Open SVM"].map(|name| view! { <th class="number">{name}</th><th class="number">"paper"</th> })}</tr>
                </thead>
                <tbody>{Reproduction::list_default_features().into_iter().map(render_row).collect_view()}</tbody>
            </table>
            <div class="side-by-side">{confusion_maps}</div>
        </div>
    }
}

fn recompute_tables(train: TrainState, patch_count: u32) {
    let settings = train.settings.get();
    let feature_config = FeatureConfig {
        features: Reproduction::list_default_features(),
        ..settings.training.feature_config
    };
    let reproduction = Reproduction {
        setup: settings.setup,
        feature_config,
        patch_count,
        seed: settings.seed,
        use_grid_search: false,
    };
    train.reproduction_rows.set(Vec::new());
    train.reproduction_caption.set(format!(
        "{} + {} {}.",
        format_count(patch_count),
        format_count(patch_count / 4),
        PatchSimulation::Paper(settings.setup)
    ));
    train.reproduction_runner.start(async move |job| {
        reproduction.run(job, |row| train.reproduction_rows.update(|rows| rows.push(row))).await
    });
}
