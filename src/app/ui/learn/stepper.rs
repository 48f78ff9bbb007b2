//! Controls that replay training one SMO step at a time.

use std::time::Duration;

use super::state::LearnState;
use crate::ui::widgets::PropertyList;
use leptos::prelude::*;
use surflet::lessons::svm::{SolverSnapshot, can_replay_smo};
use surflet::util::format::format_significant;
use web_sys::HtmlDetailsElement;

const CHART_SIZE: [f64; 2] = [320.0, 110.0];

#[component]
pub fn SmoStepper() -> impl IntoView {
    let learn = LearnState::get();
    let requested_steps = learn.create_memo(|lesson| lesson.smo_steps);
    let can_replay = learn.create_memo(|lesson| can_replay_smo(&lesson.data.points));
    let smo_history = Memo::new(move |_| {
        learn
            .fit
            .get()
            .solution
            .as_ref()
            .map(|solution| solution.smo_history.clone())
            .unwrap_or_default()
    });
    let get_last_step = move || smo_history.read().len().saturating_sub(1);
    let get_current_step = move || requested_steps.get().unwrap_or(0).min(get_last_step());
    let set_step = move |steps: usize| learn.lesson.update(|lesson| lesson.smo_steps = Some(steps));
    let handle_toggle = move |event| {
        let is_open = event_target::<HtmlDetailsElement>(&event).open();
        learn
            .lesson
            .update(|lesson| lesson.smo_steps = is_open.then_some(lesson.smo_steps.unwrap_or(1)));
    };

    let is_playing = RwSignal::new(false);
    // Early steps change the solution most, so playback starts slowly and accelerates.
    let advance_playback = move || match is_playing.get_untracked()
        && untrack(get_current_step) < untrack(get_last_step)
    {
        true => set_step(untrack(get_current_step) + 1 + untrack(get_current_step) / 20),
        false => is_playing.maybe_update(std::mem::take),
    };
    let timer = set_interval_with_handle(advance_playback, Duration::from_millis(250)).ok();
    on_cleanup(move || timer.into_iter().for_each(|timer| timer.clear()));
    let toggle_playback = move |_| {
        if get_current_step() == get_last_step() {
            set_step(0);
        }
        is_playing.update(|playing| *playing ^= true);
    };

    let render_objectives = move || {
        let SolverSnapshot { primal, dual, .. } = *smo_history.read().get(get_current_step())?;
        let rows = [
            ("primal, to lower (solid)", primal),
            ("dual, to raise (dashed)", dual),
            ("gap", (primal - dual).max(0.0)),
        ];
        Some(
            view! { <PropertyList rows=rows.map(|(name, value)| (name.into(), format_significant(value, 4))).into() /> },
        )
    };
    let format_curve = move |get_objective: fn(&SolverSnapshot) -> f64| {
        format_polyline(&smo_history.read(), get_current_step(), get_objective)
    };
    view! {
        <details prop:open=move || requested_steps.get().is_some() on:toggle=handle_toggle>
            <summary>"Watch it train"</summary>
            <p class="note" hidden=can_replay>"This needs exactly two classes, and at most 400 points."</p>
            <div class="stack" hidden=move || !can_replay.get()>
                <p class="note">"The solver, SMO, picks the pair of points that is most out of place (yellow) and shifts their weights. When its two objectives meet, no better street exists."</p>
                <div class="row">
                    <button on:click=move |_| set_step(get_current_step().saturating_sub(1))>"Step back"</button>
                    <button on:click=move |_| set_step((get_current_step() + 1).min(get_last_step()))>"Step"</button>
                    <button on:click=toggle_playback>{move || if is_playing.get() { "Pause" } else { "Play" }}</button>
                    <span class="note" role="status" data-testid="smo-step">{move || format!("{} of {}", get_current_step(), get_last_step())}</span>
                </div>
                <input type="range" aria-label="Steps taken" min=0 max=get_last_step prop:value=move || { smo_history.track(); get_current_step() }
                    on:input=move |event| set_step(event_target_value(&event).parse().unwrap_or(0)) />
                <svg class="learn-chart" role="img" aria-label="The two objectives, closing in" viewBox=format!("-2 -2 {} {}", CHART_SIZE[0] + 4.0, CHART_SIZE[1] + 4.0)>
                    <polyline points=move || format_curve(|snapshot| snapshot.primal) />
                    <polyline points=move || format_curve(|snapshot| snapshot.dual) stroke-dasharray="5 3" />
                </svg>
                {render_objectives}
            </div>
        </details>
    }
}

/// The polyline of one objective up to `current_step`. The scale depends on the whole run, and puts
/// the optimum at 40% of the height.
fn format_polyline(
    smo_history: &[SolverSnapshot],
    current_step: usize,
    get_objective: fn(&SolverSnapshot) -> f64,
) -> String {
    let optimum = smo_history.last().map_or(1.0, |snapshot| snapshot.dual).max(1e-30);
    let format_vertex = |(step, snapshot): (usize, &SolverSnapshot)| {
        let height = get_objective(snapshot) / (get_objective(snapshot) + 1.5 * optimum);
        format!(
            "{:.1},{:.1} ",
            CHART_SIZE[0] * step as f64 / (smo_history.len().max(2) - 1) as f64,
            CHART_SIZE[1] * (1.0 - height)
        )
    };
    smo_history.iter().enumerate().take(current_step + 1).map(format_vertex).collect()
}
