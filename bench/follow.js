import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { printBlock } from '../test/support/go-printer.js';
import { auditLine, isSlowEvent } from './audit-log.js';
import { blockModel, inCri } from './logs.js';
import { CLI, check, launch, procFile } from './measure.js';
import { startSink } from './sink.js';

const FILES = 100;
/** Until then the compiler and the first collections are still at work. */
const SETTLE_SECONDS = 45;
const IDLE_SECONDS = 30;
const BLOCKS = { perSecond: 1000, seconds: 20 };
/** Longer than the joiner remembers what it gave, so that its steady state is in the figure. */
const EVENTS = { perSecond: 2000, seconds: 90 };
const TICKS_PER_SECOND = 100;

/** Follows a node's worth of pod logs while nothing is written, and then while they all are. */
export async function benchFollow(directory) {
  const paths = writePodLogs(directory);
  const writtenMs = new Map();
  const latencies = [];
  const onBody = (body) => {
    for (const [, number] of body.toString().matchAll(/"klogtrace\.number","value":\{"stringValue":"(\d+)"/g)) {
      latencies.push(performance.now() - writtenMs.get(number));
    }
  };
  const sink = await startSink('klogtrace.number', { onBody });
  console.log(`\nfollow --no-join, ${FILES} pod logs`);
  await afterIdling(directory, ['--no-join'], sink, async (follower) => {
    await atPace(BLOCKS, (index) => {
      const model = blockModel(index);
      appendFileSync(paths[index % FILES], inCri(printBlock(model)));
      writtenMs.set(model.number, performance.now());
    });
    await sleep(3000);
    check('the blocks delivered', latencies.length, writtenMs.size);
    latencies.sort((a, b) => a - b);
    const [half, most] = [0.5, 0.99].map((share) => latencies[Math.floor(share * latencies.length)].toFixed(0));
    console.log(
      `  ${BLOCKS.perSecond} blocks a second: half within ${half} ms, 99% within ${most} ms, ${follower.peakMb.toFixed(0)} MB`,
    );
  });
}

/** The same pod logs and an audit log, while nothing is written, and then while the audit log is. */
export async function benchFollowJoined(directory) {
  writePodLogs(directory);
  const path = join(directory, 'audit.log');
  writeFileSync(path, '');
  const sink = await startSink('"stringValue":"request"');
  console.log(`\nfollow, ${FILES} pod logs and an audit log`);
  await afterIdling(directory, [path, '--incidents'], sink, async (follower) => {
    const startMs = Date.now();
    let slow = 0;
    const usage = await usageDuring(follower, () =>
      atPace(EVENTS, (index) => {
        appendFileSync(path, auditLine(index, startMs, 1000 / EVENTS.perSecond));
        if (isSlowEvent(index)) slow++;
      }),
    );
    await sleep(6000);
    check('the requests delivered', sink.count, slow);
    console.log(`  ${EVENTS.perSecond} audit events a second, 0.5% slow, for ${EVENTS.seconds} s: ${usage}`);
  });
}

function writePodLogs(directory) {
  return Array.from({ length: FILES }, (_, index) => {
    const container = join(directory, `pods/ns_pod-${index}_uid/app`);
    mkdirSync(container, { recursive: true });
    writeFileSync(join(container, '0.log'), inCri('I0710 03:29:26.000000       1 main.go:1] started\n'));
    return join(container, '0.log');
  });
}

/** Starts a follower, prints what it takes when idle, and then gives it to `load`. */
async function afterIdling(directory, args, sink, load) {
  const flags = ['--state-dir', join(directory, 'state'), '--endpoint', sink.url, '--listen', '127.0.0.1:0'];
  const follower = launch(process.execPath, [CLI, 'follow', join(directory, 'pods'), ...args, ...flags], 'ignore');
  try {
    await sleep(SETTLE_SECONDS * 1000);
    console.log(`  idle for ${IDLE_SECONDS} s: ${await usageDuring(follower, () => sleep(IDLE_SECONDS * 1000))}`);
    await load(follower);
  } finally {
    follower.child.kill('SIGKILL');
    await follower.done;
    sink.close();
  }
}

async function usageDuring(follower, work) {
  const cpuSeconds = () =>
    procFile(follower.child.pid, 'stat')
      .split(' ')
      .slice(13, 15)
      .reduce((sum, ticks) => sum + ticks / TICKS_PER_SECOND, 0);
  const before = { cpu: cpuSeconds(), wall: follower.elapsed() };
  await work();
  const share = (cpuSeconds() - before.cpu) / (follower.elapsed() - before.wall);
  return `${(100 * share).toFixed(2)}% of a core, ${follower.peakMb.toFixed(0)} MB`;
}

async function atPace({ perSecond, seconds }, write) {
  const total = perSecond * seconds;
  const startMs = performance.now();
  for (let index = 0; index < total; await sleep(5)) {
    const due = Math.min(total, ((performance.now() - startMs) / 1000) * perSecond);
    while (index < due) write(index++);
  }
}
