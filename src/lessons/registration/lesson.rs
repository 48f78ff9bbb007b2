//! The poster's opening figure. A 2D outline may only translate, so a pose is a point in the plane:
//! ICP's cost is a surface, and DO's updates are a vector field.

use serde::{Deserialize, Serialize};

use crate::geometry::{Point, Vec3, to_f32, to_f64};
use crate::register::LabeledScene;
use crate::register::motion::make_translation;
use crate::register::training::{TrainingBatchState, solve_map};
use crate::register::{
    FeatureGrid, MapSettings, MapTables, OrientedPoint, PackedPoints, UpdateMaps,
};
use crate::spatial::KdTree;
use crate::util::SortByNumber;
use crate::util::random::{RandomSampling, Rng, create_stream};

/// The scene's translation from its true position.
pub type Translation2d = [f64; 2];

/// How the scene differs from the complete outline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SceneVariant {
    Clean,
    /// The first tooth is missing.
    Partial,
    /// Another object lies beside the outline, and moves ICP's global minimum off the true pose.
    Cluttered,
}

/// The data that is plotted for one scene variant.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CostLandscape {
    pub model: Vec<Point>,
    pub scene: Vec<Point>,
    /// ICP's cost at [`DoLesson::GRID_SIZE`]² translations, in rows of increasing y.
    #[serde(with = "crate::util::bytes")]
    pub costs: Vec<f32>,
    /// The distinct local minima to which ICP converges.
    pub minima: Vec<Translation2d>,
    /// A translation, and its value after the first map.
    pub arrows: Vec<[Translation2d; 2]>,
    /// The fraction of initial translations from which ICP, and DO, reach the true pose.
    pub success_rates: [f64; 2],
}

/// Maps trained to register the 2D outline by translation.
#[derive(Serialize, Deserialize)]
pub struct DoLesson {
    tables: MapTables,
}

fn to_vec3([x, y]: Translation2d) -> Vec3 {
    Vec3::new(x, y, 0.0)
}

/// A comb whose teeth resemble each other, which gives ICP local minima.
fn generate_outline() -> Vec<OrientedPoint> {
    let tooth_specs = [(-0.6, 4), (-0.2, 7), (0.2, 10), (0.6, 13)];
    let teeth = tooth_specs.map(|(x, count)| ([x, -0.35], [0.0, 1.0], count));
    let segments = teeth.into_iter().chain([([-0.64, -0.43], [1.0, 0.0], 17)]);
    let sample_segment = |(start, [x, y], count): (Translation2d, Translation2d, i32)| {
        (0..count).map(move |i| {
            [
                to_f32(to_vec3(start) + to_vec3([x, y]) * 0.08 * f64::from(i)),
                to_f32(to_vec3([-y, x])),
            ]
        })
    };
    segments.flat_map(sample_segment).collect()
}

fn generate_model_points() -> Vec<Point> {
    generate_outline().iter().map(|[point, _]| *point).collect()
}

fn sample_cluster(center: Translation2d, sigma: f64, count: usize, rng: &mut Rng) -> Vec<Point> {
    (0..count)
        .map(|_| to_f32(to_vec3(center.map(|value| value + rng.sample_normal(sigma)))))
        .collect()
}

impl SceneVariant {
    pub const ALL: [Self; 3] = [Self::Clean, Self::Partial, Self::Cluttered];

    fn generate_scene(self) -> Vec<Point> {
        let mut points = generate_model_points();
        match self {
            Self::Clean => {}
            Self::Partial => points.retain(|point| point[0] > -0.35),
            Self::Cluttered => points.extend(sample_cluster(
                [1.0, 0.65],
                0.09,
                22,
                &mut create_stream(0, "lesson clutter", 0),
            )),
        }
        points
    }
}

fn generate_training_scene(rng: &mut Rng) -> LabeledScene {
    let (side, cut_position) =
        (if rng.sample_bernoulli(0.5) { 1.0 } else { -1.0 }, rng.sample_uniform(-1.0, -0.3) as f32);
    let kept_points =
        generate_model_points().into_iter().filter(|point| side * point[0] > cut_position);
    let mut points: Vec<_> = kept_points
        .flat_map(|[x, y, _]| sample_cluster([x.into(), y.into()], 0.01, 1, rng))
        .collect();
    let (center, count) =
        ([(); 2].map(|()| rng.sample_uniform(-1.2, 1.2)), rng.sample_index(50).saturating_sub(20));
    points.extend(sample_cluster(center, rng.sample_uniform(0.05, 0.2), count, rng));
    let translation =
        to_vec3([(); 2].map(|()| rng.sample_uniform(-1.1, 1.1) * DoLesson::MAX_TRANSLATION));
    LabeledScene {
        points: points.iter().map(|&point| to_f32(to_f64(point) + translation)).collect(),
        true_pose: make_translation(-translation),
    }
}

impl DoLesson {
    /// The maximum translation along each axis, in either direction.
    pub const MAX_TRANSLATION: f64 = 0.8;
    /// The number of cost samples along each axis of a [`CostLandscape`].
    pub const GRID_SIZE: usize = 49;
    /// A translation shorter than this counts as the true pose.
    pub const SUCCESS_TOLERANCE: f64 = 0.08;

    /// Learns twelve maps, deterministically. Returns `None` if a regression fails numerically.
    pub fn train() -> Option<Self> {
        let settings = MapSettings {
            sigma_squared: 0.05,
            grid_step: 0.05,
            cutoff: 0.02,
            composes_updates: true,
        };
        let (landmarks, rng) = (generate_outline(), &mut create_stream(0, "lesson scenes", 0));
        let scenes: Vec<_> = (0..2500).map(|_| generate_training_scene(rng)).collect();
        let grid = FeatureGrid::new(&landmarks, &settings);
        let (mut state, mut maps) =
            (TrainingBatchState::new(&scenes, &grid, &settings), Vec::new());
        for _ in 0..12 {
            let map = solve_map([&state.compute_sums()], grid.feature_count, 3e-6)?;
            state = state.apply_map(&map, &scenes, &grid, &settings);
            maps.push(map);
        }
        Some(Self {
            tables: MapTables::new(&UpdateMaps {
                settings,
                landmarks,
                maps,
                training_errors: Vec::new(),
            }),
        })
    }

    /// ICP's path from `start`, and DO's.
    pub fn compute_paths(
        &self,
        variant: SceneVariant,
        start: Translation2d,
    ) -> [Vec<Translation2d>; 2] {
        let (objective, scene) = (IcpObjective::new(), variant.generate_scene());
        let mut icp_path = vec![start];
        for _ in 0..60 {
            let current = icp_path[icp_path.len() - 1];
            let step = objective.compute_cost_and_step(&scene, current).1;
            icp_path.push((to_vec3(current) + step).xy().into());
            if step.norm() < 1e-5 {
                break;
            }
        }
        let mut do_paths = [vec![make_translation(to_vec3(start))]];
        self.tables.extend_paths(
            &PackedPoints::new(&scene),
            &mut do_paths,
            0..3 * self.tables.map_count(),
        );
        [icp_path, do_paths[0].iter().map(|pose| pose.translation.vector.xy().into()).collect()]
    }

    /// Samples ICP's cost and DO's first update, and runs both methods from a grid of initial
    /// translations.
    pub fn compute_landscape(&self, variant: SceneVariant) -> CostLandscape {
        let (objective, scene) = (IcpObjective::new(), variant.generate_scene());
        let compute_cost = |translation| objective.compute_cost_and_step(&scene, translation).0;
        let costs = generate_translation_grid(Self::GRID_SIZE).map(compute_cost).collect();
        let packed = PackedPoints::new(&scene);
        let compute_arrow = |translation: Translation2d| {
            let update =
                self.tables.compute_update(0, &packed, &make_translation(to_vec3(translation)));
            [translation, [translation[0] - update[3], translation[1] - update[4]]]
        };
        let final_translations: Vec<_> = generate_translation_grid(15)
            .map(|start| self.compute_paths(variant, start).map(|path| path[path.len() - 1]))
            .collect();
        let mut minima: Vec<Translation2d> =
            final_translations.iter().map(|[icp_end, _]| *icp_end).collect();
        minima.sort_by_number(|minimum| compute_cost(*minimum));
        for end in std::mem::take(&mut minima) {
            let is_new = minima.iter().all(|&known| (to_vec3(known) - to_vec3(end)).norm() > 0.25);
            minima.extend(is_new.then_some(end));
        }
        let count_successes = |method_index: usize| {
            final_translations
                .iter()
                .filter(|end| to_vec3(end[method_index]).norm() < Self::SUCCESS_TOLERANCE)
                .count()
        };
        let success_rates = [0, 1].map(|method_index| {
            count_successes(method_index) as f64 / final_translations.len() as f64
        });
        CostLandscape {
            model: objective.points,
            scene,
            costs,
            minima,
            arrows: generate_translation_grid(13).map(compute_arrow).collect(),
            success_rates,
        }
    }
}

/// The centers of `size`² equal cells that cover the range of translations.
fn generate_translation_grid(size: usize) -> impl Iterator<Item = Translation2d> {
    let to_coordinate = move |index: usize| {
        DoLesson::MAX_TRANSLATION * ((2 * index + 1) as f64 / size as f64 - 1.0)
    };
    (0..size * size)
        .map(move |cell_index| [to_coordinate(cell_index % size), to_coordinate(cell_index / size)])
}

/// ICP's objective as the poster states it: the sum of squared distances to the nearest model
/// points.
struct IcpObjective {
    points: Vec<Point>,
    tree: KdTree,
}

impl IcpObjective {
    fn new() -> Self {
        Self { tree: KdTree::new(&generate_model_points()), points: generate_model_points() }
    }

    /// The mean squared distance at `translation`, and the step that minimizes it for the current
    /// correspondences.
    fn compute_cost_and_step(&self, scene: &[Point], translation: Translation2d) -> (f32, Vec3) {
        let (mut cost, mut step) = (0.0, Vec3::zeros());
        for position in scene.iter().map(|&point| to_f64(point) + to_vec3(translation)) {
            if let Some((index, squared_distance)) = self.tree.find_nearest(to_f32(position)) {
                cost += squared_distance;
                step += to_f64(self.points[index as usize]) - position;
            }
        }
        (cost / scene.len() as f32, step / scene.len() as f64)
    }
}
