//! The guide panel. Each step shows its text and the one control that it needs.

use super::settings::{CostSlider, KernelSelector, LdaCheckbox, OpenSetCheckbox};
use super::state::LearnState;
use super::{patch, plane, results};
use crate::ui::widgets::{Checkbox, Slider, render_keyed};
use leptos::html;
use leptos::prelude::*;
use surflet::lessons::svm::{GuideStep, StepResult};

use web_sys::{ScrollIntoViewOptions, ScrollLogicalPosition};

#[component]
pub fn Guide() -> impl IntoView {
    let (learn, heading) = (LearnState::get(), NodeRef::<html::H1>::new());
    let step = Memo::new(move |previous| {
        learn.step.get().or(previous.copied()).unwrap_or(GuideStep::WidestGap)
    });
    let get_step_at_offset = move |offset: isize| {
        GuideStep::ALL.get((step.get() as usize).wrapping_add_signed(offset)).copied()
    };
    // Focus the heading, so that the next Tab reaches the step's control.
    Effect::new(move |_| {
        step.track();
        heading.get().map(|heading| heading.focus())
    });
    let is_completed = move || matches!(learn.step_result.get(), StepResult::Completed(_));
    // On a phone, the feedback may be outside the viewport.
    let feedback = NodeRef::<html::P>::new();
    Effect::new(move |_| {
        // The last step's margin chart loads asynchronously, and moves the feedback down.
        patch::PatchState::get().classified_patch.track();
        let scroll_options = ScrollIntoViewOptions::new();
        scroll_options.set_block(ScrollLogicalPosition::Nearest);
        let feedback = feedback.get().filter(|_| is_completed())?;
        request_animation_frame(move || {
            feedback.scroll_into_view_with_scroll_into_view_options(&scroll_options)
        });
        Some(())
    });
    let get_feedback = move || match learn.step_result.get() {
        StepResult::Pending => None,
        StepResult::Hint(text) => Some(text),
        StepResult::Completed(text) => Some(text.into()),
    };
    let render_progress_marker = move |marker_step: GuideStep| view! { <i class:reached=move || { marker_step as usize <= step.get() as usize } /> };
    view! {
        <section class="stack learn-guide">
            <div class="row pips">{GuideStep::ALL.map(render_progress_marker)}</div>
            <h1 tabindex="-1" node_ref=heading>{move || format!("{}. {}", step.get() as usize + 1, step.get().get_title())}</h1>
            <p>{move || step.get().get_idea()}</p>
            <div class="card stack">
                <p class="action">{move || step.get().get_action()}</p>
                {render_keyed(move || step.get() as usize, move |step| render_step_control(learn, GuideStep::ALL[step]))}
            </div>
            <p class="outcome" class:found=is_completed role="status" node_ref=feedback>{get_feedback}</p>
            {move || match step.get() {
                GuideStep::Slack => view! { <results::SelectedPoint /> }.into_any(),
                GuideStep::Lda | GuideStep::Kernel => view! {
                    <results::Scores />
                    <p class="note">"A held-out point is judged after training without it, like a new one."</p>
                }
                .into_any(),
                _ => ().into_any(),
            }}
        </section>
        <section class="row learn-onward">
            <button class:primary=is_completed on:click=move |_| get_step_at_offset(1).map_or_else(|| learn.enter_free_play(), |next| learn.go_to_step(next))>
                {move || if get_step_at_offset(1).is_some() { "Next" } else { "Finish" }}
            </button>
            <button disabled=move || get_step_at_offset(-1).is_none() on:click=move |_| get_step_at_offset(-1).into_iter().for_each(|previous| learn.go_to_step(previous))>"Back"</button>
            <span class="grow" />
            <button class="quiet" on:click=move |_| learn.enter_free_play()>"Free play"</button>
        </section>
    }
}

fn render_step_control(learn: LearnState, step: GuideStep) -> AnyView {
    let select_support_vector = move |_| {
        learn.select_next_support_vector();
        plane::focus_plane();
    };
    match step {
        GuideStep::WidestGap => view! {
            <Slider label="Angle of your line" value=learn.create_memo(|lesson| lesson.angle_degrees) on_change=move |angle| learn.lesson.write().angle_degrees = angle
                min=0.0 max=180.0 steps=180 text=|angle| format!("{angle:.0}°") />
        }
        .into_any(),
        GuideStep::SupportVectors | GuideStep::Slack => view! { <button class="small" on:click=select_support_vector>"Select a ringed point for me"</button> }.into_any(),
        GuideStep::Cost => view! { <CostSlider /> }.into_any(),
        GuideStep::Lda => view! { <LdaCheckbox /> }.into_any(),
        GuideStep::Kernel => view! { <KernelSelector /> }.into_any(),
        GuideStep::Lift => view! {
            <Checkbox label="Lift into 3D" value=learn.create_memo(|lesson| lesson.is_lifted) on_change=move |is_checked| learn.lesson.write().is_lifted = is_checked />
        }
        .into_any(),
        GuideStep::ManyClasses => view! { <OpenSetCheckbox /> }.into_any(),
        GuideStep::Patch => view! { <patch::PatchControls /> }.into_any(),
    }
}
