//! A Java virtual machine for Qualcomm Hexagon.
