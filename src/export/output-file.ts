import fs from 'node:fs';

export const OWNER_ONLY = 0o600;

/** A file that takes its place only when told to, so that a failure leaves the old one. */
export class OutputFile {
  readonly path: string;
  /** Undefined for a device or pipe, which is written to directly. */
  readonly #temporary: string | undefined;
  readonly #descriptor: number;
  #isOpen = true;

  /** Without a `mode`, it gets that of the file that it replaces. */
  constructor(path: string, { temporary, mode }: { temporary?: string; mode?: number } = {}) {
    const existing = fs.statSync(path, { throwIfNoEntry: false });
    // Through a link, the file that it points to is replaced.
    this.path = existing?.isFile() ? fs.realpathSync(path) : path;
    this.#temporary = existing && !existing.isFile() ? undefined : (temporary ?? `${this.path}.${process.pid}.tmp`);
    this.#descriptor = fs.openSync(this.#temporary ?? path, 'w', mode ?? existing?.mode);
  }

  get replacesFile(): boolean {
    return this.#temporary !== undefined && fs.existsSync(this.path);
  }

  write(data: string | Uint8Array): void {
    fs.writeFileSync(this.#descriptor, data);
  }

  commit(path = this.path): void {
    if (this.#temporary) fs.fsyncSync(this.#descriptor);
    this.#close();
    if (this.#temporary) fs.renameSync(this.#temporary, path);
  }

  /** Does nothing after a commit. */
  discard(): void {
    this.#close();
    if (this.#temporary) fs.rmSync(this.#temporary, { force: true });
  }

  #close(): void {
    if (!this.#isOpen) return;
    this.#isOpen = false;
    fs.closeSync(this.#descriptor);
  }
}

/** A fixed `temporary` leaves no litter after a kill, but suits only a caller that holds a lock. */
export function replaceFile(path: string, data: string, temporary?: string): void {
  // One that a kill left behind may be another user's.
  if (temporary) fs.rmSync(temporary, { force: true });
  const file = new OutputFile(path, { temporary });
  try {
    file.write(data);
    file.commit();
  } finally {
    file.discard();
  }
}
