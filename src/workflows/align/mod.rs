//! Aligning a model with scenes.
//!
//! ```text
//! OpenModel ─ train… ─┬─ OpenScene ─ AlignScene ─ MeasureDeviations, WriteAlignedScene
//!                     ├─ RunTrial…     (the sweeps)
//!                     └─ TrackFrame…
//! ```

pub mod chart;
mod deviation;
mod lesson;
mod model;
mod scene;
mod sweep;
mod track;
mod train;

pub use deviation::{DeviationExtremum, Deviations, MeasureDeviations};
pub use lesson::{ComputeLessonPaths, TrainLesson};
pub use model::{DescribeModel, ModelSource, ModelSummary, WriteMaps};
pub use scene::{
    AlignScene, AlignmentInput, AlignmentResult, LoadedScene, OpenScene, PoseAccuracy,
    SampleScenePreview, ScenePreview, SceneSource, WriteAlignedScene,
};
pub use sweep::{Experiment, MethodCurve, SweepCurves, SweepReport};
pub use track::{CreateDepthVideo, FrameSource, TrackedFrame, Tracker};
pub use train::train_maps;

super::registry::tasks![
    model::OpenModel,
    train::SelectLandmarks,
    train::GenerateTrainingScenes,
    train::AdvanceBatch,
    train::SolveMap,
    train::BuildAligner,
    DescribeModel,
    WriteMaps,
    OpenScene,
    AlignScene,
    SampleScenePreview,
    MeasureDeviations,
    WriteAlignedScene,
    sweep::RunTrial,
    CreateDepthVideo,
    track::TrackFrame,
    TrainLesson,
    ComputeLessonPaths,
];
