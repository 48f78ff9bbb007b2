//! Feature selection, and charts of each class's mean feature vector.

use std::ops::Range;

use super::state::{TrainFormSettings, TrainState, TrainTab};
use crate::browser::download_bytes;
use crate::ui::job_runner::{JobRunner, create_computed_signal};
use crate::ui::widgets::{Checkbox, ClassLabel, JobStatus, Slider, format_count};
use leptos::prelude::*;
use surflet::classify::TrainingConfig;
use surflet::classify::features::{Feature, SCALE_FREE_COLUMNS};
use surflet::geometry::Class;
use surflet::runtime::{JobError, Pool};
use surflet::util::palette::{Palette, to_css_color};
use surflet::workflows::train::{ComputeClassMeans, FeatureSet, RowFormat, WriteFeatureRows};

#[component]
pub fn FeaturesForm() -> impl IntoView {
    let train = TrainState::get();
    let render_checkbox = move |feature: Feature| {
        let is_selected = train.derive_setting(move |settings| {
            settings.training.feature_config.features.contains(&feature)
        });
        let label = if feature == Feature::SCALE_FREE {
            format!("{} (ours)", feature.title())
        } else {
            format!("{} {}", feature.name(), feature.title())
        };
        view! { <Checkbox label value=is_selected on_change=train.create_setter(move |settings, is_checked| set_feature_enabled(settings, feature, is_checked)) /> }
    };
    view! {
        <details>
            <summary on:click=move |_| train.tab.set(TrainTab::Features)>
                "3. Features"<span class="note">{train.derive_setting(|settings| settings.training.feature_config.to_string())}</span>
            </summary>
            <div class="stack">
                <div>{Feature::iter_all().map(render_checkbox).collect_view()}</div>
                <Slider
                    label="Random tuples per histogram"
                    value=train.derive_setting(|settings| settings.training.feature_config.tuple_count as f64)
                    on_change=train.create_setter(|settings, tuples: f64| settings.training.feature_config.tuple_count = tuples.round() as usize)
                    min=512.0
                    max=131_072.0
                    steps=8
                    log=true
                    text=|tuples| format_count(tuples as u64)
                />
                <Slider
                    label="Points per normal"
                    value=train.derive_setting(|settings| settings.training.feature_config.neighbor_count as f64)
                    on_change=train.create_setter(|settings, points: f64| settings.training.feature_config.neighbor_count = points.round() as usize)
                    min=10.0
                    max=200.0
                    steps=38
                    text=|points| format_count(points as u64)
                />
                <Checkbox
                    label="Each histogram spans its own patch’s values"
                    value=train.derive_setting(|settings| settings.training.feature_config.use_patch_ranges)
                    on_change=train.create_setter(|settings, is_checked| settings.training.feature_config.use_patch_ranges = is_checked)
                />
            </div>
        </details>
    }
}

/// Adds or removes `feature`, and resets C and γ, since no single pair suits all features.
fn set_feature_enabled(settings: &mut TrainFormSettings, feature: Feature, is_enabled: bool) {
    let mut config = settings.training.feature_config.clone();
    config.features = Feature::iter_all()
        .filter(
            |&other| if other == feature { is_enabled } else { config.features.contains(&other) },
        )
        .collect();
    settings.training = TrainingConfig {
        method: settings.training.method,
        ..TrainingConfig::from_feature_config(config)
    };
}

#[component]
pub fn FeaturesView() -> impl IntoView {
    const PREVIEW_PATCHES_PER_CLASS: u32 = 48;
    let (train, export_runner) = (TrainState::get(), JobRunner::new());
    let preview_settings = Memo::new(move |_| {
        train.settings.with(|settings| {
            (settings.training.feature_config.clone(), settings.to_simulation(), settings.seed)
        })
    });
    let get_inputs = move || {
        Some((
            preview_settings.get().0,
            untrack(|| train.build_patch_sources(PREVIEW_PATCHES_PER_CLASS))[0].clone(),
            train.user_patches.split_train_test(),
        ))
    };
    let (means, runner) =
        create_computed_signal(get_inputs, async |job, (config, training_sources, _)| {
            if training_sources.is_empty() || config.features.is_empty() {
                return Err(JobError::invalid_input(
                    "choose some patches and at least one feature",
                ));
            }
            let means = job
                .run(ComputeClassMeans(FeatureSet::new(job, &training_sources, &config).await?))
                .await?;
            Ok((config, means))
        });
    let export_rows = move |format: RowFormat| {
        let settings = train.settings.get();
        let [training_sources, _] = train.build_patch_sources(settings.per_class);
        export_runner.start(async move |job| {
            let rows = job
                .stage(
                    "Writing rows",
                    WriteFeatureRows(
                        FeatureSet::new(job, &training_sources, &settings.training.feature_config)
                            .await?,
                        format,
                    ),
                )
                .await?;
            download_bytes(
                if format == RowFormat::Csv { "rows.csv" } else { "rows.libsvm" },
                &rows,
            );
            Ok(())
        });
    };
    let charts = move || {
        means.get().map(|(config, means)| {
            let legend = means.iter().map(|&(class, _)| view! { <span><ClassLabel class /></span> }).collect_view();
            view! { <div class="key">{legend}</div> {config.get_column_ranges().into_iter().map(|(feature, columns)| render_chart(feature, columns, &means)).collect_view()} }
        })
    };
    view! {
        <div class="sheet stack" tabindex="0">
            <h2>"What each feature tells apart"</h2>
            <p class="note">"Each line is one class’s mean row. Where lines part, the classifier has something to go on. Choose features under “3. Features”."</p>
            <JobStatus runner=runner />
            {charts}
            <div class="row">
                <span class="note">"The training patches’ rows, as the classifier sees them:"</span>
                <button class="small" on:click=move |_| export_rows(RowFormat::Libsvm)>"Rows as LIBSVM"</button>
                <button class="small" on:click=move |_| export_rows(RowFormat::Csv)>"Rows as CSV"</button>
            </div>
            <JobStatus runner=export_runner />
        </div>
    }
}

fn render_chart(
    feature: Feature,
    columns: Range<usize>,
    means: &[(Class, Vec<f64>)],
) -> impl IntoView + use<> {
    let iter_values = || means.iter().flat_map(|(_, mean)| &mean[columns.clone()]).copied();
    let (min_value, max_value) =
        (iter_values().fold(0.0, f64::min), iter_values().fold(1e-9, f64::max));
    // Omit the trailing empty bins of a fixed range, which would compress the x axis.
    let visible_bin_count = columns
        .clone()
        .rposition(|column| means.iter().any(|(_, mean)| mean[column].abs() > 1e-4 * max_value))
        .map_or(columns.len(), |last| (last + 3).min(columns.len()));
    let render_polyline = |(class, mean): &(Class, Vec<f64>)| {
        let vertices =
            mean[columns.clone()][..visible_bin_count].iter().enumerate().map(|(bin, value)| {
                format!(
                    "{bin}.5,{:.1} ",
                    96.0 - 92.0 * (value - min_value) / (max_value - min_value)
                )
            });
        let color = class.map_or([0x9A; 3], |_| Palette::ColorblindSafe.get_class_color(*class));
        let vertices: String = vertices.collect();
        view! { <polyline points=vertices stroke=to_css_color(color) /> }
    };
    let column_names = (feature == Feature::SCALE_FREE).then(|| view! { <div class="column-names">{SCALE_FREE_COLUMNS.map(|name| view! { <span>{name}</span> })}</div> });
    let axis_description = if column_names.is_some() {
        "in standard deviations".into()
    } else {
        format!("bins 1 to {visible_bin_count} of {}, up to {max_value:.2}", columns.len())
    };
    let title = if column_names.is_some() {
        feature.title().into()
    } else {
        format!("{} {}", feature.name(), feature.title())
    };
    view! {
        <figure class="means">
            <figcaption><b>{title.clone()}</b>" "<span class="note">{axis_description}</span></figcaption>
            <svg role="img" aria-label=title viewBox=format!("0 0 {visible_bin_count} 100") preserveAspectRatio="none">{means.iter().map(render_polyline).collect_view()}</svg>
            {column_names}
        </figure>
    }
}
