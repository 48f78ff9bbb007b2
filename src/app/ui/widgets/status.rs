//! A route's layout, and the components that show progress, errors and key-value lists.

use leptos::prelude::*;

use super::capitalize;
use crate::ui::job_runner::{JobRunner, RoutePhase};

/// The main view, `stage`, beside a panel. `children` are the panel's `<section>`s and `<details>`.
#[component]
pub fn RouteLayout(
    #[prop(into)] phase: Signal<RoutePhase>,
    /// The name of the file that `phase` refers to.
    #[prop(optional, into)]
    file: Signal<Option<String>>,
    #[prop(into)] stage: ViewFnOnce,
    children: Children,
) -> impl IntoView {
    view! {
        <main class="workbench" data-state=move || phase.get().as_str() data-file=file>
            <div class="stage">{stage.run()}</div>
            <div class="panel">{children()}</div>
        </main>
    }
}

/// Shows the running job's stage, progress and Cancel button unless `hidden`, and its error if it
/// fails.
#[component]
pub fn JobStatus(runner: JobRunner, #[prop(optional, into)] hidden: Signal<bool>) -> impl IntoView {
    let get_progress = move || runner.progress.get();
    let get_multi_task_progress =
        move || get_progress().filter(|progress| progress.total_count > 1);
    let is_visible = Memo::new(move |_| runner.is_busy() && !hidden.get());
    let render_alert = move |cause: String| {
        // A message that starts with a file name is not capitalized.
        let text = if cause.split(' ').next().is_some_and(|word| word.contains(['.', ':'])) {
            cause
        } else {
            capitalize(&cause)
        };
        view! {
            <div class="alert">
                <p role="alert">{text}"."</p>
                <button class="quiet small" aria-label="Dismiss" on:click=move |_| runner.error.set(None)>"✕"</button>
            </div>
        }
    };
    view! {
        <Show when=move || is_visible.get()>
            <div class="progress">
                <span>
                    <span role="status">{move || get_progress().map(|progress| progress.stage)}</span>
                    <span class="note">{move || get_multi_task_progress().map_or("…".into(), |progress| format!(" {} of {}", progress.completed_count, progress.total_count))}</span>
                </span>
                <button on:click=move |_| runner.cancel()>"Cancel"</button>
                <progress aria-label="Progress" value=move || get_multi_task_progress().map_or(0.0, |progress| progress.completed_count as f64 / progress.total_count as f64) />
            </div>
        </Show>
        {move || runner.error.get().map(render_alert)}
    }
}

/// A description list of `(name, value)` rows.
#[component]
pub fn PropertyList(rows: Vec<(String, String)>) -> impl IntoView {
    let render_row =
        |(name, value): (String, String)| view! { <dt>{capitalize(&name)}</dt> <dd>{value}</dd> };
    view! { <dl class="facts">{rows.into_iter().map(render_row).collect_view()}</dl> }
}
