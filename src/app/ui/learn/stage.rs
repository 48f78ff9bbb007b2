//! The stage: the toolbar, the 2D or 3D view, and the legend.

use super::state::{DisplayMode, LearnState};
use super::{lift, patch, plane};
use crate::ui::widgets::render_keyed;
use leptos::prelude::*;
use surflet::lessons::svm::{GuideStep, MAX_CLASS_COUNT, SvmLesson, render_class_icon};
use surflet::util::undo_stack::HistoryDirection;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum StageView {
    Plane,
    Lift,
    Patch,
}

fn select_view(lesson: &SvmLesson) -> StageView {
    match (lesson.step, lesson.is_lifted) {
        (Some(GuideStep::Patch), _) => StageView::Patch,
        (_, true) => StageView::Lift,
        _ => StageView::Plane,
    }
}

#[component]
pub fn Stage() -> impl IntoView {
    let learn = LearnState::get();
    let stage_view = learn.create_memo(select_view);
    let is_mode = move |mode: DisplayMode| learn.mode.get() == mode;
    view! {
        <div class="learn" class:lecture=move || is_mode(DisplayMode::Lecture) class:embedded=move || is_mode(DisplayMode::Embedded)>
            <Show when=move || learn.step.get().is_none()><Toolbar /></Show>
            <div class="learn-view">
                {render_keyed(move || stage_view.get(), |stage_view| match stage_view {
                    StageView::Plane => view! { <plane::Plane /> }.into_any(),
                    StageView::Lift => view! { <lift::Lift /> }.into_any(),
                    StageView::Patch => view! { <patch::PatchView /> }.into_any(),
                })}
            </div>
            <div class="learn-foot on-desk"><Legend /></div>
        </div>
    }
}

#[component]
fn Toolbar() -> impl IntoView {
    let learn = LearnState::get();
    // Offer one more class than is in use, so that the toolbar grows only on demand.
    let class_names = learn.create_memo(|lesson| {
        let max_class = lesson.data.points.iter().map(|point| point.class).max().unwrap_or(0);
        (0..(max_class + 2).clamp(3, MAX_CLASS_COUNT as u8))
            .map(|class| lesson.data.get_class_name(class).to_owned())
            .collect::<Vec<_>>()
    });
    let render_class_button = move |(name, class): (String, u8)| {
        let name = format!("Add {name}");
        view! {
            <button aria-label=name.clone() title=name aria-pressed=move || (learn.active_class.get() == class).to_string()
                on:click=move |_| learn.active_class.set(class) inner_html=render_class_icon(class) />
        }
    };
    let (is_lifted, has_selection) = (
        learn.create_memo(|lesson| lesson.is_lifted),
        learn.create_memo(|lesson| lesson.selected.is_some()),
    );
    view! {
        <div class="row learn-tools">
            <span class="note on-desk">{move || if is_lifted.get() { "Class" } else { "Click to add" }}</span>
            <div class="segments pens" role="group" aria-label="Class of new points">{move || class_names.get().into_iter().zip(0..).map(render_class_button).collect_view()}</div>
            <span class="note grow on-desk">{move || (!is_lifted.get()).then_some("Drag any point to move it.")}</span>
            <button disabled=move || !has_selection.get() on:click=move |_| learn.edit_with_undo(SvmLesson::delete_selected)>"Delete"</button>
            <button disabled=move || learn.history.read().peek_state(HistoryDirection::Undo).is_none() on:click=move |_| learn.step_history(HistoryDirection::Undo)>"Undo"</button>
            <button class="on-desk" disabled=move || learn.history.read().peek_state(HistoryDirection::Redo).is_none() on:click=move |_| learn.step_history(HistoryDirection::Redo)>"Redo"</button>
            <button aria-pressed=move || is_lifted.get().to_string() on:click=move |_| learn.lesson.update(|lesson| lesson.is_lifted ^= true)>"3D"</button>
        </div>
    }
}

/// Lists the symbols that the picture currently contains.
#[component]
pub fn Legend() -> impl IntoView {
    let learn = LearnState::get();
    let entries = Memo::new(move |_| {
        let (lesson, fit) = (learn.lesson.read(), learn.fit.get());
        let Some(solution) =
            fit.solution.as_ref().filter(|_| select_view(&lesson) != StageView::Patch)
        else {
            return Vec::new();
        };
        let create_class_entry =
            |&class: &u8| (render_class_icon(class), lesson.data.get_class_name(class).to_owned());
        let shows_svm = learn.step.get() != Some(GuideStep::WidestGap);
        let is_binary = solution.classes.len() == 2;
        let symbols = [
            ("boundary", "Boundary", true),
            ("edge", "Edge of the street", true),
            ("ring", "Support vector (size: weight)", shows_svm),
            (
                "tail",
                "Slack",
                is_binary
                    && solution.point_diagnostics.iter().any(|diagnostics| diagnostics.has_slack()),
            ),
            ("dotted", "LDA", lesson.shows_lda),
            ("hatched", "Unclaimed", lesson.settings.is_open_set && !is_binary),
            ("halo", "Pair just changed", !solution.smo_history.is_empty()),
        ];
        let symbols =
            symbols.into_iter().filter(|&(_, _, is_visible)| is_visible && !lesson.is_lifted);
        let create_symbol_entry = |(css_class, name, _): (&str, &str, bool)| {
            (format!(r#"<i class="{css_class}"></i>"#), name.to_owned())
        };
        solution
            .classes
            .iter()
            .map(create_class_entry)
            .chain(symbols.map(create_symbol_entry))
            .collect()
    });
    let render_entry =
        |(icon, name): (String, String)| view! { <li><span inner_html=icon />{name}</li> };
    view! { <ul class="learn-key">{move || entries.get().into_iter().map(render_entry).collect_view()}</ul> }
}
