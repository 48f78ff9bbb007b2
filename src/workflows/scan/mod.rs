//! The scan workflow: a file to classified points and measured faces. `docs/architecture.md` has the
//! order of its tasks.

mod classify;
mod explain;
mod export;
mod labeled_ply;
mod labeling;
mod measure;
mod mesh_parts;
mod open;
mod patches;
mod pipeline;
mod segment;

pub use classify::{PointPredictions, ScanAnalysis};
pub use explain::{ExplainPrediction, Explanation};
pub use export::{Tessellate, WriteSurfaces};
pub use labeling::Labeling;
pub use measure::{PreviewLabels, SegmentationResult};
pub use open::{LoadedScan, OpenScan, ScanSource};
pub use patches::ExtractPatches;
pub use pipeline::analyze_scan;

super::registry::tasks![
    OpenScan,
    classify::IndexSubsample,
    classify::ClassifyBatch,
    classify::PropagatePredictions,
    segment::SegmentTile,
    segment::JoinTiles,
    segment::ApplyEdit,
    measure::AccumulateEquations,
    measure::RefitFaces,
    measure::AccumulateResiduals,
    measure::BuildModel,
    ExtractPatches,
    ExplainPrediction,
    Tessellate,
    labeled_ply::OrderLabels,
    labeled_ply::WriteRows,
    labeled_ply::WriteTriangles,
    WriteSurfaces,
];
