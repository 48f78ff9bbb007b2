//! `surflet track`

use std::path::{Path, PathBuf};

use super::model::RegistrationModelArgs;
use super::report;
use crate::options::CommonOptions;
use crate::output::{self, print_line};
use crate::output_file::write_file;
use crate::output_paths::{check_outputs, plan_outputs};
use anyhow::{Context, Result, ensure};
use surflet::geometry::to_f64;
use surflet::io::encode_points_ply;
use surflet::runtime::{FileHandle, Pool};
use surflet::workflows::align::{CreateDepthVideo, FrameSource, TrackedFrame, Tracker};

#[derive(clap::Args)]
pub struct TrackArgs {
    #[command(flatten)]
    model: RegistrationModelArgs,
    /// Clouds, in acquisition order
    #[arg(value_name = "FRAME", required_unless_present = "simulate", conflicts_with = "simulate")]
    frames: Vec<PathBuf>,
    /// Track through this many frames of a simulated depth video instead
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    simulate: Option<u16>,
    /// Let the simulated model pass behind a screen
    #[arg(long, conflicts_with = "frames")]
    screen: bool,
    /// Write the simulated frames into this directory
    #[arg(long, value_name = "DIR", conflicts_with = "frames")]
    save_frames: Option<PathBuf>,
    #[command(flatten)]
    common: CommonOptions,
}

impl TrackArgs {
    pub async fn run(self) -> Result<()> {
        if let Some(directory) = &self.save_frames {
            std::fs::create_dir_all(directory).with_context(|| directory.display().to_string())?;
            let paths = (0..self.simulate.unwrap_or(0).into())
                .map(|index| directory.join(format_frame_name(index)));
            check_outputs([&self.model.path], plan_outputs(paths, &["ply"]))?;
        }
        let pool = self.common.create_pool();
        let (aligner, summary) = self.model.load_aligner(&pool, true).await?;
        let to_file_frame = |path: &PathBuf| {
            (path.display().to_string(), FrameSource::File(FileHandle(path.clone())))
        };
        let mut frames: Vec<_> = self.frames.iter().map(to_file_frame).collect();
        if let Some(count) = self.simulate {
            let video = pool
                .run(CreateDepthVideo {
                    aligner: aligner.clone(),
                    has_occluder: self.screen,
                    seed: self.model.seed,
                })
                .await?;
            let create_simulated_frame =
                |index| (format_frame_name(index), FrameSource::Simulated(video.clone(), index));
            frames.extend((0..count.into()).map(create_simulated_frame));
        }
        let (mut tracker, total, mut failure_count) = (Tracker::new(aligner), frames.len(), 0);
        for (name, frame) in frames {
            // After a failed frame, continue with the remaining frames.
            let step_result = tracker.track_frame(&pool, frame).await;
            let Ok(tracked) = step_result.map_err(|error| output::print_error(&error.into()))
            else {
                failure_count += 1;
                continue;
            };
            if let Some(directory) = &self.save_frames {
                save_frame(directory, &name, &tracked, summary.normalization.scale)?;
            }
            if self.common.json {
                print_line(tracked.to_json(&name));
            } else {
                print_line(report::format_summary(&name, tracked.status.title(), &tracked.result));
            }
        }
        ensure!(failure_count == 0, "{failure_count} of {total} frames failed");
        Ok(())
    }
}

fn format_frame_name(index: usize) -> String {
    format!("frame-{index:05}.ply")
}

fn save_frame(directory: &Path, name: &str, tracked: &TrackedFrame, unit: f64) -> Result<()> {
    let points = tracked.points.iter().map(|&point| (tracked.origin + to_f64(point) * unit, []));
    write_file(&directory.join(name), &encode_points_ply([], points))
}
