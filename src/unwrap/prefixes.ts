import type { Content } from '../model/line.ts';
import type { Signs, Wrapper } from './wrapper.ts';

const STAMP = String.raw`(?<stamp>\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z| ?[+-]\d\d:?\d\d| UTC)?)`;
const SYSLOG_DATE = String.raw`(?:\d{1,2}\p{L}|\p{L}{1,9}\.?) {1,2}\d\d? \d\d:\d\d:\d\d(?:\.\d{1,9})?`;
const NOT_A_HOST = String.raw`(?![IWEF]\d{4} |(?:INFO|WARN|ERROR|DEBUG|info|warn|error|debug) )`;
const SYSLOG_TAG = String.raw`(?:${NOT_A_HOST}(?<host>[\w.-]{1,253}) |(?=\S{1,128}\]:))(?<service>[\w./@-]{1,128})(?:\[(?<writer>\d{1,10})\])?:`;
// A logger's name, the caller, or both. What follows the caller is the message, even if it is one word.
const ZAP_NAMES = String.raw`(?:[\w./@-]{1,200}\t(?!\{))?(?:(?<caller>[\w./@-]{1,200}:\d{1,6})\t)?`;
const NAME = String.raw`[a-z\d][a-z\d.-]{0,252}`;

/**
 * Text that stands before a line. A row's named groups say what it tells: `stamp`, `writer`, `caller`,
 * `partial`, `host`, `service`, `pod` or `container`.
 * A prefix that is not listed is passed over, but its time and writer go unread.
 * Every repetition is bounded, so no row can take long on a long line.
 */
export const PREFIXES: Wrapper[] = [
  // 2024-07-02T10:15:01.000380000+02:00 stderr F
  prefix('cri', `${STAMP} (?<writer>stdout|stderr) (?:F|(?<partial>P))(?: |$)`),
  // syslog and journald, in any language: Jul 16 08:46:20
  prefix('date', String.raw`(?:<\d{1,3}>)?${SYSLOG_DATE}(?: |$)`),
  // kubectl --timestamps, journald, logcli, aws logs tail, zap's console: 2023-07-11T17:32:40.000880000Z
  prefix('stamp', String.raw`(?:\p{Lu}\p{Ll}{2} )?${STAMP}(?: [A-Z]{3,4}(?= \S{1,253} \S{1,128}\]:))?(?:[ \t]|$)`),
  // raft in etcd 3.4: raft2021/02/10 12:30:00 INFO:
  prefix('raft', String.raw`raft(?<stamp>\d{4}/\d\d/\d\d \d\d:\d\d:\d\d) [A-Z]{4,5}: `),
  // syslog and journald, after either: host unit[1]:
  { ...prefix('syslog', `${SYSLOG_TAG}(?: |$)`, rsyslog), after: /(?:date|stamp)\/$/ },
  // zap's console, after its stamp: info<TAB>traceutil/trace.go:171<TAB>
  prefix('level', String.raw`(?:debug|info|warn|error|DEBUG|INFO|WARN|ERROR)\t${ZAP_NAMES}`),
  // Logs Explorer: INFO 2024-03-26T21:44:00.100180000Z
  prefix('severity', `(?:DEFAULT|DEBUG|INFO|NOTICE|WARNING|ERROR) ${STAMP}(?: |$)`),
  // Logs Explorer: [resource.labels.containerName: picker]
  prefix('explorer', String.raw`\[resource\.labels\.container_?[nN]ame: (?<container>${NAME})\](?: |$)`),
  // kubectl --prefix: [pod/kube-apiserver-a/kube-apiserver]
  prefix('kubectl', String.raw`\[pod/(?<pod>${NAME})/(?<container>${NAME})\](?: |$)`),
  // compose: apiserver_1  |
  prefix('compose', String.raw`(?<writer>(?<service>[a-zA-Z][\w.-]{1,128}?)(?:[_-]\d{1,4})?) {1,64}\|(?: |$)`),
  // aws logs tail, after its stamp: kube-apiserver-<32 hex digits>
  prefix('cloudwatch', String.raw`(?<writer>(?<service>[a-z-]{1,64})-[\da-f]{32})(?: |$)`),
  // RFC 5424 without structured data: <30>1 2024-07-02T10:15:01Z host unit 871 - -
  prefix(
    'rfc5424',
    String.raw`<\d{1,3}>1 ${STAMP} (?<host>[\w.-]{1,253}) (?<service>[\w./@-]{1,48}) (?<writer>[\w-]{1,128}) \S{1,32} -(?: |$)`,
    rsyslog,
  ),
  // gh run view --log: job<TAB>step<TAB>2024-07-02T10:15:01.0003800Z
  prefix('actions', String.raw`[^\t"]{1,200}\t[^\t"]{1,200}\t${STAMP}(?: |$)`),
  // Jenkins: [2024-07-02T10:15:01.000Z]
  prefix('jenkins', String.raw`\[${STAMP}\](?: |$)`),
  // Fluent Bit's file output: tag: [1719915301.000380, {...}]
  prefix('fluentbit', String.raw`[\w.-]{1,512}: \[\d{10}(?:\.\d{1,9})?, (?=\{")`, (text) => withoutEnd(text, ']')),
  // Fluentd's, after its stamp: tag<TAB>{...}
  { ...prefix('fluentd', String.raw`[\w.-]{1,512}\t(?=\{")`), after: /stamp\/$/ },
  // Prow: W0322 02:46:42.486]
  prefix('prow', String.raw`[IWEF]\d{4} \d\d:\d\d:\d\d\.\d{3}\](?: |$)`),
  // grep over several files: logs/apiserver.log:120:
  prefix('grep', String.raw`(?<writer>[\w./-]{1,512}\.log[\w.-]{0,32}):(?:\d{1,12}:)?`),
  // A quote, a comment, a bullet, a line number that is no clock's hour, Grafana's epoch time, or indentation.
  prefix('margin', String.raw`(?:(?:[>#]|//)(?: |$)|\* |\d{1,9}(?!:\d\d:\d\d\.)[ :\t]|\d{10,19}\t|[ \t]{1,4096})`),
];

function prefix(name: string, pattern: string, decode?: (text: string, signs: Signs) => string): Wrapper {
  const expression = new RegExp(`^${pattern}`, 'u');
  return {
    name,
    open(line, signs): Content | undefined {
      const match = expression.exec(line);
      if (!match) return undefined;
      const text = line.slice(match[0].length);
      const { stamp, writer, caller, partial, host, service, pod, container } = match.groups ?? {};
      // A record's own `name[1]:` has the form of a syslog tag.
      if (host && signs.start.test(line.slice(host.length + 1))) return undefined;
      return {
        text: decode ? decode(text, signs) : text,
        writer,
        caller,
        origin: service || container ? { host, pod, container, service: service ?? container } : undefined,
        stamps: stamp ? [stamp.replaceAll('/', '-')] : undefined,
        isPartial: partial !== undefined,
      };
    },
  };
}

function withoutEnd(text: string, end: string): string {
  const trimmed = text.trimEnd();
  return trimmed.endsWith(end) ? trimmed.slice(0, -end.length) : text;
}

/** rsyslog writes control characters as # and three octal digits. An error can also just say "#012". */
function rsyslog(text: string, signs: Signs): string {
  const laterLines = text.split('#012').slice(1);
  const isEscaped = text.endsWith('#012') || laterLines.some((line) => line.startsWith('[') || signs.start.test(line));
  return isEscaped ? text.replaceAll('#012', '\n').replaceAll('#011', '\t') : text;
}
