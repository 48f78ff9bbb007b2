use futures::executor::block_on;
use surflet::geometry::{PrimitiveType, Vec3};
use surflet::runtime::ThreadPool;
use surflet::segment::Edit;
use surflet::util::random::create_stream;
use surflet::workflows::scan::SegmentationResult;

use crate::faces::{filter_by_type, find_cylinder};
use crate::support::{BUSHING_PROFILE, analyze_positions, assert_near, sample_revolved_profile};

#[test]
fn edits_refit_only_the_affected_faces() {
    let (analysis, original) = analyze_positions(&sample_revolved_profile(
        &BUSHING_PROFILE,
        3.0,
        0.02,
        &mut create_stream(1, "bush", 0),
    ));
    let pool = ThreadPool::new(Some(1));
    let apply_edit =
        |before: &SegmentationResult, edit| block_on(analysis.apply_edit(&pool, before, edit));
    let (bore, chamfer, top) = (
        find_cylinder(&original.faces, 10.0),
        filter_by_type(&original.faces, PrimitiveType::Cone)[0],
        filter_by_type(&original.faces, PrimitiveType::Plane)[1],
    );

    let cut = Some([Vec3::z() * 10.0, Vec3::z()]);
    let split = apply_edit(&original, Edit::Split { face: bore.id, cut }).unwrap();
    let (lower, upper) = (&split.faces[bore.id as usize], &split.faces[5]);
    assert_near(lower.extent.length.unwrap(), 10.0, 0.3);
    assert_near(upper.extent.length.unwrap(), 25.0, 0.3);
    assert_eq!(
        (lower.point_count + upper.point_count, &lower.related_ids[..]),
        (bore.point_count, &[5][..])
    );

    let merged = apply_edit(&split, Edit::Merge { faces: vec![5, bore.id] }).unwrap();
    assert_eq!(find_cylinder(&merged.faces, 10.0).point_count, bore.point_count);

    // A split without a cutting plane separates two different surfaces that were merged.
    let wrongly_merged =
        apply_edit(&original, Edit::Merge { faces: vec![top.id, chamfer.id] }).unwrap();
    let separated =
        apply_edit(&wrongly_merged, Edit::Split { face: top.id.min(chamfer.id), cut: None })
            .unwrap();
    assert_near(
        filter_by_type(&separated.faces, PrimitiveType::Cone)[0].shape.get_size_parameters()[0],
        45.0,
        0.5,
    );

    let retyped =
        apply_edit(&original, Edit::Retype { face: chamfer.id, kind: PrimitiveType::Cylinder })
            .unwrap();
    let retyped_face = &retyped.faces[chamfer.id as usize];
    assert_eq!(
        (retyped_face.shape.get_primitive_type(), retyped_face.point_count),
        (PrimitiveType::Cylinder, chamfer.point_count)
    );
    assert_near(retyped_face.rms, 6.0 / 12_f64.sqrt(), 0.1);

    let discarded = apply_edit(&original, Edit::Discard { faces: vec![bore.id] }).unwrap();
    assert_eq!(
        discarded.count_classes()[PrimitiveType::get_class_index(None)],
        original.count_classes()[PrimitiveType::get_class_index(None)] + bore.point_count
    );
    assert_eq!(find_cylinder(&discarded.faces, 25.0).id, find_cylinder(&original.faces, 25.0).id);

    let error = apply_edit(&discarded, Edit::Retype { face: bore.id, kind: PrimitiveType::Plane })
        .err()
        .unwrap();
    assert!(error.to_string().contains("no face"));
}
