// A gzipped tar can only be read from its start. So one pass lists it, and its files are then read by going forward.

import { Parser } from 'tar/parse';
import type { ReadEntry } from 'tar/read-entry';
import { sum } from '../../common/collections.ts';
import { describeError } from '../../common/errors.ts';
import { leadingZeros } from '../peek.ts';
import { type Archive, ArchiveLimitError, type EntryAllowance, type Member } from './archive.ts';

/** Files that lie before their turn, such as a log listed before its rotations, wait in this much memory. */
const MOST_HELD_BYTES = 64 * 1024 * 1024;
const BLOCK_BYTES = 512;
const FILE_TYPES = ['File', 'OldFile', 'ContiguousFile'];
const CUT_SHORT = 'the tar archive is cut short; what came before the cut was read';

/** An entry's header, or with `bytes` a part of its file. Entries count from 0. */
interface Piece {
  index: number;
  entry: ReadEntry;
  bytes?: Buffer;
}

type OpenTar = () => AsyncIterable<Buffer>;

/** `open` gives the uncompressed tar from its start, as often as it is called. */
export async function openTar(open: OpenTar, allowance: EntryAllowance): Promise<Archive> {
  const members: Member[] = [];
  const sizes = new Map<number, number>();
  const reader = new TarReader(open, sizes);
  let damage: string | undefined;
  try {
    for await (const { index, entry, bytes } of piecesOf(open())) {
      if (bytes) continue;
      allowance.take(1);
      const { path, type, size, linkpath: target = '' } = entry;
      if (type === 'Link') members.push({ path, kind: 'hard-link', target });
      if (type === 'SymbolicLink') members.push({ path, kind: 'symbolic-link', target });
      if (type === 'SparseFile') members.push({ path, kind: 'file', open: refuseSparseFile });
      if (!FILE_TYPES.includes(type)) continue;
      sizes.set(index, size);
      members.push({ path, kind: 'file', open: () => reader.read(index, size) });
    }
  } catch (error) {
    if (error instanceof ArchiveLimitError) throw error;
    damage = describeError(error);
  }
  const needsOwnOrder = sum(sizes.values(), (size) => size) > MOST_HELD_BYTES;
  return { members, damage, needsOwnOrder, canReopen: false, close: () => reader.close() };
}

function refuseSparseFile(): never {
  throw new Error('it is stored as a sparse file; unpack the archive (tar -xf), and name the directory');
}

/** Gives a tar's files in any order. It starts over only for one that it has passed and had no room to hold. */
class TarReader {
  readonly #open: OpenTar;
  /** The size of each file that has yet to be asked for. */
  readonly #unread: Map<number, number>;
  readonly #held = new Map<number, Buffer[]>();
  #heldBytes = 0;
  #pieces: AsyncGenerator<Piece> | undefined;
  /** The entry that the latest piece was of. */
  #position = -1;

  constructor(open: OpenTar, sizes: Map<number, number>) {
    this.#open = open;
    this.#unread = sizes;
  }

  async *read(index: number, size: number): AsyncGenerator<Buffer> {
    const held = this.#held.get(index);
    this.#unread.delete(index);
    this.#held.delete(index);
    if (held) {
      this.#heldBytes -= size;
      yield* held;
    } else if (size > 0) yield* this.#readOnTo(index, size);
  }

  async close(): Promise<void> {
    await this.#pieces?.return(undefined);
    this.#pieces = undefined;
  }

  async *#readOnTo(wanted: number, size: number): AsyncGenerator<Buffer> {
    if (wanted <= this.#position) await this.close();
    this.#pieces ??= piecesOf(this.#open());
    let passing: Buffer[] | undefined;
    for (let left = size; left > 0; ) {
      const next = await this.#pieces.next();
      if (next.done) throw new Error(CUT_SHORT);
      const { index, bytes } = next.value;
      this.#position = index;
      if (!bytes) passing = this.#makeRoomFor(index);
      else if (index !== wanted) passing?.push(Buffer.from(bytes));
      else {
        left -= bytes.length;
        yield bytes;
      }
    }
  }

  #makeRoomFor(index: number): Buffer[] | undefined {
    const size = this.#unread.get(index);
    if (!size || this.#held.has(index) || this.#heldBytes + size > MOST_HELD_BYTES) return undefined;
    this.#heldBytes += size;
    this.#held.set(index, []);
    return this.#held.get(index);
  }
}

/** Gives all that precedes a cut or damage before it throws. Tars that were written one after the other are one. */
async function* piecesOf(chunks: AsyncIterable<Buffer>): AsyncGenerator<Piece> {
  const ready: Piece[] = [];
  let count = 0;
  let latest: ReadEntry | undefined;
  let damage: string | undefined;
  let parser: Parser | undefined;
  let written = 0;

  function onEntry(entry: ReadEntry): void {
    const index = count++;
    latest = entry;
    ready.push({ index, entry });
    entry.on('data', (bytes) => ready.push({ index, entry, bytes }));
  }

  function beginTar(): Parser {
    written = 0;
    const begun = new Parser({ brotli: false, zstd: false, onReadEntry: onEntry });
    begun.on('ignoredEntry', onEntry);
    begun.on('warn', (_code, message) => {
      damage = `the tar archive is damaged (${message}); what came before that was read`;
    });
    begun.on('eof', () => {
      parser = undefined;
    });
    return begun;
  }

  for await (const chunk of chunks) {
    // A copy, because the parser keeps the end of a chunk, and the reader uses its buffer again.
    let rest = Buffer.from(chunk);
    while (!damage) {
      if (!parser) rest = rest.subarray(leadingZeros(rest));
      if (rest.length === 0) break;
      parser ??= beginTar();
      // A file or one block at a time, since the parser discards whatever it is given past a tar's end.
      const bytes = rest.subarray(0, Math.max(latest?.blockRemain ?? 0, BLOCK_BYTES) - (written % BLOCK_BYTES));
      written += bytes.length;
      rest = rest.subarray(bytes.length);
      parser.write(bytes);
    }
    yield* ready.splice(0);
    if (damage) throw new Error(damage);
  }
  if (parser) throw new Error(CUT_SHORT);
}
