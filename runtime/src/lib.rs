//! Heap, collector, threads, monitors, code cache and the operating system.
