// Does the kubelet's part, without containers: the pod's programs run on this host with the manifests' arguments,
// variables and files. Only paths and ports are moved.
import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { eventually } from '../support/otlp.js';
import { CLI, EXAMPLE, freePorts, scratch, start } from '../support/processes.js';
import { statusAt } from './follower.js';
import { ofKind } from './kustomize.js';
import { program } from './programs.js';

export const NODE_NAME = 'node-a';
export const POD_LOG = 'var/log/pods/kube-system_kube-apiserver-a_0a1b/kube-apiserver/0.log';
/** Those of its requests. Its incidents' come on top, a few seconds later. */
export const EXAMPLE_SPANS = 762;
export const exampleAsPodLog = () =>
  readFileSync(EXAMPLE, 'utf8').replace(/^(?!$(?!\n))/gm, '2026-12-25T08:48:00Z stderr F ');

/** A node's file system, which outlasts its pods. */
export const createNode = (files = { [POD_LOG]: exampleAsPodLog() }) => scratch(files);

/** Does the runtime's part for a static pod: returns a function that logs its stderr, which comes in any chunks. */
export function podLogOf(node, container) {
  const path = join(node, `var/log/pods/kube-system_${container}-${NODE_NAME}_0a1b/${container}/0.log`);
  mkdirSync(dirname(path), { recursive: true });
  let unfinished = '';
  return (text) => {
    const lines = (unfinished + text).split('\n');
    unfinished = lines.pop();
    const time = new Date().toISOString();
    appendFileSync(path, lines.map((line) => `${time} stderr F ${line}\n`).join(''));
  };
}

/** `prefix` is a command to run klogtrace under. */
export async function startPod(objects, node, { prefix = [] } = {}) {
  const { spec } = ofKind(objects, 'DaemonSet').spec.template;
  const [prepare, sidecar] = spec.initContainers;
  const [main] = spec.containers;
  const [http, grpc, health, collectorMetrics, metrics] = await freePorts(5);
  const dataOf = (name) => objects.find(({ data, metadata }) => data && metadata.name === name).data;
  const volumes = new Map(spec.volumes.map((volume) => [volume.name, directoryOf(volume, node, dataOf)]));

  function resolve({ command = [], args = [], volumeMounts, ...container }) {
    const move = (text) =>
      volumeMounts.reduce(
        (moved, { name, mountPath }) => moved.replace(new RegExp(`(?<=^|=)${mountPath}(?=/|$)`), volumes.get(name)),
        text.replace('127.0.0.1:4318', `127.0.0.1:${http}`).replace('=:9464', `=127.0.0.1:${metrics}`),
      );
    const env = environmentOf(container, dataOf, move);
    return { env, words: [...command, ...args].map((word) => expand(move(word), env)) };
  }

  const [install, ...installArgs] = resolve(prepare).words;
  execFileSync(install, installArgs);

  const { env, words } = resolve(sidecar);
  const loopback = {
    OTLP_HTTP_ADDRESS: `127.0.0.1:${http}`,
    OTLP_GRPC_ADDRESS: `127.0.0.1:${grpc}`,
    HEALTH_ADDRESS: `127.0.0.1:${health}`,
    METRICS_HOST: '127.0.0.1',
    METRICS_PORT: collectorMetrics,
  };
  const collector = start(program('collector'), words, { env: { ...env, ...loopback } });
  await untilItAnswers(`http://127.0.0.1:${health}`, collector);

  const own = resolve(main);
  const [command, ...args] = [...prefix, process.execPath, CLI, ...own.words];
  const follower = start(command, args, { env: own.env });
  const url = `http://127.0.0.1:${metrics}`;
  await untilItAnswers(`${url}/healthz`, follower);

  return {
    follower,
    ports: { metrics, 'otel-metrics': collectorMetrics },
    ...statusAt(url),
    /** Resolves to all that the two programs printed. */
    async stop() {
      const results = [await follower.stop('SIGTERM'), await collector.stop('SIGTERM')];
      return results.map(({ stdout, stderr }) => stdout + stderr).join('');
    },
  };
}

function directoryOf({ hostPath, configMap }, node, dataOf) {
  if (hostPath) {
    mkdirSync(join(node, hostPath.path), { recursive: true });
    return join(node, hostPath.path);
  }
  const directory = scratch();
  for (const [name, text] of Object.entries(dataOf(configMap.name))) writeFileSync(join(directory, name), text);
  return directory;
}

/** As in Kubernetes, a value can refer only to the variables before it. */
function environmentOf({ envFrom = [], env = [] }, dataOf, move) {
  const values = Object.assign({}, ...envFrom.map(({ configMapRef }) => dataOf(configMapRef.name)));
  for (const { name, value, valueFrom: { fieldRef, secretKeyRef } = {} } of env) {
    if (fieldRef) values[name] = { 'spec.nodeName': NODE_NAME }[fieldRef.fieldPath];
    else if (secretKeyRef) {
      const encoded = dataOf(secretKeyRef.name)[secretKeyRef.key];
      if (encoded || !secretKeyRef.optional) values[name] = Buffer.from(encoded, 'base64').toString();
    } else values[name] = expand(move(value), values);
  }
  return values;
}

const expand = (text, values) => text.replace(/\$\((\w+)\)/g, (whole, name) => values[name] ?? whole);

const untilItAnswers = (url, running) =>
  eventually(async () => expect((await fetch(url).catch(() => ({}))).status, running.stderr).toBe(200));
