//! Clouds with known answers, and the whole pipeline as one call.

use std::f64::consts::TAU;

use futures::executor::block_on;
use surflet::geometry::Vec3;
use surflet::runtime::{FileHandle, ThreadPool};
use surflet::util::random::{RandomSampling, Rng};
use surflet::workflows::scan::{ScanAnalysis, ScanSource, SegmentationResult, analyze_scan};
use tempfile::NamedTempFile;

pub fn write_temporary_ply(positions: &[Vec3]) -> NamedTempFile {
    let properties = "property double x\nproperty double y\nproperty double z";
    let header = format!(
        "ply\nformat binary_little_endian 1.0\nelement vertex {}\n{properties}\nend_header\n",
        positions.len()
    );
    let file = NamedTempFile::with_suffix(".ply").unwrap();
    let body = positions.iter().flatten().flat_map(|value| value.to_le_bytes());
    std::fs::write(&file, header.bytes().chain(body).collect::<Vec<_>>()).unwrap();
    file
}

pub fn analyze_file(pool: &ThreadPool, file: &NamedTempFile) -> (ScanAnalysis, SegmentationResult) {
    block_on(analyze_scan(pool, ScanSource::File(FileHandle(file.path().into())))).unwrap()
}

pub fn analyze_positions(positions: &[Vec3]) -> (ScanAnalysis, SegmentationResult) {
    analyze_file(&ThreadPool::new(Some(1)), &write_temporary_ply(positions))
}

/// Each row's face, as the labelled PLY gives it for a file from [`write_temporary_ply`].
pub fn read_face_labels(analysis: &ScanAnalysis, result: &SegmentationResult) -> Vec<Option<u32>> {
    const ROW_SIZE: usize = 32;
    const SEGMENT_OFFSET: usize = 25;
    let mut bytes = Vec::new();
    let write = |part: &[u8]| {
        bytes.extend_from_slice(part);
        Ok(())
    };
    block_on(analysis.write_ply(&ThreadPool::new(Some(1)), result, false, write)).unwrap();
    let body = &bytes[bytes.len() - ROW_SIZE * analysis.scan.summary.point_count as usize..];
    let read_label = |row: &[u8]| i32::from_le_bytes(*row[SEGMENT_OFFSET..].first_chunk().unwrap());
    body.chunks(ROW_SIZE).map(|row| read_label(row).try_into().ok()).collect()
}

/// Random points on the surface that a profile of (radius, height) corners sweeps about z.
pub fn sample_revolved_profile(
    profile: &[[f64; 2]],
    density: f64,
    noise: f64,
    rng: &mut Rng,
) -> Vec<Vec3> {
    let mut positions = Vec::new();
    for &[[r0, z0], [r1, z1]] in profile.array_windows() {
        let max_radius = r0.max(r1);
        for _ in 0..(TAU * max_radius * (r1 - r0).hypot(z1 - z0) * density) as usize {
            let (fraction, angle) = (rng.sample_uniform(0.0, 1.0), rng.sample_uniform(0.0, TAU));
            let radius = r0 + (r1 - r0) * fraction;
            if rng.sample_bernoulli(radius / max_radius) {
                let error = Vec3::from_fn(|_, _| rng.sample_normal(noise));
                positions.push(
                    Vec3::new(
                        radius * angle.cos(),
                        radius * angle.sin(),
                        z0 + (z1 - z0) * fraction,
                    ) + error,
                );
            }
        }
    }
    positions
}

/// A bushing: a bore of diameter 20 and depth 35, a wall of diameter 50, two ends and a 45° chamfer.
pub const BUSHING_PROFILE: [[f64; 2]; 6] =
    [[10.0, 0.0], [25.0, 0.0], [25.0, 29.0], [19.0, 35.0], [10.0, 35.0], [10.0, 0.0]];

#[track_caller]
pub fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!(
        (actual - expected).abs() <= tolerance,
        "actual = {actual}, expected = {expected}, tolerance = {tolerance}"
    );
}
