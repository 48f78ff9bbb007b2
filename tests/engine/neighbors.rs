use surflet::geometry::{
    Mat3, Point, Vec3, compute_distance_squared, compute_eigenvalues, compute_smallest_eigenpair,
    extract_isosurface, find_least_variance_direction, sample_rotation_matrix, to_f64,
};
use surflet::spatial::{BucketTree, KnnGraph, NEIGHBOR_COUNT};
use surflet::util::random::{RandomSampling, create_stream};

#[test]
fn knn_graph_matches_brute_force() {
    for seed in 0..12 {
        let rng = &mut create_stream(seed, "cloud", 0);
        let point_count = [1, 2, 13, 14, 700, 1500][seed as usize % 6];
        // Planar, with steeply decreasing density, and quantized to a lattice for odd seeds.
        let quantize_value =
            |value: f64| if seed % 2 == 1 { (value * 64.0).round() / 64.0 } else { value } as f32;
        let mut points: Vec<Point> = (0..point_count)
            .map(|_| {
                [rng.sample_log_uniform(0.01, 9.0), rng.sample_normal(1.0), 0.0].map(quantize_value)
            })
            .collect();
        BucketTree::sort_into_buckets(&mut points, |point| *point);
        let graph = KnnGraph::from_points(&points);
        for (index, &point) in (0..).zip(&points) {
            let mut sorted_distances: Vec<f32> =
                points.iter().map(|&other| compute_distance_squared(point, other)).collect();
            sorted_distances.sort_by(f32::total_cmp);
            for (rank, expected) in sorted_distances[1..].iter().take(NEIGHBOR_COUNT).enumerate() {
                let actual = compute_distance_squared(
                    point,
                    points[graph.get_neighbors(index)[rank] as usize],
                );
                assert!(
                    (actual - expected).abs() <= 1e-5 * expected,
                    "seed {seed}, point {index}, rank {rank}"
                );
            }
        }
    }
}

#[test]
fn eigen_solvers_recover_known_eigenpairs() {
    let rng = &mut create_stream(0, "scatter", 0);
    for _ in 0..200 {
        let (axes, scale) = (sample_rotation_matrix(rng), rng.sample_log_uniform(1e-12, 1e12));
        let middle_variance = rng.sample_log_uniform(1e-4, 1.0);
        let variances =
            Vec3::new(1.0, middle_variance, middle_variance * rng.sample_uniform(0.0, 0.7)) * scale;
        let matrix = axes * Mat3::from_diagonal(&variances) * axes.transpose();
        let (smallest, eigenvector) = compute_smallest_eigenpair(&matrix);
        assert!(
            find_least_variance_direction(matrix).cross(&axes.column(2)).norm() < 1e-6,
            "variances = {variances:?}"
        );
        assert!(eigenvector.cross(&axes.column(2)).norm() < 1e-4, "variances = {variances:?}");
        assert!((smallest - variances.z).abs() < 1e-8 * variances.y, "variances = {variances:?}");
        assert!((Vec3::from(compute_eigenvalues(&matrix)) - variances.zyx()).norm() < 1e-7 * scale);
    }
}

#[test]
fn marching_cubes_encloses_the_volume_of_a_ball() {
    const RESOLUTION: usize = 24;
    let evaluate_field = |i: usize| {
        8.0 - compute_distance_squared(
            [i % RESOLUTION, i / RESOLUTION % RESOLUTION, i / RESOLUTION / RESOLUTION]
                .map(|coordinate| coordinate as f32),
            [11.3; 3],
        )
        .sqrt()
    };
    let vertices = extract_isosurface(
        &(0..RESOLUTION.pow(3)).map(evaluate_field).collect::<Vec<_>>(),
        RESOLUTION,
    );
    // The divergence theorem gives the volume only for a closed, consistently oriented surface.
    let volume: f64 = vertices
        .as_chunks()
        .0
        .iter()
        .map(|[a, b, c]| to_f64(*a).dot(&to_f64(*b).cross(&to_f64(*c))) / 6.0)
        .sum();
    assert!(
        (volume.abs() / (4.0 / 3.0 * std::f64::consts::PI * 512.0) - 1.0).abs() < 0.02,
        "volume = {volume}"
    );
}
