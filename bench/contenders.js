// Each runs one program over one log, checks that it did the whole job, and returns its time and peak memory.
import { closeSync, createReadStream, openSync, writeFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { program } from '../test/e2e/programs.js';
import { baseline, CLI, check, launch } from './measure.js';
import { countIn, startSink } from './sink.js';

const node = process.execPath;
const SPAN = 'TimeUnixNano":"';
const SLOW_PIPE_BYTES_PER_MS = 25_000;

async function printing(command, args) {
  const { child, done } = launch(command, args);
  const [printed, result] = await Promise.all([text(child.stdout), done]);
  check(`the exit code of ${args.join(' ')}`, result.code, 0);
  return { ...result, printed };
}

async function counting(command, args, expected) {
  const result = await printing(command, args);
  check(`the count from ${args.join(' ')}`, Number(result.printed), expected);
  return result;
}

async function writing(args, output, expectedLines) {
  const file = openSync(output, 'w');
  const result = await launch(node, args, file).done;
  closeSync(file);
  let lines = 0;
  for await (const chunk of createReadStream(output, { highWaterMark: 1 << 20 })) lines += countIn(chunk, 10);
  check(`the lines from ${args.join(' ')}`, lines, expectedLines);
  return result;
}

export const convert = ({ path, blocks }, ...flags) =>
  writing([CLI, 'convert', ...flags, path], `${path}.jsonl`, blocks);
/** A piece that was not joined would be a line too many. */
export const convertJoined = ({ path, requests }) => writing([CLI, 'convert', path], `${path}.jsonl`, requests);
export const reserialise = ({ path, blocks }) =>
  writing([baseline('reserialise'), `${path}.jsonl`], `${path}.again`, blocks);
export const parseLines = (log) => counting(node, [baseline('parse-lines'), log.path], log.lines);
export const readline = (log) => counting(node, [baseline('readline'), log.path], log.lines);
export const bareNode = () => printing(node, ['--eval', '']);

export async function report(log) {
  const result = await printing(node, [CLI, 'report', '--json', log.path]);
  const { blocks, operations, webhookFailures } = JSON.parse(result.printed);
  check('the blocks reported', blocks, log.blocks);
  if (log.webhookFailures) check('the failures reported', webhookFailures[0].count, log.webhookFailures);
  if (log.operations) check('the operations reported', operations, log.operations);
  return result;
}

export async function top(log) {
  const result = await printing(node, [CLI, 'top', '--json', '--limit', '20', log.path]);
  check('the requests counted', JSON.parse(result.printed).covers.requests, log.requests);
  return result;
}

export async function convertIntoSlowPipe(log) {
  const { child, done } = launch(node, [CLI, 'convert', log.path]);
  let [lines, owedMs] = [0, 0];
  for await (const chunk of child.stdout) {
    lines += countIn(chunk, 10);
    owedMs += chunk.length / SLOW_PIPE_BYTES_PER_MS;
    if (owedMs < 10) continue;
    await sleep(owedMs);
    owedMs = 0;
  }
  check('the lines through the pipe', lines, log.blocks);
  return done;
}

async function sending(log, argsFor, delayMs) {
  const sink = await startSink(SPAN, { delayMs });
  const result = await printing(node, argsFor(sink.url));
  sink.close();
  check('the spans received', sink.count / 2, log.spans);
  return result;
}

export const send = (log, delayMs) => sending(log, (url) => [CLI, 'send', log.path, '--endpoint', url], delayMs);

export async function sdk(log) {
  const result = await sending(log, (url) => ['--expose-gc', baseline('sdk'), log.path, url]);
  return { ...result, seconds: result.seconds - Number(result.printed) };
}

/** It joins each block's lines and drops the rest, and parses neither the block nor the CRI prefix. */
export async function collector(log) {
  let onDone;
  const finished = new Promise((resolve) => {
    onDone = resolve;
  });
  const sink = await startSink('] END', { onBody: (_body, { count }) => count >= log.blocks && onDone() });
  const config = {
    receivers: {
      file_log: {
        include: [log.path],
        start_at: 'beginning',
        poll_interval: '10ms',
        multiline: { line_start_pattern: String.raw`^(?:\S+ stderr F )?[IWEF]\d{4} ` },
        operators: [{ type: 'filter', expr: 'not (body contains "Trace[")' }],
      },
    },
    exporters: { otlp_http: { endpoint: sink.url, compression: 'none', sending_queue: { block_on_overflow: true } } },
    service: {
      pipelines: { logs: { receivers: ['file_log'], exporters: ['otlp_http'] } },
      telemetry: { metrics: { level: 'none' } },
    },
  };
  writeFileSync(`${log.path}.yaml`, JSON.stringify(config));
  const running = launch(program('collector'), [`--config=${log.path}.yaml`], 'ignore');
  await Promise.race([finished, running.done]);
  const result = { seconds: running.elapsed(), peakMb: running.peakMb };
  running.child.kill('SIGKILL');
  sink.close();
  check(`the blocks from the Collector (${running.stderr.slice(-300)})`, sink.count, log.blocks);
  return result;
}
