// The commands and their flags. `--help` prints these texts, and `npm run docs` copies them into the manual.

import type { Options } from 'yargs';
import { COMPRESSIONS, PROTOCOLS } from '../export/options.ts';
import { TRAFFIC_KEYS } from '../model/traffic.ts';
import type { Command } from './command.ts';

/** `valueName` stands for the value in the manual, as ZONE does in `--timezone ZONE`. */
type Flag = Options & { valueName?: string };

/** The last of a repeated flag counts, so that an alias can be overridden. */
function value(valueName: string, describe: string, more: Options = {}): Flag {
  const coerce = (given: string | string[]): string | undefined => [given].flat().at(-1);
  return { valueName, describe, type: 'string', requiresArg: true, coerce, ...more };
}

function repeatable(valueName: string, describe: string): Flag {
  return value(valueName, `${describe} (repeatable)`, { coerce: (given) => [given].flat() });
}

function toggle(describe: string, more: Options = {}): Flag {
  return { describe, type: 'boolean', ...more };
}

const REDACTING = {
  redact: toggle("Replace your cluster's names with pseudonyms, and withhold all unknown text"),
  'redact-map': value('FILE', 'Redact, and append each pseudonym with its real name to this file'),
};

const READING = {
  timezone: value(
    'ZONE',
    "The zone of the log's clock, as Asia/Kolkata or +05:30. Default: what the logs show, else UTC",
  ),
  since: value('TIME', 'Keep only what ran at or after a time (2024-07-10T03:30:00Z) or an age (2h)'),
  until: value('TIME', 'Keep only what ran at or before a time or an age'),
  'min-duration': value('DURATION', 'Keep only what took at least this long, as 1.5s'),
  'drop-field': repeatable('KEY', 'Leave out a field, and remove its value from other fields and errors'),
  ...REDACTING,
};

const COLLECTING = {
  kubeconfig: value('FILE', 'The kubeconfig to use. Default: KUBECONFIG, else ~/.kube/config'),
  pods: repeatable('PODS', "Add other pods' logs, as NAMESPACE, NAMESPACE/NAME or NAMESPACE/LABEL=VALUE"),
  'sample-for': value('DURATION', 'The time between the two samples of /metrics. Default: 10s'),
  'request-timeout': value(
    'DURATION',
    'Give up on a call to the cluster that sends nothing for this long. Default: 20s',
  ),
  'max-size': value('SIZE', 'The most log text to take from the cluster. Default: 1GiB'),
};

const FROM_CLUSTER = {
  context: value(
    'NAME',
    'Read this context of your kubeconfig in place of PATHs, from --since or else for the last hour',
  ),
  ...COLLECTING,
};

const JOINING = {
  join: toggle('Make one trace of all that the logs say of a request. --no-join gives each block alone and at once', {
    default: true,
  }),
};

const INCIDENTS = { incidents: toggle('Add a trace for each incident, linked to its worst requests') };

const PRINTING_JSON = { json: toggle('Print the result as JSON') };

const NAMING = {
  'service-name': value(
    'NAME',
    "The service of every request's spans. Default: OTEL_SERVICE_NAME, else what the log shows",
  ),
  resource: repeatable('KEY=VALUE', 'Add a resource attribute as KEY=VALUE, beside OTEL_RESOURCE_ATTRIBUTES'),
};

const SENDING = {
  endpoint: value(
    'URL',
    'The OTLP receiver. Default: OTEL_EXPORTER_OTLP_ENDPOINT, else http://localhost:4318 (4317 for grpc)',
  ),
  protocol: value('NAME', 'The OTLP protocol. Default: OTEL_EXPORTER_OTLP_PROTOCOL, else http/json', {
    choices: PROTOCOLS,
  }),
  header: repeatable('KEY=VALUE', 'Add a request header as KEY=VALUE, beside OTEL_EXPORTER_OTLP_HEADERS'),
  compression: value('NAME', 'How to compress requests. Default: OTEL_EXPORTER_OTLP_COMPRESSION, else none', {
    choices: COMPRESSIONS,
  }),
};

const PROXYING = {
  proxy: value('URL', 'Send through this HTTP proxy. HTTPS_PROXY and the like are ignored'),
};

export const COMMANDS: Command[] = [
  {
    name: 'convert',
    usage: '[PATH...] [-o FILE]',
    summary: 'Write the spans as OTLP JSON Lines',
    flags: {
      Output: {
        output: value('FILE', 'Write to this file, and replace it only on success. Default: stdout', { alias: 'o' }),
      },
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
        'retry-for': value('DURATION', 'How long to retry a batch while the backend is down or busy. Default: 30s'),
        'shift-to-now': toggle("Move all times so that the log ends now, where Tempo's search looks"),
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
    summary: 'Tail logs, send each slow request, and find incidents as they happen',
    flags: {
      Following: {
        'state-dir': value('DIR', 'Where to keep progress, so that a restart loses nothing. Required'),
        listen: value('HOST:PORT', 'Serve /healthz, /readyz and /metrics at HOST:PORT. Default: off'),
      },
      Sending: {
        ...SENDING,
        ...PROXYING,
        ...INCIDENTS,
        'spool-size': value(
          'SIZE',
          'The most disk space for spans that wait while the backend is down. Default: 256MiB',
        ),
        send: toggle('Send spans. --no-send needs no backend, and only serves metrics', { default: true }),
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
        jaeger: value('URL', "The address of Jaeger's UI. Default: localhost:16686, else view starts a Jaeger"),
        open: toggle('Open a browser. --no-open only prints the links', { default: true }),
      },
      Sending: {
        ...SENDING,
        endpoint: value(
          'URL',
          "Jaeger's OTLP receiver. Default with --jaeger: OTEL_EXPORTER_OTLP_ENDPOINT, else port 4318 of that host",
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
    summary: 'Explain each incident: its cause, what followed, who was hit and what to do',
    flags: {
      Output: {
        details: toggle('Add tables of the slow requests: by time spent, stall, user, client and webhook'),
        ...PRINTING_JSON,
        markdown: toggle('Print a postmortem to paste: timeline, impact, evidence and next steps'),
        html: value('FILE', 'Also write an HTML report, with a timeline and waterfalls, to this file'),
        'fail-on': value('HARM', 'Exit 3 if an incident did this harm or worse, and 1 if the logs cannot tell', {
          choices: ['failures', 'delays'],
        }),
        trace: value('ID', 'Draw one request, by the number in Trace[...], its audit id or its trace id'),
      },
      Reading: READING,
      'From a cluster': FROM_CLUSTER,
    },
    examples: [
      ['report --context prod --since 30m', 'What is wrong with a cluster, from your kubeconfig alone'],
      ['report logs/', 'The incidents in every log of a control plane'],
      ['report apiserver.log --html incident.html', 'An HTML report to attach to a ticket'],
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
      Output: {
        output: value('FILE', 'Write the bundle to this file. Default: klogtrace-TIME.tar.gz', { alias: 'o' }),
      },
      Collecting: {
        context: value('NAME', 'The context of your kubeconfig to read. Default: the current one'),
        since: value('TIME', 'Take logs and events from this time (2024-07-10T03:30:00Z) or age. Default: 1h'),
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
        by: repeatable('KEY,KEY', `Group the rows by any of ${TRAFFIC_KEYS.join(', ')}. Default: user`),
        where: repeatable(
          'KEY=VALUE',
          'Count only requests with KEY=VALUE, for the keys of --by. A value can have *, or be 5xx',
        ),
        limit: value('N', 'The most rows to print. Default: 20, and with --json all'),
        ...PRINTING_JSON,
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
        ...PRINTING_JSON,
        'fail-above': value(
          'FACTOR',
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
