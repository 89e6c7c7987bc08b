import { createRequire } from 'node:module';

/** For a library that few runs need, in code that cannot wait for an import(). */
export const loadLibrary = createRequire(import.meta.url);

export const VERSION: string = loadLibrary('../../package.json').version;
