import {
  createCipheriv,
  createDecipheriv,
  createPublicKey,
  diffieHellman,
  generateKeyPairSync,
  hkdfSync,
} from "node:crypto";
import { LRUCache } from "lru-cache";

const CIPHER = "aes-256-gcm";
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const MAX_PEERS = 4096;

/**
 * Encrypts what one process sends to another. Redis keeps pieces of what is published (in SLOWLOG and in the backlog for
 * its replicas), and its clients' errors quote it. A process's id is its public key, so there is nothing to configure.
 */
export class Seal {
  readonly #pair = generateKeyPairSync("x25519");
  readonly id = String(this.#pair.publicKey.export({ format: "jwk" }).x);
  /** By `sender recipient`: each direction has a key of its own, so that a counter is a safe nonce. */
  readonly #keys = new LRUCache<string, Buffer>({ max: 2 * MAX_PEERS });
  #sealed = 0;

  close(recipient: string, text: string): Buffer {
    const nonce = Buffer.alloc(NONCE_BYTES);
    nonce.writeDoubleBE(this.#sealed++);
    const cipher = createCipheriv(CIPHER, this.#key(recipient, `${this.id} ${recipient}`), nonce);
    return Buffer.concat([nonce, cipher.update(text), cipher.final(), cipher.getAuthTag()]);
  }

  /** Throws unless `sender` sealed it for this process. */
  open(sender: string, sealed: Buffer): string {
    const key = this.#key(sender, `${sender} ${this.id}`);
    const decipher = createDecipheriv(CIPHER, key, sealed.subarray(0, NONCE_BYTES), { authTagLength: TAG_BYTES });
    const text = decipher.setAuthTag(sealed.subarray(-TAG_BYTES)).update(sealed.subarray(NONCE_BYTES, -TAG_BYTES));
    decipher.final();
    return text.toString();
  }

  #key(peer: string, direction: string): Buffer {
    const known = this.#keys.get(direction);
    if (known) return known;
    const publicKey = createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "X25519", x: peer } });
    const secret = diffieHellman({ publicKey, privateKey: this.#pair.privateKey });
    const key = Buffer.from(hkdfSync("sha256", secret, "", direction, 32));
    this.#keys.set(direction, key);
    return key;
  }
}
