//! Branch-free elementary functions that vectorise, good to about 1e-14, for fitters only.
//!
//! Each returns NaN outside the range in which it is accurate, and the caller then asks `libm`.
//! Vector libraries for stable Rust fix the processor when they compile, so they do not serve.

use std::f64::consts::{FRAC_1_PI, FRAC_1_SQRT_2, LN_2, LOG2_E, PI};

/// Adding this rounds a small number to a whole one, which then sits in the low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;
const MANTISSA_BITS: u32 = 52;

#[inline(always)]
pub(super) fn exp(x: f64) -> f64 {
    const SERIES: [f64; 12] = taylor(0, 1, 1.0);
    let shifted = x * LOG2_E + ROUNDER;
    let rest = reduce(x, shifted - ROUNDER, LN_2, 2.319_046_813_846_299_6e-17);
    let power_of_two = f64::from_bits(shifted.to_bits().wrapping_add(1023) << MANTISSA_BITS);
    valid(x.abs() < 700.0, polynomial(rest, SERIES) * power_of_two)
}

#[inline(always)]
pub(super) fn log(x: f64) -> f64 {
    const ARTANH: [f64; 8] =
        [1.0, 1.0 / 3.0, 0.2, 1.0 / 7.0, 1.0 / 9.0, 1.0 / 11.0, 1.0 / 13.0, 1.0 / 15.0];
    // Splits x into a power of two and a factor between 1/sqrt(2) and sqrt(2).
    let offset = 1.0f64.to_bits() - FRAC_1_SQRT_2.to_bits();
    let bits = x.to_bits().wrapping_add(offset);
    let exponent = f64::from_bits(ROUNDER.to_bits() + (bits >> MANTISSA_BITS)) - (ROUNDER + 1023.0);
    let factor = f64::from_bits((bits & ((1 << MANTISSA_BITS) - 1)) + FRAC_1_SQRT_2.to_bits());
    let s = (factor - 1.0) / (factor + 1.0);
    valid((x > 1e-300) & (x < 1e300), exponent * LN_2 + 2.0 * s * polynomial(s * s, ARTANH))
}

#[inline(always)]
pub(super) fn pow(base: f64, exponent: f64) -> f64 {
    exp(exponent * log(base))
}

#[inline(always)]
pub(super) fn tanh(x: f64) -> f64 {
    let size = if x.abs() > 20.0 { 20.0 } else { x.abs() };
    // The general formula cancels near zero.
    let small = size * (1.0 - size * size * (1.0 / 3.0));
    (if size < 1e-3 { small } else { 1.0 - 2.0 / (exp(2.0 * size) + 1.0) }).copysign(x)
}

#[inline(always)]
pub(super) fn sin(x: f64) -> f64 {
    shifted_sine(x, 0.0)
}

#[inline(always)]
pub(super) fn cos(x: f64) -> f64 {
    shifted_sine(x, 0.5)
}

/// `sin(x + half_turns * pi)`.
#[inline(always)]
fn shifted_sine(x: f64, half_turns: f64) -> f64 {
    const SERIES: [f64; 12] = taylor(1, 2, -1.0);
    let shifted = x * FRAC_1_PI + half_turns + ROUNDER;
    let rest = reduce(x, shifted - ROUNDER - half_turns, PI, 1.224_646_799_147_353_2e-16);
    let sine = rest * polynomial(rest * rest, SERIES);
    valid(x.abs() < 1e5, f64::from_bits(sine.to_bits() ^ (shifted.to_bits() << 63)))
}

/// `x - count * (period + tail)`, with the period split so that the large product is exact.
#[inline(always)]
fn reduce(x: f64, count: f64, period: f64, tail: f64) -> f64 {
    let head = f64::from_bits(period.to_bits() & !0xFF_FFFF);
    x - count * head - count * (period - head + tail)
}

/// Sums four terms at a time, which shortens the chain of dependent operations.
#[inline(always)]
fn polynomial<const N: usize>(x: f64, coefficients: [f64; N]) -> f64 {
    let square = x * x;
    let group = |at: usize| {
        let c = &coefficients[at..at + 4];
        (c[0] + c[1] * x) + square * (c[2] + c[3] * x)
    };
    let mut sum = group(N - 4);
    for index in (0..N / 4 - 1).rev() {
        sum = sum * (square * square) + group(4 * index);
    }
    sum
}

/// The coefficients `sign^k / (first + k * stride)!`, for a `first` of 0 or 1.
const fn taylor<const N: usize>(first: usize, stride: usize, sign: f64) -> [f64; N] {
    let mut coefficients = [1.0; N];
    let (mut k, mut factor) = (1, first);
    while k < N {
        coefficients[k] = coefficients[k - 1] * sign;
        while factor < first + k * stride {
            factor += 1;
            coefficients[k] /= factor as f64;
        }
        k += 1;
    }
    coefficients
}

#[inline(always)]
fn valid(in_range: bool, value: f64) -> f64 {
    if in_range { value } else { f64::NAN }
}
