import { getOrAdd } from '../common/collections.ts';
import type { LogRecord } from '../model/record.ts';
import { TO_LOG_BLOCKS, TO_LOG_BLOCKS_NOW } from './advice.ts';
import { isOfApiServer } from './describe.ts';

const FIRST_SILENT_MINOR = 31;

interface Known {
  version?: string;
  logsBlocks?: boolean;
  hasVerbosityLine?: boolean;
  hasApiServerBlock?: boolean;
}

/** Each server's version, and whether it logs blocks. From 1.31 one does not by default, however slow it is. */
export class ServerStarts {
  readonly #writers = new Map<string, Known>();
  #hasAuditLog = false;

  add(record: LogRecord): void {
    const { kind, writer } = record;
    if (kind === 'traffic') this.#hasAuditLog = true;
    const showsBlocks = kind === 'blocks-on' || (kind === 'trace' && record.trace.dialect !== 'etcd');
    if (kind !== 'version' && !showsBlocks) return;
    const known = getOrAdd(this.#writers, writer, (): Known => ({}));
    if (kind === 'version') known.version = record.version;
    else known.logsBlocks = true;
    known.hasVerbosityLine ||= kind === 'blocks-on';
    known.hasApiServerBlock ||= kind === 'trace' && isOfApiServer(record.trace);
  }

  versionOf(writer: string): string | undefined {
    return this.#writers.get(writer)?.version;
  }

  /** An audit log has no version of its own. */
  get sharedVersion(): string | undefined {
    const versions = new Set([...this.#writers.values()].flatMap(({ version }) => version ?? []));
    return versions.size === 1 ? [...versions][0] : undefined;
  }

  /** False also when its log does not say. */
  logsBlocks(writer: string): boolean {
    const known = this.#writers.get(writer);
    return known !== undefined && !isSilent(known);
  }

  /** Whether it would log a block for a slow request. A block of a controller's own work does not show that. */
  logsRequests(writer: string, mayBeApiServer: boolean): boolean {
    const { version, hasVerbosityLine, hasApiServerBlock } = this.#writers.get(writer) ?? {};
    if (hasApiServerBlock) return true;
    return mayBeApiServer && (version !== undefined || hasVerbosityLine === true) && this.logsBlocks(writer);
  }

  /** What is so, and the ways out. Undefined when no server is silent. */
  describeSilence(): string | undefined {
    const [writer, known] = [...this.#writers].find(([, start]) => isSilent(start)) ?? [];
    if (!known) return undefined;
    const audit = this.#hasAuditLog
      ? 'For the steps inside a request,'
      : 'Add its audit log, which has every slow request. Or';
    // A writer can be a long path, which helps only to tell servers apart.
    const log = this.#writers.size > 1 ? writer : "The API server's log";
    return `${log} is of Kubernetes ${known.version} and has no block: from 1.31 none is logged below --v=2, however slow a request is. ${audit} ${TO_LOG_BLOCKS}. ${TO_LOG_BLOCKS_NOW}`;
  }
}

function isSilent({ version = '', logsBlocks }: Known): boolean {
  return !logsBlocks && Number(version.split('.')[1]) >= FIRST_SILENT_MINOR;
}
