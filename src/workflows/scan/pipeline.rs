//! The whole scan workflow as one call.

use super::{OpenScan, ScanAnalysis, ScanSource, SegmentationResult};
use crate::runtime::{JobError, Pool};
use crate::workflows::train::ModelChoice;

/// Reads `source`, classifies it with the built-in model, and measures its faces. The analysis
/// serves later edits and exports.
pub async fn analyze_scan(
    pool: &impl Pool,
    source: ScanSource,
) -> Result<(ScanAnalysis, SegmentationResult), JobError> {
    let (scan, _preview) = pool.run(OpenScan { source, max_preview_size: 0, crop: None }).await?;
    let analysis = ScanAnalysis::new(pool, scan, ModelChoice::Shipped, drop).await?;
    let result = analysis.find_faces(pool).await?;
    Ok((analysis, result))
}
