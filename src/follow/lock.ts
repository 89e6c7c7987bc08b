import { hash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, existsSync, openSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { connect, createServer, type Server } from 'node:net';
import { join } from 'node:path';
import { describeError, errorCode } from '../common/errors.ts';

const LOCK_NAME = /^lock-[\da-f]{8}$/;

/**
 * Claims a directory, and returns what gives it up. The lock is a listening socket, since the kernel closes that
 * when its owner dies, and any container that mounts the directory can reach it. A pid would be reused.
 */
export async function lockDirectory(directory: string): Promise<() => void> {
  const server = createServer((socket) => socket.destroy()).unref();
  const inUse = new Error(
    `another klogtrace follow is using ${directory}. Stop it, or give this one its own --state-dir.`,
  );
  try {
    return await (process.platform === 'win32' ? lockByPipe : lockBySocket)(directory, server, inUse);
  } catch (error) {
    server.close();
    if (error === inUse || errorCode(error) === 'EADDRINUSE') throw inUse;
    throw new Error(
      `cannot lock ${directory}: ${describeError(error)}. --state-dir must be a writable local directory.`,
    );
  }
}

async function lockBySocket(directory: string, server: Server, inUse: Error): Promise<() => void> {
  // A socket's path may have about a hundred bytes. Linux offers a short way to any directory.
  const descriptor = openSync(directory, 'r');
  const shortPath = existsSync('/proc/self/fd') ? `/proc/self/fd/${descriptor}` : directory;
  const own = `lock-${randomBytes(4).toString('hex')}`;
  const release = (): void => {
    server.close();
    rmSync(join(directory, own), { force: true });
    closeSync(descriptor);
  };
  try {
    await once(server.listen({ path: join(shortPath, own), writableAll: true }), 'listening');
    // Each listens before it looks, so of two that start together at least one sees the other.
    for (const name of readdirSync(directory).filter((entry) => LOCK_NAME.test(entry) && entry !== own)) {
      if (await answers(join(shortPath, name))) throw inUse;
      rmSync(join(directory, name), { force: true });
    }
    return release;
  } catch (error) {
    release();
    throw error;
  }
}

async function lockByPipe(directory: string, server: Server): Promise<() => void> {
  const name = `klogtrace-${hash('sha256', realpathSync.native(directory))}`;
  await once(server.listen(`\\\\.\\pipe\\${name}`), 'listening');
  return () => server.close();
}

async function answers(path: string): Promise<boolean> {
  const socket = connect(path);
  try {
    await once(socket, 'connect');
    return true;
  } catch (error) {
    return !['ECONNREFUSED', 'ENOENT', 'ENOTSOCK'].includes(errorCode(error) ?? '');
  } finally {
    socket.destroy();
  }
}
