//! Tests that run whole Java programs.
