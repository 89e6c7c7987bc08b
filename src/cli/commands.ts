import type { Options } from 'yargs';
import { COMPRESSIONS, PROTOCOLS } from '../export/options.ts';
import { TRAFFIC_KEYS } from '../model/traffic.ts';
import type { Command } from './command.ts';

/** The last of a repeated flag counts, so that an alias can be overridden. */
function value(describe: string, more: Options = {}): Options {
  const coerce = (given: string | string[]): string | undefined => [given].flat().at(-1);
  return { describe, type: 'string', requiresArg: true, coerce, ...more };
}

function repeatable(describe: string): Options {
  return { describe: `${describe} (repeatable)`, type: 'string', requiresArg: true, coerce: (given) => [given].flat() };
}

const REDACTING: Record<string, Options> = {
  redact: {
    type: 'boolean',
    describe:
      "Give each name of the cluster's own a pseudonym, and withhold all unknown text. KLOGTRACE_REDACT_KEY makes those last",
  },
  'redact-map': value('The same, and add the way back to this file, which only you can read'),
};

const READING = {
  timezone: value("The zone of the log's clock, as Asia/Kolkata or +05:30. Default: what its wrapper shows, else UTC"),
  since: value('Only what ran at or after a time (2024-07-10T03:30:00Z), or an age (2h)'),
  until: value('Only what ran at or before a time, or an age'),
  'min-duration': value('Only what took at least this long, as 1.5s'),
  'drop-field': repeatable('Leave out a field, what derives from it, and its value in other fields and errors'),
  ...REDACTING,
};

const COLLECTING = {
  kubeconfig: value('Default: KUBECONFIG, else ~/.kube/config'),
  pods: repeatable("Add other pods' logs, as NAMESPACE, NAMESPACE/NAME or NAMESPACE/LABEL=VALUE"),
  'sample-for': value('The time between the two samples of /metrics. Default: 10s'),
  'request-timeout': value('Give up on a call that sends nothing for this long. Default: 20s'),
  'max-size': value('The most text of logs to take. Default: 1GiB'),
};

const FROM_CLUSTER = {
  context: value('Read this context of your kubeconfig in place of PATHs, from --since or else for the last hour'),
  ...COLLECTING,
};

const JOINING: Record<string, Options> = {
  join: {
    type: 'boolean',
    default: true,
    describe:
      "One trace for each request, with its audit event, which names users, its other blocks and etcd's records. --no-join gives each block alone and at once",
  },
};

const INCIDENTS: Record<string, Options> = {
  incidents: {
    type: 'boolean',
    describe: 'Add a trace for each incident, linked to its worst requests. Those come when the input ends',
  },
};

const NAMING = {
  'service-name': value("The service of every request's spans. Default: OTEL_SERVICE_NAME, else what the log shows"),
  resource: repeatable('A resource attribute as KEY=VALUE, beside OTEL_RESOURCE_ATTRIBUTES'),
};

const SENDING = {
  endpoint: value(
    'The OTLP receiver. Default: OTEL_EXPORTER_OTLP_ENDPOINT, else http://localhost:4318 (4317 for grpc)',
  ),
  protocol: value('Default: OTEL_EXPORTER_OTLP_PROTOCOL, else http/json', { choices: PROTOCOLS }),
  header: repeatable('A request header as KEY=VALUE, beside OTEL_EXPORTER_OTLP_HEADERS'),
  compression: value('Default: OTEL_EXPORTER_OTLP_COMPRESSION, else none', { choices: COMPRESSIONS }),
};

const PROXYING = {
  proxy: value('Send through this HTTP proxy. HTTPS_PROXY and the like are ignored'),
};

export const COMMANDS: Command[] = [
  {
    name: 'convert',
    usage: '[PATH...] [-o FILE]',
    summary: 'Write the spans as OTLP JSON Lines',
    flags: {
      Output: { output: value('Write to this file, and replace it only on success. Default: stdout', { alias: 'o' }) },
      Reading: { ...INCIDENTS, ...JOINING, ...READING },
      Naming: NAMING,
      'From a cluster': FROM_CLUSTER,
    },
    examples: [
      ['convert apiserver.log -o spans.jsonl', "A file for Jaeger's upload or the Collector"],
      ['convert /var/log/pods --min-duration 2s', 'The slowest blocks of every pod on a node'],
      ['convert apiserver.log audit.log etcd.log', 'Each slow request whole, with its user and status'],
    ],
    load: () => import('./convert.ts'),
  },
  {
    name: 'send',
    usage: '[PATH...]',
    summary: 'Send the spans to an OTLP backend, then exit',
    flags: {
      Sending: {
        ...SENDING,
        ...PROXYING,
        'retry-for': value('How long to retry a backend that is down or busy. Default: 30s'),
        'shift-to-now': { type: 'boolean', describe: "Move the log so that it ends now, where Tempo's search looks" },
      },
      Reading: { ...INCIDENTS, ...JOINING, ...READING },
      Naming: NAMING,
      'From a cluster': FROM_CLUSTER,
    },
    examples: [
      ['send apiserver.log', 'To a Jaeger or Collector on this machine'],
      ['send logs/ --incidents', 'With a trace for each incident, to search by its cause'],
      ['send old.log.gz --shift-to-now --endpoint http://tempo:4318', 'An old log, so that Tempo finds it'],
    ],
    load: () => import('./send.ts'),
  },
  {
    name: 'follow',
    usage: 'PATH... --state-dir DIR [--listen HOST:PORT]',
    summary: 'Tail logs, send each slow request, and judge them as report does',
    flags: {
      Following: {
        'state-dir': value('Where progress is kept, so that a restart loses nothing. Required'),
        listen: value('Serve /healthz, /readyz and /metrics at HOST:PORT. Default: off'),
      },
      Sending: {
        ...SENDING,
        ...PROXYING,
        incidents: { type: 'boolean', describe: 'Send a trace for each incident too, 20s after its end' },
        'spool-size': value('How much may wait in the state directory while the backend is down. Default: 256MiB'),
        send: {
          type: 'boolean',
          default: true,
          describe: 'Send spans; --no-send needs no backend, and only serves metrics',
        },
      },
      Reading: { ...JOINING, ...READING },
      Naming: NAMING,
    },
    examples: [
      ["follow '/var/log/pods/*_kube-apiserver-*' --state-dir /var/lib/klogtrace", 'The API server of this node'],
      ['follow apiserver.log audit.log --state-dir state', 'Each slow request whole, also from 1.31 without --v=2'],
      ['follow apiserver.log --state-dir state --since 1h --listen 127.0.0.1:9464', 'From an hour ago, with metrics'],
      ['follow /var/log/pods --state-dir state --listen :9464 --no-send', 'Conditions to alert on, and no traces'],
    ],
    load: () => import('./follow.ts'),
  },
  {
    name: 'view',
    usage: '[PATH...] [--jaeger URL] [--no-open]',
    summary: 'Show the incidents and requests in Jaeger, or else as an HTML report',
    flags: {
      Viewing: {
        jaeger: value("The address of a Jaeger's UI. Default: localhost:16686, else one is started"),
        open: { type: 'boolean', default: true, describe: 'Open a browser; --no-open only prints the links' },
      },
      Sending: {
        ...SENDING,
        endpoint: value(
          "That Jaeger's OTLP receiver. Default with --jaeger: OTEL_EXPORTER_OTLP_ENDPOINT, else port 4318 there",
        ),
      },
      Reading: READING,
      Naming: NAMING,
      'From a cluster': FROM_CLUSTER,
    },
    examples: [
      ['view apiserver.log', 'In a local Jaeger, started if need be'],
      ['view apiserver.log --jaeger http://jaeger:16686 --no-open', "In your team's Jaeger"],
    ],
    load: () => import('./view.ts'),
  },
  {
    name: 'report',
    usage: '[PATH...] [--details] [--json] [--markdown] [--html FILE] [--trace ID] [--fail-on HARM]',
    summary: 'Tell each incident: its cause, what followed, who was hit and what to do',
    flags: {
      Output: {
        details: { type: 'boolean', describe: 'Add the tables: time, stalls, users, webhooks and the slowest' },
        json: { type: 'boolean', describe: 'Print the findings as JSON' },
        markdown: {
          type: 'boolean',
          describe: 'Print a postmortem to paste: timeline, impact, evidence and next steps',
        },
        html: value('Also write a self-contained page with a timeline and waterfalls'),
        'fail-on': value('Exit 3 if an incident did this harm or worse, and 1 if the logs cannot tell', {
          choices: ['failures', 'delays'],
        }),
        trace: value('Draw one request, by the number in Trace[...] or its audit-id'),
      },
      Reading: READING,
      'From a cluster': FROM_CLUSTER,
    },
    examples: [
      ['report --context prod --since 30m', 'What is wrong with a cluster, from your kubeconfig alone'],
      ['report logs/', 'The incidents in every log of a control plane'],
      ['report apiserver.log --html incident.html', 'A page to attach to an incident'],
      ['report logs/ --markdown --redact', 'A postmortem that is safe to share'],
      ['report logs/ --fail-on failures', 'A gate in CI'],
      ['report apiserver.log --trace 410285619', 'One request as a waterfall'],
    ],
    load: () => import('./report.ts'),
  },
  {
    name: 'collect',
    usage: '[--context NAME] [--since 1h] [--redact [PATH...]] [-o FILE]',
    summary: "Save a cluster's logs and its state as one bundle, with your kubectl. It only reads",
    flags: {
      Output: { output: value('Default: klogtrace-TIME.tar.gz', { alias: 'o' }) },
      Collecting: {
        context: value('A context of your kubeconfig. Default: the current one'),
        since: value('From this time (2024-07-10T03:30:00Z), or this age. Default: 1h'),
        ...COLLECTING,
      },
      Sharing: { ...REDACTING, timezone: READING.timezone, until: READING.until },
    },
    examples: [
      ['collect --context prod -o bundle.tar.gz', 'The last hour, for any command to read'],
      ['collect --since 3h --pods cert-manager', "With an operator's logs"],
      ['collect --redact logs/ -o bug.tar.gz', 'A small bundle in pseudonyms, for a bug report'],
    ],
    load: () => import('./collect.ts'),
  },
  {
    name: 'top',
    usage: '[PATH...] [--by KEY,KEY] [--where KEY=VALUE] [--json]',
    summary: 'Show who sends the requests of an audit log, how they fare, and which miss the SLO',
    flags: {
      Output: {
        by: repeatable(`A row for each ${TRAFFIC_KEYS.join(', ')}. Several with commas. Default: user`),
        where: repeatable('Only requests with KEY=VALUE, for the same keys. A value can have *, or be 5xx'),
        limit: value('The most rows. Default: 20, and with --json all'),
        json: { type: 'boolean', describe: 'Print the figures as JSON' },
      },
      Reading: READING,
      'From a cluster': FROM_CLUSTER,
    },
    examples: [
      ['top audit.log', 'The busiest users'],
      ['top audit.log --by verb,resource --where user=alice', 'What one of them asks for'],
      ['top audit.log --by user,status --where status=4xx', 'Who is refused'],
    ],
    load: () => import('./top.ts'),
  },
  {
    name: 'compare',
    usage: 'RUN RUN... [--json] [--fail-above FACTOR]',
    summary: 'Say which run was worst, and whether the last is a regression',
    flags: {
      Output: {
        json: { type: 'boolean', describe: 'Print the comparison as JSON' },
        'fail-above': value(
          "Exit 3 if the last run has new failures, or over FACTOR times the others' slow time per minute",
        ),
      },
      Reading: READING,
    },
    examples: [
      ['compare run-1.log run-2.log run-3.log', 'A row for each run, and what differs in the worst'],
      ['compare baseline/*.tar.gz logs/ --fail-above 2', 'A gate in CI'],
    ],
    load: () => import('./compare.ts'),
  },
];
