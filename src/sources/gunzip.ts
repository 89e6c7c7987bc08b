import { constants, createGunzip, gunzipSync } from 'node:zlib';
import { firstWhere } from '../common/collections.ts';

/** gzip can expand a thousandfold, and all that one slice gives is held at once. */
const SLICE_BYTES = 16 * 1024;
const HEAD_BYTES = 2048;
/** Most gzips are smaller, and those are inflated twice only if they are damaged. */
const MOST_KEPT_BYTES = 8 * 1024 * 1024;

/** A download can be compressed again on its way. */
export const MOST_GZIP_LAYERS = 3;

export class GzipError extends Error {}

export function isGzip(head: Buffer): boolean {
  return head[0] === 0x1f && head[1] === 0x8b;
}

/** The first bytes of what a gzip holds, from its own first bytes, as far as those are sound. */
export function gunzipHead(head: Buffer): Buffer {
  const upTo = (length: number): Buffer | undefined => {
    try {
      return gunzipSync(head.subarray(0, length), { finishFlush: constants.Z_SYNC_FLUSH });
    } catch {
      return undefined;
    }
  };
  return upTo(HEAD_BYTES) ?? upTo(firstWhere(HEAD_BYTES, (length) => !upTo(length + 1))) ?? Buffer.alloc(0);
}

/**
 * Gives all that precedes a cut or damage before it throws, which a piped stream does not.
 * Node drops the output of a write that fails, and a pipe cannot be read again. So a spare stream stays behind, and
 * takes the slice that failed byte by byte.
 */
export async function* gunzip(chunks: AsyncIterable<Buffer> | Iterable<Buffer>): AsyncGenerator<Buffer> {
  const main = new Inflater();
  const spare = new Inflater();
  const behind: Buffer[] = [];
  const catchUp = async (): Promise<void> => {
    for (const slice of behind.splice(0)) await spare.write(slice);
  };
  let readBytes = 0;

  try {
    for await (const chunk of chunks) {
      for (let at = 0; at < chunk.length && main.isOpen; at += SLICE_BYTES) {
        // A copy, since it outlives the chunk.
        const slice = Buffer.from(chunk.subarray(at, at + SLICE_BYTES));
        readBytes += slice.length;
        const [output] = await Promise.all([main.write(slice), readBytes > MOST_KEPT_BYTES && catchUp()]);
        if (main.failure) {
          await catchUp();
          const saved = await spare.writeUntilFailure(slice);
          if (saved.length > 0) yield saved;
        } else {
          behind.push(slice);
          yield* output;
        }
      }
      if (!main.isOpen) break;
    }
    yield* await main.end();
  } finally {
    main.destroy();
    spare.destroy();
  }
  const { failure } = main;
  if (!failure) return;
  const isCut = failure.code === 'Z_BUF_ERROR';
  const cause = isCut ? 'the gzip data is cut short' : `the gzip data is damaged (${failure.message})`;
  throw new GzipError(`${cause}; what came before the ${isCut ? 'cut' : 'damage'} was read`, { cause });
}

/** A gunzip stream that answers each write with its output. */
class Inflater {
  failure: NodeJS.ErrnoException | undefined;
  readonly #stream = createGunzip({ chunkSize: 256 * 1024 });
  readonly #output: Buffer[] = [];
  #wake = (): void => {};

  constructor() {
    this.#stream.on('data', (bytes: Buffer) => this.#output.push(bytes));
    this.#stream.on('error', (error) => {
      this.failure = error;
    });
    this.#stream.on('close', () => this.#wake());
  }

  get isOpen(): boolean {
    return !this.#stream.destroyed;
  }

  write(bytes: Buffer): Promise<Buffer[]> {
    return this.#outputOf((done) => this.#stream.write(bytes, done));
  }

  async writeUntilFailure(bytes: Buffer): Promise<Buffer> {
    const output: Buffer[] = [];
    for (let at = 0; at < bytes.length && this.isOpen; at++)
      output.push(...(await this.write(bytes.subarray(at, at + 1))));
    return Buffer.concat(output);
  }

  end(): Promise<Buffer[]> {
    return this.#outputOf(() => this.#stream.end());
  }

  destroy(): void {
    this.#stream.destroy();
  }

  async #outputOf(start: (done: () => void) => void): Promise<Buffer[]> {
    await new Promise<void>((resolve) => {
      this.#wake = resolve;
      if (this.#stream.closed) resolve();
      else start(() => resolve());
    });
    return this.#output.splice(0);
  }
}
