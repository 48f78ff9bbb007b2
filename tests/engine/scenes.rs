//! Generated scans with the errors of real instruments and parts, and each point's true face.

use std::f64::consts::TAU;

use surflet::geometry::{PrimitiveType, Vec3, sample_gaussian_offset, sample_unit_vector};
use surflet::util::random::{RandomSampling, Rng, create_stream};

/// A face that must be found, with its radii or half angle.
pub struct ExpectedFace {
    pub kind: PrimitiveType,
    pub sizes: Vec<f64>,
}

pub struct TestScene {
    pub positions: Vec<Vec3>,
    /// For each position, an index into `faces`, or `None` for clutter and free-form surfaces.
    pub labels: Vec<Option<usize>>,
    pub faces: Vec<ExpectedFace>,
    pub rng: Rng,
}

impl TestScene {
    pub fn new(seed: u64) -> Self {
        Self {
            positions: Vec::new(),
            labels: Vec::new(),
            faces: Vec::new(),
            rng: create_stream(seed, "test scene", 0),
        }
    }

    /// Adds `count` points from `draw_point`, on a new face or, with no `face`, on none.
    pub fn add_points(
        &mut self,
        face: Option<(PrimitiveType, &[f64])>,
        count: usize,
        mut draw_point: impl FnMut(&mut Rng) -> Vec3,
    ) {
        self.labels.extend(std::iter::repeat_n(face.map(|_| self.faces.len()), count));
        self.faces.extend(face.map(|(kind, sizes)| ExpectedFace { kind, sizes: sizes.to_vec() }));
        self.positions.extend((0..count).map(|_| draw_point(&mut self.rng)));
    }

    /// `density` is in points per unit area, here and below.
    pub fn add_rectangle(&mut self, corner: Vec3, [u, v]: [Vec3; 2], density: f64) {
        let count = (u.cross(&v).norm() * density) as usize;
        self.add_points(Some((PrimitiveType::Plane, &[])), count, |rng| {
            corner + u * rng.sample_uniform(0.0, 1.0) + v * rng.sample_uniform(0.0, 1.0)
        });
    }

    pub fn add_box(&mut self, corner: Vec3, size: Vec3, density: f64) {
        let get_edge = |axis: usize| Vec3::ith(axis % 3, size[axis % 3]);
        for (axis, side) in (0..3).flat_map(|axis| [(axis, 0.0), (axis, 1.0)]) {
            self.add_rectangle(
                corner + get_edge(axis) * side,
                [get_edge(axis + 1), get_edge(axis + 2)],
                density,
            );
        }
    }

    /// A cylinder that rises along z from `base`.
    pub fn add_cylinder(&mut self, base: Vec3, radius: f64, height: f64, density: f64) {
        self.add_points(
            Some((PrimitiveType::Cylinder, &[radius])),
            (TAU * radius * height * density) as usize,
            |rng| {
                base + place_on_cylinder(
                    radius,
                    rng.sample_uniform(0.0, TAU),
                    rng.sample_uniform(0.0, height),
                )
            },
        );
    }

    /// A closed surface with no primitive part.
    pub fn add_freeform_body(&mut self, centre: Vec3, radius: f64, count: usize) {
        self.add_points(None, count, |rng| {
            let unit = sample_unit_vector(rng);
            let bumps = 0.16 * (4.0 * unit.x + 1.0).sin() * (3.0 * unit.y).cos()
                + 0.1 * (5.0 * unit.z + 2.0 * unit.x).sin();
            centre + unit * radius * (1.0 + bumps)
        });
    }

    pub fn remove_points(&mut self, is_removed: impl Fn(Vec3) -> bool) {
        let pairs = self.positions.iter().copied().zip(self.labels.iter().copied());
        (self.positions, self.labels) =
            pairs.filter(|(position, _)| !is_removed(*position)).unzip();
    }

    pub fn displace_points(&mut self, displace: impl Fn(Vec3) -> Vec3) {
        self.positions.iter_mut().for_each(|position| *position = displace(*position));
    }

    pub fn add_noise(&mut self, sigma: f64) {
        self.positions
            .iter_mut()
            .for_each(|position| *position += sample_gaussian_offset(&mut self.rng, sigma));
    }

    /// Adds an error with this rms on each axis, which is smooth over about a quarter of `wavelength`.
    pub fn add_correlated_noise(&mut self, sigma: f64, wavelength: f64) {
        const WAVE_COUNT: usize = 24;
        let rng = &mut self.rng;
        let amplitude = sigma * (2.0 / WAVE_COUNT as f64).sqrt();
        let draw_wave = |_| {
            (
                sample_unit_vector(rng) * TAU / wavelength * rng.sample_uniform(0.5, 1.5),
                rng.sample_uniform(0.0, TAU),
                sample_gaussian_offset(rng, amplitude),
            )
        };
        let waves: Vec<(Vec3, f64, Vec3)> = (0..WAVE_COUNT).map(draw_wave).collect();
        self.displace_points(|position| {
            position
                + waves
                    .iter()
                    .map(|(wave, phase, offset)| offset * (wave.dot(&position) + phase).sin())
                    .sum::<Vec3>()
        });
    }
}

pub fn place_on_cylinder(radius: f64, angle: f64, height: f64) -> Vec3 {
    Vec3::new(radius * angle.cos(), radius * angle.sin(), height)
}

/// A block of 60 × 40 × 20 with a through hole of radius 6, without noise.
pub fn generate_drilled_block(seed: u64, density: f64) -> TestScene {
    let (mut scene, hole) = (TestScene::new(seed), Vec3::new(15.0, 20.0, 0.0));
    scene.add_box(Vec3::zeros(), Vec3::new(60.0, 40.0, 20.0), density);
    scene.remove_points(|position| (position - hole).xy().norm() < 6.0);
    scene.add_cylinder(hole, 6.0, 20.0, density);
    scene
}
