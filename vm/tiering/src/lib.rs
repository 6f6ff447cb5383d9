//! Compilation policy, installation and deoptimization.
