//! Tracking through a simulated depth video.

use futures::executor::block_on;
use surflet::register::TrackingStatus;
use surflet::runtime::{Task, ThreadPool};
use surflet::workflows::align::{CreateDepthVideo, FrameSource, Tracker};

use crate::{ALIGNER, DUCK, DUCK_LENGTH, compute_max_error};

#[test]
fn tracking_reacquires_the_model_after_occlusion() {
    let (pool, mut tracker) = (ThreadPool::new(Some(1)), Tracker::new(ALIGNER.clone()));
    let video =
        CreateDepthVideo { aligner: ALIGNER.clone(), has_occluder: true, seed: 0 }.run().unwrap();
    let mut statuses = Vec::new();
    // The occluder hides the model around frame 75.
    for frame_index in (0..30).chain([75, 130, 131]) {
        let tracked = block_on(
            tracker.track_frame(&pool, FrameSource::Simulated(video.clone(), frame_index)),
        )
        .unwrap();
        let error = compute_max_error(
            &DUCK,
            &tracked.result.scene_from_model,
            &tracked.true_scene_from_model.unwrap(),
        );
        assert!(
            tracked.status == TrackingStatus::Lost || error < 0.02 * DUCK_LENGTH,
            "frame {frame_index}"
        );
        assert!((tracked.result.scene_from_model.rotation.norm() - 1.0).abs() < 1e-12);
        statuses.push(tracked.status);
    }
    statuses.dedup();
    use TrackingStatus::{Acquired, Followed, Lost};
    assert_eq!(statuses, [Acquired, Followed, Lost, Acquired, Followed]);
}

#[test]
fn tracking_follows_abrupt_motion_reversals() {
    let (pool, mut tracker) = (ThreadPool::new(Some(1)), Tracker::new(ALIGNER.clone()));
    let video =
        CreateDepthVideo { aligner: ALIGNER.clone(), has_occluder: false, seed: 1 }.run().unwrap();
    for (step_index, frame_index) in
        [40, 41, 40, 41, 42, 41, 41, 40, 39, 40].into_iter().enumerate()
    {
        let tracked = block_on(
            tracker.track_frame(&pool, FrameSource::Simulated(video.clone(), frame_index)),
        )
        .unwrap();
        assert_eq!(tracked.status == TrackingStatus::Followed, step_index > 0, "step {step_index}");
        assert!(
            compute_max_error(
                &DUCK,
                &tracked.result.scene_from_model,
                &tracked.true_scene_from_model.unwrap()
            ) < 0.02 * DUCK_LENGTH
        );
    }
}
