use std::f64::consts::TAU;

use futures::executor::block_on;
use rand::seq::SliceRandom;
use surflet::geometry::{
    PrimitiveType, Shape, Vec3, sample_gaussian_offset, sample_rotation_matrix, sample_unit_vector,
};
use surflet::measure::{Diagnostic, Face, Relation, Side};
use surflet::runtime::{Pool, ThreadPool};
use surflet::simulate::scanner::SampleScene;
use surflet::util::random::create_stream;

use crate::support::{
    BUSHING_PROFILE, analyze_file, analyze_positions, assert_near, sample_revolved_profile,
    write_temporary_ply,
};

pub fn find_cylinder(faces: &[Face], expected: f64) -> &Face {
    faces.iter().find(|face| matches!(face.shape, Shape::Cylinder { radius, .. } if (radius / expected - 1.0).abs() < 0.02)).unwrap()
}

pub fn filter_by_type(faces: &[Face], kind: PrimitiveType) -> Vec<&Face> {
    faces.iter().filter(|face| face.shape.get_primitive_type() == kind).collect()
}

#[test]
fn bushing_is_measured_at_any_noise_and_across_tiles() {
    for (density, noise) in [(1.0, 0.0), (3.0, 0.02), (3.0, 0.2), (30.0, 0.02)] {
        let faces = analyze_positions(&sample_revolved_profile(
            &BUSHING_PROFILE,
            density,
            noise,
            &mut create_stream(1, "bush", 0),
        ))
        .1
        .faces;
        assert_eq!(faces.len(), 5, "noise {noise}");
        let (bore, wall, ends) = (
            find_cylinder(&faces, 10.0),
            find_cylinder(&faces, 25.0),
            filter_by_type(&faces, PrimitiveType::Plane),
        );
        assert_eq!((bore.side, wall.side), (Some(Side::Hole), Some(Side::Boss)));
        assert_near(bore.shape.get_size_parameters()[0], 10.0, 1e-4 + 0.06 * noise);
        // The outermost points are within about one spacing of each end.
        assert_near(bore.extent.length.unwrap(), 35.0, 2.0 / density.sqrt());
        assert_near(bore.rms, noise, 1e-4 + 0.05 * noise);
        assert_near(
            filter_by_type(&faces, PrimitiveType::Cone)[0].shape.get_size_parameters()[0],
            45.0,
            1e-3 + 3.0 * noise,
        );
        assert!(
            ends.iter().all(|end| end.shape.get_axis().unwrap().z * (end.centre.z - 17.0) > 0.0),
            "normals point out of the material"
        );

        for end in &ends {
            let (point, normal) = (end.shape.get_point(), end.shape.get_axis().unwrap());
            assert_near(point.z, if point.z > 17.0 { 35.0 } else { 0.0 }, 1e-4 + 0.1 * noise);
            assert_near(normal.xy().norm(), 0.0, 1e-5 + 0.01 * noise);
        }
        let end_relation = Relation::from_faces(ends[0], ends[1]);
        assert_near(end_relation.distance, 35.0, 1e-4 + 0.1 * noise);
        assert!(
            end_relation.is_parallel
                && !end_relation.is_coplanar
                && Relation::from_faces(bore, wall).is_coaxial
                && Relation::from_faces(bore, ends[0]).is_perpendicular
        );
    }
}

#[test]
fn radius_intervals_have_95_percent_coverage() {
    let covered = (0..100).filter(|&seed| {
        let faces = analyze_positions(&sample_revolved_profile(
            &[[10.0, 0.0], [10.0, 20.0]],
            1.5,
            0.05,
            &mut create_stream(seed, "tube", 0),
        ))
        .1
        .faces;
        let tube = find_cylinder(&faces, 10.0);
        (tube.shape.get_size_parameters()[0] - 10.0).abs() <= tube.uncertainty.radius.unwrap()
    });
    assert!((89..=99).contains(&covered.count()));
}

/// Whether two shapes of one type have the same plane, axis or centre, to `max_offset` and 0.5°.
fn has_same_position(expected: &Shape, actual: &Shape, max_offset: f64) -> bool {
    let offset = actual.get_point() - expected.get_point();
    let distance = match (expected, expected.get_axis()) {
        (Shape::Plane { .. }, Some(normal)) => offset.dot(&normal).abs(),
        (Shape::Cylinder { .. } | Shape::Cone { .. }, Some(axis)) => offset.cross(&axis).norm(),
        _ => offset.norm(),
    };
    let axes = expected
        .get_axis()
        .zip(actual.get_axis())
        .filter(|_| !matches!(expected, Shape::Ellipsoid { .. }));
    distance < max_offset && axes.is_none_or(|(a, b)| a.cross(&b).norm() < 0.5_f64.to_radians())
}

#[test]
fn sample_scene_faces_match_ground_truth() {
    for sample in SampleScene::ALL {
        let (scene, hits) = (sample.build_scene(), sample.simulate_scan(0));
        let result = analyze_positions(&hits.iter().map(|hit| hit.position).collect::<Vec<_>>()).1;
        for kind in PrimitiveType::ALL {
            let expected = hits
                .iter()
                .filter(|hit| scene.surfaces[hit.surface_index].shape.get_primitive_type() == kind)
                .count() as f64;
            assert_near(
                result.count_classes()[kind as usize] as f64,
                expected,
                0.012 * hits.len() as f64,
            );
        }
        let radius =
            hits.iter().map(|hit| (hit.position - hits[0].position).norm()).fold(0.0, f64::max);
        let max_offset = 1e-3 * radius;
        for face in result.faces.iter().filter(|face| face.point_count > 1500) {
            let is_match = |shape: &Shape| {
                let mut size_pairs =
                    shape.get_size_parameters().into_iter().zip(face.shape.get_size_parameters());
                shape.get_primitive_type() == face.shape.get_primitive_type()
                    && size_pairs.all(|(expected, actual)| (actual / expected - 1.0).abs() < 0.02)
                    && has_same_position(shape, &face.shape, max_offset)
            };
            assert!(
                scene.surfaces.iter().any(|piece| is_match(&piece.shape)),
                "{sample:?}: {face:?}"
            );
        }
    }
}

#[test]
fn faces_are_invariant_to_unit_pose_order_precision_and_worker_count() {
    // The second density needs four tiles.
    for density in [3.0, 15.0] {
        let rng = &mut create_stream(2, "bush", 0);
        let positions = sample_revolved_profile(&BUSHING_PROFILE, density, 0.05, rng);
        let (file, expected) =
            (write_temporary_ply(&positions), analyze_positions(&positions).1.faces);
        assert_eq!(analyze_file(&ThreadPool::new(Some(3)), &file).1.faces, expected);
        for (scale, distance, is_single) in
            [(1e-3, 0.0, false), (1.0, 1e6, false), (1e4, 1e3, false), (1.0, 100.0, true)]
        {
            let (rotation, translation) =
                (sample_rotation_matrix(rng), sample_unit_vector(rng) * distance);
            let round = |value: f64| if is_single { f64::from(value as f32) } else { value };
            let mut transformed: Vec<Vec3> = positions
                .iter()
                .map(|position| (rotation * position * scale + translation).map(round))
                .collect();
            transformed.shuffle(rng);
            let actual = analyze_positions(&transformed).1.faces;
            assert_eq!(actual.len(), expected.len());
            for (actual, expected) in actual.iter().zip(&expected) {
                assert_eq!(
                    (actual.shape.get_primitive_type(), actual.side),
                    (expected.shape.get_primitive_type(), expected.side)
                );
                let max_point_change =
                    if is_single { 2e-3 * expected.point_count as f64 } else { 2.0 };
                assert_near(
                    actual.point_count as f64,
                    expected.point_count as f64,
                    max_point_change,
                );
                let restored_centre = rotation.transpose() * (actual.centre - translation) / scale;
                assert_near((restored_centre - expected.centre).norm(), 0.0, 0.05);
                let restored_axis = rotation.transpose() * actual.shape.get_axis().unwrap();
                assert_near(
                    restored_axis.cross(&expected.shape.get_axis().unwrap()).norm(),
                    0.0,
                    2e-4,
                );
                assert_near(actual.rms / scale, expected.rms, if is_single { 3e-4 } else { 1e-4 });
            }
        }
    }
}

#[test]
fn exact_data_yields_a_ten_point_face_and_separate_coplanar_faces() {
    // A plate with a slot right across it, and a tab of 2 x 5 points folded up at one corner.
    let grid = |columns: u32, rows: u32| {
        (0..columns * rows).map(move |i| (f64::from(i % columns), f64::from(i / columns)))
    };
    let mut positions: Vec<Vec3> = grid(60, 30)
        .filter(|(x, _)| !(28.0..35.0).contains(x))
        .map(|(x, y)| Vec3::new(x, y, 0.0))
        .collect();
    positions.extend(grid(2, 5).map(|(up, y)| Vec3::new(-0.6 - 0.6 * up, y, 0.8 + 0.8 * up)));
    let faces = analyze_positions(&positions).1.faces;
    assert_eq!(filter_by_type(&faces, PrimitiveType::Plane).len(), 3);
    assert!(faces[0].related_ids == [1] && Relation::from_faces(&faces[0], &faces[1]).is_coplanar);
    assert!(faces[2].point_count >= 10 && faces[2].related_ids.is_empty());
    assert_near(
        Relation::from_faces(&faces[0], &faces[2]).angle_deg.unwrap(),
        0.8_f64.atan2(0.6).to_degrees(),
        1e-3,
    );
    assert_near(faces[0].extent.length.unwrap() * faces[0].extent.width.unwrap(), 29.0 * 27.0, 1.0);
}

#[test]
fn cloud_without_primitives_gets_a_diagnostic() {
    let rng = &mut create_stream(3, "nothing", 0);
    let displace_radially = |direction: Vec3| {
        direction
            * (1.0
                + 0.16 * (4.0 * direction.x + 1.0).sin() * (3.0 * direction.y).cos()
                + 0.1 * (5.0 * direction.z + 2.0 * direction.x).sin())
    };
    let clouds: [(Diagnostic, Vec<Vec3>); 6] = [
        (Diagnostic::NoSurface, (0..20_000).map(|_| sample_gaussian_offset(rng, 1.0)).collect()),
        (
            Diagnostic::FreeForm,
            (0..30_000)
                .map(|_| {
                    displace_radially(sample_unit_vector(rng)) + sample_gaussian_offset(rng, 0.002)
                })
                .collect(),
        ),
        (
            Diagnostic::FreeForm,
            (0..8_000).map(|_| displace_radially(sample_unit_vector(rng))).collect(),
        ),
        (Diagnostic::Line, (0..500).map(|i| Vec3::new(1.0, 2.0, 3.0) * f64::from(i)).collect()),
        (Diagnostic::TooFewPoints, vec![Vec3::x(), Vec3::y(), Vec3::z()]),
        (Diagnostic::TooFewPoints, vec![Vec3::x(); 400]),
    ];
    for (diagnostic, positions) in clouds {
        let result = analyze_positions(&positions).1;
        assert_eq!(result.diagnostic, Some(diagnostic));
        assert!(
            result.faces.iter().map(|face| face.point_count).sum::<u64>()
                <= positions.len() as u64 / 20,
            "{diagnostic:?}"
        );
    }
}

#[test]
fn coarse_rod_mesh_is_one_cylinder() {
    const SIDES: usize = 48;
    let format_vertex = |i: usize| {
        format!(
            "{} {} {}\n",
            5.0 * (TAU * (i / 2) as f64 / SIDES as f64).cos(),
            5.0 * (TAU * (i / 2) as f64 / SIDES as f64).sin(),
            20 * (i % 2)
        )
    };
    let format_quad = |i: usize| {
        format!(
            "4 {} {} {} {}\n",
            2 * i,
            (2 * i + 2) % (2 * SIDES),
            (2 * i + 3) % (2 * SIDES),
            2 * i + 1
        )
    };
    let properties = "property float x\nproperty float y\nproperty float z";
    let header = format!(
        "ply\nformat ascii 1.0\nelement vertex {}\n{properties}\nelement face {SIDES}\nproperty list uchar int vertex_indices\nend_header\n",
        2 * SIDES
    );
    let file = write_temporary_ply(&[]);
    std::fs::write(
        &file,
        header
            + &(0..2 * SIDES)
                .map(format_vertex)
                .chain((0..SIDES).map(format_quad))
                .collect::<String>(),
    )
    .unwrap();
    let faces = analyze_file(&ThreadPool::new(Some(1)), &file).1.faces;
    assert_eq!(faces.len(), 1);
    assert_eq!(find_cylinder(&faces, 5.0).side, Some(Side::Boss));
}

#[test]
fn tessellation_lies_on_the_faces_and_has_their_area() {
    let (analysis, result) = analyze_positions(&sample_revolved_profile(
        &BUSHING_PROFILE,
        3.0,
        0.02,
        &mut create_stream(1, "bush", 0),
    ));
    let meshes =
        block_on(ThreadPool::new(Some(1)).run(analysis.create_tessellation_task(&result))).unwrap();
    let mut area = 0.0;
    for (mesh, face) in meshes.iter().zip(&result.faces) {
        assert!(
            mesh.vertices
                .iter()
                .all(|&vertex| face.shape.compute_distance(vertex.into()).abs() < 1e-3)
        );
        let corners = mesh
            .triangles
            .iter()
            .map(|triangle| triangle.map(|index| Vec3::from(mesh.vertices[index as usize])));
        area += corners.map(|[a, b, c]| (b - a).cross(&(c - a)).norm() / 2.0).sum::<f64>();
    }
    let expected: f64 = BUSHING_PROFILE
        .array_windows()
        .map(|[[r0, z0], [r1, z1]]| TAU / 2.0 * (r0 + r1) * (r1 - r0).hypot(z1 - z0))
        .sum();
    assert_near(area / expected, 1.0, 0.05);
}
