//! The statistics and description of the fit, and the diagnostics of the selected point.

use super::state::LearnState;
use crate::ui::widgets::{PropertyList, format_percent};
use leptos::prelude::*;
use surflet::lessons::svm::{KernelFamily, LessonSolution};
use surflet::ml::FOLD_COUNT;
use surflet::util::format::format_significant;

#[component]
pub fn Results() -> impl IntoView {
    let learn = LearnState::get();
    let format_solution = move |format_value: fn(&LessonSolution) -> Option<String>| {
        move || learn.fit.get().solution.as_ref().and_then(format_value).unwrap_or("–".into())
    };
    let get_width_label = move || match learn.settings.get().family {
        KernelFamily::Linear => "Margin width",
        _ => "Margin width, in the kernel’s space",
    };
    let count_support_vectors =
        move || learn.fit.get().solution.as_ref().map_or(0, LessonSolution::count_support_vectors);
    let is_training = move || learn.training_runner.is_busy();
    view! {
        <section class="stack learn-results">
            <p class="remark" role="status">{move || if is_training() && learn.fit.get().solution.is_none() { "Training…".into() } else { learn.fit.get().describe_result() }}</p>
            <dl class="facts" class:stale=is_training>
                <dt>"Support vectors"</dt>
                <dd><span data-testid="support-vectors">{count_support_vectors}</span>" of "{move || learn.fit.get().problem.points.len()}</dd>
                <dt>{get_width_label}</dt>
                <dd data-testid="margin-width">{format_solution(|solution| Some(format_significant(solution.compute_margin_width()?, 3)))}</dd>
            </dl>
            <Scores />
        </section>
    }
}

#[component]
pub fn Scores() -> impl IntoView {
    let learn = LearnState::get();
    let shows_lda = learn.create_memo(|lesson| lesson.shows_lda);
    let format_accuracy = |accuracy: Option<f64>| accuracy.map_or("–".into(), format_percent);
    let format_training_accuracy = move |selector: fn(&LessonSolution) -> Option<f64>| {
        format_accuracy(learn.fit.get().solution.as_ref().and_then(selector))
    };
    let format_validation_accuracy = move |selector: fn((f64, f64)) -> f64| {
        format_accuracy(learn.validation_accuracies.get().map(selector))
    };
    let is_lda_hidden = move || !shows_lda.get();
    view! {
        <table class="scores">
            <tr hidden=is_lda_hidden><td /><th scope="col" class="number">"SVM"</th><th scope="col" class="number">"LDA"</th></tr>
            <tr class:stale=move || learn.training_runner.is_busy()>
                <th scope="row">"Right on these points"</th>
                <td class="number">{move || format_training_accuracy(|solution| Some(solution.training_accuracy))}</td>
                <td class="number" hidden=is_lda_hidden>{move || format_training_accuracy(|solution| Some(solution.lda.as_ref()?.0))}</td>
            </tr>
            <tr class:stale=move || learn.validation_runner.is_busy() || learn.is_dragging.get()>
                <th scope="row" title=format!("Cross-validation: each point is judged by an SVM trained without it, in {FOLD_COUNT} folds")>"Right on held-out points"</th>
                <td class="number" data-testid="held-out-score">{move || format_validation_accuracy(|accuracies| accuracies.0)}</td>
                <td class="number" hidden=is_lda_hidden>{move || format_validation_accuracy(|accuracies| accuracies.1)}</td>
            </tr>
        </table>
    }
}

#[component]
pub fn SelectedPoint() -> impl IntoView {
    let learn = LearnState::get();
    let render_details = move || {
        let (fit, lesson) = (learn.fit.get(), learn.lesson.read());
        let solution = fit
            .solution
            .as_ref()
            .filter(|solution| solution.point_diagnostics.len() == lesson.data.points.len())?;
        let (description, diagnostics) = (
            solution.describe_point(lesson.selected?, &lesson.data)?,
            solution.point_diagnostics[lesson.selected?],
        );
        let bound_suffix = if diagnostics.alpha == fit.problem.settings.cost {
            ", the most that C allows"
        } else {
            ""
        };
        let rows = vec![
            ("weight (α)".into(), format_significant(diagnostics.alpha, 3) + bound_suffix),
            ("slack (ξ)".into(), format!("{:.2}", diagnostics.compute_slack())),
            (
                "decision value f(x)".into(),
                format!("{:+.2}", diagnostics.decision_value).replace('-', "−"),
            ),
        ];
        Some(view! { <p class="remark">{description}</p><PropertyList rows /> })
    };
    let is_selection_empty = learn.create_memo(|lesson| lesson.selected.is_none());
    view! { <section class="stack learn-point" data-testid="selected-point" aria-live="polite" hidden=is_selection_empty>{render_details}</section> }
}
