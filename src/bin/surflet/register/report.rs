//! The one-line text summary of an alignment.

use surflet::util::format::format_significant;
use surflet::workflows::align::AlignmentResult;

pub fn format_summary(scene_name: &str, status: &str, result: &AlignmentResult) -> String {
    let (overlap, rms) =
        (100.0 * result.alignment.metrics.overlap, format_significant(result.rms, 3));
    format!(
        "{scene_name}: {status}; overlap {overlap:.0}%, rms {rms}, {} ms",
        format_significant(1e3 * result.seconds, 2)
    )
}
