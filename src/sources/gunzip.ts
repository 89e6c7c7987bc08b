import { constants, createGunzip, gunzipSync } from 'node:zlib';

/** gzip can expand a thousandfold, and all that one slice gives is held at once. */
const SLICE_BYTES = 16 * 1024;
const HEAD_BYTES = 2048;

/** A download can be compressed again on its way. */
export const MOST_GZIP_LAYERS = 3;

export class GzipError extends Error {}

export function isGzip(head: Buffer): boolean {
  return head[0] === 0x1f && head[1] === 0x8b;
}

/** The first bytes of what a gzip holds, from its own first bytes. Empty if those are damaged. */
export function gunzipHead(head: Buffer): Buffer {
  try {
    return gunzipSync(head.subarray(0, HEAD_BYTES), { finishFlush: constants.Z_SYNC_FLUSH });
  } catch {
    return Buffer.alloc(0);
  }
}

/** Gives all that precedes a cut before it throws, which a piped stream does not. Damage costs zlib's last output too. */
export async function* gunzip(chunks: AsyncIterable<Buffer> | Iterable<Buffer>): AsyncGenerator<Buffer> {
  const stream = createGunzip({ chunkSize: 256 * 1024 });
  const output: Buffer[] = [];
  let failure: NodeJS.ErrnoException | undefined;
  let wake = (): void => {};
  stream.on('data', (bytes: Buffer) => output.push(bytes));
  stream.on('error', (error) => {
    failure = error;
  });
  stream.on('close', () => wake());
  const until = (start: (done: () => void) => void): Promise<void> =>
    new Promise((resolve) => {
      wake = resolve;
      if (stream.closed) resolve();
      else start(() => resolve());
    });

  try {
    for await (const chunk of chunks) {
      for (let at = 0; at < chunk.length && !stream.destroyed; at += SLICE_BYTES) {
        await until((done) => stream.write(chunk.subarray(at, at + SLICE_BYTES), done));
        yield* output.splice(0);
      }
      if (stream.destroyed) break;
    }
    await until(() => stream.end());
    yield* output.splice(0);
  } finally {
    stream.destroy();
  }
  if (!failure) return;
  const isCut = failure.code === 'Z_BUF_ERROR';
  const cause = isCut ? 'the gzip data is cut short' : `the gzip data is damaged (${failure.message})`;
  const extent = isCut
    ? 'what came before the cut was read'
    : 'up to 256 KiB before that is lost too, which zcat may recover';
  throw new GzipError(`${cause}; ${extent}`, { cause });
}
