//! The input of the problem.

use sealab_sdk::Random;

/// One after another.
pub struct Points {
    pub dimension: usize,
    pub coordinates: Vec<f64>,
}

impl Points {
    /// By Marsaglia's polar method, which gives two values for one logarithm.
    pub fn gaussian(count: usize, dimension: usize, random: &mut Random) -> Self {
        let mut coordinates = Vec::with_capacity(count * dimension + 1);
        while coordinates.len() < count * dimension {
            let bits = random.bits();
            let [x, y] = [bits as i32, (bits >> 32) as i32]
                .map(|half| (f64::from(half) + 0.5) / 2f64.powi(31));
            let square = x * x + y * y;
            if square < 1.0 {
                let scale = (-2.0 * square.ln() / square).sqrt();
                coordinates.extend([x * scale, y * scale]);
            }
        }
        coordinates.truncate(count * dimension);
        Self { dimension, coordinates }
    }

    pub fn count(&self) -> usize {
        self.coordinates.len() / self.dimension
    }

    pub fn each(&self) -> std::slice::ChunksExact<'_, f64> {
        self.coordinates.chunks_exact(self.dimension)
    }
}
