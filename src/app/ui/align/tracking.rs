//! The Track tab: tracks the model through the user's frames or a simulated depth video.

use std::sync::Arc;

use super::state::{AlignState, PreparedModel, format_milliseconds};
use super::style::{SCENE_COLOR, create_model_layer};
use crate::browser::{download_bytes, run_after_delay};
use crate::ui::drop::InputFile;
use crate::ui::get_or_init_context;
use crate::ui::job_runner::JobRunner;
use crate::ui::widgets::{
    Checkbox, FileButton, JobStatus, PropertyList, Viewer, capitalize, format_count,
};
use crate::view::{Framing, Layer, to_opaque_rgba};
use crate::workers::Job;
use futures::channel::oneshot;
use leptos::html;
use leptos::prelude::*;
use surflet::geometry::{Point, Pose, Vec3, compute_quantile};
use surflet::register::TrackingStatus;
use surflet::runtime::{FileHandle, JobError, Pool, get_time_seconds, is_system_file};
use surflet::simulate::registration::{DepthCamera, DepthVideo};
use surflet::workflows::align::{CreateDepthVideo, FrameSource, Tracker};
use wasm_bindgen::{Clamped, JsCast};
use web_sys::{CanvasRenderingContext2d, ImageData};

/// Number of recent frames over which the displayed frame rate is averaged.
const FRAME_RATE_WINDOW: usize = 20;

pub struct DisplayedFrame {
    model: Arc<PreparedModel>,
    points: Arc<Vec<Point>>,
    pose: Option<Pose>,
    image: Vec<[u8; 4]>,
}

#[derive(Clone)]
struct FrameRecord {
    /// The frame's line in `poses.jsonl`.
    json_line: String,
    tracking: TrackingStatus,
    seconds: f64,
    display_time: f64,
}

#[derive(Clone, Copy)]
pub struct TrackingPanelState {
    pub runner: JobRunner,
    pub latest_frame: RwSignal<Option<Arc<DisplayedFrame>>>,
    records: RwSignal<Vec<FrameRecord>>,
    frame_count: RwSignal<usize>,
    framing: RwSignal<Option<Framing>>,
    has_screen: RwSignal<bool>,
}

impl TrackingPanelState {
    pub fn get() -> Self {
        get_or_init_context(|| Self {
            runner: JobRunner::new(),
            latest_frame: RwSignal::default(),
            records: RwSignal::default(),
            frame_count: RwSignal::default(),
            framing: RwSignal::default(),
            has_screen: RwSignal::new(true),
        })
    }

    fn track_simulated_video(self) {
        let (Some(model), has_screen) =
            (AlignState::get().model.get_untracked(), self.has_screen.get_untracked())
        else {
            return;
        };
        self.runner.start(async move |job| {
            let video = job
                .run(CreateDepthVideo {
                    aligner: model.aligner.clone(),
                    has_occluder: has_screen,
                    seed: 0,
                })
                .await?;
            let create_frame =
                |index| (format!("frame {index}"), FrameSource::Simulated(video.clone(), index));
            self.track_frames(
                job,
                model,
                (0..DepthVideo::PERIOD_FRAME_COUNT).map(create_frame).collect(),
            )
            .await
        });
    }

    pub fn track_files(self, mut files: Vec<InputFile>) {
        let Some(model) = AlignState::get().model.get_untracked() else { return };
        files.retain(|input| !is_system_file(&input.file.name()));
        // Sorting by name length first puts frame 9 before frame 10.
        files.sort_by_key(|input| (input.file.name().len(), input.file.name()));
        let frames = files
            .into_iter()
            .map(|input| (input.file.name(), FrameSource::File(FileHandle(input.file))))
            .collect();
        self.runner.start(async move |job| self.track_frames(job, model, frames).await);
    }

    async fn track_frames(
        self,
        job: &Job,
        model: Arc<PreparedModel>,
        frames: Vec<(String, FrameSource)>,
    ) -> Result<(), JobError> {
        const FRAME_INTERVAL_SECONDS: f64 = 1.0 / 30.0;
        let (mut tracker, mut result) = (Tracker::new(model.aligner.clone()), Ok(()));
        self.frame_count.set(frames.len());
        self.records.set(Vec::new());
        for (name, frame) in frames {
            let (timer_sender, frame_timer) = oneshot::channel();
            run_after_delay(FRAME_INTERVAL_SECONDS, move || _ = timer_sender.send(()));
            let tracked = match tracker.track_frame(job, frame).await {
                // Skip an unreadable frame, and report the first such error at the end.
                Err(JobError::Input(cause)) => {
                    result = result.and(Err(JobError::Input(format!("{cause}; it was skipped"))));
                    self.frame_count.update(|frame_count| *frame_count -= 1);
                    continue;
                }
                other => other?,
            };
            let json_line = format!("{}\n", tracked.to_json(&name));
            if self.records.with_untracked(Vec::is_empty) {
                let video_framing = Framing {
                    eye_direction: [0.5, -1.0, 0.75].into(),
                    ..Framing::from_sphere(Vec3::z(), 4.2)
                };
                self.framing.set(Some(if tracked.image.is_empty() {
                    Framing::from_points(&tracked.points)
                } else {
                    video_framing
                }));
            }
            let (tracking, scene_from_model, seconds) =
                (tracked.status, tracked.result.scene_from_model, tracked.result.seconds);
            let pose = (tracking != TrackingStatus::Lost).then(|| {
                model.summary.normalization.normalize_pose(&scene_from_model, tracked.origin)
            });
            let image = tracked.image.into_iter().map(to_opaque_rgba).collect();
            self.latest_frame.set(Some(Arc::new(DisplayedFrame {
                model: model.clone(),
                points: Arc::new(tracked.points),
                pose,
                image,
            })));
            self.records.update(|records| {
                records.push(FrameRecord {
                    json_line,
                    tracking,
                    seconds,
                    display_time: get_time_seconds(),
                })
            });
            _ = frame_timer.await;
        }
        result
    }
}

#[component]
pub fn TrackingView() -> impl IntoView {
    let (tracking_state, canvas) = (TrackingPanelState::get(), NodeRef::<html::Canvas>::new());
    // On unmount, cancel only the simulated video, whose frames have images. Tracking of the user's
    // frames continues in the background.
    on_cleanup(move || {
        if tracking_state.latest_frame.get_untracked().is_some_and(|frame| !frame.image.is_empty())
        {
            tracking_state.runner.cancel();
        }
    });
    let layers = Signal::derive(move || {
        let Some(frame) = tracking_state.latest_frame.get() else { return Vec::new() };
        let model = frame.pose.map(|pose| {
            create_model_layer(frame.model.points.clone(), 0.02, Tracker::OVERLAY_COLOR, &pose)
        });
        [Layer::from_points(frame.points.clone(), 0.04, SCENE_COLOR)]
            .into_iter()
            .chain(model)
            .collect()
    });
    Effect::new(move |_| {
        let (frame, context) =
            (tracking_state.latest_frame.get()?, canvas.get()?.get_context("2d").ok()??);
        let image = ImageData::new_with_u8_clamped_array(
            Clamped(frame.image.as_flattened()),
            DepthCamera::WIDTH as u32,
        )
        .ok()?;
        context.unchecked_into::<CanvasRenderingContext2d>().put_image_data(&image, 0.0, 0.0).ok()
    });
    let has_no_image =
        move || tracking_state.latest_frame.get().is_none_or(|frame| frame.image.is_empty());
    view! {
        <Viewer label="The latest frame in 3D, with the model where it was found." layers framing=tracking_state.framing>
            <Show when=move || tracking_state.latest_frame.with(Option::is_none)>
                <div class="viewer-message"><p>"Play the simulated video, or drop a sequence of frames."</p></div>
            </Show>
            <figure class="align-camera" hidden=has_no_image>
                <canvas node_ref=canvas width=DepthCamera::WIDTH height=DepthCamera::HEIGHT role="img" aria-label="The camera's image, with the model painted on it" />
                <figcaption class="note">"What the camera sees"</figcaption>
            </figure>
        </Viewer>
    }
}

#[component]
pub fn TrackingControls() -> impl IntoView {
    let (align, tracking_state) = (AlignState::get(), TrackingPanelState::get());
    let toggle_video = move |_| {
        if tracking_state.runner.is_busy() {
            tracking_state.runner.cancel()
        } else {
            tracking_state.track_simulated_video()
        }
    };
    // One bar for each run of consecutive frames with the same tracking status.
    let timeline = move || {
        tracking_state.records.with(|records| {
        let render_bar = |run: &[FrameRecord]| view! { <span class=run[0].tracking.title() style:width=format!("{}%", 100.0 * run.len() as f64 / tracking_state.frame_count.get() as f64) /> };
        records.chunk_by(|a, b| a.tracking == b.tracking).map(render_bar).collect_view()
    })
    };
    let download_poses = move |_| {
        let lines: String =
            tracking_state.records.read().iter().map(|record| &*record.json_line).collect();
        download_bytes("poses.jsonl", lines.as_bytes());
    };
    view! {
        <section class="stack">
            <h1>"Follow it as it moves"</h1>
            <p class="note">"Each frame starts from the last pose. When the model is lost, the whole frame is searched until it turns up."</p>
            <div class="row">
                <button class="primary" disabled=move || align.model.with(Option::is_none) on:click=toggle_video>{move || if tracking_state.runner.is_busy() { "Stop" } else { "Play a simulated video" }}</button>
                <FileButton label="Open frames" multiple=true on_files=Callback::new(move |files| tracking_state.track_files(files)) />
            </div>
            <Checkbox label="Hide it behind a screen on the way" value=tracking_state.has_screen on_change=move |is_checked: bool| tracking_state.has_screen.set(is_checked) />
            <JobStatus runner=tracking_state.runner hidden=true />
        </section>
        <section class="stack" hidden=move || tracking_state.records.with(Vec::is_empty)>
            <div class="align-timeline" aria-hidden="true">{timeline}</div>
            {move || view! { <PropertyList rows=tracking_state.records.with(|records| build_summary_rows(records, tracking_state.frame_count.get())) /> }}
            <div><button on:click=download_poses>"Download poses"</button></div>
        </section>
    }
}

fn build_summary_rows(records: &[FrameRecord], frame_count: usize) -> Vec<(String, String)> {
    let Some(last) = records.last() else { return Vec::new() };
    let filter_records =
        |tracking| records.iter().filter(move |record| record.tracking == tracking);
    let median_step_seconds = f64::from(compute_quantile(
        &mut filter_records(TrackingStatus::Followed)
            .map(|record| record.seconds as f32)
            .collect::<Vec<_>>(),
        0.5,
    ));
    let recent = &records[records.len().saturating_sub(FRAME_RATE_WINDOW)..];
    let frames_per_second =
        (recent.len() - 1) as f64 / (last.display_time - recent[0].display_time).max(1e-3);
    let recovery_count = filter_records(TrackingStatus::Acquired).count().saturating_sub(1);
    let rows = [
        ("frame", format!("{} of {frame_count}", records.len())),
        ("state", capitalize(last.tracking.title())),
        ("frames per second", format!("{frames_per_second:.0} shown")),
        (
            "tracking step",
            if median_step_seconds > 0.0 {
                format!(
                    "{}, or {} a second",
                    format_milliseconds(median_step_seconds),
                    format_count(median_step_seconds.recip() as u64)
                )
            } else {
                "none yet".into()
            },
        ),
        ("frames lost", filter_records(TrackingStatus::Lost).count().to_string()),
        ("recoveries", recovery_count.to_string()),
    ];
    rows.map(|(name, value)| (name.into(), value)).into()
}
