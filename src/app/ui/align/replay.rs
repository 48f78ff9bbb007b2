//! Playback of a registration method's intermediate poses.

use crate::browser::{run_after_delay, window};
use crate::ui::widgets::Slider;
use leptos::prelude::*;
use surflet::geometry::Pose;

const STEP_INTERVAL_SECONDS: f64 = 0.12;
/// Playback skips steps at an increasing rate after this one, because late pose updates are small.
const SPEEDUP_START_STEP: usize = 20;

#[derive(Clone, Copy)]
pub struct PoseReplay {
    step: RwSignal<usize>,
    last_step: RwSignal<usize>,
    /// Incremented by every seek. A playback stops when this differs from its own generation.
    generation: StoredValue<u32>,
}

impl PoseReplay {
    pub fn new() -> Self {
        Self {
            step: RwSignal::new(0),
            last_step: RwSignal::new(0),
            generation: StoredValue::new(0),
        }
    }

    pub fn seek(self, step: usize) {
        self.generation.update_value(|generation| *generation += 1);
        self.step.set(step);
    }

    pub fn seek_to_end(self, last_step: usize) {
        self.last_step.set(last_step);
        self.seek(last_step);
    }

    pub fn is_at_end(self) -> bool {
        self.step.get() >= self.last_step.get()
    }

    /// Returns the pose of `path` at the current step, or its last pose if `path` is shorter.
    pub fn get_pose(self, path: &[Pose]) -> Pose {
        path[self.step.get().min(path.len() - 1)]
    }

    pub fn play(self) {
        self.seek(0);
        self.schedule_next_step(self.generation.get_value());
    }

    fn schedule_next_step(self, generation: u32) {
        run_after_delay(STEP_INTERVAL_SECONDS, move || {
            let (step, last_step) = (self.step.get_untracked(), self.last_step.get_untracked());
            if self.generation.get_value() == generation && step < last_step {
                let skipped_steps = step.saturating_sub(SPEEDUP_START_STEP) / 4;
                self.step.set((step + 1 + skipped_steps).min(last_step));
                self.schedule_next_step(generation);
            }
        });
    }

    /// Starts playback, unless the system's reduced-motion preference is set.
    pub fn autoplay(self) {
        let query = window().match_media("(prefers-reduced-motion: reduce)").ok().flatten();
        if !query.is_some_and(|query| query.matches()) {
            self.play();
        }
    }
}

#[component]
pub fn ReplayControls(replay: PoseReplay) -> impl IntoView {
    let last_step = Memo::new(move |_| replay.last_step.get().max(1));
    let slider = move || {
        view! {
            <Slider
                label="Step"
                value=Signal::derive(move || replay.step.get() as f64)
                on_change=move |step: f64| replay.seek(step.round() as usize)
                min=0.0
                max=last_step.get() as f64
                steps=last_step.get() as u32
                text=|step| step.to_string()
            />
        }
    };
    view! { <div class="row"><button on:click=move |_| replay.play()>"Replay"</button><div class="grow">{slider}</div></div> }
}
