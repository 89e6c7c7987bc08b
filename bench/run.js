// npm run bench [-- NAME...] [--runs N]. It needs Linux, about 8 GB of temporary space, and Go for `collector`.
import { mkdtempSync, rmSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import * as run from './contenders.js';
import { httplogLine } from './filler.js';
import { benchFollow, benchFollowJoined } from './follow.js';
import { inCri, writeAuditLog, writeCluster, writeLog, writePods, writeSignals, writeSmallFiles } from './logs.js';
import { compare } from './measure.js';
import { benchPage } from './page.js';

const { values, positionals } = parseArgs({ allowPositionals: true, options: { runs: { type: 'string' } } });
const runs = Number(values.runs ?? 5);
const longRuns = Math.min(runs, 3);
const SLOW_BACKEND_MS = 20;
const COUNTERS = Object.entries({ top: run.top, report: run.report });

let directory;
const sparse = (megabytes, form) => writeLog(join(directory, `sparse-${megabytes}.log`), megabytes, 0.007, form);
const dense = (megabytes) => writeLog(join(directory, `dense-${megabytes}.log`), megabytes, 1);

function tenfold(title, [small, large], contend) {
  return compare(title, longRuns, {
    'ten times the size': () => contend(large),
    'the usual size': () => contend(small),
  });
}

const BENCHMARKS = {
  async scan() {
    for (const [name, form] of Object.entries({ httplog: { fillerLine: httplogLine }, mixed: {} })) {
      const log = sparse(500, form);
      for (const [command, contend] of Object.entries({ convert: run.convert, report: run.report })) {
        await compare(`${command}, 500 MB, ${log.blocks} blocks among ${log.lines} ${name} lines`, runs, {
          klogtrace: () => contend(log),
          'a readline loop': () => run.readline(log),
        });
      }
    }
  },
  async audit() {
    const log = writeAuditLog(join(directory, 'audit.log'), 500);
    for (const [command, contend] of COUNTERS) {
      await compare(`${command}, 500 MB of audit log, 0.5% slow`, runs, {
        klogtrace: () => contend(log),
        'readline and JSON.parse': () => run.parseLines(log),
      });
    }
  },
  async files() {
    const [apart, together] = writeSmallFiles(directory, 5000);
    await compare('convert, 5,000 blocks', runs, {
      'a file for each': () => run.convert(apart),
      'all in one file': () => run.convert(together),
    });
  },
  async collector() {
    const log = sparse(500, { wrap: inCri });
    await compare('convert, 500 MB of mixed lines in CRI', longRuns, {
      klogtrace: () => run.convert(log),
      "the Collector's file log receiver": () => run.collector(log),
    });
  },
  async blocks() {
    const log = dense(50);
    await compare('convert, 50 MB of blocks', runs, {
      klogtrace: () => run.convert(log),
      'klogtrace --no-join': () => run.convert(log, '--no-join'),
      'JSON.parse and JSON.stringify': () => run.reserialise(log),
    });
  },
  async send() {
    const log = dense(50);
    await compare('send, 50 MB of blocks', runs, {
      klogtrace: () => run.send(log),
      "the SDK's Tracer and processor": () => run.sdk(log),
    });
  },
  async 'scale-scan'() {
    const [small, large] = [sparse(500), sparse(5000)];
    await compare('convert, 5 GB of mixed lines', longRuns, {
      'ten times the size': () => run.convert(large),
      'the usual size': () => run.convert(small),
      'a readline loop, on 5 GB': () => run.readline(large),
    });
  },
  async 'scale-blocks'() {
    const logs = [dense(50), dense(500)];
    await tenfold('convert, 500 MB of blocks', logs, run.convert);
    await tenfold('send, 500 MB of blocks', logs, run.send);
  },
  async 'scale-join'() {
    const logs = [50, 500].map((megabytes) => writeCluster(join(directory, `cluster-${megabytes}`), megabytes));
    await tenfold('convert, 500 MB of slow requests in three logs', logs, run.convertJoined);
  },
  async 'scale-slow'() {
    const logs = [dense(50), dense(500)];
    await tenfold('convert, 500 MB of blocks, into a pipe of 25 MB/s', logs, run.convertIntoSlowPipe);
    await tenfold(`send, 500 MB of blocks, to a backend that takes ${SLOW_BACKEND_MS} ms`, logs, (log) =>
      run.send(log, SLOW_BACKEND_MS),
    );
  },
  async 'scale-pods'() {
    const logs = [1000, 10_000].map((count) => writePods(join(directory, `pods-${count}.log`), count));
    await tenfold('report, 10,000 pods that stall at once', logs, run.report);
  },
  async 'scale-users'() {
    const logs = [115, 1150].map((megabytes) => writeAuditLog(join(directory, `${megabytes}.log`), megabytes, true));
    for (const [command, contend] of COUNTERS) await tenfold(`${command}, a million distinct users`, logs, contend);
  },
  async 'scale-signals'() {
    for (const perSecond of [6000, 50]) {
      const logs = [1e6, 1e7].map((lines) => writeSignals(join(directory, `signals-${lines}.log`), lines, perSecond));
      await tenfold(`report, ten million signal lines, ${perSecond} a second`, logs, run.report);
    }
  },
  page: () => benchPage(directory, runs),
  follow: () => benchFollow(directory),
  'follow-join': () => benchFollowJoined(directory),
  async start() {
    const log = dense(0.02);
    await compare(`convert, ${log.blocks} blocks`, 4 * runs + 1, {
      klogtrace: () => run.convert(log),
      'Node with nothing to do': run.bareNode,
    });
  },
  async report() {
    const log = dense(700);
    await compare(`report, ${log.blocks} blocks`, 1, {
      klogtrace: () => run.report(log),
      'a readline loop': () => run.readline(log),
    });
  },
};

const unknown = positionals.find((name) => !Object.hasOwn(BENCHMARKS, name));
if (unknown) throw new Error(`There is no benchmark "${unknown}". There are: ${Object.keys(BENCHMARKS).join(', ')}`);
console.log(`Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0].model}`);
for (const name of positionals.length > 0 ? positionals : Object.keys(BENCHMARKS)) {
  directory = mkdtempSync(join(tmpdir(), 'klogtrace-bench-'));
  try {
    await BENCHMARKS[name]();
  } finally {
    rmSync(directory, { recursive: true });
  }
}
