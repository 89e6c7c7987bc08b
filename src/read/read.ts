import { basename } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { RECORDS_FILE, SNAPSHOT_FILE } from '../model/bundle.ts';
import type { Log } from '../model/line.ts';
import type { LogRecord } from '../model/record.ts';
import { sourcesInArchive } from '../sources/archives/archive-sources.ts';
import type { OpenedArchive } from '../sources/archives/open-archive.ts';
import { readFile } from '../sources/read-file.ts';
import type { Source, SourceFile } from '../sources/sources.ts';
import { LogParser, type ParseSettings } from './log-parser.ts';
import { slicesOf } from './slices.ts';
import { Writers } from './writers.ts';

export interface ReadSettings extends ParseSettings {
  keeps(record: LogRecord): boolean;
  /** Gives a live log's blocks when it goes quiet, and an empty list while it is. The result then depends on timing. */
  isPrompt?: boolean;
  onBytes?(count: number): void;
  /** It has turned out to be no log, but to hold some. */
  onUnpacked?(log: Log): void;
  /** With `isPrompt`: a pipe has been read as far as it is written. */
  onPause?(): void;
  /** Ends a live log as if its writer had, once what it has already written is read. */
  signal?: AbortSignal;
}

const QUIET_MS = 200;
const LIST_LENGTH = 20;
/** More than a pipe holds, so a writer that gives this much after the signal has not stopped. */
const MOST_BYTES_AFTER_SIGNAL = 1024 * 1024;

const OF_BUNDLES = new Map([
  [SNAPSHOT_FILE, readSnapshots],
  [RECORDS_FILE, readRedacted],
]);

/** Gives records in lists, since awaiting each one alone would cost more than parsing it. */
export async function* readSources(sources: Source[], given: ReadSettings): AsyncGenerator<LogRecord[]> {
  const settings = { writers: new Writers(), ...given };
  for (const source of sources) {
    const archives: OpenedArchive[] = [];
    try {
      const read = OF_BUNDLES.get(basename(source.log.name)) ?? readLog;
      yield* read(source, settings, (archive) => archives.push(archive));
      if (archives.length === source.files.length) settings.onUnpacked?.(source.log);
      for (const archive of archives) yield* readSources(sourcesInArchive(archive, settings.onProblem), settings);
    } finally {
      for (const archive of archives) await archive.close();
    }
  }
}

async function* readSnapshots(
  { files }: Source,
  settings: ReadSettings,
  onArchive: (archive: OpenedArchive) => void,
): AsyncGenerator<LogRecord[]> {
  // Few runs need the library that checks it.
  const { readSnapshot } = await import('./snapshot.ts');
  for (const file of files) {
    const bytes = await buffer(copiedChunksOf(file, settings, onArchive));
    yield readSnapshot(file.name, bytes.toString(), settings.onProblem).filter(settings.keeps);
  }
}

async function* readRedacted(
  { files }: Source,
  settings: ReadSettings,
  onArchive: (archive: OpenedArchive) => void,
): AsyncGenerator<LogRecord[]> {
  const { readSavedRecords } = await import('./saved-records.ts');
  for (const file of files) yield* readSavedRecords(file.name, copiedChunksOf(file, settings, onArchive), settings);
}

/** A chunk is valid only until the next is asked for, and these readers keep theirs longer. */
async function* copiedChunksOf(
  file: SourceFile,
  { onProblem, onBytes }: ReadSettings,
  onArchive: (archive: OpenedArchive) => void,
): AsyncGenerator<Buffer> {
  for await (const chunk of readFile(file, onArchive, onProblem)) {
    onBytes?.(chunk.length);
    yield Buffer.from(chunk);
  }
}

async function* readLog(
  { log, files, isLive }: Source,
  settings: ReadSettings,
  onArchive: (archive: OpenedArchive) => void,
): AsyncGenerator<LogRecord[]> {
  const records: LogRecord[] = [];
  const parser = new LogParser(log, settings, (record) => {
    if (settings.keeps(record)) records.push(record);
  });
  for (const file of files) {
    parser.beginFile(file.name);
    const chunks = readFile(file, onArchive, settings.onProblem);
    for await (const chunk of isLive ? withPauses(chunks, settings.signal) : chunks) {
      if (chunk.length === 0 && isLive && settings.isPrompt) {
        parser.expire(performance.now());
        settings.onPause?.();
      }
      for (const { bytes, isMidLog } of slicesOf(chunk)) {
        parser.write(bytes, isMidLog);
        if (records.length >= LIST_LENGTH) yield records.splice(0);
      }
      settings.onBytes?.(chunk.length);
      yield records.splice(0);
    }
  }
  parser.end();
  yield records.splice(0);
}

/** Adds an empty chunk whenever the reader has waited QUIET_MS in all, so also between the lines of a busy log. */
async function* withPauses(chunks: AsyncGenerator<Buffer>, signal: AbortSignal | undefined): AsyncGenerator<Buffer> {
  let waitedMs = 0;
  let bytesAfterSignal = 0;
  while (bytesAfterSignal < MOST_BYTES_AFTER_SIGNAL) {
    let result: IteratorResult<Buffer> | undefined;
    let wake = (): void => {};
    // Racing one promise again and again would keep every loser alive until it settles.
    chunks.next().then((next) => {
      result = next;
      wake();
    });
    while (!result) {
      const since = performance.now();
      const timer = setTimeout(() => wake(), Math.max(1, QUIET_MS - waitedMs));
      await new Promise<void>((resolve) => {
        wake = resolve;
      });
      clearTimeout(timer);
      waitedMs += performance.now() - since;
      if (result || waitedMs < QUIET_MS) continue;
      if (signal?.aborted) return;
      waitedMs = 0;
      yield Buffer.alloc(0);
    }
    if (result.done) return;
    if (signal?.aborted) bytesAfterSignal += result.value.length;
    yield result.value;
  }
}
