//! Median background subtraction.
