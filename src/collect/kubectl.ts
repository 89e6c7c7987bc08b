// The user's own kubectl, which knows every cloud's login. All that it is asked of a cluster is `get --raw`: that can only
// read, and is one request, where `kubectl logs` or `get pods` would first ask for every API group.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import * as v from 'valibot';
import { parseJson } from '../common/json.ts';
import { MINUTE_MS } from '../common/time.ts';
import { gunzip } from '../sources/gunzip.ts';
import { CallError, errorOfKubectl } from './call-error.ts';

export interface KubectlSettings {
  /** Those that choose the cluster. */
  flags: string[];
  /** What to put before each path. */
  root: string;
  /** How long a call may send nothing. */
  timeoutMs: number;
  signal: AbortSignal;
}

const LONGEST_CALL_MS = 10 * MINUTE_MS;
const MOST_ANSWER_BYTES = 64 * 1024 * 1024;
const MOST_STDERR = 16 * 1024;

export class Kubectl {
  readonly settings: KubectlSettings;

  constructor(settings: KubectlSettings) {
    this.settings = settings;
  }

  /** What a command prints. */
  async run(...args: string[]): Promise<string> {
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of this.#stream(args)) {
      size += chunk.length;
      if (size > MOST_ANSWER_BYTES) throw new CallError('failed', 'the answer is past the limit of 64 MiB');
      chunks.push(chunk);
    }
    return Buffer.concat(chunks).toString();
  }

  text(path: string): Promise<string> {
    return this.run(...this.#getting(path));
  }

  /** Only what the schema names is kept. */
  async json<T>(path: string, schema: v.GenericSchema<unknown, T>): Promise<T> {
    const { success, output } = v.safeParse(schema, parseJson(await this.text(path)));
    if (success) return output;
    throw new CallError('failed', "the answer is not a Kubernetes API server's");
  }

  /** Gives the whole lines that came before any failure. */
  async *lines(path: string): AsyncGenerator<string> {
    const bytes = this.#stream(this.#getting(path));
    const input = Readable.from(path.endsWith('.gz') ? gunzip(bytes) : bytes);
    try {
      yield* createInterface({ input, crlfDelay: Infinity });
    } finally {
      input.on('error', () => {}).destroy();
    }
  }

  #getting(path: string): string[] {
    return ['get', '--raw', this.settings.root + path];
  }

  async *#stream(args: string[]): AsyncGenerator<Buffer> {
    const { flags, timeoutMs, signal } = this.settings;
    if (signal.aborted) throw new CallError('interrupted');
    const child = spawn('kubectl', [...flags, ...args], { stdio: ['ignore', 'pipe', 'pipe'] });
    await once(child, 'spawn');
    const [exited, closed] = [once(child, 'exit'), once(child, 'close')];
    let stderr = '';
    let stoppedBy: CallError | undefined;
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      stderr = (stderr + text).slice(-MOST_STDERR);
    });
    // A login plugin may outlive kubectl, and keep its pipes open.
    const stop = (reason: 'timeout' | 'interrupted'): void => {
      stoppedBy ??= new CallError(reason, stderr.trim());
      child.kill('SIGKILL');
      child.stdout.destroy();
      child.stderr.destroy();
    };
    const interrupt = (): void => stop('interrupted');
    const [silence, deadline] = [setTimeout(stop, timeoutMs, 'timeout'), setTimeout(stop, LONGEST_CALL_MS, 'timeout')];
    signal.addEventListener('abort', interrupt);
    try {
      for await (const chunk of child.stdout) {
        yield chunk;
        silence.refresh();
      }
      const [code, signalName] = await exited;
      if (code === 0) return;
      await closed;
      // A terminal sends its Ctrl-C to kubectl too.
      throw signalName === 'SIGINT' ? new CallError('interrupted') : errorOfKubectl(stderr);
    } catch (error) {
      throw stoppedBy ?? error;
    } finally {
      clearTimeout(silence);
      clearTimeout(deadline);
      signal.removeEventListener('abort', interrupt);
      interrupt();
    }
  }
}
