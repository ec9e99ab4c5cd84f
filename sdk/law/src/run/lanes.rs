//! Up to sixteen runs side by side. The loops here compile to the processor's vector instructions.

use std::ops::{Add, Div, Mul, Sub};

/// The most lanes. A small batch uses fewer, which gives the same bits sooner.
pub(super) const WIDTH: usize = 16;

/// One number for each run.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub(super) struct Lanes<const W: usize>(pub [f64; W]);

/// A set of lanes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Mask<const W: usize>(u32);

/// Compiles a function once for each family of processors, and picks one at run time.
/// Rust never fuses a multiply with an add, so every version gives the same bits.
macro_rules! vectorised {
    ($function:item) => {
        #[multiversion::multiversion(targets(
            "x86_64+avx512f+avx512dq+avx512vl+bmi1",
            "x86_64+avx2+bmi1"
        ))]
        $function
    };
}
pub(super) use vectorised;

impl<const W: usize> Lanes<W> {
    #[inline(always)]
    pub fn splat(value: f64) -> Self {
        Self([value; W])
    }

    #[inline(always)]
    pub fn from_fn(mut value: impl FnMut(usize) -> f64) -> Self {
        let mut lanes = Self::default();
        for (lane, slot) in lanes.0.iter_mut().enumerate() {
            *slot = value(lane);
        }
        lanes
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        Self::from_fn(|lane| self.0[lane].abs())
    }

    /// The larger of the two, or `other` if either is NaN.
    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        Self::from_fn(
            |lane| if self.0[lane] > other.0[lane] { self.0[lane] } else { other.0[lane] },
        )
    }
}

impl<const W: usize> Default for Lanes<W> {
    #[inline(always)]
    fn default() -> Self {
        Self::splat(0.0)
    }
}

macro_rules! arithmetic {
    ($($name:ident $method:ident),*) => {$(
        impl<const W: usize> $name for Lanes<W> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::from_fn(|lane| self.0[lane].$method(other.0[lane]))
            }
        }
    )*};
}
arithmetic!(Add add, Sub sub, Mul mul, Div div);

impl<const W: usize> Mask<W> {
    pub fn first(count: usize) -> Self {
        Self((1 << count) - 1)
    }

    /// The lanes of this set that pass a test. Every lane is tested, as that vectorises.
    #[inline(always)]
    pub fn such_that(self, test: impl Fn(usize) -> bool) -> Self {
        let mut bits = 0;
        for lane in 0..W {
            bits |= u32::from(test(lane)) << lane;
        }
        Self(self.0 & bits)
    }

    #[inline(always)]
    pub fn any(self) -> bool {
        self.0 != 0
    }

    #[inline(always)]
    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline(always)]
    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    #[inline(always)]
    pub fn choose(self, inside: Lanes<W>, outside: Lanes<W>) -> Lanes<W> {
        Lanes::from_fn(
            |lane| if self.0 >> lane & 1 == 1 { inside.0[lane] } else { outside.0[lane] },
        )
    }

    #[inline(always)]
    pub fn lanes(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let lane = self.any().then(|| self.0.trailing_zeros() as usize % W)?;
            self.0 &= self.0 - 1;
            Some(lane)
        })
    }
}
