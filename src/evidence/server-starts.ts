import { getOrAdd } from '../common/collections.ts';
import type { LogRecord } from '../model/record.ts';
import { isOfApiServer } from './describe.ts';

const FIRST_SILENT_MINOR = 31;

export interface SilentServer {
  name: string | undefined;
  version: string;
  hasAuditLog: boolean;
}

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
    if (kind !== 'version' && !showsBlocks(record)) return;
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

  /** The first that logs no block. Its writer can be a long path, and is given only to tell it from others. */
  get silentServer(): SilentServer | undefined {
    const [writer, known] = [...this.#writers].find(([, start]) => isSilent(start)) ?? [];
    const name = this.#writers.size > 1 ? writer : undefined;
    return known && { name, version: known.version ?? '', hasAuditLog: this.#hasAuditLog };
  }
}

export function showsBlocks(record: LogRecord): boolean {
  return record.kind === 'blocks-on' || (record.kind === 'trace' && record.trace.dialect !== 'etcd');
}

export function isSilentByDefault(version: string): boolean {
  return Number(version.split('.')[1]) >= FIRST_SILENT_MINOR;
}

function isSilent({ version = '', logsBlocks }: Known): boolean {
  return !logsBlocks && isSilentByDefault(version);
}
