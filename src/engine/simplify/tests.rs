//! Tests of simplification, through whole frames.
