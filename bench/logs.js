import { closeSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { printBlock, printEntry } from '../test/support/go-printer.js';
import { nested, request, START_MS, step } from '../test/support/models.js';
import { failedDial, failedRequest, failedWebhook, klog, REFUSED } from '../test/support/plane.js';
import { logsOf, served } from '../test/support/request-logs.js';
import { auditLine, isSlowEvent } from './audit-log.js';
import { mixedLine } from './filler.js';

const GAP_MS = { filler: 1.003, audit: 2.003, slowRequest: 100 };

/** Distinct blocks in the shapes and proportions of a real 1.28 log: three spans each on average. */
export function blockModel(index, startMs = START_MS + 7 * index) {
  const ms = 500 + (index % 1500);
  const storage = { key: `/pods/shop/web-${index}`, type: '*core.Pod', resource: 'pods' };
  const create = nested('Create etcd3', 1, ms - 90, [step('Txn call succeeded', 2, ms - 90)], storage);
  const failure = step('Write to database call failed', ms - 90, ms, {
    len: 2557,
    err: `pods "web-${index}" already exists`,
  });
  const shapes = [
    {},
    { name: 'Get', items: [step('About to write a response', 0, ms)] },
    {},
    { name: 'Create', items: [create, failure] },
  ];
  return request(index, { startMs, ms, ...shapes[index % shapes.length] });
}

export function inCri(text) {
  return text.replace(/^(?=.)/gm, '2024-07-10T03:29:26.026697123Z stderr F ');
}

class LogFile {
  bytes = 0;
  #descriptor;
  #pending = '';

  constructor(path) {
    this.#descriptor = openSync(path, 'w');
  }

  add(text) {
    this.#pending += text;
    this.bytes += text.length;
    if (this.#pending.length < 1e6) return;
    writeFileSync(this.#descriptor, this.#pending);
    this.#pending = '';
  }

  close() {
    writeFileSync(this.#descriptor, this.#pending);
    closeSync(this.#descriptor);
  }
}

/** Writes `megabytes` of log, of which `blockShare` is blocks. */
export function writeLog(path, megabytes, blockShare, { wrap = (text) => text, fillerLine = mixedLine } = {}) {
  const file = new LogFile(path);
  const log = { path, blocks: 0, spans: 0, lines: 0 };
  let [blockBytes, fillerLines] = [0, 0];
  const nowMs = () => START_MS + GAP_MS.filler * fillerLines + 7 * log.blocks;
  const countSpans = ({ items }) => items.reduce((sum, item) => sum + countSpans(item), 1);
  const addFiller = () => {
    file.add(wrap(fillerLine(fillerLines, nowMs())));
    fillerLines++;
    log.lines++;
  };
  while (file.bytes < megabytes * 1e6) {
    if (blockBytes > blockShare * file.bytes) addFiller();
    else {
      const model = blockModel(log.blocks, Math.floor(nowMs()));
      const text = wrap(printBlock(model));
      file.add(text);
      blockBytes += text.length;
      log.blocks++;
      log.spans += countSpans(model);
      log.lines += countSpans(model) + 1;
    }
  }
  // The Collector ends a block only when the next line begins.
  addFiller();
  file.close();
  return log;
}

/** With `isCrowded`, each request is of another user. */
export function writeAuditLog(path, megabytes, isCrowded = false) {
  const file = new LogFile(path);
  const log = { path, blocks: 0, operations: 0, requests: 0, lines: 0 };
  for (; file.bytes < megabytes * 1e6; log.lines++) {
    const line = auditLine(log.lines, START_MS, GAP_MS.audit);
    file.add(isCrowded ? line.replace('"username":"', `$&${log.lines}:`) : line);
    // An arrival is of the request on the next line, if there is one.
    if (line.includes('ResponseComplete') || file.bytes >= megabytes * 1e6) log.requests++;
    if (isSlowEvent(log.lines)) log.operations++;
  }
  file.close();
  return log;
}

const SIGNAL_LINES = [
  (second) => klog(second, 'watch chan error: etcdserver: no leader'),
  (second) => failedRequest(second, 'etcdserver: request timed out'),
  (second) => failedDial(second, '192.0.2.5:2379'),
  (second) => failedWebhook(second, 'a.example', REFUSED('192.0.2.9:443')),
  (second) => klog(second, '"Unable to authenticate the request" err="invalid bearer token"'),
];

/** An API server's log of an outage, in which every line is a signal. */
export function writeSignals(path, lines, perSecond) {
  const file = new LogFile(path);
  for (let index = 0; index < lines; index++)
    file.add(SIGNAL_LINES[index % SIGNAL_LINES.length](index / perSecond).text);
  file.close();
  return { path, blocks: 0, webhookFailures: lines / SIGNAL_LINES.length };
}

/** The same blocks twice: each in a file of its own, and all in one. */
export function writeSmallFiles(directory, count) {
  const texts = Array.from({ length: count }, (_, index) => printBlock(blockModel(index)));
  const [apart, together] = [join(directory, 'apart'), join(directory, 'together.log')];
  mkdirSync(apart);
  for (const [index, text] of texts.entries()) writeFileSync(join(apart, `api-${index}.log`), text);
  writeFileSync(together, texts.join(''));
  return [apart, together].map((path) => ({ path, blocks: count }));
}

/** A directory with an API server's log, its audit log and etcd's, in order of time. Every request is slow, and in all three. */
export function writeCluster(path, megabytes) {
  mkdirSync(path);
  const files = Object.keys(logsOf([])).map((name) => [name, new LogFile(join(path, name))]);
  let requests = 0;
  for (; files.reduce((sum, [, { bytes }]) => sum + bytes, 0) < megabytes * 1e6; requests++) {
    const texts = logsOf([served(requests, { at: GAP_MS.slowRequest * requests })]);
    for (const [name, file] of files) file.add(texts[name]);
  }
  for (const [, file] of files) file.close();
  return { path, requests };
}

/** One log of `count` pods, as `kubectl logs --prefix` gives it. Half are etcd's, and all stall at once. */
export function writePods(path, count) {
  const pods = Array.from({ length: count }, (_, pod) => {
    const isEtcd = pod % 2 === 1;
    const models = [0, 1, 2].map((index) =>
      request(3 * pod + index, { startMs: START_MS + 100 * index, items: [step('Txn call completed', 0, 600)] }),
    );
    const text = models.map((model) => (isEtcd ? `${printEntry(model, 'G').text}\n` : printBlock(model))).join('');
    return text.replace(/^(?=.)/gm, isEtcd ? `[pod/etcd-${pod}/etcd] ` : `[pod/api-${pod}/kube-apiserver] `);
  });
  writeFileSync(path, pods.join(''));
  return { path, blocks: 3 * count };
}
