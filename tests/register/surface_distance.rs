//! Surface distances, compared with the closed forms for a box and a sphere.

use surflet::geometry::{Point, Vec3, sample_unit_vector, to_f32};
use surflet::spatial::SurfaceDistanceQuery;
use surflet::util::random::{RandomSampling, create_stream};

/// The box is so thin that a point's nearest triangle samples lie on both of its large faces.
const HALF_EXTENTS: Vec3 = Vec3::new(1.0, 0.6, 0.004);

fn compute_box_distance(point: Vec3) -> f64 {
    let excess = point.abs() - HALF_EXTENTS;
    excess.sup(&Vec3::zeros()).norm() + excess.max().min(0.0)
}

fn build_box_triangles() -> Vec<[Point; 3]> {
    let triangulate_face = |(axis, sign): (usize, f64)| {
        let [normal, u, v] = [0, 1, 2].map(|next| Vec3::ith((axis + next) % 3, 1.0));
        let compute_corner = |[a, b]: [f64; 2]| {
            (normal * sign + u * a + v * (b * sign)).component_mul(&HALF_EXTENTS)
        };
        [[[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0]], [[-1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]]]
            .map(|triangle| triangle.map(compute_corner).map(to_f32))
    };
    (0..3).flat_map(|axis| [(axis, -1.0), (axis, 1.0)]).flat_map(triangulate_face).collect()
}

#[test]
fn distances_from_a_mesh_are_exact_and_signed() {
    let (query, rng) = (
        SurfaceDistanceQuery::from_triangles(build_box_triangles()),
        &mut create_stream(0, "ruler", 0),
    );
    for _ in 0..3000 {
        let sigma = rng.sample_log_uniform(1e-3, 0.1);
        let point = HALF_EXTENTS
            .map(|half| half * rng.sample_uniform(-1.0, 1.0) + rng.sample_normal(sigma));
        let (actual, expected) =
            (f64::from(query.compute_distance(to_f32(point))), compute_box_distance(point));
        assert!(
            (actual - expected).abs() < 5e-4,
            "actual = {actual}, expected = {expected}, point = {point:?}"
        );
    }
}

#[test]
fn cloud_distance_error_is_far_below_point_spacing() {
    let rng = &mut create_stream(1, "ruler", 0);
    let query = SurfaceDistanceQuery::from_points(
        (0..20_000).map(|_| to_f32(sample_unit_vector(rng))).collect(),
    );
    let errors = (0..1000).map(|_| {
        let height = rng.sample_uniform(-0.02, 0.02);
        (f64::from(query.compute_distance(to_f32(sample_unit_vector(rng) * (1.0 + height))))
            - height.abs())
        .abs()
    });
    // The points are 0.025 apart.
    assert!(errors.sum::<f64>() / 1000.0 < 2e-4);
}
