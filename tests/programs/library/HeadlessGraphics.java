// vm-options: -Djava.awt.headless=true
// The data classes of AWT, which need no display: colours, shapes, and images that are written and read as PNG.
import java.awt.Color;
import java.awt.Rectangle;
import java.awt.geom.Area;
import java.awt.geom.Ellipse2D;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import javax.imageio.ImageIO;

public class HeadlessGraphics {
    public static void main(String[] arguments) throws IOException {
        System.out.println(Color.ORANGE.darker());
        Area shape = new Area(new Ellipse2D.Double(0, 0, 16, 8));
        shape.subtract(new Area(new Rectangle(8, 0, 8, 8)));
        System.out.println(shape.getBounds());

        BufferedImage image = new BufferedImage(4, 3, BufferedImage.TYPE_INT_RGB);
        image.setRGB(2, 1, Color.PINK.getRGB());
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        ImageIO.write(image, "png", file);
        System.out.println(new Color(ImageIO.read(new ByteArrayInputStream(file.toByteArray())).getRGB(2, 1)));
    }
}
