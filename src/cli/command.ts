import type { Options } from 'yargs';
import type { Pseudonyms } from '../redact/pseudonyms/pseudonyms.ts';

/** Every flag of every command, as yargs gives it. */
export interface Flags {
  paths: string[];
  context?: string;
  kubeconfig?: string;
  pods?: string[];
  sampleFor?: string;
  requestTimeout?: string;
  maxSize?: string;
  timezone?: string;
  since?: string;
  until?: string;
  minDuration?: string;
  dropField?: string[];
  redact?: boolean;
  redactMap?: string;
  /** What those two ask for. A run has one, whatever it reads. */
  pseudonyms?: Pseudonyms;
  join?: boolean;
  incidents?: boolean;
  serviceName?: string;
  resource?: string[];
  endpoint?: string;
  protocol?: string;
  header?: string[];
  compression?: string;
  proxy?: string;
  output?: string;
  retryFor?: string;
  shiftToNow?: boolean;
  stateDir?: string;
  listen?: string;
  send?: boolean;
  spoolSize?: string;
  jaeger?: string;
  open?: boolean;
  details?: boolean;
  json?: boolean;
  markdown?: boolean;
  html?: string;
  trace?: string;
  failOn?: 'failures' | 'delays';
  failAbove?: string;
  by?: string[];
  where?: string[];
  limit?: string;
}

/** 2 is for wrong usage, which is thrown. */
export type ExitCode = 0 | 1 | 3;

/** What `--help` needs of a command. Its code is loaded only to run it. */
export interface Command {
  name: string;
  usage: string;
  summary: string;
  /** Flags under their headings. */
  flags: Record<string, Record<string, Options>>;
  examples: [commandLine: string, purpose: string][];
  load(): Promise<{ run(flags: Flags): Promise<ExitCode> }>;
}
