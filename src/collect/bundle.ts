// A bundle while it is made.

import { Header } from 'tar/header';
import { Pax } from 'tar/pax';
import { largestFirst } from '../common/collections.ts';
import { compareText } from '../common/text.ts';
import { modulo } from '../common/time.ts';
import { BundleFile } from './bundle-file.ts';

const BLOCK_BYTES = 512;
/** A full bundle makes room in this many steps, each of which holds a descriptor. */
const SEGMENTS = 64;

export class Bundle {
  /** Of the logs. */
  bytes = 0;
  isFull = false;
  readonly #files: BundleFile[] = [];
  readonly #mostBytes: number;
  readonly #madeAt = new Date();

  constructor(mostBytes: number) {
    this.#mostBytes = mostBytes;
  }

  get files(): BundleFile[] {
    return this.#files.filter(({ size }) => size > 0);
  }

  openLog(path: string): BundleFile {
    return this.add(new BundleFile(path, this.#mostBytes / SEGMENTS));
  }

  add(file: BundleFile): BundleFile {
    this.#files.push(file);
    return file;
  }

  /**
   * The newest lines matter most, so room is made at the start of the largest log. A rotation takes none from another
   * file, which would leave a hole between them.
   */
  write(file: BundleFile, line: string, isRotation: boolean): void {
    this.bytes += file.write(line);
    while (this.bytes > this.#mostBytes && (!isRotation || file.size > 0)) {
      const [largest = file] = isRotation ? [] : largestFirst(this.#files, ({ size }) => size);
      this.bytes -= largest.dropOldest();
      this.isFull = true;
    }
  }

  /** It can be asked for again and again. */
  *tar(): Generator<Buffer> {
    for (const file of this.files.sort((a, b) => compareText(a.path, b.path))) {
      const { path, size } = file;
      const block = Buffer.alloc(BLOCK_BYTES);
      const isPathTooLong = new Header({ path, size, type: 'File', mode: 0o600, mtime: this.#madeAt }).encode(block);
      if (isPathTooLong) yield new Pax({ path }).encode();
      yield block;
      yield* file.read();
      yield Buffer.alloc(modulo(-size, BLOCK_BYTES));
    }
    yield Buffer.alloc(2 * BLOCK_BYTES);
  }
}
