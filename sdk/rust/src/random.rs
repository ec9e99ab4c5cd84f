//! Seeded randomness that is bit-identical on every processor.

use hmac::{Hmac, KeyInit, Mac};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};
use sha2::Sha256;

/// 256 bits from which labelled, independent streams are derived. Written in hexadecimal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seed(#[serde(with = "hex")] pub [u8; 32]);

/// A stream of random numbers.
#[derive(Clone, Debug)]
pub struct Random(ChaCha8Rng);

impl Seed {
    /// HMAC-SHA-256 of `label` under `key`.
    pub fn keyed(key: &[u8], label: impl AsRef<[u8]>) -> Self {
        let mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
        Self(mac.chain_update(label).finalize().into_bytes().into())
    }

    /// A seed that tells nothing of this one, nor of those with other labels.
    pub fn derive(&self, label: impl AsRef<[u8]>) -> Self {
        Self::keyed(&self.0, label)
    }

    pub fn random(&self) -> Random {
        Random(ChaCha8Rng::from_seed(self.0))
    }
}

impl From<u64> for Seed {
    fn from(number: u64) -> Self {
        Self::keyed(&[], number.to_le_bytes())
    }
}

impl Random {
    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// Uniform from `low` up to `high`.
    pub fn uniform(&mut self, low: f64, high: f64) -> f64 {
        let fraction = (self.bits() >> 11) as f64 / (1u64 << 53) as f64;
        low + (high - low) * fraction
    }

    /// Uniform on `0..count`.
    pub fn index(&mut self, count: usize) -> usize {
        ((u128::from(self.bits()) * count as u128) >> 64) as usize
    }

    /// `count` fractions, one in each equal part of 0 to 1, in random order. One such column
    /// for each control makes a Latin hypercube.
    pub fn stratified(&mut self, count: usize) -> Vec<f64> {
        let mut fractions = Vec::with_capacity(count);
        for part in 0..count {
            fractions.push((part as f64 + self.uniform(0.0, 1.0)) / count as f64);
            fractions.swap(part, self.index(part + 1));
        }
        fractions
    }

    /// Gaussian, with mean 0 and standard deviation 1.
    pub fn normal(&mut self) -> f64 {
        // Drawn here, as `rand_distr` does not promise the same values from release to release.
        let radius = (-2.0 * libm::log(1.0 - self.uniform(0.0, 1.0))).sqrt();
        radius * libm::cos(self.uniform(0.0, std::f64::consts::TAU))
    }
}
