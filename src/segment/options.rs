//! The thresholds that decide the segmentation. None has a unit: lengths are in point spacings or in
//! standard deviations of a region's own residual, angles in radians, and costs in nats.

/// The segmenter's thresholds. The defaults suit any scanner.
#[derive(Clone, Debug, Default)]
pub struct SegmentationOptions {
    pub energy: EnergyOptions,
    pub merging: MergingOptions,
    pub labeling: LabelingOptions,
    pub validation: ValidationOptions,
    pub typing: TypingOptions,
    pub mesh: MeshOptions,
}

/// Declares an options struct, with each field's default beside its documentation.
macro_rules! define_options {
    ($(#[$meta:meta])* $name:ident { $($(#[$field_meta:meta])* $field:ident: $type:ty = $default:expr,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Debug)]
        pub struct $name {
            $($(#[$field_meta])* pub $field: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }
    };
}

define_options! {
    /// The weights of the energy.
    EnergyOptions {
        /// A smaller residual earns nothing, so that a mesh's facets do not become faces.
        noise_floor: f64 = 0.02,
        /// The floor for exact data. It is well above the error of 32-bit coordinates.
        exact_noise_floor: f64 = 0.001,
        /// Nor does a residual below this fraction of the surrounding noise. Depth terraces and the
        /// planes of scan lines fit far better than any real face beside them.
        ambient_noise_fraction: f64 = 0.7,
        /// Per surfel and squared sine. Normals separate faces that are within the noise of each other.
        normal_cost: f64 = 6.0,
        /// The same for exact data, where distances say far more than normals do.
        exact_normal_cost: f64 = 1.0,
        /// Per surfel and unit of rank. A cylinder must have a 12% lower residual than a plane.
        type_cost: f64 = 0.06,
        /// Per parameter: about what one parameter gains on pure noise in a small region.
        parameter_cost: f64 = 1.5,
        /// β of the first round. It is low, so that small faces form before a neighbor absorbs them.
        initial_size_reward: f64 = 0.2,
        /// β of the later rounds. Two equal regions merge while their residual less than doubles.
        size_reward: f64 = 0.9,
        /// β for exact data, which has no form error to tolerate.
        exact_size_reward: f64 = 0.3,
    }
}

define_options! {
    /// When adjacent regions merge.
    MergingOptions {
        /// A thicker neighborhood holds an edge or clutter, and seeds no superpoint.
        max_superpoint_thickness: f64 = 0.5,
        /// Merges that cost up to this multiple of their reward are tried, in case the whole pays off.
        lookahead: f64 = 3.0,
        /// The mean squared sine of the normals' error above which a union is a volume of clutter.
        max_normal_error: f64 = 0.25,
        /// Regions that meet at a larger angle are different faces, and get no tolerance for form error.
        min_crease_angle: f64 = 25_f64.to_radians(),
        /// Nor do those that meet with a step of this many standard deviations.
        min_step_sigmas: f64 = 3.0,
        /// In surfels. A smaller region with a step is a bump of a rough face.
        min_stepped_size: f64 = 150.0,
        /// A region resists a merge that raises its residual by more than this factor, so that a
        /// large rough face cannot absorb a precise one.
        max_sigma_growth: f64 = 3.3,
        /// Regions join smoothly if their step is below this many standard deviations.
        max_tangent_gap_sigmas: f64 = 4.0,
        /// And if their angle is below this.
        max_tangent_angle: f64 = 20_f64.to_radians(),
        /// Smoothly joined regions merge if one primitive has their normals to within this rms angle.
        max_tangent_deviation: f64 = 5_f64.to_radians(),
    }
}

define_options! {
    /// Which region a point belongs to.
    LabelingOptions {
        /// Fewer surfels than one neighborhood determine no surface.
        min_region_size: usize = 12,
        /// Points beyond this take no part in the surface against which points are labelled.
        trim_sigmas: f32 = 3.0,
        /// A point further from every adjacent region is unlabelled. Noise puts 1 in 16,000 there.
        outlier_sigmas: f32 = 4.0,
        /// The cost of a label that none of a surfel's neighbors has.
        smoothness_cost: f32 = 2.0,
        /// Per squared sine between a surfel's normal and its surface's.
        normal_cost: f32 = 3.0,
        /// A region is redundant if most of its surfels are within this of larger neighbors.
        redundant_sigmas: f32 = 2.5,
        /// The fraction of its surfels that counts as most.
        redundant_fraction: f32 = 0.8,
        /// A face adopts the points of rejected regions up to this distance, such as its rounded edge.
        max_adoption_distance: f32 = 0.3,
    }
}

define_options! {
    /// Which regions are faces.
    ValidationOptions {
        /// The correlated rms residual of a plane, over the root of its area. The sides of a box from
        /// a poor depth camera have 0.015.
        max_relative_form_error: f64 = 0.064,
        /// The limit falls by this factor for a cylinder, again for a sphere or cone, and again for a
        /// torus or ellipsoid: a more flexible primitive follows an arbitrary surface more closely.
        flexibility_factor: f64 = 2.1,
        /// It falls by this factor if the region continues smoothly into free-form ones all round.
        freeform_neighbor_factor: f64 = 20.0,
        /// Below this width it falls with the cube, since meshing rounds an edge over several spacings.
        min_resolved_width: f64 = 12.5,
        /// The same for a plane. A rounded edge is seldom one.
        min_resolved_plane_width: f64 = 9.4,
        /// It also falls above this curvature, which is a radius of under four spacings.
        max_resolved_curvature: f64 = 0.27,
        /// In surfels. A handful of points fits some primitive by chance, unless they are exact.
        min_face_size: f64 = 35.0,
        /// A noisy region whose normals have a larger rms error is clutter.
        max_normal_deviation: f64 = 35_f64.to_radians(),
        /// So is a region whose rms residual exceeds this fraction of its width.
        max_thickness_ratio: f64 = 0.1,
    }
}

define_options! {
    /// Which type a face gets, and which of its points determine its surface.
    TypingOptions {
        /// A more general type must exceed this product of the rms change in the normals, in degrees,
        /// and the logarithm of the gain in the correlated residual. An oval shaft stays a cylinder.
        min_significance: f64 = 7.0,
        /// The same against a plane. The bowed side of a cardboard box stays one.
        min_significance_over_plane: f64 = 10.0,
        /// A unit of difference in the classifier's scores scales that product by about this fraction.
        prior_weight: f64 = 0.1,
        /// The surface is first fitted to the sample's points within this distance, which leaves out dents.
        trim_sigmas: f32 = 2.5,
        /// The final fit takes all the points within this many of the trimmed standard deviations.
        final_fit_sigmas: f32 = 3.2,
    }
}

define_options! {
    /// Which triangles of a mesh lie exactly on a primitive.
    MeshOptions {
        /// A vertex is on a surface within this multiple of the largest error of one coordinate. The
        /// fit's own error and 32-bit arithmetic add to the vertex's.
        tolerance_factor: f32 = 6.0,
        /// In the frame's unit. CAD kernels approximate intersection curves about this closely, so a
        /// second search allows it for the faces that are clearly delimited even then.
        loose_tolerance: f32 = 5e-5,
        /// The largest angle that one facet of a curved surface spans. A nonagon is a circle, and an
        /// octagon is eight planes.
        max_facet_angle: f32 = 42_f32.to_radians(),
        /// A facet that spans this multiple of its neighbors' angles is a flat, as on a motor shaft.
        min_flat_ratio: f32 = 2.2,
        /// An arc of two or three steps is no coincidence if they are equal to within this ratio.
        max_step_ratio: f64 = 1.1,
        /// A surface is delimited if the next vertices are further from it than this multiple of its
        /// rms residual. A chance fit to a free-form surface departs from it gradually.
        min_contrast: f32 = 40.0,
        /// The decades by which it must exceed that, summed over its redundant vertices.
        min_evidence: f32 = 8.0,
        /// A face that is flat across a smooth edge is more than one step of a curve if it is this many
        /// times as wide as the facet beyond.
        min_width_ratio: f32 = 4.0,
        /// This many smoothly joined steps are a free-form surface, and fewer are separate faces.
        min_freeform_size: usize = 5,
        /// With this fraction of its triangles on no exact face, the rest of a mesh is analyzed as a scan.
        min_scanned_fraction: f64 = 0.4,
        /// Beside a scan, a plane needs the area of this many of the scan's triangles.
        min_cap_size: f32 = 100.0,
    }
}
