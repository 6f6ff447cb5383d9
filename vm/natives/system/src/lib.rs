//! Native methods for files, sockets, processes and compression.
