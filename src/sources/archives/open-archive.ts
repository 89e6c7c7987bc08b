import { LIMITS } from '../../common/limits.ts';
import { type ArchiveFormat, archiveFormatOf } from '../binary.ts';
import type { ByteSource } from '../bytes.ts';
import { gunzip, gunzipHead, isGzip, MOST_GZIP_LAYERS } from '../gunzip.ts';
import { asBuffers, type Peeked } from '../peek.ts';
import type { SourceFile } from '../sources.ts';
import { type Archive, ArchiveLimitError, EntryAllowance, type Nesting } from './archive.ts';

const TOO_LARGE_TO_HOLD = `it is past the limit of ${LIMITS.heldArchiveBytes / 2 ** 20} MiB for one in a pipe or in another archive`;

export type OpenedArchive = Archive & { file: SourceFile; nesting: Nesting };

interface Packing {
  format: ArchiveFormat;
  gzipLayers: number;
}

/** Lists the file if it is an archive. If it is none, `bytes` are left unread. Nothing is written to disk. */
export async function openIfArchive(file: SourceFile, bytes: Peeked): Promise<OpenedArchive | undefined> {
  const packing = packingOf(bytes.head);
  if (!packing) return undefined;
  const { levels = 0, allowance = new EntryAllowance() } = file.nesting ?? {};
  try {
    if (levels >= LIMITS.archiveLevels)
      throw new ArchiveLimitError(`it is nested past the limit of ${LIMITS.archiveLevels} archives in each other`);
    const archive = await open(file, bytes, packing, allowance);
    return { ...archive, file, nesting: { levels: levels + 1, allowance } };
  } finally {
    await bytes.close();
  }
}

function packingOf(head: Buffer, gzipLayers = 0): Packing | undefined {
  if (isGzip(head) && gzipLayers < MOST_GZIP_LAYERS) return packingOf(gunzipHead(head), gzipLayers + 1);
  const format = archiveFormatOf(head);
  return format && { format, gzipLayers };
}

/** A tar is read twice, and a zip from its end. The libraries load slowly, and most runs need neither. */
async function open(file: SourceFile, bytes: Peeked, packing: Packing, allowance: EntryAllowance): Promise<Archive> {
  const { format, gzipLayers } = packing;
  if (format === 'tar') {
    const { openTar } = await import('./tar.ts');
    const held = file.canReopen ? undefined : await hold(bytes.chunks);
    return openTar(() => decompress(held ?? file.open(), gzipLayers), allowance);
  }
  const { openZip } = await import('./zip.ts');
  if (file.path !== undefined && gzipLayers === 0) return openZip(file.path, allowance);
  return openZip(Buffer.concat(await hold(decompress(bytes.chunks, gzipLayers))), allowance);
}

function decompress(source: ByteSource, gzipLayers: number): AsyncIterable<Buffer> {
  return gzipLayers === 0 ? asBuffers(source) : gunzip(decompress(source, gzipLayers - 1));
}

async function hold(chunks: AsyncIterable<Buffer>): Promise<Buffer[]> {
  const held: Buffer[] = [];
  let length = 0;
  for await (const chunk of chunks) {
    length += chunk.length;
    if (length > LIMITS.heldArchiveBytes) throw new ArchiveLimitError(TOO_LARGE_TO_HOLD);
    held.push(Buffer.from(chunk));
  }
  return held;
}
