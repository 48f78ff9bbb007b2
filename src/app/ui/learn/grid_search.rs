//! A clickable heat map of the cross-validated accuracy at each C and γ.

use super::state::LearnState;
use crate::ui::job_runner::JobRunner;
use crate::ui::widgets::{JobStatus, format_percent};
use leptos::prelude::*;
use surflet::lessons::svm::{COST_RANGE, GAMMA_RANGE, KernelFamily, LessonSettings};
use surflet::runtime::Pool;
use surflet::util::palette::{blend_colors, from_hex, to_css_color};
use surflet::workflows::lesson::CrossValidateLesson;
use web_sys::HtmlDetailsElement;

/// A cell with a higher intensity gets the `dark` class and a darker background.
const DARK_CELL_THRESHOLD: f32 = 0.55;

#[component]
pub fn GridSearchPanel() -> impl IntoView {
    let (learn, runner) = (LearnState::get(), JobRunner::new());
    let (is_open, accuracy_rows) = (RwSignal::new(false), RwSignal::new(Vec::<Vec<f64>>::new()));
    let is_linear = Memo::new(move |_| learn.settings.get().family == KernelFamily::Linear);
    // The linear kernel has no γ, so it needs only one row.
    let list_gammas = move || {
        LessonSettings::sample_half_decades(GAMMA_RANGE)
            .into_iter()
            .rev()
            .take(if is_linear.get() { 1 } else { usize::MAX })
    };
    let tasks = Memo::new(move |previous: Option<&Vec<CrossValidateLesson>>| {
        let create_task = |gamma| {
            let settings = LessonSettings { cost: 1.0, gamma, ..learn.settings.get() };
            CrossValidateLesson {
                points: learn.problem.read().points.clone(),
                settings,
                costs: LessonSettings::sample_half_decades(COST_RANGE),
            }
        };
        if is_open.get() && !learn.is_dragging.get() {
            list_gammas().map(create_task).collect()
        } else {
            previous.cloned().unwrap_or_default()
        }
    });
    Effect::new(move |_| {
        let tasks = tasks.get();
        accuracy_rows.set(Vec::new());
        runner.start(async move |job| {
            let append_row = |accuracies: Option<(Vec<f64>, f64)>| {
                accuracy_rows.write().extend(accuracies.map(|accuracies| accuracies.0));
                Ok(())
            };
            job.each("Cross-validating", tasks, append_row).await
        });
    });
    on_cleanup(move || runner.cancel());

    let best_accuracy =
        Memo::new(move |_| accuracy_rows.read().iter().flatten().copied().fold(0.0, f64::max));
    let render_cell = move |row: usize, gamma: f64, column: usize, cost: f64| {
        let get_accuracy =
            move || accuracy_rows.read().get(row).map(|accuracies| accuracies[column]);
        // Accuracies within a few percent of the best get most of the color range.
        let compute_intensity = move || {
            get_accuracy()
                .map_or(0.0, |accuracy| (-(best_accuracy.get() - accuracy) / 0.1).exp() as f32)
        };
        let is_within_half_step = |a: f64, b: f64| (a / b).log10().abs() < 0.25;
        let is_selected = move || {
            learn.settings.with(|settings| {
                is_within_half_step(settings.cost, cost)
                    && (is_linear.get() || is_within_half_step(settings.gamma, gamma))
            })
        };
        let parameters =
            if is_linear.get() { format!("C {cost}") } else { format!("C {cost}, γ {gamma}") };
        let get_tooltip = move || {
            format!(
                "{parameters}: {}",
                get_accuracy().map_or("not known yet".into(), format_percent)
            )
        };
        let select_cell = move |_| {
            learn.update_settings(|settings| {
                (settings.cost, settings.gamma) =
                    (cost, if is_linear.get() { settings.gamma } else { gamma })
            })
        };
        view! {
            <button tabindex="-1" title=get_tooltip class:chosen=is_selected class:dark=move || { compute_intensity() > DARK_CELL_THRESHOLD } on:click=select_cell
                style:background=move || to_css_color(blend_colors(from_hex(0xFFFFFF), from_hex(0x14503C), if compute_intensity() > DARK_CELL_THRESHOLD { compute_intensity().max(0.76) } else { compute_intensity() }))>
                {move || get_accuracy().map(|accuracy| format!("{:.0}", 100.0 * accuracy))}
            </button>
        }
    };
    let format_tick = |value: f64| (value.log10().fract().abs() < 1e-9).then(|| value.to_string());
    let render_row = move |(row, gamma): (usize, f64)| {
        let cells = LessonSettings::sample_half_decades(COST_RANGE)
            .into_iter()
            .enumerate()
            .map(|(column, cost)| render_cell(row, gamma, column, cost));
        view! { <span>{format_tick(gamma).filter(|_| !is_linear.get())}</span>{cells.collect_view()} }
    };
    view! {
        <details on:toggle=move |event| is_open.set(event_target::<HtmlDetailsElement>(&event).open())>
            <summary>"Find the best C and γ"</summary>
            <div class="stack">
                <p class="note">"Percent right on held-out points: each fifth of the points is judged by an SVM trained on the rest. Darker is better. Click a square to try it."</p>
                <div class="learn-map" role="group" aria-label="Held-out scores">
                    <span hidden=is_linear>"γ"</span><span class="across" hidden=is_linear />
                    {move || list_gammas().enumerate().map(render_row).collect_view()}
                    <span>"C"</span>{LessonSettings::sample_half_decades(COST_RANGE).into_iter().map(|cost| view! { <small>{format_tick(cost)}</small> }).collect_view()}
                </div>
                <JobStatus runner=runner />
            </div>
        </details>
    }
}
