use surflet::fit::{FitResult, Surfel, SurfelSample};
use surflet::geometry::{Shape, Vec3, sample_gaussian_offset, sample_rotation_matrix, to_f32};
use surflet::util::random::create_stream;

use crate::support::assert_near;

#[test]
fn fit_recovers_every_primitive_in_random_poses() {
    let (point, axis) = (Vec3::zeros(), Vec3::z());
    let shapes = [
        Shape::Plane { point, axis },
        Shape::Cylinder { point, axis, radius: 0.7 },
        Shape::Cone { point, axis, half_angle_deg: 31.0 },
        Shape::Sphere { point, radius: 1.3 },
        Shape::Ellipsoid { point, axes: [Vec3::x(), Vec3::y(), Vec3::z()], radii: [1.5, 1.1, 0.8] },
        Shape::Torus { point, axis, radii: [1.2, 0.45] },
    ];
    for (seed, canonical) in (0..8).flat_map(|seed| shapes.map(|shape| (seed, shape))) {
        let rng = &mut create_stream(seed, "fit", 0);
        let (rotation, translation) =
            (sample_rotation_matrix(rng), sample_gaussian_offset(rng, 1.0));
        let shape = canonical.apply_similarity(
            |position| rotation * position + translation,
            |direction| rotation * direction,
            1.0,
        );
        let project_on_shape = |position: Vec3| {
            (0..30).fold(position, |position, _| {
                position - shape.compute_normal(position) * shape.compute_distance(position)
            })
        };
        let positions: Vec<Vec3> = (0..300)
            .map(|_| {
                project_on_shape(
                    rotation * (Vec3::new(1.0, 0.2, 1.0) + sample_gaussian_offset(rng, 0.4))
                        + translation,
                )
            })
            .collect();
        let build_noisy_surfel = |(&position, sign): (&Vec3, &f64)| {
            let normal = (shape.compute_normal(position) * *sign
                + sample_gaussian_offset(rng, 0.02))
            .normalize();
            Surfel { position: to_f32(position), normal: to_f32(normal), hash: 0 }
        };
        let surfels: Vec<Surfel> =
            positions.iter().zip([1.0, -1.0].iter().cycle()).map(build_noisy_surfel).collect();
        let sample = SurfelSample::new(&surfels);
        let fits = sample
            .estimate_surfaces(shape.get_primitive_type())
            .into_iter()
            .map(|initial| sample.points.fit(initial, 30));
        let fitted = fits.reduce(FitResult::select_better).unwrap().surface.to_shape().unwrap();
        assert!(
            positions.iter().all(|&position| fitted.compute_distance(position).abs() < 1e-5),
            "actual = {fitted:?}, expected = {shape:?}"
        );
        fitted
            .get_size_parameters()
            .into_iter()
            .zip(shape.get_size_parameters())
            .for_each(|(actual, expected)| assert_near(actual, expected, 2e-4 * expected));
    }
}
