import { getSystemErrorMap } from 'node:util';

/** A flag, variable or option with a value that cannot work. The CLI exits 2. */
export class UsageError extends Error {
  override name = 'UsageError';
}

export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

/** The cause in words: "no such file or directory" rather than "ENOENT: ..., open '/x'". */
export function describeError(error: unknown): string {
  if (error instanceof AggregateError && error.errors.length > 0) return describeError(error.errors[0]);
  if (!(error instanceof Error)) return String(error);
  const { errno, syscall } = error as NodeJS.ErrnoException;
  const system = syscall && errno ? getSystemErrorMap().get(errno)?.[1] : undefined;
  return system ?? error.message;
}

/** Does the work, or fails with "cannot WHAT: CAUSE". */
export async function tryTo<T>(what: string, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw new Error(`cannot ${what}: ${describeError(error)}`);
  }
}
