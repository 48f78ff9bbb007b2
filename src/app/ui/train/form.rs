//! The Train button with its presets, and the classifier's settings.

use super::state::{TrainFormSettings, TrainState};
use crate::ui::widgets::{Checkbox, JobStatus, Select, Slider, capitalize};
use leptos::prelude::*;
use surflet::classify::ClassifierMethod;
use surflet::util::random::generate_seed;

#[component]
pub fn TrainControls() -> impl IntoView {
    let train = TrainState::get();
    let render_preset_button =
        move |name: &'static str, create_settings: fn() -> TrainFormSettings| {
            let is_selected =
                move || train.settings.with(|settings| *settings == create_settings()).to_string();
            view! { <button class="small" aria-pressed=is_selected on:click=move |_| train.settings.set(create_settings())>{name}</button> }
        };
    view! {
        <section class="stack">
            <h1>"Train a classifier"</h1>
            <div class="row" role="group" aria-label="Presets">
                <span class="note">"Preset"</span>
                {render_preset_button("Quick", TrainFormSettings::quick)}
                {render_preset_button("The paper’s", TrainFormSettings::paper)}
            </div>
            <button class="primary" disabled=move || train.training_runner.is_busy() on:click=move |_| train.start_training()>"Train and test"</button>
            <JobStatus runner=train.training_runner />
            <JobStatus runner=train.import_runner />
        </section>
    }
}

#[component]
pub fn ClassifierForm() -> impl IntoView {
    let train = TrainState::get();
    let (method, search) = (
        train.derive_setting(|settings| settings.training.method),
        train.derive_setting(|settings| settings.search),
    );
    let description = move || match method.get() {
        ClassifierMethod::Lda => "Flat boundaries between the classes’ means. It has no settings.",
        ClassifierMethod::ClosedSvm => "Six machines, one per class. The largest margin wins.",
        ClassifierMethod::OpenSvm => {
            "Six machines, one per class. If none claims a patch, it is unknown."
        }
    };
    view! {
        <details>
            <summary>"4. Classifier"<span class="note">{move || method.get().title()}</span></summary>
            <div class="stack">
                <Select
                    label="Method"
                    options=ClassifierMethod::ALL.map(|method| capitalize(method.title())).to_vec()
                    selected_index=train.derive_setting(|settings| settings.training.method as usize)
                    on_change=train.create_setter(|settings, index: usize| settings.training.method = ClassifierMethod::ALL[index])
                />
                <p class="note">{description}</p>
                <div class="stack" hidden=move || method.get() == ClassifierMethod::Lda>
                    <Checkbox label="Search for C and γ by cross-validation" value=search on_change=train.create_setter(|settings, is_checked| settings.search = is_checked) />
                    <div class="stack" hidden=search>
                        <Slider
                            label="Cost (C)"
                            value=train.derive_setting(|settings| settings.training.cost)
                            on_change=train.create_setter(|settings, cost| settings.training.cost = cost)
                            min=0.01
                            max=1e5
                            steps=70
                            log=true
                        />
                        <Slider
                            label="Kernel narrowness (γ)"
                            value=train.derive_setting(|settings| settings.training.gamma)
                            on_change=train.create_setter(|settings, gamma| settings.training.gamma = gamma)
                            min=0.001
                            max=100.0
                            steps=50
                            log=true
                        />
                    </div>
                </div>
                <div class="row">
                    <span class="note grow">"Random seed "{train.derive_setting(|settings| settings.seed)}</span>
                    <button class="small" on:click=move |_| train.settings.update(|settings| settings.seed = (generate_seed() % 1_000_000).into())>"New seed"</button>
                </div>
            </div>
        </details>
    }
}
