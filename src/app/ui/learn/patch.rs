//! The last guide step: a simulated patch, and the six margins that the shipped classifier gives
//! it.

use std::sync::Arc;

use super::state::LearnState;
use crate::ui::get_or_init_context;
use crate::ui::job_runner::JobRunner;
use crate::ui::widgets::{JobStatus, MarginChart, Select, Viewer, capitalize};
use crate::view::{Framing, Layer};
use leptos::prelude::*;
use surflet::geometry::PrimitiveType;
use surflet::lessons::svm::GuideStep;
use surflet::runtime::{Pool, Task};
use surflet::util::palette::{Palette, blend_colors};
use surflet::workflows::lesson::ClassifySamplePatch;

#[derive(Clone, Copy)]
pub struct PatchState {
    runner: JobRunner,
    pub classified_patch: RwSignal<Option<<ClassifySamplePatch as Task>::Output>>,
}

impl PatchState {
    pub fn get() -> Self {
        let learn = LearnState::get();
        get_or_init_context(|| {
            let state = Self { runner: JobRunner::new(), classified_patch: RwSignal::new(None) };
            let task = learn.create_memo(|lesson| {
                let (class, sample_index) = (
                    PrimitiveType::iterate_classes().nth(lesson.patch.class_index)?,
                    lesson.patch.sample_index,
                );
                (lesson.step == Some(GuideStep::Patch))
                    .then_some(ClassifySamplePatch { class, sample_index })
            });
            let store_result = move |classified_patch| state.classified_patch.set(classified_patch);
            state.runner.recompute_on_change(
                move || task.get(),
                async |job, task: ClassifySamplePatch| job.run(task).await,
                store_result,
            );
            state
        })
    }
}

#[component]
pub fn PatchView() -> impl IntoView {
    let classified_patch = PatchState::get().classified_patch;
    let layers = Signal::derive(move || {
        let layer = classified_patch.get().map(|(patch, _, class)| {
            Layer::from_points(
                Arc::new(patch.points),
                0.028,
                blend_colors(Palette::ColorblindSafe.get_class_color(class), [255; 3], 0.4),
            )
        });
        layer.into_iter().collect::<Vec<_>>()
    });
    let framing = Signal::derive(move || {
        classified_patch.get().map(|(patch, ..)| Framing::from_points(&patch.points))
    });
    view! {
        <Viewer label="A patch of scanned points" layers framing>
            <div class="over-top"><p class="note">"One patch from the simulated scanner, noise and all. Drag to look around."</p></div>
        </Viewer>
    }
}

#[component]
pub fn PatchControls() -> impl IntoView {
    let (learn, PatchState { runner, classified_patch }) = (LearnState::get(), PatchState::get());
    let format_class_name =
        |class| capitalize(Option::map_or(class, "an edge or odd shape", PrimitiveType::get_name));
    let options: Vec<_> = PrimitiveType::iterate_classes().map(format_class_name).collect();
    let render_prediction = move || {
        let (patch, scores, class) = classified_patch.get()?;
        let answer = class.map_or("Every machine says no: unknown.".into(), |primitive_type| {
            format!("The answer: {}.", primitive_type.get_name())
        });
        let correction = (class != patch.class).then(|| {
            format!(
                " A small patch can mislead: the right answer is {}.",
                PrimitiveType::get_class_name(patch.class)
            )
        });
        Some(
            view! { <MarginChart scores=scores class /><p class="note" data-testid="patch-answer">{answer}{correction}</p> },
        )
    };
    view! {
        <Select label="Surface" options selected_index=learn.create_memo(|lesson| lesson.patch.class_index)
            on_change=move |class_index| learn.lesson.write().patch.class_index = class_index />
        <JobStatus runner=runner hidden=true />
        {render_prediction}
        <button class="small" on:click=move |_| learn.lesson.update(|lesson| lesson.patch.sample_index = lesson.patch.sample_index.wrapping_add(1))>"Scan another patch"</button>
    }
}
