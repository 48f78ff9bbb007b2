//! Random streams keyed by (seed, purpose, item index), so that no result depends on which thread
//! or worker computes it.

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

/// A generator that yields the same sequence on every platform.
pub type Rng = rand::rngs::Xoshiro256PlusPlus;

/// The generator for item `item_index` of the job `purpose`, such as patch 17 of a training set.
pub fn create_stream(seed: u64, purpose: &str, item_index: u64) -> Rng {
    let purpose_key =
        purpose.bytes().fold(hash_key(seed), |key, byte| hash_key(key ^ u64::from(byte)));
    Rng::seed_from_u64(hash_key(purpose_key) ^ item_index)
}

/// A nondeterministic seed from the system's entropy source.
pub fn generate_seed() -> u32 {
    getrandom::u32().expect("every supported platform has an entropy source")
}

/// Hashes `key` to uniformly distributed bits.
pub fn hash_key(key: u64) -> u64 {
    const GOLDEN_RATIO_64: u64 = 0x9E37_79B9_7F4A_7C15;
    (0..2).fold(key, |bits, _| {
        let product = bits.wrapping_add(1).wrapping_mul(GOLDEN_RATIO_64);
        product ^ (product >> 29)
    })
}

/// The distributions that the simulator samples.
pub trait RandomSampling {
    /// Gaussian, with mean zero and standard deviation `sigma`.
    fn sample_normal(&mut self, sigma: f64) -> f64;
    /// Uniform in `low..high`.
    fn sample_uniform(&mut self, low: f64, high: f64) -> f64;
    /// Log-uniform in `low..high`, for sizes that span orders of magnitude.
    fn sample_log_uniform(&mut self, low: f64, high: f64) -> f64;
    /// Uniform in `0..count`. Sampled as `u32`, so that wasm and native builds agree.
    fn sample_index(&mut self, count: usize) -> usize;
    /// True with `probability`, which is from 0 to 1.
    fn sample_bernoulli(&mut self, probability: f64) -> bool;
}

impl RandomSampling for Rng {
    fn sample_normal(&mut self, sigma: f64) -> f64 {
        sigma * self.sample::<f64, _>(StandardNormal)
    }

    fn sample_uniform(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.random::<f64>()
    }

    fn sample_log_uniform(&mut self, low: f64, high: f64) -> f64 {
        self.sample_uniform(low.ln(), high.ln()).exp()
    }

    fn sample_index(&mut self, count: usize) -> usize {
        self.random_range(0..count as u32) as usize
    }

    fn sample_bernoulli(&mut self, probability: f64) -> bool {
        self.random::<f64>() < probability
    }
}
