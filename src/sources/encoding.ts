import { TextDecoder } from 'node:util';

const SNIFF_BYTES = 4;
const NOTHING = Buffer.alloc(0);

/** PowerShell's `>` writes UTF-16 with a byte order mark. Without one, the zeros beside ASCII letters give it away. */
export function utf16Label([a, b, c, d]: Buffer): 'utf-16le' | 'utf-16be' | undefined {
  if ((a === 0xff && b === 0xfe) || (isAscii(a) && b === 0 && isAscii(c) && d === 0)) return 'utf-16le';
  if ((a === 0xfe && b === 0xff) || (a === 0 && isAscii(b) && c === 0 && isAscii(d))) return 'utf-16be';
  return undefined;
}

function isAscii(byte = 0): boolean {
  return (byte >= 0x20 && byte < 0x7f) || byte === 0x0a || byte === 0x0d;
}

/** Turns a file's bytes into UTF-8, which most already are. */
export class Transcoder {
  #head: Buffer | undefined = NOTHING;
  #decoder: TextDecoder | undefined;

  /** Whether offsets in what comes out are offsets in the file. */
  get keepsOffsets(): boolean {
    return this.#decoder === undefined;
  }

  write(chunk: Buffer): Buffer {
    let bytes = chunk;
    if (this.#head) {
      bytes = this.#head.length === 0 ? chunk : Buffer.concat([this.#head, chunk]);
      if (bytes.length < SNIFF_BYTES) {
        this.#head = Buffer.from(bytes);
        return NOTHING;
      }
      this.#head = undefined;
      const label = utf16Label(bytes);
      if (label) this.#decoder = new TextDecoder(label);
    }
    return this.#decoder ? Buffer.from(this.#decoder.decode(bytes, { stream: true })) : bytes;
  }

  /** The bytes of a file too short to tell. */
  end(): Buffer {
    const rest = this.#head ?? NOTHING;
    this.#head = undefined;
    return rest;
  }
}
