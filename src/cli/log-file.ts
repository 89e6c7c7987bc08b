import { statSync } from 'node:fs';
import { KLOG_HEADER } from '../parse/klog.ts';
import { NUMBERED_TRACE } from '../parse/segments.ts';
import { tryReadAt } from '../sources/bytes.ts';

const HEAD_BYTES = 64 * 1024;
const LOG_NAME = /\.(?:log|gz)(?:[._-][^/\\]*)?$/;
/** An audit event, in any wrapper, or a line of etcd's. */
const JSON_RECORD = /auditID|"level":"\w+","ts":/;
/** Our own results quote logs. */
const OWN_OUTPUT = /^(?:\{"resourceSpans"|<!doctype html>|$)/;

/** Whether a file that exists is a log, by its name or its first lines. */
export function isLogFile(path: string): boolean {
  // Opening a pipe would wait for its writer.
  if (!statSync(path).isFile()) return false;
  const head = tryReadAt(path, 0, HEAD_BYTES)?.toString('latin1') ?? '';
  if (OWN_OUTPUT.test(head)) return false;
  return LOG_NAME.test(path) || [NUMBERED_TRACE, JSON_RECORD, new RegExp(KLOG_HEADER)].some((sign) => sign.test(head));
}
