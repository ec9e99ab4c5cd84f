//! The eight-point cosine transform in the factoring of Arai, Agui and Nakajima, which needs
//! five products because it leaves each coefficient scaled.

use std::f32::consts::{FRAC_1_SQRT_2, PI, SQRT_2};

/// The cosine and sine of an eighth of pi.
const COS: f32 = 0.923_879_5;
const SIN: f32 = 0.382_683_43;

/// How many times its orthonormal value [`forward`] gives for a frequency.
pub(crate) fn scale(frequency: usize) -> f32 {
    if frequency == 0 { 2.0 * SQRT_2 } else { 4.0 * libm::cosf(frequency as f32 * PI / 16.0) }
}

#[inline(always)]
pub(crate) fn forward(x: [f32; 8]) -> [f32; 8] {
    let [(s0, d0), (s1, d1)] = [butterfly(x[0], x[7]), butterfly(x[1], x[6])];
    let [(s2, d2), (s3, d3)] = [butterfly(x[2], x[5]), butterfly(x[3], x[4])];

    let [(outer, outer_gap), (inner, inner_gap)] = [butterfly(s0, s3), butterfly(s1, s2)];
    let (c0, c4) = butterfly(outer, inner);
    let (c2, c6) = butterfly(outer_gap, (inner_gap + outer_gap) * FRAC_1_SQRT_2);

    let (low, high) = (d3 + d2, d1 + d0);
    let shared = (low - high) * SIN;
    let (plus, minus) = butterfly(d0, (d2 + d1) * FRAC_1_SQRT_2);
    let (c5, c3) = butterfly(minus, low * (COS - SIN) + shared);
    let (c1, c7) = butterfly(plus, high * (COS + SIN) + shared);
    [c0, c1, c2, c3, c4, c5, c6, c7]
}

/// Undoes [`forward`], but for a factor of eight.
#[inline(always)]
pub(crate) fn inverse(c: [f32; 8]) -> [f32; 8] {
    let [(outer, inner), (sum, gap)] = [butterfly(c[0], c[4]), butterfly(c[2], c[6])];
    let [(s0, s3), (s1, s2)] = [butterfly(outer, sum), butterfly(inner, gap * SQRT_2 - sum)];

    let [(minus, low), (plus, high)] = [butterfly(c[5], c[3]), butterfly(c[1], c[7])];
    let shared = (low + high) * (2.0 * COS);
    let (d0, middle) = butterfly(plus, minus);
    let d1 = shared - low * (2.0 * (COS + SIN)) - d0;
    let d2 = middle * SQRT_2 - d1;
    let d3 = shared - high * (2.0 * (COS - SIN)) - d2;

    let [(x0, x7), (x1, x6)] = [butterfly(s0, d0), butterfly(s1, d1)];
    let [(x2, x5), (x3, x4)] = [butterfly(s2, d2), butterfly(s3, d3)];
    [x0, x1, x2, x3, x4, x5, x6, x7]
}

#[inline(always)]
fn butterfly(a: f32, b: f32) -> (f32, f32) {
    (a + b, a - b)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_definition_and_inverts() {
        for pixel in 0..8 {
            let impulse = std::array::from_fn(|x| f32::from(x == pixel));
            let coefficients = forward(impulse);
            for (frequency, found) in coefficients.into_iter().enumerate() {
                let norm = if frequency == 0 { FRAC_1_SQRT_2 / 2.0 } else { 0.5 };
                let expected = norm * (((2 * pixel + 1) * frequency) as f32 * PI / 16.0).cos();
                assert!((found / scale(frequency) - expected).abs() < 1e-5);
            }
            for (found, expected) in inverse(coefficients).into_iter().zip(impulse) {
                assert!((found / 8.0 - expected).abs() < 1e-5);
            }
        }
    }
}
