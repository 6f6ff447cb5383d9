//! The plain data classes of AWT, such as colours, rectangles and images in memory, which headless programs use too.
//!
//! Their only native method tells the JDK's graphics library where their fields are. Nothing here draws.

use basalt_core::Natives;

const CLASSES: [&str; 16] = [
    "java/awt/Color",
    "java/awt/Dimension",
    "java/awt/Insets",
    "java/awt/Rectangle",
    "java/awt/Toolkit",
    "java/awt/image/BufferedImage",
    "java/awt/image/ColorModel",
    "java/awt/image/IndexColorModel",
    "java/awt/image/Raster",
    "java/awt/image/SampleModel",
    "java/awt/image/SinglePixelPackedSampleModel",
    "sun/awt/image/ByteComponentRaster",
    "sun/awt/image/BytePackedRaster",
    "sun/awt/image/IntegerComponentRaster",
    "sun/awt/image/ShortComponentRaster",
    "sun/java2d/Disposer",
];

pub(crate) fn register(natives: &mut Natives) {
    for class in CLASSES {
        natives.class(class).no_op("initIDs");
    }
}
