import { closeSync, openSync, writeFileSync } from 'node:fs';
import { printBlock, printEntry } from '../test/support/go-printer.js';
import { nested, request, START_MS, step } from '../test/support/models.js';

const ORDINARY = [
  'httplog.go:132] "HTTP" verb="GET" URI="/api/v1/namespaces/shop/pods/web-N" latency="2.N1ms" userAgent="kubelet/v1.28.4 (linux/amd64)" srcIP="192.0.2.7:4N" resp=200',
  'controller.go:624] quota admission added evaluator for: widgets-N.example.com',
  'handler.go:232] Adding GroupVersion group-N.example.com v1 to ResourceManager',
  'alloc.go:330] "allocated clusterIPs" service="shop/web-N" clusterIPs={"IPv4":"10.96.0.1"}',
  'watcher.go:245] watch chan error: etcdserver: mvcc: required revision N has been compacted [retrying]',
  'cacher.go:460] cacher (pods): unexpected ListAndWatch error: too old resource version: N; reinitializing...',
];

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

/** Writes `megabytes` of log, of which `blockShare` is blocks. */
export function writeLog(path, megabytes, blockShare, wrap = (text) => text) {
  const lines = Array.from({ length: 600 }, (_, index) => {
    const text = ORDINARY[index % ORDINARY.length].replaceAll('N', String(index * 7919));
    return wrap(`I0710 03:29:26.${String(index).padStart(6, '0')}       1 ${text}\n`);
  });
  const file = openSync(path, 'w');
  const log = { path, blocks: 0, spans: 0, lines: 0, bytes: 0 };
  let [pending, blockBytes] = ['', 0];
  const countSpans = ({ items }) => items.reduce((sum, item) => sum + countSpans(item), 1);
  const add = (text, lineCount) => {
    pending += text;
    log.bytes += text.length;
    log.lines += lineCount;
    if (pending.length < 1e6) return;
    writeFileSync(file, pending);
    pending = '';
  };
  while (log.bytes < megabytes * 1e6) {
    if (blockBytes > blockShare * log.bytes) add(lines[log.lines % lines.length], 1);
    else {
      const model = blockModel(log.blocks++);
      const text = wrap(printBlock(model));
      log.spans += countSpans(model);
      blockBytes += text.length;
      add(text, countSpans(model) + 1);
    }
  }
  // The Collector ends a block only when the next line begins.
  add(lines[0], 1);
  writeFileSync(file, pending);
  closeSync(file);
  return log;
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
