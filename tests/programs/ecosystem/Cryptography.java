// packages: libbcprov-java
// jars: bcprov.jar
// Derives a key, encrypts, hashes and signs with Bouncy Castle.
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import org.bouncycastle.crypto.InvalidCipherTextException;
import org.bouncycastle.crypto.digests.SHA3Digest;
import org.bouncycastle.crypto.generators.SCrypt;
import org.bouncycastle.crypto.modes.ChaCha20Poly1305;
import org.bouncycastle.crypto.params.AEADParameters;
import org.bouncycastle.crypto.params.Ed25519PrivateKeyParameters;
import org.bouncycastle.crypto.params.KeyParameter;
import org.bouncycastle.crypto.signers.Ed25519Signer;

public class Cryptography {
    public static void main(String[] args) throws InvalidCipherTextException {
        byte[] text = "Pack my box with five dozen liquor jugs. ".repeat(1000).getBytes(StandardCharsets.UTF_8);
        byte[] key = SCrypt.generate(new byte[] {1, 2, 3}, new byte[] {4, 5}, 256, 4, 1, 32);

        ChaCha20Poly1305 cipher = new ChaCha20Poly1305();
        cipher.init(true, new AEADParameters(new KeyParameter(key), 128, new byte[12]));
        byte[] sealed = new byte[cipher.getOutputSize(text.length)];
        cipher.doFinal(sealed, cipher.processBytes(text, 0, text.length, sealed, 0));

        SHA3Digest digest = new SHA3Digest(256);
        byte[] hash = new byte[32];
        digest.update(sealed, 0, sealed.length);
        digest.doFinal(hash, 0);

        Ed25519PrivateKeyParameters secret = new Ed25519PrivateKeyParameters(key);
        Ed25519Signer signer = new Ed25519Signer();
        signer.init(true, secret);
        signer.update(hash, 0, hash.length);
        byte[] signature = signer.generateSignature();
        signer.init(false, secret.generatePublicKey());
        signer.update(hash, 0, hash.length);
        for (byte[] bytes : new byte[][] {key, hash, signature}) System.out.println(HexFormat.of().formatHex(bytes));
        System.out.println(signer.verifySignature(signature));
    }
}
