import { getOrAdd } from '../common/collections.ts';
import type { LogRecord } from '../model/record.ts';

const FIRST_SILENT_MINOR = 31;
const SWITCH = 'printf 2 | kubectl replace --raw /debug/flags/v -f -';

interface Known {
  version?: string;
  logsBlocks?: boolean;
}

/** Finds an API server that logs no block however slow it is, as one does by default from 1.31. */
export class SilentServers {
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
  }

  /** What is so, and the ways out. Undefined when no server is silent. */
  describe(): string | undefined {
    const [writer, known] = [...this.#writers].find(([, start]) => isSilent(start)) ?? [];
    if (!known) return undefined;
    const audit = this.#hasAuditLog
      ? 'For the steps inside a request,'
      : 'Add its audit log, which has every slow request. Or';
    return `${writer} is of Kubernetes ${known.version} and has no block: from 1.31 none is logged below --v=2, however slow a request is. ${audit} start the API server with --vmodule=trace=2, or without a restart run: ${SWITCH}`;
  }
}

function isSilent({ version = '', logsBlocks }: Known): boolean {
  return !logsBlocks && Number(version.split('.')[1]) >= FIRST_SILENT_MINOR;
}
