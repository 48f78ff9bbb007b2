//! The SVM controls that free play and the guide share, and the preset buttons.

use super::state::{DisplayMode, LearnState};
use crate::ui::widgets::{Checkbox, Select, Slider, render_segmented_control};
use leptos::prelude::*;
use surflet::lessons::svm::{
    self, COST_RANGE, DEGREE_RANGE, GAMMA_RANGE, KernelFamily, LessonData, LessonPreset,
};

#[component]
pub fn Settings() -> impl IntoView {
    let learn = LearnState::get();
    let get_family = move || learn.settings.get().family;
    let is_multiclass = Memo::new(move |_| {
        learn.fit.get().solution.as_ref().is_some_and(|solution| solution.classes.len() > 2)
    });
    view! {
        <section class="stack">
            <KernelSelector />
            <CostSlider />
            <Show when=move || get_family() != KernelFamily::Linear>
                <Slider
                    label="Tightness of the bends (γ)"
                    value=Signal::derive(move || learn.settings.get().gamma)
                    on_change=move |gamma| learn.update_settings(|settings| settings.gamma = svm::LessonSettings::round_for_display(gamma))
                    min=*GAMMA_RANGE.start() max=*GAMMA_RANGE.end() steps=40 log=true text=format_number
                />
            </Show>
            <Show when=move || get_family() == KernelFamily::Polynomial>
                <Slider
                    label="Degree"
                    value=Signal::derive(move || f64::from(learn.settings.get().degree))
                    on_change=move |degree: f64| learn.update_settings(|settings| settings.degree = degree.round() as u8)
                    min=f64::from(*DEGREE_RANGE.start()) max=f64::from(*DEGREE_RANGE.end()) steps=u32::from(DEGREE_RANGE.end() - DEGREE_RANGE.start()) text=format_number
                />
            </Show>
            <div>
                <LdaCheckbox />
                <Show when=move || is_multiclass.get()><OpenSetCheckbox /></Show>
            </div>
        </section>
    }
}

pub fn format_number(value: f64) -> String {
    value.to_string()
}

#[component]
pub fn KernelSelector() -> impl IntoView {
    let learn = LearnState::get();
    let selected_family = learn.create_memo(|lesson| lesson.settings.family).into();
    let set_family = move |family| learn.update_settings(|settings| settings.family = family);
    let options = vec![
        (KernelFamily::Linear, "Linear"),
        (KernelFamily::Polynomial, "Polynomial"),
        (KernelFamily::Rbf, "RBF"),
    ];
    view! { <div class="field"><span aria-hidden="true">"Kernel"</span>{render_segmented_control("Kernel", options.into(), selected_family, set_family)}</div> }
}

#[component]
pub fn CostSlider() -> impl IntoView {
    let learn = LearnState::get();
    view! {
        <Slider
            label="Cost of a mistake (C)"
            value=Signal::derive(move || learn.settings.get().cost)
            on_change=move |cost| learn.update_settings(|settings| settings.cost = svm::LessonSettings::round_for_display(cost))
            min=*COST_RANGE.start() max=*COST_RANGE.end() steps=50 log=true text=format_number
        />
    }
}

#[component]
pub fn LdaCheckbox() -> impl IntoView {
    let learn = LearnState::get();
    view! { <Checkbox label="Compare with LDA" value=learn.create_memo(|lesson| lesson.shows_lda) on_change=move |is_checked| learn.lesson.write().shows_lda = is_checked /> }
}

#[component]
pub fn OpenSetCheckbox() -> impl IntoView {
    let learn = LearnState::get();
    view! { <Checkbox label="Allow “none of these”" value=learn.create_memo(|lesson| lesson.settings.is_open_set) on_change=move |is_checked| learn.update_settings(|settings| settings.is_open_set = is_checked) /> }
}

#[component]
pub fn Presets() -> impl IntoView {
    const POINT_COUNTS: [Option<usize>; 4] = [None, Some(300), Some(1000), Some(3000)];
    let learn = LearnState::get();
    let (size_index, latest_preset) =
        (RwSignal::new(0), StoredValue::new(LessonPreset::Overlapping));
    let load_preset = move |preset: LessonPreset| {
        latest_preset.set_value(preset);
        let count =
            POINT_COUNTS[size_index.get_untracked()].unwrap_or(preset.get_default_point_count());
        learn.edit_with_undo(|lesson| lesson.set_data(preset.generate_data(count)));
    };
    let set_size_index = move |index: usize| {
        size_index.set(index);
        load_preset(latest_preset.get_value());
    };
    let render_button = move |preset: LessonPreset| view! { <button class="small" on:click=move |_| load_preset(preset)>{preset.get_title()}</button> };
    let size_labels = POINT_COUNTS
        .map(|count| count.map_or("A few dozen".into(), |count| count.to_string()))
        .to_vec();
    view! {
        <section class="stack">
            <div class="row" role="group" aria-label="Presets">
                {LessonPreset::ALL.map(render_button)}
                <button class="small" on:click=move |_| learn.edit_with_undo(|lesson| lesson.set_data(LessonData::default()))>"Empty"</button>
            </div>
            <div hidden=move || learn.mode.get() == DisplayMode::Lecture><Select label="Points in a preset" options=size_labels selected_index=size_index on_change=set_size_index /></div>
        </section>
    }
}
